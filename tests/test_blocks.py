"""Large inputs are worked through in blocks, batches and narrow integers. None of that may change a result."""

import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pandas_agreement import AgreementError, Ratings
from pandas_agreement.encoded import arrays, batches

N = 700
RNG = np.random.default_rng(0)
MEASURED = pd.DataFrame(RNG.normal(size=(N, 1)) + RNG.normal(size=(N, 4)), columns=list("abcd"))
GRADES = MEASURED.round().clip(-2, 2)
GAPS = RNG.random(MEASURED.shape) < 0.25
KEYS = {"site": RNG.integers(20, size=N), "patient": RNG.integers(150, size=N), "times": RNG.integers(1, 4, N)}


def crowd(df, n_raters=30):
    long = df.rename_axis("item").reset_index().melt("item", var_name="rater", value_name="rating").dropna()
    return long.assign(rater=(long.rater.map("abcd".index) * 7 + long.item * long.item) % n_raters)


def keyed(df, *names):
    return df.assign(**{name: KEYS[name] for name in names})


DESIGNS = {
    "measured": lambda: Ratings(MEASURED),
    "measured, tied, gaps": lambda: Ratings(MEASURED.round(2).mask(GAPS)),
    "measured, by": lambda: Ratings(keyed(MEASURED.round(2), "site"), by="site"),
    "measured, frequency": lambda: Ratings(keyed(MEASURED.round(2), "times"), frequency="times"),
    "measured, crowd": lambda: Ratings(crowd(MEASURED.mask(GAPS))),
    "measured, replicates": lambda: Ratings(crowd(MEASURED, 3), replicate=True),
    "grades, by": lambda: Ratings(keyed(GRADES, "site"), by="site", level="ordinal"),
    "grades, gaps, cluster": lambda: Ratings(keyed(GRADES.mask(GAPS), "patient"), cluster="patient", level="ordinal"),
    "grades, by, cluster": lambda: Ratings(keyed(GRADES, "site", "patient"), by="site", cluster="patient"),
    "grades, crowd": lambda: Ratings(crowd(GRADES.mask(GAPS)), level="ordinal"),
    "grades, crowd, frequency": lambda: Ratings(crowd(GRADES).eval("times = item % 3 + 1"), frequency="times"),
    "grades, replicates": lambda: Ratings(crowd(GRADES, 3), replicate=True, level="ordinal"),
}
CALLS = {
    **{name: {} for name in ("kendall_tau", "goodman_kruskal_gamma", "spearman", "variance_components")},
    **{name: {} for name in ("rater_stats", "subject_stats", "consensus", "annotate", "krippendorff_alpha")},
    "kendall_w": {"missing": "available"},
    "icc": {"missing": "available", "ci": "robust"},
}
OF_GRADES = {
    **{name: {} for name in ("cohen_kappa", "specific_agreement", "coincidence")},
    **{name: {"missing": "available"} for name in ("light_kappa", "conger_kappa")},
}


@pytest.fixture
def shrink(monkeypatch):
    def to_tiny_blocks():
        for name, module in list(sys.modules.items()):
            if name.startswith("pandas_agreement.") and hasattr(module, "BLOCK"):
                monkeypatch.setattr(module, "BLOCK", 64)
        monkeypatch.setattr(arrays.runs, "__defaults__", (64,))
        monkeypatch.setattr(batches, "_CELLS", 300)

    return to_tiny_blocks


@pytest.mark.parametrize("design", DESIGNS)
def test_tiny_blocks_give_the_results_of_one(design, shrink):
    def results():
        ratings, found = DESIGNS[design](), {}
        for name, options in (CALLS | (OF_GRADES if design.startswith("grades") else {})).items():
            try:
                found[name] = getattr(ratings, name)(**options)
            except AgreementError:
                assert "replicates" in design
        return found | {"ordinal alpha": ratings.krippendorff_alpha("ordinal")}

    whole = results()
    shrink()
    in_blocks = results()
    assert whole.keys() == in_blocks.keys()
    for name, result in whole.items():
        pd.testing.assert_frame_equal(in_blocks[name], result, rtol=1e-7, atol=1e-10, obj=name)


@pytest.mark.parametrize("decimals", [(9, 9), (4, 4), (9, 1), (1, 1)])
def test_long_columns_rank_as_in_scipy(decimals):
    rng = np.random.default_rng(1)
    df = pd.DataFrame(rng.normal(size=(140_000, 1)) + rng.normal(size=(140_000, 2))).round(dict(enumerate(decimals)))
    assert df.agree.kendall_tau().estimate.item() == pytest.approx(stats.kendalltau(df[0], df[1]).statistic, abs=1e-12)
    assert df.agree.spearman().estimate.item() == pytest.approx(stats.spearmanr(df[0], df[1]).statistic, abs=1e-12)


@pytest.mark.parametrize("size", [2, 11, 126, 127, 128, 129, 181, 182])
@pytest.mark.parametrize("n_groups", [1, 3])
def test_patterns_are_read_back_at_the_edges_of_narrow_integers(size, n_groups):
    rng = np.random.default_rng(size)
    pairs = rng.choice([0, 1, size - 2, size - 1, np.nan], (3000, 2))
    pairs[:size] = np.arange(size)[:, None]
    df = pd.DataFrame(pairs, columns=["a", "b"]).assign(site=rng.integers(n_groups, size=3000))
    found = df.agree(by="site", level="nominal").crosstab("a", "b").stack()
    expected = df.dropna().value_counts(["site", "a", "b"]).sort_index()
    assert found[found > 0].to_dict() == expected.to_dict()


@pytest.mark.parametrize("method", ["krippendorff_alpha", "gwet_ac1", "fleiss_kappa", "icc", "rater_stats"])
def test_a_block_of_one_weighted_subject(method):
    df = pd.DataFrame({"item": [0, 0, 0, 1, 2, 3, 4, 5], "rater": list("abcdefgh"), "rating": [1, 2, 2, 1, 2, 1, 2, 1]})
    repeated = pd.concat([df.assign(item=df.item + 6 * copy) for copy in range(3)])
    weighted, written_out = (
        getattr(ratings, method)() for ratings in (df.assign(n=3).agree(frequency="n"), repeated.agree())
    )
    np.testing.assert_allclose(weighted.estimate, written_out.estimate, atol=1e-12)
