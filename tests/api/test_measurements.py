import numpy as np
import pandas as pd
import pingouin
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from pandas_agreement import AgreementError, AgreementWarning, datasets

NUMBERS = ["estimate", "std_error", "ci_low", "ci_high", "p_value"]


def simulated(n=20, k=3, seed=0):
    rng = np.random.default_rng(seed)
    values = 1.5 * rng.normal(size=(n, 1)) + 0.5 * rng.normal(size=k) + rng.normal(size=(n, k))
    return pd.DataFrame(values, columns=list("abcdefgh")[:k])


def long(wide):
    return wide.rename_axis("subject").reset_index().melt("subject", var_name="rater", value_name="rating").dropna()


def replicated(n=12, k=3, m=3, seed=1):
    rng = np.random.default_rng(seed)
    values = 2 * rng.normal(size=(n, 1, 1)) + rng.normal(size=(k, 1)) + rng.normal(size=(n, k, 1))
    values = values + rng.normal(size=(n, k, m))
    keys = dict(zip(["subject", "rater", "turn"], np.indices(values.shape).reshape(3, -1), strict=True))
    return values, pd.DataFrame({**keys, "rating": values.ravel()})


def test_shrout_and_fleiss_table():
    result = datasets.load("shrout_fleiss").agree.icc().set_index("shrout_fleiss")
    published = {"1,1": 0.17, "2,1": 0.29, "3,1": 0.71, "1,k": 0.44, "2,k": 0.62, "3,k": 0.91}
    assert result.estimate.round(2).to_dict() == {f"ICC({form})": value for form, value in published.items()}
    assert set(result.ci_method) == {"f"}


@pytest.mark.parametrize(("n", "k"), [(8, 2), (20, 3), (60, 7)])
def test_matches_pingouin_unrounded(n, k, monkeypatch):
    monkeypatch.setitem(pingouin.options, "round.column.CI95", None)
    wide = simulated(n, k, seed=n)
    peer = pingouin.intraclass_corr(long(wide), "subject", "rater", "rating")
    expected = np.c_[peer[["ICC", "F", "df1", "df2", "pval"]], peer.CI95.tolist()]
    for df in wide, long(wide):
        ours = df.agree.icc()[["estimate", "statistic", "df1", "df2", "p_value", "ci_low", "ci_high"]]
        assert_allclose(ours, expected, rtol=1e-8)


@pytest.mark.parametrize("form", ["A,1", "2,1", "ICC(A,1)", "icc(2, 1)"])
def test_a_form_goes_by_either_name(form):
    assert simulated().agree.icc(form).coefficient.tolist() == ["ICC(A,1)"]


@given(st.integers(0, 99), st.sampled_from([1e-100, 1e-9, -3, 1e100]), st.sampled_from([0, 1e9]))
def test_unit_origin_and_order_do_not_matter(seed, unit, origin):
    df = (simulated(seed=seed) * 8).round() / 8
    moved = (df.iloc[::-1, ::-1] + origin) * unit
    assert_allclose(moved.agree(raters=list(df)).icc()[NUMBERS], df.agree.icc()[NUMBERS], atol=1e-5)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=6))
def test_no_result_is_above_one_or_unexplained(rows):
    ratings = pd.DataFrame(rows, columns=["a", "b"]).agree(raters=["a", "b"])
    for ci in "f", "mls", "robust":
        result = ratings.icc(ci=ci)
        defined = result[result.estimate.notna()]
        assert ((defined.ci_low <= defined.estimate) & (defined.estimate <= defined.ci_high)).all()
        assert (defined.ci_high <= 1).all()
        assert (result.note[result.estimate.isna()] != "").all()


def test_degenerate_ratings():
    def icc(**columns):
        return pd.DataFrame(columns).agree(raters=list(columns)).icc().set_index("coefficient")

    assert icc(a=[0.1] * 7, b=[0.1] * 7, c=[0.1] * 7).estimate.isna().all()
    assert (icc(a=[0.1, 0.7, 0.3], b=[0.1, 0.7, 0.3], c=[0.1, 0.7, 0.3]).estimate == 1).all()
    assert icc(a=[1.1, 2.3, 3.7], b=[3.1, 4.3, 5.7]).estimate["ICC(C,1)"] == 1
    assert np.isnan(icc(a=[0.1] * 3, b=[0.7] * 3).estimate["ICC(C,1)"])
    assert np.isnan(icc(a=[1, 5, 2, 4, 3], b=[5, 1, 4, 3, 3]).estimate["ICC(A,k)"])
    assert "two subjects" in icc(a=[1], b=[2]).note["ICC(A,1)"]


