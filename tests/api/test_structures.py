import numpy as np
import pandas as pd
import pytest


def ratings(n, raters, labels, gaps):
    rng = np.random.default_rng(0)
    df = pd.DataFrame(rng.choice(labels, (n, raters))).mask(rng.random((n, raters)) < gaps).dropna(how="all")
    return df.add_prefix("r").dropna(how="all", axis=1).rename_axis("item")


def melted(df):
    return df.reset_index().melt("item", var_name="rater", value_name="rating").dropna()


@pytest.mark.parametrize("labels", [[1, 2, 5], ["a", "b", "c"], np.arange(300) / 7])
@pytest.mark.parametrize(("n", "raters", "gaps"), [(30, 3, 0), (600, 3, 0.2), (300, 9, 0.8)])
def test_structures_match_pandas_reshaping(labels, n, raters, gaps):
    df = ratings(n, raters, labels, gaps)
    long = melted(df)
    same = {"check_dtype": False, "check_names": False, "check_index_type": False, "check_column_type": False}
    for described in df.agree(raters=list(df)), long.agree():
        pd.testing.assert_frame_equal(described.to_wide(), df, **same)
        pd.testing.assert_frame_equal(described.counts(), pd.crosstab(long.item, long.rating), **same)
        pd.testing.assert_frame_equal(
            described.to_long(), long.sort_values(["item", "rater"], ignore_index=True), **same
        )
        table = described.crosstab("r0", "r1")
        expected = pd.crosstab(df.r0, df.r1).reindex(index=table.index, columns=table.index, fill_value=0)
        pd.testing.assert_frame_equal(table, expected, **same)


@pytest.mark.parametrize("labels", [[1, 2, 5], ["a", "b", "c"], np.arange(300) / 7])
@pytest.mark.parametrize("method", ["to_wide", "to_long", "counts", "cohen_kappa"])
def test_writing_to_a_result_reaches_neither_the_snapshot_nor_later_results(labels, method):
    described = ratings(20, 2, labels, 0).agree(raters=["r0", "r1"])
    first = getattr(described, method)()
    before = first.copy(deep=True)
    for place, dtype in enumerate(first.dtypes):
        first.iloc[0, place] = 99 if dtype.kind in "if" else "changed"
    first.columns.name = "changed"
    pd.testing.assert_frame_equal(getattr(described, method)(), before)
