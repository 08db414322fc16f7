"""The cleaning methods' time on a simulated crowd, against one alpha and against crowd-kit's Dawid-Skene.

python -m benchmarks.cleaning [--ratings 1000000] [--raters 5000] [--per-subject 5]
"""

import argparse
import sys
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.measure import timed
from pandas_agreement import Ratings

METHODS = ("rater_stats", "subject_stats", "annotate")
# No number of labels means measurements.
SCALES = [
    ("nominal", 2),
    ("nominal", 5),
    ("nominal", 20),
    ("nominal", 200),
    ("ordinal", 5),
    ("ordinal", 11),
    ("ordinal", 101),
    ("interval", 5),
    ("interval", None),
    ("ratio", 5),
]
MOST_ALPHAS, LEAST_SPEEDUP, ITERATIONS = 5, 10, 20


def crowd(n_ratings, n_raters, per_subject, n_labels):
    """Shuffled long ratings, and the truth. Each rater copies it with a chance of their own, and otherwise guesses."""
    rng, n = np.random.default_rng(0), n_ratings // per_subject
    steps = rng.integers(1, n_raters // per_subject + 1, (n, per_subject))
    worker = (rng.integers(n_raters, size=(n, 1)) + steps.cumsum(1)).ravel() % n_raters
    task = np.arange(n).repeat(per_subject)
    draw = partial(rng.integers, 1, n_labels + 1) if n_labels else rng.standard_normal
    truth, skill = draw(size=n), rng.beta(4, 2, n_raters)
    label = np.where(rng.random(len(task)) < skill[worker], truth[task], draw(size=len(task)))
    df = pd.DataFrame({"task": task, "worker": worker, "label": label + (0 if n_labels else rng.random(len(task)))})
    return df.sample(frac=1, random_state=0, ignore_index=True), truth


def against_alpha(df, level):
    """Every call starts from the DataFrame."""

    def seconds(method):
        return timed(lambda: getattr(Ratings(df, level=level), method)(), 20, budget=4)[0]

    alpha = seconds("krippendorff_alpha")
    return {"alpha_ms": 1000 * alpha, **{method: seconds(method) / alpha for method in METHODS}}


def against_crowd_kit(df, truth):
    from crowdkit.aggregation import DawidSkene

    ours, found = timed(lambda: Ratings(df, level="nominal").consensus("dawid_skene", max_iter=ITERATIONS, tol=0), 3)
    theirs, labels = timed(lambda: DawidSkene(n_iter=ITERATIONS, tol=-np.inf).fit_predict(df), 1)
    return {
        "seconds": ours,
        "crowd_kit_seconds": theirs,
        "speedup": theirs / ours,
        "accuracy": (found.consensus == truth[found.task]).mean(),
        "crowd_kit_accuracy": (labels == truth[labels.index]).mean(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for option, default in ("--ratings", 1_000_000), ("--raters", 5_000), ("--per-subject", 5):
        parser.add_argument(option, type=int, default=default)
    size = parser.parse_args()
    simulated = partial(crowd, size.ratings, size.raters, size.per_subject)

    ratios = pd.DataFrame({"level": level, "labels": n, **against_alpha(simulated(n)[0], level)} for level, n in SCALES)
    print(f"Time as a multiple of one alpha (target: at most {MOST_ALPHAS})")
    print(ratios.round(1).to_string(index=False), flush=True)
    fits = pd.DataFrame({"labels": n, **against_crowd_kit(*simulated(n))} for n in (2, 5, 10))
    print(f"\nDawid-Skene, {ITERATIONS} iterations (target: a speedup of {LEAST_SPEEDUP}, no less accurate)")
    print(fits.round(4).to_string(index=False))
    return (
        (ratios[list(METHODS)] <= MOST_ALPHAS).all(axis=None)
        and (fits.speedup >= LEAST_SPEEDUP).all()
        and (fits.accuracy >= fits.crowd_kit_accuracy - 0.001).all()
    )


if __name__ == "__main__":
    sys.exit(0 if main() else "A target was missed.")
