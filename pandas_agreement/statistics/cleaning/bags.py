"""Ratings that go with each of many answers, summed by judge into a distance's margins.

Every bag is a matrix of answers × (judges × margins) that is never written out in full: `margins` multiplies by its
transpose, and `expect` by the matrix itself.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from pandas_agreement.encoded.arrays import BLOCK, Array, runs, sum_by
from pandas_agreement.encoded.sparse import sparse_rows
from pandas_agreement.statistics.kappa.distances import Squared

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class Bag(ABC):
    judge: Array
    n_judges: int

    @abstractmethod
    def margins(self, weight: Array | None) -> Array:
        """Judges × margins: the sum over each judge's weighted answers."""

    @abstractmethod
    def expect(self, functions: Array) -> Array:
        """For each answer, its judge's function summed over the bag. The array is new."""

    @abstractmethod
    def take(self, answers: Array, judge: Array, n_judges: int) -> Bag:
        """The bags of these answers, under new judges."""


@dataclass(frozen=True, eq=False)
class Label(Bag):
    """One category for each answer."""

    code: Array
    width: int

    @cached_property
    def _key(self) -> Array:
        key = self.judge * self.width
        key += self.code
        return key

    def margins(self, weight: Array | None) -> Array:
        return sum_by(self._key, weight, self.n_judges * self.width).reshape(self.n_judges, self.width)

    def expect(self, functions: Array) -> Array:
        return functions.take(self._key)

    def take(self, answers: Array, judge: Array, n_judges: int) -> Bag:
        return Label(judge, n_judges, self.code[answers], self.width)


@dataclass(frozen=True, eq=False)
class Value(Bag):
    """One number for each answer."""

    value: Array

    def margins(self, weight: Array | None) -> Array:
        return power_sums(self.judge, self.value, weight, self.n_judges)

    def expect(self, functions: Array) -> Array:
        total = functions[:, 2].take(self.judge)
        for power in 1, 0:
            total *= self.value
            total += functions[:, power].take(self.judge)
        return total

    def take(self, answers: Array, judge: Array, n_judges: int) -> Bag:
        return Value(judge, n_judges, self.value[answers])


@dataclass(frozen=True, eq=False)
class DenseRows(Bag):
    """A row of a table of margins for each answer."""

    table: Array
    row: Array

    def margins(self, weight: Array | None) -> Array:
        from scipy.sparse import coo_array  # slow to import

        weight = np.ones(len(self.row)) if weight is None else weight
        return np.asarray(coo_array((weight, (self.judge, self.row)), (self.n_judges, len(self.table))) @ self.table)

    def expect(self, functions: Array) -> Array:
        total = np.empty(len(self.row))
        for run in runs(len(total), BLOCK // (2 * self.table.shape[1] + 1) + 1):
            np.einsum("ij,ij->i", self.table.take(self.row[run], 0), functions.take(self.judge[run], 0), out=total[run])
        return total

    def take(self, answers: Array, judge: Array, n_judges: int) -> Bag:
        return DenseRows(judge, n_judges, self.table, self.row[answers])


@dataclass(frozen=True, eq=False)
class SparseRows(Bag):
    """Answers × categories."""

    table: csr_array

    @cached_property
    def _matrix(self) -> csr_array:
        table, width = self.table, self.table.shape[1]
        column = (self.judge * width).astype(table.indices.dtype).repeat(np.diff(table.indptr))
        column += table.indices
        return sparse_rows(table.data, column, table.indptr, self.n_judges * width)

    def margins(self, weight: Array | None) -> Array:
        sums = self._matrix.T @ (np.ones(len(self.judge)) if weight is None else weight)
        return np.asarray(sums).reshape(self.n_judges, self.table.shape[1])

    def expect(self, functions: Array) -> Array:
        return np.asarray(self._matrix @ functions.ravel())

    def take(self, answers: Array, judge: Array, n_judges: int) -> Bag:
        return SparseRows(judge, n_judges, self.table[answers])


@dataclass(frozen=True, eq=False)
class Others(Bag):
    """The mean of the other answers to the same subject, as everyone's less the judge's own."""

    everyone: Bag
    own: Bag
    share: Array
    """One over the number of other answers."""

    def margins(self, weight: Array | None) -> Array:
        share = self.share if weight is None else self.share * weight
        return np.asarray(self.everyone.margins(share) - self.own.margins(share))

    def expect(self, functions: Array) -> Array:
        total = self.everyone.expect(functions)
        total -= self.own.expect(functions)
        total *= self.share
        return total

    def take(self, answers: Array, judge: Array, n_judges: int) -> Others:
        everyone, own = (bag.take(answers, judge, n_judges) for bag in (self.everyone, self.own))
        return replace(self, judge=judge, n_judges=n_judges, everyone=everyone, own=own, share=self.share[answers])


def power_sums(key: Array, value: Array, weight: Array | None, space: int) -> Array:
    """A squared distance's margins for each key."""
    sums, term = [sum_by(key, weight, space)], np.ones(len(key)) if weight is None else weight.astype(float)
    for _ in range(1, Squared.width):
        term *= value
        sums.append(sum_by(key, term, space))
    return np.stack(sums, -1)
