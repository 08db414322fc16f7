import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pandas_agreement import AgreementError, datasets
from pandas_agreement.statistics.ranks.inversions import earlier_balance

METHODS = ["goodman_kruskal_gamma", "kendall_tau", "spearman"]


def pair(n, decimals, seed=0):
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=(n, 1)) + rng.normal(size=(n, 2))
    return pd.DataFrame({"a": scores[:, 0].round(decimals[0]), "b": scores[:, 1].round(decimals[1])})


def by_definition(method, a, b, weight):
    """Each coefficient from the signs of all pairs of subjects."""
    x, y, pairs = np.sign(a[:, None] - a), np.sign(b[:, None] - b), np.outer(weight, weight)
    if method == "goodman_kruskal_gamma":
        return (pairs * x * y).sum() / (pairs * np.abs(x * y)).sum()
    if method == "spearman":
        x, y, pairs = x @ weight, y @ weight, weight
    return (pairs * x * y).sum() / np.sqrt((pairs * x * x).sum() * (pairs * y * y).sum())


def test_published_gamma_with_the_limits_of_desctools():
    row = datasets.load("couples").agree.from_crosstab().goodman_kruskal_gamma(ci="wald").iloc[0]
    assert [row.estimate, row.ci_low, row.ci_high] == pytest.approx([0.3603969328, 0.1401457830, 0.5806480826])


def test_published_tau_has_one_standard_error_whichever_rater_is_first():
    table = datasets.load("spect")
    rows = [each.agree.from_crosstab().kendall_tau().iloc[0] for each in (table, table.T)]
    a, b = np.indices(table.shape).reshape(2, -1)
    resamples = np.random.default_rng(0).multinomial(342, table.to_numpy().ravel() / 342, 4000)
    spread = np.std([by_definition("kendall_tau", a, b, counts) for counts in resamples])
    assert rows[0].estimate == pytest.approx(0.808568946526439)
    assert rows[0].std_error == pytest.approx(rows[1].std_error)
    assert rows[0].std_error == pytest.approx(spread, rel=0.03)


@pytest.mark.parametrize("n", [5, 33, 34, 700, 40_000])
@pytest.mark.parametrize("decimals", [(12, 12), (0, 0), (1, 1), (2, 2), (0, 12), (12, 3)])
def test_estimates_and_tests_match_scipy(n, decimals):
    df = pair(n, decimals, seed=n)
    df["b"] -= df.a.round(0) * (n > 100) / 2
    for row, peer in ((df.agree.kendall_tau(), stats.kendalltau), (df.agree.spearman(), stats.spearmanr)):
        assert [row.estimate[0], row.p_value[0]] == pytest.approx(list(peer(df.a, df.b)), rel=1e-7)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("n", "decimals"), [(50, (12, 12)), (50, (0, 0)), (90, (1, 12)), (90, (1, 1))])
@pytest.mark.parametrize("weighted", [False, True])
def test_estimate_and_delta_method_match_the_definition(method, n, decimals, weighted):
    df = pair(n, decimals) + 0.25
    weight = 1.0 + weighted * (np.arange(n) % 3)
    a, b = df.to_numpy().T
    slopes = np.array([by_definition(method, a, b, weight + 1e-20j * unit).imag * 1e20 for unit in np.eye(n)])
    divisor = 1 - 1 / weight.sum() if method == "spearman" else 1
    row = getattr(df.assign(n=weight).agree(frequency="n") if weighted else df.agree, method)().iloc[0]
    assert row.estimate == pytest.approx(by_definition(method, a, b, weight))
    assert row.std_error == pytest.approx(np.sqrt(weight @ slopes**2 / divisor))


@pytest.mark.parametrize("n_values", [1, 2, 31, 32, 33, 1024, 1025, 1500])
@pytest.mark.parametrize("n", [0, 1500])
@pytest.mark.parametrize("weighted", [False, True])
def test_earlier_balance_at_the_edges_of_its_digits(n_values, n, weighted):
    rng = np.random.default_rng(n_values)
    values = rng.permutation(np.arange(max(n, n_values)) % n_values)
    weight = rng.integers(1, 5, len(values)).astype(float) if weighted else np.ones(len(values))
    expected = np.tril(np.sign(values[:, None] - values)) @ weight
    np.testing.assert_array_equal(earlier_balance(values, weight if weighted else None, n_values), expected)


@pytest.mark.parametrize("method", METHODS)
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=15))
def test_only_order_matters_and_intervals_have_width_within_the_range(method, rows):
    df = pd.DataFrame(rows, columns=["a", "b"])
    row, mirrored = (
        getattr(each.agree(raters=["a", "b"]), method)().iloc[0] for each in (df, df.assign(b=-(df.b**3.5)))
    )
    if df.nunique().min() == 1:
        assert np.isnan(row.estimate)
        assert "do not vary" in row.note
        return
    assert -1 <= row.ci_low <= row.estimate <= row.ci_high <= 1
    assert row.ci_high - row.ci_low > 0.1
    assert [row.estimate, row.ci_low, row.p_value] == pytest.approx(
        [-mirrored.estimate, -mirrored.ci_high, mirrored.p_value]
    )


@pytest.mark.parametrize("method", [*METHODS, "kendall_w"])
def test_text_is_ranked_in_the_order_given_and_never_by_the_alphabet(method):
    grades = ["none", "mild", "severe"]
    codes = pd.DataFrame({"a": [0, 0, 1, 2, 2, 1], "b": [0, 1, 1, 2, 1, 0]})
    text = codes.map(grades.__getitem__)
    pd.testing.assert_frame_equal(getattr(text.agree(categories=grades), method)(), getattr(codes.agree, method)())
    with pytest.raises(AgreementError, match="categories="):
        getattr(text.agree, method)()


@pytest.mark.parametrize("method", METHODS)
def test_a_table_of_billions_is_exact(method):
    table = datasets.load("couples")
    small, large = (getattr(each.agree.from_crosstab(), method)().iloc[0] for each in (table, table * 10**8))
    assert large.estimate == pytest.approx(small.estimate, rel=1e-12)
    assert large.std_error == pytest.approx(small.std_error / 1e4, rel=0.01)


@pytest.mark.parametrize("method", ["goodman_kruskal_gamma", "kendall_tau", "kendall_w"])
def test_replicates_are_refused(method):
    with pytest.raises(AgreementError, match="more than once"):
        getattr(pair(6, (2, 2)).assign(knee=[1, 2, 3] * 2).agree(subject="knee", replicate=True), method)()


@pytest.mark.parametrize(("n", "n_values"), [(70_000, 70_000), (70_000, 32_769), (70_000, 40), (32_768, 32_768)])
@pytest.mark.parametrize("weighted", [False, True])
def test_earlier_balance_of_long_sequences(n, n_values, weighted):
    rng = np.random.default_rng(n_values)
    values = rng.permutation(np.arange(n) % n_values)
    weight = rng.integers(1, 5, n).astype(float) if weighted else np.ones(n)
    found = earlier_balance(values, weight if weighted else None, n_values)
    for place in [0, 32_767, n - 1, *rng.integers(n, size=200)]:
        assert found[place] == np.sign(values[place] - values[:place]) @ weight[:place]
