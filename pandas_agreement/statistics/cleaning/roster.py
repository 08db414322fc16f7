"""The raters of each group, numbered so that sums over all of them are made at once."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pandas_agreement.encoded.arrays import Array, Totals, fits_table
from pandas_agreement.encoded.study import Study


class Roster(NamedTuple):
    """The rows of a table of raters. A *judge* is one rater within one group."""

    key: Array
    n_raters: int

    @classmethod
    def of(cls, study: Study) -> Roster:
        """Every rater, or with groups those who rated in each."""
        study.require_raters()
        if study.group is None:
            return cls(np.arange(study.n_raters), study.n_raters)
        return cls(study.total(lambda part: part.sum_by_rater(None), Totals.merge).key, study.n_raters)

    @property
    def size(self) -> int:
        return len(self.key)

    @property
    def group(self) -> Array:
        return self.key // self.n_raters

    @property
    def rater(self) -> Array:
        return self.key % self.n_raters

    def judges(self, study: Study) -> Array:
        """The judge of each cell of a study without gaps."""
        if study.group is None:
            return study.require_raters().astype(np.intp, copy=False)
        return self.find(study.cell_group, study.require_raters())

    def find(self, group: Array, rater: Array) -> Array:
        """The judge of each group and rater; -1 if either is -1, or if the rater did not rate in the group."""
        key = np.where((group < 0) | (rater < 0), -1, group * np.int64(self.n_raters) + rater)
        space = int(max(key.max(initial=0), self.key.max(initial=0))) + 2
        if not fits_table(space, key.size):
            place = self.key.searchsorted(key)
            return np.where(np.append(self.key, -1)[place] == key, place, -1)
        place = np.full(space, -1)
        place[self.key] = np.arange(self.size)
        return place.take(key)
