"""A crosstab or coincidence matrix as a heatmap."""

from __future__ import annotations

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, PowerNorm
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from pandas_agreement.plots.canvas import canvas
from pandas_agreement.plots.heatmap import heatmap, side
from pandas_agreement.plots.square import counted, name_axes, require_counts
from pandas_agreement.plots.text import number_text


def confusion(table: pd.DataFrame, normalize: bool, cmap: str | Colormap | None, title: str, ax: Axes | None) -> Axes:
    require_counts(table)
    shown = table.div(table.sum(axis=1), axis=0) if normalize else table
    largest = 1.0 if normalize else float(table.to_numpy().max())
    decimals = int(largest < 100 and not (table % 1 < 1e-9).all(axis=None))

    def text(value: float) -> str:
        written = f"{value:.0%}" if normalize else number_text(value, decimals if value else 0)
        # A disagreement that happened should not read as none.
        return written.replace("0", "<1") if value and written in ("0", "0%") else written

    with canvas(ax, side(len(table)), side(len(table)), title) as ax:
        # On a linear scale the diagonal would wash out the disagreements, which are the point.
        heatmap(ax, shown, PowerNorm(0.5, 0, largest), cmap, text, "Share of row" if normalize else counted(table))
        bar = ax.images[-1].colorbar
        assert bar is not None
        bar.locator = MaxNLocator(5, steps=[1, 2, 5, 10], integer=not normalize)
        bar.formatter = PercentFormatter(1, 0) if normalize else StrMethodFormatter("{x:,.10g}")
        name_axes(ax, table)
    return ax
