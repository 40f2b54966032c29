"""Series as one another's inputs. The oracle is one table, joined by hand and fitted alone."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import signal

import tailcast as tc
from tailcast.fleet.plan import Plan
from tailcast.fleet.rosters import read_inputs, read_levels

QUICK = {"horizon": "3h", "method": "regression-cdf"}
FLAGS = ["--horizon", "3h", "--method", "regression-cdf"]
INPUTS = {"down": ["up"]}
LEVEL = 10.5


@cache
def river(rows=700):
    """``down`` repeats ``up`` three hours later, and ``far`` is unrelated."""
    noise = np.random.default_rng(0).normal(size=(rows + 3, 3))
    up, far, own = signal.lfilter([1], [1, -0.8], noise, axis=0).T
    columns = {"up": up[3:], "down": up[:-3] + 0.3 * own[3:], "far": far[3:]}
    return 10 + pd.DataFrame(columns, pd.date_range("2020", periods=rows, freq="h", name="time"))


def by_hand(table, fitted_on=None):
    past = table if fitted_on is None else fitted_on
    model = tc.fit(past, target="down", covariates=["up"], **QUICK)
    return model.forecast(table, origins="last").above(LEVEL).iloc[-1]


def folder(table):
    Path("gauges").mkdir(exist_ok=True)
    for name, values in table.items():
        values.dropna().rename("stage").to_csv(f"gauges/{name}.csv")
    return "gauges"


LAYOUTS = {
    "wide": lambda table: (table, {"by": "column"}),
    "long": lambda table: (table.melt(var_name="gauge", ignore_index=False), {"by": "gauge"}),
    "mapping": lambda table: (dict(table.items()), {}),
    "files": lambda table: (folder(table), {}),
}


class Pickling(ThreadPoolExecutor):
    """Sends each job and its result as Dask does."""

    def submit(self, function, *arguments):
        sent = pickle.loads(pickle.dumps(arguments))
        return super().submit(lambda: pickle.loads(pickle.dumps(function(*sent))))


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_named_inputs_in_every_layout_and_in_a_saved_fleet(layout):
    data, by = LAYOUTS[layout](river())
    with Pickling(1) as pool:
        now = tc.fleet.forecast(data, **by, **QUICK, covariates=INPUTS, above=LEVEL, executor=pool)
        tc.fleet.fit(data, **by, **QUICK, covariates=INPUTS).save("fleet")
        saved = tc.fleet.forecast(data, **by, model=tc.load("fleet"), above=LEVEL, executor=pool)
    for result in (now, saved):
        assert sorted(result.probability.dropna().index) == ["down", "far", "up"]
        assert result.probability["down"] == pytest.approx(by_hand(river()))


def test_a_backtest_uses_the_inputs():
    ask = {"by": "column", "above": 11.5, **QUICK}
    alone = tc.fleet.backtest(river(), **ask).brier_skill
    joined = tc.fleet.backtest(river(), **ask, covariates=INPUTS).brier_skill
    assert joined["down"] > alone["down"] + 0.1
    assert joined["far"] == alone["far"]


def test_a_worker_is_sent_only_the_inputs_of_its_series():
    names, members = Plan.of(by="column", covariates=INPUTS, **QUICK).members(river())
    sent = dict(zip(names, pickle.loads(pickle.dumps(list(members))), strict=True))
    assert {name: list(own.network.sources) for name, own in sent.items()} == {
        "up": [],
        "down": ["up"],
        "far": [],
    }


def test_an_input_on_another_step_is_never_seen_early():
    down = river().down
    fine = river().up.resample("20min").ffill().shift(5, "min")
    daily = river().far.resample("D").mean()
    origin = down.index[-30]
    series = {"down": down, "fine": fine, "daily": daily}
    with pytest.warns(tc.TailcastWarning, match="period's end"):
        model = tc.fleet.fit(
            series, covariates={"down": ["fine", "daily"]}, above={"down": LEVEL}, **QUICK
        )

    def chance(fine, daily):
        series = {"down": down[:origin], "fine": fine, "daily": daily}
        with pytest.warns(tc.TailcastWarning):
            return tc.fleet.forecast(series, model=model, above=LEVEL).probability["down"]

    later_fine, later_days = fine.index > origin, daily.index >= origin.floor("D")
    assert chance(fine + later_fine, daily + later_days) == chance(fine, daily)
    assert chance(fine + (fine.index > origin - pd.Timedelta("1h")), daily) != chance(fine, daily)


@pytest.mark.parametrize("fate", ["gone", "unreadable", "empty"])
def test_a_silent_input_costs_only_its_own_information(fate):
    models = tc.fleet.fit(folder(river()), covariates=INPUTS, **QUICK)
    if fate == "gone":
        Path("gauges/up.csv").unlink()
    else:
        Path("gauges/up.csv").write_text("<html>Bad gateway" if fate == "unreadable" else "")
    with pytest.warns(tc.TailcastWarning):
        result = tc.fleet.forecast("gauges", model=models, above=LEVEL)
        expected = by_hand(river().assign(up=np.nan), fitted_on=river())
    assert result.probability["down"] == pytest.approx(expected)
    assert "empty_covariate" in result.caveats["down"]


def test_a_name_is_found_though_its_file_parts_an_accent_from_its_letter():
    gauges = folder(river().rename(columns={"up": "Elle\u0301", "down": "Ode\u0301t"}))
    ask = {"covariates": {"Odét": ["Ellé"]}, "above": dict.fromkeys(["Ellé", "Odét", "far"], LEVEL)}
    result = tc.fleet.forecast(gauges, **ask, **QUICK)
    assert result.probability.notna().sum() == 3
    assert result.probability["Ode\u0301t"] == pytest.approx(by_hand(river()))


def test_a_misspelt_input_fails_its_series():
    result = tc.fleet.forecast(river(), by="column", covariates={"down": "upp"}, above=9, **QUICK)
    assert list(result.error.dropna().index) == ["down"]


def test_an_input_named_like_the_target_is_not_dropped_in_silence():
    series = {"up": river().up, "down": river().down.rename("up")}
    with pytest.warns(tc.TailcastWarning, match="Rename"):
        tc.fleet.fit(series, covariates=INPUTS, **QUICK)


def test_the_rows_of_an_input_do_not_hide_a_list_of_wet_days():
    rng = np.random.default_rng(0)
    days = pd.date_range("2015", periods=2000, name="time")
    rain = pd.Series(0.1 + rng.exponential(5, 2000).round(1), days)[rng.random(2000) < 0.3]
    series = {"rain": rain, "air": pd.Series(rng.normal(5, 5, size=2000), days)}
    ask = QUICK | {"horizon": 3, "above": 10, "covariates": {"rain": "air"}}
    assert "record" in tc.fleet.forecast(series, **ask).error["rain"]
    assert "zeros" in tc.fleet.forecast(series, **ask, record="peaks").error["rain"]


def test_an_input_that_has_a_level_is_answered_for(cli):
    river().to_csv("river.csv")
    Path("levels.csv").write_text("name,above\nup,5\ndown,10.5\nfar,12\nlost,3\n")
    command = "forecast river.csv --by column --covariates up --levels levels.csv --json"
    printed = cli(*command.split(), *FLAGS)
    rows = {row["column"]: row for row in printed.json}
    assert rows["up"]["probability"] > 0.99
    assert rows["down"]["probability"] == pytest.approx(by_hand(river()))
    assert "lost" in printed.err


def test_inputs_from_a_file(cli):
    Path("inputs.csv").write_text("series,input\ndown,up\n")
    command = f"forecast {folder(river())} --by file --inputs inputs.csv --above {LEVEL} --json"
    rows = {row["file"]: row for row in cli(*command.split(), *FLAGS).json}
    assert rows["down"]["probability"] == pytest.approx(by_hand(river()))


@pytest.mark.parametrize(
    "text",
    [
        "007,up\n007,rain\n8,007\n",
        "series,input\n007,up\n007,rain\n8,007\n",
        "Input;Note;Station\nup;6 km;007\nrain;;007\n007;;8\n",
        "Our network\n\ngauge,input 1,input 2\n007,up,rain\n8,007\n",
    ],
)
def test_inputs_as_people_save_them(text):
    Path("inputs.csv").write_text(text)
    assert read_inputs(Path("inputs.csv")) == {"007": ["up", "rain"], "8": ["007"]}


def test_an_input_far_beyond_its_training_range_is_a_caveat():
    table = river().copy()
    table.attrs["units"] = {"up": "m"}
    tc.fit(table, target="down", covariates=["up", "far"], **QUICK).save("model")
    model = tc.load("model")
    assert not model.forecast(table).caveats()
    table.loc[table.index[-1], "up"] = 99.0
    stream = model.stream(table[:-1], above=13)
    with pytest.warns(tc.CaveatWarning):
        (caveat,) = model.forecast(table).caveats()
        stream.update(table.iloc[-1].to_dict())
    assert (caveat.code, caveat.column) == ("outside_range", "up")
    assert "99 m" in caveat.sentence and f"{river().up.max():.6g}" in caveat.sentence
    assert stream.caveats == (caveat,)


def test_keys_that_read_alike_are_two_series():
    low, high = river().up.to_frame("x"), river().far.to_frame("x") + 100
    table = pd.concat([low.assign(a="a/b", b="c"), high.assign(a="a", b="b/c")])
    ask = {"horizon": 3, "method": "climatology", "by": ["a", "b"]}
    tc.fleet.fit(table, **ask).save("fleet")
    with pytest.warns(tc.TailcastWarning):
        now = tc.fleet.forecast(table, by=["a", "b"], model=tc.load("fleet"), above=50)
    assert now.probability["a/b", "c"] < 0.01 and now.probability["a", "b/c"] > 0.99


@pytest.mark.parametrize("cell", ["#REF!", "#DIV/0!", "inf", "-Infinity"])
@pytest.mark.parametrize("other", ["3", None])
def test_a_broken_level_is_refused_by_its_cell(cell, other):
    Path("tiers.csv").write_text(f"gauge,yellow,red\nup,1,{cell}\ndown,2,{other or cell}\n")
    with pytest.raises(tc.TailcastError, match="red of up"):
        read_levels(Path("tiers.csv"))


@pytest.mark.parametrize(
    "text",
    [
        "Flood levels 2024\n\ngauge,yellow,red\nup,1,2\ndown,3,4\n",
        "Flood levels,,\ngauge,yellow,red\nup,1,2\ndown,3,4\n",
        "yellow,red,gauge\n1,2,up\n3,4,down\n",
        "yellow;red;where\n1;2;up\n3;4;down\n",
    ],
)
def test_levels_under_a_title_or_with_the_names_last(text):
    Path("tiers.csv").write_text(text)
    table = read_levels(Path("tiers.csv"))["above"]
    assert table.to_dict("index") == {
        "up": {"yellow": 1, "red": 2},
        "down": {"yellow": 3, "red": 4},
    }
