"""A `Source` whose subjects lie in partitions on the workers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np
from dask.delayed import Delayed

from pandas_agreement.dask.stored import Stored
from pandas_agreement.dask.tasks import each, merged
from pandas_agreement.encoded.arrays import Array, narrowest
from pandas_agreement.encoded.scale import Scale
from pandas_agreement.encoded.study import Study, Sums, add
from pandas_agreement.limits import SHARED_VALUES


@dataclass(frozen=True, eq=False)
class Partitioned:
    """Changes are kept as a list, and are made anew in each pass: a worker holds only the stored ratings."""

    outline: Study
    """A study without subjects that has gone through the same changes, and so knows the scale and the sizes."""
    variable: int
    parts: Sequence[Delayed] = field(repr=False)
    """Each gives a `Stored`."""
    changes: tuple[Callable[[Study], Study], ...] = ()

    @property
    def scale(self) -> Scale:
        return self.outline.scale

    @property
    def n_raters(self) -> int:
        return self.outline.n_raters

    @property
    def n_groups(self) -> int:
        return self.outline.n_groups

    @property
    def replicated(self) -> bool:
        return self.outline.replicated

    def total(self, sums: Callable[[Study], Sums], merge: Callable[[Sums, Sums], Sums] = add) -> Sums:
        if not self.parts:
            return sums(self.outline)
        total: Sums = merged(each(partial(self._total_of, sums, merge), self.parts), partial(reduce, merge))
        return total

    def map(self, change: Callable[[Study], Study]) -> Partitioned:
        return replace(self, outline=replace(change(self.outline), origin=None), changes=(*self.changes, change))

    def coded(self) -> Partitioned:
        return self if self.scale.is_coded else self._coded

    @cached_property
    def _coded(self) -> Partitioned:
        labels = self.total(_values, _more_values)
        return self.map(partial(_coded_as, Scale(labels, labels, self.scale.level)))

    def _total_of(self, sums: Callable[[Study], Sums], merge: Callable[[Sums, Sums], Sums], stored: Stored) -> Sums:
        study = stored.study(self.variable)
        for change in self.changes:
            study = change(study)
        return study.total(sums, merge)

    def __getstate__(self) -> dict[str, Any]:
        # The functions that go to the workers refer to their source, and must not take its graph along.
        return {"outline": self.outline, "variable": self.variable, "changes": self.changes}


def _values(study: Study) -> Array:
    labels = study.coded().scale.labels
    assert labels is not None
    return labels


def _more_values(some: Array, more: Array) -> Array:
    values = np.union1d(some, more)
    SHARED_VALUES.check(
        len(values),
        "Ranking the measurements of a Dask frame, or taking them as categories,",
        'Round the ratings, or use level="interval" or weights="quadratic", which have no limit.',
    )
    return values


def _coded_as(scale: Scale, study: Study) -> Study:
    assert scale.labels is not None
    cells = study.cells
    codes = scale.labels.searchsorted(cells.entry).astype(narrowest(scale.size))
    if cells.count is not None:
        codes *= cells.count > 0
    return study.with_cells(replace(cells, entry=codes), scale=scale)
