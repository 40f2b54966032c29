"""One rule: its statuses, alarms, models and metrics. A fault shows as stale, and never as calm."""

import time

import numpy as np
import pandas as pd
import pytest

import tailcast as tc
from tailcast.fleet.ledger import read_chances, read_events
from tests.serving.gauges import QUICK, events_of, gauge, gauges_of, refitted, refreshed


def causes(statuses):
    return {name: status.cause for name, status in statuses.items()}


def test_the_chances_are_those_of_the_fleet_and_the_worst_come_first(desk_of):
    series = {"calm": gauge(0), "old": gauge(1, hours_old=30), "high": gauge(2, last=15)}
    series["stuck"] = gauge(3).assign(flow=lambda t: t.flow.where(np.arange(600) < 560, 8.5))
    models = tc.fleet.fit({name: table[:500] for name, table in series.items()}, **QUICK)
    desk = desk_of(lambda: series, model=models)
    with pytest.warns(tc.TailcastWarning):
        expected = tc.fleet.forecast(series, model=models, above=13).probability
    assert gauges_of(desk, "chance") == expected.drop("old").to_dict()
    rows = desk.overview.to_dict()["series"]
    states = {"high": "at_risk", "old": "stale", "stuck": "doubtful", "calm": "calm"}
    assert [(row["series"], row["state"]) for row in rows] == list(states.items())
    assert rows[1]["chances"][0]["probability"] is None
    assert rows[2]["caveats"][0].code == "stuck"
    assert gauges_of(desk, "caveat", "code")["stuck"] == 1
    assert list(gauges_of(desk, "chance", "horizon")) == ["6h"]
    assert gauges_of(desk, "alarm") == {"calm": 0, "high": 1, "stuck": 0}
    patient = refreshed(desk_of(lambda: series, schedule={"max_age": "2D"}))["old"]
    assert (patient.cause, patient.caveats[0].code) == (None, "stopped")


@pytest.mark.parametrize("outcome", ["max", "min", "sum"])
@pytest.mark.parametrize("floor", [-np.inf, 9])
def test_the_expected_outcome_is_the_forecasts(desk_of, outcome, floor):
    table = gauge(0, last=9.5).clip(lower=floor)
    model = tc.fit(table, horizon=["2h", "6h"], outcome=outcome, method="pretrained")
    level = {"above": None, "below": 8} if outcome == "min" else {}
    desk = desk_of(lambda: {"a": table}, model=model, **level)
    forecast = model.forecast(table, origins="last")
    expected = np.array([forecast.quantile(share).iloc[0] for share in (0.1, 0.5, 0.9)]).T
    found = refreshed(desk)["a"].track.outcomes
    np.testing.assert_allclose(found, expected, atol=0.01 * np.ptp(expected[0]))
    assert list(gauges_of(desk, "outcome", "quantile").values()) == found[-1]


def test_only_the_logger_that_is_ahead_is_flagged(desk_of):
    series = {"a": gauge(0), "b": gauge(1), "ahead": gauge(2, hours_old=-12)}
    for horizon, cause in (("6h", "old"), ("24h", None)):
        statuses = refreshed(desk_of(lambda: series, horizon=horizon))
        assert causes(statuses) == {"a": None, "b": None, "ahead": cause}
        assert [name for name, own in statuses.items() if own.state != "calm"] == ["ahead"]
    with pytest.warns(tc.TailcastWarning):
        caveats = tc.fleet.forecast(series, above=13, **QUICK).caveats
    assert caveats.to_dict() == {"a": None, "b": None, "ahead": "ahead"}


def test_files_that_come_break_mend_and_go(desk_of, tmp_path):
    gauge(0).to_csv(tmp_path / "a.csv")
    desk = desk_of(lambda: tmp_path)
    before = gauges_of(desk, "chance")
    gauge(1).to_csv(tmp_path / "b.csv")
    (tmp_path / "a.csv").write_text("<html>Not found</html>")
    assert causes(refitted(desk)) == {"a": "unread", "b": None}
    assert list(gauges_of(desk, "chance")) == ["b"]
    gauge(0).to_csv(tmp_path / "a.csv")
    (tmp_path / "b.csv").unlink()
    assert causes(refitted(desk)) == {"a": None, "b": "missing"}
    assert gauges_of(desk, "chance") == before
    (tmp_path / "a.csv").unlink()
    assert causes(refitted(desk)) == {"a": "unread", "b": "unread"}
    assert not desk.overview.health()["healthy"]


def test_a_failed_refit_keeps_the_last_good_model(desk_of):
    series = {"a": gauge(0, last=12)}
    desk = desk_of(lambda: series, schedule={"refit": 0})
    before = gauges_of(desk, "chance")
    series["a"] = series["a"][-12:]
    assert causes(refitted(desk)) == {"a": "refit_failed"}
    assert gauges_of(desk, "chance") == before
    assert gauges_of(desk, "stale") == {"a": 1}
    series["a"] = gauge(1, last=12)
    assert causes(refitted(desk)) == {"a": None}
    assert gauges_of(desk, "chance") != before


