"""Estimates and their intervals, one to a line."""

from __future__ import annotations

from collections.abc import Hashable
from itertools import groupby

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.plots.canvas import canvas, open_sides, room
from pandas_agreement.plots.forest_rows import row_names
from pandas_agreement.plots.text import AS_TYPED, SMALLEST, decimals_for, fitted, number_text
from pandas_agreement.plots.theme import Theme, em
from pandas_agreement.plots.tidy import in_units, numbers, quantity, require_columns

_MOST_LINES = 80
_LABEL_WIDTH = 38


def forest(result: pd.DataFrame, label: Hashable | list[Hashable], confidence: float | None, ax: Axes | None) -> Axes:
    require_columns(result, ["coefficient", "estimate"], "summary()")
    names = row_names(result, label)
    lines = _lines(names)
    units = in_units(result)
    on_axis = units if units.all() else ~units
    values = np.array([numbers(result, name) for name in ("estimate", "ci_low", "ci_high")])
    interval = "CI" if confidence is None else f"{100 * confidence:g}% CI"
    has_intervals = not np.isnan(values[1:]).all()

    pitch = 2.7 if any(len(text) > _LABEL_WIDTH for text, _ in lines) else 1.7
    crowded = len(lines) > _MOST_LINES
    with canvas(ax, 32 if crowded else 24, 30 if crowded else pitch * (len(lines) + 0.4)) as ax:
        _value_axis(ax, result[on_axis], values[:, on_axis], bool(units.all()))
        spacing = room(ax)[1] / (len(lines) + 0.4)
        if spacing >= 1.15 * SMALLEST:
            size = min(em(), spacing / 1.15)
            y = _list_rows(ax, lines, size, int(spacing / (1.25 * size)))
            _write_values(
                ax, y, values, units, on_axis, size, f"Estimate [{interval}]" if has_intervals else "Estimate"
            )
            _marks(ax, y[on_axis], values[:, on_axis], size)
        else:
            y = _rank_rows(ax, result[on_axis], values[0, on_axis])
            _marks(ax, y, values[:, on_axis], 0.45 * em(), faint=True)
        ax.tick_params(axis="y", which="both", length=0)
        ax.grid(False, axis="y")
        open_sides(ax, "left", "top", "right")
    return ax


def _lines(names: list[list[str]]) -> list[tuple[str, int | None]]:
    """Each line's text and row. With several keys, the first gives headings, which have no row."""
    rows = range(len(names[0]))
    if len(names) == 1 or len(set(names[0])) == len(rows):
        return [(", ".join(column[row] for column in names), row) for row in rows]
    rank = {heading: place for place, heading in enumerate(dict.fromkeys(names[0]))}
    lines: list[tuple[str, int | None]] = []
    for heading, members in groupby(sorted(rows, key=lambda row: rank[names[0][row]]), names[0].__getitem__):
        lines += [(heading, None), *((", ".join(column[row] for column in names[1:]), row) for row in members)]
    return lines


def _value_axis(ax: Axes, result: pd.DataFrame, values: Array, units: bool) -> None:
    differences = result["coefficient"].astype(str).str.endswith("difference").all()
    ratios = units and not differences and "weighting" in result and (result["weighting"] == "ratio").all()
    known = np.append(values[np.isfinite(values)], [float(ratios), float(ratios or not (units or differences))])
    low, high = known.min(), known.max()
    if not units:
        # The lower limit of an averaged ICC can be −30, which would squeeze every other row into a corner.
        low = max(low, np.fmin.reduce(values[0], initial=-2 if differences else -1))
    pad = 0.04 * (high - low) or 1
    ax.set_xlim(low - pad, high + pad)
    ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    ax.axvline(float(ratios), color=Theme.of(ax).grey(0.55), linewidth=0.8, zorder=1.6)
    ax.set_xlabel(quantity(result), **AS_TYPED)


def _list_rows(ax: Axes, lines: list[tuple[str, int | None]], size: float, depth: int) -> Array:
    texts = fitted((text for text, _ in lines), _LABEL_WIDTH, min(depth, 3))
    ax.set_yticks(range(len(lines)), texts, fontsize=size, **AS_TYPED)
    ax.set_ylim(len(lines) - 0.3, -0.7)
    for tick, (_, row) in zip(ax.get_yticklabels(), lines, strict=True):
        tick.set_fontweight("bold" if row is None else "normal")
    places = {row: place for place, (_, row) in enumerate(lines) if row is not None}
    return np.array([places[row] for row in range(len(places))])


def _rank_rows(ax: Axes, result: pd.DataFrame, estimate: Array) -> Array:
    """Too many rows to name: a block for each coefficient, sorted by estimate."""
    block, names = pd.factorize(np.array(row_names(result, "coefficient")[0]))
    order, gap = np.lexsort((-estimate, block)), 0.04 * len(block)
    y = np.empty(len(block))
    y[order] = np.arange(len(block)) + gap * block[order]
    ax.set_yticks([y[block == each].mean() for each in range(len(names))], names, **AS_TYPED)
    if len(names) == 1:
        ax.set_yticks([])
    ax.set_ylim(y.max() + gap, -gap)
    undefined = int(np.isnan(estimate).sum())
    ax.set_ylabel(f"{len(block):,} estimates, sorted" + f" ({undefined:,} undefined)" * (undefined > 0))
    return y


def _marks(ax: Axes, y: Array, values: Array, size: float, faint: bool = False) -> None:
    theme, (left, right), (estimate, low, high) = Theme.of(ax), ax.get_xlim(), values
    colour, width = (theme.tint(0.4), 0.6) if faint else (theme.accent, 0.17 * size)
    many = len(y) > 2_000
    ax.hlines(y, low.clip(left, right), high.clip(left, right), color=colour, linewidth=width, rasterized=many)
    ax.plot(estimate, y, "o", color=theme.accent, markersize=0.6 * size, markeredgewidth=0, zorder=3, rasterized=many)
    for marker, edge, beyond in (("<", left, low < left), (">", right, high > right)):
        if beyond.any():
            ax.plot(np.full(beyond.sum(), edge), y[beyond], marker, color=colour, markersize=0.5 * size, clip_on=False)


def _write_values(ax: Axes, y: Array, values: Array, units: Array, on_axis: Array, size: float, heading: str) -> None:
    decimals = np.where(units, decimals_for(values[0, units]), 2)
    column = {"xytext": (0.6 * size, 0), "textcoords": "offset points", "fontsize": size, **AS_TYPED}
    ax.annotate(heading, (1, 1), xycoords="axes fraction", va="bottom", fontweight="bold", **column)
    across = ax.get_yaxis_transform()
    for place, row, digits, drawn in zip(y, values.T, decimals, on_axis, strict=True):
        estimate, low, high = (number_text(value, digits) for value in row)
        text = "undefined" if np.isnan(row[0]) else estimate + f" [{low}, {high}]" * (not np.isnan(row[1:]).any())
        ax.annotate(text, (1, place), xycoords=across, va="center_baseline", **column)
        if not drawn:
            style = {"fontsize": 0.9 * size, "fontstyle": "italic", "color": Theme.of(ax).grey(0.7)}
            ax.text(0.98, place, "in the ratings' units", transform=across, ha="right", va="center_baseline", **style)  # type: ignore[arg-type]
