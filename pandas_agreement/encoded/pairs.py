"""Pairs of raters as groups: a two-rater statistic written for groups serves all pairs at once."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations

import numpy as np

from pandas_agreement.encoded.arrays import Array, Totals, distinct, divided, narrowest, totals
from pandas_agreement.encoded.cells import Dense
from pandas_agreement.encoded.patterns import condense
from pandas_agreement.encoded.study import Link, Origin, Source, Study, in_memory
from pandas_agreement.limits import DENSE_TABLE, RATER_PAIRS, RATING_PAIRS

_ALL_PAIRS = "Comparing all pairs of raters"
_FEWER_PAIRS = "Name two raters, keep fewer with df.agree(raters=[...]), or use rater_stats()."
# Partitioned measurements take passes of their own for each pair, so only a few raters are served.
_FEW_RATERS = 12
_TWO_RATERS = np.arange(2)[:, None]


@dataclass(frozen=True, eq=False)
class RaterPairs:
    """A complete grid of two raters, in which each group is one pair of raters within one of the original groups."""

    source: Source
    group: Array
    first: Array
    second: Array


@dataclass(frozen=True, eq=False)
class PairTables(RaterPairs):
    """Each subject of `source` is a filled cell of a pair's contingency table."""

    table: Totals

    @cached_property
    def _find(self) -> Callable[[Array], Array]:
        return self.table.finder()

    def links(self, study: Study) -> Iterator[Link]:
        """From any part of the subjects that were counted, to the cells that their pairs of ratings fell in."""
        return _links(self._find, study)


def one_pair(source: Source, first: int, second: int, keep_replicates: bool = False) -> RaterPairs:
    """The subjects that both raters rated, with every group kept even if it is empty.

    Each combination of replicates becomes a subject with its share of the weight, which gives results for a single
    reading; with `keep_replicates` they stay as sparse cells instead.
    """

    def choose(study: Study) -> Study:
        study.require_raters()
        if (study.n_raters, first, second) != (2, 0, 1):
            study = study.with_raters(np.array([first, second]))
        if isinstance(study.cells, Dense):
            return condense(
                study if study.cells.count is None else study.keep(study.cells.count[0] & study.cells.count[1])
            )
        study = study.keep(study.cells.sizes == 2)
        return study if keep_replicates and study.replicated else condense(_listed_pairs(study)[0])

    group = np.arange(source.n_groups)
    return RaterPairs(source.map(choose), group, np.full(len(group), first), np.full(len(group), second))


def all_pairs(source: Source, keep_replicates: bool = False) -> Iterator[RaterPairs]:
    """Every pair of raters, in order, in batches. A batch may hold pairs that share no subjects."""
    n_rating_pairs = _check_size(source)
    one_by_one = keep_replicates and source.replicated
    dense = isinstance(source, Study) and isinstance(source.cells, Dense)
    few_categories = source.scale.is_coded and (source.scale.size <= 64 or not isinstance(source, Study))
    large_pairs = dense and n_rating_pairs > 1000 * source.n_raters**2
    if few_categories and not one_by_one:
        yield pair_tables(source)
    elif one_by_one or large_pairs or (not isinstance(source, Study) and source.n_raters <= _FEW_RATERS):
        for first, second in combinations(range(source.n_raters), 2):
            yield one_pair(source, first, second, keep_replicates)
    else:
        DENSE_TABLE.check(2 * n_rating_pairs, _ALL_PAIRS, _FEWER_PAIRS)
        pairs, rater_key = _listed_pairs(in_memory(source, "Comparing all pairs of raters on measurements"))
        yield _grouped(pairs, rater_key * source.n_groups + pairs.subject_group, source)


def pair_tables(source: Source) -> PairTables:
    """Every pair's contingency table on a coded scale, as one weighted subject for each filled cell."""
    _check_size(source)
    size = max(source.scale.size, 1)
    table = source.total(_count_pairs, Totals.merge)
    pair, cell = divided(table.key, size**2)
    cells = Dense(
        np.array(divided(cell.astype(narrowest(size**2)), size), narrowest(size)), None, _TWO_RATERS, len(cell)
    )
    origin = Origin(source, partial(_all_links, table, source)) if isinstance(source, Study) else None
    pairs = _grouped(Study(cells, source.scale, 2, table.value, origin=origin), pair, source)
    return PairTables(pairs.source, pairs.group, pairs.first, pairs.second, table)


def _links(find: Callable[[Array], Array], study: Study) -> Iterator[Link]:
    return (link._replace(child=find(link.child)) for link in _pair_keys(study))


def _all_links(table: Totals, study: Study) -> Iterator[Link]:
    find = table.finder()
    for run, part in study.sliced_blocks():
        yield from (link._replace(parent=link.parent + (run.start or 0)) for link in _links(find, part))


def _check_size(source: Source) -> float:
    def count(study: Study) -> Array:
        study.require_raters()
        return np.asarray(study.cells.sizes @ (study.cells.sizes - 1) / 2)

    n_rating_pairs = float(source.total(count))
    RATER_PAIRS.check(min(n_rating_pairs, source.n_groups * source.n_raters**2 / 2), _ALL_PAIRS, _FEWER_PAIRS)
    RATING_PAIRS.check(n_rating_pairs, _ALL_PAIRS, _FEWER_PAIRS)
    return n_rating_pairs


