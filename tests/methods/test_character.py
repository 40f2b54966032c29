import numpy as np
import pandas as pd
from scipy import signal

from tailcast.methods.common.character import calendar_periods, wanders
from tailcast.series.record import prepare


def share_that_wander(a):
    noise = np.random.default_rng(0).normal(size=(100, 3000))
    return np.mean([wanders(row) for row in signal.lfilter([1], [1, -a], noise)])


def test_nearly_every_walk_wanders_and_no_stationary_series_does():
    assert share_that_wander(1) >= 0.97
    assert share_that_wander(0.95) == 0


def test_twenty_whole_years_of_seasons_do_not_wander():
    days = np.arange(7305)
    noise = np.random.default_rng(0).normal(size=len(days))
    assert not wanders(10 * np.sin(2 * np.pi * days / 365.25) + noise)


def test_a_cycle_needs_a_fine_step_and_many_repeats():
    def periods(step, rows):
        times = pd.date_range("2000", periods=rows, freq=step)
        return calendar_periods(prepare(pd.Series(np.arange(rows), times)).grid)

    assert periods("h", 24 * 30) == [1]
    assert np.round(periods("D", 1000)).tolist() == [7, 365]
    assert periods("s", 5000) == []
