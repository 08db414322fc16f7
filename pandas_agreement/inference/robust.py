"""Widen a normal-theory interval by as much as the subjects' observed influence exceeds that of normal ratings."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.study import Study
from pandas_agreement.inference.estimator import Estimator, Sampling


def variance_factor(fit: Estimator, method: str, sampling: Sampling, influence: Callable[[Study], Array]) -> Array:
    """What multiplies the variance of independent normal ratings: clusters, and for "robust" heavy tails too.

    `influence` gives the terms of any part of the subjects, which spares holding them all at once.
    """
    effect = np.broadcast_to(sampling.design_effect, fit.estimate.shape)
    if method != "robust":
        return effect
    if sampling.df is not None:
        observed = sampling.std_error**2
    else:
        squares, n = fit.source.total(lambda study: (study.sum(influence(study) ** 2), study.group_sizes))
        observed = squares * n / (n - 1)
    return np.asarray(np.fmax(effect, np.nan_to_num(observed / fit.std_error() ** 2, posinf=1)))
