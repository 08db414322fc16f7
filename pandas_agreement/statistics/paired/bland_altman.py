"""Bland and Altman's limits of agreement for normal differences, with or without replicates."""

from __future__ import annotations

from functools import partial
from typing import Literal, TypeAlias

import numpy as np
import scipy

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.study import Source, Study
from pandas_agreement.inference.estimator import Estimator, Limits, Sampling
from pandas_agreement.inference.robust import variance_factor
from pandas_agreement.statistics.paired.differences import (
    AgreementLimits,
    RatioLimits,
    Readings,
    level_and_difference,
    logarithms,
)
from pandas_agreement.statistics.paired.quantile_limits import QuantileLimits
from pandas_agreement.statistics.variance.variance_limits import by_runs

Kind: TypeAlias = Literal["normal", "nonparametric"]


def limits_of_agreement(source: Source, kind: Kind, ratio: bool, proportion: float) -> Estimator:
    source.scale.require_order("bland_altman")
    make = partial(NormalLimits if kind == "normal" else QuantileLimits, proportion=proportion)
    return RatioLimits(source, make(source.map(logarithms))) if ratio else make(source)


class NormalLimits(AgreementLimits):
    """The variance of a difference between single readings has independent parts (Bland and Altman, 1999, section 5).

    They are the variance of the subjects' mean differences and, for each rater, the share of the variance between
    replicates that averaging removed.
    """

    methods = ("robust", "mover", "wald")

    def __init__(self, source: Source, proportion: float) -> None:
        super().__init__(source, proportion)
        self.z = scipy.special.ndtri((1 + proportion) / 2) * np.array([[0.0], [-1.0], [1.0]])
        self.df = np.where(self.n > 1, self.n - 1, np.nan)[None]
        self.parts = self.moments.squares[1] / self.df
        if source.replicated:
            squares, df, removed = source.total(lambda study: study.sum(_replicate_terms(study)))
            # A rater without replicates adds nothing, on any degrees of freedom.
            df = np.maximum(df, 1)
            self.within, self.removed = squares / df, removed / self.n
            self.parts, self.df = np.vstack([self.parts, self.removed * self.within]), np.vstack([self.df, df])
        self.sd = np.sqrt(self.parts.sum(0))
        self.bias_variance = self.parts[0] / self.n

    def _estimate(self) -> Array:
        return np.asarray(np.where(self.n > 0, self.moments.mean[1], np.nan) + np.where(self.z, self.z * self.sd, 0))

    def std_error(self) -> Array:
        sd_variance = np.where(self.sd > 0, (self.parts**2 / self.df).sum(0) / (2 * self.sd**2), 0)
        return np.asarray(np.sqrt(self.bias_variance + self.z**2 * sd_variance))

    def _influence(self) -> Array:
        return self.study.each(self._terms, len(self.names))

    def _terms(self, study: Study) -> Array:
        group = study.subject_group
        difference = level_and_difference(study)[1] - self.moments.mean[1, group]
        variance = (difference**2 - (self.moments.squares[1] / self.n)[group]) / self.df[0, group]
        if study.replicated:
            squares, df, removed = _replicate_terms(study)
            within, mean_removed = self.within[:, group], self.removed[:, group]
            variance += (mean_removed * (squares - df * within) / self.df[1:, group]).sum(0)
            variance += (within * (removed - mean_removed)).sum(0) / self.n[group]
        return np.asarray(
            difference / self.n[group] + self.z * variance * np.where(self.sd > 0, 0.5 / self.sd, 0)[group]
        )

    def interval(self, method: str, sampling: Sampling) -> Limits:
        t = sampling.critical(self.df[0])
        if method == "wald":
            return self.estimate - t * sampling.std_error, self.estimate + t * sampling.std_error
        # Zou (2013): exact limits for the bias and for each variance, combined by recovering their variances.
        effect = variance_factor(self, method, sampling, self._terms)
        critical = sampling.critical(self.df[0] if method == "robust" else None)
        df, parts, spread = self.df[:, None] / effect[1:], self.parts[:, None], []
        for sign in (-1, 1):
            change = parts * (df / by_runs(scipy.special.chdtri, df, scipy.special.ndtr(sign * critical)) - 1)
            variance = self.sd**2 + sign * np.sqrt((change**2).sum(0))
            spread.append(np.abs(np.sqrt(np.maximum(variance, 0)) - self.sd) * self.z[2])
        bias_error = np.sqrt(self.bias_variance * effect)
        inward, outward = np.hypot(critical * bias_error[1:], spread)
        below, above = [t * bias_error[0], outward[0], inward[1]], [t * bias_error[0], inward[0], outward[1]]
        return self.estimate - below, self.estimate + np.array(above)

    def p_value(self, sampling: Sampling) -> Array:
        """The paired t test of no bias. The limits have no test."""
        t = np.where(self.difference_varies, self.moments.mean[1] / np.sqrt(self.bias_variance), np.nan)
        return np.where(self.z, np.nan, sampling.two_sided(t, self.df[0]))

    def notes(self) -> Array | str:
        return "for single readings" if self.source.replicated else super().notes()


def _replicate_terms(study: Study) -> Array:
    """(3, 2, subjects): each rater's sum of squares, its degrees of freedom, and the share that averaging removes."""
    number, _, squares = Readings.of(study)
    return np.array([squares, number - 1, 1 - 1 / number])
