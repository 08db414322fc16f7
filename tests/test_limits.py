import numpy as np
import pandas as pd
import pytest

from pandas_agreement import AgreementError

MEASURED = pd.DataFrame(
    np.random.default_rng(0).normal(size=(15_000, 1)) + np.random.default_rng(1).random((15_000, 2))
)
CROWD = pd.DataFrame({"item": np.arange(40_000) // 2, "rater": np.arange(40_000), "rating": np.arange(40_000) % 3})
EVERYONE = pd.DataFrame({"item": 0, "rater": np.arange(3000), "rating": np.arange(3000) % 2})


@pytest.mark.parametrize(
    ("call", "alternative"),
    [
        (MEASURED.agree.coincidence, "[Rr]ound"),
        (MEASURED.agree.crosstab, "[Rr]ound"),
        (lambda: MEASURED.agree.cohen_kappa(weights="linear"), "quadratic"),
        (lambda: MEASURED.agree.krippendorff_alpha(distance=lambda a, b: abs(a - b)), "level"),
        (CROWD.agree.to_wide, "to_long"),
        (EVERYONE.agree.cohen_kappa, "rater_stats"),
        (pd.DataFrame([[10**9, 1], [1, 10**9]]).agree.from_crosstab().to_long, "expand=False"),
    ],
)
def test_past_a_limit_the_refusal_names_an_alternative(call, alternative):
    with pytest.raises(AgreementError, match=f"the limit is .*{alternative}"):
        call()


def test_a_table_of_billions_is_not_expanded():
    result = (pd.DataFrame([[4, 1], [1, 4]]) * 10**9).agree.from_crosstab().cohen_kappa()
    assert (result.estimate.item(), result.n_subjects.item()) == (pytest.approx(0.6), 10**10)
