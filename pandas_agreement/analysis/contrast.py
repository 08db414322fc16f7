"""How `compare` serves any coefficient: it runs the method with the two sides as groups, then subtracts groups."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from pandas_agreement.analysis.parts import Recorded, rater_places
from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.panels import panels_as_groups
from pandas_agreement.encoded.study import Study, in_memory
from pandas_agreement.errors import AgreementError, unknown
from pandas_agreement.inference.clusters import Clusters
from pandas_agreement.inference.difference import infer_difference
from pandas_agreement.inference.options import Options
from pandas_agreement.limits import RATER_PAIRS
from pandas_agreement.reading.dataset import Dataset
from pandas_agreement.results.frame import Part, result_frame


@dataclass(frozen=True, eq=False)
class Contrast:
    dataset: Dataset
    """The ratings, with each side a group."""
    sides: pd.DataFrame
    """A row for each comparison, with its groups in the columns `a` and `b`."""
    labels: Mapping[Hashable, pd.Index]
    """The key columns of the comparisons."""
    shared: Callable[[int], tuple[Study, Array]]
    """For a variable: a study that both sides come from, and which of its subjects are the same subject."""

    def report(self, run: Callable[[Dataset], object], given: Mapping[str, Any]) -> pd.DataFrame:
        options = Options.checked(given)
        recorded = Recorded(**{each.name: getattr(self.dataset, each.name) for each in fields(Dataset)})
        run(recorded)
        results = []
        with np.errstate(all="ignore"):
            for part, make in recorded.estimated:
                study, (compared, sides) = in_memory(part.source, "compare"), self._match(part)
                units = Clusters.across_groups(study, None if study.is_clustered else self.shared(part.variable))
                results.append((compared, infer_difference(make, study, sides, units, part.suited(options))))
        return result_frame(replace(self.dataset, groups=self.labels), results)

    def _match(self, part: Part) -> tuple[Part, tuple[Array, Array]]:
        """Pair up the part's groups that lie on the two sides of a comparison and have the same further keys."""
        keys = {name: pd.Series(labels).factorize()[0] for name, labels in part.keys.items()}
        own = pd.DataFrame({"group": part.group, "place": np.arange(len(part.group)), **keys})
        matched = self.sides.reset_index().merge(own, left_on="a", right_on="group")
        matched = matched.merge(own, left_on=["b", *keys], right_on=["group", *keys]).sort_values(["index", "place_x"])
        a, b = matched["place_x"].to_numpy(), matched["place_y"].to_numpy()
        smaller = np.where(part.n_subjects[a] <= part.n_subjects[b], a, b)
        compared = replace(
            part,
            group=matched["index"].to_numpy(),
            n_subjects=part.n_subjects[smaller],
            n_raters=part.n_raters[smaller],
            n_dropped=part.n_dropped[smaller],
            keys={name: labels[a] for name, labels in part.keys.items()},
        )
        return compared, (a, b)


def between_panels(dataset: Dataset, a: Iterable[Hashable], b: Iterable[Hashable]) -> Contrast:
    panels = [np.array(rater_places(dataset, names), int) for names in (a, b)]
    if min(map(len, panels)) < 2:
        raise AgreementError("Each side of a comparison needs at least two raters. For one rater, use versus().")
    wholes = [in_memory(variable.patterns, "compare") for variable in dataset.variables]
    each = np.arange(wholes[0].n_groups)
    stacked = replace(
        dataset,
        variables=tuple(
            replace(variable, source=panels_as_groups(whole, panels), gold=None)
            for variable, whole in zip(dataset.variables, wholes, strict=True)
        ),
        groups={name: values.repeat(2) for name, values in dataset.groups.items()},
        raters=pd.RangeIndex(max(map(len, panels))),
    )
    sides = pd.DataFrame({"a": 2 * each, "b": 2 * each + 1})
    return Contrast(stacked, sides, dataset.groups, lambda v: (wholes[v], np.arange(wholes[v].n_subjects)))


def between_groups(dataset: Dataset, a: Hashable, b: Hashable) -> Contrast:
    """Two values of one `by` column, or every pair of values of the last, within the other `by` columns."""
    if not dataset.groups or (a is None) != (b is None):
        raise AgreementError(
            "Say what to compare: two lists of raters as a and b; or groups from df.agree(by=...), "
            "with two of their values as a and b, or neither for every pair."
        )
    names = list(dataset.groups)
    named = () if a is None else (a, b)
    name = max(reversed(names), key=lambda name: sum(value in dataset.groups[name] for value in named))
    values, others = dataset.groups[name], [other for other in names if other != name]
    table = pd.DataFrame({place: pd.factorize(dataset.groups[other])[0] for place, other in enumerate(others)})
    table = table.reindex(range(len(values))).assign(everywhere=0)
    if a is None:
        RATER_PAIRS.check((table.value_counts() ** 2).sum() / 2, "Comparing all groups", "Name two, as a and b.")
    for value in named:
        if value not in values:
            raise unknown(f"{name} group", value, values.unique())
    first, second = (table if value is None else table[values.isin([value])] for value in (a, b))
    sides = first.reset_index(names="a").merge(second.reset_index(names="b"), on=list(table))[["a", "b"]]
    sides = (sides[sides["a"] < sides["b"]] if a is None else sides).reset_index(drop=True)
    labels = {other: dataset.groups[other].take(sides["a"].to_numpy()) for other in others}
    labels |= {f"{name}_{side}": values.take(sides[side].to_numpy()) for side in "ab"}
    wholes = [in_memory(variable.source, "compare") for variable in dataset.variables]
    identity = np.arange(wholes[0].n_subjects) if dataset.layout == "crosstab" else dataset.rows().identity
    # Gaps in the other groups must not send these to alpha.
    compared = np.isin(wholes[0].subject_group, sides.to_numpy())
    if wholes[0].cluster is not None:
        _require_one_cluster(identity[compared], wholes[0].cluster[compared], name)
    variables = tuple(
        replace(variable, source=whole.keep(compared), gold=None)
        for variable, whole in zip(dataset.variables, wholes, strict=True)
    )
    return Contrast(replace(dataset, variables=variables), sides, labels, lambda v: (wholes[v], identity))


def _require_one_cluster(subject: Array, cluster: Array, by: Hashable) -> None:
    """Clusters are the units that pair the sides, so a subject in two of them would lose its pairing."""
    its_cluster = np.empty(subject.max(initial=0) + 1, cluster.dtype)
    its_cluster[subject] = cluster
    if (its_cluster[subject] != cluster).any():
        raise AgreementError(
            "A subject is in one cluster in one group and in another cluster in another. If it is the same subject, "
            f"give it the same cluster in both. If each group numbers its own subjects, write subject=[{by!r}, ...]."
        )
