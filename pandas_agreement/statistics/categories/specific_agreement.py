"""Specific agreement: the chance that a second rater confirms a category that one rater chose."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.study import Study
from pandas_agreement.inference.estimator import Sampling
from pandas_agreement.inference.score import Population, Populations, RatioEstimator
from pandas_agreement.statistics.kappa.chance_corrected import ChanceCorrected
from pandas_agreement.statistics.kappa.chance_models import FLEISS
from pandas_agreement.statistics.kappa.distances import Nominal


class SpecificAgreement(RatioEstimator):
    """On a study of one category against the rest. With k of m ratings in it, x = k(m − k) and y = k(m − 1)."""

    names = ("specific_agreement",)
    bounds = (0.0, 1.0)

    def __init__(self, source: Study) -> None:
        super().__init__(source)
        assert source.cells.count is not None
        self.n, self._chosen, self._sizes = source.group_sizes, source.cells.count[0], source.cells.sizes
        self._x, self._y = self._chosen * (self._sizes - self._chosen), self._chosen * (self._sizes - 1)

    def _estimate(self) -> Array:
        return np.asarray(1 - self.study.sum(self._x) / self.study.sum(self._y))[None]

    def terms(self) -> tuple[Array, Array]:
        group = self.study.subject_group
        unit = self.study.mean(self._y)[group]
        return (self._x - (1 - self.estimate[0])[group] * self._y) / unit, self._y / unit

    @cached_property
    def populations(self) -> Populations:
        study, m, (r, y) = self.study, self._sizes, self.terms()
        sample = Population(1 - self.estimate[0], *study.mean(np.array([r * r, r * y, y * y])))
        share, pairs = study.sum(self._chosen) / study.sum(m), study.mean(m * (m - 1))
        perfect = Population.perfect(study.mean((m * (m - 1)) ** 2) / (share * pairs**2))
        # Chance raters would hardly disagree about a category that is nearly always chosen; coin tossers do.
        share = np.minimum(share, 0.5)
        moments = study.mean(_binomial_moments(m, share[study.subject_group])) / (share * pairs) ** 2
        return Populations(sample, Population(1 - share, *moments), perfect)

    def p_value(self, sampling: Sampling) -> Array:
        return ChanceCorrected(self.source, FLEISS, Nominal(self.weighting, 2)).p_value(sampling)

    def why_undefined(self) -> str:
        return "nobody used this category"


def _binomial_moments(m: Array, p: Array) -> Array:
    """E r², E ry and E y² for k ~ Binomial(m, p), where r = p(m − 1)k − k(k − 1), from the factorial moments."""
    f1, f2, f3, f4 = np.cumprod([(m - order) * p for order in range(4)], axis=0)
    kk, k_pairs, pairs_pairs, a = f2 + f1, f3 + 2 * f2, f4 + 4 * f3 + 2 * f2, p * (m - 1)
    return np.array([a * a * kk - 2 * a * k_pairs + pairs_pairs, (m - 1) * (a * kk - k_pairs), (m - 1) ** 2 * kk])
