"""Counting by integer key, in time proportional to the number of keys given."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

# Arrays of this many elements stay in the processor's cache.
BLOCK = 1 << 16


def narrowest(largest: int) -> np.dtype[Any]:
    """The smallest signed integer type that holds -1 to `largest`."""
    return np.min_scalar_type(-int(largest) - 1)


def index_type(largest: int) -> np.dtype[Any]:
    """32 bits if they hold `largest`, which halves a long array of places or counts."""
    return np.dtype(np.int32 if largest < 1 << 31 else np.int64)


def runs(n: int, size: int = BLOCK) -> Iterator[slice]:
    """Slices that cover 0 to `n`. There is always one, even if it is empty."""
    return (slice(start, min(start + size, n)) for start in range(0, max(n, 1), size))


def gather(values: Array, places: Array) -> Array:
    """`values[places]` for places that are in range, without widening them all at once."""
    found = np.empty(len(places), values.dtype)
    for run in runs(len(places)):
        values.take(places[run], out=found[run], mode="wrap")
    return found


def places_through(first: Array | slice, second: Array | slice) -> Array | slice:
    """`second[first]` as full-width places, where a slice stands for all places in order."""
    places = first if isinstance(second, slice) else second[first]
    return places if isinstance(places, slice) else places.astype(np.intp, copy=False)


def divided(key: Array, base: Any) -> tuple[Array, Array]:
    """`divmod` by one number, several times faster than NumPy's own."""
    quotient = key // base
    return quotient, key - quotient * base


def fits_table(space: int, n_keys: int) -> bool:
    """Whether a table with a slot for every possible key is cheaper than sorting the keys."""
    return space <= 4 * n_keys + 4096


def sum_by(key: Array, values: Array | None, space: int) -> Array:
    """Add up `values` (or count) for each key from 0 to `space`, as floats."""
    if values is None and key.dtype == np.int8 and len(key) > BLOCK // 2 and 0 < space <= 32:
        # Read two at a time, bytes take half as long to count.
        even = len(key) & -2
        pairs = sum_by(np.ascontiguousarray(key[:even]).view(np.int16), None, 256 * space).reshape(space, 256)
        return np.asarray(pairs.sum(1) + pairs.sum(0)[:space] + np.bincount(key[even:], None, space))
    step = max(2 * BLOCK, space)
    if len(key) <= 2 * step or not space or (key.dtype == np.intp and space > BLOCK):
        return np.bincount(key, values, space).astype(float, copy=False)
    # Counting widens the keys and reads them twice, which is cheap while they are in cache.
    sums = np.zeros(space)
    for run in runs(len(key), step):
        sums += np.bincount(key[run], None if values is None else values[run], space)
    return sums


def distinct(key: Array, space: int) -> tuple[Array, Array]:
    """The sorted distinct values of keys below `space`, and each key's place among them."""
    if not fits_table(space, key.size):
        ordered, order = sort_along(key.ravel(), int(space).bit_length(), np.arange(key.size))
        starts, place = run_starts(ordered), np.empty(key.size, np.intp)
        place[order] = run_numbers(starts, np.intp)
        return ordered[starts], place.reshape(key.shape)
    seen = np.zeros(space, bool)
    seen[key] = True
    values = seen.nonzero()[0]
    places = np.empty(space, narrowest(len(values)))
    places[values] = np.arange(len(values))
    return values, places[key]


class Totals(NamedTuple):
    """A sparse table: sorted distinct keys, and a sum for each. Keys whose sum is 0 may be left out."""

    key: Array
    value: Array

    def merge(self, *others: Totals) -> Totals:
        key, value = map(np.concatenate, zip(self, *others, strict=True))
        if (key[1:] > key[:-1]).all():
            return Totals(key, value)
        return totals(key, value, int(key.max(initial=0)) + 1)

    def finder(self) -> Callable[[Array], Array]:
        """A function from keys that are in the table to their places in it."""
        space = int(self.key.max(initial=0)) + 1
        if not fits_table(space, max(len(self.key), 4 * BLOCK)):
            return self.key.searchsorted
        places = np.empty(space, np.intp)
        places[self.key] = np.arange(len(self.key))
        return places.take


def totals(key: Array, values: Array | None, space: int) -> Totals:
    """The sum of the `values` (or the count) for each distinct key below `space`."""
    return (totals_by_counting if fits_table(space, key.size) else totals_by_sorting)(key, values, space)


def totals_by_counting(key: Array, values: Array | None, space: int) -> Totals:
    sums = sum_by(key, values, space)
    present = (sums != 0).nonzero()[0]
    return Totals(present, sums[present])


def totals_by_sorting(key: Array, values: Array | None, space: int) -> Totals:
    if values is None:
        ordered = key.astype(index_type(space))
        ordered.sort()
    else:
        ordered, order = sort_along(key, int(space).bit_length(), np.arange(len(key), dtype=index_type(len(key))))
    first = run_starts(ordered).nonzero()[0]
    sums = (
        np.diff(first, append=len(key)) if values is None else np.add.reduceat(gather(values, order), first, 0, float)
    )
    return Totals(ordered[first].astype(np.int64, copy=False), sums.astype(float, copy=False))


def ranges(start: Array, length: Array) -> Array:
    """Concatenate `arange(start, start + length)` for every start and length."""
    places = np.repeat(start - (np.cumsum(length) - length), length)
    for run in runs(len(places)):
        places[run] += np.arange(run.start, run.stop)
    return places


def run_starts(values: Array) -> Array:
    """Where a run of equal values begins."""
    starts = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def run_numbers(starts: Array, dtype: Any = None) -> Array:
    """Each element's run, from 0, by default in narrow integers."""
    numbers = starts.astype(dtype or index_type(len(starts)))
    numbers[:1] = 0
    return np.cumsum(numbers, out=numbers)


def sum_between(values: Array, edges: Array) -> Array:
    """Sums along the last axis from each edge to the next, which may be the same. The last edge is the end."""
    sums, filled = np.zeros((*values.shape[:-1], len(edges) - 1)), edges[:-1] < edges[1:]
    sums[..., filled] = np.add.reduceat(values, edges[:-1][filled], -1, float)
    return sums


def sort_along(key: Array, key_bits: int, load: Array) -> tuple[Array, Array]:
    """Sort the keys, and the integers from 0 that go with them. Packed in one number they need no slow argsort."""
    load_bits = int(load.max(initial=0)).bit_length()
    if key_bits + load_bits > 63:
        order = np.argsort(key, kind="stable")
        return key[order], load[order]
    packed, carried = np.empty(len(key), index_type((1 << key_bits + load_bits) - 1)), np.empty_like(load)
    for run in runs(len(key)):
        part = np.left_shift(key[run], load_bits, out=packed[run], dtype=packed.dtype, casting="unsafe")
        np.bitwise_or(part, load[run], out=part, casting="unsafe")
    packed.sort()
    for run in runs(len(key)):
        np.bitwise_and(packed[run], (1 << load_bits) - 1, out=carried[run], casting="unsafe")
        packed[run] >>= load_bits
    return packed.astype(np.int64, copy=False), carried
