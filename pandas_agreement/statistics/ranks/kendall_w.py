"""Kendall's W = (1 + (m − 1)ρ) / m, where ρ pools the rank correlations of all pairs of the m raters."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

import numpy as np
import scipy

from pandas_agreement.encoded.arrays import BLOCK, Array, sum_by
from pandas_agreement.encoded.census import Census
from pandas_agreement.encoded.pairs import all_pairs
from pandas_agreement.encoded.study import Source, Study, in_memory
from pandas_agreement.inference.estimator import Limits, Sampling
from pandas_agreement.statistics.ranks.rank_interval import RankEstimator, rank_information, snap
from pandas_agreement.statistics.ranks.rank_sums import RaterRanks

Test: TypeAlias = Literal["chi2", "f"]


class _Pooled(Protocol):
    """By group, sums over pairs of raters. ρ = products / squares."""

    products: Array
    squares: Array
    df: Array
    """Each pair gives its shared subjects less one."""
    information: Array

    def terms(self, rho: Array) -> Array:
        """Each subject's influence on `products − rho × squares`."""


class _Crossed:
    """Every rater on every subject: a subject's rank sum holds the products of all pairs."""

    def __init__(self, study: Study, n_raters: Array) -> None:
        self.others, self.ranked = n_raters - 1, RaterRanks(study)
        own = self.ranked.squares.sum(0)
        self.products, self.squares = self.ranked.products, self.others * own
        self.df = (study.group_sizes - 1) * n_raters * self.others / 2
        self.information = rank_information(own / n_raters, study.group_sizes)

    def terms(self, rho: Array) -> Array:
        return self.ranked.influence(self.others * rho)


class _Batch(NamedTuple):
    ranked: RaterRanks
    group: Array
    unit: Array
    """What each pair's products are multiplied by, so that the pair counts by its degrees of freedom."""
    products: Array


class _Pairwise:
    """With gaps, each pair ranks just the subjects it shares, so that raters who never disagree still score 1."""

    def __init__(self, study: Study) -> None:
        self.study = study
        # The ranks of all pairs of many measurements are too large to keep, so they are found again for the terms.
        keep = study.scale.is_coded or study.cells.n_cells * study.n_raters <= 8 * BLOCK
        self._kept = list(self._batches()) if keep else None
        self.products, self.squares, self.df = np.zeros((3, study.n_groups))
        for ranked, group, unit, products in self._kept or self._batches():
            self.products += sum_by(group, unit * products, study.n_groups)
            self.squares += sum_by(group, unit * ranked.squares.mean(0), study.n_groups)
            self.df += sum_by(group, np.maximum(ranked.study.group_sizes - 1, 0), study.n_groups)
        self.information = (study.group_sizes - 1) * self.squares / self.df

    def _batches(self) -> Iterator[_Batch]:
        for pairs in all_pairs(self.study):
            shared = in_memory(pairs.source, "kendall_w")
            ranked, n = RaterRanks(shared), shared.group_sizes
            yield _Batch(ranked, pairs.group, np.where(n > 0, rank_information(np.ones(1), n), 0), ranked.products / 2)

    def terms(self, rho: Array) -> Array:
        total = np.zeros(self.study.n_subjects)
        for ranked, group, unit, products in self._kept or self._batches():
            shared, pair = ranked.study, ranked.study.subject_group
            # A further shared subject also lowers the pair's unit.
            dilution = 2 * (products - rho[group] * ranked.squares.mean(0)) / shared.group_sizes
            terms = ranked.influence(rho[group]) / 2 - dilution[pair]
            total += shared.carry_back((terms * unit[pair])[None], self.study)[0]
        return total


class KendallW(RankEstimator):
    names = ("kendall_w",)
    bounds = (0.0, 1.0)

    def __init__(self, source: Source, test: Test = "chi2") -> None:
        source.scale.require_order("kendall_w")
        super().__init__(in_memory(source, "kendall_w"))
        self.study.require_raters()
        census = Census.of(source)
        self.test, self.n, self.m = test, census.n_subjects, census.n_raters
        self.has_gaps = census.gaps("crossed") > 0.5
        self.pooled: _Pooled = _Pairwise(self.study) if self.has_gaps.any() else _Crossed(self.study, self.m)
        self.rho = snap(self.pooled.products / np.where(self.pooled.squares > 0, self.pooled.squares, np.nan))

    def _estimate(self) -> Array:
        return _concordance(self.rho, self.m)[None]

    def _influence(self) -> Array:
        slope = (np.abs(self.rho) < 1) * (1 - 1 / self.m) / self.pooled.squares
        terms = self.pooled.terms(self.rho)
        terms *= slope[self.study.subject_group]
        return terms[None]

    def chance_dispersion(self) -> Array:
        return np.asarray((self.m - 1) / self.pooled.df)

    def information(self) -> Array:
        return self.pooled.information

    @cached_property
    def effective_raters(self) -> Array:
        """How many raters would give, without gaps, as many degrees of freedom. It is m if there are none."""
        return np.asarray(0.5 + np.sqrt(0.25 + 2 * self.pooled.df / (self.n - 1)))

    def _test(self, sampling: Sampling) -> tuple[Array, Array, Array]:
        """The statistic and its degrees of freedom, which clusters divide by their design effect."""
        m, w = self.effective_raters, _concordance(self.rho, self.effective_raters)
        n = np.where(np.isnan(w), np.nan, self.n)
        inflation = sampling.design_effect
        if self.test == "chi2":
            df = (n - 1) / inflation
            return m * df * w, df, np.full(df.shape, np.nan)
        df = np.where(n - 1 - 2 / m > 0, n - 1 - 2 / m, np.nan) / inflation
        return (m - 1) * w / (1 - w), df, (m - 1) * df

    def p_value(self, sampling: Sampling) -> Array:
        statistic, df1, df2 = self._test(sampling)
        return np.asarray(
            scipy.special.chdtrc(df1, statistic) if self.test == "chi2" else scipy.special.fdtrc(df1, df2, statistic)
        )

    def columns(self, sampling: Sampling, limits: Limits) -> Mapping[str, Any]:
        return dict(zip(("statistic", "df1", "df2"), self._test(sampling), strict=True))

    def notes(self) -> Array | str:
        note = "with gaps, each pair of raters is compared on the subjects it shares"
        return np.where(self.has_gaps, note, "") if self.has_gaps.any() else ""

    def why_undefined(self) -> str:
        return "no rater ranks one subject above another"


def _concordance(rho: Array, n_raters: Array) -> Array:
    return np.asarray(np.clip((1 + (n_raters - 1) * rho) / n_raters, 0, 1))
