"""Confidence limits for sums and ratios of independent mean squares. Arrays have a term on their first axis."""

from __future__ import annotations

import numpy as np
import scipy

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.inference.estimator import Limits
from pandas_agreement.statistics.variance.mean_squares import RATER, REPEAT, RESIDUAL, SUBJECT


def f_limits(signal: Array, noise: Array, df: Array, tail: Array) -> Limits:
    """The subject variance at either limit of its ratio to the noise (McGraw and Wong, 1996).

    The subjects' mean square is set against all other terms, on Satterthwaite's degrees of freedom. That is exact
    when the residual is the only other term.
    """
    others = (signal.sum(0) * noise - noise.sum(0) * signal)[SUBJECT + 1 :]
    pooled = others.sum(0) ** 2 / (others**2 / df[SUBJECT + 1 :]).sum(0)
    pooled = np.where((pooled > 0) & (noise[RATER] + noise[REPEAT] > 0), pooled, df[RESIDUAL])
    low, high = (
        np.where(signal[SUBJECT] > 0, signal[SUBJECT] / by_runs(scipy.special.fdtri, df[SUBJECT], pooled, level), 0)
        + signal[RESIDUAL]
        for level in (1 - tail, tail)
    )
    return low, high


def mls_limits(terms: Array, df: Array, tail: Array) -> Limits:
    """The modified large-sample limits of a sum of terms of either sign (Ting and others, 1990)."""
    margins = _Margins(df, tail)
    low, high = (np.sqrt(_form(terms, margins.matrix(side * terms > 0), terms).clip(0)) for side in (1, -1))
    return terms.sum(0) - low, terms.sum(0) + high


def mls_ratio_limits(signal: Array, noise: Array, df: Array, tail: Array) -> Limits:
    """The subject variance at either limit of its ratio θ to the noise: where a limit of signal - θ noise is zero.

    Once the sign of θ is known, so is the sign of each term, and θ solves a quadratic.
    """
    margins, found = _Margins(df, tail), []
    for side, limit in zip((1, -1), mls_limits(signal, df, tail), strict=True):
        positive = np.where(signal == 0, limit < 0, signal > 0)
        positive[SUBJECT], positive[RESIDUAL] = True, False
        matrix = 1 - margins.matrix(positive == (side > 0))
        a, b, c = _form(noise, matrix, noise), _form(signal, matrix, noise), _form(signal, matrix, signal)
        ratio = c / (b + side * np.sqrt((b**2 - a * c).clip(0)))
        found.append(np.where(noise.sum(0) > 0, np.nan_to_num(ratio) * noise.sum(0), signal.sum(0)))
    # No ratio is lower than the one at which the subjects' mean square is zero.
    return np.maximum(found[0], signal[RESIDUAL]), found[1]


class _Margins:
    """The squared distance from a sum down to its lower limit, as a quadratic form in its terms."""

    def __init__(self, df: Array, tail: Array) -> None:
        self.down = (1 - df / by_runs(scipy.special.chdtri, df, tail)) ** 2
        self.up = (df / by_runs(scipy.special.chdtri, df, 1 - tail) - 1) ** 2
        f = by_runs(scipy.special.fdtri, df[:, None], df, 1 - tail)
        self.cross = ((f - 1) ** 2 - self.down[:, None] * f**2 - self.up) / f

    def matrix(self, positive: Array) -> Array:
        half = np.where(positive[:, None] & ~positive, -self.cross / 2, 0)
        matrix, each = half + half.swapaxes(0, 1), np.arange(len(half))
        matrix[each, each] = np.where(positive, self.down, self.up)
        return np.asarray(matrix)


def by_runs(quantile: np.ufunc, *arguments: Array) -> Array:
    """Quantiles are slow and neighbouring groups mostly share them, so take one for each run of equal arguments."""
    shaped = np.array(np.broadcast_arrays(*arguments))
    flat = shaped.reshape(len(shaped), -1)
    new = np.ones(flat.shape[1], bool)
    new[1:] = (flat[:, 1:] != flat[:, :-1]).any(0)
    return np.asarray(quantile(*flat[:, new])[new.cumsum() - 1].reshape(shaped.shape[1:]))


def _form(left: Array, matrix: Array, right: Array) -> Array:
    return np.asarray(np.einsum("i...,ij...,j...->...", left, matrix, right))
