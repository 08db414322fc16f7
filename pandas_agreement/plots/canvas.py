"""The Axes to draw on, and the room that it has."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

from pandas_agreement.plots.text import AS_TYPED, wrapped
from pandas_agreement.plots.theme import em

_MARGIN = 0.08


@contextmanager
def canvas(ax: Axes | None, width: float, height: float, title: str = "") -> Iterator[Axes]:
    """The caller's Axes, or else a new one of this size in ems, whose figure then grows to hold the labels."""
    figure = None
    if ax is None:
        figure = plt.figure(figsize=(width * em() / 72, height * em() / 72), layout="none")
        figure.subplots_adjust(0, 0, 1, 1)
        ax = figure.add_subplot()
    if title:
        ax.set_title(wrapped(title, max(20, int(1.5 * room(ax)[0] / em()))), **AS_TYPED)
    yield ax
    if figure is not None:
        inner, outer = figure.get_size_inches().copy(), figure.get_tightbbox().padded(_MARGIN)
        figure.set_size_inches(outer.width, outer.height)
        figure.subplots_adjust(*(-outer.p0 / outer.size), *((inner - outer.p0) / outer.size))
        # Makes room for whatever the caller adds, such as a title.
        figure.set_layout_engine("constrained", w_pad=_MARGIN, h_pad=_MARGIN)


def room(ax: Axes) -> tuple[float, float]:
    """The width and height of the Axes in points."""
    box, points = ax.get_window_extent(), 72 / ax.figure.dpi
    return box.width * points, box.height * points


def open_sides(ax: Axes, *sides: str) -> None:
    for side in sides:
        ax.spines[side].set_visible(False)
