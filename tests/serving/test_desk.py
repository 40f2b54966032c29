"""A desk warns a person once, and remembers what it said, whatever happens to it."""

import multiprocessing
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from unittest.mock import Mock

import apprise
import numpy as np
import pandas as pd
import pytest

import tailcast as tc
from tailcast.cli import main
from tailcast.fleet.ledger import FILE, read_chances, read_events
from tailcast.serving.board import View
from tests.serving.gauges import ODD, QUICK, events_of, gauge, gauges_of, refreshed
from tests.serving.saved.make import FLOW, TIMES, desk_on

THRESHOLDS = {"yellow": 0.5, "red": 0.3}
TIERS = {"yellow": 16, "red": 22}


@pytest.fixture
def river(tmp_path, monkeypatch):
    """A gauge's file, its model and its tiers, in the working folder; and the options for them."""
    monkeypatch.chdir(tmp_path)
    Path("gauges").mkdir()
    table = gauge(0, hours_old=200)
    table.to_csv("gauges/odet.csv")
    tc.fit(table, **QUICK).save("odet.tailcast")
    pd.DataFrame(TIERS, ["odet"]).to_csv("tiers.csv", index_label="gauge")
    line = "gauges --by file --model odet.tailcast --levels tiers.csv --state desk --max-age 1Y"
    return [*line.split(), "--threshold=yellow=0.5,red=30%", "--hold=2h", "--every=50ms"]


def log(*values):
    """Add hourly lines to the gauge's file, and return the last one's time."""
    path = Path("gauges/odet.csv")
    last = pd.Timestamp(path.read_text().splitlines()[-1].partition(",")[0])
    times = pd.date_range(last, periods=len(values) + 1, freq="h")[1:]
    with path.open("a") as file:
        file.write("".join(f"{at},{value}\n" for at, value in zip(times, values, strict=True)))
    return times[-1]


def test_a_flood_is_told_once_at_each_turn(river, served, receiver, until):
    client = served(*river, "--notify", receiver.url)

    def series():
        rows = client.get("/chances.json").json()["series"]
        return next(row for row in rows if row["series"] == "odet")

    def play(*values):
        for value in values:
            at = log(value).isoformat()
            until(lambda at=at: series()["origin"] == at)

    play(10, 17, 10, 17, 10, 10, 17)  # it flickers within the hold
    play(23, 17, 23)
    Path("gauges/odet.csv").rename("odet.csv")
    Path("gauges/other.csv").touch()
    until(lambda: any("Silent: odet" in own["message"] for own in receiver.messages))
    assert (series()["value"], series()["alarms"][-1]["tier"]) == (23, "red")
    Path("odet.csv").rename("gauges/odet.csv")
    until(lambda: not series()["stale"])
    play(10, 10, 10)
    until(lambda: "cleared" in receiver.messages[-1]["title"])
    lines = [line for own in receiver.messages for line in own["message"].splitlines()]
    assert [line.partition(".")[0] for line in lines if ": odet" in line] == [
        "Raised: odet, yellow",
        "Worse: odet, red",
        "Silent: odet, red",
        "Back: odet, red",
        "Cleared: odet",
    ]
    events = [e for e in client.get("/events.json").json()["events"] if e["series"] == "odet"]
    assert [(event["event"], event.get("tier")) for event in events[::-1]] == [
        *[("alarm_start", tier) for tier in TIERS],
        ("stale", None),
        ("fresh", None),
        *[("alarm_end", tier) for tier in TIERS],
    ]
    later = client.get("/events.json", params={"since": events[2]["issued"]}).json()["events"]
    assert [event for event in later if event["series"] == "odet"] == events[:2]
    assert client.get("/events?since=soon").status_code == 400
    assert "Raised: red above 22 within 6h." in client.get("/events?since=12h").text
    assert not any(b"sesame" in path.read_bytes() for path in Path("desk").iterdir())


