"""Each rater's chance-corrected agreement with the other raters of the same subjects.

It is Cohen's kappa between the rater and a colleague drawn at random from each subject. Chance pairs the rater's own
labels with the colleagues' labels on those same subjects, so a rater who always gives one answer scores 0.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.study import Study
from pandas_agreement.inference.estimator import Limits, Sampling
from pandas_agreement.inference.score import Population, Populations, RatioEstimator, chance_test
from pandas_agreement.statistics.cleaning.answers import Answers
from pandas_agreement.statistics.cleaning.company import Company
from pandas_agreement.statistics.cleaning.roster import Roster
from pandas_agreement.statistics.kappa.distances import Categorical, Distance, expect

# A few ratings say little about a rater's label shares, so the interval adds this many subjects' worth of the group's.
_BORROWED = 4.0
_ROUNDING = 1e-11

_Side: TypeAlias = tuple[Array, Array]
"""Shares of ratings, and the mean distance toward them."""


class RaterAgreement(RatioEstimator):
    """On `company.by_judge`, or for the estimate alone on resamples of it."""

    names = ("rater_agreement",)

    def __init__(self, answers: Study, company: Company) -> None:
        super().__init__(answers)
        self.company, self.distance, self.weighting = company, company.distance, company.distance.name
        if answers is company.by_judge:
            self.n, own, others, apart = company.sums
        else:
            drawn = answers.cells.entry[0]
            bag = company.whole.others.take(drawn, answers.subject_group, answers.n_groups)
            own, others = bag.own.margins(answers.weight), bag.margins(answers.weight)
            self.n, apart = answers.group_sizes, answers.sum(company.whole.apart[drawn])
        self._shares, self._others_shares = (sums / np.maximum(self.n, 1)[:, None] for sums in (own, others))
        self._toward_others = self.distance.toward(self._others_shares)
        self.observed = apart / self.n
        self._chance = _mean_distance(self.distance, self._toward_others, self._shares)
        self.expected = np.where(self._chance > 0, self._chance, np.nan)

    def _estimate(self) -> Array:
        estimate = 1 - self.observed / self.expected
        return np.where(np.abs(estimate) < _ROUNDING, 0.0, estimate)[None]

    @cached_property
    def _toward_own(self) -> Array:
        return self.distance.toward(self._shares)

    @cached_property
    def _constant(self) -> Array:
        spread = _mean_distance(self.distance, self._toward_own, self._shares)
        return np.asarray((spread == 0) & (self.estimate[0] == 0))

    def terms(self) -> tuple[Array, Array]:
        r, y = np.concatenate([self._terms(part) for part in self.company.blocks()], axis=1)
        return r, y

    def _terms(self, part: Answers) -> tuple[Array, Array]:
        unit = self.expected[:, None]
        y = part.others.expect(self._toward_own / unit)
        y += part.others.own.expect(self._toward_others / unit)
        y -= 1
        r = (-self.observed)[part.judge]
        r *= y
        r += part.apart
        # A constant rater's terms are 0, and what rounding leaves of them must not pass for variation.
        r *= (~self._constant / self.expected)[part.judge]
        return r, y

    def _moment_sums(self, part: Answers) -> Array:
        r, y = self._terms(part)
        return np.array([part.sum(r * r), part.sum(r * y), part.sum(y * y)])

    @cached_property
    def _among_others(self) -> Array:
        """The mean distance between two colleagues drawn, with replacement, from one of the judge's subjects."""
        return np.asarray(np.maximum(self.company.details.among, 0) / self.n)

    @cached_property
    def populations(self) -> Populations:
        company = self.company
        sample = Population(1 - self.estimate[0], *company.total(self._moment_sums) / self.n)

        n, among = self.n, np.nan_to_num(self._among_others)
        kept, borrowed = n / (n + _BORROWED), _BORROWED / (n + _BORROWED) / company.pooled(n)
        pool = borrowed[:, None] * company.pooled(company.sums.own_margins)
        own, others = (kept[:, None] * shares + pool for shares in (self._shares, self._others_shares))
        toward = self.distance.toward(others)
        among = kept * among + borrowed * company.pooled(n * among)
        chance = _by_chance(self.distance, (own, self.distance.toward(own)), (others, toward), among)
        main_effect = expect(self.distance.square(toward), others) / expect(toward, others) ** 2 - 1
        return Populations(sample, chance, Population.perfect(1 + 4 * np.maximum(main_effect, 0)))

    def interval(self, method: str, sampling: Sampling) -> Limits:
        n, (low, high) = self.n, super().interval(method, sampling)
        if method == "wald":
            return low, high
        # One in n of the pairs that chance is taken from are an answer and its own subject, which draws the estimate
        # toward 0. The limits that lie away from 0 are moved to where they would be without those pairs.
        lower, higher = (n * limit / np.maximum(n - 1 + limit, 0) for limit in (low, high))
        return np.fmin(low, lower), np.fmax(high, higher)

    def p_value(self, sampling: Sampling) -> Array:
        # The variance is that of shuffling the rater's labels among the rater's subjects.
        own, others = (self._shares, self._toward_own), (self._others_shares, self._toward_others)
        chance = _by_chance(self.distance, own, others, self._among_others)
        return np.where(self.estimate == 0, 1.0, chance_test(self.estimate, chance, self.n - 1, sampling))

    def why_undefined(self) -> str:
        return "this rater and the others gave one and the same answer, so chance alone would give perfect agreement"

    def notes(self) -> Array:
        return np.where(self._constant, np.array("gave the same answer to every subject", object), "")

    def columns(self, sampling: Sampling, limits: Limits) -> Mapping[str, Any]:
        return {"observed": 1 - self.observed, "expected": np.where(self.n > 0, 1 - self._chance, np.nan)}


