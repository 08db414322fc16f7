"""What a statistic provides, so that clusters, the bootstrap and result frames are written once for all."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import scipy

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.study import Source, Study, in_memory

Limits: TypeAlias = tuple[Array, Array]


@dataclass(frozen=True, eq=False)
class Sampling:
    """How precise the estimates are, given how the subjects were sampled. Arrays are (rows, groups)."""

    confidence: float
    std_error: Array
    design_effect: Array | float = 1.0
    """The factor, at least 1, by which clusters multiply the variance: n subjects are worth n / design_effect."""
    df: Array | None = None
    """Clusters less one, or None for independent subjects."""

    def critical(self, df: Array | None = None) -> Array:
        """The two-sided quantile: Student's t on the clusters' degrees of freedom or else `df`, otherwise normal."""
        df, level = df if self.df is None else self.df, (1 + self.confidence) / 2
        return np.asarray(scipy.special.ndtri(level) if df is None else scipy.special.stdtrit(df, level))

    def two_sided(self, z: Array, df: Array | None = None) -> Array:
        """The p-value of a z or t statistic that was computed as if subjects were independent."""
        df, tail = df if self.df is None else self.df, -np.abs(z) / np.sqrt(self.design_effect)
        return np.asarray(2 * (scipy.special.ndtr(tail) if df is None else scipy.special.stdtr(df, tail)))


class Estimator(ABC):
    """One or more estimates for every group of a source at once.

    Arrays are (rows, groups), with a row for each of `names`, or broadcast to that. Everything is computed on demand,
    since the bootstrap asks only for `estimate`. An undefined estimate is NaN; NumPy's warnings are off.
    """

    names: tuple[str, ...]
    weighting: str = "unweighted"
    bounds: tuple[Array | float, Array | float] = (-1.0, 1.0)
    """The range that intervals are clipped to."""
    methods: tuple[str, ...] = ("wald",)
    """The `ci=` values that `interval` knows, the default first. The bootstrap needs no mention."""

    def __init__(self, source: Source) -> None:
        self.source = source

    @property
    def study(self) -> Study:
        return in_memory(self.source, "This calculation")

    @cached_property
    def estimate(self) -> Array:
        return self._estimate()

    @property
    def influence(self) -> Array | None:
        """(rows, subjects): an estimate's error is about the weighted sum of these over its group."""
        return self._measured_influence[0]

    @property
    def influence_squares(self) -> Array:
        """The weighted sum of the squares of `influence`, or NaN if there is none."""
        return self._measured_influence[1]

    @cached_property
    def _measured_influence(self) -> tuple[Array | None, Array]:
        if (terms := self._influence()) is None:
            return None, np.full(self.estimate.shape, np.nan)
        # An estimate with an upper bound has no unit, so it is judged beside 1.
        return without_rounding(self.study, terms, np.fmax(np.abs(self.estimate), np.isfinite(self.bounds[1])))

    @abstractmethod
    def _estimate(self) -> Array: ...

    def _influence(self) -> Array | None:
        """None if there is no formula, in which case clusters are handled by the bootstrap."""
        return None

    def fallback_influence(self) -> Array | None:
        """(rows, subjects) terms whose clustering stands in where `influence` is all zero, as at perfect agreement."""
        return None

    def std_error(self) -> Array:
        """The standard error for independent subjects."""
        if self.influence is None:
            return np.full(self.estimate.shape, np.nan)
        n = self.study.group_sizes
        return np.asarray(np.sqrt(self.influence_squares * n / (n - 1)))

    def reweighting(self) -> Callable[[Array], Array] | None:
        """A shortcut for the bootstrap: from (resamples, subjects) weights to (rows, resamples × groups) estimates."""
        return None

    def default_method(self, clustered: bool) -> str:
        return self.methods[0]

    def interval(self, method: str, sampling: Sampling) -> Limits:
        margin = sampling.critical() * sampling.std_error
        return self.estimate - margin, self.estimate + margin

    def p_value(self, sampling: Sampling) -> Array:
        return np.full(self.estimate.shape, np.nan)

    def why_undefined(self) -> Array | str:
        """The note for estimates that are NaN although their group has subjects."""
        return "the ratings do not vary"

    def notes(self) -> Array | str:
        """The note for estimates that are defined."""
        return ""

    def columns(self, sampling: Sampling, limits: Limits) -> Mapping[str, Any]:
        """The family's own result columns."""
        return {}


def without_rounding(study: Study, terms: Array, beside: Array | float) -> tuple[Array, Array]:
    """The terms and their sums of squares, as 0 where they are rounding error that would pass for variation."""
    squares = study.sum_of_powers(terms, 2)
    noise = (squares > 0) & (np.sqrt(squares) < 1e-13 * beside)
    if not noise.any():
        return terms, squares
    return np.where(noise[:, study.subject_group], 0.0, terms), np.where(noise, 0.0, squares)
