"""Variance components of a design with gaps, by restricted maximum likelihood (REML).

They are handed on as the mean squares that they would lead one to expect, on the design's own degrees of freedom
(Henderson's third method), so that the intervals and tests of complete designs apply.
"""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from pandas_agreement.encoded.arrays import Array, distinct, sum_by
from pandas_agreement.encoded.study import Study, in_memory
from pandas_agreement.statistics.variance.crossed_reml import Design
from pandas_agreement.statistics.variance.mean_squares import Anova, MeanSquares, Square, at_raters, subject_moments


class _Panels(NamedTuple):
    """The raters of each group. One who rates in several groups has a place in each."""

    key: Array
    """Each place's group and rater, sorted."""
    place: Array
    """Each rating's place."""
    loads: Array
    n_raters: Array
    n_islands: Array
    """The number of sets of raters in each group that share no subject with one another."""


class Reml(Anova):
    least_variance = 0.0
    note = "the design is unbalanced, so the variances were fitted by REML"

    @cached_property
    def study(self) -> Study:
        return in_memory(self.ratings, "Fitting variance components to ratings with gaps")

    @cached_property
    def n_averaged(self) -> Array:
        """The harmonic mean number of ratings, since that gives the mean error variance of a subject's mean."""
        sizes = self.study.cells.sizes
        return np.asarray(self.study.sum(1.0 * (sizes > 1)) / self.study.sum((sizes > 1) / sizes))

    @cached_property
    def one_way(self) -> MeanSquares:
        study, (n, k, _, within) = self.study, self._sums
        between, error = _fit_one_way(study, within)
        multiple = (n * k - study.sum(study.cells.sizes**2) / (n * k)) / (n - 1)
        subject = _expected(between, error, n - 1, multiple, study.cells.sizes, study.subject_group, study.weight)
        return MeanSquares.without_raters(subject, Square(error, n * (k - 1)), self._repeat)

    @cached_property
    def two_way(self) -> MeanSquares:
        study, panels, (n, k, _, _) = self.study, self._panels, self._sums
        subjects, raters, error = self._fits[0]
        df, multiple = n - panels.n_islands, (n * k - panels.n_raters) / (n - panels.n_islands)
        subject = _expected(subjects, error, df, multiple, study.cells.sizes, study.subject_group, study.weight)
        df, multiple = panels.n_raters - panels.n_islands, (n * k - n) / (panels.n_raters - panels.n_islands)
        rater = _expected(raters, error, df, multiple, panels.loads, panels.key // study.n_raters, None)
        return MeanSquares(subject, rater, Square(error, self._residual_df), self._repeat)

    def why_undefined(self, two_way: bool) -> Array:
        reason = super().why_undefined(two_way)
        if not two_way:
            return reason
        apart = 'raters share too few subjects to tell their offsets from error, so use icc("1,1")'
        unsettled = np.where(np.isnan(self._fits[0][2]), "the REML fit did not converge", "")
        return np.where(reason != "", reason, np.where(self._residual_df < 0.5, apart, unsettled))

    def _rater_offsets(self, study: Study) -> tuple[Array, Array]:
        key = self._panels.key
        leverage = np.asarray(self.two_way.rater.multiple)[key // study.n_raters] / self._panels.loads
        return at_raters(study, key, self._fits[1]), at_raters(study, key, leverage)

    @cached_property
    def _residual_df(self) -> Array:
        n, k, _, _ = self._sums
        return np.asarray((n * (k - 1)).round() - self._panels.n_raters + self._panels.n_islands)

    @cached_property
    def _listed(self) -> Study:
        return self.study.with_cells(self.study.cells.listed())

    @cached_property
    def _panels(self) -> _Panels:
        from scipy.sparse import coo_array, csgraph  # slow to import

        study = self._listed
        key, place = distinct(study.cell_group_rater, study.n_groups * study.n_raters)
        group, together = key // study.n_raters, np.diff(study.cells.listed().subject) == 0
        links = coo_array((np.ones(together.sum()), (place[:-1][together], place[1:][together])), (len(key),) * 2)
        _, first = np.unique(csgraph.connected_components(links, directed=False)[1], return_index=True)
        n_raters, n_islands = (sum_by(each, None, study.n_groups) for each in (group, group[first]))
        return _Panels(key, place.astype(np.intp), study.sum_cells(place, None, len(key)), n_raters, n_islands)

    @cached_property
    def _fits(self) -> tuple[Array, Array]:
        """(3, groups) variances of subjects, raters and error; and the offset of each place."""
        study, panels, (_, _, _, within) = self._listed, self._panels, self._sums
        cells = study.cells.listed()
        variances, offsets = np.full((3, study.n_groups), np.nan), np.zeros(len(panels.key))
        cell_group = panels.key[panels.place] // study.n_raters
        members = np.split(np.argsort(cell_group, kind="stable"), sum_by(cell_group, None, 0).astype(int).cumsum())
        for group in np.flatnonzero(self._residual_df > 0):
            if within[group] == 0:
                variances[:, group] = self.one_way.of(self.one_way.subject_variance)[group], 0, 0
                continue
            subjects, subject = np.unique(cells.subject[members[group]], return_inverse=True)
            place = panels.place[members[group]]
            frequency = np.ones(len(subjects)) if study.weight is None else study.weight[subjects]
            fit = Design(subject, place - place.min(), frequency).fit(cells.entry[members[group]])
            variances[:, group], offsets[place.min() : place.max() + 1] = fit
        return variances, offsets


def _expected(
    variance: Array, error: Array, df: Array, multiple: Array, sizes: Array, group: Array, weight: Array | None
) -> Square:
    """A factor's expected mean square. Levels with unequal numbers of ratings can cost it degrees of freedom."""
    group, weight = np.broadcast_to(group, sizes.shape), np.ones(len(sizes)) if weight is None else weight
    n_levels, n_ratings = (sum_by(group, each, len(df)) for each in (weight, weight * sizes))
    relative = sizes * (n_levels / n_ratings)[group]
    value = multiple * variance + error
    precision = value[group] / ((multiple * variance)[group] + error[group] / relative)
    efficiency = sum_by(group, weight * precision**2, len(df)) / n_levels
    return Square(value, np.maximum(df * np.fmin(efficiency, 1), np.minimum(df, 1)), multiple)


def _fit_one_way(study: Study, within: Array) -> tuple[Array, Array]:
    """Subject and error variances of all groups at once, by bisection on the logarithm of their ratio."""
    sizes, (mean, _) = study.cells.sizes, subject_moments(study)
    base = int(sizes.max(initial=0)) + 1
    # Subjects with equally many ratings weigh alike, so three sums stand for them all.
    key, place = distinct(study.subject_group * base + sizes.astype(np.int64), study.n_groups * base)
    group, size = np.divmod(key, base)
    weight = np.ones(len(mean)) if study.weight is None else study.weight
    count = sum_by(place, weight, len(key))
    centre = sum_by(place, weight * mean, len(key)) / count
    scatter = sum_by(place, weight * (mean - centre[place]) ** 2, len(key))

    def total(values: Array) -> Array:
        return sum_by(group, values, study.n_groups)

    df, log_ratio = total(count * size) - 1, np.zeros(study.n_groups)
    for step in 32 * 0.5 ** np.arange(50):
        ratio = np.exp(log_ratio)
        precision = 1 / (ratio[group] + 1 / size)
        information = total(count * precision)
        squares = scatter + count * (centre - (total(count * precision * centre) / information)[group]) ** 2
        error = (within + total(precision * squares)) / df
        rising = total(precision**2 * squares) > error * (information - total(count * precision**2) / information)
        log_ratio += np.where(rising, step, -step)
    error = np.where(study.group_sizes > 1, error, np.nan)
    return np.where(ratio > 1e-14, ratio, 0) * error, np.where(within > 0, error, 0 * error)
