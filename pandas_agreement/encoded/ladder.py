"""The order of ratings within sets (a group, or a rater in a group), found once and used for any sum over ranks."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from pandas_agreement.encoded.arrays import Array, fits_table, index_type, narrowest, runs
from pandas_agreement.encoded.scale import Scale
from pandas_agreement.encoded.sorting import by_runs, sort_within
from pandas_agreement.encoded.study import Source, Study


class Ladder:
    """A step for each value of each set. A set's steps are adjacent and rise; a step may be empty.

    A coded scale has a step for each category, and is counted a part at a time. Measurements are sorted, once.
    """

    source: Source
    """The same subjects, in the form that the methods take parts of."""

    def __init__(self, source: Source, by_rater: bool = False) -> None:
        self.by_rater, self.n_sets = by_rater, source.n_groups * (source.n_raters if by_rater else 1)
        size, self._one_each = source.scale.size, False
        if isinstance(source, Study) and not (size and fits_table(self.n_sets * size, source.cells.n_cells)):
            self._sort(source)
        else:
            self.source = source.coded()
            self._edges = np.arange(self.n_sets + 1) * self.source.scale.size

    def _sort(self, study: Study) -> None:
        """Each entry becomes the sum of the first and last places of its ties. Half of that is its step."""
        cells, key = study.cells, self.sets(study)
        shape = cells.entry.shape if cells.entry.ndim == 1 else (len(cells.entry), study.n_subjects)
        gaps = cells.count is not None and cells.count.dtype == bool
        key = key.astype(narrowest(self.n_sets))
        if cells.count is not None and gaps:
            key = np.where(cells.count, key, np.array(self.n_sets, key.dtype))
        key = key if key.size == 1 else np.broadcast_to(key, shape)
        found = sort_within(np.broadcast_to(cells.entry, shape).ravel(), key.ravel(), self.n_sets + gaps)
        places = np.empty(cells.n_cells, index_type(2 * cells.n_cells))
        for run, both in by_runs(found.starts, lambda first, end: (first + end - 1).astype(places.dtype)):
            places[found.order[run].astype(np.intp)] = both
        self.source = study.with_cells(replace(cells, entry=places.reshape(shape)), scale=Scale(None, None, None))
        self._edges, self._one_each = found.edges, study.weight is None and (gaps or cells.count is None)

    def sets(self, study: Study) -> Array:
        return study.cell_group_rater if self.by_rater else study.cell_group

    def steps(self, study: Study) -> Array:
        entry = study.cells.entry
        if study.scale.is_coded:
            return np.asarray(self.sets(study) * study.scale.size + entry)
        return np.right_shift(entry, 1, dtype=np.intp)

    def standing(self, study: Study) -> Array:
        """For each rating, how many of its set are lower less how many are higher: twice its centred midrank."""
        if self._one_each:
            return np.asarray(study.cells.entry - self._middles[self.sets(study)])
        return np.asarray(self._counted[0].take(self.steps(study)))

    @property
    def sizes(self) -> Array:
        """The weighted number of ratings in each set. On partitions it takes a pass, so ask before `standing`."""
        return np.diff(self._edges)[: self.n_sets].astype(float) if self._one_each else self._counted[1]

    def by_step(self, per_cell: Callable[[Study], Array | None]) -> Array:
        """For each step, the weighted sum of a value of its ratings, or else their number."""
        if isinstance(self.source, Study):
            return self.add_up((part, per_cell(part)) for part in self.source.blocks())
        return self.source.total(lambda part: self.add_up([(part, per_cell(part))]))

    def add_up(self, parts: Iterable[tuple[Study, Array | None]]) -> Array:
        sums = np.zeros(self._edges[-1])
        for part, values in parts:
            part.add_cells(sums, self.steps(part), values)
        return sums

    def balance(self, per_step: Array) -> Array:
        """For each step, its set's sum below it less that above it. Takes over the array."""
        edges, running, before = self._edges, np.cumsum(per_step, out=per_step), 0.0
        if not len(running):
            return running
        ends = np.where(edges > 0, running[edges - 1], 0)
        middles = ends[:-1] + ends[1:]
        for run in runs(len(running)):
            part, first, stop = running[run], edges.searchsorted(run.start, "right") - 1, edges.searchsorted(run.stop)
            below, before = np.append(before, part[:-1]), part[-1]
            part += below
            lengths = np.diff(edges[first : stop + 1].clip(run.start, run.stop))
            part -= middles[first] if len(lengths) == 1 else middles[first:stop].repeat(lengths)
        return running

    @cached_property
    def _middles(self) -> Array:
        return np.asarray(self._edges[:-1] + self._edges[1:] - 1, index_type(2 * self._edges[-1]))

    @cached_property
    def _counted(self) -> tuple[Array, Array]:
        """Each step's standing, and each set's size."""
        counts, lengths = self.by_step(lambda study: None), np.diff(self._edges)
        sizes, filled = np.zeros(len(lengths)), lengths > 0
        sizes[filled] = np.add.reduceat(counts, self._edges[:-1][filled])
        # Fractional weights would leave a constant set with ranks of rounding noise.
        varied = counts < sizes.repeat(lengths)
        standing = self.balance(counts)
        standing *= varied
        return standing, sizes[: self.n_sets]


def ranked(source: Source) -> Source:
    """Each rating replaced by its midrank within its group."""
    ladder = Ladder(source)
    middle = (ladder.sizes + 1) / 2
    return ladder.source.map(lambda study: study.with_values(ladder.standing(study) / 2 + middle[study.cell_group]))
