"""The two ways ratings are stored, dense and sparse, behind one set of sums.

A statistic computes something for every cell with ordinary broadcasting (`spread` brings per-subject values to the
cells) and adds it up with `by_subject` or `by_key`. It need not know which storage it has.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from pandas_agreement.encoded.arrays import Array, divided, narrowest, ranges, run_numbers, run_starts, sum_by

Between: TypeAlias = Callable[[Array, Array], Array]


@dataclass(frozen=True, eq=False)
class Cells(ABC):
    entry: Array
    """Each cell's rating: a code (often a narrow integer, so widen it before arithmetic) or a finite float."""
    count: Array | None
    """How many ratings each cell stands for: 0 for a gap, a share for a replicate. None means one each."""
    rater: Array | None
    """Each cell's rater, or None where raters are anonymous."""
    n_subjects: int

    @property
    @abstractmethod
    def n_cells(self) -> int: ...

    @abstractmethod
    def spread(self, per_subject: Array) -> Array:
        """Give every cell its subject's value."""

    @abstractmethod
    def by_subject(self, values: Array) -> Array:
        """Sum `values` over each subject's ratings."""

    @abstractmethod
    def by_key(self, key: Array, values: Array | None, space: int) -> Array:
        """Sum `values` (or count) over the ratings of each key from 0 to `space`."""

    @abstractmethod
    def pair_sum(self, between: Between) -> Array:
        """Sum `between(entry, entry)` over the unordered pairs of each subject's cells, times their counts."""

    @abstractmethod
    def take(self, subjects: Array | slice) -> Cells:
        """The cells of these subjects, which may repeat, numbered from 0 in the order given."""

    @abstractmethod
    def listed(self) -> Sparse:
        """The same ratings as a list without gaps."""

    @cached_property
    def sizes(self) -> Array:
        """The number of ratings of each subject, as floats. A rater's replicates count as one."""
        return self.narrow_sizes.astype(float, copy=False)

    @cached_property
    def narrow_sizes(self) -> Array:
        """The same in whatever type takes the least memory. Widen it before arithmetic."""
        return self._sizes()

    @cached_property
    def brief_sizes(self) -> Array:
        """`sizes`, or one number that broadcasts if they are all equal."""
        return self._brief_sizes()

    def _brief_sizes(self) -> Array:
        return self.narrow_sizes[:1].astype(float) if self.equal_sizes else self.sizes

    @cached_property
    def equal_sizes(self) -> bool:
        sizes = self.narrow_sizes
        return sizes.strides == (0,) or bool((sizes == sizes[:1]).all())

    @abstractmethod
    def _sizes(self) -> Array: ...

    def counted(self, values: Array | None) -> Array | None:
        """Each cell's value times its count. None means 1."""
        if values is None or self.count is None:
            return self.count if values is None else values
        return np.multiply(values, self.count)


@dataclass(frozen=True, eq=False)
class Dense(Cells):
    """Slots × subjects. A slot is a rater in a `grid` and a category in a `table`."""

    @classmethod
    def grid(cls, entry: Array) -> Dense:
        """From raters × subjects, with -1 among codes or NaN among numbers for a gap. Takes over the array."""
        rater, measured, least = np.arange(len(entry))[:, None], entry.dtype.kind == "f", entry.min(initial=0)
        if least == least if measured else least >= 0:
            return cls(entry, None, rater, entry.shape[1])
        rated = entry == entry if measured else entry >= 0
        if measured:
            # Clearing the bits does not branch, as assigning under a mask would.
            bits = entry.view(f"i{entry.itemsize}")
            bits *= rated
        else:
            entry *= rated.view(np.int8)
        return cls(entry, rated, rater, entry.shape[1])

    @classmethod
    def table(cls, count: Array) -> Dense:
        """From categories × subjects counts."""
        return cls(np.arange(len(count))[:, None], count, None, count.shape[1])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.entry), self.n_subjects

    @property
    def n_cells(self) -> int:
        return len(self.entry) * self.n_subjects

    def _brief_sizes(self) -> Array:
        if self.count is None and self.n_subjects:
            return np.array([len(self.entry)], float)
        return super()._brief_sizes()

    def _sizes(self) -> Array:
        if self.count is None:
            return np.broadcast_to(float(len(self.entry)), self.n_subjects)
        if self.count.dtype == bool:
            return np.asarray(self.count.view(np.int8).sum(0, narrowest(len(self.count))))
        return np.asarray(self.count.sum(0, np.int32 if self.count.dtype == np.int8 else float))

    def spread(self, per_subject: Array) -> Array:
        return per_subject

    def by_subject(self, values: Array) -> Array:
        if self.count is None:
            return np.asarray(self._full(values).sum(0, float))
        if values.shape == (len(self.entry), 1):
            return np.asarray(values[:, 0].astype(float) @ self.count)
        return np.asarray(np.einsum("ij,ij->j", self._full(values), self.count, dtype=float))

    def by_key(self, key: Array, values: Array | None, space: int) -> Array:
        values = self.counted(values)
        if key.shape[-1] == 1:
            # The key is the same along each slot, so one sum a slot replaces a scatter of every cell.
            per_slot = np.full(len(self.entry), self.n_subjects) if values is None else self._full(values).sum(1, float)
            return sum_by(key.ravel() + np.zeros(len(self.entry), int), per_slot, space)
        if values is None:
            return sum_by(self._full(key).ravel(), None, space)
        if key.ndim == 1:
            return sum_by(key, self._full(values).sum(0, float), space)
        return sum_by(key.ravel(), self._full(values).ravel(), space)

    def pair_sum(self, between: Between) -> Array:
        total = np.zeros(self.n_subjects)
        for shift in range(1, len(self.entry)):
            values = between(self.entry[:-shift], self.entry[shift:])
            if self.count is not None:
                values = np.multiply(values, self.count[:-shift], dtype=float) * self.count[shift:]
            total += values[0] if len(values) == 1 else values.sum(0)
        return total

    def take(self, subjects: Array | slice) -> Dense:
        def pick(array: Array) -> Array:
            return array[:, subjects] if isinstance(subjects, slice) else array.take(subjects, axis=1)

        if self.count is None:
            entry = pick(self.entry)
            return Dense(entry, None, self.rater, entry.shape[1])
        count = pick(self.count)
        entry = self.entry if self.rater is None and self.entry.shape[1] == 1 else pick(self.entry)
        complete = self.rater is not None and count.all()
        return Dense(entry, None if complete else count, self.rater, count.shape[1])

    def listed(self) -> Sparse:
        n_slots, n = self.shape
        if self.count is None:
            rater = None if self.rater is None else np.repeat(self.rater.T, n, 0).ravel()
            return Sparse(self.entry.T.flatten(), None, rater, n, np.arange(n).repeat(n_slots))
        counts = self.count.T.ravel()
        places = (counts if counts.dtype == bool else counts != 0).nonzero()[0]
        subject, slot = divided(places, max(n_slots, 1))
        entry = self.entry.take(slot) if self.entry.shape[1] == 1 else self.entry.T.ravel().take(places)
        count = None if counts.dtype == bool else counts.take(places).astype(float)
        return Sparse(entry, count, None if self.rater is None else self.rater.take(slot), n, subject)

    def _full(self, values: Array) -> Array:
        return values if values.shape == self.shape else np.broadcast_to(values, self.shape)


