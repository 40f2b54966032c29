"""Analogue forecasts, the neighbour search, and what is computed from paths."""

from collections.abc import Iterator
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pyEDM
from scipy.spatial import cKDTree
from sklearn.metrics import mutual_info_score

import tailcast as tc
from benchmarks.harness import SHARED, Timing, timed

DELAYS, NEIGHBOURS = 10, 100
METHOD = tc.methods.Analogues(delays=DELAYS, neighbours=NEIGHBOURS, norm="max")


def rows() -> Iterator[Timing]:
    waves, wind = observed("wave_ndbc_a"), observed("wind_sonic_10hz_c")
    yield from beside_peers("waves", waves, 100_000, 20_000)
    yield from beside_peers("wind", wind, 100_000, 20_000)
    yield from beside_peers("wind", wind, 5_000, 1_000)
    for size in (5_000, 100_000):
        yield from guides(wind[:size])
        yield from paths(waves[:size])


def observed(name: str) -> np.ndarray:
    return (
        pd.read_parquet(SHARED / f"arena/series/{name}.parquet").iloc[:, 1].dropna().to_numpy(float)
    )


def beside_peers(name: str, series: np.ndarray, past: int, later: int) -> Iterator[Timing]:
    series, level = series[: past + later], np.quantile(series, 0.9)
    recent, origins = series[past - DELAYS + 1 :], slice(DELAYS - 1, None)

    def ours() -> tc.Forecast:
        forecast = tc.fit(series[:past], horizon=1, method=METHOD).forecast(recent)
        forecast.above(level)
        return forecast

    states = np.ascontiguousarray(tc.signal.embed(series, DELAYS))
    library, queries = states[DELAYS - 1 : past - 1], states[past:]
    tree, job = cKDTree(library), f"`Analogues`, {name}: fit {past:,}, forecast {later:,}"
    query = partial(tree.query, queries, NEIGHBOURS, p=np.inf, workers=-1)
    distances, _ = query()
    found = np.concatenate([part.own.found for part in ours().parts])[origins]
    own = np.sort(
        [np.abs(states[rows] - q).max(axis=1) for rows, q in zip(found, queries, strict=True)]
    )
    same = np.isclose(own, distances, rtol=0, atol=1e-6).all(axis=1).mean()
    seconds = timed(ours, repeats=5)
    yield Timing(job, seconds, "`cKDTree.query`", timed(query), f"{same:.2%} the same, up to ties")
    simplex = partial(
        pyEDM.Simplex,
        pd.DataFrame({"time": np.arange(len(series)), "x": series}),
        columns="x",
        target="x",
        lib=[1, past],
        pred=[past + 1, past + later],
        E=DELAYS,
        knn=NEIGHBOURS,
    )
    yield Timing(job, seconds, "pyEDM `Simplex`", timed(simplex, repeats=2))
    search = partial(tc.signal.NeighbourTree.of(library).nearest, queries, NEIGHBOURS)
    theirs = timed(partial(query, p=2), repeats=1)
    yield Timing(
        f"`nearest`, Euclidean, {name}: {later:,} in {past:,}",
        timed(search),
        "`cKDTree.query`",
        theirs,
    )


def guides(series: np.ndarray) -> Iterator[Timing]:
    cells = pd.qcut(series, 16, labels=False)
    theirs = timed(
        lambda: [mutual_info_score(cells[:-k], cells[k:]) for k in range(1, 51)], repeats=1
    )
    ours = timed(lambda: tc.signal.mutual_information(series))
    yield Timing(f"`mutual_information`, {len(series):,} values", ours, "scikit-learn", theirs)
    ours = timed(lambda: tc.signal.false_neighbours(series), repeats=1)
    yield Timing(f"`false_neighbours`, {len(series):,} values", ours)


def paths(series: np.ndarray) -> Iterator[Timing]:
    search = partial(tc.fit, series, horizon=12, method="analogues")
    forecast = tc.fit(series, horizon=12, method=METHOD).forecast(series)
    barriers = {"upper": 2, "lower": 2, "scaled": True}
    jobs = {
        "`analogues`, fit with its search": search,
        "`first_crossing`": partial(forecast.first_crossing, above=3),
        "`barriers`": partial(forecast.barriers, **barriers),
        "`barrier_labels`": partial(tc.barrier_labels, series, horizon=12, **barriers),
        "`look_alikes`, drawn": lambda: plt.close(
            tc.plots.look_alikes(tc.methods.look_alikes(forecast)).figure
        ),
    }
    for name, job in jobs.items():
        yield Timing(f"{name}, {len(series):,} rows", timed(job, repeats=2))
