"""Each rater's answer to a subject, set beside the other raters' answers to it."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from pandas_agreement.encoded.arrays import Array, sum_by
from pandas_agreement.encoded.cells import Sparse
from pandas_agreement.encoded.sparse import sparse_rows
from pandas_agreement.encoded.study import Study
from pandas_agreement.statistics.cleaning.bags import (
    Bag,
    DenseRows,
    Label,
    Others,
    SparseRows,
    Value,
    power_sums,
)
from pandas_agreement.statistics.cleaning.roster import Roster
from pandas_agreement.statistics.cleaning.votes import places, vote_table
from pandas_agreement.statistics.kappa.distances import Categorical, Distance

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Answers:
    """One for each rater of each subject, in a list of ratings that the distance has prepared."""

    def __init__(self, study: Study, distance: Distance, roster: Roster) -> None:
        self.study, self.distance, self.roster, self.cells = study, distance, roster, study.cells.listed()
        self.subject, self.judge = self.cells.subject, roster.judges(study)
        self.readings: Sparse | None = None
        """Each answer's replicates, if there are any."""
        if study.replicated:
            self.readings, self.subject = self.cells.readings()
            self.judge = self.judge[self.readings.starts[:-1]]
        self.weight = None if study.weight is None else study.weight[self.subject]
        self.n_others = self.cells.sizes - 1
        """By subject."""
        self.table = self._table(self.cells)
        """Subjects × margins."""

    @property
    def n_label_pairs(self) -> float:
        """The size of `others`, where it lists the labels of each answer's subject."""
        return 0 if isinstance(self.table, np.ndarray) else float(np.diff(self.table.indptr) @ self.cells.sizes)

    @cached_property
    def others(self) -> Others:
        everyone = self._rows(self.table, self.subject)
        return Others(self.judge, self.roster.size, everyone, self._own(), (1 / self.n_others)[self.subject])

    def sum(self, per_answer: Array) -> Array:
        """Weighted, by judge."""
        return sum_by(self.judge, per_answer if self.weight is None else per_answer * self.weight, self.roster.size)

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

    def among_others(self, *factors: Array) -> list[Array]:
        """For each judge, the distances over the ordered pairs of the other answers, times each subject's factor."""
        # The subject's sum of `apart`, without the pairs that the answer is in.
        rest = sum_by(self.subject, self.apart, self.study.n_subjects)[self.subject]
        rest -= self.apart
        rest -= self.apart
        if len(self.cells.brief_sizes) == 1:
            total = self.sum(rest) * self.n_others[:1]
            return [total * factor[:1] for factor in factors]
        return [self.sum(rest * (factor * self.n_others)[self.subject]) for factor in factors]

    def shifts(self, values: Array) -> Array:
        """From each cell's value, the sum of each judge's differences from the mean of the other answers."""
        return self.sum(self._by_answer(self._deviations(values)) * (1 + self.others.share))

    def _table(self, cells: Sparse) -> Array | csr_array:
        if isinstance(self.distance, Categorical):
            return vote_table(cells, self.distance.width)
        return power_sums(cells.subject, cells.entry, cells.count, cells.n_subjects)

    def _rows(self, table: Array | csr_array, row: Array) -> Bag:
        if isinstance(table, np.ndarray):
            return DenseRows(self.judge, self.roster.size, table, row)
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
