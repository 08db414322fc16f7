"""What was decided on a whole frame, so that each of its partitions is read with the same codes."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pandas_agreement.encoded.arrays import Array, narrowest
from pandas_agreement.errors import AgreementError
from pandas_agreement.reading.codebook import OFF_SCALE, Codebook
from pandas_agreement.reading.entries import Entries, Labels, Measurements, WholeNumbers
from pandas_agreement.reading.factor import factor, recode
from pandas_agreement.reading.keys import Key, combine, missing_last, read_key
from pandas_agreement.reading.spec import Column, Spec, values_of


@dataclass(frozen=True, eq=False)
class Whole:
    raters: pd.Index[Any]
    groups: Mapping[Hashable, pd.Index[Any]]
    books: Mapping[Hashable, Codebook]
    """By the name of the variable, which is None for wide data."""

    def rater_key(self, own: Key) -> Key:
        """A partition's raters under their numbers in the whole. The rows of those who are not in it get -1."""
        lookup = np.append(places([own.labels], [self.raters]), -1).astype(narrowest(len(self.raters)))
        return Key(recode(own.codes, lookup), self.raters)

    def group_numbers(self, own: Mapping[Hashable, pd.Index[Any]]) -> Array:
        numbers = places(list(own.values()), list(self.groups.values()))
        if (numbers < 0).any():
            raise _unforeseen("a group")
        return numbers

    def entries(self, columns: Sequence[Column], found: WholeNumbers | Labels | Measurements) -> Entries:
        book = self.books[None if None in self.books else columns[0].name]
        if isinstance(found, Measurements):
            if not book.scale.is_coded:
                return Entries(found.grid, book)
            found = Labels([factor(column.values) for column in columns])
        known = book.lookup(found.distinct)
        if (known == OFF_SCALE if book.scale.is_coded else np.isinf(known)).any():
            raise _unforeseen("a rating")
        return Entries(found.encode(book), book)


def places(wanted: Sequence[pd.Index[Any]], known: Sequence[pd.Index[Any]]) -> Array:
    """Where each wanted key is among the known ones, or -1. A key has a part in each index."""
    both = [Column(None, values_of(theirs.append(ours))) for theirs, ours in zip(known, wanted, strict=True)]
    codes, size = combine([missing_last(read_key(column, Spec())) for column in both])
    lookup, n_known = np.full(size, -1), len(known[0])
    lookup[codes[:n_known]] = np.arange(n_known)
    return np.asarray(lookup[codes[n_known:]])


def _unforeseen(what: str) -> AgreementError:
    return AgreementError(
        f"A partition holds {what} that a first pass over the frame did not find. If the frame changes each time it "
        "is computed, call .persist() on it first. Otherwise give each column one dtype, with .astype(...)."
    )
