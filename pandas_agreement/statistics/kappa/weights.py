"""The distances that users name: weight families, levels of measurement, set distances, or their own."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from pandas_agreement.encoded.arrays import Array
from pandas_agreement.encoded.cells import Between
from pandas_agreement.encoded.scale import Level, Scale
from pandas_agreement.errors import AgreementError, require_choice, show
from pandas_agreement.limits import CUSTOM_DISTANCE, WEIGHTED_SCALE
from pandas_agreement.statistics.kappa.distances import Categorical, Distance, Nominal, Squared

# Up to this many categories, a small matrix is quicker than moments.
_FEW_CATEGORIES = 64


def _share(top: Array, bottom: Array) -> Array:
    return top / np.where(bottom > 0, bottom, 1)


def _step(points: Array) -> float:
    return float(np.diff(points).min())


def _ordinal(a: Array, b: Array, points: Array) -> Array:
    steps = np.abs(a - b) / _step(points)
    return np.asarray(steps * (steps + 1))


def _circular(a: Array, b: Array, points: Array) -> Array:
    return np.asarray(np.sin(np.pi * (a - b) / (np.ptp(points) + _step(points))) ** 2)


# Each takes two values and the scale's sorted points, and is scaled afterwards so that its largest value is 1.
FAMILIES: dict[str, Callable[[Array, Array, Array], Array]] = {
    "linear": lambda a, b, points: np.abs(a - b),
    "quadratic": lambda a, b, points: ((a - b) / np.ptp(points)) ** 2,
    "ordinal": _ordinal,
    "radical": lambda a, b, points: np.sqrt(np.abs(a - b)),
    "ratio": lambda a, b, points: _share(a - b, a + b) ** 2,
    "circular": _circular,
    "bipolar": lambda a, b, p: _share((a - b) ** 2, ((a - p[0]) + (b - p[0])) * ((p[-1] - a) + (p[-1] - b))),
}


def from_weights(weights: str | Array | None, scale: Scale, categorical: bool = False) -> Distance:
    """The distance 1 − w. The scale must be coded, except for quadratic weights without `categorical`."""
    if weights is None:
        return Nominal("unweighted", scale.size)
    if not isinstance(weights, str):
        return _from_matrix(1 - _checked_weights(weights, scale))
    require_choice("weights", weights, FAMILIES)
    scale.require_order(f"weights={weights!r}")
    if weights == "quadratic" and not categorical and not 0 < scale.size <= _FEW_CATEGORIES:
        return Squared(weights)
    return _from_family(weights, weights, scale)


def from_level(level: Level, scale: Scale) -> Distance:
    """Krippendorff's distance at a level. The scale must be coded for the nominal and ratio levels."""
    if level == "nominal":
        return Nominal(level, scale.size)
    if level == "ratio":
        return _from_family(level, "ratio", scale)
    if level == "interval" and 0 < scale.size <= _FEW_CATEGORIES:
        return _from_family(level, "quadratic", scale)
    return Squared(level, of_ranks=level == "ordinal")


def from_function(distance: str | Callable[[Any, Any], float], scale: Scale) -> Distance:
    """A distance between the labels of a coded scale: the user's function, "jaccard" or "masi"."""
    labels = [] if scale.labels is None else scale.labels.tolist()
    if not callable(distance):
        require_choice("distance", distance, ("jaccard", "masi"))
        WEIGHTED_SCALE.check(scale.size, f"distance={distance!r}", "Merge rare labels, or analyse a sample.")
        return Categorical(distance, scale.size, _between_sets(labels, monotonic=distance == "masi"))
    CUSTOM_DISTANCE.check(
        scale.size, "A distance function", 'Round the ratings, or use a built-in level such as level="interval".'
    )
    values = [distance(a, b) for a in labels for b in labels]
    matrix = _numbers(values, "The distance function must return one number").reshape(len(labels), len(labels))
    for wrong, rule in [
        (~np.isfinite(matrix) | (matrix < 0), "be finite and not negative"),
        (np.diag(matrix.diagonal() > 1e-12 * matrix.max(initial=0)), "be 0 from a label to itself"),
        (~np.isclose(matrix, matrix.T, atol=0), "be the same in both directions"),
    ]:
        for a, b in np.argwhere(wrong)[:1]:
            raise AgreementError(
                f"A distance must {rule}, but distance({show([labels[a], labels[b]])}) is {matrix[a, b]}."
            )
    return _from_matrix(matrix / (matrix.max(initial=0) or 1))


