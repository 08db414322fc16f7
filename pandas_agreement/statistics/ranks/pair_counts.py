"""For each subject of a two-rater study, how many others it is concordant, discordant and tied with."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pandas_agreement.encoded.arrays import Array, fits_table, run_starts, sum_by
from pandas_agreement.encoded.ladder import run_numbers, sort_within
from pandas_agreement.encoded.study import Study
from pandas_agreement.statistics.ranks.inversions import earlier_balance


class PairCounts(NamedTuple):
    """Weighted counts of the other subjects in each one's group."""

    surplus: Array
    """Concordant less discordant."""
    untied: Array
    """Concordant and discordant."""
    apart: tuple[Array, Array]
    """Not tied by one rater, and not tied by the other."""
    subjects: Study
    """The weights and groups in the order of the counts, which is all that sums over them need."""
    sorts: tuple[Array, ...] = ()
    """The sorts that led to that order."""

    @classmethod
    def of(cls, study: Study) -> PairCounts:
        size = study.scale.size
        if study.scale.is_coded and fits_table(study.n_groups * size**2, 2 * study.n_subjects):
            return _from_tables(study, study.cells.entry[0], study.cells.entry[1], (size, size))
        return _from_sorting(study)

    def unsorted(self, terms: Array) -> Array:
        """From the order of the counts back to that of the study."""
        for order in reversed(self.sorts):
            restored = np.empty_like(terms)
            restored[order] = terms
            terms = restored
        return terms


def _from_tables(study: Study, a: Array, b: Array, shape: tuple[int, int]) -> PairCounts:
    group, a, b = study.subject_group, a.astype(np.intp, copy=False), b.astype(np.intp, copy=False)
    cell = (a * shape[1] + b) * study.n_groups + group
    table = sum_by(cell, study.weight, shape[0] * shape[1] * study.n_groups).reshape(*shape, study.n_groups)
    surplus = table
    for axis in (0, 1):
        surplus = 2 * surplus.cumsum(axis) - surplus - surplus.sum(axis, keepdims=True)
    n = study.group_sizes
    apart_a, apart_b = (
        (n - table.sum(axis)).take(code if study.group is None else code * study.n_groups + group)
        for axis, code in ((1, a), (0, b))
    )
    return PairCounts(surplus.take(cell), apart_a + apart_b - (n - table).take(cell), (apart_a, apart_b), study)


def _from_sorting(study: Study) -> PairCounts:
    """Sorted by one rater, a subject is concordant with the earlier ones that the other rater put lower."""
    n, sizes = study.n_subjects, study.group_sizes
    # The work grows with the logarithm of the number of b's values, so b is the coarser rater.
    b, a = sorted(study.cells.entry, key=lambda row: len(np.unique(row[:: n // 1000 + 1])))
    by_b, group, b_starts = sort_within(b, study.subject_group)
    by_a, _, a_starts = sort_within(a.take(by_b), group)
    n_a, n_b = int(np.count_nonzero(a_starts)), int(np.count_nonzero(b_starts))
    b = by_a if n_b == n else run_numbers(b_starts).take(by_a)
    weight = None if study.weight is None else study.weight.take(by_b).take(by_a)
    subjects = replace(study, weight=weight, group=None if study.group is None else np.broadcast_to(group, n))
    if n_a * n_b * study.n_groups <= 2 * n:
        # Rounded measurements take so few values that a table of them is quicker.
        return _from_tables(subjects, run_numbers(a_starts), b, (n_a, n_b))._replace(sorts=(by_b, by_a))
    in_group = sizes[group]
    all_others = np.broadcast_to(in_group - (1 if weight is None else weight), n)

    def apart(starts: Array) -> Array:
        if starts.all():
            return all_others
        first = np.flatnonzero(starts)
        lengths = np.diff(first, append=n)
        return np.asarray(in_group - (lengths if weight is None else np.add.reduceat(weight, first)).repeat(lengths))

    # Lower less higher, among the earlier subjects and among all. Subjects of earlier groups are lower.
    surplus = earlier_balance(b, weight, n_b)
    surplus *= 2
    if n_b == n and weight is None:
        surplus -= 2 * b + 1
        apart_b = all_others
    else:
        counts = sum_by(b, weight, n_b)
        surplus -= (2 * counts.cumsum() - counts).take(b)
        apart_b = in_group - counts.take(b)
    surplus += in_group
    apart_a, untied = apart(a_starts), apart_b
    if apart_a is not all_others:
        # Subjects tied by a alone were sorted by b, and so passed for concordant.
        tied_by_a_alone = apart(a_starts | run_starts(b)) - apart_a
        surplus -= tied_by_a_alone
        untied = apart_b - tied_by_a_alone
    return PairCounts(surplus, untied, (apart_a, apart_b), subjects, (by_b, by_a))
