"""Whether raters put the subjects in the same order."""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial
from typing import TYPE_CHECKING, get_args

import pandas as pd

from pandas_agreement.analysis.missing import GapPolicy, Missing
from pandas_agreement.analysis.parts import pair_parts, report, require_named_raters, require_single_readings
from pandas_agreement.analysis.weighting import alpha_estimator
from pandas_agreement.api.base import Family
from pandas_agreement.errors import require_choice
from pandas_agreement.inference.options import IntervalOptions
from pandas_agreement.statistics.ranks.concordance import Gamma, Tau
from pandas_agreement.statistics.ranks.kendall_w import KendallW, Test
from pandas_agreement.statistics.ranks.spearman import Spearman

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Ranks(Family):
    def goodman_kruskal_gamma(
        self, a: Hashable = None, b: Hashable = None, **options: Unpack[IntervalOptions]
    ) -> pd.DataFrame:
        """Goodman and Kruskal's gamma: how often two raters order two subjects alike, when neither ties them.

        γ = (C − D) / (C + D), over C concordant and D discordant pairs of subjects. Use it for a few ordered grades.
        It measures association: a rater who is always one grade higher still scores 1.

        Parameters
        ----------
        a, b : rater names, optional
            By default, every pair of raters that shares subjects.
        **options
            See `IntervalOptions`. The default interval is `ci="wilson"`; `ci="wald"` matches R's DescTools.
            The p-value is that of `kendall_tau`, which has the same numerator.

        References
        ----------
        Goodman and Kruskal (1954), Journal of the American Statistical Association 49, 732-764.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> couples = datasets.load("couples").agree.from_crosstab()
        >>> couples.goodman_kruskal_gamma(ci="wald")[["estimate", "ci_low", "ci_high"]].round(3)
           estimate  ci_low  ci_high
        0      0.36    0.14    0.581
        """
        dataset = self._dataset
        require_single_readings(dataset, "goodman_kruskal_gamma")
        return report(dataset, pair_parts(dataset, a, b), Gamma, options)

    def kendall_tau(self, a: Hashable = None, b: Hashable = None, **options: Unpack[IntervalOptions]) -> pd.DataFrame:
        """Kendall's tau-b: concordant less discordant pairs of subjects, counting one rater's ties against it.

        τ = (C − D) / √(Uₐ Uᵦ), where U is the number of pairs of subjects that a rater does not tie. Use it to compare
        two orderings, such as a model's scores with a judge's. It measures association, not agreement.

        Parameters
        ----------
        a, b : rater names, optional
            By default, every pair of raters that shares subjects.
        **options
            See `IntervalOptions`. The default interval is `ci="wilson"`; `ci="wald"` uses the delta method.
            The p-value allows for ties, and is exact for up to 33 subjects without any.

        References
        ----------
        Kendall (1945), Biometrika 33, 239-251.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> spect = datasets.load("spect").agree.from_crosstab()
        >>> spect.kendall_tau(ci="wald")[["estimate", "ci_low", "ci_high"]].round(3)
           estimate  ci_low  ci_high
        0     0.809   0.762    0.855
        """
        dataset = self._dataset
        require_single_readings(dataset, "kendall_tau")
        return report(dataset, pair_parts(dataset, a, b), Tau, options)

    def spearman(self, a: Hashable = None, b: Hashable = None, **options: Unpack[IntervalOptions]) -> pd.DataFrame:
        """Spearman's rho: the correlation of two raters' ranks, with ties given their mean rank.

        Use it where `pearson` would be swayed by outliers or by the spacing of the scale. It measures association,
        not agreement. With replicates, it is the correlation between single readings.

        Parameters
        ----------
        a, b : rater names, optional
            By default, every pair of raters that shares subjects.
        **options
            See `IntervalOptions`. The default interval is `ci="wilson"`. The p-value is from a t test.

        References
        ----------
        Spearman (1904), American Journal of Psychology 15, 72-101.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> datasets.load("peak_flow").agree.spearman()[["rater_a", "rater_b", "estimate"]].round(4)
          rater_a      rater_b  estimate
        0  wright  mini_wright    0.8995
        """
        dataset = self._dataset
        return report(dataset, pair_parts(dataset, a, b), Spearman, options)

    def kendall_w(
        self, *, missing: Missing = "alpha", test: Test = "chi2", **options: Unpack[IntervalOptions]
    ) -> pd.DataFrame:
        """Kendall's coefficient of concordance: how alike m raters order n subjects, corrected for ties.

        W = 12 S / (m²(n³ − n) − m Σ(t³ − t)), where S is the sum of squares of the subjects' rank sums about their
        mean and t is the size of each tie. It is 1 for identical orders and about 1/m, not 0, for unrelated raters.

        Parameters
        ----------
        missing : {"alpha", "available", "drop", "raise"}, default "alpha"
            What to do if some rater did not rate some subject: give ordinal Krippendorff's alpha instead; estimate
            the whole panel's W from each pair's shared subjects; use complete subjects only; or refuse.
        test : {"chi2", "f"}, default "chi2"
            Friedman's chi-square test, or Kendall and Babington Smith's F test, which suits few raters better.
            The result has the columns `statistic`, `df1` and `df2`.
        **options
            See `IntervalOptions`. The default interval is `ci="wilson"`.

        References
        ----------
        Kendall and Babington Smith (1939), Annals of Mathematical Statistics 10, 275-287.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> datasets.load("three_experts").agree.kendall_w()[["estimate", "statistic", "df1", "p_value"]].round(3)
           estimate  statistic  df1  p_value
        0     0.903     13.542  5.0    0.019
        """
        require_choice("test", test, get_args(Test))
        dataset = require_named_raters(self._dataset)
        require_single_readings(dataset, "kendall_w")
        for variable in dataset.variables:
            variable.source.scale.require_order("kendall_w")
        policy = GapPolicy("kendall_w", "crossed", missing)
        return policy.report(dataset, partial(KendallW, test=test), alpha_estimator("ordinal"), options)
