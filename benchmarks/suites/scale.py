"""The default method from a user's first command to ten million rows."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import tailcast as tc
from benchmarks.harness import Timing, timed, timed_command, timed_process

SETUP = """
import numpy as np, pandas as pd, tailcast as tc
noise = np.random.default_rng(0).normal(size={rows})
times = pd.date_range("2000-01-01", periods={rows}, freq="min")
series = np.exp(5 * pd.Series(noise, times).ewm(alpha=0.02).mean())
del noise
tc.fit(series[:500], horizon=12).forecast(series[:500]).above(series[:500].median())
"""
WORK = "tc.fit(series, horizon=12).forecast(series).above(3.0)"
RUNS_SETUP = """
import numpy as np, pandas as pd, tailcast as tc
from benchmarks.suites.runs import archive
times = pd.date_range("1900-01-01", periods={years} * 8_766, freq="h")
noise = np.random.default_rng(0).normal(size=len(times))
series = np.exp(5 * pd.Series(noise, times).ewm(alpha=0.02).mean())
runs = archive(series, 12)
members = [runs, runs.assign(model=1.1 * runs.model), runs[::4]]
runs = pd.concat(members, keys=range(3), names=["member"])
small = tc.fit(series[:3_000], horizon=12, forecasts=runs[:9_000])
small.forecast(series[:3_000], forecasts=runs[:9_000]).above(1.0)
"""
RUNS_WORK = "tc.fit(series, horizon=12, forecasts=runs).forecast(series, forecasts=runs).above(3.0)"


def rows() -> Iterator[Timing]:
    waves = tc.datasets.waves()
    with tempfile.TemporaryDirectory() as folder:
        waves.to_csv(path := Path(folder) / "waves.csv")
        ask = "forecast", path, "--horizon", "12h", "--above", 4
        cold = os.environ | {"NUMBA_CACHE_DIR": folder}
        first = timed_command(*ask, repeats=1, env=cold)
        yield Timing("`tailcast forecast`, demo data, first call ever", first, note="compiles")
        yield Timing("`tailcast forecast`, demo data", timed_command(*ask, env=cold))
        waves[-2_000:].to_csv(path)
        cold["NUMBA_CACHE_DIR"] = f"{folder}/short"
        first = timed_command(*ask, repeats=1, env=cold)
        yield Timing("The same on 2,000 rows, first call ever", first, note="compiles both methods")
    bare = timed(lambda: subprocess.run([sys.executable, "-c", ""], check=True))
    note = f"Python alone starts in {bare * 1e3:.0f} ms"
    yield Timing("`tailcast --help`", timed_command("--help"), note=note)

    model = tc.fit(waves, horizon="12h")
    forecast = model.forecast(waves)
    yield Timing("`tc.fit`, demo data", timed(lambda: tc.fit(waves, horizon="12h")))
    yield Timing("`tc.fit`, 1,000 rows", timed(lambda: tc.fit(waves[:1_000], horizon="12h")))
    yield Timing("`model.forecast`, demo data", timed(lambda: model.forecast(waves)))
    yield Timing("`forecast.above`, demo data", timed(lambda: forecast.above(4.0)))
    yield Timing("`forecast.quantile`, demo data", timed(lambda: forecast.quantile(0.99)))
    for count in (10**6, 10**7):
        seconds, megabytes = timed_process(SETUP.format(rows=count), WORK)
        note = f"{megabytes:,.0f} MB at the peak, for the whole process"
        yield Timing(f"Fit, forecast and one level, {count:,} rows", seconds, note=note)
    for years in (20, 200):
        seconds, megabytes = timed_process(RUNS_SETUP.format(years=years), RUNS_WORK)
        job = f"The same, {years} hourly years with {0.075 * years:g} million rows of runs"
        yield Timing(job, seconds, note=f"{megabytes:,.0f} MB at the peak, for the whole process")
