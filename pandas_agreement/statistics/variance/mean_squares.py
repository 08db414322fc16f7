"""Ratings as subject + rater + error, summed up in the mean squares that every ICC and variance is made of.

A rater's replicates of a subject enter as their mean, and their spread as a mean square of its own (the analysis of
unweighted means), so equal and unequal replicates take one path.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pandas_agreement.encoded.arrays import Array, Totals, fits_table, sum_by
from pandas_agreement.encoded.numbers import Extent, centring
from pandas_agreement.encoded.study import Source, Study

SUBJECT, RATER, RESIDUAL, REPEAT = range(4)

# A difference this small beside its terms is rounding error, and so is a sum of squares this small when squared.
ROUNDING = 1e-13


class Square(NamedTuple):
    """A mean square by group, its degrees of freedom, and the multiple of its own variance that it estimates."""

    value: Array
    df: Array
    multiple: Array | float = 1.0


@dataclass(frozen=True, eq=False)
class MeanSquares:
    """One model's mean squares. A variance is given as (4, groups) coefficients: `of` turns those into its estimate."""

    subject: Square
    rater: Square
    residual: Square
    repeat: Square
    """Its multiple is the share of the variance between replicates that is left in their mean."""

    @classmethod
    def without_raters(cls, subject: Square, within: Square, repeat: Square) -> MeanSquares:
        return cls(subject, Square(np.zeros_like(within.df), np.ones_like(within.df), np.inf), within, repeat)

    @cached_property
    def value(self) -> Array:
        return np.array([self.subject.value, self.rater.value, self.residual.value, self.repeat.value])

    @cached_property
    def df(self) -> Array:
        return np.array([self.subject.df, self.rater.df, self.residual.df, self.repeat.df])

    def of(self, coefficients: Array) -> Array:
        return np.asarray((coefficients * self.value).sum(0))

    @property
    def subject_variance(self) -> Array:
        return np.asarray((self._only(SUBJECT) - self._only(RESIDUAL)) / self.subject.multiple)

    @property
    def rater_variance(self) -> Array:
        return np.asarray((self._only(RATER) - self._only(RESIDUAL)) / self.rater.multiple)

    @property
    def repeat_variance(self) -> Array:
        """Between one rater's readings of one subject. NaN in a group that has no replicates."""
        return np.where(self.repeat.multiple < 1, self._only(REPEAT), np.nan)

    @property
    def interaction_variance(self) -> Array:
        return np.asarray(self._only(RESIDUAL) - self.repeat.multiple * self.repeat_variance)

    def error_variance(self, absolute: bool) -> Array:
        """Of a single reading; if `absolute`, with the raters' offsets counted as error."""
        error = self._only(RESIDUAL) + (1 - self.repeat.multiple) * self._only(REPEAT)
        return np.asarray(error + self.rater_variance if absolute else error)

    def _only(self, term: int) -> Array:
        coefficients = np.zeros(self.value.shape)
        coefficients[term] = 1
        return coefficients


