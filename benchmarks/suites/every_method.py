"""Every method's skill and time on the arena's real series."""

from collections.abc import Iterator

import pandas as pd

from benchmarks import arena
from benchmarks.harness import SHARED, duration
from tailcast.methods import registry


def rows() -> Iterator[dict[str, str]]:
    tasks = arena.load_tasks()
    (warm_up,) = arena.load_tasks("river_odet_daily")
    peers = pd.read_csv(SHARED / "arena/reference.csv").query("method != 'prototype'")
    peers = peers[peers.task.isin([task.name for task in tasks])]
    best = peers.groupby(["task", "quantile"]).log_skill.max()
    for name in registry.CLASSES:
        arena.forecaster(name)(warm_up)
        scores = arena.run(name, arena.forecaster(name), tasks)
        wins = scores.set_index(["task", "quantile"]).log_skill.sub(best).ge(0).mean()
        seconds = scores.groupby("task").seconds.first().sum()
        yield summary(f"`{name}`", scores) | {"Wins": f"{wins:.0%}", "Time": duration(seconds)}
    for name, scores in peers.groupby("method"):
        yield summary(f"peer: {name.replace('_', ' ')}", scores) | {"Wins": "", "Time": ""}


def summary(name: str, scores: pd.DataFrame) -> dict[str, str]:
    floored = arena.floored(scores)
    rarest = floored[scores["quantile"] == max(arena.QUANTILES)]
    return {
        "Method": name,
        "Brier skill": f"{floored.brier_skill.mean():.3f}",
        "Log skill": f"{floored.log_skill.mean():.3f}",
        "Brier skill at 99.5%": f"{rarest.brier_skill.mean():.3f}",
        "Log skill at 99.5%": f"{rarest.log_skill.mean():.3f}",
    }
