"""The shipped tables, against their sources and against statsmodels, krippendorff, and R's irr and irrCAC."""

import pytest

from pandas_agreement import datasets


def crosstab(name):
    return datasets.load(name).agree.from_crosstab()


@pytest.mark.parametrize(
    ("name", "printed", "estimate", "std_error", "p_value"),
    [
        ("lateral_shift_a", 0.18, 0.17798594847775231, 0.18341662022387425, 0.24778158235416425),
        ("lateral_shift_b", 0.54, 0.5411764705882354, 0.13265784360897528, 0.0006264879808870148),
        ("bias_a", 0.12, 0.12, 0.09919793546238755, 0.22976627046113762),
        ("bias_b", 0.20, 0.2014519056261344, 0.076305963895473, 0.013337929699555369),
        ("shoulder_pain", 0.55, 0.5461825947677523, 0.06323178786653907, 2.635376190018894e-21),
        ("spinal_pain", 0.46, 0.46126760563380287, 0.07272070098273989, 5.081083595103961e-11),
    ],
)
def test_cohen_kappa_matches_the_thesis_and_statsmodels(name, printed, estimate, std_error, p_value):
    result = crosstab(name).cohen_kappa().iloc[0]
    assert round(result.estimate, 2) == printed
    assert [result.estimate, result.std_error, result.p_value] == pytest.approx([estimate, std_error, p_value], 1e-6, 0)


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        ("linear", [0.6115702479338843, 0.4892046172205536, 0.733935878647215]),
        ("quadratic", [0.6713334471572477, 0.5314459772525565, 0.811220917061939]),
    ],
)
def test_weighted_kappa_and_wald_limits_match_statsmodels(weights, expected):
    result = crosstab("shoulder_pain").cohen_kappa(weights=weights, ci="wald").iloc[0]
    assert [result.estimate, result.ci_low, result.ci_high] == pytest.approx(expected)


def test_own_weights_match_statsmodels():
    result = crosstab("spinal_pain").cohen_kappa(weights=[[1, 0, 0], [0, 1, 0.5], [0, 0.5, 1]])
    assert result.estimate.item() == pytest.approx(0.49469214437367304)


def test_a_table_of_billions_is_not_expanded():
    result = (datasets.load("spinal_pain") * 10**8).agree.from_crosstab().cohen_kappa().iloc[0]
    assert (result.estimate, result.n_subjects) == (pytest.approx(0.46126760563380287), 10_200_000_000)


@pytest.mark.parametrize(
    ("method", "estimate", "std_error"),
    [
        ("percent_agreement", 0.555555555555556, 0.0440982686845996),
        ("fleiss_kappa", 0.430244520060141, 0.0541989355153328),
        ("conger_kappa", 0.441808540329333, 0.0507944060130783),
        ("gwet_ac1", 0.447884515844564, 0.0556621416816179),
        ("brennan_prediger", 0.444444444444444, 0.0551228358557495),
        ("krippendorff_alpha", 0.433409828282029, 0.0541989355153328),
    ],
)
def test_fleiss_diagnoses_match_irrcac(method, estimate, std_error):
    result = getattr(datasets.load("diagnoses").agree, method)().iloc[0]
    assert [result.estimate, result.std_error] == pytest.approx([estimate, std_error])
    assert (result.coefficient, result.n_subjects, result.n_raters) == (method, 30, 6)


def test_light_kappa_and_fleiss_test_match_irr():
    assert datasets.load("diagnoses").agree.light_kappa().estimate.item() == pytest.approx(0.459412144434595)
    result = datasets.load("three_experts").agree.fleiss_kappa().iloc[0]
    assert [result.estimate, result.p_value] == pytest.approx([0.373913043478261, 0.00960877030231533])


def test_counts_match_statsmodels():
    result = datasets.load("psychiatrists_counts").agree.from_counts().fleiss_kappa()
    assert result.estimate.item() == pytest.approx(0.20993070442195522)


@pytest.mark.parametrize(
    ("level", "expected"),
    [
        ("nominal", 0.743421052631579),
        ("ordinal", 0.8153875037548814),
        ("interval", 0.8491071428571428),
        ("ratio", 0.7974027747116121),
    ],
)
def test_krippendorffs_example(level, expected):
    result = datasets.load("krippendorff").agree.krippendorff_alpha(level).iloc[0]
    assert (result.estimate, result.n_subjects, result.n_dropped) == (pytest.approx(expected), 11, 1)


@pytest.mark.parametrize(
    ("method", "options", "expected"),
    [
        ("fleiss_kappa", {"missing": "available"}, 0.761169275422411),
        ("conger_kappa", {"missing": "available"}, 0.762066893651112),
        ("gwet_ac1", {"weights": "quadratic"}, 0.914000723551605),
    ],
)
def test_gwets_generalisations_to_gaps_match_irrcac(method, options, expected):
    assert getattr(datasets.load("krippendorff").agree, method)(**options).estimate.item() == pytest.approx(expected)
