"""The `.agree` accessor of Dask DataFrames, and which methods it serves."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, NoReturn

import dask.dataframe as dd
from dask.dataframe.extensions import register_dataframe_accessor

from pandas_agreement.api.methods import Methods
from pandas_agreement.api.ratings import Ratings
from pandas_agreement.dask.read import Layout, read_partitions
from pandas_agreement.encoded.study import not_on_dask
from pandas_agreement.errors import AgreementError, require_choice
from pandas_agreement.inference.infer import BOOTSTRAPS
from pandas_agreement.reading.dataset import Dataset
from pandas_agreement.reading.read import read_ratings
from pandas_agreement.reading.spec import Spec
from pandas_agreement.reading.tables import read_count_table
from pandas_agreement.results.description import outline

SERVED = (
    *("percent_agreement", "cohen_kappa", "scott_pi", "fleiss_kappa", "conger_kappa", "light_kappa"),
    *("brennan_prediger", "gwet_ac1", "krippendorff_alpha", "specific_agreement", "category_kappa", "icc"),
)


class _Served(Methods):
    """The methods that are made of sums over subjects. Each of the others is refused before any data are read."""


def _serving(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def served(*args: Any, **keywords: Any) -> Any:
        if keywords.get("ci") in BOOTSTRAPS:
            raise not_on_dask("The bootstrap")
        return method(*args, **keywords)

    return served


def _refusing(name: str) -> Callable[..., NoReturn]:
    def refused(*args: Any, **keywords: Any) -> NoReturn:
        """Not available on a Dask frame."""
        raise AgreementError(
            f"{name} is not available on a Dask frame. Call .compute() on the frame, or on a sample of its subjects, "
            f"first. Dask frames have {', '.join(SERVED)}."
        )

    return refused


for _name, _member in inspect.getmembers(Methods):
    if _name in SERVED:
        setattr(_Served, _name, _serving(_member))
    elif not _name.startswith("_"):
        setattr(_Served, _name, _refusing(_name) if inspect.isfunction(_member) else property(_refusing(_name)))


class DaskRatings(_Served):
    """The ratings of a Dask frame, encoded once and kept on the workers for as long as this object lives.

    It is what `ddf.agree(...)` returns. Its methods return the same pandas frames as those of `Ratings`.
    """

    def __init__(self, dataset: Dataset) -> None:
        self._snapshot = dataset

    @property
    def _dataset(self) -> Dataset:
        return self._snapshot

    def __repr__(self) -> str:
        return f"Dask{outline(self._snapshot)}"


@register_dataframe_accessor("agree")
class DaskAgreeAccessor(_Served):
    """Agreement between the raters of a Dask frame, with the keywords and results of `df.agree` in pandas.

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> import pandas_agreement.dask
    >>> from pandas_agreement import datasets
    >>> ddf = dd.from_pandas(datasets.load("diagnoses"), npartitions=3)
    >>> ddf.agree.fleiss_kappa().estimate.round(3).item()
    0.43
    """

    def __init__(self, frame: dd.DataFrame) -> None:
        self._frame = frame

    def __call__(self, **keywords: Any) -> DaskRatings:
        """Describe the ratings and encode them. The keywords are those of `Ratings`, except for `cluster`."""
        return self._read(keywords, Ratings, read_ratings)

    def from_counts(self, **keywords: Any) -> DaskRatings:
        """Read a row for each subject and a column for each category. See `Ratings.from_counts`."""
        return self._read(keywords, Ratings.from_counts, read_count_table)

    from_crosstab = _refusing("from_crosstab")

    @property
    def _dataset(self) -> Dataset:
        return read_partitions(self._frame, Spec())

    def _read(self, keywords: dict[str, Any], in_pandas: Callable[..., Ratings], layout: Layout) -> DaskRatings:
        _, *names = inspect.signature(in_pandas).parameters
        for name in keywords:
            require_choice("keyword", name, names)
        return DaskRatings(read_partitions(self._frame, Spec(**keywords), layout))
