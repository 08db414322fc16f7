"""Sets of raters as groups, so that comparing two panels is comparing two groups."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.cells import Cells, Dense, Sparse
from pandas_agreement.encoded.study import Link, Study


def panels_as_groups(study: Study, panels: Sequence[Array]) -> Study:
    """Every subject once for each panel, in group `g * n_panels + panel`, with raters numbered within their panel."""
    n, everyone = study.n_subjects, np.arange(study.n_subjects)
    n_raters = max(map(len, panels))
    group = np.broadcast_to(study.subject_group, n) * len(panels)
    return study.derive(
        _side_by_side([study.with_raters(panel).cells for panel in panels], n_raters, n),
        lambda: [Link(everyone, everyone + place * n) for place in range(len(panels))],
        n_raters=n_raters,
        weight=None if study.weight is None else np.tile(study.weight, len(panels)),
        group=np.concatenate([group + place for place in range(len(panels))]),
        n_groups=study.n_groups * len(panels),
    )


def _side_by_side(parts: Sequence[Cells], n_raters: int, n: int) -> Cells:
    if isinstance(parts[0], Dense):
        gap = np.nan if parts[0].entry.dtype.kind == "f" else -1
        grid = np.full((n_raters, len(parts) * n), gap, parts[0].entry.dtype)
        for place, part in enumerate(parts):
            window = grid[: len(part.entry), place * n : (place + 1) * n]
            np.copyto(window, part.entry, where=True if part.count is None else part.count)
        return Dense.grid(grid)

    def joined(name: str) -> Array:
        return np.concatenate([getattr(part, name) for part in parts])

    subject = np.concatenate([part.listed().subject + place * n for place, part in enumerate(parts)])
    count = None if parts[0].count is None else joined("count")
    return Sparse(joined("entry"), count, joined("rater"), len(parts) * n, subject)
