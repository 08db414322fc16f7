"""How far the ratings of each subject agree."""

from __future__ import annotations

import numpy as np

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.study import Study, in_memory
from pandas_agreement.limits import DENSE_TABLE
from pandas_agreement.statistics.cleaning.consensus import subject_variances
from pandas_agreement.statistics.cleaning.midranks import tabulated
from pandas_agreement.statistics.cleaning.votes import votes
from pandas_agreement.statistics.kappa.distances import Distance, expect


class SubjectAgreement:
    """By subject, and NaN for one with fewer than two ratings."""

    def __init__(self, study: Study, distance: Distance) -> None:
        self._paired = study.cells.narrow_sizes >= 2
        study = study.keep(self._paired)
        self._distance = tabulated(study, distance)
        prepared, self._convert = self._distance.conversion(study)
        self._study = in_memory(prepared, "A table of subjects")
        self._within = self._study.each(lambda part: self._distance.within(self._convert(part)), 1)[0]

    def agreement(self) -> Array:
        # Users filter on this, and a share of exactly a half must not miss `>= 0.5` by a rounding error.
        return self._restored((1 - self._within).round(13))

    def local_alpha(self) -> Array:
        """Alpha with the subject's own observed disagreement. The mean over ratings is the group's alpha."""
        study, distance = self._study, self._distance
        DENSE_TABLE.check(
            study.n_groups * distance.width, "Counting the categories of every group", "Use fewer groups at a time."
        )
        margins = study.total(lambda part: distance.margins(self._convert(part), part.cell_group, None, study.n_groups))
        n = distance.mass(margins)
        expected = expect(distance.toward(margins), margins) / (n * (n - 1))
        return self._restored(1 - self._within / np.where(expected > 1e-15, expected, np.nan)[study.subject_group])

    def _restored(self, values: Array) -> Array:
        if len(values) == len(self._paired):
            return values
        full = np.full(len(self._paired), np.nan)
        full[self._paired] = values
        return full


def spread(study: Study) -> Array:
    return np.asarray(np.sqrt(subject_variances(study)))


def entropy(study: Study) -> Array:
    """Shannon's entropy of each subject's labels, in bits; NaN for fewer than two ratings."""
    cast = votes(study)
    bits = cast.by_subject(np.log2(cast.sizes[cast.subject] / cast.count)) / cast.sizes
    return np.where(cast.sizes > 1, np.maximum(bits, 0), np.nan)
