"""Variance components of a design with gaps, by restricted maximum likelihood (REML).

They are handed on as the mean squares that they would lead one to expect, on the design's own degrees of freedom
(Henderson's third method), so that the intervals and tests of complete designs apply.
"""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from pandas_agreement.encoded.arrays import Array, Totals, distinct, sum_by
from pandas_agreement.encoded.batches import by_group
from pandas_agreement.encoded.sparse import sparse_sums
from pandas_agreement.encoded.study import Study, in_memory
from pandas_agreement.statistics.variance import crossed_reml
from pandas_agreement.statistics.variance.crossed_design import Design
from pandas_agreement.statistics.variance.mean_squares import (
    Anova,
    MeanSquares,
    Square,
    at_raters,
    replicate_means,
    subject_moments,
)


class _Kinds(NamedTuple):
    """Subjects with equally many ratings weigh alike, so a few sums stand for all those of one group and size."""

    group: Array
    size: Array
    n: Array
    centre: Array
    scatter: Array
    """The sum of squares of their means about `centre`."""


class _Panels(NamedTuple):
    """The raters of each group. One who rates in several groups has a place in each."""

    key: Array
    """Each place's group and rater, sorted."""
    loads: Array
    n_raters: Array
    n_islands: Array
    """The number of sets of raters in each group that share no subject with one another."""


