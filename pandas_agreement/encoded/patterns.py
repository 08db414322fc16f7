"""Merge subjects that were rated alike, so that a statistic's cost follows the patterns and not the subjects."""

from __future__ import annotations

from typing import Any

import numpy as np

from pandas_agreement.encoded.arrays import (
    BLOCK,
    Array,
    distinct,
    divided,
    index_type,
    narrowest,
    run_starts,
    runs,
    totals,
    totals_by_counting,
    totals_by_sorting,
)
from pandas_agreement.encoded.cells import Cells, Dense, Sparse
from pandas_agreement.encoded.numbering import Numbering
from pandas_agreement.encoded.study import Link, Study

# Below this many subjects, merging costs more than it saves.
_FEW_SUBJECTS = 400
_SAMPLE = 2048


def condense(study: Study) -> Study:
    """One weighted subject for each distinct pattern of ratings in a group, where patterns are few."""
    cells = study.cells
    if study.n_subjects < _FEW_SUBJECTS or not isinstance(cells, Dense) or not study.scale.is_coded:
        return study
    if cells.count is not None and cells.rater is None:
        base = int(cells.count.max(initial=0)) + 1
    else:
        base = study.scale.size + (cells.count is not None)
    if base ** len(cells.entry) * study.n_groups > max(study.n_subjects, BLOCK) and _rarely_repeat(study, cells):
        return study
    digits = _digits(cells)
    numbering = _numbered(digits, base, study)
    return study if numbering is None else _merge(study, numbering, digits.dtype)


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
        subject, code = divided(key, n_categories)
        return Sparse(code, count, None, cells.n_subjects, subject)
    if isinstance(cells, Dense) and n_categories <= 64:
        return Dense.table(_count_by_comparing(cells, n_categories))
    whole, n = cells.count is None or cells.count.dtype == bool, cells.n_subjects
    counts = np.empty((n_categories, n), narrowest(cells.narrow_sizes.max(initial=0)) if whole else float)
    for run in runs(n, 1 + 2 * BLOCK * n // max(cells.n_cells, n * n_categories, 1)):
        part = cells.take(run)
        key = part.entry.astype(np.intp)
        key *= part.n_subjects
        key += part.subject if isinstance(part, Sparse) else np.arange(part.n_subjects)
        counts[:, run] = part.by_key(key, None, n_categories * part.n_subjects).reshape(n_categories, part.n_subjects)
    return Dense.table(counts)


def _count_by_comparing(cells: Dense, n_categories: int) -> Array:
    """Comparing bytes with each category in turn is several times faster than scattering them."""
    counts = np.empty((n_categories, cells.n_subjects), narrowest(len(cells.entry)))
    for run in runs(cells.n_subjects, max(1024, 4 * BLOCK // max(len(cells.entry), 1))):
        for code in range(n_categories):
            chosen = cells.entry[:, run] == code
            if code == 0 and cells.count is not None:
                chosen &= cells.count[:, run]
            chosen.view(np.int8).sum(0, counts.dtype, counts[code, run])
    return counts


def _digits(cells: Dense) -> Array:
    if cells.count is None:
        return cells.entry
    return cells.count if cells.rater is None else np.asarray(cells.entry + cells.count.view(np.int8))


def _rarely_repeat(study: Study, cells: Dense) -> bool:
    """A quick look at a sample of a few groups, by a hash whose collisions would cost time but not accuracy."""
    members: Array | None = None
    if study.group is not None:
        last = study.group.min() + _SAMPLE * study.n_groups // study.n_subjects // 2
        members = np.flatnonzero(study.group <= last)
    n = study.n_subjects if members is None else len(members)
    some = slice(None, None, max(1, n // _SAMPLE))
    chosen = some if members is None else members[some]
    sample = _digits(cells.take(chosen))
    hashed = np.sqrt(np.arange(len(sample)) + np.pi) @ sample + (0 if study.group is None else study.group[chosen])
    hashed.sort()
    return bool(run_starts(hashed).mean() > (0.9 if len(hashed) < n else 0.55))


def _numbered(digits: Array, base: int, study: Study) -> Numbering | None:
    """None if the patterns are too many to be worth it."""
    n, numbering = study.n_subjects, Numbering(study.n_subjects)
    most = np.inf if base ** len(digits) * study.n_groups < 1 << 62 else max(n, BLOCK)

    def has_room(places: int) -> bool:
        if numbering.space * places <= most:
            return True
        numbering.close_up()
        return numbering.space * places <= 2 * most and numbering.space <= n // 4

    for digit in digits:
        if not has_room(base):
            return None
        numbering.append(digit, base)
    if study.group is not None:
        if not has_room(study.n_groups):
            return None
        numbering.prepend(study.group, study.n_groups)
    return numbering


def _merge(study: Study, numbering: Numbering, dtype: Any) -> Study:
    key, space, n, cells = numbering.key, numbering.space, study.n_subjects, study.cells
    countable = space <= max(n // 2, min(2 * n, 4 * BLOCK), BLOCK)
    table = (totals_by_counting if countable else totals_by_sorting)(key, study.weight, space)
    if not countable and 4 * len(table.key) > 3 * n:
        return study
    found, group = table.key.astype(key.dtype), None
    if study.group is not None:
        group, found = divided(found, space // study.n_groups)
        group = group.astype(np.intp)
    digits = numbering.digits(found, dtype)
    merged = Dense.table(digits) if cells.rater is None else Dense.grid(digits if cells.count is None else digits - 1)

    def links() -> list[Link]:
        return [Link(np.arange(n, dtype=index_type(n)), distinct(key, space)[1])]

    return study.derive(merged, links, weight=table.value, group=group)
