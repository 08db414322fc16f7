"""The ratings as labelled frames in other shapes."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pandas_agreement.encoded.arrays import Array, sum_by
from pandas_agreement.encoded.cells import Sparse
from pandas_agreement.encoded.coincidence import coincidences
from pandas_agreement.encoded.pairs import one_pair
from pandas_agreement.encoded.patterns import count_categories
from pandas_agreement.encoded.study import Study, in_memory
from pandas_agreement.limits import DENSE_TABLE, SQUARE_TABLE
from pandas_agreement.reading.dataset import Dataset, Variable
from pandas_agreement.reading.spec import values_of
from pandas_agreement.results.frame import keyed_frame

_NO_SQUARE = "The coefficients do not need this table. To see it, round or bin the ratings first."


class _Piece(NamedTuple):
    """One variable's rows: their groups, their other keys, and the table itself."""

    group: Array
    keys: Mapping[Hashable, Any]
    body: pd.DataFrame


def wide_frame(dataset: Dataset, expand: bool) -> pd.DataFrame:
    def piece(variable: Variable) -> _Piece:
        study, keys = _subjects(dataset, variable, expand, "to_wide()", len(dataset.raters))
        study.require_raters()
        grid, subject, extra = _grid(study)
        body = pd.DataFrame({place: _labels(variable, study, entry) for place, entry in enumerate(grid)}, copy=False)
        body.columns = dataset.raters.copy()
        return _subject_piece(study, keys, subject, extra, body)

    return _indexed(dataset, piece)


def _grid(study: Study) -> tuple[Array, Array, dict[str, Array]]:
    """Raters × rows with gaps marked; each row's subject; and, with replicates, its turn."""
    cells, subject, gap = study.cells, np.arange(study.n_subjects), -1 if study.scale.is_coded else np.nan
    if not isinstance(cells, Sparse):
        return cells.entry.copy() if cells.count is None else np.where(cells.count, cells.entry, gap), subject, {}
    row, extra = cells.subject, {}
    if study.replicated:
        turn, depth = _turns(cells), np.ones(study.n_subjects, np.intp)
        np.maximum.at(depth, cells.subject, turn + 1)
        start = depth.cumsum() - depth
        row, subject = start[cells.subject] + turn, subject.repeat(depth)
        extra["replicate"] = np.arange(len(subject)) - start[subject] + 1
        _check_table(len(subject) * study.n_raters, "to_wide()")
    grid = np.full((study.n_raters, len(subject)), gap, cells.entry.dtype)
    grid[cells.rater, row] = cells.entry
    return grid, subject, extra


def long_frame(dataset: Dataset, expand: bool) -> pd.DataFrame:
    def piece(variable: Variable) -> _Piece:
        study, keys = _subjects(dataset, variable, expand, "to_long()", None)
        study.require_raters()
        cells = study.cells.listed()
        extra: dict[str, Any] = {"rater": dataset.raters.array[cells.rater]}
        if study.replicated:
            extra["replicate"] = _turns(cells) + 1
        body = pd.DataFrame({"rating": _labels(variable, study, cells.entry)})
        return _subject_piece(study, keys, cells.subject, extra, body)

    keys, body = _joined(dataset, piece)
    return pd.concat([keys.rename(columns={name: f"{name}_" for name in body.columns}), body], axis=1)


def counts_frame(dataset: Dataset, expand: bool) -> pd.DataFrame:
    def piece(variable: Variable) -> _Piece:
        coded = replace(variable, source=variable.source.coded())
        size = coded.source.scale.size
        study, keys = _subjects(dataset, coded, expand, "counts()", size)
        cells = count_categories(study.cells, size)
        assert cells.count is not None
        table = np.zeros((size, study.n_subjects), float if study.replicated else np.int64)
        table[(cells.entry, cells.subject) if isinstance(cells, Sparse) else ...] = cells.count
        body = pd.DataFrame(table.T, columns=_categories(variable, study), copy=False)
        return _subject_piece(study, keys, np.arange(study.n_subjects), {}, body)

    return _indexed(dataset, piece, fill=0)


def crosstab_frame(dataset: Dataset, first: int, second: int) -> pd.DataFrame:
    def piece(variable: Variable) -> _Piece:
        pair = in_memory(one_pair(_squarable(variable, "crosstab()"), first, second).source, "crosstab()")
        size, (a, b) = np.int64(pair.scale.size), pair.cells.entry
        counts = sum_by((pair.subject_group * size + a) * size + b, pair.weight, int(pair.n_groups * size**2))
        counts = counts if variable.source.replicated else counts.round().astype(np.int64)
        return _square(variable, pair, counts, dataset.raters[first])

    return _indexed(dataset, piece, fill=0).rename_axis(columns=[dataset.raters[second]])


def coincidence_frame(dataset: Dataset) -> pd.DataFrame:
    def piece(variable: Variable) -> _Piece:
        study = _squarable(variable, "coincidence()")
        return _square(variable, study, coincidences(study), "category")

    return _indexed(dataset, piece, fill=0)


