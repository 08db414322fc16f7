"""A partition's ratings as they rest on a worker between passes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from pandas_agreement.encoded.arrays import Array, narrowest
from pandas_agreement.encoded.cells import Sparse
from pandas_agreement.encoded.study import Study


class Stored:
    """A study for each variable, cut off from the frame that it came from, and the doubts that reading raised."""

    def __init__(self, studies: Iterable[Study], doubts: Sequence[str]) -> None:
        self._studies = [_packed(replace(study, origin=None)) for study in studies]
        self.doubts = doubts

    @property
    def replicated(self) -> list[bool]:
        return [study.replicated for study in self._studies]

    def study(self, variable: int) -> Study:
        """A fresh study, so that what it caches is freed with it."""
        study = self._studies[variable]
        cells = study.cells
        if not isinstance(cells, Sparse):
            return replace(study, cells=replace(cells))
        subject = np.arange(cells.n_subjects).repeat(cells.subject)
        return replace(study, cells=replace(cells, rater=study.require_raters().astype(np.intp), subject=subject))

    def __sizeof__(self) -> int:
        # Dask goes by this to decide when to spill to disk.
        return sum(array.nbytes for study in self._studies for array in _arrays(study))


def _packed(study: Study) -> Study:
    """A list of ratings with narrow raters, and in place of each rating's subject each subject's number of them."""
    cells = study.cells
    if not isinstance(cells, Sparse):
        return replace(study, cells=replace(cells))
    lengths = np.diff(cells.starts)
    rater = study.require_raters().astype(narrowest(study.n_raters))
    return replace(study, cells=replace(cells, rater=rater, subject=lengths.astype(narrowest(lengths.max(initial=0)))))


def _arrays(study: Study) -> list[Array]:
    return [value for value in (*vars(study).values(), *vars(study.cells).values()) if isinstance(value, np.ndarray)]
