"""Files side by side."""

import numpy as np
import pandas as pd
import pytest

import tailcast as tc
from tailcast.errors import collect_notices

HOURS = pd.date_range("2024-01-01", periods=24 * 40, freq="h", name="time")


def noise(index, name, seed=0):
    return pd.DataFrame({name: np.random.default_rng(seed).gamma(3, size=len(index))}, index)


@pytest.fixture
def joined(tmp_path):
    def write_and_join(options=None, **tables):
        for name, table in tables.items():
            table.round(3).rename_axis("time").to_csv(tmp_path / f"{name}.csv")
        with collect_notices(silent=True):
            paths = [tmp_path / f"{name}.csv" for name in tables]
            return tc.read(paths, join=True, **options or {})

    return write_and_join


def test_files_stand_side_by_side_on_all_their_times(joined):
    level, rain = noise(HOURS[:-5], "level (m)"), noise(HOURS[3:], "rain", 1)
    data = joined(river=level, gauge=rain)
    np.testing.assert_array_equal(data, level.join(rain, how="outer").round(3))
    assert list(data) == ["level (m)", "rain"]
    assert data.index.equals(HOURS)


def test_headings_that_clash_take_their_files_name(joined):
    level = noise(HOURS, "level (m)")
    data = joined(limoux=level, moussan=level.assign(flow=1.5) + 1)
    assert list(data) == ["limoux", "moussan_level (m)", "flow"]
    assert data.attrs["units"] == {"limoux": "m", "moussan_level (m)": "m"}


@pytest.mark.parametrize(
    ("freq", "known"), [("D", "2024-01-02"), ("MS", "2024-02-01"), ("ME", "2024-02-01")]
)
def test_a_day_or_a_month_is_known_once_it_has_ended(joined, freq, known):
    rain = noise(pd.date_range("2024-01-01", periods=12, freq=freq), "rain")
    data = joined(river=noise(HOURS, "level"), gauge=rain)
    assert data["rain"].first_valid_index() == pd.Timestamp(known)
    assert data["rain"].dropna().tolist() == rain["rain"].round(3).tolist()
    assert len(data.attrs["notices"]) == 1


@pytest.mark.parametrize(
    ("start", "freq", "period"),
    [
        ("00:00", "10min", "0h"),
        ("00:03", "h", "0h"),
        ("00:20", "h", "0h"),
        ("01:00", "3h", "0h"),
        ("00:00", "D", "24h"),
    ],
)
def test_no_origin_sees_a_later_value(joined, start, freq, period):
    times = pd.date_range(f"2024-01-01 {start}", HOURS[-1], freq=freq)
    level, rain = noise(HOURS, "level"), noise(times, "rain", 1)
    level["level"] += 3 * rain["rain"].reindex(HOURS, method="ffill").shift(2).fillna(0)
    data = joined(river=level, gauge=rain)
    model = tc.fit(data, target="level", covariates="rain", horizon=3, method="logistic", above=20)
    origin = HOURS[900]
    rain[times + pd.Timedelta(period) > origin] += 5
    before = model.forecast(data).above(20)
    after = model.forecast(joined(river=level, gauge=rain)).above(20)
    pd.testing.assert_series_equal(before[:origin], after[:origin])
    assert not before.equals(after)


def test_zones_are_converted_and_never_invented(joined):
    level, rain = noise(HOURS.tz_localize("+01:00"), "level"), noise(HOURS, "rain")
    with pytest.raises(tc.TailcastError) as refusal:
        joined(river=level, gauge=rain)
    assert "tz" in refusal.value.remedies
    data = joined({"tz": "UTC"}, river=level, gauge=rain)
    assert data["rain"].isna().tolist() == [True] + [False] * len(HOURS)


def test_several_series_are_joined_key_by_key(joined):
    def sites(name, order):
        return pd.concat(noise(HOURS[:50], name, k).assign(site=f"s{k}") for k in order)

    data = joined({"by": "site"}, a=sites("level", (1, 2)), b=sites("rain", (2, 1)))
    assert len(data) == 100
    assert (data["level"] == data["rain"]).all()
    one = joined(
        {"where": {"site": "s2"}}, a=sites("level", (1, 2)), b=noise(HOURS[:50], "rain", 2)
    )
    assert (one["level"] == one["rain"]).all()


def test_rows_with_no_times_are_not_joined(read):
    with pytest.raises(tc.TailcastError, match="no times"):
        read("a\n1.5\n2.5\n", "b\n1.5\n2.5\n", join=True)
