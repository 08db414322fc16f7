"""Clusters: terms are summed within each cluster before their variance is taken."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from pandas_agreement.encoded.arrays import Array, distinct, sum_by
from pandas_agreement.encoded.study import Source, Study
from pandas_agreement.inference.estimator import Estimator, Sampling

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Memberships: TypeAlias = tuple[Array, Array, Array]
"""(cluster, subject, amount) entries, which may repeat."""


@dataclass(frozen=True, eq=False)
class Clusters:
    """The independent units of a study. A cluster that reaches into several groups is a unit in each."""

    members: csr_array
    """Units × subjects: how much of each (weighted) subject belongs to the unit."""
    group: Array
    n_groups: int
    weight: Array | None = None
    """How many independent copies each unit stands for. None means one each."""

    @classmethod
    def of(cls, source: Source) -> Clusters | None:
        if not isinstance(source, Study) or not is_clustered(source):
            return None
        cluster, subject, amount = _memberships(source)
        n_clusters = int(cluster.max(initial=0)) + 1
        group = 0 if source.group is None else source.group[subject]
        used, unit = distinct(group * np.int64(n_clusters) + cluster, source.n_groups * n_clusters)
        members = _matrix(amount, unit, subject, (len(used), source.n_subjects))
        return cls(members, used // n_clusters, source.n_groups)

    @classmethod
    def across_groups(cls, study: Study, shared: tuple[Study, Array] | None) -> Clusters:
        """Units that stay whole across groups: the clusters, or else the subjects of an ancestor, by their ids."""
        start, weight = None, None
        if shared is not None:
            ancestor, ids = shared
            amount = np.ones(len(ids))
            if ancestor.weight is not None:
                weight = np.zeros(int(ids.max(initial=0)) + 1)
                np.maximum.at(weight, ids, ancestor.weight)
                amount = ancestor.weight / weight[ids]
            start = (ancestor, (ids, np.arange(len(ids)), amount))
        unit, subject, amount = _memberships(study, start)
        used, unit = distinct(unit, int(unit.max(initial=0)) + 1)
        members = _matrix(amount, unit, subject, (len(used), study.n_subjects))
        return cls(members, np.zeros(len(used), np.intp), 1, None if weight is None else weight[used])

    def merged(self) -> Clusters:
        """Units with the same members as one weighted unit, if that leaves far fewer to draw from."""
        # Equal rows have equal projections on a random direction, and unequal ones do not.
        projection = self.members @ np.random.default_rng(0).random(self.members.shape[1])
        _, first, place = np.unique(projection + 1j * self.group, return_index=True, return_inverse=True)
        if 8 * len(first) > len(place):
            return self
        return Clusters(self.members[first], self.group[first], self.n_groups, sum_by(place, self.weight, len(first)))

    def totals_by_group(self, terms: Array, study: Study) -> Any:
        """A sparse units × groups matrix of the sums of one row of terms."""
        subject, group = np.broadcast_arrays(np.arange(study.n_subjects), study.subject_group)
        return (self.members @ _matrix(terms, subject, group, (study.n_subjects, study.n_groups))).tocsc()

    @property
    def counts(self) -> Array:
        return sum_by(self.group, None, self.n_groups)

    def totals(self, terms: Array) -> Array:
        """(rows, subjects) to (rows, units)."""
        return np.asarray(self.members @ terms.T).T

    def variance(self, terms: Array) -> Array:
        """The variance of each group's sum of centred terms."""
        squares = np.array([sum_by(self.group, row**2, self.n_groups) for row in self.totals(terms)])
        return np.asarray(squares * self.counts / np.where(self.counts > 1, self.counts - 1, np.nan))


def is_clustered(study: Study) -> bool:
    return study.cluster is not None or (study.origin is not None and is_clustered(study.origin.study))


def sampling(estimator: Estimator, clusters: Clusters | None, confidence: float) -> Sampling:
    if clusters is None:
        return Sampling(confidence, estimator.std_error())
    df = np.where(clusters.counts > 1, clusters.counts - 1, np.nan)
    if estimator.influence is None:
        unknown = np.full(estimator.estimate.shape, np.nan)
        return Sampling(confidence, unknown, unknown, df)
    variance = clusters.variance(estimator.influence)
    effect = _design_effect(estimator.study, estimator.influence, variance)
    if np.isnan(effect).any() and (terms := estimator.fallback_influence()) is not None:
        effect = np.where(np.isnan(effect), _design_effect(estimator.study, terms, clusters.variance(terms)), effect)
    # With nothing to go on, a cluster is worth one subject.
    effect = np.where(np.isnan(effect), estimator.study.group_sizes / clusters.counts, effect)
    return Sampling(confidence, np.sqrt(variance), np.maximum(effect, 1), df)


def _design_effect(study: Study, terms: Array, clustered_variance: Array) -> Array:
    n, independent = study.group_sizes, study.sum(terms**2)
    return np.where(independent > 0, clustered_variance / (independent * n / (n - 1)), np.nan)


def _memberships(study: Study, start: tuple[Study, Memberships] | None = None) -> Memberships:
    """Followed down from the ancestor in `start`, or else from the one that has the clusters."""
    if start is not None and study is start[0]:
        return start[1]
    if study.cluster is not None:
        amount = np.ones(study.n_subjects) if study.weight is None else study.weight
        return study.cluster, np.arange(study.n_subjects), amount
    assert study.origin is not None
    parent = study.origin.study
    cluster, subject, amount = _memberships(parent, start)
    shape = (int(cluster.max(initial=0)) + 1, study.n_subjects)
    above = None
    found = [(cluster[:0], subject[:0], amount[:0])]
    for link in study.origin.links():
        if link.share is None and np.bincount(link.parent).max(initial=0) <= 1:
            # Each parent has one child at most, so a look-up does the work of a matrix product.
            child = np.full(parent.n_subjects, -1)
            child[link.parent] = link.child
            child = child[subject]
            kept = slice(None) if len(link.parent) == parent.n_subjects else child >= 0
            found.append((cluster[kept], child[kept], amount[kept]))
        else:
            above = _matrix(amount, cluster, subject, (shape[0], parent.n_subjects)) if above is None else above
            share = np.ones(len(link.parent)) if link.share is None else link.share
            below = (above @ _matrix(share, link.parent, link.child, (parent.n_subjects, shape[1]))).tocoo()
            found.append((below.row, below.col, below.data))
    if len(found) == 2:
        return found[1]
    clusters, subjects, amounts = map(np.concatenate, zip(*found, strict=True))
    return clusters, subjects, amounts


def _matrix(values: Array, row: Array, column: Array, shape: tuple[int, int]) -> csr_array:
    from scipy.sparse import csr_array  # slow to import, and only clusters need it

    return csr_array((values, (row, column)), shape=shape)
