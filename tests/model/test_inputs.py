"""``covariates="auto"``, on series whose true inputs are known."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import signal

import tailcast as tc
from tailcast.fleet.plan import Plan
from tailcast.model import inputs
from tailcast.model.fitting import FitOptions

QUICK = {"horizon": "3h", "method": "regression-cdf"}
AUTO = {"target": "down", "covariates": "auto", **QUICK}
ROWS = 1000


def idle(count, seed=1):
    noise = np.random.default_rng(seed).normal(size=(ROWS, count))
    hours = pd.date_range("2020", periods=ROWS, freq="h", name="time")
    return pd.DataFrame(signal.lfilter([1], [1, -0.8], noise, axis=0), hours).add_prefix("s")


@cache
def river(others=3):
    """``down`` repeats ``up`` three hours later."""
    up, own = idle(2, seed=0).T.to_numpy()
    return idle(others).assign(up=up, down=np.roll(up, 3) + 0.3 * own)


def changed_after(row):
    """From this row on, ``down`` follows ``s0`` far more strongly than it ever did ``up``."""
    table = river(20).copy()
    table.iloc[row:] = 5 * idle(22, seed=2).to_numpy()[row:]
    table.loc[table.index[row:], "down"] = table.s0.shift(3)
    return table


@pytest.mark.parametrize("others", [3, 40])
def test_the_true_input_is_chosen_and_the_model_needs_no_other(others, tmp_path):
    tc.fit(river(others), **AUTO).save(tmp_path / "model")
    model = tc.load(tmp_path / "model")
    table = model.inputs
    assert set(table.index) == set(river(others)) - {"down"}
    assert list(table.index[table.used]) == ["up"]
    assert table.gain["up"] > 0.5 > 0.02 > table.gain.drop("up").max()
    named = tc.fit(river(others), **AUTO | {"covariates": "up"})
    assert named.inputs.used.to_dict() == {"up": True}
    pair = river(others)[["down", "up"]]
    assert model.forecast(pair).above(1).equals(named.forecast(pair).above(1))


@pytest.mark.parametrize("columns", [["s0"], ["s0", "s1", "s2"]])
def test_choosing_nothing_is_the_fit_alone(columns, tmp_path):
    table = river()[columns]
    tc.fit(table, **AUTO | {"target": "s0"}).save(tmp_path / "model")
    model, alone = tc.load(tmp_path / "model"), tc.fit(table.s0, **QUICK)
    assert not model.inputs.used.any() and model.was_fitted_with("covariates", "auto")
    assert model.forecast(table).above(1).equals(alone.forecast(table).above(1))


@pytest.mark.parametrize(
    "question",
    [
        {"outcome": "min"},
        {"outcome": "sum"},
        {"outcome": "rise"},
        {"rolling": 2, "horizon": [2, 4]},
        {"target": None, "limits": {"down": 2.0}},
        {"known_ahead": "s0"},
    ],
)
def test_any_question_can_choose(question):
    assert tc.fit(river(), **AUTO | question).schema.covariates == ("up",)


@pytest.mark.parametrize(("noise", "used"), [(0, ("up",)), (2.5, ())])
def test_in_two_days_of_record_only_a_strong_input_is_believed(noise, used):
    table = river().assign(down=river().down + noise * idle(1, seed=3).s0 / 1.5)
    ask = AUTO | {"horizon": 3}
    assert tc.fit(table, **ask).schema.covariates == ("up",)
    minutes = pd.date_range("2020", periods=ROWS, freq="3min")
    assert tc.fit(table.set_axis(minutes), **ask).schema.covariates == used


def test_a_gauge_that_was_retired_is_not_chosen():
    table = river().assign(up=river().up[:800])
    assert tc.fit(table, **AUTO).schema.covariates == ()


def test_a_method_without_covariates_is_refused():
    with pytest.raises(tc.TailcastError, match="persistence"):
        tc.fit(river(), **AUTO | {"method": "persistence"})


def member_of(table):
    names, members = Plan.of(by="column", covariates="auto", **QUICK).members(table)
    return dict(zip(names, members, strict=True))["down"]


def chances_in_a_fleet(table):
    member = member_of(table)
    return tc.backtest(member.table(), **member.arguments)


@pytest.mark.filterwarnings("ignore::tailcast.errors.TailcastWarning")
@pytest.mark.parametrize("run", [lambda table: tc.backtest(table, **AUTO), chances_in_a_fleet])
def test_each_block_chooses_again_and_later_rows_move_nothing(run):
    before, after = run(river(20)).forecast, run(changed_after(600)).forecast
    origin = river().index[599]
    assert after.above(1)[:origin].equals(before.above(1)[:origin])
    assert set(after.explain(1, origin=origin).index) == {"up", "down", "calendar"}
    assert "s0" in after.explain(1).index


def test_a_block_does_not_know_of_a_series_that_only_later_rows_put_forward():
    options = FitOptions.of(**AUTO | {"covariates": inputs.Auto({"up": 1.58e9}, 30)})
    row = river().index.searchsorted(pd.Timestamp(1.58e9, unit="s"))
    task = options.task(river())
    assert "up" not in task.fit(row).inputs.index
    assert task.fit(row + 1).inputs.used["up"]


def test_a_fleet_chooses_among_its_series_and_their_own_columns():
    series = {name: values.to_frame("x") for name, values in river(20).items()}
    series["s1"]["rain"] = river(20).s1.shift(-2)
    models = tc.fleet.fit(series, **AUTO | {"target": "x"})
    used = {name: model.schema.covariates for name, model in models.items()}
    assert {name: own for name, own in used.items() if own} == {"down": ("up",), "s1": ("rain",)}


@pytest.mark.parametrize("spiked", ["up", "down"])
def test_one_spike_does_not_hide_an_input_from_the_screen(spiked):
    table = river(20).copy()
    table.loc[table.index[20], spiked] = 1e5
    assert member_of(table).fit()["model"].model.schema.covariates == ("up",)


def test_a_worker_is_sent_only_the_series_that_passed_the_screen():
    member = member_of(river(100))
    sent = pickle.loads(pickle.dumps(member))
    assert "up" in sent.network.sources and len(sent.network.sources) < 30
    assert sent.fit()["model"].model.inputs.equals(member.fit()["model"].model.inputs)


def test_a_saved_fleet_takes_a_series_with_no_level_as_an_input_only(tmp_path):
    tc.fleet.fit(river(), by="column", covariates="auto", **QUICK).save(tmp_path / "fleet")
    ask = {"by": "column", "above": {"down": 1}}
    with pytest.warns(tc.TailcastWarning, match="only inputs: s0, s1, s2, up"):
        saved = tc.fleet.forecast(river(), **ask, model=tc.load(tmp_path / "fleet"))
    expected = tc.fit(river(), **AUTO).forecast(river()).above(1).iloc[-1]
    assert saved.probability.to_dict() == {"down": pytest.approx(expected)}


def test_unrelated_series_choose_nothing_though_they_share_a_day():
    table = idle(40)
    phases = np.random.default_rng(0).uniform(0, 7, 40)
    table = np.exp(
        0.3 * table + np.sin(2 * np.pi * table.index.hour.to_numpy()[:, None] / 24 + phases)
    )
    models = tc.fleet.fit(table, by="column", covariates="auto", **QUICK)
    assert sum(model.inputs.used.any() for model in models.values()) <= 4


def test_the_screen_is_the_squared_partial_correlation():
    rng = np.random.default_rng(0)
    known, others = rng.normal(size=(60, 4)), rng.normal(size=(60, 2 * inputs.TERMS))
    known[::7] = 0
    found = inputs.screen(known, others, others**2, [0, 30, 60])
    for stop, own in zip((30, 60), found, strict=True):
        rows = np.flatnonzero(known[:stop, 0])
        u, rest = known[rows, :-1], np.column_stack([known[rows, -1], others[rows]])
        y, *x = (rest - u @ np.linalg.lstsq(u, rest)[0]).T
        expected = [(y @ one) ** 2 / (y @ y) / (one @ one) for one in x]
        assert own == pytest.approx(np.reshape(expected, (2, -1)).max(axis=1), rel=1e-4)


def test_the_commands_name_what_was_chosen(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = river().copy()
    table.loc[table.index[-3:], "up"] = 4.0
    table.to_csv("river.csv")
    ask = ["river.csv", "--horizon", "3h", "--covariates", "auto", "--method", "regression-cdf"]
    for which in (["--target", "down"], ["--by", "column"]):
        for printed in (cli("fit", *ask, *which, "--output", "m"), cli("inspect", "m")):
            assert printed.out.splitlines()[-1].split()[:2] == ["down", "up"]
    assert cli("inspect", "m", "--json").json["inputs"]["down"] == ["up"]
    alone = cli("forecast", *ask, "--target", "down", "--above", 3, "--why").out.splitlines()[1]
    assert alone.startswith("Why?") and " up" in alone
    in_fleet = cli("forecast", "river.csv", "--by", "column", "--model", "m", "--above", 3, "--why")
    assert in_fleet.out.splitlines()[-2:] == ["down", alone]
