"""Agreement on Dask DataFrames. Importing this module gives them the `.agree` accessor."""

try:
    import dask.dataframe  # noqa: F401
except ImportError as error:
    raise ImportError('pandas_agreement.dask needs Dask: pip install "pandas-agreement[dask]"') from error

from pandas_agreement.dask.accessor import DaskAgreeAccessor, DaskRatings

__all__ = ["DaskAgreeAccessor", "DaskRatings"]
