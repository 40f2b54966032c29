import html
import shlex

import numpy as np
import pandas as pd
import pytest

import tailcast as tc

ASK = ("--horizon", "3h", "--above", 1)
QUESTION = ("--horizon", "3h", "--method", "persistence")
QUICK = (*QUESTION, "--above", 1)


@pytest.fixture
def file(tmp_path):
    values = np.sin(np.arange(3000) / 7) + np.random.default_rng(0).normal(0, 0.3, 3000)
    values[100] = -9999
    times = pd.date_range("2020", periods=3000, freq="h", name="time")
    pd.Series(values, times, name="x").to_csv(path := tmp_path / "<b> x.csv")
    return path


def test_backtest_prints_the_librarys_numbers(cli, file, tmp_path):
    table = tmp_path / "origins.csv"
    costs = ("--cost", 1, "--loss", 4, "--hold", 2)
    printed = cli("backtest", file, *QUICK, *costs, "--output", table, "--json").json
    with pytest.warns(tc.TailcastWarning):
        check = tc.backtest(tc.read(file), horizon=3, method="persistence", above=1)
    scores, alarm = check.scores(), check.alarm(cost=1, loss=4, hold=2)
    assert {name: printed[name] for name in scores.index} == scores.to_dict()
    assert (printed["alarm"]["value"], printed["worthwhile"]) == (alarm.value, True)
    written = pd.read_csv(table)
    np.testing.assert_allclose(written.probability, check.forecast.above(1))
    assert written.alarm.tolist() == alarm.on.tolist()


def test_the_reports_command_runs_and_the_readers_notices_are_in_it(cli, file, tmp_path):
    page = tmp_path / "r.html"
    first = cli("backtest", file, *QUICK, "--budget", 2, "--per", "week", "--report", page)
    text = page.read_text("utf-8")
    assert "<b>" not in text
    assert "-9999" in text.split("What was done to the data")[1]
    assert "It depends" in first.out
    command = shlex.split(html.unescape(text.split("<pre>")[1].split("</pre>")[0]))
    assert command[-2:] == ["--report", str(page)]
    assert cli(*command[1:-2]).out == first.out


def test_a_level_never_crossed_gives_valid_json(cli, file):
    printed = cli(
        "backtest", file, *QUESTION, "--above", 99, "--cost", 1, "--loss", 9, "--json"
    ).json
    assert (printed["events"], printed["auc"], printed["worthwhile"]) == (0, None, False)


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (("--cost", 5, "--loss", 1), "never pays"),
        (("--cost", 1), "Give both"),
        (("--threshold", 30), "from 0 to 1"),
        (("--below", 0), "Give one level"),
        (("--report", "r.pdf"), "must end in .html"),
    ],
)
def test_mistakes_exit_2(cli, file, extra, message):
    run = cli("backtest", file, *QUICK, *extra)
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_the_data_are_never_overwritten(cli, file):
    before = file.read_bytes()
    assert "would overwrite" in cli("backtest", file, *QUICK, "--output", file).err
    assert "would overwrite" in cli("compare", file.with_stem("*"), *QUICK, "--output", file).err
    assert "would overwrite" in cli("fit", "x.csv", "--ahead", file, "--output", file).err
    assert file.read_bytes() == before


def test_compare(cli, file):
    command = ("compare", file, *ASK, "--methods", "climatology,persistence")
    rows = cli(*command, "--json").json["methods"]
    assert [row["method"] for row in rows] == ["climatology", "persistence"]
    assert rows[1]["difference_lower"] > 0
    assert "Better than climatology: persistence." in cli(*command).out


def test_the_demo_is_worthwhile_and_saves_its_data(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = cli("demo", "--save-data", "waves.csv", "--json").json
    assert printed["worthwhile"] is True
    assert printed["brier_skill_lower"] > 0
    waves, storm = tc.datasets.waves().hs, printed["storm"]
    assert storm["peak"] == waves[printed["first_origin"] :].max()
    assert waves[storm["forecasts"][-1]["origin"]] <= 4 < waves[storm["crossed"]]
    assert tc.read("waves.csv").hs.tolist() == waves.tolist()
    assert tc.datasets.CREDIT in (tmp_path / "tailcast-demo.html").read_text("utf-8")
