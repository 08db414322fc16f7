"""What happens when a method needs ratings that are missing. By default they propagate to Krippendorff's alpha."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias, get_args

import pandas as pd

from pandas_agreement.analysis.parts import Prepare, report, sources, subject_part, subject_parts
from pandas_agreement.encoded.census import Census, Need, rated_at_least
from pandas_agreement.encoded.patterns import tally
from pandas_agreement.errors import AgreementError, require_choice, warn
from pandas_agreement.inference.infer import Make
from pandas_agreement.reading.dataset import Dataset
from pandas_agreement.results.frame import Part

Missing: TypeAlias = Literal["alpha", "available", "drop", "raise"]

_NEEDS = {"equal": "equally many ratings of every subject", "crossed": "every rater on every subject"}


@dataclass(frozen=True)
class GapPolicy:
    """A method's need, and the user's choice of what to do where it is not met."""

    method: str
    need: Need
    missing: Missing

    def report(
        self,
        dataset: Dataset,
        make: Make,
        alpha: Make,
        options: Mapping[str, Any],
        prepare: Prepare | None = None,
        least_available: int = 2,
    ) -> pd.DataFrame:
        """Estimate with `make`, or with `alpha` where the policy says so."""
        parts, to_alpha = self.parts(dataset, prepare, least_available)
        result = report(dataset, parts, alpha if to_alpha else make, options)
        if to_alpha:
            self.announce(parts)
        return result

    def parts(self, dataset: Dataset, prepare: Prepare | None, least_available: int = 2) -> tuple[list[Part], bool]:
        """The parts to estimate on, and whether they go to alpha. That is decided once for all groups and variables."""
        require_choice("missing", self.missing, get_args(Missing))
        if self.missing == "available":
            return list(subject_parts(dataset, prepare, least_available)), False
        wholes = sources(dataset)
        kept = [rated_at_least(source, 2) for source in wholes]
        censuses = [Census.of(source) for source in kept]
        gaps = round(sum(census.gaps(self.need).sum() for census in censuses))
        count = "1 rating is" if gaps == 1 else f"{gaps:,} ratings are"
        cause = f"{self.method} needs {_NEEDS[self.need]}, and {count} missing"
        if gaps and self.missing == "raise":
            raise AgreementError(
                f'{cause}. Use missing="alpha" for Krippendorff\'s alpha on all ratings, '
                'missing="available" to generalise over the gaps, or missing="drop" for complete subjects only.'
            )
        if gaps and self.missing == "drop":
            kept = [rated_at_least(s, census.required(self.need)) for s, census in zip(kept, censuses, strict=True)]
            censuses = [Census.of(source) for source in kept]
        to_alpha = bool(gaps) and self.missing == "alpha"
        parts = [
            subject_part(variable, whole, source, census, tally if to_alpha else prepare)
            for variable, (whole, source, census) in enumerate(zip(wholes, kept, censuses, strict=True))
        ]
        if to_alpha:
            note = f"{cause}, so this is Krippendorff's alpha on all ratings"
            parts = [replace(part, note=note, stands_in=True) for part in parts]
        return parts, to_alpha

    @staticmethod
    def announce(parts: list[Part]) -> None:
        warn(f'{parts[0].note}. Pass missing="available", "drop" or "raise" to choose otherwise.')
