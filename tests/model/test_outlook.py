"""Several levels and horizons, wherever one is taken."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tailcast as tc

pytestmark = pytest.mark.filterwarnings("ignore::tailcast.TailcastWarning")

TIMES = pd.date_range("2020", periods=1500, freq="h", name="time")
VALUES = 5 + 2 * np.sin(np.arange(1500) / 5) + np.random.default_rng(0).normal(0, 0.3, 1500)
DATA = pd.DataFrame({"hs": VALUES.round(2)}, TIMES)[:-12]
OPTIONS = {"horizon": ["1h", "6h"], "method": "persistence"}
TYPED = ["--horizon", "1h,6h", "--method", "persistence", "--above", 5, "--above", 6.5]
LEVELS = [5, 6.5]


@pytest.fixture(scope="module")
def model():
    return tc.fit(DATA, **OPTIONS)


@pytest.fixture(scope="module")
def chances(model):
    return model.forecast(DATA).above(LEVELS)


@pytest.fixture(autouse=True)
def _files(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    DATA.to_csv("a.csv")
    model.save("m.tailcast")


def test_the_table_has_a_row_for_each_origin_level_and_horizon(model, chances):
    forecast = model.forecast(DATA)
    table = forecast.table(above=LEVELS, quantile=0.9)
    np.testing.assert_array_equal(table.probability, chances.to_numpy().ravel())
    row = table.iloc[-3]
    assert (row.name, row.level, row.horizon) == (DATA.index[-1], 5, "6h")
    assert row.window_end == row.name + pd.Timedelta("6h")
    assert row.limit == forecast.quantile(0.9)["6h"].iloc[-1]
    assert "<th>95%</th>" in forecast._repr_html_()


def test_a_stream_gives_the_forecasts_rows(model, chances):
    stream = model.stream(DATA[:-3], above=LEVELS)
    for time in DATA.index[-3:]:
        assert stream.update(DATA.hs[time], time).to_dict() == chances.loc[time].to_dict()
    assert stream.update(None).isna().all()
    one = model.at("6h").stream(DATA, above=LEVELS).probability
    assert one.to_dict() == {level: chances[level, "6h"].iloc[-1] for level in LEVELS}


def test_watch_has_an_alarm_for_each_level(cli, chances, monkeypatch):
    with Path("a.csv").open() as feed:
        monkeypatch.setattr(sys, "stdin", feed)
        run = cli("watch", "--model=m.tailcast", *TYPED[4:], "--horizon=6h", "--threshold=0.5")
    events = [json.loads(line) for line in run.out.splitlines()]
    for level in LEVELS:
        on = chances[level, "6h"] >= 0.5
        expected = on.index[on & ~on.shift(fill_value=False)]
        starts = [
            e["time"] for e in events if (e["event"], e.get("level")) == ("alarm_start", level)
        ]
        assert len(starts) > 10
        assert list(pd.to_datetime(starts)) == list(expected)


def test_the_command_lists_the_chances_and_exits_by_the_highest(cli, chances):
    last = chances.iloc[-1]
    for asked in (TYPED, ["--model", "m.tailcast", *TYPED]):
        rows = cli("forecast", "a.csv", *asked, "--json").json["chances"]
        assert {(row["level"], row["horizon"]): row["probability"] for row in rows} == dict(last)
    assert cli("forecast", "a.csv", *TYPED, "--threshold", last.max()).status == 4
    assert cli("forecast", "a.csv", *TYPED, "--threshold", (last.max() + 1) / 2).status == 0
    text = cli("forecast", "a.csv", *TYPED, "--why").out
    assert "Why? Above 6.5 in the next 6 hours: " in text


def test_stale_data_get_no_chance_anywhere(cli):
    options = ["--max-age=3h", "--threshold=1e-9", "--why", "--report=o.html"]
    run = cli("forecast", "a.csv", *TYPED, *options, "--json")
    answer = json.loads(run.out)
    assert run.status == 3
    assert [row["probability"] for row in answer["chances"]] == [None] * 4
    assert answer["why"] == []
    assert "%" not in Path("o.html").read_text("utf-8").partition("<body>")[2]


def test_a_fleet_has_a_row_for_each_series_level_and_horizon(cli, chances):
    table = tc.fleet.forecast({"a": DATA, "bad": DATA[:0]}, above=LEVELS, **OPTIONS)
    assert list(table.index) == ["a"] * 4 + ["bad"]
    assert dict(table[:4].set_index(["level", "horizon"]).probability) == dict(chances.iloc[-1])
    assert table.error.notna().tolist() == [False] * 4 + [True]
    assert len(cli("forecast", "a.csv", "--by", "file", *TYPED).out.splitlines()) == 5


def test_one_replay_serves_every_level_and_horizon(cli):
    rows = cli("backtest", "a.csv", *TYPED, "--json", "--output=o.csv").json["backtests"]
    assert [(row["level"], row["horizon"]) for row in rows[1:3]] == [(5, "6h"), (6.5, "1h")]
    expected = tc.backtest(DATA, **OPTIONS).at("1h").scores(above=6.5).brier_skill
    assert rows[2]["brier_skill"] == pytest.approx(expected)
    assert cli("backtest", "a.csv", *TYPED[:6], "--report=o.html").status == 2


def test_one_of_a_saved_models_horizons_is_chosen_by_name(cli, chances):
    asked = ["a.csv", "--model=m.tailcast", "--above=5"]
    answer = cli("forecast", *asked, "--horizon=1h", "--json").json
    assert answer["probability"] == chances[5, "1h"].iloc[-1]
    assert "only 1h, 6h" in cli("forecast", *asked, "--horizon=2h").err
    tc.fit(DATA[:1000], **OPTIONS).save("m.tailcast")
    assert "takes one horizon" in cli("backtest", *asked, "--report=o.html").err
    assert cli("backtest", *asked, "--horizon=1h", "--report=o.html").status == 0
    assert "in the next hour" in Path("o.html").read_text("utf-8")


def test_a_relative_rise_from_zero_is_refused_for_that_cause(cli):
    DATA.assign(hs=[*DATA.hs[:-1], 0]).to_csv("a.csv")
    asked = ["--outcome=rise", "--relative", "--above=5%", "--horizon=1h", "--method=persistence"]
    assert "hs is 0, so its rise is no fraction" in cli("forecast", "a.csv", *asked).err