@pytest.mark.parametrize("method", ["icc", "variance_components", "measurement_error"])
@pytest.mark.parametrize("gaps", [0, 0.15])
def test_groups_with_their_own_raters_are_as_if_alone(method, gaps):
    parts = [long(simulated(15, 3)), long(simulated(9, 4, seed=1).iloc[:, 2:] * 100 + 1e4)]
    parts = [part.sample(frac=1 - gaps, random_state=0) for part in parts]
    df = pd.concat([part.assign(site=site) for site, part in enumerate(parts)])
    together = getattr(df.agree(by="site"), method)(missing="available", ci="robust")
    alone = pd.concat([getattr(part.agree, method)(missing="available", ci="robust") for part in parts])
    assert_allclose(together[NUMBERS], alone[NUMBERS], rtol=1e-5, atol=1e-9)


@pytest.mark.parametrize("gaps", [False, True])
def test_frequencies_are_repeated_rows(gaps):
    df = simulated(10).mask(gaps & np.eye(10, 3, dtype=bool))
    times = np.arange(10) % 3 + 1
    weighted = df.assign(times=times).agree(frequency="times").icc(missing="available", ci="robust")
    repeated = df.loc[df.index.repeat(times)].reset_index(drop=True).agree.icc(missing="available", ci="robust")
    assert_allclose(weighted[NUMBERS], repeated[NUMBERS], rtol=1e-6)


def test_sums_over_many_blocks_match_the_covariance_matrix():
    df = simulated(120_000)
    covariance, k = df.cov().to_numpy(), 3
    result = df.agree.icc("C,1", ci="robust")
    assert_allclose(result.estimate, (covariance.sum() - covariance.trace()) / (k - 1) / covariance.trace())
    assert df.mul(0).agree(raters=list(df)).icc(ci="robust").estimate.isna().all()


def test_one_way_needs_no_common_raters():
    wide = (simulated(30).round().clip(-2, 2) + 3).astype(int)
    expected = wide.agree.icc().iloc[[0, 3]][NUMBERS]
    crowd = long(wide).assign(rater=np.arange(90))
    counts = pd.crosstab(crowd.subject, crowd.rating).agree.from_counts()
    assert_allclose(counts.icc()[NUMBERS], expected)
    assert_allclose(crowd.agree.icc("1,1")[NUMBERS], expected[:1])
    assert "share too few" in crowd.agree.icc("A,1", missing="available").note[0]
    with pytest.raises(AgreementError, match="counts"):
        counts.icc("A,1")


def test_gaps_go_to_interval_alpha():
    df = datasets.load("krippendorff")
    with pytest.warns(AgreementWarning, match="missing"):
        result = df.agree.icc(ci="f")
    assert (result.coefficient.item(), round(result.estimate.item(), 3)) == ("krippendorff_alpha", 0.849)
    assert_allclose(df.agree.icc(missing="drop").estimate, df.dropna().agree.icc().estimate)


def test_replicates_give_results_for_a_single_reading():
    y, df = replicated()
    (n, k, m), cell = y.shape, y.mean(2)
    repeat = y.var(2, ddof=1).mean()
    residual = ((cell - cell.mean(0) - cell.mean(1)[:, None] + cell.mean()) ** 2).sum() / (n - 1) / (k - 1)
    subject, rater = cell.mean(1).var(ddof=1) - residual / k, cell.mean(0).var(ddof=1) - residual / n
    interaction = residual - repeat / m
    ratings, error = df.agree(replicate="turn"), interaction + repeat
    assert_allclose(ratings.variance_components().estimate, [subject, rater, interaction, repeat])
    assert_allclose(ratings.icc().estimate[1:3], [subject / (subject + rater + error), subject / (subject + error)])
    change = 2 * stats.norm.ppf(0.975) ** 2
    variances = [rater + error, error, change * (rater + error), repeat, change * repeat]
    assert_allclose(ratings.measurement_error().estimate, np.sqrt(variances))