def _squarable(variable: Variable, task: str) -> Study:
    study = in_memory(variable.patterns, task)
    if not study.scale.is_coded:
        # The first few ratings usually settle it, without sorting them all.
        start = study.take(slice(0, 4 * SQUARE_TABLE.most)).coded()
        SQUARE_TABLE.check(start.scale.size, f"Even a part of {task}", _NO_SQUARE)
    study = study.coded()
    SQUARE_TABLE.check(study.scale.size, task, _NO_SQUARE)
    DENSE_TABLE.check(study.n_groups * study.scale.size**2, task, "Ask for fewer groups at a time.")
    return study


def _square(variable: Variable, study: Study, values: Array, name: Hashable) -> _Piece:
    categories, size = _categories(variable, study), study.scale.size
    body = pd.DataFrame(values.reshape(study.n_groups * size, size), columns=categories, copy=False)
    rows = categories.array[np.tile(np.arange(size), study.n_groups)]
    return _Piece(np.arange(study.n_groups).repeat(size), {name: rows}, body)


def _subjects(
    dataset: Dataset, variable: Variable, expand: bool, task: str, width: int | None
) -> tuple[Study, pd.DataFrame]:
    """The study with a row of keys for each subject. Subjects written out from frequencies are numbered afresh."""
    study = in_memory(variable.source, task)
    times = study.weight if expand else None
    if times is not None:
        size = times.sum() * width if width is not None else times @ np.maximum(study.cells.sizes, 1)
        DENSE_TABLE.check(float(size), task, "Pass expand=False for a column of frequencies instead of repeated rows.")
        study = replace(study.take(np.arange(study.n_subjects).repeat(times.astype(np.intp))), weight=None)
    elif width is not None:
        _check_table(study.n_subjects * width, task)
    if times is not None or dataset.layout == "crosstab":
        return study, pd.DataFrame({"subject": np.arange(study.n_subjects)})
    return study, dataset.rows().subject_keys


def _check_table(size: int, task: str) -> None:
    DENSE_TABLE.check(size, task, "The coefficients do not need this table. Use to_long(), or select fewer subjects.")


def _subject_piece(
    study: Study, keys: pd.DataFrame, subject: Array, extra: Mapping[Any, Any], body: pd.DataFrame
) -> _Piece:
    if study.weight is not None:
        body = body.set_axis(body.columns.astype(object), axis=1)
        body.insert(body.shape[1], "frequency", study.weight[subject].astype(np.int64), allow_duplicates=True)
    named = {f"{name}_" if name in extra else name: values.array[subject] for name, values in keys.items()}
    return _Piece(np.broadcast_to(study.subject_group, study.n_subjects)[subject], {**named, **extra}, body)


def _turns(cells: Sparse) -> Array:
    """Each rating's place among its rater's replicates, from 0."""
    readings = cells.readings()[0]
    return np.asarray(np.arange(cells.n_cells) - readings.starts[readings.subject])


def _categories(variable: Variable, study: Study) -> pd.Index[Any]:
    ordered = getattr(variable.dtype, "ordered", False)
    assert study.scale.labels is not None
    return pd.Index(study.scale.labels, dtype=variable.dtype if ordered else None, tupleize_cols=False)


def _labels(variable: Variable, study: Study, entry: Array) -> Any:
    if study.scale.labels is None:
        return entry
    if isinstance(variable.dtype, pd.CategoricalDtype):
        return pd.Categorical.from_codes(entry, dtype=variable.dtype)
    labels = study.scale.labels
    if labels.dtype == object and all(isinstance(label, str) for label in labels):
        # Inferring the dtype from the few labels spares converting every cell.
        labels = values_of(pd.Series(labels))
    return pd.api.extensions.take(labels, entry.astype(np.intp), allow_fill=True)


def _joined(
    dataset: Dataset, piece: Callable[[Variable], _Piece], fill: int | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The keys and the tables of all variables, one under another. Their scales may differ."""
    pieces = [piece(variable) for variable in dataset.variables]
    keys = [
        keyed_frame(dataset, each.group, np.full(len(each.group), place), each.keys)
        for place, each in enumerate(pieces)
    ]
    if len(pieces) == 1:
        return keys[0], pieces[0].body
    bodies = [each.body for each in pieces]
    if fill is not None:
        columns = pd.Index(list(dict.fromkeys(name for body in bodies for name in body.columns)), tupleize_cols=False)
        _check_table(len(columns) * sum(map(len, bodies)), "Joining the variables' tables")
        bodies = [
            body.set_axis(body.columns.astype(object), axis=1).reindex(columns=columns, fill_value=fill)
            for body in bodies
        ]
    order = np.argsort(np.concatenate([each.group for each in pieces]), kind="stable")
    return _stacked(keys, order), _stacked(bodies, order)


def _stacked(frames: list[pd.DataFrame], order: Array) -> pd.DataFrame:
    return pd.concat([frame for frame in frames if len(frame)] or frames[:1]).take(order).reset_index(drop=True)


def _indexed(dataset: Dataset, piece: Callable[[Variable], _Piece], fill: int | None = None) -> pd.DataFrame:
    keys, body = _joined(dataset, piece, fill)
    body.index = pd.MultiIndex.from_frame(keys) if keys.shape[1] > 1 else pd.Index(keys.iloc[:, 0])
    return body
