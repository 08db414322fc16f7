"""Who rated how much: the counts behind `n_subjects`, `n_raters`, `n_dropped` and the treatment of gaps."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from pandas_agreement.encoded.arrays import Array, Totals, sum_by
from pandas_agreement.encoded.cells import Dense
from pandas_agreement.encoded.study import Source, Study

Need: TypeAlias = Literal["equal", "crossed"]
"""Equally many ratings of every subject, or every rater on every subject."""
_Counts: TypeAlias = tuple[Array, Array, Array, Totals]


class Census(NamedTuple):
    """By group. A rater belongs to a group by rating any of its subjects."""

    n_subjects: Array
    n_ratings: Array
    most_ratings: Array
    n_raters: Array

    @classmethod
    def of(cls, source: Source, least: int = 0) -> Census:
        """Of the subjects with at least so many ratings."""
        if isinstance(source, Study) and not least and (source.group is None or source.cells.count is None):
            # These take a few reductions of narrow arrays, which blocks would only slow.
            counts = _count(source)
        else:
            counts = source.total(lambda part: _count(_at_least(part, least)), _merge)
        n_subjects, n_ratings, most, raters = counts
        n_raters = sum_by(raters.key // source.n_raters, None, source.n_groups) if source.n_raters else most
        return cls(n_subjects, n_ratings, most, n_raters)

    def required(self, need: Need) -> Array:
        return self.most_ratings if need == "equal" else self.n_raters

    def gaps(self, need: Need) -> Array:
        return np.asarray(self.n_subjects * self.required(need) - self.n_ratings)


def subject_counts(source: Source) -> Array:
    return source.group_sizes if isinstance(source, Study) else source.total(lambda study: study.group_sizes)


def rated_at_least(source: Source, times: Array | int) -> Source:
    """The subjects with this many ratings, which may differ by group."""
    return source.map(lambda study: _at_least(study, times))


def _at_least(study: Study, times: Array | int) -> Study:
    if isinstance(times, int):
        complete = isinstance(study.cells, Dense) and study.cells.count is None and study.n_raters >= times
        return study if complete or not times else study.keep(study.cells.narrow_sizes >= times)
    return study.keep(study.cells.narrow_sizes >= times[study.subject_group])


def _count(study: Study) -> _Counts:
    cells, most = study.cells, np.zeros(study.n_groups)
    sizes = cells.brief_sizes if cells.equal_sizes else cells.narrow_sizes
    if study.group is None or len(sizes) == 1:
        most[study.group_sizes > 0] = sizes.max(initial=0)
    else:
        np.maximum.at(most, study.group, sizes.astype(float))
    return study.group_sizes, study.sum(sizes), most, _raters_present(study)


def _raters_present(study: Study) -> Totals:
    """Keyed by group and rater. The values say only that there are ratings."""
    cells = study.cells
    if isinstance(cells, Dense) and cells.count is not None and cells.rater is not None and study.group is None:
        return Totals(present := np.flatnonzero(cells.count.any(1)), np.ones(len(present)))
    return study.sum_by_rater(None)


def _merge(a: _Counts, b: _Counts) -> _Counts:
    return a[0] + b[0], a[1] + b[1], np.maximum(a[2], b[2]), a[3].merge(b[3])
