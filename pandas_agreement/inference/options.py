"""The interval options that every coefficient takes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypedDict

import numpy as np

from pandas_agreement.errors import AgreementError, require_share

SHARED_INTERVALS = ("auto", "wald", "bootstrap", "percentile", None)


class IntervalOptions(TypedDict, total=False):
    """Keywords of every method that returns estimates.

    Attributes
    ----------
    confidence : float, default 0.95
        The interval's level.
    ci : {"auto", "wald", "bootstrap", "percentile", None}, default "auto"
        The method's best interval; the estimate plus or minus a multiple of its standard error; the BCa bootstrap;
        the percentile bootstrap; or no interval. Some methods have others of their own.
    n_resamples : int, default 2000
        The number of bootstrap resamples.
    rng : int or numpy.random.Generator, optional
        The bootstrap's random source. Without it, the same call gives the same result.
    progress : bool, default True
        Whether a calculation that runs for more than two seconds shows a progress bar.
    """

    confidence: float
    ci: str | None
    n_resamples: int
    rng: int | np.random.Generator | None
    progress: bool


@dataclass(frozen=True)
class Options:
    confidence: float = 0.95
    ci: str | None = "auto"
    n_resamples: int = 2000
    rng: int | np.random.Generator = 0
    progress: bool = True

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> Options:
        options = cls(**{name: value for name, value in given.items() if name != "rng" or value is not None})
        confidence, n_resamples, rng = (getattr(options, name) for name in ("confidence", "n_resamples", "rng"))
        require_share("confidence", confidence)
        if not isinstance(n_resamples, Integral) or int(n_resamples) < 2:
            raise AgreementError(f"n_resamples must be a whole number of 2 or more, such as 2000; got {n_resamples!r}.")
        if not (isinstance(rng, Integral) and int(rng) >= 0) and not isinstance(rng, np.random.Generator):
            raise AgreementError(f"rng must be a seed of 0 or more, or a numpy.random.Generator; got {rng!r}.")
        return options
