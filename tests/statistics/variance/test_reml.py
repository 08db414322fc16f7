import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize

from pandas_agreement.statistics.variance import crossed_design, crossed_reml


def simulated(n, k, kept, seed=0, spreads=(1.5, 0.8, 1)):
    rng = np.random.default_rng(seed)
    subject, rater = np.nonzero(rng.random((n, k)) < kept)
    effects = [rng.normal(size=n)[subject], rng.normal(size=k)[rater], rng.normal(size=len(rater))]
    return pd.DataFrame({"subject": subject, "rater": rater, "rating": np.dot(spreads, effects)})


def deviance(variances, df):
    """Minus twice the restricted log likelihood, from the whole covariance matrix."""
    alike = [np.equal.outer(key, key) for key in (df.subject.to_numpy(), df.rater.to_numpy(), np.arange(len(df)))]
    covariance = np.tensordot(variances, alike, 1)
    inverse, y = np.linalg.inv(covariance), df.rating.to_numpy()
    residual = y - inverse.sum(0) @ y / inverse.sum()
    return np.linalg.slogdet(covariance)[1] + np.log(inverse.sum()) + residual @ inverse @ residual


def best(df, most_rater=None):
    bounds = [(0, None), (0, most_rater), (1e-4, None)]
    return optimize.minimize(deviance, [1, 0, 1], (df,), bounds=bounds, tol=1e-12)


@given(st.integers(0, 999), st.sampled_from([0, 0.5, 5]), st.sampled_from([0, 0.5, 5]))
def test_two_way_fit_maximises_the_restricted_likelihood(seed, subjects, raters):
    df = simulated(10, 5, 0.8, seed, (subjects, raters, 1)).iloc[1:]
    assert deviance(df.agree.variance_components().estimate, df) <= best(df).fun + 1e-6


@pytest.mark.parametrize("seed", range(4))
def test_one_way_fit_maximises_the_restricted_likelihood(seed):
    df = simulated(15, 5, 0.6, seed, (seed, 0, 1))
    subject, _, error = best(df, most_rater=0).x
    k = 1 / (1 / df.subject.value_counts().loc[lambda size: size > 1]).mean()
    result = df.agree.icc(missing="available").estimate[[0, 3]]
    assert_allclose(result, [subject / (subject + error), subject / (subject + error / k)], atol=1e-5)


def test_probing_is_close_to_inverting(monkeypatch):
    ratings = simulated(2000, 400, 0.01).agree()
    exact = ratings.variance_components()
    monkeypatch.setattr(crossed_reml, "MOST_INVERTED", 0)
    assert (abs(ratings.variance_components().estimate - exact.estimate) < 0.03 * exact.std_error).all()
    assert ((exact.ci_low < [2.25, 0.64, 1]) & (exact.ci_high > [2.25, 0.64, 1])).all()


@pytest.mark.parametrize(("shift", "perfect"), [(0, [True] * 3), (2, [False, False, True])])
def test_ratings_without_error(shift, perfect):
    df = simulated(12, 3, 0.8, spreads=(1, shift, 0))
    assert (df.agree.icc(missing="available").estimate[:3] == 1).tolist() == perfect
    assert df.assign(rating=0.1).agree.icc(missing="available").estimate.isna().all()


def test_f_test_keeps_its_size_with_gaps():
    runs = pd.concat([simulated(20, 4, 0.7, seed, (0, 1, 1)).assign(run=seed) for seed in range(400)])
    assert 0.02 < (runs.agree(by="run").icc("C,1", missing="available").p_value < 0.05).mean() < 0.08


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("spreads", [(0, 1, 0), (0, 30, 1e-6), (1, 30, 1e-6), (30, 0.1, 0)])
def test_a_nearly_exact_fit_settles_on_the_variances_of_the_effects(seed, spreads):
    df = simulated(40, 4, 0.7, seed, spreads)
    effects = np.hstack([pd.get_dummies(df[key]) for key in ("subject", "rater")]).astype(float)
    fitted = np.linalg.lstsq(effects, df.rating, rcond=None)[0]
    expected = [fitted[:-4].var(ddof=1), fitted[-4:].var(ddof=1), 0]
    assert_allclose(df.agree.variance_components().estimate, expected, rtol=5e-3, atol=1e-8)


def test_listing_the_subjects_equals_adding_up_their_products(monkeypatch):
    ratings = simulated(600, 150, 0.03).agree()
    tabulated = ratings.variance_components()
    monkeypatch.setattr(crossed_design, "BLOCK", 0)
    assert_allclose(ratings.variance_components().estimate, tabulated.estimate, rtol=1e-9)


@pytest.mark.parametrize("seed", range(40))
def test_a_group_in_which_nobody_was_rated_twice_has_no_icc(seed):
    paired = simulated(12, 3, 0.8, seed).assign(site="paired")
    single = simulated(9, 3, 1, seed).query("rater == subject % 3").assign(site="single")
    result = pd.concat([paired, single]).agree(by="site").icc(missing="available")
    assert result.estimate.isna().tolist() == [False] * 6 + [True] * 6
