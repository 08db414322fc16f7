import numpy as np
import pandas as pd
import pytest

from pandas_agreement import AgreementError, interpret


def frame(estimates, coefficient="cohen_kappa"):
    return pd.DataFrame({"coefficient": coefficient, "estimate": estimates, "ci_low": np.subtract(estimates, 0.3)})


PUBLISHED = {
    "landis-koch": {
        "poor": [-1, -0.01],
        "slight": [0, 0.2],
        "fair": [0.21, 0.4],
        "moderate": [0.41, 0.6],
        "substantial": [0.61, 0.8],
        "almost perfect": [0.81, 1],
    },
    "fleiss": {"poor": [-1, 0.39], "fair to good": [0.4, 0.75], "excellent": [0.76, 1]},
    "altman": {
        "poor": [-1, 0.2],
        "fair": [0.21, 0.4],
        "moderate": [0.41, 0.6],
        "good": [0.61, 0.8],
        "very good": [0.81, 1],
    },
    "cicchetti": {"poor": [-1, 0.39], "fair": [0.4, 0.59], "good": [0.6, 0.74], "excellent": [0.75, 1]},
    "koo-li": {"poor": [-1, 0.49], "moderate": [0.5, 0.74], "good": [0.75, 0.9], "excellent": [0.91, 1]},
    "krippendorff": {"unreliable": [-1, 0.666], "tentative": [0.667, 0.799], "reliable": [0.8, 1]},
}


@pytest.mark.parametrize("noise", [-2e-16, 0, 2e-16])
@pytest.mark.parametrize("scale", PUBLISHED)
def test_both_ends_of_every_band(scale, noise):
    result = interpret(frame(np.ravel(list(PUBLISHED[scale].values())) + noise), scale=scale)
    assert result.band.tolist() == np.repeat(list(PUBLISHED[scale]), 2).tolist()


def test_lower_limit_has_its_own_band_and_the_input_is_untouched():
    given = frame([0.85, np.nan]).set_axis([7, 7])
    result = interpret(given, scale="Koo_Li")
    assert result.iloc[0][["band", "band_low"]].tolist() == ["good", "moderate"]
    assert result.iloc[1][["band", "band_low"]].isna().all()
    assert (result.band >= "moderate").tolist() == [True, False]
    assert "band" not in given


def test_only_coefficients_of_agreement_get_a_band():
    banded = ["ICC(A,k)", "krippendorff_alpha", "gwet_ac2", "lin_ccc", "free_response_kappa", "pabak"]
    others = ["percent_agreement", "lower_limit", "sem_agreement", "bias_index", "pearson", "difference", "kappa_max"]
    result = interpret(frame([0.7] * 13, banded + others))
    assert result.coefficient[result.band.notna()].tolist() == banded


def test_bad_input_is_refused():
    with pytest.raises(AgreementError, match="Did you mean 'cicchetti'"):
        interpret(frame([0.5]), scale="cichetti")
    with pytest.raises(AgreementError, match="result frame"):
        interpret(0.5)
