"""Labels on their way back to the user: in the dtype, spelling and container that they came in."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from pandas_agreement.encoded.arrays import Array, gather
from pandas_agreement.reading.dataset import Dataset, Variable
from pandas_agreement.reading.labels import COLLECTIONS, is_number, meaning, object_array, sort_key


def as_written(dataset: Dataset, variable: Variable, labels: Array, code: Array) -> Any:
    """The labels with these codes, missing at -1."""
    # Only the labels in use are converted, since the user's dtype need not hold the scale's other points.
    used = np.zeros(len(labels) + 1, bool)
    used[code] = True
    labels, place = labels[used[:-1]], np.append(used[:-1].cumsum() - 1, -1)[code]
    if labels.dtype == object and any(isinstance(label, frozenset) for label in labels):
        return _in_containers(labels, place, _rating_columns(dataset, variable))
    typed, is_numeric = None, variable.dtype is not None and variable.dtype.kind in "biuf"
    if not is_numeric and any(map(is_number, labels.tolist())):
        typed = _respelt(labels, _rating_columns(dataset, variable))
    if typed is None:
        typed = pd.Series(labels, dtype=variable.dtype)
        typed = typed.infer_objects() if variable.dtype is None else typed
    return at_rows(typed.to_numpy() if isinstance(typed.dtype, np.dtype) else typed.array, place)


def at_rows(values: Any, place: Array) -> Any:
    """The values at these places, missing at -1. Whole numbers and booleans become nullable only if they must."""
    if place.min(initial=0) >= 0:
        return gather(values, place) if isinstance(values, np.ndarray) else values.take(place)
    if isinstance(values, np.ndarray) and values.dtype.kind in "iub":
        values = pd.array(values)
    return pd.api.extensions.take(values, place.astype(np.intp, copy=False), allow_fill=True)


def _rating_columns(dataset: Dataset, variable: Variable) -> list[pd.Series[Any]]:
    names = {"wide": set(dataset.raters), "long": {variable.name}}.get(dataset.layout, set())
    return [column for name, column in dataset.rows().frame.items() if name in names]


def _respelt(labels: Array, columns: list[pd.Series[Any]]) -> pd.Series[Any] | None:
    """Codes such as "007" are read as numbers, and go back in their first spelling. None if there is no text."""
    if not columns or any(column.dtype.kind in "biuf" for column in columns):
        return None
    cells = pd.concat([column.dropna().drop_duplicates() for column in columns], ignore_index=True)
    if not any(isinstance(cell, str) for cell in cells):
        return None
    first = {meaning(cell): place for place, cell in reversed(list(enumerate(cells)))}
    places = [first.get(meaning(label), -1) for label in labels.tolist()]
    return None if -1 in places else cells.take(places)


def _in_containers(labels: Array, place: Array, columns: list[pd.Series[Any]]) -> Any:
    """Sets, tuples or lists, like the first such cell. Each is an object of its own, as it may be changed."""
    first = next((cell for column in columns for cell in column if isinstance(cell, COLLECTIONS)), frozenset())
    container = next((kind for kind in (frozenset, set, tuple) if isinstance(first, kind)), list)
    members = [sorted(label, key=sort_key) if isinstance(label, frozenset) else [label] for label in labels]
    return object_array([None if each < 0 else container(members[each]) for each in place.tolist()])
