"""Coarser steps, and targets observed less often than the rows. pandas' resample is the oracle."""

import numpy as np
import pandas as pd
import pytest

import tailcast as tc
from tailcast.model.outlook import outlook
from tailcast.series.record import prepare


def table(freq="10min", rows=1201, start="2020-01-01", **options):
    index = pd.date_range(start, periods=rows, freq=freq, **options)
    return pd.DataFrame(np.random.default_rng(0).gamma(2, size=(rows, 2)), index, ["y", "x"])


def hourly_waves():
    data = table()
    data.loc[data.index.minute != 10, "y"] = np.nan
    return data


def right(data, step):
    return data.resample(step, closed="right", label="right")


@pytest.mark.parametrize(
    ("outcome", "kept"),
    [("max", "max"), ("rise", "max"), ("min", "min"), ("fall", "min"), ("sum", "sum"),
     ("end", "last")],
)  # fmt: skip
def test_a_coarser_step_keeps_what_the_outcome_needs(outcome, kept):
    data = table()[1:]
    model = tc.fit(data.y, horizon="2h", step="1h", outcome=outcome, method="persistence")
    record, expected = model.forecast(data).record, right(data.y, "1h").agg(kept)
    assert record.index.equals(expected.index)
    np.testing.assert_allclose(record.grid.target, expected)


def test_covariates_take_their_mean():
    record = prepare(table(), target="y", covariates="x", step=6)
    np.testing.assert_allclose(record.grid.covariates[:, 0], right(table().x, "1h").mean())


def test_a_total_needs_every_value_of_its_step():
    data = table().y[1:].drop(pd.Timestamp("2020-01-01 02:30"))
    target = prepare(data, step="1h", binning="sum").grid.target
    assert np.flatnonzero(np.isnan(target)).tolist() == [2]


def test_zoned_days_are_whole_at_23_and_25_hours():
    ones = table("h", 24 * 366, "2020-01-01 01:00", tz="Europe/Paris").y * 0 + 1
    record = prepare(ones, step="1D", binning="sum")
    assert (record.index.hour == 0).all()
    assert pd.Series(record.grid.target).value_counts().to_dict() == {24: 364, 23: 1, 25: 1}


@pytest.mark.parametrize(
    ("freq", "rows", "step", "rule"),
    [("D", 731, "1M", "ME"), ("D", 731, "1Y", "YE"), ("D", 728, "1W", "W"), ("ME", 48, "3M", "QE"),
     ("MS", 48, "1Y", "YE")],
)  # fmt: skip
def test_whole_days_and_months_fall_in_their_own_week_month_and_year(freq, rows, step, rule):
    data = table(freq, rows, "2024-01-01").y
    record, expected = prepare(data, step=step, binning="sum"), data.resample(rule).sum()
    np.testing.assert_allclose(record.grid.target, expected)
    assert record.index[-1] == data.index[-1]


def test_the_targets_own_step_changes_nothing_and_a_finer_one_is_refused():
    data = table("h", start="2020-01-01 00:50").y
    assert prepare(data, step="1h").index.equals(data.index)
    with pytest.raises(tc.TailcastError, match=r"finer.*every 1 hour"):
        prepare(data, step="10min")


def test_a_target_seen_hourly_among_ten_minute_rows_has_an_hourly_step():
    data = hourly_waves()
    record = prepare(data, target="y", covariates=["x"])
    assert record.schema.axis.describe(1) == "1 hour"
    assert record.index.equals(data.y.dropna().index)
    np.testing.assert_array_equal(record.grid.target[record.rows], data.y.dropna())
    means = data.x.rolling(6, min_periods=1).mean()[record.index]
    np.testing.assert_allclose(record.grid.covariates[record.rows, 0], means)


def test_values_that_come_in_pairs_make_one_step():
    data = table().y
    data = data[data.index.minute.isin([10, 20])]
    with pytest.warns(tc.TailcastWarning, match="bursts, one every 1 hour"):
        record = prepare(data, binning="max")
    assert (record.index.minute == 20).all()
    np.testing.assert_array_equal(record.grid.target, data.to_numpy().reshape(-1, 2).max(axis=1))


def minute_rows():
    data = table("min", 3000)
    data.loc[data.index.minute != 0, "y"] = np.nan
    return data


def irregular_rows():
    data = table("min", 6000)
    return data[np.random.default_rng(1).random(len(data)) < 0.2]


@pytest.mark.parametrize(
    ("data", "step"),
    [(table(), "1h"), (table(start="2020-01-01 00:05"), "1h"), (hourly_waves(), None),
     (hourly_waves(), "2h"), (minute_rows(), None),
     (irregular_rows(), "1h"), (table("B"), None), (table("D"), "1M")],
)  # fmt: skip
def test_no_step_depends_on_later_rows(data, step):
    whole = prepare(data, target="y", covariates=["x"], step=step, binning="max")
    for stop in [*range(1, 15), *range(595, 612)]:
        part = whole.schema.record(data[:stop])
        answered = ~np.isnan(part.grid.target[part.rows])
        rows, same = part.rows[answered], whole.rows[whole.index.get_indexer(part.index[answered])]
        np.testing.assert_array_equal(part.grid.target[rows], whole.grid.target[same])
        np.testing.assert_array_equal(part.grid.covariates[rows], whole.grid.covariates[same])
        np.testing.assert_array_equal(part.grid.days[rows], whole.grid.days[same])
    assert answered.sum() > 5


def test_the_last_origin_is_the_last_finished_step():
    data = table().y
    model = tc.fit(data, horizon=2, step="1h", method="persistence")
    assert model.forecast(data[:16], origins="last").index[0] == pd.Timestamp("2020-01-01 02:00")


def test_a_crossing_in_an_unfinished_step_is_told_of():
    data = table().y[:-2].copy()
    data.iloc[-2] = 400
    with pytest.warns(tc.TailcastWarning, match="since been 400"):
        outlook(data, horizon=2, step="1h", above=8, method="persistence")


@pytest.mark.parametrize("step", [None, "1h"])
def test_later_rows_with_no_target_carry_what_is_known_ahead(step):
    data = table()
    data.loc[data.index[1000] :, "y"] = np.nan
    record = prepare(data, target="y", known_ahead=["x"], step=step, binning="max")
    expected = right(data.x, step or "10min").mean()
    np.testing.assert_allclose(record.grid.ahead[:, 0], expected)
    last = record.index[~np.isnan(record.grid.target)][-1]
    assert last == (data.index[999].floor("h") if step else data.index[999])
