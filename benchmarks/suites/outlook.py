"""Several horizons from one fit: their cost and skill, the reasons, and the page."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import tailcast as tc
from benchmarks import arena
from benchmarks.harness import duration, timed, timed_command

HORIZONS = [1, 3, 6, 12, 24, 48]
LEVELS = [2.5, 4.0]


def rows() -> Iterator[dict[str, str]]:
    for job, own, alone in (*_times(), *_skills()):
        yield {"Measure": job, "Six horizons": own, "One horizon": alone}


def _times() -> Iterator[tuple[str, ...]]:
    waves = tc.datasets.waves()
    both = HORIZONS, 12
    yield "Fit", *(duration(timed(lambda h=h: tc.fit(waves, horizon=h))) for h in both)

    def chances(horizon: int | list[int]) -> object:
        return tc.fit(waves, horizon=horizon).forecast(waves).above(4.0)

    yield (
        "Fit, and a chance at every origin",
        *(duration(timed(lambda h=h: chances(h))) for h in both),
    )
    forecasts = [tc.fit(waves, horizon=h).forecast(waves) for h in both]
    for job, work in (
        ("A quantile at every origin", lambda forecast: forecast.quantile(0.9)),
        ("`explain`", lambda forecast: forecast.at(12).explain(above=4.0)),
        ("The page, as text", lambda forecast: tc.report(forecast, None, above=LEVELS)),
    ):
        yield job, *(duration(timed(lambda f=f, w=work: w(f))) for f in forecasts)
    with tempfile.TemporaryDirectory() as name:
        data, page = Path(name) / "waves.csv", Path(name) / "outlook.html"
        waves.to_csv(data)
        asked = ["forecast", data, "--above=2.5", "--above=4", "--why", "--report", page]
        spans = ",".join(map(str, HORIZONS)), 12
        seconds = [timed_command(*asked, "--horizon", each) for each in spans]
    yield "`tailcast forecast --why --report`", *map(duration, seconds)


def _skills() -> Iterator[tuple[str, ...]]:
    cases = pd.DataFrame([case for task in arena.load_tasks() for case in _cases(task)])
    means = cases.clip(lower=arena.WORST_SKILL).groupby("horizon").mean()
    for horizon, mean in means.iterrows():
        yield f"Log skill at {horizon}", f"{mean.together:.3f}", f"{mean.alone:.3f}"


def _cases(task: arena.Task) -> Iterator[dict[str, float]]:
    target, *others = task.data.columns

    def forecast(horizon: int | list[int]) -> tc.Forecast:
        past = task.data.iloc[: task.cut]
        model = tc.fit(past, target=target, covariates=others, horizon=horizon, missing=[])
        return model.forecast(task.data, origins=task.data.index[task.test])

    together = forecast(HORIZONS)
    for horizon in HORIZONS:
        forecasts = {"together": together.at(horizon), "alone": forecast(horizon)}
        outcome = arena.window_max(task.data[target], horizon)
        trained, tested = outcome[: task.cut - horizon], outcome[task.test]
        known = ~np.isnan(tested)
        for level in np.nanquantile(outcome, arena.QUANTILES):
            base = np.mean(trained[~np.isnan(trained)] > level)
            if base and (np.diff(task.test[tested > level]) > horizon).sum() >= 2:
                event = tested[known] > level
                yield {"horizon": horizon} | {
                    name: arena.skills(each.above(level).to_numpy()[known], event, base)[
                        "log_skill"
                    ]
                    for name, each in forecasts.items()
                }
