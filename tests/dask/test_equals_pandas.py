import warnings

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import pandas_agreement.dask
from pandas_agreement import AgreementError, AgreementWarning

CALLS = [
    *((name, {}) for name in pandas_agreement.dask.accessor.SERVED),
    ("cohen_kappa", {"a": "a", "b": "c", "weights": "linear", "ci": "wald"}),
    ("gwet_ac1", {"weights": "quadratic"}),
    ("fleiss_kappa", {"missing": "available"}),
    ("conger_kappa", {"missing": "available", "weights": "quadratic"}),
    ("icc", {"missing": "drop"}),
    *(("krippendorff_alpha", {"level": level}) for level in ("ordinal", "interval", "ratio")),
]


@pytest.fixture(autouse=True)
def _one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def wide(gaps=0.0, n=90):
    """Only the last rows hold the label 9 and the site "west"."""
    rng = np.random.default_rng(0)
    ratings = np.where(rng.random((n, 3)) < 0.6, rng.integers(1, 5, (n, 1)), rng.integers(1, 5, (n, 3)))
    ratings[-2:, :2] = 9
    df = pd.DataFrame(ratings, columns=list("abc")).mask(rng.random((n, 3)) < gaps)
    return df.assign(site=["north", "south"] * (n // 2 - 4) + ["west"] * 8)


def long(df):
    """Rater by rater, so that every subject is split across partitions."""
    return df.rename_axis("item").reset_index().melt(["item", "site"], var_name="rater", value_name="rating").dropna()


def partitioned(df, n=4):
    """With empty partitions at the start, in the middle and at the end."""
    pieces = [df.iloc[rows] for rows in np.array_split(np.arange(len(df)), n)]
    pieces = [df.iloc[:0], *pieces[:2], df.iloc[:0], *pieces[2:], df.iloc[:0]]
    return dd.from_delayed([dask.delayed(piece) for piece in pieces], meta=df.iloc[:0], verify_meta=False)


def assert_same(df, calls, **roles):
    both = df.agree(**roles), partitioned(df).agree(**roles)
    for name, options in calls:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", AgreementWarning)
            expected, found = (getattr(ratings, name)(**options) for ratings in both)
        assert expected.estimate.notna().any()
        pd.testing.assert_frame_equal(found, expected, rtol=1e-9, atol=1e-11, check_dtype=False, obj=f"{name}{options}")


@pytest.mark.parametrize("by", [None, "site"])
@pytest.mark.parametrize("gaps", [0, 0.2])
def test_wide(gaps, by):
    assert_same(wide(gaps), CALLS, raters=list("abc"), by=by)


@pytest.mark.parametrize("by", [None, "site"])
@pytest.mark.parametrize("gaps", [0, 0.2])
def test_long(gaps, by):
    assert_same(long(wide(gaps)), CALLS, by=by)


def test_text_is_cleaned_as_one_frame():
    df = long(wide(0.1))
    df["rating"] = df.rating.map({1: "none", 2: "mild", 3: "moderate", 4: "severe", 9: "fatal"})
    df["item"] = "scan " + df.item.astype(str)
    df.loc[df.rater == "c", ["item", "rating"]] += " "
    scale = ["none", "mild", "moderate", "severe", "fatal"]
    assert_same(df, CALLS, categories=scale)
    assert_same(df, [("specific_agreement", {}), ("cohen_kappa", {})])


def test_measurements_far_from_zero():
    rng = np.random.default_rng(0)
    df = pd.DataFrame(1e6 + rng.normal(size=(200, 1)) + rng.normal(size=(200, 3))).add_prefix("r")
    levels = [("krippendorff_alpha", {"level": level}) for level in ("ordinal", "interval")]
    assert_same(
        df,
        [*(("icc", {"ci": ci}) for ci in ("f", "mls", "robust")), ("cohen_kappa", {"weights": "quadratic"}), *levels],
    )


def test_frequencies_and_counts():
    df = wide().assign(n=np.arange(90) % 4)
    assert_same(df, CALLS, frequency="n", by="site")
    counts = wide().agree(raters=list("abc")).counts()
    pd.testing.assert_frame_equal(
        partitioned(counts).agree.from_counts().fleiss_kappa(), counts.agree.from_counts().fleiss_kappa()
    )


def test_gaps_in_one_partition_send_the_whole_call_to_alpha():
    df = wide()[list("abc")].astype(float)
    df.iloc[-1, 0] = np.nan
    with pytest.warns(AgreementWarning, match="1 rating is missing") as caught:
        assert partitioned(df).agree.fleiss_kappa().coefficient.item() == "krippendorff_alpha"
    assert len(caught) == 1


def test_a_duplicate_in_another_partition_is_refused():
    df = long(wide())
    with pytest.raises(AgreementError, match="more than once"):
        partitioned(pd.concat([df, df.head(1)])).agree.krippendorff_alpha()


def test_an_id_column_is_refused():
    with pytest.raises(AgreementError, match="'x' looks like an id"):
        partitioned(wide().drop(columns="site").assign(x=range(90))).agree.fleiss_kappa()


@pytest.mark.parametrize(
    "call",
    [
        lambda agree: agree(by="site").rater_stats(),
        lambda agree: agree(by="site").fleiss_kappa(ci="bootstrap"),
        lambda agree: agree(by="site").icc(missing="available"),
        lambda agree: agree(cluster="site"),
        lambda agree: agree.plot,
    ],
)
def test_what_needs_all_ratings_in_one_place_says_so(call):
    with pytest.raises(AgreementError, match=r"Dask frame.*compute\(\)"):
        call(partitioned(wide(0.2)).agree)


def test_two_processes_reading_parquet(tmp_path):
    df = long(wide(0.2, n=2000))
    dd.from_pandas(df, npartitions=6).to_parquet(tmp_path, write_index=False)
    loopback = {"host": "127.0.0.1", "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **loopback) as cluster, Client(cluster):
        ratings = dd.read_parquet(tmp_path).agree(by="site", level="ordinal")
        found = ratings.krippendorff_alpha(), ratings.cohen_kappa(weights="linear")
    ratings = df.agree(by="site", level="ordinal")
    for ours, expected in zip(
        found, (ratings.krippendorff_alpha(), ratings.cohen_kappa(weights="linear")), strict=True
    ):
        pd.testing.assert_frame_equal(ours, expected, rtol=1e-9, atol=1e-11, check_dtype=False)
