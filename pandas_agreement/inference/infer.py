"""Run an estimator, and give it the interval that was asked for."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.study import Source, in_memory
from pandas_agreement.errors import require_choice
from pandas_agreement.inference import bootstrap
from pandas_agreement.inference.clusters import Clusters, sampling
from pandas_agreement.inference.estimator import Estimator
from pandas_agreement.inference.options import Options

Make: TypeAlias = Callable[[Any], Estimator]
"""Builds an estimator on a source. It is called again on each batch of bootstrap resamples."""

BOOTSTRAPS = ("bootstrap", "percentile")


@dataclass(frozen=True, eq=False)
class Estimates:
    """Result columns that broadcast to (rows, groups)."""

    names: tuple[str, ...]
    weighting: str
    ci_method: str
    estimate: Array
    std_error: Array
    ci_low: Array
    ci_high: Array
    p_value: Array
    note: Array | str
    own: dict[str, Any]


def infer(make: Make, source: Source, options: Options) -> Estimates:
    fit = make(source)
    require_choice("ci", options.ci, dict.fromkeys(("auto", *fit.methods, *BOOTSTRAPS, None)))
    if options.ci in BOOTSTRAPS:
        in_memory(source, "The bootstrap")
    clusters = Clusters.of(source)
    method = options.ci
    if method == "auto":
        by_formula = clusters is None or fit.influence is not None
        method = fit.default_method(clusters is not None) if by_formula else "bootstrap"
    precision = sampling(fit, clusters, options.confidence)
    estimate = np.where(np.isfinite(fit.estimate), fit.estimate, np.nan)
    remarks: list[tuple[Array, str]] = []
    if method is None:
        low = high = np.full(estimate.shape, np.nan)
    elif method in BOOTSTRAPS:
        resampled = bootstrap.replicates(make, fit, clusters, options)
        acceleration = bootstrap.acceleration_of(fit, clusters) if method == "bootstrap" else None
        low, high, std_error, remarks = bootstrap.Summary.of(resampled, estimate, acceleration, options.confidence)
        precision = replace(precision, std_error=std_error)
    else:
        low, high = fit.interval(method, precision)
    undefined = np.isnan(estimate)
    blank = np.where(undefined, np.nan, 0.0)
    if clusters is not None:
        blank = np.where(clusters.counts < 2, np.nan, blank)
        remarks.append((clusters.counts < 2, "an interval needs at least two clusters"))
    low = np.minimum(np.maximum(low, fit.bounds[0]), estimate) + blank
    high = np.maximum(np.minimum(high, fit.bounds[1]), estimate) + blank
    remarks.append((high - low == np.inf, "too few subjects to bound the interval"))
    note = with_remarks(fit.notes(), remarks)
    return Estimates(
        fit.names,
        fit.weighting,
        method or "none",
        estimate,
        precision.std_error + blank,
        low,
        high,
        fit.p_value(precision) + blank,
        np.where(undefined, fit.why_undefined(), note) if np.count_nonzero(undefined) else note,
        dict(fit.columns(precision, (low, high))),
    )


def with_remarks(note: Array | str, remarks: Iterable[tuple[Array, str]]) -> Array | str:
    for where, remark in remarks:
        if np.count_nonzero(where):
            note = join_notes(note, np.where(where, remark, ""))
    return note


def join_notes(first: Array | str, second: Array | str) -> Array | str:
    if isinstance(first, str) and not first:
        return second
    if isinstance(second, str) and not second:
        return first
    left, right = np.asarray(first, object), np.asarray(second, object)
    return np.asarray(left + np.where((left != "") & (right != ""), "; ", "").astype(object) + right, object)
