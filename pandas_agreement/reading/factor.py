"""Split a column into its distinct values and a code for each row, so that cleaning touches only the former.

Ratings repeat a few labels, and comparing rows with the labels of a sample is several times faster than hashing them.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pandas_agreement.encoded.arrays import BLOCK, Array, narrowest
from pandas_agreement.reading.labels import COLLECTIONS, object_array, tidy
from pandas_agreement.reading.numbers import sample
from pandas_agreement.reading.spec import Values

_FEW_ROWS = 4096
_FEW_LABELS = 12
_FEW_WORDS = 24
_RUN = BLOCK // 4


class Factored(NamedTuple):
    codes: Array
    """Places in `distinct`, or -1 for a missing cell. May be the frame's own memory."""
    distinct: list[Any]
    """May hold repeats and missing values, and a Categorical's unused categories."""


def factor(values: Values) -> Factored:
    if isinstance(values, pd.Categorical):
        return Factored(values.codes, values.categories.tolist())
    if len(values) < _FEW_ROWS:
        return _by_hashing(values)
    if isinstance(values, pd.arrays.ArrowExtensionArray):
        return _by_bytes(values) or _by_hashing(values)
    if isinstance(values, pd.arrays.StringArray) or values.dtype == object:
        return _by_identity(np.asarray(values)) or _by_hashing(np.asarray(values))
    if values.dtype == np.float64:
        return _by_comparing(values) or _by_hashing(values)
    return _by_hashing(values)


def recode(codes: Array, lookup: Array) -> Array:
    """`lookup[codes]`, where the last place of `lookup` serves the code -1."""
    if codes.size < _FEW_ROWS or not codes.dtype == lookup.dtype == np.int8:
        return lookup.take(codes)
    if lookup.tolist() == [*range(len(lookup) - 1), -1]:
        return codes.copy()
    table = np.full(256, lookup[-1])
    table[: len(lookup) - 1] = lookup[:-1]
    # Translating bytes spares NumPy's widening of every code to a full index.
    translated = bytearray(np.ascontiguousarray(codes).data).translate(table.tobytes())
    return np.frombuffer(translated, np.int8).reshape(codes.shape)


def _by_hashing(values: Values) -> Factored:
    try:
        codes, distinct = pd.factorize(values)
    except (TypeError, NotImplementedError):
        cells = [frozenset(map(tidy, cell)) if isinstance(cell, COLLECTIONS) else tidy(cell) for cell in values]
        codes, distinct = pd.factorize(object_array(cells))
    return Factored(codes.astype(narrowest(len(distinct))), distinct.tolist())


def _by_identity(values: Array) -> Factored | None:
    """Cells that point to one object are equal, and `read_csv`, `map` and `take` all reuse their objects."""
    some = sample(values, 512).tolist()
    objects = dict(zip(map(id, some), some, strict=True))
    if 2 * len(objects) > len(some):
        return None
    # An array of objects is an array of their addresses.
    addresses = np.frombuffer(np.ascontiguousarray(values).data.cast("B"), np.uintp)
    if len(objects) > _FEW_LABELS:
        codes, found = pd.factorize(addresses)
        rows = np.empty(len(found), np.intp)
        rows[codes] = np.arange(len(codes))
        merged = _by_hashing(values[rows])
        return Factored(merged.codes.take(codes), merged.distinct)
    codes = np.empty(len(values), np.int8)
    for start in range(0, len(values), _RUN):
        run = addresses[start : start + _RUN]
        _mark(codes[start : start + _RUN], (run == address for address in objects))
    return _completed(codes, list(objects.values()), values)


def _by_comparing(values: Array) -> Factored | None:
    labels = [label for label in pd.unique(sample(values, 512)).tolist() if label == label]
    if len(labels) > _FEW_LABELS:
        return None
    codes, missing = np.empty(len(values), np.int8), np.empty(len(values), bool)
    for start in range(0, len(values), _RUN):
        run = np.ascontiguousarray(values[start : start + _RUN])
        _mark(codes[start : start + _RUN], (run == label for label in labels))
        missing[start : start + _RUN] = run != run
    return _completed(codes, labels, values, missing)


def _by_bytes(values: Values) -> Factored | None:
    """Compare Arrow text with each label eight bytes at a time, straight from its buffers."""
    chunks = values.__arrow_array__()
    width = {"string": np.int32, "large_string": np.int64}.get(str(chunks.type))
    if width is None or chunks.num_chunks * _FEW_ROWS > 4 * len(values):
        return None
    labels = chunks.take(np.arange(0, len(values), (len(values) // 512) | 1)).unique().drop_null().to_pylist()
    texts = [label.encode() for label in labels if label]
    n_words = [-(-len(text) // 8) for text in texts]
    if not texts or len(texts) > _FEW_LABELS or sum(n_words) > _FEW_WORDS or max(n_words) > 3:
        return None
    codes, done, span = np.full(len(values), -1, np.int8), 0, 8 * max(n_words)
    for chunk in chunks.chunks:
        _, offsets, data = chunk.buffers()
        if len(chunk) and data is not None and data.size >= span:
            bounds = np.frombuffer(offsets, width, len(chunk) + 1, chunk.offset * np.dtype(width).itemsize)
            # Overlapping windows, one at each byte. The last rows have no full window and are left for hashing.
            windows: Array = np.ndarray(data.size - span + 1, f"V{span}", data, strides=(1,))
            n_safe = min(int(bounds.searchsorted(np.array(len(windows), width))), len(chunk))
            for start in range(0, n_safe, _RUN):
                stop = min(start + _RUN, n_safe)
                first = bounds[start:stop]
                words = np.ascontiguousarray(windows[first].view("<u8").reshape(stop - start, -1).T)
                lengths = (bounds[start + 1 : stop + 1] - first).astype(np.int32, copy=False)
                _mark(codes[done + start : done + stop], _matches(words, lengths, texts))
        done += len(chunk)
    missing = values.isna() if chunks.null_count else None
    return _completed(codes, [text.decode() for text in texts], values, missing)


def _matches(words: Array, lengths: Array, texts: list[bytes]) -> Iterator[Array]:
    for text in texts:
        same = lengths == len(text)
        for word, start in zip(words, range(0, len(text), 8), strict=False):
            part = text[start : start + 8]
            masked = word if len(part) == 8 else word & np.uint64((1 << 8 * len(part)) - 1)
            same &= masked == np.uint64(int.from_bytes(part, "little"))
        yield same


def _mark(codes: Array, matches: Iterable[Array]) -> None:
    """Write the place of the label that each row matches, or -1."""
    codes[...] = -1
    for place, same in enumerate(matches, 1):
        codes += same.view(np.int8) * np.int8(place)


def _completed(codes: Array, labels: list[Any], values: Values, missing: Array | None = None) -> Factored:
    """Hash the rows whose labels the sample missed."""
    unmatched = codes < 0
    if missing is not None:
        codes |= -missing.view(np.int8)
        unmatched &= ~missing
    if len(rows := np.flatnonzero(unmatched)):
        rest = _by_hashing(values[rows])
        places = {label: place for place, label in enumerate(labels) if isinstance(label, str)}
        lookup = []
        for label in rest.distinct:
            lookup.append(places.get(label, len(labels)))
            labels += [label] * (lookup[-1] == len(labels))
        codes = codes.astype(narrowest(len(labels)), copy=False)
        codes[rows] = np.array([*lookup, -1]).take(rest.codes)
    return Factored(codes, labels)
