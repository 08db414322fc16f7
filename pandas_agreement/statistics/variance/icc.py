"""The intraclass correlations: the subjects' share of the variance of one rating, or of the mean of k."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.study import Source
from pandas_agreement.errors import unknown
from pandas_agreement.inference.estimator import Limits, Sampling
from pandas_agreement.statistics.variance.mean_squares import RESIDUAL, ROUNDING, SUBJECT, Anova
from pandas_agreement.statistics.variance.variance_limits import f_limits, mls_ratio_limits
from pandas_agreement.statistics.variance.variances import NO_ERROR, FromMeanSquares

_MODELS = {"1": ("1", "one-way"), "A": ("2", "absolute agreement"), "C": ("3", "consistency")}


class Form(NamedTuple):
    """In McGraw and Wong's terms: the model is 1, A or C, and the unit is 1 or k."""

    model: str
    unit: str

    @classmethod
    def named(cls, name: object) -> Form:
        """From "A,1", Shrout and Fleiss' "2,1", or either within "ICC(...)"."""
        wanted = "".join(str(name).upper().split()).removeprefix("ICC").strip("()").replace("K", "k")
        forms = {f"{model},{form.unit}": form for form in FORMS for model in (form.model, _MODELS[form.model][0])}
        if wanted not in forms:
            raise unknown("form", name, forms)
        return forms[wanted]

    @property
    def name(self) -> str:
        return f"ICC({self.model},{self.unit})"

    @property
    def two_way(self) -> bool:
        return self.model != "1"

    @property
    def shrout_fleiss(self) -> str:
        return f"ICC({_MODELS[self.model][0]},{self.unit})"

    @property
    def description(self) -> str:
        return f"{_MODELS[self.model][1]}, {'single rating' if self.unit == '1' else 'mean of k ratings'}"


FORMS = tuple(Form(model, unit) for unit in "1k" for model in _MODELS)


class Icc(FromMeanSquares):
    methods = ("f", "mls", "robust", "wald")

    def __init__(self, source: Source, analysis: type[Anova], forms: Sequence[Form]) -> None:
        super().__init__(source, analysis)
        self.forms, self.names = forms, tuple(form.name for form in forms)
        self.two_way = [form.two_way for form in forms]
        self.bounds = (0.0 if self.analysis.least_variance == 0 else -np.inf, 1.0)
        self.n_averaged = np.where([[form.unit == "k"] for form in forms], self.analysis.n_averaged, 1)
        errors = [model.error_variance(form.model == "A") for form, model in zip(forms, self.models, strict=True)]
        self.signal_weights = np.stack([model.subject_variance for model in self.models], 1)
        self.noise_weights = np.stack(errors, 1) / self.n_averaged
        self.signal, self.noise = self.signal_weights * self.squares, self.noise_weights * self.squares

    def _estimate(self) -> Array:
        return correlation(self.signal.sum(0), self.noise.sum(0), np.nan)

    def _gradient(self) -> Array:
        signal, noise = self.signal.sum(0), self.noise.sum(0)
        return np.asarray((noise * self.signal_weights - signal * self.noise_weights) / (signal + noise) ** 2)

    def default_method(self, clustered: bool) -> str:
        return super().default_method(clustered) if clustered or type(self.analysis) is Anova else "mls"

    def _limits(self, method: str, df: Array, tail: Array) -> Limits:
        low, high = (f_limits if method == "f" else mls_ratio_limits)(self.signal, self.noise, df, tail)
        return correlation(low, self.noise.sum(0), -np.inf), correlation(high, self.noise.sum(0), -np.inf)

    def p_value(self, sampling: Sampling) -> Array:
        df = self.effective_df(sampling.design_effect)
        p = scipy.special.fdtrc(df[SUBJECT], df[RESIDUAL], self._statistic)
        # The design effect is itself estimated, from the clusters.
        return np.asarray(
            p if sampling.df is None else np.maximum(p, scipy.special.stdtr(sampling.df, scipy.special.ndtri(p)))
        )

    @property
    def _statistic(self) -> Array:
        return np.asarray(self.squares[SUBJECT] / self.squares[RESIDUAL])

    def _why_undefined(self) -> Array:
        past_pole = "the raters disagree so much that the variance of their mean rating is estimated as 0 or less"
        flat = np.where(self.squares.any(0), "each rater gives every subject one rating", "the ratings do not vary")
        return np.where(self.noise.sum(0) > 0, past_pole, flat)

    def notes(self) -> Array:
        return np.where(self.noise.sum(0) == 0, NO_ERROR, self.analysis.note)

    def columns(self, sampling: Sampling, limits: Limits) -> Mapping[str, Any]:
        df = self.effective_df(sampling.design_effect)
        return {
            "statistic": self._statistic,
            "df1": np.where(df[SUBJECT] > 0, df[SUBJECT], np.nan),
            "df2": np.where(df[RESIDUAL] > 0, df[RESIDUAL], np.nan),
            "n_averaged": self.n_averaged,
            "shrout_fleiss": np.array([[form.shrout_fleiss] for form in self.forms], object),
            "description": np.array([[form.description] for form in self.forms], object),
        }


def correlation(signal: Array, noise: Array, past_pole: float) -> Array:
    """The signal's share of the total. A total of zero or less would flip its sign, and lift it above 1."""
    total = signal + noise
    return np.where(total <= ROUNDING * noise, past_pole, signal / total)
