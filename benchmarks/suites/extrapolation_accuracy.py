"""Errors and coverage of the default extension from rolling origins. Nothing here is timed."""

from collections.abc import Iterator

import numpy as np

import tailcast as tc
from benchmarks.harness import SHARED
from benchmarks.suites.extrapolation import HORIZON, SEA_LEVEL, YEAR, statsforecast_models

ROLLING = {"sealevel_hoek_van_holland": 48, "wave_ndbc_a": 24, "river_odet_daily": 10}
ORIGINS, PEER_ORIGINS = 100, 10


def rows() -> Iterator[dict[str, str]]:
    for name, horizon in ROLLING.items():
        series = tc.read(SHARED / f"arena/series/{name}.parquet").iloc[: 2 * YEAR, 0]
        scores = tc.extrapolation.compare(
            series, horizon=horizon, methods="ensemble", origins=ORIGINS
        )
        for method, (rmse, _, coverage) in scores.summary.iterrows():
            yield _row(name, horizon, ORIGINS, method, rmse, coverage)
    yield from _beside_peers()


def _beside_peers() -> Iterator[dict[str, str]]:
    level = tc.read(SEA_LEVEL).iloc[:, 0]
    ends = np.random.default_rng(0).integers(YEAR, len(level) - HORIZON, PEER_ORIGINS)
    pasts = [level.iloc[end - YEAR : end] for end in ends]
    truth = np.array([level.iloc[end : end + HORIZON] for end in ends])
    tables = {"ensemble": [tc.extrapolate(past, horizon=HORIZON).table().T for past in pasts]}
    for name, peer in statsforecast_models().items():
        answers = [peer.forecast(past.to_numpy(float), HORIZON, level=[90]) for past in pasts]
        tables[name] = [[each[key] for key in ("mean", "lo-90", "hi-90")] for each in answers]
    for name, table in tables.items():
        mean, lower, upper = np.array(table).transpose(1, 0, 2)
        rmse, inside = np.sqrt(np.mean((mean - truth) ** 2)), (lower <= truth) & (truth <= upper)
        yield _row(SEA_LEVEL.stem, HORIZON, PEER_ORIGINS, name, rmse, inside.mean())


def _row(
    series: str, horizon: int, origins: int, method: str, rmse: float, coverage: float
) -> dict[str, str]:
    return {
        "Series": f"`{series}`",
        "Steps ahead": str(horizon),
        "Origins": str(origins),
        "Method": method,
        "RMSE": f"{rmse:.3g}",
        "Within the 90% interval": "" if np.isnan(coverage) else f"{coverage:.1%}",
    }
