import statistics

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from pandas_agreement import AgreementError

SUBJECTS = st.lists(st.lists(st.integers(1, 5), min_size=2, max_size=6), min_size=1, max_size=8)


def ratings(subjects, **options):
    wide = pd.DataFrame([dict(enumerate(each)) for each in subjects])
    return wide.agree(raters=list(wide), **options)


@given(SUBJECTS)
def test_majority(subjects):
    result, modes = ratings(subjects).consensus(), [statistics.multimode(each) for each in subjects]
    assert result.consensus.tolist() == [min(each) for each in modes]
    assert result.tied.tolist() == [len(each) > 1 for each in modes]
    assert_allclose(result.confidence, [s.count(m[0]) / len(s) for s, m in zip(subjects, modes, strict=True)])


@given(SUBJECTS)
def test_ordinal_ratings_get_the_median(subjects):
    result = ratings(subjects, level="ordinal").consensus()
    assert result.consensus.tolist() == [statistics.median_low(each) for each in subjects]
    assert result.tied.tolist() == [statistics.median_low(s) != statistics.median_high(s) for s in subjects]


@given(SUBJECTS, st.sampled_from([1, 0.3]))
def test_measurements_get_the_mean_or_the_usual_median(subjects, unit):
    subjects = [[x * unit for x in each] for each in subjects]
    measured = ratings(subjects, level="interval")
    assert_allclose(measured.consensus().consensus, [statistics.mean(each) for each in subjects])
    assert_allclose(measured.consensus("median").consensus, [statistics.median(each) for each in subjects])
    overall = statistics.pvariance([x for each in subjects for x in each]) or 1
    expected = [max(1 - statistics.variance(each) / len(each) / overall, 0) for each in subjects]
    assert_allclose(measured.consensus().confidence, expected, atol=1e-9)


def test_the_mean_of_ordered_text_is_the_nearest_label():
    df = pd.DataFrame({"a": ["low", "low", "high", None], "b": ["high", "mid", "high", None]})
    result = df.agree(categories=["low", "mid", "high"]).consensus("mean")
    assert result.consensus[:3].tolist() == ["mid", "low", "high"]
    assert pd.isna(result.consensus[3])
    assert result.tied.tolist() == [False, True, False, False]


@pytest.mark.parametrize("method", ["majority", "median"])
def test_replicates_share_one_vote(method):
    df = pd.DataFrame({"item": 1, "rater": list("aaaaaaab"), "rating": [1] * 7 + [2]})
    row = df.agree(replicate=True).consensus(method).iloc[0]
    assert (row.tied, row.n_ratings, row.confidence) == (True, 2, pytest.approx(0.5))


def test_counts():
    counts = pd.DataFrame({"low": [3, 2, 0], "mid": [0, 0, 1], "high": [1, 2, 3]}).agree.from_counts()
    for method in "majority", "median":
        result = counts.consensus(method)
        assert result.consensus.tolist() == ["low", "low", "high"]
        assert result.tied.tolist() == [False, True, False]


@pytest.mark.parametrize("method", ["majority", "dawid_skene"])
@pytest.mark.parametrize(
    "dtype", ["int8", "Int64", "float32", bool, "boolean", "string", object, pd.CategoricalDtype([2, 1, 0], True)]
)
def test_labels_keep_their_dtype(dtype, method):
    df = pd.DataFrame({"item": [1, 1, 2, 2, 3, 3], "rater": list("ababab"), "rating": [1, 1, 0, 0, 1, 1]})
    df = df.astype({"rating": dtype})
    result = df.agree.consensus(method).consensus
    assert result.dtype == df.rating.dtype
    assert result.tolist() == df.rating[::2].tolist()


@pytest.mark.parametrize("dtype", [str, object, "category"])
@pytest.mark.parametrize("codes", [["007", "010"], ["250.00", "401.90"]])
def test_codes_keep_their_spelling(codes, dtype):
    df = pd.DataFrame({"item": [1, 1, 2, 2], "rater": list("abab"), "rating": np.repeat(codes, 2)})
    result = df.astype({"rating": dtype}).agree(level="nominal").annotate()
    assert result.consensus.tolist() == df.rating.tolist()
    assert result.consensus.dtype == result.rating.dtype


def test_sets_vote_whole_and_an_empty_set_is_a_rating():
    df = pd.DataFrame({"a": [["x", "y"], [], None], "b": [["y", "x"], [], None], "c": [["x"], None, None]})
    result = df.agree.consensus()
    assert result.consensus[:2].tolist() == [["x", "y"], []]
    assert_allclose(result.confidence, [2 / 3, 1, np.nan])


@pytest.mark.parametrize(
    ("method", "message"), [("median", "order"), ("mean", "order"), ("majorty", "'majority'"), ("per_label", "sets")]
)
def test_refusals(method, message):
    with pytest.raises(AgreementError, match=message):
        pd.DataFrame({"a": list("xyz"), "b": list("xyy")}).agree.consensus(method)
