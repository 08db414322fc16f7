"""Score limits for the mean of a bounded variable. For a proportion they are Wilson's."""

from __future__ import annotations

import numpy as np

from pandas_agreement.encoded.arrays import Array


def limit_toward(bound: Array | float, mean: Array, variance: Array, n: Array, z: Array) -> Array:
    """The confidence limit on the side of `bound`, which is as far as an observation can go.

    A candidate mean takes its variance from the sample mixed with observations at the bound, in the share that gives
    that mean. So the limit leaves the estimate even where the sample does not vary.
    """
    reach = bound - mean
    # The mixed sample moves by `step`, where n step² = z² (1 − step / reach) (variance + step reach).
    distance, z2 = np.abs(reach), z**2
    slope = z2 * (distance - variance / distance)
    step = (slope + np.sqrt(slope**2 + 4 * (n + z2) * z2 * variance)) / (2 * (n + z2))
    return np.asarray(mean + np.where(distance > 1e-9, np.sign(reach) * step, reach))


def lower_by_signs(mean: Array, variance: Array, n: Array, z: Array) -> Array:
    """The lower limit if observations keep their size and may change sign. It passes 0 where McNemar's test rejects."""
    z2 = z**2
    return np.asarray((n * mean - z * np.sqrt((n + z2) * variance + z2 * mean**2)) / (n + z2))
