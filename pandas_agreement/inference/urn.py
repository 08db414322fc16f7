"""Drawing resamples, as the number of times that each unit was drawn."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from pandas_agreement.encoded.arrays import BLOCK, Array, runs

# A multinomial costs about this many single draws for each unit.
_DRAWS_A_UNIT = 12


class Urn:
    """Draws with replacement as many units from each group as it has. A unit of weight w is in the urn w times."""

    def __init__(self, group: Array, weight: Array | None) -> None:
        self.n_units, self._weight = len(group), weight
        self._units = np.argsort(group, kind="stable")
        if weight is not None and weight.sum() <= _DRAWS_A_UNIT * len(group) and not (weight % 1).any():
            self._units, self._weight = self._units.repeat(weight[self._units].astype(np.intp)), None
        sizes = np.bincount(group[self._units])
        self._sizes = sizes[sizes > 0]
        self._edges = np.concatenate([[0], self._sizes.cumsum()])
        self._in_order = np.array_equal(self._units, np.arange(len(group)))

    def __call__(self, n_resamples: int, rng: np.random.Generator) -> Array:
        counts = np.empty((n_resamples, self.n_units))
        if self._weight is not None:
            for start, stop in pairwise(self._edges):
                units = self._units[start:stop]
                total = self._weight[units].sum()
                counts[:, units] = rng.multinomial(round(total), self._weight[units] / total, n_resamples)
            return counts
        # A few resamples at a time stay in cache.
        for run in runs(n_resamples, BLOCK // 4 // max(len(self._units), 1) + 1):
            some = counts[run]
            drawn = self._draw(len(some), rng)
            drawn[1:] += np.arange(1, len(some))[:, None] * self.n_units
            some[:] = np.bincount(drawn.ravel(), minlength=some.size).reshape(some.shape)
        return counts

    def _draw(self, n_resamples: int, rng: np.random.Generator) -> Array:
        shape, sizes = (n_resamples, len(self._units)), self._sizes
        if len(sizes) == 1:
            places = rng.integers(shape[1], size=shape)
        else:
            places = self._edges[:-1].repeat(sizes) + (rng.random(shape) * sizes.repeat(sizes)).astype(np.intp)
        return places if self._in_order else self._units.take(places)
