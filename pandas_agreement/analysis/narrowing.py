"""Narrow a dataset to what one picture can show: one group, one rating column, two raters."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_scalar

from pandas_agreement.analysis.parts import named_pair, require_full_ratings, require_named_raters
from pandas_agreement.encoded.study import in_memory
from pandas_agreement.errors import AgreementError, show, unknown
from pandas_agreement.reading.dataset import Dataset


def one_panel(dataset: Dataset, group: Hashable, variable: Hashable) -> tuple[Dataset, str]:
    """The ratings of one group and rating column, whose results have no keys for either; and a title naming them."""
    names: list[str] = []
    if dataset.lists_variables or variable is not None:
        place = _place("variable", variable, [each.name for each in dataset.variables])
        names.append(str(dataset.variables[place].name))
        dataset = replace(dataset, variables=(dataset.variables[place],), lists_variables=False)
    if dataset.groups:
        keys = list(zip(*dataset.groups.values(), strict=True))
        place = _place("group", group, keys if len(dataset.groups) > 1 else [key[0] for key in keys])
        names += [f"{name}: {values[place]}" for name, values in dataset.groups.items()]
        dataset = _one_group(dataset, place)
    elif group is not None:
        raise AgreementError("group= picks a value of the by column, and there is none. Write df.agree(by=...) first.")
    return dataset, ", ".join(names)


def pair_as_numbers(dataset: Dataset, a: Hashable, b: Hashable) -> Dataset:
    """Two raters' ratings of the only rating column, with ordered text turned into its positions."""
    require_full_ratings(dataset)
    pair = named_pair(require_named_raters(dataset), a, b)
    if pair is None:
        raise AgreementError(
            f"This picture is of two raters. Name them, as in plot.bland_altman({show(dataset.raters[:2])})."
        )
    (variable,) = dataset.variables
    variable.source.scale.require_order("bland_altman")
    study = in_memory(variable.source, "plot.bland_altman()").with_raters(np.array(pair))
    numbers = replace(variable, source=study.with_values(study.values()), dtype=None)
    return replace(dataset, variables=(numbers,), raters=dataset.raters.take(list(pair)))


def _place(what: str, wanted: Hashable, choices: Sequence[Any]) -> int:
    if wanted is None:
        if len(choices) == 1:
            return 0
        raise AgreementError(
            f"This picture shows one {what} at a time. Pick one of {show(choices)} with {what}=, "
            "and pass ax= to draw several side by side. plot.forest() shows them all."
        )
    comparable = [_comparable(choice) for choice in choices]
    if _comparable(wanted) not in comparable:
        raise unknown(what, wanted, choices)
    return comparable.index(_comparable(wanted))


def _comparable(key: Any) -> tuple[Any, ...]:
    """Every kind of missing key names the same group."""
    parts: Sequence[Hashable] = key if isinstance(key, tuple | list) else [key]
    return tuple(None if is_scalar(part) and pd.isna(part) else part for part in parts)


def _one_group(dataset: Dataset, place: int) -> Dataset:
    (variable,) = dataset.variables
    study = in_memory(variable.source, "A picture of one group")
    members = np.flatnonzero(np.broadcast_to(study.subject_group, study.n_subjects) == place)
    source = replace(study.take(members), group=None, n_groups=1)
    return replace(
        dataset,
        variables=(replace(variable, source=source, gold=None),),
        groups={},
        rows=lambda: replace(dataset.rows(), subject_keys=dataset.rows().subject_keys.iloc[members]),
    )
