"""Each rater's ratings as ranks, and how sums of their products respond to each subject."""

from __future__ import annotations

import numpy as np

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.ladder import Ladder
from pandas_agreement.encoded.study import Study


class RaterRanks:
    """Centred midranks within each group and rater. A group's raters must all rate all its subjects."""

    def __init__(self, study: Study) -> None:
        self.study, n_sets = study, study.n_groups * study.n_raters
        self.ladder = Ladder.of(study, study.cell_group_rater, n_sets)
        counts = study.sum_cells(self.ladder.step, None, self.ladder.n_steps)
        per_step = self.ladder.balance(counts)
        self.ranks: Array = per_step.take(self.ladder.step)
        # Fractional weights would leave a constant rater with ranks of rounding noise.
        varies = self.ladder.total((counts > 0).astype(np.intp), n_sets) > 1
        squares = self.ladder.total(counts * per_step * per_step, n_sets) * varies
        self.squares: Array = squares.reshape(study.n_groups, study.n_raters).T
        """(raters, groups) sums of squared ranks."""

    def through_ranks(self, slopes: Array) -> Array:
        """What one more of each subject adds to a weighted sum by shifting the ranks of the others.

        `slopes` is the derivative of a subject's term with respect to each of its cells' ranks.
        """
        per_step = self.study.sum_cells(self.ladder.step, slopes, self.ladder.n_steps)
        # The running sums pass through every group, so an undefined one must add nothing.
        per_step[~np.isfinite(per_step)] = 0
        return -self.study.cells.by_subject(self.ladder.balance(per_step).take(self.ladder.step))
