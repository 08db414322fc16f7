"""Read a Dask frame: judge it by its witnesses, then encode each partition with the ordinary reader and keep it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NoReturn, TypeAlias

import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.base import compute, persist
from dask.delayed import Delayed

from pandas_agreement.dask.columns import Columns, joined
from pandas_agreement.dask.shuffle import by_subject
from pandas_agreement.dask.source import Partitioned
from pandas_agreement.dask.stored import Stored
from pandas_agreement.dask.tasks import each, merged
from pandas_agreement.dask.witnesses import Witnesses
from pandas_agreement.encoded.study import Study, in_memory, not_on_dask
from pandas_agreement.errors import AgreementError
from pandas_agreement.limits import SHARED_VALUES
from pandas_agreement.reading.dataset import Dataset, Variable
from pandas_agreement.reading.impostors import check_raters
from pandas_agreement.reading.labels import meaning
from pandas_agreement.reading.numbers import sample
from pandas_agreement.reading.profile import SAMPLE
from pandas_agreement.reading.read import read, read_quietly, read_ratings, voice, with_long_roles
from pandas_agreement.reading.spec import Spec, Table
from pandas_agreement.reading.whole import Whole

Layout: TypeAlias = Callable[[Table, Spec], Dataset]


def read_partitions(frame: dd.DataFrame, spec: Spec, layout: Layout = read_ratings) -> Dataset:
    if spec.cluster is not None:
        raise not_on_dask("cluster=")
    if layout is read_ratings:
        spec = with_long_roles(Table(frame._meta), spec)
    frame = _needed_columns(frame, spec, layout)
    parts = frame.to_delayed()
    witnesses = merged(each(partial(Witnesses.of, spec), parts), partial(Witnesses.merge, spec))
    if layout is read_ratings and spec.rater is None and spec.raters is None and any(witnesses.lengths):
        _check_raters(parts, witnesses.lengths, spec)
    SHARED_VALUES.check(
        witnesses.n_needed,
        "Listing the labels, raters and groups of a Dask frame",
        "Convert numbers that are kept as text, merge rare labels, or analyse fewer groups at a time.",
    )
    model = read_quietly(witnesses.rows, spec, layout)
    if spec.subject is not None and len(parts) > 1:
        parts = by_subject(frame, replace(spec, doubts=[]), witnesses.rows)
    elif spec.subject is None:
        parts = [part for part, length in zip(parts, witnesses.lengths, strict=True) if length]

    stored = persist(*each(partial(_encoded, _for_partitions(spec, model), layout), parts))
    facts = compute(*each(_facts, stored))
    filled = [part for part, fact in zip(stored, facts, strict=True) if fact]
    doubts, replicated = zip(*filter(None, facts), strict=True)
    # Partitions raise only doubts about subjects that are spelt alike, of which one partition's examples are enough.
    voice([*spec.doubts, *max(doubts, key=len)])
    variables = tuple(
        replace(variable, source=Partitioned(_outline(variable, repeats), place, filled), gold=None)
        for place, (variable, repeats) in enumerate(zip(model.variables, np.any(replicated, 0).tolist(), strict=True))
    )
    return replace(model, variables=variables, rows=_no_rows)


def _needed_columns(frame: dd.DataFrame, spec: Spec, layout: Layout) -> dd.DataFrame:
    """Columns without a role are then never loaded from Parquet."""
    try:
        needed = Columns.of(frame._meta, spec).names
    except AgreementError:
        # With rows to look at, the reader can tell whether a column is absent because the file was misread.
        if len(top := frame.head(npartitions=1, n=SAMPLE)):
            read(top, spec, layout)
        raise
    names = [name for name in frame.columns if name in needed]
    projected: dd.DataFrame = frame if len(names) == len(frame.columns) or len(names) < 2 else frame[names]
    return projected


def _check_raters(parts: Sequence[Delayed], lengths: list[int], spec: Spec) -> None:
    """A row counter gives itself away only in evenly spaced rows, which cannot be chosen until all are counted."""
    starts = np.cumsum([0, *lengths])
    rows = np.array(sample(range(starts[-1]), SAMPLE))
    wanted = np.split(rows, rows.searchsorted(starts[1:-1]))
    tasks = [(part, some - start) for part, some, start in zip(parts, wanted, starts, strict=False) if len(some)]
    columns = Columns.of(merged(each(lambda task: task[0].take(task[1]), tasks), joined), spec)
    with np.errstate(all="ignore"):
        check_raters(columns.table, columns.ratings, replace(spec, doubts=[]), set(map(meaning, spec.na_values)))


def _for_partitions(spec: Spec, model: Dataset) -> Spec:
    books: Any = {variable.name: variable.book for variable in model.variables}
    raters = None if model.layout == "counts" else model.raters.tolist()
    return replace(spec, raters=raters, whole=Whole(model.raters, model.groups, books))


def _encoded(spec: Spec, layout: Layout, frame: pd.DataFrame) -> Stored | None:
    if not len(frame):
        return None
    spec = replace(spec, doubts=[])
    dataset = layout(Table(frame), spec)
    studies = [in_memory(variable.patterns, "Encoding") for variable in dataset.variables]
    if spec.whole and spec.whole.groups:
        numbers, n_groups = spec.whole.group_numbers(dataset.groups), len(next(iter(spec.whole.groups.values())))
        studies = [replace(study, group=numbers[study.group], n_groups=n_groups) for study in studies]
    return Stored(studies, spec.doubts)


def _facts(stored: Stored | None) -> tuple[Sequence[str], list[bool]] | None:
    return None if stored is None else (stored.doubts, stored.replicated)


def _outline(variable: Variable, replicated: bool) -> Study:
    study = in_memory(variable.source, "Encoding").take(np.empty(0, np.intp))
    return replace(study, cells=study.cells.listed() if replicated else study.cells, replicated=replicated, origin=None)


def _no_rows() -> NoReturn:
    raise not_on_dask("A result for each subject")
