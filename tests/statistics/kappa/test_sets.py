"""Cells that hold several labels."""

from io import BytesIO
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pyarrow import parquet

from pandas_agreement import Ratings

CELL = st.none() | st.frozensets(st.sampled_from("abcdefghij"), max_size=4) | st.frozensets(st.sampled_from("ab"))
SUBJECTS = st.lists(st.tuples(CELL, CELL, CELL, CELL), max_size=8).map(
    lambda rows: [(frozenset("a"), frozenset("ab"), frozenset(), None), *rows]
)
CONTAINERS = [set, frozenset, list, tuple, lambda labels: np.array(list(labels), object)]
ROWS = [("x", "x", "yx"), ("xy", "y", "yx"), ("", "", ""), ("z", "zx", None), ("yz", "zy", "y"), ("", "x", "")]


def jaccard(a, b):
    return 1 - len(a & b) / len(a | b) if a | b else 0


def masi(a, b):
    overlap = 1 if a == b else 2 / 3 if a <= b or b <= a else 1 / 3
    return 1 - (1 - jaccard(a, b)) * overlap


def frame(rows, container=set):
    return pd.DataFrame([[None if cell is None else container(cell) for cell in row] for row in rows], dtype=object)


def given_sets(rows):
    return [[set(cell) for cell in row if cell is not None] for row in rows]


def mean_distance(sets, distance):
    return np.mean([distance(*pair) for pair in permutations(sets, 2)]) if len(sets) > 1 else np.nan


def slow_alpha(rows, distance):
    subjects = [sets for sets in given_sets(rows) if len(sets) > 1]
    observed = np.average([mean_distance(sets, distance) for sets in subjects], weights=list(map(len, subjects)))
    return 1 - observed / mean_distance([each for sets in subjects for each in sets], distance)


@given(SUBJECTS, st.sampled_from([jaccard, masi]), st.sampled_from(CONTAINERS), st.booleans())
def test_equals_the_definition(rows, distance, container, is_long):
    df = frame(rows, container)
    long = df.rename_axis("item").reset_index().melt("item", var_name="rater", value_name="rating")
    ratings, name = Ratings(long) if is_long else Ratings(df, raters=list(df)), distance.__name__
    assert ratings.krippendorff_alpha(distance=name).estimate[0] == pytest.approx(slow_alpha(rows, distance))
    agreement = [1 - mean_distance(sets, distance) for sets in given_sets(rows)]
    assert_allclose(ratings.subject_stats(distance=name).agreement, agreement, atol=1e-12)


def test_two_empty_sets_agree_and_a_missing_cell_is_no_rating():
    result = frame([("", ""), ("", None), ("", "x")]).agree.subject_stats(distance="jaccard")
    assert result.n_ratings.tolist() == [2, 1, 2]
    assert_allclose(result.agreement, [1, np.nan, 0])


def test_order_and_repeats_within_a_cell_do_not_count_and_a_plain_label_is_a_set_of_one():
    df = pd.DataFrame({"a": [["x", "y", "x"], "x", ["z"]], "b": [("y", "x"), {"x"}, ["z", "x"]]})
    assert_allclose(df.agree.subject_stats(distance="jaccard").agreement, [1, 1, 0.5])


def test_groups():
    df = frame(ROWS + ROWS[1:4]).assign(site=[0] * 6 + [1] * 3)
    result = df.agree(by="site").krippendorff_alpha(distance="masi")
    assert_allclose(result.estimate, [slow_alpha(ROWS, masi), slow_alpha(ROWS[1:4], masi)])


@pytest.mark.parametrize("options", [{}, {"dtype_backend": "pyarrow"}])
def test_from_parquet_and_back(options):
    df = pd.read_parquet(BytesIO(frame(ROWS, list).add_prefix("r").to_parquet()), **options)
    assert df.agree.krippendorff_alpha(distance="jaccard").estimate[0] == pytest.approx(slow_alpha(ROWS, jaccard))
    saved = parquet.read_table(BytesIO(df.agree.annotate(distance="jaccard").to_parquet()))
    assert ["".join(labels) for labels in saved["consensus"].to_pylist()] == ["x", "xy", "", "xz", "yz", ""]


@pytest.mark.parametrize("container", [set, frozenset, list, tuple])
@pytest.mark.parametrize("method", ["majority", "per_label", "dawid_skene"])
def test_the_consensus_comes_in_the_users_container(container, method):
    result = frame([("xy", "yx"), ("", ""), (None, None)], container).agree.consensus(method).consensus
    assert result.tolist() == [container("xy"), container(""), None]
    assert type(result[0]) is container


@given(SUBJECTS)
def test_per_label_keeps_what_most_raters_chose(rows):
    df = frame(rows)
    result = df.agree(raters=list(df)).consensus("per_label")
    for sets, row in zip(given_sets(rows), result.itertuples(), strict=True):
        shares = {label: np.mean([label in each for each in sets]) for label in set().union(*sets)}
        assert row.consensus == ({label for label, share in shares.items() if share > 0.5} if sets else None)
        assert row.tied == (0.5 in shares.values())
        assert_allclose(row.confidence, min((max(s, 1 - s) for s in shares.values()), default=1 if sets else np.nan))
