"""The default method on real series, given an archive of another model's forecasts.

The archive is simulated: a run is issued every half horizon, and reaches two horizons ahead. It is
the smoothed truth, with a bias and with errors that grow with the lead; one run in twenty is lost.
The join by hand gives each origin, as a covariate, the latest run's highest value in its window.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import tailcast as tc
from benchmarks import arena
from benchmarks.arena import Task

TASKS = ("wave_ndbc_a", "wave_ndbc_b", "pm25_beijing", "no2_london", "sealevel_hoek_van_holland")
LOST = 0.05
MEMORY = 0.95  # of a run's error, from one lead to the next
BURN_IN = 100


def rows() -> Iterator[dict[str, str]]:
    tasks = arena.load_tasks(*TASKS)
    ways = {"The series alone": alone, "Joined by hand": by_hand, "`forecasts=`": with_runs}
    for name, forecaster in ways.items():
        means = arena.floored(arena.run(name, forecaster, tasks)).mean()
        yield {
            "Input": name,
            "Brier skill": f"{means.brier_skill:.3f}",
            "Log skill": f"{means.log_skill:.3f}",
        }


def archive(series: pd.Series, horizon: int) -> pd.DataFrame:
    """Return one row for each run and lead: ``issued``, ``time`` and the forecast, ``model``."""
    rng = np.random.default_rng(0)
    filled = series.interpolate(limit_direction="both")
    smooth = filled.rolling(3, center=True, min_periods=1).mean().to_numpy()
    leads = np.arange(1, 2 * horizon + 1)
    issues = np.arange(0, len(series) - leads[-1], max(horizon // 2, 1))
    issues = issues[rng.random(len(issues)) > LOST]
    shocks = rng.normal(size=(len(issues), BURN_IN + len(leads)))
    errors = lfilter([np.sqrt(1 - MEMORY**2)], [1, -MEMORY], shocks)[:, BURN_IN:]
    floor = np.quantile(smooth, 0.001)
    steps = issues[:, None] + leads
    values = floor + 0.9 * (smooth[steps] - floor) * np.exp(errors * (0.08 + 0.2 * leads / horizon))
    return pd.DataFrame(
        {
            "issued": series.index[issues].repeat(len(leads)),
            "time": series.index[steps.ravel()],
            "model": values.ravel(),
        }
    )


def alone(task: Task) -> dict[float, np.ndarray]:
    return chances(task, task.data.iloc[:, :1])


def joined(data: pd.DataFrame, runs: pd.DataFrame, horizon: int) -> pd.DataFrame:
    """Return the data with one more column: the latest run's highest value in the window."""
    index = data.index
    origins = pd.DataFrame({"origin": index, "end": index + horizon * (index[1] - index[0])})
    issues = runs[["issued"]].drop_duplicates()
    pairs = pd.merge_asof(origins, issues, left_on="origin", right_on="issued").merge(runs)
    return data.join(pairs.query("origin < time <= end").groupby("origin")["model"].max())


def by_hand(task: Task) -> dict[float, np.ndarray]:
    runs = archive(task.data.iloc[:, 0], task.horizon)
    return chances(task, joined(task.data.iloc[:, :1], runs, task.horizon))


def with_runs(task: Task) -> dict[float, np.ndarray]:
    return chances(task, task.data.iloc[:, :1], archive(task.data.iloc[:, 0], task.horizon))


def chances(
    task: Task, data: pd.DataFrame, runs: pd.DataFrame | None = None
) -> dict[float, np.ndarray]:
    target, *others = data.columns
    question = {"target": target, "horizon": task.horizon, "covariates": others}
    model = tc.fit(data.iloc[: task.cut], **question, forecasts=runs)
    forecast = model.forecast(data, forecasts=runs)
    return {q: forecast.above(level).to_numpy()[task.test] for q, level in task.levels.items()}
