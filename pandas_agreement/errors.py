"""The library's error and warning, and the wording shared by its refusals."""

from __future__ import annotations

import difflib
import inspect
import warnings
from collections.abc import Collection, Iterable
from itertools import islice
from numbers import Real


class AgreementError(ValueError):
    """The ratings or the options cannot give a trustworthy result. The message names the cause and the cure."""


class AgreementWarning(UserWarning):
    """The result is sound, but is not quite what was asked for."""


def warn(message: str) -> None:
    """Warn at the user's own line, however deep the call and whether or not it came through `pipe`."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in ("pandas_agreement", "pandas"):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, AgreementWarning, stacklevel=level)


def show(values: Iterable[object], most: int = 8) -> str:
    """List the first few values as Python would print them."""
    first = list(islice(values, most + 1))
    shown = [repr(value.item() if hasattr(value, "item") else value) for value in first[:most]]
    return ", ".join(shown + ["..."] * (len(first) > most))


def unknown(what: str, value: object, valid: Collection[object]) -> AgreementError:
    """Build the error for a name that is not among the valid ones, with the nearest that is."""
    spellings = {str(name).strip().casefold(): name for name in valid}
    nearest = difflib.get_close_matches(str(value).strip().casefold(), spellings, n=1)
    hint = f" Did you mean {show([spellings[nearest[0]]])}?" if nearest else ""
    return AgreementError(f"Unknown {what} {show([value])}.{hint} Choose from {show(valid, 12)}.")


def require_choice(what: str, value: object, valid: Collection[str | None]) -> None:
    """Refuse an option whose value is not one of the valid names."""
    if not (value is None or isinstance(value, str)) or value not in valid:
        raise unknown(what, value, valid)


def require_share(what: str, value: object) -> None:
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise AgreementError(f"{what} must lie between 0 and 1, such as 0.95; got {value!r}.")
