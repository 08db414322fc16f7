"""Every public method through every interface: its time from the DataFrame, how that scales, and its peak memory.

python -m benchmarks.methods [--ratings 100 100000 1000000 10000000] [--only METHOD_OR_INTERFACE ...] [--csv FILE]
"""

import argparse
import sys
from functools import partial

import numpy as np
import pandas as pd

from benchmarks import frames
from benchmarks.measure import peak_memory, timed_in_turn
from pandas_agreement import AgreementError, Ratings

RATERS = [f"r{rater}" for rater in range(5)]
GRADES = [f"grade {code}" for code in range(5)]
INTERFACES = {
    "wide": lambda df: (df, Ratings),
    "long": lambda df: (frames.as_long(df), Ratings),
    "counts": lambda df: (df.agree.counts().astype(int), Ratings.from_counts),
    "text": lambda df: (frames.as_text(df), partial(Ratings, categories=GRADES)),
    "Categorical": lambda df: (frames.as_text(df).astype(pd.CategoricalDtype(GRADES, ordered=True)), Ratings),
    "by": lambda df: (frames.in_groups(df, min(100, len(df) // 10)), partial(Ratings, by="group")),
    "cluster": lambda df: (df.assign(patient=np.arange(len(df)) // 4), partial(Ratings, cluster="patient")),
    "measured": lambda df: (frames.measured(len(df)), Ratings),
    # Designs in which few subjects are rated alike, or which have many groups or raters.
    "gaps": lambda df: (frames.wide(len(df), gaps=0.2), Ratings),
    "20x12": lambda df: (frames.wide(len(df) // 4, raters=20, categories=12), Ratings),
    "crowd": lambda df: (frames.as_long(df, crowd=1000), Ratings),
    "groups": lambda df: (frames.in_groups(df, len(df) // 100 + 1), partial(Ratings, by="group")),
    "measured_pair": lambda df: (frames.measured(len(df) * 5 // 2, raters=2), Ratings),
    "measured_gaps": lambda df: (frames.measured(len(df), gaps=0.2), Ratings),
}
LONG = ("long", "crowd")
OF_PAIRS = [
    *("cohen_kappa", "scott_pi", "kappa_diagnostics", "marginal_homogeneity", "free_response_kappa"),
    *("goodman_kruskal_gamma", "kendall_tau", "spearman", "pearson", "lin_ccc", "bland_altman", "crosstab"),
]
COEFFICIENTS = [
    *("percent_agreement", "fleiss_kappa", "conger_kappa", "light_kappa", "brennan_prediger", "gwet_ac1"),
    *("krippendorff_alpha", "specific_agreement", "category_kappa", "rogot_goldberg", "confusions", "kendall_w"),
    *("ordinal_alpha", "icc", "variance_components", "measurement_error", *OF_PAIRS[:-1]),
]
OTHERS = [
    *("summary", "compare", "versus", "intra_rater", "rater_stats", "subject_stats", "consensus", "annotate"),
    *("rater_confusions", "describe", "to_wide", "to_long", "counts", "coincidence", "crosstab"),
]
FOR_MEASUREMENTS = {
    *("krippendorff_alpha", "ordinal_alpha", "kendall_w", "icc", "variance_components", "measurement_error"),
    *OF_PAIRS[5:-1],
    *("summary", "rater_stats", "subject_stats", "consensus", "annotate", "describe", "to_wide", "to_long"),
}
MOST_SCALING, MOST_MEMORY = 15, dict.fromkeys(LONG, 5)


def caller(method, interface, df, describe):
    """The frame that the method gets, and the call."""
    names = list(range(5)) if interface in LONG else RATERS
    arguments = {"compare": ["fleiss_kappa", names[:3], names[2:]], "versus": [names[0]]}.get(method, [])
    options = {"rater_confusions": {"max_iter": 10, "tol": 0}}.get(method, {})
    if method == "free_response_kappa":
        options = {"positive": GRADES[1] if interface in ("text", "Categorical") else 1}
    if method == "ordinal_alpha":
        method, arguments = "krippendorff_alpha", ["ordinal"]
    if method == "intra_rater" and interface == "long":
        df, describe = df.assign(rater=df.rater // 2), partial(Ratings, replicate=True)
    return df, lambda: getattr(describe(df), method)(*(names[:2] if method in OF_PAIRS else arguments), **options)


def is_served(call):
    try:
        call()
    except AgreementError:
        return False  # such as Cohen's kappa from counts
    return True


def rows(sizes, only):
    methods = [name for name in COEFFICIENTS + OTHERS if name in only] or COEFFICIENTS + OTHERS
    for interface in [name for name in INTERFACES if name in only] or INTERFACES:
        prepared = [INTERFACES[interface](frames.wide(size // 5)) for size in sizes]
        for method in methods:
            if interface.startswith("measured") and method not in FOR_MEASUREMENTS:
                continue
            cases = [(size, *caller(method, interface, *each)) for size, each in zip(sizes, prepared, strict=True)]
            cases = [case for case in cases if is_served(case[2])]
            times = timed_in_turn([call for _, _, call in cases], rounds=3, budget=0.25)
            for (size, df, call), (seconds, _) in zip(cases, times, strict=True):
                peak = peak_memory(call) / df.memory_usage(deep=True).sum() if size == max(sizes) else np.nan
                yield {"method": method, "interface": interface, "ratings": size, "ms": 1e3 * seconds, "peak": peak}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--ratings", type=int, nargs="+", default=[100, 100_000, 1_000_000, 10_000_000])
    parser.add_argument("--only", nargs="+", default=[])
    parser.add_argument("--csv")
    given = parser.parse_args()
    found = pd.DataFrame(rows(given.ratings, given.only))
    if given.csv:
        found.to_csv(given.csv, index=False)

    def table(size, value):
        return found[found.ratings == size].pivot_table(value, "method", "interface", sort=False)

    def show(title, figures):
        print(f"\n{title}\n{figures.round(1).to_string(na_rep='')}")

    for size in given.ratings:
        show(f"Milliseconds for {size:,} ratings", table(size, "ms"))
    scaling = [
        (size, table(10 * size, "ms") / table(size, "ms")) for size in given.ratings if 10 * size in given.ratings
    ]
    for size, ratios in scaling:
        show(f"Time for {10 * size:,} ratings over that for {size:,} (target: {MOST_SCALING})", ratios)
    memory = table(max(given.ratings), "peak")
    show("Peak extra memory over the frame's (target for coefficients: 3, or 5 for long data)", memory)
    heavy = memory.filter(COEFFICIENTS, axis=0).gt([MOST_MEMORY.get(name, 3) for name in memory]).any(axis=None)
    return not heavy and not any((ratios > MOST_SCALING).any(axis=None) for _, ratios in scaling)


if __name__ == "__main__":
    sys.exit(0 if main() else "A target was missed.")
