"""Goodman and Kruskal's gamma and Kendall's tau-b: concordant less discordant pairs of subjects, scaled two ways."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from functools import cache, cached_property

import numpy as np

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.study import Source
from pandas_agreement.inference.estimator import Sampling
from pandas_agreement.statistics.ranks.pair_counts import PairCounts
from pandas_agreement.statistics.ranks.rank_interval import RankEstimator, rank_information, snap

# The test is exact for up to this many subjects without ties, as in SciPy.
_MOST_EXACT = 33


class Concordance(RankEstimator):
    """Sums run over ordered pairs of subjects, so each pair counts twice."""

    def __init__(self, source: Source) -> None:
        source.scale.require_order(self.names[0])
        super().__init__(source)
        self.counts = PairCounts.of(self.study)
        self.n = self.study.group_sizes
        sums = self._sum(lambda part: np.array([part.surplus, part.untied, part.apart_a, part.apart_b]))
        self.surplus, self.untied, self.apart = sums[0], sums[1], sums[2:]

    def _sum(self, of_part: Callable[[PairCounts], Array]) -> Array:
        return np.asarray(sum(part.subjects.sum(of_part(part)) for part in self.counts.blocks()))

    @property
    @abstractmethod
    def scale(self) -> Array:
        """The coefficient's denominator."""

    @abstractmethod
    def terms(self, counts: PairCounts) -> Array:
        """The influence values of these counts."""

    def _influence(self) -> Array:
        return self.counts.restore(np.concatenate([self.terms(part) for part in self.counts.blocks()]))[None]

    def _estimate(self) -> Array:
        return snap(self.surplus / self.scale)[None]

    def std_error(self) -> Array:
        # Goodman and Kruskal's asymptotic standard error divides by n.
        return np.asarray(np.sqrt(self._squared_terms))[None]

    @cached_property
    def _squared_terms(self) -> Array:
        return self._sum(lambda part: self.terms(part) ** 2)

    @cached_property
    def rank_squares(self) -> Array:
        """Each rater's sum of squared centred midranks: (n³ − Σt³) / 12, over ties of size t."""
        squares = self._sum(lambda part: np.array([part.apart_a, part.apart_b]) ** 2)
        return np.asarray((2 * self.n * self.apart - squares) / 12)

    @cached_property
    def null_variance(self) -> Array:
        """The variance of `surplus` over all re-pairings of the two raters' ratings, ties included (Daniels, 1944)."""
        n = self.n
        triples = np.where(n > 2, (4 * self.rank_squares - self.apart).prod(0) / (n - 2), 0)
        return np.asarray((2 * self.apart.prod(0) + 4 * triples) / (n * (n - 1)))

    def information(self) -> Array:
        return rank_information(self.rank_squares.mean(0), self.n)

    def chance_dispersion(self) -> Array:
        return np.asarray(self.null_variance / self.scale**2)

    def p_value(self, sampling: Sampling) -> Array:
        p_value = sampling.two_sided((self.surplus / np.sqrt(self.null_variance))[None])
        pairs = self.n * (self.n - 1)
        exact = (self.n <= _MOST_EXACT) & (self.apart == pairs).all(0)
        if sampling.df is None and exact.any():
            fewer = np.rint((pairs - np.abs(self.surplus))[exact] / 4).astype(int)
            p_value[0, exact] = np.minimum(2 * _at_most_inversions()[self.n[exact].astype(int), fewer], 1)
        return p_value

    def why_undefined(self) -> str:
        return "a rater's ratings do not vary"


class Gamma(Concordance):
    names = ("goodman_kruskal_gamma",)

    @property
    def scale(self) -> Array:
        return np.asarray(self.untied)

    def terms(self, counts: PairCounts) -> Array:
        group = counts.subjects.subject_group
        return np.asarray((counts.surplus - self.estimate[0, group] * counts.untied) * (2 / self.scale)[group])


class Tau(Concordance):
    names = ("kendall_tau",)

    @cached_property
    def scale(self) -> Array:
        return np.asarray(np.sqrt(self.apart.prod(0)))

    def terms(self, counts: PairCounts) -> Array:
        group, tau = counts.subjects.subject_group, self.estimate[0]
        imperfect = np.abs(tau) < 1
        terms = counts.surplus * (2 * imperfect / self.scale)[group]
        for apart, total in zip((counts.apart_a, counts.apart_b), self.apart, strict=True):
            terms -= apart * (tau * imperfect / total)[group]
        return np.asarray(terms)


@cache
def _at_most_inversions() -> Array:
    """[n, k]: the chance that a random order of n things has k inversions or fewer."""
    chances = np.zeros((_MOST_EXACT + 1, _MOST_EXACT**2 // 4))
    chances[0, 0] = 1
    for n in range(1, _MOST_EXACT + 1):
        chances[n] = np.convolve(chances[n - 1], np.full(n, 1 / n))[: chances.shape[1]]
    return chances.cumsum(1)
