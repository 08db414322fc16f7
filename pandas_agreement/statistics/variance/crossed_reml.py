"""REML for rating = mean + subject + rater + error, by average-information steps (Gilmour and others, 1995).

Subjects are eliminated in closed form, which leaves one linear system with a row for each rater.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from pandas_agreement.encoded.arrays import Array, sum_by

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


class Design:
    """Who rated whom. Subjects and raters are numbered from 0 without holes, and each subject has a frequency."""

    def __init__(self, subject: Array, rater: Array, frequency: Array) -> None:
        self.subject, self.rater, self.frequency, self.weight = subject, rater, frequency, frequency[subject]
        self.sizes, self.loads = np.bincount(subject).astype(float), np.bincount(rater, self.weight)
        shape = (len(self.sizes), len(self.loads))
        self._parts = np.array([0, shape[0], sum(shape)])
        self._part_weights = np.concatenate([frequency, np.ones(shape[1]), self.weight])
        self.incidence: Any
        if shape[0] * shape[1] <= 8 * len(subject) + 4096:
            self.incidence = np.zeros(shape)
            self.incidence[subject, rater] = 1
        else:
            from scipy.sparse import csr_array  # slow to import

            self.incidence = csr_array((np.ones(len(subject)), (subject, rater)), shape=shape)

    def fit(self, ratings: Array) -> Fit:
        variances = self._start(ratings)
        floor, previous, damping = _LEAST_ERROR * variances.sum(), np.zeros(3), 1.0
        variances[2] = max(variances[2], floor)
        for _ in range(_MOST_STEPS):
            score, information, offsets = self._derivatives(ratings, variances)
            if variances[2] < 10 * floor and score[2] < 0:
                # The model fits exactly, and what the information says of the error is rounding.
                information[2] = information[:, 2] = 0
            # A variance falls tenfold at most in a step, until it is small enough to try zero.
            lowest = np.where(variances > variances[2] / 20, variances / 10, 0)
            lowest[2] = max(lowest[2], floor)
            scale = variances + variances[2] / np.array([self.sizes.max(), self.loads.max(), np.inf])
            step = _best_step(score * scale, information * np.outer(scale, scale), (lowest - variances) / scale)
            if np.abs(step).max() < (1e-5 if variances[2] < 1e3 * floor else 1e-7):
                variances = variances + step * scale
                return Fit(np.where(variances < 1.01 * floor, 0, variances), offsets)
            # In small samples the information can be far from the curvature, and steps then swing to and fro.
            swing = float(step @ previous / (previous @ previous + 1e-300))
            damping = min(1.0, damping / (1 - min(swing, 0.5)))
            variances, previous = np.maximum(variances + damping * step * scale, lowest), step
        return Fit(np.full(3, np.nan), offsets)

    def _start(self, ratings: Array) -> Array:
        """Rough variances, from fitting subjects and raters in turn."""
        offsets = np.zeros(len(self.loads))
        for _ in range(3):
            means = self._by_subject(ratings - offsets[self.rater]) / self.sizes
            offsets = self._by_rater(ratings - means[self.subject]) / self.loads
        residual = ratings - means[self.subject] - offsets[self.rater]
        error = self.weight @ residual**2 / (self.frequency @ (self.sizes - 1))
        return np.array([self.frequency @ means**2 / self.frequency.sum(), offsets @ offsets / len(offsets), error])

    def _derivatives(self, ratings: Array, variances: Array) -> tuple[Array, Array, Array]:
        """Twice the score and the average information, and the raters' offsets."""
        error, (subjects, raters) = variances[2], variances[:2] / variances[2]
        kept = 1 / (1 + subjects * self.sizes)
        solve, traces = self._rater_system(subjects, raters, kept)

        def absorb(column: Array) -> tuple[Array, Array]:
            total = self._by_subject(column)
            mean = (total / self.sizes)[self.subject]
            return total * kept, column - mean + mean * kept[self.subject]

        def whiten(*columns: Array) -> Array:
            """The inverse covariance times each column: summed by subject, summed by rater, and as it is.

            The sums come from the solution, since adding up the terms would cancel when the error is small.
            """
            by_rater = solve(np.array([self._by_rater(absorb(column)[1]) for column in columns]).T).T
            rest = [absorb(column - raters * each[self.rater]) for column, each in zip(columns, by_rater, strict=True)]
            return np.array([np.concatenate([a, b, c]) for (a, c), b in zip(rest, by_rater, strict=True)])

        def products(left: Array, right: Array | int) -> Array:
            return np.add.reduceat(left * right * self._part_weights, self._parts, axis=-1)

        def project(whitened: Array) -> Array:
            return np.asarray(whitened - products(whitened, 1)[..., :1] * ones / precision)

        ones, residual = whiten(np.ones(len(ratings)), ratings)
        precision = products(ones, 1)[0]
        residual = project(residual)
        by_subject, by_rater, by_rating = np.split(residual, self._parts[1:])
        traces = traces - products(ones, ones)[:2] / precision
        traces = np.append(traces, self.weight.sum() - 1 - subjects * traces[0] - raters * traces[1])
        information = products(residual, project(whiten(by_subject[self.subject], by_rater[self.rater], by_rating)))
        score = products(residual, residual) / error**2 - traces / error
        return score, (np.tril(information) + np.tril(information, -1).T) / error**3, raters * by_rater

    def _rater_system(self, subjects: float, raters: float, kept: Array) -> tuple[Callable[[Array], Array], Array]:
        """A solver for I + raters × A, where A is the raters' information; and the slopes of the log determinant."""
        incidence, n_raters = self.incidence, len(self.loads)
        shrunk, slope = self.frequency * subjects * kept, self.frequency * kept**2
        solve: Callable[[Array], Array]
        if n_raters <= MOST_INVERTED:
            a, b = ((incidence.T * each) @ incidence + np.zeros((n_raters, n_raters)) for each in (shrunk, slope))
            a = np.diag(self.loads) - a
            inverse = np.linalg.inv(np.eye(n_raters) + raters * a)
            solve, trace_a, trace_b = inverse.__matmul__, np.vdot(inverse, a), np.vdot(inverse, b)
        else:
            diagonal = 1 + raters * (self.loads - incidence.T @ shrunk)

            def times_a(x: Array) -> Array:
                return np.asarray(self.loads[:, None] * x - incidence.T @ (shrunk[:, None] * (incidence @ x)))

            def solve(right: Array) -> Array:
                return _conjugate_gradients(lambda x: x + raters * times_a(x), diagonal[:, None], right)

            probes = np.random.default_rng(0).choice([-1.0, 1.0], (n_raters, _N_PROBES)) / np.sqrt(_N_PROBES)
            # Scaling by the diagonal keeps busy raters from swamping the probes of the others.
            root = np.sqrt(diagonal)[:, None]
            solved, probes = solve(probes * root), probes / root
            trace_a = np.vdot(solved, times_a(probes))
            trace_b = np.vdot(incidence @ solved, slope[:, None] * (incidence @ probes))
        return solve, np.array([self.frequency @ (self.sizes * kept) - raters * trace_b, trace_a])

    def _by_subject(self, values: Array) -> Array:
        return sum_by(self.subject, values, len(self.sizes))

    def _by_rater(self, values: Array) -> Array:
        return sum_by(self.rater, values * self.weight, len(self.loads))


def _best_step(score: Array, information: Array, lowest: Array) -> Array:
    """The top of the quadratic model with no step below its lowest: the set of bounds at which none pulls away."""
    information = information + 1e-9 * np.eye(3)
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
