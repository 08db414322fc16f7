"""The evidence that a column is no rater: its name, and how its values sit among those of the other columns."""

from __future__ import annotations

from collections.abc import Hashable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pandas_agreement.reading.names import Hint, hint, is_total, words
from pandas_agreement.reading.profile import Profile

# Fewer values than this show no pattern that chance would not.
SOME, ENOUGH = 6, 10
MANY = 20


class Verdict(NamedTuple):
    what: str
    keyword: str | None = None
    """The keyword of `df.agree` that would give the column its role."""


ID = Verdict("an id", "subject")
GROUP = Verdict("a grouping", "by")
_BY_ROLE = {
    "id": ID,
    "group": GROUP,
    "remark": Verdict("a date or a comment"),
    "frequency": Verdict("a frequency", "frequency"),
    "summary": Verdict("a summary of the others"),
}


def by_name(column: Profile, others: list[Profile]) -> Verdict | None:
    if (named := hint(column.name)) is None or any(_is_sibling(column, named, other) for other in others):
        return None
    others = [other for other in others if hint(other.name) is None] or others
    return _BY_ROLE[named.role] if named.certain or _bears_out(column, named, others) else None


def by_values(column: Profile, others: list[Profile]) -> Verdict | None:
    if column.is_dates and not all(other.is_dates for other in others):
        return Verdict("a date")
    if column.is_numeric:
        return _numbers_verdict(column, others)
    if column.has_commas:
        return None
    n, numeric = len(column.values), [other for other in others if other.is_numeric]
    if column.is_text and len(numeric) >= 2 and (2 * len(numeric) > len(others) or column.share_outside(others) == 1):
        return ID if column.is_unique and n > 2 and not column.is_prose else Verdict("text beside numeric ratings")
    if column.share_outside(others) < 0.75 or not any(other.repeats or n < SOME for other in others):
        return None
    if column.is_prose and n > 1 and not any(other.is_prose for other in others) and any(o.repeats for o in others):
        return Verdict("a comment")
    if column.is_unique and (n >= SOME or (n > 2 and column.is_numbered and not any(o.is_numbered for o in others))):
        return ID
    return None


def strangers(profiles: list[Profile]) -> tuple[list[Profile], bool]:
    """The text columns that share no label with the largest camp of them, and whether that is beyond chance."""
    camps: list[tuple[set[Hashable], list[Profile]]] = []
    for profile in profiles:
        joined = [camp for camp in camps if not camp[0].isdisjoint(profile.distinct)]
        camps = [camp for camp in camps if camp not in joined]
        camps.append((profile.distinct.union(*(c[0] for c in joined)), [*(p for c in joined for p in c[1]), profile]))
    labels, members = max(camps, key=lambda camp: (len(camp[1]), -len(camp[0])))
    rest = [profile for profile in profiles if profile not in members]
    if not rest or 2 * len(labels) > max(len(profile.values) for profile in members):
        return [], False
    # One constant label may be a rater's own, and so may the few labels of a rater who hardly took part.
    least = SOME if len(members) > 1 else ENOUGH
    evident = [each for each in rest if len(each.values) >= least and len(each.distinct) > 1 and len(labels) > 1]
    return evident or [each for each in rest if len(each.values) >= SOME], bool(evident)


def _is_sibling(column: Profile, named: Hint, other: Profile) -> bool:
    """Such as ann_site and ben_site, where the site is what was rated."""
    mine, theirs = words(column.name), words(other.name)
    if len(mine) < 2 or len(theirs) < 2 or mine[-1] != theirs[-1] or hint(mine[0]) or hint(theirs[0]):
        return False
    return not column.is_prose and (column.share_outside([other]) < 0.5 or column.follows(other) or column.is_dates)


