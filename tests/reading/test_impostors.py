"""Columns that are no raters are refused, and real raters never are. All frames are simulated."""

import re
import warnings

import numpy as np
import pandas as pd
import pytest

from pandas_agreement import AgreementError, AgreementWarning, datasets

pytestmark = pytest.mark.filterwarnings("error")


def panel(kind, n, k=3, seed=0, noise=0.6):
    rng = np.random.default_rng(seed)
    latent = rng.normal(size=(n, 1)) + noise * rng.normal(size=(n, k))
    likert = np.clip(np.round(latent + 3), 1, 5).astype(int)
    values = {
        "likert": likert,
        "binary": (latent > 0).astype(int),
        "text": np.array(["low", "low", "mid", "high", "high"], object)[likert - 1],
        "continuous": np.round(120 + 15 * latent, 1),
        "whole": np.round(120 + 15 * latent).astype(int),
        "percent": np.clip(np.round(50 + 20 * latent), 0, 100).astype(int),
        "ranks": latent.argsort(0).argsort(0) + 1,
        "codes": np.round(latent * 40).astype(int) * 7919 % 1000,
    }[kind]
    return pd.DataFrame(values, columns=["ann", "ben", "cy", "dee", "eli", "flo"][:k])


def draw(values, n):
    return np.random.default_rng(1).choice(np.array(values, object), n).tolist()


def shuffled(n):
    return np.random.default_rng(1).permutation(n) + 1


REMARKS = ["hard to see the margin", "image was out of focus", "checked again with a colleague", "poor light"]
NAMED = {
    "id": shuffled,
    "ID": lambda n: np.arange(n) + 1,
    "Patient": lambda n: np.arange(n) + 1,
    "PatientID": shuffled,
    "subjid": lambda n: np.arange(n) // 2,
    "Case no.": lambda n: np.arange(n) % 3 + 1,
    "Unnamed: 0": np.arange,
    "image_name": lambda n: [f"img_{i}.png" for i in range(n)],
    "site": lambda n: np.arange(n) % 2 + 1,
    "Study Site": lambda n: draw(["Oslo", "Lyon"], n),
    "centre": lambda n: ["Oslo"] * n,
    "hospital": lambda n: draw(["North", "South"], n),
    "Age (years)": lambda n: draw(range(20, 80), n),
    "visit_date": lambda n: [20240101 + i % 3 for i in range(n)],
    "Reviewer comments": lambda n: ["low"] + [None] * (n - 1),
}
UNNAMED = {
    "counter": lambda n: np.arange(n) + 1,
    "accession": lambda n: shuffled(n) * 37 + 100_000,
    "coded": lambda n: [f"P{i:03}" for i in shuffled(n)],
    "timestamps": lambda n: pd.date_range("2024-01-01", periods=n, freq="h"),
    "iso dates": lambda n: draw(["2024-01-05", "2024-02-11"], n),
    "local dates": lambda n: draw(["05/01/2024", "11/2/24"], n),
    "places": lambda n: draw(["Oslo", "Lyon", "Pune"], n),
    "remarks": lambda n: [f"{text} {i}" if i % 3 else None for i, text in enumerate(draw(REMARKS, n))],
    "year": lambda n: draw([2023, 2024], n),
}


def refusal(frame, **keywords):
    with pytest.raises(AgreementError) as caught:
        frame.agree(**keywords)
    return str(caught.value)


def follow(frame, message):
    """Make the first call that a refusal writes out."""
    return eval(re.search(r"df[.\w()']*\.agree[.\w]*\(.*?\)(?=[., ])", message)[0], {"df": frame})


@pytest.mark.parametrize("n", [4, 30, 2000])
@pytest.mark.parametrize("kind", ["likert", "text", "continuous"])
@pytest.mark.parametrize("name", NAMED)
def test_column_with_a_telling_name_is_refused(name, kind, n):
    frame = panel(kind, n).assign(**{name: NAMED[name](n)})
    assert f"{name!r} looks like" in refusal(frame)


@pytest.mark.parametrize("n", [12, 60, 2000])
@pytest.mark.parametrize("kind", ["likert", "binary", "text", "continuous"])
@pytest.mark.parametrize("guise", UNNAMED)
def test_column_is_refused_on_its_values_alone_and_the_call_shown_mends_it(guise, kind, n):
    frame = panel(kind, n)
    frame.insert(0, "x", UNNAMED[guise](n))
    message = refusal(frame)
    assert "'x' looks like" in message
    assert follow(frame, message).to_wide().columns.tolist() == ["ann", "ben", "cy"]


def test_naming_the_raters_switches_the_check_off():
    frame = panel("likert", 30).assign(id=range(30))
    assert frame.agree(raters=list(frame)).describe().n_raters[0] == 4


def test_two_columns_with_a_vocabulary_of_their_own_are_refused():
    frame = panel("text", 40).assign(left=draw(["m1", "m2", "m3"], 40), right=draw(["m2", "m3", "m1"], 40))
    assert "raters=['ann', 'ben', 'cy']" in refusal(frame)


def test_labels_spelt_another_way_are_refused():
    assert "spelt another way" in refusal(pd.DataFrame({"a": ["yes", "no"] * 6, "b": ["Y", "N"] * 6}))


@pytest.mark.parametrize(("name", "how"), [("Total", "sum"), ("mean_score", "mean")])
def test_summary_column_is_refused(name, how):
    frame = panel("likert", 20)
    assert "summary" in refusal(frame.assign(**{name: frame.agg(how, axis=1)}))


