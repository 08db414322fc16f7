import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pandas_agreement import AgreementError, datasets

NAN = np.nan
WIDE = pd.DataFrame({"a": [1, 1, 1, 2, NAN], "b": [1, 3, 2, NAN, NAN], "c": [1, 3, 5, NAN, NAN]})


def test_nominal():
    result = WIDE.agree.subject_stats()
    assert result.n_ratings.tolist() == [3, 3, 3, 1, 0]
    assert_allclose(result.agreement, [1, 1 / 3, 0, NAN, NAN], atol=1e-12)
    assert_allclose(result.entropy, [0, np.log2(3) - 2 / 3, np.log2(3), NAN, NAN])
    assert result.spread.isna().all()


@pytest.mark.parametrize("unit", [1, 0.25])
def test_interval(unit):
    result = (WIDE * unit).agree(level="interval").subject_stats()
    assert_allclose(result.agreement, [1, 1 - 8 / 3 / 16, 1 - 26 / 3 / 16, NAN, NAN])
    assert_allclose(result.spread, WIDE.std(axis=1) * unit)


def test_counts_give_fleiss_agreement_per_subject():
    counts = datasets.load("psychiatrists_counts")
    expected = (counts * (counts - 1)).sum(axis=1) / (14 * 13)
    assert_allclose(counts.agree.from_counts().subject_stats().agreement, expected)


def test_groups_are_sorted_and_have_their_own_chance():
    df = pd.DataFrame({"id": list("pqrs"), "site": [2, 1, 2, 1], "a": list("xxyx"), "b": list("yxyx")})
    result = df.agree(subject="id", by="site").subject_stats()
    assert result[["site", "id"]].to_numpy().tolist() == [[1, "q"], [1, "s"], [2, "p"], [2, "r"]]
    assert_allclose(result.local_alpha, [NAN, NAN, -1, 1])


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval", "ratio"])
@pytest.mark.parametrize("n_raters", [4, 60])
def test_many_subjects_with_equal_votes_keep_their_own_rows(level, n_raters):
    rng = np.random.default_rng(0)
    df = pd.DataFrame({"item": rng.integers(3000, size=9000), "rater": rng.integers(n_raters, size=9000)})
    df = df.drop_duplicates().assign(rating=lambda df: rng.integers(1, 4, len(df)))
    df = df.assign(site=df["item"] // 2000, n=df["item"] % 3 + 1)
    ratings, each = df.agree(level=level, by="site", frequency="n"), df.groupby("item")
    result = ratings.subject_stats().assign(n=each.n.first().to_numpy())
    assert result["item"].tolist() == list(each.groups)
    assert_array_equal(result.agreement == 1, (each.rating.nunique() == 1) & (each.size() > 1))
    assert_allclose(ratings.consensus("mean").consensus, each.rating.mean())
    assert_allclose(result.spread, NAN if level == "nominal" else each.rating.std(), atol=1e-12)
    alphas = [
        np.average(s.local_alpha, weights=s.n * s.n_ratings)
        for _, s in result.dropna(subset="agreement").groupby("site")
    ]
    assert_allclose(alphas, ratings.krippendorff_alpha().estimate)


@pytest.mark.parametrize("method", ["subject_stats", "consensus", "annotate"])
def test_a_crosstab_has_no_subjects(method):
    with pytest.raises(AgreementError, match="only their totals"):
        getattr(datasets.load("couples").agree.from_crosstab(), method)()
