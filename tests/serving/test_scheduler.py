"""The scheduler, its metrics and its pages. A fault shows as stale, and never as calm."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd
import pytest
from prometheus_client.parser import text_string_to_metric_families
from scipy import signal

import tailcast as tc
from tailcast.fleet.plan import Plan
from tailcast.serving.scheduler import Schedule, Scheduler

QUICK = {"horizon": "6h", "method": "persistence"}
ODD = '<b>x"\\ é?#%2F{y}'


def gauge(seed, last=None, hours_old=0):
    values = 10 + signal.lfilter([1], [1, -0.8], np.random.default_rng(seed).normal(size=600))
    values[-1] = 8 if last is None else last
    end = pd.Timestamp.now("UTC").floor("h") - pd.Timedelta(hours=hours_old)
    return pd.DataFrame(
        {"flow": values}, pd.date_range(end=end, periods=600, freq="h", name="time")
    )


def samples(text, name, label="series"):
    families = {each.name: each.samples for each in text_string_to_metric_families(text)}
    return {each.labels.get(label): each.value for each in families[f"tailcast_{name}"]}


@pytest.fixture
def scheduler_of():
    with ThreadPoolExecutor(1) as executor:

        def make(read, refit=3600, max_age=None, **asked):
            plan = Plan.of(**(asked if "model" in asked else {"above": 13} | QUICK | asked))
            scheduler = Scheduler(read, plan, Schedule(0, refit, max_age), executor=executor)
            scheduler.refresh(is_first=True)
            return turned(scheduler)

        yield make


def turned(scheduler):
    scheduler.refresh()
    scheduler.refit()
    scheduler.refresh()
    return scheduler


def causes(scheduler):
    return {name: status.cause for name, status in scheduler.latest.snapshot.statuses.items()}


def chances(scheduler):
    return samples(scheduler.latest.metrics.decode(), "chance")


def test_the_chances_are_those_of_the_fleet_and_the_worst_come_first(scheduler_of):
    series = {"calm": gauge(0), "old": gauge(1, hours_old=30), "high": gauge(2, last=15)}
    series["stuck"] = gauge(3).assign(flow=lambda t: t.flow.where(np.arange(600) < 560, 8.5))
    models = tc.fleet.fit({name: table[:500] for name, table in series.items()}, **QUICK)
    scheduler = scheduler_of(lambda: series, model=models, above=13)
    with pytest.warns(tc.TailcastWarning):
        expected = tc.fleet.forecast(series, model=models, above=13).probability
    assert chances(scheduler) == expected.drop("old").to_dict()
    rows = scheduler.latest.snapshot.to_dict()["series"]
    states = {"high": "at_risk", "old": "stale", "stuck": "doubtful", "calm": "calm"}
    assert [(row["series"], row["state"]) for row in rows] == list(states.items())
    assert rows[1]["chances"][0]["probability"] is None
    assert rows[2]["caveats"][0].code == "stuck"
    metrics = scheduler.latest.metrics.decode()
    assert 'tailcast_caveat{code="stuck",series="stuck"} 1.0' in metrics
    assert list(samples(metrics, "chance", "horizon")) == ["6h"]
    patient = scheduler_of(lambda: series, max_age="2D").latest.snapshot.statuses["old"]
    assert (patient.cause, patient.caveats[0].code) == (None, "stopped")


def test_files_that_come_break_mend_and_go(scheduler_of, tmp_path):
    gauge(0).to_csv(tmp_path / "a.csv")
    scheduler = scheduler_of(lambda: tmp_path)
    before = chances(scheduler)
    gauge(1).to_csv(tmp_path / "b.csv")
    (tmp_path / "a.csv").write_text("<html>Not found</html>")
    assert causes(turned(scheduler)) == {"a": "unread", "b": None}
    assert list(chances(scheduler)) == ["b"]
    gauge(0).to_csv(tmp_path / "a.csv")
    (tmp_path / "b.csv").unlink()
    assert causes(turned(scheduler)) == {"a": None, "b": "missing"}
    assert chances(scheduler) == before
    (tmp_path / "a.csv").unlink()
    assert causes(turned(scheduler)) == {"a": "unread", "b": "unread"}
    assert not scheduler.latest.snapshot.health()["healthy"]


def test_a_failed_refit_keeps_the_last_good_model(scheduler_of):
    series = {"a": gauge(0, last=12)}
    scheduler = scheduler_of(lambda: series, refit=0)
    before = chances(scheduler)
    series["a"] = series["a"][-12:]
    assert causes(turned(scheduler)) == {"a": "refit_failed"}
    assert chances(scheduler) == before
    assert samples(scheduler.latest.metrics.decode(), "stale") == {"a": 1}
    series["a"] = gauge(1, last=12)
    assert causes(turned(scheduler)) == {"a": None}
    assert chances(scheduler) != before


def test_alarms_start_and_end_once_and_stale_data_change_none():
    series, events = {"a": gauge(0, last=15)}, []
    plan = Plan.of(model=tc.fit(gauge(0), **QUICK), above=13)
    scheduler = Scheduler(lambda: series, plan, Schedule(0, 0), on_events=events.append)
    for table in (gauge(0, last=15), gauge(0, last=15), gauge(0, hours_old=30), gauge(0)):
        series["a"] = table
        scheduler.refresh()
        events.append(scheduler.latest.snapshot.statuses["a"].state)
    told = [own if isinstance(own, str) else own[0]["event"] for own in events]
    assert told == ["alarm_start", "at_risk", "at_risk", "stale", "alarm_end", "calm"]
    assert events[0][0]["series"] == "a"


def test_a_refresh_that_hangs_turns_every_series_stale(scheduler_of, monkeypatch):
    scheduler = scheduler_of(lambda: {"a": gauge(0)})
    later = time.time() + 600
    monkeypatch.setattr(time, "time", lambda: later)
    assert (causes(scheduler), chances(scheduler)) == ({"a": "overdue"}, {})


def test_a_series_with_tiers_but_no_data_is_stale(scheduler_of):
    tiers = pd.DataFrame({"yellow": 12, "red": 14}, ["a", "typo"])
    scheduler = scheduler_of(lambda: {"a": gauge(0), "b": gauge(1)}, above=tiers)
    assert causes(scheduler) == {"a": None, "b": "no_model", "typo": "missing"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--horizon 6h --above 1", "either files"),
        ("a.csv --horizon 6h", "Give the levels"),
        ("a.csv --horizon 6h --above 1 --every 0s", "above 0"),
        ("a.csv --horizon 6h --above 1 --model m --refit 1h", "does not go with"),
        ("--prometheus localhost --query up --horizon 6h --above 1", "an address such as"),
    ],
)
def test_mistakes_are_refused_before_listening(cli, line, message):
    run = cli("serve", *line.split())
    assert run.status == 2
    assert message in run.err


@pytest.fixture
def client(served, until, tmp_path):
    (folder := tmp_path / "gauges").mkdir()
    for name, table in {"calm": gauge(0), ODD: gauge(1, last=15), "old": gauge(2, 15, 40)}.items():
        table.to_csv(folder / f"{name}.csv")
    tiers = pd.DataFrame({"yellow": 13, "orange": 14, "red": 19}, ["calm", ODD, "old"])
    tiers.to_csv(tmp_path / "tiers.csv", index_label="gauge")
    ask = ["--by=file", "--horizon=3h,6h", "--method=persistence"]
    client = served(folder, *ask, "--levels", tmp_path / "tiers.csv")
    until(lambda: client.get("/healthz").is_success)
    return client


def test_the_server_and_its_board_in_a_browser(client):
    assert client.base_url.host == "127.0.0.1"
    assert client.get("/chances.json").json()["series"][0]["series"] == ODD
    assert samples(client.get("/metrics").text, "stale") == {ODD: 0, "calm": 0, "old": 1}
    for path in ("/", "/metrics", "/series/calm"):
        assert client.post(path).status_code == client.put(path).status_code == 405
    assert client.get(f"/series/{quote(str(Path(__file__)), safe='')}").status_code == 404
    assert "Stale. Its last value" in client.get("/series/old").text
    if not (chromium := shutil.which("chromium")):
        pytest.skip("no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        quiet = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
        page = playwright.chromium.launch(executable_path=chromium, args=quiet).new_page()
        complaints = []
        for kind in ("console", "pageerror", "dialog"):
            page.on(kind, lambda event: complaints.append(event))
        for width in (360, 1200):
            page.set_viewport_size({"width": width, "height": 800})
            page.goto(str(client.base_url))
            assert page.evaluate("document.documentElement.scrollWidth") == width
            assert page.locator(".name").all_inner_texts() == [ODD, "old", "calm"]
        assert page.locator("#at_risk li.s2").count() == 1
        assert "%" not in page.inner_text("#stale .risks")
        page.fill("input", '"\\ É')
        page.press("input", "Enter")
        page.wait_for_url("**/?q=*")
        page.click(".name", strict=True)
        assert page.inner_text("h1") == ODD
        assert "orange is above 14" in page.inner_text("main")
    assert complaints == []
