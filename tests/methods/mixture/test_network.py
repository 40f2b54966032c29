"""The compiled arithmetic, each piece against a few lines of NumPy or SciPy."""

import numpy as np
import pytest
from scipy import special, stats

from tailcast.methods.mixture import logistics, network, training
from tailcast.methods.mixture.matmul import multiply

INPUTS = 16


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def outputs_of(weights, table):
    first, second, last, skip = network.layers(weights)

    def silu(x):
        return x * special.expit(x)

    return silu(silu(table @ first) @ second) @ last + table @ skip


def mixture_of(outputs):
    return special.softmax(outputs[:, :3], axis=1), outputs[:, 3:6], np.exp(outputs[:, 6:9])


def loss_of(weights, table, targets):
    outputs = outputs_of(weights, table)
    shares, locations, scales = mixture_of(outputs)
    lower, upper = targets[:, :1], targets[:, :1] + targets[:, 1:2]
    inside = stats.logistic.cdf(upper, locations, scales) - stats.logistic.cdf(
        lower, locations, scales
    )
    side = np.nansum(special.huber(2, outputs[:, 9:] - targets[:, 2:]))
    return -np.log((shares * inside).sum(axis=1)).sum() + network.SIDE_WEIGHT * side


@pytest.mark.parametrize(("rows", "depth", "columns"), [(8, 1, 16), (24, 37, 48), (16, 8, 112)])
@pytest.mark.parametrize("transposed", [False, True])
def test_products_agree_with_numpy(rng, rows, depth, columns, transposed):
    a, b, out = (
        rng.normal(size=shape).astype(np.float32)
        for shape in [(rows, depth), (depth, columns), (rows, columns)]
    )
    expected = out + a @ b
    multiply(out, a.T.copy() if transposed else a, b, transposed, True)
    np.testing.assert_allclose(out, expected, atol=1e-4)


def test_merged_components_keep_the_networks_mean_and_variance(rng):
    networks = rng.normal(0, 0.12, (3, network.weight_count(INPUTS))).astype(np.float32)
    table = rng.normal(size=(70, INPUTS)).astype(np.float32)

    def moments(shares, locations, scales):
        squares = locations**2 + scales**2 * np.pi**2 / 3
        return (shares * locations).sum(axis=1), (shares * squares).sum(axis=1)

    centre, log_spread = rng.normal(0, 0.1, (2, INPUTS))
    shift, stretch = (table @ centre)[:, None], np.exp(table @ log_spread)[:, None]
    plain = [mixture_of(outputs_of(weights, table)) for weights in networks]
    each = [moments(w, shift + stretch * m, stretch * s) for w, m, s in plain]
    finished = np.array([network.finished(weights, centre, log_spread) for weights in networks])
    merged = moments(*np.split(training.predict(finished, table).T, 3, axis=1))
    np.testing.assert_allclose(merged, np.mean(each, axis=0), rtol=1e-3, atol=1e-4)


def test_the_gradient_is_that_of_the_loss(rng):
    weights = rng.normal(0, 0.12, network.weight_count(INPUTS))
    table, targets = rng.normal(size=(32, INPUTS)), rng.normal(size=(32, 9))
    targets[:, 1] = rng.choice([1e-3, 0.5, 300], 32)  # a point, a tie, a ceiling
    targets[::5, 4] = np.nan
    state = network.aligned(5, len(weights))
    state[0] = weights
    singles = table.astype(np.float32), targets.astype(np.float32)
    network.train(state, *singles, np.arange(32)[None], 0, 0.0)
    for direction in rng.normal(size=(5, len(weights))):
        up, down = (loss_of(weights + h * direction, table, targets) for h in (1e-6, -1e-6))
        assert state[4] @ direction == pytest.approx((up - down) / 2e-6, rel=2e-3, abs=0.05)


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("chance", [1e-9, 0.02, 0.5])
def test_chances_and_their_inverse_agree_with_scipy(rng, side, chance):
    shares, locations, scales = mixture_of(2 * rng.normal(size=(200, 9)))
    mixtures = np.hstack([shares, locations, scales]).T.astype(np.float32, order="C")
    edges, found = np.empty((2, 200))
    logistics.edges_at(mixtures, chance, side, edges)
    logistics.beyond(mixtures, edges, side, found)
    tail = stats.logistic.sf if side > 0 else stats.logistic.cdf
    np.testing.assert_allclose(found, chance, rtol=1e-6)
    np.testing.assert_allclose(
        (shares * tail(edges[:, None], locations, scales)).sum(1), chance, 1e-3
    )
