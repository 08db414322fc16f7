"""How often the 95% intervals of rank coefficients and of method comparison hold the truth, on simulated ratings.

python -m benchmarks.rank_coverage [runs]
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import ndtri

from pandas_agreement import Ratings

CUTS = {"five points": [-1.3, -0.5, 0.5, 1.3], "ceiling": [-1.8, -1.3, -0.7], "two points": [0.5]}
STRENGTHS = (0.2, 0.6, 0.9, 0.98)
DESIGNS = ((20, 0), (50, 0), (200, 0), (60, 15), (200, 40))
"""Subjects and clusters."""
RANKS = ("goodman_kruskal_gamma", "kendall_tau", "spearman", "kendall_w")


@dataclass(frozen=True)
class Setting:
    """Scores correlate by `strength`, and raters are slightly shifted. With "blunders", most scores are near exact."""

    shape: str
    strength: float
    n_subjects: int
    n_clusters: int = 0
    """Clusters hold half the variance of subjects, and half that of errors."""
    n_raters: int = 2

    def ratings(self, runs: int, rng: np.random.Generator) -> Ratings:
        def noise(*shape: int) -> np.ndarray:
            return (rng.gamma(2, size=shape) - 2) / 2**0.5 if self.shape == "skewed" else rng.normal(size=shape)

        def clustered(width: int) -> np.ndarray:
            own = noise(runs, self.n_subjects, width)
            return (own + noise(runs, self.n_clusters, width)[:, site]) / 2**0.5 if self.n_clusters else own

        site = np.arange(self.n_subjects) % max(self.n_clusters, 1)
        scores = self.strength**0.5 * clustered(1) + (1 - self.strength) ** 0.5 * clustered(self.n_raters)
        if self.shape == "blunders":
            right = clustered(self.n_raters) < ndtri(self.strength**0.5)
            scores = np.where(right, clustered(1) + 0.05 * clustered(self.n_raters), clustered(self.n_raters))
        scores += np.linspace(0, 0.25, self.n_raters) * (1 - self.strength) ** 0.5
        values = np.digitize(scores, CUTS[self.shape]) if self.shape in CUTS else scores
        frame = pd.DataFrame(values.reshape(-1, self.n_raters))
        keyed = frame.assign(run=np.arange(runs).repeat(self.n_subjects), site=np.tile(site, runs))
        return Ratings(keyed, raters=list(frame), by="run", cluster="site" if self.n_clusters else None)

    def population(self, rng: np.random.Generator) -> Ratings:
        """So many subjects that their estimate stands for the truth. Gamma needs most, to see rare discordant pairs."""
        n_subjects = 2_000_000 if self.shape in CUTS else 500_000
        n_clusters = n_subjects if self.n_clusters and self.shape == "skewed" else 0
        return replace(self, n_subjects=n_subjects, n_clusters=n_clusters).ratings(1, rng)


def coverage(
    method: str, shapes: list[str], intervals: list[str], runs: int, n_raters: int = 2, **options: str
) -> Iterator[dict[str, object]]:
    """A record for each setting, interval and estimate. Samples in which the estimate is undefined do not count."""
    for seed, (shape, strength) in enumerate(product(shapes, STRENGTHS)):
        rng, truths = np.random.default_rng(seed), {}
        for n_subjects, n_clusters in DESIGNS:
            setting = Setting(shape, strength, n_subjects, n_clusters, n_raters)
            # Only skewed scores change their shape when a cluster's part is added.
            kind = shape == "skewed" and n_clusters > 0
            if kind not in truths:
                truths[kind] = getattr(setting.population(rng), method)(ci=None, **options).set_index("coefficient")
            ratings = setting.ratings(runs, rng)
            for ci in intervals:
                result = getattr(ratings, method)(ci=ci, **options).dropna(subset="estimate")
                for name, rows in result.groupby("coefficient", sort=False):
                    truth = truths[kind].estimate[name]
                    yield {
                        "coefficient": name if n_raters == 2 else f"{name}, {n_raters} raters",
                        **{"shape": shape, "strength": strength, "n": n_subjects, "clustered": n_clusters > 0},
                        "ci": ci,
                        "covered": ((rows.ci_low <= truth) & (truth <= rows.ci_high)).mean(),
                        "width": (rows.ci_high - rows.ci_low).median() / (3.92 * rows.estimate.std()),
                    }


def rejections(method: str, n_raters: int, runs: int, **options: str) -> Iterator[dict[str, object]]:
    """How often the test rejects at 5% when the raters are unrelated."""
    for seed, (shape, design) in enumerate(product(["normal", *CUTS], DESIGNS)):
        ratings = Setting(shape, 0, *design, n_raters).ratings(runs, np.random.default_rng(seed))
        p_value = getattr(ratings, method)(**options).p_value.dropna()
        name = ", ".join([method, *options.values()])
        yield {"test": name, "clustered": design[1] > 0, "rejected": (p_value < 0.05).mean()}


def show(records: list[dict[str, object]], rows: list[str], columns: list[str], value: str, extreme: str) -> None:
    """A Markdown table of the mean over settings, with the worst setting in brackets."""
    found = pd.DataFrame(records).groupby(rows + columns, sort=False)[value].agg(["mean", extreme])
    cells = found.apply(lambda row: "{:.3f} ({:.3f})".format(*row), axis=1).unstack(columns, sort=False).reset_index()
    header = [" ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name) for name in cells]
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    for row in cells.to_numpy():
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)


def main(runs: int = 1000) -> None:
    shapes, keys = ["normal", "skewed", "blunders", *CUTS], ["clustered", "ci"]
    ranks = [record for method in RANKS for record in coverage(method, shapes, ["auto", "wald"], runs)]
    ranks += coverage("kendall_w", shapes, ["auto", "wald"], runs, n_raters=5)
    show(ranks, ["coefficient"], keys, "covered", "min")
    tests = [record for method in RANKS for record in rejections(method, 2 + 3 * (method == "kendall_w"), runs)]
    show([*tests, *rejections("kendall_w", 5, runs, test="f")], ["test"], ["clustered"], "rejected", "max")
    for method, classical in (("pearson", "fisher-z"), ("lin_ccc", "fisher-z"), ("bland_altman", "mover")):
        records = list(coverage(method, shapes[:3], [classical, "robust"], runs))
        show(records, ["coefficient", "shape"], keys, "covered", "min")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
