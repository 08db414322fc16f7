import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from scipy import stats

from pandas_agreement import AgreementError, datasets

NUMBERS = ["estimate", "std_error", "ci_low", "ci_high", "p_value"]
tables = st.integers(2, 5).flatmap(lambda k: arrays(int, (k, k), elements=st.sampled_from([0, 0, 0, 1, 2, 7, 30])))


def crosstab(table):
    return pd.DataFrame(table).agree.from_crosstab()


def diagnose(table, **options):
    return crosstab(table).kappa_diagnostics(**options).set_index("coefficient")


def test_two_categories_follow_byrt():
    result = diagnose([[28, 3], [6, 2]]).estimate
    chance = (31 * 34 + 8 * 5) / 39**2
    assert_allclose(result, [26 / 39, 3 / 39, 21 / 39, (36 / 39 - chance) / (1 - chance)])


def test_published_bias_index():
    result = datasets.load("bias_b").agree.from_crosstab().kappa_diagnostics()
    assert result.estimate[1] == pytest.approx(0.32)


@given(tables)
def test_indices_give_kappa_back_for_any_number_of_categories(table):
    assume(table.sum() > np.diag(table).max())
    p = table / table.sum()
    chance = p.sum(0) @ p.sum(1)
    prevalence, bias, pabak, most = diagnose(table).estimate
    shift = prevalence**2 - bias**2
    assert (pabak - shift) / (1 - shift) == pytest.approx((np.trace(p) - chance) / (1 - chance), abs=1e-9)
    assert most == pytest.approx((np.minimum(p.sum(0), p.sum(1)).sum() - chance) / (1 - chance), abs=1e-9)


@given(tables)
def test_intervals_have_width_stay_in_range_and_ignore_the_order_of_categories_and_raters(table):
    assume(table.sum() > np.diag(table).max())
    order = np.roll(np.arange(len(table)), 1)
    for method in ("kappa_diagnostics", "marginal_homogeneity"):
        result = getattr(crosstab(table), method)()
        assert (result.ci_low < result.ci_high).all()
        assert (result.ci_high <= 1).all()
        assert (result.ci_low[result.coefficient != "pabak"] >= 0).all()
        assert_allclose(getattr(crosstab(table[order][:, order].T), method)()[NUMBERS], result[NUMBERS], atol=1e-6)


def test_standard_errors_are_those_of_the_delta_method():
    table = np.array([[40, 9, 2], [3, 25, 11], [1, 4, 12]]) * 10**6
    nudged = [diagnose(table + 10 * step).estimate for step in np.eye(9, dtype=int).reshape(9, 3, 3)]
    slopes = (np.array(nudged) - diagnose(table).estimate.to_numpy()) / 10
    assert_allclose(diagnose(table).std_error, np.sqrt(table.ravel() @ slopes**2), rtol=1e-4)


def test_pabak_has_wilsons_interval_and_the_binomial_score_test():
    row = diagnose([[28, 3], [6, 2]]).loc["pabak"]
    wilson = stats.binomtest(30, 39).proportion_ci(method="wilson")
    assert_allclose([row.ci_low, row.ci_high], 2 * np.array(wilson) - 1)
    assert row.p_value == pytest.approx(stats.chisquare([30, 9]).pvalue)


@pytest.mark.parametrize(("b", "c"), [(3, 0), (4, 0), (10, 10), (12, 4), (11, 4), (2, 30)])
def test_bias_interval_leaves_zero_when_mcnemar_rejects(b, c):
    row = diagnose([[20, b], [c, 15]]).loc["bias_index"]
    assert row.p_value == pytest.approx(stats.chi2.sf((b - c) ** 2 / (b + c), 1))
    assert (row.ci_low > 0) == (row.p_value < 0.05)


def test_one_category_is_undefined_with_a_reason():
    same = pd.DataFrame({"a": ["x"] * 5, "b": ["x"] * 5})
    assert same.agree.kappa_diagnostics().estimate.isna().all()
    declared = same.agree(categories=["x", "y"]).kappa_diagnostics()
    assert_allclose(declared.estimate, [1, 0, 1, np.nan])
    assert "same category" in declared.note[3]


