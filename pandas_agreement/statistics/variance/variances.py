"""Estimates that are functions of mean squares: their common precision, variance components and measurement error."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.study import Source, Study
from pandas_agreement.inference.estimator import Estimator, Limits, Sampling
from pandas_agreement.inference.robust import variance_factor
from pandas_agreement.statistics.variance.mean_squares import RATER, RESIDUAL, Anova, MeanSquares
from pandas_agreement.statistics.variance.variance_limits import mls_limits


class FromMeanSquares(Estimator):
    """Each row is a smooth function of one model's mean squares. Arrays of terms are (4, rows, groups)."""

    weighting = "interval"
    methods: tuple[str, ...] = ("mls", "robust", "wald")
    two_way: list[bool]
    """Whether each row's model has raters in it."""

    def __init__(self, source: Source, analysis: type[Anova]) -> None:
        super().__init__(source)
        self.analysis = analysis(source)

    @cached_property
    def models(self) -> list[MeanSquares]:
        return [self.analysis.two_way if two_way else self.analysis.one_way for two_way in self.two_way]

    @cached_property
    def squares(self) -> Array:
        return np.stack([model.value for model in self.models], 1)

    @cached_property
    def df(self) -> Array:
        return np.stack([model.df for model in self.models], 1)

    @abstractmethod
    def _gradient(self) -> Array: ...

    @abstractmethod
    def _limits(self, method: str, df: Array, tail: Array) -> Limits: ...

    def _influence(self) -> Array:
        return self.study.each(self._influence_of_part, len(self.names))

    @cached_property
    def _influence_of_part(self) -> Callable[[Study], Array]:
        of_squares, gradient = {way: self.analysis.influence(way) for way in set(self.two_way)}, self._gradient()

        def influence(part: Study) -> Array:
            terms, group = {way: of_part(part) for way, of_part in of_squares.items()}, part.subject_group
            return np.array([(gradient[:, row, group] * terms[way]).sum(0) for row, way in enumerate(self.two_way)])

        return influence

    def std_error(self) -> Array:
        """For normal ratings of new subjects by the same raters, which is what the bootstrap and clusters vary too."""
        variance, residual = 2 * self.squares**2, self.squares[RESIDUAL]
        variance[RATER] = 2 * residual * (2 * np.maximum(self.squares[RATER], residual) - residual)
        return np.asarray(np.sqrt((self._gradient() ** 2 * variance / self.df).sum(0)))

    def default_method(self, clustered: bool) -> str:
        return "robust" if clustered else self.methods[0]

    def interval(self, method: str, sampling: Sampling) -> Limits:
        if method == "wald":
            return super().interval(method, sampling)
        effect = sampling.design_effect
        if method == "robust":
            effect = variance_factor(self, method, sampling, self._influence_of_part)
        return self._limits(method, self.effective_df(effect), scipy.special.ndtr(-sampling.critical()))

    def effective_df(self, design_effect: Array | float) -> Array:
        df = np.maximum(self.df / design_effect, np.minimum(self.df, 1))
        df[RATER] = self.df[RATER]
        return np.asarray(df)

    def why_undefined(self) -> Array | str:
        reasons = np.array([self.analysis.why_undefined(two_way) for two_way in self.two_way], object)
        return np.where(reasons != "", reasons, self._why_undefined())

    @abstractmethod
    def _why_undefined(self) -> Array | str: ...


class _Variances(FromMeanSquares):
    """Rows that are sums of mean squares. Counts, which do not name raters, get the one-way model."""

    bounds = (0.0, np.inf)

    def __init__(self, source: Source, analysis: type[Anova]) -> None:
        super().__init__(source, analysis)
        self.model = self.analysis.two_way if source.n_raters else self.analysis.one_way

    def _set_rows(self, rows: Mapping[str, Array]) -> None:
        self.names, self.two_way = tuple(rows), [bool(self.source.n_raters)] * len(rows)
        self.coefficients = np.stack(list(rows.values()), 1)
        self.terms = self.coefficients * np.where(self.model.subject.df > 0, self.squares, np.nan)

    def _why_undefined(self) -> str:
        return "no rater rated a subject twice"


class VarianceComponents(_Variances):
    def __init__(self, source: Source, analysis: type[Anova]) -> None:
        super().__init__(source, analysis)
        model = self.model
        rows = {"subject": model.subject_variance}
        if source.n_raters:
            rows["rater"] = model.rater_variance
        if source.replicated:
            rows["interaction"] = model.interaction_variance
        rows["residual"] = model.repeat_variance if source.replicated else model.error_variance(absolute=False)
        self._set_rows({f"{component}_variance": row for component, row in rows.items()})
        self.squared_unit = np.square(self.analysis.unit)

    def _estimate(self) -> Array:
        return np.asarray(self.terms.sum(0) * self.squared_unit)

    def _gradient(self) -> Array:
        return np.asarray(self.coefficients * self.squared_unit)

    def _limits(self, method: str, df: Array, tail: Array) -> Limits:
        low, high = mls_limits(self.terms, df, tail)
        return low * self.squared_unit, np.maximum(high, 0) * self.squared_unit

    def notes(self) -> Array:
        return np.where(self.estimate < 0, "a negative estimate means that the variance is near 0", self.analysis.note)

    def columns(self, sampling: Sampling, limits: Limits) -> Mapping[str, Any]:
        total = self.model.of(self.model.subject_variance + self.model.error_variance(absolute=True))
        return {"share": self.terms.sum(0) / total}


class MeasurementError(_Variances):
    def __init__(self, source: Source, analysis: type[Anova], proportion: float) -> None:
        super().__init__(source, analysis)
        model, to_change = self.model, 2 * scipy.special.ndtri((1 + proportion) / 2) ** 2
        rows = {"sem_agreement": model.error_variance(absolute=True)}
        if source.n_raters:
            rows["sem_consistency"] = model.error_variance(absolute=False)
        rows["mdc"] = to_change * rows["sem_agreement"]
        if source.replicated:
            rows |= {"sem_within_rater": model.repeat_variance, "repeatability": to_change * model.repeat_variance}
        self._set_rows(rows)

    def _estimate(self) -> Array:
        return np.asarray(np.sqrt(self.terms.sum(0)) * self.analysis.unit)

    def _gradient(self) -> Array:
        variance = self.terms.sum(0)
        return np.where(variance == 0, 0, self.coefficients * self.analysis.unit / (2 * np.sqrt(variance)))

    def _limits(self, method: str, df: Array, tail: Array) -> Limits:
        low, high = np.sqrt(np.maximum(mls_limits(self.terms, df, tail), 0)) * self.analysis.unit
        return low, high

    def notes(self) -> Array:
        return np.where(self.estimate == 0, NO_ERROR, self.analysis.note)


NO_ERROR = "no error was seen, so the interval has no width and understates the uncertainty"