class Reml(Anova):
    least_variance = 0.0
    note = "the design is unbalanced, so the variances were fitted by REML"

    @cached_property
    def study(self) -> Study:
        return in_memory(self.source, "Fitting variance components to ratings with gaps")

    @cached_property
    def n_averaged(self) -> Array:
        """The harmonic mean number of ratings, since that gives the mean error variance of a subject's mean."""
        group, size, n, _, _ = self._kinds
        paired = n * (size > 1)
        return sum_by(group, paired, self.study.n_groups) / sum_by(group, paired / size, self.study.n_groups)

    @cached_property
    def one_way(self) -> MeanSquares:
        kinds, (n, k, _, within) = self._kinds, self._sums
        between, error = _fit_one_way(kinds, within)
        multiple = (n * k - sum_by(kinds.group, kinds.n * kinds.size**2, len(n)) / (n * k)) / (n - 1)
        subject = _expected(between, error, n - 1, multiple, kinds.size, kinds.group, kinds.n)
        return MeanSquares.without_raters(subject, Square(error, n * (k - 1)), self._repeat)

    @cached_property
    def two_way(self) -> MeanSquares:
        kinds, panels, (n, k, _, _) = self._kinds, self._panels, self._sums
        subjects, raters, error = self._fits[0]
        df, multiple = n - panels.n_islands, (n * k - panels.n_raters) / (n - panels.n_islands)
        subject = _expected(subjects, error, df, multiple, kinds.size, kinds.group, kinds.n)
        df, multiple = panels.n_raters - panels.n_islands, (n * k - n) / (panels.n_raters - panels.n_islands)
        group = panels.key // self.study.n_raters
        rater = _expected(raters, error, df, multiple, panels.loads, group, np.ones(len(group)))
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
    def _kinds(self) -> _Kinds:
        study = self.study
        base = int(study.cells.narrow_sizes.max(initial=0)) + 1
        keys, sums = [], []
        for part in map(self._ratings, study.blocks()):
            mean, size = subject_moments(part)[0], part.cells.narrow_sizes.astype(np.int64)
            key, place = distinct(part.subject_group * base + size, study.n_groups * base)
            weight = np.ones(len(mean)) if part.weight is None else part.weight
            keys.append(key)
            sums.append(_pooled(place, weight, mean, len(key)))
        key, place = distinct(np.concatenate(keys), study.n_groups * base)
        n, centre, scatter = np.concatenate(sums, axis=1)
        n, centre, between = _pooled(place, n, centre, len(key))
        return _Kinds(key // base, (key % base).astype(float), n, centre, between + sum_by(place, scatter, len(key)))

    @cached_property
    def _panels(self) -> _Panels:
        from scipy.sparse import csgraph  # slow to import

        study = self.study
        key, loads = study.total(lambda part: replicate_means(part).sum_by_rater(None), Totals.merge)
        group = key // study.n_raters
        island: Array = np.arange(len(key))
        n_raters = sum_by(group, None, study.n_groups)
        for part in study.blocks():
            listed = part.with_cells(part.cells.listed())
            on, together = (
                island[key.searchsorted(listed.cell_group_rater)],
                np.diff(listed.cells.listed().subject) == 0,
            )
            links = sparse_sums(np.ones(together.sum()), on[:-1][together], on[1:][together], (len(key), len(key)))
            island = csgraph.connected_components(links, directed=False)[1][island]
            n_islands = sum_by(group[np.unique(island, return_index=True)[1]], None, study.n_groups)
            if n_islands.max(initial=0) <= 1:
                break
        return _Panels(key, loads, n_raters, n_islands)

    @cached_property
    def _fits(self) -> tuple[Array, Array]:
        """(3, groups) variances of subjects, raters and error; and the offset of each place."""
        study, kinds, panels, within = self.study, self._kinds, self._panels, self._sums[3]
        variances, offsets = np.full((3, study.n_groups), np.nan), np.zeros(len(panels.key))
        members = by_group(study)[1]
        for group in np.flatnonzero(self._residual_df > 0).tolist():
            if within[group] == 0:
                variances[:, group] = self.one_way.of(self.one_way.subject_variance)[group], 0, 0
                continue
            places = slice(*panels.key.searchsorted([group * study.n_raters, (group + 1) * study.n_raters]))
            own, raters = slice(*kinds.group.searchsorted([group, group + 1])), panels.key[places] % study.n_raters
            subjects = members(group, group + 1)
            design = Design(subjects, self._ratings, raters, panels.loads[places], kinds.size[own], kinds.n[own])
            variances[:, group], offsets[places] = crossed_reml.fit(design)
        return variances, offsets


def _pooled(place: Array, weight: Array, values: Array, size: int) -> Array:
    """(3, places): the weight, the mean, and the sum of squares about it."""
    n = sum_by(place, weight, size)
    centre = sum_by(place, weight * values, size) / n
    return np.array([n, centre, sum_by(place, weight * (values - centre[place]) ** 2, size)])


def _expected(
    variance: Array, error: Array, df: Array, multiple: Array, sizes: Array, group: Array, weight: Array
) -> Square:
    """A factor's expected mean square. Levels with unequal numbers of ratings can cost it degrees of freedom."""
    n_levels, n_ratings = (sum_by(group, each, len(df)) for each in (weight, weight * sizes))
    relative = sizes * (n_levels / n_ratings)[group]
    value = multiple * variance + error
    precision = value[group] / ((multiple * variance)[group] + error[group] / relative)
    efficiency = sum_by(group, weight * precision**2, len(df)) / n_levels
    return Square(value, np.maximum(df * np.fmin(efficiency, 1), np.minimum(df, 1)), multiple)


def _fit_one_way(kinds: _Kinds, within: Array) -> tuple[Array, Array]:
    """Subject and error variances of all groups at once, by bisection on the logarithm of their ratio."""
    group, size, count, centre, scatter = kinds

    def total(values: Array) -> Array:
        return sum_by(group, values, len(within))

    df, log_ratio = total(count * size) - 1, np.zeros(len(within))
    for step in 32 * 0.5 ** np.arange(50):
        ratio = np.exp(log_ratio)
        precision = 1 / (ratio[group] + 1 / size)
        information = total(count * precision)
        squares = scatter + count * (centre - (total(count * precision * centre) / information)[group]) ** 2
        error = (within + total(precision * squares)) / df
        rising = total(precision**2 * squares) > error * (information - total(count * precision**2) / information)
        log_ratio += np.where(rising, step, -step)
    error = np.where((total(count) > 1) & (total(count * (size - 1)) > 0), error, np.nan)
    return np.where(ratio > 1e-14, ratio, 0) * error, np.where(within > 0, error, 0 * error)
