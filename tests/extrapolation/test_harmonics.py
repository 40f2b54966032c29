import numpy as np
import pytest
from scipy import signal

import tailcast as tc
from tailcast.extrapolation.harmonics import fit_harmonics, trend_degree


def tide(t):
    return 2 + np.cos(2 * np.pi * t / 12.42 + 1) + 0.25 * np.sin(2 * np.pi * t / 12)


def test_the_chandler_and_annual_terms_of_the_pole():
    iers = pytest.importorskip("astropy_iers_data")
    year, x, y = np.loadtxt(iers.IERS_B_FILE, usecols=(0, 5, 6), unpack=True)
    pole = (x - 1j * y)[(year >= 1980) & (year <= 2019)]
    fit = fit_harmonics(pole, degree=1, periods=[433, 365.25])
    assert fit.periods == pytest.approx([434.3, 365.5], abs=0.05)
    assert 1000 * fit.amplitudes == pytest.approx([129, 91], abs=0.5)


def test_one_beat_of_the_pole_shows_both_its_wobbles():
    iers = pytest.importorskip("astropy_iers_data")
    mjd, x, y = np.loadtxt(iers.IERS_B_FILE, usecols=(4, 5, 6), unpack=True)
    for pole in (x, y, x - 1j * y):
        fit = fit_harmonics(pole[(mjd >= 51_200) & (mjd <= 53_600)])
        strongest = fit.periods[np.argsort(-fit.amplitudes)[:2]]
        assert strongest / 365.25 == pytest.approx([1.19, 1.00], abs=0.02)


@pytest.mark.parametrize("beats", [1, 1.4])
@pytest.mark.parametrize("phase", range(6))
def test_periods_that_beat_once_in_the_record_are_parted_at_any_phase(beats, phase):
    cycles, angle = np.array([20.3, 20.3 + beats]), 2 * np.pi * np.arange(2000) / 2000
    x = np.cos(cycles[0] * angle) + 0.6 * np.cos(cycles[1] * angle + phase)
    fit = fit_harmonics(x + np.random.default_rng(phase).normal(0, 0.2, 2000))
    assert np.sort(2000 / fit.periods) == pytest.approx(cycles, abs=0.1)


@pytest.mark.parametrize("seed", range(4))
def test_a_wave_that_grows_is_not_taken_for_a_close_pair(seed):
    t = np.arange(2000)
    x = (1 + t / 2000) * np.cos(t / 9 + seed) + np.random.default_rng(seed).normal(0, 0.2, 2000)
    fit = fit_harmonics(x)
    assert fit.periods[fit.amplitudes.argmax()] == pytest.approx(18 * np.pi, rel=0.002)


@pytest.mark.parametrize("periods", [None, [12.4, 12.01]])
def test_an_exact_series_is_continued_exactly_across_gaps(periods):
    t = np.arange(3000)
    truth = tide(t) + 0.001 * t
    x = truth[:2000].copy()
    x[300:420] = x[np.random.default_rng(0).integers(0, 2000, 100)] = np.nan
    fit = fit_harmonics(x, periods=periods)
    assert fit.periods == pytest.approx([12.42, 12], abs=1e-7)
    np.testing.assert_allclose(fit.values(2000, 3000), truth[2000:], atol=1e-6)


def test_fixed_periods_give_ordinary_least_squares():
    t = np.arange(6000)
    x = tide(t) + np.random.default_rng(1).normal(size=6000)
    angles = 2 * np.pi * t[:, None] / [12.4, 12]
    design = np.hstack([np.vander(t / 6000, 3), np.cos(angles), np.sin(angles)])
    fit = fit_harmonics(x, degree=2, periods=[12.4, 12], refine=False)
    assert fit.periods == pytest.approx([12.4, 12])
    expected = design @ np.linalg.lstsq(design, x)[0]
    np.testing.assert_allclose(fit.values(0, 6000), expected, atol=1e-3)  # its error is 0.03


def test_a_frequency_stays_within_half_a_cycle_of_its_start():
    fit = fit_harmonics(np.cos(2 * np.pi * np.arange(1000) * 0.1007), periods=[10])
    assert 1 / fit.periods == pytest.approx([0.1005])


def test_a_season_is_found_with_all_its_overtones():
    x = np.tile([0, 1, 3, 2, 5, 7, 4, 2, 1, 1, 0, -2.0], 14) + 0.02 * np.arange(168)
    fit = fit_harmonics(x[:144])
    assert sorted(12 / fit.periods) == pytest.approx([1, 2, 3, 4, 5, 6])
    np.testing.assert_allclose(fit.values(144, 168), x[144:], atol=1e-6)


@pytest.mark.parametrize("denominator", [[1], [1, -0.9], [1, -1], [1, -2, 1]])
def test_noise_seldom_shows_a_period(denominator):
    noise = signal.lfilter([1], denominator, np.random.default_rng(2).normal(size=(30, 800)))
    assert sum(len(fit_harmonics(x).periods) > 0 for x in noise) <= 3


def test_regular_gaps_cast_no_false_periods():
    x = tide(np.arange(1100))
    fit = fit_harmonics(np.where(np.arange(1000) % 3 == 1, np.nan, x[:1000]))
    np.testing.assert_allclose(fit.values(1000, 1100), x[1000:], atol=1e-6)


def test_a_spike_hides_no_period():
    x = tide(np.arange(1000))
    x[500] = 50
    assert fit_harmonics(x).periods[0] == pytest.approx(12.42, abs=0.01)


def test_a_suspected_season_is_found_in_two_cycles_and_held_exactly():
    noise = signal.lfilter([1], [1, -0.7], np.random.default_rng(4).normal(size=730))
    x = 5 * np.sin(2 * np.pi * np.arange(730) / 365.25) + noise
    fit = fit_harmonics(x, seasons=[7, 365.25])
    assert fit.periods == pytest.approx([365.25], abs=1e-9)
    assert fit.amplitudes == pytest.approx([5], abs=0.5)
    assert not len(fit_harmonics(noise, seasons=[7, 365.25]).periods)


def test_the_degree_of_the_trend():
    t, noise = np.linspace(0, 1, 500), np.random.default_rng(3).normal(0, 0.1, 500)
    assert [trend_degree(x + noise) for x in (0 * t, t, 9 * t**2)] == [0, 1, 2]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"periods": [1.5]}, "at least 2"),
        ({"periods": 24}, "list"),
        ({"periods": [3, 4, 5]}, "need 11 values"),
        ({"degree": 9}, "at most 5"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(tc.TailcastError, match=words):
        fit_harmonics(np.arange(10.0), **options)
