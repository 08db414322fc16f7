"""Choose the coefficients that suit each variable's design, and gather them in one frame."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pandas_agreement.analysis.parts import sources
from pandas_agreement.encoded.census import Census, rated_at_least
from pandas_agreement.encoded.scale import Level
from pandas_agreement.encoded.study import Source
from pandas_agreement.errors import AgreementError, require_choice
from pandas_agreement.inference.infer import join_notes
from pandas_agreement.inference.options import SHARED_INTERVALS
from pandas_agreement.reading.dataset import Dataset
from pandas_agreement.reading.labels import is_number
from pandas_agreement.results.cautions import cautions

_FINDINGS = "no rating column was named, so each row is taken as a reported finding"
_EXTRA_ROWS = ["sem_consistency", "mdc"]


class Design(NamedTuple):
    level: Level
    paired: bool
    crossed: bool
    """Whether every rater is named and rated every subject."""
    equal: bool
    """Whether every subject has equally many ratings."""
    replicated: bool

    @classmethod
    def of(cls, source: Source) -> Design:
        census = Census.of(source)
        crossed = source.n_raters > 0 and not census.gaps("crossed").any()
        level = source.scale.resolve_level()
        return cls(level, source.n_raters == 2, crossed, not census.gaps("equal").any(), source.replicated)

    def methods(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """The methods to call beside alpha, with their keywords. None of them has gaps to hand on to alpha."""
        if self.level in ("interval", "ratio"):
            if self.crossed:
                yield from (("icc", {"form": "A,1"}), ("icc", {"form": "C,1"}), ("measurement_error", {}))
            elif self.equal:
                yield "icc", {"form": "1,1"}
            if self.paired:
                yield from (("lin_ccc", {}), ("pearson", {}), ("bland_altman", {}))
            return
        weights = {"weights": "quadratic"} if self.level == "ordinal" else {}
        yield "percent_agreement", {}
        if self.equal:
            yield "cohen_kappa" if self.paired else "fleiss_kappa", weights
        if self.crossed and not self.paired:
            yield "conger_kappa", weights
        yield "gwet_ac1", weights
        if self.level == "ordinal" and self.paired:
            yield "spearman", {}
        elif self.level == "ordinal" and self.crossed and not self.replicated:
            yield "kendall_w", {}

    def remarks(self, source: Source) -> Iterator[str]:
        if not self.equal:
            family = "the ICC" if self.level in ("interval", "ratio") else "kappa"
            yield f"subjects have unequal numbers of ratings, so alpha takes the place of {family}"
        if self.replicated:
            yield "results are for a single reading, and intra_rater() compares the replicates"
        labels = source.scale.labels
        if self.level == "nominal" and labels is not None and len(labels) > 2 and all(map(is_number, labels.tolist())):
            yield 'the numbers are taken as unordered codes, so pass level="ordinal" if they are grades'


def summarise(dataset: Dataset, on: Callable[[Dataset], Any], options: Mapping[str, Any]) -> pd.DataFrame:
    require_choice("ci", options.get("ci", "auto"), SHARED_INTERVALS)
    if dataset.layout == "findings":
        result: pd.DataFrame = on(dataset).free_response_kappa(**options)
        return result.assign(note=join_notes(_FINDINGS, result["note"].to_numpy(object)))
    with np.errstate(all="ignore"):
        results = [_of_variable(replace(dataset, variables=(each,)), on, options) for each in dataset.variables]
    return pd.concat(results).sort_index(kind="stable", ignore_index=True)


def _of_variable(dataset: Dataset, on: Callable[[Dataset], Any], options: Mapping[str, Any]) -> pd.DataFrame:
    """One variable's rows, indexed by their group."""
    source, methods = rated_at_least(sources(dataset)[0], 2), on(dataset)
    design = Design.of(source)
    tables, remarks = [methods.krippendorff_alpha(**options)], list(design.remarks(source))
    for name, keywords in design.methods():
        try:
            tables.append(getattr(methods, name)(**keywords, **options))
        except AgreementError as refusal:
            remarks.append(f"{name} was left out: {refusal}")
    group = np.concatenate([np.arange(source.n_groups).repeat(len(t) // max(source.n_groups, 1)) for t in tables])
    result: pd.DataFrame = pd.concat(tables, join="inner").loc[:, :"note"].set_axis(group)
    result = result[~result["coefficient"].isin(_EXTRA_ROWS)]
    general = np.where(result["coefficient"] == "krippendorff_alpha", "; ".join(remarks), "")
    notes = join_notes(result["note"].to_numpy(object), cautions(result, source, dataset.raters))
    return result.assign(note=join_notes(notes, general))
