"""Ratings as numbers that are safe to square: centred within their group, or replaced by midranks."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pandas_agreement.encoded.arrays import Array, fits_table
from pandas_agreement.encoded.ladder import Ladder
from pandas_agreement.encoded.study import Source, Study, in_memory


class Extent(NamedTuple):
    """The number, sum, lowest and highest of each group's ratings."""

    n_ratings: Array
    total: Array
    low: Array
    high: Array

    @classmethod
    def of(cls, source: Source) -> Extent:
        return source.total(_extent, _merge_extents)

    @property
    def centre(self) -> Array:
        # Clipping makes the mean of a constant exact, so that its variance is exactly 0.
        return np.where(self.n_ratings > 0, np.clip(self.total / self.n_ratings, self.low, self.high), 0.0)

    @property
    def span(self) -> float:
        """The range of all ratings, or 1 if they have none."""
        span = float(self.high.max(initial=-np.inf) - self.low.min(initial=np.inf))
        return span if span > 0 else 1.0


def centred(source: Source, extent: Extent, unit: Array | float) -> Source:
    """The ratings less their group's mean, in multiples of `unit`, which may differ by group."""
    centre, units = np.broadcast_arrays(extent.centre, unit)

    def shift(study: Study) -> Study:
        values = study.values() - centre[study.cell_group]
        values /= units[study.cell_group]
        count = study.cells.count
        if count is not None and count.shape == values.shape:
            values *= count > 0
        return study.with_values(values)

    return source.map(shift)


def ranked(source: Source) -> Source:
    """Each rating replaced by its midrank among all the ratings of its group."""
    if isinstance(source, Study) and not (
        source.scale.is_coded and fits_table(source.n_groups * source.scale.size, source.cells.n_cells)
    ):
        return source.with_values(midranks(source, source.cell_group, source.n_groups))
    source = source.coded()
    size, space = source.scale.size, source.n_groups * source.scale.size
    counts = source.total(lambda study: study.sum_cells(study.cell_group * size + study.cells.entry, None, space))
    counts = counts.reshape(source.n_groups, size)
    rank = counts.cumsum(1) - (counts - 1) / 2
    return source.map(lambda study: study.with_values(rank[study.cell_group, study.cells.entry]))


def midranks(source: Source, within: Array, n_sets: int) -> Array:
    """Each cell's weighted midrank, from 1, among the cells with the same key in `within`."""
    study = in_memory(source, "Ranking")
    ladder = Ladder.of(study, within, n_sets)
    return np.asarray(ladder.midranks(study.sum_cells(ladder.step, None, ladder.n_steps))[ladder.step])


def _extent(study: Study) -> Extent:
    values, count, size = study.values(), study.cells.count, study.n_groups
    rated = values if count is None else np.where(count > 0, values, np.nan)
    low, high = np.full(size, np.inf), np.full(size, -np.inf)
    for extreme, out in ((np.fmin, low), (np.fmax, high)):
        if study.group is None:
            out[0] = extreme.reduce(rated, None, initial=out[0])
        else:
            extreme.at(out, study.cell_group, extreme.reduce(rated, initial=out[0]) if rated.ndim == 2 else rated)
    return Extent(study.sum(study.cells.sizes), study.sum_cells(study.cell_group, values, size), low, high)


def _merge_extents(a: Extent, b: Extent) -> Extent:
    return Extent(a.n_ratings + b.n_ratings, a.total + b.total, np.minimum(a.low, b.low), np.maximum(a.high, b.high))
