"""REML for rating = mean + subject + rater + error, by average-information steps (Gilmour and others, 1995).

Subjects are eliminated in closed form, which leaves one linear system with a row for each rater.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.statistics.variance.crossed_design import Design

# Up to this many raters their system is inverted. Past it, conjugate gradients solve it, and fixed random probes
# estimate its traces, with an error of about a hundredth of the estimates' standard error.
MOST_INVERTED = 1200
_N_PROBES = 24
_MOST_STEPS = 300
# An error variance this small beside the total is zero, as far as the arithmetic can tell.
_LEAST_ERROR = 1e-10


class Fit(NamedTuple):
    variances: Array
    """Of subjects, raters and error. NaN if the steps did not settle."""
    offsets: Array
    """The prediction of each rater's effect."""


def fit(design: Design) -> Fit:
    variances = _start(design)
    floor, previous, damping = _LEAST_ERROR * variances.sum(), np.zeros(3), 1.0
    variances[2] = max(variances[2], floor)
    likelihood = _Likelihood(design)
    for _ in range(_MOST_STEPS):
        score, information, offsets = likelihood.derivatives(variances)
        if variances[2] < 10 * floor and score[2] < 0:
            # The model fits exactly, and what the information says of the error is rounding.
            information[2] = information[:, 2] = 0
        # A variance falls tenfold at most in a step, until it is small enough to try zero.
        lowest = np.where(variances > variances[2] / 20, variances / 10, 0)
        lowest[2] = max(lowest[2], floor)
        scale = variances + variances[2] / np.array([design.sizes.max(), design.loads.max(), np.inf])
        step = _best_step(score * scale, information * np.outer(scale, scale), (lowest - variances) / scale)
        if np.abs(step).max() < (1e-5 if variances[2] < 1e3 * floor else 1e-7):
            variances = variances + step * scale
            return Fit(np.where(variances < 1.01 * floor, 0, variances), offsets)
        # In small samples the information can be far from the curvature, and steps then swing to and fro.
        swing = float(step @ previous / (previous @ previous + 1e-300))
        damping = min(1.0, damping / (1 - min(swing, 0.5)))
        variances, previous = np.maximum(variances + damping * step * scale, lowest), step
    return Fit(np.full(3, np.nan), offsets)


def _start(design: Design) -> Array:
    """Rough variances, from fitting subjects and raters in turn."""
    offsets, left = np.zeros(len(design.loads)), design.leanings
    for _ in range(3):
        offsets = offsets + left / design.loads
        left = design.leanings - design.loads * offsets + design.between(np.append(offsets, 0)).sum(0)[:-1]
    residual = np.append(-offsets, 1)
    subjects = design.between(residual) @ residual @ (1 / design.sizes) / design.counts.sum()
    error = (design.within - offsets @ (design.leanings + left)) / (design.counts @ (design.sizes - 1))
    return np.maximum([subjects, offsets @ offsets / len(offsets), error], 0)


