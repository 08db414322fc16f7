"""Each rater's answer to a subject, set beside the other raters' answers to it."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np

from pandas_agreement.encoded.arrays import Array, sum_by
from pandas_agreement.encoded.cells import Dense, Sparse
from pandas_agreement.encoded.study import Link, Study, in_memory
from pandas_agreement.limits import DENSE_TABLE, RATINGS_BY_LABELS
from pandas_agreement.statistics.cleaning.bags import Moments, Shares, as_table, sparse_rows
from pandas_agreement.statistics.cleaning.consensus import votes
from pandas_agreement.statistics.cleaning.roster import Roster
from pandas_agreement.statistics.kappa.distances import Categorical, Distance

_SMALLER = "Merge rare labels, round the ratings, or analyse fewer groups or raters at a time."


class Company:
    """The *answers* of a study whose subjects all have two raters or more: one for each rater of each subject."""

    def __init__(self, study: Study, distance: Distance, roster: Roster) -> None:
        DENSE_TABLE.check(roster.size * distance.width, "Counting every rater's labels", _SMALLER)
        self.distance, self.roster = distance, roster
        self.study = study.with_cells(study.cells.listed())
        cells = in_memory(distance.prepare(self.study), "Comparing raters").cells.listed()
        self.readings, self.subject = cells.readings() if study.replicated else (None, cells.subject)
        """Each answer's replicates, if there are any; and its subject."""
        self.cell_judge = roster.judges(self.study)
        self.judge = self.cell_judge if self.readings is None else self.cell_judge[self.readings.starts[:-1]]
        self.weight = None if study.weight is None else study.weight[self.subject]
        self.n_others = (cells.sizes - 1)[self.subject]
        self.own: Moments | Shares
        self.others: Moments | Shares
        self.apart: Array
        """Each answer's mean distance from the other answers to its subject."""
        if isinstance(distance, Categorical):
            self._count(cells, distance)
        else:
            self._measure(cells)

    @cached_property
    def answers(self) -> Study:
        """A study whose groups are judges and whose subjects are answers. Each cell holds its answer's number."""
        number = np.arange(len(self.subject))
        return self.study.derive(
            Dense(number[None], None, None, len(number)),
            lambda: [Link(self.subject, number)],
            n_raters=0,
            weight=self.weight,
            group=self.judge,
            n_groups=self.roster.size,
            replicated=False,
        )

    @cached_property
    def own_margins(self) -> Array:
        return self.own.margins(self.judge, self.weight, self.roster.size)

    @cached_property
    def total(self) -> Array:
        """For each answer, the sum of the distances over the ordered pairs of all answers to its subject."""
        per_subject = sum_by(self.subject, self.apart, self.study.n_subjects) * (self.study.cells.sizes - 1)
        return np.asarray(per_subject[self.subject])

    @cached_property
    def rest(self) -> Array:
        """The same over the other answers."""
        return np.maximum(self.total - 2 * self.n_others * self.apart, 0)

    def pooled(self, by_judge: Array) -> Array:
        """Give each judge the sum over its group."""
        total = np.zeros((self.study.n_groups, *by_judge.shape[1:]))
        np.add.at(total, self.roster.group, by_judge)
        return total[self.roster.group]

    def shift(self) -> Array:
        """Each judge's mean difference from the other raters of the same subjects."""
        cells, values = self.study.cells, self.study.values()
        deviation = self._by_answer(values - cells.spread(cells.by_subject(values) / cells.sizes))
        return self.answers.mean(deviation * (1 + 1 / self.n_others))

    def _by_answer(self, per_cell: Array) -> Array:
        return per_cell if self.readings is None else self.readings.by_subject(per_cell)

    def _measure(self, cells: Sparse) -> None:
        own, others = np.empty((2, 4, len(self.subject)))
        term = np.ones(1)
        for power in range(4):
            term = term * cells.entry
            own[power] = self._by_answer(term)
            others[power] = (cells.by_subject(term)[self.subject] - own[power]) / self.n_others
        self.own, self.others = Moments(own), Moments(others)
        # Deviations from the subject's mean keep small differences exact.
        deviation = cells.entry - cells.spread(cells.by_subject(cells.entry) / cells.sizes)
        first, second = self._by_answer(deviation), self._by_answer(deviation**2)
        rest = cells.by_subject(deviation**2)[self.subject] - second
        self.apart = second + (2 * first**2 + rest) / self.n_others

    def _count(self, cells: Sparse, distance: Categorical) -> None:
        cast = votes(self.study)
        RATINGS_BY_LABELS.check(np.diff(cast.starts) @ np.diff(cells.starts), "Comparing raters", _SMALLER)
        if self.readings is None:
            own = sparse_rows(np.ones(cells.n_cells), cells.entry, np.arange(cells.n_cells + 1), distance.width)
        else:
            own = as_table(votes(replace(self.study, cells=self.readings)), distance.width)
        others = as_table(cast, distance.width)[self.subject] - own
        others.data /= self.n_others.repeat(np.diff(others.indptr))
        self.own, self.others = Shares(own), Shares(others)
        beside = others if self.readings is None else others[self.readings.subject]
        apart = distance.look_up(cells.entry.repeat(np.diff(beside.indptr)), beside.indices) * beside.data
        per_cell = sparse_rows(apart, beside.indices, beside.indptr, distance.width) @ np.ones(distance.width)
        self.apart = self._by_answer(per_cell)
