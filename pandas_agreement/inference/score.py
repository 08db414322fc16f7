"""The score interval for a ratio of sums over subjects, ρ = Σx / Σy, where x measures disagreement.

As in Wilson's interval, a value ρ is kept if the estimate lies within z standard errors of it, with the standard error
taken at ρ and not at the estimate. The population with ratio ρ is the sample mixed with perfect ratings (for less
disagreement than observed) or with chance ratings (for more). docs/intervals.md has the derivation.
"""

from __future__ import annotations

from abc import abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.inference.estimator import Estimator, Limits, Sampling


class Population(NamedTuple):
    """A population of terms: its ratio, and the second moments of r = x − ratio·y and of y, both in units of E y."""

    ratio: Array | float
    rr: Array | float
    ry: Array | float
    yy: Array | float

    @classmethod
    def perfect(cls, yy: Array | float) -> Population:
        return cls(0.0, 0.0, 0.0, yy)


class Populations(NamedTuple):
    sample: Population
    chance: Population
    perfect: Population


class RatioEstimator(Estimator):
    """An estimate 1 − ρ, with the score interval and the test that goes with it."""

    methods = ("score", "wald")
    n: Array
    """The number of subjects that the populations' moments are means over."""

    @property
    @abstractmethod
    def populations(self) -> Populations: ...

    @abstractmethod
    def terms(self) -> tuple[Array, Array]:
        """Each subject's r = x − ρ̂y and y, in units of the mean y of its group."""

    @cached_property
    def _subject_terms(self) -> tuple[Array, Array]:
        return self.terms()

    def _influence(self) -> Array:
        return np.asarray(self._subject_terms[0] * (-1 / self.n)[self.study.subject_group])[None]

    def fallback_influence(self) -> Array:
        return np.asarray((self._subject_terms[1] - 1) / self.n[self.study.subject_group])[None]

    def std_error(self) -> Array:
        return np.asarray(np.sqrt(self.populations.sample.rr / np.where(self.n > 1, self.n - 1, np.nan)))[None]

    def interval(self, method: str, sampling: Sampling) -> Limits:
        if method == "wald":
            return super().interval(method, sampling)
        return score_limits(*self.populations, self.n, sampling)

    def p_value(self, sampling: Sampling) -> Array:
        return chance_test(self.estimate, self.populations.chance, self.n, sampling)


def chance_test(estimate: Array, chance: Population, n: Array, sampling: Sampling) -> Array:
    """The two-sided p-value of an agreement that is 0 by chance. Where chance leaves it no freedom, that is 1."""
    return sampling.two_sided(np.where(chance.rr < 1e-14, 0 * estimate, estimate / np.sqrt(chance.rr / n)))


def score_limits(sample: Population, chance: Population, perfect: Population, n: Array, sampling: Sampling) -> Limits:
    """Limits for the agreement, 1 − ρ, from n subjects."""
    precision = n / sampling.design_effect / sampling.critical() ** 2
    ends = np.empty((4, 2, *np.broadcast(precision, sample.ratio, sample.rr).shape))
    for moment, worse, better in zip(ends, chance, perfect, strict=True):
        moment[0], moment[1] = worse, better
    end = Population(*ends)
    step = np.asarray(end.ratio - sample.ratio)
    cubic = _excess(sample, end, step, precision)
    # From chance agreement on down, the variance is held at its value under chance.
    beyond = np.asarray(sum(cubic) <= 0)
    beyond[0] |= step[0] <= 0
    reach = np.where(beyond, np.sqrt(end.rr / precision), np.abs(step) * _root(cubic, beyond))
    least = _allow_for_few_disagreements(sample.ratio, sample.ratio - reach[1], sampling.confidence)
    return 1 - sample.ratio - reach[0], 1 - np.fmin(least, _allow_for_skewed_spread(sample, n, sampling))


def _allow_for_skewed_spread(sample: Population, n: Array, sampling: Sampling) -> Array:
    """The lower Wald limit for ρ raised to a power: the share of its error that comes from y.

    It lies beyond the score limit where few subjects make up most of y, as with the variance of measurements.
    """
    margin = sampling.critical() * np.sqrt(sample.rr * sampling.design_effect / (n - 1)) / sample.ratio
    power = np.minimum(np.maximum(-sample.ry * sample.ratio / sample.rr, 1e-3), 1)
    return np.asarray(sample.ratio * np.maximum(1 - power * margin, 0) ** (1 / power))


def _allow_for_few_disagreements(ratio: Array | float, least: Array, confidence: float) -> Array:
    """Lower the limit `least` to the Poisson one where it rests on few disagreements (Brown and others, 2001).

    Their effective number is the Poisson count whose score limit is the same fraction of it.
    """
    fraction = least / ratio
    count = scipy.special.ndtri((1 + confidence) / 2) ** 2 * fraction / (1 - fraction) ** 2
    # The quantile is slow, so it is found only where it is the lower.
    lower = scipy.special.gammainc(count, fraction * count) > 1 - confidence
    if np.count_nonzero(lower):
        fraction[lower] = scipy.special.gammaincinv(count[lower], 1 - confidence) / count[lower]
    return np.where(lower, ratio * fraction, least)


def _excess(sample: Population, end: Population, step: Array, precision: Array) -> tuple[Array, ...]:
    """Coefficients, from the constant up, of precision·(ρ − ρ̂)² − Var_ρ in the share t of `end` in the mixture."""
    square = step * step
    own = (sample.rr, step * (-2 * sample.ry), square * sample.yy)
    first, second = step * end.ry, square * end.yy
    both = first + second
    mixed = (end.rr + first + both, -2 * both, second)
    return (
        np.asarray(-own[0]),
        own[0] - own[1] - mixed[0],
        precision * square + own[1] - own[2] - mixed[1],
        own[2] - mixed[2],
    )


def _root(cubic: tuple[Array, ...], skip: Array) -> Array:
    """Where a cubic rises through 0 between 0 and 1, by Newton's method kept inside a shrinking bracket."""
    c0, c1, c2, c3 = cubic
    low: Array | float = 0.0
    high: Array | float = 1.0
    tolerance = np.where(skip, np.inf, 1e-7)
    guess = (np.sqrt(c1 * c1 - 4 * c0 * c2) - c1) / (2 * c2)
    for _ in range(60):
        t = np.where((guess >= low) & (guess <= high), guess, (low + high) / 2)
        inner = c3 * t + c2
        value = (inner * t + c1) * t + c0
        move = value / ((c3 * t + inner + inner) * t + c1)
        guess = t - move
        if not np.count_nonzero(np.abs(move) > tolerance * t):
            break
        high = np.where(value > 0, t, high)
        low = np.where(value > 0, low, t)
    return np.where(np.isfinite(move), guess, t)
