"""The squared differences of ranks within subjects, for each judge under its own ranks and without its answers."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from pandas_agreement.encoded.arrays import Array, sum_by
from pandas_agreement.encoded.cells import Sparse
from pandas_agreement.encoded.sparse import one_a_row, sparse_sums
from pandas_agreement.statistics.cleaning.answers import Answers
from pandas_agreement.statistics.cleaning.company import Company
from pandas_agreement.statistics.cleaning.votes import votes
from pandas_agreement.statistics.kappa.distances import expect

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def within_without(company: Company, rank: Array) -> Array:
    """The sum over unordered pairs, each over its subject's ratings less one. `rank` is judges × labels."""
    sums, sizes = company.sums, company.study.cells.brief_sizes
    # If every subject gains alike, the margins that were already summed serve for that too.
    common = _gain(sizes - 1) if len(sizes) == 1 else None
    margins = ((0 if common is None else common) - 1) * sums.others_margins - sums.own_margins
    return np.asarray(expect(rank**2, margins) + company.total(lambda part: _of_part(part, rank, common is None)))


def _gain(n_others: Array) -> Array:
    """The others' pairs add up to their variance times their number squared, and gain weight as the judge leaves."""
    return np.where(n_others > 1, n_others / (n_others - 1), 0)


def _of_part(answers: Answers, rank: Array, uneven: bool) -> Array:
    study, others, n_others = answers.study, answers.others, answers.n_others
    weight = 1.0 if study.weight is None else study.weight
    gain = _gain(n_others)
    mean, answer_gain = others.expect(rank), gain[answers.subject]
    product = others.own.expect(2 * rank)
    product -= answer_gain * mean
    product *= mean
    change = answers.sum(product)
    if uneven:
        change += expect(
            rank**2, others.margins(answer_gain if answers.weight is None else answer_gain * answers.weight)
        )
    if answers.readings is not None:
        change -= _replicates(answers, answers.readings, rank, weight / n_others, weight * gain / n_others**2)
    return np.asarray(_whole(answers, rank, weight / n_others) + change)


def _whole(answers: Answers, rank: Array, weight: Array) -> Array:
    """Over all subjects of the judge's group."""
    study, table = answers.study, answers.table
    if study.group is not None:
        pairs = _gathered(study.group, weight, study.n_groups) @ _label_pairs(votes(study), rank.shape[1])
        return _spanned(pairs[answers.roster.group], rank)
    together = table.T @ (one_a_row(weight, np.arange(len(weight)), len(weight)) @ table)
    together = together if isinstance(together, np.ndarray) else together.toarray()
    return expect(rank, rank @ (np.diag(together.sum(0)) - together))


def _replicates(answers: Answers, readings: Sparse, rank: Array, weight: Array, gain: Array) -> Array:
    """What the other sums hold of pairs of one rater's own replicates, which are no pairs."""
    study, subject, n_judges = answers.study, answers.subject, answers.roster.size
    repeats = _label_pairs(readings, rank.shape[1])
    group = np.broadcast_to(study.subject_group, study.n_subjects)[subject]
    gained = _gathered(answers.judge, gain[subject], n_judges)
    of_subject = one_a_row(np.ones(len(subject)), subject, study.n_subjects)
    pairs = (_gathered(group, weight[subject], study.n_groups) @ repeats)[answers.roster.group]
    return _spanned(pairs + (gained @ of_subject) @ (of_subject.T @ repeats) - gained @ repeats, rank)


def _spanned(pairs: csr_array, rank: Array) -> Array:
    """Each judge's row of counts of pairs of labels, times the squared differences of its ranks."""
    listed = pairs.tocoo()
    judge, (first, second) = listed.row, np.divmod(listed.col, rank.shape[1])
    return sum_by(judge, listed.data * (rank[judge, first] - rank[judge, second]) ** 2, len(rank))


def _label_pairs(cells: Sparse, size: int) -> csr_array:
    """Subjects × labels²: the unordered pairs of each subject's cells."""
    assert cells.count is not None
    none = np.empty(0, np.intp)
    left, right = np.concatenate([[none, none], *cells.pairs()], axis=1)
    pair = cells.entry[left].astype(np.int64) * size + cells.entry[right]
    return sparse_sums(cells.count[left] * cells.count[right], cells.subject[left], pair, (cells.n_subjects, size**2))


def _gathered(key: Array, weight: Array, space: int) -> csr_array:
    """The matrix that adds up weighted rows by key."""
    return one_a_row(weight, key, space).T.tocsr()
