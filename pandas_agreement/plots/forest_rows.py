"""Name the rows of a result frame by whatever tells them apart."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import pandas as pd

from pandas_agreement.errors import unknown
from pandas_agreement.plots.text import coefficient_name, label_text
from pandas_agreement.plots.tidy import key_columns

_NEVER_NAMES = ("coefficient", "weighting", "note")
_PLAIN_KEYS = ("variable", "category")


def row_names(result: pd.DataFrame, label: Hashable | list[Hashable]) -> list[list[str]]:
    """Columns of text, from the outermost key to the innermost. There is always one."""
    index = result.index.to_frame(index=False)
    result = result.reset_index(drop=True)
    if label is not None:
        chosen = label if isinstance(label, list) else [label]
        for name in chosen:
            if name not in result.columns:
                raise unknown("label column", name, result.columns)
        return [_coefficients(result) if name == "coefficient" else _texts(result[name]) for name in chosen]

    columns = [each for each in [*_keys(result), _coefficients(result)] if len(set(each)) > 1]
    # Frames that the caller stacked are told apart by an index level or by a column of their own.
    extras = [*index.items(), *((name, each) for name, each in result.items() if name not in _NEVER_NAMES)]
    for _, values in sorted(extras, key=lambda extra: extra[0] == "ci_method"):
        if not pd.api.types.is_numeric_dtype(values) and (distinct := _n_distinct(columns)) < len(result):
            more = [_texts(values), *columns]
            columns = more if _n_distinct(more) > distinct else columns
    return columns or [_coefficients(result)]


def _keys(result: pd.DataFrame) -> list[list[str]]:
    keys, columns = key_columns(result), []
    for name in keys:
        stem, _, side = str(name).rpartition("_")
        if side == "a" and f"{stem}_b" in keys:
            joint = " and " if stem in ("rater", "category") else " − "
            columns.append(
                [a + joint + b for a, b in zip(_texts(result[name]), _texts(result[f"{stem}_b"]), strict=True)]
            )
        elif side != "b" or f"{stem}_a" not in keys:
            # "3" or "True" alone says nothing.
            bare = name in _PLAIN_KEYS or not pd.api.types.is_numeric_dtype(result[name])
            columns.append([text if bare else f"{name} {text}" for text in _texts(result[name])])
    return columns


def _coefficients(result: pd.DataFrame) -> list[str]:
    kinds = result.filter(["coefficient", "weighting"])
    if "weighting" in kinds and set(kinds["weighting"]) == {"interval"}:
        kinds = kinds[["coefficient"]]
    return [coefficient_name(*kind) for kind in kinds.itertuples(index=False)]


def _texts(values: pd.Series[Any]) -> list[str]:
    return [label_text(value) for value in values]


def _n_distinct(columns: list[list[str]]) -> int:
    return len(set(zip(*columns, strict=True))) or 1
