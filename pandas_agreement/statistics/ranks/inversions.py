"""For every element of a sequence, how many earlier ones are smaller less how many are larger, in O(n log n)."""

from __future__ import annotations

import numpy as np

from pandas_agreement.encoded.arrays import Array, narrowest, sum_by

_BITS = 5
_BASE = 1 << _BITS
_SIGNS = np.sign(np.arange(_BASE) - np.arange(_BASE)[:, None]).astype(float)


def earlier_balance(values: Array, weight: Array | None, n_values: int) -> Array:
    """Σ weight[j] × sign(values[i] − values[j]) over j < i, where the values are 0 to `n_values` − 1 and all occur.

    Two values are compared at the first base-32 digit in which they differ. A radix sort from the highest digit
    brings together the elements that are still alike, and keeps their order.
    """
    n = len(values)
    run_start = np.arange(n) & -_BASE

    def from_digit(values: Array, weight: Array | None, shift: int) -> Array:
        leading = values >> shift
        digit = leading.astype(np.int8) & (_BASE - 1)
        balance = _within_runs(digit, weight)
        if shift == 0 and n_values == n:
            # Without ties, the elements that are still alike are exactly the runs.
            return balance
        balance = _before_block(run_start + digit, weight, n) + balance
        if n_values >> shift >= _BASE:
            balance -= _before_block(leading, weight, (n_values >> shift) + 1)
        if shift:
            order = leading.astype(narrowest((n_values - 1) >> shift)).argsort(kind="stable")
            rest = from_digit(values.take(order), None if weight is None else weight.take(order), shift - _BITS)
            np.add.at(balance, order, rest.astype(float, copy=False))
        return balance

    highest = max((n_values - 1).bit_length() - 1, 0) // _BITS * _BITS
    return from_digit(values.astype(narrowest(n_values)), weight, highest).astype(float, copy=False)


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

    runs, weights = by_run(digit), None if weight is None else by_run(weight)
    balance = np.zeros(runs.shape, np.int8 if weight is None else float)
    for place in range(1, min(len(digit), _BASE)):
        signs = (runs[place] > runs[:place]).view(np.int8) - (runs[place] < runs[:place]).view(np.int8)
        balance[place] = signs.sum(0, np.int8) if weights is None else np.einsum("ij,ij->j", signs, weights[:place])
    return balance.T.ravel()[: len(digit)]
