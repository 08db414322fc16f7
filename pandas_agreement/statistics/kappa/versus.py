"""Whether a candidate agrees with a panel as well as the panel agrees with itself."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.study import Study
from pandas_agreement.inference.difference import difference_limits, difference_test
from pandas_agreement.inference.estimator import Estimator, Limits, Sampling
from pandas_agreement.statistics.kappa.distances import Distance
from pandas_agreement.statistics.kappa.mean_kappa import MeanKappa

_RANGE = np.array([[1.0], [1.0], [2.0]])
# Chosen by simulation: without these uncorrelated disagreements, the worst setting covers 80%.
_UNSEEN = 4


class Versus(Estimator):
    """Rater 0 is the candidate, and has rated every subject. The others are the panel."""

    names = ("with_panel", "within_panel", "difference")
    bounds = (-_RANGE, _RANGE)
    methods = ("score", "wald")

    def __init__(self, source: Study, distance: Distance, margin: float | None) -> None:
        super().__init__(source)
        self.weighting, self.margin = distance.name, margin
        panel = source.with_raters(np.arange(1, source.n_raters))
        self._sides = (
            MeanKappa(source, distance, skip_undefined=True, anchor=0),
            MeanKappa(panel.keep(panel.cells.sizes >= 2), distance, skip_undefined=True),
        )

    def _estimate(self) -> Array:
        return _with_difference([side.estimate for side in self._sides])

    def _influence(self) -> Array:
        return self._carried([side.influence for side in self._sides])

    def fallback_influence(self) -> Array:
        return self._carried([side.fallback_influence() for side in self._sides])

    def _carried(self, terms: list[Any]) -> Array:
        return _with_difference([s.study.carry_back(t, self.study) for s, t in zip(self._sides, terms, strict=True)])

    def interval(self, method: str, sampling: Sampling) -> Limits:
        if method == "wald":
            return super().interval(method, sampling)
        first, second = (
            np.array([side.estimate[0], *np.clip(side.interval(method, _row(sampling, row)), -1, 1)])
            for row, side in enumerate(self._sides)
        )
        a, b, both = sampling.std_error
        correlation = np.where(a * b > 1e-18, (a * a + b * b - both * both) / (2 * a * b), 0).clip(-1, 1)
        # Where the few disagreements seen are all the panel's, the two sides move as one, as they would not next time.
        seen = np.nan_to_num(np.fmin(((1 - self.estimate[:2]) / [a, b]) ** 2, self.study.group_sizes).min(0))
        low, high = difference_limits(first, second, np.minimum(correlation, correlation * seen / (seen + _UNSEEN)))
        return np.array([first[1], second[1], low]), np.array([first[2], second[2], high])

    def p_value(self, sampling: Sampling) -> Array:
        low, high = self.interval("score", replace(sampling, confidence=0.95))
        against_chance = [side.p_value(_row(sampling, row))[0] for row, side in enumerate(self._sides)]
        return np.array([*against_chance, difference_test(self.estimate[2], (low[2], high[2]))])

    def why_undefined(self) -> str:
        return "no pair of these raters shares subjects with varied ratings"

    def notes(self) -> Array:
        first, second = (side.notes() for side in self._sides)
        return np.array([first, second, np.where(first != "", first, second)])

    def columns(self, sampling: Sampling, limits: Limits) -> Mapping[str, Any]:
        if self.margin is None:
            return {}
        verdict = np.full(self.estimate.shape, np.nan)
        verdict[2] = np.where(np.isnan(limits[0][2]), np.nan, limits[0][2] > -self.margin)
        return {"non_inferior": verdict}


def _with_difference(sides: list[Array]) -> Array:
    return np.concatenate([*sides, sides[0] - sides[1]])


def _row(sampling: Sampling, row: int) -> Sampling:
    effect = np.broadcast_to(sampling.design_effect, sampling.std_error.shape)
    return replace(sampling, std_error=sampling.std_error[row], design_effect=effect[row])
