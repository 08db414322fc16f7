"""Free-response kappa (Carpentier and others, 2017), for findings that at least one of two readers reported."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.cells import Dense
from pandas_agreement.encoded.patterns import condense
from pandas_agreement.encoded.scale import Scale
from pandas_agreement.encoded.study import Source, Study
from pandas_agreement.inference.estimator import Estimator, Limits, Sampling
from pandas_agreement.inference.infer import join_notes
from pandas_agreement.limits import DENSE_TABLE

_FLAGS = Scale(np.array([False, True]), None, "nominal")


def as_flags(study: Study, is_positive: Array) -> Study:
    """A complete grid of 1 for reported and 0 for anything else, a gap included. `is_positive` marks the codes."""
    cells, rater = study.cells, study.require_raters()
    if not len(is_positive):
        is_positive = np.zeros(1, bool)
    if isinstance(cells, Dense):
        flags = is_positive[cells.entry] if cells.count is None else is_positive[cells.entry] & cells.count
    else:
        DENSE_TABLE.check(
            study.n_raters * study.n_subjects, "Free-response kappa", "Keep fewer readers with df.agree(raters=[...])."
        )
        flags = np.zeros((study.n_raters, study.n_subjects), bool)
        flags[rater, cells.listed().subject] = is_positive[cells.entry]
    return condense(study.with_cells(Dense.grid(flags.view(np.int8)), scale=_FLAGS))


def reported(pair: Study) -> Study:
    """Without what neither reader reported, which must not count as a finding or keep a patient in the bootstrap."""
    return pair.keep((pair.cells.entry[0] | pair.cells.entry[1]) > 0)


def _kappa(confirmed: Array) -> Array:
    return np.asarray(2 * confirmed / (1 + confirmed))


def _counts(study: Study) -> Array:
    first, second = study.cells.entry
    return study.sum(np.array([first > second, second > first, first == second], float))


class FreeResponseKappa(Estimator):
    """K = 2p / (1 + p), where p is the share of the findings that both readers reported."""

    names = ("free_response_kappa",)
    bounds = (0.0, 1.0)
    methods = ("agresti-coull", "logit", "clopper-pearson", "wald")

    def __init__(self, source: Source, ci: str | None = None) -> None:
        super().__init__(source)
        self.ci = ci
        self.b, self.c, self.d = source.total(_counts)
        self.n = self.b + self.c + self.d
        self.confirmed = self.d / self.n

    def _estimate(self) -> Array:
        return np.asarray((2 * self.d / (self.n + self.d))[None])

    def _influence(self) -> Array:
        (first, second), group = self.study.cells.entry, self.study.subject_group
        slope = 2 / (1 + self.confirmed) ** 2 / self.n
        return np.asarray((((first == second) - self.confirmed[group]) * slope[group])[None])

    def std_error(self) -> Array:
        p = self.confirmed[None]
        return np.asarray(2 / (1 + p) ** 2 * np.sqrt(p * (1 - p) / self.n))

    def default_method(self, clustered: bool) -> str:
        return "bootstrap" if clustered else "agresti-coull"

    def interval(self, method: str, sampling: Sampling) -> Limits:
        if method == "wald":
            return super().interval(method, sampling)
        z, tail = sampling.critical(), (1 - sampling.confidence) / 2
        n = self.n / sampling.design_effect
        if method == "logit":
            margin = z / np.sqrt(n * self.confirmed * (1 - self.confirmed))
            centre = np.where(np.isfinite(margin), scipy.special.logit(self.estimate), np.nan)
            return scipy.special.expit(centre - margin), scipy.special.expit(centre + margin)
        if method == "clopper-pearson":
            # Few clusters cost degrees of freedom, which shrink n further (Korn and Graubard, 1998).
            n = n * (scipy.special.ndtri(1 - tail) / z) ** 2
            both, alone = n * self.confirmed, n * (1 - self.confirmed)
            low = np.where(both > 0, scipy.special.betaincinv(both, alone + 1, tail), 0)
            return _kappa(low), _kappa(np.where(alone > 0, scipy.special.betaincinv(both + 1, alone, 1 - tail), 1))
        centre = (n * self.confirmed + z**2 / 2) / (n + z**2)
        margin = z * np.sqrt(centre * (1 - centre) / (n + z**2))
        return _kappa((centre - margin).clip(0)), _kappa(centre + margin)

    def notes(self) -> Array | str:
        silent = np.where(np.minimum(self.b, self.c) + self.d == 0, "one of the readers reported nothing", "")
        degenerate = (self.ci == "logit") & ((self.d == 0) | (self.d == self.n))
        return join_notes(silent, np.where(degenerate, "the logit interval is undefined at 0 and 1", ""))

    def columns(self, sampling: Sampling, limits: Limits) -> Mapping[str, Any]:
        return {name: getattr(self, name).round().astype(np.int64) for name in "bcd"}
