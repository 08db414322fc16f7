"""Agreement on each category."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pandas_agreement.analysis.missing import GapPolicy, Missing
from pandas_agreement.analysis.parts import report, require_single_readings, subject_parts
from pandas_agreement.analysis.weighting import Weighting, coded
from pandas_agreement.api.base import Family
from pandas_agreement.encoded.one_against_rest import one_against_rest
from pandas_agreement.encoded.patterns import tally
from pandas_agreement.inference.options import IntervalOptions
from pandas_agreement.results.frame import Part
from pandas_agreement.statistics.categories.specific_agreement import SpecificAgreement
from pandas_agreement.statistics.kappa.chance_models import FLEISS

if TYPE_CHECKING:
    from typing_extensions import Unpack


class ByCategory(Family):
    def specific_agreement(self, **options: Unpack[IntervalOptions]) -> pd.DataFrame:
        """For each category, the chance that a second rater confirms it when one rater has chosen it.

        Use it to tell a clinician how far to trust a particular finding. For two raters and two categories it gives
        positive and negative agreement. With `n_j` of a subject's `n` ratings in category `j`, it is
        ``sum(n_j * (n_j - 1)) / sum(n_j * (n - 1))`` over subjects, and `n` may vary. It is not corrected for
        chance; the p-value is that of the category's kappa.

        Parameters
        ----------
        **options
            `confidence`, `ci`, `n_resamples`, `rng` and `progress`.

        Returns
        -------
        DataFrame
            A row per group and `category`.

        References
        ----------
        Cicchetti, D. V. and Feinstein, A. R. (1990). High agreement but low kappa: II. Resolving the paradoxes.
        *Journal of Clinical Epidemiology*, 43, 551-558.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> result = datasets.load("lateral_shift_a").agree.from_crosstab().specific_agreement()
        >>> result[["category", "estimate"]].round(3)
          category  estimate
        0  present     0.862
        1   absent     0.308
        """
        dataset = coded(self._dataset)
        require_single_readings(dataset, "specific_agreement")
        return report(dataset, _by_category(subject_parts(dataset, tally)), SpecificAgreement, options)

    def category_kappa(self, *, missing: Missing = "alpha", **options: Unpack[IntervalOptions]) -> pd.DataFrame:
        """For each category, Fleiss' kappa for choosing it rather than any other.

        Use it to find the categories that pull the overall kappa down: that is the mean of these, weighted by
        ``p * (1 - p)``. For a category with share `p`, chosen in `n_j` of each subject's `n` ratings, it is
        ``1 - mean(n_j * (n - n_j)) / (n * (n - 1) * p * (1 - p))``.

        Parameters
        ----------
        missing : {"alpha", "available", "drop", "raise"}, default "alpha"
            Where the number of ratings varies: give each category's Krippendorff's alpha and say so, use Gwet's
            generalisation, keep complete subjects only, or raise an error.
        **options
            `confidence`, `ci`, `n_resamples`, `rng` and `progress`.

        Returns
        -------
        DataFrame
            A row per group and `category`, with `observed` and `expected` agreement.

        References
        ----------
        Fleiss, J. L. (1981). *Statistical Methods for Rates and Proportions*, 2nd edition, chapter 13. Wiley.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> datasets.load("psychiatrists_counts").agree.from_counts().category_kappa().estimate.round(3).tolist()
        [0.201, 0.08, 0.172, 0.03, 0.508]
        """
        weighting = Weighting(self._dataset, None)
        require_single_readings(weighting.dataset, "category_kappa")
        policy = GapPolicy("category_kappa", "equal", missing)
        parts, to_alpha = policy.parts(weighting.dataset, tally, least_available=1)
        make = weighting.alpha() if to_alpha else weighting.estimator(replace(FLEISS, name="category_kappa"))
        result = report(weighting.dataset, _by_category(parts), make, options)
        if to_alpha:
            policy.announce(parts)
        return result


def _by_category(parts: Iterable[Part]) -> Iterator[Part]:
    for part in parts:
        scale = part.source.scale
        assert scale.labels is not None
        counts = {
            name: getattr(part, name).repeat(scale.size) for name in ("group", "n_subjects", "n_raters", "n_dropped")
        }
        keys = {"category": np.tile(scale.labels, len(part.group))}
        yield replace(part, source=one_against_rest(part.source), keys=keys, **counts)
