"""``tailcast fit``, ``forecast`` and ``watch``, as cron and a pipeline use them."""

import json
import signal
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

import tailcast as tc

ASK = ["--target", "hs", "--horizon", "3h", "--method", "persistence"]
SAVED = ["forecast", "waves.csv", "--model", "waves.tailcast", "--above", 6]


def waves(end="2020-03-17 15:00", rows=400):
    values = 5 + 2 * np.sin(np.arange(rows) / 5) + np.random.default_rng(0).normal(0, 0.3, rows)
    times = pd.date_range(end=end, periods=rows, freq="h", name="time")
    return pd.DataFrame(
        {"hs": values.round(2), "tide": np.cos(np.arange(rows) / 2).round(2)}, times
    )


MODEL = tc.fit(waves(), target="hs", horizon=3, method="persistence")
CHANCES = MODEL.forecast(waves()).above(6)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    waves().to_csv("waves.csv")
    MODEL.save("waves.tailcast")


def test_the_sentence_gives_the_level_the_window_and_the_age(cli):
    run = cli("forecast", "waves.csv", *ASK, "--above", 4)
    chance = MODEL.forecast(waves()).above(4).iloc[-1]
    assert run.out.startswith(f"{chance:.0%} chance that the highest hs in the next 3 hours")
    assert "(2020-03-17 15:00 to 2020-03-17 18:00) is above 4." in run.out
    assert "years old" in run.out


def test_a_saved_model_answers_as_a_fresh_fit(cli):
    assert (
        cli("fit", "waves.csv", *ASK, "--output", "waves.tailcast", "--json").json["horizon"] == 3
    )
    fresh, saved = cli("forecast", "waves.csv", *ASK, "--above", 6, "--json"), cli(*SAVED, "--json")
    assert fresh.json["probability"] == saved.json["probability"] == CHANCES.iloc[-1]
    assert saved.json["window_end"] == "2020-03-17T18:00:00"
    assert cli(*SAVED, *ASK).status == 0


def test_a_model_remembers_how_its_files_are_read(cli):
    waves().assign(hs=lambda data: data.hs.mask(np.arange(400) % 57 == 0, 99)).to_csv("waves.csv")
    reading = ["--tz", "Asia/Tokyo", "--missing", 99, "--time", "time"]
    assert cli("fit", "waves.csv", *ASK, *reading, "--output", "waves.tailcast").status == 0
    assert cli(*SAVED, "--json").json["origin"] == "2020-03-17T14:00:00+09:00"


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (waves().rename(columns={"hs": "height"}), [], "The columns are: height, tide"),
        (waves()[::24], [], "step is 1 hour, but in these data hs is observed every 1 day"),
        (waves().asfreq("30min").ffill(), [], "every 30 minutes"),
        (waves(), ["--horizon", "6h"], "next 3 hours"),
        (waves(), ["--threshold", 20], "between 0 and 1"),
        (waves(), ["--max-age", "soon"], "no length of time"),
        (waves(), ["--output", "waves.csv"], "overwrite the data"),
        (waves(), ["--scheduler", "here"], "needs --by"),
        (waves(), ["--ahead", "waves.csv"], "no known_ahead column"),
    ],
)
def test_mistakes(cli, data, options, message):
    data.to_csv("waves.csv")
    run = cli(*SAVED, *options)
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_stale_data_give_their_own_status_and_no_chance(cli):
    run = cli(*SAVED, "--max-age", "3h", "--threshold", 1e-9)
    assert run.status == 3
    assert "%" not in run.out
    answer = json.loads(cli(*SAVED, "--max-age", 3, "--json").out)
    assert (answer["probability"], answer["stale"]) == (None, True)
    fresh = waves(pd.Timestamp.now().floor("h"))
    fresh.to_csv("waves.csv")
    assert cli(*SAVED, "--max-age", "3h", "--json").json["probability"] == CHANCES.iloc[-1]
    fresh.assign(hs=fresh.hs[:-5]).to_csv("waves.csv")  # rows still come, but the sensor is dead
    assert cli(*SAVED, "--max-age", "3h").status == 3


def test_a_chance_at_or_over_the_threshold_has_its_own_status(cli):
    chance = MODEL.forecast(waves()).above(4).iloc[-1]
    assert cli(*SAVED[:-1], 4, "--threshold", chance).status == 4
    assert cli(*SAVED[:-1], 4, "--threshold", chance + 1e-6).status == 0


