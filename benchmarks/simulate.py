"""Simulated ratings for the coverage study."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

SHARES = {
    "binary 50%": [0.5, 0.5],
    "binary 10%": [0.9, 0.1],
    "4 nominal": [0.4, 0.3, 0.2, 0.1],
    "5 ordinal": [0.1, 0.2, 0.3, 0.25, 0.15],
}
SCALES = (*SHARES, "continuous")
MODELS = ("copy", "latent", "biased")


@dataclass(frozen=True)
class Setting:
    """How ratings come about.

    Under `copy`, a rater reports the subject's true category with probability sqrt(strength), and otherwise draws
    from the category shares, which makes kappa equal to `strength`. Under `latent`, raters cut normal scores that
    correlate by `strength`. Under `biased` they also differ in strictness, by up to half a standard deviation.
    On the continuous scale, the scores are reported uncut.
    """

    model: str
    scale: str
    strength: float
    raters: int
    subjects: int
    gaps: float = 0.0
    cluster_size: int = 1

    def frame(self, runs, rng):
        """`runs` independent studies, one under the other, with the columns `run` and `cluster`."""
        n = runs * self.subjects
        ratings = self._scores(n, rng)
        if self.scale in SHARES:
            ratings = np.searchsorted(ndtri(np.cumsum(SHARES[self.scale])[:-1]), ratings) + 1
        if self.gaps:
            ratings = np.where(rng.random(ratings.shape) < self.gaps, np.nan, ratings)
        frame = pd.DataFrame(ratings, columns=self.rater_names)
        return frame.assign(run=np.arange(n) // self.subjects, cluster=np.arange(n) // self.cluster_size)

    def ratings(self, runs, rng):
        return self.frame(runs, rng).agree(
            raters=self.rater_names,
            by="run",
            cluster="cluster" if self.cluster_size > 1 else None,
            categories=list(range(1, len(SHARES[self.scale]) + 1)) if self.scale in SHARES else None,
        )

    @property
    def rater_names(self):
        return [f"r{rater}" for rater in range(self.raters)]

    def _scores(self, n, rng):
        truth, noise = self._clustered(n, 1, 0.5, rng), self._clustered(n, self.raters, 0.3, rng)
        if self.model == "copy":
            copies = self._clustered(n, self.raters, 0.3, rng) < ndtri(np.sqrt(self.strength))
            return np.where(copies, truth, noise)
        strictness = np.linspace(-0.25, 0.25, self.raters) * (self.model == "biased")
        return np.sqrt(self.strength) * truth + np.sqrt(1 - self.strength) * noise + strictness

    def _clustered(self, n, width, shared, rng):
        """Standard normal scores, of whose variance a cluster's subjects have the part `shared` in common."""
        own = rng.standard_normal((n, width))
        if self.cluster_size == 1:
            return own
        common = rng.standard_normal((n // self.cluster_size, width)).repeat(self.cluster_size, 0)
        return np.sqrt(shared) * common + np.sqrt(1 - shared) * own
