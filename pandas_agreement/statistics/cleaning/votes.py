"""How often each subject got each label."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from pandas_agreement.encoded.arrays import Array, fits_table, sum_by
from pandas_agreement.encoded.cells import Cells, Sparse
from pandas_agreement.encoded.patterns import count_categories
from pandas_agreement.encoded.sparse import sparse_rows
from pandas_agreement.encoded.study import Study

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def votes(study: Study) -> Sparse:
    """A cell for each label that a subject got, in the scale's order."""
    coded = study.coded()
    cells, width = coded.cells, coded.scale.size
    if cells.rater is None or not (isinstance(cells, Sparse) and _well_filled(cells, width)):
        return count_categories(cells, width).listed()
    counts = np.bincount(places(cells, width), cells.count)
    given = np.flatnonzero(counts > 0)
    subject = given // width
    return Sparse(given - subject * width, counts[given].astype(float), None, cells.n_subjects, subject)


def vote_table(cells: Sparse, width: int) -> Array | csr_array:
    """Subjects × labels, dense if it is well filled."""
    if _well_filled(cells, width):
        return sum_by(places(cells, width), cells.count, cells.n_subjects * width).reshape(cells.n_subjects, width)
    counts = np.ones(cells.n_cells) if cells.count is None else cells.count.copy()
    table = sparse_rows(counts, cells.entry.astype(np.int32), cells.starts.copy(), width)
    table.sum_duplicates()
    return table


def places(cells: Sparse, width: int) -> Array:
    """Where each cell is in the flattened table."""
    place = cells.subject * np.intp(width)
    place += cells.entry
    return place


def _well_filled(cells: Cells, width: int) -> bool:
    return fits_table(cells.n_subjects * width, cells.n_cells)
