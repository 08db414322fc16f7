"""What the name of a column suggests about its role. A name is only ever a part of the evidence."""

from __future__ import annotations

import re
from collections.abc import Hashable
from functools import lru_cache

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+|[^\W\d_]+")
_UNNAMED = re.compile(r"Unnamed: \d+")


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_IDS = _set("id ids idx index uid uuid key no nr num number row")
_SUBJECTS = _set(
    "subject item patient case unit target task question sample image doc document participant record specimen "
    "student essay example pid mrn name file filename text prompt"
)
_RATERS = _set("rater annotator worker judge coder observer reader reviewer grader labeler labeller examiner assessor")
_RATINGS = _set("rating label answer score grade value response code judgment judgement category")
_GROUPS = _set("site centre center hospital clinic batch cohort country region sex gender criterion")
_REMARKS = _set("comment comments note notes remark remarks date timestamp")
_FREQUENCIES = _set("n count counts freq frequency weight")
_COVARIATES = _set("age year time turn round session visit wave group fold")
_TOTALS = _set("total totals sum margin margins all")
_MEANS = _set("mean average avg median")


@lru_cache(maxsize=4096)
def _split(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name))


def _words(name: object) -> tuple[str, ...]:
    return _split(name) if isinstance(name, str) else ()


def _stem(name: object) -> str:
    """The one word that is left of `site`, `SiteID` or `site_no`."""
    words = _words(name)
    return words[0] if len(words) == 1 or (len(words) == 2 and words[1] in _IDS | {"name", "code"}) else ""


def is_unnamed(name: Hashable) -> bool:
    """Whether this is what pandas calls a column with an empty header."""
    return isinstance(name, str) and bool(_UNNAMED.fullmatch(name))


def names_an_id(name: Hashable) -> bool:
    """Such as `patient_id`. On its own, `ID` could be a rater's initials."""
    words = _words(name)
    return len(words) > 1 and words[-1] in ("id", "uuid")


def names_a_key(name: Hashable) -> bool:
    stem = _stem(name)
    return stem in _IDS or stem in _SUBJECTS or names_an_id(name) or is_unnamed(name) or name == "#"


def names_raters(name: Hashable) -> bool:
    return _stem(name) in _RATERS


def names_ratings(name: Hashable) -> bool:
    return _stem(name) in _RATINGS


def names_a_group(name: Hashable) -> bool:
    return _stem(name) in _GROUPS


def names_remarks(name: Hashable) -> bool:
    return _stem(name) in _REMARKS


def names_frequencies(name: Hashable) -> bool:
    return _stem(name) in _FREQUENCIES


def names_a_covariate(name: Hashable) -> bool:
    return _stem(name) in _COVARIATES


def is_total(label: object, or_mean: bool = False) -> bool:
    words = _words(label)
    if len(words) == 2 and words[0] in ("grand", "row", "column", "col"):
        words = words[1:]
    return len(words) == 1 and (words[0] in _TOTALS or (or_mean and words[0] in _MEANS))


@lru_cache(maxsize=4096)
def is_telling(name: Hashable) -> bool:
    """Whether the name suggests something other than a rater."""
    tests = (names_a_key, names_a_group, names_remarks, names_frequencies, names_a_covariate)
    return any(test(name) for test in tests) or is_total(name, or_mean=True)
