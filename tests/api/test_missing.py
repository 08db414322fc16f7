import pandas as pd
import pytest

from pandas_agreement import AgreementError, AgreementWarning, datasets

NOMINAL, ORDINAL, INTERVAL = 0.743421052631579, 0.8153875037548814, 0.8491071428571428  # Krippendorff's example


@pytest.fixture
def gappy():
    return datasets.load("krippendorff")


@pytest.mark.parametrize(
    ("method", "options", "expected"),
    [
        ("fleiss_kappa", {}, NOMINAL),
        ("conger_kappa", {}, NOMINAL),
        ("light_kappa", {}, NOMINAL),
        ("conger_kappa", {"weights": "quadratic"}, INTERVAL),
        ("kendall_w", {}, ORDINAL),
        ("icc", {}, INTERVAL),
    ],
)
def test_gaps_go_to_alpha_with_a_note_and_one_warning(gappy, method, options, expected):
    with pytest.warns(AgreementWarning, match=method) as caught:
        result = getattr(gappy.agree, method)(**options).iloc[0]
    assert (result.coefficient, result.estimate) == ("krippendorff_alpha", pytest.approx(expected))
    assert "missing" in result.note
    assert [warning.filename for warning in caught] == [__file__]


def test_drop_keeps_complete_subjects(gappy):
    result = gappy.agree.fleiss_kappa(missing="drop").iloc[0]
    assert (result.estimate, result.n_subjects, result.n_dropped) == (pytest.approx(0.6414565826330533), 8, 4)


def test_raise_counts_the_gaps(gappy):
    gaps = gappy.dropna(thresh=2).isna().sum().sum()
    with pytest.raises(AgreementError, match=f"{gaps} ratings are missing"):
        gappy.agree.conger_kappa(missing="raise")


def test_one_groups_gaps_send_every_group_to_alpha(gappy):
    both = pd.concat([gappy.assign(site="gaps"), gappy.dropna().assign(site="none")], ignore_index=True)
    with pytest.warns(AgreementWarning):
        assert both.agree(by="site").fleiss_kappa().coefficient.tolist() == ["krippendorff_alpha"] * 2


@pytest.mark.filterwarnings("error")
def test_fleiss_kappa_needs_equally_many_ratings_but_not_the_same_raters():
    rotating = pd.DataFrame({"a": [1, 2, None, 1, 1], "b": [1, None, 2, 2, None], "c": [None, 2, 2, None, None]})
    result = rotating.agree.fleiss_kappa().iloc[0]
    assert (result.coefficient, result.n_subjects, result.n_dropped) == ("fleiss_kappa", 4, 1)
    assert result.estimate == pytest.approx((3 / 4 - 34 / 64) / (1 - 34 / 64))


@pytest.mark.filterwarnings("error")
def test_two_raters_keep_their_coefficient(gappy):
    two = gappy.iloc[:, :2]
    result = two.agree.conger_kappa().iloc[0]
    assert (result.coefficient, result.n_subjects) == ("conger_kappa", len(two.dropna()))


def test_a_misspelt_policy_gets_the_nearest(gappy):
    with pytest.raises(AgreementError, match="available"):
        gappy.agree.fleiss_kappa(missing="availble")
