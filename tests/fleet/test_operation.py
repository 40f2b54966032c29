"""Saved fleets, tiers and wide tables. The oracle is each series fitted alone."""

import json
import pickle
import subprocess
import sys
import zipfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import signal

import tailcast as tc
from tailcast.fleet.parcel import Parcel
from tailcast.fleet.rosters import read_levels
from tailcast.methods.pretrained.network import shipped_weights

QUICK = {"horizon": "3h", "method": "persistence"}
TIERS = pd.DataFrame({"yellow": [10, 11, 9], "red": [12, np.nan, 9]}, ["a", "b", "c"])


@cache
def wide(rows=900):
    noise = np.random.default_rng(0).normal(size=(rows, 3))
    times = pd.date_range("2020", periods=rows, freq="h", name="time")
    return pd.DataFrame(10 + signal.lfilter([1], [1, -0.8], noise, axis=0), times, list("abc"))


def long():
    return wide().melt(var_name="gauge", value_name="flow", ignore_index=False)


def alone(name, **options):
    return tc.fit(wide(), target=name, **QUICK | options).forecast(wide(), origins="last")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_saved_fleet_answers_as_each_series_does_alone():
    table = pd.concat([long(), long()[:2].assign(gauge="new")]).assign(sensor=7)
    with pytest.warns(tc.TailcastWarning, match="1 of 4 series have no model"):
        tc.fleet.fit(table, by=["gauge", "sensor"], **QUICK).save("fleet")
    models = tc.load("fleet")
    assert list(models) == [("a", 7), ("b", 7), ("c", 7)]
    assert models["b", "7"].trained == ("2020-01-01 00:00", "2020-02-07 11:00")
    result = tc.fleet.forecast(table, by=["gauge", "sensor"], model=models, above=11)
    assert result.probability[:3].tolist() == [alone(name).above(11).item() for name in "abc"]
    assert "too short" in result.error["new", 7]
    with pytest.warns(tc.TailcastWarning, match="a model but no data.*'b', 7"):
        tc.fleet.forecast(table[:900], by=["gauge", "sensor"], model=models, above=11)


@pytest.mark.parametrize("method", ["mixture", "analogues", "climatology"])
def test_a_fleets_file_keeps_each_methods_arrays(method):
    models = tc.fleet.fit(wide(), by="column", horizon=[2, 4], method=method)
    models.save("fleet")
    before, after = (
        tc.fleet.forecast(wide(), by="column", model=each, above=11)
        for each in (models, tc.load("fleet"))
    )
    assert before.probability.notna().all()
    pd.testing.assert_frame_equal(before, after, check_exact=True)
    assert len(zipfile.ZipFile("fleet").namelist()) < 15


def test_a_fleets_file_is_whole_or_refused(cli):
    models = tc.fleet.fit(wide(), by="column", **QUICK)
    models.save("fleet")
    whole = Path("fleet").read_bytes()
    with pytest.raises(tc.TailcastError, match="not a built-in"):
        tc.Models({**models, "z": replace(models["a"], predictors=(((object(), None),),))}).save(
            "fleet"
        )
    assert Path("fleet").read_bytes() == whole
    assert "with --by" in cli("forecast", "a.csv", "--model", "fleet", "--above", 1).err
    Path("fleet").write_bytes(whole[:-500])
    with pytest.raises(tc.TailcastError, match="truncated"):
        tc.load("fleet")


@pytest.mark.parametrize("tiers", [TIERS, TIERS.reset_index(names="gauge")])
def test_one_row_a_series_and_tier(tiers):
    result = tc.fleet.forecast(long(), by="gauge", above=tiers, **QUICK)
    expected = TIERS.stack().dropna()
    assert list(zip(result.index, result.tier, strict=True)) == list(expected.index)
    chances = [alone(name).above([u]).iloc[0, 0] for (name, _), u in expected.items()]
    assert result.probability.tolist() == chances


