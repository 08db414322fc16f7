"""The order of ratings within sets (a group, or a rater in a group), found once and used for any sum over ranks."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pandas_agreement.encoded.arrays import Array, fits_table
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

    @classmethod
    def of(cls, study: Study, within: Array, n_sets: int) -> Ladder:
        """Order the study's cells among those with the same key in `within`."""
        entry, size = study.cells.entry, study.scale.size
        if size and fits_table(n_sets * size, study.cells.n_cells):
            return cls(within * np.int64(size) + entry, np.arange(n_sets), np.arange(n_sets + 1) * size)
        shape = entry.shape if entry.ndim == 1 else (len(entry), study.n_subjects)
        entry = np.broadcast_to(entry, shape)
        if within.ndim == 2 and (within % len(entry) == np.arange(len(entry))[:, None]).all():
            # No set spans two raters, so each rater is sorted alone.
            return cls._stacked([cls.sorting(*row) for row in zip(entry, within, strict=True)])
        flat = cls.sorting(
            entry.ravel(), within.ravel() if within.size == 1 else np.broadcast_to(within, shape).ravel()
        )
        return cls(flat.step.reshape(shape), flat.sets, flat.edges)

    @classmethod
    def sorting(cls, values: Array, within: Array) -> Ladder:
        """A ladder without empty steps, for flat values and their keys (or one key for all)."""
        if not len(values):
            return cls(np.empty(0, np.intp), np.empty(0, np.intp), np.zeros(1, np.intp))
        order, ordered, keys = sort_within(values, within)
        starts = np.concatenate([[0], np.flatnonzero(keys[1:] != keys[:-1]) + 1])
        rises = run_starts(ordered, keys)
        climbed = np.arange(len(values)) if rises.all() else rises.cumsum() - 1
        step = np.empty(len(values), np.intp)
        step[order] = climbed
        return cls(step, keys[starts], np.append(climbed[starts], climbed[-1] + 1))

    @classmethod
    def _stacked(cls, rows: list[Ladder]) -> Ladder:
        offset = np.cumsum([0] + [row.n_steps for row in rows])
        step = np.array([row.step for row in rows])
        step += offset[:-1, None]
        edges = [row.edges[:-1] + start for row, start in zip(rows, offset, strict=False)]
        return cls(step, np.concatenate([row.sets for row in rows]), np.concatenate([*edges, offset[-1:]]))

    @property
    def n_steps(self) -> int:
        return int(self.edges[-1])

    @cached_property
    def lengths(self) -> Array:
        return np.diff(self.edges)

    def total(self, per_step: Array, n_sets: int) -> Array:
        """Sums by set."""
        sums = np.zeros(n_sets)
        sums[self.sets] = np.add.reduceat(per_step, self.edges[:-1])
        return sums

    def balance(self, per_step: Array) -> Array:
        """For each step, half of its set's sum below it less that above it. Of counts, that is the centred midrank."""
        return self._climb(per_step, 0.5)

    def midranks(self, counts: Array) -> Array:
        """Each step's midrank from 1."""
        return self._climb(counts, 0.0) + 0.5

    def _climb(self, per_step: Array, origin: float) -> Array:
        running = per_step.cumsum()
        ends = running[self.edges[1:] - 1]
        start = ends - np.diff(ends, prepend=0) * (1 - origin)
        running -= start if len(start) == 1 else start.repeat(self.lengths)
        running -= per_step / 2
        return running


def sort_within(values: Array, within: Array) -> tuple[Array, Array, Array]:
    """The stable order by key and then by value, and the values and keys in that order. One key may stand for all.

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
        return order, values[order], within[order] if keyed else within
    packed = np.subtract(values, low, dtype=float)
    packed = np.divide(packed, unit, out=packed).astype(np.int64)
    if keyed:
        packed |= within.astype(np.int64, copy=False) << value_bits
    packed <<= place_bits
    packed |= np.arange(n)
    packed.sort()
    order = packed & ((1 << place_bits) - 1)
    packed >>= place_bits
    ordered = values.take(order)
    alike = packed[1:] == packed[:-1]
    if (alike & (ordered[1:] < ordered[:-1])).any():
        close = np.flatnonzero(np.append(alike, False) | np.append(False, alike))
        exact = close[np.lexsort((ordered[close], packed[close]))]
        order[close], ordered[close] = order[exact], ordered[exact]
    return order, ordered, packed >> value_bits if keyed else within


def run_starts(values: Array, within: Array) -> Array:
    """Where a run of equal values with one key begins. One key may stand for all."""
    starts = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    if len(within) > 1:
        starts[1:] |= within[1:] != within[:-1]
    return starts
