"""What the ratings mean: their labels, order, spacing and level of measurement."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.errors import AgreementError, require_choice, show

Level: TypeAlias = Literal["nominal", "ordinal", "interval", "ratio"]
LEVELS: tuple[Level, ...] = get_args(Level)


@dataclass(frozen=True, eq=False)
class Scale:
    """A scale is either coded (ratings are places in `labels`) or measured (ratings are the numbers themselves)."""

    labels: Array | None
    """The categories in the scale's order, unused ones included. None for a measured scale."""
    positions: Array | None
    """Each label's value, or its place from 1 for ordered text. None for unordered text and a measured scale."""
    level: Level | None
    """None where many whole numbers could be codes or measurements."""

    @property
    def is_coded(self) -> bool:
        return self.labels is not None

    @property
    def is_ordered(self) -> bool:
        return self.labels is None or self.positions is not None or len(self.labels) == 0

    @property
    def size(self) -> int:
        """The number of categories; 0 for a measured scale."""
        return 0 if self.labels is None else len(self.labels)

    def require_order(self, purpose: str) -> None:
        if not self.is_ordered and self.labels is not None:
            raise AgreementError(
                f"{purpose} needs ordered ratings, and the order of {show(self.labels)} is not known. List them from "
                "lowest to highest in df.agree(categories=[...]), or use an ordered Categorical."
            )

    def resolve_level(self, asked: Level | None = None) -> Level:
        """The level that a method should use: the one asked for, or else the scale's own."""
        level = self.level if asked is None else asked
        if level is None:
            raise AgreementError(
                "The ratings are whole numbers with many distinct values, so they could be codes or measurements. "
                'Say which, with df.agree(level="nominal") for codes or df.agree(level="interval") for measurements.'
            )
        require_choice("level", level, LEVELS)
        if level != "nominal":
            self.require_order(f"The {level} level")
        return level
