"""The bootstrap: each resample is one more group of reweighted subjects, so any estimator serves as it is."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy

from pandas_agreement.encoded.arrays import BLOCK, Array
from pandas_agreement.encoded.study import Study
from pandas_agreement.inference.clusters import Clusters
from pandas_agreement.inference.estimator import Estimator, Limits
from pandas_agreement.inference.options import Options
from pandas_agreement.inference.urn import Urn
from pandas_agreement.limits import DENSE_TABLE
from pandas_agreement.progress import progress_bar


def replicates(
    make: Callable[[Study], Estimator], fit: Estimator, clusters: Clusters | None, options: Options
) -> Array:
    """(resamples, rows, groups) estimates, from resampling subjects or whole clusters within each group."""
    study, rng = fit.study, np.random.default_rng(options.rng)
    DENSE_TABLE.check(
        options.n_resamples * fit.estimate.size, "The bootstrap", "Lower n_resamples, or use the default interval."
    )
    units = None if clusters is None else clusters.units()
    draw = (
        Urn(np.broadcast_to(study.subject_group, study.n_subjects), study.weight)
        if units is None
        else Urn(units.group, units.weight)
    )
    shortcut = fit.reweighting()
    refit = shortcut or (lambda weights: make(_as_groups(study, weights)).estimate)
    cells = study.n_subjects if shortcut else study.cells.n_cells
    width = max(cells, study.n_groups * study.scale.size * max(study.n_raters, 1), draw.n_units, 1)
    batch = max(1, 4 * BLOCK // width)
    estimates = np.empty((options.n_resamples, *fit.estimate.shape))
    with progress_bar(options.n_resamples, "Bootstrap", options.progress) as bar:
        for start in range(0, options.n_resamples, batch):
            size = min(batch, options.n_resamples - start)
            weights = draw(size, rng) if units is None else draw(size, rng) @ units.members
            stacked = refit(weights)
            estimates[start : start + size] = stacked.reshape(len(stacked), size, study.n_groups).swapaxes(0, 1)
            bar.update(size)
    return estimates


class Summary(NamedTuple):
    low: Array
    high: Array
    std_error: Array
    remarks: list[tuple[Array, str]]
    """Notes, each with where it applies."""

    @classmethod
    def of(cls, resampled: Array, estimate: Array, acceleration: Array | None, confidence: float) -> Summary:
        low, high = _limits(resampled, estimate, acceleration, confidence)
        remarks = [
            (np.isnan(resampled).mean(0) > 0.01, "resamples with an undefined estimate were left out"),
            (low == high, "every resample gave one value, so the interval understates the uncertainty"),
        ]
        return cls(low, high, _spread(resampled), remarks)


def _limits(estimates: Array, estimate: Array, acceleration: Array | None, confidence: float) -> Limits:
    """BCa limits (Efron, 1987), or percentile limits if there is no acceleration. Undefined resamples are left out."""
    ordered = np.sort(np.where(np.isfinite(estimates), estimates, np.nan), axis=0)
    defined = np.isfinite(ordered).sum(0)
    z = scipy.special.ndtri((1 + confidence) / 2) * np.array([-1.0, 1.0])[:, None, None]
    if acceleration is not None:
        tied = np.isclose(ordered, estimate, rtol=1e-12, atol=0)
        below = ((ordered < estimate) & ~tied).sum(0) + tied.sum(0) / 2
        bias = scipy.special.ndtri(np.clip(below, 0.5, defined - 0.5) / defined)
        z = bias + (bias + z) / np.maximum(1 - acceleration * (bias + z), 1e-9)
    place = np.nan_to_num(scipy.special.ndtr(z) * (defined - 1)).clip(0)
    lower, upper = (np.take_along_axis(ordered, rounded(place).astype(int), 0) for rounded in (np.floor, np.ceil))
    low, high = lower + (upper - lower) * (place % 1)
    return low, high


def _spread(estimates: Array) -> Array:
    """The standard deviation of the resamples that are defined."""
    defined = np.isfinite(estimates)
    n = defined.sum(0)
    deviation = estimates - estimates.sum(0, where=defined) / n
    return np.asarray(np.sqrt((deviation**2).sum(0, where=defined) / np.where(n > 1, n - 1, np.nan)))


def acceleration_of(fit: Estimator, clusters: Clusters | None) -> Array:
    if fit.influence is None:
        return np.zeros(1)
    units = fit.study if clusters is None else clusters
    return skew_acceleration(units.sum_of_powers(fit.influence, 2), units.sum_of_powers(fit.influence, 3))


def skew_acceleration(square: Array, cube: Array) -> Array:
    """From the sums of the squares and of the cubes of the influence values."""
    return np.asarray(np.nan_to_num(cube / (6 * square**1.5), posinf=0, neginf=0))


def _as_groups(study: Study, weights: Array) -> Study:
    drawn = np.flatnonzero(weights)
    resample, subject = np.divmod(drawn, max(study.n_subjects, 1))
    taken = study.take(subject)
    group = resample * study.n_groups + taken.subject_group
    return replace(
        taken, weight=weights.ravel()[drawn], group=group, n_groups=len(weights) * study.n_groups, origin=None
    )
