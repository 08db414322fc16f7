"""Large frames merge like subjects, by counting or by sorting. Neither may change a result."""

import numpy as np
import pandas as pd
import pytest

from pandas_agreement.encoded import patterns


@pytest.mark.parametrize(("raters", "categories"), [(3, 3), (8, 10), (40, 2), (5, 19)])
@pytest.mark.parametrize("gaps", [0, 0.01])
@pytest.mark.parametrize("roles", [{}, {"by": "site", "frequency": "n"}, {"cluster": "patient"}])
def test_merging_changes_nothing(raters, categories, gaps, roles, monkeypatch):
    rng, shape = np.random.default_rng(0), (3000, raters)
    truth, guess = rng.integers(categories, size=(3000, 1)), rng.integers(categories, size=shape)
    df = pd.DataFrame(np.where(rng.random(shape) < 0.3 / raters, guess, truth)).mask(rng.random(shape) < gaps)
    keys = {"site": rng.integers(3, size=3000), "n": rng.integers(1, 4, 3000), "patient": np.arange(3000) // 7}

    def results():
        ratings = df.assign(**keys).agree(raters=list(df), **roles)
        return pd.concat([ratings.krippendorff_alpha(), ratings.conger_kappa(missing="available")])

    merged = results()
    monkeypatch.setattr(patterns, "_FEW_SUBJECTS", np.inf)
    pd.testing.assert_frame_equal(merged, results(), rtol=1e-9)
