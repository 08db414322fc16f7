"""How often the ICC's 95% intervals hold the true value, on simulated ratings. Prints a Markdown table.

python -m benchmarks.icc_coverage [runs]
"""

from __future__ import annotations

import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd

import pandas_agreement

METHODS = ("f", "mls", "robust", "wald")


@dataclass(frozen=True)
class Setting:
    name: str
    n_subjects: int
    n_raters: int
    icc: float = 0.7
    offsets: float = 0.0
    """The share of the error variance that lies in raters' offsets. Each run draws new raters."""
    shape: str = "normal"
    gaps: float = 0.0
    n_clusters: int = 0
    """Clusters hold half the variance of subjects, and half that of errors."""
    n_replicates: int = 1


SETTINGS = [
    Setting("normal", 15, 2),
    Setting("normal", 100, 4, icc=0.3),
    Setting("offsets 20% of error", 30, 3, offsets=0.2),
    Setting("offsets 50% of error", 30, 2, offsets=0.5),
    Setting("offsets 50% of error", 200, 2, offsets=0.5),
    Setting("offsets 50% of error", 200, 5, offsets=0.5),
    Setting("five-point scale", 50, 3, shape="likert"),
    Setting("five-point scale with a ceiling", 50, 3, icc=0.9, shape="ceiling"),
    Setting("skewed", 30, 3, shape="skewed"),
    Setting("skewed", 200, 3, shape="skewed"),
    Setting("2 replicates", 30, 3, offsets=0.2, n_replicates=2),
    Setting("30% gaps", 30, 4, offsets=0.2, gaps=0.3),
    Setting("90% gaps", 100, 30, icc=0.4, offsets=0.3, gaps=0.9),
    Setting("15 clusters", 60, 2, n_clusters=15),
    Setting("15 clusters", 150, 4, icc=0.4, n_clusters=15),
    Setting("15 clusters, offsets 20%", 150, 3, icc=0.9, offsets=0.2, n_clusters=15),
    Setting("15 clusters, five-point scale", 90, 3, shape="likert", n_clusters=15),
    Setting("15 clusters, skewed", 90, 3, shape="skewed", n_clusters=15),
    Setting("15 clusters, 30% gaps", 90, 4, offsets=0.2, gaps=0.3, n_clusters=15),
    Setting("50 clusters", 200, 3, n_clusters=50),
]


def draw(setting: Setting, runs: int, rng: np.random.Generator) -> np.ndarray:
    """(runs, subjects, raters, replicates) ratings."""
    n, k, error = setting.n_subjects, setting.n_raters, 1 - setting.icc

    def noise(*shape: int) -> np.ndarray:
        return rng.gamma(2, size=shape) / 2**0.5 - 2**0.5 if setting.shape == "skewed" else rng.normal(size=shape)

    def clustered(width: int) -> np.ndarray:
        own = noise(runs, n, width, 1)
        if not setting.n_clusters:
            return own
        return (own + noise(runs, setting.n_clusters, width, 1)[:, np.arange(n) % setting.n_clusters]) / 2**0.5

    residual = clustered(k)
    if setting.n_replicates > 1:
        residual = (residual + noise(runs, n, k, setting.n_replicates)) / 2**0.5
    ratings = setting.icc**0.5 * clustered(1) + (error * (1 - setting.offsets)) ** 0.5 * residual
    ratings += (error * setting.offsets) ** 0.5 * rng.normal(size=(runs, 1, k, 1))
    cuts = {"likert": [-1.3, -0.5, 0.5, 1.3], "ceiling": [-2.0, -1.5, -1.0, -0.4]}.get(setting.shape)
    return ratings if cuts is None else np.digitize(ratings, cuts).astype(float)


def true_icc(setting: Setting, rng: np.random.Generator) -> float:
    """Cutting a scale into points lowers its ICC, to the correlation of two ratings of a great many subjects."""
    if setting.shape in ("normal", "skewed"):
        return setting.icc
    pairs = draw(Setting("", 1, 2, setting.icc, setting.offsets, setting.shape), 2_000_000, rng)
    return float(np.corrcoef(pairs.reshape(-1, 2).T)[0, 1])


def coverage(setting: Setting, runs: int, rng: np.random.Generator) -> list[str]:
    values, truth = draw(setting, runs, rng), true_icc(setting, rng)
    keys = dict(zip(["run", "subject", "rater", "turn"], np.indices(values.shape).reshape(4, -1), strict=True))
    df = pd.DataFrame({**keys, "rating": values.ravel()})[rng.random(values.size) >= setting.gaps]
    ratings = pandas_agreement.Ratings(
        df.assign(site=df.subject % max(setting.n_clusters, 1)),
        subject="subject",
        rater="rater",
        rating="rating",
        by="run",
        cluster="site" if setting.n_clusters else None,
        replicate="turn" if setting.n_replicates > 1 else None,
    )
    default = ratings.icc("A,1", missing="available").ci_method[0]
    cells = []
    for method in METHODS:
        result = ratings.icc("A,1", missing="available", ci=method)
        covered = ((result.ci_low <= truth) & (truth <= result.ci_high)).mean()
        cell = f"{covered:.3f} ({(result.ci_high - result.ci_low).median():.2f})"
        cells.append(f"**{cell}**" if method == default else cell)
    return [setting.name, f"{setting.n_subjects} × {setting.n_raters}", f"{truth:.2f}", *cells]


def main(runs: int = 1000) -> None:
    header = ["ratings", "subjects × raters", "ICC(A,1)", *(f"`{method}`" for method in METHODS)]
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    for seed, setting in enumerate(SETTINGS):
        print("|", " | ".join(coverage(setting, runs, np.random.default_rng(seed))), "|", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
