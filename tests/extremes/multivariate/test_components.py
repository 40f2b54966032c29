"""PCA and nonlinear PCA."""

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import approx_fprime

from tailcast import TailcastError, extremes
from tailcast.extremes.multivariate import bottleneck


@pytest.mark.parametrize("size", [(200, 5), (6, 40)])
def test_pca_is_the_singular_value_decomposition(rng, size):
    rows = rng.normal(size=size) * np.arange(1, size[1] + 1)
    _, values, axes = np.linalg.svd(rows - rows.mean(axis=0))
    found = extremes.pca(rows)
    np.testing.assert_allclose(np.abs(found.patterns), np.abs(axes[:3]), atol=1e-9)
    np.testing.assert_allclose(found.explained, (values**2 / (values**2).sum())[:3])


def test_the_networks_cost_and_gradient_match_numpy(rng):
    rows, weights = rng.normal(0, 3, (3, 50)), rng.normal(size=bottleneck.weight_count(3, 4))

    def cost(weights):
        u, fitted = bottleneck.apply(rows, weights, 4)
        first = weights[:-4].reshape(4, -1)[:, :3]
        shape = u.mean() ** 2 + ((u**2).mean() - 1) ** 2
        return ((fitted - rows) ** 2).sum(axis=0).mean() + shape + 0.3 * (first**2).sum()

    gradient = np.empty(len(weights))
    assert bottleneck.cost(rows, weights, 4, 0.3, gradient) == approx(cost(weights), rel=1e-9)
    np.testing.assert_allclose(gradient, approx_fprime(weights, cost), atol=1e-4, rtol=1e-5)


def test_training_takes_the_textbooks_bfgs_steps(rng):
    """Nocedal and Wright (2006), equation 6.17 and algorithm 3.1."""
    rows, start = rng.normal(size=(2, 100)), rng.normal(0, 0.5, bottleneck.weight_count(2, 2))

    def cost(weights):
        gradient = np.empty(len(weights))
        return bottleneck.cost(rows, weights, 2, 0.1, gradient), gradient

    weights, identity = start.copy(), np.eye(len(start))
    inverse = identity
    for _ in range(15):
        value, gradient = cost(weights)
        step = -inverse @ gradient
        while cost(weights + step)[0] > value + 1e-4 * step @ gradient:
            step /= 2
        weights += step
        change = cost(weights)[1] - gradient
        if (curvature := step @ change) > 0:
            left = identity - np.outer(step, change) / curvature
            inverse = left @ inverse @ left.T + np.outer(step, step) / curvature
    bottleneck.train(rows, start, 2, 0.1, 15)
    np.testing.assert_allclose(start, weights, atol=1e-7)


@pytest.mark.parametrize("penalty", [0, 0.01, 0.1, 1])
def test_a_parabola(penalty):
    rng = np.random.default_rng(0)
    t = rng.uniform(-1, 1, 400)
    rows = np.column_stack([t, t**2]) + rng.normal(0, 0.02, (400, 2))
    curve = extremes.nonlinear_pca(rows, penalty=penalty)
    assert curve.error <= 0.002 and curve.linear_error == approx(0.21, abs=0.02)
    assert np.corrcoef(curve.position, t)[0, 1] > 0.99
    np.testing.assert_allclose(curve.maps + rows.mean(axis=0), [[-1, 1], [1, 1]], atol=0.08)
    assert len(curve.starts) == 30 and curve.starts.angle.median() < 5


def test_a_seed_repeats_and_few_rows_are_refused(rng):
    rows = rng.normal(size=(60, 4))
    first, again = (extremes.nonlinear_pca(rows, starts=3) for _ in range(2))
    assert first.position.equals(again.position)
    with pytest.raises(TailcastError, match="at least 20 rows"):
        extremes.nonlinear_pca(rows[:10])
