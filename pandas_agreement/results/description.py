"""The ratings as they were understood: `describe()` and the repr."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from pandas_agreement.encoded.arrays import run_starts
from pandas_agreement.encoded.census import Census
from pandas_agreement.encoded.scale import Scale
from pandas_agreement.encoded.study import Study, in_memory
from pandas_agreement.errors import show
from pandas_agreement.reading.dataset import Dataset, Variable
from pandas_agreement.results.frame import keyed_frame

_SHOWN = 8


def description_frame(dataset: Dataset) -> pd.DataFrame:
    tables = [_facts(dataset, variable) for variable in dataset.variables]
    n_groups = dataset.variables[0].source.n_groups
    columns = {
        name: np.stack([np.broadcast_to(table[name], n_groups) for table in tables], 1).ravel() for name in tables[0]
    }
    return keyed_frame(dataset, *np.divmod(np.arange(n_groups * len(tables)), len(tables)), columns)


def outline(dataset: Dataset) -> str:
    """A few lines on the size of the study, its raters, groups and scales."""
    census = [Census.of(variable.patterns) for variable in dataset.variables]
    first = dataset.variables[0].source
    sizes = [_number(census[0].n_subjects.sum(), "subject")]
    lines = {}
    if len(dataset.raters):
        sizes.append(_number(len(dataset.raters), "rater"))
        lines["raters"] = show(dataset.raters)
    sizes.append(_number(sum(each.n_ratings.sum() for each in census), "rating"))
    if any(variable.source.replicated for variable in dataset.variables):
        sizes[-1] += " (some replicated)"
    if (cluster := getattr(first, "cluster", None)) is not None:
        sizes.append(_number(cluster.max(initial=-1) + 1, "cluster"))
    if dataset.groups:
        lines["by"] = f"{show(dataset.groups)} ({_number(first.n_groups, 'group')})"
    for variable in dataset.variables[:_SHOWN]:
        lines[f"scale of {variable.name!r}" if dataset.lists_variables else "scale"] = _scale(variable.source.scale)
    if len(dataset.variables) > _SHOWN:
        lines["and"] = _number(len(dataset.variables) - _SHOWN, "more variable")
    head = f"Ratings ({dataset.layout}): {', '.join(sizes)}"
    return "\n".join([head, *(f"  {name + ':':7} {text}" for name, text in lines.items())])


def _facts(dataset: Dataset, variable: Variable) -> dict[str, Any]:
    study = in_memory(variable.patterns, "describe()")
    census, sizes, scale = Census.of(study), study.cells.sizes, study.scale
    fewest = census.most_ratings.copy()
    np.minimum.at(fewest, np.broadcast_to(study.subject_group, sizes.shape), sizes)
    with np.errstate(all="ignore"):
        mean = census.n_ratings / census.n_subjects
        missing = 1 - mean / census.n_raters
    return {
        "layout": dataset.layout,
        "n_subjects": census.n_subjects.round().astype(np.int64),
        "n_raters": census.n_raters.round().astype(np.int64),
        "n_ratings": census.n_ratings.round().astype(np.int64),
        "min_ratings": fewest.astype(np.int64),
        "mean_ratings": mean,
        "max_ratings": census.most_ratings.astype(np.int64),
        "n_unpaired": study.sum(sizes < 2).round().astype(np.int64),
        "share_missing": missing,
        "level": scale.level or "undeclared",
        "ordered": scale.is_ordered,
        "n_categories": scale.size if scale.is_coded else _n_values(study),
        "categories": _points(scale),
    }


def _n_values(study: Study) -> int:
    entry, count = study.cells.entry, study.cells.count
    return int(run_starts(np.sort(entry if count is None else entry[count > 0], axis=None)).sum())


def _scale(scale: Scale) -> str:
    level = scale.level or "level undeclared"
    if not scale.is_coded:
        return f"{level}, {_points(scale)}"
    return f"{level}, {scale.size:,} {'category' if scale.size == 1 else 'categories'}: {_points(scale)}"


def _points(scale: Scale) -> str:
    if scale.labels is None:
        return "measured values"
    shown = [show([label]) for label in scale.labels[:_SHOWN]]
    if scale.size > _SHOWN:
        shown[-2:] = ["...", show(scale.labels[-1:])]
    ascending = scale.positions is not None and (np.diff(scale.positions) > 0).all()
    return (" < " if ascending else ", ").join(shown)


def _number(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"
