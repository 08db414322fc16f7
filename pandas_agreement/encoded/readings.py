"""Raters as groups: a statistic of agreement between raters then gives each rater's agreement with themselves."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from pandas_agreement.encoded.arrays import Array, distinct, ranges
from pandas_agreement.encoded.study import Link, Study


def own_readings(study: Study) -> tuple[Study, Array, Array]:
    """A study in which one rater's replicates of a subject form a subject; and each new group's old group and rater."""
    cells, subject = study.cells.listed().readings()
    first = cells.starts[:-1]
    used, group = distinct(study.cell_group_rater[first], study.n_groups * study.n_raters)
    turn = ranges(np.broadcast_to(0, len(first)), np.diff(cells.starts))
    readings = study.derive(
        replace(cells, count=None, rater=turn),
        lambda: [Link(subject, np.arange(len(subject)))],
        n_raters=int(turn.max(initial=0)) + 1,
        weight=None if study.weight is None else study.weight[subject],
        group=group.astype(np.intp),
        n_groups=len(used),
        replicated=False,
    )
    return readings, *np.divmod(used, study.n_raters)
