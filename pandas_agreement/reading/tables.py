"""Ratings that come counted already: subject × category counts, and two raters' crosstab."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pandas_agreement.encoded.arrays import Array, narrowest
from pandas_agreement.encoded.cells import Dense
from pandas_agreement.encoded.study import Study
from pandas_agreement.errors import AgreementError, show
from pandas_agreement.reading.codebook import Codebook, make_codebook
from pandas_agreement.reading.counted import read_counts
from pandas_agreement.reading.dataset import Dataset, Rows, Variable
from pandas_agreement.reading.keys import a_row_of_each, combine, labels_at, missing_last, read_key
from pandas_agreement.reading.labels import is_number, meaning, tidy
from pandas_agreement.reading.margins import refuse_count_extras, refuse_crosstab_totals, refuse_labels_among_counts
from pandas_agreement.reading.names import is_unnamed
from pandas_agreement.reading.numbers import shift_small_range, stack
from pandas_agreement.reading.spec import Column, Roles, Spec, Table
from pandas_agreement.reading.subjects import Subjects
from pandas_agreement.reading.wide import is_empty


def read_count_table(table: Table, spec: Spec) -> Dataset:
    roles = Roles.claim(table, spec)
    columns = _category_columns(table)
    advice = "If it names the subjects, pass from_counts(subject=...)."
    arrays = [read_counts(column, table, "Counts", advice) for column in columns]
    shifted = shift_small_range(arrays)
    counts = np.maximum(shifted.codes, 0) if shifted and not shifted.low else np.nan_to_num(stack(arrays), copy=False)
    if not spec.whole:
        refuse_count_extras(table, roles, [column.name for column in columns], counts, spec)
    subjects = Subjects(table, roles, spec, lambda: np.asarray(counts.any(0)), one_a_row=True)
    if subjects.of_row is not None:
        row = np.argmax(np.bincount(subjects.of_row)[subjects.of_row] > 1)
        raise AgreementError(
            f"Subject {subjects.name(row)} has more than one row of counts. Add them up with groupby(...).sum(), or "
            "tell them apart with subject=[...] or by=."
        )
    names = [column.name for column in columns]
    book = _codebook(table, names, [name for name, row in zip(names, counts, strict=True) if row.any()], spec)
    codes, counts = book.lookup(names)[:-1], subjects.keep(counts)
    if codes.tolist() != list(range(book.scale.size)):
        placed = np.zeros((book.scale.size, subjects.size), np.int64)
        for code, row in zip(codes[codes >= 0], counts[codes >= 0], strict=True):
            placed[code] += row.astype(np.int64)
        counts = placed
    cells = Dense.table(counts.astype(narrowest(counts.max(initial=0)), copy=False))
    return Dataset("counts", (subjects.variable(None, cells, book, 0),), subjects.groups, pd.Index([]), subjects.rows)


def read_crosstab(table: Table, spec: Spec) -> Dataset:
    frame = table.frame
    by = table.claim("by", spec.by)
    columns = _category_columns(table)
    index: Any = frame.index
    for column in by:
        if column.name not in table.names and index.nlevels > 1:
            index = index.droplevel(column.name)
    if index.nlevels > 1:
        raise AgreementError(
            f"A crosstab's rows must be labelled by one rater's categories, but its index has {index.nlevels} levels. "
            "Name the levels that tell tables apart with from_crosstab(by=...)."
        )
    advice = "If it holds the first rater's categories, make it the index, with pd.read_csv(..., index_col=0)."
    counts = stack([read_counts(column, table, "A crosstab's cells", advice) for column in columns]).T
    labels, names = index.tolist(), [column.name for column in columns]
    rows = np.array([tidy(label) is not None for label in labels], bool) | ~np.isnan(counts).all(1)
    refuse_labels_among_counts(labels, names, counts[:, 0])
    _require_matching(index, rows, names, spec)
    labels, counts = index[rows].tolist(), counts[rows]
    keys = [read_key(column.take(rows), spec) for column in by]
    group, n_groups = combine([missing_last(key) for key in keys]) if by else (np.zeros(len(labels), np.intp), 1)
    refuse_crosstab_totals(labels, names, counts, spec)
    if len(set(zip(group.tolist(), labels, strict=True))) < len(labels):
        raise AgreementError("The crosstab's row labels repeat. If it holds several tables, tell them apart with by=.")

    filled = counts > 0
    used = [n for n, u in zip(names + labels, [*filled.any(0), *filled.any(1)], strict=True) if u]
    book = _codebook(table, _merged_order(names, labels), used, spec)
    if spec.categories is None and not _order_is_known(names, labels):
        book = replace(book, scale=replace(book.scale, positions=None))
    first, second = book.lookup(labels)[:-1], book.lookup(names)[:-1]
    on_scale = (first >= 0)[:, None] & (second >= 0)
    unknown = {(int(first[i]), int(second[j])) for i, j in np.argwhere(np.isnan(counts) & on_scale)}
    row, column_place = filled.nonzero()
    cells = Dense.grid(np.array([first[row], second[column_place]]))
    study = Study(cells, book.scale, 2, counts[filled], group[row].astype(np.intp) if by else None, n_groups)
    examples = a_row_of_each(group, n_groups) if by else group
    groups = {column.name: labels_at(key, examples) for column, key in zip(by, keys, strict=True)}
    raters = [index.name, frame.columns.name]
    raters = [default if name is None else name for name, default in zip(raters, ("rows", "columns"), strict=True)]
    raters = ["rows", "columns"] if raters[0] == raters[1] else raters

    def no_rows() -> Rows:
        raise AgreementError("A crosstab does not list its subjects. Pass the ratings in wide or long form.")

    variables = (Variable(None, study),)
    return Dataset(
        "crosstab", variables, groups, pd.Index(raters, tupleize_cols=False), no_rows, False, tuple(sorted(unknown))
    )


def _category_columns(table: Table) -> list[Column]:
    columns = [column for column in table.rest() if not (is_unnamed(column.name) and is_empty(column))]
    if not columns or table.frame.columns.nlevels > 1:
        raise AgreementError("The table needs a column for each category, under a single row of headers.")
    if unnamed := [column.name for column in columns if is_unnamed(column.name)]:
        raise AgreementError(
            f"Column {show(unnamed)} has no header, so it is no category. If it labels the rows, read the file with "
            "pd.read_csv(..., index_col=0)."
        )
    return columns


def _codebook(table: Table, order: list[Any], used: list[Any], spec: Spec) -> Codebook:
    """Headers are the scale. Those that differ only in spelling are one category, as they would be in cells."""
    spelling: dict[Hashable, Any] = {}
    for label in order:
        spelling.setdefault(meaning(label), label)
    scale = list(spelling.values())
    if spec.categories is None:
        # Headers get the same checks and doubts as cells, but may mix numbers with text, as in 0, 1, "2 or more".
        make_codebook(order, replace(spec, level="nominal"))
    return make_codebook(used, spec, scale, ordinal=bool(getattr(table.frame.columns, "ordered", False)))


def _require_matching(index: pd.Index[Any], rows: Array, names: list[Hashable], spec: Spec) -> None:
    keys, headers = set(map(meaning, index[rows])), set(map(meaning, names))
    numbered = isinstance(index, pd.RangeIndex) and index.name is None
    if keys and (not keys <= headers if numbered else not keys & headers and spec.categories is None):
        raise AgreementError(
            f"A crosstab's rows are matched to its columns by label, but the rows are {show(index)} and the columns "
            f"{show(names)}. Label the rows with the first rater's categories: pd.read_csv(..., index_col=0), "
            "df.set_index(...) or df.set_axis(df.columns)."
        )


def _merged_order(names: list[Any], labels: list[Any]) -> list[Any]:
    """The columns' order, with categories that only the rows have placed as the rows place them."""
    order, keys = list(names), [meaning(name) for name in names]
    place = 0
    for label in labels:
        if meaning(label) not in keys:
            keys.insert(place, meaning(label))
            order.insert(place, label)
        place = keys.index(meaning(label)) + 1
    if len(order) > len(names) and all(map(is_number, keys)):
        order.sort(key=meaning)  # type: ignore[arg-type]
    return order


def _order_is_known(names: list[Any], labels: list[Any]) -> bool:
    """Text that each axis lacks some of can be interleaved in more than one way."""
    columns, rows = set(map(meaning, names)) - {None}, set(map(meaning, labels)) - {None}
    return rows <= columns or columns <= rows or all(map(is_number, rows | columns))
