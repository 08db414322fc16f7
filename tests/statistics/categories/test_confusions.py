from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from pandas_agreement import datasets


def simulated(seed, n_raters, gaps=0.0, n=25):
    rng = np.random.default_rng(seed)
    ratings = np.where(
        rng.random((n, n_raters)) < 0.5, rng.integers(4, size=(n, 1)), rng.integers(4, size=(n, n_raters))
    )
    return pd.DataFrame(ratings).mask(rng.random((n, n_raters)) < gaps)


def test_published_kappas_if_agreed():
    result = datasets.load("spinal_pain").agree.from_crosstab().confusions()
    assert_allclose(result.kappa_if_agreed[:2], [0.50, 0.55], atol=0.005)
    assert result["count"].tolist() == [16, 16, 4]
    assert_allclose(
        result.loc[2, ["ci_low", "ci_high"]].tolist(), stats.binomtest(4, 36).proportion_ci(method="wilson")
    )


@pytest.mark.parametrize(
    ("n_raters", "gaps", "kappa"), [(2, 0.1, "cohen_kappa"), (4, 0, "fleiss_kappa"), (5, 0.3, "krippendorff_alpha")]
)
@given(st.integers(0, 999))
def test_counts_are_pairs_and_kappa_if_agreed_is_kappa_after_merging(n_raters, gaps, kappa, seed):
    df = simulated(seed, n_raters, gaps)
    result = df.agree.confusions()
    pairs = Counter(p for row in df.to_numpy() for p in combinations(sorted(row[row == row]), 2) if p[0] != p[1])
    assert result.set_index(["category_a", "category_b"])["count"].to_dict() == pairs
    assert result["count"].is_monotonic_decreasing
    assert_allclose(result.share, result["count"] / pairs.total())
    row = result.iloc[seed % len(result)]
    assert row.kappa_type == kappa
    assert row.kappa == pytest.approx(getattr(df.agree, kappa)().estimate[0])
    merged = df.replace(row.category_b, row.category_a)
    assert row.kappa_if_agreed == pytest.approx(getattr(merged.agree, kappa)().estimate[0])


@pytest.mark.parametrize(("n_raters", "kappa"), [(2, "cohen_kappa"), (3, "fleiss_kappa")])
def test_replicates_count_as_single_readings_and_never_against_themselves(n_raters, kappa):
    long = pd.concat([simulated(seed, n_raters) for seed in (1, 2)]).stack().rename_axis(["item", "rater"])
    ratings = long.rename("rating").reset_index()
    result = ratings.agree(replicate=True).confusions()
    crossed = ratings.merge(ratings, on="item").query("rater_x < rater_y and rating_x != rating_y")
    assert result["count"].sum() == pytest.approx(len(crossed) / 4)
    merged = ratings.replace({"rating": {result.category_b[0]: result.category_a[0]}})
    assert result.kappa_if_agreed[0] == pytest.approx(getattr(merged.agree(replicate=True), kappa)().estimate[0])


def test_counts_and_groups_give_the_same_rows():
    df = simulated(3, 4, n=60)
    counts = pd.DataFrame({code: (df == code).sum(axis=1) for code in range(4)}).assign(site=df.index % 2)
    apart = pd.concat([rows.agree.confusions() for _, rows in df.groupby(df.index % 2)])
    columns = ["category_a", "category_b", "count", "ci_low", "ci_high", "kappa_if_agreed"]
    assert_allclose(counts.agree.from_counts(by="site").confusions()[columns], apart[columns])


def test_two_categories_leave_no_kappa_once_merged():
    row = datasets.load("bias_a").agree.from_crosstab().confusions().iloc[0]
    assert np.isnan(row.kappa_if_agreed)
    assert "undefined" in row.note


@pytest.mark.parametrize("ci", ["auto", "bootstrap"])
def test_perfect_agreement_has_no_rows(ci):
    result = pd.DataFrame({"a": list("xyz"), "b": list("xyz")}).agree.confusions(ci=ci)
    assert result.empty
    assert "kappa_if_agreed" in result


def test_codes_near_the_end_of_a_byte_do_not_overflow():
    df = pd.DataFrame({"a": [*range(120), 118], "b": [*range(120), 119]})
    result = df.agree(raters=["a", "b"], level="nominal").confusions()
    assert result[["category_a", "category_b", "count"]].to_numpy().tolist() == [[118, 119, 1]]