@pytest.mark.filterwarnings("ignore:The level .* lies beyond")
def test_killed_at_twenty_moments_it_loses_no_event_and_records_none_twice(river, receiver, until):
    context = multiprocessing.get_context("forkserver")  # which spares each start its imports
    modules = ["cli.commands.serve", "serving.app", "methods.baselines", "reading.read"]
    context.set_forkserver_preload([f"tailcast.{name}" for name in modules])
    command = ["serve", *river, "--every=50ms", "--port=0", f"--notify={receiver.url}"]
    random = np.random.default_rng(0)

    def read(query):
        try:
            with closing(sqlite3.connect(f"file:desk/{FILE}?mode=ro", uri=True)) as ledger:
                return ledger.execute(query).fetchone()[0]
        except sqlite3.Error:
            return None

    def has_answered(at):
        return read("SELECT max(origin) FROM answers") == at.timestamp()

    first = None
    for turn in range(21):
        receiver.is_down = turn % 5 in (1, 2)
        at = log(10)
        first = first or at
        server = context.Process(target=main, args=[command])
        server.start()
        try:
            if turn % 4 != 3:  # or else it dies as it starts
                until(lambda at=at: has_answered(at))
            if turn == 20:
                until(lambda: read("SELECT count(*) FROM outbox") == 0)
                break
            for value in random.choice([10, 10, 10, 17, 23], 8):
                log(value)
                time.sleep(random.uniform(0, 0.04))
        finally:
            server.kill()
            server.join()
    events, table = read_events("desk"), tc.read("gauges/odet.csv")
    chances = tc.load("odet.tailcast").forecast(table)
    for tier, level in TIERS.items():
        rule = tc.scores.AlarmRule(THRESHOLDS[tier], hold=2)
        chance = chances.above(level)[first:]
        on = rule.advance(rule.start(), chance.to_numpy())[1]
        assert events.time[events.tier == tier].tolist() == list(
            chance.index[np.diff(on, prepend=False)]
        )
    told = "\n".join(message["message"] for message in receiver.messages)
    turns = events.groupby("told_at").event.agg(set)  # an end and a start may cancel out
    changes = [pd.Timestamp(at) for at, kinds in turns.items() if kinds == {"alarm_start"}]
    assert len(events) > 40 and changes
    assert [at for at in changes if f"{at:%Y-%m-%d %H:%M}" not in told] == []
    assert read("SELECT count(*) FROM outbox") == 0


def test_an_alarm_that_came_and_went_between_two_refreshes_is_told(desk_of, receiver, until):
    table = gauge(0)
    table.iloc[-4:, 0] = [8, 17, 8, 8]
    series = {"a": table[:-3]}
    desk = desk_of(lambda: series, model=tc.fit(table, **QUICK), notify=[receiver.url])
    series["a"] = table
    assert refreshed(desk)["a"].state == "calm"
    assert until(lambda: receiver.messages)[0]["message"].startswith("Passed: a, above 13.")
    assert {pd.Timestamp(event["told_at"]) for event in events_of(desk)} == {table.index[-1]}


def test_a_storm_is_one_message_and_a_failing_address_delays_no_other(desk_of, receiver, until):
    names = [ODD, "@everyone <!channel>", *(f"g{k}" for k in range(298))]
    table = pd.DataFrame(dict.fromkeys(names, gauge(0, rows=100).flow))
    model = tc.fit(gauge(0), **QUICK)
    dead = receiver.url.replace("json:", "jsons:")  # the receiver speaks no TLS
    desk = desk_of(lambda: table, by="column", model=model, notify=[dead, receiver.url])
    table.iloc[-1] = [15, 14, *[13] * 298]
    refreshed(desk)
    (message,) = until(lambda: receiver.messages)
    lines = message["message"].splitlines()
    assert (message["title"], message["type"], len(lines)) == (
        "tailcast: 300 raised",
        "failure",
        26,
    )
    assert ODD in lines[0]
    assert "everyone" in lines[1] and "@everyone" not in lines[1] and "<!" not in lines[1]
    until(lambda: gauges_of(desk, "notify_up", "address") == {"1 (jsons)": 0, "2 (json)": 1})
    assert gauges_of(desk, "notify_waiting", "address")["1 (jsons)"] == 1
    board = View(desk.overview, desk.settings).board()
    assert "address 1 (jsons) fail" in board and "sesame" not in board