@pytest.mark.parametrize("kept", [1.0, 0.8])
def test_unequal_replicates_recover_the_simulated_variances(kept):
    _, df = replicated(n=4000)
    rng = np.random.default_rng(0)
    df = df[((df.turn == 0) | (rng.random(len(df)) < 0.4)) & (rng.random(len(df) // 3) < kept).repeat(3)]
    result = df.agree(replicate="turn").variance_components().set_index("component")
    assert_allclose(result.estimate[["subject", "interaction", "residual"]], [4, 1, 1], rtol=0.08)


def test_sem_has_the_chi_square_interval():
    df = simulated(k=2)
    sem = (df.a - df.b).std() / np.sqrt(2)
    result = df.agree.measurement_error().iloc[1][["estimate", "ci_low", "ci_high"]]
    assert_allclose(result.astype(float), sem * np.sqrt([1, *(19 / stats.chi2.ppf([0.975, 0.025], 19))]))


@pytest.mark.parametrize("method", ["icc", "variance_components", "measurement_error"])
def test_clustered_standard_error_is_the_jackknifes(method):
    df = replicated(n=400, m=2)[1].eval("site = subject // 2")
    result = getattr(df.agree(replicate="turn", cluster="site"), method)()
    stacked = pd.concat([df[df.site != site].assign(without=site) for site in range(200)])
    left_out = getattr(stacked.agree(replicate="turn", by="without"), method)().estimate.to_numpy().reshape(200, -1)
    assert_allclose(result.std_error, left_out.std(0) * np.sqrt(199), rtol=0.04)


@pytest.mark.parametrize("gaps", [False, True])
def test_copies_within_clusters_add_no_precision(gaps):
    df = simulated(40).mask(gaps & np.eye(40, 3, dtype=bool))
    copies = pd.concat([df.assign(patient=df.index)] * 5, ignore_index=True)
    naive = copies.drop(columns="patient").agree.icc("C,1", missing="available")
    result = copies.agree(cluster="patient").icc("C,1", missing="available")
    assert_allclose(result.estimate, naive.estimate)
    assert result.p_value[0] > naive.p_value[0]
    limits = ["ci_low", "ci_high"]
    assert_allclose(result[limits], df.agree.icc("C,1", missing="available")[limits], atol=0.03)


@pytest.mark.parametrize("gaps", [False, True])
def test_bootstrap_agrees_with_the_exact_interval(gaps):
    ratings = simulated(200).mask(gaps & np.eye(200, 3, dtype=bool)).agree()
    exact, resampled = (ratings.icc("C,1", missing="available", ci=ci, n_resamples=300) for ci in ("f", "bootstrap"))
    assert_allclose(resampled[["ci_low", "ci_high"]], exact[["ci_low", "ci_high"]], atol=0.025)


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval"])
def test_intra_rater_is_agreement_among_a_raters_own_readings(level):
    df = replicated(n=40)[1].assign(site=lambda df: df.subject % 2, rating=lambda df: df.rating.round())
    df = df.drop(index=[0, 1, 40])
    result = df.agree(replicate="turn", by="site", level=level).intra_rater().set_index(["site", "rater"])
    assert result.n_dropped.tolist() == [1, 0, 0, 0, 0, 0]
    for key, own in df.drop(index=2).groupby(["site", "rater"]):
        turns = own.agree(subject="subject", rater="turn", rating="rating", level=level)
        measured = level == "interval"
        expected = turns.icc("1,1", missing="available", ci="mls") if measured else turns.krippendorff_alpha()
        assert_allclose(result.loc[key, NUMBERS].astype(float), expected[NUMBERS].iloc[0], rtol=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda df: df.agree.icc("B,1"), "form"),
        (lambda df: df.agree.intra_rater(), "replicate"),
        (lambda df: df.agree.measurement_error(proportion=95), "proportion"),
        (lambda df: df.agree.variance_components(missing="alpha"), "missing"),
        (lambda df: df.gt(0).map(lambda x: "high" if x else "low").agree.icc(), "order"),
        (lambda df: df.mask(np.eye(20, 3, dtype=bool)).agree.icc(missing="raise"), "3 ratings are missing"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(AgreementError, match=message):
        call(simulated())
