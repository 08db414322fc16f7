"""Split a column into its distinct values and a code for each row, so that cleaning touches only the former."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pandas_agreement.encoded.arrays import Array, narrowest
from pandas_agreement.reading.labels import COLLECTIONS, object_array, tidy
from pandas_agreement.reading.spec import Values


class Factored(NamedTuple):
    codes: Array
    """Places in `distinct`, or -1 for a missing cell. May be the frame's own memory."""
    distinct: list[Any]
    """May hold repeats and missing values, and a Categorical's unused categories."""


def factor(values: Values) -> Factored:
    if isinstance(values, pd.Categorical):
        return Factored(values.codes, values.categories.tolist())
    try:
        codes, distinct = pd.factorize(values)
    except (TypeError, NotImplementedError):
        cells = [frozenset(map(tidy, cell)) if isinstance(cell, COLLECTIONS) else tidy(cell) for cell in values]
        codes, distinct = pd.factorize(object_array(cells))
    return Factored(codes.astype(narrowest(len(distinct))), distinct.tolist())


def recode(codes: Array, lookup: Array) -> Array:
    """`lookup[codes]`, where the last place of `lookup` serves the code -1."""
    if codes.size > 2000 and codes.dtype == lookup.dtype == np.int8:
        table = np.full(256, lookup[-1])
        table[: len(lookup) - 1] = lookup[:-1][:128]
        # Translating bytes spares NumPy's widening of every code to a full index.
        return np.frombuffer(bytearray(np.ascontiguousarray(codes).data).translate(table.tobytes()), np.int8).reshape(
            codes.shape
        )
    return lookup.take(codes)
