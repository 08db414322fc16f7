"""A coefficient for every pair of raters, as a heatmap."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, Normalize

from pandas_agreement.errors import AgreementError
from pandas_agreement.limits import SQUARE_TABLE
from pandas_agreement.plots.canvas import canvas
from pandas_agreement.plots.heatmap import heatmap, names_fit, side
from pandas_agreement.plots.text import number_text
from pandas_agreement.plots.tidy import in_units, numbers, quantity, require_columns, require_one_row_each


def pairs(result: pd.DataFrame, cmap: str | Colormap | None, title: str, ax: Axes | None) -> Axes:
    require_columns(result, ["rater_a", "rater_b", "coefficient", "estimate"], "cohen_kappa()")
    if in_units(result).any():
        raise AgreementError("A difference depends on which rater comes first. Draw it with plot.forest(result).")
    require_one_row_each(result, ["rater_a", "rater_b"])
    table = _symmetric(result)
    lowest = np.fmin.reduce(numbers(result, "estimate"), initial=0)
    with canvas(ax, side(len(table)), side(len(table)), title) as ax:
        if not names_fit(ax, len(table)):
            order = np.argsort(-table.count().to_numpy(), kind="stable")
            table = table.iloc[order, order]
            ax.set_xlabel(f"{len(table):,} raters, those with most partners first (some are named)")
        heatmap(ax, table, Normalize(lowest, 1), cmap, number_text, quantity(result))
    return ax


def _symmetric(result: pd.DataFrame) -> pd.DataFrame:
    codes, raters = pd.concat([result["rater_a"], result["rater_b"]]).factorize(use_na_sentinel=False)
    SQUARE_TABLE.check(len(raters), "plot.pairs()", "Keep fewer raters with raters=, or use plot.raters().")
    first, second = codes.reshape(2, -1)
    values = np.full((len(raters), len(raters)), np.nan)
    values[first, second] = values[second, first] = numbers(result, "estimate")
    return pd.DataFrame(values, raters, raters)
