"""Long data: a row for each rating."""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from pandas_agreement.encoded.arrays import Array, narrowest
from pandas_agreement.errors import AgreementError, show, unknown
from pandas_agreement.reading.dataset import Dataset, Variable
from pandas_agreement.reading.entries import Entries, read_entries
from pandas_agreement.reading.factor import recode
from pandas_agreement.reading.keys import Key, any_filled, combine, missing_last, read_key, refuse_missing
from pandas_agreement.reading.labels import meaning
from pandas_agreement.reading.listing import store
from pandas_agreement.reading.misread import refuse_repeated_header
from pandas_agreement.reading.spec import Column, Roles, Spec, Table, is_list, listed
from pandas_agreement.reading.subjects import Subjects


def read_long(table: Table, spec: Spec) -> Dataset:
    who = table.claim_one("rater", spec.rater)
    assert who is not None
    columns = table.claim("rating", spec.rating)
    if spec.rating is not None and not columns:
        raise AgreementError("rating= is an empty list. Name the column that holds the ratings.")
    roles = Roles.claim(table, spec)
    if any(column.name == who.name for column in roles.by + roles.cluster):
        raise AgreementError(
            f"Column {who.name!r} names the raters, so it cannot also group or cluster the subjects. For a result "
            "for each rater use rater_stats(), or intra_rater() with replicate=."
        )
    absent = set(map(meaning, spec.na_values))
    everyone = read_key(who, spec)
    if isinstance(who.name, str) and everyone.labels.dtype.kind == "O" and who.name in everyone.labels:
        refuse_repeated_header(table, [who, *columns])
    rater, raters = _chosen(everyone, spec)

    def rated() -> Array:
        filled = any_filled(columns, absent) if columns else everyone.codes >= 0
        return np.asarray(filled & ((rater >= 0) | (everyone.codes < 0)))

    subjects = Subjects(table, roles, spec, rated, one_a_row=False)
    if (everyone.codes < 0).any() and len(orphans := np.flatnonzero((everyone.codes < 0) & rated())):
        raise refuse_missing(who, "rater", len(orphans), table.row_label(orphans[0]))
    if subjects.kept is not None and spec.raters is None:
        rater, raters = read_key(who.take(subjects.kept), spec)
    else:
        rater = subjects.keep(rater)
    if len(raters) < 2 and (spec.replicate is None or not len(raters)):
        raise AgreementError(
            f"Agreement needs at least two raters, but column {who.name!r} gives {len(raters)}"
            f"{': ' * len(raters)}{show(raters)}. Check rater= and raters=."
        )

    assert subjects.of_row is not None
    chosen = None if rater.min(initial=0) >= 0 else np.flatnonzero(rater >= 0)
    rows = subjects.kept if chosen is None else chosen if subjects.kept is None else subjects.kept[chosen]
    variables = []
    for column in columns or [Column(None, np.ones(len(table.frame), bool))]:
        column = column.take(rows)
        entries = read_entries([column], spec if columns else Spec(categories=[False, True]))
        variables.append(listed_variable(column.name, entries, chosen, rater, raters, subjects, roles, spec))
    layout: Any = "long" if columns else "findings"
    several = is_list(spec.rating) and spec.rating not in table
    return Dataset(
        layout, tuple(variables), subjects.groups, raters.rename(who.name), partial(subjects.rows, rater), several
    )


def listed_variable(
    name: Hashable,
    entries: Entries,
    rows: Array | None,
    rater: Array | None,
    raters: pd.Index[Any],
    subjects: Subjects,
    roles: Roles,
    spec: Spec,
) -> Variable:
    """The entries are those of these kept `rows`. Without each row's `rater`, each column of entries is a rater's."""
    rated = entries.rated()
    if rater is None:
        by_whom, rows = rated.nonzero()
        entry = entries.grid[rated]
    else:
        entry = entries.grid[0]
        if not rated.all():
            places = np.flatnonzero(rated[0])
            entry, rows = entry[places], places if rows is None else rows[places]
        by_whom = rater if rows is None else rater[rows]

    def at_rows(per_row: Any) -> Any:
        return per_row if rows is None else per_row[rows]

    turn: Array | Literal[True] | None = None
    if roles.replicate:
        turn = at_rows(combine([missing_last(read_key(c.take(subjects.kept), spec)) for c in roles.replicate])[0])
    elif spec.replicate:
        turn = True

    def clash(place: int) -> AgreementError:
        subject = subjects.name(place if rows is None else rows[place])
        start = f"Rater {show([raters[by_whom[place]]])} rated subject {subject} more than once"
        if roles.replicate:
            return AgreementError(
                f"{start} under one value of replicate={spec.replicate!r}. Remove the duplicates, or pass "
                "replicate=True to number the repeats in row order."
            )
        return AgreementError(
            f"{start}. If these are repeated readings, pass replicate=True or the column that tells them apart. If "
            "rows are duplicated, call df.drop_duplicates() first. If they are different subjects, name them by more "
            "columns with subject=[...], or separate them with by=."
        )

    cells, replicated = store(at_rows(subjects.of_row), by_whom, entry, (len(raters), subjects.size), turn, clash)
    return subjects.variable(name, cells, entries.book, len(raters), entries.dtype, replicated)


def _chosen(everyone: Key, spec: Spec) -> Key:
    """The raters named in `raters=`, in that order. The rows of others get -1."""
    if spec.whole:
        return spec.whole.rater_key(everyone)
    if spec.raters is None:
        return everyone
    known = {name: place for place, name in enumerate(everyone.labels.tolist())}
    places: dict[int, None] = {}
    for name in listed(spec.raters):
        if not isinstance(name, Hashable) or name not in known:
            raise unknown("rater", name, known)
        if known[name] in places:
            raise AgreementError(f"Rater {name!r} is named twice in raters=. Name each rater once.")
        places[known[name]] = None
    lookup = np.full(len(known) + 1, -1, narrowest(len(places)))
    lookup[list(places)] = np.arange(len(places))
    return Key(recode(everyone.codes, lookup), everyone.labels.take(list(places)))
