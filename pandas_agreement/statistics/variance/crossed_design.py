"""One group's ratings with gaps, reduced to the sums of products that a crossed model's likelihood depends on.

Let X have a column for each rater's indicator and a last one for the ratings. X'X is a part W within subjects, plus a
part B between the subjects of each size. Subjects of one size are alike to the model, so B can be added up once.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from pandas_agreement.encoded.arrays import BLOCK, Array
from pandas_agreement.encoded.cells import Dense
from pandas_agreement.encoded.sparse import one_a_row, sparse_rows
from pandas_agreement.encoded.study import Study


class _Rows(NamedTuple):
    """Some subjects' sums of X."""

    sums: Any
    """Dense or sparse."""
    kind: Array
    """The place of each one's size."""
    scale: Array
    """Its weight over its size."""

    def products(self, factor: Array) -> Array:
        rows = np.flatnonzero(scale := self.scale * factor[self.kind])
        sums = self.sums if len(rows) == len(scale) else self.sums[rows]
        products = (sums.T * scale[rows]) @ sums
        return np.asarray(products if isinstance(products, np.ndarray) else products.toarray())


class Design:
    """`raters` are those who rated in the study, with their `loads`; `counts` subjects have each of the `sizes`."""

    def __init__(
        self, study: Study, centred: Callable[[Study], Study], raters: Array, loads: Array, sizes: Array, counts: Array
    ) -> None:
        self.loads, self.sizes, self.counts = loads, sizes, counts
        self.leanings, self.within = np.zeros(len(raters)), 0.0
        """W's last column: each rater's sum of deviations from the subjects' means, and their sum of squares."""
        area = len(sizes) * (len(raters) + 1) ** 2
        self._tables, self._rows = None, []
        if area > max(4 * BLOCK, 2 * study.cells.n_cells):
            self._rows = list(self._read(study, centred, raters, 0))
            return
        self._tables = np.zeros((len(sizes), len(raters) + 1, len(raters) + 1))
        for rows in self._read(study, centred, raters, len(raters) ** 2 // 4):
            for table, factor in zip(self._tables, np.eye(len(sizes)), strict=True):
                table += rows.products(factor)

    def _read(self, study: Study, centred: Callable[[Study], Study], raters: Array, table: int) -> Iterator[_Rows]:
        for _, part in study.sliced_blocks(table):
            cells = centred(part).cells
            weight = np.ones(part.n_subjects) if part.weight is None else part.weight
            total, sizes = cells.by_subject(cells.entry), cells.sizes
            deviation = cells.entry - cells.spread(total / sizes)
            assert cells.rater is not None
            self.leanings += cells.by_key(cells.rater, deviation * cells.spread(weight), study.n_raters)[raters]
            self.within += float(cells.by_subject(deviation * deviation) @ weight)
            if isinstance(cells, Dense):
                rated = np.ones((len(raters), len(total))) if cells.count is None else cells.count[raters]
                sums: Any = np.vstack([rated, total]).T
            else:
                starts = cells.listed().starts
                values = np.insert(np.ones(cells.n_cells), starts[1:], total)
                column = np.insert(_places(raters, cells.rater, study.n_raters), starts[1:], len(raters))
                sums = sparse_rows(values, column, starts + np.arange(len(starts)), len(raters) + 1)
            yield _Rows(sums, self.sizes.searchsorted(sizes), weight / sizes)

    def between(self, vector: Array) -> Array:
        """Sizes × columns: each B times the vector."""
        if self._tables is not None:
            return np.asarray(self._tables @ vector)
        total = np.zeros((len(self.sizes), len(vector)))
        for sums, kind, scale in self._rows:
            total += one_a_row(scale * (sums @ vector), kind, len(self.sizes)).T @ sums
        return total

    def combined(self, factor: Array) -> Array:
        """The raters' part of the sum of each B times its factor."""
        if self._tables is not None:
            return np.asarray(np.einsum("i,ijk->jk", factor, self._tables[:, :-1, :-1]))
        return np.asarray(sum(rows.products(factor) for rows in self._rows))[:-1, :-1]

    def times(self, factor: Array, columns: Array) -> Array:
        """`combined(factor) @ columns`, for raters too many for that matrix."""
        if self._tables is not None:
            return np.asarray(self.combined(factor) @ columns)
        columns = np.vstack([columns, np.zeros(columns.shape[1])])
        total = np.zeros_like(columns)
        for sums, kind, scale in self._rows:
            total += sums.T @ ((scale * factor[kind])[:, None] * (sums @ columns))
        return total[:-1]


def _places(raters: Array, rater: Array, n_raters: int) -> Array:
    return rater if len(raters) == n_raters else raters.searchsorted(rater)
