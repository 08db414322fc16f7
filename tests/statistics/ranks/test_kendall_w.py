from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pandas_agreement import AgreementError, AgreementWarning, datasets


def panel(n, m, decimals=12, gaps=0.0, seed=0):
    rng = np.random.default_rng(seed)
    scores = (rng.normal(size=(n, 1)) + rng.normal(size=(n, m))).round(decimals)
    return pd.DataFrame(scores).mask(rng.random((n, m)) < gaps)


def by_definition(values, weight):
    """From the pooled rank correlation of all pairs, each pair ranking the subjects that it shares."""
    products = squares = 0
    for a, b in combinations(values.T, 2):
        both = ~np.isnan(a + b)
        w = weight[both]
        x, y = (np.sign(each[both, None] - each[both]) @ w for each in (a, b))
        products += w @ (x * y) / (w.sum() * (w.sum() + 1))
        squares += w @ (x * x + y * y) / 2 / (w.sum() * (w.sum() + 1))
    m = values.shape[1]
    return (1 + (m - 1) * products / squares) / m


def test_published_example_with_ties():
    row = datasets.load("three_experts").agree.kendall_w().iloc[0]
    assert [row.estimate, row.statistic, row.df1, row.p_value] == pytest.approx([0.90277778, 13.541667, 5, 0.01879848])


@pytest.mark.parametrize(("n", "m"), [(4, 2), (12, 5), (300, 250), (1500, 3)])
@pytest.mark.parametrize("decimals", [0, 2, 12])
def test_chi_square_is_friedmans(n, m, decimals):
    df = panel(n, m, decimals)
    row, peer = df.agree.kendall_w().iloc[0], stats.friedmanchisquare(*df.to_numpy())
    assert [row.statistic, row.p_value] == pytest.approx(list(peer), rel=1e-7)
    assert row.estimate == pytest.approx(peer.statistic / (m * (n - 1)))


@pytest.mark.parametrize("decimals", [0, 12])
def test_raters_taken_one_at_a_time_give_what_all_at_once_give(decimals):
    df = panel(20_000, 8, decimals)
    ranks = stats.rankdata(df, axis=0) - 10_000.5
    row = df.agree.kendall_w().iloc[0]
    assert row.estimate == pytest.approx((ranks.sum(1) ** 2).sum() / (ranks**2).sum() / 8)
    halves = df.iloc[:5000].agree.kendall_w().std_error[0] / 2
    assert row.std_error == pytest.approx(halves, rel=0.05)


def test_f_test():
    row = datasets.load("three_experts").agree.kendall_w(test="f").iloc[0]
    w, df1 = 65 / 72, 5 - 2 / 3
    f = 2 * w / (1 - w)
    assert [row.statistic, row.df1, row.df2, row.p_value] == pytest.approx(
        [f, df1, 2 * df1, stats.f.sf(f, df1, 2 * df1)]
    )


@pytest.mark.parametrize("decimals", [0, 12])
@pytest.mark.parametrize(("gaps", "tolerance"), [(0, 1e-9), (0.15, 1e-3)])
def test_estimate_and_delta_method_match_the_definition(decimals, gaps, tolerance):
    df = panel(60, 4, decimals, gaps).dropna(thresh=2)
    values, n = df.to_numpy(), len(df)
    slopes = np.array([by_definition(values, 1 + 1e-20j * unit).imag * 1e20 for unit in np.eye(n)])
    row = df.agree.kendall_w(missing="available").iloc[0]
    assert row.estimate == pytest.approx(by_definition(values, np.ones(n)))
    assert row.std_error == pytest.approx(slopes.std(ddof=1) * n**0.5, rel=tolerance)


def test_two_raters_without_ties_rescale_spearman():
    df = panel(30, 2)
    assert df.agree.kendall_w().estimate[0] == pytest.approx((1 + stats.spearmanr(df).statistic) / 2)


@pytest.mark.parametrize("gaps", [0, 0.3])
def test_one_order_scores_one_and_keeps_an_interval(gaps):
    same = pd.DataFrame(np.arange(20.0)[:, None] * [1.5, 2.5, 3.5, 4.5]).mask(panel(20, 4, gaps=gaps).isna())
    row = same.agree(raters=list(same)).kendall_w(missing="available").iloc[0]
    assert (row.estimate, row.ci_high) == (1, 1)
    assert 0.6 < row.ci_low < 0.95


def test_gaps():
    df = datasets.load("krippendorff")
    with pytest.warns(AgreementWarning, match="every rater on every subject"):
        row = df.agree.kendall_w().iloc[0]
    assert (row.coefficient, row.weighting) == ("krippendorff_alpha", "ordinal")
    assert row.estimate == pytest.approx(0.8153875037548814)
    complete = df.dropna().to_numpy(float)
    assert df.agree.kendall_w(missing="drop").estimate[0] == pytest.approx(by_definition(complete, np.ones(8)))
    with pytest.raises(AgreementError, match="missing"):
        df.agree.kendall_w(missing="raise")


def test_groups_may_have_their_own_raters():
    first, second = panel(15, 3), panel(9, 2, seed=1).rename(columns={0: 3})
    both = pd.concat([first.assign(site="x"), second.assign(site="y")], ignore_index=True)
    alone = pd.concat([each.agree.kendall_w() for each in (first, second)], ignore_index=True)
    pd.testing.assert_frame_equal(both.agree(by="site").kendall_w().drop(columns="site"), alone)


def test_constant_ratings_are_undefined_and_counts_are_refused():
    row = pd.DataFrame({"a": [2, 2, 2], "b": [3, 3, 3]}).agree(raters=["a", "b"]).kendall_w().iloc[0]
    assert np.isnan(row.estimate)
    assert "no rater ranks" in row.note
    with pytest.raises(AgreementError, match="counts do not say"):
        datasets.load("psychiatrists_counts").agree.from_counts().kendall_w()
