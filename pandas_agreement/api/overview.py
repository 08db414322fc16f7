"""The coefficients that suit a study, side by side."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from pandas_agreement.analysis.selection import summarise
from pandas_agreement.api.base import Family
from pandas_agreement.inference.options import IntervalOptions

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Overview(Family):
    def summary(self, **options: Unpack[IntervalOptions]) -> pd.DataFrame:
        """The coefficients that suit the level of measurement, the number of raters and the gaps. Start here.

        Krippendorff's alpha comes first, as it suits every design. Categories add percent agreement, a kappa and
        Gwet's coefficient; ordered ones have quadratic weights and add a measure of association. Measurements add
        ICCs and the standard error of measurement, and for two raters concordance, correlation and limits of
        agreement. A list of findings has no negative ratings, and gives free-response kappa alone.

        Parameters
        ----------
        **options
            See `IntervalOptions`.

        Returns
        -------
        pandas.DataFrame
            The standard columns. `note` says what was left out, and when a number misleads: a kappa held down by
            skewed prevalence, or an association that overlooks a shifted rater.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> datasets.load("lateral_shift_a").agree.from_crosstab().summary()[["coefficient", "estimate"]].round(2)
                  coefficient  estimate
        0  krippendorff_alpha      0.18
        1   percent_agreement      0.77
        2         cohen_kappa      0.18
        3            gwet_ac1      0.68
        """
        return summarise(self._dataset, self._on, options)
