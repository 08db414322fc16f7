"""Totals and ids that were left in a table of counts."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.errors import AgreementError, show
from pandas_agreement.reading.labels import is_number, meaning
from pandas_agreement.reading.names import is_total, names_a_key
from pandas_agreement.reading.numbers import sample
from pandas_agreement.reading.spec import Roles, Spec, Table

_DECLARE = "If it is a category, list the scale in categories=[...]."


def refuse_summary_row(table: Table, roles: Roles) -> None:
    """Refuse a last row that is labelled as a total or a mean."""
    label = roles.subject[0].values[-1] if roles.subject else table.frame.index[-1]
    if len(table.frame) > 2 and is_total(label[0] if isinstance(label, tuple) else label, or_mean=True):
        raise AgreementError(
            f"The last row, {label!r}, holds totals or means, and is no subject. Leave it out with df.iloc[:-1]."
        )


def refuse_count_extras(table: Table, roles: Roles, names: list[Hashable], counts: Array, spec: Spec) -> None:
    """`counts` is categories × subjects."""
    refuse_summary_row(table, roles)
    if counts.shape[1] > 3 and _is_sum_of_rest(counts.T, -1):
        raise AgreementError("The last row is the total of the others, and no subject. Leave it out with df.iloc[:-1].")
    if spec.categories is not None or len(names) < 3:
        return
    some = counts[:, sample(range(counts.shape[1]), 256)].astype(float)
    per_subject = some.sum(0)
    for place, name in enumerate(names):
        own, rest = some[place], per_subject - some[place]
        if (own == rest).all() and (is_total(name) or (place in (0, len(names) - 1) and _is_evident(some, place))):
            raise AgreementError(
                f"Column {name!r} is the total of the others. Leave it out with df.drop(columns={name!r}). {_DECLARE}"
            )
        if len(own) < 3 or len(set(own)) < len(own):
            continue
        # Without an id the ratings per subject vary less, whereas without a category they vary more.
        spoils = rest.std() < per_subject.std() / 2 and len(own) >= 6 and (np.diff(own) > 0).all()
        if spoils or (names_a_key(name) and rest.std() < per_subject.std()):
            raise AgreementError(
                f"Column {name!r} seems to name the subjects, not to count ratings. Write "
                f"df.agree.from_counts(subject={name!r}). {_DECLARE}"
            )


def refuse_crosstab_totals(labels: list[Any], names: list[Hashable], counts: Array, spec: Spec) -> None:
    if spec.categories is not None and not any(map(is_total, {*labels, *names} - set(spec.categories))):
        return
    counts = np.nan_to_num(counts)
    axes = [(labels, counts), (names, counts.T)]
    found = [
        label
        for axis, cells in axes
        for place, label in enumerate(axis)
        # "All" may be a category, as in none/some/all, so its sums must bear it out.
        if is_total(label) and (meaning(label) != "all" or (len(axis) > 2 and _holds_totals(cells, axis, label)))
    ]
    if not found:
        last = [len(axis) > 2 and _is_sum_of_rest(cells, -1) for axis, cells in axes]
        keys = [set(map(meaning, axis)) for axis, _ in axes]
        for side, (axis, cells) in enumerate(axes):
            foreign = meaning(axis[-1]) not in keys[1 - side] if axis else False
            if last[side] and (all(last) or foreign) and _is_evident(cells, -1):
                found.append(axis[-1])
    if found:
        raise AgreementError(
            f"The crosstab includes its totals, under {show(dict.fromkeys(found))}. Leave them out, for example with "
            f"df.iloc[:-1, :-1], or by calling pd.crosstab without margins=True. {_DECLARE}"
        )


def refuse_labels_among_counts(labels: Sequence[Any], names: list[Hashable], first: Array) -> None:
    """Refuse a crosstab whose first column holds the row labels, which is easy to miss when they are numbers."""
    headers = set(map(meaning, names[1:]))
    if not is_number(meaning(names[0])) and meaning(names[0]) not in map(meaning, labels) and set(first) <= headers:
        raise AgreementError(
            f"Column {names[0]!r} holds the first rater's categories, not counts. Make it the index, with "
            f"df.set_index({names[0]!r}) or pd.read_csv(..., index_col=0)."
        )


def _holds_totals(cells: Array, axis: list[Any], label: Any) -> bool:
    chosen = np.array([other == label for other in axis])
    return bool((cells[chosen].sum(0) == cells[~chosen].sum(0)).all())


def _is_sum_of_rest(rows: Array, place: int) -> bool:
    if rows[place].sum() < np.count_nonzero(rows[:64].any(1)) - 1 or rows[place].sum() <= rows[0].sum():
        return False
    return bool((rows.sum(0, float) == 2.0 * rows[place]).all() and np.count_nonzero(rows.any(1)) > 2)


def _is_evident(rows: Array, place: int) -> bool:
    """Whether a match of sums is too good for chance, as it is not in a handful of ratings."""
    return bool(rows[place].sum() >= 10 and np.count_nonzero(rows.any(1)) > 2 and rows.shape[1] > 1)
