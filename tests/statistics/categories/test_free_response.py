import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from pandas_agreement import AgreementError

NUMBERS = ["estimate", "std_error", "ci_low", "ci_high"]


def counted(b, c, d, neither=0):
    return pd.DataFrame({"A": [1, 0, 1, 0], "B": [0, 1, 1, 0], "n": [b, c, d, neither]}).agree(frequency="n")


def lesions(seed, n_patients=30):
    rng = np.random.default_rng(seed)
    patient = np.repeat(np.arange(n_patients), rng.integers(1, 6, n_patients))
    seen = rng.random((len(patient), 2)) < rng.beta(2, 1, n_patients)[patient, None]
    return pd.DataFrame({"patient": patient, "A": seen[:, 0], "B": seen[:, 1]})


@pytest.mark.parametrize(
    ("ci", "limits"),
    [
        ("auto", [0.6824313719570119, 0.8554272976636883]),
        ("clopper-pearson", [0.6763404981474024, 0.8615727760441623]),
        ("logit", [0.681489056788495, 0.8559222800970325]),
    ],
)
def test_intervals_match_statsmodels(ci, limits):
    row = counted(14, 9, 41).free_response_kappa(ci=ci).iloc[0]
    assert_allclose([row.estimate, row.ci_low, row.ci_high], [82 / 105, *limits])
    assert (row.b, row.c, row.d, row.n_subjects) == (14, 9, 41, 64)


@pytest.mark.parametrize(("cells", "kappa"), [((4, 3, 0), 0), ((0, 0, 7), 1)])
def test_only_the_logit_interval_fails_at_the_ends(cells, kappa):
    logit = counted(*cells).free_response_kappa(ci="logit").iloc[0]
    assert_allclose([logit.estimate, logit.ci_low, logit.ci_high], [kappa, np.nan, np.nan])
    assert "logit" in logit.note
    p = np.array(stats.binomtest(cells[2], 7).proportion_ci())
    assert_allclose(
        counted(*cells).free_response_kappa(ci="clopper-pearson").loc[0, NUMBERS[2:]].tolist(), 2 * p / (1 + p)
    )


def test_every_layout_gives_the_same_result():
    flags = lesions(0)[["A", "B"]]
    expected = flags.agree.free_response_kappa()
    listed = flags.stack().rename_axis(["lesion", "reader"]).rename("seen").reset_index()
    table = pd.crosstab(flags.A, flags.B).astype(float).set_axis(["no", "yes"]).set_axis(["no", "yes"], axis=1)
    table.loc["no", "no"] = np.nan
    results = [
        flags.astype(float).where(flags).agree.free_response_kappa(),
        flags.astype("boolean").where(flags).agree.free_response_kappa(),
        flags.map({True: "mass", False: None}.get).agree.free_response_kappa(positive="mass"),
        (flags * [4, 5] + ~flags * 2).agree.free_response_kappa(positive=[4, 5]),
        listed.agree(subject="lesion", rater="reader", rating="seen").free_response_kappa(),
        listed[listed.seen].drop(columns="seen").agree(subject="lesion", rater="reader").free_response_kappa("A", "B"),
        table.agree.from_crosstab().free_response_kappa(),
    ]
    for result in results:
        assert_allclose(result[[*NUMBERS, *"bcd"]], expected[[*NUMBERS, *"bcd"]])


@given(st.integers(0, 999))
def test_pooled_kappa_is_the_mean_of_patients_weighted_by_positive_ratings(seed):
    df = lesions(seed)
    each = df.agree(by="patient").free_response_kappa().dropna(subset="estimate")
    pooled = df.agree(raters=["A", "B"]).free_response_kappa().estimate[0]
    assert np.average(each.estimate, weights=each.b + each.c + 2 * each.d) == pytest.approx(pooled)


