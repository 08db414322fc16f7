"""The few rows that stand for a whole frame.

Every label, rater and group has a row among them, so the ordinary reader finds in them the frame's own scale, raters
and groups, and refuses in them what it would refuse in the frame. No partition is judged on its own.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pandas_agreement.dask.columns import Columns, joined, without_subject_categories
from pandas_agreement.encoded.arrays import Array
from pandas_agreement.limits import SHARED_VALUES
from pandas_agreement.reading.codebook import FEW_CODES
from pandas_agreement.reading.counted import read_counts
from pandas_agreement.reading.entries import Labels, Measurements, survey
from pandas_agreement.reading.factor import factor
from pandas_agreement.reading.keys import any_filled, blank, combine, missing_last, read_key
from pandas_agreement.reading.labels import meaning, object_array
from pandas_agreement.reading.numbers import sample
from pandas_agreement.reading.spec import Column, Spec, listed
from pandas_agreement.reading.whole import places

# For the checks that go by the look of a frame: its first rows, its last, and some from all over.
_TOP_ROWS, _SAMPLE = 16, 512
# Up to this many rows with a missing key are kept, so that their refusal can count them.
_MOST_ORPHANS = 100_000


class Witnesses(NamedTuple):
    rows: pd.DataFrame
    lengths: list[int]
    """The number of rows in each partition."""
    n_needed: int = 0
    """The most rows that were needed. Past the limit they are no longer kept."""

    @classmethod
    def of(cls, spec: Spec, frame: pd.DataFrame) -> Witnesses:
        if not len(frame):
            return cls(frame, [0])
        rows = np.unique(np.concatenate(list(_telling_rows(Columns.of(frame, spec), spec))))
        kept = rows if len(rows) <= SHARED_VALUES.most else rows[:0]
        return cls(without_subject_categories(frame.take(kept), spec), [len(frame)], len(rows))

    @classmethod
    def merge(cls, spec: Spec, parts: list[Witnesses]) -> Witnesses:
        fewer = cls.of(spec, joined([part.rows for part in parts]))
        lengths = [length for part in parts for length in part.lengths]
        return cls(fewer.rows, lengths, max(part.n_needed for part in [fewer, *parts]))


def _telling_rows(columns: Columns, spec: Spec) -> Iterator[Array]:
    n_rows, roles = len(columns.table.frame), columns.roles
    yield np.array([*range(n_rows)[:_TOP_ROWS], *sample(range(n_rows), _SAMPLE), n_rows - 1])

    # A row that the reader leaves out cannot speak for one that it keeps, so each kind of row has its own witnesses.
    counted, keyless = np.ones(n_rows, bool), np.zeros(n_rows, bool)
    if roles.frequency:
        frequency = read_counts(roles.frequency, columns.table, "Frequencies")
        counted &= frequency != 0
        keyless |= frequency != frequency
    for column in roles.subject:
        keyless |= blank(column.values)
    kinds = [counted.copy(), keyless.copy()]
    raters = [read_key(columns.rater, Spec())] if columns.rater else []
    for codes, labels in raters:
        keyless |= codes < 0
        if spec.raters is not None:
            chosen = places([labels], [pd.Index(object_array(listed(spec.raters)), tupleize_cols=False)]) >= 0
            counted &= np.append(chosen, True)[codes]
    groups = [read_key(column, Spec()) for column in roles.by]
    if keyless.any() or any((key.codes < 0).any() for key in groups):
        kinds.append(_rated(columns.ratings, spec, n_rows))
        yield np.flatnonzero(keyless & counted & kinds[-1])[:_MOST_ORPHANS]
    varying = [(kind.view(np.int8), 2) for kind in kinds if kind.any() and not kind.all()]
    for keys in filter(None, (raters, groups)):
        yield _one_of_each(combine([*map(missing_last, keys), *varying])[0])

    rows = None if counted.all() else np.flatnonzero(counted)
    ratings = [column.take(rows) for column in columns.ratings]
    for on_one_scale in [[column] for column in ratings] if columns.rater else [ratings]:
        if on_one_scale and counted.any():
            yield from (found if rows is None else rows[found] for found in _label_rows(on_one_scale, spec))


def _rated(ratings: Sequence[Column], spec: Spec, n_rows: int) -> Array:
    return any_filled(ratings, set(map(meaning, spec.na_values))) if ratings else np.ones(n_rows, bool)


def _label_rows(ratings: Sequence[Column], spec: Spec) -> Iterator[Array]:
    """A row for each label of each column; or, of measurements, the rows that show them to be that."""
    found = survey(ratings, spec)
    if not isinstance(found, Measurements):
        coded: Any = [column.codes for column in found.columns] if isinstance(found, Labels) else found.shifted.codes
        yield from map(_one_of_each, coded)
        return
    for values in found.grid:
        if len(rated := np.flatnonzero(values == values)):
            values = values[rated]
            yield rated[[values.argmin(), values.argmax(), (values != np.floor(values)).argmax()]]
            if found.whole:
                yield rated[_one_of_each(factor(values).codes)[: FEW_CODES + 1]]


def _one_of_each(codes: Array) -> Array:
    """A row for each code from 0 that occurs."""
    rows = np.full(int(codes.max()) + 2, -1)
    rows[codes] = np.arange(len(codes))
    return np.asarray(rows[:-1][rows[:-1] >= 0])
