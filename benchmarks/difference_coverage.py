"""How often the 95% intervals of `compare` and `versus` cover the true difference, on simulated ratings.

python -m benchmarks.difference_coverage
"""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

import pandas_agreement  # noqa: F401
from benchmarks.simulate import MODELS, SHARES, Setting

CALLS = {
    "compare, separate panels": lambda ratings: ratings.compare("fleiss_kappa", ["r0", "r1"], ["r2", "r3"]),
    "compare, a rater in common": lambda ratings: ratings.compare("cohen_kappa", ["r0", "r1"], ["r0", "r3"]),
    "versus": lambda ratings: ratings.versus("r3").query("coefficient == 'difference'"),
}


def records(runs=1000):
    rng = np.random.default_rng(0)
    for model, scale, strength in product(MODELS, SHARES, (0.2, 0.5, 0.8, 0.95)):
        population = Setting(model, scale, strength, raters=4, subjects=1_000_000)
        everyone = population.ratings(1, rng)
        for name, call in CALLS.items():
            truth = call(everyone).estimate.item()
            for subjects in 20, 50, 200:
                found = call(replace(population, subjects=subjects).ratings(runs, rng)).dropna(subset="estimate")
                yield name, subjects, ((found.ci_low <= truth) & (truth <= found.ci_high)).mean()


if __name__ == "__main__":
    found = pd.DataFrame(records(), columns=["call", "subjects", "coverage"])
    print(found.pivot_table("coverage", "call", "subjects", ["mean", "min"]).round(3).to_string())
