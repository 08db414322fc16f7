"""One scale, whatever the dtype or spelling, and a refusal wherever it would take a guess."""

import numpy as np
import pandas as pd
import pytest

from pandas_agreement import AgreementError, AgreementWarning, Ratings

A, B = [1, 1, 2, 2, 5, 5, 1, 2, 5, 2], [1, 2, 1, 2, 5, 5, 1, 2, 2, 5]


def linear_kappa(a, b):
    a, b = np.array(a, float), np.array(b, float)
    return 1 - np.abs(a - b).mean() / np.abs(a[:, None] - b).mean()


def kappa(df, **roles):
    return df.agree(raters=["a", "b"], **roles).cohen_kappa(weights="linear").estimate.item()


DTYPES = ["uint8", "int8", "float32", "Int64", "Float32", "int64[pyarrow]", "object", "category", "str"]


@pytest.mark.parametrize("copies", [1, 600])
@pytest.mark.parametrize("first", DTYPES)
@pytest.mark.parametrize("second", ["int64", "float64", "string[pyarrow]", "category"])
def test_numbers_are_spaced_by_value_in_any_mix_of_dtypes(first, second, copies):
    df = pd.DataFrame({"a": A * copies, "b": B * copies}).astype({"a": first, "b": second})
    assert kappa(df) == pytest.approx(linear_kappa(A, B))


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA, pd.NaT, "", "  ", -99])
def test_a_gap_is_no_category(gap):
    df = pd.DataFrame({"a": [*A, gap, gap], "b": [*B, gap, 1]}, dtype=object)
    assert kappa(df, na_values=[-99]) == pytest.approx(linear_kappa(A, B))


def test_text_is_spaced_by_its_declared_order_and_never_by_the_alphabet():
    df = pd.DataFrame({"a": A, "b": B}).map({1: "low", 2: "mid", 5: "high"}.get)
    scale, expected = ["low", "mid", "high"], linear_kappa(np.minimum(A, 3), np.minimum(B, 3))
    assert kappa(df, categories=scale) == pytest.approx(expected)
    assert kappa(df.astype(pd.CategoricalDtype(scale, ordered=True))) == pytest.approx(expected)
    for unordered in (df, df.astype("category")):
        with pytest.raises(AgreementError, match=r"order of .* is not known"):
            kappa(unordered)


def test_spellings_merge_with_one_warning_at_the_callers_line_unless_listed_apart():
    df = pd.DataFrame({"a": ["Yes", "no", "YES ", "no"], "b": ["yes", "No", "yes", "no"]})
    with pytest.warns(AgreementWarning, match="merged") as caught:
        assert df.pipe(Ratings).percent_agreement().estimate.item() == 1
    assert [each.filename for each in caught] == [__file__]
    assert df.agree(categories=["yes", "Yes", "YES", "no", "No"]).percent_agreement().estimate.item() == 0.25


def test_many_whole_numbers_need_a_level():
    df = pd.DataFrame({"a": np.arange(30) * 7 % 30, "b": np.arange(30) * 7 % 30})
    with pytest.raises(AgreementError, match="codes or measurements"):
        df.agree.krippendorff_alpha()
    assert df.agree.icc("A,1").estimate.item() == 1


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_a_constant_fraction_is_undefined(dtype):
    ratings = pd.DataFrame(np.full((7, 3), 0.1, dtype)).agree()
    for result in (ratings.icc(), ratings.krippendorff_alpha(), ratings.lin_ccc()):
        assert result.estimate.isna().all()
        assert result.note.str.contains("not vary").all()


def test_row_labels_and_column_names_of_any_kind():
    df = pd.DataFrame({"a": A, "b": B})
    for index in ([0] * 10, pd.MultiIndex.from_product([[0, 1], range(5)])):
        for columns in (["x", "x"], [0.5, pd.Timestamp(0)], pd.MultiIndex.from_tuples([("r", 1), ("r", 2)])):
            result = df.set_axis(index).set_axis(columns, axis=1).agree.cohen_kappa(weights="linear")
            assert result.estimate.item() == pytest.approx(linear_kappa(A, B))


def test_a_snapshot_outlives_changes_and_the_accessor_follows_them():
    df = pd.DataFrame({"a": A, "b": B})
    snapshot, accessor = df.agree(), df.agree
    df.loc[:, "b"] = A
    assert snapshot.percent_agreement().estimate.item() == pytest.approx(0.6)
    assert accessor.percent_agreement().estimate.item() == 1


WIDE = pd.DataFrame({"ann": A, "ben": B})
LONG = WIDE.rename_axis("item").reset_index().melt("item", var_name="rater", value_name="rating")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: WIDE.agree(categories=[1, 2]), "hold 5, outside the categories"),
        (lambda: WIDE.astype(object).replace(5, "?").agree(), r"na_values=\['\?'\]"),
        (lambda: WIDE.astype(float).replace(5, np.inf).agree(), "infinite"),
        (lambda: WIDE[["ann"]].agree(), "at least two raters"),
        (lambda: WIDE.iloc[:0].agree(), "empty"),
        (lambda: pd.concat([LONG, LONG]).agree(), "more than once"),
        (lambda: LONG.assign(item=LONG.item.where(LONG.index > 0)).agree(), "subject is missing"),
        (lambda: LONG.assign(rater=LONG.rater.where(LONG.index > 0)).agree(), "rater is missing"),
        (lambda: LONG.set_axis(["x", "y", "z"], axis=1).agree(), "subject='x', rater='y', rating='z'"),
        (lambda: pd.crosstab(WIDE.ann, WIDE.ben, margins=True).agree.from_crosstab(), "total"),
        (lambda: WIDE.agree(raters=["anne", "ben"]), "Did you mean 'ann'"),
        (lambda: WIDE.agree.cohen_kappa("ann", "benn"), "Did you mean 'ben'"),
        (lambda: WIDE.agree.cohen_kappa(weights="quadradic"), "Did you mean 'quadratic'"),
        (lambda: WIDE.agree.cohen_kappa(weight="linear"), "Did you mean 'weights'"),
        (lambda: WIDE.agree(categorys=[1]), "Did you mean 'categories'"),
        (lambda: WIDE.agree.fleiss_kappa(by="site"), r"df.agree\(by=...\).fleiss_kappa"),
    ],
)
def test_refusals_name_the_cause(call, message):
    with pytest.raises(AgreementError, match=message):
        call()
