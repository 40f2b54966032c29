import numpy as np
import pytest

from tailcast.core.distributions.empirical import Members


@pytest.fixture
def outcomes():
    rng = np.random.default_rng(0)
    return np.where(rng.random((50, 21)) < 0.2, np.nan, rng.integers(0, 6, (50, 21)))


def test_both_sides_are_strict_shares_of_the_members_that_exist(outcomes):
    rows, levels = [row[~np.isnan(row)] for row in outcomes], np.full(50, 3.0)
    np.testing.assert_allclose(Members(outcomes).above(levels), [np.mean(r > 3) for r in rows])
    np.testing.assert_allclose(Members(outcomes).below(levels), [np.mean(r < 3) for r in rows])


@pytest.mark.parametrize("chance", [0.01, 0.5, 0.9])
def test_quantiles_are_numpys_inverted_cdf(outcomes, chance):
    expected = np.nanquantile(outcomes, chance, axis=1, method="inverted_cdf")
    np.testing.assert_array_equal(Members(outcomes).quantile(chance), expected)


def test_an_origin_without_members_has_no_answer():
    members = Members(np.full((1, 3), np.nan))
    assert np.isnan([members.above(np.zeros(1)), members.quantile(0.5)]).all()


def test_the_noise_of_a_sum_is_no_event():
    assert Members(np.array([[0.1 + 0.2]])).above(np.array([0.3])) == 0
