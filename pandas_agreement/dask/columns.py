"""The columns of a partition by role, and the joining of pieces of partitions."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import pandas as pd
from dask.dataframe.dispatch import concat

from pandas_agreement.errors import AgreementError
from pandas_agreement.reading.spec import Column, Roles, Spec, Table


class Columns(NamedTuple):
    table: Table
    ratings: list[Column]
    rater: Column | None
    roles: Roles

    @classmethod
    def of(cls, frame: pd.DataFrame, spec: Spec) -> Columns:
        table = Table(frame)
        rater = table.claim_one("rater", spec.rater)
        named = table.claim("rating", spec.rating) if rater else table.claim("raters", spec.raters)
        roles = Roles.claim(table, spec)
        return cls(table, named if rater or spec.raters is not None else table.rest(), rater, roles)

    @property
    def names(self) -> set[Hashable]:
        roles = self.roles
        columns = [*self.ratings, self.rater, *roles.subject, *roles.by, *roles.replicate, roles.frequency, roles.gold]
        return {column.name for column in columns if column}


def without_subject_categories(frame: pd.DataFrame, spec: Spec) -> pd.DataFrame:
    """A few rows of a Categorical of subjects would take the names of all subjects along."""
    roles = Columns.of(frame, spec).roles
    ids = {column.name for column in roles.subject} - {column.name for column in roles.by}
    plain = {
        name: object for name, dtype in frame.dtypes.items() if name in ids and isinstance(dtype, pd.CategoricalDtype)
    }
    return frame.astype(plain) if plain else frame


def joined(pieces: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The rows in one frame, with the dtypes that `.compute()` gives. Those of an empty piece are only a guess."""
    filled = [piece for piece in pieces if len(piece)] or pieces[:1]
    for piece in filled[1:]:
        for name, ours, theirs in zip(piece.columns, piece.dtypes, filled[0].dtypes, strict=True):
            if ours != theirs and (getattr(ours, "ordered", False) or getattr(theirs, "ordered", False)):
                raise AgreementError(
                    f"The partitions order the categories of column {name!r} differently. Give them one order, with "
                    ".astype(pd.CategoricalDtype([...], ordered=True))."
                )
    frame: pd.DataFrame = concat(filled, uniform=True)
    return frame
