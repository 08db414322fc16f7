"""How many subjects a study needs, found by applying the library's own intervals to the ratings it should expect."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import combinations
from math import comb

import numpy as np
import scipy

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.cells import Dense
from pandas_agreement.encoded.scale import Scale
from pandas_agreement.encoded.study import Study
from pandas_agreement.inference.estimator import Limits, Sampling
from pandas_agreement.limits import DENSE_TABLE
from pandas_agreement.statistics.kappa.chance_corrected import ChanceCorrected
from pandas_agreement.statistics.kappa.chance_models import FLEISS
from pandas_agreement.statistics.kappa.weights import from_level
from pandas_agreement.statistics.variance.icc import Form, correlation
from pandas_agreement.statistics.variance.mean_squares import MeanSquares, Square
from pandas_agreement.statistics.variance.variance_limits import f_limits

MOST_SUBJECTS = 10_000_000
_TRIED_AT_ONCE = 32


class Plan(ABC):
    """A study that is yet to be run. Methods take an array of numbers of subjects."""

    @abstractmethod
    def limits(self, n: Array, quantile: float | None = None) -> Limits:
        """The interval when the estimate comes out as expected, or else at this quantile of its distribution."""

    def subjects_for_width(self, width: float) -> int | None:
        return _fewest(lambda n: -np.subtract(*self.limits(n)) <= width)

    def subjects_for_power(self, power: float, null: float) -> int | None:
        """The lower limit clears `null` that often if it does so for an estimate that is that seldom undercut."""
        return _fewest(lambda n: self.limits(n, 1 - power)[0] > null)


class KappaPlan(Plan):
    """Each rater gives a subject's true category with probability √κ, and otherwise draws from the shares."""

    def __init__(self, expected: float, n_raters: int, shares: Array, confidence: float) -> None:
        size = len(shares)
        DENSE_TABLE.check(
            comb(n_raters + size - 1, size - 1) * size * _TRIED_AT_ONCE,
            "Listing every way to rate a subject",
            "Merge rare categories, or plan for fewer raters, which errs on the safe side.",
        )
        self.expected, self.shares, self.confidence = expected, shares, confidence
        dividers = np.array(list(combinations(range(n_raters + size - 1), size - 1)))
        self.counts = np.diff(dividers, prepend=-1, append=n_raters + size - 1).T - 1
        self.log_orders = scipy.special.gammaln(n_raters + 1) - scipy.special.gammaln(self.counts + 1).sum(0)
        self.scale = Scale(np.arange(size), None, "nominal")

    def limits(self, n: Array, quantile: float | None = None) -> Limits:
        fit = self._fit(n, np.full(len(n), self.expected))
        if quantile is not None:
            fit = self._fit(n, np.maximum(self.expected + scipy.special.ndtri(quantile) * fit.std_error()[0], 0))
        low, high = fit.interval("score", Sampling(self.confidence, fit.std_error()))
        return low.ravel(), np.minimum(high.ravel(), 1)

    def _fit(self, n: Array, kappa: Array) -> ChanceCorrected:
        """Fleiss' kappa on the expected number of subjects with each pattern of counts, in a group for each n."""
        skill = np.sqrt(kappa)[:, None, None]
        given_truth = skill * np.eye(len(self.shares)) + (1 - skill) * self.shares
        weight = n[:, None] * (self.shares @ np.exp(np.log(given_truth) @ self.counts + self.log_orders))
        group = np.arange(len(n)).repeat(weight.shape[1])
        study = Study(Dense.table(np.tile(self.counts, len(n))), self.scale, 0, weight.ravel(), group, len(n))
        return ChanceCorrected(study, FLEISS, from_level("nominal", self.scale))


class IccPlan(Plan):
    """Normal ratings, of whose error variance `rater_share` lies in the offsets of the study's raters."""

    def __init__(self, expected: float, n_raters: int, form: Form, rater_share: float, confidence: float) -> None:
        self.expected, self.n_raters, self.form, self.confidence = expected, n_raters, form, confidence
        self.n_averaged = n_raters if form.unit == "k" else 1
        self.offsets, self.error = (1 - expected) * self.n_averaged * np.array([rater_share, 1 - rater_share])

    def limits(self, n: Array, quantile: float | None = None) -> Limits:
        k, ones = self.n_raters, np.ones(len(n))
        residual = Square(self.error * ones, (n - self.form.two_way) * (k - 1))
        luck = ones if quantile is None else scipy.special.fdtri(n - 1, residual.df, quantile)
        subject = Square(luck * (k * self.expected + self.error), n - 1, k)
        rater = Square(n * self.offsets + self.error, (k - 1) * ones, n)
        model = MeanSquares(subject, rater, residual, Square(0 * ones, ones))
        noise = model.error_variance(self.form.model == "A") * model.value / self.n_averaged
        low, high = f_limits(model.subject_variance * model.value, noise, model.df, np.array((1 - self.confidence) / 2))
        return correlation(low, noise.sum(0), -np.inf), correlation(high, noise.sum(0), -np.inf)


def _fewest(enough: Callable[[Array], Array]) -> int | None:
    """The fewest subjects that are enough, by ever finer grids. None if no number is."""
    low, high = 2, MOST_SUBJECTS
    while True:
        n = np.unique(np.geomspace(low, high, _TRIED_AT_ONCE).round())
        passed = np.flatnonzero(enough(n))
        if not len(passed):
            return None
        low, high = int(n[passed[0] - 1]) + 1 if passed[0] else low, int(n[passed[0]])
        if low == high:
            return high
