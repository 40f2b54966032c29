"""``return_levels`` on records as they reach an engineer, whose true levels are known."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from pytest import approx
from scipy import optimize, stats

import tailcast as tc
from tailcast import TailcastError, TailcastWarning, extremes


def hundred(data, **options):
    return extremes.return_levels(data, 100, **options).levels.iloc[0]


def test_short_records_are_seldom_unsafe(rng):
    days, law = pd.date_range("2000", periods=3652), stats.t(5)
    field = xr.DataArray(law.rvs((len(days), 200), rng), {"time": days}, ("time", "x"))
    found, truth = extremes.return_levels(field, 100).levels, law.isf(1 / 36_525)
    assert (found.upper < truth).mean() <= 0.05 and (found.lower > truth).mean() <= 0.05
    alone = hundred(field[:, 0].to_series())
    assert found.isel(x=0, period=0).to_array().values == approx(alone.values, rel=0.02)


def test_nine_years_of_waves_show_no_ceiling():
    waves = tc.datasets.waves()["hs"]
    found = extremes.return_levels(waves, 100)
    periods = found.fit.return_period([8, 11.8])  # the buoy later saw both
    assert periods.period[8] < 100 and periods.yearly_chance[11.8] > 1e-3
    assert found.levels.upper[100] > 11.8
    assert len(extremes.peaks(waves, above=6)) == 6


def test_no_prior_or_a_named_interval_is_plain_likelihood(port_pirie):
    for options in ({"shape_prior": None}, {"interval": "profile"}):
        assert hundred(port_pirie, **options).tolist() == approx([4.6884, 4.490, 5.261], rel=1e-3)


@pytest.mark.parametrize("least", [0.8, 3, 6.2])
def test_wet_days_and_lists_of_peaks_give_the_whole_series_level(daily, least):
    for listed in (daily[daily > least], daily.where(daily > least)):
        with pytest.warns(TailcastWarning, match="list of peaks"):
            fit = extremes.return_levels(listed).fit
        assert fit.years == approx(40, rel=0.1)
        whole = hundred(daily, above=fit.threshold, separation=0)
        assert hundred(listed, above=fit.threshold, record="peaks").level == approx(
            whole.level, rel=0.015
        )


def test_a_list_with_an_outage_does_not_count_it(daily):
    listed = daily[daily > 2].drop(daily["1970":"1979"].index, errors="ignore")
    assert extremes.return_levels(listed, record="peaks").fit.years == approx(30, abs=0.1)


def test_floods_listed_by_year_may_share_one(daily):
    floods = daily[daily > 5.5]
    with pytest.warns(TailcastWarning, match="list of peaks"):
        fit = extremes.return_levels(floods.set_axis(floods.index.year)).fit
    assert (fit.count, fit.years) == (len(floods), approx(40, abs=1.5))


def test_scattered_gaps_in_rain_are_gaps(daily, rng):
    rain = (daily - 1).clip(lower=0)[rng.random(len(daily)) < 0.5]
    assert extremes.return_levels(rain).fit.years == approx(20, rel=0.03)


def test_what_could_be_either_is_asked_about(daily, rng):
    halved = daily[rng.random(len(daily)) < 0.4]
    years = pd.Series(rng.gumbel(size=25), np.sort(rng.choice(100, 25, replace=False)) + 1900)
    for data, kind, counted in [(halved, "series", 16), (years, "maxima", 25)]:
        with pytest.raises(TailcastError) as refusal:
            hundred(data)
        assert "record" in refusal.value.remedies
        spanned = extremes.return_levels(data, 100, record="peaks").fit.years
        fit = extremes.return_levels(data, 100, record=kind, model="gpd").fit
        assert spanned > 2 * fit.years and fit.years == approx(counted, rel=0.03)


@pytest.mark.parametrize("start_month", [1, 7, 10])
def test_a_broken_record_of_dated_yearly_peaks_is_yearly(daily, start_month):
    maxima = extremes.block_maxima(daily, start_month=start_month, coverage=0)
    assert extremes.return_levels(maxima.drop(maxima.index[5:20])).fit.family == "GEV"


@pytest.mark.parametrize("options", [{"above": 3, "separation": 0}, {"model": "gev"}])
def test_winters_alone_count_as_years(daily, options):
    winter = daily.index.month.isin([12, 1, 2])
    with pytest.warns(TailcastWarning, match="3.0 months"):
        found = hundred(daily[winter], **options)
    assert found.level == approx(hundred(daily.where(winter, 0), **options).level, rel=0.01)


def test_a_part_year_that_holds_the_record_is_kept(daily):
    peak = daily.idxmax()
    broken = daily[(daily.index.year != peak.year) | (daily.index == peak)]
    assert extremes.block_maxima(broken).max() == daily.max()


def test_dry_years_do_not_bend_the_tail(rng):
    law = stats.gumbel_r(10, 20)
    maxima = pd.Series(law.rvs(400, random_state=rng).clip(0), range(1600, 2000))
    found = extremes.return_levels(maxima, 100)
    assert "wetter years" in found.reason
    assert found.levels.level[100] == approx(law.isf(0.01), rel=0.12)


@pytest.mark.parametrize("rise", [0.02, 1])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_trend_shifts_the_whole_tail(daily, rise, sign):
    years = (daily.index - daily.index[-1]).days / 365.25
    tail = "upper" if sign > 0 else "lower"
    found = extremes.return_levels(
        sign * (daily + rise * years), 100, tail=tail, trend=True, at=2051
    )
    _, lower, upper = found.levels.iloc[0]
    assert lower < sign * (np.log(36_525) + 50 * rise) < upper < lower + 9
    assert found.fit.count == approx(320, abs=10) and found.goodness.verdict == "good"


def test_a_design_level_of_a_steady_fit_is_a_return_level(port_pirie):
    fit = extremes.fit_gev(port_pirie)
    expected = fit.return_level(1 / (1 - 0.9 ** (1 / 50)))
    for life in [(2030, 2080), 50]:
        np.testing.assert_allclose(fit.design_level(life, 0.1), expected)


@pytest.mark.parametrize("prior", [None, (0, 0.01)])
def test_a_design_level_follows_the_trend(port_pirie, prior):
    rising = port_pirie + 0.01 * np.arange(65)
    fit = extremes.fit_gev(rising, location="trend", shape_prior=prior)
    locations = fit.location + fit.parameters.estimate.iloc[3] * (np.arange(2030.5, 2080) - 1987)
    law = stats.genextreme(-fit.shape, locations, fit.scale)
    truth = optimize.brentq(lambda level: law.cdf(level).prod() - 0.9, 4, 9)
    level, lower, upper = fit.design_level(life=(2030, 2080), chance=0.1).iloc[0]
    assert lower < level == approx(truth, rel=0.01 if prior else 1e-4) and level < upper


def test_other_choices_are_their_own_fits(daily):
    found = extremes.return_levels(daily, [10, 100])
    table = found.sensitivity
    assert len(table) == 8 and table.iloc[0].equals(found.levels.loc[100])
    assert table.loc["GEV, on yearly extremes"].equals(hundred(daily, model="gev"))
    assert table.iloc[-1].equals(hundred(daily, shape_prior=None))


def test_the_seven_day_low_flow(rng):
    days = pd.date_range("1961", "2000-12-31")
    noise = pd.Series(rng.normal(size=len(days)), days).ewm(span=30).mean()
    flow = np.exp(4 * noise + np.cos(2 * np.pi * days.day_of_year / 365)).drop(days[400:420])
    minima = flow.asfreq("D").rolling(7).mean().groupby(days.year).min()
    expected = extremes.fit_log_pearson3(minima, tail="lower").return_level(10)
    found = extremes.return_levels(flow, [10], rolling="7D", tail="lower")
    np.testing.assert_allclose(found.levels, expected, rtol=1e-6)


def test_depths_never_fall_with_duration(daily, rng):
    rain = (daily**2 * (rng.random(len(daily)) < 0.1))[:"1975"].round(1)
    depths = extremes.idf(rain, ["5D", "1D", "2D", "3D"], [10, 100, 1000])
    assert (depths.sort_index().diff().dropna() >= 0).all(axis=None)
    assert depths.loc["1D", 100] == approx(hundred(rain).level)
    wet_days = extremes.idf(rain[rain > 0], depths.index, [10, 100, 1000], record="peaks")
    np.testing.assert_allclose(wet_days, depths, rtol=0.05)
    assert (extremes.idf(rain, depths.index, [10, 100, 1000], bound="upper") > depths).all(
        axis=None
    )


def test_a_lakes_few_long_spells_are_fitted_by_year(daily):
    found = extremes.return_levels(daily.ewm(span=400).mean()[400:], coverage=0.5)
    assert found.fit.family == "GEV"


def test_the_top_of_a_gauge_is_no_tail(daily):
    with pytest.raises(TailcastError, match="a limit"):
        hundred(daily.clip(upper=6.5), missing=[])


@pytest.mark.parametrize("ask", [extremes.return_levels, extremes.fit_gpd])
@pytest.mark.parametrize("trend", ["no", "False", 0.02, None])
def test_a_trend_is_true_or_false(daily, ask, trend):
    with pytest.raises(TailcastError, match="True or False"):
        ask(daily, trend=trend)
