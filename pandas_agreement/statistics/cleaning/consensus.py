"""One answer for each subject from its own ratings: their mode, median or mean."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pandas_agreement.encoded.arrays import Array, sum_by
from pandas_agreement.encoded.cells import Sparse
from pandas_agreement.encoded.numbers import Extent, centring
from pandas_agreement.encoded.study import Study
from pandas_agreement.statistics.cleaning.votes import votes

# Replicates count in fractions, whose sums are equal only to rounding.
TIE = 1e-9


class Verdict(NamedTuple):
    """By subject. One without ratings has the answer -1 or NaN, and is not tied."""

    answer: Array
    """A place in `labels`, or a number if there are none."""
    labels: Array | None
    confidence: Array
    tied: Array

    def take(self, subjects: Array | slice) -> Verdict:
        return Verdict(self.answer[subjects], self.labels, self.confidence[subjects], self.tied[subjects])


def majority(study: Study) -> Verdict:
    """The most frequent label; of several, the first on the scale."""
    return _in_blocks(study.coded(), _majority)


def _majority(study: Study) -> Verdict:
    cast = votes(study)
    count, most = _counts(cast), np.zeros(study.n_subjects)
    np.maximum.at(most, cast.subject, count)
    first, last = _first_and_last(cast, count > most[cast.subject] - TIE)
    return _elected(study, cast, first, last)


def median(study: Study, midpoint: bool) -> Verdict:
    """The middle label; of two, the lower, or for numbers with `midpoint` their mean."""
    study.scale.require_order("The median")
    if midpoint and _holds_numbers(study):
        values = np.asarray(study.coded().scale.positions, float)

        def middle(part: Study) -> Array:
            cast, first, last = _middle(part)
            value = np.append(values[cast.entry], np.nan)
            return np.asarray((value[first] + value[last]) / 2)

        return _measured(study.coded().each(middle, 1)[0], _precision(study))
    return _in_blocks(study.coded(), lambda part: _elected(part, *_middle(part)))


def _middle(study: Study) -> tuple[Sparse, Array, Array]:
    """The votes, and the places of each subject's lower and upper middle ones."""
    cast = votes(study)
    count, half = _counts(cast), cast.sizes[cast.subject] / 2
    # Taking off each subject's size as it ends keeps the running sum small, and so exact enough for fractions.
    step = count.copy()
    rated = cast.sizes > 0
    step[cast.starts[1:][rated] - 1] -= cast.sizes[rated]
    below = step.cumsum() - step
    below -= below[cast.starts[cast.subject]]
    return cast, *_first_and_last(cast, (below < half + TIE) & (below + count > half - TIE))


def mean(study: Study) -> Verdict:
    """The mean rating. For ordered text it is the label nearest to the mean position; of two, the lower."""
    study.scale.require_order("The mean")
    average = study.each(subject_means, 1)[0]
    if _holds_numbers(study):
        return _measured(average, _precision(study))
    place = np.nan_to_num(average, nan=0) - 1
    lower, upper = np.ceil(place - 0.5 - TIE).astype(np.intp), np.floor(place + 0.5 + TIE)
    return Verdict(lower, study.scale.labels, _precision(study), lower != upper)


def subject_means(study: Study) -> Array:
    return np.asarray(study.cells.by_subject(study.values()) / study.cells.sizes)


def subject_variances(study: Study) -> Array:
    """The sample variance of each subject's ratings; NaN for fewer than two."""
    cells = study.cells
    squares = cells.by_subject((study.values() - cells.spread(np.nan_to_num(subject_means(study)))) ** 2)
    return np.where(cells.sizes > 1, squares / (cells.sizes - 1), np.nan)


def _precision(study: Study) -> Array:
    """One less the squared standard error of each subject's mean, as a share of the variance of its group's ratings."""
    extent = Extent.of(study)
    centred = centring(extent, 1.0)
    overall = study.total(lambda part: part.sum(part.cells.by_subject(centred(part).values() ** 2))) / extent.n_ratings
    overall = np.where(overall > 0, overall, 1)

    def precision(part: Study) -> Array:
        error = subject_variances(centred(part)) / part.cells.sizes
        return np.asarray(np.maximum(1 - error / overall[part.subject_group], 0))

    return np.asarray(study.each(precision, 1)[0])


def _in_blocks(coded: Study, rule: Callable[[Study], Verdict]) -> Verdict:
    answer, _, confidence, tied = zip(*map(rule, coded.blocks()), strict=True)
    return Verdict(np.concatenate(answer), coded.scale.labels, np.concatenate(confidence), np.concatenate(tied))


def _holds_numbers(study: Study) -> bool:
    labels, positions = study.scale.labels, study.scale.positions
    return labels is None or (positions is not None and labels.tolist() == positions.tolist())


def _counts(cast: Sparse) -> Array:
    return np.ones(cast.n_cells) if cast.count is None else cast.count.astype(float, copy=False)


def _first_and_last(cast: Sparse, chosen: Array) -> tuple[Array, Array]:
    """The places of each subject's first and last chosen cells, or -1."""
    places = np.append(chosen.nonzero()[0], -1)
    number = sum_by(cast.subject[places[:-1]], None, cast.n_subjects).astype(np.intp)
    end = number.cumsum()
    return places[np.where(number > 0, end - number, -1)], places[np.where(number > 0, end - 1, -1)]


def _elected(study: Study, cast: Sparse, first: Array, last: Array) -> Verdict:
    share = np.append(_counts(cast), np.nan)[first] / cast.sizes
    return Verdict(np.append(cast.entry, -1)[first], study.coded().scale.labels, share, first != last)


def _measured(answer: Array, confidence: Array) -> Verdict:
    return Verdict(answer, None, confidence, np.zeros(len(answer), bool))
