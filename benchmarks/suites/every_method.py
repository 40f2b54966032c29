"""Every method's skill and time on the arena's real series.

The variable TASKS, a list of names with spaces between, limits a run to those series.
"""

import os
from collections.abc import Iterator

import numpy as np
import pandas as pd

import tailcast as tc
from benchmarks.arena import arena, skills
from benchmarks.harness import SHARED, duration
from tailcast.core.protocols import traits_of
from tailcast.methods import registry


def rows() -> Iterator[dict[str, str]]:
    tasks = arena.load_tasks(SHARED / "arena", os.environ.get("TASKS", "").split())
    (warm_up,) = arena.load_tasks(SHARED / "arena", ["river_odet_daily"])
    peers = pd.read_csv(SHARED / "arena/reference.csv").query("method != 'prototype'")
    peers = peers[peers.task.isin([task.name for task in tasks])]
    best = peers.groupby(["task", "quantile"]).log_skill.max()
    for name in registry.CLASSES:
        forecaster(name)(warm_up)
        scores = arena.run(name, forecaster(name), tasks)
        wins = scores.set_index(["task", "quantile"]).log_skill.sub(best).ge(0).mean()
        seconds = scores.groupby("task").seconds.first().sum()
        yield summary(f"`{name}`", scores) | {"Wins": f"{wins:.0%}", "Time": duration(seconds)}
    for name, scores in peers.groupby("method"):
        yield summary(f"peer: {name.replace('_', ' ')}", scores) | {"Wins": "", "Time": ""}


def forecaster(name: str) -> arena.Forecaster:
    """Return a method as the arena runs it: one fit, or one a level if it learns one."""
    traits = traits_of(registry.resolve(name))

    def forecast(task: arena.Task) -> dict[float, np.ndarray]:
        target, *others = task.data.columns
        options = {"target": target, "horizon": task.horizon, "method": name, "missing": []}
        options["covariates"] = others if traits.covariates else []
        chances, result = {}, None
        for quantile, level in task.levels.items():
            if result is None or traits.one_level:
                model = tc.fit(task.data.iloc[: task.cut], above=level, **options)
                result = model.forecast(task.data, origins=task.data.index[task.test])
            chances[quantile] = result.above(level).to_numpy()
        return chances

    return forecast


def summary(name: str, scores: pd.DataFrame) -> dict[str, str]:
    floored = skills(scores)
    rarest = floored[scores["quantile"] == max(arena.QUANTILES)]
    return {
        "Method": name,
        "Brier skill": f"{floored.brier_skill.mean():.3f}",
        "Log skill": f"{floored.log_skill.mean():.3f}",
        "Brier skill at 99.5%": f"{rarest.brier_skill.mean():.3f}",
        "Log skill at 99.5%": f"{rarest.log_skill.mean():.3f}",
    }
