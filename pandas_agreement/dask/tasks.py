"""Run a function on every partition, and merge the results in a tree."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from dask.delayed import Delayed, delayed

Result = TypeVar("Result")

_BRANCHES = 8


def each(function: Callable[[Any], Any], parts: Sequence[Any]) -> list[Delayed]:
    """A task for each part. The function is a task of its own, so that it is sent once and not once a part."""
    shared = delayed(_Quiet(function), traverse=False, pure=False)
    return [shared_call(shared, part) for part in parts]


def merged(parts: Sequence[Delayed], merge: Callable[[list[Result]], Result]) -> Result:
    """Merge a few neighbours at a time, in order, so that no task holds the results of all partitions."""
    while len(parts) > 1:
        parts = each(merge, [parts[start : start + _BRANCHES] for start in range(0, len(parts), _BRANCHES)])
    result: Result = parts[0].compute()
    return result


class _Quiet:
    """NumPy's error state belongs to a thread, so the caller's does not reach the workers."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function = function

    def run(self, part: Any) -> Any:
        with np.errstate(all="ignore"):
            return self._function(part)


shared_call = delayed(_Quiet.run, name="agree", pure=False)