def test_a_start_answers_at_once_and_a_restart_raises_nothing_twice(desk_of, tmp_path):
    series = {"a": gauge(0, last=17), "b": gauge(1)}
    desk = desk_of(lambda: series, state=tmp_path, is_fitted=False)
    first = desk.overview.ranked[0]
    assert (first.name, first.state, first.track.model.traits.name) == (
        "a",
        "at_risk",
        "pretrained",
    )
    fitted = refitted(desk)
    desk.close()
    desk = desk_of(lambda: series, state=tmp_path, is_fitted=False, schedule={"refit": 0})
    again = desk.overview.ranked[0]
    assert again.answer.chances == fitted["a"].answer.chances
    assert (again.fitted_at, again.standing) == (fitted["a"].fitted_at, fitted["a"].standing)
    assert refitted(desk)["a"].fitted_at > again.fitted_at
    assert [event["event"] for event in events_of(desk)] == ["alarm_start"]
    desk.close()
    (saved,) = tmp_path.glob("models/*/*")
    assert set(tc.load(saved)) == {"a", "b"}
    other = desk_of(lambda: series, state=tmp_path, is_fitted=False, horizon="3h")
    assert other.overview.ranked[0].fitted_at is None
    other.close()
    saved.write_bytes(b"spoilt")
    assert desk_of(lambda: series, state=tmp_path).overview.ranked[0].state == "at_risk"


@pytest.mark.parametrize("stray", ["down", "up"])
def test_a_series_is_refitted_early_when_it_or_its_input_leaves_its_range(desk_of, stray):
    series = {name: gauge(seed, hours_old=1) for seed, name in enumerate(["down", "up", "far"])}
    desk = desk_of(lambda: series, covariates={"down": ["up"]}, method="logistic")

    def fits():
        return {name: status.fitted_at for name, status in refitted(desk).items()}

    before = fits()
    for name, table in series.items():
        series[name] = table.reindex([*table.index, table.index[-1] + pd.Timedelta("1h")])
        series[name].iloc[-1] = 40 if name == stray else 10
    after = fits()
    assert {name for name in after if after[name] > before[name]} == {"down", stray}
    assert fits() == after


def test_stale_data_change_no_alarm_and_one_that_is_silent_stays_on_top(desk_of):
    series = {"a": gauge(0, last=13), "b": gauge(0, last=16)}
    desk = desk_of(lambda: series, model=tc.fit(gauge(0), **QUICK))
    assert list(refreshed(desk)) == ["b", "a"]
    series["a"] = gauge(0, hours_old=30)
    statuses = refreshed(desk)
    assert [(name, own.state) for name, own in statuses.items()] == [
        ("a", "stale"),
        ("b", "at_risk"),
    ]
    assert (gauges_of(desk, "alarm")["a"], list(gauges_of(desk, "chance"))) == (1, ["b"])
    series["a"] = gauge(0)
    assert refreshed(desk)["a"].state == "calm"
    told = [event["event"] for event in events_of(desk) if event["series"] == "a"]
    assert told == ["alarm_start", "stale", "fresh", "alarm_end"]


@pytest.mark.parametrize("timetable", [False, True])
def test_the_events_are_a_backtests_alarms(desk_of, tmp_path, timetable):
    """Rows come one or many at a time, with gaps, to a server that restarts and drops old rows."""
    table = gauge(5, rows=3000 if timetable else 900)
    if timetable:
        table = table[table.index.day_of_week < 5].between_time("08:00", "17:00")
    model = tc.fit(table[:500], horizon=[2, 6], method="persistence")
    peaks = 520 + np.flatnonzero(table.flow.to_numpy()[520:-30] > 12.5)
    for peak, length in zip(peaks[[0, len(peaks) // 2]], (9, 1), strict=True):
        table.iloc[peak + 1 : peak + 1 + length] = np.nan
        table.iloc[peak + 1 + length] = 13.5
    tiers, thresholds = {"yellow": 12, "red": 13}, {"yellow": 0.5, "red": 0.2}
    check = tc.backtest(table, model=model)
    random, shown = np.random.default_rng(0), {"a": table[:501]}
    asked = {"model": model, "above": pd.DataFrame(tiers, ["a"]), "state": tmp_path}
    asked["schedule"] = {"max_age": "100Y", "thresholds": thresholds, "hold": 2}
    desk, count, issued = desk_of(lambda: shown, **asked), 501, {table.index[500]}
    while count < len(table):
        count += random.choice([1, 1, 1, 2, 30])
        shown["a"] = table[count // 8 : count]
        if random.random() < 0.15:
            desk.close()
            desk = desk_of(lambda: shown, **asked)
        issued.add(refreshed(desk)["a"].answer.origin)
    events, origins = read_events(tmp_path), table.dropna().index
    assert set(events.event) == {"alarm_start", "alarm_end"}
    for said in read_chances(tmp_path):
        part = check.at(int(said.horizon))
        alarms = part.alarm(above=tiers[said.tier], threshold=thresholds[said.tier], hold=2).alarms
        own = events[(events.tier == said.tier) & (events.horizon == said.horizon)]
        assert len(alarms) > 5
        assert own.time[own.event == "alarm_start"].tolist() == alarms.start.tolist()
        after = origins[
            [place + 1 for place in origins.get_indexer(alarms.end) if place + 1 < len(origins)]
        ]
        assert own.time[own.event == "alarm_end"].tolist() == after.tolist()
        chances = part.forecast.above(tiers[said.tier])[sorted(issued)]
        assert said.table.probability.to_dict() == chances.to_dict()


def test_a_refresh_that_hangs_turns_every_series_stale(desk_of, receiver, until, monkeypatch):
    desk = desk_of(lambda: {"a": gauge(0)}, notify=[receiver.url])
    later = time.time() + 600
    monkeypatch.setattr(time, "time", lambda: later)
    assert (desk.overview.ranked[0].cause, gauges_of(desk, "chance")) == ("overdue", {})
    desk.look()
    assert until(lambda: receiver.messages)[0]["title"] == "tailcast: trouble"


def test_a_series_with_tiers_but_no_data_is_stale(desk_of):
    tiers = pd.DataFrame({"yellow": 12, "red": 14}, ["a", "typo"])
    desk = desk_of(lambda: {"a": gauge(0), "b": gauge(1)}, above=tiers)
    assert causes(refreshed(desk)) == {"a": None, "b": "no_model", "typo": "missing"}
