"""The order of ratings within sets (a group, or a rater in a group), found once and used for any sum over ranks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from pandas_agreement.encoded.arrays import Array, fits_table, index_type, narrowest, runs, sum_between
from pandas_agreement.encoded.scale import Scale
from pandas_agreement.encoded.sorting import by_runs, sort_within
from pandas_agreement.encoded.study import Source, Study


class Ladder:
    """A step for each value of each set. A set's steps are adjacent and rise; a step may be empty.

    A coded scale has a step for each category, and is counted a part at a time. Measurements are sorted, once.
    """

    source: Source
    """The same subjects, in the form that the methods take parts of."""
    _starts: Array | None = None
    """Where ties begin, if each sorted rating counts once. Its place then tells its rank, without a table."""
    _untied = False

    def __init__(self, source: Source, by_rater: bool = False) -> None:
        self.by_rater, self.n_sets = by_rater, source.n_groups * (source.n_raters if by_rater else 1)
        size = source.scale.size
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
        self._edges = found.edges
        if study.weight is None and (gaps or cells.count is None):
            self._starts, self._untied = found.starts, not gaps and bool(found.starts.all())

    def sets(self, study: Study) -> Array:
        return study.cell_group_rater if self.by_rater else study.cell_group

    def steps(self, study: Study) -> Array:
        entry = study.cells.entry
        if study.scale.is_coded:
            return entry if self.n_sets == 1 else np.asarray(self.sets(study) * np.intp(study.scale.size) + entry)
        return np.right_shift(entry, 1, dtype=np.intp)

    def standing(self, study: Study) -> Array:
        """For each rating, how many of its set are lower less how many are higher: twice its centred midrank."""
        if self._starts is not None:
            return np.asarray(study.cells.entry - self._middles[self.sets(study)])
        return np.asarray(self._standings.take(self.steps(study)))

    @cached_property
    def sizes(self) -> Array:
        """The weighted number of ratings in each set. On partitions it takes a pass, so ask before `standing`."""
        if self._starts is not None:
            return np.diff(self._edges)[: self.n_sets].astype(float)
        return self._by_set(slice(0, len(self._counts)), self._counts)

    def rank_squares(self) -> Array:
        """Each set's sum of squared centred midranks: Σ t (n² − t²) / 12, over its ties of size t."""
        squares = np.zeros(self.n_sets)
        for run, room in self._room():
            squares += self._by_set(run, room if self._starts is not None else room * self._counts[run])
        return squares / 12

    def add_slopes(self, per_step: Array, multiple: Array) -> None:
        """Add to each step 4 times what one more rating there adds to `rank_squares`, times its set's multiple."""
        for run, room in self._room():
            room *= self._spread(multiple, run)
            per_step[run] += room

    def _room(self) -> Iterator[tuple[slice, Array]]:
        """n² − t², for a step with t ratings in a set of n."""
        ties: Iterable[tuple[slice, Array]]
        if self._starts is None:
            ties = ((run, self._counts[run]) for run in runs(len(self._counts)))
        else:
            ties = by_runs(self._starts[: self._edges[self.n_sets]], lambda first, end: end - first)
        for run, t in ties:
            n = self._spread(self.sizes, run)
            yield run, (n - t) * (n + t)

    def by_step(self, per_cell: Callable[[Study], Array | None]) -> Array:
        """For each step, the weighted sum of a value of its ratings, or else their number."""
        if isinstance(self.source, Study):
            return self.add_up((part, per_cell(part)) for part in self.source.blocks())
        return self.source.total(lambda part: self.add_up([(part, per_cell(part))]))

    def add_up(self, parts: Iterable[tuple[Study, Array | None]]) -> Array:
        sums = np.zeros(self._edges[-1])
        for part, values in parts:
            if self._untied and values is not None:
                # Writing to a far place does not wait for memory, as adding to it does.
                sums[self.steps(part)] = values
            else:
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
            part = running[run]
            below, before = np.append(before, part[:-1]), part[-1]
            part += below
            part -= self._spread(middles, run)
        return running

    def _spread(self, per_set: Array, run: slice) -> Array:
        """Give each of these steps its set's value. One value may stand for all."""
        if len(self._edges) == 2:
            return per_set
        first, stop = self._edges.searchsorted(run.start, "right") - 1, self._edges.searchsorted(run.stop)
        # Gaps that were sorted form a last set, which may have no value.
        values = per_set.take(np.arange(first, stop), mode="clip")
        return (
            values
            if len(values) == 1
            else values.repeat(np.diff(self._edges[first : stop + 1].clip(run.start, run.stop)))
        )

    def _by_set(self, run: slice, per_step: Array) -> Array:
        return sum_between(per_step, self._edges.clip(run.start, run.stop) - run.start)[: self.n_sets]

    @cached_property
    def _middles(self) -> Array:
        return np.asarray(self._edges[:-1] + self._edges[1:] - 1, index_type(2 * self._edges[-1]))

    @cached_property
    def _counts(self) -> Array:
        return self.by_step(lambda study: None)

    @cached_property
    def _standings(self) -> Array:
        standings = self.balance(self._counts.copy())
        # Fractional weights would leave a constant set with ranks of rounding noise.
        standings *= self._counts < self._spread(self.sizes, slice(0, len(standings)))
        return standings


def ranked(source: Source) -> Source:
    """Each rating replaced by its midrank within its group."""
    ladder = Ladder(source)
    middle = (ladder.sizes + 1) / 2
    return ladder.source.map(lambda study: study.with_values(ladder.standing(study) / 2 + middle[study.cell_group]))
