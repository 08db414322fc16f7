"""Frames with a row for each subject, for each cell of a rater's confusion matrix, or for each of the user's rows."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.batches import group_order
from pandas_agreement.encoded.study import in_memory
from pandas_agreement.errors import AgreementError, show
from pandas_agreement.reading.dataset import Dataset, Rows, Variable
from pandas_agreement.results.frame import name_taken, stacked_frame
from pandas_agreement.results.labels import as_written
from pandas_agreement.statistics.cleaning.consensus import Verdict
from pandas_agreement.statistics.cleaning.dawid_skene import Confusions


def subject_frame(dataset: Dataset, columns: Sequence[Callable[[Array | slice], Mapping[str, Any]]]) -> pd.DataFrame:
    """Each variable's per-subject columns, which it gives in the order asked for, behind the subjects' keys."""
    study = in_memory(dataset.variables[0].source, "A table of subjects")
    order = group_order(study)
    tables = [in_order(order) for in_order in columns]
    keys = {name: column.array[order] for name, column in dataset.rows().subject_keys.items()}
    if taken := [name for name in keys if name in tables[0]]:
        raise name_taken(taken[0])
    group = np.zeros(study.n_subjects, np.intp)
    if study.group is not None:
        group = np.arange(study.n_groups).repeat(np.bincount(study.group, minlength=study.n_groups))
    return stacked_frame(
        dataset, [(group, np.full(len(group), place), {**keys, **table}) for place, table in enumerate(tables)]
    )


def confusion_frame(dataset: Dataset, tables: Sequence[Confusions]) -> pd.DataFrame:
    pieces = []
    for place, (variable, table) in enumerate(zip(dataset.variables, tables, strict=True)):
        columns = {
            "rater": dataset.raters.array[table.rater],
            "true_label": as_written(dataset, variable, table.labels, table.truth),
            "given_label": as_written(dataset, variable, table.labels, table.given),
            "probability": table.probability,
            "count": table.count,
            "prevalence": table.prevalence,
        }
        pieces.append((table.group, np.full(len(table.group), place), columns))
    return stacked_frame(dataset, pieces)


def verdict_columns(dataset: Dataset, variable: Variable, verdict: Verdict) -> dict[str, Any]:
    answer, labels = verdict.answer, verdict.labels
    answer = answer if labels is None else as_written(dataset, variable, labels, answer)
    return {"consensus": answer, "confidence": verdict.confidence, "tied": verdict.tied}


def annotated(dataset: Dataset, rows: Rows, tables: Sequence[Mapping[str, Any]], prefix: str) -> pd.DataFrame:
    """A copy of the user's frame with each variable's per-row columns added."""
    added: dict[Hashable, Any] = {}
    for variable, table in zip(dataset.variables, tables, strict=True):
        start = f"{prefix}{variable.name}_" if dataset.lists_variables else prefix
        added.update({start + name: values for name, values in table.items()})
    if taken := [name for name in added if name in rows.frame.columns]:
        raise AgreementError(
            f"annotate() never overwrites a column, and the frame already has {show(taken)}. "
            'Drop or rename yours, or name the new ones apart with annotate(prefix="new_").'
        )
    # This copies the data only where pandas has no copy-on-write.
    frame = rows.frame.assign()
    for name, values in added.items():
        # Stating the dtype keeps labels that are objects from being inferred as something else.
        frame[name] = pd.Series(values, frame.index, values.dtype, copy=False)
    return frame
