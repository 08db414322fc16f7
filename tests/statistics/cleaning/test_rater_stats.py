"""Rater and subject tables against slow definitions, and on simulated crowds with planted faults."""

from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from pandas_agreement import AgreementError, AgreementWarning, datasets
from pandas_agreement.limits import Limit
from pandas_agreement.statistics.cleaning import alpha_without

LEVELS = ["nominal", "ordinal", "interval", "ratio"]
LONG = {"subject": "item", "rater": "rater", "rating": "rating"}


def random_ratings(seed, n_subjects=14, n_raters=5, values=4, repeats=False):
    """Subjects have from one rating up, so some fall to a single one when a rater leaves."""
    rng = np.random.default_rng(seed)
    rows = [
        (item, rater, rng.integers(1, values + 1) if values else rng.gamma(2))
        for item in range(n_subjects)
        for rater in rng.choice(n_raters, rng.integers(1, n_raters + 1) if item else n_raters, replace=False)
        for _ in range(rng.integers(1, 4) if repeats else 1)
    ]
    return pd.DataFrame(rows, columns=list(LONG.values())).sample(frac=1, random_state=0)


def answers(df):
    """For each subject with two raters, each rater's list of ratings."""
    subjects = {}
    for item, rater, rating in zip(df["item"], df.rater, df.rating, strict=True):
        subjects.setdefault(item, {}).setdefault(rater, []).append(rating)
    return [subject for subject in subjects.values() if len(subject) > 1]


def metric(subjects, level):
    """The mean distance between two lists of ratings."""
    pool = [(x, 1 / len(xs)) for subject in subjects for xs in subject.values() for x in xs]
    rank = {x: sum(share * ((y < x) + (y == x) / 2) for y, share in pool) for x, _ in pool}
    delta = {
        "nominal": lambda a, b: a != b,
        "ordinal": lambda a, b: (rank[a] - rank[b]) ** 2,
        "interval": lambda a, b: (a - b) ** 2,
        "ratio": lambda a, b: ((a - b) / (a + b)) ** 2,
    }.get(level, level)
    return lambda xs, ys: sum(delta(a, b) for a in xs for b in ys) / len(xs) / len(ys)


def slow_alpha(df, level):
    subjects = answers(df)
    apart, pool = metric(subjects, level), [xs for subject in subjects for xs in subject.values()]
    within = sum(apart(*pair) / (len(s) - 1) for s in subjects for pair in permutations(s.values(), 2))
    between = sum(apart(*pair) for pair in product(pool, pool))
    return 1 - (len(pool) - 1) * within / between if between else np.nan


def slow_rater(df, rater, level):
    subjects = answers(df)
    apart, own = metric(subjects, level), [subject for subject in subjects if rater in subject]
    table = np.array([[np.mean([apart(a[rater], ys) for r, ys in b.items() if r != rater]) for b in own] for a in own])
    return 1 - table.diagonal().mean() / table.mean() if table.any() else np.nan


def assert_as_defined(df, result, level):
    assert_allclose(result.estimate, [slow_rater(df, rater, level) for rater in result.rater], atol=1e-9)
    assert_allclose(result.alpha_without, [slow_alpha(df[df.rater != r], level) for r in result.rater], atol=1e-9)


@given(st.integers(0, 10**6), st.sampled_from(LEVELS), st.sampled_from([2, 4, 30, 0]), st.booleans(), st.integers(2, 9))
def test_equals_the_definition_and_brute_force(seed, level, values, repeats, n_subjects):
    df = random_ratings(seed, n_subjects, values=values, repeats=repeats)
    assert_as_defined(df, df.agree(**LONG, level=level, replicate=repeats or None).rater_stats(), level)


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("repeats", [False, True])
@pytest.mark.parametrize("values", [3, 0])
def test_groups_equal_separate_calls(level, repeats, values):
    parts = [random_ratings(seed, 8, 3 + seed, values, repeats).assign(site=seed) for seed in range(3)]
    options = {**LONG, "level": level, "replicate": repeats or None}
    result = pd.concat(parts).agree(**options, by="site").rater_stats()
    for site, part in enumerate(parts):
        rows, columns = result[result.site == site], ["rater", "ci_low", "ci_high", "p_value", "mean_shift", "n_raters"]
        assert_as_defined(part, rows, level)
        assert_allclose(rows[columns], part.agree(**options).rater_stats()[columns], atol=1e-6)


