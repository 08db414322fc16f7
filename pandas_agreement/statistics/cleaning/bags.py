"""A small distribution of ratings for each of many answers, in the two forms that a distance's margins take."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pandas_agreement.encoded.arrays import Array, narrowest, sum_by
from pandas_agreement.encoded.cells import Sparse

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class Moments:
    """A distribution for each answer, as its powers from the first to the fourth × answers."""

    powers: Array

    def take(self, answers: Array) -> Moments:
        return Moments(self.powers.take(answers, axis=1))

    def margins(self, slot: Array, weight: Array | None, n_slots: int) -> Array:
        rows = [weight, *(self.powers if weight is None else self.powers * weight)]
        return np.stack([sum_by(slot, row, n_slots) for row in rows], -1)

    def expect(self, functions: Array, slot: Array) -> Array:
        """The mean, for each answer, of its slot's function."""
        constant, linear, square = (functions[:, power].take(slot) for power in range(3))
        return np.asarray(constant + linear * self.powers[0] + square * self.powers[1])


@dataclass(frozen=True, eq=False)
class Shares:
    """A distribution for each answer, as sparse answers × categories."""

    table: csr_array

    def take(self, answers: Array) -> Shares:
        return Shares(self.table[answers])

    def margins(self, slot: Array, weight: Array | None, n_slots: int) -> Array:
        sums = self._by_slot(slot, n_slots).T @ (np.ones(len(slot)) if weight is None else weight)
        return np.asarray(sums).reshape(n_slots, self.table.shape[1])

    def expect(self, functions: Array, slot: Array) -> Array:
        return np.asarray(self._by_slot(slot, len(functions)) @ functions.ravel())

    def _by_slot(self, slot: Array, n_slots: int) -> csr_array:
        table, width = self.table, self.table.shape[1]
        column = (slot * width).astype(table.indices.dtype).repeat(np.diff(table.indptr))
        column += table.indices
        return sparse_rows(table.data, column, table.indptr, n_slots * width)


def sparse_rows(values: Array, column: Array, starts: Array, width: int) -> csr_array:
    from scipy.sparse import csr_array  # slow to import

    index = np.promote_types(narrowest(max(len(values), width)), np.int32)
    places = (column.astype(index, copy=False), starts.astype(index, copy=False))
    return csr_array((values, *places), shape=(len(starts) - 1, width))


def as_table(cast: Sparse, width: int) -> csr_array:
    """Votes as subjects × categories."""
    assert cast.count is not None
    return sparse_rows(cast.count, cast.entry, cast.starts, width)
