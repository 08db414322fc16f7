"""Each rater's ratings as ranks, and how sums of their products respond to each subject."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pandas_agreement.encoded.arrays import BLOCK, Array
from pandas_agreement.encoded.cells import Dense
from pandas_agreement.encoded.ladder import Ladder
from pandas_agreement.encoded.study import Study


class RaterRanks:
    """Centred midranks within each group and rater. A group's raters must all rate all its subjects."""

    def __init__(self, study: Study) -> None:
        self.study, self._panels = study, []
        self.totals = np.zeros(study.n_subjects)
        """Each subject's sum of ranks."""
        self.squares = np.zeros((study.n_raters, study.n_groups))
        """Each rater's sum of squared ranks."""
        for raters, panel in _panels(study):
            n_sets = panel.n_groups * panel.n_raters
            ladder = Ladder.of(panel, panel.cell_group * panel.n_raters + panel.require_raters(), n_sets)
            counts = ladder.counts(panel)
            ranks = ladder.centred_ranks(counts)
            self.totals += _by_subject(panel, ranks.take(ladder.step))
            ranks *= ranks
            if counts is not None:
                ranks *= counts
            squares = ladder.total(ranks, n_sets)
            if counts is not None and panel.weight is not None:
                # Fractional weights would leave a constant rater with ranks of rounding noise.
                squares *= ladder.total(np.sign(counts), n_sets) > 1
            self.squares[raters] = squares.reshape(-1, panel.n_raters).T
            self._panels.append((raters, panel, ladder, counts))
        self.products = study.sum(self.totals**2) - self.squares.sum(0)
        """The sum of the products of two raters' ranks, over ordered pairs of raters."""

    def influence(self, multiples: Array) -> Array:
        """What one more of each subject adds to `products − Σ multiples × squares`, also by shifting others' ranks."""
        # Running sums pass through every group, so an undefined one must add nothing.
        factors = np.broadcast_to(np.where(np.isfinite(multiples), 1 + multiples, 0), self.squares.shape)
        terms = self.totals**2
        for raters, panel, ladder, counts in self._panels:
            factor = ladder.spread(factors[raters].T.ravel())
            terms -= _by_subject(panel, self._step_terms(panel, ladder, counts, factor).take(ladder.step))
        return terms

    def _step_terms(self, panel: Study, ladder: Ladder, counts: Array | None, factor: Array) -> Array:
        # In place throughout, as measurements have a step for each rating.
        terms = panel.sum_cells(ladder.step, panel.cells.spread(self.totals), ladder.n_steps)
        ranks = ladder.centred_ranks(counts)
        terms -= ranks * (factor if counts is None else factor * counts)
        terms = ladder.balance(terms)
        terms *= 2
        ranks *= ranks
        ranks *= factor
        terms += ranks
        return terms


def _panels(study: Study) -> Iterator[tuple[slice, Study]]:
    """A grid a few raters at a time, so that each step of the work stays in cache."""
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


def _by_subject(panel: Study, values: Array) -> Array:
    return values[0] if values.shape[:-1] == (1,) and panel.cells.count is None else panel.cells.by_subject(values)
