"""Krippendorff's coincidence matrix."""

from __future__ import annotations

import numpy as np

from pandas_agreement.encoded.arrays import Array, sum_by
from pandas_agreement.encoded.cells import Sparse
from pandas_agreement.encoded.patterns import tally
from pandas_agreement.encoded.sparse import sparse_rows
from pandas_agreement.encoded.study import Study


def coincidences(study: Study) -> Array:
    """(groups × categories) × categories: ordered pairs of different raters' ratings, each worth 1 / (m - 1)."""
    return np.asarray(
        sum(_coincidences(tally(part)) for _, part in study.sliced_blocks(study.n_groups * study.scale.size**2 // 4))
    )


def _coincidences(study: Study) -> Array:
    size, cells = study.scale.size, study.cells.listed()
    worth = (cells.sizes > 1) / np.maximum(cells.sizes - 1, 1) * (1 if study.weight is None else study.weight)
    row = np.broadcast_to(cells.spread(study.subject_group), cells.entry.shape) * np.int64(size) + cells.entry
    worth, shape = worth[cells.subject], (study.n_groups * size, size)
    table = _products(cells, row, worth, shape)
    if study.replicated:
        own = _products(cells.readings()[0], row, worth, shape)
    else:
        count = worth if cells.count is None else worth * cells.count
        own = sum_by(row * size + cells.entry, count, table.size).reshape(shape)
    # What is left of a cell in which ratings met only themselves is rounding error.
    return np.where(table - own > 1e-13 * own, table - own, 0)


def _products(cells: Sparse, row: Array, worth: Array, shape: tuple[int, int]) -> Array:
    """The sum over subjects of the outer product of their category counts."""
    count = np.ones(cells.n_cells) if cells.count is None else cells.count
    left = sparse_rows(count * worth, row, cells.starts, shape[0]).T
    right = sparse_rows(count, cells.entry, cells.starts, shape[1])
    return np.asarray((left @ right).toarray())
