"""The tidy frame that every coefficient returns."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from pandas_agreement.encoded.arrays import Array, narrowest
from pandas_agreement.encoded.study import Source
from pandas_agreement.errors import AgreementError
from pandas_agreement.inference.infer import Estimates, join_notes
from pandas_agreement.inference.options import SHARED_INTERVALS, Options
from pandas_agreement.reading.dataset import Dataset
from pandas_agreement.reading.spec import values_of

NO_PAIRS = "no subject has two ratings to compare"


@dataclass(frozen=True, eq=False)
class Part:
    """Ratings to estimate on. Each group of `source` gives result rows, which the arrays label."""

    source: Source
    variable: int
    group: Array
    """The `by` group that each group of the source belongs to."""
    n_subjects: Array
    n_raters: Array
    n_dropped: Array
    keys: Mapping[str, Any] = field(default_factory=dict)
    """Further key columns, such as `rater_a` or `category`, as arrays of labels."""
    note: str = ""
    keep_empty: bool = True
    """Whether a group without subjects still gives rows."""
    empty_note: str = NO_PAIRS
    stands_in: bool = False
    """Whether gaps sent the ratings to another coefficient than the one asked for."""

    def of_groups(self, run: slice, source: Source) -> Part:
        """The part for a run of its groups, which `source` holds."""
        if source is self.source:
            return self
        labels = {name: getattr(self, name)[run] for name in ("group", "n_subjects", "n_raters", "n_dropped")}
        return replace(self, source=source, keys={name: each[run] for name, each in self.keys.items()}, **labels)

    def suited(self, options: Options) -> Options:
        """A coefficient that stands in for another does not have that one's own intervals."""
        return replace(options, ci="auto") if self.stands_in and options.ci not in SHARED_INTERVALS else options


def result_frame(dataset: Dataset, results: Iterable[tuple[Part, Estimates]]) -> pd.DataFrame:
    """Rows sorted by `by` group and variable, and otherwise in the order given."""
    return stacked_frame(dataset, (_rows(*result) for result in results))


def stacked_frame(dataset: Dataset, pieces: Iterable[tuple[Array, Array, Mapping[Any, Any]]]) -> pd.DataFrame:
    """The same from pieces that each hold their rows' groups, variables and columns."""
    groups, variables, tables = zip(*pieces, strict=True)
    if len(tables) == 1 and (len(groups[0]) < 2 or (groups[0][1:] >= groups[0][:-1]).all()):
        return keyed_frame(dataset, groups[0], variables[0], tables[0])
    group, variable = np.concatenate(groups), np.concatenate(variables)
    key = group * np.int64(len(dataset.variables)) + variable
    order = key.astype(narrowest(key.max(initial=0))).argsort(kind="stable")
    columns = {name: _joined([table[name] for table in tables])[order] for name in tables[0]}
    return keyed_frame(dataset, group[order], variable[order], columns)


def keyed_frame(dataset: Dataset, group: Array, variable: Array, columns: Mapping[Any, Any]) -> pd.DataFrame:
    """A frame of these columns behind the key columns of each row's group and variable."""
    keys: list[tuple[Hashable, Any]] = [
        (name, values_of(values).take(group)) for name, values in dataset.groups.items()
    ]
    if dataset.lists_variables:
        names = pd.Index([each.name for each in dataset.variables], tupleize_cols=False)
        keys.append(("variable", names.array.take(variable)))
    data: dict[Hashable, Any] = {}
    for name, values in [*keys, *columns.items()]:
        if name in data:
            raise name_taken(name)
        data[name] = values
    frame = pd.DataFrame(dict(enumerate(data.values())), pd.RangeIndex(len(group)), copy=False)
    frame.columns = _header(*data).copy(deep=True)
    return frame


def name_taken(name: Hashable) -> AgreementError:
    return AgreementError(
        f"The result has a column {name!r} of its own, so your column of that name cannot label it. "
        f"Rename yours first, with df.rename(columns={{{name!r}: ...}})."
    )


@lru_cache(maxsize=256, typed=True)
def _header(*names: Hashable) -> pd.Index[Any]:
    """Making the header costs more than the rest of a small frame."""
    return pd.Index(names, tupleize_cols=False)


def picked(labels: Any, places: Array) -> Any:
    """`labels[places]`. For one row a slice is several times quicker on pandas' text arrays."""
    if len(places) != 1:
        return labels[places]
    return (labels if len(labels) == 1 else labels[places[0] : places[0] + 1]).copy()


@lru_cache(maxsize=256)
def _as_text(text: str) -> Any:
    """One value in the dtype that pandas infers for text, which is slow to infer anew."""
    return values_of(pd.Series([text]))


def _rows(part: Part, estimates: Estimates) -> tuple[Array, Array, dict[str, Any]]:
    shape, empty = estimates.estimate.shape, part.n_subjects == 0
    shown = slice(None) if part.keep_empty else ~empty
    each = np.arange(shape[1])[shown].repeat(shape[0])

    def flat(values: Any, dtype: type | None = None) -> Array:
        if isinstance(values, np.ndarray) and values.size == len(each) == shape[1] and shape[0] == 1:
            return values.astype(dtype or values.dtype).ravel()
        full = np.empty(shape[::-1], dtype or (object if isinstance(values, str) else np.asarray(values).dtype))
        full.T[...] = values
        return full[shown].ravel()

    def text(values: Any) -> Any:
        if isinstance(values, str) and len(each):
            return picked(_as_text(values), np.zeros(len(each), np.intp))
        return flat(values, object)

    note = np.where(empty, part.empty_note, estimates.note) if np.count_nonzero(empty) else estimates.note
    table = {
        **{name: picked(labels, each) for name, labels in part.keys.items()},
        "coefficient": text(estimates.names[0] if shape[0] == 1 else np.array(estimates.names, object)[:, None]),
        "weighting": text(estimates.weighting),
        **{name: flat(getattr(estimates, name)) for name in ("estimate", "std_error", "ci_low", "ci_high", "p_value")},
        **{name: flat(getattr(part, name) + 0.5, np.int64) for name in ("n_subjects", "n_raters", "n_dropped")},
        "ci_method": text(estimates.ci_method),
        "note": text(join_notes(part.note, note)),
        **{name: flat(values) for name, values in estimates.own.items()},
    }
    return part.group[each], np.full(len(each), part.variable), table


def _joined(columns: list[Any]) -> Any:
    first = columns[0]
    if len(columns) == 1:
        return first
    if all(type(column) is type(first) and column.dtype == first.dtype for column in columns):
        return np.concatenate(columns) if isinstance(first, np.ndarray) else first._concat_same_type(columns)
    return pd.concat([pd.Series(column) for column in columns if len(column)] or [pd.Series(first)]).array
