"""Size limits for whatever must be quadratic or dense. Past one, a call is refused before it allocates."""

from __future__ import annotations

from dataclasses import dataclass

from pandas_agreement.errors import AgreementError


@dataclass(frozen=True)
class Limit:
    most: int
    unit: str

    def check(self, size: float, task: str, alternative: str) -> None:
        if size > self.most:
            raise AgreementError(
                f"{task} would take {size:,.0f} {self.unit}, and the limit is {self.most:,}. {alternative}"
            )


DENSE_TABLE = Limit(50_000_000, "cells")
SQUARE_TABLE = Limit(5_000, "distinct values")
WEIGHTED_SCALE = Limit(20_000, "distinct values")
CUSTOM_DISTANCE = Limit(2_000, "distinct values")
RATER_PAIRS = Limit(2_000_000, "pairs of raters")
RATING_PAIRS = Limit(2_000_000_000, "pairs of ratings")
RATINGS_BY_LABELS = Limit(200_000_000, "pairs of a rating and another label of its subject")
RANKS_WITHOUT_RATER = Limit(100_000_000, "steps")
SHARED_VALUES = Limit(1_000_000, "distinct values")