def test_a_failed_series_keeps_its_tiers_and_backtests_take_them():
    series = {"a": wide().a[:5], "c": wide().c}
    with pytest.warns(tc.TailcastWarning, match="a level but no data.*: b"):
        result = tc.fleet.backtest(series, above=TIERS, **QUICK)
    assert result.tier.tolist() == ["yellow", "red"] * 2
    assert result.error.notna().tolist() == [True, True, False, False]
    assert result.brier.iloc[-1] == tc.backtest(wide().c, **QUICK).scores(above=9).brier


def test_tiers_of_low_values_are_not_taken_for_high_ones():
    low = pd.DataFrame({"yellow": 9, "red": 8}, list("abc"))
    with pytest.raises(tc.TailcastError, match="For low values"):
        tc.fleet.forecast(wide(), by="column", above=low, **QUICK)


@pytest.mark.parametrize(
    "text",
    [
        "gauge,river,yellow,red\n007,Odet,1.5,1200\n8,Aven,2,\n",
        "\ufeffgauge;yellow;red\r\n007;1,5;1.200\r\n8;2;-\r\n",
        'gauge, yellow, red\n007, 1.5,"1,200"\n\n8, 2\n',
    ],
)
def test_tiers_as_people_save_them(text):
    Path("tiers.csv").write_text(text, "utf-8")
    expected = pd.DataFrame({"yellow": [1.5, 2], "red": [1200, np.nan]}, ["007", "8"])
    pd.testing.assert_frame_equal(read_levels(Path("tiers.csv"))["above"], expected)


@pytest.mark.parametrize(
    "text", ["a,1,2\nb,3,4\n", "g,red\na,4 m\n", 'g,red\na,"1,200"\n', "g,red\na,1,5\n", "g\na\n"]
)
def test_doubtful_tiers_are_refused(text):
    Path("tiers.csv").write_text(text)
    with pytest.raises(tc.TailcastError, match="Cannot read the levels"):
        read_levels(Path("tiers.csv"))


def test_a_wide_table_in_memory_in_a_file_and_with_one_model():
    table = wide().assign(note="ok").reset_index()
    table.to_csv("wide.csv", index=False)
    for data in (table, "wide.csv"):
        result = tc.fleet.forecast(data, by="column", quantile=0.9, time="time", **QUICK)
        assert result.limit.to_dict() == pytest.approx(
            {n: alone(n).quantile(0.9).item() for n in "abc"}
        )
    model = tc.fit(wide().a, **QUICK)
    result = tc.fleet.forecast(table, by="column", model=model, above=11)
    assert result.probability["b"] == model.forecast(wide().b.rename("a")).above(11).iloc[-1]


def test_covariates_that_differ_by_series():
    ask = {"by": "column", "horizon": 2, "method": "regression-cdf"}
    shared = tc.fleet.fit(wide(), covariates=["C"], **ask)
    assert {name: each.schema.covariates for name, each in shared.items()} == {
        "a": ("c",),
        "b": ("c",),
        "c": (),
    }
    own = tc.fleet.fit(wide(), covariates={"a": ["b", "c"], "b": "c"}, **ask)
    assert [each.schema.covariates for each in own.values()] == [("b", "c"), ("c",), ()]
    result = tc.fleet.forecast(wide(), by="column", model=own, above=11)
    expected = alone("b", horizon=2, method="regression-cdf", covariates="c").above([11])
    assert list(result.index) == ["a", "b", "c"]
    assert result.probability["b"] == expected.iloc[0, 0]


def test_a_series_that_stopped_is_flagged_but_not_for_anothers_wrong_clock():
    series = {"a": wide().a, "late": wide().b[:-2], "dead": wide().c[:-72]}
    series["ahead"] = wide().a.shift(freq="40000D")
    with pytest.warns(tc.TailcastWarning, match="dead: c stopped at 2020-02-04 11:00, 3 days"):
        result = tc.fleet.forecast(series, above=13, **QUICK)
    assert result.caveats.dropna().to_dict() == {"dead": "stopped", "ahead": "ahead"}


