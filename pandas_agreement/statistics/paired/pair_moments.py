"""Means and centred sums of squares of two quantities, by group, in one pass over blocks of subjects."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.study import Source, Study


class PairMoments(NamedTuple):
    n: Array
    mean: Array
    """(2, groups), and 0 for an empty group."""
    squares: Array
    """(2, groups), and exactly 0 for a constant."""
    products: Array
    difference: Array
    """The first mean less the second, which keeps its digits under a large common offset."""

    @classmethod
    def of(cls, source: Source, quantities: Callable[[Study], Array] = Study.values) -> PairMoments:
        """`quantities` gives (2, subjects) values: by default, the two raters' ratings."""
        return source.total(lambda study: _moments(study, quantities(study)), _merge)

    @property
    def correlation(self) -> Array:
        return np.asarray(self.products / np.sqrt(self.squares).prod(0))


def _moments(study: Study, values: Array) -> PairMoments:
    group, n = study.subject_group, study.group_sizes
    # Measured from one of its own values, a constant has no rounding error.
    origin = np.zeros((2, study.n_groups))
    if study.group is not None:
        example = np.full(study.n_groups, -1)
        example[group] = np.arange(study.n_subjects)
        origin[:, n > 0] = values[:, example[n > 0]]
    elif study.n_subjects:
        origin = values[:, :1]
    centred = values - origin.take(group, 1)
    shift = np.where(n > 0, study.mean(centred), 0)
    centred -= shift.take(group, 1)
    a, b = centred
    if study.group is None and study.weight is None:
        sums = np.array([[a @ a], [b @ b], [a @ b]])
    else:
        sums = np.array([study.sum(a * a), study.sum(b * b), study.sum(a * b)])
    return PairMoments(n, origin + shift, sums[:2], sums[2], origin[0] - origin[1] + shift[0] - shift[1])


def _merge(left: PairMoments, right: PairMoments) -> PairMoments:
    n, gap = left.n + right.n, right.mean - left.mean
    share = np.divide(right.n, n, out=np.zeros_like(n), where=n > 0)
    return PairMoments(
        n,
        left.mean + gap * share,
        left.squares + right.squares + left.n * share * gap**2,
        left.products + right.products + left.n * share * gap[0] * gap[1],
        left.difference + (right.difference - left.difference) * share,
    )
