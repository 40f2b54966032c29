import numpy as np
import pytest
import scipy.signal

import tailcast as tc

T = np.arange(2000)


@pytest.mark.parametrize("length", [1000, 1001])
def test_spectrum_agrees_with_scipy(length):
    x = np.random.default_rng(0).normal(size=length)
    x -= np.average(x, weights=scipy.signal.get_window("hann", length))
    frequency, power = scipy.signal.periodogram(x, window="hann", detrend=False, scaling="spectrum")
    power[-1] /= 1 if length % 2 else 2  # a wave of two steps has a mean square of A², not A² / 2
    amplitude = tc.signal.spectrum(x).amplitude
    np.testing.assert_allclose(amplitude.index, frequency)
    np.testing.assert_allclose(amplitude, np.sqrt(2 * power), atol=1e-12)


def test_peaks_between_frequencies_and_through_gaps():
    x = 100 + 3 * np.sin(2 * np.pi * T / 17.3) + np.cos(2 * np.pi * T / 61.7)
    expected = [[17.3, 3], [61.7, 1]]
    np.testing.assert_allclose(tc.signal.spectrum(x).peaks(2), expected, rtol=1e-4)
    x[np.random.default_rng(0).random(len(x)) < 0.2] = np.nan
    np.testing.assert_allclose(tc.signal.spectrum(x).peaks(2), expected, rtol=0.05)


def test_a_complex_series_keeps_the_sense_of_rotation():
    m = 2 * np.exp(2j * np.pi * T / 43.3) + np.exp(-2j * np.pi * T / 36.5)
    np.testing.assert_allclose(tc.signal.spectrum(m).peaks(2), [[43.3, 2], [-36.5, 1]], rtol=1e-3)


def test_spectrogram_agrees_with_scipy():
    x = np.random.default_rng(0).normal(size=150_000)
    options = {"window": "hann", "nperseg": 128, "noverlap": 96, "scaling": "spectrum"}
    _, times, expected = scipy.signal.spectrogram(x, mode="magnitude", **options)
    amplitude = tc.signal.spectrogram(x, window=128, hop=32).amplitude
    np.testing.assert_array_equal(amplitude.index, times)
    # How the mean is taken off changes only the two lowest frequencies.
    np.testing.assert_allclose(amplitude.iloc[:, 2:-1], 2 * expected.T[:, 2:-1], atol=1e-12)


def test_spectrogram_follows_a_chirp_and_is_blank_in_a_gap():
    x = np.sin(2 * np.pi * 1e-4 * T**2)
    x[1000:1300] = np.nan
    amplitude = tc.signal.spectrogram(x, window=100).amplitude
    assert amplitude.loc[1050:1250].isna().all(axis=None)
    ridge = amplitude.loc[200:].dropna().idxmax(axis=1)
    np.testing.assert_allclose(ridge, 2e-4 * ridge.index, atol=0.011)


@pytest.mark.parametrize("options", [{"window": 2001}, {"window": 2}, {"hop": 0}, {"window": 9.5}])
def test_bad_windows_are_refused(options):
    with pytest.raises(tc.TailcastError, match=next(iter(options))):
        tc.signal.spectrogram(np.sin(T), **options)
