"""Percent agreement and the kappa family."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from pandas_agreement.analysis.missing import GapPolicy, Missing
from pandas_agreement.analysis.parts import pair_parts, report, require_named_raters, subject_parts
from pandas_agreement.analysis.weighting import Weighting, Weights, coded
from pandas_agreement.api.base import Family
from pandas_agreement.encoded.patterns import tally
from pandas_agreement.inference.options import IntervalOptions
from pandas_agreement.statistics.kappa import chance_models
from pandas_agreement.statistics.kappa.chance_models import Coefficient
from pandas_agreement.statistics.kappa.mean_kappa import MeanKappa

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Kappas(Family):
    def percent_agreement(self, *, weights: Weights = None, **options: Unpack[IntervalOptions]) -> pd.DataFrame:
        """The share of pairs of raters that agree, averaged over subjects.

        Report it beside a chance-corrected coefficient, not in place of one: it is high if one category is common.
        A subject with `m` ratings, `n_k` of them in category `k`, scores ``sum(n_k * (n_k - 1)) / (m * (m - 1))``, and
        `m` may vary. The p-value is that of Fleiss' kappa, against raters who draw from the observed shares.

        Parameters
        ----------
        weights : str, matrix or DataFrame, optional
            Partial credit for near misses: "linear", "quadratic", "ordinal", "radical", "ratio", "circular",
            "bipolar", or agreement weights from 0 to 1.
        **options
            `confidence`, `ci`, `n_resamples`, `rng` and `progress`.

        Returns
        -------
        DataFrame
            A row per group. The estimate runs from 0 to 1.

        References
        ----------
        Gwet, K. L. (2014). *Handbook of Inter-Rater Reliability*, 4th edition. Advanced Analytics.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> datasets.load("diagnoses").agree.percent_agreement().estimate.round(3).item()
        0.556
        """
        return self._of_subjects(chance_models.PERCENT, weights, options)

    def cohen_kappa(
        self, a: Hashable = None, b: Hashable = None, *, weights: Weights = None, **options: Unpack[IntervalOptions]
    ) -> pd.DataFrame:
        """Cohen's kappa: agreement between two named raters, beyond what their own habits would give by chance.

        It is ``(po - pe) / (1 - pe)``, with ``pe = sum(p_ak * p_bk)`` from each rater's own category shares, on the
        subjects that both rated. Add `weights` for an ordered scale.

        Parameters
        ----------
        a, b : hashable, optional
            Two raters. Without them, there is a row for every pair of raters that shares subjects.
        weights : str, matrix or DataFrame, optional
            Partial credit for near misses: "linear", "quadratic", "ordinal", "radical", "ratio", "circular",
            "bipolar", or agreement weights from 0 to 1.
        **options
            `confidence`, `ci`, `n_resamples`, `rng` and `progress`.

        Returns
        -------
        DataFrame
            A row per group and pair of raters, with `observed` and `expected` agreement.

        References
        ----------
        Cohen, J. (1960). A coefficient of agreement for nominal scales. *Educ. Psychol. Meas.*, 20, 37-46.

        Fleiss, J. L., Cohen, J. and Everitt, B. S. (1969). Large sample standard errors of kappa and weighted kappa.
        *Psychological Bulletin*, 72, 323-327.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> ratings = datasets.load("shoulder_pain").agree.from_crosstab()
        >>> ratings.cohen_kappa(weights="linear")[["estimate", "std_error"]].round(3)
           estimate  std_error
        0     0.612      0.062
        """
        return self._of_pairs(chance_models.COHEN, a, b, weights, options)

    def scott_pi(
        self, a: Hashable = None, b: Hashable = None, *, weights: Weights = None, **options: Unpack[IntervalOptions]
    ) -> pd.DataFrame:
        """Scott's pi: agreement between two interchangeable raters.

        Use it in place of Cohen's kappa when a difference in the raters' habits should count against them. It is
        ``(po - pe) / (1 - pe)``, with ``pe = sum(p_k**2)`` from the two raters' pooled shares.

        Parameters
        ----------
        a, b : hashable, optional
            Two raters. Without them, there is a row for every pair of raters that shares subjects.
        weights : str, matrix or DataFrame, optional
            Partial credit for near misses: "linear", "quadratic", "ordinal", "radical", "ratio", "circular",
            "bipolar", or agreement weights from 0 to 1.
        **options
            `confidence`, `ci`, `n_resamples`, `rng` and `progress`.

        Returns
        -------
        DataFrame
            A row per group and pair of raters, with `observed` and `expected` agreement.

        References
        ----------
        Scott, W. A. (1955). Reliability of content analysis. *Public Opinion Quarterly*, 19, 321-325.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> datasets.load("bias_b").agree.from_crosstab().scott_pi().estimate.round(3).item()
        0.12
        """
        return self._of_pairs(chance_models.SCOTT, a, b, weights, options)

    def fleiss_kappa(
        self, *, weights: Weights = None, missing: Missing = "alpha", **options: Unpack[IntervalOptions]
    ) -> pd.DataFrame:
        """Fleiss' kappa: agreement among equally many ratings of each subject, not necessarily by the same raters.

        It is ``(po - pe) / (1 - pe)``, where `po` is the percent agreement and ``pe = sum(p_k**2)`` comes from the
        category shares of all ratings. With two raters it is Scott's pi.

        Parameters
        ----------
        weights : str, matrix or DataFrame, optional
            Partial credit for near misses: "linear", "quadratic", "ordinal", "radical", "ratio", "circular",
            "bipolar", or agreement weights from 0 to 1.
        missing : {"alpha", "available", "drop", "raise"}, default "alpha"
            Where the number of ratings varies: give Krippendorff's alpha and say so, use Gwet's generalisation,
            keep complete subjects only, or raise an error.
        **options
            `confidence`, `ci`, `n_resamples`, `rng` and `progress`.

        Returns
        -------
        DataFrame
            A row per group, with `observed` and `expected` agreement.

        References
        ----------
        Fleiss, J. L. (1971). Measuring nominal scale agreement among many raters. *Psychological Bulletin*, 76,
        378-382.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> datasets.load("diagnoses").agree.fleiss_kappa().estimate.round(3).item()
        0.43
        """
        weighting = Weighting(self._dataset, weights)
        make = weighting.estimator(chance_models.FLEISS)
        policy = GapPolicy("fleiss_kappa", "equal", missing)
        return policy.report(weighting.dataset, make, weighting.alpha(), options, tally, least_available=1)

    def conger_kappa(
        self, *, weights: Weights = None, missing: Missing = "alpha", **options: Unpack[IntervalOptions]
    ) -> pd.DataFrame:
        """Conger's kappa: Cohen's kappa for a fixed panel of any size.

        Use it when the same raters rate every subject. It is ``(po - pe) / (1 - pe)``, where `po` and `pe` are the
        means of Cohen's observed and expected agreement over all pairs of raters.

        Parameters
        ----------
        weights : str, matrix or DataFrame, optional
            Partial credit for near misses: "linear", "quadratic", "ordinal", "radical", "ratio", "circular",
            "bipolar", or agreement weights from 0 to 1.
        missing : {"alpha", "available", "drop", "raise"}, default "alpha"
            Where a rater missed a subject: give Krippendorff's alpha and say so, use Gwet's generalisation,
            keep complete subjects only, or raise an error.
        **options
            `confidence`, `ci`, `n_resamples`, `rng` and `progress`.

        Returns
        -------
        DataFrame
            A row per group, with `observed` and `expected` agreement.

        References
        ----------
        Conger, A. J. (1980). Integration and generalization of kappas for multiple raters. *Psychological Bulletin*,
        88, 322-328.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> datasets.load("diagnoses").agree.conger_kappa().estimate.round(3).item()
        0.442
        """
        weighting = Weighting(require_named_raters(self._dataset), weights)
        make = weighting.estimator(chance_models.CONGER)
        policy = GapPolicy("conger_kappa", "crossed", missing)
        return policy.report(weighting.dataset, make, weighting.alpha(), options, least_available=1)

    def light_kappa(
        self, *, weights: Weights = None, missing: Missing = "alpha", **options: Unpack[IntervalOptions]
    ) -> pd.DataFrame:
        """Light's kappa: the mean of Cohen's kappa over all pairs of raters.

        Use it to sum up a table of pairwise kappas for a fixed panel. It is undefined if any pair's kappa is, except
        with ``missing="available"``, which averages the others.

        Parameters
        ----------
        weights : str, matrix or DataFrame, optional
            Partial credit for near misses: "linear", "quadratic", "ordinal", "radical", "ratio", "circular",
            "bipolar", or agreement weights from 0 to 1.
        missing : {"alpha", "available", "drop", "raise"}, default "alpha"
            Where a rater missed a subject: give Krippendorff's alpha and say so, use each pair's shared subjects,
            keep complete subjects only, or raise an error.
        **options
            `confidence`, `ci`, `n_resamples`, `rng` and `progress`.

        Returns
        -------
        DataFrame
            A row per group.

        References
        ----------
        Light, R. J. (1971). Measures of response agreement for qualitative data. *Psychological Bulletin*, 76,
        365-377.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> datasets.load("diagnoses").agree.light_kappa().estimate.round(3).item()
        0.459
        """
        weighting = Weighting(coded(require_named_raters(self._dataset)), weights)
        return GapPolicy("light_kappa", "crossed", missing).report(
            weighting.dataset,
            lambda source: MeanKappa(source, weighting.distance(source.scale), skip_undefined=missing == "available"),
            weighting.alpha(),
            options,
        )

    def brennan_prediger(self, *, weights: Weights = None, **options: Unpack[IntervalOptions]) -> pd.DataFrame:
        """Brennan and Prediger's coefficient: agreement beyond guessing uniformly among the categories.

        Use it when raters were free to use the categories in any proportion. It is ``(po - 1/q) / (1 - 1/q)`` for `q`
        categories, so list unused ones in `categories`. For two categories it is also known as PABAK.

        Parameters
        ----------
        weights : str, matrix or DataFrame, optional
            Partial credit for near misses: "linear", "quadratic", "ordinal", "radical", "ratio", "circular",
            "bipolar", or agreement weights from 0 to 1.
        **options
            `confidence`, `ci`, `n_resamples`, `rng` and `progress`.

        Returns
        -------
        DataFrame
            A row per group, with `observed` and `expected` agreement.

        References
        ----------
        Brennan, R. L. and Prediger, D. J. (1981). Coefficient kappa: some uses, misuses, and alternatives.
        *Educ. Psychol. Meas.*, 41, 687-699.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> datasets.load("diagnoses").agree.brennan_prediger().estimate.round(3).item()
        0.444
        """
        return self._of_subjects(chance_models.BRENNAN_PREDIGER, weights, options)

    def gwet_ac1(self, *, weights: Weights = None, **options: Unpack[IntervalOptions]) -> pd.DataFrame:
        """Gwet's AC1, or AC2 with weights: a coefficient that stays high when one category dominates.

        Report it beside kappa when prevalence is skewed. It is ``(po - pe) / (1 - pe)``, with
        ``pe = sum(p_k * (1 - p_k)) / (q - 1)`` for `q` categories, so list unused ones in `categories`. Gaps are
        allowed, and a subject rated once counts toward the shares `p_k`. The p-value is against uniform guessing.

        Parameters
        ----------
        weights : str, matrix or DataFrame, optional
            Partial credit for near misses: "linear", "quadratic", "ordinal", "radical", "ratio", "circular",
            "bipolar", or agreement weights from 0 to 1.
        **options
            `confidence`, `ci`, `n_resamples`, `rng` and `progress`.

        Returns
        -------
        DataFrame
            A row per group, with `observed` and `expected` agreement.

        References
        ----------
        Gwet, K. L. (2008). Computing inter-rater reliability and its variance in the presence of high agreement.
        *British Journal of Mathematical and Statistical Psychology*, 61, 29-48.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> datasets.load("diagnoses").agree.gwet_ac1().estimate.round(3).item()
        0.448
        """
        return self._of_subjects(chance_models.AC1 if weights is None else chance_models.AC2, weights, options, least=1)

    def _of_subjects(
        self, coefficient: Coefficient, weights: Weights, options: Mapping[str, Any], least: int = 2
    ) -> pd.DataFrame:
        weighting = Weighting(self._dataset, weights, coefficient.counts_categories)
        parts = subject_parts(weighting.dataset, tally, least)
        return report(weighting.dataset, parts, weighting.estimator(coefficient), options)

    def _of_pairs(
        self, coefficient: Coefficient, a: Hashable, b: Hashable, weights: Weights, options: Mapping[str, Any]
    ) -> pd.DataFrame:
        weighting = Weighting(self._dataset, weights)
        return report(weighting.dataset, pair_parts(weighting.dataset, a, b), weighting.estimator(coefficient), options)
