"""What the pictures need to know about a result frame."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np
import pandas as pd

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.errors import AgreementError, show
from pandas_agreement.plots.text import coefficient_name

_IN_UNITS = "sem_|mdc|repeatability|bias(?!_index)|lower_limit|upper_limit|variance_components"


def require_columns(result: pd.DataFrame, columns: list[str], source: str) -> None:
    if not isinstance(result, pd.DataFrame):
        raise AgreementError(f"result must be a DataFrame, such as that of {source}; got {type(result).__name__}.")
    if absent := [name for name in columns if name not in result.columns]:
        raise AgreementError(f"The frame has no column {show(absent)}. Pass a whole result, such as that of {source}.")
    if result.empty:
        raise AgreementError("The result has no rows, so there is nothing to draw. Check any filter applied to it.")


def require_one_row_each(result: pd.DataFrame, keys: list[str]) -> None:
    if result.duplicated(keys).any():
        others = [name for name in (*key_columns(result), "coefficient") if name not in keys]
        varying = [name for name in others if result[name].nunique(dropna=False) > 1]
        raise AgreementError(
            f"The result has several rows for the same {' and '.join(keys)}, and this picture shows one. Keep those of "
            f"one {show(varying) or 'analysis'}, as with result.query(...), or draw them all with plot.forest(result)."
        )


def key_columns(result: pd.DataFrame) -> list[Hashable]:
    return list(result.columns[: list(result.columns).index("coefficient")])


def numbers(result: pd.DataFrame, column: str) -> Array:
    return result[column].to_numpy(float, na_value=np.nan) if column in result else np.full(len(result), np.nan)


def in_units(result: pd.DataFrame) -> Array:
    """Whether each row is in the ratings' own units, and so cannot share an axis with a coefficient."""
    return result["coefficient"].astype(str).str.match(_IN_UNITS).to_numpy(bool)


def quantity(result: pd.DataFrame) -> str:
    """The name of what every row estimates, for an axis."""
    kinds = result.filter(["coefficient", "weighting"]).drop_duplicates()
    return coefficient_name(*kinds.iloc[0]) if len(kinds) == 1 else "Estimate"
