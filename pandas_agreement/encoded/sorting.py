"""A quick stable sort by key and value, and the runs of ties that it finds."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from pandas_agreement.encoded.arrays import BLOCK, Array, gather, index_type, run_numbers, run_starts, runs


class Sorted(NamedTuple):
    order: Array
    starts: Array
    """Where, in that order, a run of equal values with one key begins."""
    edges: Array
    """Where each key begins, and where the last one ends."""


def sort_within(values: Array, within: Array, n_keys: int) -> Sorted:
    """Sort stably by key and then by value. One key may stand for all.

    Sorting integers that pack key, rounded value and place is several times faster than `argsort`. The few values
    that rounding leaves out of order are then sorted exactly.
    """
    n, within = len(values), np.broadcast_to(within, len(values))
    place_bits = n.bit_length()
    value_bits = min(62 - place_bits - (n_keys - 1).bit_length(), 50)
    low, high = (float(values.min()), float(values.max())) if n else (0.0, 0.0)
    unit = (high - low) / (2.0**value_bits - 1) if value_bits > 0 else 0.0
    if n < 1000 or not np.finfo(float).tiny < unit < np.inf:
        order = np.lexsort((values, within) if n_keys > 1 else (values,))
        keys = within[order]
        return Sorted(order, run_starts(values[order]) | run_starts(keys), keys.searchsorted(np.arange(n_keys + 1)))
    packed = np.empty(n, np.int64)
    for run in runs(n):
        part, scaled = packed[run], np.subtract(values[run], low, dtype=float)
        np.multiply(scaled, 1 / unit, out=part, casting="unsafe")
        if n_keys > 1:
            part |= within[run].astype(np.int64, copy=False) << value_bits
        part <<= place_bits
        part |= np.arange(run.start, run.stop)
    packed.sort()
    edges = packed.searchsorted(np.arange(n_keys + 1, dtype=np.int64) << (value_bits + place_bits))
    order, starts, last = np.empty(n, index_type(n)), np.empty(n, bool), -1
    for run in runs(n):
        order[run], part = packed[run] & ((1 << place_bits) - 1), packed[run] >> place_bits
        starts[run] = run_starts(part)
        starts[run.start], last = part[0] != last, part[-1]
    del packed
    for run in _whole_runs(starts):
        if not starts[run].all():
            _settle(values, order[run], starts[run])
    return Sorted(order, starts, edges)


def _settle(values: Array, order: Array, starts: Array) -> None:
    """Sort and split, in place, the runs whose values were only rounded alike."""
    shared = ~starts
    shared[:-1] |= shared[1:].copy()
    near = np.flatnonzero(shared) if np.count_nonzero(shared) < len(order) // 4 else slice(None)
    ordered, coarse = gather(values, order[near]), starts[near]
    falls = (ordered[1:] < ordered[:-1]) & ~coarse[1:]
    if falls.any():
        run = run_numbers(coarse)
        mixed = np.flatnonzero(np.isin(run, run[1:][falls], kind="table"))
        exact = mixed[np.lexsort((ordered[mixed], run[mixed]))]
        places = np.arange(len(order))[near]
        order[places[mixed]], ordered[mixed] = order[places[exact]], ordered[exact]
    starts[near] |= run_starts(ordered)


def by_runs(starts: Array, of_run: Callable[[Array, Array], Array]) -> Iterator[tuple[slice, Array]]:
    """A stretch at a time, each element's value of its run, from the runs' first places and their ends."""
    for stretch in _whole_runs(starts):
        if starts[stretch].all():
            bounds = np.arange(stretch.start, stretch.stop + 1)
            yield stretch, of_run(bounds[:-1], bounds[1:])
        else:
            bounds = np.append(np.flatnonzero(starts[stretch]) + stretch.start, stretch.stop)
            yield stretch, of_run(bounds[:-1], bounds[1:]).repeat(np.diff(bounds))


def _whole_runs(starts: Array) -> Iterator[slice]:
    """Stretches that stay in cache, or else hold one long run."""
    start, n = 0, len(starts)
    while start < n:
        stop = start + BLOCK
        stop += int(starts[stop:].argmax()) if stop < n else 0
        stop = stop if stop < n and starts[stop] else n
        yield slice(start, stop)
        start = stop
