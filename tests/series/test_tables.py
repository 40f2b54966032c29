"""The tables, values, codes and names that ``tc.fit`` takes."""

import io
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tailcast as tc
from tailcast.series.columns.missing import suspected_codes
from tailcast.series.columns.values import shortest_decimals
from tailcast.series.record import prepare

ROWS = 400
rng = np.random.default_rng(0)
TIMES = pd.date_range("2020-01-01", periods=ROWS, freq="h", name="time")
DATA = pd.DataFrame({"Wave Height": rng.integers(1, 90, ROWS) / 1, "wind": rng.random(ROWS)}, TIMES)
WAVES = DATA["Wave Height"]


def fit(data, horizon=3, **options):
    return tc.fit(data, horizon=horizon, **{"method": "persistence"} | options)


def target_of(data, **options):
    return prepare(data, **options).grid.target


TABLES = {
    "time column": DATA.reset_index(),
    "text column": DATA.reset_index().astype({"time": str}),
    "text index": DATA.set_axis(TIMES.astype(str)),
    "datetime objects": DATA.reset_index().astype({"time": object}),
    "date and clock": DATA.assign(day=TIMES.date, clock=TIMES.time).reset_index(drop=True),
    "shuffled": DATA.sample(frac=1, random_state=0),
    "newest first": DATA[::-1],
    "polars": pl.from_pandas(DATA.reset_index()),
    "lazy polars": pl.from_pandas(DATA.reset_index()).lazy(),
    "arrow": pa.Table.from_pandas(DATA.reset_index()),
    "arrow-backed": DATA.reset_index().convert_dtypes(dtype_backend="pyarrow"),
    "dict": DATA.reset_index().to_dict("list"),
}


@pytest.mark.parametrize("data", TABLES.values(), ids=TABLES)
def test_every_kind_of_table_gives_the_same_forecast(data):
    chances = fit(data, target="wave_height").forecast(data).above(80)
    assert (chances.index == TIMES).all()
    np.testing.assert_array_equal(chances, fit(WAVES).forecast(WAVES).above(80))


def test_polars_keeps_its_zone():
    zoned = WAVES.tz_localize("Asia/Tokyo")
    assert prepare(pl.from_pandas(zoned.reset_index())).index.equals(zoned.index)


@pytest.mark.parametrize("wrap", [np.array, list, pd.Series, pl.Series, pa.array, pd.DataFrame])
def test_bare_values(wrap):
    values = wrap(WAVES.to_numpy())
    chances = fit(values).forecast(values).above(80)
    assert chances.index.equals(pd.RangeIndex(ROWS))


def test_masked_values_are_missing_and_the_users_array_is_left_alone():
    values = np.ma.masked_array(WAVES.to_numpy(), np.arange(ROWS) == 5)
    assert np.flatnonzero(np.isnan(target_of(values))).tolist() == [5]
    coded = np.r_[WAVES, -9999]
    with pytest.warns(tc.TailcastWarning):
        prepare(coded)
    assert coded[-1] == -9999


@pytest.mark.parametrize(
    "dtype",
    ["int8", "uint64", "float16", "float32", "longdouble", "Int16", "Float32", "Float64", "object",
     "str", "category", "float[pyarrow]", "int32[pyarrow]", "Sparse[float]", Decimal],
)  # fmt: skip
def test_every_numeric_type(dtype):
    column = WAVES.map(dtype) if dtype is Decimal else WAVES.astype(dtype)
    np.testing.assert_array_equal(target_of(column), WAVES)


@pytest.mark.parametrize("dtype", ["Int64", "Float32", "object", "string", "boolean"])
def test_nullable_types(dtype):
    column = (WAVES > 40).astype(int).astype(dtype).mask(np.arange(ROWS) == 7, pd.NA)
    assert np.flatnonzero(np.isnan(target_of(column))).tolist() == [7]


def test_float32_becomes_what_it_prints_as():
    bits = rng.integers(0, 0x7F800000, 20_000, dtype=np.uint32).view(np.float32)
    values = np.r_[bits, -bits, rng.normal(size=40_000), 10.0 ** np.arange(-9, 9), 0, np.nan]
    values = values.astype(np.float32)
    np.testing.assert_array_equal(shortest_decimals(values), values.astype(str).astype(float))


