"""Print the exact coverage of free-response kappa's 95% intervals, as in docs/free-response.md.

Among n findings, the number that both readers report is binomial, so every possible sample can be weighed.
"""

import numpy as np
import pandas as pd
from scipy import stats

import pandas_agreement

METHODS = ("logit", "agresti-coull", "clopper-pearson")


def every_sample(n: int) -> pandas_agreement.Ratings:
    both = np.arange(n + 1)
    cells = {"sample": np.tile(both, 2), "a": 1, "b": np.repeat([1, 0], n + 1), "n": np.r_[both, n - both]}
    return pandas_agreement.Ratings(pd.DataFrame(cells), by="sample", frequency="n")


def main() -> None:
    print("| K | findings | logit undefined |", " | ".join(METHODS), "|")
    print("|---" * (3 + len(METHODS)) + "|")
    for kappa in (0.3, 0.5, 0.7, 0.9):
        for n in (20, 50, 100, 200):
            chance = stats.binom.pmf(np.arange(n + 1), n, kappa / (2 - kappa))
            results = [every_sample(n).free_response_kappa(ci=method) for method in METHODS]
            coverage = [f"{chance @ ((each.ci_low <= kappa) & (kappa <= each.ci_high)):.3f}" for each in results]
            print(f"| {kappa} | {n} | {chance @ results[0].ci_low.isna():.1%} |", " | ".join(coverage), "|")


if __name__ == "__main__":
    main()
