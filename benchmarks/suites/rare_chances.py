"""How often the arena's test outcomes pass the limits given chances of 1% and 0.1%."""

from collections.abc import Iterator

import numpy as np

import tailcast as tc
from benchmarks import arena
from benchmarks.arena import Task

CHANCES = (0.01, 0.001)


def rows() -> Iterator[dict[str, str]]:
    tasks = arena.load_tasks()
    for method in ("blend", "mixture"):
        shares = np.array([passed(task, method) for task in tasks])
        cells = {
            f"Chance {chance:.1%}": f"{np.median(own):.2%} ({own.min():.2%} to {own.max():.2%})"
            for chance, own in zip(CHANCES, shares.T, strict=True)
        }
        yield {"Method": f"`{method}`", **cells}


def passed(task: Task, method: str) -> np.ndarray:
    """Return, for each chance, the share of test origins whose outcome passed its limit."""
    options = {"target": task.data.columns[0], "covariates": "all", "method": method}
    model = tc.fit(task.data.iloc[: task.cut], horizon=task.horizon, **options)
    forecast = model.forecast(task.data, origins=task.data.index[task.test])
    limits = forecast.quantile([1 - chance for chance in CHANCES]).to_numpy()
    return (task.outcome[task.test, None] > limits).mean(axis=0)
