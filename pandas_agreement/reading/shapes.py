"""Frames in another layout that would be taken for wide ratings."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable
from itertools import combinations

import numpy as np

from pandas_agreement.errors import AgreementError, show
from pandas_agreement.reading import names
from pandas_agreement.reading.labels import is_number, meaning
from pandas_agreement.reading.profile import Profile
from pandas_agreement.reading.spec import Spec, Table

CHECK_OFF = "Naming raters=[...] switches this check off."
_COPY_MARK = re.compile(r"\.\d+$")
_TOP_ROWS = 600


def check_shape(table: Table, profiles: list[Profile], spec: Spec) -> None:
    if _is_named_long(profiles) or (spec.frequency is None and _design(table, profiles, evident=True)):
        raise AgreementError(
            f"This looks like long data, with a row for each rating, yet every column would count as a rater. Write "
            f"{long_call(table, profiles)}. If it lists patterns of ratings with their counts, pass frequency=. "
            + CHECK_OFF
        )
    if len(table.frame) <= len(profiles) + 2:
        _refuse_crosstab(table, profiles)
    _check_header(profiles, spec)
    refuse_counts(profiles)


def long_call(table: Table, profiles: list[Profile]) -> str:
    """The call for long data, with the columns filled in where their names or their pattern give them away."""

    def only(suits: Callable[[Profile], bool]) -> Profile | None:
        found = list(filter(suits, profiles))
        return found[0] if len(found) == 1 else None

    rater = only(lambda each: names.names_raters(each.name) and not each.is_unique)
    subject = only(lambda each: names.names_a_key(each.name) and not names.names_raters(each.name))
    rating = only(lambda each: names.names_ratings(each.name))
    if len(profiles) == 3 and (pair := _design(table, profiles, evident=False)) and rating not in pair:
        subject, rater = pair[::-1] if rater is pair[0] or subject is pair[1] else pair
        rating = only(lambda each: each not in pair)
    roles = {"subject": subject, "rater": rater, "rating": rating}
    written = [f"{role}={'...' if each is None else repr(each.name)}" for role, each in roles.items()]
    return f"df.agree({', '.join(written)})"


def refuse_counts(profiles: list[Profile], arguments: str = "") -> None:
    """Raters who agree make the totals of the rows vary more than chance would, and counts make them vary less."""
    if len(profiles) < 3 or not all(each.is_numeric and each.low >= 0 and len(each.cells) >= 8 for each in profiles):
        return
    if all(each.low for each in profiles) or not all(each.is_whole and None not in each.cells for each in profiles):
        return
    totals = list(map(sum, zip(*(each.cells for each in profiles), strict=True)))
    if min(totals) < 2:
        return
    table = np.array([each.numbers for each in profiles])
    steady = np.var(totals) <= (len(totals) >= 20) * table.var(1).sum() / 10
    # Raters who always disagree may take turns with the same values, or mirror each other.
    if steady and np.ptp(np.sort(table, 0), 1).any():
        raise AgreementError(
            f"Every row adds up to {'about ' * (min(totals) < max(totals))}{np.median(totals):g}, as counts of ratings "
            f"do. If each column is a category, write df.agree.from_counts({arguments}). {CHECK_OFF}"
        )


def _is_named_long(profiles: list[Profile]) -> bool:
    return any(
        names.names_ratings(other.name) or (names.names_a_key(other.name) and other.repeats)
        for profile in profiles
        if names.names_raters(profile.name) and not profile.is_unique
        for other in profiles
        if not names.names_raters(other.name) and not profile.has_values_of(other)
    )


def _design(table: Table, profiles: list[Profile], evident: bool) -> tuple[Profile, Profile] | None:
    """A subject and a rater column: each repeats its values, yet no combination of the two comes twice."""
    n_rows = min(len(table.frame), _TOP_ROWS)
    if not 3 <= len(profiles) <= 8 or n_rows < (8 if evident else 4):
        return None
    keys = [each for each in profiles if len(each.distinct) > 1 and (each.is_text or each.is_whole)]
    best, most = None, 8.0 if evident else 0.0
    for a, b in combinations(sorted(keys, key=lambda each: -len(each.distinct)), 2):
        # Two raters' few labels meet again within the sample, which spares a look at the frame.
        if a.distinct == b.distinct or len(set(zip(a.cells, b.cells, strict=True))) < len(a.cells):
            continue
        first, second = (each.top_codes(n_rows) for each in (a, b))
        if min(first.min(), second.min()) < 0 or len(np.unique(first * n_rows + second)) < n_rows:
            continue
        # Two or more columns that are alike are the raters of a wide frame whose subjects have two keys.
        if any(c.has_values_of(d) for c, d in combinations([each for each in profiles if each not in (a, b)], 2)):
            continue
        sizes = [np.bincount(first), np.bincount(second)]
        by_chance = float(np.prod([size @ (size - 1) for size in sizes]) / (2 * n_rows * (n_rows - 1)))
        in_blocks = any((np.diff(codes) >= 0).all() for codes in (first, second))
        if len(sizes[0]) * len(sizes[1]) == n_rows and (in_blocks or n_rows >= 16):
            by_chance += 8
        if by_chance > most:
            best, most = (a, b), by_chance
    return best


def _refuse_crosstab(table: Table, profiles: list[Profile]) -> None:
    index, (first, *rest) = table.frame.index, profiles
    if not all(profile.is_whole and profile.low >= 0 for profile in rest):
        return
    # Subjects 1 to 4 may well be rated by raters 1 to 4.
    pivoted = names.names_raters(table.frame.columns.name)
    for labels, name, columns, call in (
        (first.distinct, first.name, rest, f"df.set_index({first.name!r})"),
        (set(map(meaning, index)), index.name, profiles, "df"),
    ):
        headers = {meaning(profile.name) for profile in columns}
        if any(map(is_number, labels)):
            matched = labels == headers and isinstance(name, str) and not names.names_a_key(name) and not pivoted
            matched = matched and not is_number(meaning(name))
        else:
            matched = labels <= headers or headers <= labels
        if matched and min(len(labels), len(headers)) > 1:
            raise AgreementError(
                "The rows and columns have the same labels, as in a crosstab. "
                f"Write {call}.agree.from_crosstab(). {CHECK_OFF}"
            )


def _check_header(profiles: list[Profile], spec: Spec) -> None:
    """Headers that are ratings mean that the file had none, and that its first subject was lost."""
    headers: list[Hashable] = []
    for profile in profiles:
        if not isinstance(profile.name, str):
            return
        if names.is_unnamed(profile.name):
            continue
        original = _COPY_MARK.sub("", profile.name)
        headers.append(original if original in headers else profile.name)
        key = meaning(headers[-1])
        if not (is_number(key) and profile.is_numeric) and not any(key in each.distinct for each in profiles[:30]):
            return
    advice = (
        f"The column names {show(profile.name for profile in profiles)} look like ratings. If the file has no header, "
        f"read it with pd.read_csv(..., header=None). {CHECK_OFF}"
    )
    keys = list(map(meaning, headers))
    low, high = min(profile.low for profile in profiles), max(profile.high for profile in profiles)
    if any(isinstance(key, int | float) and not 2 * low - high <= key <= 2 * high - low for key in keys):
        return
    if len(set(headers)) < len(headers) and not {profile.name for profile in profiles} <= set(headers):
        raise AgreementError(advice)
    numbered = any(keys == list(range(start, start + len(keys))) for start in (0, 1))
    if not numbered and not all(isinstance(key, str) and len(key) == 1 for key in keys):
        spec.doubts.append(advice)
