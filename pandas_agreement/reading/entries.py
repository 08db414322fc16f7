"""Rating columns to entries on one scale: survey the columns, make a codebook, then encode."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.scale import Scale
from pandas_agreement.errors import AgreementError, show
from pandas_agreement.reading.codebook import (
    FEW_CODES,
    OFF_SCALE,
    Codebook,
    is_stepped,
    make_codebook,
    number_level,
    refuse_infinite,
)
from pandas_agreement.reading.factor import Factored, factor, recode
from pandas_agreement.reading.labels import is_number, meaning, tidy
from pandas_agreement.reading.numbers import (
    EXACT,
    Shifted,
    as_numbers,
    extremes,
    is_whole,
    sample,
    shift_small_range,
    stack,
)
from pandas_agreement.reading.spec import Column, Spec


class Entries(NamedTuple):
    grid: Array
    """Columns × rows: codes with -1 for a gap, or numbers with NaN."""
    book: Codebook
    dtype: Any = None

    def rated(self) -> Array:
        return np.asarray(self.grid == self.grid if self.grid.dtype.kind == "f" else self.grid >= 0)


@dataclass(eq=False)
class WholeNumbers:
    """Columns of whole numbers in a small range."""

    shifted: Shifted
    booleans: bool

    def __post_init__(self) -> None:
        self._used = self.shifted.used().tolist()
        self.distinct = [bool(code) if self.booleans else code + self.shifted.low for code in self._used]

    def encode(self, book: Codebook) -> Array:
        codes, used, found = self.shifted.codes, self._used, book.lookup(self.distinct)
        if found.dtype == codes.dtype and used and found.tolist()[:-1] == [code - used[0] for code in used]:
            if used[0]:
                codes -= used[0]
                if codes.size < 4096 or codes.min() < 0:
                    np.maximum(codes, np.full(codes.shape[1], -1, codes.dtype), out=codes)
            return codes
        lookup = np.full(max(used, default=0) + 2, found[-1])
        lookup[used] = found[:-1]
        return recode(codes, lookup)


@dataclass(eq=False)
class Labels:
    """Columns of anything, each split into codes and distinct values."""

    columns: list[Factored]

    @property
    def distinct(self) -> list[Any]:
        return [value for column in self.columns for value in column.distinct]

    def encode(self, book: Codebook) -> Array:
        return np.array([recode(column.codes, book.lookup(column.distinct)) for column in self.columns])


@dataclass(eq=False)
class Measurements:
    """Columns of numbers with fractions, or of many whole numbers over a wide range."""

    grid: Array
    whole: bool


def survey(columns: Sequence[Column], spec: Spec) -> WholeNumbers | Labels | Measurements:
    """Find out what the columns hold, in the cheapest way that their dtypes allow."""
    absent: list[Any] = [key for key in map(meaning, spec.na_values) if is_number(key)]
    arrays = [array for column in columns if (array := as_numbers(column.values, absent)) is not None]
    if len(arrays) < len(columns):
        return Labels([_factor(column, spec) for column in columns])
    if shifted := shift_small_range(arrays):
        return WholeNumbers(shifted, all(column.values.dtype.kind == "b" for column in columns))
    if spec.categories is None and (measurements := _measurements(arrays, spec)):
        return measurements
    return Labels([_factor(column, spec) for column in columns])


def read_entries(
    columns: Sequence[Column], spec: Spec, found: WholeNumbers | Labels | Measurements | None = None
) -> Entries:
    found = found or survey(columns, spec)
    if spec.whole:
        return spec.whole.entries(columns, found)
    if isinstance(found, Measurements):
        scale = Scale(None, None, spec.level or number_level(FEW_CODES + 1, found.whole))
        return Entries(found.grid, Codebook(scale, frozenset(map(meaning, spec.na_values))), _dtype(columns, scale))
    orders = [column.values.categories.tolist() for column in columns if getattr(column.values, "ordered", False)]
    order = _common_order(orders) if orders and spec.categories is None else None
    book = make_codebook(found.distinct, spec, order, ordinal=bool(orders))
    return Entries(found.encode(book), book, _dtype(columns, book.scale))


def read_gold(column: Column, book: Codebook) -> tuple[Array, Array]:
    """Each row's known answer as an entry (NaN if there is none, -1 if it is off a coded scale), and as a number."""
    codes, distinct = _factor(column, Spec())
    lookup, scale = book.lookup(distinct), book.scale
    if scale.labels is not None:
        numbers = np.full(len(lookup), np.nan)
        if scale.labels.dtype != object:
            # A number has its place on the scale even if no rater gave it.
            numbers = replace(book, scale=Scale(None, None, None)).lookup(distinct)
            numbers[np.isinf(numbers)] = np.nan
        elif scale.positions is not None:
            numbers[lookup >= 0] = scale.positions[lookup[lookup >= 0]]
        return np.select([lookup == OFF_SCALE, lookup < 0], [-1, np.nan], lookup).take(codes), numbers.take(codes)
    if len(bad := np.flatnonzero(np.isinf(lookup))):
        raise AgreementError(
            f"The ratings are numbers, but gold column {column.name!r} holds {show(distinct[i] for i in bad)}. "
            "Correct it, or mark it as unknown with na_values=[...]."
        )
    return lookup.take(codes), lookup.take(codes)


