import html
import subprocess
import sys

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest

import tailcast as tc

NAME = "波 <script>alert(1)</script> $x^$ " + "long" * 20


@pytest.fixture(scope="module")
def data():
    values = np.sin(np.arange(3000) / 7) + np.random.default_rng(0).normal(0, 0.3, 3000)
    values[2000:2010] = np.nan
    return pd.Series(values, pd.date_range("2020", periods=3000, freq="h"), name=NAME)


@pytest.fixture(scope="module")
def check(data):
    return tc.backtest(data, horizon="3h", method=tc.methods.Persistence())


@pytest.fixture(scope="module")
def path(check, tmp_path_factory):
    return tc.report(check, tmp_path_factory.mktemp("report") / "r.html", 1.3, cost=1, loss=3)


def test_the_page_opens_with_the_verdict_and_dates_its_mistakes(check, path):
    text, alarm = html.unescape(path.read_text("utf-8")), check.alarm(1.3, cost=1, loss=3)
    assert text.index(check.scores(1.3).verdict.reason) < text.index("<figure")
    assert text.index(alarm.verdict.reason) < text.index("<figure")
    missed = alarm.crossings[~alarm.crossings.caught]
    assert f"{missed.crossed[missed.peak.idxmax()]:%Y-%m-%d %H:%M}" in text
    false = alarm.alarms[~alarm.alarms.event.fillna(True)]
    assert f"{false.start[false.chance.idxmax()]:%Y-%m-%d %H:%M}" in text
    assert "10 had no value" in text


def test_its_code_makes_the_same_page_whatever_the_users_theme(data, path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = html.unescape(path.read_text("utf-8").split("<pre>")[1].split("</pre>")[0])
    with mpl.rc_context({"axes.facecolor": "black"}):
        before = dict(mpl.rcParams)
        exec(code, {"data": data})
        assert dict(mpl.rcParams) == before
    assert (tmp_path / "r.html").read_bytes() == path.read_bytes()


def test_the_worst_miss_the_savings_and_the_alarm_are_named(check, tmp_path):
    text = tc.report(check, tmp_path / "r.html", 1.3, unit="ft", title="Surf").read_text("utf-8")
    episodes = check.alarm(1.3, threshold=0.5).crossings
    worst = episodes.crossed[episodes.unwarned.idxmax()]
    assert f"worst miss, close up</h3> The level was crossed at {worst:%Y-%m-%d %H:%M}" in text
    assert "caught in time by the 50% alarm" in text
    assert f"<td>20% or more</td><td>{check.alarm(1.3, cost=1, loss=5).saving:.0%}</td>" in text
    assert "<h1>Surf</h1>" in text
    assert "above 1.3 ft?" in text
    assert "Peak (ft)" in text
    assert "Not shown" not in text


@pytest.fixture(scope="module")
def directions_path(tmp_path_factory):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(600, 3)) * [3, 1, 1]
    table = pd.DataFrame(rows, pd.date_range("2020", periods=600), [NAME, "b", "c"])
    found = tc.extremes.directions(table, modulus=1, samples=50)
    return tc.report(found, tmp_path_factory.mktemp("report") / "d.html", title=NAME, unit="K")


def test_patterns_that_gaussian_data_match_are_not_proven(directions_path):
    text = directions_path.read_text("utf-8")
    assert "Not proven" in text
    assert "<td>Stable only</td>" in text
    assert "<td>True</td>" not in text
    assert "00:00:00" not in text


@pytest.mark.parametrize(("written", "figures"), [("path", 7), ("directions_path", 3)])
def test_in_a_browser(written, figures, request, browse):
    with browse(request.getfixturevalue(written), figures) as page:
        assert NAME in page.inner_text("h1")


def test_a_level_never_crossed_has_no_verdict(check, tmp_path):
    text = tc.report(check, tmp_path / "r.html", above=99).read_text("utf-8")
    assert text.count("No verdict") == 2
    assert "nan" not in text.split()


def test_bad_calls_write_nothing(check, tmp_path):
    with pytest.raises(tc.TailcastError, match=r"must end in \.html"):
        tc.report(check, tmp_path / "waves.csv", above=1)
    with pytest.raises(tc.TailcastError, match=r"result of tc\.backtest"):
        tc.report(check.outcomes, tmp_path / "r.html", above=1)
    with pytest.raises(tc.TailcastError, match="Give one level"):
        tc.report(check, tmp_path / "r.html")
    assert list(tmp_path.iterdir()) == []


def test_report_stays_a_function_and_costs_nothing_to_import():
    code = (
        "import inspect, sys, tailcast as tc\n"
        "assert not {'pandas', 'numpy', 'jinja2'} & set(sys.modules)\n"
        "import tailcast.report.layout\n"
        "assert inspect.isfunction(tc.report)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
