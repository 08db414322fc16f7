"""Two raters' contingency tables, for every group at once and without their empty cells."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from pandas_agreement.encoded.arrays import Array, Totals, distinct, sum_by, totals
from pandas_agreement.encoded.study import Source, Study


class PairTable:
    """Arrays run over the filled cells, or over the *margins*: the categories that each group uses, in order."""

    def __init__(self, source: Source) -> None:
        self.size, self.n_groups = max(source.scale.size, 1), source.n_groups
        space = self.n_groups * self.size**2
        self._cells = source.total(lambda study: totals(self._key(study), study.weight, space), Totals.merge)
        self.count = self._cells.value
        self.group, cell = np.divmod(self._cells.key, self.size**2)
        codes = np.array(np.divmod(cell, self.size))
        used, places = distinct(self.group * self.size + codes, self.n_groups * self.size)
        self.margin_group = used // self.size
        self.first, self.second = places.astype(np.intp)
        self.apart = self.first != self.second
        self.n = sum_by(self.group, self.count, self.n_groups)

    def _key(self, study: Study) -> Array:
        first, second = study.cells.entry
        return np.asarray((study.subject_group * self.size + first) * self.size + second)

    def mean(self, per_cell: Array) -> Array:
        return np.asarray(sum_by(self.group, self.count * per_cell, self.n_groups) / self.n)

    def centred(self, per_cell: Array) -> Array:
        return np.asarray(per_cell - self.mean(per_cell)[self.group])

    def sum_margins(self, per_margin: Array) -> Array:
        return sum_by(self.margin_group, per_margin, self.n_groups)

    def by_margin(self, place: Array, per_cell: Array) -> Array:
        return sum_by(place, per_cell, len(self.margin_group))

    def influence(self, terms: list[Array], study: Study) -> Array:
        """Rows of per-cell terms as the influence of each of the study's subjects on their mean."""
        cell = self._cells.finder()(self._key(study))
        return np.array([(self.centred(row) / self.n[self.group])[cell] for row in terms])

    @cached_property
    def shares(self) -> Array:
        """(2, margins): how often each rater used the category."""
        counts = [self.by_margin(place, self.count) for place in (self.first, self.second)]
        return np.asarray(counts / self.n[self.margin_group])

    @cached_property
    def disputes(self) -> Array:
        """For each margin, the subjects that one rater put there and the other did not."""
        apart = self.count * self.apart
        return np.asarray(self.by_margin(self.first, apart) + self.by_margin(self.second, apart))

    @cached_property
    def excess(self) -> Array:
        """For each margin, how many more subjects the first rater put there than the second."""
        apart = self.count * self.apart
        excess = self.by_margin(self.first, apart) - self.by_margin(self.second, apart)
        # Replicates have fractional counts, whose rounding error must not pass for a difference.
        return np.where(np.abs(excess) > 1e-13 * self.disputes, excess, 0.0)