def subjects_rated(study: Study, roster: Roster) -> Array:
    study = study.with_cells(study.cells.listed())
    return study.sum_cells(roster.judges(study), None, roster.size)


def against_gold(study: Study, gold: Array, roster: Roster, value: Array | None) -> dict[str, Array]:
    """Each judge's subjects with a known answer, the share answered exactly, and the mean absolute error."""
    known = ~np.isnan(gold)
    study, gold = study.keep(known), gold[known]
    study = study.with_cells(study.cells.listed())
    judge, n = roster.judges(study), subjects_rated(study, roster)
    right = study.sum_cells(judge, study.cells.entry == study.cells.spread(gold), roster.size)
    error = np.full(roster.size, np.nan)
    if value is not None:
        error = study.sum_cells(judge, np.abs(study.values() - study.cells.spread(value[known])), roster.size)
    return {"n_gold": n.round().astype(np.int64), "accuracy": right / n, "gold_error": error / n}


def _mean_distance(distance: Distance, toward: Array, shares: Array) -> Array:
    """The expectation, or exactly 0 where it is only what rounding left of moments that cancel."""
    mean = expect(toward, shares)
    if isinstance(distance, Categorical):
        return mean
    return np.where(mean > _ROUNDING * expect(np.abs(toward), np.abs(shares)), mean, 0.0)


def _by_chance(distance: Distance, rater: _Side, colleagues: _Side, among_others: Array) -> Population:
    """The terms of a rater whose answers are independent of the subjects."""
    (own, toward_own), (others, toward_others) = rater, colleagues
    mean = expect(toward_others, own)
    own_effect = expect(distance.square(toward_others), own) / mean**2 - 1
    others_effect = expect(distance.square(toward_own), others) / mean**2 - 1
    interaction = expect(distance.toward(others, 2), own) / mean**2 - 1 - own_effect - others_effect
    # Averaging over several colleagues leaves only the part of their variation that lies between subjects.
    between = np.clip(np.nan_to_num(1 - among_others / expect(toward_others, others)), 0, 1)
    return Population(1.0, np.maximum(interaction, 0) * between, 0.0, 1 + own_effect + others_effect * between)
