"""From the distinct values of the ratings to their scale, and from any value to its place on that scale."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from pandas_agreement.encoded.arrays import Array, narrowest
from pandas_agreement.encoded.scale import Level, Scale
from pandas_agreement.errors import AgreementError, show
from pandas_agreement.reading.labels import (
    fold,
    has_comma,
    is_number,
    looks_missing,
    meaning,
    object_array,
    sort_key,
    tidy,
)
from pandas_agreement.reading.numbers import EXACT, SMALL_RANGE
from pandas_agreement.reading.spec import Spec

FEW_CODES = 20
"""More distinct whole numbers than this could be measurements."""
OFF_SCALE = -2

_TRUTH: dict[Hashable, Hashable] = {"true": True, "false": False}


@dataclass(frozen=True, eq=False)
class Codebook:
    scale: Scale
    absent: frozenset[Hashable] = frozenset()
    """The meanings that stand for "not rated"."""
    places: dict[Hashable, int] = field(default_factory=dict)
    """The code of each meaning, and of each exact spelling where the scale lists several."""
    members: Codebook | None = None
    """Where ratings are sets, the codebook of what is in them."""

    def lookup(self, distinct: Iterable[Any]) -> Array:
        """The entry for each value, and last the entry for a gap. A code may be OFF_SCALE, and a number infinite."""
        if not self.scale.is_coded:
            found = [np.nan if key is None or key in self.absent else key for key in map(meaning, distinct)]
            return np.array([key if is_number(key) else np.inf for key in found] + [np.nan], float)
        return np.array([*map(self._code, distinct), -1], narrowest(self.scale.size))

    def _code(self, value: Any) -> int:
        label = tidy(value)
        key = fold(label)
        if label is None or key in self.absent:
            return -1
        if self.members is not None:
            label = key = self.members.label_set(label)
        return self.places.get(label, self.places.get(key, OFF_SCALE))

    def label_set(self, label: Hashable) -> frozenset[Hashable] | None:
        codes = {self._code(member) for member in _members(label)} - {-1}
        if OFF_SCALE in codes or self.scale.labels is None:
            return None
        return frozenset(self.scale.labels[list(codes)].tolist())


def make_codebook(
    distinct: Iterable[Any], spec: Spec, order: Sequence[Any] | None = None, ordinal: bool = False
) -> Codebook:
    """The scale of these values. `order` is the scale that the data declare, which `categories` overrides."""
    absent = frozenset(map(meaning, spec.na_values))
    labels = [label for label in map(tidy, distinct) if label is not None and not (absent and fold(label) in absent)]
    declared = order if spec.categories is None else spec.categories
    if any(isinstance(label, frozenset) for label in labels):
        return _of_sets(labels, spec, absent)
    level = spec.level or ("ordinal" if ordinal else None)
    if declared is None:
        book = _observed(labels, spec, absent, may_measure=True)
    else:
        book = _declared(declared, level, absent)
        _require_on_scale(book, labels)
    if spec.level not in (None, "nominal"):
        book.scale.require_order(f"The {spec.level} level")
    return book


def number_level(n_distinct: int, whole: bool) -> Level | None:
    if not whole:
        return "interval"
    return "nominal" if n_distinct <= FEW_CODES else None


def is_stepped(distinct: Array) -> bool:
    """Whether these numbers are the few points of a scale in halves or quarters, which is faster to treat as codes."""
    return len(distinct) <= FEW_CODES + 1 and not (distinct % 0.25).any()


def refuse_infinite() -> AgreementError:
    return AgreementError(
        "Some ratings are infinite (inf). Correct them, or mark them as not rated with "
        "df.agree(na_values=[np.inf, -np.inf])."
    )


def _observed(labels: list[Hashable], spec: Spec, absent: frozenset[Hashable], may_measure: bool) -> Codebook:
    truth = _TRUTH if any(isinstance(label, bool) for label in labels) else {}
    spellings: dict[Hashable, list[Hashable]] = {}
    for label in labels:
        key = fold(label)
        spellings.setdefault(truth.get(key, key), []).append(label)
    keys = sorted(spellings, key=sort_key)
    names = [key if is_number(key) else _usual(spellings[key]) for key in keys]
    if merged := [sorted(set(texts), key=sort_key) for texts in spellings.values() if _differ(texts)]:
        examples = "; ".join(show(texts) for texts in sorted(merged, key=str)[:3])
        spec.doubts.append(
            f"Spellings of one label were merged ({examples}). To keep them apart, list each in categories=[...]."
        )
    if may_measure:
        _question_text(keys, names, spec)
    scale = _scale(names, spec.level, ordered=False)
    if may_measure and scale.positions is not None and _is_measured(scale):
        return Codebook(Scale(None, None, scale.level), absent)
    places = {key: place for place, key in enumerate(keys)}
    return Codebook(scale, absent, places | {text: places[key] for text, key in truth.items() if key in places})


def _declared(categories: Iterable[Any], level: Level | None, absent: frozenset[Hashable]) -> Codebook:
    labels = [label for label in map(tidy, categories) if label is not None and fold(label) not in absent]
    if repeated := [label for label, times in Counter(labels).items() if times > 1]:
        raise AgreementError(f"The categories list {show(repeated)} more than once. List each point once.")
    keys = [fold(label) for label in labels]
    times = Counter(keys)
    places = {key: place for place, key in enumerate(keys) if times[key] == 1}
    places |= {label: place for place, label in enumerate(labels)}
    for text, truth in _TRUTH.items():
        if text in places or any(label is truth for label in labels):
            places |= dict.fromkeys({text, truth} - places.keys(), places.get(text, places.get(truth, 0)))
    numeric = len(times) == len(keys) and all(map(is_number, keys))
    return Codebook(_scale(keys if numeric else labels, level, ordered=True), absent, places)


def _of_sets(labels: list[Hashable], spec: Spec, absent: frozenset[Hashable]) -> Codebook:
    inside = [member for label in labels for member in _members(label) if fold(member) not in absent]
    if spec.categories is None or any(isinstance(tidy(category), frozenset) for category in spec.categories):
        members = _observed(inside, spec, absent, may_measure=False)
    else:
        members = _declared(spec.categories, None, absent)
        _require_on_scale(members, inside)
    sets = sorted({members.label_set(label) for label in labels}, key=sort_key)
    scale = Scale(object_array(sets), None, spec.level or "nominal")
    return Codebook(scale, absent, {label: place for place, label in enumerate(sets)}, members)


def _members(label: Hashable) -> Iterable[Hashable]:
    return label if isinstance(label, frozenset) else [label]


def _scale(labels: list[Any], level: Level | None, ordered: bool) -> Scale:
    if not all(map(is_number, labels)):
        return Scale(object_array(labels), np.arange(1.0, len(labels) + 1) if ordered else None, level or "nominal")
    positions = np.array(labels, float)
    if np.isinf(positions).any():
        raise refuse_infinite()
    whole = all(label == int(label) for label in labels)
    huge = whole and any(isinstance(label, int) and abs(label) >= EXACT for label in labels)
    return Scale(
        object_array(labels) if huge else np.array(labels), positions, level or number_level(len(labels), whole)
    )


def _is_measured(scale: Scale) -> bool:
    """The same choice as for numeric columns, so that numbers kept as text are read alike."""
    assert scale.labels is not None
    if scale.labels.dtype.kind == "f":
        return not is_stepped(scale.labels)
    many = scale.size > FEW_CODES and scale.level != "nominal" and scale.labels.dtype != object
    return bool(many and scale.labels[-1] - scale.labels[0] >= SMALL_RANGE)


def _usual(spellings: list[Hashable]) -> Hashable:
    """The spelling that most columns use."""
    if len(spellings) == 1:
        return spellings[0]
    times = Counter(spellings)
    return max(times, key=lambda label: (times[label], str(label)))


def _differ(spellings: list[Hashable]) -> bool:
    return len(spellings) > 1 and any(a != b for a, b in pairwise(s for s in spellings if isinstance(s, str)))


def _require_on_scale(book: Codebook, labels: list[Hashable]) -> None:
    codes = book.lookup(labels).tolist()
    if outside := {label for label, code in zip(labels, codes, strict=False) if code == OFF_SCALE}:
        shown = show(sorted(outside, key=sort_key))
        raise AgreementError(
            f"The ratings hold {shown}, outside the categories {show(book.scale.labels, 12)}. Correct them, add them "  # type: ignore[arg-type]
            f"to categories=[...], or mark them as not rated with na_values=[{shown}]."
        )


def _question_text(keys: list[Hashable], names: list[Hashable], spec: Spec) -> None:
    """Refuse text among numbers, and doubt labels that look like gaps."""
    texts = {key: name for key, name in zip(keys, names, strict=True) if not is_number(key)}
    if not texts:
        return
    # A minus is a finding where there is also a plus.
    markers = [name for key, name in texts.items() if looks_missing(key) and not ("+" in texts and "-" in str(key))]
    commas = [name for key, name in texts.items() if has_comma(key)]
    mixed = len(texts) < len(keys)
    if commas and len(commas) + len(markers) == len(texts):
        raise AgreementError(
            f"The ratings hold {show(commas, 3)}, which look like numbers written with commas. Read the file with "
            'pd.read_csv(..., decimal=",") for decimal commas or thousands="," for thousands. If they are labels, '
            "list them in categories=[...]."
        )
    if mixed and (spec.level != "nominal" or len(markers) == len(texts)):
        shown = show(texts.values())
        raise AgreementError(
            f"The ratings mix numbers with the text {shown}. Correct it, mark it as not rated with "
            f"df.agree(na_values=[{shown}]), or, if it is part of the scale, list the scale in categories=[...]."
        )
    if suspects := markers or (list(texts.values()) if mixed and 2 * len(texts) <= len(keys) else []):
        spec.doubts.append(
            f"{show(suspects)} counted as a category. If it means not rated, pass na_values=[{show(suspects)}]; "
            "if it is a category, list the scale in categories=[...]."
        )
