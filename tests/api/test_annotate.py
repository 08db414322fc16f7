import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from pandas_agreement import AgreementError

ADDED = ["consensus", "tied", "subject_agreement", "rater_agreement"]


@pytest.fixture
def long():
    rng = np.random.default_rng(0)
    df = pd.MultiIndex.from_product([list("BA"), range(15), list("wxyz")], names=["site", "item", "rater"]).to_frame()
    df = df.assign(rating=pd.array(rng.choice([1, 2, 3, None], len(df)), "Int8"), when=pd.Timestamp("2020-01-01"))
    return df.sample(frac=0.8, random_state=0).set_axis(pd.Index(np.arange(96) % 7, name="batch"))


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval"])
def test_equals_merging_the_tables(long, level):
    ratings = long.agree(by="site", level=level)
    result = ratings.annotate()
    assert list(result) == [*long, *ADDED]
    assert_frame_equal(result[list(long)], long)
    merged = long.merge(ratings.consensus(), "left", ["site", "item"])
    merged = merged.merge(ratings.subject_stats(), "left", ["site", "item"])
    merged = merged.merge(ratings.rater_stats(), "left", ["site", "rater"])
    assert_allclose(result[ADDED].astype(float), merged[["consensus", "tied", "agreement", "estimate"]].astype(float))


def test_thresholds_drop_tied_and_once_rated_subjects():
    df = pd.DataFrame({"a": list("xxxy"), "b": ["x", "y", None, "y"]}, index=[5, 5, 6, 7])
    result = df.agree.annotate()
    assert list(result) == ["a", "b", *ADDED[:3]]
    assert result.tied.tolist() == [False, True, False, False]
    assert result.query("subject_agreement >= 0.5").consensus.tolist() == ["x", "y"]


def test_rows_of_raters_left_out_have_no_rater_agreement(long):
    result = long.agree(by="site", raters=list("wxy")).annotate()
    assert (result.rater_agreement.isna() == (long.rater == "z")).all()


def test_never_overwrites(long):
    once = long.agree(by="site").annotate()
    with pytest.raises(AgreementError, match=r"'consensus'.*prefix="):
        once.agree(by="site").annotate()
    assert_frame_equal(once.agree(by="site").annotate("median", prefix="new_")[list(once)], once)


def test_several_rating_columns(long):
    long = long.assign(high=long.rating > 1)
    result = long.agree(subject="item", rater="rater", rating=["rating", "high"], by="site").annotate()
    assert list(result) == [*long, *(f"{variable}_{name}" for variable in ("rating", "high") for name in ADDED)]
    assert result.high_consensus.dtype == "boolean"


def test_the_result_shares_nothing_with_the_frame_or_the_snapshot(long):
    before, ratings = long.copy(), long.agree(by="site")
    first = ratings.annotate()
    first.iloc[:, 1] = -1
    assert_frame_equal(long, before)
    assert_frame_equal(ratings.annotate()[list(long)], before)
