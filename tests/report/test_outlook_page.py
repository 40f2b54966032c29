"""The outlook's page and figure."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import tailcast as tc
from tailcast._support.words import percent
from tailcast.model.outlook import outlook
from tailcast.plots import future
from tailcast.report import pages

pytestmark = pytest.mark.filterwarnings("ignore::tailcast.TailcastWarning")

NAME = "波 <script>alert(1)</script> $x^$ " + "long" * 20
VALUES = 5 + np.sin(np.arange(900) / 7) + np.random.default_rng(0).normal(0, 0.3, 900)
DATA = pd.Series(VALUES, pd.date_range("2020", periods=900, freq="h", tz="Europe/Paris"), name=NAME)
LEVELS = [3, 5.5, 6, 20]


def forecast_of(data, **options):
    options = {"horizon": [1, 6, 24], "method": "persistence"} | options
    return tc.fit(data, **options).forecast(data)


def test_in_a_browser(browse, tmp_path):
    stuck = DATA.copy()
    stuck.iloc[-40:] = 5.0
    forecast = forecast_of(stuck)
    with browse(tc.report(forecast, tmp_path / "o.html", above=LEVELS), figures=1) as page:
        assert NAME in page.inner_text("h1")
        expected = forecast.above(LEVELS).iloc[-1].unstack(0).loc[[1, 6, 24]]
        assert page.locator("td.bar").all_inner_texts() == list(map(percent, expected.stack()))
        old, caveat = page.locator(".alert").all_inner_texts()
        assert "not from now" in old
        assert "stuck" in caveat
        assert "already above 3" in page.inner_text(".finding")
        assert "The level 20 lies beyond" in page.inner_text("li")


def test_threads_get_the_same_text():
    forecast = forecast_of(DATA.reset_index(drop=True))
    with ThreadPoolExecutor(3) as pool:
        pages = set(pool.map(lambda _: tc.report(forecast, None, above=6, unit="ft"), range(3)))
    (page,) = pages
    assert "Above 6 ft" in page


@pytest.mark.parametrize(
    ("options", "asked"),
    [
        ({"horizon": 6}, {}),
        ({"outcome": "min", "lead": 3, "rolling": 4}, {"below": 4}),
        ({"outcome": "sum"}, {"above": 30, "origin": DATA.index[5]}),
        ({"method": "logistic", "above": 6}, {}),
    ],
)
def test_every_kind_of_question_has_a_page(options, asked):
    text = tc.report(forecast_of(DATA, **options), None, **asked)
    assert "<img" in text
    assert "nan" not in text.split()


def test_a_fall_is_drawn_down_from_the_present():
    forecast = forecast_of(DATA, outcome="fall", relative=True)
    ax = tc.plots.outlook(forecast, above=0.2, ax=Figure().add_subplot())
    (median,) = [line for line in ax.lines if line.get_label() == "lowest by then"]
    expected = VALUES[-1] * (1 - forecast.quantile(0.5).iloc[-1])
    np.testing.assert_allclose(median.get_ydata(), expected)
    assert ax.lines[-1].get_ydata()[0] == pytest.approx(0.8 * VALUES[-1])


def test_a_level_has_one_colour_and_name_and_six_fit_a_phone(browse, tmp_path):
    levels = [5, 5.5, 5.51, 6, 6.5, 7]
    _, now = outlook(DATA.rename("x"), horizon=[1, 6], above=levels, method="persistence")
    names = ["green", "yellow", "orange", "red", "major", "extreme"]
    now = replace(now, tiers=dict(zip(now.answer.levels, names, strict=True)))
    ax = future.draw(now, Figure().add_subplot())
    lines = {line.get_label().partition(":")[0]: line.get_color() for line in ax.lines}
    colours = [lines[name.capitalize()] for name in names]
    assert len(set(colours)) == 6
    red, green, blue = bytes.fromhex(lines["Yellow"][1:])
    assert min(red, green) > 150 > 50 > blue
    with browse(pages.outlook_page(now).write(tmp_path / "o.html"), figures=1) as page:
        for name, colour, card in zip(names, colours, page.locator(".finding").all(), strict=True):
            assert colour in card.get_attribute("style")
            assert card.inner_text().startswith(name.capitalize())
            assert page.locator(f"td.bar[style*='{colour}']").count() == 2
        page.set_viewport_size({"width": 390, "height": 800})
        page.evaluate("document.body.style.overflowWrap = 'normal'")
        cells = "[...document.querySelectorAll('th, td')]"
        assert page.evaluate(f"{cells}.every(cell => cell.scrollWidth <= cell.clientWidth)")


def test_a_wide_fan_does_not_flatten_the_series():
    spiky = DATA.where(np.arange(900) % 40 != 0, 500)[:-5]
    ax = tc.plots.outlook(forecast_of(spiky, horizon=[1, 6]), above=7, ax=Figure().add_subplot())
    assert ax.get_ylim()[1] < 12
    assert "cut off" in ax.get_legend_handles_labels()[1]


def test_the_page_shows_the_quantile_and_the_clock_that_it_assumed(cli, tmp_path):
    times = pd.date_range(end=pd.Timestamp.now().floor("h"), periods=900, freq="h", name="time")
    DATA.set_axis(times).rename("x").to_csv(data := tmp_path / "x.csv")
    asked = ["--horizon", "3h,6h", "--method", "persistence", "--quantile", 0.95, "--json"]
    told = cli("forecast", data, *asked, "--report", tmp_path / "o.html").json
    page = (tmp_path / "o.html").read_text("utf-8")
    assert all(f"{row['limit']:.6g}" in page for row in told["chances"])
    assert f"clock, {time.strftime('%Z')}" in page
    zoned = forecast_of(DATA.set_axis(times.tz_localize("UTC")))
    assert "clock" not in tc.report(zoned, None).partition("<body>")[2].partition("<img")[0]


def test_limits_are_told_by_each_columns_value_and_unit():
    table = pd.DataFrame({"hs": DATA / 5, "visibility": 500 * DATA})
    table.iloc[-1] = 0.9, 1800
    table.attrs["units"] = {"hs": "m", "visibility": "m"}
    forecast = forecast_of(table, limits={"hs": 1.5, "visibility": (1000, None)})
    reading = "hs at 0.9 m and visibility at 1800 m"
    assert reading in tc.report(forecast, None).partition('class="verdict"')[0]
    assert reading in " ".join(forecast.at(6).explain().reason)
