"""Numeric columns, which can be read without hashing or sorting."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pandas_agreement.encoded.arrays import BLOCK, Array, narrowest
from pandas_agreement.reading.spec import Values

SMALL_RANGE = 1024
"""Whole numbers that span less than this are coded."""
EXACT = 2**53
"""From here on, floats cannot tell neighbouring whole numbers apart."""


class Shifted(NamedTuple):
    """Whole numbers less `low`, as columns × rows, with -1 for a gap."""

    codes: Array
    low: int

    def used(self) -> Array:
        """The codes that occur."""
        flat = self.codes.ravel()
        if len(flat) <= 4096:
            return np.bincount(flat.astype(np.intp) + 1)[1:].nonzero()[0]
        seen = np.zeros(int(flat.max()) + 2, bool)
        seen[sample(flat, 4096)] = True
        lowest = int(flat.view(f"u{flat.itemsize}").min())
        unproven = lowest + np.flatnonzero(~seen[lowest:-1])
        if len(unproven) <= 12:
            seen[unproven] = [(flat == code).any() for code in unproven.tolist()]
        else:
            for start in range(0, len(flat), BLOCK):
                seen[flat[start : start + BLOCK].astype(np.intp)] = True
        return np.flatnonzero(seen[:-1])


def sample(values: Values, size: int) -> Values:
    """About `size` values from all over the column. An odd step keeps clear of most periodic layouts."""
    return values if len(values) <= size else values[:: (len(values) // size) | 1]


def as_numbers(values: Values, na_values: Sequence[float] = ()) -> Array | None:
    """The column as a NumPy array with NaN for gaps. None if it is not numeric, or if that would round it."""
    dtype = values.dtype
    if dtype.kind not in "biuf" or isinstance(dtype, pd.CategoricalDtype):
        return None
    numbers: Array = values
    if not isinstance(values, np.ndarray):
        if values.isna().any():
            numbers = values.to_numpy(dtype.numpy_dtype if dtype.kind == "f" else float, na_value=np.nan)
        else:
            numbers = values.to_numpy(dtype.numpy_dtype)
    if na_values and (absent := np.isin(numbers, _as_stored(na_values, numbers))).any():
        numbers = np.where(absent, np.nan, numbers)
    if dtype.kind in "iu" and numbers.dtype.kind == "f" and max(map(abs, extremes([numbers]))) >= EXACT:
        return None
    return numbers


def extremes(arrays: Sequence[Array]) -> tuple[float, float]:
    """The lowest and highest number, or zeros if there is none."""
    ends = [end.reduce(array).item() for array in arrays if array.size for end in (np.fmin, np.fmax)]
    ends = [end for end in ends if end == end]
    return min(ends, default=0), max(ends, default=0)


def is_whole(array: Array) -> bool:
    if array.dtype.kind != "f":
        return True
    return not any((np.floor(part) < part).any() for part in (sample(array, 256), array))


def shift_small_range(arrays: Sequence[Array]) -> Shifted | None:
    """The columns as narrow codes, if they hold whole numbers in a small range."""
    if shifted := _shift(arrays, 0, np.dtype(np.int8)):
        return shifted
    if not all(is_whole(sample(array, 256)) for array in arrays):
        return None
    low, high = extremes([sample(array, 256) for array in arrays])
    if high - low < SMALL_RANGE:
        low, high = extremes(arrays)
    if not (high - low < SMALL_RANGE and low > -EXACT and high < EXACT):
        return None
    return _shift(arrays, int(low), narrowest(int(high - low)))


def stack(arrays: Sequence[Array]) -> Array:
    """The columns as columns × rows floats."""
    grid = np.empty((len(arrays), len(arrays[0])))
    for source, target in _blocks(arrays, grid):
        target[...] = source
    return grid


def _as_stored(numbers: Sequence[float], column: Array) -> Array:
    return np.array(numbers, column.dtype if column.dtype.kind == "f" else None)


def _blocks(arrays: Sequence[Array], grid: Array) -> Iterator[tuple[Array, Array]]:
    """A run of rows at a time, so that memory is read once even where the columns are interleaved in it."""
    step = BLOCK // 4
    for start in range(0, grid.shape[1], step):
        for place, array in enumerate(arrays):
            yield array[start : start + step], grid[place, start : start + step]


def _shift(arrays: Sequence[Array], low: int, dtype: np.dtype[np.signedinteger]) -> Shifted | None:
    """Cast to narrow codes, and give up at the first value that does not survive."""
    grid = np.empty((len(arrays), len(arrays[0])), dtype)
    largest = (1 << (8 * dtype.itemsize - 1)) - 1
    for source, target in _blocks(arrays, grid):
        floats = source.dtype.kind == "f"
        if low:
            if floats and (np.floor(source) < source).any():
                return None
            source = np.subtract(source, low, dtype=float if floats else np.int64, casting="unsafe")
        target[...] = source
        if not floats:
            if not 0 <= np.bitwise_or.reduce(source) <= largest:
                return None
            continue
        gap = source != source
        if not (gap | ((target == source) & (target >= 0))).all():
            return None
        target |= -gap.view(np.int8)
    return Shifted(grid, low)
