"""Agreement on Dask DataFrames. Importing this module gives them the `.agree` accessor."""

try:
    import dask.dataframe  # noqa: F401
except ImportError as error:
    raise ImportError(
        'This needs the dask extra. In a clone of pandas-agreement, run: pip install ".[dask]"'
    ) from error

from pandas_agreement.dask.accessor import DaskAgreeAccessor, DaskRatings

__all__ = ["DaskAgreeAccessor", "DaskRatings"]
