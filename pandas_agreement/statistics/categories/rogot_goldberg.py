"""Rogot and Goldberg's index: the mean specific agreement of the categories in use."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from pandas_agreement.encoded.arrays import Array, distinct, sum_by
from pandas_agreement.encoded.cells import Cells
from pandas_agreement.encoded.patterns import count_categories
from pandas_agreement.encoded.study import Source, Study
from pandas_agreement.inference.estimator import Limits, Sampling
from pandas_agreement.inference.score import Population, Populations, RatioEstimator, chance_test, score_limits
from pandas_agreement.limits import DENSE_TABLE


def _partners(study: Study) -> tuple[Cells, Array, Array]:
    """Cells; and for a rating in each, how many other raters rated the subject and how many of them agree."""
    size = np.int64(study.scale.size)
    if not study.replicated:
        cells = count_categories(study.cells, int(size))
        return cells, cells.spread(cells.sizes - 1), np.zeros(1) if cells.count is None else cells.count - 1.0
    listed = study.cells.listed()

    def alike(unit: Array) -> Array:
        used, place = distinct(unit * size + listed.entry, listed.n_cells * int(size))
        return np.asarray(sum_by(place, listed.count, len(used))[place])

    return listed, listed.spread(listed.sizes - 1), alike(listed.subject) - alike(listed.readings()[0].subject)


class RogotGoldberg(RatioEstimator):
    """Chance gives 1/k with k categories, so 1 − estimate is ρ (k − 1)/k for a kappa-like ratio ρ.

    With two categories ρ is that of Fleiss' kappa.
    """

    names = ("rogot_goldberg",)
    bounds = (0.0, 1.0)

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        DENSE_TABLE.check(
            source.n_groups * source.scale.size,
            "Counting the categories of every group",
            "Analyse fewer groups at a time, or merge rare categories.",
        )
        self.n, sums = source.total(self._first_sums)
        pairs, agreeing = sums.reshape(2, source.n_groups, source.scale.size)
        self.n_pairs, self.k = pairs.sum(1), (pairs > 0).sum(1)
        self.per_pair = np.where(pairs > 0, 1 / pairs, 0)
        self.specific, self.share = agreeing * self.per_pair, pairs / self.n_pairs[:, None]
        self.chance_gap = np.where(self.k > 1, 1 - 1 / self.k, np.nan)

    def _key(self, study: Study, cells: Cells) -> Array:
        return np.asarray(cells.spread(study.subject_group) * study.scale.size + cells.entry)

    def _first_sums(self, study: Study) -> tuple[Array, Array]:
        cells, *partners = _partners(study)
        key, space = self._key(study, cells), study.n_groups * study.scale.size
        return study.group_sizes, np.array([study.with_cells(cells).sum_cells(key, each, space) for each in partners])

    def _estimate(self) -> Array:
        return np.where(self.k > 1, self.specific.sum(1) / self.k, np.nan)[None]

    def _terms(self, study: Study) -> tuple[Array, Array]:
        cells, others, agreeing = _partners(study)
        key, unit = self._key(study, cells), self.per_pair * (self.n / (self.k - 1))[:, None]
        r = cells.by_subject(unit.take(key) * (self.specific.take(key) * others - agreeing))
        return r, cells.by_subject((unit * (1 - self.share)).take(key) * others)

    def terms(self) -> tuple[Array, Array]:
        r, y = self._terms(self.study)
        return r * self.chance_gap[self.study.subject_group], y

    def _second_sums(self, study: Study) -> Array:
        (r, y), m = self._terms(study), study.cells.sizes
        uu = (m * (m - 1) * (self.n / self.n_pairs)[study.subject_group]) ** 2
        return study.sum(np.array([r * r, r * y, y * y, uu, uu / m]))

    @cached_property
    def populations(self) -> Populations:
        rr, ry, yy, uu, uu_per_rating = self.source.total(self._second_sums) / self.n
        main_effect = ((1 - self.share) ** 2 * self.per_pair).sum(1) * self.n_pairs / (self.k - 1) ** 2 - 1
        return Populations(
            Population((1 - self.estimate[0]) / self.chance_gap, rr, ry, yy),
            Population(1.0, 2 * self.n / self.n_pairs / (self.k - 1), 0.0, uu + main_effect * uu_per_rating),
            Population.perfect(uu * (1 + main_effect)),
        )

    def std_error(self) -> Array:
        return np.asarray(self.chance_gap * np.sqrt(self.populations.sample.rr / (self.n - 1)))[None]

    def interval(self, method: str, sampling: Sampling) -> Limits:
        if method == "wald":
            return super().interval(method, sampling)
        low, high = score_limits(*self.populations, self.n, sampling)
        below, above = (self._rare_category_margin(bound, sampling) for bound in self.bounds)
        low, high = 1 - self.chance_gap * (1 - low), 1 - self.chance_gap * (1 - high)
        return np.fmin(low, self.estimate - below), np.fmax(high, self.estimate + above)

    def _rare_category_margin(self, bound: Array | float, sampling: Sampling) -> Array:
        """The score interval moves all categories in step, yet beyond two a rare one can be far off on its own."""
        z, std_error = sampling.critical(), self.std_error() * np.sqrt(sampling.design_effect)
        # A category falls by stray single ratings, and rises by whole subjects.
        per_subject = 1.0 if bound else (1 + np.sqrt(1 + 4 * self.n_pairs / self.n)) / 2
        n = self.share * np.ravel(self.n * per_subject / sampling.design_effect / z**2)[:, None]
        unseen = np.where(self.share > 0, (bound - self.specific) / (n + 1), 0)
        return np.where(self.k > 2, np.hypot(z * std_error, np.linalg.norm(unseen, axis=1) / self.k), 0)

    def p_value(self, sampling: Sampling) -> Array:
        return chance_test(1 - (1 - self.estimate) / self.chance_gap, self.populations.chance, self.n, sampling)

    def why_undefined(self) -> str:
        return "only one category was used"

    def notes(self) -> Array:
        return np.where(self.k < self.source.scale.size, "unused categories are left out of the mean", "")
