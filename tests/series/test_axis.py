"""Steps, zones, months and trading days, through ``tc.fit``."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

import tailcast as tc
from tailcast.core.arrays import from_arrays, to_arrays
from tailcast.series.record import Schema, prepare

NEW_YORK = "America/New_York"


def noise(index, seed=0):
    return pd.Series(np.random.default_rng(seed).normal(10, 1, len(index)), index, name="y")


def hours(count=500, **options):
    return pd.date_range("2020-01-01", periods=count, freq="h", **options)


def fit(data, horizon=3, method="persistence", **options):
    return tc.fit(data, horizon=horizon, method=method, **options)


def step_of(data, **options):
    return prepare(data, **options).schema.axis.describe(1)


def jittered(index, seconds, seed=1):
    shifts = np.random.default_rng(seed).uniform(-seconds, seconds, len(index))
    return index + pd.to_timedelta(shifts.round(3), "s")


def trading_days():
    days = pd.bdate_range("2010-01-01", "2017-12-31")
    return days.delete(np.arange(5, len(days), 29))  # nine holidays a year


def test_new_york_midnights_are_one_day_apart():
    data = noise(pd.date_range("2019-01-01", "2021-12-31", tz=NEW_YORK))
    forecast = fit(data, "2D").forecast(data)
    assert step_of(data) == "1 day"
    assert len(forecast.record.grid) == len(data)
    assert forecast.index.equals(data.index)
    assert forecast.windows.end["2020-03-07"] == pd.Timestamp("2020-03-09", tz=NEW_YORK)


@pytest.mark.parametrize("seconds", [0, 3])
def test_a_clock_that_was_reset_does_not_bend_the_step(seconds):
    def reset_by(minutes):
        shifts = pd.to_timedelta((np.arange(900) > 500) * minutes, "min")
        return noise(jittered(hours(900) + shifts, seconds))

    assert step_of(reset_by(4)) == step_of(reset_by(50), step="1h") == "1 hour"
    with pytest.raises(tc.TailcastError, match="irregular"):
        prepare(reset_by(50))


def test_an_hourly_model_takes_the_first_value_of_each_hourly_burst():
    archive = noise(hours() + pd.Timedelta("40min"))
    live = archive.shift(freq="30min")
    model, echoed = fit(archive), pd.concat([live, live.shift(freq="10min")]).sort_index()
    with pytest.warns(tc.TailcastWarning, match="Dropped 500 values"):
        chances = model.forecast(echoed).above(11)
    assert chances.to_dict() == model.forecast(live).above(11).to_dict()


def test_a_week_of_trading_days_ends_on_friday():
    data = noise(pd.bdate_range("2020-01-06", "2021-06-11"))
    record = prepare(data, step="1W", binning="max")
    weekly = data.resample("W-FRI").max()
    assert dict(zip(record.index, record.grid.target, strict=True)) == weekly.to_dict()


def test_a_winter_of_zoned_days_teaches_calendar_days():
    data = noise(pd.date_range("2019-12-01", "2020-07-01", tz=NEW_YORK))
    ends = fit(data[:60]).forecast(data).windows.end
    assert (ends.dt.hour == 0).all()


@pytest.mark.parametrize("clock", ["UTC", NEW_YORK])
def test_six_hourly_rows_keep_to_their_own_clock(clock):
    index = pd.date_range("2020-01-01", periods=1500, freq="6h").tz_localize(clock)
    record = prepare(noise(index.tz_convert(NEW_YORK)))
    assert (record.times(record.rows) == index).all()


def test_the_same_instants_in_utc_give_the_same_chances_and_bare_stamps_are_refused():
    index = hours(24 * 120, tz=NEW_YORK)
    data = noise(index) + 2 * np.sin(index.hour.to_numpy() / 24 * 2 * np.pi)
    model = fit(data, method="climatology")
    local, utc = (model.forecast(each).above(12) for each in (data, data.tz_convert("UTC")))
    assert local.std() > 0.1
    assert str(utc.index.tz) == "UTC"
    np.testing.assert_array_equal(local, utc)
    with pytest.raises(tc.TailcastError, match=r"America/New_York.*no zone"):
        model.forecast(data.tz_localize(None))
    with pytest.raises(tc.TailcastError, match="no zone, but these have one"):
        fit(noise(hours())).forecast(data)


@pytest.mark.parametrize("order", [1, -1])
def test_tz_reads_local_stamps_across_clock_changes_and_is_remembered(order):
    data = noise(pd.date_range("2020-03-01", "2020-11-30", freq="30min", tz="Europe/Paris"))
    bare = data.tz_localize(None)[::order]
    record = fit(bare, tz="Europe/Paris").forecast(bare).record
    assert record.index.equals(data.index)
    np.testing.assert_array_equal(record.grid.target, data)


def test_a_repeated_hour_without_a_zone_points_at_tz():
    data = noise(pd.date_range("2020-10-01", "2020-11-30", freq="h", tz="Europe/Paris"))
    with pytest.warns(tc.TailcastWarning, match=r"2020-10-25 02:00.*tz="):
        prepare(data.tz_localize(None))


def test_an_unknown_zone_suggests_the_nearest():
    with pytest.raises(tc.TailcastError, match="Did you mean 'Europe/Paris'"):
        prepare(noise(hours()), tz="paris")


@pytest.mark.parametrize("zone", ["UTC", "+05:30", "Asia/Tokyo", "dateutil/Europe/London"])
def test_a_schema_with_any_zone_turns_into_arrays_and_back(zone):
    data = noise(hours(tz=zone))
    schema = prepare(data, missing=[-200, "Ice"]).schema
    assert from_arrays(Schema, to_arrays(schema)) == schema
    assert schema.record(data).index.equals(data.index)


@pytest.mark.parametrize("seconds", [3, 59])
def test_jitter_leaves_a_ten_minute_step(seconds):
    exact = pd.date_range("2020-01-01", periods=5000, freq="10min")
    data = noise(jittered(exact, seconds))
    record = prepare(data)
    assert record.schema.axis.steps("1h") == 6
    assert record.index.equals(data.index)
    np.testing.assert_array_equal(record.grid.target, data)
    assert (record.times(record.rows) == exact).all()
    assert record.locate("2020-01-01 01:00").tolist() == [6]


def test_a_few_stray_stamps_are_dropped_and_counted():
    data = noise(hours())
    stray = pd.Series(99.0, [pd.Timestamp("2020-01-03 10:23")], name="y")
    with pytest.warns(tc.TailcastWarning, match=r"1 value of y.*2020-01-03 10:23"):
        record = prepare(pd.concat([data, stray]))
    np.testing.assert_array_equal(record.grid.target, data)


def test_a_logger_that_changes_its_phase_is_refused_rather_than_cut_short():
    index = hours(2000)
    data = noise(index[:-10].append(index[-10:] + pd.Timedelta("20min")))
    with pytest.raises(tc.TailcastError, match=r"step=.1h"):
        fit(data)
    assert fit(data, step="1h").forecast(data).above(11).notna()[-9:].all()


@pytest.mark.parametrize("unit", ["s", "m", "h", "D", None])
def test_irregular_stamps_are_refused_with_a_step_that_works(unit):
    ticks = np.cumsum(np.random.default_rng(0).exponential(10, 3000))
    data = noise(pd.to_datetime(np.unique(ticks.round()), unit=unit) if unit else pd.Index(ticks))
    with pytest.raises(tc.TailcastError, match="irregular") as refusal:
        fit(data)
    step = refusal.value.remedies["step"]
    chances = fit(data, step=step).forecast(data).above(11)
    assert chances.notna().mean() > 0.9


def test_a_trading_calendar_counts_rows():
    days = trading_days()
    prices = 100 * np.exp((noise(days) - 10).cumsum() / 100)
    forecast = fit(prices, 5, outcome="fall", relative=True).forecast(prices)
    assert forecast.above(0.02).notna().all()
    assert forecast.index.equals(days)
    assert len(forecast.record.grid) == len(days)
    assert days[-1].day_name() == "Friday"
    assert forecast.record.times([len(days)])[0] == pd.Timestamp("2018-01-01")
    assert "5 trading days" in repr(forecast)
    with pytest.raises(tc.TailcastError, match="count of trading days"):
        fit(prices, "3D")


def test_a_long_closure_is_a_gap_and_empty_weekend_rows_are_no_steps():
    data = noise(pd.bdate_range("2020-01-01", periods=400))
    assert len(prepare(data.drop(data.index[100:160])).grid) == 400
    np.testing.assert_array_equal(prepare(data.asfreq("D")).grid.target, data)
    assert step_of(data, step="1D") == "1 day"


MONTHS = pd.period_range("1980-01", periods=480, freq="M")
MONTHLY = {
    "1st": MONTHS.to_timestamp(),
    "15th": MONTHS.to_timestamp() + pd.Timedelta(days=14),
    "last": pd.date_range("1980-01-01", periods=480, freq="ME"),
    "last working day": pd.date_range("1980-01-01", periods=480, freq="BME"),
    "first working day": pd.date_range("1980-01-01", periods=480, freq="BMS"),
    "London in UTC": MONTHS.to_timestamp().tz_localize("Europe/London").tz_convert("UTC"),
    "periods": MONTHS,
}


@pytest.mark.parametrize("index", MONTHLY.values(), ids=MONTHLY)
def test_the_day_that_a_month_is_stamped_on_changes_nothing(index):
    def chances(stamps):
        data = noise(stamps) + np.tile(np.arange(12), 40) / 4
        return fit(data, "3M", method="climatology").forecast(data).above(13)

    assert chances(index).index.equals(index)
    np.testing.assert_array_equal(chances(index), chances(MONTHS.to_timestamp()))
    with pytest.raises(tc.TailcastError, match=r'months differ.*"3M"'):
        fit(noise(index), "90D")


@pytest.mark.parametrize(("stamp", "end"), [("1st", "1980-04-01"), ("last", "1980-04-30")])
def test_a_window_of_months_ends_on_the_same_day_of_the_month(stamp, end):
    model = fit(noise(MONTHLY["15th"]))
    assert model.forecast(noise(MONTHLY[stamp])[:1]).windows.end.iloc[0] == pd.Timestamp(end)


@pytest.mark.parametrize(
    ("freq", "words"),
    [("YS", "1 year"), ("YE", "1 year"), ("YS-OCT", "1 year"), ("QE", "3 months"), ("W", "7 days"),
     ("28D", "28 days"), ("30D", "30 days"), ("61s", "61 seconds"), ("50ms", "50 milliseconds")],
)  # fmt: skip
def test_other_steps_with_gaps(freq, words):
    index = pd.date_range("1900-01-01", periods=103, freq=freq)
    record = prepare(noise(index[:100].delete([7, 8, 50])))
    assert record.schema.axis.describe(1) == words
    assert (record.times(np.arange(103)) == index).all()


def test_dates_before_1677_and_every_unit():
    old = noise(pd.date_range("1650-01-01", "1700-12-31", unit="s"))
    assert fit(old).forecast(old).windows.end.iloc[-1] == pd.Timestamp("1701-01-03")
    long = noise(pd.date_range("1700-01-01", "2200-01-01", freq="10D", unit="s").as_unit("ns"))
    assert len(prepare(long).grid) == len(long)
    model = fit(noise(hours(2000)), method="climatology")
    expected = model.forecast(noise(hours(2000))).above(11)
    for unit in ("s", "ms", "us", "ns"):
        chances = model.forecast(noise(hours(2000, unit=unit))).above(11)
        assert chances.index.unit == unit
        np.testing.assert_array_equal(chances, expected)


@pytest.mark.parametrize("freq", ["s", "h", "D", "MS"])
def test_a_stamp_mistyped_as_year_9999_is_refused_by_name(freq):
    index = pd.date_range("2000-01-01", periods=500, freq=freq, unit="s")
    typo = index.append(pd.DatetimeIndex(["9999-01-01"]).as_unit("s"))
    with pytest.raises(tc.TailcastError, match="9999-01-01"):
        fit(noise(typo))
    with pytest.raises(tc.TailcastError, match="9999-01-01"):
        fit(noise(index)).forecast(noise(typo))


@pytest.mark.parametrize(
    ("index", "span", "steps"),
    [
        (pd.Index(np.arange(36_000) * 0.05), "2s", 40),
        (pd.Index((np.arange(9000) / 30).round(3)), "1s", 30),
        (pd.Index(1.7e9 + np.arange(9000) / 10), "1min", 600),
        (pd.Index(np.arange(9000, dtype=np.float32) / 10), "2s", 20),
        (pd.to_timedelta(np.arange(500), "min"), "1h", 60),
        (pd.to_datetime((np.arange(9000) / 128).round(4), unit="s"), "1s", 128),
        (pd.Index(np.arange(1500, 2000, 5).astype(np.uint16)), 4, 4),
    ],
)
def test_numeric_indexes(index, span, steps):
    record = prepare(noise(index))
    assert record.schema.axis.steps(span) == steps
    assert len(record.grid) == len(index)


def test_times_run_on_past_the_end_of_a_numeric_index():
    assert prepare(noise(pd.Index(np.arange(50) / 10))).times([50, 53]).tolist() == [5.0, 5.3]
    years = prepare(noise(pd.Index([1990, 1991, 1993, 1994]))).times([2, 5])
    assert years.tolist() == [1992, 1995]
    assert years.dtype == np.int64


@pytest.mark.parametrize(
    "span",
    [12, np.int32(12), 12.0, "12", "12h", "12H", "12 hours", "720min", "0.5D", "11h60min",
     timedelta(hours=12), pd.Timedelta("12h"), np.timedelta64(12, "h"), pd.offsets.Hour(12)],
)  # fmt: skip
def test_spans(span):
    assert prepare(noise(hours())).schema.axis.steps(span) == 12


@pytest.mark.parametrize(
    ("span", "message"),
    [("150min", '2.5 steps.*"2h" or "3h"'), ("10min", '"1h"'), (0, "1 or more"),
     ("0h", "1 or more"),
     (-1, "1 or more"), (1.5, "whole"), (np.nan, "whole"), ("soon", "no length"), ("", "no length"),
     (None, "no length"), (True, "no length"), ("-1h", "no length"), ("1M", "months differ")],
)  # fmt: skip
def test_bad_spans(span, message):
    with pytest.raises(tc.TailcastError, match=message):
        fit(noise(hours()), span)


def test_a_lead_may_be_zero_and_integers_take_no_duration():
    axis = prepare(noise(hours())).schema.axis
    assert axis.steps(0, "lead") == axis.steps("0h", "lead") == 0
    with pytest.raises(tc.TailcastError, match="integers"):
        fit(noise(range(100)), "12h")


def test_data_with_another_step_are_refused_and_another_phase_is_not():
    model = fit(noise(hours()))
    for freq, words in [("10min", "10 minutes"), ("D", "1 day"), ("90min", "90 minutes")]:
        with pytest.raises(tc.TailcastError, match=f"step is 1 hour.*every {words}"):
            model.forecast(noise(pd.date_range("2020-01-01", periods=100, freq=freq)))
    late = noise(hours() + pd.Timedelta("50min"))
    assert model.forecast(late).windows.end.iloc[0] == pd.Timestamp("2020-01-01 03:50")
    with pytest.raises(tc.TailcastError, match="indexed by numbers"):
        model.forecast(late.to_numpy())


def test_origins_are_found_as_typed():
    record = prepare(noise(hours(tz=NEW_YORK)))
    assert record.locate(["2020-01-01 02:00", "2020-01-02"]).tolist() == [2, 24]
    assert record.locate(pd.Timestamp("2020-01-01 06:00", tz="UTC")).tolist() == [1]
    for wrong in ("2020-01-01 02:30", "1999-01-01", "noon-ish", 5, []):
        with pytest.raises(tc.TailcastError, match="2020-01-21 19:00"):
            record.locate(wrong)
