"""Turn labels, coefficients and numbers into text that fits."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}
"""Keeps matplotlib from reading a label such as `$5_a$` as a formula."""
SMALLEST = 6.0
"""The least size of type, in points."""
LETTER = 0.6
"""The width of a letter in ems, on the generous side."""

_NAMES = {
    "brennan_prediger": "Brennan–Prediger",
    "cohen_kappa": "Cohen's kappa",
    "conger_kappa": "Conger's kappa",
    "fleiss_kappa": "Fleiss' kappa",
    "free_response_kappa": "Free-response kappa",
    "goodman_kruskal_gamma": "Goodman–Kruskal gamma",
    "gwet_ac1": "Gwet's AC1",
    "gwet_ac2": "Gwet's AC2",
    "kappa_max": "Largest possible kappa",
    "kendall_tau": "Kendall's tau",
    "kendall_w": "Kendall's W",
    "krippendorff_alpha": "Krippendorff's alpha",
    "light_kappa": "Light's kappa",
    "lin_ccc": "Lin's concordance",
    "mdc": "Minimal detectable change",
    "pabak": "PABAK",
    "pearson": "Pearson's r",
    "rogot_goldberg": "Rogot–Goldberg",
    "scott_pi": "Scott's pi",
    "sem_agreement": "SEM, agreement",
    "sem_consistency": "SEM, consistency",
    "sem_within_rater": "SEM, within rater",
    "spearman": "Spearman's rho",
}


def coefficient_name(coefficient: object, weighting: object = None) -> str:
    """The name that a paper would print, with the weights if there are any."""
    code = str(coefficient)
    base = code.removesuffix("_difference")
    name = _NAMES.get(base, base[:1].upper() + base[1:].replace("_", " ")) + (", difference" if base != code else "")
    plain = not isinstance(weighting, str) or weighting in ("", "unweighted", "nominal")
    return name if plain else f"{name} ({weighting})"


def label_text(label: Any) -> str:
    if isinstance(label, frozenset | set):
        return "{" + ", ".join(sorted(map(str, label))) + "}"
    if isinstance(label, float | np.floating) and label == label:
        return f"{label:.12g}"
    if isinstance(label, pd.Timestamp):
        return str(label).removesuffix(" 00:00:00")
    return "(missing)" if pd.isna(label) is True else str(label)


def number_text(value: float, decimals: int = 2) -> str:
    # Adding 0.0 turns −0.0 into 0.0.
    return f"{round(value, decimals) + 0.0:,.{decimals}f}".replace("-", "−").replace("inf", "∞")


def decimals_for(values: Any) -> int:
    """Enough decimal places to give the largest value three figures."""
    sizes = np.abs(np.asarray(values, float))
    largest = sizes[np.isfinite(sizes)].max(initial=0)
    return max(0, 2 - int(np.floor(np.log10(largest)))) if largest else 2


def wrapped(text: str, width: int) -> str:
    return text if len(text) <= width else textwrap.fill(text, width)


def fitted(texts: Iterable[str], width: int, lines: int) -> list[str]:
    """Wrap the texts. One that is still too long loses its middle, unless that would make two of them alike."""
    texts = list(texts)
    short = [_fitted(text, width, max(lines, 1)) for text in texts]
    if len(set(short)) == len(set(texts)) or width > max(map(len, texts)):
        return short
    return fitted(texts, width + 10, lines)


def _fitted(text: str, width: int, lines: int) -> str:
    rows = wrapped(text, width).split("\n")
    if len(rows) <= lines:
        return "\n".join(rows)
    rest = " ".join(rows[lines - 1 :])
    last = rest if len(rest) <= width else f"{rest[: width // 2]}…{rest[-(width // 2) :]}"
    return "\n".join([*rows[: lines - 1], last])