def test_a_stored_tenth_is_not_above_a_tenth():
    rain = np.random.default_rng(1).choice([0, 0.1, 0.2], 5000, p=[0.6, 0.3, 0.1])
    rain = rain.astype(np.float32)
    chances = fit(rain, 1, method="climatology").forecast(rain).above(0.1)
    assert chances.mean() == pytest.approx(0.1, abs=0.015)


def test_mostly_dry_days():
    draws = np.random.default_rng(2)
    rain = np.where(draws.random(20_000) < 0.95, 0, draws.gamma(1, 5, 20_000))
    forecast = tc.fit(rain, horizon=3).forecast(rain[-2000:])
    dry = rain[-2000:] == 0
    assert forecast.above(0)[dry].mean() == pytest.approx(1 - 0.95**3, abs=0.02)
    assert (forecast.quantile(0.5)[dry] == 0).all()
    drought = np.r_[np.zeros(2000), 1.5, 4.0]
    assert np.isfinite(tc.fit(drought, horizon=3).forecast(drought).above(0)).all()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (WAVES.mask(TIMES[5] == TIMES, np.inf), "infinite in 1 row, first at 2020-01-01 05:00"),
        (WAVES * np.nan, "empty"),
        (WAVES[:0], "empty"),
        (WAVES[:1], "1 observed value"),
        (WAVES[:20], "too short"),
        (WAVES * 0 + 3, "constant"),
        (WAVES.astype(object).mask(TIMES[5] == TIMES, "Ice"), r"not numeric.*missing=\['Ice'\]"),
        (WAVES + 1j, "not real numbers"),
        (pd.Series(TIMES, TIMES), "not real numbers"),
        (DATA, "Wave Height, wind.*target="),
        (DATA.set_index("wind", append=True), "2 levels"),
        (WAVES.set_axis([pd.NaT] * ROWS), "No row has a time"),
        ("waves.csv", r"tc\.read"),
        (None, "must be a DataFrame"),
        (np.zeros((3, 3, 3)), "no table"),
    ],
)
def test_refusals(data, message):
    with pytest.raises(tc.TailcastError, match=message):
        fit(data)


def test_time_names_a_column_and_is_remembered():
    data = DATA.reset_index().assign(sent=TIMES + pd.Timedelta("1D"))
    model = fit(data, target="wind", time="Sent")
    assert model.forecast(data).index[0] == pd.Timestamp("2020-01-02")
    assert model.forecast(DATA).index[0] == TIMES[0]


def test_a_column_named_time_may_hold_seconds():
    data = pd.DataFrame({"time": np.arange(ROWS) / 10, "y": WAVES.to_numpy()})
    assert fit(data, "2s").question.horizon == 20


def test_a_column_of_whole_seconds_since_1970_is_dates_in_utc():
    data = pd.DataFrame({"timestamp": TIMES.as_unit("s").asi8, "y": WAVES.to_numpy()})
    assert (prepare(data).index == TIMES.tz_localize("UTC")).all()


def test_other_columns_of_integers_are_dates_as_they_would_be_in_a_file():
    days = pd.date_range("2020-01-01", periods=len(WAVES), name="date")
    packed = pd.DataFrame({"date": days.strftime("%Y%m%d").astype(int), "y": WAVES.to_numpy()})
    assert prepare(packed, time="date").index.tolist() == days.tolist()
    millis = packed.assign(date=days.as_unit("ms").asi8)
    assert prepare(millis, time="date").index.tolist() == days.tz_localize("UTC").tolist()
    counts = packed.assign(date=200_000 + np.arange(len(days)))
    assert prepare(counts, time="date").index.tolist() == counts.date.tolist()


DAYS = pd.date_range("2020-01-01", periods=ROWS + 30).delete(slice(100, 130))
TIME_COLUMNS = {
    "packed": {"date": DAYS.strftime("%Y%m%d").astype(int)},
    "parts": {"year": DAYS.year, "month": DAYS.month, "day": DAYS.day},
    "day of the year": {"Year": DAYS.year, "DOY": DAYS.day_of_year},
    "MJD": {"MJD": (DAYS - pd.Timestamp("1858-11-17")).days},
    "German text": {"Datum": DAYS.strftime("%d.%m.%Y")},
}


