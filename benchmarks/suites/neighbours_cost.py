"""What ``covariates="auto"`` costs in a fleet: in time, and in skill where no series helps."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
from scipy import signal

import tailcast as tc
from benchmarks.arena import task_of
from benchmarks.harness import SEED, SHARED, duration
from benchmarks.suites.neighbours import log_skills

HORIZON, ROWS, TESTED = 6, 2000, 1333  # so that the fitted rows are the first 60%


def unrelated(count: int) -> pd.DataFrame:
    """Return skewed series with memories of 3 to 100 hours. Half have a daily cycle."""
    rng = np.random.default_rng(SEED)
    hours = pd.date_range("2020", periods=ROWS + TESTED, freq="h", name="time")
    columns = {}
    for k in range(count):
        memory = 1 - 1 / 10 ** rng.uniform(0.5, 2)
        noise = signal.lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=len(hours)))
        cycle = k % 2 * np.sin(2 * np.pi * (hours.hour / 24 + rng.random()))
        columns[f"s{k}"] = np.exp(0.5 * (noise + cycle.to_numpy()))
    return pd.DataFrame(columns, hours)


def fitted(table: pd.DataFrame, covariates: str | None) -> tuple[tc.Models, float]:
    """Return the models, and the processor's seconds for each, on one thread."""
    ask = {"by": "column", "horizon": HORIZON, "covariates": covariates, "missing": []}
    start = time.process_time()
    with ThreadPoolExecutor(1) as thread:
        models = tc.fleet.fit(table, **ask, executor=thread)
    assert not models.errors, models.errors
    return models, (time.process_time() - start) / len(models)


def mean_skill(table: pd.DataFrame, models: tc.Models) -> float:
    found: list[float] = []
    for name, model in models.items():
        task = task_of(str(name), table[list(model.schema.columns)], HORIZON)
        found.extend(log_skills(task, model))
    return float(np.mean(found))


def rows() -> Iterator[dict[str, str]]:
    traffic = pd.read_parquet(SHARED / "arena/fleets/la_traffic.parquet")
    fitted(traffic.iloc[:, :15], "auto")  # compiles
    few, many = unrelated(200), unrelated(2000)
    fleets = [("Los Angeles, traffic", traffic), ("Unrelated", few), ("Unrelated", many)]
    for fleet, table in fleets:
        past = table if table is traffic else table[:ROWS]
        alone, base = fitted(past.iloc[:, : traffic.shape[1]], None)
        models, seconds = fitted(past, "auto")
        choosers = np.mean([model.inputs.used.any() for model in models.values()])
        change = mean_skill(few, models) - mean_skill(few, alone) if table is few else None
        yield {
            "Fleet": fleet,
            "Series": f"{len(models):,}",
            "A series, alone": duration(base),
            "With `auto`": duration(seconds),
            "Choose an input": f"{choosers:.1%}",
            "Change in log skill": "" if change is None else f"{change:+.4f}",
        }
