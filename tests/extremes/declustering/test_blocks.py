"""Block maxima, against pandas' own grouping."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import tailcast as tc
from tailcast import TailcastError, TailcastWarning, extremes


def expected(series, keys):
    return series[series.groupby(keys).idxmax()]


def test_years_and_months(daily):
    pd.testing.assert_series_equal(extremes.block_maxima(daily), expected(daily, daily.index.year))
    monthly = expected(daily, daily.index.to_period("M"))
    pd.testing.assert_series_equal(extremes.block_maxima(daily[::-1], block="month"), monthly)
    pd.testing.assert_series_equal(
        pd.Series(extremes.block_minima(-daily, block="month")), -monthly
    )


def test_water_years_leave_out_the_stubs(daily):
    with pytest.warns(TailcastWarning, match=r"2 blocks.*1961 \(75%\), 2001 \(25%\)"):
        maxima = extremes.block_maxima(daily, start_month=10)
    whole = daily["1961-10":"2000-09"]
    assert maxima.equals(expected(whole, whole.index.year + (whole.index.month >= 10)))


@pytest.mark.parametrize(
    "lose", [pd.Series.drop, lambda series, rows: series.mask(series.index.isin(rows))]
)
def test_gaps_count_whether_rows_are_empty_or_absent(daily, lose):
    lost = daily["1970-01":"1970-04"].index.union(daily["1980":"1982"].index[::2])
    with pytest.warns(TailcastWarning, match=r"4 blocks.*1970 \(67%\), 1980 \(50%\)"):
        assert len(extremes.block_maxima(lose(daily, lost))) == 36
    assert len(extremes.block_maxima(lose(daily, lost), coverage=0)) == 40


def test_a_change_of_logger_irregular_stamps_and_weekends_are_no_gaps(rng):
    loggers = pd.date_range("2001", "2003", freq="3h").union(
        pd.date_range("2003", "2004", freq="h")
    )
    irregular = pd.Timestamp("2001") + pd.to_timedelta(np.sort(rng.uniform(0, 1095, 9000)), "D")
    for times in (loggers[:-1], irregular, pd.bdate_range("2001", "2003-12-31")):
        assert len(extremes.block_maxima(pd.Series(rng.normal(size=len(times)), times))) == 3
    prices = pd.Series(rng.normal(size=200), pd.bdate_range("2001", periods=200))
    assert extremes.block_maxima(prices, block=2).equals(expected(prices, np.arange(200) // 2))


def test_years_are_those_of_the_local_clock():
    times = pd.date_range("2001", "2003", freq="h", tz="Asia/Tokyo", inclusive="left")
    series = pd.Series(np.arange(len(times), dtype=float), times)
    assert extremes.block_maxima(series).index[0] == pd.Timestamp(
        "2001-12-31 23:00", tz="Asia/Tokyo"
    )


def test_a_file_from_1650_to_1700(tmp_path, rng):
    days = np.arange("1650-01-01", "1701-01-01", dtype="M8[D]")
    values = rng.normal(size=len(days)).round(3)
    pd.DataFrame({"date": days.astype(str), "t": values}).to_csv(tmp_path / "old.csv", index=False)
    maxima = extremes.block_maxima(tc.read(tmp_path / "old.csv")["t"])
    assert list(maxima.index.year) == list(range(1650, 1701))
    assert maxima.iloc[0] == values[:365].max()
    assert abs(extremes.fit_gev(maxima, location="trend").parameters.estimate.iloc[3]) < 0.02


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_the_index_unit_changes_nothing(daily, unit):
    series = daily.set_axis(daily.index.as_unit(unit))
    assert extremes.block_maxima(series).tolist() == daily.groupby(daily.index.year).max().tolist()
    assert extremes.fit_gpd(series, above=4).years == pytest.approx(40, abs=0.01)


def test_each_column_of_a_table_has_its_own_coverage(daily):
    frame = pd.DataFrame({"a": daily, "b": daily["1961-07":]})
    with pytest.warns(TailcastWarning, match="1 block.*in 1 column"):
        maxima = extremes.block_maxima(frame)
    assert list(maxima.index) == list(range(1961, 2001))
    assert maxima.isna().sum().tolist() == [0, 1]


def test_a_climate_models_calendar(rng):
    times = xr.date_range("2001", periods=3600, calendar="360_day", use_cftime=True)
    field = xr.DataArray(rng.normal(size=(3600, 2)), {"time": times}, ("time", "x"))
    np.testing.assert_array_equal(extremes.block_maxima(field), field.groupby("time.year").max())


def test_the_r_largest_are_separate_events():
    series = [0, 9, 8, 0, 0, 7, 0, 6.5, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
    table = extremes.r_largest(series, 3, separation=1, block=10)
    np.testing.assert_array_equal(table, [[9, 7, 6.5], [10, np.nan, np.nan]])
    assert extremes.r_largest(series, 2, separation=0, block=10).iloc[0].tolist() == [9, 8]


def test_refusals(daily):
    for data, options, message in [
        (daily[:100], {}, "best is 27%"),
        (daily.to_numpy(), {}, "count of steps"),
        (daily, {"block": "week"}, "year, month"),
        (daily, {"start_month": 13}, "1 to 12"),
        (daily, {"coverage": 80}, "from 0 to 1"),
    ]:
        with pytest.raises(TailcastError, match=message):
            extremes.block_maxima(data, **options)
