import numpy as np
import pytest

from pandas_agreement.encoded.sorting import sort_within

SHAPES = {
    "distinct": lambda rng, n: rng.normal(size=n),
    "tied": lambda rng, n: rng.normal(size=n).round(1),
    "a few ties": lambda rng, n: rng.integers(0, 20 * n, n).astype(float),
    "constant": lambda rng, n: np.full(n, 0.1),
    "narrow integers": lambda rng, n: rng.integers(-128, 128, n).astype(np.int8),
    "an outlier hides all differences": lambda rng, n: np.append(rng.normal(size=n - 1).round(2), 1e300),
    "some differ in the last bit": lambda rng, n: rng.integers(1, 20 * n, n) * (1 + rng.integers(0, 2, n) * 2e-16),
    "the range overflows": lambda rng, n: rng.uniform(-1, 1, n) * 1.7e308,
    "subnormal": lambda rng, n: rng.integers(0, 500, n) * 5e-324,
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n", [40, 5000])
@pytest.mark.parametrize("n_keys", [1, 7])
def test_sorting_is_exact_and_stable(shape, n, n_keys):
    rng = np.random.default_rng(n)
    values, keys = SHAPES[shape](rng, n), rng.integers(0, n_keys, n)
    found, order = sort_within(values, keys if n_keys > 1 else keys[:1], n_keys), np.lexsort((values, keys))
    pairs = list(zip(keys[order], values[order], strict=True))
    np.testing.assert_array_equal(found.order, order)
    np.testing.assert_array_equal(np.arange(n_keys).repeat(np.diff(found.edges)), keys[order])
    assert found.starts.tolist() == [place == 0 or pairs[place] != pairs[place - 1] for place in range(n)]
