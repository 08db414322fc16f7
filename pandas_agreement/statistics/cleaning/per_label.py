"""The consensus of sets of labels, by a separate vote on each label."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from pandas_agreement.encoded.arrays import sum_by
from pandas_agreement.encoded.sparse import sparse_rows
from pandas_agreement.encoded.study import Study
from pandas_agreement.errors import AgreementError
from pandas_agreement.statistics.cleaning.consensus import TIE, Verdict
from pandas_agreement.statistics.cleaning.votes import votes


def per_label(study: Study) -> Verdict:
    """The labels that more than half the raters chose, which need not be a set that anyone gave."""
    ratings = [] if study.scale.labels is None else study.scale.labels.tolist()
    if not any(isinstance(rating, frozenset) for rating in ratings):
        raise AgreementError('method="per_label" is for cells that hold sets or lists of labels. Use "majority".')
    sets = [rating if isinstance(rating, frozenset) else {rating} for rating in ratings]
    members = list(frozenset().union(*sets))
    code = {member: place for place, member in enumerate(members)}
    held = np.array([code[member] for each in sets for member in each], np.intp)
    holds = sparse_rows(np.ones(len(held)), held, np.cumsum([0, *map(len, sets)]), len(members))

    cast, n = votes(study), study.n_subjects
    assert cast.count is not None
    chosen = (sparse_rows(cast.count, cast.entry, cast.starts, len(sets)) @ holds).tocoo()
    subject, share = chosen.row, chosen.data / cast.sizes[chosen.row]
    confidence = np.where(cast.sizes > 0, 1.0, np.nan)
    np.minimum.at(confidence, subject, np.maximum(share, 1 - share))

    won = share > 0.5 + TIE
    kept = [members[place] for place in chosen.col[won].tolist()]
    ends = [0, *sum_by(subject[won], None, n).cumsum().astype(int).tolist()]
    answers = np.fromiter((frozenset(kept[start:stop]) for start, stop in pairwise(ends)), object, n)
    return Verdict(np.where(cast.sizes > 0, np.arange(n), -1), answers, confidence, confidence < 0.5 + TIE)
