"""Agreement on findings, where readers report only what they see."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pandas_agreement.analysis.parts import pair_parts_of, report, require_single_readings
from pandas_agreement.api.base import Family
from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.census import subject_counts
from pandas_agreement.encoded.study import Source
from pandas_agreement.errors import AgreementError, show, unknown
from pandas_agreement.inference.options import IntervalOptions
from pandas_agreement.reading.dataset import Dataset, Variable
from pandas_agreement.reading.labels import meaning
from pandas_agreement.results.frame import Part
from pandas_agreement.statistics.categories.free_response import FreeResponseKappa, as_flags, reported

if TYPE_CHECKING:
    from typing_extensions import Unpack


class FreeResponse(Family):
    def free_response_kappa(
        self,
        a: Hashable = None,
        b: Hashable = None,
        *,
        positive: Hashable | list[Hashable] = None,
        **options: Unpack[IntervalOptions],
    ) -> pd.DataFrame:
        """Kappa for readers who report only positive findings, such as lesions.

        The number of places where both saw nothing is unknown and large. As it grows, Cohen's kappa rises to
        ``K = 2d / (b + c + 2d)``, where both readers reported d findings, the first alone b and the second alone c.

        The data may be a row per finding with a flag per reader, a long list of reported findings without a `rating`
        column, frequencies, or a crosstab whose both-negative cell is empty. A gap means "not reported".

        Parameters
        ----------
        a, b : hashable, optional
            The two readers. Without them, every pair of readers gets a row.
        positive : label or list of labels, optional
            The ratings that mean "reported". Not needed for True/False or 1/0 flags, a list of findings, or a 2 × 2
            crosstab with its unknown cell empty.
        **options
            See `IntervalOptions`. `ci` may also be "agresti-coull" (the default), "clopper-pearson" or "logit".
            With `cluster=` the default is the bootstrap of whole clusters.

        Returns
        -------
        pandas.DataFrame
            The standard columns, and `b`, `c` and `d`. `n_subjects` counts the findings, and `n_dropped` the rows
            that neither reader reported. There is no p-value, as chance agreement is 0 in the limit.

        References
        ----------
        Carpentier, Combescure, Merlini and Perneger (2017). Kappa statistic to measure agreement beyond chance in
        free-response assessments. BMC Medical Research Methodology 17, 62.

        Examples
        --------
        >>> import pandas as pd
        >>> import pandas_agreement
        >>> df = pd.DataFrame({"ann": [1, 0, 1], "ben": [0, 1, 1], "n": [14, 9, 41]})
        >>> df.agree(frequency="n").free_response_kappa()[["estimate", "ci_low", "ci_high", "b", "c", "d"]].round(3)
           estimate  ci_low  ci_high   b  c   d
        0     0.781   0.682    0.855  14  9  41
        """
        dataset = self._dataset
        require_single_readings(dataset, "free_response_kappa")
        flags = [_flags(dataset, variable, positive) for variable in dataset.variables]
        parts = [_findings_only(part) for part in pair_parts_of(dataset, flags, a, b)]
        result = report(dataset, parts, partial(FreeResponseKappa, ci=options.get("ci")), options)
        if options.get("ci", "auto") == "auto" and (collapsed := result["ci_low"] == result["ci_high"]).any():
            # Resampling cannot move a kappa that every cluster shares, as at perfect agreement.
            by_formula = report(dataset, parts, FreeResponseKappa, {**options, "ci": "agresti-coull"})
            for column in ("ci_low", "ci_high", "ci_method", "note"):
                result[column] = result[column].mask(collapsed, by_formula[column])
        return result


def _flags(dataset: Dataset, variable: Variable, positive: object) -> Source:
    source = variable.patterns.coded()
    assert source.scale.labels is not None
    is_positive = _positive_codes(source.scale.labels.tolist(), positive, dataset.unknown_cells)
    if any(is_positive[code] for cell in dataset.unknown_cells for code in cell):
        raise AgreementError(
            "Only the crosstab's both-negative cell may be empty, but an empty cell counts reported findings. "
            "Check positive=, and put 0 in cells where no finding fell."
        )
    return source.map(partial(as_flags, is_positive=is_positive))


def _positive_codes(labels: list[object], positive: object, unknown_cells: tuple[tuple[int, int], ...]) -> Array:
    """Whether each label means that a finding was reported."""
    are_flags = all(label in (0, 1) for label in labels)
    if positive is None:
        if are_flags:
            return np.array(labels, bool)
        if len(labels) == 2 and unknown_cells in (((0, 0),), ((1, 1),)):
            return np.asarray(np.arange(2) != unknown_cells[0][0])
        raise AgreementError(
            f"It is not clear which of the ratings {show(labels)} means that a finding was reported. "
            "Name it, as in free_response_kappa(positive=...)."
        )
    named = list(positive) if isinstance(positive, Iterable) and not isinstance(positive, str) else [positive]
    if not named:
        raise AgreementError("positive= is empty. Name at least one rating that means a finding was reported.")
    on_scale, wanted = [meaning(label) for label in labels], [meaning(label) for label in named]
    for label, meant in zip(named, wanted, strict=True):
        if meant not in on_scale and not (are_flags and meant in (0, 1)):
            raise unknown("positive rating", label, labels)
    return np.array([meant in wanted for meant in on_scale], bool)


def _findings_only(part: Part) -> Part:
    findings = part.source.map(reported)
    n = subject_counts(findings)
    return replace(
        part,
        source=findings,
        n_subjects=n,
        n_dropped=part.n_subjects - n,
        keep_empty=True,
        empty_note="neither reader reported a finding",
    )