def test_summary_row_is_refused():
    frame = panel("likert", 20).astype(float)
    frame.loc["Mean"] = frame.mean()
    assert "iloc[:-1]" in refusal(frame)


def test_frequency_column_is_refused():
    frame = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "n": [40, 7, 9, 44]})
    assert follow(frame, refusal(frame)).describe().n_subjects[0] == 100


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize("n", [6, 40, 1500])
@pytest.mark.parametrize("kind", ["likert", "text", "continuous"])
@pytest.mark.parametrize("who", [["ann", "ben", "cy"], [1, 2, 3]])
def test_long_frame_with_unfamiliar_names_is_refused(who, kind, n, shuffle):
    frame = panel(kind, n).set_axis(who, axis=1).rename_axis("clip").reset_index()
    frame = frame.melt("clip", var_name="who", value_name="y").infer_objects()
    message = refusal(frame.sample(frac=1, random_state=0) if shuffle else frame)
    assert "rater=" in message
    assert "raters=['" not in message
    if n < 1500 and kind == "continuous":
        assert "df.agree(subject='clip', rater='who', rating='y')" in message


@pytest.mark.parametrize("name", datasets.catalogue().query("layout != 'wide'").index)
def test_tables_of_counts_are_refused(name):
    table = datasets.load(name)
    expected = getattr(table.agree, f"from_{datasets.catalogue().layout[name]}")().fleiss_kappa().estimate[0]
    for frame in table, table.reset_index():
        assert follow(frame, refusal(frame)).fleiss_kappa().estimate[0] == pytest.approx(expected)


def changed(frame, how):
    first = frame.columns[0]
    if how == "sorted":
        return frame.sort_values(first, ignore_index=True)
    if how == "constant":
        return frame.assign(**{first: frame[first].min()})
    if how == "strict" and frame[first].dtype.kind != "O":
        return frame.assign(**{first: frame[first] - (frame[first].max() - frame[first].min() + 1) // 2})
    if how == "gaps":
        return frame.mask(np.random.default_rng(2).random(frame.shape) < 0.3)
    return frame


@pytest.mark.parametrize("how", ["plain", "sorted", "constant", "strict", "gaps"])
@pytest.mark.parametrize("kind", ["likert", "binary", "text", "continuous", "whole", "percent", "ranks", "codes"])
def test_real_raters_pass(kind, how):
    for seed, (n, k, noise) in enumerate(
        (n, k, noise) for n in (2, 3, 5, 8, 12, 30, 500) for k in (2, 3, 5) for noise in (0.2, 1, 3)
    ):
        frame = changed(panel(kind, n, k, seed, noise), how)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", AgreementWarning)
            assert frame.agree().to_long().shape[0] == frame.count().sum()


@pytest.mark.parametrize(
    "columns",
    [
        {"patient": [3, 7, 5, 8, 2, 6], "clinician": [2, 5, 5, 6, 2, 4]},
        {"clinic": [142, 151, 128, 166, 135, 149], "home": [131, 139, 122, 150, 130, 137]},
        {"ID": [1, 2, 2, 3, 1], "JS": [1, 2, 3, 3, 1], "NR": [1, 2, 2, 3, 2]},
        {"ann_site": ["lung", "liver", "lung"], "ben_site": ["lung", "liver", "bone"]},
        {"ann_label_id": [11, 12, 11, 13], "ben_label_id": [11, 12, 13, 13]},
        {"site_1": [1, 2, 3, 2], "site_2": [1, 2, 3, 3], "time_1": [1, 2, 2, 3]},
        {"human_mean": [1.3, 2.7, 4.0, 3.3], "judge_a": [1, 3, 4, 4], "judge_b": [2, 3, 5, 3]},
        {"a": range(1, 13), "b": range(21, 33), "c": range(41, 53)},
        {"a": range(1, 13), "b": range(12, 0, -1)},
        {"a": [0, 1, 2] * 4, "b": [1, 2, 0] * 4, "c": [2, 0, 1] * 4},
        {"a": [1] * 3 + [2] * 3 + [3] * 3, "b": [1, 2, 3] * 3, "c": [1, 2, 2] * 3},
        {
            "cm": [150, 161, 172, 158, 190, 181],
            "m": [1.5, 1.6, 1.7, 1.6, 1.9, 1.8],
            "tape": [1.5, 1.6, 1.7, 1.5, 1.9, 1.8],
        },
        {"a": ["not at all", "a little bit", "a great deal"], "b": ["not at all", "a great deal", "a great deal"]},
        {"a": pd.to_datetime(["2020-01-01", "2020-03-01"]), "b": pd.to_datetime(["2020-01-01", "2020-04-01"])},
        {"rater": [1, 2, 3, 1], "label": [1, 2, 3, 2]},
    ],
    ids=lambda columns: "-".join(columns),
)
def test_raters_in_odd_guises_pass(columns):
    assert pd.DataFrame(columns).agree.describe().n_raters[0] == len(columns)


def test_pivot_with_numbered_subjects_and_raters_is_no_crosstab():
    long = panel("likert", 3).set_axis(range(3), axis=1).agree.to_long()
    assert long.pivot(index="subject", columns="rater", values="rating").agree.describe().n_raters[0] == 3


def test_constant_label_that_nobody_else_uses_is_doubted():
    with pytest.warns(AgreementWarning, match="'x' shares no label"):
        panel("text", 30).assign(x="unsure").agree()
