"""Fleets: the cost of a series, the gain from a second core, and memory.

``FLEET_SERIES`` sets the size of the large fleet.
"""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import signal

from benchmarks.harness import duration, timed_process

SERIES, ROWS = int(os.environ.get("FLEET_SERIES", 1000)), 5000
ESTIMATED = 100_000


def rows() -> Iterator[dict[str, str]]:
    few = max(SERIES // 10, 2)
    with tempfile.TemporaryDirectory() as folder:
        _write(Path(folder))
        one, one_peak = _run("forecast", folder, few, cores=1)
        yield _row("`forecast`", few, 1, one, one_peak)
        for count in (few, SERIES):
            two, peak = _run("forecast", folder, count, cores=2)
            gain = one / few / (two / count)
            yield _row("`forecast`", count, 2, two, peak, f"{gain:.2f} times as fast as one core")
        pooled, _ = _run("forecast", folder, few, cores=2, processes=True)
        row = _row("`forecast`, `ProcessPoolExecutor`", few, 2, pooled, 0)
        yield row | {"Peak memory": "", "Note": f"{one / pooled:.2f} times as fast as one core"}
        hours = two / SERIES * ESTIMATED / 3600
        estimate = {"Time": f"{hours:.2g} h", "Peak memory": "", "Note": "**an estimate**"}
        yield _row("`forecast`", ESTIMATED, 2, hours * 3600, 0) | estimate
        some = max(few // 5, 2)
        yield _row("`backtest`", some, 2, *_run("backtest", folder, some, cores=2))


def _write(folder: Path) -> None:
    times = pd.date_range("2020", periods=ROWS, freq="h", name="time")
    for seed in range(SERIES):
        noise = np.random.default_rng(seed).normal(size=ROWS)
        flow = np.exp(signal.lfilter([0.2], [1, -0.95], noise)).round(3)
        pd.DataFrame({"flow": flow}, times).to_parquet(folder / f"{seed:05}.parquet")


def _run(
    job: str, folder: str, count: int, *, cores: int, processes: bool = False
) -> tuple[float, float]:
    """Return the seconds and peak megabytes of a fleet, in a warmed-up process on so many cores."""
    setup = (
        f"import os\nos.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:{cores}])\n"
        "import glob, warnings, tailcast as tc\nwarnings.simplefilter('ignore')\n"
        f"files = sorted(glob.glob({folder!r} + '/*'))\n"
        "from concurrent.futures import ProcessPoolExecutor\n"
        f"pool = ProcessPoolExecutor(2) if {processes} else None\n"
        "ask = dict(horizon=12, above=3, executor=pool)\n"
        f"def run(n): assert tc.fleet.{job}(files[:n], **ask).error.isna().all()\n"
        "run(2)"
    )
    return timed_process(setup, f"run({count})")


def _row(
    job: str, count: int, cores: int, seconds: float, megabytes: float, note: str = ""
) -> dict[str, str]:
    return {
        "Job": job,
        "Series": f"{count:,}",
        "Cores": str(cores),
        "Time": duration(seconds),
        "A series": duration(seconds / count),
        "Peak memory": f"{megabytes:.0f} MB",
        "Note": note,
    }
