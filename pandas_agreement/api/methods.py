"""Every family of methods in one class."""

from __future__ import annotations

from pandas_agreement.api.alpha import Alpha
from pandas_agreement.api.categories import ByCategory
from pandas_agreement.api.cleaning import Cleaning
from pandas_agreement.api.comparing import Comparing
from pandas_agreement.api.diagnostics import Diagnostics
from pandas_agreement.api.free_response import FreeResponse
from pandas_agreement.api.kappas import Kappas
from pandas_agreement.api.measurements import Measurements
from pandas_agreement.api.method_comparison import MethodComparison
from pandas_agreement.api.overview import Overview
from pandas_agreement.api.plotting import Plotting
from pandas_agreement.api.ranks import Ranks
from pandas_agreement.api.structures import Structures
from pandas_agreement.reading.dataset import Dataset


class Methods(
    Structures,
    Kappas,
    Alpha,
    ByCategory,
    Diagnostics,
    FreeResponse,
    Ranks,
    Measurements,
    MethodComparison,
    Comparing,
    Cleaning,
    Overview,
    Plotting,
):
    """What `Ratings` and `df.agree` have in common."""

    def _on(self, dataset: Dataset) -> Methods:
        return _OnDataset(dataset)


class _OnDataset(Methods):
    def __init__(self, dataset: Dataset) -> None:
        self._given = dataset

    @property
    def _dataset(self) -> Dataset:
        return self._given
