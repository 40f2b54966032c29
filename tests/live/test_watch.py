"""Feeds as loggers write them, and the alarm's events."""

import json
import time
from itertools import chain

import numpy as np
import pandas as pd
import pytest

import tailcast as tc
from tailcast.errors import collect_notices
from tailcast.live.feed import Feed, LineParser
from tailcast.live.watch import Watch
from tailcast.model.stream import Stream
from tailcast.scores.rule import AlarmRule

TIMES = pd.date_range("2020-03-01", periods=400, freq="h", name="time")
VALUES = 5 + 2 * np.sin(np.arange(400) / 5) + np.random.default_rng(0).normal(0, 0.3, 400)
DATA = pd.DataFrame({"wind": 3.0, "Wave height": VALUES.round(2)}, TIMES)
MODEL = tc.fit(DATA, target="Wave height", horizon=3, method="persistence")
CUT = 270  # so that the feed runs from the 12th into the 13th, where dates stop being ambiguous


def watch(lines, rule=None, history=DATA[:CUT], max_age=None):
    stream = Stream(
        MODEL.runner, MODEL.training, MODEL.levels(6, None), history, rule.hold if rule else 0
    )
    feed = Feed(MODEL.schema, list(DATA.columns))
    with collect_notices(silent=True) as notices:
        events = list(filter(None, Watch(stream, feed, rule, max_age).events(lines)))
    return events, notices


def in_batches(lines, at_once):
    """Return the lines as ``follow`` hands them on, if so many arrive together."""
    batches = ([*lines[k : k + at_once], None] for k in range(0, len(lines), at_once))
    return chain.from_iterable(batches)


def csv_lines(data):
    return data.to_csv().splitlines()


LATER = DATA[CUT : CUT + 30]
PAIRS = list(LATER["Wave height"].items())
FEEDS = {
    "csv": csv_lines(LATER),
    "the history's columns": csv_lines(LATER)[1:],
    "overlapping the history": csv_lines(DATA[: CUT + 30]),
    "time and value": [f"{t:%Y-%m-%dT%H:%M},{v}" for t, v in PAIRS],
    "values": [f" {v} " for _, v in PAIRS],
    "spaces": ["# a comment", *(f"{t}   {v}" for t, v in PAIRS)],
    "json": [json.dumps({"t": str(t), "wave_height": v}) for t, v in PAIRS],
    "epoch": [json.dumps({"timestamp": t.timestamp(), "Wave height": v}) for t, v in PAIRS],
    "ts": [json.dumps({"ts": int(t.timestamp()), "Wave height": v}) for t, v in PAIRS],
    "german": LATER.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y %H:%M").splitlines(),
    "american": [f"{t.month}/{t.day}/{t.year} {t.hour}:00\t{v}" for t, v in PAIRS],
    "date and clock": ["Date,Time,Wave height", *(f"{t:%Y-%m-%d,%H:%M},{v}" for t, v in PAIRS)],
    "spaced date and clock": ["Date Time Wave_height", *(f"{t} {v}" for t, v in PAIRS)],
    "spaced time": ["time Wave_height", *(f"{t} {v}" for t, v in PAIRS)],
    "month names": [f"{t:%d %b %Y %I:%M %p},{v}" for t, v in PAIRS],
    "parts": ["year,month,day,hour,Wave height", *(f"{t:%Y,%m,%d,%H},{v}" for t, v in PAIRS)],
    "logger": ['"TIMESTAMP","Wave height"', '"TS","m"', *(f'"{t}",{v}' for t, v in PAIRS)],
}


@pytest.mark.parametrize("at_once", [1, 1000])
@pytest.mark.parametrize("lines", FEEDS.values(), ids=FEEDS)
def test_every_kind_of_line_gives_the_batchs_answers(lines, at_once):
    events, _ = watch(in_batches(lines, at_once))
    expected = MODEL.forecast(DATA).above(6)[LATER.index]
    assert {event["time"]: event["probability"] for event in events} == expected.to_dict()
    assert events[0]["window_end"] == TIMES[CUT + 3]


@pytest.mark.parametrize(
    "bad",
    ["oops", "2020-03-12 08:30,3,5", "2020-03-12 07:00,3,5", "2020-03-12 09:00,3,high", "{", "{}",
     "20",
     "2020-03-12 09:00,3,inf", "2020-03-12 09:00,3", "2020-03-12 09:00,3,5,7", ",3,5", "\0,\0,\0",
     "9999-03-12 09:00,3,5", "2020-13-45 09:00,3,5", '{"Wave height": [1]}', '{"a":' * 5000,
     '{"time": {}, "Wave height": 1}', '{"time": 1e400, "Wave height": 1}', "1" * 2_000_000],
    ids=lambda line: repr(line[:30]),
)  # fmt: skip
def test_a_bad_line_is_told_of_and_skipped(bad):
    lines = csv_lines(LATER)
    events, notices = watch([*lines[:4], bad, *lines[4:]])
    assert events == watch(lines)[0]
    assert len(notices) == 1
    assert notices[0].startswith("Skipped the line")