def test_the_commands_fit_forecast_and_check_a_fleet(cli):
    long()[long().index < "2020-01-20"].to_csv("old.csv")
    long().assign(flow=lambda t: t.flow.mask(t.gauge == "c", 4 * t.flow)).to_csv("new.csv")
    TIERS.to_csv("tiers.csv")
    fit = ("fit", "old.csv", "--by", "gauge", "--horizon", "3h", "--method", "persistence")
    assert "Saved fleet: 3 models" in cli(*fit, "--output", "fleet").out
    assert cli("inspect", "fleet", "--json").json["series"] == list("abc")
    saved = ("new.csv", "--by", "gauge", "--model", "fleet")
    rows = cli("forecast", *saved, "--levels", "tiers.csv", "--quantile", 0.9, "--json").json
    assert [row["tier"] for row in rows] == ["yellow", "red", "yellow", "yellow", "red"]
    assert "at most" in cli("forecast", *saved, "--quantile", 0.9).out
    assert "needs a level" in cli("forecast", *saved, "--quantile", 0.9, "--threshold", 0.2).err
    rows = cli("backtest", *saved, "--json").json
    assert [row["still_right"] for row in rows] == ["Yes", "Yes", "No"]


SCRIPT = """
import json, os, threading, time
import tailcast as tc
from tailcast.fleet import dispatch

print("ran")
dispatch.cores = lambda: 2
dispatch._LEAST_WORK = 0.2
parent, lock = os.getpid(), threading.Lock()

def job(held=None):
    end = time.thread_time() + 0.005
    while time.thread_time() < end:
        pass
    return {"is_away": os.getpid() != parent}

def away(jobs):
    return sum(row["is_away"] for row in dispatch.run_jobs(jobs, len(jobs), None, None))

dies = lambda: job() if os.getpid() == parent else os._exit(1)
counts = [away(jobs) for jobs in ([job] * 20, [job] * 90, [lambda: job(lock)] * 90, [dies] * 90)]
print(json.dumps(counts))
"""


def test_processes_join_only_long_work_and_need_no_main_guard():
    Path("script.py").write_text(SCRIPT)
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, check=True)
    ran, counts = done.stdout.splitlines()
    short, long, unsendable, dying = json.loads(counts)
    assert (ran, short, unsendable, dying) == ("ran", 0, 0, 0)
    assert long > 0


def test_the_default_methods_weights_are_saved_loaded_and_sent_once():
    weights = shipped_weights()
    size = sum(array.nbytes for array in weights)
    tc.fleet.fit(wide()[:60], by="column", horizon=3).save("fleet")
    assert size < Path("fleet").stat().st_size < 1.5 * size
    a, b, _ = tc.load("fleet").values()
    assert all(map(np.shares_memory, a.predictor.weights, b.predictor.weights))
    sent = pickle.dumps(Parcel(a))
    assert len(sent) < size / 10
    assert pickle.loads(sent).model.predictor.weights is weights
    older = replace(a.predictor, weights=weights._replace(last=2 * weights.last))
    arrived = pickle.loads(pickle.dumps(Parcel(replace(a, predictors=(((older, None),),))))).model
    np.testing.assert_array_equal(arrived.predictor.weights.last, 2 * weights.last)


@pytest.mark.parametrize("command", ["forecast", "backtest"])
def test_the_printed_table_has_each_level_as_it_was_given(cli, command):
    (100 * wide()).to_csv("wide.csv")
    Path("levels.csv").write_text("gauge,above\na,1000\nb,1234.5\nc,999.25\n")
    asked = ["--by", "column", "--horizon", "3h", "--method", "persistence"]
    printed = cli(command, "wide.csv", *asked, "--levels", "levels.csv").out
    assert [line.split()[1] for line in printed.splitlines()[1:]] == ["1000", "1234.5", "999.25"]