def test_a_message_is_cut_by_whole_lines_to_what_its_service_takes(
    desk_of, receiver, until, monkeypatch
):
    monkeypatch.setattr(apprise.plugins.NotifyBase, "body_maxlen", 1024)  # as Pushover has it
    series = {f"g{k}": gauge(0, last=17, rows=100) for k in range(20)}
    desk_of(lambda: series, model=tc.fit(gauge(0), **QUICK), notify=[receiver.url])
    (message,) = until(lambda: receiver.messages)
    *lines, last = message["message"].splitlines()
    assert (message["title"], last) == ("tailcast: 20 raised", "The board has the others.")
    assert 800 < len(message["message"]) < 1024
    assert all(line.endswith(":00 UTC.") for line in lines)


def test_a_receiver_on_this_machine_is_reached_by_no_proxy(desk_of, receiver, until, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{receiver.server_port}")
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.setenv(name, "")
    desk_of(lambda: {"a": gauge(0, last=17)}, notify=[receiver.url])
    assert until(lambda: receiver.messages)[0]["path"] == "/sesame"  # a proxy gets the whole URL


@pytest.mark.parametrize("fault", ["is full", "damaged"])
def test_warnings_go_out_when_the_ledger_fails(desk_of, receiver, until, tmp_path, fault):
    if fault == "damaged":
        (tmp_path / FILE).write_bytes(b"spoilt" * 1000)
    table = pd.DataFrame({f"g{k}": gauge(0, rows=100).flow for k in range(40)})
    asked = {"by": "column", "model": tc.fit(gauge(0), **QUICK), "notify": [receiver.url]}
    desk = desk_of(lambda: table, state=tmp_path, **asked)
    opened = desk.ledger._open
    if fault == "is full":
        desk.ledger._open = lambda: opened().execute("PRAGMA max_page_count = 1").connection
        desk._log = Mock(side_effect=OSError("No space left on device"))
    table.iloc[-1] = 15
    refreshed(desk)
    desk.look()
    until(lambda: len(receiver.messages) == 2)
    assert [own["title"] for own in receiver.messages] == [
        "tailcast: 40 raised",
        "tailcast: trouble",
    ]
    assert fault in receiver.messages[1]["message"]
    assert fault in View(desk.overview, desk.settings).board()
    assert gauges_of(desk, "trouble", "kind")["ledger"] == 1
    assert len(events_of(desk)) == 40


def test_a_ledger_of_the_first_format_opens_whole_and_goes_on(tmp_path):
    shutil.copy(Path(__file__).parent / "saved" / "ledger-1.sqlite", tmp_path / FILE)
    events = read_events(tmp_path)
    assert events[["series", "event", "tier", "horizon", "time"]].fillna("").values.tolist() == [
        *(["Ellé", "alarm_start", "yellow", horizon, TIMES[201]] for horizon in ("2h", "6h")),
        *(["Ellé", "alarm_start", "red", horizon, TIMES[202]] for horizon in ("2h", "6h")),
        ["aven", "stale", "", "", TIMES[200]],
        *(["Ellé", "alarm_end", "red", horizon, TIMES[204]] for horizon in ("2h", "6h")),
    ]
    said = {(own.series, own.tier, own.horizon): own for own in read_chances(tmp_path)}
    red = said["Ellé", "red", "6h"]
    assert (len(said), red.level.value, red.options["horizon"]) == (8, 20, 6)
    assert red.table.probability.to_dict() == dict(
        zip(TIMES[200:], [0, 0, 1, 0, 0, 0], strict=True)
    )
    with closing(desk_on({"Ellé": FLOW}, tmp_path)) as desk:
        worst = refreshed(desk)["Ellé"].standing.worst
        assert (worst.tier, worst.stamp) == ("yellow", "2024-02-09 09:00 CET")
        assert (len(events_of(desk)), len(desk.ledger.outbox())) == (len(events), 1)
