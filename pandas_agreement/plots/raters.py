"""Each rater's agreement against their number of ratings."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter
from scipy import special

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.errors import AgreementError
from pandas_agreement.plots.callouts import call_out, most_callouts
from pandas_agreement.plots.canvas import canvas, open_sides
from pandas_agreement.plots.text import AS_TYPED, fitted, label_text, number_text
from pandas_agreement.plots.theme import Theme, em
from pandas_agreement.plots.tidy import numbers, quantity, require_columns, require_one_row_each

_MOST_NAMES = 12
_LEAST_GAP = 0.1
"""With enough ratings everyone differs from the median, so an outlier must also be this far from it."""


def raters(result: pd.DataFrame, title: str, ax: Axes | None) -> Axes:
    require_columns(result, ["rater", "coefficient", "estimate", "n_subjects", "n_dropped"], "rater_stats()")
    require_one_row_each(result, ["rater"])
    rated = numbers(result, "n_subjects") + numbers(result, "n_dropped")
    defined = np.isfinite(numbers(result, "estimate"))
    if not defined.any():
        raise AgreementError("No rater's agreement is defined. The note column of rater_stats() says why.")
    undrawn, result, x = int((~defined & (rated > 0)).sum()), result[defined], rated[defined]
    y, low, high = (numbers(result, name) for name in ("estimate", "ci_low", "ci_high"))
    median = float(np.median(y))
    distance = _outlying(y, low, high, median)
    outlier = distance > 0

    with canvas(ax, 34, 25, title) as ax:
        theme, area = Theme.of(ax), (em() * (0.6 if len(y) < 100 else 0.42)) ** 2
        ax.axhline(0, color=theme.grey(0.35), linewidth=0.8, zorder=1.5)
        ax.axhline(median, color=theme.grey(0.7), linewidth=1, linestyle="--", label=f"Median, {number_text(median)}")
        opacity = 0.85 if len(y) < 100 else 0.45
        ax.scatter(x[~outlier], y[~outlier], area, color=theme.accent, alpha=opacity, linewidths=0, zorder=2)
        for marker, side, name in (("^", y > median, "Clearly above"), ("v", y < median, "Clearly below")):
            if (chosen := outlier & side).any():
                style = {"color": theme.ink, "edgecolors": theme.paper, "linewidths": 0.4, "zorder": 3}
                ax.scatter(x[chosen], y[chosen], (0.65 * em()) ** 2, marker=marker, label=name, **style)  # type: ignore[arg-type]
        _count_axis(ax, x, undrawn)
        name = quantity(result).replace("Rater agreement", "Agreement with the other raters")
        ax.set_ylabel(name, **AS_TYPED)
        open_sides(ax, "top", "right")
        ax.margins(y=0.08)
        # Headroom for the legend.
        bottom, top = ax.get_ylim()
        ax.set_ylim(bottom, top + 0.08 * (top - bottom))
        ax.legend(loc="upper left", ncols=3, frameon=False, fontsize=0.9 * em(), handletextpad=0.3, columnspacing=1)

        most = min(_MOST_NAMES, most_callouts(ax))
        named = np.argsort(-distance, kind="stable")[: len(y) if len(y) <= most else min(most, outlier.sum())]
        call_out(ax, x[named], y[named], fitted(map(label_text, result["rater"].iloc[named]), 30, 1))
    return ax


def _outlying(estimate: Array, low: Array, high: Array, median: float) -> Array:
    """How far each outlier's interval stays from the median; 0 for the other raters.

    Intervals are stretched by Bonferroni's rule first, or one in twenty of a crowd of equals would be named.
    """
    stretch = special.ndtri(0.025 / len(estimate)) / special.ndtri(0.025)
    gap = np.abs(estimate - median)
    beyond = gap - stretch * np.where(estimate < median, high - estimate, estimate - low)
    return np.where((gap >= _LEAST_GAP) & (beyond > 0), beyond, 0)


def _count_axis(ax: Axes, counts: Array, undrawn: int) -> None:
    if counts.max() > 20 * counts.min():
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(LogLocator(subs=(1,) if counts.max() > 500 * counts.min() else (1, 3)))
        ax.xaxis.set_minor_formatter(NullFormatter())
        ax.autoscale_view()
    else:
        ax.set_xlim(0, 1.15 * counts.max())
        ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=True))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    left_out = f" ({undrawn:,} {'rater' if undrawn == 1 else 'raters'} without an estimate not shown)"
    ax.set_xlabel("Number of ratings" + left_out * (undrawn > 0))
