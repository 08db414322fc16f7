"""From the `weights`, `level` and `distance` options to estimators."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.scale import Level, Scale
from pandas_agreement.encoded.study import Source
from pandas_agreement.errors import AgreementError, show
from pandas_agreement.inference.infer import Make
from pandas_agreement.reading.dataset import Dataset
from pandas_agreement.statistics.kappa.chance_corrected import ChanceCorrected
from pandas_agreement.statistics.kappa.chance_models import ALPHA, Coefficient
from pandas_agreement.statistics.kappa.distances import Distance
from pandas_agreement.statistics.kappa.ordinal_alpha import OrdinalAlpha
from pandas_agreement.statistics.kappa.weights import from_function, from_level, from_weights

Weights: TypeAlias = "str | ArrayLike | pd.DataFrame | None"
LabelDistance: TypeAlias = "str | Callable[[Any, Any], float] | None"


class Weighting:
    """A dataset and the user's weights, ready for any chance-corrected coefficient."""

    def __init__(self, dataset: Dataset, weights: Weights, counts_categories: bool = False) -> None:
        by_moments = isinstance(weights, str) and weights == "quadratic" and not counts_categories
        self.dataset = dataset if by_moments else coded(dataset)
        self.weights = weights
        self.distance: Callable[[Scale], Distance] = cache(
            lambda scale: from_weights(_in_scale_order(weights, scale), scale, counts_categories)
        )

    def estimator(self, coefficient: Coefficient) -> Make:
        return lambda source: ChanceCorrected(source, coefficient, self.distance(source.scale))

    def alpha(self) -> Make:
        return alpha_estimator("nominal") if self.weights is None else self.estimator(ALPHA)


def alpha_estimator(level: Level | None = None, distance: LabelDistance = None) -> Make:
    """Krippendorff's alpha at a level (by default the scale's own), or under a distance between labels."""
    measure = alpha_distance(level, distance)

    def make(source: Source) -> ChanceCorrected:
        source, between = measure(source)
        return (OrdinalAlpha if between.of_ranks else ChanceCorrected)(source, ALPHA, between)

    return make


def alpha_distance(level: Level | None, distance: LabelDistance) -> Callable[[Source], tuple[Source, Distance]]:
    """A function from ratings to alpha's distance between them, and the ratings coded if it needs that."""
    if level is not None and distance is not None:
        raise AgreementError("level and distance both say how far apart two ratings are. Give only one of them.")
    of_labels = cache(lambda scale: from_function(distance or "", scale))

    def measure(source: Source) -> tuple[Source, Distance]:
        if distance is not None:
            return source.coded(), of_labels(source.coded().scale)
        resolved = source.scale.resolve_level(level)
        source = source.coded() if resolved in ("nominal", "ratio") else source
        return source, from_level(resolved, source.scale)

    return measure


def coded(dataset: Dataset) -> Dataset:
    """The dataset with every scale coded, so that all groups, pairs and resamples share one set of categories."""
    if all(variable.source.scale.is_coded for variable in dataset.variables):
        return dataset
    return replace(dataset, variables=tuple(replace(each, source=each.source.coded()) for each in dataset.variables))


def _in_scale_order(weights: Weights, scale: Scale) -> str | Array | None:
    if weights is None or isinstance(weights, str):
        return weights
    if not isinstance(weights, pd.DataFrame):
        if scale.size > 2:
            scale.require_order("A weight matrix without labels")
        return np.array(weights, object)
    labels = [] if scale.labels is None else scale.labels.tolist()
    return weights.to_numpy()[np.ix_(_places(labels, weights.index), _places(labels, weights.columns))]


def _places(labels: list[Any], axis: pd.Index) -> list[int]:
    """Where each label is on an axis of the weights. A header read from a file spells numbers as text."""
    numbers = pd.to_numeric(axis.astype(str).to_numpy(object), errors="coerce")
    known = {name: place for names in (numbers, axis) for place, name in enumerate(names)}
    if (absent := [label for label in labels if label not in known]) or axis.has_duplicates:
        raise AgreementError(
            f"The weights must name each category once in both their index and their columns. Add {show(absent)}."
            if absent
            else f"The weights name {show(axis[axis.duplicated()])} twice. Keep one."
        )
    return [known[label] for label in labels]
