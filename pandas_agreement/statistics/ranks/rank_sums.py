"""Each rater's ratings as ranks, and how sums of their products respond to each subject."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pandas_agreement.encoded.arrays import BLOCK, Array, index_type
from pandas_agreement.encoded.cells import Dense
from pandas_agreement.encoded.ladder import Ladder
from pandas_agreement.encoded.study import Study, in_memory


class RaterRanks:
    """Centred midranks within each group and rater. A group's raters must all rate all its subjects."""

    def __init__(self, study: Study) -> None:
        self.study, self._ladders = study, []
        whole = study.weight is None and not study.replicated
        self._totals = np.zeros(study.n_subjects, index_type(study.cells.n_cells) if whole else float)
        """Twice each subject's sum of ranks."""
        self.squares = np.zeros((study.n_raters, study.n_groups))
        """Each rater's sum of squared ranks."""
        for raters, panel in _panels(study):
            ladder = Ladder(panel, by_rater=True)
            for run, part in _blocks(ladder):
                self._totals[run] += _by_subject(part, ladder.standing(part)).astype(self._totals.dtype, copy=False)
            self.squares[raters] = ladder.rank_squares().reshape(-1, panel.n_raters).T
            self._ladders.append((raters, ladder))
        self.products = study.sum_of_powers(self._totals, 2) / 4 - self.squares.sum(0)
        """The sum of the products of two raters' ranks, over ordered pairs of raters."""

    def influence(self, multiples: Array) -> Array:
        """What one more of each subject adds to `products − Σ multiples × squares`, also by shifting others' ranks."""
        # Running sums pass through every group, so an undefined one must add nothing.
        factors = np.broadcast_to(np.where(np.isfinite(multiples), 1 + multiples, 0), self.squares.shape)
        terms = np.square(self._totals, dtype=float)
        for raters, ladder in self._ladders:
            self._subtract(ladder, factors[raters].T.ravel(), terms)
        terms /= 4
        return terms

    def _subtract(self, ladder: Ladder, factor: Array, terms: Array) -> None:
        pull = ladder.add_up((part, part.cells.spread(2.0 * self._totals[run])) for run, part in _blocks(ladder))
        ladder.add_slopes(ladder.balance(pull), factor)
        for run, part in _blocks(ladder):
            terms[run] -= _by_subject(part, pull.take(ladder.steps(part)))


def _panels(study: Study) -> Iterator[tuple[slice, Study]]:
    """A grid a few raters at a time, so that each sort stays in cache."""
    cells = study.cells
    if not isinstance(cells, Dense):
        yield slice(None), study
        return
    size = max(1, BLOCK // max(study.n_subjects, 1))
    for start in range(0, study.n_raters, size):
        raters = slice(start, start + size)
        entry, count = cells.entry[raters], None if cells.count is None else cells.count[raters]
        panel = Dense(entry, count, np.arange(len(entry))[:, None], study.n_subjects)
        yield raters, replace(study, cells=panel, n_raters=len(entry))


def _blocks(ladder: Ladder) -> Iterator[tuple[slice, Study]]:
    return in_memory(ladder.source, "Ranking").sliced_blocks()


def _by_subject(panel: Study, values: Array) -> Array:
    return values[0] if values.shape[:-1] == (1,) and panel.cells.count is None else panel.cells.by_subject(values)
