"""A real server's pages, by HTTP and in Chromium."""

import shutil
from pathlib import Path
from urllib.parse import quote

import pandas as pd
import pytest

from tailcast.serving.board import View
from tests.serving.gauges import ODD, gauge, refreshed, samples

CALM = [f"calm {number:02}" for number in range(20)]


@pytest.fixture
def client(served, tmp_path):
    (folder := tmp_path / "gauges").mkdir()
    series = {"L'Ellé": gauge(0), ODD: gauge(1, last=15), "old": gauge(2, 15, 40)}
    series |= dict.fromkeys(CALM, gauge(3, last=7))
    for name, table in series.items():
        table.to_csv(folder / f"{name}.csv")
    tiers = pd.DataFrame({"yellow": 13, "orange": 14, "red": 29}, list(series))
    tiers.to_csv(tmp_path / "tiers.csv", index_label="gauge")
    ask = ["--by=file", "--horizon=3h,6h", "--method=pretrained", "--every=200ms"]
    return served(folder, *ask, "--levels", tmp_path / "tiers.csv", "--allow-host=Desk.example")


def test_a_series_page_is_of_the_boards_refresh(desk_of, tmp_path):
    table = gauge(0, last=12.25)
    table.iloc[-2] = 11.75
    table[:-1].to_csv(tmp_path / "a.csv")
    desk = desk_of(lambda: tmp_path)
    status = refreshed(desk)["a"]

    def page():
        return View(desk.overview, desk.settings).series(status, desk.schedulers["rivers"], "../")

    table.to_csv(tmp_path / "a.csv")
    assert "11.75" in page() and "12.25" not in page()
    (table + 1).to_csv(tmp_path / "a.csv")
    assert "just been corrected" in page()


def test_the_server_and_its_board_in_a_browser(client, tmp_path):
    assert client.base_url.host == "127.0.0.1"
    assert client.get("/chances.json").json()["series"][0]["series"] == ODD
    stale = samples(client.get("/metrics").text, "stale")
    assert (stale[ODD], stale["old"]) == (0, 1)
    for path in ("/", "/metrics", "/series/old"):
        assert client.post(path).status_code == client.put(path).status_code == 405
    assert client.get(f"/series/{quote(str(Path(__file__)), safe='')}").status_code == 404
    assert "Stale. Its last value" in client.get("/series/old").text
    hosts = {"other.example": 421, "desk.example:443": 200, "localhost:1": 200, "[::1]:80": 200}
    assert {host: client.get("/", headers={"Host": host}).status_code for host in hosts} == hosts
    if not (chromium := shutil.which("chromium")):
        pytest.skip("no chromium on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        quiet = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=chromium, args=quiet).new_context()
        browser.clock.install()
        page, events, series = (browser.new_page() for _ in range(3))
        complaints = []
        for kind in ("console", "pageerror", "dialog"):
            page.on(kind, lambda event: complaints.append(event))
        for width in (1200, 360):
            for own, path in ((page, "/"), (events, "/events")):
                own.set_viewport_size({"width": width, "height": 700})
                own.goto(str(client.base_url.join(path)))
                assert own.evaluate("document.documentElement.scrollWidth") == width
        assert page.locator(".name").all_inner_texts()[:2] == [ODD, "old"]
        assert ODD in events.inner_text("table")
        assert "NEW Orange since 20" in page.inner_text("#at_risk li.s2")
        assert "Expected peak" in page.inner_text("#at_risk")
        assert "%" not in page.inner_text("#stale .risks")

        page.fill("input", "lelle")
        expect(page.locator(".name")).to_have_text(["L'Ellé"])
        assert page.title().startswith("1 at risk, 1 stale")
        page.goto(f"{client.base_url.join('/')}#at_risk")
        page.click("#at_risk .name")
        assert page.inner_text("h1") == ODD
        assert "orange" in page.inner_text("main").lower()
        assert page.evaluate("document.querySelector('.brand a').href") == client.base_url.join("/")
        page.go_back()
        page.reload()
        assert page.url.endswith("#at_risk")

        page.fill("input", "l")
        expect(page.locator(".name")).to_have_count(22)
        page.locator("#calm summary").first.click()
        page.evaluate("scrollTo(0, 900)")
        gauge(3, last=7.125).to_csv(tmp_path / "gauges" / f"{CALM[-1]}.csv")
        while "7.125" not in page.inner_text("#calm"):
            browser.clock.fast_forward(5000)
            page.wait_for_timeout(300)
        assert (page.input_value("input"), page.evaluate("scrollY")) == ("l", 900)
        assert page.locator("details[open]").count() == 1
        expect(page.locator("#dead")).to_be_hidden()
        assert complaints == []

        series.goto(str(client.base_url.join("/series/old")))
        client.process.terminate()
        client.process.wait()
        browser.clock.fast_forward(5000)
        for own in (page, events, series):
            expect(own.locator("#dead")).to_be_in_viewport()
            assert own.title().startswith("NOT LIVE")
