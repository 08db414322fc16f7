"""Files as people save them give the clean result, or a message that names the cause."""

import io
import unicodedata
import warnings

import numpy as np
import pandas as pd
import pytest

from pandas_agreement import AgreementError, AgreementWarning


def clean(kind):
    rng = np.random.default_rng(0)
    codes = np.where(rng.random((40, 3)) < 0.7, rng.integers(3, size=(40, 1)), rng.integers(3, size=(40, 3)))
    values = (
        codes * 1.3 + rng.random((40, 3)).round(1) if kind == "numbers" else np.array(["léger", "mid", "high"])[codes]
    )
    df = pd.DataFrame(values, columns=["ann", "ben", "cy"]).mask(rng.random((40, 3)) < 0.1)
    if kind == "long":
        return df.rename_axis("item").reset_index().melt("item", var_name="rater", value_name="rating")
    return df


def alpha(df):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", AgreementWarning)
        return df.agree.krippendorff_alpha()[["estimate", "ci_low", "n_subjects", "n_raters"]]


def saved(kind, **options):
    return clean(kind).to_csv(**{"index": False, **options})


def read(text, **options):
    return pd.read_csv(io.BytesIO(text.encode()), **options)


def on_every_other_line(change):
    return lambda text: "\n".join(change(line) if row % 2 else line for row, line in enumerate(text.split("\n")))


every_kind = pytest.mark.parametrize("kind", ["text", "numbers", "long"])
HARMLESS = {
    "windows line ends": lambda text: text.replace("\n", "\r\n"),
    "byte order mark": lambda text: "\ufeff" + text,
    "spaces after commas": on_every_other_line(lambda line: line.replace(",", ", ")),
    "spaces in the header too": lambda text: text.replace(",", " , "),
    "letter case": on_every_other_line(lambda line: line.replace("high", "HIGH").replace("léger", "Léger")),
    "a full stop after a label": on_every_other_line(lambda line: line.replace("mid", "mid.")),
    "decomposed accents": on_every_other_line(lambda line: unicodedata.normalize("NFD", line)),
    "empty rows": lambda text: text.replace("\n", "\n,,\n", 3) + ",,\n\n",
    "an empty last column": lambda text: text.replace("\n", ",\n"),
}


@every_kind
@pytest.mark.parametrize("change", HARMLESS)
def test_harmless_ways_of_saving(kind, change):
    pd.testing.assert_frame_equal(alpha(read(HARMLESS[change](saved(kind)))), alpha(clean(kind)))


@every_kind
def test_a_spreadsheet(kind, tmp_path):
    clean(kind).to_excel(tmp_path / "plain.xlsx", index=False)
    pd.testing.assert_frame_equal(alpha(pd.read_excel(tmp_path / "plain.xlsx")), alpha(clean(kind)))
    clean(kind).to_excel(tmp_path / "lower.xlsx", index=False, startrow=2)
    with pytest.raises(AgreementError, match="skiprows="):
        alpha(pd.read_excel(tmp_path / "lower.xlsx"))


@every_kind
@pytest.mark.parametrize("separator", [";", "\t", "|"])
def test_another_separator(kind, separator):
    with pytest.raises(AgreementError, match="sep="):
        alpha(read(saved(kind, sep=separator)))


@every_kind
@pytest.mark.parametrize("title", ["Reader study\n", "Reader study,,\n"])
def test_a_title(kind, title):
    with pytest.raises(AgreementError, match="skiprows="):
        alpha(read(title + saved(kind)))


def test_decimal_commas():
    with pytest.raises(AgreementError, match='decimal=","'):
        alpha(read(saved("numbers", sep=";", decimal=","), sep=";"))


@pytest.mark.parametrize("kind", ["text", "numbers"])
def test_a_saved_index(kind):
    with pytest.raises(AgreementError, match="'Unnamed: 0' looks like an id"):
        alpha(read(saved(kind, index=True)))


@every_kind
def test_two_files_joined(kind):
    with pytest.raises(AgreementError, match="repeats the header"):
        alpha(read(saved(kind) * 2))
