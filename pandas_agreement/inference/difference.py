"""The difference between two estimates that may rest on the same subjects."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import scipy

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.study import Study
from pandas_agreement.inference import bootstrap
from pandas_agreement.inference.clusters import Clusters
from pandas_agreement.inference.estimator import Estimator, Limits
from pandas_agreement.inference.infer import BOOTSTRAPS, Estimates, Make, infer, join_notes, with_remarks
from pandas_agreement.inference.options import Options


def difference_limits(first: Array, second: Array, correlation: Array) -> Limits:
    """Limits for first − second, each given as (estimate, low, high), by recovering their variances (Zou, 2007).

    The difference inherits the asymmetry of the two intervals, and their width at perfect agreement.
    """

    def reach(a: Array, b: Array) -> Array:
        return np.asarray(np.sqrt(np.maximum(a * a + b * b - 2 * correlation * a * b, 0)))

    difference = first[0] - second[0]
    return (
        difference - reach(first[0] - first[1], second[2] - second[0]),
        difference + reach(first[2] - first[0], second[0] - second[1]),
    )


def difference_test(difference: Array, limits_95: Limits) -> Array:
    """The two-sided p-value from the standard error that the 95% interval implies on the side toward 0."""
    reach = np.where(difference > 0, difference - limits_95[0], limits_95[1] - difference)
    return np.where(
        difference == 0, 1.0, 2 * scipy.special.ndtr(-np.abs(difference) / reach * scipy.special.ndtri(0.975))
    )


def infer_difference(
    make: Make, study: Study, sides: tuple[Array, Array], units: Clusters, options: Options
) -> Estimates:
    """The estimates of the groups `sides[0]` less those of `sides[1]`, where `units` says what the groups share."""
    fit, (left, right) = make(study), sides
    method = "bootstrap" if options.ci == "auto" and fit.influence is None else options.ci
    resampling = method in BOOTSTRAPS
    usual = infer(make, study, replace(options, ci="auto", confidence=0.95))
    asked = usual if resampling or options == Options() else infer(make, study, options)
    correlation, acceleration = _joint_moments(fit, sides, units)

    def limits(of: Estimates) -> Limits:
        both = np.array([of.estimate, of.ci_low, of.ci_high])
        return difference_limits(both[..., left], both[..., right], correlation)

    first, second = usual.estimate[:, left], usual.estimate[:, right]
    a, b = usual.std_error[:, left], usual.std_error[:, right]
    std_error = np.sqrt(np.maximum(a * a + b * b - 2 * correlation * a * b, 0))
    p_value, (low, high) = difference_test(first - second, limits(usual)), limits(asked)
    remarks: list[tuple[Array, str]] = []
    if resampling:
        resampled = bootstrap.replicates(make, fit, units, options)
        resampled = resampled[..., left] - resampled[..., right]
        low, high, std_error, remarks = bootstrap.Summary.of(
            resampled, first - second, None if method == "percentile" else acceleration, options.confidence
        )
        # A side without an interval of its own, as with one cluster, has nothing to resample.
        known = ~(np.isnan(usual.ci_low[:, left]) | np.isnan(usual.ci_low[:, right]))
        low, high, std_error = np.where(known, [low, high, std_error], np.nan)
        remarks = [(where & known, remark) for where, remark in remarks]
        p_value = np.where(np.isnan(correlation), 2 * scipy.special.ndtr(-np.abs(first - second) / std_error), p_value)
    notes = np.broadcast_to(np.asarray(usual.note, object), usual.estimate.shape)
    note = join_notes(notes[:, left], np.where(notes[:, left] == notes[:, right], "", notes[:, right]))
    return Estimates(
        tuple(f"{name}_difference" for name in usual.names),
        usual.weighting,
        str(method) if resampling else asked.ci_method,
        first - second,
        std_error,
        np.minimum(low, first - second),
        np.maximum(high, first - second),
        p_value,
        with_remarks(note, remarks),
        {"estimate_a": first, "estimate_b": second},
    )


def _joint_moments(fit: Estimator, sides: tuple[Array, Array], units: Clusters) -> tuple[Array, Array]:
    """The correlation of the two estimates, and the BCa acceleration of their difference, from their influence."""
    shape = (len(fit.estimate), len(sides[0]))
    if fit.influence is None:
        return np.full(shape, np.nan), np.zeros(shape)
    sums = np.zeros((5, *shape))
    for row, influence in enumerate(fit.influence):
        for by_group, weight in units.totals(np.nan_to_num(influence)):
            a, b = by_group[:, sides[0]], by_group[:, sides[1]]
            square = (a - b) ** 2
            sums[:, row] += [weight @ terms for terms in (a * b, a * a, b * b, square, square * (a - b))]
    correlation = np.nan_to_num(sums[0] / np.sqrt(sums[1] * sums[2])).clip(-1, 1)
    return correlation, bootstrap.skew_acceleration(sums[3], sums[4])
