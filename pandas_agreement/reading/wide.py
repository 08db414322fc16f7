"""Wide data: a row for each subject, a column for each rater."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from pandas_agreement.encoded.cells import Dense
from pandas_agreement.errors import AgreementError, show
from pandas_agreement.reading.dataset import Dataset
from pandas_agreement.reading.entries import Labels, read_entries, survey
from pandas_agreement.reading.impostors import check_raters
from pandas_agreement.reading.keys import any_filled, blank
from pandas_agreement.reading.labels import meaning
from pandas_agreement.reading.long import listed_variable
from pandas_agreement.reading.margins import refuse_summary_row
from pandas_agreement.reading.misread import refuse_repeated_header
from pandas_agreement.reading.spec import Column, Roles, Spec, Table
from pandas_agreement.reading.subjects import Subjects


def read_wide(table: Table, spec: Spec) -> Dataset:
    if spec.replicate is not None and spec.subject is None:
        raise AgreementError("replicate= needs subject=, to say which rows are about the same subject.")
    named = table.claim("raters", spec.raters)
    roles = Roles.claim(table, spec)
    absent = set(map(meaning, spec.na_values))
    columns = named if spec.raters is not None else _without_blank(table.rest())
    if spec.raters is None:
        check_raters(table, columns, spec, absent)
        refuse_summary_row(table, roles)
    if len(columns) < 2 and (spec.replicate is None or not columns):
        raise AgreementError(
            f"Agreement needs at least two raters, and the rater columns are [{show(c.name for c in columns)}]. "
            "Give each rater a column, or describe long data with df.agree(subject=..., rater=..., rating=...)."
        )

    subjects = Subjects(table, roles, spec, lambda: any_filled(columns, absent), one_a_row=True)
    kept = [column.take(subjects.kept) for column in columns]
    found = survey(kept, spec)
    if isinstance(found, Labels) and _echo_their_names(columns, found):
        refuse_repeated_header(table, columns)
    entries = read_entries(kept, spec, found)
    raters = _rater_names(table, columns)
    if subjects.of_row is None:
        variable = subjects.variable(None, Dense.grid(entries.grid), entries.book, len(raters), entries.dtype)
    elif spec.replicate is None:
        row = np.argmax(np.bincount(subjects.of_row)[subjects.of_row] > 1)
        raise AgreementError(
            f"Subject {subjects.name(row)} has more than one row. If these are repeated readings, pass replicate=True "
            "or the column that tells them apart. If each row is one rating, pass rater= and rating=. If rows are "
            "duplicated, call df.drop_duplicates() first. If they are different subjects, use subject=[...] or by=."
        )
    else:
        variable = listed_variable(None, entries, None, None, raters, subjects, roles, spec)
    return Dataset("wide", (variable,), subjects.groups, raters, subjects.rows)


def is_empty(column: Column) -> bool:
    values = column.values
    if isinstance(values, np.ndarray) and values.dtype.kind in "biu":
        return not len(values)
    return all(meaning(value) is None for value in values[:3]) and bool(blank(values).all())


def _without_blank(columns: list[Column]) -> list[Column]:
    if len(columns) <= 2:
        return columns
    filled = [column for column in columns if not is_empty(column)]
    return filled if len(filled) >= 2 else columns


def _echo_their_names(columns: list[Column], found: Labels) -> bool:
    """Whether each column holds its own name and no other does. Raters A and B may well give grades A and B."""
    names = {column.name for column in columns}
    return len(names) > 1 and all(
        names.intersection(value for value in each.distinct if isinstance(value, str)) == {column.name}
        and len(column.name) > 1  # type: ignore[arg-type]
        for column, each in zip(columns, found.columns, strict=True)
    )


def _rater_names(table: Table, columns: list[Column]) -> pd.Index[Any]:
    """Columns that share a name are told apart as `read_csv` would: a, a.1, a.2."""
    names = [column.name for column in columns]
    if len(set(names)) < len(names):
        taken, times = set(names), Counter[Hashable]()
        for place, name in enumerate(list(names)):
            while times[name] and names[place] in taken:
                names[place] = f"{name}.{times[name]}"
                times[name] += 1
            times[name] = max(times[name], 1)
            taken.add(names[place])
    elif names == table.names and table.frame.columns.nlevels == 1:
        return table.frame.columns
    return pd.Index(names, tupleize_cols=False)
