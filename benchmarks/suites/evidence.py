"""Cases that the evidence at hand settles: a spell under way, a run, a flood upstream, a timetable.

Each gives a figure (a chance, unless its name says otherwise) and the range that it must lie in.
The seed draws sizes as well as noise.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import tailcast as tc
from benchmarks.harness import SEED

Figure = tuple[str, float, float, float]  # name, figure, least, most
Random = np.random.Generator


def dated(values: np.ndarray, step: str = "h") -> pd.Series:
    monday = "2024-01-01"
    return pd.Series(values, pd.date_range(monday, periods=len(values), freq=step), name="y")


def red(rng: Random, rows: int, phi: float) -> np.ndarray:
    return lfilter([np.sqrt(1 - phi**2)], [1, -phi], rng.normal(size=rows))


def last(
    data: pd.Series | pd.DataFrame, rows: int | None = None, **options: object
) -> "tc.Forecast":
    """Return the last origin's forecast, by a model of the first so many rows."""
    runs = {key: value for key, value in options.items() if key == "forecasts"}
    return tc.fit(data.iloc[:rows], missing=[], **options).forecast(data, origins="last", **runs)


def spells(rng: Random) -> Iterator[Figure]:
    for earlier in (0, 12):
        rows, new = int(rng.integers(3000, 6000)), int(rng.integers(6, 12))
        x = 100 + 5 * rng.normal(size=rows + new)
        x[rows:] += 400
        for start in np.linspace(50, rows - 150, earlier).astype(int) + rng.integers(
            80, size=earlier
        ):
            x[start : start + 40] += 400
        yield (
            f"a spell is under way, {earlier} seen before",
            last(dated(x, "min"), horizon=30, lasting=15).above(300).iloc[0],
            0.7,
            1,
        )
    x = rng.normal(size=20_000)
    truth = (pd.Series(x).rolling(5).min().rolling(26).max() > 0).mean()
    gappy = dated(np.where(rng.random(len(x)) < 0.15, np.nan, x))
    chance = tc.fit(gappy, horizon=30, lasting=5).forecast(gappy).above(0).mean()
    yield "spells in a record with gaps", chance, truth - 0.06, truth + 0.06


def means(rng: Random) -> Iterator[Figure]:
    for name, back, least, most in (
        ("a spike is about to leave the mean", 24, 0, 0.1),
        ("a spike stays in the mean", 6, 0.97, 1),
    ):
        x = 20 + rng.gamma(4, 2, rng.integers(500, 5000))
        x[-back] = rng.uniform(900, 1500)
        yield name, last(dated(x), horizon=6, rolling=24).above(50).iloc[0], least, most
    x = 20 + rng.gamma(4, 2, 2000)
    x[-12:] += 42  # the mean is near 49, and its oldest terms are the low ones
    yield (
        "the known terms all but cross",
        last(dated(x), 1988, horizon=8, rolling=24).above(53).iloc[0],
        0.7,
        1,
    )


def bounds(rng: Random) -> Iterator[Figure]:
    every = int(rng.integers(60, 120))
    x = np.cumsum(np.arange(15 * every) % every < 10).astype(float)
    yield (
        "a running total is due to rise",
        last(dated(x), horizon=24).above(x[-1] + 0.5).iloc[0],
        0.3,
        1,
    )
    yield (
        "a gauge has risen once",
        last(dated(np.repeat([88.0, 89.0], 25)), horizon=48).above(89.5).iloc[0],
        0.03,
        0.9,
    )
    fall = np.maximum(np.linspace(60, -12, 1440), 0)  # full for a day, then cleared
    x = np.append(fall, np.linspace(60, 1.2, 1176)) + np.append(
        fall > 0, np.ones(1176)
    ) * rng.normal(0, 0.01, 2616)
    yield (
        "a disk that was once full is filling",
        last(dated(np.maximum(x, 0), "5min"), horizon="6h", outcome="min").below(0).iloc[0],
        0.8,
        1,
    )
    x = np.minimum(np.round(88 + 9 * red(rng, 200, 0.3), 1), 100)
    yield (
        "a percentage passes its cap",
        last(dated(x, "D"), horizon=7).above(100.5).iloc[0],
        0,
        0.02,
    )
    x = rng.poisson(0.4, 30).astype(float)
    yield (
        "the 1% quantile of a total of counts",
        last(dated(x, "D"), horizon=7, outcome="sum").quantile(0.01).iloc[0],
        0,
        1,
    )


def staircase(rng: Random) -> Iterator[Figure]:
    x = np.floor(rng.uniform(70, 71) + np.arange(4032) / 288)
    yield (
        "a disk gains one whole percent a day",
        last(dated(x, "5min"), horizon="2D").above(x[-1] + 0.5).iloc[0],
        0.7,
        1,
    )


