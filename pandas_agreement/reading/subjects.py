"""Which subject each row is about, and what is known of each subject: group, cluster, frequency and gold."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.cells import Cells
from pandas_agreement.encoded.study import Study
from pandas_agreement.errors import AgreementError, show
from pandas_agreement.reading.codebook import Codebook
from pandas_agreement.reading.counted import read_counts
from pandas_agreement.reading.dataset import Rows, Variable
from pandas_agreement.reading.entries import read_gold
from pandas_agreement.reading.keys import (
    Key,
    a_row_of_each,
    any_filled,
    combine,
    labels_at,
    missing_last,
    read_key,
    refuse_missing,
)
from pandas_agreement.reading.spec import Column, Roles, Spec, Table


class Subjects:
    """The subjects of a frame. `rated` says which rows hold a rating; it is called only if some key is missing."""

    def __init__(self, table: Table, roles: Roles, spec: Spec, rated: Callable[[], Array], one_a_row: bool) -> None:
        self._table, self._roles = table, roles
        self.kept: Array | None = None
        """The rows that are not left out, or None for all. Every per-row array here follows it."""
        named, by, clusters = self._read_keys(spec, rated)
        self._named = named
        n_rows = len(table.frame) if self.kept is None else len(self.kept)
        group, self.n_groups = combine([missing_last(key) for key in by]) if by else (None, 1)
        self.groups: dict[Hashable, pd.Index[Any]] = {}
        if group is not None:
            rows = a_row_of_each(group, self.n_groups)
            self.groups = {column.name: labels_at(key, rows) for column, key in zip(roles.by, by, strict=True)}

        self.of_row: Array | None = None
        """Each kept row's subject, or None where they are one and the same."""
        self.size = n_rows
        self._identity: Array | None = None
        if named:
            identity = combine([(key.codes, len(key.labels)) for key in named])
            self._identity = identity[0]
            subject, self.size = identity if group is None else combine([(group, self.n_groups), identity])
            if not (one_a_row and self.size == n_rows):
                self.of_row = subject
        self.group = None if group is None else self._pick(group).astype(np.intp)
        self.cluster = self.weight = None
        if clusters:
            cluster = combine([(key.codes, len(key.labels)) for key in clusters])[0]
            self.cluster = self._one_each(cluster, "cluster", roles.cluster[0]).astype(np.intp)
        if roles.frequency:
            self.weight = self._one_each(self.keep(self._frequency), "frequency", roles.frequency)

    def keep(self, per_row: Array) -> Array:
        return per_row if self.kept is None else per_row.take(self.kept, axis=-1)

    def name(self, row: Any) -> str:
        """The subject of a kept row, for a message."""
        return show(key.labels[key.codes[row]] for key in self._named)

    def variable(
        self, name: Hashable, cells: Cells, book: Codebook, n_raters: int, dtype: Any = None, replicated: bool = False
    ) -> Variable:
        study = Study(cells, book.scale, n_raters, self.weight, self.group, self.n_groups, self.cluster, replicated)
        gold = gold_value = None
        if column := self._roles.gold:
            answers = read_gold(column.take(self.kept), book)
            gold, gold_value = (self._one_each(each, "gold answer", column) for each in answers)
        return Variable(name, study, dtype, gold, gold_value, book)

    def rows(self, rater: Array | None = None) -> Rows:
        frame = self._table.frame
        subject = np.arange(self.size) if self.of_row is None else self.of_row
        if rater is not None:
            subject = subject if rater.min(initial=0) >= 0 else np.where(rater < 0, -1, subject)
            rater = self._for_all_rows(rater)
        if self._identity is None:
            index = frame.index if self.kept is None else frame.index[self.kept]
            default = ["subject"] if index.nlevels == 1 else [f"subject_{level}" for level in range(index.nlevels)]
            names = [other if name is None else name for name, other in zip(index.names, default, strict=True)]
            keys = {name: index.get_level_values(level) for level, name in enumerate(names)}
            identity = np.arange(self.size)
            if self.groups and None not in index.names and index.has_duplicates:
                # A named index names the subjects, unless its labels repeat within a group too. Row numbers do not.
                label = index.factorize(use_na_sentinel=False)[0]
                identity = identity if pd.Index(label * self.n_groups + self.group).has_duplicates else label
        elif self.of_row is self._identity and len(self._named) == 1:
            # One column alone numbered the subjects, so they are its labels.
            keys, identity = {self._roles.subject[0].name: self._named[0].labels}, np.arange(self.size)
        else:
            rows = np.arange(self.size) if self.of_row is None else self._first_rows
            keys = {c.name: labels_at(key, rows) for c, key in zip(self._roles.subject, self._named, strict=True)}
            identity = self._identity[rows].astype(np.intp)
        shown = {name: values.array for name, values in keys.items() if name not in self.groups}
        return Rows(
            frame, self._for_all_rows(subject), rater, pd.DataFrame(shown, index=pd.RangeIndex(self.size)), identity
        )

    def _read_keys(self, spec: Spec, rated: Callable[[], Array]) -> list[list[Key]]:
        """Leave out rows of frequency 0, and rows with neither a rating nor a key."""
        roles, table = self._roles, self._table
        columns = [roles.subject, roles.by, roles.cluster]
        if not any(columns) and roles.frequency is None:
            return [[], [], []]
        keys = [[read_key(column, spec) for column in role] for role in columns]
        out = np.zeros(len(table.frame), bool)
        needed = []
        if roles.frequency:
            self._frequency = read_counts(roles.frequency, table, "Frequencies").astype(float)
            out |= self._frequency == 0
            needed.append((roles.frequency, "frequency", np.isnan(self._frequency)))
        for role, some, found in (("subject", roles.subject, keys[0]), ("cluster", roles.cluster, keys[2])):
            needed += [(column, role, key.codes < 0) for column, key in zip(some, found, strict=True)]
        for column, role, missing in needed:
            if missing.any():
                if len(orphans := np.flatnonzero(missing & ~out & rated())):
                    raise refuse_missing(column, role, len(orphans), table.row_label(orphans[0]))
                out |= missing
        if roles.by and not roles.subject and (keys[1][0].codes < 0).any():
            out |= ~any_filled(roles.by) & ~rated()
        if not out.any():
            return keys
        self.kept = np.flatnonzero(~out)
        return [[read_key(column.take(self.kept), spec) for column in role] for role in columns]

    @cached_property
    def _first_rows(self) -> Array:
        assert self.of_row is not None
        return a_row_of_each(self.of_row, self.size)

    def _pick(self, per_row: Array) -> Array:
        return per_row if self.of_row is None else per_row[self._first_rows]

    def _one_each(self, per_row: Array, what: str, column: Column) -> Array:
        """Each subject's value, which its rows must agree on wherever it is not NaN."""
        if self.of_row is None:
            return per_row
        known = per_row == per_row
        per_subject = self._pick(per_row)
        if not known.all():
            per_subject[self.of_row[known]] = per_row[known]
        if len(clashes := np.flatnonzero(known & (per_subject[self.of_row] != per_row))):
            raise AgreementError(
                f"Subject {self.name(clashes[0])} has more than one {what} in column {column.name!r}. Correct it, or, "
                f"if these are different subjects, name them by more columns, with subject=[..., {column.name!r}]."
            )
        return per_subject

    def _for_all_rows(self, per_kept_row: Array) -> Array:
        if self.kept is None:
            return per_kept_row.astype(np.intp, copy=False)
        full = np.full(len(self._table.frame), -1, np.intp)
        full[self.kept] = per_kept_row
        return full
