"""Differences in agreement: between panels, between groups, and between a candidate and a panel."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pandas_agreement.analysis.contrast import between_groups, between_panels
from pandas_agreement.analysis.parts import rater_places, report, sources, subject_part
from pandas_agreement.analysis.weighting import Weighting, Weights, coded
from pandas_agreement.api.base import Family
from pandas_agreement.encoded.census import Census
from pandas_agreement.encoded.patterns import condense
from pandas_agreement.encoded.study import in_memory
from pandas_agreement.errors import AgreementError, require_choice
from pandas_agreement.inference.options import IntervalOptions
from pandas_agreement.reading.dataset import Dataset
from pandas_agreement.results.frame import Part
from pandas_agreement.statistics.kappa.versus import Versus

if TYPE_CHECKING:
    from typing_extensions import Unpack

_OF_PANELS = (
    *("percent_agreement", "fleiss_kappa", "conger_kappa", "light_kappa", "brennan_prediger", "gwet_ac1"),
    *("krippendorff_alpha", "specific_agreement", "category_kappa", "rogot_goldberg"),
    *("kendall_w", "icc", "variance_components", "measurement_error"),
)
_OF_PAIRS = (
    *("cohen_kappa", "scott_pi", "kappa_diagnostics", "free_response_kappa"),
    *("goodman_kruskal_gamma", "kendall_tau", "spearman", "pearson", "lin_ccc", "bland_altman"),
)


class Comparing(Family):
    def compare(self, coefficient: str, a: Any = None, b: Any = None, **options: Any) -> pd.DataFrame:
        """The difference in a coefficient, a − b, between two sets of raters or between `by` groups.

        Use it to ask whether experts agree more than students, or whether training helped. The difference is paired
        as far as the two sides share subjects or clusters; groups share one that `subject`, or a named index, names in
        both. Its interval combines the two sides' own: the lower limit is ``d - sqrt(u**2 + v**2 - 2*r*u*v)``, where
        `u` is the distance from a's estimate down to its limit, `v` that from b's up to its limit, and `r` their
        correlation.

        Parameters
        ----------
        coefficient : str
            The name of a method, such as "fleiss_kappa" or "icc".
        a, b : list of raters, or value of a `by` column, optional
            The two sides. Without them, every pair of values of the last `by` column is compared.
        **options
            The method's own options, such as `weights`; and `confidence`, `ci`, `n_resamples`, `rng` and `progress`.

        Returns
        -------
        DataFrame
            The method's rows, each a difference, with `estimate_a` and `estimate_b`. The p-value is against no
            difference. The counts are those of the side with fewer subjects.

        References
        ----------
        Zou, G. Y. (2007). Toward using confidence intervals to compare correlations. *Psychological Methods*, 12,
        399-413.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> judges = datasets.load("shrout_fleiss").agree
        >>> result = judges.compare("icc", ["judge_1", "judge_4"], ["judge_2", "judge_3"], form="A,1")
        >>> result.coefficient.item(), bool(result.ci_low.item() < 0 < result.ci_high.item())
        ('ICC(A,1)_difference', True)
        """
        require_choice("coefficient", coefficient, _OF_PANELS + _OF_PAIRS)
        dataset = self._dataset
        of_panels = _is_list(a) and _is_list(b)
        if not of_panels and (_is_list(a) or _is_list(b)):
            raise AgreementError("a and b must both be lists of raters, or both be values of a by column.")
        if of_panels and coefficient in _OF_PAIRS and not len(a) == len(b) == 2:
            raise AgreementError(
                f"{coefficient} is for two raters, so a and b must each name two. For larger panels, compare "
                "conger_kappa, light_kappa, krippendorff_alpha, kendall_w or icc."
            )
        contrast = between_panels(dataset, a, b) if of_panels else between_groups(dataset, a, b)
        of_interval = {name: options.pop(name) for name in IntervalOptions.__annotations__ if name in options}
        result = contrast.report(lambda sides: getattr(self._on(sides), coefficient)(ci=None, **options), of_interval)
        return result.drop(columns=["rater_a", "rater_b"]) if of_panels and coefficient in _OF_PAIRS else result

    def versus(
        self,
        candidates: Hashable | Iterable[Hashable],
        *,
        weights: Weights = None,
        margin: float | None = None,
        **options: Unpack[IntervalOptions],
    ) -> pd.DataFrame:
        """Whether a trainee or a model can stand in for the panel, which is every rater who is not a candidate.

        On the subjects that a candidate rated, `with_panel` is the mean of its Cohen's kappa with each member of the
        panel, `within_panel` the mean kappa between members, and `difference` the first less the second. A candidate
        that always gives the commonest answer scores 0.

        Parameters
        ----------
        candidates : rater or list of raters
            Each is judged on its own, against a panel of at least two.
        weights : str, matrix or DataFrame, optional
            As for `cohen_kappa`.
        margin : float, optional
            How much lower a kappa is acceptable, such as 0.1. The `difference` rows then say under `non_inferior`
            whether the lower limit is above ``-margin``: a one-sided test at 2.5% for a 95% interval.
        **options
            `confidence`, `ci`, `n_resamples`, `rng` and `progress`.

        Returns
        -------
        DataFrame
            Three rows per group and candidate (`rater`). The p-value of `difference` is against no difference.

        References
        ----------
        Light, R. J. (1971). Measures of response agreement for qualitative data. *Psychological Bulletin*, 76,
        365-377.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> result = datasets.load("three_experts").agree.versus("expert_3", weights="linear", margin=0.1)
        >>> result.coefficient.tolist(), bool(result.non_inferior[2])
        (['with_panel', 'within_panel', 'difference'], False)
        """
        if margin is not None and not (isinstance(margin, Real) and 0 <= float(margin) < 2):
            raise AgreementError(f"margin is the loss in kappa that you would accept, such as 0.1; got {margin!r}.")
        weighting = Weighting(coded(self._dataset), weights)
        names: Any = candidates if _is_list(candidates) else [candidates]
        result = report(
            weighting.dataset,
            _candidate_parts(weighting.dataset, rater_places(weighting.dataset, names)),
            lambda study: Versus(study, weighting.distance(study.scale), margin),
            options,
        )
        return result if margin is None else result.astype({"non_inferior": "boolean"})


def _is_list(value: object) -> bool:
    """A tuple can be one name, under a MultiIndex, but is far more often meant as several."""
    return pd.api.types.is_list_like(value)


def _candidate_parts(dataset: Dataset, candidates: list[int]) -> Iterator[Part]:
    panel = np.setdiff1d(np.arange(len(dataset.raters)), candidates)
    if len(panel) < 2 or not candidates:
        raise AgreementError("versus needs at least one candidate, and two other raters to form the panel.")
    for variable, source in enumerate(sources(dataset)):
        for candidate in candidates:
            study = condense(in_memory(source, "versus").with_raters(np.append(candidate, panel)))
            kept = study.keep((study.cells.by_subject(study.require_raters() == 0) > 0) & (study.cells.sizes >= 2))
            part = subject_part(variable, source, kept, Census.of(kept), None)
            yield replace(part, keys={"rater": dataset.raters.array[np.full(source.n_groups, candidate)]})
