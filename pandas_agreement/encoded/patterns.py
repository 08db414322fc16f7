"""Merge subjects that were rated alike, so that a statistic's cost follows the patterns and not the subjects."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from pandas_agreement.encoded.arrays import (
    BLOCK,
    Array,
    Totals,
    distinct,
    narrowest,
    run_starts,
    sort_along,
    sum_by,
    totals,
)
from pandas_agreement.encoded.cells import Cells, Dense, Sparse
from pandas_agreement.encoded.study import Link, Study

# Below this many subjects, merging costs more than it saves.
_FEW_SUBJECTS = 400


def condense(study: Study) -> Study:
    """One weighted subject for each distinct pattern of ratings in a group, where patterns are few."""
    cells = study.cells
    if study.n_subjects < _FEW_SUBJECTS or not isinstance(cells, Dense) or not study.scale.is_coded:
        return study
    if cells.count is None:
        digits, base = cells.entry, study.scale.size
    elif cells.rater is None:
        digits, base = cells.count, int(cells.count.max(initial=0)) + 1
    else:
        digits, base = cells.entry + cells.count, study.scale.size + 1
    could_differ = base ** len(digits) * study.n_groups > max(study.n_subjects, BLOCK)
    if could_differ and _rarely_repeat(digits if study.group is None else digits[:, study.group == study.group[0]]):
        return study
    keyed = _pattern_key(digits, base, study)
    return study if keyed is None else _merge(study, *keyed)


def tally(study: Study) -> Study:
    """Forget who gave which rating: count each subject's categories, and merge subjects with equal counts."""
    if study.replicated or not study.scale.is_coded:
        return study
    if is_narrow_grid(study.cells, study.scale.size):
        return condense(study)
    return condense(study.with_cells(count_categories(study.cells, study.scale.size), n_raters=0))


def is_narrow_grid(cells: Cells, n_categories: int) -> bool:
    """Whether raters are so few that visiting every pair of them beats counting categories."""
    n_slots = len(cells.entry) if isinstance(cells, Dense) and cells.rater is not None else np.inf
    return n_slots <= 2 or (n_slots <= 12 and n_categories > 4 * n_slots)


def count_categories(cells: Cells, n_categories: int) -> Cells:
    """Coded cells with at most one cell for each category of a subject: a table if it is well filled, else a list."""
    if cells.rater is None:
        return cells
    if n_categories * cells.n_subjects > 4 * cells.n_cells + 4096:
        listed = cells.listed()
        key, count = totals(listed.subject * np.int64(n_categories) + listed.entry, listed.count, 1 << 62)
        subject, code = np.divmod(key, n_categories)
        return Sparse(code, count, None, cells.n_subjects, subject)
    if isinstance(cells, Dense) and n_categories <= 64:
        return Dense.table(_count_by_comparing(cells, n_categories))
    key = cells.entry.astype(np.int64) * cells.n_subjects + cells.spread(np.arange(cells.n_subjects))
    counts = cells.by_key(key, None, n_categories * cells.n_subjects).reshape(n_categories, cells.n_subjects)
    whole = cells.count is None or cells.count.dtype == bool
    return Dense.table(counts.astype(narrowest(counts.max(initial=0))) if whole else counts)


def _count_by_comparing(cells: Dense, n_categories: int) -> Array:
    """Comparing bytes with each category in turn is several times faster than scattering them."""
    counts = np.empty((n_categories, cells.n_subjects), narrowest(len(cells.entry)))
    step = max(1024, 4 * BLOCK // max(len(cells.entry), 1))
    for start in range(0, cells.n_subjects, step):
        run = slice(start, start + step)
        for code in range(n_categories):
            chosen = cells.entry[:, run] == code
            if code == 0 and cells.count is not None:
                chosen &= cells.count[:, run]
            chosen.view(np.int8).sum(0, counts.dtype, counts[code, run])
    return counts


def _rarely_repeat(digits: Array) -> bool:
    """A quick look at a sample, by a hash whose collisions would cost time but not accuracy."""
    sample = digits[:, :: max(1, digits.shape[1] // 2048)]
    hashed = np.sqrt(np.arange(len(sample)) + np.pi) @ sample
    hashed.sort()
    return bool(run_starts(hashed).mean() > (0.9 if len(hashed) < digits.shape[1] else 0.7))


def _pattern_key(digits: Array, digit_base: int, study: Study) -> tuple[Array, int] | None:
    """Read each subject's group and digits as one number. None if the patterns are too many to be worth it."""
    n_subjects, places = study.n_subjects, [(row, digit_base) for row in digits]
    places += [] if study.group is None else [(study.group, study.n_groups)]
    sortable = digit_base ** len(digits) * study.n_groups << n_subjects.bit_length() < 1 << 62
    most = np.inf if sortable else max(n_subjects, BLOCK)
    key, space = np.zeros(n_subjects, np.int8), 1
    for digit, base in places:
        if space * base > most:
            used, key = distinct(key, space)
            space = len(used)
            if space * base > 2 * most or space > n_subjects // 4:
                return None
        key = key.astype(narrowest(space * base), copy=False)
        if digit is study.group:
            # As the highest place, it leaves each group's patterns side by side.
            key += np.multiply(digit, space, dtype=key.dtype, casting="unsafe")
        else:
            key *= base
            np.add(key, digit, out=key, casting="unsafe")
        space *= base
    return key, space


def _merge(study: Study, key: Array, space: int) -> Study:
    find = _by_counting if space <= max(study.n_subjects // 2, BLOCK) else _by_sorting
    example, weight = find(key, space, study.weight)
    if find is _by_sorting and 4 * len(example) > 3 * study.n_subjects:
        return study

    def links() -> list[Link]:
        return [Link(np.arange(len(key)), Totals(key[example], weight).finder()(key))]

    merged = study.take(example)
    return replace(study.derive(merged.cells, links), weight=weight, group=merged.group)


def _by_counting(key: Array, space: int, weight: Array | None) -> tuple[Array, Array]:
    """For each distinct key in order, a subject that has it and the weight of all that do."""
    total, example = np.zeros(space), np.empty(space, np.intp)
    step = max(BLOCK, space)
    for start in range(0, len(key), step):
        run = key[start : start + step].astype(np.intp)
        more = sum_by(run, None if weight is None else weight[start : start + step], space)
        if more[total == 0].any():
            example[run] = np.arange(start, start + len(run))
        total += more
    used = (total > 0).nonzero()[0]
    return example[used], total[used]


def _by_sorting(key: Array, space: int, weight: Array | None) -> tuple[Array, Array]:
    ordered, subject = sort_along(key, space.bit_length(), np.arange(len(key), dtype=narrowest(len(key))))
    first = run_starts(ordered).nonzero()[0]
    total = np.diff(first, append=len(key)) if weight is None else np.add.reduceat(weight[subject], first)
    return subject[first].astype(np.intp), total.astype(float)
