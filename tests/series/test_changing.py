"""Records whose spacing changes. pandas' resample is the oracle."""

import numpy as np
import pandas as pd
import pytest

import tailcast as tc
from tailcast.series.record import prepare


def stretches(*parts):
    index = pd.DatetimeIndex(["2025-01-01"])
    for freq, count in parts:
        index = index.union(pd.date_range(index[-1], periods=count + 1, freq=freq))
    return pd.Series(np.random.default_rng(0).gamma(2, size=len(index)), index, name="y")[1:]


def right(data, step):
    return data.resample(step, closed="right", label="right")


CHANGES = {
    "a few finer rows": stretches(("h", 4800), ("15min", 36)),
    "weeks of finer rows": stretches(("h", 2400), ("15min", 2880)),
    "finer first": stretches(("5min", 2880), ("h", 2400)),
    "twice": stretches(("h", 240), ("30min", 480), ("10min", 1440)),
}


@pytest.mark.parametrize("binning", ["max", "sum"])
@pytest.mark.parametrize("data", CHANGES.values(), ids=CHANGES)
def test_the_coarser_step_is_used_and_nothing_is_lost(data, binning):
    with pytest.warns(tc.TailcastWarning, match="changes within the record.*1 hour"):
        unasked = prepare(data, binning=binning)
    for record in (unasked, prepare(data, step="1h", binning=binning)):
        np.testing.assert_allclose(record.grid.target, right(data, "h").agg(binning))


def test_a_total_needs_the_values_of_its_own_stretch():
    data = CHANGES["weeks of finer rows"]
    expected = right(data, "24h").sum()
    expected.iloc[[1, -2]] = np.nan
    record = prepare(data.drop(data.index[[30, -100]]), step="1D", binning="sum")
    np.testing.assert_allclose(record.grid.target, expected)


def test_the_targets_own_step_gathers_the_first_finer_rows():
    data = stretches(("h", 500), ("15min", 4))
    data.iloc[-3] = 400
    assert prepare(data, step="1h", binning="max").grid.target[-1] == 400


def test_a_spike_counts_before_its_step_has_ended():
    data = stretches(("h", 500), ("15min", 35))
    data.iloc[-2] = 400
    record = prepare(data, step="1h", binning="max")
    assert (record.index[-1], record.grid.target[-1]) == (data.index[-1].ceil("h"), 400)


def test_a_day_of_coarser_rows_is_only_gaps():
    data = stretches(("15min", 4000), ("h", 24), ("15min", 4000))
    assert prepare(data).axis.describe(1) == "15 minutes"


def test_rows_before_the_targets_first_value_do_not_count():
    flow = stretches(("15min", 600))
    old = pd.Series(12.0, pd.date_range("1958-10-01", periods=600), name="temp")
    data = pd.concat([old, flow], axis=1, sort=True)
    chances = [
        tc.fit(each, target="y", horizon=3, method="persistence").forecast(each).above(4)
        for each in (data, flow)
    ]
    pd.testing.assert_series_equal(*chances, check_freq=False)


def test_three_values_a_month_are_gathered_by_the_month():
    days = pd.date_range("2005-01-01", "2014-12-31")
    data = pd.Series(np.arange(360.0), days[days.day.isin([1, 11, 21])])
    with pytest.raises(tc.TailcastError, match=r"step=.1M"):
        prepare(data)
    totals = prepare(data, step="1M", binning="sum").grid.target
    np.testing.assert_array_equal(totals[:-1], data.resample("ME").sum()[:-1])