class Anova:
    """Mean squares from additive sums: one-way for equally many ratings, two-way for every rater on every subject."""

    least_variance = -np.inf
    note = ""

    def __init__(self, source: Source) -> None:
        extent = Extent.of(source)
        self.source, self.unit = source, extent.span
        # Each block is centred as it is needed, which spares a copy of all the ratings.
        self._readings = centring(extent, self.unit)

    def _ratings(self, study: Study) -> Study:
        return replicate_means(self._readings(study))

    @cached_property
    def one_way(self) -> MeanSquares:
        n, k, between, within = self._sums
        subject = Square(between / (n - 1), n - 1, k)
        return MeanSquares.without_raters(subject, Square(within / (n * (k - 1)), n * (k - 1)), self._repeat)

    @cached_property
    def two_way(self) -> MeanSquares:
        n, k, _, within = self._sums
        key, total = self._totals[1]
        group = key // self.source.n_raters
        raters = sum_by(group, total**2, len(n)) / n - sum_by(group, total, len(n)) ** 2 / (n * k)
        raters, df = np.clip(raters, 0, within), (n - 1) * (k - 1)
        residual = Square(_unless_rounding(within - raters, within) / df, df)
        return MeanSquares(self.one_way.subject, Square(raters / (k - 1), k - 1, n), residual, self._repeat)

    @property
    def n_averaged(self) -> Array:
        """The number of ratings in a subject's mean."""
        return self._sums[1]

    def why_undefined(self, two_way: bool) -> Array:
        return np.where(self._sums[0] < 2, "at least two subjects are needed", "")

    def influence(self, two_way: bool) -> Callable[[Study], Array]:
        """For any part of the subjects, (4, subjects): each one's part in the error of each mean square."""
        squares = self.two_way if two_way else self.one_way
        between = squares.of(squares.subject_variance)

        def own(part: Study) -> _Subjects:
            readings = self._readings(part)
            study, group = replicate_means(readings), part.subject_group
            cells, moved = study.cells, np.zeros(study.n_subjects)
            if two_way:
                offset, leverage = self._rater_offsets(study)
                study = study.with_values(cells.entry - offset)
            mean, within = subject_moments(study)
            if two_way:
                moved = cells.by_subject(offset * leverage * (study.cells.entry - cells.spread(mean)))
            precision = np.nan_to_num(1 / (between[group] + squares.residual.value[group] / cells.sizes), posinf=1)
            spread, df = _replicate_sums(readings)[:2] if readings.replicated else np.zeros((2, 1))
            return _Subjects(mean, precision, moved, within, cells.sizes - 1, spread, df)

        def sums(part: Study) -> Array:
            mean, precision, *rest = own(part)
            weighted = precision * mean
            return np.array(
                [*map(part.sum, (weighted, precision, *rest, precision**2, precision * weighted, weighted**2))]
            )

        *totals, second, cross, raw = self.source.total(sums)
        total = _Subjects(*totals)
        centre = total.mean / total.precision
        scatter = _unless_rounding(raw - centre * (2 * cross - centre * second), raw)

        def terms(part: Study) -> Array:
            each, group = own(part), part.subject_group

            def of_ratio(term: int, above: Array, all_above: Array, below: Array, all_below: Array) -> Array:
                up, down = (np.where(all_above > 0, squares.value[term] / sum_, 0) for sum_ in (all_above, all_below))
                return np.asarray(above * up[group] - below * down[group])

            deviation, found = each.precision * (each.mean - centre[group]), np.empty((4, part.n_subjects))
            found[SUBJECT] = of_ratio(SUBJECT, deviation**2, scatter, each.precision, total.precision)
            found[RATER] = (each.moved - (total.moved / self._sums[0])[group]) * (2 / squares.rater.df)[group]
            found[RESIDUAL] = of_ratio(RESIDUAL, each.within, total.within, each.df, total.df)
            found[REPEAT] = of_ratio(REPEAT, each.spread, total.spread, each.repeats, total.repeats)
            return found

        return terms

    def _rater_offsets(self, study: Study) -> tuple[Array, Array | float]:
        """For each cell, its rater's offset, and the rater's weight in the mean square per rating given."""
        key, total = self._totals[1]
        return at_raters(study, key, np.nan_to_num(total / self._sums[0][key // study.n_raters])), 1.0

    @cached_property
    def _totals(self) -> tuple[Array, Totals]:
        """Sums over subjects, and each rater's sum of ratings."""

        def sums(part: Study) -> tuple[Array, Totals]:
            readings = self._readings(part)
            study = replicate_means(readings)
            sizes, (mean, within) = study.cells.brief_sizes, subject_moments(study)
            total = sizes * mean
            repeats = _replicate_sums(readings) if readings.replicated else ()
            by_subject = np.array([study.group_sizes, *map(study.sum, (sizes, total, total * mean, within, *repeats))])
            return by_subject, study.sum_by_rater(study.cells.entry)

        return self.source.total(sums, lambda a, b: (a[0] + b[0], a[1].merge(b[1])))

    @cached_property
    def _sums(self) -> tuple[Array, Array, Array, Array]:
        """Subjects, ratings a subject, and the sums of squares between and within subjects."""
        n, n_ratings, total, squares, within = self._totals[0][:5]
        floor = ROUNDING * (squares + within)
        between = _unless_rounding(squares - total**2 / n_ratings, squares + floor)
        return n, n_ratings / n, between, _unless_rounding(within, floor)

    @cached_property
    def _repeat(self) -> Square:
        if not self.source.replicated:
            return Square(np.zeros(self.source.n_groups), np.ones(self.source.n_groups))
        (spread, df, shares), (n, k, between, within) = self._totals[0][5:], self._sums
        spread = _unless_rounding(spread, ROUNDING * (between + within))
        return Square(spread / np.maximum(df, 1), np.maximum(df, 1), np.where(df > 0, shares / (n * k), 1))


class _Subjects(NamedTuple):
    """What each subject brings to the mean squares, given these raters."""

    mean: Array
    precision: Array
    moved: Array
    within: Array
    df: Array
    spread: Array
    repeats: Array


def subject_moments(study: Study) -> tuple[Array, Array]:
    """Each subject's mean, and its sum of squares about that."""
    cells = study.cells
    mean = cells.by_subject(cells.entry) / cells.brief_sizes
    deviation = cells.entry - cells.spread(mean)
    return mean, cells.by_subject(np.square(deviation, out=deviation))


def at_raters(study: Study, key: Array, values: Array) -> Array:
    """For each cell, the value under the key of its group and rater, or 0 if that is not among the sorted keys."""
    if fits_table(space := study.n_groups * study.n_raters, study.cells.n_cells):
        return sum_by(key, values, space).take(study.cell_group_rater)
    place = key.searchsorted(study.cell_group_rater)
    return np.where(np.append(key, -1)[place] == study.cell_group_rater, np.append(values, 0)[place], 0)


def _unless_rounding(squares: Array, beside: Array) -> Array:
    return np.where(squares <= ROUNDING * beside, 0.0, squares)


def replicate_means(study: Study) -> Study:
    if not study.replicated:
        return study
    cells = study.cells.listed()
    readings, subject = cells.readings()
    means = cells.pick(readings.starts[:-1], subject, study.n_subjects)
    return study.with_cells(replace(means, entry=readings.by_subject(readings.entry), count=None), replicated=False)


def _replicate_sums(study: Study) -> Array:
    """(3, subjects): the sum of squares among replicates, its degrees of freedom, and the sum of 1 / replicates."""
    readings, subject = study.cells.listed().readings()
    readings = replace(readings, count=None)
    _, spread = subject_moments(study.with_cells(readings))
    terms = (spread, readings.sizes - 1, 1 / readings.sizes)
    return np.array([sum_by(subject, term, study.n_subjects) for term in terms])