def _dtype(columns: Sequence[Column], scale: Scale) -> Any:
    """The dtype in which labels go back to the user: the columns' own, where they share one that suits the labels."""
    dtypes = [column.values.dtype for column in columns]
    first, labels = dtypes[0], scale.labels
    ordered = any(getattr(dtype, "ordered", False) for dtype in dtypes)
    if labels is not None and (ordered or all(isinstance(dtype, pd.CategoricalDtype) for dtype in dtypes)):
        return pd.CategoricalDtype(pd.Index(labels, tupleize_cols=False), ordered)
    if any(dtype != first for dtype in dtypes) or isinstance(first, pd.CategoricalDtype):
        return None
    if first.kind in "biuf":
        return first if first != np.float16 and (labels is None or scale.positions is not None) else None
    if labels is None:
        return None
    texts = first.kind == "U" and all(isinstance(label, str) for label in labels)
    return first if texts or first == np.dtype(object) or isinstance(first, pd.StringDtype) else None


def _factor(column: Column, spec: Spec) -> Factored:
    values = column.values
    if isinstance(values, pd.Categorical) and spec.categories is not None:
        values = values.remove_unused_categories()
    codes, distinct = factor(values)
    if values.dtype.kind == "f" and values.dtype.itemsize < 8:
        distinct = _as_typed(np.array(distinct, f"f{values.dtype.itemsize}")).tolist()
    return Factored(codes, distinct)


def _measurements(arrays: list[Array], spec: Spec) -> Measurements | None:
    whole = all(map(is_whole, arrays))
    some = pd.unique(np.concatenate([sample(array, 256) for array in arrays], dtype=float))
    some = some[some == some]
    if not whole and len(some) and is_stepped(some):
        return None
    if whole:
        if spec.level == "nominal" or len(some) <= FEW_CODES:
            return None
        if max(map(abs, extremes([array for array in arrays if array.dtype.kind != "f"]))) >= EXACT:
            return None
    grid = stack([_widened(array, arrays) for array in arrays])
    if np.isinf(grid).any():
        raise refuse_infinite()
    return Measurements(grid, whole)


def _widened(array: Array, arrays: list[Array]) -> Array:
    """Beside float64 columns, a float32 0.1 must equal 0.1. That matters only where values recur."""
    if array.dtype.kind != "f" or array.itemsize >= 8 or all(other.dtype == array.dtype for other in arrays):
        return array
    codes, distinct = pd.factorize(array.astype(np.float32))
    if len(distinct) > 10_000:
        return array
    return np.append(_as_typed(distinct.astype(array.dtype)), np.nan).take(codes)


def _as_typed(narrow: Array) -> Array:
    """Narrow floats as the short decimals that they were made from, where there are such."""
    short = np.char.mod(f"%.{np.finfo(narrow.dtype).precision}g", narrow).astype(float)
    return np.where((short.astype(narrow.dtype) == narrow) & (narrow % 1 != 0), short, narrow)


def _common_order(orders: list[list[Any]]) -> list[Any]:
    """The one order that ordered Categoricals agree on, even if each lacks some of the points."""
    if all(order == orders[0] for order in orders):
        return orders[0]
    spelling = {meaning(label): tidy(label) for order in orders for label in order}
    sorter: TopologicalSorter[Hashable] = TopologicalSorter()
    for order in orders:
        keys = list(dict.fromkeys(map(meaning, order)))
        for place, key in enumerate(keys):
            sorter.add(key, *keys[max(place - 1, 0) : place])
    merged: list[Any] = []
    try:
        sorter.prepare()
    except CycleError:
        pass
    else:
        while len(ready := sorter.get_ready()) == 1:
            merged += ready
            sorter.done(*ready)
    if len(merged) == len(spelling):
        return [spelling[key] for key in merged]
    if all(map(is_number, spelling)):
        return sorted(spelling)
    other = next(order for order in orders if order != orders[0])
    raise AgreementError(
        f"The ordered Categoricals do not settle on one order: [{show(orders[0])}] against [{show(other)}]. "
        "List the scale in df.agree(categories=[...])."
    )
