"""Each rater's answer to a subject, set beside the other raters' answers to it."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from pandas_agreement.encoded.arrays import Array, narrowest, sum_by
from pandas_agreement.encoded.cells import Dense, Sparse
from pandas_agreement.encoded.sparse import sparse_rows
from pandas_agreement.encoded.study import Link, Study, in_memory
from pandas_agreement.limits import DENSE_TABLE, RATINGS_BY_LABELS
from pandas_agreement.statistics.cleaning.bags import (
    Bag,
    DenseRows,
    Label,
    Others,
    SparseRows,
    Value,
    power_sums,
)
from pandas_agreement.statistics.cleaning.midranks import tabulated
from pandas_agreement.statistics.cleaning.roster import Roster
from pandas_agreement.statistics.cleaning.votes import places, vote_table
from pandas_agreement.statistics.kappa.distances import Categorical, Distance

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_SMALLER = "Merge rare labels, round the ratings, or analyse fewer groups or raters at a time."


class Company:
    """The *answers* of a study whose subjects all have two raters or more: one for each rater of each subject."""

    def __init__(self, study: Study, distance: Distance, roster: Roster) -> None:
        self.study, self.roster = study.with_cells(study.cells.listed()), roster
        self.asked, self.distance = distance, tabulated(self.study, distance)
        DENSE_TABLE.check(roster.size * self.distance.width, "Counting every rater's labels", _SMALLER)
        self.cells = in_memory(self.distance.prepare(self.study), "Comparing raters").cells.listed()
        self.subject, self.judge = self.cells.subject, roster.judges(self.study)
        self.readings: Sparse | None = None
        """Each answer's replicates, if there are any."""
        if study.replicated:
            self.readings, self.subject = self.cells.readings()
            self.judge = self.judge[self.readings.starts[:-1]]
        self.weight = None if study.weight is None else study.weight[self.subject]
        self.n_others = study.cells.sizes - 1
        """By subject."""
        self.table = self._table(self.cells)
        """Subjects × margins."""
        everyone = self._rows(self.table, self.subject)
        self.others = Others(self.judge, roster.size, everyone, self._own(), (1 / self.n_others)[self.subject])

    @cached_property
    def answers(self) -> Study:
        """A study whose groups are judges and whose subjects are answers. Each cell holds its answer's number."""
        number = np.arange(len(self.subject), dtype=narrowest(len(self.subject)))
        return self.study.derive(
            Dense(number[None], None, None, len(number)),
            lambda: [Link(self.subject, np.arange(len(number)))],
            n_raters=0,
            weight=self.weight,
            group=self.judge,
            n_groups=self.roster.size,
            replicated=False,
        )

    @cached_property
    def own_margins(self) -> Array:
        return self.others.own.margins(self.weight)

    @cached_property
    def others_margins(self) -> Array:
        return self.others.margins(self.weight)

    @cached_property
    def apart(self) -> Array:
        """Each answer's mean distance from the other answers to its subject."""
        if not isinstance(self.distance, Categorical):
            return self._squared_apart()
        total = self._distance_from(self.others.everyone, self.cells, self.distance)
        if self.readings is not None:
            total -= self._distance_from(self.others.own, self.readings, self.distance)
            total = self.readings.by_subject(np.maximum(total, 0))
        total *= self.others.share
        return total

    def among_others(self, factor: Array) -> Array:
        """For each judge, the distances over the ordered pairs of the other answers, times each subject's factor."""
        weight = (factor * self.n_others)[self.subject]
        weight *= self._without_own
        return np.maximum(self.answers.sum(weight), 0)

    @cached_property
    def _without_own(self) -> Array:
        """For each answer, its subject's sum of `apart` without the pairs that the answer is in."""
        rest = sum_by(self.subject, self.apart, self.study.n_subjects)[self.subject]
        rest -= self.apart
        rest -= self.apart
        return rest

    def pooled(self, by_judge: Array) -> Array:
        """The sum over each judge's group, or one row that broadcasts if there are no groups."""
        if self.study.group is None:
            return np.asarray(by_judge.sum(0, keepdims=True))
        first = np.diff(self.roster.group, prepend=-1) > 0
        return np.asarray(np.add.reduceat(by_judge, first.nonzero()[0])[first.cumsum() - 1])

    def shift(self) -> Array:
        """Each judge's mean difference from the other raters of the same subjects."""
        positions = self.study.scale.positions
        if isinstance(self.distance, Categorical) and positions is not None:
            total = (self.own_margins - self.others_margins) @ (positions - positions[:1])
        else:
            total = self.answers.sum(self._by_answer(self._deviations(self.study.values())) * (1 + self.others.share))
        return np.asarray(total / self.answers.group_sizes)

    def _table(self, cells: Sparse) -> Array | csr_array:
        if isinstance(self.distance, Categorical):
            return vote_table(cells, self.distance.width)
        return power_sums(cells.subject, cells.entry, cells.count, cells.n_subjects)

    def _rows(self, table: Array | csr_array, row: Array) -> Bag:
        if isinstance(table, np.ndarray):
            return DenseRows(self.judge, self.roster.size, table, row)
        RATINGS_BY_LABELS.check(float(np.diff(table.indptr)[row].sum()), "Comparing raters", _SMALLER)
        return SparseRows(self.judge, self.roster.size, table[row])

    def _own(self) -> Bag:
        if self.readings is not None:
            return self._rows(self._table(self.readings), np.arange(len(self.judge)))
        if isinstance(self.distance, Categorical):
            return Label(self.judge, self.roster.size, self.cells.entry, self.distance.width)
        return Value(self.judge, self.roster.size, self.cells.entry)

    def _by_answer(self, per_cell: Array) -> Array:
        return per_cell if self.readings is None else self.readings.by_subject(per_cell)

    def _deviations(self, values: Array) -> Array:
        cells = self.cells
        return np.asarray(values - cells.spread(cells.by_subject(values) / (self.n_others + 1)))

    def _squared_apart(self) -> Array:
        # Deviations from the subject's mean keep small differences exact.
        deviation = self._deviations(self.cells.entry)
        squares = deviation**2
        first, second = self._by_answer(deviation), self._by_answer(squares)
        total = self.cells.by_subject(squares)[self.subject]
        total -= second
        total += 2 * first**2
        total *= self.others.share
        total += second
        return np.asarray(total)

    def _distance_from(self, bag: Bag, cells: Sparse, distance: Categorical) -> Array:
        """For each cell, the sum of the distances from the votes in its answer's bag."""
        if isinstance(bag, DenseRows):
            return distance.toward(bag.table).take(places(cells, distance.width))
        assert isinstance(bag, SparseRows)
        rows = bag.table if self.readings is None else bag.table[self.readings.subject]
        apart = distance.look_up(cells.entry.repeat(np.diff(rows.indptr)), rows.indices) * rows.data
        return np.asarray(sparse_rows(apart, rows.indices, rows.indptr, distance.width) @ np.ones(distance.width))
