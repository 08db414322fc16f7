import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from pandas_agreement import AgreementError, datasets

pytestmark = pytest.mark.filterwarnings("error")


def simulated(n_raters, gaps=0.0, n=60, seed=0):
    rng = np.random.default_rng(seed)
    grades = (rng.normal(3, 1, (n, 1)) + rng.normal(0, 0.5, (n, n_raters))).round().clip(1, 5)
    return pd.DataFrame(grades).add_prefix("r").mask(rng.random((n, n_raters)) < gaps)


def notes(ratings):
    return ratings.summary().set_index("coefficient").note


@pytest.mark.parametrize(
    ("level", "n_raters", "gaps", "beside_alpha"),
    [
        ("nominal", 2, 0.2, "percent_agreement cohen_kappa gwet_ac1"),
        ("nominal", 4, 0, "percent_agreement fleiss_kappa conger_kappa gwet_ac1"),
        ("nominal", 4, 0.2, "percent_agreement gwet_ac1"),
        ("ordinal", 2, 0, "percent_agreement cohen_kappa gwet_ac2 spearman"),
        ("ordinal", 4, 0, "percent_agreement fleiss_kappa conger_kappa gwet_ac2 kendall_w"),
        ("ordinal", 4, 0.2, "percent_agreement gwet_ac2"),
        ("interval", 2, 0.2, "ICC(A,1) ICC(C,1) sem_agreement lin_ccc pearson bias lower_limit upper_limit"),
        ("ratio", 4, 0, "ICC(A,1) ICC(C,1) sem_agreement"),
        ("interval", 4, 0.2, ""),
    ],
)
def test_coefficients_suit_the_design(level, n_raters, gaps, beside_alpha):
    ratings = simulated(n_raters, gaps).agree(level=level)
    result, alpha = ratings.summary(confidence=0.9), ratings.krippendorff_alpha(confidence=0.9)
    assert result.coefficient.tolist() == ["krippendorff_alpha", *beside_alpha.split()]
    assert list(result) == list(alpha)[:12]
    assert_allclose(result.iloc[:1, 2:10], alpha.iloc[:, 2:10])
    assert ("unequal numbers" in result.note[0]) == (n_raters > 2 and gaps > 0)


@pytest.mark.parametrize(("level", "coefficient"), [("nominal", "fleiss_kappa"), ("interval", "ICC(1,1)")])
def test_anonymous_raters_get_one_way_coefficients(level, coefficient):
    result = notes(datasets.load("psychiatrists_counts").agree.from_counts(level=level))
    assert coefficient in result
    assert not result.str.contains("left out").any()


def test_skewed_prevalence_is_noted_only_where_it_matters():
    skewed, even = (notes(datasets.load(f"lateral_shift_{table}").agree.from_crosstab()) for table in "ab")
    assert "skewed prevalence (83.3% of ratings are 'present')" in skewed["cohen_kappa"]
    assert (even == "").all()


@pytest.mark.parametrize(
    ("level", "n_raters", "association"),
    [("ordinal", 2, "spearman"), ("ordinal", 4, "kendall_w"), ("interval", 2, "pearson"), ("interval", 4, "ICC(C,1)")],
)
def test_a_shifted_rater_is_named_in_the_group_that_has_one(level, n_raters, association):
    level_df = simulated(n_raters)
    shifted = level_df.assign(r0=level_df.r0 + 2)
    both = pd.concat([level_df.assign(site="level"), shifted.assign(site="shifted")])
    quiet, warned = notes(both.agree(by="site", level=level))[association]
    assert quiet == ""
    assert "association, not agreement" in warned
    assert f"'r0' is on average {shifted.r0.mean() - shifted.iloc[:, 1:].mean(axis=None):+.3g}" in warned


def test_each_variable_has_its_own_level_within_each_group():
    long = simulated(3).stack().rename_axis(["item", "rater"]).rename("grade").reset_index()
    long = long.assign(size=long.grade + 0.5, site=long.item % 2)
    described = {"subject": "item", "rater": "rater"}
    result = long.agree(**described, rating=["grade", "size"], by="site").summary()
    apart = [rows.agree(**described, rating=y).summary() for _, rows in long.groupby("site") for y in ("grade", "size")]
    assert result.variable.tolist() == (["grade"] * 5 + ["size"] * 4) * 2
    assert_allclose(result.estimate, pd.concat(apart).estimate)
    assert isinstance(result.index, pd.RangeIndex)


@given(st.integers(0, 999), st.sampled_from(["nominal", "ordinal", "interval"]), st.integers(2, 4), st.booleans())
def test_tiny_groups_never_raise_and_undefined_rows_say_why(seed, level, n_raters, gaps):
    df = simulated(n_raters, 0.4 * gaps, 8, seed).assign(site=[0, 1, 1, 2, 2, 2, 2, 2])
    result = df.agree(raters=list(df)[:-1], by="site", level=level).summary()
    assert result.site[result.coefficient == "krippendorff_alpha"].tolist() == [0, 1, 2]
    assert (result.note[result.estimate.isna()] != "").all()


def test_a_coefficient_past_a_size_limit_is_left_out_with_the_reason():
    item = np.arange(24_000)
    df = pd.DataFrame({"a": item + 0.5, "b": item + 0.25})
    result = notes(df.agree(raters=["a", "b"], level="ordinal"))
    assert "gwet_ac2" not in result
    assert "gwet_ac1 was left out" in result["krippendorff_alpha"]


def test_findings_give_free_response_kappa():
    df = pd.DataFrame({"lesion": [1, 1, 2], "reader": list("ABA")})
    assert "reported finding" in notes(df.agree(subject="lesion", rater="reader"))["free_response_kappa"]


def test_an_unclear_level_is_asked_for():
    with pytest.raises(AgreementError, match="level="):
        datasets.load("peak_flow").agree.summary()
