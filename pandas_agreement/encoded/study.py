"""Encoded ratings with their weights and groups: the one input of every statistic."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from pandas_agreement.encoded.arrays import BLOCK, Array, Totals, gather, narrowest, runs, sum_between, sum_by, totals
from pandas_agreement.encoded.cells import Cells, Dense
from pandas_agreement.encoded.scale import Scale
from pandas_agreement.errors import AgreementError

Sums = TypeVar("Sums")

ANONYMOUS_RATERS = (
    "This method needs to know who gave each rating, and counts do not say. Pass the ratings in wide or "
    "long form, or use a method for anonymous raters, such as fleiss_kappa or krippendorff_alpha."
)
_ONE_GROUP = np.zeros(1, np.intp)


def add(left: Any, right: Any) -> Any:
    """Add two arrays, or two tuples of them term by term."""
    return tuple(map(add, left, right)) if isinstance(left, tuple) else left + right


class Source(Protocol):
    """Ratings that can be visited a part at a time: a `Study` in memory, or the partitions of a Dask frame."""

    @property
    def scale(self) -> Scale: ...
    @property
    def n_raters(self) -> int: ...
    @property
    def n_groups(self) -> int: ...
    @property
    def replicated(self) -> bool: ...

    def total(self, sums: Callable[[Study], Sums], merge: Callable[[Sums, Sums], Sums] = add) -> Sums:
        """Apply `sums` to parts that each hold whole subjects, and merge the results."""

    def map(self, change: Callable[[Study], Study]) -> Source:
        """Apply a change that treats each subject on its own."""

    def coded(self) -> Source:
        """The same ratings on a coded scale."""


class Link(NamedTuple):
    """Says that subjects `parent` of one study went into subjects `child` of a study derived from it."""

    parent: Array
    child: Array
    share: Array | None = None


@dataclass(frozen=True, eq=False)
class Origin:
    """How a study was derived. The links are worked out only when clusters or a paired comparison need them."""

    study: Study
    links: Callable[[], Iterable[Link]]


@dataclass(frozen=True, eq=False)
class Study:
    """Groups carry `by=`, pairs of raters and bootstrap resamples alike; weights carry every kind of frequency."""

    cells: Cells
    scale: Scale
    n_raters: int
    """0 where raters are anonymous. A rater may have no ratings, in one group or in all."""
    weight: Array | None = None
    """How many subjects each one stands for, as positive floats. None means one each."""
    group: Array | None = None
    """Each subject's group, as `intp`, in any order. None means one group. A group may be empty."""
    n_groups: int = 1
    cluster: Array | None = None
    """Each subject's cluster, from 0. A derived study reaches its clusters through `origin`."""
    replicated: bool = False
    """Whether a rater may rate a subject again. If so the cells are sparse, and k replicates count 1/k each."""
    origin: Origin | None = None

    @property
    def n_subjects(self) -> int:
        return self.cells.n_subjects

    @property
    def is_clustered(self) -> bool:
        return self.cluster is not None or (self.origin is not None and self.origin.study.is_clustered)

    @cached_property
    def group_sizes(self) -> Array:
        """The weighted number of subjects in each group."""
        if self.group is None:
            return np.array([self.n_subjects if self.weight is None else self.weight.sum()], float)
        return sum_by(self.group, self.weight, self.n_groups)

    @cached_property
    def group_starts(self) -> Array | None:
        """Where each group begins and the last one ends, if the subjects are in the order of their groups."""
        group = self.group
        if group is None or (group[1:] < group[:-1]).any():
            return None
        return group.searchsorted(np.arange(self.n_groups + 1))

    @property
    def subject_group(self) -> Array:
        """Each subject's group, or a single 0 that broadcasts: `per_group[study.subject_group]` always works."""
        return _ONE_GROUP if self.group is None else self.group

    @cached_property
    def cell_group(self) -> Array:
        return self.cells.spread(self.subject_group)

    @cached_property
    def cell_group_rater(self) -> Array:
        """A key for each cell's group and rater, below `n_groups * n_raters`."""
        rater = self.require_raters()
        return np.asarray(rater if self.group is None else self.cell_group * self.n_raters + rater, np.intp)

    def sum(self, per_subject: Array) -> Array:
        """Weighted sums by group: (..., subjects) to (..., groups). One value may stand for every subject."""
        if per_subject.shape[-1] == 1 != self.n_subjects:
            return np.asarray(per_subject * self.group_sizes)
        if self.group is None:
            total = per_subject.sum(-1, float) if self.weight is None else per_subject @ self.weight
            return np.asarray(total)[..., None]
        weighted = per_subject if self.weight is None else per_subject * self.weight
        if self.n_subjects > 8 * self.n_groups and (starts := self.group_starts) is not None:
            return sum_between(weighted, starts)
        rows = weighted.reshape(int(np.prod(weighted.shape[:-1])), self.n_subjects)
        sums = np.array([sum_by(self.group, row, self.n_groups) for row in rows])
        return sums.reshape(*weighted.shape[:-1], self.n_groups)

    def sum_of_powers(self, per_subject: Array, power: int) -> Array:
        """`sum(per_subject**power)` in floats, a block at a time."""
        return np.asarray(
            sum(part.sum(per_subject[..., run].astype(float) ** power) for run, part in self.sliced_blocks())
        )

    def mean(self, per_subject: Array) -> Array:
        return np.asarray(self.sum(per_subject) / self.group_sizes)

    def sum_cells(self, key: Array, values: Array | None, space: int) -> Array:
        """Weighted sums of per-cell `values` (or weighted counts of ratings) for each key from 0 to `space`."""
        return self.cells.by_key(key, self._weighted(values), space)

    def sum_by_rater(self, values: Array | None) -> Totals:
        """`sum_cells` for each group and rater, without those whose sum is 0. Anonymous raters have none."""
        cells = self.cells
        if cells.rater is None:
            return Totals(np.empty(0, np.intp), np.empty(0))
        if not isinstance(cells, Dense):
            key, values = self.cell_group_rater, cells.counted(self._weighted(values))
            values = None if values is None else np.broadcast_to(values, key.shape)
            return totals(key, values, self.n_groups * self.n_raters)
        values = cells.counted(values)
        sums = self.group_sizes.repeat(self.n_raters) if values is None else self.sum(values).T.ravel()
        return Totals(present := sums.nonzero()[0], sums[present])

    def add_cells(self, sums: Array, key: Array, values: Array | None) -> None:
        """Add `sum_cells` to a table, which may be far larger than this study."""
        if len(sums) <= self.cells.n_cells:
            sums += self.sum_cells(key, values, len(sums))
            return
        values = self.cells.counted(self._weighted(values))
        key, values = np.broadcast_arrays(key, 1.0 if values is None else values)
        np.add.at(sums, key.ravel(), values.ravel().astype(float, copy=False))

    def _weighted(self, per_cell: Array | None) -> Array | None:
        if self.weight is None:
            return per_cell
        weight = self.cells.spread(self.weight)
        return weight if per_cell is None else np.asarray(per_cell * weight)

    def require_raters(self) -> Array:
        """Each cell's rater."""
        if self.cells.rater is None:
            raise AgreementError(ANONYMOUS_RATERS)
        return self.cells.rater

    def derive(self, cells: Cells, links: Callable[[], Iterable[Link]], **changes: Any) -> Study:
        """A study of other subjects that were made from these."""
        return replace(self, cells=cells, cluster=None, origin=Origin(self, links), **changes)

    def take(self, subjects: Array | slice) -> Study:
        """By a slice, by places, or by a mask, which is the least to keep for the links."""
        chosen = subjects if isinstance(subjects, slice) or subjects.dtype != bool else subjects.nonzero()[0]
        cells = self.cells.take(chosen)
        return self.derive(
            cells,
            lambda: [Link(np.arange(self.n_subjects)[subjects], np.arange(cells.n_subjects))],
            weight=None if self.weight is None else self.weight[chosen],
            group=None if self.group is None else self.group[chosen],
        )

    def keep(self, wanted: Array) -> Study:
        return self if wanted.all() else self.take(wanted)

    def with_cells(self, cells: Cells, **changes: Any) -> Study:
        """The same subjects with their ratings in another form."""

        def links() -> list[Link]:
            same = np.arange(self.n_subjects)
            return [Link(same, same)]

        return self.derive(cells, links, **changes)

    def with_values(self, values: Array) -> Study:
        """The same cells holding these numbers."""
        return self.with_cells(replace(self.cells, entry=values), scale=Scale(None, None, self.scale.level))

    def values(self) -> Array:
        """Each cell's rating as a float. The scale must be ordered."""
        positions = self.scale.positions
        if positions is None or not len(positions):
            return self.cells.entry.astype(float, copy=False)
        return np.asarray(positions[self.cells.entry])

    def coded(self) -> Study:
        return self if self.scale.is_coded else self._coded

    @cached_property
    def _coded(self) -> Study:
        entry, count = self.cells.entry, self.cells.count
        rated = count if count is not None and count.dtype == bool else ...
        labels, place = np.unique(entry[rated], return_inverse=True)
        codes = np.zeros(entry.shape, narrowest(len(labels)))
        codes[rated] = place.reshape(entry.shape) if rated is ... else place
        return self.with_cells(replace(self.cells, entry=codes), scale=Scale(labels, labels, self.scale.level))

    def with_raters(self, raters: Array) -> Study:
        """The same subjects with only these raters, numbered from 0 in the order given."""
        cells, rater = self.cells, self.require_raters()
        if isinstance(cells, Dense):
            count = None if cells.count is None or cells.count[raters].all() else cells.count[raters]
            chosen: Cells = Dense(cells.entry[raters], count, rater[: len(raters)], self.n_subjects)
        else:
            renumber, listed = np.full(self.n_raters, -1), cells.listed()
            renumber[raters] = np.arange(len(raters))
            places = gather(renumber >= 0, rater).nonzero()[0]
            if (np.diff(raters) < 0).any():
                key = listed.subject[places] * len(raters) + renumber[rater[places]]
                places = places[key.argsort(kind="stable")]
            chosen = listed.pick(places, listed.subject[places], self.n_subjects)
            chosen = replace(chosen, rater=renumber[rater[places]])
        return self.with_cells(chosen, n_raters=len(raters))

    def sliced_blocks(self, table: int = 0) -> Iterator[tuple[slice, Study]]:
        """Runs of subjects small enough to stay in cache, yet no smaller than the tables that sums come in."""
        size = max(2 * BLOCK, 4 * max(table, self.n_groups * max(self.scale.size, 8) + self.n_raters))
        step = min(max(1, self.n_subjects * size // max(self.cells.n_cells, 1)), size // 4)
        if self.n_subjects <= 2 * step:
            return iter([(slice(None), self)])
        return ((run, self.take(run)) for run in runs(self.n_subjects, step))

    def blocks(self) -> Iterator[Study]:
        return (part for _, part in self.sliced_blocks())

    def each(self, of_part: Callable[[Study], Any], n_rows: int) -> Array:
        """(rows, subjects) values, worked out a block at a time."""
        values = np.empty((n_rows, self.n_subjects))
        for run, part in self.sliced_blocks():
            values[:, run] = of_part(part)
        return values

    def total(self, sums: Callable[[Study], Sums], merge: Callable[[Sums, Sums], Sums] = add) -> Sums:
        if self.cells.n_cells <= BLOCK:
            return sums(self)
        # Merging like with like keeps the cost near linear when the sums are sparse and grow.
        stack: list[Sums] = []
        for done, block in enumerate(self.blocks(), 1):
            stack.append(sums(block))
            while done % 2 == 0:
                stack[-2:] = [merge(*stack[-2:])]
                done //= 2
        return reduce(merge, stack)

    def map(self, change: Callable[[Study], Study]) -> Study:
        return change(self)

    def places_of(self, ancestor: Study) -> Array | slice:
        """Where each subject of `ancestor` went, if each went whole into one of these."""
        if self is ancestor or self.origin is None:
            return slice(None)
        parent, (link,) = self.origin.study, self.origin.links()
        places = np.empty(parent.n_subjects, link.child.dtype)
        places[link.parent] = link.child
        return places[parent.places_of(ancestor)]

    def carry_back(self, per_subject: Array, ancestor: Study) -> Array:
        """Sum (rows, subjects) values onto the subjects of `ancestor` that this study was derived from."""
        if self is ancestor or self.origin is None:
            return per_subject
        parent = self.origin.study
        return parent.carry_back(sum_onto_parents(per_subject, self.origin.links(), parent.n_subjects), ancestor)


def sum_onto_parents(per_child: Array, links: Iterable[Link], n_parents: int) -> Array:
    """(rows, children) to (rows, parents)."""
    carried = np.zeros((len(per_child), n_parents))
    for link in links:
        for row, values in zip(carried, per_child, strict=True):
            linked = values.take(link.child)
            np.add.at(row, link.parent, linked if link.share is None else linked * link.share)
    return carried


def in_memory(source: Source, task: str) -> Study:
    """The source as a study, for a task that needs every subject at once."""
    if not isinstance(source, Study):
        raise not_on_dask(task)
    return source


def not_on_dask(task: str) -> AgreementError:
    return AgreementError(
        f"{task} needs all the ratings in one place, so it is not available on a Dask frame. "
        "Call .compute() on the frame, or on a sample of its subjects, first."
    )
