"""Categories as groups: each becomes a two-category study of that category against the rest."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from pandas_agreement.encoded.arrays import Array, Totals, totals
from pandas_agreement.encoded.cells import Dense
from pandas_agreement.encoded.patterns import count_categories
from pandas_agreement.encoded.scale import Scale
from pandas_agreement.encoded.study import Link, Origin, Source, Study, in_memory
from pandas_agreement.limits import DENSE_TABLE

_THIS_OR_OTHER = Scale(np.array([True, False]), None, "nominal")


def one_against_rest(source: Source) -> Study:
    """A counts table whose group `g * n_categories + c` is category c in group g. The scale must be coded.

    Subjects with equal counts are merged, and those without the category are found by subtraction, so the cost
    follows the ratings and not subjects × categories.
    """
    n_categories = source.scale.size
    base = int(source.total(lambda study: study.cells.sizes.max(initial=0), max)) + 1
    space = source.n_groups * base * n_categories * base

    def kinds(study: Study) -> Array:
        return np.asarray(study.subject_group * base + study.cells.sizes.astype(np.int64))

    def count(study: Study) -> tuple[Totals, Totals]:
        cells = count_categories(study.cells, n_categories).listed()
        assert cells.count is not None
        kind = kinds(study)
        key = (kind[cells.subject] * n_categories + cells.entry) * base + cells.count.astype(np.int64)
        weight = None if study.weight is None else study.weight[cells.subject]
        return totals(kind, study.weight, source.n_groups * base), totals(key, weight, space)

    subjects, chosen = source.total(count, lambda a, b: (a[0].merge(b[0]), a[1].merge(b[1])))
    DENSE_TABLE.check(len(subjects.key) * n_categories, "A result for every category", "Merge rare categories.")
    slots = (subjects.key[:, None] * n_categories + np.arange(n_categories)).ravel()
    rest = subjects.value.repeat(n_categories)
    np.subtract.at(rest, slots.searchsorted(chosen.key // base), chosen.value)
    table = chosen.merge(Totals(slots[rest > 0] * base, rest[rest > 0]))
    group, size, category, n_chosen = np.unravel_index(table.key, (source.n_groups, base, max(n_categories, 1), base))

    def links() -> Iterator[Link]:
        study, find = in_memory(source, "Tracing categories"), table.finder()
        DENSE_TABLE.check(study.n_subjects * n_categories, "Following every category", "Merge rare categories.")
        everyone, kind = np.arange(study.n_subjects), kinds(study)
        for code in range(n_categories):
            n = study.cells.by_subject(study.cells.entry == code).astype(np.int64)
            yield Link(everyone, find((kind * n_categories + code) * base + n))

    return Study(
        Dense.table(np.array([n_chosen, size - n_chosen])),
        _THIS_OR_OTHER,
        n_raters=0,
        weight=table.value,
        group=group * n_categories + category,
        n_groups=source.n_groups * n_categories,
        origin=Origin(source, links) if isinstance(source, Study) else None,
    )
