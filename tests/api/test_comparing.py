from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from pandas_agreement import AgreementError, AgreementWarning


def panel(n, skills, seed=0):
    """Two raters' kappa is the product of their skills."""
    rng, shape = np.random.default_rng(seed), (n, len(skills))
    ratings = np.where(rng.random(shape) < skills, rng.integers(3, size=(n, 1)), rng.integers(3, size=shape))
    return pd.DataFrame(ratings, columns=list("abcdef")[: len(skills)])


def cohen(df, a, b):
    x, y = df[[a, b]].dropna().to_numpy().T
    return 1 - (x != y).mean() / (x[:, None] != y).mean()


def covered(result, truth):
    return ((result.ci_low <= truth) & (truth <= result.ci_high)).mean()


def test_a_paired_difference_has_the_jackknifes_standard_error():
    df = panel(150, [0.9, 0.8, 0.6])

    def difference(rows):
        return cohen(rows, "a", "b") - cohen(rows, "a", "c")

    result = df.agree.compare("cohen_kappa", ["a", "b"], ["a", "c"]).iloc[0]
    assert result.estimate == pytest.approx(difference(df))
    jackknife = np.std([difference(df.drop(row)) for row in df.index]) * np.sqrt(149)
    assert result.std_error == pytest.approx(jackknife, rel=0.02)


def test_groups_are_paired_only_where_they_share_subjects():
    before = panel(100, [0.8, 0.8]).assign(round="before", scan=range(100))
    after = before.assign(round="after", b=np.where(before.index < 15, before.a, before.b))

    def compared(second):
        return pd.concat([before, second]).agree(subject="scan", by="round").compare("cohen_kappa", "after", "before")

    paired, apart = compared(after), compared(after.assign(scan=after.scan + 100))
    each = [df[["a", "b"]].agree.cohen_kappa().std_error.item() for df in (before, after)]
    assert paired.estimate.item() == pytest.approx(cohen(after, "a", "b") - cohen(before, "a", "b"))
    assert apart.std_error.item() == pytest.approx(np.hypot(*each))
    assert paired.std_error.item() < apart.std_error.item() / 2


def test_differences_cover_and_their_tests_keep_their_size():
    ratings = panel(40 * 1500, [0.9, 0.9, 0.7, 0.7]).assign(run=np.arange(40 * 1500) // 40).agree(by="run")
    assert covered(ratings.compare("fleiss_kappa", ["a", "b"], ["c", "d"]), 0.81 - 0.49) > 0.93
    same = ratings.compare("cohen_kappa", ["a", "c"], ["b", "c"])
    assert 0.02 < (same.p_value < 0.05).mean() < 0.06
    assert ((same.p_value < 0.05) == ((same.ci_low > 0) | (same.ci_high < 0))).all()
    assert covered(ratings.versus("d").query("coefficient == 'difference'"), (0.63 + 0.49 - 0.81 - 0.63) / 3) > 0.93


def test_versus_is_mean_pairwise_kappa_on_the_subjects_that_the_candidate_rated():
    df = panel(80, [0.8, 0.7, 0.9, 0.6, 0.5]).mask(np.random.default_rng(1).random((80, 5)) < 0.2)
    result = df.agree.versus(["d", "e"])
    for candidate, rows in result.groupby("rater"):
        rated = df.dropna(subset=candidate)
        with_panel = np.mean([cohen(rated, candidate, member) for member in "abc"])
        within = np.mean([cohen(rated, *pair) for pair in combinations("abc", 2)])
        assert rows.estimate.tolist() == pytest.approx([with_panel, within, with_panel - within])


def test_a_constant_judge_scores_zero_and_only_a_good_one_is_non_inferior():
    result = panel(2000, [0.8, 0.8, 0.8, 0.8]).assign(lazy=0).agree.versus(["d", "lazy"], margin=0.1)
    assert result.estimate[3] == pytest.approx(0, abs=1e-12)
    assert result.non_inferior.dropna().tolist() == [True, False]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda agree: agree.compare("fleiss_kappa"), "Say what to compare"),
        (lambda agree: agree.compare("fleiss_kappa", ["a"], ["b", "c"]), "at least two raters"),
        (lambda agree: agree.compare("cohen_kappa", ["a", "b", "c"], ["b", "c"]), "each name two"),
        (lambda agree: agree.versus(["a", "b"]), "two other raters"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(AgreementError, match=message):
        call(panel(20, [0.8] * 3).agree)


def test_stacked_tables_are_independent_whatever_their_row_numbers():
    cells, counts = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]}), {"x": [40, 10, 10, 40], "y": [45, 5, 5, 45]}
    rows = pd.concat(cells.assign(n=n, site=site) for site, n in counts.items())
    tables = rows.pivot_table("n", ["site", "a"], "b", "sum")
    for ratings in rows.agree(by="site", frequency="n"), tables.agree.from_crosstab(by="site"):
        result = ratings.compare("cohen_kappa").iloc[0]
        # With even margins, kappa is 2p − 1 for a binomial share p of agreements.
        assert [result.estimate, result.std_error] == pytest.approx([-0.2, 2 * np.sqrt((0.16 + 0.09) / 100)])


def test_a_named_index_pairs_the_groups():
    df = pd.concat(panel(50, [0.8, 0.8]).rename_axis("scan").assign(round=round) for round in (1, 2))
    assert df.agree(by="round").compare("cohen_kappa").std_error.item() == pytest.approx(0, abs=1e-7)


def test_a_subject_in_two_clusters_is_refused_and_the_cure_works():
    df = pd.concat(panel(40, [0.8, 0.8], site).assign(scan=range(40), site=site) for site in (1, 2))
    df["patient"] = df.site * 100 + df.scan // 2
    with pytest.raises(AgreementError, match=r"subject=\['site', \.\.\.\]"):
        df.agree(subject="scan", by="site", cluster="patient").compare("cohen_kappa")
    ratings = df.agree(subject=["site", "scan"], by="site", cluster="patient")
    assert ratings.compare("cohen_kappa").std_error.item() == pytest.approx(np.hypot(*ratings.cohen_kappa().std_error))


def test_only_the_groups_compared_decide_on_alpha():
    df = panel(90, [0.8] * 3).astype(float).assign(site=np.arange(90) % 3, arm=np.arange(90) % 2)
    df.loc[0, "a"] = np.nan
    ratings = df.agree(by=["site", "arm"])
    alone = df.query("site > 0").agree(by=["site", "arm"]).compare("icc", 2, 1, form="C,1")
    assert ratings.compare("icc", 1, 2, form="C,1").estimate.tolist() == pytest.approx((-alone.estimate).tolist())
    with pytest.warns(AgreementWarning, match="alpha"):
        assert set(ratings.compare("icc", 0, 2, ci="f").coefficient) == {"krippendorff_alpha_difference"}


@pytest.mark.parametrize("ci", ["auto", "bootstrap"])
def test_one_cluster_a_side_gives_no_interval(ci):
    ratings = panel(60, [0.8] * 3).assign(site=np.arange(60) % 2).agree(by="site", cluster="site")
    assert ratings.compare("fleiss_kappa", ci=ci)[["std_error", "ci_low", "p_value"]].isna().all(axis=None)
