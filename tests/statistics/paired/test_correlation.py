from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pandas_agreement import datasets


def pair(n, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(n, 1)) + rng.normal([0, 0.5], [1, 1.5], (n, 2)), columns=["a", "b"])


def ccc(a, b):
    return 2 * np.cov(a, b, ddof=0)[0, 1] / (a.var() + b.var() + (a.mean() - b.mean()) ** 2)


@pytest.mark.parametrize("n", [4, 25, 200_000])
@pytest.mark.parametrize("confidence", [0.9, 0.95])
def test_pearson_matches_scipy(n, confidence):
    df = pair(n)
    row, peer = df.agree.pearson(confidence=confidence).iloc[0], stats.pearsonr(df.a, df.b)
    expected = [*peer, *peer.confidence_interval(confidence)]
    assert [row.estimate, row.p_value, row.ci_low, row.ci_high] == pytest.approx(expected)


def test_published_concordance_with_the_limits_of_epir():
    row = datasets.load("peak_flow").agree.lin_ccc().iloc[0]
    assert [row.estimate, row.ci_low, row.ci_high] == pytest.approx([0.9427424314, 0.8504918732, 0.9787262792])


def test_concordance_and_its_error_follow_lin():
    df = pair(30)
    a, b = df.to_numpy().T
    rho, r, u = ccc(a, b), np.corrcoef(a, b)[0, 1], (a.mean() - b.mean()) / np.sqrt(a.std() * b.std())
    variance = (1 - r**2) * rho**2 * (1 - rho**2) / r**2 + 2 * rho**3 * (1 - rho) * u**2 / r - rho**4 * u**4 / 2 / r**2
    row = df.agree.lin_ccc().iloc[0]
    assert [row.estimate, row.precision, row.accuracy] == pytest.approx([rho, r, rho / r])
    assert row.std_error == pytest.approx(np.sqrt(variance / 28))


@pytest.mark.parametrize(
    ("method", "definition"),
    [
        ("pearson", lambda a, b: stats.pearsonr(a, b)[0]),
        ("spearman", lambda a, b: stats.spearmanr(a, b)[0]),
        ("lin_ccc", ccc),
    ],
)
def test_replicates_give_the_value_over_all_pairings_of_single_readings(method, definition):
    df = pair(24).assign(knee=np.arange(24) % 8)
    pairings = np.array([both for _, rows in df.groupby("knee") for both in product(rows.a, rows.b)])
    row = getattr(df.agree(subject="knee", replicate=True), method)().iloc[0]
    assert (row.estimate, row.n_subjects) == (pytest.approx(definition(*pairings.T)), 8)


@pytest.mark.parametrize("method", ["pearson", "lin_ccc"])
@pytest.mark.parametrize("ci", ["fisher-z", "robust"])
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=9))
def test_an_estimate_has_an_interval_or_a_reason(method, ci, rows):
    row = getattr((pd.DataFrame(rows) / 10).agree(raters=[0, 1]), method)(ci=ci).iloc[0]
    if np.isnan(row.estimate):
        assert "do not vary" in row.note
    else:
        assert -1 <= row.ci_low <= row.estimate <= row.ci_high <= 1
        assert row.ci_low < row.ci_high


def test_a_shift_lowers_concordance_and_not_correlation():
    df = pd.DataFrame({"a": [1.1, 2.3, 3.7, 4.2, 5.9]}).eval("b = 2 * a + 1")
    assert df.agree.pearson().estimate[0] == 1
    assert df.agree.lin_ccc().estimate[0] == pytest.approx(ccc(*df.to_numpy().T))


@pytest.mark.parametrize("method", ["pearson", "lin_ccc"])
def test_robust_interval_covers_where_skew_defeats_fishers(method):
    rng = np.random.default_rng(0)
    scores = 3 * rng.exponential(size=(200_000, 1)) + rng.exponential(size=(200_000, 2))
    ratings = pd.DataFrame(scores).assign(run=np.arange(200_000) // 200).agree(by="run")
    fisher, robust = (
        getattr(ratings, method)(ci=ci).eval("ci_low < 0.9 < ci_high").mean() for ci in ("auto", "robust")
    )
    assert fisher < 0.8
    assert robust > 0.92
