"""Markets, shops and working weeks: steps count open times. pandas' offsets are the oracle."""

import numpy as np
import pandas as pd
import pytest

import tailcast as tc
from tailcast.series.record import prepare

NEW_YORK = "America/New_York"
DAYS = pd.bdate_range("2024-01-01", periods=90)


def times(days, first, last, freq):
    hours = pd.timedelta_range(f"{first}:00", f"{last}:00", freq=freq)
    return pd.DatetimeIndex([day + hour for day in days for hour in hours])


def bars(days=DAYS):
    return times(days, "09:30", "15:45", "15min")


def shop(days=None):
    days = pd.date_range("2024-01-01", periods=60) if days is None else days
    return times(days, "07:00", "17:00", "h")


def noise(index):
    return pd.Series(np.random.default_rng(0).normal(10, 1, len(index)), index, name="y")


def fit(data, horizon=3, **options):
    return tc.fit(data, horizon=horizon, method="persistence", **options)


def week(names, periods=200):
    return pd.bdate_range("2024-01-01", periods=periods, freq="C", weekmask=names)


def around_the_clock():
    hours = pd.date_range("2024-01-07 22:00", periods=24 * 7 * 6, freq="h")
    return hours[np.arange(len(hours)) % (24 * 7) < 24 * 5]


TIMETABLES = {
    "market": bars(),
    "zoned market": bars().tz_localize(NEW_YORK),
    "market in UTC": bars().tz_localize(NEW_YORK).tz_convert("UTC"),
    "market in bare UTC": bars().tz_localize(NEW_YORK).tz_convert(None),
    "lunch break": times(DAYS, "09:00", "11:30", "30min").union(
        times(DAYS, "13:00", "15:00", "30min")
    ),
    "25 minutes": times(DAYS, "09:30", "15:45", "25min"),
    "75 minutes": times(DAYS, "09:15", "14:15", "75min"),
    "sessions off one grid": times(DAYS, "10:30", "11:30", "h").union(
        times(DAYS, "14:00", "15:00", "h")
    ),
    "shop": shop(),
    "short Saturday": shop(DAYS).union(times(week("Sat", 17), "09:00", "13:00", "h")),
    "bar": times(week("Wed Thu Fri Sat", 60), "18:00", "26:00", "h"),
    "around the clock": around_the_clock(),
    "Sunday to Thursday": week("Sun Mon Tue Wed Thu"),
    "six days": week("Mon Tue Wed Thu Fri Sat"),
    "three days": week("Mon Tue Wed"),
    "every other day": week("Mon Wed Fri"),
}


