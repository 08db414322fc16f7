"""Columns that count things: frequencies, and the cells of a table."""

from __future__ import annotations

import numpy as np

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.errors import AgreementError, show
from pandas_agreement.reading.factor import factor
from pandas_agreement.reading.labels import is_number, meaning
from pandas_agreement.reading.numbers import EXACT, as_numbers, extremes, is_whole
from pandas_agreement.reading.spec import Column, Table


def read_counts(column: Column, table: Table, what: str, advice: str = "") -> Array:
    """Whole numbers from 0, with NaN for an empty cell."""
    numbers = as_numbers(column.values)
    if numbers is None:
        codes, distinct = factor(column.values)
        keys = [np.nan if key is None else key for key in map(meaning, distinct)]
        numbers = np.array([key if is_number(key) else -1 for key in keys] + [np.nan], float).take(codes)
    low, high = extremes([numbers])
    if low < 0 or high >= EXACT or not is_whole(numbers):
        row = np.argmax((numbers < 0) | (numbers >= EXACT) | (np.floor(numbers) < numbers))
        raise AgreementError(
            f"{what} must be whole numbers from 0, not shares or labels, but column {column.name!r} holds "
            f"{show([column.values[row]])} in row {table.row_label(row)!r}. {advice}".strip()
        )
    return numbers
