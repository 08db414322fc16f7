"""Two raters' differences, subject by subject, and what every kind of limits of agreement shares."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pandas_agreement.encoded.arrays import Array, sum_by
from pandas_agreement.encoded.study import Source, Study
from pandas_agreement.errors import AgreementError
from pandas_agreement.inference.clusters import Clusters, sampling
from pandas_agreement.inference.estimator import Estimator, Limits, Sampling
from pandas_agreement.statistics.paired.correlation import correlation_p_value
from pandas_agreement.statistics.paired.pair_moments import PairMoments
from pandas_agreement.statistics.ranks.rank_interval import ROUNDING, snap


class Readings(NamedTuple):
    """(2, subjects): the number of each rater's readings of a subject, their mean, and their sum of squares."""

    number: Array
    mean: Array
    squares: Array

    @classmethod
    def of(cls, study: Study) -> Readings:
        cells, values, space = study.cells.listed(), study.values(), 2 * study.n_subjects
        key = study.require_raters() * np.int64(study.n_subjects) + cells.subject
        count = sum_by(key, None, space)
        mean = sum_by(key, values, space) / count
        squares = sum_by(key, (values - mean[key]) ** 2, space)
        return cls(count.reshape(2, -1), mean.reshape(2, -1), squares.reshape(2, -1))


def level_and_difference(study: Study) -> Array:
    """(2, subjects): the mean of the two raters, and the first less the second. Replicates are averaged first."""
    a, b = Readings.of(study).mean if study.replicated else study.values()
    both = np.empty((2, study.n_subjects))
    np.add(a, b, out=both[0])
    both[0] /= 2
    np.subtract(a, b, out=both[1])
    return both


def logarithms(study: Study) -> Study:
    values = study.values()
    if values.size and (lowest := values.min()) <= 0:
        raise AgreementError(
            f"Ratios need measurements above zero, and one is {lowest:g}. Leave out ratio=True to compare by "
            "differences, or list the values that are not measurements in df.agree(na_values=[...])."
        )
    return study.with_values(np.log(values))


class AgreementLimits(Estimator):
    """The centre of the differences, and the limits between which `proportion` of them lie."""

    names = ("bias", "lower_limit", "upper_limit")
    weighting = "interval"
    bounds = (-np.inf, np.inf)

    def __init__(self, source: Source, proportion: float) -> None:
        super().__init__(source)
        self.proportion, self.moments = proportion, PairMoments.of(source, level_and_difference)
        self.n = self.moments.n
        self.sd: Array = np.sqrt(self.moments.squares[1] / np.where(self.n > 1, self.n - 1, np.nan))
        # Differences such as 0.3 − 0.2 and 0.4 − 0.3 are equal but for rounding.
        noise = (ROUNDING / 100) ** 2 * (self.moments.squares.sum(0) + self.n * (self.moments.mean**2).sum(0))
        self.level_varies, self.difference_varies = self.moments.squares > noise

    def columns(self, sampling: Sampling, limits: Limits) -> Mapping[str, Any]:
        """The regression of difference on level, whose slope is the proportional bias."""
        moments = self.moments
        slope = np.where(self.level_varies, moments.products * self.difference_varies / moments.squares[0], np.nan)
        r = np.where(self.level_varies & self.difference_varies, snap(moments.correlation), np.nan)
        p_value = correlation_p_value(r, self.n, self.slope_sampling(slope, sampling))
        return {
            "sd": self.sd,
            "slope": slope,
            "intercept": moments.mean[1] - slope * moments.mean[0],
            "slope_p_value": np.where(np.isnan(r), np.nan, p_value),
        }

    def slope_sampling(self, slope: Array, of_limits: Sampling) -> Sampling:
        """Clusters act on the slope through its own terms, not through those of the bias."""
        if of_limits.df is None:
            return of_limits
        return sampling(_Slope(self.study, self.moments, slope), Clusters.of(self.study), of_limits.confidence)

    def why_undefined(self) -> str:
        return "limits need at least two subjects"

    def notes(self) -> Array | str:
        alike = ~self.difference_varies & (self.n > 1)
        return np.where(alike, "the differences do not vary", "") if alike.any() else ""


class _Slope(Estimator):
    names = ("slope",)

    def __init__(self, study: Study, moments: PairMoments, slope: Array) -> None:
        super().__init__(study)
        self.moments, self.slope = moments, slope

    def _estimate(self) -> Array:
        return self.slope[None]

    def _influence(self) -> Array:
        return self.study.each(self._terms, 1)

    def _terms(self, study: Study) -> Array:
        group = study.subject_group
        level, difference = level_and_difference(study) - self.moments.mean.take(group, 1)
        return np.asarray(level * (difference - self.slope[group] * level) / self.moments.squares[0, group])


class RatioLimits(Estimator):
    """Limits worked out on logarithms, and turned back into ratios."""

    names = AgreementLimits.names
    weighting = "ratio"
    bounds = (0.0, np.inf)

    def __init__(self, source: Source, logs: AgreementLimits) -> None:
        super().__init__(source)
        self.logs, self.methods = logs, logs.methods

    def _estimate(self) -> Array:
        return np.asarray(np.exp(self.logs.estimate))

    def _influence(self) -> Array:
        return np.asarray(self.logs.influence * self.estimate.take(self.study.subject_group, 1))

    def fallback_influence(self) -> Array | None:
        return self.logs.fallback_influence()

    def std_error(self) -> Array:
        return np.asarray(self.logs.std_error() * self.estimate)

    def _in_logs(self, sampling: Sampling) -> Sampling:
        return replace(sampling, std_error=sampling.std_error / self.estimate)

    def interval(self, method: str, sampling: Sampling) -> Limits:
        low, high = self.logs.interval(method, self._in_logs(sampling))
        return np.exp(low), np.exp(high)

    def p_value(self, sampling: Sampling) -> Array:
        return self.logs.p_value(self._in_logs(sampling))

    def columns(self, sampling: Sampling, limits: Limits) -> Mapping[str, Any]:
        return self.logs.columns(self._in_logs(sampling), limits)

    def why_undefined(self) -> str:
        return self.logs.why_undefined()

    def notes(self) -> Array | str:
        return self.logs.notes()