def _bears_out(column: Profile, named: Hint, others: list[Profile]) -> bool:
    """Whether the values agree with a name that a rater could have too."""
    if named.role == "summary":
        return column.is_numeric and len(others) > 1 and (is_total(column.name, True) or _sums_up(column, others))
    outside = column.share_outside(others) > 0.5
    if not column.is_numeric:
        return outside
    if named.role == "id" and column.is_counter and not all(other.distinct == column.distinct for other in others):
        return True
    if any(map(column.follows, others)) and (named.role == "group" or any(map(column.has_range_of, others))):
        return False
    if named.role == "group":
        return outside or (column.is_whole and len(column.distinct) > 1 and not any(map(column.has_values_of, others)))
    if named.role == "id" and column.is_rising and len(column.values) >= ENOUGH:
        return not any(map(column.is_ranked_like, others))
    return outside and not (named.role == "id" and any(map(column.follows, others)) and not column.is_sorted)


def _sums_up(column: Profile, others: list[Profile]) -> bool:
    if not all(other.is_numeric for other in others):
        return False
    table = np.array([other.numbers for other in others])
    full = ~np.isnan(table.sum(0) + column.numbers)
    own, table = column.numbers[full], table[:, full]
    return len(own) > 2 and any(np.abs(own - each).max() <= 0.051 for each in (table.sum(0), table.mean(0)))


def _numbers_verdict(column: Profile, others: list[Profile]) -> Verdict | None:
    numeric = [other for other in others if other.is_numeric]
    n, n_distinct = len(column.values), len(column.distinct)
    texts = [other for other in others if other.is_text and not other.has_commas]
    if not numeric:
        labels = [other.distinct for other in texts]
        shared = len(set().union(*labels)) < sum(map(len, labels))
        if len(texts) < len(others) or not (shared or (column.is_unique and n >= SOME)):
            return None
        return ID if column.is_unique else Verdict("numbers beside text ratings")
    if n < 3 or (column.has_values_of(numeric[0]) and not column.is_counter):
        return None
    outside = column.share_outside(numeric)
    if column.is_counter and n >= SOME:
        return ID if _counts_rows(column, numeric, outside) else None
    if outside <= 0.5 or any(map(column.has_range_of, numeric)) or (n >= SOME and any(map(column.follows, numeric))):
        return None
    unlike = ID if column.is_whole and (column.is_unique or column.is_sorted) else Verdict("something else")
    coarse = [other for other in numeric if 1 < len(other.distinct) <= min(n_distinct / 2, MANY)]
    if coarse and column.is_whole and n_distinct > MANY and (len(coarse) > 1 or unlike is ID):
        return unlike
    if len(numeric) < 2 or any(map(column.follows, numeric)):
        return None
    if len(coarse) > 1 and (n_distinct > MANY or (unlike is ID and n >= ENOUGH and n_distinct >= SOME)):
        return unlike
    # No strict or lenient rater is off by an order of magnitude.
    largest = max(max(other.high, -other.low) for other in numeric)
    if float(np.median(column.values)) > max(5 * largest, MANY) and (n >= SOME or column.is_whole):
        return unlike
    fine = all(len(other.distinct) >= ENOUGH and other.low > 2 * column.high for other in numeric)
    return GROUP if fine and column.is_whole and 1 < n_distinct <= 5 else None


def _counts_rows(column: Profile, others: list[Profile], outside: float) -> bool:
    """Whether 1, 2, 3, ... numbers the rows. It may also be a ranking, or readings, that the rows are sorted by."""
    if any(map(column.is_ranked_like, others)):
        return False
    followed = [other for other in others if column.follows(other)]
    if any(column.has_range_of(other) and not other.repeats for other in followed):
        return False
    if len(followed) == len(others) and any(other.is_counter for other in others):
        return False
    if len(column.values) < ENOUGH:
        return outside >= 0.5 and (not followed or (len(others) > 1 and all(other.repeats for other in others)))
    return not followed or all(o.repeats for o in others) or any(a.has_range_of(b) for a, b in pairwise(others))
