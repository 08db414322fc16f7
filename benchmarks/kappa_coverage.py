"""How often the 95% intervals of the chance-corrected coefficients cover the truth, on simulated ratings.

    python -m benchmarks.kappa_coverage [independent] [clusters] [bootstrap] [tests] [--runs N] [--csv PREFIX]

Every study goes through the public interface, as one group of `by=`. The true value is the coefficient of a million
subjects. A study whose estimate is undefined has no interval, and is left out.
"""

import argparse
import warnings
from dataclasses import asdict, replace
from functools import lru_cache
from itertools import product

import numpy as np
import pandas as pd
from tqdm import tqdm

import pandas_agreement
from benchmarks.simulate import MODELS, SCALES, Setting

KAPPAS = {
    "cohen_kappa": {"a": "r0", "b": "r1"},
    "scott_pi": {"a": "r0", "b": "r1"},
    "fleiss_kappa": {"missing": "available"},
    "conger_kappa": {"missing": "available"},
    "light_kappa": {"missing": "available"},
    "gwet_ac1": {},
    "brennan_prediger": {},
    "percent_agreement": {},
}
STRENGTHS = (0.2, 0.5, 0.8, 0.95)


def calls(setting):
    """(method, variant, options) for everything that suits the setting."""
    if setting.scale == "continuous":
        yield from (("krippendorff_alpha", level, {"level": level}) for level in ("ordinal", "interval"))
        return
    ordered = setting.scale == "5 ordinal"
    for (method, options), weights in product(KAPPAS.items(), ("linear", "quadratic") if ordered else (None,)):
        if setting.raters == 2 or "a" not in options:
            yield method, weights, {**options, "weights": weights}
    for level in ("ordinal", "interval", "ratio") if ordered else ("nominal",):
        yield "krippendorff_alpha", level, {"level": level}
    if not ordered:
        yield "specific_agreement", None, {}
        yield "category_kappa", None, {"missing": "available"}


@lru_cache(maxsize=2)
def true_values(population):
    ratings = population.ratings(1, np.random.default_rng(0))
    return [
        getattr(ratings, method)(ci=None, **options).estimate.to_numpy() for method, _, options in calls(population)
    ]


def measure(setting, seed, runs, intervals, only):
    warnings.simplefilter("error", pandas_agreement.AgreementWarning)
    ratings = setting.ratings(runs, np.random.default_rng(seed))
    truths = true_values(replace(setting, subjects=1_000_000, gaps=0.0, cluster_size=1))
    rows = []
    for ((method, variant, options), truth), ci in product(zip(calls(setting), truths, strict=True), intervals):
        if only and method not in only:
            continue
        result = getattr(ratings, method)(ci=ci, n_resamples=400, progress=False, **options)
        for category, value in enumerate(truth):
            found = result[category :: len(truth)].dropna(subset="estimate")
            rows.append(
                asdict(setting)
                | {"method": method, "variant": variant, "ci": ci, "category": category, "truth": value}
                | {
                    "coverage": ((found.ci_low <= value) & (value <= found.ci_high)).mean(),
                    "too_low": (found.ci_high < value).mean(),
                    "width": (found.ci_high - found.ci_low).median() / (3.92 * found.estimate.std()),
                    "rejected": (found.p_value < 0.05).mean(),
                }
            )
    return rows


def grid(strengths=STRENGTHS, models=MODELS, sizes=((20, 1), (50, 1), (200, 1))):
    combinations = product(models, SCALES, strengths, (2, 3, 6), sizes, (0.0, 0.2))
    return [
        Setting(model, scale, strength, raters, subjects, gaps, cluster_size)
        for model, scale, strength, raters, (subjects, cluster_size), gaps in combinations
        if raters > 2 or not gaps
    ]


def run(settings, runs, intervals, only=()):
    seeded = enumerate(tqdm(settings, leave=False, disable=None), 1)
    return pd.DataFrame([row for seed, setting in seeded for row in measure(setting, seed, runs, intervals, only)])


def coverage_table(found):
    return found.groupby(["method", "ci"], sort=False).agg(
        settings=("coverage", "size"),
        mean=("coverage", "mean"),
        worst=("coverage", "min"),
        at_least_93=("coverage", lambda coverage: (coverage >= 0.93).mean()),
        width=("width", "median"),
    )


def rejection_table(found):
    # These two take chance to mean uniform guessing, which skewed shares are not.
    true_null = ~found.method.isin(["gwet_ac1", "brennan_prediger"]) | (found.scale == "binary 50%")
    return found[true_null].groupby("method", sort=False).rejected.agg(settings="size", mean="mean", highest="max")


STUDIES = {
    "independent": lambda runs: (run(grid(), runs, ("auto", "wald")), coverage_table),
    "clusters": lambda runs: (run(grid(sizes=((60, 4), (150, 10), (200, 5))), runs, ("auto",)), coverage_table),
    "bootstrap": lambda runs: (
        run(grid(), runs // 10, ("bootstrap", "percentile"), only=("cohen_kappa", "fleiss_kappa")),
        coverage_table,
    ),
    "tests": lambda runs: (run(grid(strengths=(0.0,), models=("copy",)), runs, ("auto",)), rejection_table),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("studies", nargs="*", default=list(STUDIES))
    parser.add_argument("--runs", type=int, default=2000, help="simulated studies in each setting")
    parser.add_argument("--csv", help="also write every setting's figures to PREFIX-<study>.csv")
    arguments = parser.parse_args()
    for name in arguments.studies:
        figures, table = STUDIES[name](arguments.runs)
        print(f"\n{name}\n{table(figures).round(3).to_string()}", flush=True)
        if arguments.csv:
            figures.to_csv(f"{arguments.csv}-{name}.csv", index=False)
