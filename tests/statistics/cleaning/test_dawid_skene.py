import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pandas_agreement import AgreementError, AgreementWarning
from pandas_agreement.limits import Limit
from pandas_agreement.statistics.cleaning import dawid_skene

SKILL = [0.9, 0.8, 0.3, 0.2, 0.1, 0.0]


def crowd(seed, n=150):
    """Simulated raters who copy the true label with their own probability, and otherwise guess."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(3, n, p=[0.5, 0.3, 0.2])
    item, rater = np.arange(n).repeat(5), rng.random((n, 6)).argsort()[:, :5].ravel()
    rating = np.where(rng.random(5 * n) < np.take(SKILL, rater), truth[item], rng.integers(3, size=5 * n))
    return pd.DataFrame({"item": item, "rater": rater, "rating": rating}), truth


def slow_posterior(df, iterations, smoothing):
    """Equations 2.3 to 2.5 of the paper, on dense subjects × raters × labels counts."""
    n = np.zeros((df["item"].max() + 1, 6, 3))
    np.add.at(n, (df["item"], df.rater, df.rating), 1)
    posterior = n.sum(1) / n.sum((1, 2))[:, None]
    for _ in range(iterations):
        rates = np.einsum("ij,ikl->kjl", posterior, n) + smoothing
        rates /= rates.sum(2, keepdims=True)
        posterior = posterior.mean(0) * (rates ** n[:, :, None]).prod((1, 3))
        posterior /= posterior.sum(1, keepdims=True)
    return posterior


@pytest.mark.parametrize("smoothing", [0, 0.5])
@pytest.mark.parametrize("repeats", [False, True])
def test_equals_the_papers_equations(smoothing, repeats):
    df = crowd(0)[0]
    df = pd.concat([df, crowd(1)[0].query("rater == 0")]) if repeats else df
    result = df.agree(replicate=repeats or None).consensus("dawid_skene", max_iter=7, tol=0, smoothing=smoothing)
    posterior = slow_posterior(df, 7, smoothing)
    assert_allclose(result.confidence, posterior.max(1))
    assert result.consensus.tolist() == posterior.argmax(1).tolist()


def test_recovers_the_raters_and_beats_the_majority():
    df, truth = crowd(2, 6000)
    ratings = df.agree()
    accuracy = [(ratings.consensus(method).consensus == truth).mean() for method in ("majority", "dawid_skene")]
    assert accuracy[1] > accuracy[0] + 0.1
    fitted = ratings.rater_confusions()
    skill = np.take(SKILL, fitted.rater)
    assert_allclose(fitted.probability, skill * (fitted.true_label == fitted.given_label) + (1 - skill) / 3, atol=0.06)
    assert_allclose(fitted.prevalence, np.take([0.5, 0.3, 0.2], fitted.true_label), atol=0.03)
    assert_allclose(fitted.groupby("rater")["count"].sum(), df.groupby("rater").size())


def test_groups_are_fitted_as_if_alone():
    parts = [crowd(3)[0], crowd(4, 40)[0].query("rater > 0").replace({"rating": {0: 1}})]
    both = pd.concat(parts, keys=[0, 1], names=["site"]).reset_index(level=0).agree(by="site").consensus("dawid_skene")
    assert_allclose(both.confidence, pd.concat([part.agree.consensus("dawid_skene") for part in parts]).confidence)


def test_frequency_equals_repeated_rows_and_unrated_subjects_change_nothing():
    wide = crowd(5, 40)[0].pivot(index="item", columns="rater", values="rating").reset_index(drop=True)
    n = np.arange(40) % 3 + 1
    repeated = wide.loc[wide.index.repeat(n)].reset_index(drop=True).reindex(range(n.sum() + 9))
    weighted = wide.assign(n=n).agree(frequency="n").rater_confusions()
    assert_allclose(weighted.probability, repeated.agree.rater_confusions().probability)
    assert repeated.agree.consensus("dawid_skene")[["consensus", "confidence"]].tail(9).isna().all(axis=None)


def test_a_symmetric_disagreement_is_tied():
    result = pd.DataFrame({"a": list("xyxy"), "b": list("xyyx")}).agree.consensus("dawid_skene")
    assert result.tied.tolist() == [False, False, True, True]


def test_many_class_codes_need_no_level():
    df = pd.DataFrame({"item": np.arange(120) // 2, "rater": np.arange(120) % 2, "rating": np.arange(120) // 4})
    assert df.agree.consensus("dawid_skene").consensus.tolist() == df.rating[::2].tolist()


def test_warns_when_stopped_early():
    with pytest.warns(AgreementWarning, match="max_iter"):
        crowd(0)[0].agree.consensus("dawid_skene", max_iter=2)


@pytest.mark.parametrize("option", [{"max_iter": 0}, {"tol": -1}, {"smoothing": "some"}])
def test_bad_options(option):
    with pytest.raises(AgreementError, match=next(iter(option))):
        crowd(0)[0].agree.rater_confusions(**option)


def test_refuses_measurements_counts_and_too_many_labels(monkeypatch):
    with pytest.raises(AgreementError, match="needs categories"):
        pd.DataFrame(np.random.default_rng(0).random((20, 2))).agree.consensus("dawid_skene")
    with pytest.raises(AgreementError, match="who gave each rating"):
        pd.DataFrame({"x": [1, 2], "y": [2, 1]}).agree.from_counts().consensus("dawid_skene")
    monkeypatch.setattr(dawid_skene, "DENSE_TABLE", Limit(50, "cells"))
    with pytest.raises(AgreementError, match="confusion matrices would take 54 cells"):
        crowd(0)[0].agree.consensus("dawid_skene")
