"""Clusters: terms are summed within each cluster before their variance is taken."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pandas_agreement.encoded.arrays import BLOCK, Array, distinct, fits_table, index_type, runs, sum_by
from pandas_agreement.encoded.sparse import one_a_row, row_block, sparse_rows, sparse_sums
from pandas_agreement.encoded.study import Link, Source, Study
from pandas_agreement.inference.estimator import Estimator, Sampling, without_rounding

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Units(NamedTuple):
    """What the bootstrap draws."""

    members: csr_array
    """Units × subjects: how much of each (weighted) subject belongs to the unit."""
    group: Array
    weight: Array | None


@dataclass(frozen=True, eq=False)
class Clusters:
    """The independent parts of a study. Their shares of its subjects are the product `members @ descent`.

    The product is left open, as it has an entry for every category or pair of raters of every subject.
    """

    study: Study
    members: csr_array
    """Clusters × the subjects of the last ancestor in which none had split into several."""
    descent: csr_array | None
    """Those subjects × the study's own. None if they are the same."""
    weight: Array | None = None
    """How many independent copies each cluster stands for. None means one each."""
    whole: bool = False
    """Whether a cluster that reaches into several groups is drawn as one, and not in each of them."""

    @classmethod
    def of(cls, source: Source) -> Clusters | None:
        if not isinstance(source, Study) or not source.is_clustered:
            return None
        return cls(source, *_trace(source))

    @classmethod
    def across_groups(cls, study: Study, shared: tuple[Study, Array] | None) -> Clusters:
        """Units that stay whole across groups: the clusters, or else the subjects of an ancestor, by their ids."""
        if shared is None:
            return cls(study, *_trace(study), whole=True)
        (ancestor, ids), weight, amount = shared, None, None
        if ancestor.weight is not None:
            weight = np.zeros(int(ids.max(initial=0)) + 1)
            np.maximum.at(weight, ids, ancestor.weight)
            amount = ancestor.weight / weight[ids]
        return cls(study, *_trace(study, (ancestor, ids, amount)), weight, whole=True)

    @cached_property
    def counts(self) -> Array:
        """The number of clusters in each group."""
        return np.asarray(sum(weight @ (each > 0) for each, weight in self.totals(np.ones(self.study.n_subjects))))

    def totals(self, terms: Array) -> Iterator[tuple[Any, Array]]:
        """A few clusters at a time: their sums of one row of terms by group, dense or sparse, and their weights."""
        study, (n_clusters, n_members) = self.study, self.members.shape
        table: Any = terms[:, None]
        if study.group is not None:
            table = one_a_row(terms, study.group, study.n_groups)
        table, width = table if self.descent is None else self.descent @ table, study.n_groups
        if study.group is not None and fits_table(n_members * width, table.nnz):
            table = table.toarray()
        elif study.group is not None:
            width = min(width, self.members.nnz * table.nnz // max(n_clusters * n_members, 1))
        step = max(4 * BLOCK, study.n_groups) // max(width, 1)
        for run in runs(n_clusters, step):
            members = self.members if n_clusters <= step else row_block(self.members, run)
            yield members @ table, np.ones(members.shape[0]) if self.weight is None else self.weight[run]

    def sum_of_powers(self, terms: Array, power: int) -> Array:
        """(rows, subjects) to (rows, groups): the sums of this power of the clusters' totals."""
        return np.array([sum(weight @ each**power for each, weight in self.totals(row)) for row in terms])

    def variance(self, terms: Array) -> Array:
        """The variance of each group's sum of centred terms."""
        n = self.counts
        return np.asarray(self.sum_of_powers(terms, 2) * n / np.where(n > 1, n - 1, np.nan))

    def units(self) -> Units:
        """Units with the same members are one weighted unit, if that leaves far fewer to draw from."""
        listed = (self.members if self.descent is None else self.members @ self.descent).tocoo()
        study, n_clusters = self.study, listed.shape[0]
        key = listed.row if self.whole or study.group is None else study.group[listed.col] * n_clusters + listed.row
        used, unit = distinct(key, study.n_groups * n_clusters)
        members = sparse_sums(listed.data, unit, listed.col, (len(used), study.n_subjects))
        group, weight = used // np.intp(n_clusters), None if self.weight is None else self.weight[used]
        # Equal rows have equal projections on a random direction, and unequal ones do not.
        projection = members @ np.random.default_rng(0).random(study.n_subjects)
        _, first, place = np.unique(projection + 1j * group, return_index=True, return_inverse=True)
        if 8 * len(first) > len(place):
            return Units(members, group, weight)
        return Units(members[first], group[first], sum_by(place, weight, len(first)))


def sampling(estimator: Estimator, clusters: Clusters | None, confidence: float) -> Sampling:
    if clusters is None:
        return Sampling(confidence, estimator.std_error())
    df = np.where(clusters.counts > 1, clusters.counts - 1, np.nan)
    if estimator.influence is None:
        unknown = np.full(estimator.estimate.shape, np.nan)
        return Sampling(confidence, unknown, unknown, df)
    variance = clusters.variance(estimator.influence)
    effect = _design_effect(estimator.study, estimator.influence_squares, variance)
    if np.isnan(effect).any() and (terms := estimator.fallback_influence()) is not None:
        terms, squares = without_rounding(estimator.study, terms, 1.0)
        effect = np.where(np.isnan(effect), _design_effect(estimator.study, squares, clusters.variance(terms)), effect)
    # With nothing to go on, a cluster is worth one subject.
    effect = np.where(np.isnan(effect), estimator.study.group_sizes / clusters.counts, effect)
    return Sampling(confidence, np.sqrt(variance), np.maximum(effect, 1), df)


def _design_effect(study: Study, independent: Array, clustered_variance: Array) -> Array:
    n = study.group_sizes
    return np.where(independent > 0, clustered_variance / (independent * n / (n - 1)), np.nan)


def _trace(study: Study, start: tuple[Study, Array, Array | None] | None = None) -> tuple[csr_array, csr_array | None]:
    """`members` and `descent`, from an ancestor with its subjects' ids and amounts, or else the one with clusters."""
    line = [study]
    while line[-1].cluster is None if start is None else line[-1] is not start[0]:
        assert line[-1].origin is not None
        line.append(line[-1].origin.study)
    ancestor = line.pop()
    cluster, amount = (ancestor.cluster, ancestor.weight) if start is None else start[1:]
    assert cluster is not None
    subject, descent, n_members = None, None, ancestor.n_subjects
    for child in reversed(line):
        assert child.origin is not None
        shape = (child.origin.study.n_subjects, child.n_subjects)
        link = _joined(child.origin.links(), index_type(max(shape)))
        if descent is None and (lookup := _only_children(link, shape[0])) is not None:
            subject, n_members = lookup[:-1] if subject is None else lookup[subject], child.n_subjects
        else:
            shares = np.ones(len(link.child)) if link.share is None else link.share
            step = sparse_sums(shares, link.parent, link.child, shape)
            descent = step if descent is None else descent @ step
    subject = np.arange(len(cluster)) if subject is None else subject
    kept = slice(None) if subject.min(initial=0) >= 0 else subject >= 0
    amount = np.ones(len(subject[kept])) if amount is None else amount[kept]
    rows = one_a_row(amount, cluster[kept], int(cluster.max(initial=0)) + 1).T.tocsr()
    return sparse_rows(rows.data, subject[kept][rows.indices], rows.indptr, n_members), descent


def _joined(links: Iterable[Link], index: np.dtype[Any]) -> Link:
    narrow = [Link(link.parent.astype(index), link.child.astype(index), link.share) for link in links]
    if len(narrow) == 1:
        return narrow[0]
    parents, children, shares = zip((*np.empty((2, 0), index), np.empty(0)), *narrow, strict=True)
    shared = any(link.share is not None for link in narrow)
    return Link(np.concatenate(parents), np.concatenate(children), np.concatenate(shares) if shared else None)


def _only_children(link: Link, n_parents: int) -> Array | None:
    """Each parent's child or -1, and -1 again at the end. None if a parent has several, or a share of one."""
    if link.share is not None or len(link.parent) > n_parents:
        return None
    child = np.full(n_parents + 1, -1, link.child.dtype)
    child[link.parent] = link.child
    return child if np.count_nonzero(child >= 0) == len(link.parent) else None
