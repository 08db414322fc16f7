"""Signs in a frame that its file was read wrongly, with the `read_csv` argument that mends each."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pandas_agreement.errors import AgreementError, show
from pandas_agreement.reading.factor import factor
from pandas_agreement.reading.labels import is_number, meaning, tidy
from pandas_agreement.reading.names import is_unnamed
from pandas_agreement.reading.spec import Column, Table

_SEPARATORS = {";": '";"', "\t": r'"\t"', "|": '"|"', ",": '","', " ": r'r"\s+"'}
_TOP_ROWS = 12


def misreading(table: Table) -> str | None:
    """What seems to have gone wrong in reading the file, if anything."""
    if not table.names or not all(isinstance(name, str) for name in table.names):
        return None
    named = [str(name) for name in table.names if not is_unnamed(name)]
    if len(named) > 1 and 2 * len(named) > len(table.names):
        return None
    if named and re.fullmatch(r"sep=.?", named[0]):
        return (
            f'The first line, {named[0]!r}, is no header. Read the file with pd.read_csv(..., skiprows=1, sep="...").'
        )
    top = table.frame.head(_TOP_ROWS)
    if len(table.names) == 1:
        lines = [cell for cell in top.iloc[:, 0].tolist() if isinstance(cell, str)]
        for mark, argument in _SEPARATORS.items():
            in_header = mark in str(table.names[0])
            if (in_header and mark in ";\t|") or (
                lines and 2 * sum(mark in line for line in lines) > len(lines) and (in_header or mark != " ")
            ):
                return (
                    f"The frame has the single column {table.names[0]!r}, with {mark!r} between its fields. Read the "
                    f"file with pd.read_csv(..., sep={argument}){'' if in_header else ' and skiprows= for its title'}."
                )
        if isinstance(top.index, pd.RangeIndex) or table.levels:
            return None
        top = top.reset_index(allow_duplicates=True)
    for row in top.to_numpy(object).tolist():
        cells = [cell for cell in map(tidy, row) if cell is not None]
        if len(cells) > max(len(named), 1):
            if all(isinstance(cell, str) and not is_number(meaning(cell)) for cell in cells) and len(set(cells)) == len(
                cells
            ):
                return (
                    f"A title or an empty row was taken as the header, and the column names {show(cells, 4)} "
                    "are in the data. Skip the lines above them with pd.read_csv(..., skiprows=...), or "
                    "pd.read_excel(..., skiprows=...)."
                )
            break
    return None


def refuse_repeated_header(table: Table, columns: Sequence[Column]) -> None:
    """Refuse a row in which each of these columns holds its own name."""
    echoes = np.ones(len(table.frame), bool)
    for column in columns:
        codes, distinct = factor(column.values)
        echoes &= np.array([meaning(value) == meaning(column.name) for value in distinct] + [False]).take(codes)
    if echoes.any():
        name = columns[0].name
        raise AgreementError(
            f"Row {table.row_label(echoes.argmax())!r} repeats the header, as happens when files are joined. Read each "
            f"file on its own and join them with pd.concat, or drop such rows with df[df[{name!r}] != {name!r}]."
        )
