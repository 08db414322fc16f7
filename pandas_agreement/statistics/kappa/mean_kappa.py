"""The mean of Cohen's kappa over pairs of raters: Light's kappa, and a candidate's agreement with a panel."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from pandas_agreement.encoded.arrays import Array, sum_by
from pandas_agreement.encoded.census import subject_counts
from pandas_agreement.encoded.pairs import pair_tables
from pandas_agreement.encoded.study import Source, Study, sum_onto_parents
from pandas_agreement.inference.estimator import Limits, Sampling
from pandas_agreement.inference.score import Population, Populations, RatioEstimator
from pandas_agreement.statistics.kappa.chance_corrected import ChanceCorrected
from pandas_agreement.statistics.kappa.chance_models import COHEN, CONGER
from pandas_agreement.statistics.kappa.distances import Distance


class MeanKappa(RatioEstimator):
    """Each pair uses the subjects that it shares. With `anchor`, only that rater's pairs count."""

    names = ("light_kappa",)

    def __init__(self, source: Source, distance: Distance, skip_undefined: bool, anchor: int | None = None) -> None:
        super().__init__(source)
        self.weighting, self.distance, self.n = distance.name, distance, subject_counts(source)
        self._pairs = pair_tables(source)
        self._kappas = ChanceCorrected(self._pairs.source, COHEN, distance)
        wanted = (anchor is None) | (self._pairs.first == anchor) | (self._pairs.second == anchor)
        self._used = wanted & np.isfinite(self._kappas.estimate[0]) if skip_undefined else wanted
        self._n_used = sum_by(self._pairs.group, self._used, source.n_groups)
        self._n_skipped = sum_by(self._pairs.group, wanted, source.n_groups) - self._n_used

    def _mean(self, per_pair: Array) -> Array:
        return sum_by(self._pairs.group, np.where(self._used, per_pair, 0), self.source.n_groups) / self._n_used

    def _estimate(self) -> Array:
        return self._mean(self._kappas.estimate[0])[None]

    @cached_property
    def _cell_terms(self) -> Array:
        """r and y for one pair of ratings in each cell of the pairs' tables."""
        cells = self._kappas.study
        share = (self.n / self._n_used)[self._pairs.group] / self._kappas.n
        return np.where(self._used[cells.subject_group], share[cells.subject_group] * self._kappas.terms(), 0)

    def _terms(self, study: Study) -> Array:
        return sum_onto_parents(self._cell_terms, self._pairs.links(study), study.n_subjects)

    def terms(self) -> tuple[Array, Array]:
        r, y = self.study.each(self._terms, 2)
        return r, y

    def _moment_sums(self) -> Array:
        def sums(study: Study, r: Array, y: Array) -> Array:
            return np.array([study.sum(r * r), study.sum(r * y), study.sum(y * y)])

        _ = self._cell_terms  # once here, and not again on every partition
        if isinstance(self.source, Study):
            # Clusters and versus need the same terms, so in memory they are worked out once and kept.
            return sums(self.source, *self._subject_terms)
        return self.source.total(lambda part: sums(part, *self._terms(part)))

    @cached_property
    def populations(self) -> Populations:
        sample = Population(1 - self.estimate[0], *self._moment_sums() / self.n)
        # By chance the pairs' kappas are uncorrelated, so their null variances add. The terms y are Conger's.
        null_variance = self._mean(self._kappas.populations.chance.rr / self._kappas.n) / self._n_used
        _, chance, perfect = self._conger.populations
        return Populations(sample, chance._replace(rr=null_variance * self.n), perfect)

    @cached_property
    def _conger(self) -> ChanceCorrected:
        return ChanceCorrected(self.source, CONGER, self.distance)

    def interval(self, method: str, sampling: Sampling) -> Limits:
        low, high = super().interval(method, sampling)
        if method == "wald":
            return low, high
        # A pair's kappa runs low, by up to about E y² / n, when few of its subjects are in a rare category. Pooling the
        # pairs before dividing avoids that, so within this margin the limit reaches to where the pooled one would.
        pooled = 1 - self._mean(self._kappas.observed) / self._mean(self._kappas.expected)
        bias = np.clip(pooled - self.estimate[0], 0, self._mean(self._kappas.populations.perfect.yy / self._kappas.n))
        return low, np.fmax(high, 1 - (1 - high) * (1 - bias / (1 - self.estimate[0])))

    def why_undefined(self) -> str:
        return "a pair of raters used only one and the same category, so their kappa is undefined"

    def notes(self) -> Array:
        return np.where(self._n_skipped > 0, "pairs of raters whose kappa is undefined were left out", "")
