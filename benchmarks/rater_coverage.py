"""Print the simulated coverage of `rater_stats`' 95% intervals, as in docs/cleaning.md.

Every simulated rater has subjects of their own, which the same panel also rates. The true value is the coefficient of
all the raters of a setting taken as one.
"""

from itertools import product

import numpy as np
import pandas as pd
from scipy.special import ndtri

from benchmarks.simulate import MODELS, SHARES
from pandas_agreement import Ratings

SIZES = np.repeat([5, 10, 20, 50, 200], 1000)
SCALES = {"binary 50%": "nominal", "binary 10%": "nominal", "4 nominal": "nominal", "5 ordinal": "interval"}
SKILLS = (-0.7, 0, 0.5, 0.8, 0.97)
PANELS = ([0.9], [0.6] * 4, [0.95] * 4)


def simulate(model, scale, skills, rng):
    """Subjects × raters. A skill is the chance of copying the true score, or else the correlation with it."""
    truth, noise = rng.standard_normal((SIZES.sum(), 1)), rng.standard_normal((SIZES.sum(), len(skills)))
    if model == "copy":
        scores = np.where(rng.random(noise.shape) < np.abs(skills), truth * np.sign(skills), noise)
    else:
        scores = skills * truth + np.sqrt(1 - skills**2) * noise
    scores[:, 0] += 0.7 * (model == "biased")
    return np.searchsorted(ndtri(np.cumsum(SHARES[scale])[:-1]), scores) if scale in SHARES else scores


def true_value(own, others, level):
    if level == "interval":
        return 1 - ((own - others) ** 2).mean() / (own.var() + others.var() + (own.mean() - others.mean()) ** 2)
    chance = sum((own == label).mean() * (others == label).mean() for label in np.unique(own))
    return 1 - (own != others).mean() / (1 - chance)


def coverage(ratings, level):
    """By number of ratings, among the raters whose estimate is defined."""
    n, width = ratings.shape
    rater = np.tile(-np.arange(width), (n, 1))
    rater[:, 0] = np.arange(len(SIZES)).repeat(SIZES)
    df = pd.DataFrame({"item": np.arange(n).repeat(width), "rater": rater.ravel(), "rating": ratings.ravel()})
    rows = Ratings(df, level=level).rater_stats().query("rater >= 0").dropna(subset="estimate")
    true = true_value(ratings[:, :1], ratings[:, 1:], level)
    return ((rows.ci_low <= true) & (true <= rows.ci_high)).groupby(rows.n_subjects).mean()


def main():
    rng, scales = np.random.default_rng(0), {**SCALES, "continuous": "interval"}
    settings = pd.DataFrame(
        coverage(simulate(model, scale, np.array([skill, *panel]), rng), level)
        for model, (scale, level), skill, panel in product(MODELS, scales.items(), SKILLS, PANELS)
    )
    print(f"{len(settings)} settings, by the rater's number of subjects")
    print(settings.agg(["mean", "min"]).round(3).to_string())


if __name__ == "__main__":
    main()
