"""The `df.agree` accessor."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

import pandas as pd

from pandas_agreement.api.methods import Methods
from pandas_agreement.api.ratings import Ratings
from pandas_agreement.errors import require_choice
from pandas_agreement.reading.dataset import Dataset
from pandas_agreement.reading.read import read
from pandas_agreement.reading.spec import Spec


def _passes_frame_to(target: Callable[..., Ratings]) -> Callable[..., Ratings]:
    """Make a method that calls `target` on the accessor's frame, and shows its keywords and help in Jupyter."""
    frame, *keywords = inspect.signature(target).parameters.values()
    names = [keyword.name for keyword in keywords]

    def method(self: AgreeAccessor, **given: Any) -> Ratings:
        for name in given:
            require_choice("keyword", name, names)
        return target(self._frame, **given)

    method.__doc__ = target.__doc__
    method.__signature__ = inspect.Signature([frame.replace(name="self", annotation=frame.empty), *keywords])  # type: ignore[attr-defined]
    return method


@pd.api.extensions.register_dataframe_accessor("agree")
class AgreeAccessor(Methods):
    """Agreement between the raters of a frame.

    `df.agree.method()` reads each row as a subject and each column as a rater. For anything else, describe the frame
    first with `df.agree(...)`, `df.agree.from_counts()` or `df.agree.from_crosstab()`; see `Ratings`.
    """

    def __init__(self, frame: pd.DataFrame) -> None:
        # pandas may cache an accessor on its frame, so anything else kept here could go stale.
        self._frame = frame

    __call__ = _passes_frame_to(Ratings)
    from_counts = _passes_frame_to(Ratings.from_counts)
    from_crosstab = _passes_frame_to(Ratings.from_crosstab)

    @property
    def _dataset(self) -> Dataset:
        return read(self._frame, Spec())
