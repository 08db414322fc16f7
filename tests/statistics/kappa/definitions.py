"""The chance-corrected coefficients as their authors define them, pair by pair.

A table is a list of subjects, each a list with a rating or None for every rater. `mass` weighs the subjects.
"""

import math
from itertools import combinations, permutations

import numpy as np
import pandas as pd
from hypothesis import strategies as st

POINTS = [1, 2, 3, 5, 6]
FAMILIES = [None, "linear", "quadratic", "ordinal", "radical", "ratio", "circular", "bipolar"]


@st.composite
def tables(draw, gaps=False, raters=(2, 5)):
    cell = st.sampled_from(POINTS + [None] * 2 * gaps)
    width = draw(st.integers(*raters))
    rows = draw(st.lists(st.lists(cell, min_size=width, max_size=width), min_size=3, max_size=12))
    # Two complete, varied subjects keep every coefficient defined.
    return [[1] * width, [6] + [3] * (width - 1), *rows]


def frame(table):
    return pd.DataFrame(table, dtype=float).add_prefix("r")


def weight_function(family, points=POINTS):
    low, high = min(points), max(points)
    raw = {
        None: lambda a, b: 1.0,
        "linear": lambda a, b: abs(a - b),
        "quadratic": lambda a, b: (a - b) ** 2,
        "ordinal": lambda a, b: math.comb(int(abs(a - b)) + 1, 2),
        "radical": lambda a, b: math.sqrt(abs(a - b)),
        "ratio": lambda a, b: ((a - b) / (a + b)) ** 2,
        "circular": lambda a, b: math.sin(math.pi * (a - b) / (high - low + 1)) ** 2,
        "bipolar": lambda a, b: (a - b) ** 2 / ((a + b - 2 * low) * (2 * high - a - b)),
    }[family]
    largest = max(raw(a, b) for a, b in combinations(points, 2))
    return lambda a, b: 1.0 if a == b else 1 - raw(a, b) / largest


def given(row):
    return [rating for rating in row if rating is not None]


def _mean(values, mass):
    kept = [(value, weight) for value, weight in zip(values, mass, strict=True) if value is not None]
    return sum(value * weight for value, weight in kept) / sum(weight for _, weight in kept)


def _between(first, second, w):
    return sum(p * q * w(a, b) for a, p in zip(POINTS, first, strict=True) for b, q in zip(POINTS, second, strict=True))


def _shares(table, mass):
    return [_mean([r.count(point) / len(r) if r else None for r in map(given, table)], mass) for point in POINTS]


def percent_agreement(table, w, mass):
    pairs = [[w(a, b) for a, b in combinations(given(row), 2)] for row in table]
    return _mean([np.mean(each) if each else None for each in pairs], mass)


def _corrected(table, w, mass, chance):
    return (percent_agreement(table, w, mass) - chance) / (1 - chance)


def fleiss_kappa(table, w, mass):
    shares = _shares(table, mass)
    return _corrected(table, w, mass, _between(shares, shares, w))


def conger_kappa(table, w, mass):
    own = [_shares([[rating] for rating in column], mass) for column in zip(*table, strict=True)]
    return _corrected(table, w, mass, np.mean([_between(a, b, w) for a, b in combinations(own, 2)]))


def cohen_kappa(table, w, mass, a=0, b=1):
    both = [(row, weight) for row, weight in zip(table, mass, strict=True) if None not in (row[a], row[b])]
    return conger_kappa([[row[a], row[b]] for row, _ in both], w, [weight for _, weight in both])


def light_kappa(table, w, mass):
    return np.mean([cohen_kappa(table, w, mass, a, b) for a, b in combinations(range(len(table[0])), 2)])


def brennan_prediger(table, w, mass):
    return _corrected(table, w, mass, np.mean([w(a, b) for a in POINTS for b in POINTS]))


def gwet_ac1(table, w, mass):
    q, total = len(POINTS), sum(w(a, b) for a in POINTS for b in POINTS)
    return _corrected(table, w, mass, total / (q * (q - 1)) * sum(p * (1 - p) for p in _shares(table, mass)))


def krippendorff_alpha(table, level):
    """`level` is a level's name or a distance function."""
    units = [ratings for ratings in map(given, table) if len(ratings) > 1]
    values = [rating for unit in units for rating in unit]

    def ordinal(a, b):
        between = sum(min(a, b) <= value <= max(a, b) for value in values)
        return (between - (values.count(a) + values.count(b)) / 2) ** 2

    distance = {
        "nominal": lambda a, b: a != b,
        "ordinal": ordinal,
        "interval": lambda a, b: (a - b) ** 2,
        "ratio": lambda a, b: ((a - b) / (a + b)) ** 2,
    }.get(level, level)
    observed = sum(distance(a, b) / (len(unit) - 1) for unit in units for a, b in permutations(unit, 2))
    return 1 - observed / (sum(distance(a, b) for a, b in permutations(values, 2)) / (len(values) - 1))


def alpha_ratio(table, level, mass):
    """Do/De of interval or ordinal alpha in the population that has these subjects in these proportions."""
    units = [(ratings, weight) for ratings, weight in zip(map(given, table), mass, strict=True)]
    values = np.array([(rating, weight) for ratings, weight in units for rating in ratings])
    place = {v: v if level == "interval" else np.sign(v - values[:, 0]) @ values[:, 1] for v in values[:, 0]}
    observed = sum(
        w * (place[a] - place[b]) ** 2 / (len(unit) - 1) for unit, w in units for a, b in permutations(unit, 2)
    )
    expected = sum(v * w * (place[a] - place[b]) ** 2 for a, v in values for b, w in values) / values[:, 1].sum()
    return observed / expected


def influence(statistic, n, step=1e-6):
    """How a statistic of the subjects' masses responds to each, by central differences."""
    return np.array([(statistic(1 + step * unit) - statistic(1 - step * unit)) / (2 * step) for unit in np.eye(n)])
