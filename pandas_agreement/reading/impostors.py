"""Columns that would be taken for raters and are none. What is evident is refused; what is likely is doubted."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from pandas_agreement.errors import AgreementError, show
from pandas_agreement.reading import names
from pandas_agreement.reading.profile import Profile
from pandas_agreement.reading.shapes import check_shape, long_call
from pandas_agreement.reading.spec import Column, Spec, Table

# Fewer values than this show no pattern that chance would not.
_ENOUGH = 10
_MANY = 20
_MOST_COMPARED = 30


class _Verdict(NamedTuple):
    what: str
    keyword: str | None = None


_ID = _Verdict("an id", "subject")
_GROUP = _Verdict("a grouping", "by")


def check_raters(table: Table, columns: list[Column], spec: Spec, absent: set[Hashable]) -> None:
    profiles = [profile for column in columns if (profile := Profile(column, absent)).values]
    if len(profiles) < 2:
        return
    check_shape(table, profiles, spec)
    if _are_plainly_alike(profiles):
        return
    verdicts: dict[Profile, _Verdict] = {}
    for judge in (_by_name, _by_values):
        rest = [profile for profile in profiles if profile not in verdicts]
        for profile in rest:
            others = [other for other in rest[-_MOST_COMPARED:] if other is not profile]
            if others and (verdict := judge(profile, others)):
                verdicts[profile] = verdict
    if verdicts:
        raise _refusal(verdicts, profiles, spec)
    if spec.categories is None:
        _doubt_strangers(profiles, spec)


def _are_plainly_alike(profiles: list[Profile]) -> bool:
    """The usual case, settled at once: no telling name, and the same few values all round."""
    first = profiles[0].distinct
    return len(first) <= _MANY and all(each.distinct == first and not names.is_telling(each.name) for each in profiles)


def _by_name(column: Profile, others: list[Profile]) -> _Verdict | None:
    name = column.name
    if not names.is_telling(name):
        return None
    if not all(names.is_telling(other.name) for other in others) or names.names_an_id(name):
        if names.names_a_group(name):
            return _GROUP
        if names.names_remarks(name):
            return _Verdict("a date or a comment")
    # Ids of what the raters chose, as in ann_label_id and ben_label_id, are ratings.
    if names.names_an_id(name) and not any(
        names.names_an_id(o.name) and column.share_outside([o]) < 0.5 for o in others
    ):
        return _ID
    others = [other for other in others if not names.is_telling(other.name)] or others
    outside = column.share_outside(others)
    if names.names_a_key(name):
        counts_rows = column.is_rising and column.high - column.low == len(column.values) - 1 and len(column.values) > 2
        if counts_rows and not all(other.distinct == column.distinct for other in others):
            return _ID
        if (column.is_rising and len(column.values) >= _ENOUGH and not _is_backed(column, others)) or (
            outside > 0.5 and (column.is_text or (column.is_whole and not any(map(column.follows, others))))
        ):
            return _ID
    if names.is_total(name, or_mean=True) and column.is_numeric and len(others) > 1:
        return _Verdict("a summary of the others")
    if outside > 0.5 and names.names_frequencies(name) and column.is_whole and not _is_backed(column, others):
        return _Verdict("a frequency", "frequency")
    if outside > 0.5 and names.names_a_covariate(name):
        return _GROUP
    return None


def _by_values(column: Profile, others: list[Profile]) -> _Verdict | None:
    n = len(column.values)
    if column.is_dates and not all(other.is_dates for other in others):
        return _Verdict("a date")
    if column.is_numeric:
        return _numbers_verdict(column, others)
    if not column.is_text or any(not column.distinct.isdisjoint(other.distinct) for other in others):
        return _second_vocabulary(column, others)
    if sum(other.is_numeric for other in others) >= 2 and not _have_commas([column]):
        return _ID if column.is_unique and n > 2 else _Verdict("text beside numeric ratings")
    if column.is_prose and not all(other.is_prose for other in others) and n > 2:
        return _Verdict("a comment")
    repeating = [other for other in others if 2 * len(other.distinct) <= len(other.values)]
    if column.is_unique and n >= 6 and repeating and not _have_commas([column]):
        return _ID
    if n >= _ENOUGH and len(column.distinct) > 1 and _share_labels(others):
        return _Verdict("something else, as no rater uses any of its values", "by")
    return None


def _numbers_verdict(column: Profile, others: list[Profile]) -> _Verdict | None:
    numeric = [other for other in others if other.is_numeric]
    n = len(column.values)
    if not numeric:
        if _have_commas(others) or not (_share_labels(others) or (column.is_unique and n >= 6)):
            return None
        return _ID if column.is_unique else _Verdict("numbers beside text ratings")
    if n < _ENOUGH or len(column.distinct) < _ENOUGH:
        return None
    if column.is_rising:
        steps = {later - earlier for earlier, later in zip(column.values, column.values[1:], strict=False)}
        # A sample of a counter rises evenly too. Rankings and sorted readings are backed by the other raters.
        if (len(steps) == 1 or column.share_outside(numeric) > 0.5) and not any(
            (column.follows(other) and 2 * len(other.distinct) > len(other.values))
            or (other.is_whole and column.has_range_of(other))
            for other in numeric
        ):
            return _ID
    coarse = [other for other in numeric if 1 < len(other.distinct) <= min(len(column.distinct) / 2, _MANY)]
    many = len(column.distinct) > _MANY or (column.is_unique and column.is_whole and len(coarse) > 1)
    if many and coarse and column.share_outside(coarse) > 0.5 and not _is_backed(column, numeric):
        return _ID if column.is_whole else _Verdict("a measurement of something else")
    return None


def _second_vocabulary(column: Profile, others: list[Profile]) -> _Verdict | None:
    """Text columns that agree with each other, such as the two systems compared, beside more columns of numbers."""
    n_numeric = sum(other.is_numeric for other in others)
    if column.is_text and 2 * n_numeric > len(others) + 1 and not _have_commas([column]):
        return _Verdict("text beside numeric ratings")
    return None


def _is_backed(column: Profile, others: list[Profile]) -> bool:
    return any(column.has_range_of(other) or column.follows(other) for other in others)


def _share_labels(columns: list[Profile]) -> bool:
    texts = [column.distinct for column in columns if column.is_text]
    return len(set().union(*texts)) < sum(map(len, texts))


def _have_commas(columns: list[Profile]) -> bool:
    """Decimal commas have a refusal of their own."""
    return any(str(value).replace(",", "").lstrip("-").isdigit() for column in columns for value in column.distinct)


def _doubt_strangers(profiles: list[Profile], spec: Spec) -> None:
    """Text columns fall into camps that share no label."""
    if not all(profile.is_text for profile in profiles):
        return
    camps: list[tuple[set[Hashable], list[Profile]]] = []
    for profile in profiles:
        joined = [camp for camp in camps if not camp[0].isdisjoint(profile.distinct)]
        camps = [camp for camp in camps if camp not in joined]
        camps.append((profile.distinct.union(*(c[0] for c in joined)), [*(p for c in joined for p in c[1]), profile]))
    strangers = [profile for _, members in sorted(camps, key=lambda camp: len(camp[1]))[:-1] for profile in members]
    if strangers and max(len(profile.values) for profile in profiles) >= 6:
        spec.doubts.append(
            f"Column {show(each.name for each in strangers)} shares no label with the other raters (it holds "
            f"{show(strangers[0].values, 1)}). Name the raters with df.agree(raters=[...]) to leave it out or to "
            "confirm it, and recode it if it spells the labels another way."
        )


def _refusal(verdicts: dict[Profile, _Verdict], profiles: list[Profile], spec: Spec) -> AgreementError:
    raters = [profile.name for profile in profiles if profile not in verdicts]
    keywords: dict[str, Hashable] = {}
    for profile, (_, keyword) in verdicts.items():
        if keyword and getattr(spec, keyword) is None and (keyword != "subject" or profile.is_unique):
            keywords.setdefault(keyword, profile.name)
    written = [f"{keyword}={name!r}" for keyword, name in keywords.items()]
    if len(keywords) < len(verdicts):
        written.append(f"raters=[{show(raters, 12) if len(raters) > 1 else '...'}]")
    found = ", and ".join(f"{each.name!r} looks like {verdict.what}" for each, verdict in list(verdicts.items())[:5])
    repeats = any(verdict == _ID and not each.is_unique for each, verdict in verdicts.items())
    return AgreementError(
        f"Every column would count as a rater, but {found}. Write df.agree({', '.join(written)}). "
        + (f"If each row is one rating, write {long_call(profiles)}. " if repeats or len(raters) < 2 else "")
        + "Naming raters=[...] switches this check off."
    )
