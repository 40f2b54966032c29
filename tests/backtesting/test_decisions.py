"""A backtest of the forecasts that are made at set times of day."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import tailcast as tc

ASKED = {"horizon": "6h", "above": 1.5, "method": "persistence"}


def breeze(start="2020-01-01", tz=None):
    """Two years of hours, with spells of some days and a peak each afternoon."""
    times = pd.date_range(start, periods=24 * 730, freq="h", tz=tz, name="time")
    spells = lfilter([0.2], [1, -0.98], np.random.default_rng(0).normal(size=len(times)))
    return pd.Series(spells - np.cos(2 * np.pi * (times.hour - 3) / 24), times, name="wind")


def runs(flags):
    return (flags & ~flags.shift(fill_value=False)).cumsum()[flags]


def test_the_chances_are_those_of_the_whole_backtest_at_these_times():
    data = breeze(tz="Europe/Paris")
    check = tc.backtest(data, **ASKED, blocks=1, decide_at=["18:00", "6:00"])
    chances = check.forecast.above(1.5)
    assert set(chances.index.hour) == {6, 18}
    model = tc.fit(data[: chances.index[0]], **ASKED)
    pd.testing.assert_series_equal(chances, model.forecast(data).above(1.5)[chances.index])


def test_a_decision_between_two_steps_has_the_earlier():
    check = tc.backtest(breeze("2020-01-01 00:50"), **ASKED, decide_at="06:00")
    assert set(check.forecast.index.strftime("%H:%M")) == {"05:50"}


def test_episodes_and_alarms_run_from_one_decision_to_the_next():
    check = tc.backtest(breeze(), **ASKED, decide_at="09:00")
    event = check.outcomes > 1.5
    alarm = check.alarm(threshold=0.2)
    came_true = event.groupby(runs(alarm.on)).any()
    assert alarm.episodes == runs(event).max() < event.sum()
    assert alarm.false_alarms == (~came_true).sum() > 0
    assert alarm.false_alarms_per_year == pytest.approx(alarm.false_alarms / len(event) * 365.2425)


def test_the_time_of_day_alone_earns_no_skill():
    check = tc.backtest(breeze(), horizon="6h", above=1.5, method="climatology", decide_at="09:00")
    assert check.scores().brier_skill < 0.03


def test_the_commands_say_when(cli, tmp_path):
    breeze().to_csv(path := tmp_path / "wind.csv")
    words = [
        "--horizon",
        "6h",
        "--above",
        "1.5",
        "--method",
        "persistence",
        "--decide-at",
        "06:00,18:00",
    ]
    assert "at 06:00 and 18:00 each day" in " ".join(cli("backtest", path, *words).out.split())
    methods = cli("compare", path, *words, "--json").json["methods"]
    assert methods[0]["origins"] == pytest.approx(0.6 * 2 * 730, abs=2)


@pytest.mark.parametrize("times", ["25:00", 6, [], "dawn"])
def test_what_is_no_time_of_day_is_refused(times):
    with pytest.raises(tc.TailcastError, match="must be times of day"):
        tc.backtest(breeze(), **ASKED, decide_at=times)


def test_daily_data_have_no_times_to_choose_from():
    with pytest.raises(tc.TailcastError, match="several steps a day"):
        tc.backtest(breeze()[::24], horizon=1, decide_at="06:00")
