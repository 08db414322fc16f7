"""Frames in another layout that would be taken for wide ratings."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable
from itertools import combinations

import pandas as pd

from pandas_agreement.errors import AgreementError, show
from pandas_agreement.reading import names
from pandas_agreement.reading.labels import is_number, meaning
from pandas_agreement.reading.profile import SAMPLE, Profile
from pandas_agreement.reading.spec import Spec, Table

_OFF = "Naming raters=[...] switches this check off."
_COPY_MARK = re.compile(r"\.\d+$")


def check_shape(table: Table, profiles: list[Profile], spec: Spec) -> None:
    if _is_long(table, profiles, spec):
        raise AgreementError(
            f"This looks like long data, with a row for each rating, yet every column would count as a rater. Write "
            f"{long_call(profiles)}. If it lists patterns of ratings with their counts, pass frequency=. {_OFF}"
        )
    index = table.frame.index
    if len(index) <= len(profiles) + 1 and not isinstance(index, pd.RangeIndex) and all(p.is_whole for p in profiles):
        labels, headers = set(map(meaning, index)), {meaning(profile.name) for profile in profiles}
        if labels == headers and (index.name is not None or not all(map(is_number, labels))):
            raise AgreementError(
                f"The rows and columns have the same labels, as in a crosstab. Write df.agree.from_crosstab(). {_OFF}"
            )
    _check_header(profiles, spec)
    if len(index) >= 8 and len(profiles) > 1 and all(profile.low == 0 and profile.is_numeric for profile in profiles):
        _doubt_counts(profiles, spec)


def long_call(profiles: list[Profile]) -> str:
    """The call for long data, with the columns filled in where their names give them away."""

    def guess(suits: Callable[[Hashable], bool]) -> str:
        found = [
            each.name for each in profiles if suits(each.name) and (suits is names.names_ratings or not each.is_unique)
        ]
        return show(found) if len(found) == 1 else "..."

    subject = guess(lambda name: names.names_a_key(name) and not names.names_raters(name))
    return f"df.agree(subject={subject}, rater={guess(names.names_raters)}, rating={guess(names.names_ratings)})"


def _is_long(table: Table, profiles: list[Profile], spec: Spec) -> bool:
    for profile in profiles:
        if (
            names.names_raters(profile.name)
            and not profile.is_unique
            and any(
                names.names_ratings(other.name) or (names.names_a_key(other.name) and not other.is_unique)
                for other in profiles
                if not names.names_raters(other.name)
            )
        ):
            return True
    n_rows = len(table.frame)
    if not (3 <= len(profiles) <= 8 and 8 <= n_rows <= 2 * SAMPLE) or spec.frequency is not None:
        return False
    # Two columns that go through every combination exactly once are a design, not two opinions.
    whole = [profile for profile in profiles if len(profile.values) == n_rows and len(profile.distinct) > 1]
    for a, b in combinations(whole, 2):
        crossed = len(a.distinct) * len(b.distinct) == n_rows and a.distinct != b.distinct
        if crossed and len(set(zip(a.values, b.values, strict=True))) == n_rows:
            return n_rows >= 16 or any(each.values == sorted(each.values, key=each.values.index) for each in (a, b))
    return False


def _check_header(profiles: list[Profile], spec: Spec) -> None:
    """Headers that are ratings mean that the file had none, and that its first subject was lost."""
    headers: list[Hashable] = []
    for profile in profiles:
        if not isinstance(profile.name, str):
            return
        original = _COPY_MARK.sub("", profile.name)
        headers.append(original if original in headers else profile.name)
        key = meaning(headers[-1])
        if not (is_number(key) and profile.is_numeric) and not any(key in each.distinct for each in profiles[:30]):
            return
    advice = (
        f"The column names {show(profile.name for profile in profiles)} look like ratings. If the file has no header, "
        f"read it with pd.read_csv(..., header=None). {_OFF}"
    )
    keys = list(map(meaning, headers))
    low, high = min(profile.low for profile in profiles), max(profile.high for profile in profiles)
    if any(is_number(key) and not 2 * low - high <= key <= 2 * high - low for key in keys):
        return
    if len(set(headers)) < len(headers) and headers != [profile.name for profile in profiles]:
        raise AgreementError(advice)
    numbered = any(keys == list(range(start, start + len(keys))) for start in (0, 1))
    if not numbered and not all(isinstance(key, str) and len(key) == 1 for key in keys):
        spec.doubts.append(advice)


def _doubt_counts(profiles: list[Profile], spec: Spec) -> None:
    total = None
    for row in zip(*(profile.cells for profile in profiles), strict=True):
        if None in row or total not in (None, total := sum(row)):
            return
    if total and total >= 2 and any(len(profile.distinct) > 2 for profile in profiles):
        spec.doubts.append(
            f"Every row adds up to {total:g}, as counts of ratings do. If each column is a category, write "
            f"df.agree.from_counts(). {_OFF}"
        )
