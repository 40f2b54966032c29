import numpy as np
import pytest

import tailcast as tc

T = np.arange(6000)
MIDDLE = slice(2500, 3500)


@pytest.mark.parametrize(("offset", "gain"), [(0, 1), (1, 1 / 2), (-1, 1 / 2), (2, 1 / 17)])
@pytest.mark.parametrize("part", [np.real, np.asarray])
def test_gain_at_multiples_of_the_cutoff(offset, gain, part):
    wave = part(np.exp(2j * np.pi * T * (1 / 20 + offset / 200)))
    passed = tc.signal.panteleev(wave, cutoff=200, centre=20).to_numpy()
    np.testing.assert_allclose(passed[MIDDLE], gain * wave[MIDDLE], atol=1e-5)


def test_agrees_with_its_kernel_in_time():
    x = np.random.default_rng(0).normal(size=200_000)  # many blocks
    a, lags = 2 * np.pi / 100 / np.sqrt(2), np.abs(np.arange(-600, 601))
    kernel = a / 2 * np.exp(-a * lags) * (np.cos(a * lags) + np.sin(a * lags))
    passed = tc.signal.panteleev(x, cutoff=100).to_numpy()
    np.testing.assert_allclose(passed[600:-600], np.convolve(x, kernel, "valid"), atol=1e-6)


def test_a_low_pass_keeps_a_line_to_its_very_ends():
    line = 1000 + 0.5 * T
    np.testing.assert_allclose(tc.signal.panteleev(line, cutoff=500), line)


def test_the_wrong_sense_of_rotation_is_stopped():
    passed = tc.signal.panteleev(np.exp(-2j * np.pi * T / 20), cutoff=200, centre=20)
    assert passed.abs()[MIDDLE].max() < 1e-4


@pytest.mark.parametrize("options", [{"cutoff": 0}, {"cutoff": 1}, {"cutoff": 9, "centre": -9}])
def test_bad_periods_are_refused(options):
    with pytest.raises(tc.TailcastError, match=list(options)[-1]):
        tc.signal.panteleev(np.sin(T), **options)
