import numpy as np
import pytest
from scipy import signal

import tailcast as tc

T = np.arange(2048)


def test_a_sine_of_period_64_peaks_there():
    periods = np.arange(600, 680) / 10
    power = tc.signal.scalogram(np.sin(2 * np.pi * T / 64), periods=periods).power
    assert power.iloc[1024].idxmax() == pytest.approx(64.0)


@pytest.mark.parametrize(("period", "omega"), [(8, 6), (50, 6), (400, 6), (50, 5), (50, 40)])
def test_agrees_with_the_convolution_in_time(period, omega):
    # Torrence and Compo (1998), equations 1, 2 and 8.
    x = np.random.default_rng(0).normal(size=len(T))
    scale = period / {5: 1.2324620, 6: 1.0330436, 40: 0.1570306}[omega]  # their table 1
    lags = np.arange(-len(T), len(T) + 1) / scale
    wavelet = np.pi**-0.25 * np.exp(1j * omega * lags - lags**2 / 2) / np.sqrt(scale)
    expected = np.abs(np.convolve(x - x.mean(), wavelet)[len(T) : 2 * len(T)]) ** 2
    expected[np.minimum(T, T[::-1]) < np.sqrt(2) * scale] = np.nan
    power = tc.signal.scalogram(x, periods=[period], omega=omega).power.iloc[:, 0]
    np.testing.assert_allclose(power, expected, atol=1e-4)


def test_a_wider_wavelet_parts_two_periods_that_the_usual_one_shows_as_a_beat():
    x = np.sin(2 * np.pi * T / 43.3) + np.sin(2 * np.pi * T / 36.5)
    usual, wide = (
        tc.signal.scalogram(x, omega=omega).power.loc[700:1300, 30:50] for omega in (6, 30)
    )
    assert len(signal.argrelmax(usual.mean().to_numpy())[0]) == 1
    peaks = wide.iloc[:, signal.argrelmax(wide.mean().to_numpy())[0]]
    assert list(peaks) == pytest.approx([36.5, 43.3], rel=0.01)
    assert (peaks.std() < 0.01 * peaks.mean()).all()


@pytest.mark.parametrize("omega", [2, 1000, np.nan, "wide"])
def test_a_bad_omega_is_refused(omega):
    with pytest.raises(tc.TailcastError, match="omega"):
        tc.signal.scalogram(np.sin(T), omega=omega)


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