@pytest.mark.parametrize("name", ["chances.csv", "chances.parquet"])
def test_output_holds_every_origin(cli, name):
    assert cli(*SAVED, "--output", name).status == 0
    table = pd.read_csv(name, index_col=0) if name.endswith("csv") else pd.read_parquet(name)
    assert [table.index.name, *table] == ["origin", "window_start", "window_end", "probability"]
    np.testing.assert_allclose(table.probability, CHANCES)


def test_the_future_of_a_known_column_comes_from_ahead(cli):
    whole = waves(rows=410)
    whole[:400].to_csv("waves.csv")
    whole.tide[395:].to_csv("tides.csv")
    arguments = ["forecast", "waves.csv", *ASK[:4], "--above", 6, "--known-ahead", "tide", "--json"]
    assert "--ahead" in cli(*arguments).err
    data = whole.assign(hs=whole.hs[:400])
    model = tc.fit(data, target="hs", horizon=3, known_ahead="tide")
    expected = model.forecast(data).above(6).iloc[399]
    assert cli(*arguments, "--ahead", "tides.csv").json["probability"] == pytest.approx(expected)


def test_watch_reads_the_future_again_when_it_changes(cli, monkeypatch):
    whole = waves(rows=410)
    whole[:400].to_csv("waves.csv")
    whole.tide[:404].to_csv("tides.csv")
    # The default's guide would remember that one window's tides came too late.
    model = tc.fit(whole[:400], target="hs", horizon=3, known_ahead="tide", method="mixture")
    model.save("waves.tailcast")

    def follow(_):
        yield from [*map(str, whole.hs.iloc[400:402]), None]
        whole.tide.to_csv("tides.csv")
        yield str(whole.hs.iloc[402])

    monkeypatch.setattr("tailcast.live.follow.follow", follow)
    run = cli("watch", *SAVED[2:], "--history", "waves.csv", "--ahead", "tides.csv")
    first, _, third = model.forecast(whole).above(6).iloc[400:403]
    chances = [json.loads(line)["probability"] for line in run.out.splitlines()]
    assert chances == pytest.approx([first, None, third], abs=1e-6)
    assert "has run out" in run.err


@pytest.fixture
def stations():
    parts = {"007": waves(), "B": waves() + 1, "flat": waves() * 0 + 1}
    pd.concat(parts, names=["station"]).to_csv("long.csv")
    return ["long.csv", "--by", "station", *ASK]


def test_forecast_by(cli, stations, tmp_path):
    run = cli("forecast", *stations, "--above", 6)
    assert run.status == 0
    assert [line.split()[0] for line in run.out.splitlines()] == ["station", "007", "B", "flat"]
    assert "Failed: flat" in run.err
    (tmp_path / "levels.csv").write_text("station,above\n007,6\nB,7\n")
    rows = cli("forecast", *stations, "--levels", "levels.csv", "--json").json
    assert [row["probability"] for row in rows] == pytest.approx([*CHANCES.iloc[[-1, -1]], None])
    assert cli("forecast", *stations, "--above", 4, "--threshold", 0.01).status == 4
    assert cli("forecast", *stations, "--above", 4, "--max-age", "1D").status == 3
    assert cli(*SAVED, "--by", "file", "--json").json[0]["probability"] == CHANCES.iloc[-1]


def test_backtest_by(cli, stations):
    options = ["--above", 6, "--cost", 1, "--loss", 5, "--json"]
    alone = cli("backtest", "waves.csv", *ASK, *options).json
    first, _, flat = cli("backtest", *stations, *options).json
    assert (first["brier_skill"], first["value"]) == (alone["brier_skill"], alone["alarm"]["value"])
    assert "constant" in flat["error"]
    assert "worthwhile" in cli("backtest", *stations, *options[:-1]).out


@contextmanager
def watching(*options):
    command = [sys.executable, "-m", "tailcast", "watch", "--model", "waves.tailcast", "--above=6"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*command, *options], text=True, bufsize=1, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def test_watch_answers_each_line_reports_silence_and_ends_on_ctrl_c():
    with watching("--history=waves.csv", "--cost=1", "--loss=2", "--max-age=0.3s") as process:
        process.stdin.write("oops,\n2020-03-17 16:00,7.2\n")
        events = []
        while [event["event"] for event in events[-2:]] != ["alarm_start", "stale"]:
            events.append(json.loads(process.stdout.readline()))
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
        assert process.stderr.read().startswith("Notice: Skipped the line 'oops,'")
    assert events[-3]["probability"] == MODEL.stream(waves(), above=6).update(7.2)


def test_watch_ends_quietly_when_its_reader_goes():
    with watching("waves.csv") as process:
        assert json.loads(process.stdout.readline())["probability"] == CHANCES.iloc[0]
        process.stdout.close()
        with open("waves.csv", "a") as feed:  # noqa: PTH123
            feed.write("2020-03-17 16:00,7.2,0\n")
        assert (process.wait(), process.stderr.read()) == (0, "")


