import numpy as np
import pandas as pd
import pytest
from scipy import signal

import tailcast as tc
from tailcast.extrapolation.models.collocation import Collocator, Covariance, fit_covariance
from tailcast.extrapolation.smoothing import smooth

TWO_TERMS = Covariance(np.array([1.0, 0.5]), np.array([5.0, 9.0]), np.array([0.0, 0.7]), 0.2)


def dense(rows, others):
    lags = np.abs(rows[:, None] - others)
    return np.exp(-lags / 5) + 0.5 * np.exp(-lags / 9) * np.cos(0.7 * lags)


def noisy_signal(rows=6000):
    rng = np.random.default_rng(1)
    truth = signal.lfilter([np.sqrt(1 - 0.95**2)], [1, -0.95], rng.normal(size=rows))
    return truth, truth + rng.normal(0, 0.5, rows)


def test_an_exponential_covariance_without_noise_decays_from_the_last_value():
    covariance = Covariance(np.ones(1), np.array([-1 / np.log(0.8)]), np.zeros(1), 0.0)
    past = np.random.default_rng(0).normal(size=(1, 50))
    expected = past[0, -1] * 0.8 ** np.arange(1, 11)
    np.testing.assert_allclose(Collocator(covariance, 50).run(past, 10)[0], expected, atol=1e-12)


def test_forecasts_equal_the_dense_formula():
    past, rows = np.random.default_rng(0).normal(size=(3, 40)), np.arange(40)
    weights = np.linalg.solve(dense(rows, rows) + 0.2 * np.eye(40), dense(rows, np.arange(40, 46)))
    np.testing.assert_allclose(Collocator(TWO_TERMS, 40).run(past, 6), past @ weights, atol=1e-12)


def test_filtering_in_blocks_equals_the_dense_formula():
    x = np.random.default_rng(0).normal(size=900)
    x[:7] = x[200:420] = x[500:600:3] = x[-5:] = np.nan
    rows = np.flatnonzero(~np.isnan(x))
    links = dense(rows, np.arange(900))
    weights = np.linalg.solve(dense(rows, rows) + 0.2 * np.eye(len(rows)), links)
    estimate, variance = smooth(x, TWO_TERMS, 256)
    np.testing.assert_allclose(estimate, x[rows] @ weights, atol=1e-4)
    np.testing.assert_allclose(variance, 1.5 - np.sum(links * weights, axis=0), atol=1e-6)


def test_the_covariance_and_the_noise_are_recovered():
    covariance = fit_covariance(noisy_signal()[1])
    assert covariance.noise == pytest.approx(0.25, abs=0.05)
    assert covariance.at(np.array([1, 5, 20])) == pytest.approx([0.95, 0.77, 0.36], abs=0.15)


def test_white_noise_has_no_signal():
    assert fit_covariance(np.random.default_rng(0).normal(size=1000)).noise > 0.85


def test_collocate_filters_and_fills_with_honest_errors():
    truth, x = noisy_signal()
    series = pd.Series(x + 10, pd.date_range("2020", periods=len(x), freq="h"))
    gaps = np.arange(len(x)) % 100 // 5 == 7
    table = tc.extrapolation.collocate(series[~gaps])
    assert table.index.equals(series.index)
    assert table.filled[~gaps].equals(series[~gaps])
    assert table.filled[gaps].equals(table.signal[gaps])
    misses = table.signal - 10 - truth
    assert misses[~gaps].std() < 0.3  # the noise is 0.5, and the ideal smoother leaves 0.28
    for part in (gaps, ~gaps):
        assert (misses / table.error)[part].std() == pytest.approx(1, abs=0.15)
