"""What the rank coefficients share: a default interval that stays in range and never has zero width."""

from __future__ import annotations

from abc import abstractmethod

import numpy as np

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.inference.estimator import Estimator, Limits, Sampling

# Closer to a bound than this, a coefficient differs from it by rounding alone.
ROUNDING = 1e-13
# Chosen by simulation: with 1, more of the small and heavily tied settings cover under 93%.
_PRIOR = 1.25


def wilson_limits(share: Array, dispersion: Array, critical: Array) -> Limits:
    """Every p from 0 to 1 with (share − p)² ≤ critical² × dispersion × p(1 − p)."""
    k = critical**2 * dispersion
    centre, margin = share + k / 2, np.sqrt(k * share * (1 - share) + k**2 / 4)
    return (centre - margin) / (1 + k), (centre + margin) / (1 + k)


def snap(coefficient: Array) -> Array:
    """Make perfect association exactly 1 or −1."""
    return np.where(np.abs(coefficient) > 1 - ROUNDING, np.sign(coefficient), coefficient)


def rank_information(rank_squares: Array, n: Array) -> Array:
    """From the sum of squares of n centred midranks: n − 1 without ties, and less with them."""
    return np.asarray(12 * rank_squares / (n * (n + 1)))


class RankEstimator(Estimator):
    """A coefficient that is treated as a proportion of its range, with variance `dispersion × p(1 − p)`.

    The dispersion is the sample's own, shrunk toward a prior set by its size and ties. The sample says least about it
    near a bound, and nothing at the bound, so that is where the shrinkage takes over.
    """

    weighting = "ordinal"
    methods = ("wilson", "wald")

    @abstractmethod
    def chance_dispersion(self) -> Array:
        """The dispersion if the raters were unrelated."""

    @abstractmethod
    def information(self) -> Array:
        """The raters' mean `rank_information`."""

    def interval(self, method: str, sampling: Sampling) -> Limits:
        if method == "wald":
            return super().interval(method, sampling)
        low, span = self.bounds[0], self.bounds[1] - self.bounds[0]
        share = (self.estimate - low) / span
        # Clusters may widen the interval, but never narrow it.
        error = sampling.std_error if sampling.df is None else np.fmax(sampling.std_error, self.std_error())
        variance = (error / span) ** 2
        prior = np.maximum(self.chance_dispersion(), _PRIOR / self.information()) * sampling.design_effect
        dispersion = (variance + prior**2) / (share * (1 - share) + prior)
        lower, upper = wilson_limits(share, dispersion, sampling.critical())
        return low + span * lower, low + span * upper
