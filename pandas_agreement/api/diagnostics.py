"""Why kappa is what it is: prevalence, bias, and the categories that get confused."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

import pandas as pd

from pandas_agreement.analysis.confusions import list_confusions
from pandas_agreement.analysis.parts import pair_parts, report, subject_parts
from pandas_agreement.analysis.weighting import coded
from pandas_agreement.api.base import Family
from pandas_agreement.encoded.patterns import tally
from pandas_agreement.inference.options import IntervalOptions
from pandas_agreement.statistics.categories.diagnostics import KappaDiagnostics
from pandas_agreement.statistics.categories.homogeneity import MarginalHomogeneity
from pandas_agreement.statistics.categories.rogot_goldberg import RogotGoldberg

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Diagnostics(Family):
    def kappa_diagnostics(
        self, a: Hashable = None, b: Hashable = None, **options: Unpack[IntervalOptions]
    ) -> pd.DataFrame:
        """The prevalence index, the bias index, PABAK and the largest kappa that the margins allow.

        Use it when Cohen's kappa is lower than the raw agreement suggests. For a 2 × 2 table with agreements a and d
        and disagreements b and c, the prevalence index PI is ``|a − d| / n`` and the bias index BI is ``|b − c| / n``.
        For k categories, with m the raters' mean share of a category and δ the difference between their shares,
        ``PI² = k/(k − 1) Σ (m − 1/k)²`` and ``BI² = k/(k − 1) Σ (δ/2)²``. For every k,
        ``kappa = (PABAK − PI² + BI²) / (1 − PI² + BI²)``, where ``PABAK = (k · agreement − 1) / (k − 1)``.

        Parameters
        ----------
        a, b : hashable, optional
            The two raters. Without them, every pair of raters that shares subjects gets its rows.
        **options
            See `IntervalOptions`. The default is a score interval. Prefer it to the bootstrap, which cannot reach 0
            for an absolute value.

        Returns
        -------
        pandas.DataFrame
            The rows `prevalence_index`, `bias_index`, `pabak` and `kappa_max`. The bias index has the p-value of
            `marginal_homogeneity`, and PABAK that of a test against raters who pick every category equally often.

        References
        ----------
        Byrt, Bishop and Carlin (1993). Bias, prevalence and kappa. Journal of Clinical Epidemiology 46, 423-429.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> result = datasets.load("lateral_shift_a").agree.from_crosstab().kappa_diagnostics()
        >>> result[["coefficient", "estimate"]].round(2)
                coefficient  estimate
        0  prevalence_index      0.67
        1        bias_index      0.08
        2             pabak      0.54
        3         kappa_max      0.73
        """
        dataset = coded(self._dataset)
        return report(dataset, pair_parts(dataset, a, b), KappaDiagnostics, options)

    def marginal_homogeneity(
        self, a: Hashable = None, b: Hashable = None, **options: Unpack[IntervalOptions]
    ) -> pd.DataFrame:
        """Test whether two raters use the categories equally often: Stuart-Maxwell, or McNemar for two categories.

        The estimate is half the sum of the absolute differences between the raters' shares of the categories: the
        share of subjects that one rater would have to move for the margins to match.

        Parameters
        ----------
        a, b : hashable, optional
            The two raters. Without them, every pair of raters that shares subjects gets a row.
        **options
            See `IntervalOptions`. The default is a score interval.

        Returns
        -------
        pandas.DataFrame
            The standard columns, and the chi-square `statistic`, without continuity correction, on `df1` degrees of
            freedom. Those are the rank of its covariance matrix, so categories that are unused or never disputed
            add none. With `cluster=` the statistic is an F on `df1` and `df2`, corrected for the design effect.

        References
        ----------
        Stuart (1955). A test for homogeneity of the marginal distributions in a two-way classification.
        Biometrika 42, 412-416.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> result = datasets.load("spect").agree.from_crosstab().marginal_homogeneity()
        >>> result[["statistic", "df1", "p_value"]].round(4)
           statistic  df1  p_value
        0    20.5135  3.0   0.0001
        """
        dataset = coded(self._dataset)
        return report(dataset, pair_parts(dataset, a, b), MarginalHomogeneity, options)

    def rogot_goldberg(self, **options: Unpack[IntervalOptions]) -> pd.DataFrame:
        """The mean of the categories' specific agreements, so that a rare category counts as much as a common one.

        For two raters and two categories it is the mean of positive and negative agreement,
        ``a / (2a + b + c) + d / (2d + b + c)``. It takes any number of raters and categories, and leaves out the
        categories that nobody used. With k categories in use, chance gives 1/k, which the p-value tests.

        Parameters
        ----------
        **options
            See `IntervalOptions`. The default is a score interval.

        References
        ----------
        Rogot and Goldberg (1966). A proposed index for measuring agreement in test-retest studies.
        Journal of Chronic Diseases 19, 991-1006.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> datasets.load("lateral_shift_a").agree.from_crosstab().rogot_goldberg()[["estimate"]].round(3)
           estimate
        0     0.585
        """
        dataset = coded(self._dataset)
        return report(dataset, subject_parts(dataset, tally), RogotGoldberg, options)

    def confusions(self, **options: Unpack[IntervalOptions]) -> pd.DataFrame:
        """List the pairs of categories that get confused, most frequent first. It tells a team where to retrain.

        Parameters
        ----------
        **options
            See `IntervalOptions`. The interval is that of `share`, and by default a score interval.

        Returns
        -------
        pandas.DataFrame
            A row for each `category_a` and `category_b` that were confused at least once. `count` is the number of
            pairs of ratings of one subject, by different raters, that fell in these two categories, and `share`, also
            the `estimate`, is its part of all such disagreements. `kappa_if_agreed` is what `kappa` would be if the
            two categories were one. `kappa_type` names that coefficient: Cohen's kappa for two raters, Fleiss' kappa
            for equally many ratings of every subject, and otherwise nominal alpha.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> result = datasets.load("spinal_pain").agree.from_crosstab().confusions()
        >>> result[["category_a", "category_b", "count", "share", "kappa", "kappa_if_agreed"]].round(2)
            category_a   category_b  count  share  kappa  kappa_if_agreed
        0  derangement  dysfunction     16   0.44   0.46             0.50
        1  dysfunction     postural     16   0.44   0.46             0.55
        2  derangement     postural      4   0.11   0.46             0.36
        """
        return list_confusions(coded(self._dataset), options)
