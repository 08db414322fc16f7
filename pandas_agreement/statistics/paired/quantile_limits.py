"""Limits of agreement without a model: quantiles of the differences, with intervals from order statistics."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import scipy

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.sorting import sort_within
from pandas_agreement.encoded.study import Source, in_memory
from pandas_agreement.inference.estimator import Limits, Sampling
from pandas_agreement.inference.infer import join_notes
from pandas_agreement.statistics.paired.differences import AgreementLimits, level_and_difference


class QuantileLimits(AgreementLimits):
    methods = ("order-statistics", "wald")

    def __init__(self, source: Source, proportion: float) -> None:
        study = in_memory(source, "Finding quantiles")
        super().__init__(study, proportion)
        self.p = np.array([[0.5], [(1 - proportion) / 2], [(1 + proportion) / 2]])
        self.differences = level_and_difference(study)[1]
        order = sort_within(self.differences, study.subject_group, study.n_groups).order
        self.ordered = np.append(self.differences[order], np.nan)
        self.reached = None if study.weight is None else study.weight[order].cumsum()

    def _smallest(self, k: Array) -> Array:
        """Each group's k-th smallest difference, from 1, and infinite past either end."""
        place = self.n.cumsum() - self.n + np.nan_to_num(k) - 0.5
        index = place.astype(np.intp) if self.reached is None else self.reached.searchsorted(place)
        return np.select(
            [np.isnan(k), k < 1, k > self.n], [np.nan, -np.inf, np.inf], self.ordered.take(index, mode="clip")
        )

    def _quantile(self, p: Array) -> Array:
        """Interpolated as by NumPy and R."""
        k = 1 + np.where(self.n > 0, self.n - 1, np.nan) * p.clip(0, 1)
        below, above = self._smallest(np.floor(k)), self._smallest(np.ceil(k))
        return np.asarray(below + (above - below) * (k % 1))

    def _estimate(self) -> Array:
        return np.where((self.n > 1) | (self.p == 0.5), self._quantile(self.p), np.nan)

    @cached_property
    def sparsity(self) -> Array:
        """The slope of the quantile function, measured over two standard errors of the share on either side."""
        step = 2 * np.sqrt(self.p * (1 - self.p) / self.n)
        low, high = np.maximum(self.p - step, 0), np.minimum(self.p + step, 1)
        return np.asarray((self._quantile(high) - self._quantile(low)) / (high - low))

    def std_error(self) -> Array:
        return np.where(self.n > 1, self.sparsity * np.sqrt(self.p * (1 - self.p) / self.n), np.nan)

    def fallback_influence(self) -> Array:
        group = self.study.subject_group
        above = (1 + np.sign(self.differences - self.estimate.take(group, 1))) / 2
        return np.asarray((above - self.study.mean(above).take(group, 1)) / self.n[group])

    def _influence(self) -> Array:
        return np.asarray(self.fallback_influence() * self.sparsity.take(self.study.subject_group, 1))

    def interval(self, method: str, sampling: Sampling) -> Limits:
        if method == "wald":
            return super().interval(method, sampling)
        tail, effective = scipy.special.ndtr(-sampling.critical()), self.n / sampling.design_effect
        # A design effect of 1 but for rounding must not move a limit to the next difference.
        ranks = (_surely_below(p, effective, tail) * sampling.design_effect for p in (self.p, 1 - self.p))
        low, high = (np.ceil(rank * (1 - 1e-12)) for rank in ranks)
        return self._smallest(low), self._smallest(self.n + 1 - high)

    def notes(self) -> Array | str:
        return join_notes("nonparametric", super().notes())


def _surely_below(p: Array, n: Array, tail: Array) -> Array:
    """The largest k such that fewer than k of n values lie below their p quantile with a chance of `tail` at most."""
    low, high = np.broadcast_arrays(np.zeros_like(p), np.floor(n) + 1)
    for _ in range(int(np.nan_to_num(high).max(initial=0)).bit_length()):
        k = np.floor((low + high) / 2)
        rare = scipy.special.betainc(n - k + 1, k, 1 - p) <= tail
        low, high = np.where(rare, k, low), np.where(rare, high, k)
    return low
