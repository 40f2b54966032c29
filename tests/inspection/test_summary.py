import io
import shlex
import sys

import numpy as np
import pandas as pd
import pytest

import tailcast as tc


@pytest.fixture
def path(tmp_path):
    """Hourly rows less hours 100 to 109 and 500; `level` runs evenly from 0 to 99.9."""
    times = pd.date_range("2021-01-01", periods=1011, freq="h").delete([*range(100, 110), 500])
    level = np.random.default_rng(0).permutation(1000) / 10
    table = pd.DataFrame({"site": "Pier", "record": range(1000), "level (m)": level}, times)
    table["NO2"] = np.where(np.arange(1000) % 20, level[::-1], -200)
    table.to_csv(tmp_path / "my gauge.csv", sep=";", decimal=",", index_label="time")
    return tmp_path / "my gauge.csv"


def test_figures(path):
    with pytest.warns(tc.TailcastWarning, match="NO2 holds -200"):
        summary = tc.inspect(tc.read(path))
    assert (summary.rows, summary.step, summary.labels) == (1000, "1 hour", ["site"])
    assert summary.gaps["steps"].tolist() == [10, 1]
    assert summary.gaps["after"][0] == pd.Timestamp("2021-01-05 03:00")
    level, gas = summary.columns.loc["level (m)"], summary.columns.loc["NO2"]
    assert (level["unit"], level["min"], level["max"]) == ("m", 0, 99.9)
    assert level[["coverage", "q99"]].tolist() == pytest.approx([1000 / 1011, 0.99 * 99.9])
    assert (gas["suspected"], gas["observed"]) == ({"-200": 50}, 950)
    assert summary.question == {"target": "level (m)", "horizon": "12h", "above": 99}


@pytest.mark.parametrize("options", [[], ["--target", "no2"]])
def test_the_suggested_command_runs(cli, path, options):
    report = cli("inspect", path, *options, "--json").json
    assert report["command"] in cli("inspect", path, *options).out
    answer = cli(*shlex.split(report["command"])[1:], "--method", "climatology", "--json").json
    assert 0.03 < answer["probability"] < 0.25  # twelve draws, each with a chance of about 1%


def test_irregular_stamps_get_a_step_that_works():
    rng = np.random.default_rng(0)
    times = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.exponential(600, 3000).cumsum(), "s")
    series = pd.Series(rng.normal(size=3000), times, name="x")
    summary = tc.inspect(series)
    assert summary.step == "irregular"
    assert tc.fit(series, **summary.question, method="climatology").schema.target == "x"


def test_the_text_report(cli, path):
    out = cli("inspect", path).out
    for words in ("semicolon-separated", "1,000 rows", "11 steps in all", "-200 (50, suspected)"):
        assert words in out


def test_nothing_to_ask_of_a_constant(cli, tmp_path):
    (tmp_path / "flat.csv").write_text("x\n1\n1\n1\n")
    assert cli("inspect", tmp_path / "flat.csv", "--json").json["command"] is None


def test_a_bad_file_exits_2_and_is_named(cli, tmp_path):
    (tmp_path / "46097.txt").write_text("<html><h1>Not Found</h1></html>")
    run = cli("inspect", tmp_path / "46097.txt")
    assert run.status == 2
    assert "46097.txt" in run.err


def test_a_name_that_the_terminal_cannot_show(cli, tmp_path, monkeypatch):
    (tmp_path / "gauge.csv").write_bytes("Höhe\n1\n2\n3\n".encode())
    monkeypatch.setattr(sys, "stdout", screen := io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert cli("inspect", tmp_path / "gauge.csv").status == 0
    assert rb"H\xf6he" in screen.buffer.getvalue()


def test_values_that_differ_only_by_rounding_still_get_a_level():
    assert tc.inspect([0.3, 0.1 + 0.2] * 5).question["above"] == 0.3


def test_a_price_is_asked_how_far_its_close_falls():
    close = 100 * np.exp(np.random.default_rng(0).normal(0.001, 0.01, 2000).cumsum())
    prices = pd.DataFrame({"Open": close * 1.001, "Close": close})
    question = tc.inspect(prices).question
    assert 0.02 < question.pop("above") < 0.035  # 1.96 × 0.01 × √3 if watched without a break
    assert question == {"target": "Close", "horizon": 3, "outcome": "fall", "relative": True}


def test_the_level_is_crossed_in_the_test_period():
    values = np.random.default_rng(0).normal(size=2000) * np.repeat([5, 1], [600, 1400])
    assert 5 <= np.sum(values[800:] > tc.inspect(values).question["above"]) < 60


def test_a_river_and_a_pollutant_are_asked_how_high_they_get():
    rng = np.random.default_rng(0)
    storms = rng.exponential(1, 1500) * (rng.random(1500) < 0.01)
    river = 1 + pd.Series(storms).ewm(span=10).mean().ewm(span=600).mean() * 100
    pollutant = 50 * np.exp(rng.normal(0, 0.2, 600).cumsum())
    level = pd.Series(5 + rng.normal(0, 0.01, 1500).cumsum(), name="level")
    for values in (river, pollutant, level):
        assert "outcome" not in tc.inspect(values).question
