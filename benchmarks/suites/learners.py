"""The classifiers, the vote, the regression spread and CARL."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import tailcast as tc
from benchmarks import arena, rivals
from benchmarks.harness import Timing, timed, timed_command
from tests.methods.simulated import garch

PEERS = {
    "logistic": ("scikit-learn", rivals.logistic),
    "boosted": ("LightGBM", rivals.lightgbm),
    "forest-vote": ("scikit-learn", rivals.forest_vote),
    "regression-cdf": ("LightGBM", rivals.regression_cdf),
}


def rows() -> Iterator[Timing]:
    for task in arena.load_tasks("river_odet_daily", "no2_london"):
        for name, (peer, rival) in PEERS.items():
            ours = timed(partial(arena.forecaster(name), task), repeats=2)
            theirs = timed(partial(rival, task), repeats=1 if name != "logistic" else 2)
            yield Timing(f"`{name}`, {len(task.data):,} rows", ours, peer, theirs)
    for size in (2_500, 100_000):
        yield from returns(garch(size)[0])
    yield from in_service(np.resize(tc.datasets.waves().iloc[:, 0], 100_000))
    yield Timing("`tailcast methods`", timed_command("methods"))


def returns(series: np.ndarray) -> Iterator[Timing]:
    fit = partial(tc.fit, series, horizon=1, outcome="end", below=-0.8)
    for likelihood in ("bernoulli", "laplace"):
        seconds = timed(partial(fit, method=tc.methods.CARL(likelihood=likelihood)), repeats=2)
        yield Timing(f"`carl`, fit by {likelihood}, {len(series):,} returns", seconds)
    model = fit(method="carl")
    seconds = timed(lambda: tc.methods.value_at_risk(model.forecast(series)))
    yield Timing(f"`value_at_risk`, {len(series):,} returns", seconds)


def in_service(series: np.ndarray) -> Iterator[Timing]:
    for name in ("analogues", *PEERS, "carl"):
        model = tc.fit(series, horizon=12, above=4, method=name)
        with tempfile.TemporaryDirectory() as folder:
            model.save(file := Path(folder, "model.tailcast"))
            note = f"saved in {file.stat().st_size / 1e6:.2g} MB"
        update = model.stream(series[:1000]).update
        seconds = timed(lambda update=update: [update(x) for x in series[5000:5200]]) / 200
        yield Timing(f"`{name}`, one update; fitted on {len(series):,} rows", seconds, note=note)
