"""What holds for the options and the output of every command."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer

import tailcast as tc
from tailcast.cli.app import COMMANDS, build

PROGRAM = [sys.executable, "-c", "from tailcast.cli import main; main()"]
QUICK = ["--horizon", 2, "--method", "persistence"]


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    times = pd.date_range("2020", periods=4000, name="time")
    table = pd.DataFrame({"hs (m)": np.random.default_rng(0).gumbel(size=4000)}, times)
    table.to_csv("a.csv")
    return table


@pytest.mark.parametrize("command", COMMANDS)
def test_every_single_option_refuses_two_values(command, cli):
    parameters = typer.main.get_command(build([command])).commands[command].params
    needed = {each.opts[0] for each in parameters if each.required}
    for option in (each for each in parameters if each.metavar and each.opts[0][0] == "-"):
        flag = option.opts[0]
        takes_levels = command in ("forecast", "backtest", "verify", "watch", "serve")
        if flag in ("--above", "--below") and takes_levels:
            continue
        others = [[name, 1] if name[0] == "-" else ["a.csv"] for name in needed - {flag}]
        run = cli(command, *np.concatenate([[], *others]), flag, 1, f"{flag}=2")
        assert run.status == 2
        assert f"{flag} takes one value, but was given 1 and 2" in run.err


def test_the_same_value_twice_is_one_value(cli):
    assert cli("forecast", "a.csv", *QUICK, "--above", 4, "--above", "4.0", "--json").json


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("forecast a.csv --model m --seed 0", "--seed does not go with --model"),
        ("forecast a.csv --by k --levels l.csv --above 0", "--levels does not go with --above"),
        ("backtest a.csv --title T", "--title needs --report"),
        ("backtest a.csv --by k --hold 2", "--hold with --by needs"),
        ("watch --model m --threshold 0.2 --cost 1 --loss 9", "--threshold does not go with"),
        ("extrapolate a.csv --horizon 2 --origins 20", "--origins needs --compare"),
        ("directions a.csv --modulus 2 --tolerance 0.2", "--tolerance does not go with"),
        ("inspect a.csv --sheet Data", "--sheet has no effect"),
        ("directions a.nc --tz UTC", "--tz has no effect on a NetCDF field"),
    ],
)
def test_an_option_without_effect_is_refused(cli, line, message):
    run = cli(*line.split())
    assert run.status == 2
    assert message in run.err


def test_a_series_with_two_levels_is_refused(cli):
    Path("levels.csv").write_text("name,above\na,1\nb,2\na,4\n")
    run = cli("forecast", "a.csv", *QUICK, "--by", "file", "--levels", "levels.csv")
    assert run.status == 2
    assert "gives 'a' more than one level" in run.err


@pytest.mark.parametrize("line", ["extrapolate a.csv --horizon 2", "decompose a.csv"])
def test_a_command_without_fleets_does_not_advise_one(cli, data, line):
    pd.concat([data.assign(station="a"), (data + 1).assign(station="b")]).to_csv("a.csv")
    run = cli(*line.split())
    assert run.status == 2
    assert "several stations" in run.err
    assert "--by" not in run.err


def test_inspect_tells_a_models_question_and_training_span(cli):
    cli("fit", "a.csv", *QUICK, "--above", 4, "--output", "m.tailcast")
    told = cli("inspect", "m.tailcast").out
    assert "the highest hs (m) in the next 2 days, by persistence" in told
    assert "2020-01-01 to 2030-12-13" in told
    assert cli("inspect", "m.tailcast", "--json").json["above"] == 4
    Path("m.tailcast").write_bytes(Path("m.tailcast").read_bytes()[:200])
    assert "truncated" in cli("inspect", "m.tailcast").err


@pytest.mark.parametrize(
    "line", [["backtest", *QUICK, "--above", 4], ["return-levels"], ["directions", "--samples", 0]]
)
def test_every_page_takes_a_title_and_a_unit(cli, line):
    run = cli(line[0], "a.csv", *line[1:], "--unit", "m", "--title", "Surf", "--report", "r.html")
    page = Path("r.html").read_text("utf-8")
    assert "<h1>Surf</h1>" in page
    assert "--unit m --title Surf" in page
    assert "(m) (m)" not in run.out + page


def test_the_demos_file_keeps_its_metres(cli, monkeypatch):
    waves = tc.datasets.waves()[:9000]
    monkeypatch.setattr(tc.datasets, "waves", lambda: waves)
    assert cli("demo", "--save-data", "waves.csv").status == 0
    saved = tc.read("waves.csv")
    assert saved.attrs["units"] == {"hs": "m"}
    assert saved["hs"].tolist() == waves["hs"].tolist()
    cli("fit", "waves.csv", *QUICK, "--output", "m.tailcast")
    Path("few.csv").write_text("".join(Path("waves.csv").read_text().splitlines(True)[:5]))
    with Path("few.csv").open() as feed:
        monkeypatch.setattr(sys, "stdin", feed)
        run = cli("watch", "--model", "m.tailcast", "--above", 1)
    assert len(run.out.splitlines()) == 3
    assert "Skipped" not in run.err


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no device that is always full")
@pytest.mark.parametrize("arguments", [["--help"], ["inspect", "a.csv", "--json"]])
def test_a_full_disk_is_a_clear_error(arguments):
    command = [*PROGRAM, *arguments]
    with Path("/dev/full").open("w") as full:
        run = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert run.returncode == 2
    assert run.stderr == "Error: Cannot write the output: No space left on device.\n"


def test_a_refusal_after_a_long_file_ends_the_process_cleanly():
    """A parser's threads can abort it, if they outlive the interpreter."""
    pd.DataFrame({"x": np.arange(70_000) / 7, "y": 1}).to_csv("long.csv")
    asked = ["forecast", "long.csv", "--time", "absent", "--horizon", "2", "--above", "1"]
    assert subprocess.run([*PROGRAM, *asked], capture_output=True).returncode == 2
