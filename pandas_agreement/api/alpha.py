"""Krippendorff's alpha."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from pandas_agreement.analysis.parts import report, subject_parts
from pandas_agreement.analysis.weighting import LabelDistance, alpha_estimator
from pandas_agreement.api.base import Family
from pandas_agreement.encoded.patterns import tally
from pandas_agreement.encoded.scale import Level
from pandas_agreement.inference.options import IntervalOptions

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Alpha(Family):
    def krippendorff_alpha(
        self, level: Level | None = None, *, distance: LabelDistance = None, **options: Unpack[IntervalOptions]
    ) -> pd.DataFrame:
        """Krippendorff's alpha: chance-corrected agreement for any raters, gaps and level of measurement.

        Use it when ratings are missing, when raters change from subject to subject, or to report one coefficient
        across variables of different levels. It is ``1 - Do / De``, where `Do` is the mean distance between two
        ratings of one subject, with every rating weighted equally, and `De` that between any two ratings.

        Parameters
        ----------
        level : {"nominal", "ordinal", "interval", "ratio"}, optional
            Sets the distance: 1 for any difference; the squared difference of midranks; the squared difference; or
            ``((a - b) / (a + b))**2``. By default, the level of the scale.
        distance : callable or {"jaccard", "masi"}, optional
            In place of `level`: a symmetric function of two labels, or a distance between cells that hold sets.
        **options
            `confidence`, `ci`, `n_resamples`, `rng` and `progress`.

        Returns
        -------
        DataFrame
            A row per group, with `observed` and `expected` agreement on a scale from 0 to 1.

        References
        ----------
        Krippendorff, K. (2004). *Content Analysis*, 2nd edition, chapter 11. Sage.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> result = datasets.load("krippendorff").agree.krippendorff_alpha(level="ordinal")
        >>> result[["weighting", "estimate", "n_subjects", "n_dropped"]].round(3)
          weighting  estimate  n_subjects  n_dropped
        0   ordinal     0.815          11          1
        """
        dataset = self._dataset
        return report(dataset, subject_parts(dataset, tally), alpha_estimator(level, distance), options)
