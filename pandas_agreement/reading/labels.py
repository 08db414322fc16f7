"""When two spellings are one label."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Hashable
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pandas_agreement.errors import AgreementError

COLLECTIONS = (set, frozenset, list, tuple, np.ndarray)

_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]{1,2})?", re.IGNORECASE)
_COMMA_NUMBER = re.compile(r"[+-]?[0-9][0-9. ]*,[0-9]+(\.[0-9]+)?")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u2060\ufeff"))
_MARKERS = {"n/a", "na", "n.a", "#n/a", "nan", "<na>", "null", "missing", "not rated"}
_SPREADSHEET_ERRORS = {"#value!", "#ref!", "#div/0!", "#name?", "#null!", "#num!"}


def trim(text: str) -> str:
    return text.strip() if text.isascii() else unicodedata.normalize("NFC", text.translate(_INVISIBLE)).strip()


def tidy(value: Any) -> Hashable:
    """A cell as a plain hashable value, with text trimmed. None if it is missing."""
    if isinstance(value, str):
        return trim(str(value) if type(value) is np.str_ else value) or None
    if isinstance(value, int):
        return value
    if isinstance(value, np.bool_ | np.integer) and not isinstance(value, np.timedelta64):
        return value.item()
    if isinstance(value, COLLECTIONS):
        return frozenset(member for member in map(tidy, value) if member is not None)
    if not isinstance(value, Hashable):
        raise AgreementError(f"{value!r} cannot be a rating. Use numbers, text, or sets or lists of labels.")
    if pd.isna(value):
        return None
    if isinstance(value, Real | Decimal) and not isinstance(value, np.timedelta64):
        return _plain(float(value))
    return value


def fold(label: Hashable) -> Hashable:
    """What is left of a tidy label without its spelling: the number that text names, or else caseless text."""
    if not isinstance(label, str):
        return label
    text = label if label.isascii() else unicodedata.normalize("NFKC", label).replace("−", "-")
    if _NUMBER.fullmatch(text):
        return int(text) if text.lstrip("+-").isdigit() and len(text) < 300 else _plain(float(text))
    text = " ".join(text.casefold().split())
    # "mild." is "mild", but "..." and "1,5," are not words with a stop after them.
    word = text.rstrip(".,;\0")
    return word if word[-1:].isalpha() else text


def meaning(value: Any) -> Hashable:
    return fold(tidy(value))


def is_number(label: object) -> bool:
    return isinstance(label, int | float)


def has_comma(folded: object) -> bool:
    """Whether this is a number written with a comma."""
    return isinstance(folded, str) and bool(_COMMA_NUMBER.fullmatch(folded))


def looks_missing(folded: object) -> bool:
    """Whether people type this for "not rated"."""
    return isinstance(folded, str) and (
        folded in _MARKERS or folded in _SPREADSHEET_ERRORS or not folded.strip("-–—?._")
    )


def sort_key(label: Any) -> tuple[Any, ...]:
    """An order for labels of any mix of types: numbers, then text, then sets, then the rest."""
    if is_number(label):
        return (0, label)
    if isinstance(label, str):
        return (1, label.casefold(), label)
    if isinstance(label, frozenset):
        return (2, sorted(map(sort_key, label)))
    return (3, str(label))


def object_array(items: Any) -> Any:
    """A flat array, even of tuples."""
    return np.fromiter(items, object, len(items))


def _plain(number: float) -> float:
    return int(number) if math.isfinite(number) and number.is_integer() and abs(number) < 2**53 else number