def timetables(rng: Random) -> Iterator[Figure]:
    weeks = int(rng.integers(3, 7))
    times = dated(np.zeros(96 * (7 * weeks + 5)), "15min").index  # ends on Friday night
    shape = (
        10
        + np.where(times.day_of_week < 5, 60, 20)
        * np.sin(np.pi * (times.hour + times.minute / 60) / 24) ** 2
    )
    x = pd.Series(shape + rng.normal(0, 3, len(times)), times, name="y")
    yield "Saturday reaches a weekday's level", last(x, horizon="24h").above(60).iloc[0], 0, 0.1
    yield "Monday does", last(x.iloc[:-480], horizon="24h").above(60).iloc[0], 0.8, 1
    row = np.arange(96 * 7 + 72)  # ends at 18:00
    x = 70 + 2 * row / 96 + 16 * np.isin(row % 96, range(8, 12)) + rng.normal(0, 0.1, len(row))
    tonight = 70 + 2 * (8 + 11 / 96) + 16
    yield (
        "tonight's job passes on a growing disk",
        last(dated(x, "15min"), horizon="12h").above(tonight - 1).iloc[0],
        0.75,
        1,
    )
    yield (
        "it stays under",
        last(dated(x, "15min"), horizon="12h").above(tonight + 3).iloc[0],
        0,
        0.1,
    )


def storms(rng: Random) -> Iterator[Figure]:
    x = 5 + red(rng, 20_000, 0.95)
    record = x.max()
    x = np.append(x, np.linspace(x[-1], record + 2, 7)[1:])
    limit = last(dated(x), horizon=24).quantile(0.99).iloc[0]
    yield "after a steep rise, the 99% quantile in record highs", limit / record, 1.2, 4
    sea = dated(np.exp(0.4 * red(rng, 12_000, 0.97)))
    peak = 1.6 * sea.max()
    sea.iloc[-24:] += (peak - 1) * np.hanning(24)
    issued = sea.index[:-24:6].append(sea.index[[-25]]).unique()
    runs = pd.DataFrame({"issued": issued.repeat(24)})
    runs["time"] = runs.issued + pd.to_timedelta(1 + runs.index % 24, "h")
    runs["y"] = sea.reindex(runs.time).to_numpy() * rng.lognormal(0, 0.04, len(runs))
    yield (
        "a good run foretells a record",
        last(sea.iloc[:-24], -100, horizon=24, forecasts=runs).above(0.8 * peak).iloc[0],
        0.7,
        1,
    )
    for rows in (700, 12_000):
        upstream = 1 + lfilter([1], [1, -1.7, 0.72], rng.gamma(0.05, 0.4, rows + 14))
        upstream[-14:] += np.linspace(0, 4, 14) * upstream.max()
        river = (
            dated(1.5 * np.roll(upstream, 14) * rng.lognormal(0, 0.02, rows + 14))
            .to_frame()
            .assign(upstream=upstream)[14:]
        )
        forecast = last(river, -14, target="y", horizon=24, covariates=["upstream"])
        yield (
            f"a record flood is upstream, {rows} rows seen",
            forecast.above(2 * river.y.max()).iloc[0],
            0.5,
            1,
        )
    calm = dated(0.5 + 0.01 * red(rng, 600, 0.99), "30min")
    yield "a flood, after twelve calm days", last(calm, horizon=12).above(1.5).iloc[0], 1e-4, 0.02


def columns(rng: Random) -> Iterator[Figure]:
    x = dated(red(rng, 8000, 0.95))
    table = x.to_frame().assign(**{f"idle{k}": red(rng, len(x), 0.98) for k in range(12)})
    event = (x.rolling(24).max().shift(-24) > 1.8)[4000:-24]

    def brier(covariates: list[str]) -> float:
        chance = (
            tc.fit(table[:4000], target="y", horizon=24, covariates=covariates)
            .forecast(table)
            .above(1.8)
        )
        return ((chance[4000:-24] - event) ** 2).mean()

    yield (
        "twelve idle columns, Brier score over that of none",
        brier(list(table.columns[1:])) / brier([]),
        0,
        1.02,
    )


GROUPS = spells, means, bounds, staircase, timetables, storms, columns


def rows() -> Iterator[dict[str, str]]:
    for k, group in enumerate(GROUPS):
        for name, figure, least, most in group(np.random.default_rng([SEED, k])):
            yield {
                "Case": name,
                "Figure": f"{figure:.4f}",
                "Range": f"{least:.3g} to {most:.3g}",
                "Holds": "yes" if least <= figure <= most else "**no**",
            }
