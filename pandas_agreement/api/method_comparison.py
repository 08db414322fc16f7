"""Comparing two methods, or two raters, on a measured scale."""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial
from typing import TYPE_CHECKING, get_args

import pandas as pd

from pandas_agreement.analysis.parts import pair_parts, report, require_single_readings
from pandas_agreement.api.base import Family
from pandas_agreement.errors import require_choice, require_share
from pandas_agreement.inference.options import IntervalOptions
from pandas_agreement.statistics.paired.bland_altman import Kind, limits_of_agreement
from pandas_agreement.statistics.paired.correlation import Lin, Pearson

if TYPE_CHECKING:
    from typing_extensions import Unpack


class MethodComparison(Family):
    def pearson(self, a: Hashable = None, b: Hashable = None, **options: Unpack[IntervalOptions]) -> pd.DataFrame:
        """Pearson's correlation: how close two raters' measurements lie to some straight line.

        r = cov(a, b) / (sd(a) sd(b)). It measures association: a rater who always reads double still scores 1, so
        use `lin_ccc` or `bland_altman` for agreement. With replicates, it is the correlation between single readings.

        Parameters
        ----------
        a, b : rater names, optional
            By default, every pair of raters that shares subjects.
        **options
            See `IntervalOptions`. The default interval, `ci="fisher-z"`, and the t test assume normal measurements.
            `ci="robust"` (the default for clusters) allows for skew, heavy tails and short scales.

        References
        ----------
        Fisher (1921), Metron 1, 3-32.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> datasets.load("peak_flow").agree.pearson()[["estimate", "ci_low"]].round(3)
           estimate  ci_low
        0     0.943   0.846
        """
        dataset = self._dataset
        return report(dataset, pair_parts(dataset, a, b), Pearson, options)

    def lin_ccc(self, a: Hashable = None, b: Hashable = None, **options: Unpack[IntervalOptions]) -> pd.DataFrame:
        """Lin's concordance correlation: how close two raters' measurements lie to the line of equality.

        ρ = 2 cov(a, b) / (var(a) + var(b) + (mean(a) − mean(b))²). It is the product of the columns `precision`,
        which is Pearson's r, and `accuracy`, which falls below 1 as the raters differ in mean or spread.
        With replicates, it is the concordance between single readings.

        Parameters
        ----------
        a, b : rater names, optional
            By default, every pair of raters that shares subjects.
        **options
            See `IntervalOptions`. The default interval, `ci="fisher-z"`, assumes normal measurements.
            `ci="robust"` (the default for clusters) allows for skew, heavy tails and short scales.
            The p-value is that of `pearson`, since the two are 0 together.

        References
        ----------
        Lin (1989), Biometrics 45, 255-268; corrected in Biometrics 56, 324-325.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> datasets.load("peak_flow").agree.lin_ccc()[["estimate", "ci_low", "ci_high"]].round(3)
           estimate  ci_low  ci_high
        0     0.943    0.85    0.979
        """
        dataset = self._dataset
        return report(dataset, pair_parts(dataset, a, b), Lin, options)

    def bland_altman(
        self,
        a: Hashable = None,
        b: Hashable = None,
        *,
        limits: Kind = "normal",
        ratio: bool = False,
        proportion: float = 0.95,
        **options: Unpack[IntervalOptions],
    ) -> pd.DataFrame:
        """Bland and Altman's limits of agreement: how far a − b can be from 0, in the units of measurement.

        The rows are `bias`, the mean of a − b, and `lower_limit` and `upper_limit`, the bias ∓ 1.96 `sd`. Use them to
        decide whether one method can replace another. With replicates, equal or not, they are for single readings.
        `p_value` tests for no bias. The columns `slope`, `intercept` and `slope_p_value` regress the difference on
        the mean of the two, and so test for a bias that is proportional to the level.

        Parameters
        ----------
        a, b : rater names, optional
            By default, every pair of raters that shares subjects.
        limits : {"normal", "nonparametric"}, default "normal"
            Nonparametric limits are quantiles of the differences, and their bias is the median.
        ratio : bool, default False
            Work on logarithms and report a / b, for errors that grow with the level. `weighting` is then "ratio",
            and `sd`, `slope` and `intercept` are in natural logarithms.
        proportion : float, default 0.95
            The share of differences that should lie between the limits.
        **options
            See `IntervalOptions`. The default interval, `ci="robust"`, is Zou's `ci="mover"`, widened if the
            differences are skewed or heavy-tailed. `ci="wald"` gives Bland and Altman's approximate intervals.
            Nonparametric limits have `ci="order-statistics"`.

        References
        ----------
        Bland and Altman (1999), Statistical Methods in Medical Research 8, 135-160.
        Zou (2013), Statistical Methods in Medical Research 22, 630-642.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> datasets.load("peak_flow").agree.bland_altman()[["coefficient", "estimate"]].round(1)
           coefficient  estimate
        0         bias      -2.1
        1  lower_limit     -78.1
        2  upper_limit      73.9
        """
        require_choice("limits", limits, get_args(Kind))
        require_share("proportion", proportion)
        dataset = self._dataset
        if limits == "nonparametric":
            require_single_readings(dataset, 'bland_altman(limits="nonparametric")')
        make = partial(limits_of_agreement, kind=limits, ratio=ratio, proportion=proportion)
        return report(dataset, pair_parts(dataset, a, b, keep_replicates=True), make, options)
