"""Planning a study before there are ratings."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import product
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.errors import AgreementError, require_choice
from pandas_agreement.statistics.sample_size import MOST_SUBJECTS, IccPlan, KappaPlan, Plan
from pandas_agreement.statistics.variance.icc import FORMS

Numbers: TypeAlias = "float | Iterable[float]"

_KAPPAS = ("kappa", "cohen_kappa", "fleiss_kappa")
_ICCS = {"icc": FORMS[1], **{form.name: form for form in FORMS}}
_RANGES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "expected": (lambda x: 0 <= x < 1, "from 0 to below 1, such as 0.7"),
    "n_raters": (lambda x: x >= 2 and x % 1 == 0, "that is whole and at least 2"),
    "prevalence": (lambda x: 0 < x < 1, "between 0 and 1, such as 0.2"),
    "rater_share": (lambda x: 0 <= x < 1, "from 0 to below 1, such as 0.2"),
    "confidence": (lambda x: 0 < x < 1, "between 0 and 1, such as 0.95"),
    "width": (lambda x: 0 < x <= 1, "above 0 and up to 1, such as 0.2"),
    "power": (lambda x: 0.5 <= x < 1, "from 0.5 to below 1, such as 0.8"),
    "null": (lambda x: 0 <= x < 1, "from 0 to below 1, such as 0.4"),
}


def sample_size(
    coefficient: str,
    expected: Numbers,
    *,
    width: Numbers | None = None,
    power: Numbers | None = None,
    null: Numbers | None = None,
    n_raters: int | Iterable[int] = 2,
    prevalence: float | Iterable[Numbers] | None = None,
    rater_share: Numbers | None = None,
    confidence: Numbers = 0.95,
) -> pd.DataFrame:
    """The number of subjects that a study needs, for an interval of some width or for the power to beat some value.

    It plans for the interval that the study will get by default: the score interval for kappa, and the F interval for
    an ICC. Every assumption may be a list, and each combination gives a row.

    Parameters
    ----------
    coefficient : str
        "kappa" (Cohen's or Fleiss', unweighted), "icc" for ICC(A,1), or another form by name, such as "ICC(C,k)".
    expected : float or list
        The value that the coefficient is thought to have.
    width : float or list, optional
        The interval's whole width in a typical study. About half of all studies get a wider one.
    power : float or list, optional
        In place of `width`: the probability that the interval's lower limit exceeds `null`.
    null : float or list, default 0
        The value to beat, such as the lowest that would be acceptable.
    n_raters : int or list, default 2
        The number of ratings of each subject.
    prevalence : float or list, default 0.5
        For kappa, the share of one of two categories. For more categories, put a list of all their shares
        within the list: ``[[0.5, 0.3, 0.2]]``.
    rater_share : float or list, default 0
        For ICC(A,1) and ICC(A,k), the share of the error variance that is due to the raters' constant offsets.
    confidence : float or list, default 0.95
        The interval's level.

    Returns
    -------
    DataFrame
        The assumptions, `n_subjects`, and the interval to expect (`ci_low`, `ci_high`). Where no number of subjects
        is enough, `n_subjects` is missing and `note` says why.

    Examples
    --------
    >>> import pandas_agreement
    >>> plans = pandas_agreement.sample_size("kappa", 0.7, width=0.2, prevalence=[0.5, 0.1])
    >>> plans[["prevalence", "n_subjects"]]
       prevalence  n_subjects
    0         0.5         196
    1         0.1         566
    """
    require_choice("coefficient", coefficient, [*_KAPPAS, *_ICCS])
    if (width is None) == (power is None):
        raise AgreementError("Give one aim: the width= of the interval, or the power= to show a value above null=.")
    kappa = coefficient in _KAPPAS
    assumptions = {
        "expected": expected,
        "n_raters": n_raters,
        **_optional("prevalence", prevalence, 0.5, kappa, "kappa"),
        **_optional("rater_share", rater_share, 0.0, not kappa and _ICCS[coefficient].model == "A", "the ICC(A) forms"),
        "confidence": confidence,
        **({"width": width} if power is None else {"power": power}),
        **_optional("null", null, 0.0, power is not None, "power="),
    }
    combinations = product(*(_checked(name, values) for name, values in assumptions.items()))
    with np.errstate(all="ignore"):
        rows = [_planned(coefficient, dict(zip(assumptions, values, strict=True))) for values in combinations]
    return pd.DataFrame(rows).astype({"n_raters": int, "n_subjects": "Int64"})


def _planned(coefficient: str, given: dict[str, Any]) -> dict[str, Any]:
    expected, n_raters, confidence = given["expected"], int(given["n_raters"]), given["confidence"]
    plan: Plan
    if coefficient in _KAPPAS:
        plan = KappaPlan(expected, n_raters, _shares(given["prevalence"]), confidence)
    else:
        plan = IccPlan(expected, n_raters, _ICCS[coefficient], given.get("rater_share", 0), confidence)
        coefficient = plan.form.name
    if "width" in given:
        n = plan.subjects_for_width(given["width"])
    else:
        n = plan.subjects_for_power(given["power"], given["null"])
    low, high, note = np.nan, np.nan, ""
    if n is not None:
        low, high = (limit.item() for limit in plan.limits(np.array([n], float)))
    elif expected <= given.get("null", -1):
        note = "expected must be above null"
    else:
        note = f"even {MOST_SUBJECTS:,} subjects are too few" + ", so add raters" * bool(given.get("rater_share"))
    return {"coefficient": coefficient, **given, "n_subjects": n, "ci_low": low, "ci_high": high, "note": note}


def _optional(name: str, value: object, default: float, applies: bool, use: str) -> dict[str, Any]:
    if value is not None and not applies:
        raise AgreementError(f"{name} applies only to {use}. Leave it out.")
    return {name: default if value is None else value} if applies else {}


def _checked(name: str, values: Any, nested: bool = False) -> list[Any]:
    """One assumption's values. Only a prevalence may itself be a list."""
    valid, wording = _RANGES[name]
    checked = []
    for value in list(values) or [values] if pd.api.types.is_list_like(values) else [values]:
        if name == "prevalence" and not nested and pd.api.types.is_list_like(value):
            value = tuple(_checked(name, value, nested=True))
        elif not isinstance(value, Real) or not valid(value):
            raise AgreementError(f"{name} must be a number {wording}, or a list of them; got {value!r}.")
        checked.append(value)
    return checked


def _shares(prevalence: float | tuple[float, ...]) -> Array:
    shares = np.array(prevalence if isinstance(prevalence, tuple) else [prevalence, 1 - prevalence], float)
    if len(shares) < 2 or abs(shares.sum() - 1) > 0.011:
        raise AgreementError(f"The shares of the categories must add up to 1, and {prevalence} do not.")
    return np.asarray(shares / shares.sum())
