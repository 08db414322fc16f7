"""Refuse a frame in which columns would be taken for raters and are none, and word the call to write instead."""

from __future__ import annotations

from collections.abc import Hashable

from pandas_agreement.errors import AgreementError, show
from pandas_agreement.reading.labels import meaning
from pandas_agreement.reading.names import hint
from pandas_agreement.reading.profile import Profile
from pandas_agreement.reading.shapes import CHECK_OFF, check_shape, long_call, refuse_counts
from pandas_agreement.reading.spec import Column, Spec, Table
from pandas_agreement.reading.suspects import ID, MANY, Verdict, by_name, by_values, strangers

_MOST_COMPARED = 30
_STRANGER = Verdict("something else, or labels spelt another way, as no other rater uses any of its values", "by")


def check_raters(table: Table, columns: list[Column], spec: Spec, absent: set[Hashable]) -> None:
    profiles = [profile for column in columns if (profile := Profile(column, absent)).values]
    if len(profiles) < 2:
        return
    check_shape(table, profiles, spec)
    if _are_plainly_alike(profiles):
        return
    # Values on a declared scale are ratings, however unlike the others they are.
    scale = set(map(meaning, spec.categories or []))
    verdicts: dict[Profile, Verdict] = {}
    for judge in (by_name, by_values):
        rest = [profile for profile in profiles if profile not in verdicts]
        for profile in rest:
            others = [other for other in rest[-_MOST_COMPARED:] if other is not profile]
            if others and (judge is by_name or not profile.distinct <= scale) and (verdict := judge(profile, others)):
                verdicts[profile] = verdict
    rest = [profile for profile in profiles if profile not in verdicts]
    if not scale and rest and all(profile.is_text and not profile.has_commas for profile in rest):
        apart, evident = strangers(rest)
        if evident:
            verdicts |= dict.fromkeys(apart, _STRANGER)
        elif apart:
            spec.doubts.append(
                f"Column {show(each.name for each in apart)} shares no label with the other raters (it holds "
                f"{show(apart[0].values, 1)}). Name the raters with df.agree(raters=[...]) to leave it out or to "
                "confirm it, and recode it if it spells the labels another way."
            )
    if verdicts:
        raise _refusal(table, {each: verdicts[each] for each in profiles if each in verdicts}, profiles, spec)


def _are_plainly_alike(profiles: list[Profile]) -> bool:
    """The usual case, settled at once: no telling name, and the same few values all round."""
    first = profiles[0].distinct
    return len(first) <= MANY and all(each.distinct == first and hint(each.name) is None for each in profiles)


def _refusal(table: Table, verdicts: dict[Profile, Verdict], profiles: list[Profile], spec: Spec) -> AgreementError:
    raters = [profile for profile in profiles if profile not in verdicts]
    keywords: dict[str, Hashable] = {}
    for profile, (_, keyword) in verdicts.items():
        suits = {"subject": profile.is_unique, "by": profile.repeats, "frequency": profile.is_whole}
        if keyword and suits[keyword] and getattr(spec, keyword) is None:
            keywords.setdefault(keyword, profile.name)
    refuse_counts(raters, "".join(f"subject={name!r}" for role, name in keywords.items() if role == "subject"))
    found = ", and ".join(f"{each.name!r} looks like {verdict.what}" for each, verdict in list(verdicts.items())[:5])
    start = f"Every column would count as a rater, but {found}."
    long = f"If each row is one rating, write {long_call(table, profiles)}."
    if not _hang_together(raters):
        return AgreementError(f"{start} {long} If each rater has a column, write df.agree(raters=[...]).")
    by = keywords.pop("by", None)
    written = [f"{keyword}={name!r}" for keyword, name in keywords.items()]
    if len(keywords) < len(verdicts):
        written.append(f"raters=[{show((each.name for each in raters), 12)}]")
    call = f"df.agree({', '.join(written)}){'' if by is None else f', adding by={by!r} for a result for each group'}."
    if any(verdict == ID and each.repeats for each, verdict in verdicts.items()):
        return AgreementError(f"{start} {long} If each rater has a column, write {call}")
    return AgreementError(f"{start} Write {call} {CHECK_OFF}")


def _hang_together(raters: list[Profile]) -> bool:
    """Whether what is left can be offered as the raters. Naming them would switch off any further check."""
    if len(raters) != 2:
        return len(raters) > 2
    a, b = raters
    if a.is_numeric and b.is_numeric:
        return a.has_values_of(b) or a.follows(b) or (a.has_range_of(b) and not (a.is_sorted or b.is_sorted))
    return not a.distinct.isdisjoint(b.distinct)