class _Likelihood:
    """In units of the error variance, the inverse covariance without raters keeps all that lies within a subject, and
    a share `kept` of its mean. Every vector that is needed is X times some coefficients, so weighted by size.
    """

    def __init__(self, design: Design) -> None:
        self.design, n_raters = design, len(design.loads)
        self._ones = design.between(np.append(np.ones(n_raters), 0))[:, :-1]
        self._ratings = design.between(np.append(np.zeros(n_raters), 1))[:, :-1]

    def derivatives(self, variances: Array) -> tuple[Array, Array, Array]:
        """Twice the score and the average information, and the raters' offsets."""
        design, error, (subjects, raters) = self.design, variances[2], variances[:2] / variances[2]
        kept = 1 / (1 + subjects * design.sizes)
        summed, lost = design.sizes * kept, subjects * design.sizes * kept
        solve, traces = self._rater_system(raters, lost, summed * kept)
        traces[0] += design.counts @ summed

        # The inverse covariance times a constant and times the residuals, summed by rater.
        ones, ratings, rest = solve(
            kept @ self._ones, design.leanings + kept @ self._ratings, np.ones(len(design.loads))
        )
        precision = ones.sum()
        mean = ratings.sum() / precision
        by_rater = ratings - mean * ones
        residual, rest = np.append(-mean - raters * by_rater, 1), np.append(rest, 0)

        moved, between = design.between(np.append(by_rater, 0))[:, :-1], design.between(residual)
        spread = design.loads * by_rater - moved.sum(0)
        within = design.within - raters * by_rater @ (2 * design.leanings - raters * spread)
        within, squares = max(within, 0), np.maximum(between @ residual, 0)
        score = np.array([summed * kept @ squares, by_rater @ by_rater, within + kept**2 @ squares])
        traces -= np.array([summed * kept @ (design.between(rest) @ rest), ones @ ones]) / precision
        traces = np.append(traces, design.loads.sum() - 1 - subjects * traces[0] - raters * traces[1])

        # The same for each variance's slope of the covariance times the whitened residuals.
        slopes = np.array(
            [summed * kept @ between[:, :-1], spread + kept @ moved, by_rater - lost * kept @ between[:, :-1]]
        )
        solved, filters = solve(*slopes), np.array([summed, 0 * kept, kept])
        information = (filters * kept * squares) @ filters.T - raters * slopes @ solved.T
        information[2, 2] += within
        # Taken from the solution, the raters' row does not cancel when the error is small.
        information[1] = information[:, 1] = solved @ by_rater
        information -= np.outer(solved.sum(1), solved.sum(1)) / precision
        return score / error**2 - traces / error, (information + information.T) / (2 * error**3), raters * by_rater

    def _rater_system(self, raters: float, lost: Array, slope: Array) -> tuple[Callable[..., Array], Array]:
        """A solver for I + raters × A, where A is the raters' information; and the slopes of its log determinant."""
        design, n_raters = self.design, len(self.design.loads)
        solve: Callable[[Array], Array]
        if n_raters <= MOST_INVERTED:
            a = np.diag(design.loads) - design.combined(lost)
            inverse = np.linalg.inv(np.eye(n_raters) + raters * a)
            solve, trace_a, trace_b = inverse.__matmul__, np.vdot(inverse, a), np.vdot(inverse, design.combined(slope))
        else:
            diagonal = 1 + raters * (design.loads - lost / design.sizes @ self._ones)

            def times_a(x: Array) -> Array:
                return np.asarray(design.loads[:, None] * x - design.times(lost, x))

            def solve(right: Array) -> Array:
                return _conjugate_gradients(lambda x: x + raters * times_a(x), diagonal[:, None], right)

            probes = np.random.default_rng(0).choice([-1.0, 1.0], (n_raters, _N_PROBES)) / np.sqrt(_N_PROBES)
            # Scaling by the diagonal keeps busy raters from swamping the probes of the others.
            root = np.sqrt(diagonal)[:, None]
            solved, probes = solve(probes * root), probes / root
            trace_a, trace_b = np.vdot(solved, times_a(probes)), np.vdot(solved, design.times(slope, probes))
        traces = np.array([-raters * trace_b, trace_a])
        return lambda *vectors: solve(np.array(vectors).T).T, traces


def _best_step(score: Array, information: Array, lowest: Array) -> Array:
    """The top of the quadratic model with no step below its lowest: the set of bounds at which none pulls away."""
    # Near an exact fit, rounding can leave the information with a negative direction.
    information = information + (1e-9 - 2 * min(np.linalg.eigvalsh(np.nan_to_num(information))[0], 0)) * np.eye(3)
    for bounds in product([False, True], repeat=3):
        bound = np.array(bounds)
        step = np.linalg.solve(np.where(bound[:, None], np.eye(3), information), np.where(bound, lowest, score))
        if np.where(bound, score <= information @ step + 1e-9, step >= lowest).all():
            break
    return np.asarray(step)


def _conjugate_gradients(times: Callable[[Array], Array], diagonal: Array, right: Array) -> Array:
    """Solve a positive definite system for all columns at once."""
    solution, residual, direction = np.zeros(right.shape), right.copy(), right / diagonal
    size = np.einsum("ij,ij->j", residual, direction)
    enough = 1e-20 * size
    for _ in range(10 * len(right)):
        if not (size > enough).any():
            break
        image = times(direction)
        length = np.nan_to_num(size / np.einsum("ij,ij->j", direction, image))
        solution += length * direction
        residual -= length * image
        scaled = residual / diagonal
        before, size = size, np.einsum("ij,ij->j", residual, scaled)
        direction = scaled + np.nan_to_num(size / before) * direction
    return solution
