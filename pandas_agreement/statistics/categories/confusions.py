"""Which pairs of categories get confused, and what kappa would be if a pair counted as agreement."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pandas_agreement.encoded.arrays import Array, Totals, sum_by, totals
from pandas_agreement.encoded.patterns import count_categories
from pandas_agreement.encoded.study import Source, Study
from pandas_agreement.inference.bounded import limit_toward
from pandas_agreement.inference.estimator import Estimator, Limits, Sampling
from pandas_agreement.limits import DENSE_TABLE, RATING_PAIRS
from pandas_agreement.statistics.kappa.chance_models import Coefficient

_FEWER = "Analyse fewer groups at a time, or merge rare categories."


class Disputes(NamedTuple):
    """How many pairs of a subject's ratings, by different raters, fall in a pair of different categories."""

    subject: Array
    pair: Array
    """The lower code times the size of the scale, plus the higher."""
    number: Array

    @classmethod
    def of(cls, study: Study) -> Disputes:
        size = np.int64(study.scale.size)
        as_rated = study.replicated or study.n_raters == 2
        cells = (study.cells if as_rated else count_categories(study.cells, int(size))).listed()
        lengths = np.diff(cells.starts).astype(float)
        RATING_PAIRS.check(lengths @ (lengths - 1) / 2, "Listing confusions", _FEWER)
        found = [(cells.subject[:0], np.empty(0, np.int64), np.empty(0))]
        for left, right in cells.pairs():
            apart = cells.entry[left] != cells.entry[right]
            if cells.rater is not None:
                apart &= cells.rater[left] != cells.rater[right]
            left, right = left[apart], right[apart]
            first, second = cells.entry[left].astype(np.int64), cells.entry[right]
            count = np.ones(len(left)) if cells.count is None else cells.count[left] * cells.count[right]
            found.append((cells.subject[left], np.minimum(first, second) * size + np.maximum(first, second), count))
        subject, pair, count = map(np.concatenate, zip(*found, strict=True))
        if study.replicated:
            key, count = totals(subject * size**2 + pair, count, 1 << 62)
            subject, pair = np.divmod(key, size**2)
        return cls(subject, pair, count)


def confused_pairs(source: Source) -> Totals:
    """The pairs of categories that occur. An estimator needs a row, so the empty pair (0, 0) is always listed."""
    found = source.total(lambda study: totals(Disputes.of(study).pair, None, source.scale.size**2), Totals.merge)
    return found.merge(Totals(np.zeros(1, np.intp), np.ones(1)))


class Confusions(Estimator):
    """A row for each of `pairs`, whose estimate is its share of all disagreements."""

    bounds = (0.0, 1.0)
    methods = ("score", "wald")

    def __init__(self, source: Source, pairs: Totals, kappa: Coefficient) -> None:
        super().__init__(source)
        self.names, self.pairs, self.kappa = ("confusions",) * len(pairs.key), pairs, kappa
        DENSE_TABLE.check(source.n_groups * max(len(pairs.key), source.scale.size), "Listing confusions", _FEWER)
        self._row = pairs.finder()
        self._by_pair, self._squared_totals = source.total(self._sums)
        self.count = self._by_pair[0]
        self.total = self.count.sum(0)

    def _sums(self, study: Study) -> tuple[Array, Array]:
        """Sums of x, x², x t and x as kappa weighs it, for a subject's x in one pair and t in all; and of t²."""
        subject, pair, x = Disputes.of(study)
        t, m = sum_by(subject, x, study.n_subjects), study.cells.sizes[subject]
        key = self._row(pair) * study.n_groups + (0 if study.group is None else study.group[subject])
        weighted = x if study.weight is None else x * study.weight[subject]
        shape = (len(self.names), study.n_groups)
        sums = [sum_by(key, weighted * factor, shape[0] * shape[1]) for factor in (1, x, t[subject], 2 / (m - 1))]
        return np.reshape(sums, (4, *shape)), study.sum(t * t)

    def _estimate(self) -> Array:
        return np.asarray(self.count / self.total)

    def _influence(self) -> Array | None:
        too_many = len(self.names) * self.study.n_subjects > DENSE_TABLE.most
        return None if too_many else self.study.each(self._terms, len(self.names))

    def _terms(self, study: Study) -> Array:
        subject, pair, x = Disputes.of(study)
        terms = -self.estimate[:, study.subject_group] * sum_by(subject, x, study.n_subjects)
        terms[self._row(pair), subject] += x
        return np.asarray(terms / self.total[study.subject_group])

    def fallback_influence(self) -> Array:
        def all_disputes(part: Study) -> Array:
            subject, _, x = Disputes.of(part)
            return sum_by(subject, x, part.n_subjects)

        t = self.study.each(all_disputes, 1)
        return np.asarray(t - self.study.mean(t)[:, self.study.subject_group])

    def std_error(self) -> Array:
        return self._std_error

    @cached_property
    def _std_error(self) -> Array:
        share, (_, xx, xt, _) = self.estimate, self._by_pair
        return np.asarray(np.sqrt(np.maximum(xx - 2 * share * xt + share**2 * self._squared_totals, 0)) / self.total)

    def interval(self, method: str, sampling: Sampling) -> Limits:
        if method == "wald":
            return super().interval(method, sampling)
        # One subject's disagreements hang together, so they are worth fewer independent ones (Kish).
        n = self.total**2 / self._squared_totals
        low, high = (
            limit_toward(bound, self.estimate, n * self._std_error**2, n / sampling.design_effect, sampling.critical())
            for bound in self.bounds
        )
        return low, high

    @cached_property
    def _kappas(self) -> tuple[Array, Array]:
        """Kappa, and kappa with each pair taken out of both the observed and the chance disagreement."""
        size, slots = max(self.source.scale.size, 1), 2 if self.kappa.by_rater else 1

        def margins(study: Study) -> Array:
            slot = study.cell_group_rater if self.kappa.by_rater else study.cell_group
            return study.sum_cells(slot * size + study.cells.entry, None, study.n_groups * slots * size)

        counts = self.source.total(margins).reshape(self.source.n_groups, slots, size).T
        n_ratings = counts.sum((0, 1))
        first, second = (counts / counts.sum(0))[:, [0, -1]].swapaxes(0, 1)
        a, b = np.divmod(self.pairs.key, size)
        chance, all_chance = first[a] * second[b] + first[b] * second[a], (first * (1 - second)).sum(0)
        observed = self._by_pair[3] / n_ratings * (1 - 1 / n_ratings if self.kappa.weighs_ratings else 1)
        merged = 1 - (observed.sum(0) - observed) / (all_chance - chance)
        return 1 - observed.sum(0) / all_chance, np.where((first + second > 0).sum(0) > 2, merged, np.nan)

    def notes(self) -> Array:
        remark = "these are the only categories used, so kappa_if_agreed is undefined"
        return np.array(["", remark], object).take(np.isnan(self._kappas[1]).astype(np.intp))

    def columns(self, sampling: Sampling, limits: Limits) -> Mapping[str, Any]:
        kappa, if_agreed = self._kappas
        return {
            "count": self.count,
            "share": self.estimate,
            "kappa": kappa,
            "kappa_if_agreed": if_agreed,
            "kappa_type": self.kappa.name,
        }
