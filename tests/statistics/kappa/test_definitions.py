import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pandas_agreement import AgreementError
from tests.statistics.kappa import definitions as slow
from tests.statistics.kappa.definitions import FAMILIES, POINTS, frame, tables, weight_function

OPTIONS = {
    "percent_agreement": {},
    "brennan_prediger": {},
    "gwet_ac1": {},
    "fleiss_kappa": {"missing": "available"},
    "conger_kappa": {"missing": "available"},
    "light_kappa": {"missing": "available"},
    "cohen_kappa": {"a": "r0", "b": "r1"},
}
LEVELS = ["nominal", "ordinal", "interval", "ratio"]


def ratings(table):
    data = frame(table)
    return data.agree(raters=list(data), categories=POINTS)


@pytest.mark.parametrize("method", OPTIONS)
@given(table=tables(gaps=True), family=st.sampled_from(FAMILIES))
def test_estimate_equals_the_definition(method, table, family):
    result = getattr(ratings(table), method)(weights=family, **OPTIONS[method])
    expected = getattr(slow, method)(table, weight_function(family), np.ones(len(table)))
    assert result.estimate.item() == pytest.approx(expected, abs=1e-10)
    assert result.ci_low.item() <= result.estimate.item() <= result.ci_high.item() <= 1
    assert result.ci_low.item() < result.ci_high.item()


@pytest.mark.parametrize("method", OPTIONS)
@pytest.mark.parametrize("gaps", [0, 0.2])
@pytest.mark.parametrize("family", [None, "ratio"])
def test_standard_error_is_the_delta_methods(method, gaps, family):
    rng = np.random.default_rng(1)
    table = [[None if rng.random() < gaps else rng.choice([x, x, *POINTS]) for _ in range(4)] for x in POINTS * 3]
    table = [row for row in table if (None not in row[:2] if method == "cohen_kappa" else len(slow.given(row)) > 1)]
    n, w = len(table), weight_function(family)
    squares = (slow.influence(lambda mass: getattr(slow, method)(table, w, mass), n) ** 2).sum()
    result = getattr(ratings(table), method)(weights=family, **OPTIONS[method])
    assert result.std_error.item() == pytest.approx(np.sqrt(squares * (1 if method == "cohen_kappa" else n / (n - 1))))


@pytest.mark.parametrize("level", LEVELS)
@given(table=tables(gaps=True))
def test_alpha_equals_the_definition(level, table):
    result = ratings(table).krippendorff_alpha(level)
    assert result.estimate.item() == pytest.approx(slow.krippendorff_alpha(table, level), abs=1e-10)
    assert result.n_dropped.item() + result.n_subjects.item() <= len(table)
    assert result.n_subjects.item() == sum(len(slow.given(row)) > 1 for row in table)


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("offset", [0, 1e9])
def test_alpha_of_measurements_equals_the_definition(level, offset):
    rng = np.random.default_rng(2)
    values = offset + 10 + (rng.normal(size=(30, 1)) + rng.normal(size=(30, 3))).round(2)
    table = [[None if rng.random() < 0.2 else value for value in row] for row in values]
    result = frame(table).agree(raters=["r0", "r1", "r2"]).krippendorff_alpha(level)
    assert result.estimate.item() == pytest.approx(slow.krippendorff_alpha(table, level), abs=1e-7)


@pytest.mark.parametrize("level", ["ordinal", "interval"])
@pytest.mark.parametrize("decimals", [0, 3])
def test_alphas_standard_error_is_the_delta_methods_ranks_included(level, decimals):
    rng = np.random.default_rng(3)
    values = (2 * rng.normal(size=(12, 1)) + rng.normal(size=(12, 4))).round(decimals)
    table = [[*row[:2], *(None if rng.random() < 0.3 else value for value in row[2:])] for row in values]
    squares = (slow.influence(lambda mass: slow.alpha_ratio(table, level, mass), 12) ** 2).sum()
    result = frame(table).agree(raters=["r0", "r1", "r2", "r3"]).krippendorff_alpha(level)
    assert result.std_error.item() == pytest.approx(np.sqrt(squares * 12 / 11))


