"""The compiled arithmetic, each piece against a few lines of NumPy or SciPy."""

import numpy as np
import pytest
from scipy import optimize, special, stats

from tailcast.methods.common import logistics
from tailcast.methods.mixture import network, training
from tailcast.methods.mixture.features import _standardise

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
    logistics.edges_at(mixtures, np.full(len(edges), special.logit(chance)), side, edges)
    logistics.beyond(mixtures, edges, side, found)
    tail = stats.logistic.sf if side > 0 else stats.logistic.cdf
    np.testing.assert_allclose(found, chance, rtol=1e-6)
    np.testing.assert_allclose(
        (shares * tail(edges[:, None], locations, scales)).sum(1), chance, 1e-3
    )


def test_an_update_is_clipped_adam_then_a_group_lasso(rng):
    state = rng.normal(0, 0.1, (5, network.weight_count(INPUTS))).astype(np.float32)
    state[3] **= 2
    weights, average, mean, square, gradient = state.astype(float)
    step, batch, sparsity = 7, 1, 20.0
    slope = gradient * min(1 / batch, 5 / np.linalg.norm(gradient))
    mean = 0.9 * mean + 0.1 * slope
    square = 0.99 * square + 0.01 * slope**2
    weights -= network.RATE * (mean / (1 - 0.9**step)) / np.sqrt(square / (1 - 0.99**step))
    first, _, _, skip = network.layers(weights)
    sizes = np.linalg.norm(np.hstack([first, skip])[1:], axis=1, keepdims=True)
    for layer in (first, skip):
        layer[1:] *= 1 - network.RATE * sparsity / sizes
    average += 4 / (step + 3) * (weights - average)
    network._update(state, network.layers(state[0]), step, batch, sparsity)
    np.testing.assert_allclose(state[:4], [weights, average, mean, square], rtol=1e-4, atol=1e-6)


def test_the_best_constant_is_as_likely_as_scipys(rng):
    values = np.append(rng.logistic(-0.5, 0.3, 700), rng.logistic(1, 0.5, 300))
    targets = np.full((len(values), 9), np.nan)
    targets[:, 0], targets[:, 1] = values, 0.01

    def loss(outputs):
        shares, locations, scales = mixture_of(outputs[None])
        densities = stats.logistic.pdf(values[:, None] + 0.005, locations, scales)
        return -np.log(densities @ shares[0]).mean()

    ours = training._best_constant(targets.astype(np.float32))[:9].astype(float)
    assert loss(ours) == pytest.approx(optimize.minimize(loss, ours).fun, abs=0.01)


def test_the_log_loss_is_that_of_each_interval(rng):
    shares, locations, scales = mixture_of(rng.normal(size=(50, 9)))
    targets = np.column_stack([rng.normal(size=50), rng.uniform(0.1, 2, 50)]).astype(np.float32)
    lower, upper = (stats.logistic.cdf(t[:, None], locations, scales) for t in targets.cumsum(1).T)
    expected = -np.log((shares * (upper - lower)).sum(axis=1)).mean()
    mixtures = np.hstack([shares, locations, scales]).T.astype(np.float32, order="C")
    assert logistics.mean_log_loss(mixtures, targets) == pytest.approx(expected, rel=1e-4)


def test_standardising_softens_outliers_and_fills_gaps_with_the_mean(rng):
    table = (20 * rng.standard_cauchy((200, 8))).astype(np.float32)
    table[::7, 2] = np.nan
    centres, gains = rng.uniform(0.1, 1, (2, 8)).astype(np.float32)
    z = np.nan_to_num(np.clip((table - centres) * gains, -100, 100))
    expected = np.where(np.abs(z) > 5, np.sign(z) * (2 * np.sqrt(5 * np.abs(z)) - 5), z)
    _standardise(table, centres, gains)
    np.testing.assert_allclose(table, expected, rtol=1e-5)
