"""The order of ratings within sets (a group, or a rater in a group), found once and used for any sum over ranks."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pandas_agreement.encoded.arrays import Array, fits_table, narrowest, run_starts
from pandas_agreement.encoded.study import Study


@dataclass(frozen=True, eq=False)
class Ladder:
    """A step for each value of each set. A set's steps are adjacent and rise; a step may be empty."""

    step: Array
    """Each cell's step."""
    sets: Array
    """The key of each run of steps."""
    edges: Array
    """Where each run of steps begins, and where the last one ends."""
    untied: bool = False
    """Whether every step is known to hold exactly one cell."""

    @classmethod
    def of(cls, study: Study, within: Array, n_sets: int) -> Ladder:
        """Order the study's cells among those with the same key in `within`."""
        entry, size = study.cells.entry, study.scale.size
        if size and fits_table(n_sets * size, study.cells.n_cells):
            return cls(within * np.int64(size) + entry, np.arange(n_sets), np.arange(n_sets + 1) * size)
        shape = entry.shape if entry.ndim == 1 else (len(entry), study.n_subjects)
        if not study.cells.n_cells:
            return cls(np.empty(shape, np.intp), np.empty(0, np.intp), np.zeros(1, np.intp))
        keys = within if within.size == 1 else np.broadcast_to(within, shape)
        order, keys, rises = sort_within(np.broadcast_to(entry, shape).ravel(), keys.ravel())
        starts = np.concatenate([[0], np.flatnonzero(keys[1:] != keys[:-1]) + 1])
        untied = bool(rises.all())
        climbed = np.arange(len(order)) if untied else run_numbers(rises)
        step = np.empty(len(order), np.promote_types(np.int32, narrowest(len(order))))
        step[order] = climbed
        return cls(step.reshape(shape), keys[starts], np.append(climbed[starts], climbed[-1] + 1), untied)

    @property
    def n_steps(self) -> int:
        return int(self.edges[-1])

    @cached_property
    def lengths(self) -> Array:
        return np.diff(self.edges)

    def counts(self, study: Study) -> Array | None:
        """The weighted number of ratings on each step, or None for one each."""
        if self.untied and study.weight is None and study.cells.count is None:
            return None
        return study.sum_cells(self.step, None, self.n_steps)

    def centred_ranks(self, counts: Array | None) -> Array:
        """Each step's midrank less the mean rank of its set."""
        if counts is not None:
            return self.balance(counts)
        ranks = np.arange(self.n_steps, dtype=float)
        ranks -= self._repeated((self.edges[:-1] + self.edges[1:] - 1) / 2)
        return ranks

    def spread(self, per_set: Array) -> Array:
        """Give every step its set's value."""
        return self._repeated(per_set[self.sets])

    def _repeated(self, per_run: Array) -> Array:
        return per_run if len(per_run) == 1 else per_run.repeat(self.lengths)

    def total(self, per_step: Array, n_sets: int) -> Array:
        """Sums by set."""
        sums = np.zeros(n_sets)
        sums[self.sets] = np.add.reduceat(per_step, self.edges[:-1])
        return sums

    def balance(self, per_step: Array) -> Array:
        """For each step, half of its set's sum below it less that above it."""
        return self._climb(per_step, 0.5)

    def midranks(self, counts: Array) -> Array:
        """Each step's midrank from 1."""
        return self._climb(counts, 0.0) + 0.5

    def _climb(self, per_step: Array, origin: float) -> Array:
        running = per_step.cumsum()
        ends = running[self.edges[1:] - 1]
        start = ends - np.diff(ends, prepend=0) * (1 - origin)
        running -= self._repeated(start)
        # Less half of the step's own, without a further array.
        running *= 2
        running -= per_step
        running /= 2
        return running


class Sorted(NamedTuple):
    order: Array
    keys: Array
    """In that order, or one for all."""
    starts: Array
    """Where, in that order, a run of equal values with one key begins."""


def sort_within(values: Array, within: Array) -> Sorted:
    """Sort stably by key and then by value. One key may stand for all.

    Sorting integers that pack key, rounded value and place is several times faster than `argsort`. The few values
    that rounding leaves out of order are then sorted exactly.
    """
    n, keyed = len(values), len(within) > 1
    place_bits, key_bits = n.bit_length(), int(within.max()).bit_length() if keyed else 0
    value_bits = min(62 - place_bits - key_bits, 50)
    low, high = (float(values.min()), float(values.max())) if n else (0.0, 0.0)
    unit = (high - low) / (2.0**value_bits - 1) if value_bits > 0 else 0.0
    if n < 1000 or not np.finfo(float).tiny < unit < np.inf:
        order = np.lexsort((values, within) if keyed else (values,))
        keys = within[order] if keyed else within
        return Sorted(order, keys, run_starts(values[order]) | (keyed and run_starts(keys)))
    scaled = np.subtract(values, low, dtype=float)
    scaled *= 1 / unit
    packed = scaled.astype(np.int64)
    if keyed:
        packed |= within.astype(np.int64, copy=False) << value_bits
    packed <<= place_bits
    packed |= np.arange(n)
    packed.sort()
    order = np.bitwise_and(packed, (1 << place_bits) - 1, out=scaled.view(np.int64))
    packed >>= place_bits
    starts = run_starts(packed)
    if not starts.all():
        _settle(values, order, starts)
    return Sorted(order, packed >> value_bits if keyed else within, starts)


def _settle(values: Array, order: Array, starts: Array) -> None:
    """Sort and split, in place, the runs whose values were only rounded alike."""
    shared = ~starts
    shared[:-1] |= shared[1:].copy()
    near = np.flatnonzero(shared) if np.count_nonzero(shared) < len(order) // 4 else slice(None)
    ordered, coarse = values.take(order[near]), starts[near]
    falls = (ordered[1:] < ordered[:-1]) & ~coarse[1:]
    if falls.any():
        run = run_numbers(coarse)
        mixed = np.flatnonzero(np.isin(run, run[1:][falls], kind="table"))
        exact = mixed[np.lexsort((ordered[mixed], run[mixed]))]
        places = np.arange(len(order))[near]
        order[places[mixed]], ordered[mixed] = order[places[exact]], ordered[exact]
    starts[near] |= run_starts(ordered)


def run_numbers(starts: Array) -> Array:
    """Each element's run, from 0."""
    first = np.flatnonzero(starts)
    if 8 * len(first) > len(starts):
        return np.asarray(starts.cumsum() - 1)
    return np.arange(len(first)).repeat(np.diff(first, append=len(starts)))
