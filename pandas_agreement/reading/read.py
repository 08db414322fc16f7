"""The way in: choose the layout, read it, and voice any doubts as one warning."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from pandas_agreement.errors import AgreementError, warn
from pandas_agreement.reading.dataset import Dataset
from pandas_agreement.reading.long import read_long
from pandas_agreement.reading.misread import misreading
from pandas_agreement.reading.spec import Spec, Table, listed
from pandas_agreement.reading.wide import read_wide

LONG_NAMES = (
    ("subject", "rater", "rating"),
    ("item", "rater", "rating"),
    ("item", "annotator", "label"),
    ("task", "worker", "label"),
)
_LONG_ROLES = ("subject", "rater", "rating")
_RATER_NAMES = {rater for _, rater, _ in LONG_NAMES}


def read_ratings(table: Table, spec: Spec) -> Dataset:
    spec = with_long_roles(table, spec)
    if spec.rater is None and spec.rating is None:
        return read_wide(table, spec)
    if lacking := [role for role in ("subject", "rater") if not listed(getattr(spec, role))]:
        raise AgreementError(
            f"Long data also need {' and '.join(role + '=' for role in lacking)}: write df.agree(subject=..., "
            "rater=..., rating=...). To choose the rater columns of wide data, write raters=[...]."
        )
    return read_long(table, spec)


def read(frame: pd.DataFrame, spec: Spec, layout: Callable[[Table, Spec], Dataset] = read_ratings) -> Dataset:
    """The dataset shares no memory with the frame, except through `Dataset.rows`."""
    dataset = read_quietly(frame, spec, layout)
    voice(spec.doubts)
    return dataset


def voice(doubts: list[str]) -> None:
    if doubts:
        warn(" ".join(dict.fromkeys(doubts)))


def read_quietly(frame: pd.DataFrame, spec: Spec, layout: Callable[[Table, Spec], Dataset]) -> Dataset:
    """Leave the doubts in `spec`, for a caller that may find more."""
    if not isinstance(frame, pd.DataFrame):
        raise AgreementError(f"Ratings must be a pandas DataFrame, not {type(frame).__name__}. Use pd.DataFrame(...).")
    table = Table(frame)
    if not len(frame):
        raise AgreementError("The frame is empty: it has no rows, so there are no ratings to compare.")
    if (spec.raters is None or len(table.names) == 1) and (fault := misreading(table)):
        raise AgreementError(fault)
    with np.errstate(all="ignore"):
        return layout(table, spec)


def with_long_roles(table: Table, spec: Spec) -> Spec:
    """Fill in the roles that columns with the customary names of long data have without being told."""
    spelt = {name.strip().casefold(): name for name in table.levels + table.names if isinstance(name, str)}
    given = {role: getattr(spec, role) for role in _LONG_ROLES if getattr(spec, role) is not None}
    if spec.raters is not None and spec.rater is None and all(name in table for name in listed(spec.raters)):
        return spec
    for names in LONG_NAMES if given or not spelt.keys().isdisjoint(_RATER_NAMES) else ():
        wanted = {role: name for role, name in zip(_LONG_ROLES, names, strict=True) if role not in given}
        # With only the rating unnamed, the rows could as well be findings.
        needed = names if list(wanted) == ["rating"] else wanted.values()
        if all(name in spelt for name in needed):
            return replace(spec, **{role: spelt[name] for role, name in wanted.items()})  # type: ignore[arg-type]
    if not given and len(table.names) == 3 and table.names[1:] == ["rater", "rating"]:
        # What to_long() writes, whatever the subjects are called.
        return replace(spec, subject=[table.names[0]], rater="rater", rating="rating")
    return spec
