import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from pandas_agreement import AgreementError, datasets

KAPPAS = ["cohen_kappa", "scott_pi", "fleiss_kappa", "conger_kappa", "light_kappa", "gwet_ac1", "brennan_prediger"]
METHODS = [*KAPPAS, "percent_agreement", "krippendorff_alpha", "specific_agreement", "category_kappa"]


def copied(rng, n, m, kappa, shares):
    """Each rater copies the truth with probability √kappa, which makes every kappa equal `kappa`."""
    truth, guess = rng.choice(len(shares), (n, 1), p=shares), rng.choice(len(shares), (n, m), p=shares)
    return pd.DataFrame(np.where(rng.random((n, m)) < kappa**0.5, truth, guess)).add_prefix("r")


def test_the_lower_limit_solves_the_score_equation():
    """The population is the sample mixed with every pattern of chance ratings, written out in full."""
    df = copied(np.random.default_rng(0), 40, 3, 0.6, [0.5, 0.3, 0.2])
    shares = np.bincount(df.to_numpy().ravel()) / df.size
    chance = np.array(list(np.ndindex(3, 3, 3)))
    patterns = np.vstack([df.to_numpy(), chance])
    d = (patterns != np.roll(patterns, 1, axis=1)).mean(1)
    e = (1 - shares)[patterns].mean(1)
    expected = e[:40].mean()
    estimate = d[:40].mean() / expected

    def excess(rho):
        mixed = (rho - estimate) / (1 - estimate)
        weight = np.r_[np.full(40, (1 - mixed) / 40), mixed * shares[chance].prod(1)]
        variance = np.cov(d - 2 * rho * e, aweights=weight, ddof=0)
        return 40 * (estimate - rho) ** 2 - stats.norm.ppf(0.975) ** 2 * variance / expected**2

    assert df.agree.fleiss_kappa().ci_low.item() == pytest.approx(1 - optimize.brentq(excess, estimate, 1), abs=1e-7)


def test_the_lower_limit_of_two_raters_percent_agreement_is_wilsons():
    df = pd.DataFrame({"a": [0, 1] * 20, "b": [0, 1] * 17 + [1, 0] * 3})
    wilson = stats.binomtest(34, 40).proportion_ci(method="wilson")
    result = df.agree.percent_agreement()
    assert result.ci_low.item() == pytest.approx(wilson.low)
    assert wilson.high <= result.ci_high.item() < 1


@pytest.mark.parametrize("method", METHODS)
def test_perfect_agreement_has_width_that_shrinks_with_more_subjects(method):
    few, many = (getattr(pd.DataFrame({"a": [0, 1, 1] * n, "b": [0, 1, 1] * n}).agree, method)() for n in (5, 100))
    assert (few.ci_high == 1).all()
    assert (few.ci_low < many.ci_low).all()
    assert (many.ci_low < 1).all()


@pytest.mark.parametrize("method", METHODS)
def test_a_higher_confidence_widens_the_interval(method):
    ratings = copied(np.random.default_rng(1), 50, 3, 0.5, [0.6, 0.4]).agree()
    narrow, wide = (getattr(ratings, method)(confidence=level) for level in (0.8, 0.99))
    assert ((wide.ci_low < narrow.ci_low) & (narrow.ci_high < wide.ci_high)).all()


@pytest.mark.parametrize("method", ["cohen_kappa", "fleiss_kappa", "light_kappa", "krippendorff_alpha"])
@pytest.mark.parametrize(("kappa", "shares"), [(0.9, [0.9, 0.1]), (0.4, [0.4, 0.3, 0.3])])
def test_coverage_in_small_studies(method, kappa, shares):
    df = copied(np.random.default_rng(2), 30 * 1500, 3, kappa, shares).assign(run=np.arange(30 * 1500) // 30)
    result = getattr(df.agree(by="run"), method)().dropna(subset="estimate")
    assert ((result.ci_low <= kappa) & (kappa <= result.ci_high)).mean() > 0.93


@pytest.mark.parametrize("method", ["cohen_kappa", "fleiss_kappa", "conger_kappa"])
def test_the_test_keeps_its_size_and_agrees_with_the_interval(method):
    df = copied(np.random.default_rng(3), 50 * 3000, 3, 0, [0.5, 0.3, 0.2]).assign(run=np.arange(50 * 3000) // 50)
    result = getattr(df.agree(by="run"), method)()
    assert 0.04 < (result.p_value < 0.05).mean() < 0.06
    above = result[result.estimate > 0]
    assert ((above.p_value < 0.05) == (above.ci_low > 0)).all()


@pytest.mark.parametrize("option", [{"confidence": 95}, {"ci": "exact"}, {"n_resamples": 0}, {"rng": "seed"}])
def test_bad_interval_options_are_named(option):
    with pytest.raises(AgreementError, match=next(iter(option))):
        datasets.load("diagnoses").agree.fleiss_kappa(**option)
