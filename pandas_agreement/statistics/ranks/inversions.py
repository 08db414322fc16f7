"""For every element of a sequence, how many earlier ones are smaller less how many are larger, in O(n log n)."""

from __future__ import annotations

import numpy as np

from pandas_agreement.encoded.arrays import Array, index_type, narrowest, runs, sum_by

_BITS = 5
_BASE = 1 << _BITS
_SIGNS = np.sign(np.arange(_BASE) - np.arange(_BASE)[:, None]).astype(float)
# Up to this many elements, and values, the work stays in cache.
_CACHED_BITS = 3 * _BITS
_CACHED = 1 << _CACHED_BITS
_RUN_STARTS = np.arange(_CACHED) & -_BASE


def earlier_balance(values: Array, weight: Array | None, n_values: int) -> Array:
    """Σ weight[j] × sign(values[i] − values[j]) over j < i, where the values are 0 to `n_values` − 1 and all occur."""
    n = len(values)
    if n_values > _CACHED:
        # Values are compared by their high digits, and then each set that shares those by its low ones.
        n_high = -(-n_values // _CACHED)
        high = (values >> _CACHED_BITS).astype(narrowest(n_high))
        balance, ends = earlier_balance(high, weight, n_high), sum_by(high, None, n_high).cumsum().astype(int)
        for place, alike in enumerate(np.split(high.argsort(kind="stable"), ends[:-1])):
            low, n_low = values.take(alike) & (_CACHED - 1), min(_CACHED, n_values - place * _CACHED)
            np.add.at(balance, alike, earlier_balance(low, None if weight is None else weight.take(alike), n_low))
        return balance
    balance, seen = np.empty(n, index_type(4 * n) if weight is None else float), np.zeros(n_values)
    highest = max((n_values - 1).bit_length() - 1, 0) // _BITS * _BITS
    for run in runs(n, _CACHED):
        own = None if weight is None else weight[run]
        found = _from_digit(values[run].astype(narrowest(n_values - 1)), own, n_values, highest, untied=n_values == n)
        if run.start:
            found += (2 * seen.cumsum() - seen - seen.sum()).take(values[run])
        if run.stop < n:
            seen += sum_by(values[run], own, n_values)
        balance[run] = found
    return balance


def _from_digit(values: Array, weight: Array | None, n_values: int, shift: int, untied: bool) -> Array:
    """Two values are compared at the first base-32 digit in which they differ. A radix sort from the highest digit
    brings together the elements that are still alike, and keeps their order.
    """
    n, leading = len(values), values >> shift
    digit = leading.astype(np.int8) & (_BASE - 1)
    within = _within_runs(digit, weight)
    if shift == 0 and untied:
        # Without ties, the elements that are still alike are exactly the runs.
        return within.astype(float, copy=False)
    balance = _before_block(_RUN_STARTS[:n] + digit, weight, n)
    balance += within
    if n_values >> shift >= _BASE:
        balance -= _before_block(leading, weight, (n_values >> shift) + 1)
    if shift:
        order = leading.astype(narrowest((n_values - 1) >> shift)).argsort(kind="stable")
        weight = None if weight is None else weight.take(order)
        np.add.at(balance, order, _from_digit(values.take(order), weight, n_values, shift - _BITS, untied))
    return balance


def _before_block(key: Array, weight: Array | None, space: int) -> Array:
    """Compare each digit with those of all earlier blocks. A key is its block times the base, plus its digit."""
    key = key.astype(np.intp, copy=False)
    table = sum_by(key, weight, -(-space // _BASE) * _BASE).reshape(-1, _BASE)
    before = np.zeros_like(table)
    np.matmul(table[:-1], _SIGNS, out=before[1:])
    return before.cumsum(0, out=before).take(key)


def _within_runs(digit: Array, weight: Array | None) -> Array:
    """Compare each digit with the earlier ones in its run of 32 places."""

    def by_run(array: Array) -> Array:
        return np.append(array, np.zeros(-len(array) % _BASE, array.dtype)).reshape(-1, _BASE).T.copy()

    digits, weights = by_run(digit), None if weight is None else by_run(weight)
    balance = np.zeros(digits.shape, np.int8 if weight is None else float)
    for lag in range(1, min(len(digit), _BASE)):
        if weights is None:
            balance[lag:] += np.sign(digits[lag:] - digits[:-lag])
        else:
            balance[lag] = np.einsum("ij,ij->j", np.sign(digits[lag] - digits[:lag]), weights[:lag])
    return balance.T.ravel()[: len(digit)]