@pytest.mark.parametrize("index", TIMETABLES.values(), ids=TIMETABLES)
def test_each_row_is_a_step_and_windows_end_at_open_times(index, tmp_path):
    past = noise(index)[: len(index) * 4 // 5]
    fit(past, 30).save(tmp_path / "model")
    forecast = tc.load(tmp_path / "model").forecast(past)
    np.testing.assert_array_equal(forecast.record.grid.target, past)
    assert forecast.windows.end.tolist() == index[30 : len(past) + 30].tolist()


@pytest.mark.parametrize("days", [DAYS[:5], DAYS[2:7]])
def test_five_days_of_bars_are_enough(days):
    assert len(prepare(noise(bars(days))).grid) == 5 * 26


def with_holidays():
    index = bars(DAYS.delete([10, 33, 34]))
    return noise(index[~((index.normalize() == DAYS[50]) & (index.hour >= 13))])


def test_holidays_and_half_days_take_no_step_but_lost_bars_do():
    data = with_holidays()
    data.iloc[[100, 101, 300]] = np.nan
    np.testing.assert_array_equal(prepare(data.dropna()).grid.target, data)


def test_an_outage_is_a_gap():
    data = noise(bars())
    data["2024-01-09 11:00":"2024-01-10 14:00"] = data["2024-02-05":"2024-02-23"] = np.nan
    np.testing.assert_array_equal(prepare(data.dropna()).grid.target, data)


def test_a_rare_value_at_a_closed_time_is_kept():
    data = noise(shop().union(pd.DatetimeIndex(["2024-01-20 18:00", "2024-01-20 19:00"])))
    np.testing.assert_array_equal(prepare(data).grid.target, data)


def test_thin_trading_leaves_gaps_in_the_same_sessions():
    index = times(DAYS[:20], "09:30", "15:59", "min")
    traded = np.random.default_rng(0).random(len(index)) < 0.6
    assert prepare(noise(index[traded])).axis.steps("1D") == 390


def test_hours_that_change_with_the_season_are_not_summer_time():
    days = pd.date_range("2023-01-02", periods=360)
    index = times(days[:180], "09:00", "17:00", "h").union(times(days[180:], "08:00", "20:00", "h"))
    record = prepare(noise(index))
    assert len(record.grid) == len(index)
    assert record.times([len(index)])[0] == pd.Timestamp("2023-12-28 08:00")


@pytest.mark.parametrize("binning", ["max", "sum"])
def test_bars_that_become_finer_keep_the_coarser_step(binning):
    coarse = times(DAYS[:50], "10:00", "16:00", "30min")
    data = noise(coarse.union(times(DAYS[50:], "09:45", "16:00", "15min")))
    with pytest.warns(tc.TailcastWarning, match="30 minutes of open time"):
        record = prepare(data, binning=binning)
    expected = data.groupby(data.index.ceil("30min")).agg(binning)
    np.testing.assert_allclose(record.grid.target, expected)


def test_jitter_changes_no_step():
    shifts = pd.to_timedelta(np.random.default_rng(0).integers(-20, 20, len(bars())), "s")
    record = prepare(noise(bars() + shifts))
    assert record.times(record.rows).equals(bars())


@pytest.mark.parametrize("step", [None, "1h", "1D"])
def test_closed_times_as_empty_rows_change_nothing(step):
    data = with_holidays()
    chances = [
        fit(each, step=step).forecast(each).above(11) for each in (data, data.asfreq("15min"))
    ]
    pd.testing.assert_series_equal(*chances, check_freq=False)


@pytest.mark.parametrize(
    ("name", "span", "steps"),
    [("market", "1D", 26), ("market", "2D", 52), ("market", "1W", 130), ("market", "2h", 8),
     ("shop", "10D", 110), ("around the clock", "1D", 24), ("Sunday to Thursday", "2W", 10)],
)  # fmt: skip
def test_durations_count_open_time(name, span, steps):
    assert prepare(noise(TIMETABLES[name])).axis.steps(span) == steps


@pytest.mark.parametrize("span", ["30D", "36h", "1M"])
def test_a_duration_that_could_be_open_or_calendar_time_is_refused(span):
    with pytest.raises(tc.TailcastError, match="130 for a week"):
        fit(noise(bars()), span)


@pytest.mark.parametrize("name", ["shop", "zoned market", "short Saturday"])
def test_a_days_total_is_that_of_its_open_hours(name):
    data = noise(TIMETABLES[name])
    expected = data.groupby(data.index.date).sum().to_numpy(copy=True)
    expected[0] = np.nan
    record = prepare(data.drop(data.index[3]), step="1D", binning="sum")
    np.testing.assert_allclose(record.grid.target, expected)
    assert record.index.date.tolist() == sorted(set(data.index.date))


def test_totals_lack_no_value_around_holidays():
    data = with_holidays()
    days = data.groupby(data.index.date).sum(min_count=26)
    np.testing.assert_allclose(prepare(data, step="1D", binning="sum").grid.target, days)
    weeks = data.resample("W").sum(min_count=130)
    np.testing.assert_allclose(prepare(data, step="1W", binning="sum").grid.target, weeks)
    daily = noise(DAYS.delete(12))
    weeks = daily.resample("W").sum(min_count=5)
    np.testing.assert_allclose(prepare(daily, step="1W", binning="sum").grid.target, weeks)


def test_hourly_bins_skip_the_closed_hours():
    data = with_holidays()
    record = prepare(data, step="1h", binning="max")
    expected = data.resample("h", closed="right", label="right").max().dropna()
    assert dict(zip(record.index, record.grid.target, strict=True)) == expected.to_dict()


def test_a_day_that_is_under_way_is_no_origin():
    data = noise(shop())
    last = fit(data, step="1D").forecast(data[:-1], origins="last")
    assert last.index[0] == data.index[-12]


def test_data_that_keep_other_hours_are_refused():
    with pytest.raises(tc.TailcastError, match="times that were closed"):
        fit(noise(shop())).forecast(noise(pd.date_range("2024-05-01", periods=99, freq="h")))


@pytest.mark.parametrize("freq", ["10min", "h", "6h", "D"])
@pytest.mark.parametrize("days", [9, 20, 45, 200])
def test_a_sensor_with_gaps_is_no_shop(freq, days):
    index = pd.date_range(
        "2024-01-01", pd.Timestamp("2024-01-01") + pd.Timedelta(days=days), None, freq
    )
    for seed in range(8):
        random = np.random.default_rng(seed)
        kept = random.random(len(index)) > random.uniform(0, 0.25)
        for start in random.integers(0, len(index), 3):
            kept[start : start + len(index) // 15] = False
        assert not prepare(noise(index[kept])).axis.calendar.has_closures


def test_daylight_and_a_nightly_restart_keep_no_hours():
    hours = pd.date_range("2023-01-01", "2023-12-31", freq="h")
    half_day = 6 - 2.5 * np.cos(2 * np.pi * hours.day_of_year / 365)
    for kept in (abs(hours.hour - 12) < half_day, hours.hour != 3):
        assert not prepare(noise(hours[kept])).axis.calendar.has_closures


def test_a_backtest_learns_the_overnight_move():
    index = bars(pd.bdate_range("2024-01-01", periods=200))
    random = np.random.default_rng(0)
    moves = random.normal(size=len(index)) * np.where(np.arange(len(index)) % 26, 0.0002, 0.02)
    prices = pd.Series(100 * np.exp(moves.cumsum()), index)
    options = {"horizon": "1D", "outcome": "fall", "relative": True, "method": "climatology"}
    check = tc.backtest(prices, **options)
    falls = 1 - prices[::-1].rolling(26).min()[::-1].shift(-1) / prices
    scored = check.outcomes.dropna()
    np.testing.assert_allclose(scored, falls[scored.index], atol=1e-9)
    chance = tc.fit(prices, **options).forecast(prices, origins="last").above(0.01).iloc[0]
    assert chance == pytest.approx(0.31, abs=0.1)  # a normal move under half a deviation down


def test_a_lost_bar_of_25_minutes_is_a_gap_and_a_day_is_the_total_of_its_bars():
    data = noise(TIMETABLES["25 minutes"])
    assert len(prepare(data.drop(data.index[100])).grid) == len(data)
    assert len(prepare(data, step="25min").grid) == len(data)
    totals = prepare(data, step="1D", binning="sum").grid.target
    np.testing.assert_allclose(totals, data.groupby(data.index.date).sum())


def test_stamps_on_no_grid_are_gathered_into_open_bins():
    index = times(DAYS, "09:30", "15:59", "7min")
    step = "10min"
    data = noise(index)
    with pytest.raises(tc.TailcastError, match=f"step=.{step}"):
        fit(data)
    for length in (step, "1D"):
        maxima = data.groupby(index.ceil(length)).max().to_numpy()
        grid = fit(data, step=length).forecast(data).record.grid
        np.testing.assert_array_equal(grid.target[:-1], maxima[:-1])
    model = fit(data, step=step)
    stream = model.stream(data[:-40], above=11)
    for time, value in data[-40:].items():
        stream.update(value, time)
    assert stream.origin == model.forecast(data).above(11).index[-1]
    with pytest.raises(tc.TailcastError, match="divide a day"):
        fit(data, step="50min")
