"""For each subject of a two-rater study, how many others it is concordant, discordant and tied with."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pandas_agreement.encoded.arrays import BLOCK, Array, fits_table, sum_by
from pandas_agreement.encoded.ladder import Ladder, sort_within
from pandas_agreement.encoded.study import Study

_ONE_SET = np.zeros(1, np.intp)
_CACHED_RUN = BLOCK
# Within runs this short, comparing every pair of bytes beats splitting further.
_SHORT_RUN, _SHORT_WEIGHTED_RUN = 64, 8


class PairCounts(NamedTuple):
    """Weighted counts over the subject's group. A subject is tied with itself."""

    surplus: Array
    """Concordant less discordant."""
    untied: Array
    """Concordant and discordant."""
    apart_a: Array
    """Not tied by the first rater."""
    apart_b: Array

    @classmethod
    def of(cls, study: Study) -> PairCounts:
        small = study.scale.is_coded and fits_table(study.n_groups * study.scale.size**2, 2 * study.n_subjects)
        return _from_tables(study) if small else _from_sorting(study)


def _from_tables(study: Study) -> PairCounts:
    (a, b), group, size = study.cells.entry, study.subject_group, study.scale.size
    cell = (a * np.int64(size) + b) * study.n_groups + group
    table = sum_by(cell, study.weight, size**2 * study.n_groups).reshape(size, size, study.n_groups)
    surplus = table
    for axis in (0, 1):
        surplus = 2 * surplus.cumsum(axis) - surplus - surplus.sum(axis, keepdims=True)
    n = study.group_sizes
    apart_a, apart_b = (n - table.sum(1))[a, group], (n - table.sum(0))[b, group]
    return PairCounts(surplus.take(cell), apart_a + apart_b - (n - table).take(cell), apart_a, apart_b)


def _from_sorting(study: Study) -> PairCounts:
    """Sorted by one rater with ties broken by the other, the discordant pairs are the inversions (Knight, 1966)."""
    n, weight = study.n_subjects, study.weight
    a, b = (Ladder.sorting(row, study.subject_group) for row in study.cells.entry)
    others = study.group_sizes[study.subject_group]
    all_others = np.broadcast_to(others - (1 if weight is None else weight), n)

    def apart(ladder: Ladder) -> Array:
        return all_others if ladder.n_steps == n else others - sum_by(ladder.step, weight, ladder.n_steps)[ladder.step]

    apart_a, apart_b = apart(a), apart(b)
    place_a, untied = a.step, apart_b
    if a.n_steps < n:
        both = Ladder.sorting(b.step, a.step)
        place_a, untied = both.step if both.n_steps == n else _places(both.step), apart_a + apart_b - apart(both)
    in_order = np.empty(n, np.intp)
    in_order[place_a] = b.step
    if b.n_steps < n:
        in_order = _places(in_order)
    place_b = b.step if b.n_steps == n else in_order[place_a]
    ordered_weight = None
    if weight is not None:
        ordered_weight = np.empty(n)
        ordered_weight[place_b] = weight
    discordant = inversions(in_order, ordered_weight).take(place_b)
    return PairCounts(untied - 2.0 * discordant, untied, apart_a, apart_b)


def _places(steps: Array) -> Array:
    """Each step's place in sorted order, with ties in the order given."""
    places = np.empty(len(steps), np.intp)
    places[sort_within(steps, _ONE_SET)[0]] = np.arange(len(steps))
    return places


def inversions(permutation: Array, weight: Array | None) -> Array:
    """For each of the values 0 to n − 1, the weight of the others that it is out of order with, in O(n log n).

    A radix sort from the highest bit moves each value past exactly those others, so its moves are added up.
    `weight` and the result are indexed by value.
    """
    short = _SHORT_RUN if weight is None else _SHORT_WEIGHTED_RUN
    values, passed = _sort_into_runs(permutation, weight, _CACHED_RUN)
    for start in range(0, len(values), _CACHED_RUN):
        run = slice(start, start + _CACHED_RUN)
        run_weight = None if weight is None else weight[run]
        nearly_sorted, moved = _sort_into_runs(values[run] - start, run_weight, short)
        moved[nearly_sorted] += _within_short_runs(nearly_sorted, run_weight, short)
        passed[run] += moved
    return passed


def _sort_into_runs(values: Array, weight: Array | None, run: int) -> tuple[Array, Array]:
    """Sort stably by `values // run`, and add up how far each value moves."""
    n = len(values)
    counting = np.arange(n, dtype=np.int32)
    passed = np.zeros(n, np.int32 if weight is None else float)

    def positions() -> Array:
        position = np.empty_like(passed)
        position[values] = counting if weight is None else weight.take(values).cumsum()
        return position

    half, before = 1 << (n - 1).bit_length() >> 1, positions()
    while half >= run:
        values = _partition(values, half)
        after = positions()
        before -= after
        passed += np.abs(before, out=before)
        half, before = half // 2, after
    return values, passed


def _partition(values: Array, half: int) -> Array:
    """In each run of `2 * half` consecutive values, put the lower half first."""
    upper = (values & half).astype(bool)
    low, high = values.compress(~upper), values.compress(upper)
    whole = len(values) // (2 * half) * half
    result = np.empty_like(values)
    np.concatenate(
        [low[:whole].reshape(-1, half), high[:whole].reshape(-1, half)], 1, result[: 2 * whole].reshape(-1, 2 * half)
    )
    np.concatenate([low[whole:], high[whole:]], out=result[2 * whole :])
    return result


def _within_short_runs(values: Array, weight: Array | None, run: int) -> Array:
    """The inversions of each place within its run, by comparing all pairs."""
    n = len(values)

    def by_run(array: Array, filler: int) -> Array:
        padded = np.append(array, np.full(-n % run, filler, array.dtype))
        return padded.reshape(-1, run).T.copy()

    runs = by_run(values.astype(np.uint8) & (run - 1), run)
    weights = None if weight is None else by_run(weight[values], 0)
    passed = np.zeros(runs.shape, np.uint8 if weights is None else float)
    for shift in range(1, min(n, run)):
        inverted = (runs[:-shift] > runs[shift:]).view(np.uint8)
        passed[:-shift] += inverted if weights is None else inverted * weights[shift:]
        passed[shift:] += inverted if weights is None else inverted * weights[:-shift]
    return passed.T.ravel()[:n]
