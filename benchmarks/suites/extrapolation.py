"""Extending a series: each model, its peers, and the adapter."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import signal

import tailcast as tc
from benchmarks.harness import SHARED, Timing, timed, timed_command, timed_process
from tailcast.extrapolation.engine.fitting import MODELS

HORIZON, YEAR = 48, 8760
SEA_LEVEL = SHARED / "arena/series/sealevel_hoek_van_holland.parquet"


def statsforecast_models() -> dict[str, object]:
    from statsforecast.models import MSTL, AutoARIMA

    # Seasons of 12 and 25 hours suit the tide; the usual 24 and 168 are slower and err more.
    return {"AutoARIMA": AutoARIMA(), "MSTL": MSTL([12, 25])}


def rows() -> Iterator[Timing]:
    level = tc.read(SEA_LEVEL).iloc[:, 0]
    yield from _beside_peers(level)
    for method in MODELS:
        for count in (1000, 100_000):
            job = partial(_extend, level[:count], method)
            yield Timing(f"`{method}`, {count:,} rows", timed(job, repeats=2))
    yield from _other_functions(level)
    yield from _as_a_method(level)
    with tempfile.TemporaryDirectory() as folder:
        for count in (1000, 100_000):
            level[:count].to_csv(path := Path(folder) / "level.csv")
            seconds = timed_command("extrapolate", path, "--horizon", HORIZON, repeats=2)
            yield Timing(f"`tailcast extrapolate`, {count:,} rows", seconds)


def _extend(series: pd.Series, method: object = "ensemble") -> None:
    tc.extrapolate(series, horizon=HORIZON, method=method).interval()


def _beside_peers(level: pd.Series) -> Iterator[Timing]:
    from statsmodels.regression.linear_model import burg
    from statsmodels.tsa.arima.model import ARIMA

    peers = statsforecast_models()
    for count in (YEAR // 4, YEAR):
        ours, values = timed(partial(_extend, level[:count])), level[:count].to_numpy(float)
        for name, peer in peers.items():
            theirs = timed(partial(peer.forecast, values, HORIZON, level=[90]), repeats=1)
            yield Timing(f"The default, {count:,} rows", ours, f"statsforecast {name}", theirs)
    for count in (1000, 20_000):
        x = signal.lfilter([1, 0.4], [1, -1.1, 0.5], np.random.default_rng(0).normal(size=count))
        ours = timed(partial(_extend, x, tc.methods.Arma(p=2, q=1)))
        model = ARIMA(x, order=(2, 0, 1))
        theirs = timed(lambda m=model: m.fit().get_forecast(HORIZON).conf_int(), repeats=2)
        yield Timing(f"ARMA(2, 1), {count:,} rows", ours, "statsmodels", theirs)
    for count, order in ((1000, 20), (100_000, 400)):
        x = np.random.default_rng(0).normal(size=count)
        ours, theirs = (timed(partial(fit, x, order)) for fit in (tc.signal.burg, burg))
        yield Timing(f"`burg`, order {order}, {count:,} rows", ours, "statsmodels", theirs)


def _other_functions(level: pd.Series) -> Iterator[Timing]:
    for count in (1000, 100_000):
        series = level[:count]
        gappy = series.mask(np.random.default_rng(0).random(count) < 0.01)
        jobs = {
            "`yule_walker`, order 100": partial(tc.signal.yule_walker, series, 100),
            "`fit_harmonics`": partial(tc.extrapolation.fit_harmonics, series),
            "`collocate`, 1% missing": partial(tc.extrapolation.collocate, gappy),
            "`free_run`, 10 of 1,000 steps": partial(
                tc.extrapolation.free_run, series, horizon=1000, runs=10
            ),
            "`compare`, `arma` from 3 origins": partial(
                tc.extrapolation.compare, series, horizon=HORIZON, methods="arma", origins=3
            ),
        }
        for name, job in jobs.items():
            yield Timing(f"{name}, {count:,} rows", timed(job, repeats=1 if count > 1000 else 2))


def _as_a_method(level: pd.Series) -> Iterator[Timing]:
    setup = (
        f"import tailcast as tc\nlevel = tc.read({str(SEA_LEVEL)!r}).iloc[:100_000, 0]\n"
        f"model = tc.fit(level[:{YEAR}], horizon=12, method='harmonic-ar')\n"
        "model.forecast(level[:99]).above(2)"
    )
    seconds, megabytes = timed_process(setup, "model.forecast(level).above(2)")
    yield Timing("`harmonic-ar`, `above` at 100,000 origins", seconds, note=f"{megabytes:.0f} MB")
    model = tc.fit(level[:YEAR], horizon=12, method="harmonic-ar")
    stream, values = model.stream(level[:YEAR], above=2), level[YEAR : YEAR + 500].tolist()
    seconds = timed(lambda: [stream.update(value) for value in values]) / len(values)
    yield Timing("`harmonic-ar`, one update of a stream", seconds)
