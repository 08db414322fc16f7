"""Ratings as numbers that are safe to square: centred within their group."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.study import Source, Study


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


def centring(extent: Extent, unit: Array | float) -> Callable[[Study], Study]:
    """Makes ratings their distance from their group's mean, in multiples of `unit`, which may differ by group."""
    centre, units = np.broadcast_arrays(extent.centre, unit)

    def shift(study: Study) -> Study:
        values = study.values() - centre[study.cell_group]
        values /= units[study.cell_group]
        count = study.cells.count
        if count is not None and count.shape == values.shape:
            values *= count > 0
        return study.with_values(values)

    return shift


def _extent(study: Study) -> Extent:
    values, count, size = study.values(), study.cells.count, study.n_groups
    rated = values if count is None else np.where(count > 0, values, np.nan)
    low, high = np.full(size, np.inf), np.full(size, -np.inf)
    for extreme, out, start in ((np.fmin, low, np.inf), (np.fmax, high, -np.inf)):
        if study.group is None:
            out[0] = extreme.reduce(rated, None, initial=start)
        else:
            ends = extreme.reduce(rated, initial=start) if rated.ndim == 2 else rated
            extreme.at(out, *np.broadcast_arrays(study.cell_group, ends))
    return Extent(study.sum(study.cells.sizes), study.sum_cells(study.cell_group, values, size), low, high)


def _merge_extents(a: Extent, b: Extent) -> Extent:
    return Extent(a.n_ratings + b.n_ratings, a.total + b.total, np.minimum(a.low, b.low), np.maximum(a.high, b.high))