@pytest.mark.parametrize("level", LEVELS)
def test_wide_long_and_frequency_agree(level):
    wide = random_ratings(1, 30, 4, 3).pivot(index="item", columns="rater", values="rating").reset_index(drop=True)
    n = np.arange(30) % 4 * 20 + 1
    repeated = wide.loc[wide.index.repeat(n)].reset_index(drop=True)
    long = repeated.rename_axis("item").reset_index().melt("item", value_name="rating")
    expected = (
        long.agree(**LONG, level=level).rater_stats().select_dtypes("number").drop(columns="rater", errors="ignore")
    )
    for ratings in repeated.agree(level=level), wide.assign(n=n).agree(frequency="n", level=level):
        assert_allclose(ratings.rater_stats()[expected.columns], expected, atol=1e-7)


def test_two_raters_each_get_cohens_kappa():
    ratings = datasets.load("couples").agree.from_crosstab()
    result, kappa = ratings.rater_stats(), ratings.cohen_kappa().iloc[0]
    assert_allclose(result.estimate, kappa.estimate)
    assert result.alpha_without.isna().all()


@pytest.mark.parametrize("distance", ["jaccard", lambda a, b: len(a ^ b)])
def test_sets_of_labels(distance):
    df = random_ratings(3, values=8)
    df["rating"] = [frozenset(x for bit, x in enumerate("abc") if code >> bit & 1) for code in df.rating]
    delta = distance if callable(distance) else lambda a, b: len(a ^ b) / max(len(a | b), 1)
    assert_as_defined(df, df.agree(**LONG).rater_stats(distance=distance), delta)


@pytest.mark.parametrize("level", LEVELS)
def test_a_constant_rater_scores_exactly_zero(level):
    df = random_ratings(2, 60)
    df.loc[df.rater == 1, "rating"] = 3
    row = df.agree(**LONG, level=level).rater_stats().iloc[1]
    assert (row.estimate, row.p_value) == (0, 1)
    assert row.ci_low < 0 < row.ci_high
    assert "same answer" in row.note


def test_alpha_without_the_rater_who_holds_all_the_variation():
    df = random_ratings(4, values=0)
    df.loc[df.rater == 0, "rating"] *= 1e7
    result = df.agree(**LONG).rater_stats()
    assert result.alpha_without[0] == pytest.approx(slow_alpha(df[df.rater != 0], "interval"), abs=1e-9)
    df.loc[df.rater != 0, "rating"] = 0.1
    assert np.isnan(df.agree(**LONG).rater_stats().alpha_without[0])


def test_ordinal_alpha_without_is_left_out_past_the_limit(monkeypatch):
    monkeypatch.setattr(alpha_without, "RANKS_WITHOUT_RATER", Limit(10, "steps"))
    with pytest.warns(AgreementWarning, match="alpha_without is left out"):
        result = random_ratings(0).agree(**LONG, level="ordinal").rater_stats()
    assert result.alpha_without.isna().all()
    assert result.estimate.notna().all()


def test_raters_without_company_keep_their_rows():
    df = pd.DataFrame({"a": [1, 2, 1, None], "b": [1, 2, 2, None], "c": [None, None, None, 1]})
    result = df.agree.rater_stats()
    assert result.n_subjects.tolist() == [3, 3, 0]
    assert result.n_dropped.tolist() == [0, 0, 1]
    assert np.isnan(result.estimate[2])
    assert "no other rater" in result.note[2]
    assert result.alpha_without[2] == pytest.approx(4 / 9)


