"""Two raters' differences against their means, with the limits of agreement."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, StrMethodFormatter

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.errors import AgreementError
from pandas_agreement.plots.callouts import call_out
from pandas_agreement.plots.canvas import canvas, open_sides
from pandas_agreement.plots.text import AS_TYPED, coefficient_name, decimals_for, fitted, label_text, number_text
from pandas_agreement.plots.theme import Theme, em
from pandas_agreement.plots.tidy import numbers

_MOST_VECTOR_POINTS = 5_000


def bland_altman(wide: pd.DataFrame, result: pd.DataFrame, title: str, ax: Axes | None) -> Axes:
    """`wide` has the two raters' columns, and a third if its rows have frequencies."""
    table = wide.dropna().to_numpy(float)
    if not len(table):
        raise AgreementError("The two raters have no subject in common. Name two who do.")
    (a, b), ratio = table.T[:2], result["weighting"].iloc[0] == "ratio"
    x, y = (np.sqrt(a * b), a / b) if ratio else ((a + b) / 2, a - b)
    weight = table[:, 2] if table.shape[1] > 2 else np.ones(len(table))
    estimate, low, high = (numbers(result, name) for name in ("estimate", "ci_low", "ci_high"))
    drawn = np.flatnonzero(np.isfinite(estimate))

    with canvas(ax, 34, 25, title) as ax:
        theme = Theme.of(ax)
        ax.axhline(float(ratio), color=theme.grey(0.45), linewidth=0.8, linestyle=":", zorder=1.6)
        _points(ax, x, y, weight)
        for row in drawn:
            ax.axhline(estimate[row], color=theme.ink, linewidth=1.1, linestyle="--" if row else "-", zorder=3)
        ax.update_datalim([(x[0], limit) for limit in (*low, *high) if np.isfinite(limit)])
        if ratio:
            ax.set_yscale("log")
        ax.margins(y=0.06)
        bottom, top = ax.set_ylim(ax.get_ylim())
        for row in np.flatnonzero(~np.isnan(low + 0 * estimate) & ~np.isnan(high)):
            ax.axhspan(max(low[row], bottom), min(high[row], top), color=theme.ink, alpha=0.09, linewidth=0, zorder=1)
        if ratio:
            ax.yaxis.set_major_locator(MaxNLocator(7) if top < 6 * bottom else LogLocator(subs=(1, 2, 5)))
            ax.yaxis.set_minor_locator(NullLocator())
            ax.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))

        first, second = fitted(map(label_text, wide.columns[:2]), 36, 1)
        gap = "\n" if len(first + second) > 34 else " "
        ax.set_xlabel(f"{'Geometric mean' if ratio else 'Mean'} of {first}{gap}and {second}", **AS_TYPED)
        ax.set_ylabel(f"{first}{gap}{'/' if ratio else '−'} {second}", **AS_TYPED)
        ax.grid(False)
        open_sides(ax, "top", "right")
        decimals = max(decimals_for(estimate - ratio) - ratio, 2 * ratio)
        names = result["coefficient"].tolist()
        texts = [f"{coefficient_name(names[row])}\n{number_text(estimate[row], decimals)}" for row in drawn]
        call_out(ax, np.full(len(drawn), ax.get_xlim()[1]), estimate[drawn], texts)
    return ax


def _points(ax: Axes, x: Array, y: Array, weight: Array) -> None:
    """Points that coincide become one larger point, and crowded points fade so that their density shows."""
    counts = pd.Series(weight).groupby([x, y], sort=False).sum()
    count, n = counts.to_numpy(), len(counts)
    unit = (em() * float(np.clip(1.3 * n**-0.2, 0.14, 0.55))) ** 2
    scale = min(unit, (2.2 * em()) ** 2 / count.max())
    points = ax.scatter(
        counts.index.get_level_values(0),
        counts.index.get_level_values(1),
        np.maximum(scale * count, min(unit, (0.2 * em()) ** 2)),
        color=Theme.of(ax).accent,
        alpha=float(np.clip(2.4 * n**-0.22, 0.15, 0.85)),
        linewidths=0,
        rasterized=n > _MOST_VECTOR_POINTS,
        zorder=2,
    )
    if count.max() > 3:
        keys = np.unique(np.geomspace(count.min(), count.max(), 3).round())
        style = {"color": points.get_facecolor()[0], "linewidths": 0}
        handles = [ax.scatter([], [], max(scale * key, (0.2 * em()) ** 2), **style) for key in keys]  # type: ignore[arg-type]
        ax.margins(x=0.08)
        ax.legend(
            handles,
            [f"{key:,.0f}" for key in keys],
            title="Pairs of ratings",
            loc="upper center",
            bbox_to_anchor=(0.5, -0.16),
            ncols=3,
            frameon=False,
            fontsize=0.9 * em(),
            title_fontsize=0.9 * em(),
        )
