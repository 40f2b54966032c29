import numpy as np
import pandas as pd
import pytest
from scipy import signal
from scipy.optimize import minimize

import tailcast as tc
from tailcast.extrapolation.engine.fitting import MODELS
from tailcast.extrapolation.models.ensemble import _least_variance, combination_weights

HOURS = pd.date_range("2024-03-01", periods=624, freq="h", tz="Europe/Paris")
TRUTH = pd.Series(5 + np.cos(2 * np.pi * np.arange(624) / 12.42), HOURS, name="level")


def tide():
    noisy = TRUTH[:600] + np.random.default_rng(0).normal(0, 0.1, 600)
    return noisy.drop(HOURS[[50, 590, *range(300, 330)]])


def red(rows, memory=0.8, seed=0):
    return signal.lfilter([1], [1, -memory], np.random.default_rng(seed).normal(size=rows))


@pytest.mark.parametrize("method", MODELS)
def test_every_method_continues_a_series_with_gaps_on_its_own_axis(method):
    result = tc.extrapolate(tide(), horizon="1D", method=method)
    assert result.mean.index.equals(HOURS[600:])
    assert (result.mean.name, result.origin) == ("level", HOURS[599])
    assert np.std(result.mean - TRUTH[600:]) < 0.15

    wide, narrow, paths = result.interval(0.9), result.interval(0.5), result.simulate(2000)
    assert ((wide.lower < narrow.lower) & (narrow.upper < wide.upper)).all()
    assert 0.28 < (wide.upper - wide.lower).mean() < 0.7  # the noise alone needs 0.33
    assert paths.shape == (24, 2000)
    inside = paths.ge(wide.lower, axis=0) & paths.le(wide.upper, axis=0)
    assert inside.mean(axis=None) == pytest.approx(0.9, abs=0.02)
    assert paths.equals(result.simulate(2000))
    assert not paths.equals(result.simulate(2000, seed=1))


@pytest.mark.parametrize("method", MODELS)
def test_a_constant_and_a_line_go_on_as_they_are(method):
    for x in (np.full(130, 3.0), 2 + 0.5 * np.arange(130)):
        table = tc.extrapolate(x[:120], horizon=10, method=method).table()
        np.testing.assert_allclose(table, np.tile(x[120:, None], 3), atol=1e-8)


@pytest.mark.parametrize(
    ("index", "following"),
    [
        (pd.date_range("2000-01-31", periods=60, freq="ME"), pd.Timestamp("2005-01-31")),
        (pd.period_range("2000-01", periods=60, freq="M"), pd.Period("2005-01")),
        (pd.bdate_range("2024-01-01", periods=60), pd.Timestamp("2024-03-25")),
        (pd.Index(np.arange(60) * 0.05), 3.0),
        (pd.RangeIndex(1900, 1960), 1960),
    ],
)
def test_the_future_keeps_the_calendar(index, following):
    assert tc.extrapolate(pd.Series(red(60), index), horizon=2, method="arma").index[0] == following


def test_it_starts_after_the_last_observed_value():
    x = np.concatenate([[np.nan] * 9, red(80), [np.nan] * 5])
    mean = tc.extrapolate(x, horizon=3, method="harmonic-ar").mean
    assert mean.index.tolist() == [89, 90, 91]
    assert mean.tolist() == tc.extrapolate(red(80), horizon=3, method="harmonic-ar").mean.tolist()


@pytest.mark.parametrize("estimator", ["burg", "yule-walker", "yule-walker-unbiased"])
def test_each_estimator_finds_the_decay_of_an_autoregression(estimator):
    x = red(5000)
    model = tc.methods.HarmonicAR(order=1, estimator=estimator)
    expected = x.mean() + (x[-1] - x.mean()) * 0.8 ** np.arange(1, 6)
    np.testing.assert_allclose(tc.extrapolate(x, horizon=5, method=model).mean, expected, atol=0.08)


def test_the_periods_found_are_reported():
    result = tc.extrapolate(tide(), horizon=1, method="harmonic-ar")
    assert result.harmonics.iloc[0].tolist() == pytest.approx([12.42, 1], abs=0.02)


