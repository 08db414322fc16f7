import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pandas_agreement import AgreementError, sample_size

RUNS = 1500


def by_run(values):
    runs, n, k = values.shape
    return pd.DataFrame(values.reshape(-1, k)).assign(run=np.arange(runs).repeat(n)).agree(raters=range(k), by="run")


def simulated_kappas(n, k, kappa, shares):
    rng = np.random.default_rng(0)
    truth, guess = (rng.choice(len(shares), (RUNS, n, width), p=shares) for width in (1, k))
    ratings = by_run(np.where(rng.random(guess.shape) < kappa**0.5, truth, guess))
    return ratings.cohen_kappa() if k == 2 else ratings.fleiss_kappa()


def simulated_iccs(n, k, icc, form, rater_share=0):
    rng, error = np.random.default_rng(0), (1 - icc) * (k if "k" in form else 1)
    offsets = stats.zscore(np.arange(k), ddof=1) * (error * rater_share) ** 0.5
    noise = rng.normal(size=(RUNS, n, k)) * (error * (1 - rater_share)) ** 0.5
    return by_run(icc**0.5 * rng.normal(size=(RUNS, n, 1)) + offsets + noise).icc(form)


KAPPAS = [(2, 0.7, [0.5, 0.5]), (2, 0.8, [0.15, 0.85]), (4, 0.6, [0.5, 0.3, 0.2])]
ICCS = [(2, 0.8, "ICC(1,1)", {}), (3, 0.85, "ICC(C,k)", {}), (4, 0.7, "ICC(A,1)", {"rater_share": 0.15})]


@pytest.mark.parametrize(("k", "kappa", "shares"), KAPPAS)
def test_simulated_kappa_studies_meet_the_plan(k, kappa, shares):
    n = sample_size("kappa", kappa, width=0.25, n_raters=k, prevalence=[shares]).n_subjects.item()
    assert simulated_kappas(n, k, kappa, shares).eval("ci_high - ci_low").median() == pytest.approx(0.25, rel=0.04)
    n = sample_size("kappa", kappa, power=0.8, null=kappa - 0.2, n_raters=k, prevalence=[shares]).n_subjects.item()
    assert (simulated_kappas(n, k, kappa, shares).ci_low > kappa - 0.2).mean() == pytest.approx(0.8, abs=0.05)


@pytest.mark.parametrize(("k", "icc", "form", "more"), ICCS)
def test_simulated_icc_studies_meet_the_plan(k, icc, form, more):
    n = sample_size(form, icc, width=0.2, n_raters=k, **more).n_subjects.item()
    assert simulated_iccs(n, k, icc, form, **more).eval("ci_high - ci_low").median() == pytest.approx(0.2, rel=0.04)
    n = sample_size(form, icc, power=0.8, null=icc - 0.2, n_raters=k, **more).n_subjects.item()
    assert (simulated_iccs(n, k, icc, form, **more).ci_low > icc - 0.2).mean() == pytest.approx(0.8, abs=0.05)


def test_icc_power_is_that_of_the_exact_f_test():
    n = np.arange(2, 500)
    ratio = (1 + 3 * 0.6 / 0.4) / (1 + 3 * 0.75 / 0.25)
    power = stats.f.sf(ratio * stats.f.ppf(0.975, n - 1, 2 * n), n - 1, 2 * n)
    assert sample_size("ICC(1,1)", 0.75, power=0.9, null=0.6, n_raters=3).n_subjects.item() == n[power > 0.9][0]


def test_narrow_kappa_interval_meets_the_large_sample_formula():
    # For two raters and equal shares, the variance is (1 - κ²) / n.
    n = (1 - 0.6**2) * (2 * stats.norm.ppf(0.975) / 0.01) ** 2
    assert sample_size("kappa", 0.6, width=0.01).n_subjects.item() == pytest.approx(n, rel=1e-3)


def test_lists_give_every_combination_and_a_hopeless_one_stops_nothing():
    result = sample_size("icc", [0.5, 0.8], power=0.8, null=0.6, n_raters=range(2, 4))
    assert result[["expected", "n_raters"]].to_numpy().tolist() == [[0.5, 2], [0.5, 3], [0.8, 2], [0.8, 3]]
    assert result.n_subjects.isna().tolist() == result.note.str.contains("above null").tolist() == [1, 1, 0, 0]


@pytest.mark.parametrize(
    ("coefficient", "options", "message"),
    [
        ("alpha", {"width": 0.2}, "coefficient"),
        ("kappa", {}, "one aim"),
        ("kappa", {"width": 0.2, "power": 0.8}, "one aim"),
        ("kappa", {"power": 80}, "power must"),
        ("kappa", {"width": []}, "width must"),
        ("kappa", {"width": 0.2, "null": 0.4}, "null applies"),
        ("kappa", {"width": 0.2, "prevalence": [[0.5, 0.3]]}, "add up"),
        ("kappa", {"width": 0.2, "prevalence": [[0.05] * 20], "n_raters": 20}, "limit"),
        ("icc", {"width": 0.2, "prevalence": 0.3}, "prevalence applies"),
        ("icc", {"width": 0.2, "n_raters": 1}, "n_raters must"),
    ],
)
def test_refusals(coefficient, options, message):
    with pytest.raises(AgreementError, match=message):
        sample_size(coefficient, 0.7, **options)