def _grouped(pairs: Study, pair_key: Array, source: Source) -> RaterPairs:
    shape = (source.n_raters, source.n_raters, source.n_groups)
    used, group = distinct(pair_key, int(np.prod(shape)))
    first, second, of_source = np.unravel_index(used, shape)
    return RaterPairs(replace(pairs, group=group.astype(np.intp), n_groups=len(used)), of_source, first, second)


def _cell_pairs(study: Study) -> Iterator[tuple[Link, Array, Array]]:
    """Batches of within-subject pairs by different raters: a link whose child is the raters' key, and both entries."""
    cells = study.cells.listed()
    assert cells.rater is not None
    for left, right in cells.pairs():
        if study.replicated:
            apart = cells.rater[left] != cells.rater[right]
            left, right = left[apart], right[apart]
        share = None if cells.count is None else cells.count[left] * cells.count[right]
        raters = cells.rater[left] * np.int64(study.n_raters) + cells.rater[right]
        yield Link(cells.subject[left], raters, share), cells.entry[left], cells.entry[right]


def _listed_pairs(study: Study) -> tuple[Study, Array]:
    """A subject for each pair of ratings, and the key of its raters."""
    none, no_entries = np.empty(0, np.intp), np.empty(0, study.cells.entry.dtype)
    links, firsts, seconds = zip((Link(none, none, np.empty(0)), no_entries, no_entries), *_cell_pairs(study))  # noqa: B905
    subject = np.concatenate([link.parent for link in links])
    share = np.concatenate([link.share for link in links]) if study.replicated else None
    pairs = study.derive(
        Dense(np.array([np.concatenate(firsts), np.concatenate(seconds)]), None, _TWO_RATERS, len(subject)),
        lambda: [Link(subject, np.arange(len(subject)), share)],
        n_raters=2,
        weight=_weights(study, Link(subject, subject, share)),
        group=None if study.group is None else study.group[subject],
        replicated=False,
    )
    return pairs, np.concatenate([link.child for link in links])


def _weights(study: Study, link: Link) -> Array | None:
    if study.weight is None:
        return link.share
    return np.asarray(study.weight[link.parent] * (1 if link.share is None else link.share))


def _pair_keys(study: Study) -> Iterator[Link]:
    """Links from subjects to the keys (first rater, second rater, group, first code, second code) of their pairs."""
    size, n_raters, cells = np.int64(study.scale.size), study.n_raters, study.cells
    if not isinstance(cells, Dense) or cells.n_subjects < 50 * n_raters:
        for link, first, second in _cell_pairs(study):
            group = 0 if study.group is None else study.group[link.parent]
            yield link._replace(child=((link.child * study.n_groups + group) * size + first) * size + second)
        return
    tables, parent = study.n_groups * size**2, np.tile(np.arange(cells.n_subjects), n_raters - 1)
    second = cells.entry + np.arange(n_raters)[:, None] * tables + study.subject_group * size**2
    for a in range(n_raters - 1):
        key = (second[a + 1 :] + (cells.entry[a].astype(np.int64) * size + a * n_raters * tables)).ravel()
        both = slice(len(key)) if cells.count is None else np.flatnonzero(cells.count[a] & cells.count[a + 1 :])
        yield Link(parent[both], key[both])


def _count_pairs(study: Study) -> Totals:
    cells, size, n_raters = study.cells, study.scale.size, study.n_raters
    if isinstance(cells, Dense) and size <= 8 and n_raters * size <= 2048 and cells.n_cells >= 2048 * study.n_groups:
        return _count_by_product(study, cells)
    found = []
    for link in _pair_keys(study):
        # The keys of one rater's pairs lie close together, and so fit a small table.
        high = int(link.child.max(initial=0))
        low = int(link.child.min(initial=high))
        key, value = totals(link.child - low, _weights(study, link), high - low + 1)
        found.append(Totals(key + low, value))
    return Totals(np.empty(0, np.intp), np.empty(0)).merge(*found)


def _count_by_product(study: Study, cells: Dense) -> Totals:
    """One product of indicator matrices gives all of a group's tables. A block's counts are exact in float32."""
    size, n_raters = study.scale.size, study.n_raters
    chosen = cells.entry[:, None, :] == np.arange(size, dtype=cells.entry.dtype)[:, None]
    if cells.count is not None:
        chosen &= cells.count[:, None, :]
    chosen = chosen.reshape(n_raters * size, cells.n_subjects)
    later = np.triu(np.ones((n_raters, n_raters), bool), 1)[:, :, None, None]
    members: list[Array | slice] = [slice(None)]
    if study.group is not None:
        members = list(np.split(np.argsort(study.group), np.bincount(study.group).cumsum()[:-1]))
    keys, values = [], []
    for group, subjects in enumerate(members):
        indicator = chosen[:, subjects].astype(np.float32 if study.weight is None else float)
        product = (indicator if study.weight is None else indicator * study.weight[subjects]) @ indicator.T
        tables = (product.reshape(n_raters, size, n_raters, size).swapaxes(1, 2) * later).ravel()
        filled = tables.nonzero()[0]
        pair, cell = divided(filled, size**2)
        keys.append((pair * study.n_groups + group) * size**2 + cell)
        values.append(tables[filled])
    return Totals(np.empty(0, np.intp), np.empty(0)).merge(*map(Totals, keys, values))
