"""Every rater's answers beside those of the other raters, as sums by judge over blocks of subjects."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np

from pandas_agreement.encoded.arrays import Array, narrowest
from pandas_agreement.encoded.cells import Dense
from pandas_agreement.encoded.study import Link, Study, in_memory
from pandas_agreement.limits import DENSE_TABLE, RATINGS_BY_LABELS
from pandas_agreement.statistics.cleaning.answers import Answers
from pandas_agreement.statistics.cleaning.midranks import tabulated
from pandas_agreement.statistics.cleaning.roster import Roster
from pandas_agreement.statistics.kappa.distances import Categorical, Distance

_SMALLER = "Merge rare labels, round the ratings, or analyse fewer groups or raters at a time."


class Company:
    """Of a study whose subjects all have two raters or more."""

    def __init__(self, study: Study, distance: Distance, roster: Roster) -> None:
        self.study, self.roster = study, roster
        self.asked, self.distance = distance, tabulated(study, distance)
        DENSE_TABLE.check(roster.size * self.distance.width, "Counting every rater's labels", _SMALLER)
        prepared, self._convert = self.distance.conversion(study)
        self._prepared = in_memory(prepared, "Comparing raters")
        blocks = list(self._prepared.parts(roster.size * self.distance.width))
        self._runs, self.parts = [run for run, _ in blocks], [self._answers(part) for _, part in blocks]
        RATINGS_BY_LABELS.check(sum(part.n_label_pairs for part in self.parts), "Comparing raters", _SMALLER)

    def _answers(self, part: Study) -> Answers:
        return Answers(self._convert(part.with_cells(part.cells.listed())), self.distance, self.roster)

    def total(self, by_judge: Callable[[Answers], Array]) -> Array:
        return np.asarray(sum(map(by_judge, self.parts)))

    @cached_property
    def whole(self) -> Answers:
        """All the answers in one piece, to resample from."""
        return self.parts[0] if len(self.parts) == 1 else self._answers(self._prepared)

    @cached_property
    def answers(self) -> Study:
        """A study whose groups are judges and whose subjects are answers. Each cell holds its answer's number."""
        judge = np.concatenate([part.judge for part in self.parts])
        weights = [part.weight for part in self.parts if part.weight is not None]

        def links() -> list[Link]:
            subjects = [part.subject + (run.start or 0) for run, part in zip(self._runs, self.parts, strict=True)]
            return [Link(np.concatenate(subjects), np.arange(len(judge)))]

        return self.study.derive(
            Dense(np.arange(len(judge), dtype=narrowest(len(judge)))[None], None, None, len(judge)),
            links,
            n_raters=0,
            weight=np.concatenate(weights) if weights else None,
            group=judge,
            n_groups=self.roster.size,
            replicated=False,
        )

    @cached_property
    def n(self) -> Array:
        """The weighted number of each judge's answers."""
        return self.answers.group_sizes

    @cached_property
    def own_margins(self) -> Array:
        return self.total(lambda part: part.own_margins)

    @cached_property
    def others_margins(self) -> Array:
        return self.total(lambda part: part.others_margins)

    @cached_property
    def apart(self) -> Array:
        """The sum of each judge's mean distances from the other answers."""
        return self.total(lambda part: part.sum(part.apart))

    def among_others(self, factor: Callable[[Array], Array]) -> Array:
        """For each judge, the distances over the ordered pairs of other answers, times a function of their number."""
        return np.maximum(self.total(lambda part: part.among_others(factor(part.n_others))), 0)

    def pooled(self, by_judge: Array) -> Array:
        """The sum over each judge's group, or one row that broadcasts if there are no groups."""
        if self.study.group is None:
            return np.asarray(by_judge.sum(0, keepdims=True))
        first = np.diff(self.roster.group, prepend=-1) > 0
        return np.asarray(np.add.reduceat(by_judge, first.nonzero()[0])[first.cumsum() - 1])

    def shift(self) -> Array:
        """Each judge's mean difference from the other raters of the same subjects."""
        positions = self.study.scale.positions
        if isinstance(self.distance, Categorical) and positions is not None:
            return np.asarray((self.own_margins - self.others_margins) @ (positions - positions[:1]) / self.n)
        rated = (self.study.take(run) for run in self._runs)
        values = (part.with_cells(part.cells.listed()).values() for part in rated)
        return np.asarray(sum(map(Answers.shifts, self.parts, values)) / self.n)
