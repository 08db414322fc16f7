"""What the pictures of a crosstab and of a coincidence matrix have in common."""

from __future__ import annotations

import pandas as pd
from matplotlib.axes import Axes

from pandas_agreement.errors import AgreementError
from pandas_agreement.plots.canvas import room
from pandas_agreement.plots.text import AS_TYPED, fitted, label_text
from pandas_agreement.plots.theme import em


def require_counts(table: pd.DataFrame) -> None:
    if not table.to_numpy().any():
        raise AgreementError("No subject has two ratings to compare here. Pick raters or a group that share subjects.")


def counted(table: pd.DataFrame) -> str:
    return "Coincidences" if _is_pooled(table) else "Subjects"


def name_axes(ax: Axes, table: pd.DataFrame) -> None:
    """Rows run along the y axis."""
    names = [label_text(axis.name) for axis in table.axes]
    names = ["One rating", "Another rating of the same subject"] if _is_pooled(table) else names
    rows, columns = fitted(names, max(20, int(1.6 * min(room(ax)) / em())), 3)
    ax.set_ylabel(rows, **AS_TYPED)
    ax.set_xlabel(columns, **AS_TYPED)


def _is_pooled(table: pd.DataFrame) -> bool:
    return table.columns.name is None
