"""The arena: real series, the questions put to them, and how the answers are scored.

A model is fitted on the first 60% of a series, with every other column as a covariate, and
forecasts the rest. The levels are the 90%, 98% and 99.5% quantiles of the window's maximum; one is
scored if the test part holds three episodes or more. The outcomes and scores are computed here,
apart from tailcast's own. The variable TASKS, names with spaces between, limits a run to those.
"""

import os
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

import tailcast as tc
from benchmarks.harness import SHARED
from tailcast.core.protocols import traits_of
from tailcast.methods import registry

HORIZONS = {
    "wave_ndbc_a": 12,
    "wave_ndbc_b": 24,
    "wave_ndbc_c": 6,
    "wind_sonic_20hz": 40,
    "wind_sonic_10hz_c": 20,
    "no2_london": 12,
    "pm25_beijing": 12,
    "price_belgium": 24,
    "rain_fort_collins": 3,
    "river_esteron_daily": 2,
    "river_odet_daily": 2,
    "river_idaho_hourly": 24,
    "sealevel_hoek_van_holland": 12,
}
QUANTILES = (0.9, 0.98, 0.995)
TRAINING_SHARE = 0.6
SHRINK = 0.01  # towards the base rate, so that a rival's exact 0 does not ruin its log score
WORST_SKILL = -0.25  # one collapse must not decide a mean
SKILLS = ["brier_skill", "log_skill"]


@dataclass(frozen=True)
class Task:
    name: str
    data: pd.DataFrame  # the target is the first column
    horizon: int
    cut: int
    outcome: np.ndarray
    train: np.ndarray  # row numbers of the usable origins
    test: np.ndarray
    levels: dict[float, float]  # by quantile


Forecaster = Callable[[Task], dict[float, np.ndarray]]  # by quantile, the chances at task.test


def load_tasks(*names: str) -> list[Task]:
    return [_load(name) for name in names or os.environ.get("TASKS", "").split() or HORIZONS]


def _load(name: str) -> Task:
    data = pd.read_parquet(SHARED / f"arena/series/{name}.parquet").set_index("time").astype(float)
    return task_of(name, data, HORIZONS[name])


def task_of(name: str, data: pd.DataFrame, horizon: int) -> Task:
    """Return the task of forecasting a table's first column."""
    target = data.iloc[:, 0]
    outcome = window_max(target, horizon)
    cut = int(TRAINING_SHARE * len(data))
    usable = np.flatnonzero(target.notna().to_numpy() & np.isfinite(outcome))
    train, test = usable[usable < cut - horizon], usable[usable >= cut]
    levels = {}
    for quantile in QUANTILES:
        level = float(np.nanquantile(outcome, quantile))
        events = test[outcome[test] > level]
        if (np.diff(events) > horizon).sum() >= 2 and (outcome[train] > level).any():
            levels[quantile] = level
    return Task(name, data, horizon, cut, outcome, train, test, levels)


def window_max(values: pd.Series | np.ndarray, horizon: int) -> np.ndarray:
    """Return the highest of the ``horizon`` values after each; NaN if one of them is missing."""
    return pd.Series(values).rolling(horizon).max().shift(-horizon).to_numpy()


def brier_skill(chance: np.ndarray, event: np.ndarray, base: float) -> float:
    return float(1 - np.mean((chance - event) ** 2) / np.mean((base - event) ** 2))


def skills(
    chance: np.ndarray, event: np.ndarray, base: float, shrink: float = SHRINK
) -> dict[str, float]:
    """Return the Brier skill and the log skill against a base rate."""
    if not np.all((chance >= 0) & (chance <= 1)):
        raise ValueError("A chance is missing or impossible")
    shrunk = (1 - shrink) * chance + shrink * base
    own, usual = (np.log(np.where(event, each, 1 - each)).mean() for each in (shrunk, base))
    return {"brier_skill": brier_skill(shrunk, event, base), "log_skill": 1 - own / usual}


def floored(scores: pd.DataFrame) -> pd.DataFrame:
    """Return the two skills as they enter a mean."""
    return scores[SKILLS].clip(lower=WORST_SKILL)


def run(method: str, forecaster: Forecaster, tasks: Iterable[Task]) -> pd.DataFrame:
    """Return one row for each task and level."""
    rows = []
    for task in tasks:
        start = time.perf_counter()
        chances = forecaster(task)
        seconds = time.perf_counter() - start
        for quantile, chance in chances.items():
            event = task.outcome > task.levels[quantile]
            scores = skills(chance, event[task.test], event[task.train].mean())
            case = {"task": task.name, "quantile": quantile, "method": method}
            rows.append(case | scores | {"seconds": seconds})
    return pd.DataFrame(rows)


def forecaster(method: str = registry.DEFAULT) -> Forecaster:
    """Return one of tailcast's methods: one fit, or one a level if it learns one."""
    traits = traits_of(registry.resolve(method))

    def forecast(task: Task) -> dict[float, np.ndarray]:
        target, *others = task.data.columns
        options = {"target": target, "horizon": task.horizon, "method": method, "missing": []}
        options["covariates"] = others if traits.covariates else []
        chances, result = {}, None
        for quantile, level in task.levels.items():
            if result is None or traits.one_level:
                model = tc.fit(task.data.iloc[: task.cut], above=level, **options)
                result = model.forecast(task.data, origins=task.data.index[task.test])
            chances[quantile] = result.above(level).to_numpy()
        return chances

    return forecast
