"""Notes for the numbers in a summary that would mislead on their own."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.study import Source, Study
from pandas_agreement.errors import show

_KAPPAS = ("krippendorff_alpha", "cohen_kappa", "fleiss_kappa", "conger_kappa")
_GWET = ("gwet_ac1", "gwet_ac2")
# Each measure of association, and the measure of agreement that it equals when the raters use the scale alike.
_COUNTERPARTS = {
    "ICC(C,1)": "ICC(A,1)",
    "pearson": "lin_ccc",
    "spearman": "krippendorff_alpha",
    "kendall_w": "krippendorff_alpha",
}

_DOMINANT_SHARE, _HIGH_GWET, _PREVALENCE_GAP = 0.6, 0.6, 0.2
_SOME_ASSOCIATION, _SHIFT_GAP = 0.3, 0.05


def cautions(result: pd.DataFrame, source: Source, raters: pd.Index) -> Array:
    """A note for each row of one variable's summary, in which every coefficient has a row for each group, in order."""
    names, estimate = result["coefficient"].to_numpy(object), result["estimate"].to_numpy()
    rows = {name: np.flatnonzero(names == name) for name in pd.unique(names)}
    estimates = {name: estimate[at] for name, at in rows.items()}
    notes = np.full(len(result), "", object)
    n_raters = result["n_raters"].to_numpy()[: source.n_groups]
    for name, group, note in (*_prevalence(estimates, source), *_shift(estimates, source, raters, n_raters)):
        notes[rows[name][group]] = note
    if "bias" in rows:
        notes[rows["bias"]] = f"{show(raters[:1])} minus {show(raters[1:])}"
    return notes


def _prevalence(estimates: dict[str, Array], source: Source) -> Iterator[tuple[str, int, str]]:
    gwet = next((name for name in _GWET if name in estimates), None)
    if gwet is None or "percent_agreement" not in estimates:
        return
    paradox = (estimates[gwet] >= _HIGH_GWET) & (estimates[gwet] - estimates[_KAPPAS[0]] >= _PREVALENCE_GAP)
    if not paradox.any():
        return
    source = source.coded()
    size, labels = source.scale.size, source.scale.labels
    assert labels is not None
    counts = source.total(lambda s: s.sum_cells(s.cell_group * size + s.cells.entry, None, s.n_groups * size))
    counts = counts.reshape(source.n_groups, size)
    top, share = counts.argmax(1), counts.max(1) / counts.sum(1)
    for group in np.flatnonzero(paradox & (share >= _DOMINANT_SHARE)).tolist():
        skew = f"skewed prevalence ({share[group]:.1%} of ratings are {show([labels[top[group]]])})"
        agree = estimates["percent_agreement"][group]
        low = f"low beside the {agree:.1%} of pairs that agree, because {skew} makes chance agreement high"
        yield from ((name, group, low) for name in _KAPPAS if name in estimates)
        yield gwet, group, f"lifted by {skew}, so check the rare categories with specific_agreement()"


def _shift(
    estimates: dict[str, Array], source: Source, raters: pd.Index, n_raters: Array
) -> Iterator[tuple[str, int, str]]:
    for name, counterpart in _COUNTERPARTS.items():
        if name not in estimates or counterpart not in estimates:
            continue
        # W is a rescaled mean of Spearman's correlations.
        association = (n_raters * estimates[name] - 1) / (n_raters - 1) if name == "kendall_w" else estimates[name]
        misleads = (association >= _SOME_ASSOCIATION) & (association - estimates[counterpart] >= _SHIFT_GAP)
        if not misleads.any():
            continue
        offsets = _offsets(source)
        for group in np.flatnonzero(misleads).tolist():
            rater = int(np.abs(offsets[group]).round(9).argmax())
            note = (
                "measures association, not agreement, and overlooks that raters are shifted or spread differently "
                f"({show([raters[rater]])} is on average {offsets[group, rater]:+.3g} from the rest)"
            )
            yield name, group, note


def _offsets(source: Source) -> Array:
    """(groups, raters): each rater's mean less that of the others, in a crossed design. 0 for an absent rater."""

    def sums(study: Study) -> Array:
        space = study.n_groups * study.n_raters
        return np.array([study.sum_cells(study.cell_group_rater, each, space) for each in (study.values(), None)])

    total, count = source.total(sums).reshape(2, source.n_groups, source.n_raters)
    others = (total.sum(1, keepdims=True) - total) / (count.sum(1, keepdims=True) - count)
    return np.where(count > 0, total / count - others, 0)
