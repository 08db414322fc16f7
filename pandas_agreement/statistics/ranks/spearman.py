"""Spearman's rho: Pearson's correlation of midranks."""

from __future__ import annotations

import numpy as np

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.study import Source
from pandas_agreement.inference.estimator import Sampling
from pandas_agreement.statistics.paired.correlation import correlation_p_value
from pandas_agreement.statistics.ranks.rank_interval import RankEstimator, rank_information, snap
from pandas_agreement.statistics.ranks.rank_sums import RaterRanks


class Spearman(RankEstimator):
    names = ("spearman",)

    def __init__(self, source: Source) -> None:
        source.scale.require_order("spearman")
        super().__init__(source)
        self.ranked = RaterRanks(self.study)
        self.scale = np.sqrt(self.ranked.squares.prod(0))

    def _estimate(self) -> Array:
        return snap(self.ranked.products / np.where(self.scale > 0, 2 * self.scale, np.nan))[None]

    def _influence(self) -> Array:
        rho = self.estimate[0]
        terms = self.ranked.influence(rho * self.scale / self.ranked.squares)
        terms *= ((np.abs(rho) < 1) / (2 * self.scale))[self.study.subject_group]
        return terms[None]

    def chance_dispersion(self) -> Array:
        return np.asarray(1 / (self.study.group_sizes - 1))

    def information(self) -> Array:
        return rank_information(self.ranked.squares.mean(0), self.study.group_sizes)

    def p_value(self, sampling: Sampling) -> Array:
        return correlation_p_value(self.estimate, self.study.group_sizes, sampling)

    def why_undefined(self) -> str:
        return "a rater's ratings do not vary"
