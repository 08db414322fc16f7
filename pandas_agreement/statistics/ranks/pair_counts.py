"""For each subject of a two-rater study, how many others it is concordant, discordant and tied with."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pandas_agreement.encoded.arrays import (
    BLOCK,
    Array,
    divided,
    fits_table,
    gather,
    index_type,
    run_numbers,
    run_starts,
    runs,
    sum_by,
)
from pandas_agreement.encoded.cells import Dense
from pandas_agreement.encoded.sorting import by_runs, sort_within
from pandas_agreement.encoded.study import Study
from pandas_agreement.statistics.ranks.inversions import earlier_balance


class PairCounts(NamedTuple):
    """Weighted counts of the other subjects in each one's group."""

    surplus: Array
    """Concordant less discordant."""
    untied: Array
    """Concordant and discordant."""
    apart_a: Array
    """Not tied by one of the raters."""
    apart_b: Array
    subjects: Study
    """The weights and groups of the counts, which may be reordered or merged. Its ratings mean nothing."""
    restore: Callable[[Array], Array]
    """From a value for each count to one for each subject of the study."""

    @classmethod
    def of(cls, study: Study) -> PairCounts:
        size = study.scale.size
        if study.scale.is_coded and _table_is_small(study, size**2):
            return _from_tables(study, study.cells.entry[0], study.cells.entry[1], (size, size))
        return _from_sorting(study)

    def blocks(self) -> Iterator[PairCounts]:
        """A few at a time, as floats."""
        for run, subjects in self.subjects.sliced_blocks():
            surplus, untied, apart_a, apart_b = (each[run].astype(float) for each in self[:4])
            yield PairCounts(surplus, untied, apart_a, apart_b, subjects, self.restore)


def _table_is_small(study: Study, n_cells: int) -> bool:
    space = study.n_groups * n_cells
    # Subjects without weights are sorted in narrow integers, which take less memory than a large table.
    lean = study.weight is not None or space <= max(4 * BLOCK, study.n_subjects // 8)
    return lean and fits_table(space, 2 * study.n_subjects)


def _from_tables(study: Study, a: Array, b: Array, shape: tuple[int, int]) -> PairCounts:
    space = shape[0] * shape[1] * study.n_groups
    cell = a.astype(index_type(space))
    cell *= shape[1]
    cell += b
    if study.group is not None:
        cell *= study.n_groups
        cell += study.group
    table = sum_by(cell, study.weight, space).reshape(*shape, study.n_groups)
    surplus, filled = table, np.flatnonzero(table)
    for axis in (0, 1):
        surplus = 2 * surplus.cumsum(axis) - surplus - surplus.sum(axis, keepdims=True)
    both, group = divided(filled, study.n_groups)
    a, b = divided(both, shape[1])
    n, weight = study.group_sizes[group], table.take(filled)
    apart_a, apart_b = n - table.sum(1)[a, group], n - table.sum(0)[b, group]

    def restore(terms: Array) -> Array:
        full = np.empty(space)
        full[filled] = terms
        return gather(full, cell)

    cells = Dense(a[None], None, None, len(a))
    subjects = replace(study, cells=cells, weight=weight, group=None if study.group is None else group)
    return PairCounts(surplus.take(filled), apart_a + apart_b - n + weight, apart_a, apart_b, subjects, restore)


def _from_sorting(study: Study) -> PairCounts:
    """Sorted by one rater, a subject is concordant with the earlier ones that the other rater put lower."""
    n = study.n_subjects
    # The work grows with the logarithm of the number of b's values, so b is the coarser rater.
    b, a = sorted(study.cells.entry, key=lambda row: len(np.unique(row[:: n // 1000 + 1])))
    by_b, b_starts, edges = sort_within(b, study.subject_group, study.n_groups)
    group = None if study.group is None else np.arange(study.n_groups).repeat(np.diff(edges))
    by_a, a_starts, _ = sort_within(gather(a, by_b), study.subject_group if group is None else group, study.n_groups)
    n_a, n_b = int(np.count_nonzero(a_starts)), int(np.count_nonzero(b_starts))
    b = by_a if n_b == n else gather(run_numbers(b_starts), by_a)
    weight = None if study.weight is None else study.weight[by_b][by_a]
    subjects = replace(study, weight=weight, group=group)

    def restore(terms: Array) -> Array:
        restored = np.empty_like(terms)
        restored[gather(by_b, by_a)] = terms
        return restored

    if _table_is_small(subjects, n_a * n_b):
        # Rounded measurements take so few values that a table of them is quicker.
        counts = _from_tables(subjects, run_numbers(a_starts), b, (n_a, n_b))
        return counts._replace(restore=lambda terms: restore(counts.restore(terms)))
    surplus = earlier_balance(b, weight, n_b)
    in_group = study.group_sizes.astype(surplus.dtype)[subjects.subject_group]
    all_others = np.broadcast_to(in_group - (1 if weight is None else weight), n)

    def apart(starts: Array) -> Array:
        if starts.all():
            return all_others
        tied = np.empty(n, surplus.dtype)
        for run, size in by_runs(starts, _sizes(weight)):
            tied[run] = size
        return np.asarray(np.subtract(in_group, tied, out=tied))

    # Lower less higher, among the earlier subjects and among all. Subjects of earlier groups are lower.
    surplus *= 2
    surplus += in_group
    if n_b == n and weight is None:
        for run in runs(n):
            surplus[run] -= 2 * b[run] + 1
        apart_b = all_others
    else:
        apart_b = _subtract_lower(surplus, b, weight, n_b)
        np.subtract(in_group, apart_b, out=apart_b)
    both_starts = a_starts if n_a == n else a_starts | run_starts(b)
    del b
    apart_a, untied = apart(a_starts), apart_b
    if n_a < n:
        # Subjects tied by a alone were sorted by b, and so passed for concordant.
        untied = np.require(apart(both_starts), requirements="W")
        untied -= apart_a
        surplus -= untied
        np.subtract(apart_b, untied, out=untied)
    return PairCounts(surplus, untied, apart_a, apart_b, subjects, restore)


def _sizes(weight: Array | None) -> Callable[[Array, Array], Array]:
    """The weights of runs, from their first places and their ends."""
    return lambda first, end: end - first if weight is None else np.add.reduceat(weight[: end[-1]], first)


def _subtract_lower(surplus: Array, b: Array, weight: Array | None, n_values: int) -> Array:
    """Take off twice the weight of the lower values, and that of the equal ones, which is returned."""
    reached, tied = np.zeros(n_values + 1, surplus.dtype), np.empty_like(surplus)
    np.add.at(reached[1:], b, surplus.dtype.type(1) if weight is None else weight)
    np.cumsum(reached, out=reached)
    for run in runs(len(b)):
        lower, upper = reached.take(b[run]), reached[1:].take(b[run])
        surplus[run] -= lower + upper
        tied[run] = upper - lower
    return tied
