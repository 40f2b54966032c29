"""Fleets: the cost of a series, and the gain from a second core.

``FLEET_SERIES`` sets the size of the large fleet.
"""

import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import signal

import tailcast as tc
from benchmarks import glue
from benchmarks.harness import duration, timed, timed_process

SERIES, ROWS = int(os.environ.get("FLEET_SERIES", 1000)), 2000
FEW = max(SERIES // 5, 2)
TIERS = [2, 3, 4]


def rows() -> Iterator[dict[str, str]]:
    with tempfile.TemporaryDirectory() as name:
        folder, saved = Path(name) / "gauges", Path(name) / "fleet.tailcast"
        table = write(folder)
        files = sorted(map(str, folder.iterdir()))

        fitting = by_hand(files[:20])[0]
        fit = "tc.fleet.fit(files, horizon=12)"
        one, peak = _run(files[:FEW], fit, cores=1)
        yield _row("`fit`, on one core", FEW, one, f"{peak:.0f} MB at most")
        jobs = [("`fit`", FEW, fit), ("`fit` and `save`", SERIES, f"{fit}.save({str(saved)!r})")]
        for job, count, work in jobs:
            two, _ = _run(files[:count], work, cores=2)
            gain = (one / FEW) / (two / count)
            yield _row(job, count, two, f"{gain:.2f} times as fast as one core", fitting)
        series = {name: flow.to_frame("flow") for name, flow in table.items()}
        quick = timed(
            lambda: tc.fleet.forecast(series, horizon=12, above=TIERS, method="pretrained")
        )
        yield _row(
            "`forecast` with `pretrained`, from memory",
            SERIES,
            quick,
            "fits, and answers three tiers",
            fitting,
        )
        some = max(FEW // 10, 2)
        work = "tc.fleet.backtest(files, horizon=12, above=3)"
        yield _row("`backtest`", some, _run(files[:some], work, cores=2)[0])

        start = time.perf_counter()
        tc.load(saved)
        size = f"{saved.stat().st_size / 1e6:.0f} MB on disk"
        yield _row("`tc.load`", SERIES, time.perf_counter() - start, size)


def write(folder: Path) -> pd.DataFrame:
    times = pd.date_range(end=pd.Timestamp.now().floor("h"), periods=ROWS, freq="h", name="time")
    noise = np.random.default_rng(0).normal(size=(ROWS, SERIES))
    flows = np.exp(signal.lfilter([0.2], [1, -0.95], noise, axis=0)).round(3)
    table = pd.DataFrame(flows, times, [f"g{k:05}" for k in range(SERIES)])
    folder.mkdir()
    as_text = table.set_axis(times.astype(str))
    for name, flow in as_text.items():
        flow.rename("flow").to_csv(folder / f"{name}.csv")
    return table


def by_hand(files: list[str]) -> list[float]:
    """Return a series' seconds for a fit, an answer from memory, and an answer from its file."""

    def read(path: str) -> pd.DataFrame:
        return pd.read_csv(path, index_col=0, parse_dates=True)

    def fit(table: pd.DataFrame) -> list:
        outcomes = glue.highest(table.flow, 12)
        return glue.train(glue.features(table), [outcomes > level for level in TIERS])

    tables = list(map(read, files))
    boosters = fit(tables[0])
    seconds = (
        timed(lambda: [fit(read(path)) for path in files], repeats=2),
        timed(lambda: [glue.latest(boosters, table) for table in tables]),
        timed(lambda: [glue.latest(boosters, read(path)) for path in files]),
    )
    return [each / len(files) for each in seconds]


def _run(files: list[str], work: str, *, cores: int) -> tuple[float, float]:
    """Return the seconds and peak megabytes of a job on so many cores. Its workers start cold."""
    setup = (
        f"import os\nos.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:{cores}])\n"
        "import warnings, tailcast as tc\nwarnings.simplefilter('ignore')\n"
        f"files = {files[:2]!r}\n{work}\nfiles = {files!r}"
    )
    return timed_process(setup, work)


def _row(
    job: str, count: int, seconds: float, note: str = "", by_hand: float = 0
) -> dict[str, str]:
    return {
        "Job": job,
        "Series": f"{count:,}",
        "Time": duration(seconds),
        "A series": duration(seconds / count),
        "Ratio": f"{by_hand * count / seconds:,.1f}×" if by_hand else "",
        "Note": note,
    }