def test_watch_reads_bare_stamps_in_the_zone_given(cli, monkeypatch):
    utc = waves().set_axis(pd.date_range("2020-10-09", periods=400, freq="h", tz="UTC"))
    tc.fit(utc, target="hs", horizon=3, method="persistence").save("utc.tailcast")
    local = utc.hs.tz_convert("Europe/Paris")["2020-10-25":]  # its 02:00 comes twice
    lines = [f"{time:%Y-%m-%d %H:%M},{value}" for time, value in local.items()]
    monkeypatch.setattr("tailcast.live.follow.follow", lambda _: iter(lines))
    run = cli("watch", "--model", "utc.tailcast", "--above", 6, "--tz", "Europe/Paris")
    times = [pd.Timestamp(json.loads(line)["time"]) for line in run.out.splitlines()]
    assert times == local.index.tolist()


def test_watch_ends_with_its_input(cli, monkeypatch, tmp_path):
    with (tmp_path / "waves.csv").open() as lines:
        monkeypatch.setattr(sys, "stdin", lines)
        run = cli("watch", "--model", "waves.tailcast", "--above", 6)
    assert run.status == 0
    assert [json.loads(line)["probability"] for line in run.out.splitlines()] == CHANCES.tolist()


@pytest.mark.parametrize("how", [ASK, ["--model", "waves.tailcast"]])
def test_a_quantile_with_or_without_a_level(cli, how):
    limits = MODEL.forecast(waves()).quantile(0.999)
    command = ["forecast", "waves.csv", *how, "--quantile", "99.9%"]
    alone = cli(*command, "--json", "--output", "limits.csv").json
    assert (alone["quantile"], alone["limit"]) == (0.999, pytest.approx(limits.iloc[-1]))
    assert "probability" not in alone
    np.testing.assert_allclose(pd.read_csv("limits.csv")["limit"], limits)
    chance, limit, _ = cli(*command, "--above", 6).out.splitlines()
    assert chance.endswith("is above 6.")
    assert limit.startswith("99.9% chance that the highest hs")
    assert limit.endswith(f"is at most {limits.iloc[-1]:.6g}.")
    stale = cli(*command, "--max-age", "3h", "--json")
    assert (stale.status, json.loads(stale.out)["limit"]) == (3, None)


def test_a_percentage_is_a_fraction(cli):
    fall = [*ASK, "--outcome", "fall", "--relative"]
    cli("fit", "waves.csv", *fall, "--output", "fall.tailcast")
    expected = cli("forecast", "waves.csv", *fall, "--above", 0.05, "--json").json["probability"]
    for how in (fall, ["--model", "fall.tailcast"]):
        run = cli("forecast", "waves.csv", *how, "--above", "5%", "--threshold", "0.1%", "--json")
        assert (run.status, json.loads(run.out)["probability"]) == (4, expected)
    replay = ["backtest", "waves.csv", *fall, "--above", "5%", "--json", "--threshold"]
    assert cli(*replay, "20%").json == cli(*replay, "0.2").json


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([*ASK, "--above", "5%"], "type --above 5."),
        (["--model", "waves.tailcast", "--above", "5%"], "type --above 5."),
        ([*ASK, "--above", "4m"], "no unit"),
        ([*ASK, "--quantile", 99], "between 0 and 1"),
        ([*ASK, "--quantile", 0.9, "--threshold", 0.2], "needs a level"),
        (["--model", "waves.tailcast"], "or --quantile"),
        ([*ASK, "--above", 1, "--relative"], "is --outcome fall with --above 0.05"),
    ],
)
def test_a_mistake_says_what_to_type(cli, options, message):
    run = cli("forecast", "waves.csv", *options)
    assert run.status == 2
    assert message in run.err


def test_columns_are_named_without_their_units(cli):
    data = waves().set_axis(["hs (m)", "Tide [m]"], axis=1)
    data[:-3].to_csv("waves.csv")
    data[["Tide [m]"]].to_csv("tide.csv")
    ask = ["--target", "hs", "--horizon", "3h", "--known-ahead", "tide", "--ahead", "tide.csv"]
    assert cli("fit", "waves.csv", *ask, "--output", "waves.tailcast").status == 0
    assert cli(*SAVED, *ask, "--json").json["target"] == "hs (m)"
    data.set_axis(["hs (m)", "hs (ft)"], axis=1).to_csv("waves.csv")
    assert "any of 2 columns" in cli("forecast", "waves.csv", *ASK, "--above", 6).err
