"""The user's description of a frame, and the columns that it refers to."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from pandas_agreement.encoded.scale import LEVELS, Level
from pandas_agreement.errors import AgreementError, require_choice, unknown

if TYPE_CHECKING:
    from pandas_agreement.reading.whole import Whole

Names: TypeAlias = Hashable | Iterable[Hashable]
Values: TypeAlias = Any
"""A NumPy array, or a pandas extension array."""


@dataclass
class Spec:
    """The keywords of `df.agree(...)`, and the doubts that come up while reading, which become one warning."""

    raters: Names = None
    subject: Names = None
    rater: Hashable = None
    rating: Names = None
    by: Names = None
    cluster: Names = None
    replicate: Names = None
    frequency: Hashable = None
    gold: Hashable = None
    level: Level | None = None
    categories: Iterable[Any] | None = None
    na_values: Any = None
    doubts: list[str] = field(default_factory=list)
    whole: Whole | None = None
    """Set for one partition of a Dask frame, whose scale, raters and looks have been judged already."""

    def __post_init__(self) -> None:
        if self.level is not None:
            require_choice("level", self.level, LEVELS)
        if self.replicate is False:
            self.replicate = None
        if isinstance(self.na_values, dict):
            raise AgreementError("na_values applies to all the ratings, so it must be a list, such as ['?', -99].")
        self.na_values = listed(self.na_values)
        if self.categories is not None:
            if isinstance(self.categories, set | frozenset) or not is_list(self.categories):
                raise AgreementError("categories must list the whole scale in order, such as ['low', 'mid', 'high'].")
            self.categories = listed(self.categories)


def is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def listed(value: Any) -> list[Any]:
    if value is None:
        return []
    if isinstance(value, np.ndarray | pd.Index | pd.Series):
        return list(np.atleast_1d(value).tolist() if value.ndim == 0 else value.tolist())
    return list(value) if is_list(value) else [value]


class Column(NamedTuple):
    name: Hashable
    values: Values

    def take(self, rows: Any) -> Column:
        return self if rows is None else Column(self.name, self.values[rows])


def values_of(data: pd.Series[Any] | pd.Index[Any]) -> Values:
    dtype = data.dtype
    if isinstance(dtype, pd.SparseDtype):
        return np.asarray(data)
    return data.values if isinstance(dtype, np.dtype) and dtype.kind not in "mM" else data.array


class Table:
    """A frame whose columns are handed out by name, each to one role."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame
        self.names: list[Any] = frame.columns.tolist()
        self.levels = [name for name in frame.index.names if name is not None]
        self._places: dict[Hashable, list[int]] = {}
        for place, name in enumerate(self.names):
            self._places.setdefault(name, []).append(place)
        self._roles: dict[int, str] = {}

    def __contains__(self, name: object) -> bool:
        try:
            return name in self._places or name in self.levels
        except TypeError:
            return False

    def claim(self, role: str, names: Any, shared: bool = False) -> list[Column]:
        """The named columns or index levels. A `shared` role may use a column that has another role too."""
        if names is None:
            return []
        if isinstance(names, pd.Series) and not all(name in self for name in names):
            raise AgreementError(f"{role}= takes column names, not the values. Add them with df.assign(...) first.")
        wanted = [names] if isinstance(names, tuple) and names in self else listed(names)
        columns: list[Column] = []
        seen: dict[Hashable, int] = {}
        for name in wanted:
            if name not in self:
                raise unknown(f"column for {role}=:", name, self.names + self.levels)
            places, turn = self._places.get(name, []), seen.get(name, 0)
            seen[name] = turn + 1
            if len(places) > 1 and (role != "raters" or wanted.count(name) != len(places)):
                raise AgreementError(f"{len(places)} columns are named {name!r}. Give each a name of its own.")
            if turn >= max(len(places), 1):
                raise AgreementError(f"{name!r} is named twice in {role}=. Name each column once.")
            if not places:
                columns.append(Column(name, values_of(self.frame.index.get_level_values(name))))  # type: ignore[arg-type]
                continue
            if places[turn] in self._roles and not shared:
                raise AgreementError(
                    f"Column {name!r} is named in both {self._roles[places[turn]]}= and {role}=. Give it one role."
                )
            self._roles.setdefault(places[turn], role)
            columns.append(self.column(places[turn]))
        return columns

    def claim_one(self, role: str, name: Any, shared: bool = False) -> Column | None:
        columns = self.claim(role, name, shared)
        if name is not None and len(columns) != 1:
            raise AgreementError(f"{role}= takes one column, and {len(columns)} were named.")
        return columns[0] if columns else None

    def rest(self) -> list[Column]:
        """The columns that have no role yet."""
        return [self.column(place) for place in range(len(self.names)) if place not in self._roles]

    def column(self, place: int) -> Column:
        name = self.names[place]
        by_name = isinstance(name, str) and len(self._places[name]) == 1
        return Column(name, values_of(self.frame[name] if by_name else self.frame.iloc[:, place]))

    def row_label(self, row: Any) -> Hashable:
        return self.frame.index[[int(row)]].tolist()[0]  # type: ignore[no-any-return]


class Roles(NamedTuple):
    """The columns that say what a row is about, as opposed to how it was rated."""

    subject: list[Column]
    by: list[Column]
    cluster: list[Column]
    replicate: list[Column]
    frequency: Column | None
    gold: Column | None

    @classmethod
    def claim(cls, table: Table, spec: Spec) -> Roles:
        return cls(
            table.claim("subject", spec.subject),
            table.claim("by", spec.by, shared=True),
            table.claim("cluster", spec.cluster, shared=True),
            table.claim("replicate", None if spec.replicate is True else spec.replicate, shared=True),
            table.claim_one("frequency", spec.frequency),
            table.claim_one("gold", spec.gold, shared=True),
        )
