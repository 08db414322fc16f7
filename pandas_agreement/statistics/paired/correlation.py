"""Pearson's correlation and Lin's concordance correlation, with intervals on Fisher's z scale."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.study import Source, Study
from pandas_agreement.inference.estimator import Estimator, Limits, Sampling
from pandas_agreement.inference.robust import variance_factor
from pandas_agreement.statistics.paired.pair_moments import PairMoments
from pandas_agreement.statistics.ranks.rank_interval import snap, wilson_limits


def correlation_p_value(r: Array, n: Array, sampling: Sampling) -> Array:
    """Student's t test of no correlation. Two subjects always lie on a line, which shows nothing."""
    return np.where(n > 2, sampling.two_sided(r * np.sqrt((n - 2) / (1 - r**2)), n - 2), 1.0)


class Correlation(Estimator):
    """The standard errors assume normal ratings, except with clusters."""

    weighting = "interval"
    methods = ("fisher-z", "robust", "wald")

    def __init__(self, source: Source) -> None:
        source.scale.require_order(self.names[0])
        super().__init__(source)
        self.moments = PairMoments.of(source)
        self.n, self.r = self.moments.n, snap(self.moments.correlation)

    @abstractmethod
    def terms(self, centred: Array, group: Array) -> Array:
        """Each subject's influence, from its two ratings less their means."""

    def _influence_in(self, study: Study) -> Array:
        group = study.subject_group
        return self.terms(study.values() - self.moments.mean.take(group, 1), group)[None]

    def _influence(self) -> Array:
        return self._influence_in(self.study)

    def default_method(self, clustered: bool) -> str:
        return "robust" if clustered else "fisher-z"

    def interval(self, method: str, sampling: Sampling) -> Limits:
        if method == "wald":
            return super().interval(method, sampling)
        estimate = self.estimate
        error = self.std_error() * np.sqrt(variance_factor(self, method, sampling, self._influence_in))
        critical = sampling.critical(self.n - 1 if method == "robust" else None)
        margin = critical * error / (1 - estimate**2)
        fisher = np.tanh(np.arctanh(estimate) + np.array([-margin, margin]))
        # On a perfect line Fisher's interval is a point, so the rank coefficients' interval stands in.
        wilson = 2 * np.array(wilson_limits((1 + estimate) / 2, sampling.design_effect / (self.n - 1), critical)) - 1
        low, high = np.where(error > 0, fisher, wilson)
        unbounded = np.isnan(error)
        return np.where(unbounded, -1, low), np.where(unbounded, 1, high)

    def p_value(self, sampling: Sampling) -> Array:
        return correlation_p_value(self.r[None], self.n, sampling)


class Pearson(Correlation):
    names = ("pearson",)

    def _estimate(self) -> Array:
        return self.r[None]

    def std_error(self) -> Array:
        return np.asarray((1 - self.estimate**2) / np.sqrt(np.where(self.n > 3, self.n - 3, np.nan)))

    def terms(self, centred: Array, group: Array) -> Array:
        a, b = centred / np.sqrt(self.moments.squares).take(group, 1)
        return np.asarray((a * b - self.r[group] * (a**2 + b**2) / 2) * (np.abs(self.r) < 1)[group])

    def why_undefined(self) -> str:
        return "a rater's ratings do not vary"


class Lin(Correlation):
    names = ("lin_ccc",)

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.shift = self.moments.difference
        self.scale = self.moments.squares.sum(0) + self.n * self.shift**2
        self.accuracy = 2 * np.sqrt(self.moments.squares).prod(0) / self.scale

    def _estimate(self) -> Array:
        varies = self.moments.squares.any(0)
        return np.where(varies, snap(2 * self.moments.products / self.scale), np.nan)[None]

    def std_error(self) -> Array:
        """Lin (1989) as corrected in 2000, arranged so that nothing is divided by r."""
        ccc, offset = self.estimate, 2 * self.n * self.shift**2 / self.scale
        scatter = (1 - self.r**2) * self.accuracy**2 * (1 - ccc**2)
        variance = scatter + ccc**2 * offset * (2 * (1 - ccc) - offset / 2)
        return np.asarray(np.sqrt(np.maximum(variance, 0) / np.where(self.n > 2, self.n - 2, np.nan)))

    def terms(self, centred: Array, group: Array) -> Array:
        (a, b), ccc, shift = centred, self.estimate[0], self.shift[group]
        terms = 2 * a * b - ccc[group] * (a**2 + b**2 + shift * (shift + 2 * (a - b)))
        return np.asarray(terms * ((np.abs(ccc) < 1) / self.scale)[group])

    def notes(self) -> Array | str:
        constant = np.isnan(self.r)
        return np.where(constant, "one rater's ratings do not vary", "") if constant.any() else ""

    def columns(self, sampling: Sampling, limits: Limits) -> Mapping[str, Any]:
        return {"precision": self.r, "accuracy": self.accuracy}
