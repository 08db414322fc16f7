"""Whether two raters use the categories equally often: the distance between their margins, and its test."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.study import Source
from pandas_agreement.inference.bounded import limit_toward, lower_by_signs
from pandas_agreement.inference.estimator import Estimator, Limits, Sampling
from pandas_agreement.limits import DENSE_TABLE
from pandas_agreement.statistics.categories.pair_table import PairTable


def search_penalty(dimensions: Array, confidence: float) -> Array:
    """How much Scheffé's critical value for the largest contrast in several dimensions exceeds that for one."""
    return np.asarray(
        np.sqrt(scipy.special.chdtri(dimensions, 1 - confidence) / scipy.special.chdtri(1, 1 - confidence))
    )


class MarginGap:
    """Half the sum of the absolute differences between the raters' shares of each category."""

    def __init__(self, table: PairTable) -> None:
        self.table = table
        self.value = table.sum_margins(np.abs(table.excess)) / (2 * table.n)

    @cached_property
    def terms(self) -> Array:
        """Per cell, with the gap as their mean."""
        side = np.sign(self.table.excess)
        return np.asarray((side[self.table.first] - side[self.table.second]) / 2)

    @cached_property
    def tie_variance(self) -> Array:
        """What the terms miss where a category's margins are equal, so that a disagreement could count either way."""
        table, tied = self.table, self.table.excess == 0
        return table.mean((table.apart & (tied[table.first] | tied[table.second])) * (1 - self.terms**2))

    def limits(self, value: Array, variance: Array, n: Array, sampling: Sampling, effect: Array | float) -> Limits:
        """Limits for the gap or a multiple of it, as the mean of n observations between -1 and 1."""
        table, z = self.table, sampling.critical()
        # Absolute values add up noise too, in each category where the sign of the difference is in doubt.
        noise = table.disputes * np.broadcast_to(effect, table.n_groups)[table.margin_group]
        doubtful = table.sum_margins(table.excess**2 < 9 * noise)
        dimensions = np.maximum(np.minimum(doubtful + 1, table.sum_margins(table.disputes > 0) - 1), 1)
        low = lower_by_signs(value, variance, n / effect, z * search_penalty(dimensions, sampling.confidence))
        return low, limit_toward(1.0, value, variance, n / effect, z)


class StuartMaxwell:
    """The statistic d' V⁻ d. V is the Laplacian of the graph whose edges join categories that were confused."""

    def __init__(self, table: PairTable) -> None:
        self.table = table
        self.disputed = table.disputes > 0
        self.per_group = table.sum_margins(self.disputed).astype(np.intp)
        self.width = int(self.per_group.max(initial=0))
        self.n_cells = table.n_groups * self.width**2
        self.edges = table.first[table.apart], table.second[table.apart]

    @cached_property
    def _is_root(self) -> Array:
        """Marks the first category of each connected set."""
        own = np.arange(len(self.disputed))
        root = own.copy()
        while True:
            left, right = (root[end] for end in self.edges)
            if (left == right).all():
                return np.asarray(root == own)
            np.minimum.at(root, np.maximum(left, right), np.minimum(left, right))
            while (root[root] != root).any():
                root = root[root]

    @cached_property
    def df(self) -> Array:
        """The rank of V: each connected set of categories gives one less than its size."""
        return self.table.sum_margins(~self._is_root)

    @cached_property
    def statistic(self) -> Array:
        DENSE_TABLE.check(self.n_cells, "The Stuart-Maxwell test", "Name two raters, or merge rare categories.")
        table, disputed, width = self.table, self.disputed, self.width
        place = disputed.cumsum() - 1 - (self.per_group.cumsum() - self.per_group)[table.margin_group]
        matrix = np.zeros((table.n_groups, width, width))
        matrix[table.group[table.apart], place[self.edges[0]], place[self.edges[1]]] = -table.count[table.apart]
        matrix = matrix + matrix.swapaxes(1, 2)
        diagonal, excess = np.ones((table.n_groups, width)), np.zeros((table.n_groups, width, 1))
        slots = table.margin_group[disputed], place[disputed]
        # Differences sum to 0 in a connected set, so raising its root's diagonal makes V regular and changes nothing.
        diagonal[slots] = (table.disputes * (1 + self._is_root))[disputed]
        matrix[:, np.arange(width), np.arange(width)] = diagonal
        excess[slots] = table.excess[disputed, None]
        return np.where(self.df > 0, (excess * np.linalg.solve(matrix, excess)).sum((1, 2)), np.nan)

    def p_value(self, effect: Array | float, cluster_df: Array | None) -> Array:
        """With clusters, the statistic is divided by the design effect and referred to F (Rao and Scott)."""
        if cluster_df is None:
            return np.asarray(scipy.special.chdtrc(self.df, self.statistic))
        return np.asarray(scipy.special.fdtrc(self.df, cluster_df, self.statistic / effect / self.df))


class OnPairTable(Estimator):
    """Estimates whose errors are those of means over a pair's table."""

    methods = ("score", "wald")

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.table = PairTable(source)
        self.gap = MarginGap(self.table)

    def terms(self) -> list[Array]:
        """For each row, a value per cell."""
        raise NotImplementedError

    def kink_variance(self) -> Array:
        """(rows, groups): the variance that the terms miss where an absolute value has no slope."""
        raise NotImplementedError

    @cached_property
    def variance(self) -> Array:
        """(rows, groups): the variance of one subject's term."""
        table = self.table
        return np.asarray([table.mean(table.centred(row) ** 2) for row in self.terms()] + self.kink_variance())

    def std_error(self) -> Array:
        return np.asarray(np.sqrt(self.variance / self.table.n))

    def _influence(self) -> Array:
        return self.table.influence(self.terms(), self.study)

    def fallback_influence(self) -> Array:
        table = self.table
        # Which way the raters differ; or, in a group where they never do, which category they chose.
        terms = np.where((table.mean(table.apart) > 0)[table.group], np.sign(table.first - table.second), table.first)
        return table.influence([terms], self.study).repeat(len(self.names), 0)

    def design_effects(self, sampling: Sampling) -> Array:
        return np.broadcast_to(sampling.design_effect, self.estimate.shape)


class MarginalHomogeneity(OnPairTable):
    names = ("marginal_homogeneity",)
    bounds = (0.0, 1.0)

    @cached_property
    def test(self) -> StuartMaxwell:
        return StuartMaxwell(self.table)

    def _estimate(self) -> Array:
        return np.asarray(self.gap.value[None])

    def terms(self) -> list[Array]:
        return [self.gap.terms]

    def kink_variance(self) -> Array:
        return self.gap.tie_variance[None]

    def interval(self, method: str, sampling: Sampling) -> Limits:
        if method == "wald":
            return super().interval(method, sampling)
        return self.gap.limits(self.estimate, self.variance, self.table.n, sampling, self.design_effects(sampling)[0])

    def p_value(self, sampling: Sampling) -> Array:
        return self.test.p_value(sampling.design_effect, sampling.df)

    def notes(self) -> Array:
        return np.where(self.test.df > 0, "", "the raters never disagree, so there is nothing to test")

    def columns(self, sampling: Sampling, limits: Limits) -> Mapping[str, Any]:
        statistic, df = self.test.statistic, self.test.df
        if sampling.df is None:
            return {"statistic": statistic, "df1": df, "df2": np.nan}
        return {"statistic": statistic / sampling.design_effect / df, "df1": df, "df2": sampling.df}