def test_weights_follow_precision_and_change_with_the_lead():
    errors = np.random.default_rng(0).normal(size=(3, 4000, 6))
    errors[1] *= 2
    errors[2] *= [0.01, 30, 30, 30, 30, 30]
    assert combination_weights(errors[:2], 6)[:, 0] == pytest.approx([0.8, 0.2], abs=0.03)
    errors[2, :, 1:] /= 30
    errors[0, :, -2:] /= 10
    weights = combination_weights(errors, 8)
    assert weights.sum(axis=0) == pytest.approx(1)
    assert weights[2, 0] > 0.9 < weights[0, -1]


def test_the_ensemble_turns_to_the_network_for_chaos(henon):
    result = tc.extrapolate(henon[:1000], horizon=3)
    assert result.models.weight["network"] > 0.9
    np.testing.assert_allclose(result.mean, henon[1000:1003], atol=0.1)


def test_the_ensemble_leaves_out_what_a_short_series_cannot_fit():
    assert "network" not in tc.extrapolate(red(20), horizon=3).models.index


def test_a_far_horizon_and_a_runaway_trend_are_pointed_out():
    with pytest.warns(tc.TailcastWarning) as notices:
        tc.extrapolate(np.arange(50.0) ** 2, horizon=500, method="harmonic-ar")
    assert "longer than the series" in str(notices[0].message)
    assert "standard deviations beyond" in str(notices[1].message)


def test_a_model_too_large_to_hold_anything_out_says_so():
    with pytest.warns(tc.TailcastWarning, match="may be too narrow"):
        result = tc.extrapolate(red(100), horizon=4, method=tc.methods.HarmonicAR(order=50))
    assert (np.diff(result.interval()) > 0).all()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: tc.extrapolate(red(10), horizon=2), "too short"),
        (lambda: tc.extrapolate(red(30), horizon=2, method="network"), "too short for a network"),
        (lambda: tc.extrapolate(red(99), horizon=2, method=tc.methods.Ssa(window=200)), "too long"),
        (lambda: tc.extrapolate(red(99), horizon=2, method="mixture"), "harmonic-ar"),
        (lambda: tc.extrapolate(red(99), horizon=0), "horizon"),
        (lambda: tc.extrapolate(red(99), horizon=10**6), "100,000"),
        (lambda: tc.extrapolate(red(99) * 1e200, horizon=2), "units"),
        (lambda: tc.extrapolate(red(99), horizon=2, method="arma").interval(90), "0.9 means"),
        (lambda: tc.extrapolate(red(99), horizon=2, method="arma").simulate(10**9), "fewer"),
        (lambda: tc.extrapolation.free_run(red(99), horizon=2, method="ssa"), "LocalGlobal"),
        (lambda: tc.extrapolation.collocate(red(99), method="ssa"), "Collocation"),
        (lambda: tc.extrapolation.compare(red(99), horizon=60), "shorter horizon"),
        (lambda: tc.extrapolation.compare(red(99), horizon=2, methods=[]), "empty"),
        (lambda: tc.methods.HarmonicAR(estimator="yule"), "yule-walker"),
        (lambda: tc.methods.HarmonicAR(periods=["12h"]), "number"),
        (lambda: tc.methods.Arma(p=-1), "0 or more"),
        (lambda: tc.methods.Collocation(window=9000), "at most 3,000"),
        (lambda: tc.methods.Ssa(window=5, components=5), "fewer"),
        (lambda: tc.methods.Network(hidden=[]), "layers"),
        (lambda: tc.methods.LocalGlobal(parts="all"), "both"),
        (lambda: tc.methods.Ensemble(members=["ssa"]), "tc.methods"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(tc.TailcastError, match=words):
        call()


def test_weights_have_the_least_variance_on_the_simplex():
    rng = np.random.default_rng(0)
    errors = rng.normal(size=(5, 40)) + rng.normal(size=40) * np.arange(5)[:, None]
    products = errors @ errors.T / 40
    options = {"bounds": [(0, 1)] * 5, "constraints": {"type": "eq", "fun": lambda w: w.sum() - 1}}
    expected = minimize(lambda w: w @ products @ w, np.full(5, 0.2), **options).x
    assert (expected < 1e-9).any()
    np.testing.assert_allclose(_least_variance(products[None])[0], expected, atol=0.005)


def test_a_dozen_dry_months_make_a_floor():
    wave = 40 + 50 * np.sin(np.arange(72) * np.pi / 6)
    rain = np.maximum(wave + np.random.default_rng(0).normal(0, 15, 72), 0)
    assert 5 < np.count_nonzero(rain == 0) < 20
    assert tc.extrapolate(rain, horizon=12, method="harmonic-ar").interval(0.9).min(axis=None) == 0
