import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from pandas_agreement import datasets


def test_mean_of_positive_and_negative_agreement():
    result = datasets.load("lateral_shift_a").agree.from_crosstab().rogot_goldberg()
    assert result.estimate[0] == pytest.approx(28 / 65 + 2 / 13)


@given(st.integers(0, 999), st.integers(2, 6))
def test_mean_of_specific_agreements_for_any_design(seed, n_raters):
    df = pd.DataFrame(np.random.default_rng(seed).choice([1, 2, 3, np.nan], (40, n_raters)))
    n = np.array([(df == code).sum(axis=1) for code in (1, 2, 3)])
    expected = np.mean((n * (n - 1)).sum(1) / (n * (n.sum(0) - 1)).sum(1))
    result = df.agree(categories=[1, 2, 3, 4]).rogot_goldberg()
    assert result.estimate[0] == pytest.approx(expected)
    assert "unused" in result.note[0]


@pytest.mark.parametrize("replicate", [None, True])
def test_two_categories_rescale_fleiss_kappa(replicate):
    rng = np.random.default_rng(0)
    item, rater = np.divmod(np.arange(150 if replicate is None else 300) % 150, 3)
    rating = (rng.normal(size=50)[item] + rng.normal(size=len(item)) > 1).astype(int)
    ratings = pd.DataFrame({"item": item, "rater": rater, "rating": rating}).agree(replicate=replicate)
    index, kappa = ratings.rogot_goldberg(), ratings.fleiss_kappa()
    limits = ["estimate", "ci_low", "ci_high"]
    assert_allclose(2 * index[limits] - 1, kappa[limits])
    assert_allclose([2 * index.std_error, index.p_value], [kappa.std_error, kappa.p_value])


def test_p_values_are_uniform_under_chance():
    df = pd.DataFrame(np.random.default_rng(1).choice(4, (100_000, 3), p=[0.4, 0.3, 0.2, 0.1]))
    result = df.assign(run=df.index // 200).agree(by="run").rogot_goldberg()
    assert stats.kstest(result.p_value, "uniform").pvalue > 0.01


def test_one_category_is_undefined():
    row = pd.DataFrame({"a": [1, 1], "b": [1, 1]}).agree(categories=[0, 1]).rogot_goldberg().iloc[0]
    assert np.isnan(row.estimate)
    assert "one category" in row.note
