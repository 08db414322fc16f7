"""Dawid and Skene's (1979) model: each subject has a true label, and each rater a confusion matrix."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from pandas_agreement.encoded.arrays import Array, distinct, sum_by
from pandas_agreement.encoded.sparse import sparse_rows
from pandas_agreement.encoded.study import Study
from pandas_agreement.errors import AgreementError
from pandas_agreement.limits import DENSE_TABLE
from pandas_agreement.progress import progress_bar
from pandas_agreement.statistics.cleaning.consensus import TIE, Verdict

_FEWER_LABELS = 'Merge rare labels, or use method="majority".'
_TINY = np.finfo(float).tiny


@dataclass(frozen=True)
class Settings:
    max_iter: int = 500
    tol: float = 1e-5
    smoothing: float = 0.01
    progress: bool = True

    def __post_init__(self) -> None:
        max_iter, tol, smoothing = (getattr(self, name) for name in ("max_iter", "tol", "smoothing"))
        if not isinstance(max_iter, Integral) or int(max_iter) < 1:
            raise AgreementError(f"max_iter must be a whole number of 1 or more, such as 500; got {max_iter!r}.")
        for name, value in (("tol", tol), ("smoothing", smoothing)):
            if not isinstance(value, Real) or not 0 <= float(value) < np.inf:
                raise AgreementError(f"{name} must be a number of 0 or more; got {value!r}.")


@dataclass(frozen=True, eq=False)
class Confusions:
    """A row for each group, rater, true label and given label."""

    group: Array
    rater: Array
    truth: Array
    given: Array
    probability: Array
    count: Array
    prevalence: Array
    labels: Array
    """What `truth` and `given` are places in."""


class DawidSkene:
    """The model fitted to every group at once by expectation-maximisation, starting from the shares of the votes.

    A *response* is a label that a rater gave at least once in a group. Only responses have parameters, and each step
    is a product with the sparse subjects × responses matrix.
    """

    def __init__(self, study: Study, settings: Settings) -> None:
        study.require_raters()
        self.study, self.settings = study.coded(), settings
        cells = self.study.cells.listed()
        assert cells.rater is not None
        self.used, code = distinct(cells.entry, self.study.scale.size)
        size = self.size = max(len(self.used), 1)
        self.group = np.broadcast_to(study.subject_group, study.n_subjects)
        judge = cells.spread(study.subject_group) * np.int64(study.n_raters) + cells.rater
        responses, response = distinct(judge * size + code, study.n_groups * study.n_raters * size)
        DENSE_TABLE.check(len(responses) * size, "Dawid-Skene's confusion matrices", _FEWER_LABELS)
        DENSE_TABLE.check(study.n_subjects * size, "Dawid-Skene's table of subjects by labels", _FEWER_LABELS)
        self.judges, self.response_judge = distinct(responses // size, study.n_groups * study.n_raters)
        self.response_label = responses % size
        # As in the paper, every replicate is a whole observation.
        self.given = sparse_rows(np.ones(cells.n_cells), response, cells.starts, len(responses))
        self.rated = cells.sizes > 0
        self.weight = self.rated * (1.0 if study.weight is None else study.weight)
        self.n_ratings = study.sum(np.diff(cells.starts))
        counts = sum_by(code.astype(np.intp) * study.n_subjects + cells.subject, None, size * study.n_subjects)
        self.posterior = counts.reshape(size, -1) / np.maximum(np.diff(cells.starts), 1)
        """Labels × subjects."""
        self.unsettled = self._fit()
        """Whether each group was still improving at the last iteration."""

    def verdict(self) -> Verdict:
        best = self.posterior.max(0)
        leading = self.posterior > best - TIE
        answer = np.where(self.rated, np.append(self.used, -1)[leading.argmax(0)], -1)
        tied = self.rated & (leading.sum(0) > 1)
        return Verdict(answer, self.study.scale.labels, np.where(self.rated, best, np.nan), tied)

    def confusions(self) -> Confusions:
        """Square matrices over the labels in use. A row for which the rater met no such subject is NaN."""
        shape = (len(self.judges), len(self.used), len(self.used))
        DENSE_TABLE.check(np.prod(shape, dtype=float), "Listing the confusion matrices", "Merge rare labels.")
        expected, count, probability = self._expected(), np.zeros(shape), np.zeros(shape)
        count[self.response_judge, :, self.response_label] = expected
        probability[self.response_judge, :, self.response_label] = self._rates(expected)
        probability[count.sum(2) < TIE] = np.nan
        judge, truth, given = np.indices(shape).reshape(3, -1)
        group, rater = np.divmod(self.judges[judge], self.study.n_raters)
        prevalence, labels = self._prevalence()[truth, group], np.asarray(self.study.scale.labels)[self.used]
        return Confusions(group, rater, truth, given, probability.ravel(), count.ravel(), prevalence, labels)

    def _fit(self) -> Array:
        settings, study = self.settings, self.study
        active, previous = self.n_ratings > 0, np.full(study.n_groups, -np.inf)
        response_group = self.judges[self.response_judge] // study.n_raters
        with progress_bar(settings.max_iter, "Dawid-Skene", settings.progress) as bar:
            for _ in range(settings.max_iter):
                if not active.any():
                    break
                log_rates = np.log(np.maximum(self._rates(self._expected()), _TINY))
                posterior, log_likelihood = self._posterior(log_rates)
                # A group that has settled is left as it is, so that it does not depend on the other groups.
                self.posterior = posterior if active.all() else np.where(active[self.group], posterior, self.posterior)
                penalty = settings.smoothing * sum_by(response_group, log_rates.sum(1), study.n_groups)
                objective = (log_likelihood + penalty) / self.n_ratings
                if settings.tol:
                    active &= objective - previous >= settings.tol
                previous = objective
                bar.update()
        return np.asarray(active & (settings.tol > 0))

    def _expected(self) -> Array:
        """Responses × true labels: how often the response is expected to have been given to a subject of that label."""
        weighted = self.posterior if self.study.weight is None else self.posterior * self.weight
        return np.asarray(self.given.T @ weighted.T)

    def _rates(self, expected: Array) -> Array:
        smoothed = expected + max(self.settings.smoothing, _TINY)
        first = np.searchsorted(self.response_judge, np.arange(len(self.judges)))
        return np.asarray(smoothed / np.add.reduceat(smoothed, first)[self.response_judge])

    def _prevalence(self) -> Array:
        """Labels × groups."""
        totals = self.study.sum(self.posterior if self.rated.all() else self.posterior * self.rated)
        return np.asarray(totals / np.maximum(totals.sum(0), _TINY))

    def _posterior(self, log_rates: Array) -> tuple[Array, Array]:
        """Each subject's probabilities of the true labels, and each group's log-likelihood."""
        log_prior = np.log(self._prevalence())[:, self.study.subject_group]
        joint = np.add((self.given @ log_rates).T, log_prior, order="C")
        peak = np.maximum(joint.max(0), -1 / _TINY)
        joint -= peak
        np.exp(joint, out=joint)
        total = np.maximum(joint.sum(0), 1)
        joint /= total
        return joint, self.study.sum(np.where(self.rated, np.log(total) + peak, 0))