def test_patients_without_findings_change_nothing():
    df = lesions(1)
    healthy = pd.DataFrame({"patient": np.arange(100, 600), "A": False, "B": False})
    few, many = (each.agree(cluster="patient").free_response_kappa() for each in (df, pd.concat([df, healthy])))
    assert few.ci_method[0] == "bootstrap"
    assert_allclose(many[[*NUMBERS, "n_subjects"]], few[[*NUMBERS, "n_subjects"]])


def test_the_bootstrap_resamples_whole_patients():
    df = lesions(2, 60).query("A or B")
    sums = (
        df.assign(both=2 * (df.A & df.B), calls=df.A * 1 + df.B).groupby("patient")[["both", "calls"]].sum().to_numpy()
    )
    drawn = sums[np.random.default_rng(0).integers(len(sums), size=(4000, len(sums)))].sum(1)
    row = df.agree(cluster="patient").free_response_kappa(ci="percentile").iloc[0]
    assert_allclose([row.ci_low, row.ci_high], np.quantile(drawn[:, 0] / drawn[:, 1], [0.025, 0.975]), atol=0.01)


def test_perfect_agreement_in_clusters_keeps_an_interval():
    df = lesions(3).assign(site=lambda df: df.patient % 2)
    df["B"] = df.B.where(df.site == 0, df.A)
    result = df.agree(by="site", cluster="patient").free_response_kappa()
    assert result.ci_method.tolist() == ["bootstrap", "agresti-coull"]
    assert result.ci_low[1] < result.estimate[1] == 1


def test_cohens_kappa_rises_to_it():
    cohen = [counted(14, 9, 41, 10**power).cohen_kappa().estimate[0] for power in range(1, 10)]
    assert (np.diff(cohen) > 0).all()
    assert cohen[-1] == pytest.approx(counted(14, 9, 41).free_response_kappa().estimate[0], abs=1e-7)


def test_exact_coverage_of_the_logit_interval():
    kappa, d = 0.3, np.arange(21)
    df = pd.DataFrame({"sample": np.tile(d, 2), "A": 1, "B": np.repeat([1, 0], 21), "n": np.r_[d, 20 - d]})
    result = df.agree(by="sample", frequency="n").free_response_kappa(ci="logit")
    chance = stats.binom.pmf(d, 20, kappa / (2 - kappa))
    assert chance @ ((result.ci_low <= kappa) & (kappa <= result.ci_high)) == pytest.approx(0.931, abs=5e-4)
    assert chance @ result.ci_low.isna() == pytest.approx(0.021, abs=5e-4)


def test_all_pairs_of_readers():
    df = pd.DataFrame({"lesion": [1, 1, 2, 2, 2, 3, 4], "reader": list("ABABCAC")})
    result = df.agree(subject="lesion", rater="reader").free_response_kappa()
    assert result[list("bcd")].to_numpy().tolist() == [[1, 0, 2], [2, 1, 1], [1, 1, 1]]


def test_no_findings_is_undefined():
    row = pd.DataFrame({"A": [False] * 3, "B": [False] * 3}).agree.free_response_kappa(positive=True).iloc[0]
    assert np.isnan(row.estimate)
    assert "neither reader" in row.note


@pytest.mark.parametrize("labels", [["benign", "malignant"], [1, 2], [0, 1, 2], ["no"]])
def test_the_positive_rating_is_not_guessed(labels):
    df = pd.DataFrame({"A": labels, "B": labels[::-1]})
    with pytest.raises(AgreementError, match="positive="):
        df.agree.free_response_kappa()
    with pytest.raises(AgreementError, match="Unknown positive rating"):
        df.agree.free_response_kappa(positive="lesion")


def test_only_the_negative_cell_may_be_unknown():
    table = pd.DataFrame([[np.nan, 9], [14, 41]], ["no", "yes"], ["no", "yes"])
    with pytest.raises(AgreementError, match="both-negative"):
        table.agree.from_crosstab().free_response_kappa(positive="no")
