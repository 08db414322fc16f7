"""Number the values of the columns that name subjects, raters, groups and clusters, in sorted order."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pandas_agreement.encoded.arrays import Array, distinct, fits_table, narrowest
from pandas_agreement.errors import AgreementError, show
from pandas_agreement.reading.factor import factor, recode
from pandas_agreement.reading.labels import fold, is_number, meaning, sort_key, tidy, trim
from pandas_agreement.reading.numbers import EXACT, as_numbers, extremes, is_whole
from pandas_agreement.reading.spec import Column, Spec, Values, values_of


class Key(NamedTuple):
    codes: Array
    """Each row's place in `labels`, or -1 if its key is missing. Never written to: it may be the frame's memory."""
    labels: pd.Index[Any]


def read_key(column: Column, spec: Spec) -> Key:
    """Keys are trimmed, and 1 is "1". Letter case and leading zeros can tell ids apart, so they only raise a doubt."""
    values = column.values
    if (numbers := as_numbers(values)) is not None and (key := _small_whole_key(numbers, values.dtype)):
        return key
    if isinstance(values, pd.Categorical):
        used, codes = distinct(values.codes.astype(np.intp) + 1, len(values.categories) + 1)
        gaps = int(len(used) > 0 and used[0] == 0)
        key = Key(codes - gaps, pd.CategoricalIndex(pd.Categorical.from_codes(used[gaps:] - 1, dtype=values.dtype)))
        return (
            key
            if _are_clean(key.labels.tolist(), column.name, spec)
            else _cleaned(key.codes, key.labels.tolist(), column.name, spec)
        )
    if values.dtype.kind in "biufmM" or isinstance(values.dtype, pd.PeriodDtype | pd.IntervalDtype):
        codes, labels = pd.factorize(values.astype(float) if values.dtype == np.float16 else values, sort=True)
        return Key(codes, pd.Index(labels))
    codes, found = factor(values)
    if not _are_clean(found, column.name, spec):
        return _cleaned(codes, found, column.name, spec)
    order = _sorting_order(found)
    lookup = np.full(len(found) + 1, -1, narrowest(len(found)))
    lookup[order] = np.arange(len(found))
    rows = a_row_of_each(codes, len(found) + 1)[order]
    return Key(recode(codes, lookup), pd.Index(values[rows]))


def combine(parts: Sequence[tuple[Array, int]]) -> tuple[Array, int]:
    """Number the combinations of (codes from 0, their count) that occur, in sorted order."""
    codes, size = parts[0]
    for more, base in parts[1:]:
        used, codes = distinct(codes.astype(np.int64) * base + more, size * base)
        size = len(used)
    return codes, size


def missing_last(key: Key) -> tuple[Array, int]:
    """The codes with a missing key as one more value, and their count."""
    size, missing = len(key.labels), key.codes < 0
    return (np.where(missing, np.intp(size), key.codes), size + 1) if missing.any() else (key.codes, size)


def labels_at(key: Key, rows: Array) -> pd.Index[Any]:
    codes = key.codes[rows]
    if (codes >= 0).all():
        return key.labels.take(codes)
    return pd.Index(
        pd.api.extensions.take(values_of(key.labels), codes.astype(np.intp), allow_fill=True), tupleize_cols=False
    )


def a_row_of_each(codes: Array, size: int) -> Array:
    rows = np.empty(size, np.intp)
    rows[codes] = np.arange(len(codes))
    return rows


def blank(values: Values, absent: Collection[Hashable] = ()) -> Array:
    """Which cells are missing, hold only spaces, or mean one of `absent`."""
    if values.dtype.kind in "biufmM" and not absent:
        return np.asarray(pd.isna(values))
    codes, found = factor(values)
    return np.array([key is None or key in absent for key in map(meaning, found)] + [True]).take(codes)


def any_filled(columns: Sequence[Column], absent: Collection[Hashable] = ()) -> Array:
    """Which rows have something in at least one of these columns."""
    return np.asarray(~np.logical_and.reduce([blank(column.values, absent) for column in columns]))


def _small_whole_key(numbers: Array, dtype: Any) -> Key | None:
    if numbers.dtype.kind == "b" or not len(numbers):
        return None
    low, high = extremes([numbers])
    if not (fits_table(high - low, len(numbers)) and low > -EXACT and high < EXACT and is_whole(numbers)):  # type: ignore[arg-type]
        return None
    low, span = int(low), int(high - low) + 1
    if numbers.dtype.kind == "f":
        shifted = np.where(numbers != numbers, -1, numbers.astype(float, copy=False) - low).astype(np.intp)
    else:
        shifted = numbers.astype(np.intp, copy=False)
        shifted = shifted - low if low else shifted
    seen = np.zeros(span + 1, bool)
    seen[shifted] = True
    used = np.flatnonzero(seen[:-1])
    if len(used) < span:
        lookup = np.full(span + 1, -1, narrowest(len(used)))
        lookup[used] = np.arange(len(used))
        shifted = lookup.take(shifted)
    return Key(shifted, pd.Index(used + low, dtype=np.float32 if dtype == np.float16 else dtype))


def _sorting_order(found: list[Any]) -> Array:
    """Many ids are sorted as numbers made of their first eight bytes that vary, if those tell them apart."""
    if len(found) > 2000 and isinstance(found[0], str) and "".join(found).isascii():
        letters = np.array(found, "S32").view(np.uint8).reshape(-1, 32)
        start = next((place for place in range(24) if (letters[:, place] != letters[0, place]).any()), 24)
        number = np.ascontiguousarray(letters[:, start : start + 8]).view(">u8").ravel().astype(np.uint64)
        order = number.argsort()
        if np.diff(number[order]).all():
            return order
    return np.array(sorted(range(len(found)), key=found.__getitem__), np.intp)


def _are_clean(found: list[Any], name: Hashable, spec: Spec) -> bool:
    """Whether the keys are distinct, trimmed text, which spares cleaning what may be a million ids one by one."""
    try:
        joined = "\0".join(found)
    except TypeError:
        return all(is_number(value) for value in found) and len(set(found)) == len(found)
    if list(map(str.strip if joined.isascii() else trim, found)) != found or "" in found:
        return False
    lowered = joined.casefold()
    if len(set(found if lowered == joined else lowered.split("\0"))) < len(found):
        if len(set(found)) < len(found):
            return False
        _doubt_lookalikes(found, name, spec)
    elif len(found) <= 2000:
        _doubt_lookalikes(found, name, spec)
    return True


def _cleaned(codes: Array, found: list[Any], name: Hashable, spec: Spec) -> Key:
    labels = [value if isinstance(value, tuple) else tidy(value) for value in found]
    if any(map(is_number, labels)):
        numbers = {str(label): label for label in labels if is_number(label)}
        labels = [numbers.get(label, label) if isinstance(label, str) else label for label in labels]
    names = set(labels) - {None}
    ordered = sorted(names, key=None if all(isinstance(label, str) for label in names) else sort_key)  # type: ignore[type-var, arg-type]
    _doubt_lookalikes(ordered, name, spec)
    places = {label: place for place, label in enumerate(ordered)}
    lookup = np.array([places.get(label, -1) for label in labels] + [-1], narrowest(len(ordered)))
    return Key(recode(codes, lookup), pd.Index(ordered, tupleize_cols=False))


def _doubt_lookalikes(labels: list[Any], name: Hashable, spec: Spec) -> None:
    alike: dict[Hashable, list[Any]] = {}
    for label in labels:
        alike.setdefault(fold(label), []).append(label)
    if len(alike) < len(labels):
        example = min((sorted(each, key=sort_key) for each in alike.values() if len(each) > 1), key=str)
        spec.doubts.append(
            f"Column {name!r} holds {show(example)}, which were kept apart. If they are one and the same, spell them "
            f"alike first, for example with df[{name!r}].str.lower()."
        )


def refuse_missing(column: Column, role: str, n_rows: int, first: Hashable) -> AgreementError:
    return AgreementError(
        f"The {role} is missing from column {column.name!r} in {n_rows:,} row(s) with ratings, first in row {first!r}. "
        f"Fill it in (df[{column.name!r}].ffill() mends merged spreadsheet cells), or leave those rows out with "
        f"df.dropna(subset=[{column.name!r}])."
    )
