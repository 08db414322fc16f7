"""The ordinal distance as a small matrix, which is quicker than giving every rating its rank."""

from __future__ import annotations

import numpy as np

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.study import Study
from pandas_agreement.statistics.kappa.distances import Categorical, Distance

_FEW_LABELS = 128


def centred_ranks(counts: Array) -> Array:
    """Each label's midrank less the mean rank, from counts along the last axis."""
    return np.asarray(counts.cumsum(-1) - (counts + counts.sum(-1, keepdims=True)) / 2)


def tabulated(study: Study, distance: Distance) -> Distance:
    """The same distance for this study. Groups have ranks of their own, so one matrix does not serve them."""
    size = study.scale.size
    if not (distance.of_ranks and study.group is None and study.n_subjects and 0 < size <= _FEW_LABELS):
        return distance
    counts = study.total(lambda part: part.sum_cells(part.cells.entry, None, size))
    rank = centred_ranks(counts)
    rank /= np.ptp(rank[counts > 0]) or 1
    return Categorical(distance.name, size, lambda first, second: (rank[first] - rank[second]) ** 2)