@pytest.mark.parametrize("columns", TIME_COLUMNS.values(), ids=TIME_COLUMNS)
def test_a_table_is_dated_as_its_file_is_and_keeps_its_gap(columns):
    data = pd.DataFrame(columns | {"y": WAVES.to_numpy()})
    for table in (data, tc.read(io.StringIO(data.to_csv(index=False)))):
        assert fit(table).forecast(table).index.tolist() == DAYS.tolist()
        assert np.isnan(target_of(table)).sum() == 30


def test_a_duration_beside_repeating_dates_is_the_time_of_day():
    data = pd.DataFrame({"date": TIMES.normalize(), "time": TIMES - TIMES.normalize()})
    assert prepare(data.assign(y=WAVES.array)).index.tolist() == TIMES.tolist()


def test_a_column_that_counts_steps_stays_whole_beside_one_of_lists():
    data = pd.DataFrame({"tags": [["a"]] * ROWS, "step": 5 * np.arange(ROWS), "y": WAVES.array})
    index = prepare(data, target="y").index
    assert index.dtype == np.int64
    assert index.tolist() == data["step"].tolist()
    assert prepare(data.drop(columns="step"), target="y").index[-1] == ROWS - 1


def test_a_part_of_the_date_can_still_be_a_covariate():
    data = pd.DataFrame(TIME_COLUMNS["parts"] | {"y": WAVES.to_numpy()})
    record = prepare(data, target="y", known_ahead="Month")
    assert record.index.tolist() == DAYS.tolist()
    assert record.schema.known_ahead == ("month",)


def test_a_model_fitted_on_row_numbers_keeps_to_them():
    data = pd.DataFrame(TIME_COLUMNS["packed"] | {"y": WAVES.to_numpy()})
    assert fit(data[["y"]]).forecast(data).index.tolist() == list(range(ROWS))


def test_of_several_columns_of_dates_the_one_in_use_is_named():
    data = pd.DataFrame({"issued": TIMES, "valid": TIMES + pd.Timedelta("1D"), "y": WAVES.array})
    with pytest.warns(tc.TailcastWarning, match="'issued' was used"):
        assert prepare(data, target="y").index[0] == TIMES[0]


def test_codes_for_a_mistyped_column_are_refused():
    with pytest.raises(tc.TailcastError, match="Did you mean 'wind'"):
        fit(DATA, target="wind", missing={"wnid": 99})


def test_column_names():
    with pytest.raises(tc.TailcastError, match=r"Did you mean 'wind'.*Wave Height, wind"):
        fit(DATA, target="wnid")
    twins = DATA.assign(WIND=DATA.wind + 1)
    assert target_of(twins, target="WIND").min() > 1
    with pytest.raises(tc.TailcastError, match="any of 2 columns"):
        fit(twins, target="Wind")
    numbered = DATA.set_axis([0, ("a", 1)], axis=1)
    schema = prepare(numbered, target=0, covariates="all").schema
    np.testing.assert_array_equal(schema.record(numbered).grid.covariates[:, 0], DATA.wind)
    with pytest.raises(tc.TailcastError, match="model's column 'wind' is not in the data"):
        fit(DATA.wind).forecast(WAVES)


def test_roles():
    data = DATA.assign(tide=np.sin(np.arange(ROWS)), station="A", dead=np.nan)
    schema = prepare(data, target="wind", covariates="all", known_ahead="tide").schema
    assert (schema.covariates, schema.known_ahead) == (("Wave Height",), ("tide",))
    with pytest.raises(tc.TailcastError, match="tide is named both"):
        prepare(data, target="wind", covariates=["tide"], known_ahead=["Tide"])
    with pytest.raises(tc.TailcastError, match="is the target"):
        prepare(data, target="wind", known_ahead=["wind"])


def test_equal_rows_count_once_and_of_conflicting_rows_the_last_is_kept():
    with pytest.warns(tc.TailcastWarning, match="equal values at 100 times"):
        np.testing.assert_array_equal(target_of(pd.concat([WAVES[200:], WAVES[:300]])), WAVES)
    with pytest.warns(tc.TailcastWarning, match="conflict at 2 times, first at 2020-01-01 07:00"):
        target = target_of(pd.concat([WAVES, WAVES[7:9] + 0.5]))
    np.testing.assert_array_equal(target[6:10] - WAVES[6:10], [0, 0.5, 0.5, 0])


