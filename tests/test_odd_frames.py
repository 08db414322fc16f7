"""Whatever the frame, a method gives a valid result or an AgreementError, and leaves the frame alone."""

import inspect
import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pandas_agreement import AgreementError, AgreementWarning, Ratings

COLUMNS = ["coefficient", "weighting", "estimate", "std_error", "ci_low", "ci_high", "p_value"]
COLUMNS += ["n_subjects", "n_raters", "n_dropped", "ci_method", "note"]
METHODS = [name for name, _ in inspect.getmembers(Ratings, inspect.isfunction) if not name.startswith("_")]
POOLS = [
    ([0, 1], ["int64", "uint8", "bool", "boolean", "float32", "category"]),
    ([1, 2, 3, 5], ["int64", "int8", "Int64", "int64[pyarrow]", "float64", "object", "str", "category"]),
    ([1, 2, 4, None], ["float64", "Int16", "double[pyarrow]", "object", pd.CategoricalDtype([1, 2, 3, 4], True)]),
    ([0.1], ["float64", "float32"]),
    ([-2.5, 0.0, 0.1, 0.3, 7.77, 1e9, None], ["float64", "Float64"]),
    ([1e15, 1e15 + 2, 1e15 + 6], ["float64", "int64"]),
    (["low", "mid", "high", None], ["object", "string", "string[pyarrow]", "category"]),
    (["low", "mid", "high", None], [pd.CategoricalDtype(["low", "mid", "high"], True)]),
    (["yes", " Yes", "no", "", pd.NA, np.nan], ["object"]),
    ([1, "1", 2.0, True, "?", np.inf, pd.NaT], ["object"]),
    ([frozenset(), frozenset("a"), ["a", "b"], None], ["object"]),
    ([pd.Timestamp(0), pd.Timestamp(10**18), None], ["object", "datetime64[ns]"]),
    ([None], ["object", "float64"]),
]
OPTIONS = {
    "weights": [None, None, "linear", "quadratic", "ordinal", "ratio", "circular", "bipolar"],
    "missing": ["alpha", "available", "drop", "raise"],
    "level": [None, None, "nominal", "ordinal", "interval", "ratio"],
    "distance": [None, None, None, "masi"],
    "method": [None, "majority", "median", "mean", "dawid_skene", "per_label"],
    "limits": ["normal", "nonparametric"],
    "ratio": [False, True],
    "coefficient": ["fleiss_kappa", "cohen_kappa", "krippendorff_alpha", "icc", "kendall_w", "specific_agreement"],
    "candidates": ["a"],
}


def odd_study(rng):
    """A frame, and how to describe it. Most are valid, so that the methods are reached."""

    def pick(choices):
        return choices[rng.integers(len(choices))]

    def column(pool, dtypes, n):
        return pd.Series([pick(pool) for _ in range(n)], dtype=object).astype(pick(dtypes))

    n, pool, raters = pick([0, 1, 2, 3, 3, 5, 5, 12, 12, 30]), pick(POOLS), list("abcd")[: pick([1, 2, 2, 2, 3, 3, 4])]
    df = pd.DataFrame({name: column(*(pick(POOLS) if rng.random() < 0.03 else pool), n) for name in raters})
    if len(raters) > 1 and rng.random() < 0.15:
        df["b"] = df["a"]
    roles = {"level": pick(OPTIONS["level"]) if rng.random() < 0.3 else None}
    for role, values in {"by": ["x", "y", None], "cluster": [1, 2, 3], "frequency": [0, 1, 2, 40]}.items():
        if rng.random() < 0.3:
            df[role], roles[role] = [pick(values) for _ in range(n)], role
    layout = pick(["wide", "wide", "named", "long", "replicated", "counts", "crosstab"])
    if layout in ("counts", "crosstab"):
        table = rng.integers(pick([1, 2, 5]), size=(n if layout == "counts" else len(raters), len(raters)))
        return pd.DataFrame(table), getattr(Ratings, f"from_{layout}"), {"level": roles["level"]}
    if layout in ("long", "replicated"):
        df = df.rename_axis("item").reset_index()
        df = df.melt([name for name in df if name not in raters], raters, "rater", "rating")
        if layout == "replicated":
            again = df.assign(rating=df.rating.take(rng.permutation(len(df))).array).sample(frac=0.6, random_state=0)
            df, roles["replicate"] = pd.concat([df, again]), True
        return df.sample(frac=pick([1, 0.8]), random_state=0), Ratings, roles
    df.index = pick([df.index, np.zeros(n), pd.MultiIndex.from_arrays([np.arange(n) % 2, np.arange(n)])])
    return df, Ratings, roles | ({"raters": raters} if layout == "named" else {})


def odd_options(name, rng):
    parameters = inspect.signature(getattr(Ratings, name)).parameters
    options = {key: OPTIONS[key][rng.integers(len(OPTIONS[key]))] for key in parameters if key in OPTIONS}
    if "options" in parameters:
        options |= {"ci": ["auto", "auto", "auto", "wald", "bootstrap", None][rng.integers(6)], "n_resamples": 20}
    if name == "compare" and rng.random() < 0.6:
        options |= {"a": ["a", "b"], "b": ["a", "c"]}
    return options


def assert_valid(result):
    assert type(result) is pd.DataFrame
    if "coefficient" not in result:
        return
    assert list(result.loc[:, "coefficient":"note"]) == COLUMNS
    pd.testing.assert_index_equal(result.index, pd.RangeIndex(len(result)), exact=True)
    assert not (result.ci_low > result.estimate).any()
    assert not (result.ci_high < result.estimate).any()
    assert not np.isinf(result.estimate).any()
    assert not (result.std_error < 0).any()
    assert result.p_value.dropna().between(0, 1).all()
    assert (result.note[result.estimate.isna()] != "").all()


def check(name, seed):
    rng = np.random.default_rng(seed)
    df, describe, roles = odd_study(rng)
    before = df.copy(deep=True)
    with warnings.catch_warnings(), suppress(AgreementError):
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", AgreementWarning)
        assert_valid(getattr(describe(df, **roles), name)(**odd_options(name, rng)))
    assert df.equals(before)
    assert df.index.equals(before.index)


@pytest.mark.parametrize("name", METHODS)
@settings(max_examples=25)
@given(seed=st.integers(0, 2**32))
def test_valid_result_or_agreement_error(name, seed):
    check(name, seed)