def test_stuart_maxwell_matches_r():
    row = datasets.load("spect").agree.from_crosstab().marginal_homogeneity().iloc[0]
    assert_allclose([row.statistic, row.df1, row.p_value], [20.5135135135135, 3, 0.000132834499855725])


@given(tables)
def test_stuart_maxwell_uses_the_pseudoinverse_and_the_rank(table):
    assume(table.sum() > np.trace(table))
    excess = table.sum(1) - table.sum(0)
    covariance = np.diag(table.sum(0) + table.sum(1)) - table - table.T
    row = crosstab(table).marginal_homogeneity().iloc[0]
    assert row.df1 == np.linalg.matrix_rank(covariance)
    assert row.statistic == pytest.approx(excess @ np.linalg.pinv(covariance, 1e-10) @ excess, abs=1e-9)
    assert row.estimate == pytest.approx(np.abs(excess).sum() / 2 / table.sum())


def test_disconnected_categories_add_their_mcnemar_tests():
    table = np.diag([5, 5, 5, 5, 9, 0])
    table[0, 3], table[3, 0], table[1, 2] = 7, 1, 4
    row = crosstab(table).marginal_homogeneity().iloc[0]
    assert_allclose([row.statistic, row.df1], [36 / 8 + 16 / 4, 2])


def test_perfect_agreement_leaves_nothing_to_test():
    row = crosstab(np.diag([5, 6])).marginal_homogeneity().iloc[0]
    assert_allclose([row.estimate, row.p_value, row.df1], [0, np.nan, 0])
    assert "never disagree" in row.note


@pytest.mark.parametrize("method", ["kappa_diagnostics", "marginal_homogeneity"])
def test_all_pairs_in_all_groups_equal_separate_calls(method):
    rng = np.random.default_rng(1)
    df = pd.DataFrame(rng.choice([1, 2, 3, 4, np.nan], (90, 3)), columns=list("abc")).assign(site=np.arange(90) % 2)
    together = getattr(df.agree(by="site"), method)()
    apart = [
        getattr(rows.agree(raters=list(pair), categories=[1, 2, 3, 4]), method)()
        for _, rows in df.groupby("site")
        for pair in ("ab", "ac", "bc")
    ]
    assert_allclose(together[NUMBERS], pd.concat(apart)[NUMBERS], atol=1e-12)


@pytest.mark.parametrize("method", ["kappa_diagnostics", "marginal_homogeneity", "rogot_goldberg", "confusions"])
def test_copies_in_a_cluster_add_no_precision_and_the_bootstrap_agrees(method):
    rng = np.random.default_rng(2)
    df = pd.DataFrame({"a": rng.choice(3, 300, p=[0.7, 0.2, 0.1]), "b": rng.choice(3, 300, p=[0.3, 0.3, 0.4])})
    alone = getattr(df.agree, method)()
    copies = pd.concat([df] * 4).rename_axis("patient").reset_index().agree(cluster="patient")
    assert_allclose(getattr(copies, method)()[NUMBERS[:4]], alone[NUMBERS[:4]], atol=0.006)
    assert_allclose(getattr(copies, method)(ci="bootstrap", n_resamples=500).std_error, alone.std_error, rtol=0.2)


@pytest.mark.parametrize(
    "table", [[[45, 5], [5, 45]], [[80, 9], [3, 8]], np.eye(5) * 15 + 1], ids=["even", "skewed", "five"]
)
def test_intervals_cover_in_simulation(table):
    table = np.array(table, int)
    counts = np.random.default_rng(3).multinomial(60, table.ravel() / table.sum(), 600)
    run, cell = counts.nonzero()
    a, b = np.divmod(cell, len(table))
    ratings = pd.DataFrame({"run": run, "a": a, "b": b, "n": counts[run, cell]}).agree(by="run", frequency="n")
    for method in ("kappa_diagnostics", "marginal_homogeneity", "rogot_goldberg"):
        truth = np.tile(getattr(crosstab(table), method)().estimate, 600)
        result = getattr(ratings, method)()
        covered = (result.ci_low <= truth + 1e-12) & (truth - 1e-12 <= result.ci_high)
        assert covered.groupby(result.coefficient).mean().min() > 0.92


def test_counts_are_refused():
    with pytest.raises(AgreementError, match="who gave each rating"):
        datasets.load("psychiatrists_counts").agree.from_counts().kappa_diagnostics()
