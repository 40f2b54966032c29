from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

import tailcast as tc
from tailcast.extrapolation.free_runs import SeasonalQuantiles
from tailcast.extrapolation.models import local_global
from tailcast.extrapolation.models.description_length import _precisions, select

LocalGlobal = tc.methods.LocalGlobal


@pytest.mark.parametrize("seed", range(10))
def test_selection_finds_the_true_columns_and_none_in_noise(seed):
    rng = np.random.default_rng(seed)
    columns, noise = rng.normal(size=(500, 50)), rng.normal(0, 0.1, 500)
    chosen, weights = select(columns, columns[:, [3, 17, 40]] @ [2, -1, 0.5] + noise)
    assert dict(zip(chosen, weights, strict=True)) == pytest.approx(
        {3: 2, 17: -1, 40: 0.5}, abs=0.02
    )
    assert not len(select(columns, noise)[0])


def test_a_column_that_only_looked_useful_is_swapped_out():
    rng = np.random.default_rng(0)
    a, b, blur, noise = rng.normal(size=(4, 500))
    chosen, _ = select(np.column_stack([a + b + 0.5 * blur, a, b]), a + b + 0.05 * noise)
    assert sorted(chosen) == [1, 2]


def test_precisions_solve_their_equation():
    columns = np.random.default_rng(0).normal(size=(99, 6)).cumsum(axis=1)
    delta = _precisions(q := columns.T @ columns)
    np.testing.assert_allclose(delta * (q @ delta), 1, atol=0.02)


def test_on_two_time_scales_the_whole_beats_each_part(rossler, henon, one_step_error):
    errors = {
        parts: one_step_error(
            LocalGlobal(delays=6, spacing=1, parts=parts), rossler + 0.2 * henon, 2000
        )
        for parts in ("local", "global", "both", None)
    }
    assert errors[None] == errors["both"] < min(errors["local"], errors["global"])


def test_on_one_smooth_time_scale_the_network_alone_is_kept(rossler, one_step_error):
    assert one_step_error(LocalGlobal(delays=4, spacing=3), rossler, 2000) < 0.01


def test_a_training_origin_does_not_replay_its_own_future():
    noise = np.random.default_rng(0).normal(size=600)
    model = tc.fit(noise, horizon=1, method=LocalGlobal(parts="local"))
    assert abs(np.corrcoef(model.forecast(noise).quantile(0.5)[:-1], noise[1:])[0, 1]) < 0.15


def test_noisy_free_runs_keep_the_distribution_and_the_period(rossler):
    x = rossler + np.random.default_rng(0).normal(0, 0.05, len(rossler))
    runs = tc.extrapolation.free_run(x, horizon=600, runs=5, method=LocalGlobal(parts="both"))
    assert runs.index[0] == len(x)
    assert not runs[0].equals(runs[1])
    assert stats.ks_2samp(runs.to_numpy().ravel(), x).statistic < 0.05
    peaks = [np.abs(np.fft.rfft(each))[1:].argmax() for each in (runs[0], x[:600])]
    assert abs(peaks[0] - peaks[1]) <= 1


def test_analogues_without_noise_repeat_recorded_values(henon):
    model = LocalGlobal(parts="local")
    runs = tc.extrapolation.free_run(henon[:500], horizon=50, runs=2, noise=False, method=model)
    assert runs[0].equals(runs[1])
    assert np.abs(runs[0].to_numpy()[:, None] - henon[:500]).min(axis=1).max() < 1e-12


def test_a_diverging_run_is_made_again_with_a_notice(henon, monkeypatch):
    fit = local_global._fit

    def unstable(*arguments):
        model = fit(*arguments)
        return replace(model, linear=model.linear + 3)

    monkeypatch.setattr(local_global, "_fit", unstable)
    with pytest.warns(tc.TailcastWarning, match="2 of 2 runs diverged"):
        runs = tc.extrapolation.free_run(
            henon[:500], horizon=900, runs=2, method=LocalGlobal(parts="both")
        )
    assert (runs.abs() < 2).all(axis=None)


@pytest.mark.parametrize("parts", ["local", "global"])
def test_noise_is_not_counted_twice(parts):
    x = signal.lfilter([1], [1, -0.7], np.random.default_rng(0).normal(size=2000))
    runs = tc.extrapolation.free_run(x, horizon=400, runs=10, method=LocalGlobal(parts=parts))
    assert runs.to_numpy().std() == pytest.approx((1 - 0.7**2) ** -0.5, rel=0.1)


def share_over(level, values, months):
    seen = values[values.index.month.isin(months)].to_numpy()
    return np.count_nonzero(seen > level) / np.count_nonzero(~np.isnan(seen))


def stormy_winters(years):
    """Daily lognormal heights, whose level and spread both peak in January."""
    days = pd.date_range("1980", periods=365 * years)
    winter = np.cos(2 * np.pi * (days.day_of_year - 15) / 365.25)
    weather = signal.lfilter([0.8], [1, -0.6], np.random.default_rng(0).normal(size=len(days)))
    return pd.Series(np.exp(0.3 * winter + (0.5 + 0.1 * winter) * weather), days)


def test_free_runs_keep_each_seasons_storms_and_the_weathers_memory():
    heights = stormy_winters(20)
    runs = tc.extrapolation.free_run(heights, horizon=1461, runs=20)
    for months in ([12, 1, 2], [6, 7, 8]):
        assert share_over(2, runs, months) == pytest.approx(share_over(2, heights, months), rel=0.3)
    assert np.log(runs[0]).autocorr() == pytest.approx(np.log(heights).autocorr(), abs=0.08)


def test_free_runs_of_the_waves_keep_winter_and_summer_apart():
    heights = tc.datasets.waves().squeeze().resample("6h").first()
    runs = tc.extrapolation.free_run(heights, horizon="365D", runs=100)
    for months in ([12, 1, 2], [6, 7, 8]):
        assert 0.5 < share_over(3, runs, months) / share_over(3, heights, months) < 2
    assert runs.min(axis=None) >= 0


def test_seasonal_free_runs_start_from_the_last_value_and_continue_a_trend():
    heights = stormy_winters(8) + np.arange(8 * 365) / 365
    heights.iloc[-1] += 2
    runs = tc.extrapolation.free_run(heights, horizon=730, runs=50)
    assert runs.iloc[0].mean() > runs.iloc[10].mean() + 0.5
    assert runs[365:].mean(axis=None) == pytest.approx(heights[-365:].mean() + 2, abs=0.2)


def test_free_runs_without_a_season_are_not_negative_either():
    heights = np.exp(signal.lfilter([1], [1, -0.7], np.random.default_rng(0).normal(size=600)))
    runs = tc.extrapolation.free_run(
        heights, horizon=500, runs=9, method=LocalGlobal(parts="global")
    )
    assert runs.min(axis=None) >= 0


def test_no_season_is_found_in_dated_noise():
    noise = signal.lfilter([1], [1, -0.7], np.random.default_rng(0).normal(size=(20, 1500)))
    assert sum(SeasonalQuantiles.of(each, (1, 7, 365.25)) is not None for each in noise) <= 1
