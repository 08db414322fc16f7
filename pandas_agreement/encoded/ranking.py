"""The rank of each rating among all the ratings of its group."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pandas_agreement.encoded.arrays import Array, fits_table
from pandas_agreement.encoded.ladder import Ladder
from pandas_agreement.encoded.scale import Scale
from pandas_agreement.encoded.study import Source, Study


class Ranking:
    """A coded scale is ranked by counting, a part at a time. Measurements are sorted, once."""

    source: Source
    """The same subjects, in the form that `steps` takes."""

    def __init__(self, source: Source) -> None:
        n_groups, size = source.n_groups, source.scale.size
        if isinstance(source, Study) and not (size and fits_table(n_groups * size, source.cells.n_cells)):
            self.ladder = Ladder.of(source, source.cell_group, n_groups)
            self.source = source.with_cells(
                replace(source.cells, entry=self.ladder.step), scale=Scale(None, None, None)
            )
        else:
            self.source = source.coded()
            edges = np.arange(n_groups + 1) * self.source.scale.size
            self.ladder = Ladder(edges[:0], np.arange(n_groups), edges)

    @staticmethod
    def steps(study: Study) -> Array:
        """Each cell's step on the ladder, for a part of `source`."""
        entry = study.cells.entry
        return study.cell_group * study.scale.size + entry if study.scale.is_coded else entry

    def by_step(self, per_cell: Callable[[Study], Array | None] = lambda study: None) -> Array:
        """For each step, the weighted sum of a value of its ratings, or else their number."""
        n_steps, steps = self.ladder.n_steps, self.steps

        def sums(study: Study) -> Array:
            return study.sum_cells(steps(study), per_cell(study), n_steps)

        # Sorted ratings have about a step each, which is too many to add up block by block.
        whole = isinstance(self.source, Study) and not self.source.scale.is_coded
        return sums(self.source) if whole else self.source.total(sums)  # type: ignore[arg-type]


def ranked(source: Source) -> Source:
    """Each rating replaced by its midrank."""
    ranking = Ranking(source)
    rank = ranking.ladder.midranks(ranking.by_step())
    return ranking.source.map(lambda study: study.with_values(rank[Ranking.steps(study)]))
