"""Krippendorff's alpha with each rater left out in turn, by subtracting the rater's terms from the sums.

Alpha is 1 − (n − 1) O / E for n pairable ratings, where O sums the distances within subjects, each over its number of
ratings less one, and E sums those between all ratings. A subject with two raters is lost whole with either of them.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from pandas_agreement.encoded.arrays import BLOCK, Array, ranges, sum_by
from pandas_agreement.encoded.cells import Sparse
from pandas_agreement.limits import RANKS_WITHOUT_RATER
from pandas_agreement.statistics.cleaning.bags import as_table, sparse_rows
from pandas_agreement.statistics.cleaning.company import Company
from pandas_agreement.statistics.cleaning.consensus import votes
from pandas_agreement.statistics.kappa.chance_corrected import ChanceCorrected
from pandas_agreement.statistics.kappa.chance_models import ALPHA
from pandas_agreement.statistics.kappa.distances import Squared, expect

if TYPE_CHECKING:
    from scipy.sparse import csr_array

TOO_MANY_RANKS = (
    "alpha_without is left out, as ranking so many distinct values anew for each rater would take too long. "
    'Round the ratings, or use level="interval"'
)


def alpha_without(company: Company) -> Array | None:
    """For each judge. None if the level is ordinal and both exact ways are past the limit."""
    if not (isinstance(company.distance, Squared) and company.distance.of_ranks):
        return _by_subtraction(company)
    study, roster = company.study, company.roster
    anew = sum_by(np.broadcast_to(study.cell_group, study.cells.n_cells), None, study.n_groups)[roster.group].sum()
    by_table = roster.size * study.coded().scale.size ** 2
    if min(anew, by_table) > RANKS_WITHOUT_RATER.most:
        return None
    return _by_coincidences(company) if 0 < by_table <= anew else _recomputed(company, np.arange(roster.size))


def _by_subtraction(company: Company) -> Array:
    answers, distance, n_others = company.answers, company.distance, company.n_others
    before, lost = company.total / n_others, n_others == 1
    after = np.where(lost, 0, company.rest / (n_others - 1))
    within = company.pooled(answers.sum(company.apart)) - answers.sum(before - after)
    whole = company.pooled(company.own_margins)
    left = whole - company.own_margins
    if lost.any():
        left -= company.others.margins(
            company.judge, lost * (1.0 if answers.weight is None else answers.weight), len(left)
        )
    n, between = distance.mass(left), expect(distance.toward(left), left)
    alpha = np.where(n > 1, 1 - (n - 1) * np.maximum(within, 0) / between, np.nan)
    # Where one rater holds nearly all the variation, what subtraction leaves is mostly rounding.
    doubtful = np.flatnonzero((n > 1) & (between < 1e-5 * expect(distance.toward(whole), whole)))
    alpha[doubtful] = _recomputed(company, doubtful)
    return np.where(np.isfinite(alpha), alpha, np.nan)


def _by_coincidences(company: Company) -> Array:
    """Ordinal alpha, whose midranks move when a rater leaves. Each judge's changes to the coincidences are sparse."""
    study, n_judges = company.study.coded(), company.roster.size
    cells, size, cast = study.cells.listed(), study.scale.size, votes(study)
    weight = np.ones(study.n_subjects) if study.weight is None else study.weight
    lost, counts = cells.sizes == 2, as_table(cast, size)
    before, after = weight / (cells.sizes - 1), np.where(lost, 0, weight / (cells.sizes - 2))

    def by_judge(per_subject: Array, column: Array = company.cell_judge, width: int = n_judges) -> csr_array:
        values = per_subject[cells.subject] * (1.0 if cells.count is None else cells.count)
        return sparse_rows(values, column, cells.starts, width).T.tocsr()

    label = company.cell_judge * size + cells.entry
    own = study.sum_cells(label, None, n_judges * size).reshape(n_judges, size)
    left = company.pooled(own) - study.sum_cells(label, cells.spread(~lost), own.size).reshape(own.shape)
    left -= (by_judge(weight * lost) @ counts).toarray()
    left[left < 1e-7] = 0
    n, rank = left.sum(1), left.cumsum(1) - left / 2
    rank -= n[:, None] / 2

    def spanned(table: csr_array) -> Array:
        """Each judge's row of counts of pairs of labels, times the squared differences of its ranks."""
        table = table.tocoo()
        first, second = np.divmod(table.col, size)
        return sum_by(table.row, table.data * (rank[table.row, first] - rank[table.row, second]) ** 2, n_judges)

    pairs, within = _label_pairs(cast, size), np.zeros(n_judges)
    if company.readings is not None:
        # A rater's own replicates are not pairs, neither in the subject nor in what leaves with the rater.
        repeats = _label_pairs(replace(company.readings, entry=cells.entry), size)
        pairs -= _gathered(company.subject, np.ones(len(company.subject)), study.n_subjects) @ repeats
        within += 2 * spanned(_gathered(company.judge, after[company.subject], n_judges) @ repeats)
    whole = _gathered(np.broadcast_to(study.subject_group, study.n_subjects), before, study.n_groups) @ pairs
    within += spanned(whole[company.roster.group] + by_judge(after - before) @ pairs)
    within -= spanned((by_judge(after, label, own.size) @ counts).reshape(n_judges, size**2))
    alpha = 1 - (n - 1) * np.maximum(within, 0) / (n * (left * rank**2).sum(1))
    return np.where((left > 0).sum(1) > 1, alpha, np.nan)


def _label_pairs(cells: Sparse, size: int) -> csr_array:
    """Subjects × labels²: the unordered pairs of each subject's cells."""
    from scipy.sparse import csr_array  # slow to import

    assert cells.count is not None
    none = np.empty(0, np.intp)
    left, right = np.concatenate([[none, none], *cells.pairs()], axis=1)
    pair = cells.entry[left] * np.int64(size) + cells.entry[right]
    return csr_array((cells.count[left] * cells.count[right], (cells.subject[left], pair)), (cells.n_subjects, size**2))


def _gathered(key: Array, weight: Array, space: int) -> csr_array:
    """The matrix that adds up weighted rows by key."""
    return sparse_rows(weight, key, np.arange(len(key) + 1), space).T.tocsr()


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
        alpha[batch] = ChanceCorrected(copies, ALPHA, company.distance).estimate[0]
    return alpha
