"""Krippendorff's alpha with each rater left out in turn, by subtracting the rater's terms from the sums.

Alpha is 1 − (n − 1) O / E for n pairable ratings, where O sums the distances within subjects, each over its number of
ratings less one, and E sums those between all ratings. A subject with two raters is lost whole with either of them.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from pandas_agreement.encoded.arrays import BLOCK, Array, ranges, sum_by
from pandas_agreement.limits import RANKS_WITHOUT_RATER
from pandas_agreement.statistics.cleaning.company import Company
from pandas_agreement.statistics.cleaning.midranks import centred_ranks
from pandas_agreement.statistics.cleaning.reranked import within_without
from pandas_agreement.statistics.kappa.chance_corrected import ChanceCorrected
from pandas_agreement.statistics.kappa.chance_models import ALPHA
from pandas_agreement.statistics.kappa.distances import Categorical, Nominal, expect

TOO_MANY_RANKS = (
    "alpha_without is left out, as ranking so many distinct values anew for each rater would take too long. "
    'Round the ratings, or use level="interval"'
)


def alpha_without(company: Company) -> Array | None:
    """For each judge. None if the level is ordinal and both exact ways are past the limit."""
    if not company.asked.of_ranks:
        return _by_subtraction(company)
    study, roster = company.study, company.roster
    group, size = np.broadcast_to(study.subject_group, study.n_subjects), study.coded().scale.size
    anew = sum_by(group, study.cells.sizes, study.n_groups)[roster.group].sum()
    # One group's table of coincidences serves all judges in a matrix product, whose steps are far cheaper.
    by_table = size**2 * (roster.size if study.group is not None else 16 + roster.size / 64)
    if min(anew, by_table) > RANKS_WITHOUT_RATER.most:
        return None
    if not 0 < by_table <= anew:
        return _recomputed(company, np.arange(roster.size))
    counted = isinstance(company.distance, Categorical)
    return _by_reranking(company if counted else Company(study.coded(), Nominal("", size), roster))


def _margins_left(company: Company) -> Array:
    own = company.sums.own_margins
    return np.asarray(company.pooled(own) - own - company.details.lost_margins)


def _by_subtraction(company: Company) -> Array:
    distance, apart, left = company.distance, company.sums.apart, _margins_left(company)
    # The rater's pairs go, in both orders, and the others' pairs are divided among one rating fewer.
    gain = np.maximum(company.details.gain, 0)
    within, whole = company.pooled(apart) - 2 * apart + gain, company.pooled(company.sums.own_margins)
    n, between = distance.mass(left), expect(distance.toward(left), left)
    alpha = np.where(n > 1, 1 - (n - 1) * np.maximum(within, 0) / between, np.nan)
    # Where one rater holds nearly all the variation, what subtraction leaves is mostly rounding.
    doubtful = np.flatnonzero((n > 1) & (between < 1e-5 * expect(distance.toward(whole), whole)))
    alpha[doubtful] = _recomputed(company, doubtful)
    return np.where(np.isfinite(alpha), alpha, np.nan)


def _by_reranking(company: Company) -> Array:
    """Ordinal alpha, whose midranks move when a rater leaves. The company's margins count labels."""
    left = _margins_left(company)
    left[left < 1e-7] = 0
    n, rank = left.sum(1), centred_ranks(left)
    within = within_without(company, rank)
    alpha = 1 - (n - 1) * np.maximum(within, 0) / (n * expect(rank**2, left))
    return np.where((left > 0).sum(1) > 1, alpha, np.nan)


def _recomputed(company: Company, judges: Array) -> Array:
    """Alpha from the start, on batches in which each judge has a copy of its group without its ratings."""
    alpha = np.empty(len(judges))
    if not len(judges):
        return alpha
    study, roster = company.study, company.roster
    group = np.broadcast_to(study.subject_group, study.n_subjects)
    order, n_subjects = np.argsort(group, kind="stable"), np.bincount(group, minlength=study.n_groups)
    first, length = (n_subjects.cumsum() - n_subjects)[roster.group[judges]], n_subjects[roster.group[judges]]
    work = sum_by(group, study.cells.sizes, study.n_groups)[roster.group[judges]].cumsum()
    for batch in np.split(np.arange(len(judges)), np.flatnonzero(np.diff(work // (8 * BLOCK))) + 1):
        copies = study.take(order[ranges(first[batch], length[batch])])
        copy, cells = np.arange(len(batch)).repeat(length[batch]), copies.cells.listed()
        kept = np.flatnonzero(cells.rater != roster.rater[judges[batch]][copy][cells.subject])
        cells = cells.pick(kept, cells.subject[kept], cells.n_subjects)
        copies = replace(copies, cells=cells, group=copy, n_groups=len(batch)).keep(cells.sizes >= 2)
        alpha[batch] = ChanceCorrected(copies, ALPHA, company.asked).estimate[0]
    return alpha
