import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from pandas_agreement.statistics.variance.variance_limits import f_limits, mls_limits, mls_ratio_limits

TAIL = np.array(0.025)
squares = st.tuples(*[st.floats(0.05, 50)] * 4).map(np.array)


def terms(values, n, k, absolute):
    """The subject variance and the error variance of a complete design."""
    noise = [0, 1 / n, 1 - 1 / n, 0.5] if absolute else [0, 0, 1, 0]
    return values * [1 / k, 0, -1 / k, 0], values * noise, np.array([n - 1, k - 1, (n - 1) * (k - 1), n * k], float)


def test_one_term_has_the_chi_square_interval():
    assert_allclose(mls_limits(np.array([3.0]), np.array([7.0]), TAIL), 21 / stats.chi2.ppf([0.975, 0.025], 7))


def test_a_difference_is_just_positive_when_its_f_test_just_rejects():
    low, _ = mls_limits(np.array([stats.f.ppf(0.975, 4, 12), -1]), np.array([4.0, 12.0]), TAIL)
    assert_allclose(low, 0, atol=1e-9)


@given(squares, st.integers(3, 200), st.integers(2, 9))
def test_ratio_limits_are_exact_for_two_terms(values, n, k):
    design = terms(values, n, k, absolute=False)
    assert_allclose(mls_ratio_limits(*design, TAIL), f_limits(*design, TAIL), atol=1e-7)


@given(squares, st.integers(5, 200), st.integers(2, 9))
def test_ratio_limits_put_a_limit_of_the_difference_at_zero(values, n, k):
    signal, noise, df = terms(values, n, k, absolute=True)
    for side, limit in enumerate(mls_ratio_limits(signal, noise, df, TAIL)):
        found = mls_limits(signal - limit / noise.sum() * noise, df, TAIL)[side]
        assert abs(found) < 1e-6 or (limit == signal[2] and found < 0)
