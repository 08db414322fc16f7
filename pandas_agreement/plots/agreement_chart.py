"""Bangdiwala's agreement chart."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.plots.callouts import call_out, most_callouts
from pandas_agreement.plots.canvas import canvas
from pandas_agreement.plots.square import name_axes, require_counts
from pandas_agreement.plots.text import fitted, label_text, number_text
from pandas_agreement.plots.theme import Theme, em


def agreement_chart(table: pd.DataFrame, partial: bool, title: str, ax: Axes | None) -> Axes:
    require_counts(table)
    counts = table.to_numpy(float)
    heights, widths, total = counts.sum(1), counts.sum(0), counts.sum()
    area = heights * widths
    used = np.flatnonzero(heights + widths)

    with canvas(ax, 26, 26, title) as ax:
        theme = Theme.of(ax)
        layers = [(len(counts), "_margins", {"facecolor": theme.paper, "edgecolor": theme.ink, "linewidth": 0.8})]
        if partial and len(counts) > 2:
            layers.append((1, "Within one step", {"facecolor": theme.tint(0.35), "linewidth": 0}))
        layers.append((0, "Exact agreement", {"facecolor": theme.accent, "linewidth": 0}))
        keys: list[Rectangle] = []
        for reach, name, style in layers:
            (left, width), (bottom, height) = _extents(counts.T, reach), _extents(counts, reach)
            for k in used:
                box = Rectangle((left[k], bottom[k]), width[k], height[k], **style)  # type: ignore[arg-type]
                if reach == len(counts):
                    box.set(fill=False, zorder=2.5)
                ax.add_artist(box)
            if reach < len(counts):
                keys.insert(0, Rectangle((0, 0), 1, 1, label=name, **style))  # type: ignore[arg-type]
        ax.plot([0, total], [0, total], color=theme.ink, linewidth=0.8, linestyle="--", zorder=3)

        ax.set(xlim=(0, total), ylim=(0, total), aspect="equal")
        ax.grid(False)
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
            axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        name_axes(ax, table)
        b = number_text((counts.diagonal() ** 2).sum() / area.sum()) if area.any() else "undefined"
        size = 0.9 * em()
        ax.legend(
            handles=keys,
            title=f"Bangdiwala's B = {b}",
            loc="upper center",
            bbox_to_anchor=(0.5, -0.08 - 0.07 * len(ax.get_xlabel().splitlines())),
            ncols=2,
            frameon=False,
            fontsize=size,
            title_fontsize=size,
        )

        named = used[np.argsort(-(heights + widths)[used], kind="stable")[: most_callouts(ax) * 2 // 3]]
        names = fitted(map(label_text, table.index[named]), 26, min(3, most_callouts(ax) // (2 * len(named) or 1)))
        call_out(ax, widths.cumsum()[named], (heights.cumsum() - heights / 2)[named], names)
    return ax


def _extents(counts: Array, reach: int) -> tuple[Array, Array]:
    """Where, along the rows' cumulative total, each row's cells within `reach` of the diagonal start; and their sum."""
    totals = counts.sum(1)
    before, after = np.tril(counts, -reach - 1).sum(1), np.triu(counts, reach + 1).sum(1)
    return totals.cumsum() - totals + before, totals - before - after
