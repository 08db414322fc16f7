"""Store ratings that come as a list of (subject, rater, entry): in a grid if they fill one, otherwise sorted."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

import numpy as np

from pandas_agreement.encoded.arrays import Array, gather, index_type, run_starts, runs, sort_along
from pandas_agreement.encoded.cells import Cells, Dense, Sparse
from pandas_agreement.encoded.sorting import by_runs

_MOST_SLOTS_A_RATING = 3


def store(
    subject: Array,
    rater: Array,
    entry: Array,
    shape: tuple[int, int],
    turn: Array | Literal[True] | None,
    clash: Callable[[int], Exception],
) -> tuple[Cells, bool]:
    """The cells, and whether some rater repeats.

    `turn` tells replicates apart, or is True if the order of the rows does. `clash` words a forbidden repeat.
    """
    n_raters, n_subjects = shape
    if len(entry) <= n_raters * n_subjects <= _MOST_SLOTS_A_RATING * len(entry):
        grid = np.full(shape, np.nan if entry.dtype.kind == "f" else -1, entry.dtype)
        for run in runs(len(entry)):
            grid.ravel()[rater[run].astype(np.intp, copy=False) * n_subjects + subject[run]] = entry[run]
        cells = Dense.grid(grid)
        if len(entry) == (grid.size if cells.count is None else np.count_nonzero(cells.count)):
            return cells, False
    rater_bits, n = n_raters.bit_length(), len(entry)
    pair_bits = n_subjects.bit_length() + rater_bits
    pair = np.empty(n, index_type((1 << pair_bits) - 1))
    for run in runs(n):
        pair[run] = subject[run].astype(np.int64, copy=False) << rater_bits | rater[run]
    if turn is None and entry.dtype.kind != "f":
        ordered, ordered_entry = sort_along(pair, pair_bits, entry)
    else:
        rows = np.arange(n, dtype=index_type(n))
        if turn is None or turn is True or (turn[1:] >= turn[:-1]).all():
            ordered, order = sort_along(pair, pair_bits, rows)
        else:
            by_turn = sort_along(turn, int(turn.max()).bit_length(), rows)[1]
            ordered, order = sort_along(gather(pair, by_turn), pair_bits, rows)
            order = gather(by_turn, order)
        ordered_entry = gather(entry, order)
        turn = turn if turn is None or turn is True else gather(turn, order)
    starts = run_starts(ordered)
    count = None
    if not starts.all():
        if turn is not True and (forbidden := ~starts if turn is None else ~(starts | run_starts(turn))).any():
            raise clash(int(np.argmax(pair == ordered[np.argmax(forbidden)])))
        count = np.empty(n)
        for run, share in by_runs(starts, lambda first, end: 1 / (end - first)):
            count[run] = share
    del pair
    ordered_rater = ordered & ((1 << rater_bits) - 1)
    ordered >>= rater_bits
    return Sparse(ordered_entry, count, ordered_rater, n_subjects, ordered), count is not None
