import numpy as np
import pytest

import tailcast as tc

T = np.arange(2048)


def test_a_sine_of_period_64_peaks_there():
    periods = np.arange(600, 680) / 10
    power = tc.signal.scalogram(np.sin(2 * np.pi * T / 64), periods=periods).power
    assert power.iloc[1024].idxmax() == pytest.approx(64.0)


@pytest.mark.parametrize("period", [8, 50, 400])
def test_agrees_with_the_convolution_in_time(period):
    # Torrence and Compo (1998), equations 1, 2 and 8.
    x = np.random.default_rng(0).normal(size=len(T))
    scale = period / 1.0330436
    lags = np.arange(-len(T), len(T) + 1) / scale
    wavelet = np.pi**-0.25 * np.exp(6j * lags - lags**2 / 2) / np.sqrt(scale)
    expected = np.abs(np.convolve(x - x.mean(), wavelet)[len(T) : 2 * len(T)]) ** 2
    expected[np.minimum(T, T[::-1]) < np.sqrt(2) * scale] = np.nan
    power = tc.signal.scalogram(x, periods=[period]).power.iloc[:, 0]
    np.testing.assert_allclose(power, expected, atol=1e-4)


def test_a_complex_series_has_periods_of_both_signs():
    assert tc.signal.scalogram(np.exp(-2j * np.pi * T / 32)).power.mean().idxmax() == -32


def test_a_gap_blanks_short_periods_but_not_long_ones():
    x = np.sin(2 * np.pi * T / 300)
    x[1000:1030] = np.nan
    row = tc.signal.scalogram(x, periods=[10, 300]).power.iloc[1015]
    assert row.isna().tolist() == [True, False]


@pytest.mark.parametrize("periods", [[], 12, [1], [-8], ["soon"]])
def test_bad_periods_are_refused(periods):
    with pytest.raises(tc.TailcastError, match="period"):
        tc.signal.scalogram(np.sin(T), periods=periods)
