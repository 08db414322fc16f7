"""The quantities that explain two raters' kappa: prevalence, bias, PABAK and the largest kappa possible."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.study import Source
from pandas_agreement.inference.bounded import limit_toward, lower_by_signs
from pandas_agreement.inference.estimator import Limits, Sampling
from pandas_agreement.limits import DENSE_TABLE
from pandas_agreement.statistics.categories.homogeneity import OnPairTable, StuartMaxwell, search_penalty


class KappaDiagnostics(OnPairTable):
    """Both indices are lengths of mean vectors, scaled so that Byrt's identity holds for any number k of categories.

    With m the raters' mean share of a category and d the difference between their shares, PI² = k/(k−1) Σ (m − 1/k)²
    and BI² = k/(k−1) Σ (d/2)². Then (chance agreement − 1/k) / (1 − 1/k) = PI² − BI².
    """

    names = ("prevalence_index", "bias_index", "pabak", "kappa_max")

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        table, k = self.table, self.table.size
        self.stretch = k / (k - 1) if k > 1 else np.nan
        self.bounds = (np.array([[0], [0], [1 - self.stretch], [0]]), np.array([[1], [self._most_bias], [1], [1]]))
        skew = table.shares.mean(0) - 1 / k
        self.skew = np.where(np.abs(skew) > 1e-15, skew, 0.0)
        self.lean = table.excess / (2 * table.n[table.margin_group])
        self.disagreement = table.mean(table.apart)
        self.chance_disagreement = table.sum_margins(table.shares[0] * (1 - table.shares[1]))

    @property
    def _most_bias(self) -> float:
        return float(np.sqrt(self.stretch / 2))

    def _estimate(self) -> Array:
        table, k = self.table, self.table.size
        unused = k - table.sum_margins(np.ones(len(self.skew)))
        squares = np.array([table.sum_margins(self.skew**2) + unused / k**2, table.sum_margins(self.lean**2)])
        indices = np.where(table.n > 0, np.sqrt(self.stretch * squares).clip(max=1), np.nan)
        kappa_max = (1 - self.gap.value / self.chance_disagreement).clip(0)
        return np.array([*indices, 1 - self.stretch * self.disagreement, kappa_max])

    def terms(self) -> list[Array]:
        table, first, second = self.table, self.table.first, self.table.second
        lengths = np.where(self.estimate[:2] > 0, 2 * self.estimate[:2] / self.stretch, np.inf)[:, table.group]
        chance = 2 - table.shares[1][first] - table.shares[0][second]
        return [
            (self.skew[first] + self.skew[second]) / lengths[0],
            (self.lean[first] - self.lean[second]) / lengths[1],
            -self.stretch * table.apart,
            ((1 - self.estimate[3])[table.group] * chance - self.gap.terms) / self.chance_disagreement[table.group],
        ]

    @cached_property
    def _scatter(self) -> Array:
        """(2, groups): the variance of the vector behind each index, summed over its dimensions."""
        apart = self.stretch * self.disagreement / 2
        return np.asarray(np.maximum(np.array([1 - apart, apart]) - self.estimate[:2] ** 2, 0))

    def kink_variance(self) -> Array:
        at_zero = np.where(self.estimate[:2] == 0, self._scatter, 0)
        return np.array([*at_zero, np.zeros(self.table.n_groups), self.gap.tie_variance / self.chance_disagreement**2])

    def interval(self, method: str, sampling: Sampling) -> Limits:
        if method == "wald":
            return super().interval(method, sampling)
        effect, z, chance = self.design_effects(sampling), sampling.critical(), self.chance_disagreement
        n = self.table.n / effect
        index_low, index_high = self._index_limits(n[:2], sampling)
        pabak_low, pabak_high = (
            limit_toward(bound, self.estimate[2], self.variance[2], n[2], z) for bound in (1 - self.stretch, 1.0)
        )
        # 1 − kappa_max is the gap per disagreement that chance would give, so those are its observations.
        least, most = self.gap.limits(
            1 - self.estimate[3], self.variance[3] * chance, self.table.n * chance, sampling, effect[3]
        )
        return np.array([*index_low, pabak_low, 1 - most]), np.array([*index_high, pabak_high, 1 - least])

    def _index_limits(self, n: Array, sampling: Sampling) -> Limits:
        index, variance, z = self.estimate[:2], self.variance[:2], sampling.critical()
        # Noise across the vector adds to its length, so as much as the chi-square allows is taken off first.
        per_dimension = np.maximum(variance, self._scatter / (self.table.size - 1))
        dimensions = np.where(per_dimension > 1e-12, self._scatter / per_dimension, 1).clip(1)
        across = (search_penalty(dimensions, sampling.confidence) ** 2 * per_dimension - variance) * z**2 / n
        low = lower_by_signs(np.sqrt(np.maximum(index**2 - across, 0)), variance, n, z)
        return low, limit_toward(np.array([[1], [self._most_bias]]), index, variance, n, z)

    def p_value(self, sampling: Sampling) -> Array:
        p_value = np.full(self.estimate.shape, np.nan)
        test = StuartMaxwell(self.table)
        if test.n_cells <= DENSE_TABLE.most:
            p_value[1] = test.p_value(self.design_effects(sampling)[1], sampling.df)
        p_value[2] = sampling.two_sided(self.estimate * np.sqrt(self.table.n * (self.table.size - 1)))[2]
        return p_value

    def why_undefined(self) -> str:
        if self.table.size == 1:
            return "the scale has one category; list the others in categories="
        return "both raters used one and the same category"
