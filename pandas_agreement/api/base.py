"""The base of every family of methods."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Any

from pandas_agreement.errors import AgreementError, unknown
from pandas_agreement.inference.options import IntervalOptions
from pandas_agreement.reading.dataset import Dataset
from pandas_agreement.reading.spec import Spec


class Family:
    """A set of methods over a dataset. `Ratings` and the accessors inherit them all and supply the dataset."""

    def __init_subclass__(cls) -> None:
        if Family in cls.__bases__:
            for name, method in list(vars(cls).items()):
                if inspect.isfunction(method) and not name.startswith("_"):
                    setattr(cls, name, _checking_keywords(method))

    @property
    def _dataset(self) -> Dataset:
        raise NotImplementedError

    def _on(self, dataset: Dataset) -> Any:
        """Every method, over another dataset."""
        raise NotImplementedError


def _checking_keywords(method: Callable[..., Any]) -> Callable[..., Any]:
    """Answer a misspelt or misplaced keyword with the cure, which `**options` would otherwise hide."""
    spec = inspect.getfullargspec(method)
    valid = [*spec.args[1:], *spec.kwonlyargs]
    if spec.varkw:
        if "IntervalOptions" not in spec.annotations[spec.varkw]:
            return method
        valid += IntervalOptions.__annotations__

    @wraps(method)
    def checked(*args: Any, **keywords: Any) -> Any:
        for name in keywords:
            if name in valid:
                continue
            if name in {field.name for field in fields(Spec)}:
                raise AgreementError(f"{name}= describes the ratings: write df.agree({name}=...).{method.__name__}().")
            raise unknown(f"option of {method.__name__}:", name, valid)
        return method(*args, **keywords)

    return checked
