"""Replay many real series as they would have been met, and see whether the chances come true.

Up to 24 series of each fleet are taken alone. A model is fitted on the first 300 rows, and again
five times on all rows so far, up to 6,000. Nobody chose these series for being well behaved: they
hold floods, outages and spikes.
"""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd

import tailcast as tc
from benchmarks.arena import WORST_SKILL, skills, window_max
from benchmarks.harness import SHARED

FIRST, MOST_ROWS, FITS, MOST_SERIES = 300, 6000, 6, 24
LEVELS, QUANTILE, SHRINK = (0.9, 0.99), 0.99, 0.002


def fleets() -> Iterator[tuple[str, pd.DataFrame, int, bool]]:
    """Yield each fleet's name, table and horizon, and whether its series are related."""
    folder = SHARED / "arena/fleets"
    for name, horizon, related in pd.read_csv(folder / "fleets.csv").itertuples(index=False):
        yield name, pd.read_parquet(folder / f"{name}.parquet"), horizon, related


def members(table: pd.DataFrame) -> Iterator[pd.Series]:
    for k in np.unique(np.linspace(0, table.shape[1] - 1, MOST_SERIES).astype(int)):
        series = table.iloc[:, k]
        series = series[series.first_valid_index() : series.last_valid_index()].iloc[:MOST_ROWS]
        if series.nunique() > 1:
            yield series


def replay(series: pd.Series, horizon: int) -> pd.DataFrame:
    """Return one row an origin and level: the chance, the 99% ``limit``, and a ``plain`` one."""
    x, outcome = series.to_numpy(), window_max(series, horizon)
    levels = list(np.nanquantile(outcome, LEVELS))
    cuts = np.geomspace(FIRST, len(x), FITS + 1).astype(int)
    parts = []
    for cut, end in pairwise(cuts):
        changes = (outcome - x)[: cut - horizon]
        if np.isfinite(changes).sum() < 100:
            continue
        model = tc.fit(series.iloc[:cut], horizon=horizon, missing=[])
        forecast = model.forecast(series.iloc[:end], origins=series.index[cut:end])
        part = pd.DataFrame({"now": x[cut:end], "outcome": outcome[cut:end]})
        part["limit"] = forecast.quantile(QUANTILE).to_numpy()
        part["plain"] = part.now + np.nanquantile(changes, QUANTILE)
        for share, level in zip(LEVELS, levels, strict=True):
            said = forecast.above(level).to_numpy()
            parts.append(part.assign(share=share, level=level, said=said))
    table = pd.concat(parts).dropna(subset=["now", "outcome"])
    far = np.nanmax(x) + 3 * (np.nanmax(x) - np.nanmin(x))
    return table.assign(came=table.outcome > table.level, wild=table.limit > far)


@cache
def replays() -> dict[str, list[pd.DataFrame]]:
    return {
        name: [replay(series, horizon) for series in members(table)]
        for name, table, horizon, _ in fleets()
    }


def scores(table: pd.DataFrame) -> dict[str, float]:
    def pinball(limit: pd.Series) -> float:
        excess = table.outcome - limit
        return np.mean(np.maximum(QUANTILE * excess, (QUANTILE - 1) * excess))

    logs = [
        max(skills(own.said, own.came, own.came.mean(), SHRINK)["log_skill"], WORST_SKILL)
        for _, own in table.groupby("share")
        if own.came.nunique() == 2
    ]
    return {
        "log": np.mean(logs) if logs else np.nan,
        "pinball": max(1 - pinball(table.limit) / pinball(table.plain), -1),
        "passed": np.mean(table.outcome > table.limit),
        "wild": 1e4 * table.wild.mean(),
    }


def rows() -> Iterator[dict[str, str]]:
    means = {name: pd.DataFrame(map(scores, own)).mean() for name, own in replays().items()}
    table = pd.DataFrame({f"`{name}`": mean for name, mean in means.items()}).T
    table.loc["**All**"] = table.mean()
    for name, row in table.iterrows():
        yield {
            "Fleet": name,
            "Log skill": f"{row.log:.3f}",
            "Pinball skill": f"{row.pinball:.3f}",
            "Passed the 99% limit": f"{row.passed:.1%}",
            "Wild, in 10,000": f"{row.wild:.1f}",
        }
