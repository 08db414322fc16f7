"""However the same ratings are laid out, ordered or labelled, the result is the same, intervals included."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.statistics.kappa.definitions import POINTS, frame, tables

NUMBERS = ["estimate", "std_error", "ci_low", "ci_high", "p_value", "n_subjects"]
ANONYMOUS = [
    ("percent_agreement", {}),
    ("fleiss_kappa", {"missing": "available"}),
    ("fleiss_kappa", {"missing": "available", "weights": "quadratic"}),
    ("brennan_prediger", {"weights": "linear"}),
    ("gwet_ac1", {}),
    *(("krippendorff_alpha", {"level": level}) for level in ("nominal", "ordinal", "interval", "ratio")),
    ("specific_agreement", {}),
    ("category_kappa", {"missing": "available"}),
]
NAMED = [
    ("cohen_kappa", {"weights": "linear"}),
    ("scott_pi", {}),
    ("conger_kappa", {"missing": "available"}),
    ("light_kappa", {"missing": "available"}),
]
EVERY = ANONYMOUS + NAMED
few = settings(max_examples=12)


def describe(wide, **keywords):
    return wide.agree(raters=[name for name in wide if name.startswith("r")], categories=POINTS, **keywords)


def as_long(wide, keep=(), **keywords):
    long = wide.rename_axis("item").reset_index().melt(["item", *keep], var_name="who", value_name="label").dropna()
    long = long.sample(frac=1, random_state=0)
    return long.agree(subject="item", rater="who", rating="label", categories=POINTS, **keywords)


def assert_alike(calls, first, *others, columns=NUMBERS):
    for method, options in calls:
        expected = getattr(first, method)(**options)[columns].to_numpy()
        for other in others:
            found = getattr(other, method)(**options)[columns].to_numpy()
            np.testing.assert_allclose(found, expected, rtol=1e-7, atol=1e-7, err_msg=f"{method} {options}")


@few
@given(tables(gaps=True))
def test_wide_long_and_counts(table):
    wide = frame(table)
    counts = pd.DataFrame({point: wide.eq(point).sum(axis=1) for point in POINTS})
    assert_alike(EVERY, describe(wide), as_long(wide))
    assert_alike(ANONYMOUS, describe(wide), counts.agree.from_counts())


@few
@given(tables(raters=(2, 2)))
def test_wide_and_crosstab(table):
    wide = frame(table)
    crosstab = pd.crosstab(wide.r0, wide.r1).reindex(index=POINTS[::-1], columns=POINTS, fill_value=0)
    assert_alike(EVERY, describe(wide), crosstab.agree.from_crosstab())


@few
@given(st.lists(tables(gaps=True, raters=(3, 3)), min_size=2, max_size=3))
def test_by_is_a_loop_over_groups(groups):
    wide = pd.concat([frame(table).assign(site=site) for site, table in enumerate(groups)], ignore_index=True)
    for method, options in EVERY:
        looped = pd.concat([getattr(describe(frame(table)), method)(**options) for table in groups])
        for ratings in (describe(wide.sample(frac=1, random_state=0), by="site"), as_long(wide, ["site"], by="site")):
            np.testing.assert_allclose(getattr(ratings, method)(**options)[NUMBERS], looped[NUMBERS], atol=1e-7)


@few
@given(tables(gaps=True), st.integers(0, 9), st.sampled_from([4, 200]))
def test_frequency_is_repeated_rows(table, seed, most):
    wide = frame(table).assign(n=np.random.default_rng(seed).integers(1, most, len(table)))
    repeated = wide.loc[wide.index.repeat(wide.n)].reset_index(drop=True)
    assert_alike(EVERY, describe(repeated), describe(wide, frequency="n"), as_long(wide, ["n"], frequency="n"))


@few
@given(tables(gaps=True), st.randoms(use_true_random=False))
def test_order_of_rows_and_raters(table, random):
    wide = frame(table)
    shuffled = wide.sample(frac=1, random_state=random.randrange(99))
    assert_alike(EVERY, describe(wide), describe(shuffled))
    assert_alike(ANONYMOUS + NAMED[2:], describe(wide), describe(shuffled[random.sample(list(wide), wide.shape[1])]))


@few
@given(tables(gaps=True), st.permutations("vwxyz"))
def test_names_of_categories(table, names):
    wide = frame(table)
    text = wide.map(dict(zip(POINTS, names, strict=True)).get)
    nominal = [("krippendorff_alpha", {"level": "nominal"}), *ANONYMOUS[:2], ANONYMOUS[4], *NAMED[1:]]
    assert_alike(nominal, describe(wide), text.agree(raters=list(text), categories=sorted(names)))


@pytest.mark.parametrize(("subjects", "raters", "points"), [(90_000, 4, 3), (9_000, 40, 5), (100_000, 3, 90)])
@pytest.mark.parametrize("gaps", [0, 0.3])
def test_large_studies_take_other_routes_to_the_same_result(subjects, raters, points, gaps):
    """Repeating a small study brings in merged patterns, blocks and sparse storage; frequencies do not."""
    rng = np.random.default_rng(0)
    values = np.where(rng.random((3000, raters)) < 0.5, rng.integers(1, points, (3000, 1)), points)
    small = pd.DataFrame(np.where(rng.random(values.shape) < gaps, np.nan, values)).add_prefix("r")
    names, small["site"], small["n"] = list(small), rng.integers(0, 3, 3000), subjects // 3000
    large = small.loc[small.index.repeat(small.n)].sample(frac=1, random_state=0).reset_index(drop=True)
    for by in (None, "site"):
        assert_alike(EVERY, small.agree(raters=names, by=by, frequency="n"), large.agree(raters=names, by=by))