@pytest.mark.parametrize("level", LEVELS)
def test_no_pairs_at_all(level):
    result = pd.DataFrame({"a": [1, None], "b": [None, 2]}).agree(level=level).rater_stats()
    assert result[["estimate", "ci_low", "p_value", "alpha_without", "mean_shift"]].isna().all(axis=None)


def test_gold_and_shift():
    df = pd.DataFrame({"a": [1, 2, 3, 4], "b": [2, 2, 5, None], "c": [3, None, 4, None], "truth": [1, None, 5, 4]})
    result = df.agree(gold="truth", level="interval").rater_stats()
    assert result.n_gold.tolist() == [3, 2, 2]
    assert_allclose(result.accuracy, [2 / 3, 1 / 2, 0])
    assert_allclose(result.gold_error, [2 / 3, 1 / 2, 3 / 2])
    assert_allclose(result.mean_shift, [-1, 0.5, 0.75])


def test_gold_that_nobody_gave():
    df = pd.DataFrame({"a": [1, 2, 2], "b": [1, 1, 2], "truth": [1, 2, 4]})
    with pytest.warns(AgreementWarning, match="no rater ever gave"):
        assert_allclose(df.agree(gold="truth").rater_stats().accuracy, [2 / 3, 1 / 3])
    result = df.agree(gold="truth", level="ordinal", categories=[1, 2, 3, 4]).rater_stats()
    assert_allclose(result.gold_error, [2 / 3, 1])


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize(("values", "repeats", "by"), list(product([3, 25], [False, True], [None, "site"])))
def test_many_raters_with_few_ratings_each(level, values, repeats, by):
    """With this many raters, ordinal alpha comes from tables of labels; with 25 labels, those are sparse."""
    rng = np.random.default_rng(7)
    df = pd.DataFrame({"item": rng.integers(600, size=1900), "rater": rng.integers(90, size=1900)})
    df = pd.concat([df, df[:150]]) if repeats else df.drop_duplicates()
    df = df.assign(rating=(df["item"] + rng.integers(3, size=len(df))) % values + 1, site=df["item"] % 2 * bool(by))
    options = {**LONG, "level": level, "replicate": repeats or None}
    for row in df.agree(**options, by=by).rater_stats().iloc[::45].itertuples():
        site = df[df.site == getattr(row, "site", 0)]
        left = site[site.rater != row.rater].agree(**options).krippendorff_alpha()
        assert row.alpha_without == pytest.approx(left.estimate[0], abs=1e-10)
        assert row.estimate == pytest.approx(slow_rater(site, row.rater, level), abs=1e-10)


def test_counts_are_refused():
    with pytest.raises(AgreementError, match="who gave each rating"):
        datasets.load("psychiatrists_counts").agree.from_counts().rater_stats()


def test_finds_spammers_an_adversary_and_a_shifted_rater():
    rng = np.random.default_rng(0)
    item, rater = np.arange(3000).repeat(5), rng.random((3000, 30)).argsort()[:, :5].ravel()
    truth = rng.integers(1, 6, 3000)[item]
    rating = (truth + rng.normal(0, 0.6, len(item)) + (rater == 3)).round().clip(1, 5)
    rating = np.select([rater == 0, rater == 1, rater == 2], [4, rng.integers(1, 6, len(item)), 6 - truth], rating)
    result = pd.DataFrame({"item": item, "rater": rater, "rating": rating}).agree(level="ordinal").rater_stats()
    assert result.query("ci_low <= 0 <= ci_high").rater.tolist() == [0, 1]
    assert result.query("ci_high < 0").rater.tolist() == [2]
    assert result.query("estimate > 0.3 and abs(mean_shift) > 0.4").rater.tolist() == [3]
    assert result.alpha_without.idxmax() == 2


