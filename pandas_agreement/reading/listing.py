"""Store ratings that come as a list of (subject, rater, entry): in a grid if they fill one, otherwise sorted."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from pandas_agreement.encoded.arrays import Array, sort_along
from pandas_agreement.encoded.cells import Cells, Dense, Sparse

_MOST_SLOTS_A_RATING = 3


def store(
    subject: Array,
    rater: Array,
    entry: Array,
    shape: tuple[int, int],
    turn: Array | None,
    clash: Callable[[int], Exception],
) -> tuple[Cells, bool]:
    """The cells, and whether some rater repeats. `turn` tells replicates apart; `clash` words a forbidden repeat."""
    n_raters, n_subjects = shape
    if n_raters * n_subjects <= _MOST_SLOTS_A_RATING * len(entry):
        grid = np.full(shape, np.nan if entry.dtype.kind == "f" else -1, entry.dtype)
        grid.ravel()[rater.astype(np.intp) * n_subjects + subject] = entry
        cells = Dense.grid(grid)
        if len(entry) == (grid.size if cells.count is None else np.count_nonzero(cells.count)):
            return cells, False
    rater_bits = n_raters.bit_length()
    pair = subject.astype(np.int64)
    pair <<= rater_bits
    pair |= rater
    pair_bits = n_subjects.bit_length() + rater_bits
    if turn is None and entry.dtype.kind != "f":
        ordered, ordered_entry = sort_along(pair, pair_bits, entry)
    else:
        rows = np.arange(len(pair))
        if turn is None or (turn[1:] >= turn[:-1]).all():
            order = sort_along(pair, pair_bits, rows)[1]
        else:
            by_turn = sort_along(turn, int(turn.max()).bit_length(), rows)[1]
            order = by_turn[sort_along(pair[by_turn], pair_bits, rows)[1]]
        ordered, ordered_entry = pair[order], entry[order]
        turn = None if turn is None else turn[order]
    again = ordered[1:] == ordered[:-1]
    forbidden = again if turn is None else again & (turn[1:] == turn[:-1])
    if forbidden.any():
        raise clash(int(np.argmax(pair == ordered[np.argmax(forbidden)])))
    count = None
    if again.any():
        reading = np.concatenate([[0], np.cumsum(~again)])
        count = (1 / np.bincount(reading))[reading]
    ordered_rater = ordered & ((1 << rater_bits) - 1)
    ordered >>= rater_bits
    return Sparse(ordered_entry, count, ordered_rater, n_subjects, ordered), count is not None
