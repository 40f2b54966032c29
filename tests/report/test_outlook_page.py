"""The outlook's page and figure."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import tailcast as tc
from tailcast._support.words import percent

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
