"""Distances between ratings, as the few sums that a chance-corrected coefficient needs of them.

A distribution of ratings is held as its *margins*: the shares of the categories, or for a squared distance the first
moments of the values. A function of one rating is held in the matching form (its value for each category, or a
polynomial's coefficients), so that `expect(function, margins)` is its mean either way. With moments, nothing grows
with the number of distinct values.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from math import prod
from typing import TypeAlias

import numpy as np

from pandas_agreement.encoded.arrays import BLOCK, Array
from pandas_agreement.encoded.cells import Between, Cells, Dense
from pandas_agreement.encoded.ladder import ranked
from pandas_agreement.encoded.numbers import Extent, centring
from pandas_agreement.encoded.patterns import count_categories, is_narrow_grid
from pandas_agreement.encoded.study import Source, Study

Conversion: TypeAlias = tuple[Source, Callable[[Study], Study]]


def expect(function: Array, margins: Array) -> Array:
    return np.asarray(np.add.reduce(function * margins, -1))


class Distance(ABC):
    """A symmetric distance from 0, between equal ratings, to 1."""

    name: str
    width: int
    """The length of the margins."""
    of_ranks = False
    """Whether it is between the ratings' midranks, as for ordinal alpha."""

    def conversion(self, source: Source) -> Conversion:
        """The same subjects, and what puts a block of them in the form that the other methods take.

        Leaving that step to each block spares a copy of all the ratings.
        """
        return source, lambda study: study

    @abstractmethod
    def margins(self, study: Study, slot: Array, mass: Array | None, n_slots: int) -> Array:
        """(slots, width) sums over the ratings of each slot, each weighted by its `mass`."""

    @abstractmethod
    def mass(self, margins: Array) -> Array:
        """The total mass that went into margins."""

    @abstractmethod
    def toward(self, margins: Array, power: int = 1) -> Array:
        """The function c -> Σ_k margins_k δ(c, k)^power."""

    @abstractmethod
    def square(self, function: Array) -> Array: ...

    @abstractmethod
    def at(self, functions: Array, slot: Array, entry: Array) -> Array:
        """Evaluate, for each cell, its slot's row of the (slots, width) `functions` at its entry."""

    @abstractmethod
    def _pair_sum(self, cells: Cells) -> Array:
        """The sum of δ over the unordered pairs of each subject's ratings."""

    def within(self, study: Study) -> Array:
        """Each subject's mean distance between ratings by different raters; 0 for a subject rated once."""
        total, sizes = self._pair_sum(study.cells), study.cells.brief_sizes
        if study.replicated:
            readings, subject = study.cells.listed().readings()
            total = np.maximum(total - np.bincount(subject, self._pair_sum(readings), study.n_subjects), 0)
        return np.asarray(total / np.maximum(sizes * (sizes - 1) / 2, 1))


class Categorical(Distance):
    """Any distance between the categories of a coded scale, given as a vectorised function of two codes."""

    def __init__(self, name: str, size: int, between: Between) -> None:
        self.name, self.width, self.between = name, size, between

    @cached_property
    def matrix(self) -> Array:
        codes = np.arange(self.width)
        return self.between(codes[:, None], codes)

    def margins(self, study: Study, slot: Array, mass: Array | None, n_slots: int) -> Array:
        sums = study.sum_cells(slot * self.width + study.cells.entry, mass, n_slots * self.width)
        return sums.reshape(n_slots, self.width)

    def mass(self, margins: Array) -> Array:
        return np.asarray(margins.sum(-1))

    def toward(self, margins: Array, power: int = 1) -> Array:
        rows = margins.reshape(prod(margins.shape[:-1]), self.width)
        if self.width <= 1024:
            return np.asarray(rows @ self.matrix**power).reshape(margins.shape)
        codes = np.arange(self.width)
        strips = np.array_split(codes, self.width**2 // (4 * BLOCK))
        sums: Array = np.hstack([rows @ self.between(codes[:, None], strip) ** power for strip in strips])
        return np.asarray(sums.reshape(margins.shape))

    def square(self, function: Array) -> Array:
        return function * function

    def at(self, functions: Array, slot: Array, entry: Array) -> Array:
        return np.asarray(functions.take(slot * self.width + entry))

    def _pair_sum(self, cells: Cells) -> Array:
        if is_narrow_grid(cells, self.width):
            return cells.pair_sum(self.look_up)
        return self._tallied_pair_sum(count_categories(cells, self.width))

    def _tallied_pair_sum(self, cells: Cells) -> Array:
        if isinstance(cells, Dense) and cells.count is not None and self.width <= 256:
            counts = cells.count.astype(float)
            return np.asarray(np.einsum("ij,ij->j", counts, self.matrix @ counts) / 2)
        return cells.listed().pair_sum(self.look_up)

    def look_up(self, first: Array, second: Array) -> Array:
        return self.matrix[first, second] if self.width <= 1024 else self.between(first, second)


class Nominal(Categorical):
    """1 between any two categories, which needs no matrix."""

    def __init__(self, name: str, size: int) -> None:
        super().__init__(name, size, lambda first, second: (first != second).astype(float))

    def toward(self, margins: Array, power: int = 1) -> Array:
        return np.asarray(margins.sum(-1, keepdims=True) - margins)

    def _tallied_pair_sum(self, cells: Cells) -> Array:
        assert cells.count is not None
        return np.asarray((cells.brief_sizes**2 - cells.by_subject(cells.count)) / 2)

    def look_up(self, first: Array, second: Array) -> Array:
        return np.asarray(first != second)


class Squared(Distance):
    """The squared difference of values, or of their midranks, as a share of the squared range."""

    width = 5
    # (a - b)² and (a - b)⁴ as bilinear forms in (1, a, ..., a⁴) and (1, b, ..., b⁴).
    _FORMS = (np.pad(np.diag([1.0, -2, 1])[::-1], (0, 2)), np.diag([1.0, -4, 6, -4, 1])[::-1])

    def __init__(self, name: str, of_ranks: bool = False) -> None:
        self.name, self.of_ranks = name, of_ranks

    def conversion(self, source: Source) -> Conversion:
        source = ranked(source) if self.of_ranks else source
        extent, positions = Extent.of(source), source.scale.positions
        span = extent.high - extent.low if positions is None or not len(positions) else np.ptp(positions)
        return source, centring(extent, np.where(span > 0, span, 1.0))

    def margins(self, study: Study, slot: Array, mass: Array | None, n_slots: int) -> Array:
        sums, term = [study.sum_cells(slot, mass, n_slots)], mass
        for _ in range(1, self.width):
            term = study.cells.entry if term is None else term * study.cells.entry
            sums.append(study.sum_cells(slot, term, n_slots))
        return np.stack(sums, -1)

    def mass(self, margins: Array) -> Array:
        return margins[..., 0]

    def toward(self, margins: Array, power: int = 1) -> Array:
        return np.asarray(margins @ self._FORMS[power - 1])

    def square(self, function: Array) -> Array:
        a, b, c = function[..., 0], function[..., 1], function[..., 2]
        return np.stack([a * a, 2 * a * b, b * b + 2 * a * c, 2 * b * c, c * c], -1)

    def at(self, functions: Array, slot: Array, entry: Array) -> Array:
        return np.asarray((functions[:, 2][slot] * entry + functions[:, 1][slot]) * entry + functions[:, 0][slot])

    def _pair_sum(self, cells: Cells) -> Array:
        deviation = cells.entry - cells.spread(cells.by_subject(cells.entry) / np.maximum(cells.sizes, 1))
        return np.asarray(cells.sizes * cells.by_subject(deviation * deviation))
