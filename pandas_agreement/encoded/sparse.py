"""SciPy's sparse matrices, with narrow indices. They are slow to import, so that waits until one is needed."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from pandas_agreement.encoded.arrays import Array, index_type

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def sparse_rows(values: Array, column: Array, starts: Array, width: int) -> csr_array:
    """From entries in the order of their rows, and where each row starts."""
    from scipy.sparse import csr_array

    index = index_type(max(len(values), width))
    places = (column.astype(index, copy=False), starts.astype(index, copy=False))
    return csr_array((values, *places), shape=(len(starts) - 1, width))


def one_a_row(values: Array, column: Array, width: int) -> csr_array:
    return sparse_rows(values, column, np.arange(len(column) + 1, dtype=index_type(len(column))), width)


def sparse_sums(values: Array, row: Array, column: Array, shape: tuple[int, int]) -> csr_array:
    """From entries in any order. Those in one place are added up."""
    from scipy.sparse import csr_array

    index = index_type(max(len(values), *shape))
    return csr_array((values, (row.astype(index, copy=False), column.astype(index, copy=False))), shape=shape)


def row_block(matrix: csr_array, run: slice) -> csr_array:
    """`matrix[run]` without a copy."""
    starts = matrix.indptr[run.start : run.stop + 1]
    entries = slice(starts[0], starts[-1])
    return sparse_rows(matrix.data[entries], matrix.indices[entries], starts - starts[0], matrix.shape[1])
