"""What the name of a column suggests about its role."""

from __future__ import annotations

import re
from collections.abc import Hashable
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

Role: TypeAlias = Literal["id", "group", "remark", "frequency", "summary"]

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+|[^\W\d_]+")
_UNNAMED = re.compile(r"Unnamed: \d+(_level_\d+)?")
_BRACKETS = re.compile(r"\(.*\)|\[.*\]")


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_IDS = _set("id ids idx index uid uuid no nr num number row")
_RATERS = _set(
    "rater annotator worker judge coder observer reader reviewer grader labeler labeller examiner assessor "
    "evaluator marker scorer method meth device"
)
_RATINGS = _set("rating label answer score grade value response code judgment judgement category")
_TOTALS = _set("total totals sum margin margins all")
_MEANS = _set("mean average avg median")

# No rater is called this.
_CERTAIN: dict[Role, frozenset[str]] = {
    "id": _IDS | _set("subject subj item case unit task question record specimen essay example pid mrn filename url"),
    "group": _set(
        "site centre center batch cohort country city region ward sex gender criterion age year month fold split "
        "repl replicate repetition slot"
    ),
    "remark": _set("comment comments notes remark remarks date datetime timestamp dob"),
}
# A patient may rate their own pain, and a clinic's reading may be compared with one at home.
_LIKELY: dict[Role, frozenset[str]] = {
    "id": _set("patient participant student target doc document image sample name file text prompt key"),
    "group": _set("hospital clinic group arm condition location time day week turn round session visit wave trial"),
    "remark": _set("note"),
    "frequency": _set("n count counts freq frequency weight"),
    "summary": _TOTALS | _MEANS,
}


class Hint(NamedTuple):
    role: Role
    certain: bool


@lru_cache(maxsize=4096)
def words(name: Hashable) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(_BRACKETS.sub("", name))) if isinstance(name, str) else ()


@lru_cache(maxsize=4096)
def hint(name: Hashable) -> Hint | None:
    """What the name says that the column is, if that is not a rater."""
    if is_unnamed(name) or name == "#":
        return Hint("id", False)
    parts = words(name)
    if not parts:
        return None
    if len(parts) == 1 and parts[0].endswith("id") and _role(parts[0][:-2], _CERTAIN, _LIKELY):
        parts = (parts[0][:-2], "id")
    word = _stem(parts) or parts[-1]
    # ID and NR could be a rater's initials.
    initials = len(parts) == 1 and len(word) < 3 and str(name).isupper()
    if role := _role(word, _CERTAIN):
        plain = bool(_stem(parts)) or parts[-1] in ("id", "uuid") or role == "remark"
        return Hint(role, plain and not initials)
    if role := _role(word, _LIKELY):
        return Hint(role, len(parts) > 1 and parts[-1] in _IDS)
    if len(parts) > 1 and parts[-1] in _IDS:
        return Hint("id", parts[-1] in ("id", "uuid"))
    return Hint("summary", False) if parts[0] in _MEANS or parts[0] == "total" else None


def _stem(parts: tuple[str, ...]) -> str:
    """The one word that is left of `site`, `SiteID` or `site_no`."""
    return parts[0] if len(parts) == 1 or (len(parts) == 2 and parts[1] in _IDS | {"name", "code"}) else ""


def _role(word: str, *tiers: dict[Role, frozenset[str]]) -> Role | None:
    return next((role for tier in tiers for role, known in tier.items() if word in known), None)


def is_unnamed(name: Hashable) -> bool:
    """Whether this is what pandas calls a column with an empty header."""
    return isinstance(name, str) and bool(_UNNAMED.fullmatch(name))


def names_a_key(name: Hashable) -> bool:
    return (found := hint(name)) is not None and found.role == "id"


def names_raters(name: Hashable) -> bool:
    return _stem(words(name)) in _RATERS


def names_ratings(name: Hashable) -> bool:
    return _stem(words(name)) in _RATINGS


def is_total(label: Hashable, or_mean: bool = False) -> bool:
    parts = words(label)
    if len(parts) == 2 and parts[0] in ("grand", "row", "column", "col"):
        parts = parts[1:]
    return len(parts) == 1 and (parts[0] in _TOTALS or (or_mean and parts[0] in _MEANS))