def test_several_stations_in_one_table_are_refused():
    both = pd.concat([DATA.assign(buoy="A"), (DATA + 1).assign(buoy="B")])
    with pytest.raises(tc.TailcastError, match=r"400 times.*several stations.*by=.buoy"):
        fit(both, target="wind")


def test_universal_codes_are_missing_and_real_negatives_stay():
    flow = pd.Series(np.linspace(-1500, 1500, ROWS))
    flow[[3, 4, 5, 6]] = -999, -9999, -999999, -999.9
    with pytest.warns(tc.TailcastWarning, match="-999999 in 1 row"):
        target = target_of(flow.astype(np.float32))
    assert np.flatnonzero(np.isnan(target)).tolist() == [3, 4, 5, 6]
    assert np.nanmin(target) == -1500


@pytest.mark.parametrize("code", [-200, 9999])
def test_a_suspected_code_is_refused_until_the_user_decides(code):
    coded = DATA.assign(wind=DATA.wind.mask(np.arange(ROWS) % 100 == 9, code))
    for roles in ({"target": "wind"}, {"target": "Wave Height", "covariates": "all"}):
        with pytest.raises(tc.TailcastError, match=rf"wind.* 4 .*missing=\[{code}\].*missing=\[\]"):
            prepare(coded, **roles)
    assert not np.isnan(target_of(coded, target="Wave Height")).any()
    assert (target_of(coded.wind, missing=[]) == code).sum() == 4
    for missing in (code, [str(code)], {"WIND": code}):
        with pytest.warns(tc.TailcastWarning, match=f"{code} in 4 rows"):
            chances = fit(coded.wind, missing=missing).forecast(coded).above(0.5)
        assert chances.isna().sum() == 4
    assert fit(DATA.wind).forecast(coded).record.grid.target[9] == code  # never guessed later


@pytest.mark.parametrize(("high", "usual"), [(200, 40), (30_000, 120)])
def test_a_cap_or_a_timeout_is_kept_with_a_notice(high, usual):
    values = with_code(usual + 5 * NORMAL[:600], high, every=100)
    with pytest.warns(tc.TailcastWarning, match=rf"holds {high} in 6 .*missing=\[{high}\]"):
        assert np.array_equal(target_of(values), values)
    assert np.array_equal(target_of(values, missing=[]), values)


def test_missing_given_to_read_is_honoured():
    coded = WAVES.mask(np.arange(ROWS) % 100 == 9, 9999).to_frame()
    coded.attrs = {"missing": [], "units": {"Wave Height": "m"}}
    assert prepare(coded).schema.unit == "m"


def with_code(values, code, every=50):
    return np.where(np.arange(len(values)) % every == 0, code, values)


NORMAL = rng.normal(size=5000)


@pytest.mark.parametrize(
    ("values", "suspects"),
    [
        (with_code(np.exp(5 + NORMAL).round(), -200), [-200]),
        (with_code(np.maximum(NORMAL - 1.6, 0), 99), [99]),
        (with_code(1013 + 10 * NORMAL, 0), [0]),
        (with_code(with_code(NORMAL, -99), 999, 70), [-99, 999]),
        (with_code(NORMAL[:100], 9999, 100), [9999]),
        (with_code(NORMAL, 9999, 5000), [9999]),
        (with_code(NORMAL, 200), []),
        (with_code(NORMAL, 65535), [65535]),
        (with_code(NORMAL, 3276.7), [3276.7]),
        (with_code(NORMAL, 3.4028235e38), [3.4028235e38]),
        (np.maximum(NORMAL - 1, 0) ** 2, []),
        (np.where(NORMAL > 1, 0.2 + NORMAL, 0), []),
        (np.minimum(90 + 8 * NORMAL, 100), []),
        (np.maximum(np.exp(NORMAL).round(), 1), []),
        (np.where(NORMAL > 0, 100.0, 0), []),
        (np.r_[np.exp(NORMAL[:60]), 400], []),
        (with_code(np.maximum(30 * NORMAL, 0).round(), -1), []),
    ],
)
def test_what_looks_like_a_code(values, suspects):
    assert list(suspected_codes(values)) == suspects


def test_every_arena_series_needs_no_option(shared):
    for path in sorted((shared / "arena" / "series").glob("*.parquet")):
        data = pd.read_parquet(path)
        record = prepare(data, target=data.columns[1], covariates="all")
        assert len(record.grid) == len(data)
        assert (record.index == data.time).all()
