"""Every rater's answers beside those of the other raters, as sums by judge over blocks of subjects."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pandas_agreement.encoded.arrays import Array, narrowest, sum_by
from pandas_agreement.encoded.cells import Dense
from pandas_agreement.encoded.study import Link, Study, add, in_memory
from pandas_agreement.limits import DENSE_TABLE, RATINGS_BY_LABELS
from pandas_agreement.statistics.cleaning.answers import Answers
from pandas_agreement.statistics.cleaning.midranks import tabulated
from pandas_agreement.statistics.cleaning.roster import Roster
from pandas_agreement.statistics.kappa.distances import Categorical, Distance

_SMALLER = "Merge rare labels, round the ratings, or analyse fewer groups or raters at a time."


class Sums(NamedTuple):
    """By judge, over its weighted answers."""

    n: Array
    own_margins: Array
    others_margins: Array
    apart: Array
    """The mean distances from the other answers."""


class Details(NamedTuple):
    """By judge, what more than the estimate needs."""

    among: Array
    """The mean distances between two of the other answers, drawn with replacement."""
    gain: Array
    """How much more the other answers' pairs weigh in alpha once the judge has left."""
    lost_margins: Array
    """The answers that the judge would leave without a partner."""
    shifts: Array
    """The differences from the mean of the other answers, unless the margins tell them."""


class Company:
    """Of a study whose subjects all have two raters or more. A block's answers are too large to keep for all."""

    def __init__(self, study: Study, distance: Distance, roster: Roster, detailed: bool = True) -> None:
        self.study, self.roster = study, roster
        self.asked, self.distance = distance, tabulated(study, distance)
        DENSE_TABLE.check(roster.size * self.distance.width, "Counting every rater's labels", _SMALLER)
        prepared, self._convert = self.distance.conversion(study)
        self._prepared = in_memory(prepared, "Comparing raters")
        self._runs, self._blocks = zip(*self._prepared.sliced_blocks(roster.size * self.distance.width), strict=True)
        total, self._apart, judges = self._first_pass(detailed)
        self.sums, self._details = Sums(*total[:4]), total[4:]
        self.by_judge = self._as_study(np.concatenate(judges))
        """A study whose groups are judges and whose subjects are answers. Each cell holds its answer's number."""

    def _first_pass(self, detailed: bool) -> tuple[tuple[Array, ...], list[Array], list[Array]]:
        """The sums; and for each block the answers' `apart`, which is slow to find again, and their judges."""
        total: tuple[Array, ...] = ()
        apart, judges, n_label_pairs = [], [], 0.0
        for run, part in zip(self._runs, self._rebuilt(), strict=True):
            n_label_pairs += part.n_label_pairs
            RATINGS_BY_LABELS.check(n_label_pairs, "Comparing raters", _SMALLER)
            sums = (*self._sums_of(part), *(self._details_of(part, run) if detailed else ()))
            total = add(total, sums) if total else sums
            apart.append(part.apart)
            judges.append(part.judge)
        return total, apart, judges

    @property
    def details(self) -> Details:
        assert self._details, "only a detailed company has them"
        return Details(*self._details)

    def blocks(self) -> Iterator[Answers]:
        for part, apart in zip(self._rebuilt(), self._apart, strict=True):
            part.apart = apart
            yield part

    def _rebuilt(self) -> Iterable[Answers]:
        return [self.whole] if len(self._blocks) == 1 else map(self._answers, self._blocks)

    def total(self, by_judge: Callable[[Answers], Array]) -> Array:
        return np.asarray(sum(map(by_judge, self.blocks())))

    @cached_property
    def whole(self) -> Answers:
        """All the answers in one piece."""
        return self._answers(self._prepared)

    def _answers(self, part: Study) -> Answers:
        return Answers(self._convert(part.with_cells(part.cells.listed())), self.distance, self.roster)

    def _sums_of(self, part: Answers) -> Sums:
        n, others = sum_by(part.judge, part.weight, self.roster.size), part.others
        return Sums(n, others.own.margins(part.weight), others.margins(part.weight), part.sum(part.apart))

    def _details_of(self, part: Answers, run: slice) -> Details:
        n_others, shifts, lost_margins = part.n_others, np.zeros(1), np.zeros(1)
        among, gain = part.among_others(n_others**-2, np.where(n_others > 1, 1 / (n_others * (n_others - 1)), 0))
        if (lost := n_others == 1).any():
            lost_margins = part.others.margins(lost[part.subject] * (1.0 if part.weight is None else part.weight))
        if self.study.scale.is_ordered and not self._margins_tell_shifts:
            rated = self.study.take(run)
            shifts = part.shifts(rated.with_cells(rated.cells.listed()).values())
        return Details(among, gain, lost_margins, shifts)

    def _as_study(self, judge: Array) -> Study:
        study, n = self.study, len(judge)

        def of_answers(per_subject: Array) -> Array:
            return per_subject.repeat(study.cells.narrow_sizes.astype(np.intp))

        return study.derive(
            Dense(np.arange(n, dtype=narrowest(n))[None], None, None, n),
            lambda: [Link(of_answers(np.arange(study.n_subjects)), np.arange(n))],
            n_raters=0,
            weight=None if study.weight is None else of_answers(study.weight),
            group=judge,
            n_groups=self.roster.size,
            replicated=False,
        )

    def pooled(self, by_judge: Array) -> Array:
        """The sum over each judge's group, or one row that broadcasts if there are no groups."""
        if self.study.group is None:
            return np.asarray(by_judge.sum(0, keepdims=True))
        first = np.diff(self.roster.group, prepend=-1) > 0
        return np.asarray(np.add.reduceat(by_judge, first.nonzero()[0])[first.cumsum() - 1])

    @property
    def _margins_tell_shifts(self) -> bool:
        return isinstance(self.distance, Categorical) and self.study.scale.positions is not None

    def shift(self) -> Array:
        """Each judge's mean difference from the other raters of the same subjects."""
        sums, positions = self.sums, self.study.scale.positions
        if self._margins_tell_shifts and positions is not None:
            return np.asarray((sums.own_margins - sums.others_margins) @ (positions - positions[:1]) / sums.n)
        return np.asarray(self.details.shifts / sums.n)
