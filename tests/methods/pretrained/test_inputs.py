"""The network and its inputs, each compiled piece against a few lines of NumPy or pandas."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal, special

from tailcast.methods.pretrained import context, features, network, paths, precedents
from tailcast.methods.pretrained.profile import profile_of
from tailcast.methods.pretrained.window import Window
from tailcast.signal.autoregression import burg

WINDOW = Window(lead=2, horizon=6, is_mean=False)
HOUR = 1 / 24


@pytest.fixture
def series():
    """Hourly values with memory and a daily cycle."""
    noise = signal.lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=3_000))
    return 50 + noise + 3 * np.sin(np.arange(3_000) * 2 * np.pi / 24)


def known_at_the_end(series, window=WINDOW):
    profile, _ = profile_of(series[:1_000], window, HOUR)
    wanted = np.arange(len(series)) == len(series) - 1
    rates = context.rates_of(window.reach)
    return profile, context.follow(profile, rates, context.start(profile), series, wanted)[1]


def test_the_network_is_its_matrices():
    weights = network.shipped_weights()
    table = np.random.default_rng(0).normal(0, 0.5, (37, features.WIDTH)).astype(np.float32)
    mixtures = np.empty((3 * network.COMPONENTS, 37), np.float32)
    network.predict(weights, table, mixtures)

    def affine(inputs, layer):
        return inputs @ layer[:-1] + layer[-1]

    stream = affine(table.astype(float), weights.first)
    for gate, outlet in zip(weights.gates, weights.outlets, strict=True):
        gates, values = np.split(affine(stream, gate), 2, axis=1)
        stream = stream + affine(special.expit(gates) * values, outlet)
    logits, locations, log_scales = np.split(affine(stream, weights.last).T[:15], 3)
    expected = np.vstack([np.exp(logits), locations, np.exp(log_scales.clip(*network.LOG_SCALES))])
    np.testing.assert_allclose(mixtures, expected, rtol=2e-3, atol=1e-4)  # float32


def test_the_weights_are_under_a_megabyte():
    assert sum(layer.nbytes for layer in network.shipped_weights()) < 1e6


def test_the_filters_are_exponential_means(series):
    profile, known = known_at_the_end(series)
    standard = pd.Series((series - profile.centre) / profile.span)
    filters = known.filters[0]
    for k, life in enumerate(context.MEAN_LIVES[:4]):
        expected = standard.ewm(halflife=life).mean().iloc[-1]
        assert filters[context.MEANS + k] == pytest.approx(expected, abs=1e-9)
    for k, life in enumerate(context.ROUGHNESS_LIVES[:3]):
        expected = standard.diff().abs().ewm(halflife=life).mean().iloc[-1]
        assert filters[context.ROUGHNESS + k] == pytest.approx(expected, abs=1e-9)
    assert filters[[context.LOWEST, context.HIGHEST]].tolist() == [standard.min(), standard.max()]


def test_brief_gaps_are_interpolated_and_long_ones_stay_unknown(series):
    series[2_900:2_905] = series[2_800:2_850] = np.nan
    profile, known = known_at_the_end(series)
    expected = pd.Series((series - profile.centre) / profile.span).interpolate().to_numpy(copy=True)
    expected[2_800:2_850] = np.nan
    np.testing.assert_allclose(known.line[0, -300:], expected[-300:], atol=1e-12)


@pytest.mark.parametrize("rule", [{}, {"is_mean": True}, {"rolling": 5, "lasting": 2}])
def test_earlier_cycles_are_the_same_window_a_day_before(series, rule):
    window = WINDOW._replace(**rule)
    profile, known = known_at_the_end(series, window)
    table, units = features.table_of(profile, known)

    origins = len(series) - 1 - 24 * np.arange(1, 7)
    rises = window.statistics(series)[origins] - series[origins]
    expected = np.arcsinh(rises.mean() / (units[0] * profile.span))
    assert profile.periods[:2].tolist() == pytest.approx([24, 168])
    assert table[0, features.EXPECTED_RISES[0]] == pytest.approx(expected, abs=1e-6)


def test_the_climate_of_late_is_that_of_the_latest_windows(series):
    profile, known = known_at_the_end(series)
    table, units = features.table_of(profile, known)
    maxima = series[-24 * 6 :].reshape(24, 6).max(axis=1)
    expected = (np.array([maxima.mean(), *np.sort(maxima)[:-3:-1]]) - series[-1]) / profile.span
    np.testing.assert_allclose(np.sinh(table[0, [220, 222, 223]]), expected / units, rtol=1e-5)


def test_the_nearest_moments_are_those_of_a_full_search():
    warped = np.random.default_rng(0).normal(size=400)
    work = np.empty((4, 2_048))
    found = precedents.nearest(Window(0, 1, False), warped, 400, np.False_, work)
    assert (
        work[2, :found].tolist() == (3 + np.argsort(abs(warped[3:-1] - warped[-1]))[:16]).tolist()
    )


def test_a_paths_weights_give_the_autoregressions_forecast(series):
    centred = series - series.mean()
    path, _ = paths.paths_of(np.arange(len(series)), centred, WINDOW)
    expected = burg(centred, 160, criterion="aic").forecast(centred, WINDOW.reach)
    forecasts = path.weights @ centred[-path.weights.shape[1] :]
    np.testing.assert_allclose(forecasts, expected[[0, 2, 3, 4, 5, 6, 7]], atol=1e-9)


def test_the_line_model_carries_two_beating_tides_through_their_noise():
    hours = np.arange(1_548)
    tide = np.cos(2 * np.pi * hours / 12.42) + 0.4 * np.cos(2 * np.pi * hours / 12)
    seen = tide[:1_500] + np.random.default_rng(0).normal(0, 0.3, 1_500)
    errors = paths.line_model(seen).forecast(seen, 48) - tide[1_500:]
    assert errors.std() < 0.2 * tide.std()


@pytest.mark.parametrize("period", [37, 300])
def test_the_period_of_rare_spikes_is_found(period):
    spikes = np.random.default_rng(0).normal(size=4_000) + 12 * (np.arange(4_000) % period == 0)
    cycles = profile_of(spikes, WINDOW, np.nan)[0].periods[2] / period
    assert min(abs(cycles - np.arange(1, 4))) < 0.003  # a small multiple repeats just as well
