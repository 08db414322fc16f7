"""Many groups, a few at a time, so that their tables stay small and in cache."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from pandas_agreement.encoded.arrays import BLOCK, Array, narrowest
from pandas_agreement.encoded.study import Source, Study

_CELLS = 4 * BLOCK
_FEW_GROUPS = 16


def group_batches(source: Source) -> Iterator[tuple[slice, Source]]:
    """Runs of groups, numbered from 0 in each. Few groups, and those with clusters, stay together."""
    if (
        not isinstance(source, Study)
        or source.group is None
        or source.n_groups < _FEW_GROUPS
        or source.cells.n_cells < 2 * _CELLS
        or source.is_clustered
    ):
        yield slice(None), source
        return
    starts, members = by_group(source)
    batch = starts[:-1] // max(1, source.n_subjects * _CELLS // source.cells.n_cells)
    for first, stop in pairwise([*np.flatnonzero(np.diff(batch, prepend=-1)).tolist(), source.n_groups]):
        part = members(first, stop)
        yield slice(first, stop), replace(part, group=part.subject_group - first, n_groups=stop - first, origin=None)


def group_order(study: Study) -> Array | slice:
    """What puts the subjects in the order of their groups, and keeps their order within each."""
    if study.group is None or study.group_starts is not None:
        return slice(None)
    return study.group.astype(narrowest(study.n_groups)).argsort(kind="stable")


def in_group_order(study: Study) -> Study:
    order = group_order(study)
    return study if isinstance(order, slice) else study.take(order)


def by_group(study: Study) -> tuple[Array, Callable[[int, int], Study]]:
    """The number of subjects before each group and in all; and a way to get those from one group up to another."""
    if study.group is None:
        return np.array([0, study.n_subjects]), lambda first, stop: study
    order, starts = group_order(study), np.append(0, np.bincount(study.group, minlength=study.n_groups).cumsum())

    def members(first: int, stop: int) -> Study:
        run = slice(starts[first], starts[stop])
        return study.take(run if isinstance(order, slice) else order[run])

    return starts, members
