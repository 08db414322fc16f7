"""Read each subject's digits and group as one number, from which they can be read back."""

from __future__ import annotations

from typing import Any

import numpy as np

from pandas_agreement.encoded.arrays import Array, distinct, divided, narrowest


class Numbering:
    """`key` is each subject's number, below `space`."""

    def __init__(self, n_subjects: int) -> None:
        self.key, self.space = np.zeros(n_subjects, np.int8), 1
        self._steps: list[int | Array] = []
        """The base of each digit, and between them the numbers that were in use when they were closed up."""

    def close_up(self) -> None:
        used, self.key = distinct(self.key, self.space)
        self.space = len(used)
        self._steps.append(used)

    def append(self, digit: Array, base: int) -> None:
        self._widen(base)
        self.key *= base
        np.add(self.key, digit, out=self.key, casting="unsafe")
        self._steps.append(base)

    def prepend(self, group: Array, n_groups: int) -> None:
        """As the highest place, it leaves each group's patterns side by side."""
        below = self.space
        self._widen(n_groups)
        self.key += np.multiply(group, below, dtype=self.key.dtype, casting="unsafe")

    def digits(self, key: Array, dtype: Any) -> Array:
        """From numbers without their group."""
        found = []
        for step in reversed(self._steps):
            if isinstance(step, int):
                key, digit = divided(key, step)
                found.append(digit.astype(dtype))
            else:
                key = step[key]
        return np.array(found[::-1])

    def _widen(self, base: int) -> None:
        self.space *= base
        self.key = self.key.astype(narrowest(self.space), copy=False)
