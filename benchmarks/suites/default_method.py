"""The default method on the arena's real series, beside LightGBM and a quantile forest."""

from collections.abc import Iterator

import pandas as pd

from benchmarks import arena, rivals
from benchmarks.harness import duration


def rows() -> Iterator[dict[str, str]]:
    tasks = arena.load_tasks()
    scores = contest(tasks)
    for task in tasks:
        yield summary(f"`{task.name}`, {len(task.data):,} rows", scores[scores.task == task.name])
    yield summary("**All**", scores)


def contest(tasks: list[arena.Task]) -> pd.DataFrame:
    """Return the scores and warm times of the default method and its two peers."""
    forecasters = {
        "tailcast": arena.forecaster(),
        "LightGBM": rivals.lightgbm,
        "quantile forest": rivals.quantile_forest,
    }
    smallest = min(tasks, key=lambda task: len(task.data))
    for forecaster in forecasters.values():
        forecaster(smallest)
    return pd.concat(
        arena.run(name, forecaster, [task])
        for task in tasks
        for name, forecaster in forecasters.items()
    )


def summary(name: str, scores: pd.DataFrame) -> dict[str, str]:
    seconds = scores.groupby(["method", "task"]).seconds.first().groupby("method").sum()
    means = arena.floored(scores).groupby(scores.method.to_numpy()).mean()
    ours, peers = seconds["tailcast"], ["LightGBM", "quantile forest"]
    return {
        "Series": name,
        "Brier skill": f"{means.brier_skill['tailcast']:.3f}",
        "LightGBM's": f"{means.brier_skill['LightGBM']:.3f}",
        "Log skill": f"{means.log_skill['tailcast']:.3f}",
        "LightGBM's ": f"{means.log_skill['LightGBM']:.3f}",
        "Time": duration(ours),
        **{f"Speed against {peer}": f"{seconds[peer] / ours:.1f}×" for peer in peers},
    }
