"""A square table of shaded cells, with as much text as fits."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, Normalize

from pandas_agreement.plots.canvas import open_sides, room
from pandas_agreement.plots.text import AS_TYPED, LETTER, SMALLEST, fitted, label_text
from pandas_agreement.plots.theme import Theme, em, readable_on

_MOST_TICKS = 25


def side(n: int) -> float:
    """The side in ems of a new heatmap with n rows."""
    return float(np.clip(3.4 * n, 16, 42))


def names_fit(ax: Axes, n: int) -> bool:
    return min(room(ax)) / n >= 1.15 * SMALLEST


def heatmap(
    ax: Axes, table: pd.DataFrame, norm: Normalize, cmap: str | Colormap | None, text: Callable[[float], str], unit: str
) -> None:
    """Missing cells are left blank."""
    theme, values, n = Theme.of(ax), table.to_numpy(float), len(table)
    image = ax.imshow(values, cmap or theme.ramp(), norm, aspect="equal", origin="upper", interpolation="nearest")
    ax.grid(False, which="both")
    ax.minorticks_off()
    ax.tick_params(length=0, pad=0.4 * em())
    open_sides(ax, "left", "right", "top", "bottom")
    cell = min(room(ax)) / n
    if names_fit(ax, n):
        edges = np.arange(1, n) - 0.5
        for rule in (ax.hlines, ax.vlines):
            rule(edges, -0.5, n - 0.5, color=theme.paper, linewidth=min(1.5, cell / 20))
        texts = {place: text(value) for place, value in np.ndenumerate(values) if value == value}
        size = min(em(), 0.88 * cell / (LETTER * max(map(len, texts.values()), default=1)), cell / 1.5)
        for (row, column), each in texts.items() if size >= SMALLEST else ():
            colour = readable_on(image.cmap(norm(values[row, column])))
            ax.text(column, row, each, ha="center", va="center_baseline", fontsize=size, color=colour, **AS_TYPED)
    _name_rows_and_columns(ax, table.index, cell)

    bar = ax.figure.colorbar(image, cax=ax.inset_axes((1.04, 0, 0.04, 1)))
    bar.set_label(unit, **AS_TYPED)
    bar.outline.set_visible(False)


def _name_rows_and_columns(ax: Axes, labels: pd.Index[Any], cell: float) -> None:
    n = len(labels)
    step = 1 if names_fit(ax, n) else int(np.ceil(n / np.clip(n * cell / (1.5 * em()), 1, _MOST_TICKS)))
    places, space = np.arange(0, n, step), cell * step
    names, size = [label_text(label) for label in labels[places]], min(em(), space / 1.15)
    style = {"fontsize": size, **AS_TYPED}
    ax.set_yticks(places, fitted(names, 24, min(3, int(space / (1.3 * size)))), **style)
    across = int(0.95 * space / (LETTER * size))
    if all(len(name) <= 2 * across and all(len(word) <= across for word in name.split()) for name in names):
        ax.set_xticks(places, fitted(names, max(across, 1), 3), **style)
    else:
        slanted = space >= 1.7 * size
        names = fitted(names, 24, min(3, int(space / (1.8 * size))))
        angle, anchor = (45, "top") if slanted else (90, "center")
        ax.set_xticks(places, names, ha="right", va=anchor, rotation=angle, rotation_mode="anchor", **style)
