"""``return_levels`` on records with something amiss, or with a bound."""

import io

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import optimize, signal, stats

import tailcast as tc
from tailcast import TailcastError, TailcastWarning, extremes
from tailcast.errors import collect_notices


def hundred(data, **options):
    return extremes.return_levels(data, 100, **options).levels.iloc[0]


def test_unlabelled_hurricanes_seldom_leave_the_interval_too_low(rng):
    days = pd.date_range("2001", "2020-12-31")
    truth = optimize.brentq(
        lambda x: 365.25 * np.exp(-(x**2) / 4) + np.exp((3 - x) / 1.5) - 0.01, 3, 99
    )
    hurricanes = (rng.random((len(days), 150)) < 1 / 365.25) * (
        3 + rng.exponential(1.5, (len(days), 150))
    )
    records = pd.DataFrame(np.maximum(2 * rng.weibull(2, hurricanes.shape), hurricanes), days)
    field = records.rename_axis(index="time", columns="x").stack().to_xarray()
    averaged = extremes.return_levels(field, 100).levels.upper
    lowest = extremes.fit_gpd(records, shape_prior=(0.12, 0.2)).return_level(100).upper
    assert (averaged < truth).mean() <= 0.12 < 0.18 < (lowest < truth).mean()


def test_the_verdict_says_when_the_level_climbs_with_the_threshold(daily):
    seas = 2 * np.sqrt(daily)
    assert not extremes.return_levels(seas).climbs
    seas.iloc[::2400] = np.linspace(6.5, 11, 7)
    found = extremes.return_levels(seas)
    assert found.climbs and found.reach == approx(2.5, rel=0.01)
    assert found.extrapolation in repr(found).split("Return levels of")[0]


def test_short_periods_keep_to_the_record(daily):
    levels = extremes.return_levels(daily, [0.15, 0.5, 1, 5]).levels
    assert levels.level.to_numpy() == approx(np.log(365.25 * levels.index), rel=0.04)


def test_a_period_is_that_of_the_yearly_chance():
    row = extremes.return_levels(tc.datasets.waves()["hs"]).fit.return_period(9.78).iloc[0]
    assert row.period == approx(-1 / np.log1p(-row.yearly_chance))
    assert row.lower < row.period < 200 < row["median"]


def test_a_buoy_that_fails_in_storms(rng):
    hours = pd.date_range("2001", "2021", freq="3h")
    noise = signal.lfilter([0.243], [1, -0.97], rng.normal(size=len(hours)))
    seas = pd.Series(1.5 * np.exp(0.5 * noise), hours, name="hs")
    failed = (seas > 6).shift(fill_value=False).rolling("3D").max() > 0
    whole = extremes.return_levels(seas, 100)
    with pytest.warns(TailcastWarning, match="gaps straight after"):
        found = extremes.return_levels(seas.mask(failed), 100)
    assert found.goodness.verdict != "good"
    _, lower, upper = found.levels.iloc[0]
    assert lower < whole.levels.level[100] < upper
    taken_as_seen = extremes.fit_gpd(seas.mask(failed), shape_prior=(0.12, 0.2)).return_level(100)
    assert taken_as_seen.upper[100] < whole.levels.level[100]
    by_chance = np.roll(failed, 1000)
    assert not extremes.return_levels(seas.mask(by_chance), 100).outages


def test_peaks_on_a_ceiling_are_censored_as_scipy_does(rng):
    values = stats.genpareto(0.1).rvs(400, rng).clip(max=3)
    fit = extremes.return_levels(
        values, 2, above=0, ceiling=3, per_year=10, shape_prior=None, missing=[]
    ).fit
    shape, _, scale = stats.genpareto.fit(
        stats.CensoredData.right_censored(values, values == 3), floc=0
    )
    assert (fit.shape, fit.scale) == approx((shape, scale), abs=1e-3)


def test_no_level_passes_a_ceiling(daily, rng):
    kp = (3 * daily**0.9).round().clip(upper=18) / 2
    found = extremes.return_levels(kp, [0.5, 100], ceiling=9, missing=[])
    assert found.levels.loc[100].tolist() == [9, 9, 9]
    assert found.fit.diagnostics().upper.max() == 9
    assert found.levels.level[0.5] == approx(1.5 * np.log(182.6) ** 0.9, rel=0.05)
    assert found.fit.return_period([9, 9.1]).period.tolist() == [approx(3, rel=0.5), np.inf]
    law = stats.genextreme(0.4, 10)  # which ends at 12.5
    level, lower, upper = hundred(law.rvs(20, rng), ceiling=12.5)
    assert lower < law.ppf(0.99) < upper == 12.5 and level <= 12.5


def test_what_was_never_negative_has_no_negative_level(rng):
    lows = pd.Series(0.3 * rng.weibull(2, 20), range(2001, 2021))
    with pytest.warns(TailcastWarning) as notices:
        assert hundred(lows, tail="lower").min() == 0
    assert "floor" in notices[0].message.remedies
    assert hundred(lows, tail="lower", floor=0).min() == 0
    assert hundred(lows, tail="lower", floor=-np.inf).lower < 0


