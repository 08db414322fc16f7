"""The bootstrap and clusters."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pandas_agreement import datasets
from pandas_agreement.inference.urn import Urn
from pandas_agreement.statistics.kappa.chance_corrected import ChanceCorrected

METHODS = ["percent_agreement", "cohen_kappa", "scott_pi", "fleiss_kappa", "conger_kappa", "light_kappa", "gwet_ac1"]
METHODS += ["brennan_prediger", "krippendorff_alpha", "specific_agreement", "category_kappa", "rogot_goldberg"]


def simulated(n, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(np.digitize(rng.normal(size=(n, 1)) + 0.7 * rng.normal(size=(n, 3)), [-0.5, 0.8]))


def fleiss(ratings):
    shares = np.bincount(ratings.ravel()) / ratings.size
    return 1 - (ratings != np.roll(ratings, 1, axis=1)).mean() / (1 - shares @ shares)


@pytest.mark.parametrize(("ci", "peer"), [("bootstrap", "BCa"), ("percentile", "percentile")])
def test_limits_match_scipys_bootstrap(ci, peer):
    df = simulated(40)
    ratings, rows, rng = df.to_numpy(), [np.arange(40)], np.random.default_rng(0)
    theirs = stats.bootstrap(rows, lambda some: fleiss(ratings[some]), method=peer, vectorized=False, random_state=rng)
    ours = df.agree.fleiss_kappa(ci=ci, n_resamples=20_000).iloc[0]
    assert [ours.ci_low, ours.ci_high] == pytest.approx(list(theirs.confidence_interval), abs=0.01)
    assert ours.std_error == pytest.approx(theirs.standard_error, rel=0.03)


def test_the_same_call_gives_the_same_result_and_rng_changes_it():
    first, again, other = (
        datasets.load("diagnoses").agree.fleiss_kappa(ci="bootstrap", rng=rng).ci_low.item() for rng in (None, None, 7)
    )
    assert first == again != other


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("ci", ["auto", "bootstrap"])
def test_copies_in_a_cluster_add_no_precision(method, ci):
    df = simulated(120)
    copies = pd.concat([df.assign(patient=df.index)] * 4, ignore_index=True)
    once, naive = getattr(df.agree, method)(), getattr(copies.agree(raters=list(df)), method)()
    clustered = getattr(copies.agree(cluster="patient"), method)(ci=ci, n_resamples=600)
    assert clustered.estimate.tolist() == pytest.approx(naive.estimate.tolist())
    assert clustered.std_error.tolist() == pytest.approx(once.std_error.tolist(), rel=0.01 if ci == "auto" else 0.15)
    assert (clustered.ci_high - clustered.ci_low > 1.5 * (naive.ci_high - naive.ci_low)).all()
    assert not (clustered.p_value < naive.p_value).any()


def test_the_clustered_standard_error_is_close_to_the_jackknifes():
    df, patient = simulated(400), np.random.default_rng(0).integers(80, size=400)
    df.loc[patient < 20, 2] = 0
    left_out = [fleiss(df[patient != each].to_numpy()) for each in np.unique(patient)]
    result = df.assign(patient=patient).agree(cluster="patient").fleiss_kappa()
    assert result.std_error.item() == pytest.approx(np.std(left_out) * np.sqrt(len(left_out) - 1), rel=0.02)


def test_one_cluster_gives_no_interval():
    result = simulated(20).assign(patient=1).agree(cluster="patient").fleiss_kappa().iloc[0]
    assert np.isfinite(result.estimate)
    assert np.isnan([result.ci_low, result.p_value]).all()
    assert "two clusters" in result.note


@pytest.mark.parametrize("method", ["percent_agreement", "fleiss_kappa", "conger_kappa", "gwet_ac1", "cohen_kappa"])
@pytest.mark.parametrize("weights", [None, "linear", "quadratic"])
def test_the_matrix_shortcut_gives_the_resamples_that_refitting_does(method, weights, monkeypatch):
    df = simulated(90).mask(np.random.default_rng(1).random((90, 3)) < 0.15) * (1.1 if weights == "quadratic" else 1)
    options = {"missing": "available"} if method in ("fleiss_kappa", "conger_kappa") else {}

    def resampled():
        ratings = df.assign(site=df.index % 2).agree(by="site")
        return getattr(ratings, method)(weights=weights, ci="bootstrap", n_resamples=50, **options)

    quick = resampled()
    monkeypatch.setattr(ChanceCorrected, "reweighting", lambda self: None)
    pd.testing.assert_frame_equal(quick, resampled(), rtol=1e-9)


@pytest.mark.parametrize("n", [3, 700])
@pytest.mark.parametrize("weight", [None, 2.0, 50.0])
def test_the_urn_draws_each_group_its_own_size_in_proportion_to_weight(n, weight):
    group = np.arange(2 * n) % 2
    weights = None if weight is None else np.where(np.arange(2 * n) < 2, 3 * weight, weight)
    expected = np.ones(2 * n) if weights is None else weights
    counts = Urn(group, weights)(2000, np.random.default_rng(0))
    assert (counts[:, group == 0].sum(1) == expected[group == 0].sum()).all()
    np.testing.assert_allclose(counts.mean(0), expected, rtol=0.1)


@pytest.mark.parametrize("n", range(18, 34))
def test_clusters_of_one_subject_do_not_narrow_the_limits_of_a_median(n):
    df = pd.DataFrame(np.random.default_rng(n).normal(size=(n, 2)), columns=["a", "b"])
    alone = df.agree.bland_altman(limits="nonparametric").iloc[0]
    clustered = df.assign(patient=range(n)).agree(cluster="patient").bland_altman(limits="nonparametric").iloc[0]
    assert clustered.ci_low <= alone.ci_low
    assert clustered.ci_high >= alone.ci_high


@pytest.mark.parametrize("seed", range(6))
def test_rounding_error_in_the_terms_does_not_make_results_depend_on_the_order_of_rows(seed):
    rng = np.random.default_rng(seed)
    df = pd.DataFrame(rng.integers(3, size=(23, 2)), columns=["model", "a"]).assign(b=1, patient=np.arange(23) // 3)

    def results(rows):
        kappa = rows.agree(cluster="patient").cohen_kappa("a", "b")
        return pd.concat([kappa, rows.drop(columns="patient").agree.versus("model")])[["ci_low", "ci_high"]]

    for turn in range(5):
        np.testing.assert_allclose(results(df.sample(frac=1, random_state=turn)), results(df), atol=1e-6)