@given(table=tables(gaps=True))
def test_alpha_with_the_users_distance(table):
    def distance(a, b):
        return abs(a - b) ** 1.5

    result = ratings(table).krippendorff_alpha(distance=distance)
    assert result.estimate.item() == pytest.approx(slow.krippendorff_alpha(table, distance), abs=1e-10)


@given(table=tables(raters=(2, 2)), family=st.sampled_from(FAMILIES))
def test_scotts_pi_is_fleiss_kappa_for_two(table, family):
    expected = slow.fleiss_kappa(table, weight_function(family), np.ones(len(table)))
    assert ratings(table).scott_pi(weights=family).estimate.item() == pytest.approx(expected, abs=1e-10)


@given(table=tables(gaps=True, raters=(3, 5)))
def test_all_pairs_equal_the_definition(table):
    result, w = ratings(table).cohen_kappa(weights="linear"), weight_function("linear")
    places = [(int(a[1]), int(b[1])) for a, b in zip(result.rater_a, result.rater_b, strict=True)]
    assert len(places) == len(table[0]) * (len(table[0]) - 1) / 2
    assert result.estimate.tolist() == pytest.approx([slow.cohen_kappa(table, w, [1] * len(table), *p) for p in places])


@given(table=tables())
def test_a_labelled_matrix_is_matched_by_label(table):
    w, shuffled = weight_function("radical"), [5, 1, 6, 3, 2]
    matrix = pd.DataFrame([[w(a, b) for b in POINTS] for a in shuffled], index=shuffled, columns=POINTS)
    expected = slow.conger_kappa(table, w, np.ones(len(table)))
    assert ratings(table).conger_kappa(weights=matrix).estimate.item() == pytest.approx(expected, abs=1e-10)


@given(table=tables(gaps=True))
def test_specific_agreement_equals_the_definition(table):
    rows = [row for row in map(slow.given, table) if len(row) > 1]
    for found in ratings(table).specific_agreement().itertuples():
        chances = sum(row.count(found.category) * (len(row) - 1) for row in rows)
        confirmed = sum(row.count(found.category) * (row.count(found.category) - 1) for row in rows)
        assert found.estimate == pytest.approx(confirmed / chances if chances else np.nan, nan_ok=True)
        assert chances or found.note


@given(table=tables())
def test_category_kappa_is_fleiss_kappa_of_the_category_against_the_rest(table):
    for found in ratings(table).category_kappa().dropna(subset="estimate").itertuples():
        binary = [[1 + (rating == found.category) for rating in row] for row in table]
        assert found.estimate == pytest.approx(slow.fleiss_kappa(binary, weight_function(None), np.ones(len(table))))


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        ("quadratc", "quadratic"),
        ([[1, 0], [0, 1]], "5 × 5"),
        (1 - np.eye(5), "1 on the diagonal"),
        (np.eye(5) + np.eye(5, k=1) / 2, "symmetric"),
        (pd.DataFrame(np.eye(2), index=[1, 2], columns=[1, 2]), "Add 3"),
    ],
)
def test_bad_weights_are_refused(weights, cause):
    with pytest.raises(AgreementError, match=cause):
        ratings([[1, 2], [3, 3]]).cohen_kappa(weights=weights)


@pytest.mark.parametrize(
    ("distance", "cause"),
    [(lambda a, b: a - b, "negative"), (lambda a, b: 1, "itself"), (lambda a, b: max(a - b, 0), "both directions")],
)
def test_bad_distances_are_refused(distance, cause):
    with pytest.raises(AgreementError, match=cause):
        ratings([[1, 2], [3, 3]]).krippendorff_alpha(distance=distance)


@pytest.mark.parametrize("method", ["cohen_kappa", "fleiss_kappa", "conger_kappa", "light_kappa", "krippendorff_alpha"])
def test_constant_ratings_are_undefined_with_a_reason(method):
    result = getattr(ratings([[2, 2]] * 4), method)()
    assert result[["estimate", "std_error", "ci_low", "ci_high", "p_value"]].isna().all(axis=None)
    assert result.note.item()