@pytest.mark.parametrize("options", [{"ceiling": 5}, {"floor": 0}, {"ceiling": "high"}])
def test_a_bound_that_is_passed_or_idle_is_refused(daily, options):
    with pytest.raises(TailcastError):
        hundred(daily, **options)


def test_a_wild_value_is_named_with_the_level_without_it(daily):
    clean = extremes.return_levels(daily.mask(daily.index == "1975-06-24"), 100)
    with pytest.warns(TailcastWarning, match=r"326\.8 \(1975-06-24\)"):
        found = extremes.return_levels(daily.mask(daily.index == "1975-06-24", 326.8), 100)
    assert f"level is {clean.rounded(clean.levels).level[100]} " in found.outliers
    assert not clean.outliers


@pytest.mark.parametrize("sign", [1, -1])
def test_of_two_peaks_under_one_year_the_more_extreme_is_kept(port_pirie, sign):
    rows = [f"{year},{sign * level}" for year, level in port_pirie.items()]
    text = "\n".join(["year,level", *rows[:10], f"1933,{sign * 4.9}", *rows[10:]])
    with collect_notices(silent=True):
        table = tc.read(io.StringIO(text))
        fit = extremes.return_levels(table, tail="upper" if sign > 0 else "lower").fit
    assert (fit.count, fit.extremes.iloc[10]) == (65, sign * 4.9)


def test_block_minima_are_fitted_as_minima(daily):
    minima = extremes.block_minima(20 - daily)
    assert hundred(minima).equals(hundred(pd.Series(minima), tail="lower"))
    assert hundred(minima).lower < 20 - np.log(36_525) < hundred(minima).upper


def test_missing_dry_hours_add_no_rain(rng):
    hours = pd.date_range("2001", "2011", freq="h")
    rain = pd.Series(rng.gamma(0.5, 4, len(hours)) * (rng.random(len(hours)) < 0.1), hours)
    holed = rain.mask((rain == 0) & (rng.random(len(hours)) < 0.03))
    whole, found = (extremes.idf(own, ["12h", "2D"], [2, 10]) for own in (rain, holed))
    np.testing.assert_allclose(found, whole, rtol=0.01)


def test_the_default_prior_typed_out_is_the_default(port_pirie):
    typed = hundred(port_pirie, shape_prior=[0.12, 0.2], interval="profile")
    assert typed.equals(hundred(port_pirie, interval="profile"))


def test_coverage_is_that_of_a_window_too(daily):
    weekdays = daily.mask(daily.index.day_of_week > 4)
    with pytest.raises(TailcastError) as refusal:
        hundred(weekdays, rolling="7D")
    assert "coverage" in refusal.value.remedies
    found = hundred(weekdays, rolling="7D", coverage=0.5)
    assert found.tolist() == approx(hundred(weekdays.rolling("7D", 4).mean()).tolist())


def test_usgs_codes_are_applied_as_peakfq_does(rng):
    flows = pd.Series(rng.lognormal(9, 0.4, 40).round(), range(1981, 2021))
    codes = {1981: "3", 1990: "6", 1991: "2,C", 2000: "4", 2010: "5", 2020: "8"}
    rows = [
        f"USGS\t01\t{year}-03-05\t{flow:.0f}\t{codes.get(year, '')}" for year, flow in flows.items()
    ]
    text = "\n".join(["agency_cd\tsite_no\tpeak_dt\tpeak_va\tpeak_cd", *rows, ""])
    with collect_notices(silent=True) as notices:
        found = extremes.return_levels(tc.read(io.StringIO(text)), model="log-pearson3")
    assert sum("Left out 1 peak" in notice for notice in notices) == 3
    ranges = {2000: (1e-9, flows[2000]), 2020: (flows[2020], 1e15), (2020, 2020): 1}
    expected = extremes.fit_log_pearson3(
        flows.drop([1981, 1990, 1991, 2000, 2020]), historical=ranges
    )
    assert (found.fit.count, found.fit.skew) == (35, approx(expected.skew, abs=1e-5))


def test_skews_are_weighted_as_in_peakfq_7_4(shared):
    flows = tc.read(shared / "data/evt/b17c_orestimba.csv")
    assert hundred(flows, regional_skew=0, regional_mse=0.14, samples=50).level == approx(
        20_846, abs=1
    )


@pytest.mark.parametrize(("skew", "censored"), [(0.2, 0), (0.2, 0.3), (-1, 0.3)])
def test_log_pearsons_upper_end_is_too_low_as_seldom_as_it_says(rng, skew, censored):
    law, misses = stats.pearson3(skew, 3, 0.4), []
    for seed in range(10):  # the columns of one fit share their draws
        flows = 10 ** law.rvs((50, 10 if censored else 40), rng)
        fit = extremes.fit_log_pearson3(flows, low_threshold=censored and 10 ** law.ppf(censored))
        levels = fit.return_level(100, confidence=0.9, samples=60, seed=seed)
        misses += list(levels.upper < 10 ** law.ppf(0.99))
    assert np.mean(misses) == approx(0.05, abs=2.5 * np.sqrt(0.05 * 0.95 / len(misses)))
