"""Krippendorff's coincidence matrix."""

from __future__ import annotations

import numpy as np

from pandas_agreement.encoded.arrays import Array, sum_by
from pandas_agreement.encoded.cells import Sparse
from pandas_agreement.encoded.study import Study


def coincidences(study: Study) -> Array:
    """(groups × categories) × categories: ordered pairs of different raters' ratings, each worth 1 / (m - 1)."""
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
    from scipy.sparse import csr_array

    count = np.ones(cells.n_cells) if cells.count is None else cells.count
    left = csr_array((count * worth, (row, cells.subject)), (shape[0], cells.n_subjects))
    right = csr_array((count, (cells.subject, cells.entry)), (cells.n_subjects, shape[1]))
    return np.asarray((left @ right).toarray())
