"""Bring the rows of each subject into one partition.

Rows travel as pickled parcels. Dask's own shuffle would route `"a"` and `" a"` apart, though they name one subject,
and it does not carry columns of mixed types or of sets.
"""

from __future__ import annotations

import pickle
from functools import partial
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
from dask.delayed import Delayed

from pandas_agreement.dask.columns import Columns, joined, without_subject_categories
from pandas_agreement.dask.tasks import each
from pandas_agreement.encoded.arrays import Array, narrowest
from pandas_agreement.reading.factor import factor
from pandas_agreement.reading.labels import meaning, object_array
from pandas_agreement.reading.spec import Column, Spec


def by_subject(frame: dd.DataFrame, spec: Spec, witnesses: pd.DataFrame) -> list[Delayed]:
    """As many partitions as the frame has. The witnesses tell which keys are numbers in every partition."""
    n = frame.npartitions
    numeric = tuple(column.values.dtype.kind in "biuf" for column in _keys(witnesses, spec))
    sent = frame.map_partitions(
        partial(_parcels, spec, numeric, n), meta=_post([], []), enforce_metadata=False, clear_divisions=True
    )
    return each(_opened, sent.set_index("address", divisions=[*range(n), n - 1]).to_delayed())


def _keys(frame: pd.DataFrame, spec: Spec) -> list[Column]:
    roles = Columns.of(frame, spec).roles
    return roles.subject + roles.by


def _parcels(spec: Spec, numeric: tuple[bool, ...], n: int, frame: pd.DataFrame) -> pd.DataFrame:
    if not len(frame):
        return _post([], [])
    key = np.zeros(len(frame), np.uint64)
    for column, is_numeric in zip(_keys(frame, spec), numeric, strict=True):
        key = key * np.uint64(1_000_003) + _hashed(column.values, is_numeric)
    address = (key % np.uint64(n)).astype(narrowest(n))
    rows = np.split(address.argsort(kind="stable"), np.bincount(address).cumsum()[:-1])
    frame, used = without_subject_categories(frame, spec), [place for place, some in enumerate(rows) if len(some)]
    return _post(used, [pickle.dumps(frame.take(rows[place]), pickle.HIGHEST_PROTOCOL) for place in used])


def _hashed(values: Any, is_numeric: bool) -> Array:
    """Equal for all spellings that the reader may take for one key, whatever the dtype of this partition."""
    if is_numeric:
        # Adding 0 turns -0.0 into 0.0.
        return pd.util.hash_array(np.nan_to_num(pd.Series(values).to_numpy(float, na_value=np.nan)) + 0.0)
    codes, distinct = factor(values)
    texts = [str(value if isinstance(value, tuple) else meaning(value)) for value in [*distinct, None]]
    return np.asarray(pd.util.hash_array(object_array(texts), categorize=False)[codes])


def _post(addresses: list[int], parcels: list[bytes]) -> pd.DataFrame:
    packed = pd.arrays.ArrowExtensionArray(pa.array(parcels, pa.large_binary()))
    return pd.DataFrame({"address": np.array(addresses, np.int64), "parcel": packed})


def _opened(received: pd.DataFrame) -> pd.DataFrame:
    return joined([pickle.loads(parcel) for parcel in received["parcel"]] or [pd.DataFrame()])
