"""Ratings as subject + rater + error, summed up in the mean squares that every ICC and variance is made of.

A rater's replicates of a subject enter as their mean, and their spread as a mean square of its own (the analysis of
unweighted means), so equal and unequal replicates take one path.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pandas_agreement.encoded.arrays import Array, Totals, distinct, sum_by
from pandas_agreement.encoded.numbers import Extent, centred
from pandas_agreement.encoded.study import Source, Study, in_memory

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
        self.unit = extent.span
        self.readings = centred(source, extent, self.unit)
        self.ratings = self.readings.map(_replicate_means) if source.replicated else self.readings

    @cached_property
    def one_way(self) -> MeanSquares:
        n, k, between, within = self._sums
        subject = Square(between / (n - 1), n - 1, k)
        return MeanSquares.without_raters(subject, Square(within / (n * (k - 1)), n * (k - 1)), self._repeat)

    @cached_property
    def two_way(self) -> MeanSquares:
        n, k, _, within = self._sums
        key, total = self._rater_totals
        group = key // self.ratings.n_raters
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

    def influence(self, two_way: bool) -> Array:
        """(4, subjects): each subject's part in the error of each mean square, given these raters."""
        study = in_memory(self.ratings, "This calculation")
        cells, group, squares = study.cells, study.subject_group, self.two_way if two_way else self.one_way
        terms = np.zeros((4, study.n_subjects))
        if two_way:
            offset, leverage = self._rater_offsets(study)
            study = study.with_values(cells.entry - offset)
        mean, within = subject_moments(study)
        if two_way:
            moved = cells.by_subject(offset * leverage * (study.cells.entry - cells.spread(mean)))
            terms[RATER] = 2 * (moved - study.mean(moved)[group]) / squares.rater.df[group]
        between = squares.of(squares.subject_variance)[group]
        precision = np.nan_to_num(1 / (between + squares.residual.value[group] / cells.sizes), posinf=1)
        deviation = precision * (mean - (study.sum(precision * mean) / study.sum(precision))[group])
        terms[SUBJECT] = _ratio_influence(study, deviation**2, precision, squares.subject.value)
        terms[RESIDUAL] = _ratio_influence(study, within, cells.sizes - 1, squares.residual.value)
        if self.readings.replicated:
            spread, df, _ = _replicate_sums(in_memory(self.readings, "This calculation"))
            terms[REPEAT] = _ratio_influence(study, spread, df, squares.repeat.value)
        return terms

    def _rater_offsets(self, study: Study) -> tuple[Array, Array | float]:
        """For each cell, its rater's offset, and the rater's weight in the mean square per rating given."""
        key, total = self._rater_totals
        return at_raters(study, key, np.nan_to_num(total / study.group_sizes[key // study.n_raters])), 1.0

    @cached_property
    def _sums(self) -> tuple[Array, Array, Array, Array]:
        """Subjects, ratings a subject, and the sums of squares between and within subjects."""

        def sums(study: Study) -> Array:
            sizes, (mean, within) = study.cells.sizes, subject_moments(study)
            total = sizes * mean
            return np.array([study.group_sizes, *map(study.sum, (sizes, total, total * mean, within))])

        n, n_ratings, total, squares, within = self.ratings.total(sums)
        floor = ROUNDING * (squares + within)
        between = _unless_rounding(squares - total**2 / n_ratings, squares + floor)
        return n, n_ratings / n, between, _unless_rounding(within, floor)

    @cached_property
    def _rater_totals(self) -> Totals:
        def sums(study: Study) -> Totals:
            used, place = distinct(study.cell_group_rater, study.n_groups * study.n_raters)
            return Totals(used, study.sum_cells(place, study.cells.entry, len(used)))

        return self.ratings.total(sums, Totals.merge)

    @cached_property
    def _repeat(self) -> Square:
        if not self.readings.replicated:
            return Square(np.zeros(self.readings.n_groups), np.ones(self.readings.n_groups))
        spread, df, shares = self.readings.total(lambda study: study.sum(_replicate_sums(study)))
        n, k, between, within = self._sums
        spread = _unless_rounding(spread, ROUNDING * (between + within))
        return Square(spread / np.maximum(df, 1), np.maximum(df, 1), np.where(df > 0, shares / (n * k), 1))


def subject_moments(study: Study) -> tuple[Array, Array]:
    """Each subject's mean, and its sum of squares about that."""
    cells = study.cells
    mean = cells.by_subject(cells.entry) / cells.sizes
    deviation = cells.entry - cells.spread(mean)
    return mean, cells.by_subject(np.square(deviation, out=deviation))


def at_raters(study: Study, key: Array, values: Array) -> Array:
    """For each cell, the value under the key of its group and rater, or 0 if that is not among the sorted keys."""
    place = key.searchsorted(study.cell_group_rater)
    return np.where(np.append(key, -1)[place] == study.cell_group_rater, np.append(values, 0)[place], 0)


def _unless_rounding(squares: Array, beside: Array) -> Array:
    return np.where(squares <= ROUNDING * beside, 0.0, squares)


def _ratio_influence(study: Study, above: Array, below: Array, ratio: Array) -> Array:
    """The influence on a ratio that is proportional to the sum of `above` over the sum of `below`."""
    group = study.subject_group
    return np.nan_to_num(ratio[group] * (above / study.sum(above)[group] - below / study.sum(below)[group]))


def _replicate_means(study: Study) -> Study:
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
