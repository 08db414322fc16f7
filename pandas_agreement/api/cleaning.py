"""From a coefficient to clean data: who disagrees, on what, and which label to keep."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pandas_agreement.analysis.cleaning import Method, cleaners, require_subjects
from pandas_agreement.analysis.parts import require_named_raters
from pandas_agreement.analysis.weighting import LabelDistance
from pandas_agreement.api.base import Family
from pandas_agreement.encoded.scale import Level
from pandas_agreement.errors import warn
from pandas_agreement.inference.options import IntervalOptions, Options
from pandas_agreement.results.cleaning import annotated, confusion_frame, subject_frame
from pandas_agreement.results.frame import result_frame
from pandas_agreement.statistics.cleaning.dawid_skene import Settings

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Cleaning(Family):
    def rater_stats(
        self, level: Level | None = None, *, distance: LabelDistance = None, **options: Unpack[IntervalOptions]
    ) -> pd.DataFrame:
        """Each rater's chance-corrected agreement with the other raters of the same subjects.

        Use it to find raters who guess (near 0), reverse the scale (below 0) or rate too high or low. It is Cohen's
        kappa between the rater and a colleague drawn at random from each subject, ``1 - Do / De``. `De` pairs the
        rater's own labels with the colleagues' labels on those subjects, so always giving one answer scores 0.

        Parameters
        ----------
        level, distance : optional
            How far apart two ratings are, as in `krippendorff_alpha`. By default, the level of the scale.
        **options
            `confidence`, `ci`, `n_resamples`, `rng` and `progress`.

        Returns
        -------
        DataFrame
            A row per group and `rater`, with `observed` and `expected` agreement; `alpha_without`, alpha with the
            rater left out; and above the nominal level `mean_shift`, the mean difference from the others. With
            ``gold=``, also `n_gold`, `accuracy` and above the nominal level `gold_error`, the mean absolute error.

        References
        ----------
        Cohen, J. (1968). Weighted kappa. *Psychological Bulletin*, 70, 213-220.

        Examples
        --------
        >>> import pandas as pd
        >>> df = pd.DataFrame({"ann": list("yynnyy"), "bob": list("yynnyn"), "cy": list("yyyyyy")})
        >>> df.agree.rater_stats()[["rater", "estimate", "observed", "alpha_without"]].round(2)
          rater  estimate  observed  alpha_without
        0   ann      0.40      0.75          -0.22
        1   bob      0.33      0.67          -0.10
        2    cy      0.00      0.58           0.69
        """
        dataset, checked = require_named_raters(self._dataset), Options.checked(options)
        with np.errstate(all="ignore"):
            each = enumerate(cleaners(dataset, level, distance))
            results = [cleaner.raters(dataset.raters, place, checked) for place, cleaner in each]
        if note := max(part.note for part, _ in results):
            warn(f"{note}.")
        return result_frame(dataset, results)

    def subject_stats(self, level: Level | None = None, *, distance: LabelDistance = None) -> pd.DataFrame:
        """How far the ratings of each subject agree. Sort by `agreement` for the subjects to rate again.

        Parameters
        ----------
        level, distance : optional
            How far apart two ratings are, as in `krippendorff_alpha`. By default, the level of the scale.

        Returns
        -------
        DataFrame
            A row per subject. `agreement` is 1 less the mean distance between its ratings, with the ends of the
            scale 1 apart: for nominal ratings, the share of pairs that agree. `local_alpha` is that corrected for
            chance, and its mean weighted by `n_ratings` is alpha. `entropy` is in bits (nominal and ordinal), and
            `spread` is the standard deviation (above nominal). All are NaN with fewer than two ratings.

        References
        ----------
        Fleiss, J. L. (1971). Measuring nominal scale agreement among many raters. *Psychological Bulletin*, 76,
        378-382.

        Examples
        --------
        >>> import pandas as pd
        >>> df = pd.DataFrame({"ann": list("xxy"), "bob": list("xyz"), "cy": list("xxx")})
        >>> df.agree.subject_stats()[["n_ratings", "agreement", "entropy"]].round(2)
           n_ratings  agreement  entropy
        0          3       1.00     0.00
        1          3       0.33     0.92
        2          3       0.00     1.58
        """
        dataset = require_subjects(self._dataset, "subject_stats()")
        with np.errstate(all="ignore"):
            return subject_frame(dataset, [each.subjects for each in cleaners(dataset, level, distance)])

    def consensus(
        self,
        method: Method | None = None,
        *,
        max_iter: int = Settings.max_iter,
        tol: float = Settings.tol,
        smoothing: float = Settings.smoothing,
        progress: bool = True,
    ) -> pd.DataFrame:
        """One answer for each subject, with ties flagged. Known answers (``gold=``) play no part.

        Parameters
        ----------
        method : {"majority", "median", "mean", "dawid_skene", "per_label"}, optional
            By default the majority for nominal ratings, the median for ordinal ones and otherwise the mean.
            Dawid-Skene weighs each rating by its rater's fitted confusion matrix, which helps when raters differ.
            Sets or lists of labels vote whole, except that ``"per_label"`` keeps each label that most raters chose.
        max_iter, tol, smoothing, progress : optional
            For Dawid-Skene; see `rater_confusions`.

        Returns
        -------
        DataFrame
            A row per subject. Where `tied` is true, `consensus` is the first of the equal labels on the scale.
            `confidence` is the label's share of the ratings, or its posterior probability for Dawid-Skene. For a
            mean, or a median of measurements, it is 1 less the squared standard error of the subject's mean over the
            variance of all ratings, and at least 0. For ``"per_label"`` it is the narrowest of the labels' majorities,
            and a label that exactly half chose is left out and sets `tied`.

        References
        ----------
        Dawid, A. P. and Skene, A. M. (1979). Maximum likelihood estimation of observer error-rates using the EM
        algorithm. *Applied Statistics*, 28, 20-28.

        Examples
        --------
        >>> import pandas as pd
        >>> df = pd.DataFrame({"ann": list("xyy"), "bob": list("xyz"), "cy": list("xxx")})
        >>> df.agree.consensus()[["consensus", "confidence", "tied"]].round(2)
          consensus  confidence   tied
        0         x        1.00  False
        1         y        0.67  False
        2         x        0.33   True
        """
        dataset, settings = require_subjects(self._dataset, "consensus()"), Settings(max_iter, tol, smoothing, progress)
        with np.errstate(all="ignore"):
            return subject_frame(
                dataset, [partial(each.answers, dataset, method, settings) for each in cleaners(dataset)]
            )

    def rater_confusions(
        self,
        *,
        max_iter: int = Settings.max_iter,
        tol: float = Settings.tol,
        smoothing: float = Settings.smoothing,
        progress: bool = True,
    ) -> pd.DataFrame:
        """Each rater's confusion matrix, as fitted by ``consensus(method="dawid_skene")``.

        Parameters
        ----------
        max_iter : int, default 500
            The most iterations. A fit that is still improving then gives a warning.
        tol : float, default 1e-5
            Stop when the log-likelihood per rating gains less than this. With 0, run `max_iter` iterations.
        smoothing : float, default 0.01
            Added, under every true label, to the count of each label that the rater used, so that a rater with few
            ratings cannot rule a label out. With 0 the fit is by maximum likelihood.
        progress : bool, default True
            Whether a fit that runs for more than two seconds shows a progress bar.

        Returns
        -------
        DataFrame
            A row per group, `rater`, `true_label` and `given_label`, with the `probability` of the given label when
            the other is true, the expected `count` of such ratings, and the true label's `prevalence`.

        References
        ----------
        Dawid, A. P. and Skene, A. M. (1979). *Applied Statistics*, 28, 20-28.

        Examples
        --------
        >>> import pandas as pd
        >>> df = pd.DataFrame({"ann": list("yynnyn"), "bob": list("yynnyn"), "cy": list("yyynyy")})
        >>> fitted = df.agree.rater_confusions().query("rater == 'cy'")
        >>> fitted[["true_label", "given_label", "probability"]].round(2)
           true_label given_label  probability
        8           n           n         0.33
        9           n           y         0.67
        10          y           n         0.00
        11          y           y         1.00
        """
        dataset, settings = require_named_raters(self._dataset), Settings(max_iter, tol, smoothing, progress)
        with np.errstate(all="ignore"):
            return confusion_frame(dataset, [each.dawid_skene(settings).confusions() for each in cleaners(dataset)])

    def annotate(
        self,
        method: Method | None = None,
        *,
        level: Level | None = None,
        distance: LabelDistance = None,
        prefix: str = "",
    ) -> pd.DataFrame:
        """A copy of the frame, with each row's consensus and its subject's and rater's agreement added to filter on.

        Parameters
        ----------
        method : {"majority", "median", "mean", "dawid_skene", "per_label"}, optional
            As in `consensus`.
        level, distance : optional
            As in `rater_stats` and `subject_stats`.
        prefix : str, optional
            Put before the new columns' names. A name that is already taken is refused, never overwritten.

        Returns
        -------
        DataFrame
            The same rows, index and columns, then `consensus`, `tied`, `subject_agreement` and, for long data,
            `rater_agreement`. With a list of rating columns, each name starts with that of its column. An undefined
            agreement, as for a subject rated once, is NaN, which fails every threshold.

        Examples
        --------
        >>> import pandas as pd
        >>> df = pd.DataFrame({"item": [1, 1, 2, 2, 3, 3], "rater": list("ababab"), "rating": list("yynnyn")})
        >>> df.agree.annotate().query("not tied").round(2)
           item rater rating consensus   tied  subject_agreement  rater_agreement
        0     1     a      y         y  False                1.0              0.4
        1     1     b      y         y  False                1.0              0.4
        2     2     a      n         n  False                1.0              0.4
        3     2     b      n         n  False                1.0              0.4
        """
        dataset = require_subjects(self._dataset, "annotate()")
        steps, rows = cleaners(dataset, level, distance), dataset.rows()
        with np.errstate(all="ignore"):
            return annotated(dataset, rows, [each.annotations(dataset, rows, method) for each in steps], prefix)
