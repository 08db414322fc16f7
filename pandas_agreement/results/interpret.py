"""Verbal bands for coefficients, as their authors published them."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.errors import AgreementError, require_choice

_ANY_KAPPA = r"(cohen|fleiss|conger|light|category|free_response)_kappa|scott_pi|brennan_prediger|pabak|gwet_ac[12]"
_BANDED = re.compile(rf"{_ANY_KAPPA}|krippendorff_alpha|lin_ccc|ICC\(.+\)")


@dataclass(frozen=True)
class Bands:
    lowest: str
    higher: tuple[tuple[str, float, str], ...]
    """Each further band: whether it begins at (">=") or just above (">") its cut point, the cut point, its name."""

    def of(self, values: Array) -> pd.Categorical[str]:
        # A kappa of exactly 0.6 may be computed as 0.6000000000000001, and must not change band for it.
        values = values.round(12)
        passed = sum((values >= cut if test == ">=" else values > cut) for test, cut, _ in self.higher)
        names = pd.Index([self.lowest, *(name for _, _, name in self.higher)])
        return pd.Categorical.from_codes(np.where(np.isnan(values), -1, passed), names, ordered=True)


SCALES = {
    "landis-koch": Bands(
        "poor",
        (
            (">=", 0.0, "slight"),
            (">", 0.2, "fair"),
            (">", 0.4, "moderate"),
            (">", 0.6, "substantial"),
            (">", 0.8, "almost perfect"),
        ),
    ),
    "fleiss": Bands("poor", ((">=", 0.4, "fair to good"), (">", 0.75, "excellent"))),
    "altman": Bands("poor", ((">", 0.2, "fair"), (">", 0.4, "moderate"), (">", 0.6, "good"), (">", 0.8, "very good"))),
    "cicchetti": Bands("poor", ((">=", 0.4, "fair"), (">=", 0.6, "good"), (">=", 0.75, "excellent"))),
    "koo-li": Bands("poor", ((">=", 0.5, "moderate"), (">=", 0.75, "good"), (">", 0.9, "excellent"))),
    "krippendorff": Bands("unreliable", ((">=", 0.667, "tentative"), (">=", 0.8, "reliable"))),
}


def interpret(result: pd.DataFrame, scale: str = "landis-koch") -> pd.DataFrame:
    """Add the verbal band of each estimate, and of its lower confidence limit.

    The bands are conventions. The lower limit's band is the one that the study has shown to be reached.

    Parameters
    ----------
    result : pandas.DataFrame
        The result of any method that returns estimates. It is not changed.
    scale : {"landis-koch", "fleiss", "altman", "cicchetti", "koo-li", "krippendorff"}, default "landis-koch"
        Whose bands to use. The first three were proposed for kappa, Cicchetti's for kappa and the ICC, Koo and Li's
        for the ICC, and Krippendorff's for alpha.

    Returns
    -------
    pandas.DataFrame
        A copy with the ordered categorical columns `band` and `band_low`. They are filled for chance-corrected
        coefficients, ICCs and Lin's concordance, and missing in other rows, such as percent agreement, correlations,
        differences and anything in the units of the ratings.

    Examples
    --------
    >>> from pandas_agreement import datasets, interpret
    >>> kappa = datasets.load("spinal_pain").agree.from_crosstab().cohen_kappa()
    >>> interpret(kappa)[["estimate", "band", "band_low"]].round(2)
       estimate      band band_low
    0      0.46  moderate     fair
    """
    if isinstance(scale, str):
        scale = re.sub(r"[\s_–]+", "-", scale.strip().casefold())
    require_choice("scale", scale, SCALES)
    if not isinstance(result, pd.DataFrame) or not {"coefficient", "estimate", "ci_low"} <= set(result.columns):
        raise AgreementError(
            "interpret() needs a result frame with its columns coefficient, estimate and ci_low, "
            "as in interpret(df.agree.fleiss_kappa())."
        )
    names = result["coefficient"]
    banded = names.isin([name for name in names.unique() if _BANDED.fullmatch(str(name))]).to_numpy()
    band, band_low = (
        SCALES[scale].of(np.where(banded, result[column].to_numpy(float, na_value=np.nan), np.nan))
        for column in ("estimate", "ci_low")
    )
    return result.assign(band=band, band_low=band_low)