@dataclass(frozen=True, eq=False)
class Sparse(Cells):
    """A list of ratings without gaps, sorted by subject and then by rater."""

    subject: Array

    @property
    def n_cells(self) -> int:
        return len(self.subject)

    @cached_property
    def starts(self) -> Array:
        """Where each subject's cells begin, and where the last ones end."""
        if (
            self.n_cells >= 4 * self.n_subjects
            and len(first := run_starts(self.subject).nonzero()[0]) == self.n_subjects
        ):
            return np.append(first, self.n_cells)
        return np.concatenate([[0], np.bincount(self.subject, minlength=self.n_subjects).cumsum()])

    def _sizes(self) -> Array:
        if self.count is None:
            return np.diff(self.starts)
        return sum_by(self.subject, self.count, self.n_subjects).round()

    def spread(self, per_subject: Array) -> Array:
        return per_subject if len(per_subject) == 1 else per_subject[self.subject]

    def by_subject(self, values: Array) -> Array:
        return self.by_key(self.subject, values, self.n_subjects)

    def by_key(self, key: Array, values: Array | None, space: int) -> Array:
        values = self.counted(values)
        shape = self.subject.shape
        return sum_by(np.broadcast_to(key, shape), None if values is None else np.broadcast_to(values, shape), space)

    def pairs(self) -> Iterator[tuple[Array, Array]]:
        """Every pair of cells within a subject, as (earlier, later) places, in batches no longer than the list."""
        left = np.arange(self.n_cells)
        room = self.starts[1:][self.subject] - left
        for shift in range(1, int(room.max(initial=0))):
            more = room > shift
            left, room = left[more], room[more]
            yield left, left + shift

    def pair_sum(self, between: Between) -> Array:
        per_cell = np.zeros(self.n_cells)
        for left, right in self.pairs():
            values = between(self.entry[left], self.entry[right])
            per_cell[left] += values if self.count is None else values * self.count[right]
        return self.by_subject(per_cell)

    def take(self, subjects: Array | slice) -> Sparse:
        if isinstance(subjects, slice):
            start, stop, _ = subjects.indices(self.n_subjects)
            places = slice(self.starts[start], self.starts[stop])
            return self.pick(places, self.subject[places] - start, stop - start)
        first = self.starts[subjects]
        length = self.starts[1:][subjects] - first
        return self.pick(ranges(first, length), np.repeat(np.arange(len(subjects)), length), len(subjects))

    def pick(self, places: Array | slice, subject: Array, n_subjects: int) -> Sparse:
        """The cells at these places, under new subject numbers."""
        count = None if self.count is None else self.count[places]
        rater = None if self.rater is None else self.rater[places]
        return Sparse(self.entry[places], count, rater, n_subjects, subject)

    def listed(self) -> Sparse:
        return self

    def readings(self) -> tuple[Sparse, Array]:
        """The cells regrouped so that one rater's replicates of one subject form a subject; and the subject of each."""
        first = np.ones(self.n_cells, bool)
        if self.rater is not None:
            first[1:] = (self.subject[1:] != self.subject[:-1]) | (self.rater[1:] != self.rater[:-1])
        return self.pick(slice(None), run_numbers(first, np.intp), int(first.sum())), self.subject[first]
