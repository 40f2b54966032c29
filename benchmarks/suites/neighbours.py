"""What ``covariates="auto"`` adds in real networks, whose other series are its candidates.

Figures are log skills at the 90% and 98% levels, of up to six series a network. They are fitted on
the first 60%, or on the last 600 rows of that.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import tailcast as tc
from benchmarks.arena import WORST_SKILL, Task, skills, task_of
from benchmarks.harness import SHARED

NETWORKS = {
    "danube": ("Danube, flow", 2),
    "beijing_pm25": ("Beijing, PM2.5", 6),
    "la_traffic": ("Los Angeles, traffic", 6),
    "wind_farms_2012": ("Wind farms, power", 6),
    "irish_wind": ("Ireland, wind", 1),
    "tweets": ("Tweets", 12),
}
TARGETS, SHORT = 6, 600


def log_skills(task: Task, model: tc.Model) -> Iterator[float]:
    forecast = model.forecast(task.data)
    for level in (level for quantile, level in task.levels.items() if quantile < 0.99):
        chance, events = forecast.above(level).to_numpy()[task.test], task.outcome > level
        found = skills(chance, events[task.test], events[task.train].mean())
        yield max(found["log_skill"], WORST_SKILL)


def mean_skills(table: pd.DataFrame, horizon: int) -> dict[str, float]:
    found: dict[str, list[float]] = {}
    for name in table.columns[np.linspace(0, table.shape[1] - 1, TARGETS).astype(int)]:
        task = task_of(name, table[[name, *table.columns.drop(name)]], horizon)
        for record, first in (("Long", 0), ("Short", task.cut - SHORT)):
            for way, covariates in (("alone", None), ("`auto`", "auto")):
                past = task.data.iloc[first : task.cut]
                model = tc.fit(
                    past, target=name, horizon=horizon, covariates=covariates, missing=[]
                )
                found.setdefault(f"{record}, {way}", []).extend(log_skills(task, model))
    return {way: float(np.mean(own)) for way, own in found.items()}


def rows() -> Iterator[dict[str, str]]:
    every = []
    for file, (network, horizon) in NETWORKS.items():
        table = pd.read_parquet(SHARED / f"arena/fleets/{file}.parquet")
        every.append(mean_skills(table, horizon))
        figures = {way: f"{skill:.3f}" for way, skill in every[-1].items()}
        yield {"Network": network, "Series": str(table.shape[1])} | figures
    means = pd.DataFrame(every).mean()
    yield {"Network": "Mean", "Series": ""} | {way: f"{skill:.3f}" for way, skill in means.items()}