@pytest.mark.parametrize("headed", [True, False])
@pytest.mark.parametrize("at_once", [1, 1000])
def test_a_buoys_lines_keep_their_times_and_codes(headed, at_once, tmp_path):
    header = ["#YY  MM DD hh mm WDIR WSPD  WVHT", "#yr  mo dy hr mn degT m/s      m"]
    waves = DATA["Wave height"].mask(lambda each: each.index.hour == 9, 99)
    rows = [f"{time:%Y %m %d %H %M} 222  1.1 {wave:5.2f}" for time, wave in waves.items()]
    path = tmp_path / "buoy.txt"
    path.write_text("\n".join([*header, *rows[:CUT], ""]))
    past = tc.read(path)
    model = tc.fit(past, target="WVHT", horizon=3, method="persistence")
    lines = [*header * headed, *rows[CUT : CUT + 2], "restarting", *rows[CUT + 2 : CUT + 6]]
    feed = Feed(model.schema, history=None if headed else str(path))
    with collect_notices(silent=True) as notices:
        watching = Watch(model.stream(past, above=6), feed, None)
        events = pd.DataFrame(filter(None, watching.events(in_batches(lines, at_once))))
    assert events.time.tolist() == TIMES[CUT : CUT + 6].tz_localize("UTC").tolist()
    np.testing.assert_equal(events.value.to_numpy(), waves[CUT : CUT + 6].replace(99, np.nan))
    assert sum("restarting" in notice for notice in notices) == 1


def test_a_time_in_parts_is_never_taken_for_no_time():
    parser = LineParser(MODEL.schema, [], None)
    parser.read("YYYYMMDD,HH,Wave height", None)
    with pytest.raises(tc.TailcastError, match="Its time is in YYYYMMDD"):
        parser.read("20200312,7,5", None)


def test_a_date_that_could_be_either_is_not_guessed():
    events, notices = watch(["03/04/2020 10:00,5"], history=None)
    assert not events
    assert "day first or month first" in notices[0]


@pytest.mark.parametrize("hold", [0, 4])
def test_alarms_start_and_end_as_in_the_backtest(hold):
    gappy = DATA.drop(TIMES[[300, 301, 340]]).mask(lambda d: d == d.iloc[322]).drop(columns="wind")
    check = tc.backtest(gappy, horizon=3, method="persistence", blocks=1, share=0.4)
    on = check.alarm(above=6, threshold=0.5, hold=hold).on[gappy.dropna().index[0] :]
    model = tc.fit(gappy[: on.index[0]], horizon=3, method="persistence")
    stream = model.stream(gappy[: on.index[0]][:-1], above=6)
    watching = Watch(stream, Feed(model.schema, []), AlarmRule(0.5, hold))
    events = pd.DataFrame(filter(None, watching.events(csv_lines(gappy[on.index[0] :]))))
    answered = events[events.event == "observation"].dropna(subset="probability").set_index("time")
    scored = answered.index.intersection(check.outcomes.dropna().index)
    assert answered.alarm[scored].tolist() == on[scored].tolist()
    changes = events.event[events.event != "observation"].tolist()
    assert len(changes) > 6
    assert changes == (["alarm_start", "alarm_end"] * 9)[: len(changes)]


def alarms(events):
    return [(event["event"], event["time"], event.get("alarm")) for event in events]


def test_a_restart_at_any_line_keeps_the_alarm_and_its_hold():
    rule = AlarmRule(0.5, hold=4)
    whole, _ = watch(csv_lines(DATA[CUT : CUT + 40]), rule)
    assert "alarm_end" in [event["event"] for event in whole]
    for cut in range(CUT + 1, CUT + 40):
        events, _ = watch(csv_lines(DATA[cut : CUT + 40]), rule, DATA[:cut])
        later = [event for event in whole if event["time"] >= TIMES[cut]]
        assert alarms(events) == alarms(later)


@pytest.mark.parametrize("value", [1, 9])
def test_a_stamp_a_year_ahead_neither_silences_the_alarm_nor_holds_it(value):
    lines = csv_lines(DATA[CUT:])
    rule = AlarmRule(0.5, hold=2)
    events, notices = watch([*lines[:4], f"2021-03-12 09:00,3,{value}", *lines[4:]], rule)
    assert events[-100:] == watch(lines, rule)[0][-100:]
    assert sum("taken back" in notice for notice in notices) == 1


def test_a_wrong_stamp_in_the_history_is_taken_back_too():
    history = pd.concat([DATA[:CUT], DATA[:CUT][-1:].shift(freq="365D")])
    events, _ = watch(csv_lines(DATA[: CUT + 30]), history=history)
    assert alarms(events) == alarms(watch(csv_lines(LATER))[0])


def test_a_fragment_between_timed_lines_is_no_value():
    lines = FEEDS["time and value"]
    events, notices = watch([*lines[:4], "20", *lines[4:]])
    assert events == watch(lines)[0]
    assert "no time" in notices[0]


def test_an_epoch_under_a_short_key_keeps_its_gaps():
    events, _ = watch(FEEDS["ts"][::3])
    assert [event["time"] for event in events] == LATER.index[::3].tolist()


def test_a_closed_shop_is_not_stale(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    shop = DATA["Wave height"].between_time("07:00", "17:00")[:110]
    model = tc.fit(shop, horizon=3, method="persistence")
    watching = Watch(model.stream(shop, above=6), Feed(model.schema), None)
    silence = (None for now[0] in np.arange(24) * 3600.0)
    (stale,) = filter(None, watching.events(silence))
    assert stale["silent_seconds"] == 17 * 3600  # three values are lacking after 09:00


def test_missing_values_never_end_an_alarm():
    events, _ = watch(["7.5", "nan", "-9999", "1"], AlarmRule(0.5))
    assert [event.get("alarm", event["event"]) for event in events] == [
        True, "alarm_start", True, True, False, "alarm_end",
    ]  # fmt: skip


def test_each_silence_is_reported_once(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])

    def lines():
        for now[0], line in [(1, "5"), (5, None), (12, "nan"), (20, None), (21, "5"), (40, None)]:
            yield from (line, None)

    events, _ = watch(lines(), max_age="10s")
    stale = [(e["silent_seconds"], e["last_value_at"]) for e in events if e["event"] == "stale"]
    assert stale == [(11, TIMES[CUT]), (19, TIMES[CUT + 2])]