def _from_family(name: str, family: str, scale: Scale) -> Distance:
    if scale.positions is None or len(points := np.unique(scale.positions)) < 2:
        return Nominal(name, scale.size)
    WEIGHTED_SCALE.check(
        scale.size,
        f"The {name} distance",
        'Round the ratings, or use weights="quadratic" or level="interval" (on logarithms, for ratios), '
        "which have no limit.",
    )
    if family == "ratio" and points[0] < 0:
        raise AgreementError(
            f"Ratios need ratings of 0 or more, but the scale goes down to {points[0]:g}. "
            'Use level="interval" or weights="quadratic".'
        )
    positions, formula = scale.positions, FAMILIES[family]
    rows = points[:, None] if len(points) <= 1024 else points[:1]
    largest = formula(rows, points, points).max()
    return Categorical(name, scale.size, lambda a, b: formula(positions[a], positions[b], points) / largest)


def _from_matrix(matrix: Array) -> Distance:
    matrix = (matrix + matrix.T) / 2
    np.fill_diagonal(matrix, 0)
    return Categorical("custom", len(matrix), lambda a, b: matrix[a, b])


def _numbers(values: Any, demand: str) -> Array:
    try:
        return np.array(values, float)
    except (TypeError, ValueError) as error:
        raise AgreementError(f"{demand}: {error}.") from error


def _checked_weights(weights: Array, scale: Scale) -> Array:
    matrix = _numbers(weights, f"weights must be one of {show(FAMILIES)}, or a square matrix of numbers")
    if matrix.shape != (scale.size, scale.size):
        raise AgreementError(
            f"weights must be a {scale.size} × {scale.size} matrix, with a row and a column for each of "
            f"{show(() if scale.labels is None else scale.labels)}; its shape is {matrix.shape}. If the scale has "
            "points that nobody used, list them all in df.agree(categories=[...])."
        )
    if not np.allclose(matrix.diagonal(), 1) or not ((matrix >= 0) & (matrix <= 1 + 1e-12)).all():
        raise AgreementError(
            "weights must measure agreement: 1 on the diagonal, and from 0 to 1 elsewhere. "
            "For a matrix d of disagreement weights, pass 1 - d / d.max()."
        )
    if not np.allclose(matrix, matrix.T):
        raise AgreementError("weights must be symmetric, as agreement has no direction. Pass (w + w.T) / 2.")
    return matrix


def _between_sets(labels: list[Any], monotonic: bool) -> Between:
    """Jaccard's distance, or with `monotonic` Passonneau's MASI. A plain label is a set of one."""
    sets = [label if isinstance(label, frozenset) else frozenset([label]) for label in labels]
    places = {member: place for place, member in enumerate(frozenset().union(*sets))}
    bits = np.zeros((-(-len(places) // 8), len(sets)), np.uint8)
    for code, members in enumerate(sets):
        for member in members:
            bits[places[member] // 8, code] |= 1 << places[member] % 8
    sizes = np.array([len(members) for members in sets])
    bit_counts = np.array([byte.bit_count() for byte in range(256)])

    def between(a: Array, b: Array) -> Array:
        shared = sum(bit_counts[byte[a] & byte[b]] for byte in bits)
        union = sizes[a] + sizes[b] - shared
        similarity = shared / np.maximum(union, 1)
        if monotonic:
            similarity *= np.where(shared == np.minimum(sizes[a], sizes[b]), 2 / 3, 1 / 3)
        return np.where(shared == union, 0.0, 1 - similarity)

    return between
