"""Cut a dataset into the parts that a method estimates on: its subjects, or its pairs of raters."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pandas_agreement.encoded.batches import group_batches
from pandas_agreement.encoded.census import Census, rated_at_least, subject_counts
from pandas_agreement.encoded.pairs import all_pairs, one_pair
from pandas_agreement.encoded.study import ANONYMOUS_RATERS, Source, Study
from pandas_agreement.errors import AgreementError, unknown
from pandas_agreement.inference.infer import Make, infer
from pandas_agreement.inference.options import Options
from pandas_agreement.reading.dataset import Dataset
from pandas_agreement.results.frame import Part, picked, result_frame

Prepare: TypeAlias = Callable[[Study], Study]


@dataclass(frozen=True, eq=False)
class Recorded(Dataset):
    """A dataset that remembers what was estimated on it, so that `compare` can build on any method."""

    estimated: list[tuple[Part, Make]] = field(default_factory=list)


def report(dataset: Dataset, parts: Iterable[Part], make: Make, given: Mapping[str, Any]) -> pd.DataFrame:
    """Estimate on every part, with the user's interval options, and return the tidy frame."""
    options = Options.checked(given)
    with np.errstate(all="ignore"):
        if isinstance(dataset, Recorded):
            parts = list(parts)
            dataset.estimated.extend((part, make) for part in parts)
        batches = (part.of_groups(*batch) for part in parts for batch in group_batches(part.source))
        return result_frame(dataset, ((part, infer(make, part.source, part.suited(options))) for part in batches))


def subject_parts(dataset: Dataset, prepare: Prepare | None = None, least: int = 2) -> Iterator[Part]:
    """A part for each variable. Subjects with `least` ratings are in it; those with two count as its subjects."""
    for variable, source in enumerate(sources(dataset)):
        kept = rated_at_least(source, least)
        yield subject_part(variable, source, kept, Census.of(kept, 2 if least < 2 else 0), prepare)


def subject_part(variable: int, whole: Source, kept: Source, census: Census, prepare: Prepare | None) -> Part:
    n_dropped = subject_counts(whole) - census.n_subjects
    source = kept if prepare is None else kept.map(prepare)
    return Part(source, variable, np.arange(whole.n_groups), census.n_subjects, census.n_raters, n_dropped)


def pair_parts(dataset: Dataset, a: Hashable, b: Hashable, keep_replicates: bool = False) -> Iterator[Part]:
    """Parts whose groups are the named pair of raters, or else every pair that shares subjects."""
    return pair_parts_of(dataset, sources(dataset), a, b, keep_replicates)


def pair_parts_of(
    dataset: Dataset, ratings: Iterable[Source], a: Hashable, b: Hashable, keep_replicates: bool = False
) -> Iterator[Part]:
    """The same for a method that has recoded each variable's ratings."""
    named, names = named_pair(dataset, a, b), dataset.raters.array
    for variable, whole in enumerate(ratings):
        # A comparison needs its groups in one part.
        for run, source in [(slice(None), whole)] if named or isinstance(dataset, Recorded) else group_batches(whole):
            n_all = subject_counts(source)
            for pairs in [one_pair(source, *named, keep_replicates)] if named else all_pairs(source, keep_replicates):
                n, group = subject_counts(pairs.source), pairs.group + (run.start or 0)
                keys = {"rater_a": picked(names, pairs.first), "rater_b": picked(names, pairs.second)}
                n_raters, n_dropped = np.full(len(n), 2), n_all[pairs.group] - n
                yield Part(pairs.source, variable, group, n, n_raters, n_dropped, keys, keep_empty=bool(named))


def sources(dataset: Dataset) -> list[Source]:
    """Each variable's ratings, for any method that needs to know what was not reported as well as what was."""
    require_full_ratings(dataset)
    return [variable.patterns for variable in dataset.variables]


def require_full_ratings(dataset: Dataset) -> None:
    if dataset.layout == "findings":
        raise AgreementError(
            "No rating column was named, so each row is taken as a reported finding, which suits only "
            "free_response_kappa(). Name the column that holds the ratings with df.agree(..., rating=...)."
        )
    if dataset.unknown_cells:
        raise AgreementError(
            "The crosstab has empty cells. If they mean that no subject fell there, call .fillna(0) on it first. "
            "If the number of subjects that both raters passed over is unknown, use free_response_kappa()."
        )


def require_named_raters(dataset: Dataset) -> Dataset:
    if dataset.layout == "counts":
        raise AgreementError(ANONYMOUS_RATERS)
    return dataset


def require_single_readings(dataset: Dataset, method: str) -> None:
    if any(variable.source.replicated for variable in dataset.variables):
        raise AgreementError(
            f"{method} has no meaning when a rater rates a subject more than once. Keep one replicate of each rating, "
            "or pass the replicate column as by= to get a result for each round."
        )


def named_pair(dataset: Dataset, a: Hashable, b: Hashable) -> tuple[int, int] | None:
    """The places of the two raters named, or of the only two that there are."""
    if len(dataset.raters) == 1:
        raise AgreementError(
            "This method compares two raters, and there is only one. For replicates, use intra_rater()."
        )
    if a is None and b is None:
        return (0, 1) if len(dataset.raters) == 2 else None
    if a is None or b is None:
        raise AgreementError("Name two raters to compare them, or none to compare every pair of raters.")
    first, second = rater_places(dataset, [a, b])
    return first, second


def rater_places(dataset: Dataset, names: Iterable[Hashable]) -> list[int]:
    known = {name: place for place, name in enumerate(require_named_raters(dataset).raters)}
    places: list[int] = []
    for name in names:
        if not isinstance(name, Hashable) or name not in known:
            raise unknown("rater", name, known)
        if known[name] in places:
            raise AgreementError(f"Rater {name!r} is named twice. Name each rater once.")
        places.append(known[name])
    return places
