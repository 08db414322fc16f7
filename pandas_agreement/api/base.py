"""The base of every family of methods."""

from __future__ import annotations

from pandas_agreement.reading.dataset import Dataset


class Family:
    """A set of methods over a dataset. `Ratings` and the accessors inherit them all and supply the dataset."""

    @property
    def _dataset(self) -> Dataset:
        raise NotImplementedError
