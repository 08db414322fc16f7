"""Labels in the right margin, kept apart and tied to their points by thin lines."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from scipy.optimize import isotonic_regression, linear_sum_assignment

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.plots.canvas import room
from pandas_agreement.plots.text import AS_TYPED
from pandas_agreement.plots.theme import Theme, em

_SIZE = 0.9
_LEADING = 1.3
_MARGIN = 1.03


def most_callouts(ax: Axes) -> int:
    """How many one-line labels the margin holds."""
    return int(room(ax)[1] / (_LEADING * _SIZE * em()))


def call_out(ax: Axes, x: Array, y: Array, texts: Sequence[str]) -> None:
    """Name the points. The limits of the Axes must be final."""
    if not len(texts):
        return
    to_axes = ax.transScale + ax.transLimits
    across, wanted = to_axes.transform(np.column_stack([x, y])).T
    order = np.argsort(wanted, kind="stable")
    heights = np.array([text.count("\n") + 1.0 for text in texts])[order]
    heights = heights / max(most_callouts(ax), heights.sum())
    # With the labels' own heights taken out, "no overlap" is "in order", and the nearest such places are isotonic.
    stacked = heights.cumsum() - heights / 2
    places = isotonic_regression(wanted[order] - stacked).x.clip(0, max(1 - heights.sum(), 0)) + stacked
    if np.ptp(heights) == 0:
        # Lines of the least total length never cross.
        order = linear_sum_assignment(np.hypot(_MARGIN - across, places[:, None] - wanted))[1]
    leader = {"arrowstyle": "-", "color": Theme.of(ax).grey(0.45), "linewidth": 0.6, "relpos": (0, 0.5), "shrinkB": 3}
    for each, place in zip(order, places, strict=True):
        ax.annotate(
            texts[each],
            (x[each], y[each]),
            (_MARGIN, place),
            textcoords="axes fraction",
            va="center",
            fontsize=_SIZE * em(),
            arrowprops={**leader, "patchA": None},
            zorder=1.8,
            **AS_TYPED,
        )
