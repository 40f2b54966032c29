"""A desk whose series are one another's inputs, named in a file or chosen."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tailcast.serving import desk as desks
from tests.serving.gauges import events_of, gauge, refitted, refreshed

ASK = "--horizon 3h --method regression-cdf --above 13 --max-age 1Y --state desk"
WAYS = ["--inputs inputs.csv", "--covariates auto"]
LAYOUTS = {"file": "gauges", "station": "long.csv", "column": "wide.csv"}
ROWS = 1000


def river():
    """``down`` repeats ``up`` three hours later, and a flood is on its way."""
    up, far, own = (gauge(seed, rows=ROWS + 2).flow for seed in range(3))
    up.iloc[ROWS - 3 : ROWS] = 13.75
    down = up.shift(3).fillna(10) + 0.3 * (own - 10)
    return pd.DataFrame({"up": up, "far": far, "down": down.round(3)})


def write(table):
    """Write a wide table in each layout."""
    table.to_csv("wide.csv")
    long = table.melt(ignore_index=False, var_name="station", value_name="flow").dropna()
    long.to_csv("long.csv")
    for path in Path("gauges").iterdir():
        path.unlink()
    for name, flow in table.items():
        flow.dropna().rename("flow").to_csv(f"gauges/{name}.csv")


@pytest.fixture
def start(tmp_path, cli, monkeypatch):
    """Make a desk as ``tailcast serve`` does, whose threads the test stands in for."""
    monkeypatch.chdir(tmp_path)
    Path("gauges").mkdir()
    Path("inputs.csv").write_text("series,input\ndown,up\n")
    made = []
    monkeypatch.setattr("tailcast.serving.app.serve", lambda desk, **_: made.append(desk))
    with ExitStack() as stack:
        executor = stack.enter_context(ThreadPoolExecutor(1))
        monkeypatch.setattr(desks, "Desk", partial(desks.Desk, executor=executor))

        def start(by, way):
            run = cli("serve", LAYOUTS[by], "--by", by, *ASK.split(), *way.split())
            assert run.status == 0, run.err
            return stack.enter_context(closing(made[-1]))

        yield start


def chance_of(status):
    return status.answer.rows()[0]["probability"]


@pytest.mark.parametrize("way", WAYS)
def test_an_input_warns_also_after_a_restart_and_a_stray_one_is_learnt(start, way):
    table = river()
    write(table[:ROWS])
    desk = start("file", way)
    assert refreshed(desk)["down"].state == "calm"  # its own past tells of no flood
    fitted = refitted(desk)
    assert list(fitted["down"].track.model.schema.covariates) == ["up"]
    assert chance_of(fitted["down"]) > 0.8
    events = events_of(desk)
    desk.close()

    desk = start("file", way)
    assert chance_of(refreshed(desk)["down"]) == chance_of(fitted["down"])
    assert refitted(desk)["down"].fitted_at == fitted["down"].fitted_at
    assert events_of(desk) == events

    table.loc[table.index[ROWS], "up"] = 40
    write(table[: ROWS + 1])
    after = refitted(desk)
    assert {name for name in after if after[name].fitted_at > fitted[name].fitted_at} == {
        "up",
        "down",
    }


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("by", LAYOUTS)
def test_an_input_that_falls_silent_goes_and_returns_costs_only_what_it_told(start, by, way):
    table = river()
    write(table[: ROWS - 12])
    desk = start(by, way)
    model = refitted(desk)["down"].track.model

    def caveats_after(shown):
        write(shown)
        status = refreshed(desk)["down"]
        data = shown.reindex(columns=["down", "up"])
        with warnings.catch_warnings(action="ignore"):
            fresh = model.forecast(data.rename(columns={"down": model.schema.target}))
        assert status.cause is None
        assert chance_of(status) == pytest.approx(fresh.above(13).iloc[-1], abs=1e-9)
        return {caveat.column for caveat in status.caveats}

    silent = table.assign(up=table.up.where(np.arange(len(table)) < ROWS - 12))
    assert "up" not in caveats_after(table[: ROWS - 12])
    assert "up" in caveats_after(table[: ROWS - 12].drop(columns="up"))
    assert "up" in caveats_after(table[: ROWS - 11].drop(columns="up"))
    assert "up" in caveats_after(silent[:ROWS])
    assert "up" not in caveats_after(table[:ROWS])
    assert refreshed(desk)["down"].state == "at_risk"
