"""What every method for ordered or measured ratings shares: layouts, groups, weights, clusters and comparisons."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

PAIRWISE = {
    **{name: (name, {}) for name in ("goodman_kruskal_gamma", "kendall_tau", "spearman", "pearson", "lin_ccc")},
    "limits": ("bland_altman", {}),
    "ratio limits": ("bland_altman", {"ratio": True}),
    "quantile limits": ("bland_altman", {"limits": "nonparametric", "proportion": 0.5}),
}
METHODS = PAIRWISE | {name: (name, {"missing": "available"}) for name in ("kendall_w", "icc", "measurement_error")}
NUMBERS = ["estimate", "std_error", "ci_low", "ci_high", "p_value", "n_subjects"]

every_method = pytest.mark.parametrize("method", METHODS)
both_scales = pytest.mark.parametrize("likert", [False, True])


def simulated(n, likert=False, raters="ab", gaps=0.0, seed=0):
    rng = np.random.default_rng(seed)
    scores = 1.5 * rng.normal(size=(n, 1)) + rng.normal(size=(n, len(raters)))
    values = np.digitize(scores, [-2, -0.7, 0.7, 2]) + 1 if likert else scores + 20
    return pd.DataFrame(values, columns=list(raters)).mask(rng.random(values.shape) < gaps)


def run(method, ratings, *raters, **options):
    name, keywords = METHODS[method]
    return getattr(ratings, name)(*raters, **keywords, **options)


def assert_same(left, right, columns=NUMBERS, rtol=1e-6):
    assert left.estimate.notna().any()
    np.testing.assert_allclose(left[columns], right[columns], rtol=rtol, atol=1e-12)


@every_method
@both_scales
@pytest.mark.parametrize("n", [60, 1500])
def test_groups_are_as_if_alone_even_beside_a_degenerate_one(method, likert, n):
    df = simulated(n, likert).assign(site=np.arange(n) % 3)
    df = pd.concat([df, pd.DataFrame({"a": [3, 3, 3, 2], "b": [3, 3, 3, None], "site": [-1, -1, -1, -2]})])
    alone = [run(method, rows.agree(raters=["a", "b"])) for _, rows in df.groupby("site")]
    assert_same(run(method, df.agree(by="site")), pd.concat(alone))


@every_method
@both_scales
def test_frequencies_are_repeated_rows(method, likert):
    df = simulated(40, likert).assign(n=np.arange(40) % 4)
    repeated = df.loc[df.index.repeat(df.n), ["a", "b"]].reset_index(drop=True)
    assert_same(run(method, df.agree(frequency="n")), run(method, repeated.agree))


@every_method
def test_a_crosstab_is_its_subjects(method):
    df = simulated(600, likert=True)
    assert_same(run(method, pd.crosstab(df.a, df.b).agree.from_crosstab()), run(method, df.agree))


@every_method
@both_scales
@pytest.mark.parametrize("gaps", [0, 0.2, 0.7])
def test_long_is_wide(method, likert, gaps):
    df = simulated(80, likert, "abcd", gaps).rename_axis("subject")
    long = df.reset_index().melt("subject", var_name="rater", value_name="rating").dropna()
    assert_same(run(method, long.sample(frac=1, random_state=0).agree), run(method, df.agree))


@pytest.mark.parametrize("method", PAIRWISE)
@both_scales
@pytest.mark.parametrize("n", [50, 5000])
def test_all_pairs_are_each_pair_on_the_subjects_it_shares(method, likert, n):
    df = simulated(n, likert, "abc", gaps=0.1)
    alone = [run(method, df[list(pair)].dropna().agree) for pair in combinations("abc", 2)]
    assert_same(run(method, df.agree), pd.concat(alone))
    assert_same(run(method, df.agree, "a", "c"), alone[1])


@every_method
@both_scales
def test_copies_in_a_cluster_change_no_estimate_and_add_no_precision(method, likert):
    df = simulated(150, likert, "abc")
    copies = pd.concat([df.assign(patient=df.index)] * 4, ignore_index=True)
    once, naive = run(method, df.agree), run(method, copies.agree(raters=list(df)))
    clustered = run(method, copies.agree(cluster="patient"))
    assert_same(clustered, naive, ["estimate", "n_subjects"])
    assert (clustered.p_value >= naive.p_value).eq(naive.p_value.notna()).all()
    widths = [(each.ci_high - each.ci_low).sum() for each in (clustered, once)]
    assert widths[0] == pytest.approx(widths[1], rel=0.3)


@every_method
@pytest.mark.parametrize("clustered", [False, True])
def test_the_bootstrap_agrees_with_the_standard_error(method, clustered):
    df = simulated(200, raters="abc" if method == "kendall_w" else "ab")
    ratings = pd.concat([df.assign(patient=df.index)] * 2).agree(cluster="patient") if clustered else df.agree()
    formula, resampled = run(method, ratings), run(method, ratings, ci="bootstrap", n_resamples=500)
    assert_same(resampled, formula, ["estimate"])
    assert_same(resampled, formula, ["std_error"], rtol=0.35 if method == "quantile limits" else 0.2)
    assert resampled.eval("ci_low < estimate < ci_high").all()


@every_method
@both_scales
def test_compare_is_paired_and_agrees_with_the_bootstrap(method, likert):
    df, (name, keywords) = simulated(200, likert, "abc"), METHODS[method]
    first, second = (run(method, df[list(pair)].agree).estimate for pair in ("ab", "ac"))
    result = df.agree.compare(name, ["a", "b"], ["a", "c"], **keywords)
    np.testing.assert_allclose(result.estimate, first - second, atol=1e-12)
    if method != "quantile limits":
        resampled = df.agree.compare(name, ["a", "b"], ["a", "c"], ci="bootstrap", n_resamples=400, **keywords)
        assert_same(result, resampled, ["std_error"], rtol=0.2)


@pytest.mark.parametrize("method", [name for name in METHODS if name != "ratio limits"])
@pytest.mark.parametrize("n", [30, 3000])
@pytest.mark.parametrize(
    "recode",
    [
        lambda df: df + 1e12,
        lambda df: df + 10**15,
        lambda df: (df - 128).astype("int8"),
        lambda df: df.astype("uint8"),
        lambda df: df.astype("float32") + 0.5,
        lambda df: df.astype("Int16"),
    ],
)
def test_offsets_and_narrow_types_change_nothing(method, n, recode):
    df = ((simulated(n) - 20) * 40 + 128).round().clip(0, 255).astype(int)
    assert_same(run(method, recode(df).agree(raters=["a", "b"])), run(method, df.agree(raters=["a", "b"])))


@pytest.mark.parametrize("method", ["goodman_kruskal_gamma", "kendall_tau", "spearman", "kendall_w"])
@pytest.mark.parametrize("n_clusters", [0, 15])
def test_rank_intervals_cover_and_tests_keep_their_size(method, n_clusters):
    rng, runs, n = np.random.default_rng(0), 800, 45
    site = np.arange(n) % (n_clusters or n)
    scores = rng.normal(size=(runs, n, 3)) + rng.normal(size=(runs, n, 3))[:, site]
    unrelated = pd.DataFrame(scores[..., :2].reshape(-1, 2), columns=["a", "b"])
    related = unrelated + 3 * scores[..., 2].reshape(-1, 1)
    keys = {"run": np.arange(runs).repeat(n), "site": np.tile(site, runs)}
    null, result = (
        run(method, each.assign(**keys).agree(raters=["a", "b"], by="run", cluster="site" if n_clusters else None))
        for each in (unrelated, related)
    )
    rho = 6 / np.pi * np.arcsin(0.9 / 2)
    truth = {"spearman": rho, "kendall_w": (1 + rho) / 2}.get(method, 2 / np.pi * np.arcsin(0.9))
    assert (result.ci_low.le(truth) & result.ci_high.ge(truth)).mean() > 0.93
    assert (null.p_value < 0.05).mean() < 0.07