@pytest.mark.parametrize("skill", [0, 0.5, 0.9, 1])
def test_intervals_cover_for_raters_with_five_ratings(skill):
    rng = np.random.default_rng(1)
    truth = rng.integers(3, size=(5000, 1))
    copied = rng.random((5000, 4)) < [skill, 0.7, 0.7, 0.7]
    rating = np.where(copied, truth, rng.integers(3, size=copied.shape))
    rater = np.where([True, False, False, False], 3 + np.arange(5000)[:, None] // 5, [0, 0, 1, 2])
    df = pd.DataFrame({"item": np.arange(5000).repeat(4), "rater": rater.ravel(), "rating": rating.ravel()})
    rows = df.agree.rater_stats().query("rater > 2").dropna(subset="estimate")
    assert ((rows.ci_low <= skill * 0.7) & (skill * 0.7 <= rows.ci_high)).mean() >= 0.93


def test_intervals_cover_for_adversaries_with_five_measurements():
    rng = np.random.default_rng(2)
    rating = rng.normal(size=(5000, 1)) * [-1, 1, 1] + rng.normal(0, 0.5, (5000, 3))
    rater = np.where([True, False, False], 2 + np.arange(5000)[:, None] // 5, [0, 0, 1])
    df = pd.DataFrame({"item": np.arange(5000).repeat(3), "rater": rater.ravel(), "rating": rating.ravel()})
    rows = df.agree.rater_stats().query("rater > 1")
    assert ((rows.ci_low <= -0.8) & (rows.ci_high >= -0.8)).mean() >= 0.93


def test_p_value_uses_the_variance_over_all_shuffles():
    from scipy.stats import norm

    df = pd.DataFrame({"a": [0, 0, 1, 1, 1, 0], "b": [0, 0, 1, 1, 0, 0], "c": [0, 1, 1, 1, 1, 0]})
    others = df[["b", "c"]].mean(axis=1).to_numpy()
    apart = np.abs(np.array(list(permutations(df.a))) - others).mean(1)
    assert df.agree.rater_stats().p_value[0] == pytest.approx(2 * norm.cdf((apart[0] - apart.mean()) / apart.std()))


@pytest.mark.parametrize("level", ["nominal", "ordinal"])
def test_bootstrap_matches_the_formula_and_copies_in_a_cluster_add_nothing(level):
    df = random_ratings(5, 300, 3)
    plain = df.agree(**LONG, level=level).rater_stats()
    resampled = df.agree(**LONG, level=level).rater_stats(ci="bootstrap", n_resamples=500)
    assert_allclose(resampled.std_error, plain.std_error, rtol=0.1)
    copies = pd.concat([df.assign(patient=df["item"], item=df["item"] + 300 * k) for k in range(4)])
    assert_allclose(copies.agree(**LONG, level=level, cluster="patient").rater_stats().std_error, plain.std_error)


@pytest.mark.parametrize(
    ("level", "values", "repeats"), [("interval", 0, False), ("interval", 0, True), ("ratio", 60, True)]
)
def test_bootstrap_of_measurements(level, values, repeats):
    ratings = random_ratings(5, 300, 3, values, repeats).agree(**LONG, level=level, replicate=repeats or None)
    resampled = ratings.rater_stats(ci="bootstrap", n_resamples=500)
    assert_allclose(resampled.std_error, ratings.rater_stats().std_error, rtol=0.1)


def test_several_rating_columns():
    df = random_ratings(6).assign(other=lambda df: df.rating[::-1].to_numpy() > 2)
    both = df.agree(**{**LONG, "rating": ["rating", "other"]}).rater_stats()
    alone = df.agree(**{**LONG, "rating": "other"}).rater_stats()
    assert_frame_equal(both.query("variable == 'other'")[alone.columns].reset_index(drop=True), alone)


@given(st.integers(0, 10**6), st.sampled_from(LEVELS), st.sampled_from([4, 0]), st.booleans())
def test_local_alpha_averages_to_alpha(seed, level, values, repeats):
    df = random_ratings(seed, 8, values=values, repeats=repeats)
    rows = df.agree(**LONG, level=level, replicate=repeats or None).subject_stats().query("n_ratings > 1")
    assert np.average(rows.local_alpha, weights=rows.n_ratings) == pytest.approx(slow_alpha(df, level), abs=1e-9)
