import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pandas_agreement import AgreementError, datasets

Z = stats.norm.ppf(0.975)
FLOW = datasets.load("peak_flow")
DIFFERENCE = (FLOW.wright - FLOW.mini_wright).to_numpy(float)


def replicated(n, kept, runs=1, seed=0):
    """Up to three readings by each of two methods, whose single readings differ by 1 ± √(2 + 1 + 4)."""
    rng = np.random.default_rng(seed)
    run, subject, method, turn = np.indices((runs, n, 2, 3)).reshape(4, -1)
    true = (rng.normal(50, 10, (runs, n, 1)) + rng.normal([1, 0], 1, (runs, n, 2)))[run, subject, method]
    rating = true + rng.normal(0, 1 + method)
    df = pd.DataFrame({"run": run, "subject": subject, "rater": method, "turn": turn, "rating": rating})
    return df[(turn == 0) | (rng.random(len(df)) < kept)]


def described(df):
    return df.agree(subject="subject", rater="rater", rating="rating", replicate="turn", by="run")


def test_published_limits_and_the_t_test():
    result = FLOW.agree.bland_altman()
    test = stats.ttest_1samp(DIFFERENCE, 0)
    assert result.coefficient.tolist() == ["bias", "lower_limit", "upper_limit"]
    assert (result.estimate[0], result.sd[0]) == pytest.approx((-2.1, 38.8), abs=0.05)
    assert result.estimate.tolist() == pytest.approx(DIFFERENCE.mean() + np.array([0, -Z, Z]) * DIFFERENCE.std(ddof=1))
    assert [result.p_value[0], result.ci_low[0], result.ci_high[0]] == pytest.approx(
        [test.pvalue, *test.confidence_interval()]
    )
    assert result.p_value[1:].isna().all()


def test_wald_and_mover_intervals_follow_their_formulas():
    sd, upper = DIFFERENCE.std(ddof=1), DIFFERENCE.mean() + Z * DIFFERENCE.std(ddof=1)
    wald, mover, robust = (FLOW.agree.bland_altman(ci=ci).iloc[2] for ci in ("wald", "mover", "robust"))
    assert wald.ci_high == pytest.approx(upper + stats.t.ppf(0.975, 16) * sd * np.sqrt(1 / 17 + Z**2 / 32))
    reach = Z * sd * np.sqrt(1 / 17 + (np.sqrt(16 / stats.chi2.ppf([0.975, 0.025], 16)) - 1) ** 2)
    assert [mover.ci_low, mover.ci_high] == pytest.approx(upper + reach * [-1, 1])
    assert robust.ci_low < mover.ci_low < mover.ci_high < robust.ci_high


def test_naming_the_raters_sets_the_sign_and_proportion_the_multiple():
    result = FLOW.agree.bland_altman("mini_wright", "wright", proportion=0.8)
    expected = -DIFFERENCE.mean() + stats.norm.ppf([0.5, 0.1, 0.9]) * DIFFERENCE.std(ddof=1)
    assert result.estimate.tolist() == pytest.approx(expected)


def test_proportional_bias_is_the_regression_of_difference_on_mean():
    line, row = stats.linregress(FLOW.mean(axis=1), DIFFERENCE), FLOW.agree.bland_altman().iloc[0]
    assert [row.slope, row.intercept, row.slope_p_value] == pytest.approx([line.slope, line.intercept, line.pvalue])


@pytest.mark.parametrize("kept", [1, 0.5])
def test_replicates_follow_bland_and_altman_1999(kept):
    df = replicated(15, kept)
    cells = df.groupby(["rater", "subject"]).rating.agg(["mean", "var", "size"])
    means = cells["mean"][0] - cells["mean"][1]
    variance = means.var()
    for _, own in cells.groupby("rater"):
        within = (own["var"] * (own["size"] - 1)).sum() / (own["size"] - 1).sum()
        variance += (1 - (1 / own["size"]).mean()) * within
    result = described(df).bland_altman()
    assert result.estimate.tolist() == pytest.approx(means.mean() + np.array([0, -Z, Z]) * np.sqrt(variance))
    assert "single readings" in result.note[0]


@pytest.mark.parametrize("kept", [1, 0.5])
def test_intervals_cover_with_replicates(kept):
    ratings = described(replicated(25, kept, runs=1500))
    result, widened = ratings.bland_altman(ci="mover"), ratings.bland_altman()
    assert (widened.ci_low <= result.ci_low + 1e-12).all()
    assert (widened.ci_high >= result.ci_high - 1e-12).all()
    result["truth"] = np.tile(1 + np.array([0, -Z, Z]) * np.sqrt(7), 1500)
    assert result.eval("ci_low < truth < ci_high").groupby(result.coefficient).mean().between(0.935, 0.975).all()


@pytest.mark.parametrize("limits", ["normal", "nonparametric"])
def test_ratios_are_limits_of_logarithms(limits):
    ratios, logs = FLOW.agree.bland_altman(ratio=True, limits=limits), np.log(FLOW).agree.bland_altman(limits=limits)
    columns = ["estimate", "ci_low", "ci_high"]
    pd.testing.assert_frame_equal(ratios[columns], np.exp(logs[columns]))
    pd.testing.assert_frame_equal(ratios[["p_value", "slope"]], logs[["p_value", "slope"]])
    assert set(ratios.weighting) == {"ratio"}


@pytest.mark.parametrize("n", [10, 150, 3000])
def test_nonparametric_limits_are_quantiles_between_order_statistics(n):
    df = pd.DataFrame(np.random.default_rng(n).exponential(size=(n, 2)))
    ordered, p = np.r_[-np.inf, np.sort(df[0] - df[1]), np.inf], np.array([0.5, 0.025, 0.975])
    result = df.agree.bland_altman(limits="nonparametric")
    assert result.estimate.tolist() == pytest.approx(np.quantile(ordered[1:-1], p))
    assert result.ci_low.tolist() == ordered[stats.binom.ppf(0.025, n, p).astype(int)].tolist()
    assert result.ci_high.tolist() == ordered[stats.binom.ppf(0.975, n, p).astype(int) + 1].tolist()
    assert result.note.str.contains("too few").tolist() == np.isinf(result.ci_high - result.ci_low).tolist()


def test_equal_differences_have_no_test_and_one_subject_no_limits():
    result = pd.DataFrame({"a": [0.3, 0.4, 0.8], "b": [0.2, 0.3, 0.7]}).agree.bland_altman()
    assert result.estimate.tolist() == pytest.approx([0.1] * 3)
    assert result[["p_value", "slope_p_value"]].isna().all(axis=None)
    assert "do not vary" in result.note[0]
    alone = pd.DataFrame({"a": [2.5], "b": [2.0]}).agree.bland_altman()
    assert (alone.estimate[0], alone.note[1]) == (0.5, "limits need at least two subjects")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: (FLOW - 500).agree.bland_altman(ratio=True), "above zero"),
        (lambda: FLOW.agree.bland_altman(proportion=95), "between 0 and 1"),
        (lambda: FLOW.agree.bland_altman(limits="exact"), "nonparametric"),
        (lambda: described(replicated(5, 1)).bland_altman(limits="nonparametric"), "more than once"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(AgreementError, match=message):
        call()
