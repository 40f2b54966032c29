import tracemalloc

import numpy as np
import pytest
from statsmodels.datasets import sunspots

import tailcast as tc

T = np.arange(1200)
TREND = 5 + 2 * (T / 1200) ** 2
SLOW, FAST = 2 * np.sin(2 * np.pi * T / 47), np.cos(2 * np.pi * T / 11.3)
NOISE = np.random.default_rng(0).normal(0, 0.3, len(T))
SERIES = TREND + SLOW + FAST + NOISE


def rms(errors):
    return np.sqrt(np.mean(np.abs(errors) ** 2))


def test_two_sines_have_the_known_singular_values_and_all_components_sum_to_them():
    x = np.sin(2 * np.pi * T[:239] / 12) + 0.5 * np.sin(2 * np.pi * T[:239] / 30)
    parts = tc.signal.ssa(x, window=120, components=120)
    np.testing.assert_allclose(parts.singular_values[:6], [60, 60, 30, 30, 0, 0], atol=1e-5)
    np.testing.assert_allclose(parts.components.sum(axis=1), x, atol=1e-12)
    assert parts.summary["terms"].tolist() == [0, 2, 2, 116]


@pytest.mark.parametrize(("factor", "shift"), [(1, 0), (1e-6, 0), (1e6, 0), (1e-3, 4e6)])
def test_groups_recover_the_parts_in_any_units(factor, shift):
    parts = tc.signal.ssa(factor * SERIES + shift)
    groups = parts.groups.assign(trend=parts.groups["trend"] - shift) / factor
    assert list(groups) == ["trend", "oscillation 1", "oscillation 2", "rest"]
    for name, truth in zip(groups, (TREND, SLOW, FAST, NOISE), strict=True):
        assert rms(groups[name] - truth) < 0.07
    np.testing.assert_allclose(groups.sum(axis=1), SERIES, atol=1e-5)
    np.testing.assert_allclose(parts.summary["period"].dropna(), [47, 11.3], rtol=1e-3)
    np.testing.assert_allclose(parts.summary["amplitude"].dropna() / factor, [2, 1], rtol=0.03)


def test_a_great_mean_changes_no_singular_value():
    x = 1e6 + SERIES
    expected = np.linalg.svd(np.lib.stride_tricks.sliding_window_view(x, 200), compute_uv=False)
    found = tc.signal.ssa(x, window=200).singular_values
    np.testing.assert_allclose(found, expected[:10], rtol=1e-3)


def test_waves_of_one_amplitude_are_parted():
    groups = tc.signal.ssa(SLOW / 2 + FAST + NOISE).groups.filter(like="oscillation")
    for wave in (SLOW / 2, FAST):
        assert min(rms(groups[name] - wave) for name in groups) < 0.07


def test_a_window_of_one_period_finds_it():
    summary = tc.signal.ssa(TREND + np.sin(2 * np.pi * T / 12) + NOISE, window=12).summary
    np.testing.assert_allclose(summary["period"].dropna(), [12], rtol=1e-3)


@pytest.mark.parametrize("colour", [np.asarray, np.cumsum])
def test_noise_seldom_passes_for_an_oscillation(colour):
    series = [colour(x) for x in np.random.default_rng(1).normal(size=(30, 400))]
    assert sum(len(tc.signal.ssa(x).summary) > 2 for x in series) <= 3


def test_the_sunspot_cycle_lasts_eleven_years():
    summary = tc.signal.ssa(sunspots.load_pandas().data["SUNACTIVITY"]).summary
    assert summary["period"]["oscillation 1"] == pytest.approx(11, abs=0.2)


def test_a_complex_series_is_split_by_sense_of_rotation():
    m = 3j + 2 * np.exp(2j * np.pi * T / 40) + np.exp(-2j * np.pi * T / 40) + NOISE
    summary = tc.signal.ssa(m).summary.dropna()
    np.testing.assert_allclose(summary[["period", "amplitude"]], [[40, 2], [-40, 1]], rtol=0.02)


def test_gaps_are_filled_from_the_components():
    gaps = (np.random.default_rng(2).random(len(T)) < 0.1) | (abs(T - 600) < 40)
    with pytest.warns(tc.TailcastWarning, match="missing steps"):
        groups = tc.signal.ssa(np.where(gaps, np.nan, SERIES), components=6).groups
    assert groups["rest"].isna().tolist() == gaps.tolist()
    assert rms((groups.drop(columns="rest").sum(axis=1) - SERIES + NOISE)[gaps]) < 0.1


@pytest.mark.parametrize("level", [0.0, 7.0])
def test_a_constant_is_all_trend(level):
    parts = tc.signal.ssa(np.full(100, level))
    np.testing.assert_allclose(parts.groups, [[level, 0]] * 100, atol=1e-12)
    assert parts.summary["period"].isna().all()


def test_the_trajectory_matrix_is_never_built():
    x = np.random.default_rng(0).normal(size=100_000)
    tc.signal.ssa(SERIES)  # so that imports are not counted
    tracemalloc.start()
    try:
        groups = tc.signal.ssa(x, window=1000).groups
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(groups) == len(x)
    assert peak < 100e6  # the matrix alone would take 792 MB


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"window": 1201}, "window is 1,201 steps, but the series has only 1,200"),
        ({"window": 1}, "2 or more"),
        ({"window": 20, "components": 21}, "at most 20"),
        ({"components": 0}, "1 or more"),
    ],
)
def test_bad_sizes_are_refused(options, message):
    with pytest.raises(tc.TailcastError, match=message):
        tc.signal.ssa(SERIES, **options)
