"""The ledger gives back what was put in, and a failing disk loses nothing that can wait."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import tailcast as tc
from tailcast.core.level import Level
from tailcast.fleet.ledger import FILE, Entry, Ledger, asked_of, read_chances, read_events
from tailcast.model.outlook import outlook

STALE = {"series": "odet", "event": "stale", "time": pd.Timestamp("2024-02-01 09:00")}


def write(folder, zone=None, **asked):
    times = pd.date_range("2024-01-25", periods=300, freq="h", tz=zone)
    flow = pd.DataFrame({"flow": np.random.default_rng(0).normal(size=300)}, times)
    _, now = outlook(flow, horizon=["2h", "6h"], above=[1, 2], method="persistence", **asked)
    question = asked_of(now.answer, list(zip(["yellow", "red"], now.answer.levels, strict=True)))
    chances = np.random.default_rng(1).random((300, 4))
    entries = [
        Entry("odet", question, time.timestamp(), row.tobytes())
        for time, row in zip(times, chances, strict=True)
    ]
    with closing(Ledger(folder)) as ledger:
        ledger.add("rivers", 1e9, entries, [STALE])
        ledger.add("rivers", 1e9 + 60, [entries[-1]._replace(chances=bytes(32))])
    return pd.DataFrame(chances, times)


@pytest.mark.parametrize("zone", [None, "Pacific/Auckland"])
def test_a_period_is_read_on_the_clock_of_the_data(tmp_path, zone):
    written = write(tmp_path, zone).loc["2024-02"]
    said = read_chances(tmp_path, "2024-02", "2024-02")
    assert [(own.tier, own.level, own.horizon) for own in said] == [
        (tier, Level(level), horizon)
        for tier, level in (("yellow", 1), ("red", 2))
        for horizon in ("2h", "6h")
    ]
    for column, own in enumerate(said):
        assert own.table.probability.to_dict() == written[column].to_dict()
    assert read_chances(tmp_path, revised=True)[0].table.probability.iloc[-1] == 0
    assert read_chances(tmp_path, end="2023") == []
    assert read_events(tmp_path)[list(STALE)].to_dict("records") == [STALE]


def test_the_question_can_be_asked_again(tmp_path):
    flow = write(tmp_path, step="2h", lead="4h")[[0]].set_axis(["flow"], axis=1)
    options = read_chances(tmp_path)[-1].options
    again = tc.fit(flow, method="persistence", **options)
    assert again.describe().startswith("the highest flow in the 6 hours starting 4 hours ahead")


def test_what_a_full_disk_refuses_is_written_later(tmp_path):
    with closing(Ledger(tmp_path)) as ledger:
        ledger._open().execute("PRAGMA max_page_count = 1")
        ledger.add("rivers", 1e9, events=[STALE] * 500)
        ledger.commit()
        assert "disk is full" in ledger.error
        assert len(ledger.events(0, 1000)) == 500
        ledger.commit()
        assert ledger.error is None
    assert len(read_events(tmp_path)) == 500


def test_a_damaged_ledger_is_left_as_it_is_until_it_is_moved(tmp_path):
    (tmp_path / FILE).write_bytes(b"spoilt" * 1000)
    with closing(Ledger(tmp_path)) as ledger:
        ledger.add("rivers", 1e9, events=[STALE])
        ledger.commit()
        assert "damaged" in ledger.error
        with pytest.raises(tc.TailcastError, match="Cannot read the ledger"):
            read_events(tmp_path)
        assert (tmp_path / FILE).rename(tmp_path / "aside").read_bytes() == b"spoilt" * 1000
    assert len(read_events(tmp_path)) == 1


def test_a_second_server_and_a_later_format_are_refused(tmp_path):
    write(tmp_path)
    with closing(Ledger(tmp_path)), pytest.raises(tc.TailcastError, match="Another server"):
        Ledger(tmp_path)
    with closing(sqlite3.connect(tmp_path / FILE)) as connection:
        connection.execute("PRAGMA user_version = 2")
    for use in (read_events, Ledger):
        with pytest.raises(tc.TailcastError, match="format 2"):
            use(tmp_path)
