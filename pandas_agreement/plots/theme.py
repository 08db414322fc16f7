"""Colours and sizes, read from the active theme.

A picture has one hue, the theme's first. All else is told apart by lightness, shape or a label, so colour-blind
readers and greyscale printers lose nothing.
"""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, LinearSegmentedColormap, to_rgb, to_rgba
from matplotlib.font_manager import FontProperties

Colour: TypeAlias = tuple[float, float, float]


class Theme(NamedTuple):
    paper: Colour
    ink: Colour
    accent: Colour

    @classmethod
    def of(cls, ax: Axes) -> Theme:
        ink = to_rgb(mpl.rcParams["text.color"])
        backgrounds = [to_rgba(ax.get_facecolor()), to_rgba(ax.figure.get_facecolor())]
        opposite = mix(ink, (1 - round(_lightness(ink)),) * 3, 1)
        return cls(next((colour[:3] for colour in backgrounds if colour[3]), opposite), ink, to_rgb("C0"))

    def grey(self, strength: float) -> Colour:
        return mix(self.paper, self.ink, strength)

    def tint(self, strength: float) -> Colour:
        return mix(self.paper, self.accent, strength)

    def ramp(self) -> Colormap:
        """Lightness changes evenly along it. It starts off the background, which is left to mean "no value"."""
        deepest = mix(self.accent, (1 - round(_lightness(self.paper)),) * 3, 0.55)
        colours = [self.tint(0.08), self.accent, deepest]
        steps = np.abs(np.diff([_lightness(colour) for colour in colours])) + 1e-3
        return LinearSegmentedColormap.from_list(
            "agreement", list(zip([0, steps[0] / steps.sum(), 1], colours, strict=True))
        )


def mix(start: Any, end: Any, share: float) -> Colour:
    red, green, blue = (1 - share) * np.asarray(start) + share * np.asarray(end)
    return red, green, blue


def readable_on(colour: Any) -> str:
    return "black" if _lightness(colour) > 0.52 else "white"


def em() -> float:
    """The size of a tick label in points. Pictures are measured in it, so that they grow with the theme's type."""
    return FontProperties(size=mpl.rcParams["ytick.labelsize"]).get_size_in_points()


def _lightness(colour: Any) -> float:
    return float(np.dot(colour[:3], (0.299, 0.587, 0.114)))
