import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from tailcast.signal.spectral.trajectory import elementary_series, leading_vectors, reconstruct


def dense_ssa(values, window, count):
    """The textbook algorithm: build the matrix, take its SVD, average the anti-diagonals."""
    left, singular, right = np.linalg.svd(sliding_window_view(values, window).T, False)
    terms = [singular[k] * np.outer(left[:, k], right[k])[::-1] for k in range(count)]
    offsets = range(1 - window, len(values) - window + 1)
    return singular[:count], np.array(
        [[term.diagonal(k).mean() for k in offsets] for term in terms]
    )


@pytest.mark.parametrize("kind", [float, complex])
@pytest.mark.parametrize("window", [7, 100, 250, 480])
def test_agrees_with_a_dense_svd(window, kind):
    noise = np.random.default_rng(window).normal(size=(2, 601))
    values = 2 + np.exp(0.3j * np.arange(601)) + noise[0] + 1j * noise[1]
    values = values if kind is complex else values.real
    singular, vectors = leading_vectors(values, window, 5)
    expected_singular, expected_series = dense_ssa(values, window, 5)
    np.testing.assert_allclose(singular, expected_singular, rtol=1e-9)
    np.testing.assert_allclose(elementary_series(values, vectors), expected_series, atol=1e-7)


@pytest.mark.parametrize("window", [120, 600])
def test_equal_singular_values_are_both_found(window):
    # A sine of amplitude A whose period divides both sides of X gives A sqrt(L K) / 2, twice.
    t = np.arange(2 * window - 1)
    values = np.sin(2 * np.pi * t / 12) + 0.5 * np.sin(2 * np.pi * t / 30)
    singular, vectors = leading_vectors(values, window, 6)
    np.testing.assert_allclose(singular / window, [0.5, 0.5, 0.25, 0.25, 0, 0], atol=1e-7)
    np.testing.assert_allclose(reconstruct(values, vectors[:4]), values, atol=1e-9)


def test_all_components_sum_to_the_series():
    values = np.random.default_rng(0).normal(size=40_000)
    _, vectors = leading_vectors(values, 12, 12)
    np.testing.assert_allclose(reconstruct(values, vectors), values, atol=1e-10)


@pytest.mark.parametrize("level", [0.0, 3.0, 1e200, 1e-200])
def test_a_constant_is_its_own_first_component(level):
    values = np.full(900, level)
    _, vectors = leading_vectors(values, 300, 3)
    np.testing.assert_allclose(reconstruct(values, vectors[:1]), values)
