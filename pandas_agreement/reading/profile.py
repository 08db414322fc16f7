"""A sketch of a column from a sample of its rows, so that checks cost the same on any size of frame."""

from __future__ import annotations

import re
from collections.abc import Hashable
from datetime import date, time
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.reading.factor import factor
from pandas_agreement.reading.labels import COLLECTIONS, has_comma, is_number, looks_missing, meaning
from pandas_agreement.reading.numbers import sample
from pandas_agreement.reading.spec import Column

SAMPLE = 128
_DATE = re.compile(r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|[a-z]{3,9})[-/. ](\d\d){1,2})([ t]\d\d?:\d\d.*)?")


class Profile:
    def __init__(self, column: Column, absent: set[Hashable]) -> None:
        self.name, values = column
        self._column, self._absent = values, absent
        self.distinct: set[Any] = set()
        self.cells = self._meanings(sample(values, SAMPLE))
        """What the sampled cells mean, with None for a gap. The same rows in every column."""
        self.values = [cell for cell in self.cells if cell is not None] if None in self.distinct else self.cells
        if len(self.values) < 8 and len(values) > len(self.cells):
            filled = sample(values[~np.asarray(pd.isna(values))], SAMPLE)
            self.values = [cell for cell in self._meanings(filled) if cell is not None]
        self.distinct.discard(None)
        n_numbers = len(self.distinct) if values.dtype.kind in "biuf" else sum(map(is_number, self.distinct))
        self.is_numeric = 2 * n_numbers > len(self.distinct)
        self.is_text = n_numbers == 0 and bool(self.distinct)
        if self.is_numeric and n_numbers < len(self.distinct):
            self.cells = [cell if is_number(cell) else None for cell in self.cells]
            self.values = list(filter(is_number, self.values))
            self.distinct = set(self.values)
        self.low: float = min(self.distinct) if self.is_numeric else 0
        self.high: float = max(self.distinct) if self.is_numeric else 0

    def _meanings(self, values: Any) -> list[Any]:
        cells: list[Any] = values.tolist()
        if isinstance(values, np.ndarray) and values.dtype.kind in "biuf" and not self._absent:
            if values.dtype.kind == "f":
                cells = [None if cell != cell else cell for cell in cells]
        else:
            known: dict[Any, Hashable] = {}
            for place, cell in enumerate(cells):
                if isinstance(cell, (*COLLECTIONS, dict)):
                    cell = frozenset()
                if cell not in known:
                    key = meaning(cell)
                    known[cell] = None if key in self._absent or (looks_missing(key) and key != "-") else key
                cells[place] = known[cell]
        self.distinct = set(cells)
        return cells

    @property
    def is_unique(self) -> bool:
        return len(self.distinct) == len(self.values)

    @property
    def repeats(self) -> bool:
        """Whether its values come twice on average, as the points of a scale do."""
        return 2 * len(self.distinct) <= len(self.values)

    @cached_property
    def is_dates(self) -> bool:
        return all(
            isinstance(value, date | time | pd.Period) or (isinstance(value, str) and _DATE.fullmatch(value))
            for value in self.distinct
        )

    @cached_property
    def has_commas(self) -> bool:
        """Decimal commas have a refusal of their own."""
        return any(map(has_comma, self.distinct))

    @property
    def is_numbered(self) -> bool:
        """Text such as P01."""
        return all(isinstance(value, str) and any(map(str.isdigit, value)) for value in self.distinct)

    @cached_property
    def is_prose(self) -> bool:
        """Sentences that hardly ever recur."""
        words = [len(value.split()) for value in self.distinct if isinstance(value, str)]
        return self.is_text and sum(words) >= 3 * len(self.distinct) and not self.repeats

    @cached_property
    def numbers(self) -> Array:
        return np.array(self.cells, float)

    @cached_property
    def is_whole(self) -> bool:
        return self.is_numeric and all(value % 1 == 0 for value in self.distinct)

    @cached_property
    def is_sorted(self) -> bool:
        return self.is_whole and len(self.distinct) > 1 and self.values == sorted(self.values)

    @property
    def is_rising(self) -> bool:
        return self.is_unique and self.is_sorted

    @cached_property
    def is_counter(self) -> bool:
        """Whether it rises in even steps, as a row number does, and any sample of one."""
        return len(self.values) > 2 and self.is_rising and len({b - a for a, b in pairwise(self.values)}) == 1

    def top_codes(self, n_rows: int) -> Array:
        """The first rows' values, numbered in order of appearance, with -1 for a gap."""
        codes = factor(self._column[:n_rows]).codes
        return np.where(codes < 0, -1, pd.factorize(codes)[0])

    def share_outside(self, others: list[Profile]) -> float:
        """The share of its values that lie beyond the range of the others, or that none of them has."""
        if self.is_numeric and (numeric := [other for other in others if other.is_numeric]):
            low, high = min(other.low for other in numeric), max(other.high for other in numeric)
            return sum(not low <= value <= high for value in self.values) / len(self.values)
        theirs = set().union(*(other.distinct for other in others))
        return sum(value not in theirs for value in self.values) / len(self.values)

    def has_values_of(self, other: Profile) -> bool:
        """Whether the two seem to use one scale."""
        return 3 * len(self.distinct & other.distinct) >= 2 * len(self.distinct | other.distinct)

    def is_ranked_like(self, other: Profile) -> bool:
        """Whether the other column could rank the same subjects, with or without ties."""
        slack = (self.high - self.low) / 8 * (len(self._column) > len(self.cells))
        if not (other.is_numeric and self.low - slack <= other.low and other.high <= self.high + slack):
            return False
        return (other.is_whole and other.is_unique) or bool(sum(self.values) == sum(other.values))

    def has_range_of(self, other: Profile) -> bool:
        shared = min(self.high, other.high) - max(self.low, other.low)
        return other.is_numeric and bool(2 * shared >= max(self.high, other.high) - min(self.low, other.low))

    def follows(self, other: Profile) -> bool:
        """Whether the two are clearly correlated, as readings of one thing are, even in different units."""
        both = ~np.isnan(self.numbers + other.numbers) if self.is_numeric and other.is_numeric else np.zeros(0, bool)
        if (n := both.sum()) < 3:
            return False
        a, b = (each.numbers[both] - each.numbers[both].mean() for each in (self, other))
        return bool(abs(a @ b) > min(0.8, max(0.4, 2.5 / n**0.5)) * np.sqrt((a @ a) * (b @ b)))
