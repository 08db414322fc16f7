"""Small tables of ratings from the literature, for examples and for checking results against their sources."""

from __future__ import annotations

from importlib.resources import files
from typing import NamedTuple

import pandas as pd

from pandas_agreement.errors import require_choice

__all__ = ["catalogue", "load"]


class _Entry(NamedTuple):
    layout: str
    source: str
    column_rater: str | None = None


def _thesis(table: str) -> str:
    return (
        "S. Kılıç (2009), Agreement of Measurements and Applications in Medicine, MSc thesis, Çukurova University, "
        f"table {table}"
    )


_ENTRIES = {
    "bias_a": _Entry("crosstab", _thesis("2.10"), "clinician_2"),
    "bias_b": _Entry("crosstab", _thesis("2.10"), "clinician_2"),
    "couples": _Entry("crosstab", _thesis("2.14"), "wife"),
    "diagnoses": _Entry("wide", "Fleiss (1971): 30 patients, six psychiatrists each; columns are not fixed raters"),
    "krippendorff": _Entry("wide", "Krippendorff's worked example: 12 units, four observers, with gaps"),
    "lateral_shift_a": _Entry("crosstab", _thesis("2.9"), "clinician_2"),
    "lateral_shift_b": _Entry("crosstab", _thesis("2.9"), "clinician_2"),
    "peak_flow": _Entry("wide", "Bland and Altman (1986): the first reading on each of two peak flow meters"),
    "psychiatrists_counts": _Entry("counts", _thesis("2.7")),
    "shoulder_pain": _Entry("crosstab", _thesis("2.11"), "test_2"),
    "shrout_fleiss": _Entry("wide", "Shrout and Fleiss (1979): six targets, four judges"),
    "spect": _Entry("crosstab", _thesis("2.15")),
    "spinal_pain": _Entry("crosstab", _thesis("2.13"), "clinician_2"),
    "three_experts": _Entry("wide", _thesis("2.16")),
}


def load(name: str) -> pd.DataFrame:
    """Load a published table, indexed so that it is ready for `df.agree`.

    Parameters
    ----------
    name : str
        One of the names in `catalogue()`.

    Returns
    -------
    DataFrame
        A fresh copy, with its credit in `attrs["source"]`.

    Examples
    --------
    >>> from pandas_agreement import datasets
    >>> datasets.load("shrout_fleiss").shape
    (6, 4)
    """
    require_choice("data set", name, _ENTRIES)
    entry = _ENTRIES[name]
    with files(__name__).joinpath(f"{name}.csv").open(encoding="utf-8") as file:
        frame = pd.read_csv(file, index_col=0)
    if all(column.isdigit() for column in frame.columns):
        frame.columns = frame.columns.astype("int64")
    frame.columns.name = entry.column_rater
    frame.attrs["source"] = entry.source
    return frame


def catalogue() -> pd.DataFrame:
    """List the published tables, with the layout and source of each.

    Examples
    --------
    >>> from pandas_agreement import datasets
    >>> datasets.catalogue().loc["couples", "layout"]
    'crosstab'
    """
    rows = [(name, entry.layout, entry.source) for name, entry in _ENTRIES.items()]
    return pd.DataFrame(rows, columns=["name", "layout", "source"]).set_index("name")
