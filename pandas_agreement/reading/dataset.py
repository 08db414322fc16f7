"""What reading produces: encoded studies, and the labels that turn their results back into the user's terms."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

import pandas as pd

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.patterns import condense
from pandas_agreement.encoded.study import Source
from pandas_agreement.reading.codebook import Codebook

Layout: TypeAlias = Literal["wide", "long", "counts", "crosstab", "findings"]


@dataclass(frozen=True, eq=False)
class Variable:
    """One rating column. Each has its own scale; all share subjects, raters, groups and clusters."""

    name: Hashable
    source: Source
    dtype: Any = None
    """The pandas dtype that labels go back to the user in, or None to infer it."""
    gold: Array | None = None
    """Each subject's known answer as a float (a code if the scale is coded): NaN if none, -1 if off the scale."""
    gold_value: Array | None = None
    """The same as a position on an ordered scale, which a number has even if it is off the scale."""
    book: Codebook | None = None
    """How the ratings were encoded, so that the partitions of a Dask frame can be encoded alike."""

    @cached_property
    def patterns(self) -> Source:
        """The ratings with like subjects merged, which is all that a coefficient needs."""
        return self.source.map(condense)


@dataclass(frozen=True, eq=False)
class Rows:
    """The user's frame as it was when read, and where each of its rows went."""

    frame: pd.DataFrame
    subject: Array
    """Each row's subject, or -1 if the row was left out."""
    rater: Array | None
    """For long data, each row's rater, or -1 if the row was left out."""
    subject_keys: pd.DataFrame
    """A row for each subject, with the columns that name it (without the `by` columns)."""
    identity: Array
    """A number for each subject that is equal for the same named subject in different groups."""


@dataclass(frozen=True, eq=False)
class Dataset:
    layout: Layout
    """`findings` is long data without a rating column: every row is a rating of True."""
    variables: tuple[Variable, ...]
    groups: Mapping[Hashable, pd.Index]
    """For each `by` column, its value in each group."""
    raters: pd.Index
    """Empty for counts."""
    rows: Callable[[], Rows]
    """Worked out on demand, as coefficients do not need it."""
    lists_variables: bool = False
    """Whether `rating` was a list, so that results have a `variable` column."""
    unknown_cells: tuple[tuple[int, int], ...] = ()
    """The (row, column) codes of a crosstab's empty cells, which are left out of its study."""
