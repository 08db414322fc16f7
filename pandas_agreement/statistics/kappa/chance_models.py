"""What each coefficient means by chance. Everything else about them is shared."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.statistics.kappa.distances import Distance, Nominal, expect


class Independent(NamedTuple):
    """The distance between two independent ratings, split as in Hoeffding's decomposition."""

    mean: Array
    main_effect: Array
    """The variance, over one rating, of its mean distance from the other."""
    interaction: Array
    """The variance that is left once both ratings' main effects are taken out."""


class Chance(NamedTuple):
    disagreement: Array
    """The disagreement expected by chance, De, for each group."""
    slope: Array | None
    """The derivative of De in the shares, or None if De is fixed."""
    independent: Callable[[], Independent]
    """Ratings made by chance, for the test and the score interval."""
    from_own_shares: bool = False
    """Whether those ratings follow the observed shares, so that De moves with their main effects."""


ChanceModel: TypeAlias = Callable[[Distance, Array], Chance]
"""From a distance and (groups, raters or 1, width) shares."""


def pooled(distance: Distance, shares: Array) -> Chance:
    """All raters draw from one distribution (Scott, Fleiss, Krippendorff)."""
    toward = distance.toward(shares)
    mean = expect(toward, shares)[:, 0]

    def independent() -> Independent:
        main_effect = expect(distance.square(toward), shares)[:, 0] - mean**2
        variance = expect(distance.toward(shares, 2), shares)[:, 0] - mean**2
        return Independent(mean, np.maximum(main_effect, 0), np.maximum(variance - 2 * main_effect, 0))

    return Chance(mean, 2 * toward, independent, from_own_shares=True)


def per_rater(distance: Distance, shares: Array) -> Chance:
    """Each rater draws from their own distribution (Cohen, Conger). An absent rater has shares of 0."""
    n_raters = distance.mass(shares).sum(1)
    n_others = (n_raters - 1)[:, None, None]
    weights = shares / n_raters[:, None, None]

    def others(functions: Array) -> Array:
        return np.asarray((functions.sum(1, keepdims=True) - functions) / n_others)

    def over_raters(functions: Array) -> Array:
        return np.asarray(np.add.reduce(functions * weights, (1, 2)))

    toward = distance.toward(shares)
    toward_others = others(toward)
    mean = over_raters(toward_others)

    def independent() -> Independent:
        spread = over_raters(distance.square(toward_others)) - (expect(toward_others, shares) ** 2).sum(1) / n_raters
        squared_means = _sum_of_squared_products(toward, shares) - (expect(toward, shares) ** 2).sum(1)
        interaction = over_raters(others(distance.toward(shares, 2) - 2 * distance.square(toward)))
        interaction += squared_means / (n_raters * (n_raters - 1))
        return Independent(mean, np.maximum(spread, 0), np.maximum(interaction, 0))

    return Chance(mean, toward_others * (2 / n_raters)[:, None, None], independent, from_own_shares=True)


def uniform(distance: Distance, shares: Array) -> Chance:
    """Every category is equally likely (Brennan and Prediger)."""
    flat = pooled(distance, np.full((1, 1, distance.width), 1 / max(distance.width, 1)))
    return Chance(flat.disagreement, None, flat.independent)


def gwet(distance: Distance, shares: Array) -> Chance:
    """Only a part of the ratings is uniform guesswork, the larger the more evenly the categories are used."""
    flat = uniform(distance, shares)
    most = (1 - flat.disagreement) * distance.width / np.float64(distance.width - 1)
    return Chance(1 - most * (1 - expect(shares, shares)[:, 0]), 2 * most * shares, flat.independent)


def uncorrected(distance: Distance, shares: Array) -> Chance:
    """Nothing is put down to chance. Even where one category was used, there was another to disagree with."""
    flat = uniform(distance if distance.width > 1 else Nominal(distance.name, 2), shares)
    return Chance(np.ones(1), None, flat.independent)


def _sum_of_squared_products(left: Array, right: Array) -> Array:
    """Σ_rs (left_r · right_s)² for each group, through the smaller of the two Gram matrices."""
    if left.shape[1] <= left.shape[2]:
        return np.asarray(((left @ right.swapaxes(1, 2)) ** 2).sum((1, 2)))
    return np.asarray(((left.swapaxes(1, 2) @ left) * (right.swapaxes(1, 2) @ right)).sum((1, 2)))


@dataclass(frozen=True)
class Coefficient:
    name: str
    chance: ChanceModel
    tested_against: ChanceModel | None = None
    """The chance model of the p-value, if it is not the coefficient's own."""
    weighs_ratings: bool = False
    """Whether each rating counts equally and chance pairs are drawn without replacement, as in alpha."""
    large_sample_variance: bool = False
    """Whether the variance divides by n and goes with normal quantiles, rather than n − 1 and Student's t."""

    @property
    def by_rater(self) -> bool:
        return self.chance is per_rater

    @property
    def counts_categories(self) -> bool:
        """Whether the value depends on how many points the scale has."""
        return self.chance not in (pooled, per_rater)


PERCENT = Coefficient("percent_agreement", uncorrected, tested_against=pooled)
COHEN = Coefficient("cohen_kappa", per_rater, large_sample_variance=True)
CONGER = Coefficient("conger_kappa", per_rater)
SCOTT = Coefficient("scott_pi", pooled)
FLEISS = Coefficient("fleiss_kappa", pooled)
BRENNAN_PREDIGER = Coefficient("brennan_prediger", uniform)
AC1 = Coefficient("gwet_ac1", gwet)
AC2 = Coefficient("gwet_ac2", gwet)
ALPHA = Coefficient("krippendorff_alpha", pooled, weighs_ratings=True)
