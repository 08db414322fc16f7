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


def test_dropping_raters_at_chance_in_one_chain():
    rng = np.random.default_rng(0)
    item, rater = np.arange(2000).repeat(4), rng.random((2000, 10)).argsort()[:, :4].ravel()
    honest = np.where(rng.random(8000) < 0.85, item % 2, 1 - item % 2)
    rating = np.select([rater < 2, rater < 4], [1, rng.integers(2, size=8000)], honest)
    df = pd.DataFrame({"item": item, "rater": rater, "rating": rating})
    assert_frame_equal(df.agree.annotate().query("rater_agreement > 0.1")[list(df)], df.query("rater >= 4"))


@pytest.mark.parametrize("roles", [{"frequency": "n"}, {"cluster": "n"}, {"gold": "n"}, {"replicate": True}])
def test_other_roles_and_rows_without_a_subject(long, roles):
    long = long.assign(n=long["item"] % 3 + 1)
    long = pd.concat([long, long[:9].assign(rating=1)]) if "replicate" in roles else long
    blank = long[:1].assign(item=np.nan, rating=pd.array([None], "Int8"))
    ratings = long.agree(by="site", **roles)
    result = pd.concat([long, blank]).agree(by="site", **roles).annotate()
    expected = long.merge(ratings.rater_stats(), "left", ["site", "rater"]).estimate
    assert_allclose(result.rater_agreement, [*expected, np.nan])
    assert result[["consensus", "subject_agreement"]].iloc[-1].isna().all()
