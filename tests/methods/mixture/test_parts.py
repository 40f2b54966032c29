"""The steps of the default method, one at a time."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats
from sklearn.linear_model import LinearRegression

from tailcast.core.question import Question
from tailcast.methods.common.bounds import bounds_of
from tailcast.methods.common.character import wanders
from tailcast.methods.common.ridge import blocked_folds, fit_ridge
from tailcast.methods.common.ties import Ties
from tailcast.methods.common.warp import Warp
from tailcast.methods.mixture import history
from tailcast.methods.mixture.covariates import Covariates
from tailcast.methods.mixture.tail import EDGE, TailCorrection
from tailcast.signal.autoregression import Autoregression


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def ar(rng, rows, a):
    return signal.lfilter([1], [1, -a], rng.normal(size=rows))


def described(part, values):
    wanted = np.ones(len(values), bool) if values.ndim > 1 else ~np.isnan(values)
    table = np.zeros((wanted.sum(), history.WIDTH), np.float32)
    part.advance(part.start(), values, wanted, table, 0)
    return table


def test_history_agrees_with_pandas_and_a_plain_forecast(rng):
    x = signal.lfilter([1], [1, -1.2, 0.5], rng.normal(size=4000))
    (fitted,) = history.History.of(x, [Question(horizon=4, lead=2)], wanders=False)
    last, series = described(fitted, x)[-1], pd.Series(x)
    changes = [x[-1] - x[-1 - lag] for lag in history.LAGS]
    means = [series.ewm(halflife=k).mean().iloc[-1] - x[-1] for k in history.MEANS]
    rough = [np.log(series.diff().abs().ewm(halflife=k).mean().iloc[-1]) for k in history.ROUGHNESS]
    np.testing.assert_allclose(last[:8], changes + means, atol=1e-5)
    np.testing.assert_allclose(last[8:12], rough, atol=0.05)  # ours adds 2% of the usual step
    model = Autoregression(fitted.weights[::-1], 1.0)
    path = model.forecast(x - fitted.mean, 6)[2:] + fitted.mean - x[-1]
    np.testing.assert_allclose(last[-4:], [path.max(), path[0], path[-1], path.mean()], atol=1e-5)


def test_a_long_gap_is_like_a_fresh_start(rng):
    x = ar(rng, 6000, 0.8)
    (fitted,) = history.History.of(x, [Question(horizon=3)], wanders=False)
    wild_then_silent = np.concatenate([100 * x[:50], np.full(5000, np.nan), x[:20]])
    np.testing.assert_allclose(
        described(fitted, wild_then_silent)[-20:], described(fitted, x[:20]), atol=0.01
    )


def test_a_covariate_is_held_for_a_horizon_and_then_flagged(rng):
    column = rng.normal(size=(500, 1)).cumsum(axis=0)
    fitted = Covariates.of(column, horizon=5)
    column[100:110] = np.nan
    table = described(fitted, column)
    assert (table[100:105, 0] == table[99, 0]).all()
    assert np.isnan(table[105:110, :6]).all()
    assert np.flatnonzero(table[:, 6]).tolist() == [105, 106, 107, 108, 109]


def test_a_covariate_with_no_memory_is_not_held_at_all(rng):
    column = rng.normal(size=(500, 1))
    fitted = Covariates.of(column, horizon=5)
    column[100:102] = np.nan
    assert np.flatnonzero(described(fitted, column)[:, 6]).tolist() == [100, 101]


def test_the_warp_finds_the_logarithm_and_leaves_a_normal_series_straight(rng):
    x = ar(rng, 20_000, 0.8) / 2
    for values in (x, np.exp(x), -np.exp(x)):
        warp = Warp.likeliest(values, np.roll(values, 1))
        assert abs(np.corrcoef(warp.apply(values), x)[0, 1]) > 0.995
        np.testing.assert_allclose(warp.undo(warp.apply(values)), values, atol=1e-9)


def test_walks_wander_and_prices_take_the_logarithm(rng):
    walk = np.cumsum(rng.normal(size=5000))
    assert wanders(walk)
    assert not wanders(ar(rng, 5000, 0.95))
    for values in (walk + 1000, 100 * np.exp(walk / 50)):
        steps = np.diff(Warp.of_steps(values, relative=False).apply(values))
        assert np.corrcoef(steps, np.diff(walk))[0, 1] > 0.9999


def test_levels_on_a_lattice_are_answered_between_its_values(rng):
    ties = Ties.of(np.round(rng.normal(size=5000), 1))
    levels = np.array([0.3, 0.34, 0.39, 12.0])
    np.testing.assert_allclose(ties.edge(levels, 1), [0.35, 0.35, 0.35, 12.05], atol=1e-6)
    np.testing.assert_allclose(ties.edge(levels, -1), [0.25, 0.35, 0.35, 11.95], atol=1e-6)


def test_a_pile_is_a_floor_but_one_long_trough_is_not(rng):
    x = ar(rng, 5000, 0.5)
    assert Ties.of(np.maximum(x, 0)).floor == 0
    assert Ties.of(np.minimum(x, 1)).ceiling == 1
    assert Ties.of(rng.poisson(1.5, 5000).astype(float)).floor == 0
    x[100:130] = -9
    assert Ties.of(x).floor == -np.inf


def test_only_a_cliff_is_a_bound(rng):
    assert bounds_of(rng.normal(size=20_000)) == ()
    upper, lower = bounds_of(360 * rng.random(20_000))
    assert (upper.limit, lower.limit) == pytest.approx((360, 0), abs=0.1)
    values = np.linspace(300, 361, 50)
    np.testing.assert_allclose(upper.undo(upper.stretch(values)), values)


def test_no_training_window_overlaps_a_held_out_one():
    origins = np.flatnonzero(np.arange(9000) % 7)
    folds = blocked_folds(origins, reach=25)
    assert sorted(np.concatenate([fold.held_out for fold in folds])) == list(range(len(origins)))
    for fold in folds:
        assert np.abs(origins[fold.held_out, None] - origins[fold.training]).min() >= 25


def test_the_ridge_is_least_squares_on_a_signal_and_the_mean_on_noise(rng):
    table = np.column_stack([np.ones(2000), rng.normal(size=(2000, 5))]).astype(np.float32)
    noise = rng.normal(size=(2000, 1))
    target = table @ np.arange(6.0)[:, None] + 0.01 * noise
    settings = blocked_folds(np.arange(2000), 1), np.ones(6), 2000
    plain = LinearRegression(fit_intercept=False).fit(table, target).coef_.T
    np.testing.assert_allclose(fit_ridge(table, target, *settings).coefficients, plain, atol=1e-3)
    assert np.abs(fit_ridge(table, noise, *settings).coefficients[1:]).max() < 0.005


def test_the_tail_correction_undoes_a_known_overconfidence(rng):
    true = rng.random(4_000_000)  # the standard error at 1 in 10,000 is then 4%
    claimed = np.where(true < EDGE, EDGE * (true / EDGE) ** 1.5, true)
    tail = TailCorrection.of(claimed, np.arange(len(true)), horizon=1)
    truths = np.array([1e-2, 1e-3, 1e-4])
    np.testing.assert_allclose(tail.corrected(EDGE * (truths / EDGE) ** 1.5), truths, rtol=0.15)
    assert tail.corrected(np.array([tail.uncorrected(1e-4)])) == pytest.approx(1e-4)


@pytest.mark.parametrize("shape", [-0.2, 0, 1e-12, 0.2])
def test_the_corrected_tail_is_a_generalised_pareto_that_never_reaches_zero(shape):
    surprises = np.array([3.0, 5.0, 30.0])
    pareto = EDGE * stats.genpareto.sf(surprises - 3, shape, scale=1.2)
    corrected = TailCorrection(1.2, shape).corrected(np.exp(-surprises))
    np.testing.assert_allclose(corrected, 0.99 * pareto + 0.01 * np.exp(-surprises))
