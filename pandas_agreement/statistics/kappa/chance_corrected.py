"""Every coefficient of the form 1 − Do/De, from two passes of sums over subjects.

The first pass gives the observed disagreement Do and the margins, and so De. The second gives the moments of each
subject's terms x (its part in Do) and y (its part in De), which the standard error and the score interval need.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.study import Source, Study
from pandas_agreement.inference.estimator import Limits, Sampling
from pandas_agreement.inference.score import Population, Populations, RatioEstimator, chance_test
from pandas_agreement.limits import DENSE_TABLE
from pandas_agreement.statistics.kappa.chance_models import Chance, Coefficient, pooled, uncorrected
from pandas_agreement.statistics.kappa.distances import Conversion, Distance, expect

# Past these, the bootstrap's table of each subject's terms would cost more than it saves.
_MOST_TERMS, _MOST_GROUPS = 20_000_000, 30


class Design(NamedTuple):
    """Means over subjects of products of v (a subject's weight in Do) and s (in the margins), for m ratings."""

    vv: Array
    ss: Array
    vv_per_rating: Array
    vs_per_rating: Array
    ss_per_rating: Array
    vv_per_pair: Array
    """The mean of v² / (m (m − 1))."""


class ChanceCorrected(RatioEstimator):
    """Subjects have at least one rating. One with a single rating counts toward the margins alone."""

    def __init__(self, source: Source, coefficient: Coefficient, distance: Distance) -> None:
        super().__init__(source)
        self.names, self.weighting = (coefficient.name,), distance.name
        self.coefficient, self.distance = coefficient, distance
        self._slots = source.n_raters if coefficient.by_rater else 1
        DENSE_TABLE.check(
            source.n_groups * self._slots * distance.width,
            "Counting the categories of every group" + " and rater" * coefficient.by_rater,
            "Analyse fewer groups or raters at a time, or merge rare categories.",
        )
        self._prepared, self._convert = self._conversion(source)
        self._fit(*self._prepared.total(self._first_sums))

    def _fit(self, n: Array, paired: Array, disagreement: Array, margins: Array) -> None:
        coefficient, distance, self.n, self._paired = self.coefficient, self.distance, n, paired
        margins = margins.reshape(len(n), self._slots, distance.width)
        self._mass = distance.mass(margins)
        self._shares = margins / np.where(self._mass > 0, self._mass, 1)[..., None]
        self.chance = coefficient.chance(distance, self._shares)
        self.observed = disagreement / self._paired
        # Rounding can leave a trace where De is truly 0.
        self.expected = np.where(
            (self.chance.disagreement > 1e-15) & (self._paired > 0), self.chance.disagreement, np.nan
        )
        self._with_replacement = 1 - 1 / self._paired if coefficient.weighs_ratings else 1.0
        if coefficient.chance is uncorrected:
            self.bounds = (0.0, 1.0)
        elif coefficient.counts_categories:
            self.bounds = (1 - 1 / np.minimum(self.expected, self.chance.independent().mean), 1.0)

    def _conversion(self, source: Source) -> Conversion:
        return self.distance.conversion(source)

    def _estimate(self) -> Array:
        return np.asarray(1 - self._with_replacement * self.observed / self.expected)[None]

    def _weights(self, study: Study) -> tuple[Array, Array]:
        """Each subject's weight in Do and in the margins, before scaling."""
        sizes = study.cells.brief_sizes
        return (sizes, sizes) if self.coefficient.weighs_ratings else (np.minimum(sizes - 1, 1), np.minimum(sizes, 1))

    def _slot(self, study: Study) -> Array:
        return study.cell_group_rater if self.coefficient.by_rater else study.cell_group

    def _rating_mass(self, study: Study) -> Array | None:
        """A rating's weight in the margins, per subject. None means 1."""
        return None if self.coefficient.by_rater or self.coefficient.weighs_ratings else 1 / study.cells.brief_sizes

    def _first_sums(self, study: Study) -> tuple[Array, Array, Array, Array]:
        return self._converted_sums(self._convert(study))

    def _converted_sums(self, study: Study) -> tuple[Array, Array, Array, Array]:
        paired, mass = self._weights(study)[0], self._rating_mass(study)
        mass = None if mass is None else study.cells.spread(mass)
        margins = self.distance.margins(study, self._slot(study), mass, study.n_groups * self._slots)
        return study.group_sizes, study.sum(paired), study.sum(paired * self.distance.within(study)), margins

    def reweighting(self) -> Callable[[Array], Array] | None:
        """The first sums are linear in the subjects' weights, so a batch of resamples is one matrix product."""
        assert isinstance(self._prepared, Study)
        study, width = self._prepared, self._slots * self.distance.width
        if not 0 < study.n_subjects * width <= _MOST_TERMS or study.n_groups > _MOST_GROUPS:
            return None
        study, n = self._convert(study), study.n_subjects
        *totals, margins = self._converted_sums(replace(study, weight=None, group=np.arange(n), n_groups=n))
        terms = np.column_stack([*totals, margins.reshape(n, width)])
        members = [slice(None)] if study.group is None else [study.group == each for each in range(study.n_groups)]
        by_group = [(subjects, terms[subjects]) for subjects in members]

        def estimates(weights: Array) -> Array:
            sums = np.hstack([weights[:, subjects] @ own for subjects, own in by_group]).reshape(-1, 3 + width)
            resampled = copy(self)
            resampled._fit(sums[:, 0], sums[:, 1], sums[:, 2], sums[:, 3:])
            return resampled._estimate()

        return estimates

    def _terms(self, study: Study) -> tuple[Array, Array]:
        """Each subject's r = x − ρ̂y and y, in units of De."""
        study, group, expected = self._convert(study), study.subject_group, self.expected
        y = self._weights(study)[0] * (self.n / self._paired)[group]
        x = y * self.distance.within(study) / expected[group]
        if self.chance.slope is not None:
            slot, slope, mass = self._slot(study), self.chance.slope, self._rating_mass(study)
            per_mass = np.where(self._mass > 0, (self.n / expected)[:, None] / self._mass, 0)
            centre = (expect(slope, self._shares) * per_mass).ravel()
            slope = (slope * per_mass[..., None]).reshape(len(centre), self.distance.width)
            pull = study.cells.by_subject(self.distance.at(slope, slot, study.cells.entry) - centre[slot])
            y = y + (pull if mass is None else pull * mass)
        return x - (self.observed / expected)[group] * y, y if y.shape == x.shape else np.broadcast_to(y, x.shape)

    def terms(self) -> tuple[Array, Array]:
        assert isinstance(self._prepared, Study)
        r, y = self._prepared.each(self._terms, 2)
        return r, y

    def _second_sums(self, study: Study) -> Array:
        (r, y), (v, s), m = self._terms(study), self._weights(study), study.cells.brief_sizes
        ss_per_rating = s * s / m
        if self._uneven:
            # A rating weighs more in the margins the fewer its rater gave.
            raters = self._mass > 0
            weight = np.where(raters, (self.n / raters.sum(1))[:, None] / self._mass, 0).take(self._slot(study))
            s, ss_per_rating = study.cells.by_subject(weight), study.cells.by_subject(weight * weight)
        vv = v * v
        design = [vv, s * s, vv / m, v * s / m, ss_per_rating, vv / np.maximum(m * (m - 1), 1)]
        each = study.sum(np.array([r * r, r * y, y * y]))
        return np.concatenate([each, study.sum(np.array(np.broadcast_arrays(*design) if self._uneven else design))])

    @cached_property
    def _uneven(self) -> bool:
        """Whether the margins are by rater, and some rater missed a subject."""
        return self.coefficient.by_rater and bool((self._mass != self.n[:, None]).any())

    def _moment_sums(self) -> Array:
        return self._prepared.total(self._second_sums)

    @cached_property
    def _moments(self) -> tuple[Population, Design]:
        rr, ry, yy, vv, ss, vv_m, vs_m, ss_m, vv_pairs = self._moment_sums() / self.n
        v = self.n / self._paired
        s = v if self.coefficient.weighs_ratings else 1.0
        design = Design(vv * v * v, ss * s * s, vv_m * v * v, vs_m * v * s, ss_m * s * s, vv_pairs * v * v)
        return Population(1 - self.estimate[0], rr, ry, yy), design

    def _references(self, chance: Chance, unit: Array) -> tuple[Population, Population]:
        """The populations of chance ratings and of perfect ratings, for subjects rated as often as these."""
        (mean, main_effect, interaction), design = chance.independent(), self._moments[1]
        main_effect, interaction = 4 * main_effect / unit**2, 2 * interaction / unit**2
        # Where De moves with the main effects, they cancel from r and show up in y.
        moves = main_effect if chance.from_own_shares else 0.0
        rr = main_effect * design.vv_per_rating - moves * (2 * design.vs_per_rating - design.ss_per_rating)
        ry = moves * (design.vs_per_rating - design.ss_per_rating)
        by_chance = Population(
            mean / unit, rr + interaction * design.vv_per_pair, ry, design.vv + moves * design.ss_per_rating
        )
        return by_chance, Population.perfect(design.vv + moves * design.ss)

    @cached_property
    def populations(self) -> Populations:
        chance, perfect = self._references(self.chance, self.expected)
        if self.coefficient.by_rater and (stuck := np.asarray(chance.rr < 1e-14)).any():
            # A rater who never varied holds kappa at 0 in this sample, but need not in the next.
            shares = self._shares.sum(1, keepdims=True) / (self._mass > 0).sum(1)[:, None, None]
            free = self._references(pooled(self.distance, shares), self.expected)[0]
            chance = chance._replace(rr=np.where(stuck, free.rr, chance.rr))
        return Populations(self._moments[0], chance, perfect)

    def std_error(self) -> Array:
        n = self.n if self.coefficient.large_sample_variance else self.n - 1
        return np.asarray(np.sqrt(self._moments[0].rr / np.where(self._paired > 1, n, np.nan)))[None]

    def interval(self, method: str, sampling: Sampling) -> Limits:
        if method == "wald":
            df = None if self.coefficient.large_sample_variance else self.n - 1
            margin = sampling.critical(df) * sampling.std_error
            return self.estimate - margin, self.estimate + margin
        low, high = super().interval(method, sampling)
        if self.chance.from_own_shares and self.distance.name != "custom":
            # Among m raters, agreement cannot fall below -1 / (m - 1).
            design = self._moments[1]
            low = np.maximum(low, -(design.vv_per_rating + design.vv_per_pair) / design.vv)
        return low, high

    def p_value(self, sampling: Sampling) -> Array:
        model = self.coefficient.tested_against
        if model is None:
            return super().p_value(sampling)
        chance = model(self.distance, self._shares)
        null = self._references(chance, chance.disagreement)[0]
        return chance_test(1 - self.observed / chance.disagreement, null, self.n, sampling)

    def why_undefined(self) -> str:
        return "the ratings do not vary, so chance alone would give perfect agreement"

    def columns(self, sampling: Sampling, limits: Limits) -> Mapping[str, Any]:
        expected = np.where(self._paired > 0, self.chance.disagreement / self._with_replacement, np.nan)
        return {"observed": 1 - self.observed, "expected": 1 - expected}
