"""Archives as files, in the library and on the command line."""

import io
import json
import os

import numpy as np
import pandas as pd
import pytest

import tailcast as tc
from tailcast.live.watch import expecting

EXPECTED = pd.DataFrame(
    {
        "issued": pd.to_datetime(["2024-01-13 00:00"] * 2 + ["2024-01-13 06:00"] * 2),
        "time": pd.to_datetime("2024-01-13") + pd.to_timedelta([6, 12, 12, 18], "h"),
        "hs": [1.5, 2.0, 2.5, 3.0],
    }
)


def lines(head, *rows):
    return io.StringIO("\n".join([head, *rows]) + "\n")


def same(table, expected=EXPECTED):
    assert table.to_dict("list") == expected.to_dict("list")


def test_two_columns_of_times():
    text = EXPECTED.rename(columns={"issued": "Run", "time": "valid"})[["valid", "hs", "Run"]]
    same(tc.read(io.StringIO(text.to_csv(index=False)), issued="run"))
    german = text.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y %H:%M")
    same(tc.read(io.StringIO(german), issued="Run", time="valid"))


def test_rows_with_no_time_are_dropped_as_in_any_table():
    head, *rows = EXPECTED.to_csv(index=False).splitlines()
    untidy = lines(head, rows[0], ",,", "2024-01-13 00:00:00,,", *rows[1:], "Total,,9")
    with pytest.warns(tc.TailcastWarning, match="no readable time"):
        same(tc.read(untidy, issued="issued"))


def test_a_packed_issue_and_a_lead():
    rows = "2024011300,6,1.5", "2024011300,12,2", "2024011306,6,2.5", "2024011306,12,3"
    same(tc.read(lines("run,lead (h),hs", *rows), issued="run"))
    same(tc.read(lines("run,forecast_hour,hs", *rows), issued="run", time="forecast_hour"))
    with pytest.raises(tc.TailcastError, match="'step' has no unit"):
        tc.read(lines("run,step,hs", *rows), issued="run")


def test_one_file_a_run_with_a_zone_and_a_delay(tmp_path):
    for k in (0, 2):
        EXPECTED[k : k + 2].to_csv(tmp_path / f"run{k}.csv", index=False)
    table = tc.read(f"{tmp_path}/run*.csv", issued="issued", tz="UTC", delay="5h")
    issued = EXPECTED.issued.dt.tz_localize("UTC") + pd.Timedelta("5h")
    same(table, EXPECTED.assign(issued=issued, time=EXPECTED.time.dt.tz_localize("UTC")))


@pytest.mark.parametrize("with_valid_time", [False, True])
def test_netcdf_with_a_reference_time_a_step_and_members(tmp_path, with_valid_time):
    xarray = pytest.importorskip("xarray")
    values = np.add.outer([0, 10], EXPECTED.hs.to_numpy().reshape(2, 2))[..., None]
    field = xarray.Dataset(
        {"hs": (("number", "time", "step", "latitude"), values, {"units": "m"})},
        {
            "number": [0, 1],
            "time": (
                "time",
                EXPECTED.issued.unique(),
                {"standard_name": "forecast_reference_time"},
            ),
            "step": ("step", [6, 12], {"units": "hours"}),
            "latitude": [54.0],
        },
    )
    if with_valid_time:
        field.coords["valid_time"] = ("time", "step"), EXPECTED.time.to_numpy().reshape(2, 2)
    field.to_netcdf(tmp_path / "runs.nc")
    table = tc.read(tmp_path / "runs.nc", issued="issued", delay="0h")
    zoned = {key: EXPECTED[key].dt.tz_localize("UTC") for key in ("issued", "time")}
    same(table[table.number == 0].drop(columns="number"), EXPECTED.assign(**zoned))
    assert table.hs[table.number == 1].tolist() == (EXPECTED.hs + 10).tolist()
    assert table.attrs["units"]["hs"] == "m"


def test_the_commands_give_the_librarys_answer(world, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data, runs = (table.round({"y": 3}) for table in world())
    data.to_csv("data.csv")
    data[:-3].to_csv("history.csv")
    runs.rename(columns={"issued": "run"}).to_csv("runs.csv", index=False)
    given = "--forecasts", "runs.csv", "--issued", "run", "--above", 11
    model = tc.fit(data, horizon=6, forecasts=runs)
    chance = pytest.approx(model.forecast(data, forecasts=runs).above(11).iloc[-1], abs=1e-5)

    fresh = cli("forecast", "data.csv", "--horizon", 6, *given, "--json")
    assert fresh.json["probability"] == chance
    assert cli("fit", "data.csv", "--horizon", 6, *given, "--output", "model").status == 0
    saved = "forecast", "data.csv", "--model", "model", "--json"
    assert cli(*saved, *given).json["probability"] == chance
    assert [each["code"] for each in cli(*saved, "--above", 20).json["caveats"]] == ["no_run"]

    monkeypatch.setattr("tailcast.live.follow.follow", lambda _: data[-3:].to_csv().splitlines())
    watched = cli("watch", "--model", "model", "--history", "history.csv", *given)
    assert json.loads(watched.out.splitlines()[-1])["probability"] == chance

    check = cli("backtest", "data.csv", "--horizon", 6, "--blocks", 1, *given, "--json").json
    assert check["skill_vs_forecasts"] > 0
    assert check["verdict"]["adds"].startswith("Yes")
    assert "needs --forecasts" in cli(*saved, "--above", 11, "--issued", "run").err


def test_a_watch_reads_the_runs_again_when_a_file_changes_or_comes(tmp_path):
    class Listener(list):
        expect = list.append

    def feed():
        (tmp_path / "a.csv").touch()
        yield from ("first", "second")
        os.utime(tmp_path / "a.csv", (0, 0))
        yield "third"
        (tmp_path / "b.csv").touch()
        yield "fourth"

    heard = Listener()
    passed = expecting(heard, [str(tmp_path / "*.csv")], lambda: "runs", feed())
    assert [len(heard) for _ in passed] == [1, 1, 2, 3]
