"""Turn estimates for every pair of categories into a list of the confusions that occurred, most frequent first."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pandas_agreement.analysis.missing import GapPolicy
from pandas_agreement.analysis.parts import pair_parts
from pandas_agreement.encoded.patterns import tally
from pandas_agreement.inference.infer import Estimates, infer
from pandas_agreement.inference.options import Options
from pandas_agreement.reading.dataset import Dataset
from pandas_agreement.results.frame import Part, result_frame
from pandas_agreement.statistics.categories.confusions import Confusions, confused_pairs
from pandas_agreement.statistics.kappa.chance_models import ALPHA, COHEN, FLEISS, Coefficient


def list_confusions(dataset: Dataset, given: Mapping[str, Any]) -> pd.DataFrame:
    options = Options.checked(given)
    with np.errstate(all="ignore"):
        if len(dataset.raters) == 2:
            parts, kappa = list(pair_parts(dataset, None, None)), COHEN
        else:
            parts, has_gaps = GapPolicy("fleiss_kappa", "equal", "alpha").parts(dataset, tally)
            kappa = ALPHA if has_gaps else FLEISS
        result = result_frame(dataset, [_listed(part, kappa, options) for part in parts])
    if not any(variable.source.replicated for variable in dataset.variables):
        result["count"] = result["count"].round().astype(np.int64)
    return result


def _listed(part: Part, kappa: Coefficient, options: Options) -> tuple[Part, Estimates]:
    """The part and its estimates, with each confusion in each group as a group of its own."""
    scale, pairs = part.source.scale, confused_pairs(part.source)
    found = infer(partial(Confusions, pairs=pairs, kappa=kappa), part.source, options)
    count = found.own["count"]
    row, group = count.nonzero()
    order = np.lexsort((-count[row, group], group))
    row, group = row[order], group[order]

    def pick(values: Any) -> Any:
        return values if isinstance(values, str) else np.broadcast_to(values, count.shape)[row, group][None]

    own = {name: pick(values) for name, values in found.own.items()}
    columns = {name: pick(getattr(found, name)) for name in ("estimate", "std_error", "ci_low", "ci_high", "p_value")}
    assert scale.labels is not None
    first, second = np.divmod(pairs.key[row], max(scale.size, 1))
    keys = {"category_a": scale.labels[first], "category_b": scale.labels[second]}
    counts = {name: getattr(part, name)[group] for name in ("group", "n_subjects", "n_raters", "n_dropped")}
    listed = replace(part, keys=keys, note="", **counts)
    return listed, replace(found, names=found.names[:1], note=pick(found.note), own=own, **columns)
