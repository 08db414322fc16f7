"""Reliability of measurements: intraclass correlations, variance components, measurement error and repeatability."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from pandas_agreement.analysis.missing import GapPolicy, Missing
from pandas_agreement.analysis.parts import report, sources, subject_part
from pandas_agreement.analysis.weighting import alpha_estimator
from pandas_agreement.api.base import Family
from pandas_agreement.encoded.census import Census, Need, rated_at_least
from pandas_agreement.encoded.patterns import tally
from pandas_agreement.encoded.readings import own_readings
from pandas_agreement.encoded.scale import Level
from pandas_agreement.encoded.study import Source, in_memory
from pandas_agreement.errors import AgreementError, require_choice, require_share
from pandas_agreement.inference.estimator import Estimator
from pandas_agreement.reading.dataset import Dataset
from pandas_agreement.statistics.variance.icc import FORMS, Form, Icc
from pandas_agreement.statistics.variance.mean_squares import Anova
from pandas_agreement.statistics.variance.reml import Reml
from pandas_agreement.statistics.variance.variances import MeasurementError, VarianceComponents

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from pandas_agreement.inference.options import IntervalOptions

_ONE_WAY = Form("1", "1")


class Measurements(Family):
    def icc(
        self, form: str | None = None, *, missing: Missing = "alpha", **options: Unpack[IntervalOptions]
    ) -> pd.DataFrame:
        """Intraclass correlations: the share of the ratings' variance that is due to differences between subjects.

        With variances s of subjects, r of raters' offsets and e of error, ICC(A,1) = s / (s + r + e) asks whether
        raters give the same values, and is the usual choice. ICC(C,1) = s / (s + e) forgives constant offsets.
        ICC(1,1) suits subjects that each have their own raters. The k forms are for the mean of k ratings.
        With replicates, a rating is still a single reading.

        Parameters
        ----------
        form : {"1,1", "A,1", "C,1", "1,k", "A,k", "C,k"}, optional
            One form, also under Shrout and Fleiss' names (2 for A, 3 for C). By default all six, or for counts the
            two one-way forms.
        missing : {"alpha", "available", "drop", "raise"}, default "alpha"
            What to do unless every rater rated every subject or, for a one-way form, all subjects have equally many
            ratings: give interval alpha, fit the variances by REML, keep the complete subjects, or refuse.
        **options
            See `IntervalOptions`. `ci` may also be "f" (the default), "mls" (the default for REML; covers better
            when a few raters have different offsets) or "robust" (the default for clusters; allows for heavy tails).

        Returns
        -------
        DataFrame
            A row for each form, with the F test that subjects do not differ (`statistic`, `df1`, `df2`), the
            number of ratings that the form averages (`n_averaged`), its `shrout_fleiss` name and a `description`.

        References
        ----------
        Shrout and Fleiss (1979), Psychological Bulletin 86, 420-428.
        McGraw and Wong (1996), Psychological Methods 1, 30-46.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> datasets.load("shrout_fleiss").agree.icc("A,1")[["coefficient", "estimate", "ci_low", "ci_high"]].round(2)
          coefficient  estimate  ci_low  ci_high
        0    ICC(A,1)      0.29    0.02     0.76
        """
        dataset = self._dataset
        anonymous = dataset.layout == "counts"
        forms = [each for each in FORMS if not (anonymous and each.two_way)] if form is None else [Form.named(form)]
        two_way = any(each.two_way for each in forms)
        if anonymous and two_way:
            raise AgreementError(
                f"{forms[0].name} needs to know who gave each rating, and counts do not say. "
                'Use icc("1,1"), or pass the ratings in wide or long form.'
            )
        policy = GapPolicy("two-way icc" if two_way else "one-way icc", "crossed" if two_way else "equal", missing)
        return _analyse(dataset, policy, partial(Icc, forms=forms), options)

    def variance_components(
        self, *, missing: Literal["available", "drop", "raise"] = "available", **options: Unpack[IntervalOptions]
    ) -> pd.DataFrame:
        """Split the variance of a rating among subjects, raters and error, to see what limits reliability.

        Replicates split the error further, into the `interaction` of subject and rater and the `residual` between
        one rater's readings. Complete designs use the analysis of variance, whose estimates can fall below zero.

        Parameters
        ----------
        missing : {"available", "drop", "raise"}, default "available"
            What to do with gaps: fit by REML, keep the complete subjects, or refuse.
        **options
            See `IntervalOptions`. `ci` may also be "mls" (the default) or "robust" (the default for clusters).

        Returns
        -------
        DataFrame
            A row for each `component`, in squared units of the ratings, with its `share` of the total.

        References
        ----------
        Searle, Casella and McCulloch (1992), Variance Components.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> datasets.load("shrout_fleiss").agree.variance_components()[["component", "estimate", "share"]].round(2)
          component  estimate  share
        0   subject      2.56   0.29
        1     rater      5.24   0.59
        2  residual      1.02   0.12
        """
        result = _analyse(self._dataset, _without_alpha("variance_components", missing), VarianceComponents, options)
        result.insert(list(result).index("coefficient"), "component", result.coefficient.str.removesuffix("_variance"))
        return result.assign(coefficient="variance_components")

    def measurement_error(
        self,
        *,
        proportion: float = 0.95,
        missing: Literal["available", "drop", "raise"] = "available",
        **options: Unpack[IntervalOptions],
    ) -> pd.DataFrame:
        """The error of a single rating in the ratings' own units, which unlike an ICC ignores how much subjects differ.

        The standard error of measurement is √(r + e) with the raters' offsets (`sem_agreement`) and √e without
        (`sem_consistency`). The minimal detectable change, `mdc`, is 1.96 √2 `sem_agreement`: two ratings of an
        unchanged subject seldom differ by more. Replicates add the same two for readings by one rater,
        `sem_within_rater` and `repeatability`.

        Parameters
        ----------
        proportion : float, default 0.95
            The share of differences that should stay within `mdc` and `repeatability`. It sets the 1.96.
        missing : {"available", "drop", "raise"}, default "available"
            What to do with gaps: fit by REML, keep the complete subjects, or refuse.
        **options
            See `IntervalOptions`. `ci` may also be "mls" (the default) or "robust" (the default for clusters).

        References
        ----------
        de Vet, Terwee, Knol and Bouter (2006), Journal of Clinical Epidemiology 59, 1033-1039.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> datasets.load("shrout_fleiss").agree.measurement_error()[["coefficient", "estimate"]].round(2)
               coefficient  estimate
        0    sem_agreement      2.50
        1  sem_consistency      1.01
        2              mdc      6.94
        """
        require_share("proportion", proportion)
        policy = _without_alpha("measurement_error", missing)
        return _analyse(self._dataset, policy, partial(MeasurementError, proportion=proportion), options)

    def intra_rater(self, level: Level | None = None, **options: Unpack[IntervalOptions]) -> pd.DataFrame:
        """Each rater's agreement with themselves, over the subjects that they rated more than once.

        It is ICC(1,1) among a rater's replicates at the interval level, and Krippendorff's alpha at the others.
        Replicates may be unequal in number. The ratings must be described with `replicate=`.

        Parameters
        ----------
        level : {"nominal", "ordinal", "interval", "ratio"}, optional
            By default, the level of the ratings.
        **options
            See `IntervalOptions`.

        Returns
        -------
        DataFrame
            A row for each `rater`. `n_dropped` counts the subjects that the rater rated only once.

        Examples
        --------
        >>> import pandas as pd
        >>> df = pd.DataFrame({"scan": [1, 2, 3, 4] * 2, "ann": list("ynynynyn"), "bob": list("ynynynnn")})
        >>> df.agree(subject="scan", replicate=True).intra_rater()[["rater", "coefficient", "estimate"]].round(2)
          rater         coefficient  estimate
        0   ann  krippendorff_alpha      1.00
        1   bob  krippendorff_alpha      0.53
        """
        dataset = self._dataset
        studies = [in_memory(source, "intra_rater") for source in sources(dataset)]
        if not any(study.replicated for study in studies):
            raise AgreementError(
                "intra_rater needs subjects that a rater rated more than once. Name the column that tells the "
                "readings apart with df.agree(..., replicate=...), or pass replicate=True to number them in row order."
            )
        measured = all(study.scale.resolve_level(level) == "interval" for study in studies)
        parts, unequal = [], False
        for variable, study in enumerate(studies):
            readings, group, rater = own_readings(study)
            repeated = rated_at_least(readings, 2)
            census = Census.of(repeated)
            unequal |= bool(census.gaps("equal").any())
            part = subject_part(variable, readings, repeated, census, None if measured else tally)
            parts.append(
                replace(part, group=group, n_raters=1 + 0 * group, keys={"rater": dataset.raters.array[rater]})
            )
        make = partial(Icc, analysis=Reml if unequal else Anova, forms=[_ONE_WAY])
        return report(dataset, parts, make if measured else alpha_estimator(level), options)


def _without_alpha(method: str, missing: Missing) -> GapPolicy:
    require_choice("missing", missing, ("available", "drop", "raise"))
    return GapPolicy(method, "crossed", missing)


def _analyse(
    dataset: Dataset, policy: GapPolicy, make: Callable[..., Estimator], options: Mapping[str, Any]
) -> pd.DataFrame:
    """By the analysis of variance, or by REML if there are gaps and the policy keeps them."""
    for variable in dataset.variables:
        variable.source.scale.require_order(policy.method)
    reml = policy.missing == "available" and any(_has_gaps(source, policy.need) for source in sources(dataset))
    make = partial(make, analysis=Reml if reml else Anova)
    return policy.report(dataset, make, alpha_estimator("interval"), options, least_available=1)


def _has_gaps(source: Source, need: Need) -> bool:
    return bool(Census.of(source, least=1).gaps(need).any())
