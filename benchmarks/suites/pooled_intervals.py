"""A network's intervals and verdicts, in simulations of 30 series that share their storms."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import ndtr

from benchmarks.harness import SEED
from tailcast.scores.cases import Cases
from tailcast.scores.pooled import PooledCases
from tailcast.scores.skill import Scores, score

SERIES, RUNS, HORIZON, LEVEL = 30, 500, 6, 2.0
MEMORY = 0.9  # the correlation of neighbouring steps
CARRIED = MEMORY**HORIZON
USUAL = ndtr(-LEVEL)


def rows() -> Iterator[dict[str, str]]:
    rng = np.random.default_rng(SEED)
    # A calibrated chance p has the Brier score E[p (1 - p)], here over a normal present value.
    nodes, weights = np.polynomial.hermite_e.hermegauss(60)
    brier = np.average(true_chance(nodes) * (1 - true_chance(nodes)), weights=weights)
    truths = {"brier": brier, "brier_skill": 1 - brier / (USUAL * (1 - USUAL))}
    for shared, steps in ((0.5, 2000), (0.9, 2000), (0.9, 5000)):
        found = pd.DataFrame([forecastable(rng, shared, steps) for _ in range(RUNS)]).dropna()
        answers = [unforecastable(rng, shared, steps).verdict.answer for _ in range(RUNS)]
        row = {"Shared variance": f"{shared:.0%}", "Steps": f"{steps:,}"}
        row["Episodes"] = f"{found.episodes.median():.0f}"
        for name, truth in truths.items():
            covers = (found[f"{name}_lower"] <= truth) & (truth <= found[f"{name}_upper"])
            row[f"`{name}` covered"] = f"{covers.mean():.1%}"
        yield row | {'"Yes" with no skill': f"{answers.count('Yes') / RUNS:.1%}"}


def network(rng: np.random.Generator, shared: float, steps: int) -> np.ndarray:
    """Return standard normal AR(1) series, a row each, that share a part of their variance."""
    shape = SERIES, steps + HORIZON + 100
    noise = shared**0.5 * rng.normal(size=shape[1]) + (1 - shared) ** 0.5 * rng.normal(size=shape)
    return lfilter([(1 - MEMORY**2) ** 0.5], [1, -MEMORY], noise)[:, 100:]


def true_chance(present: np.ndarray) -> np.ndarray:
    return ndtr((CARRIED * present - LEVEL) / (1 - CARRIED**2) ** 0.5)


def forecastable(rng: np.random.Generator, shared: float, steps: int) -> Scores:
    values = network(rng, shared, steps)
    return pooled(true_chance(values[:, :steps]), values[:, HORIZON:] > LEVEL, USUAL)


def unforecastable(rng: np.random.Generator, shared: float, steps: int) -> Scores:
    """The chances wander about the true base rate, and are set against one that was learnt."""
    past, values, idle = (network(rng, shared, steps)[:, :steps] for _ in range(3))
    return pooled(USUAL * np.exp(idle / 20), values > LEVEL, np.mean(past > LEVEL))


def pooled(chances: np.ndarray, events: np.ndarray, usual: float) -> Scores:
    times = np.arange(events.shape[1])
    own = [(Cases(*pair, times, HORIZON), times, 1) for pair in zip(chances, events, strict=True)]
    return score(PooledCases.of(own), np.full(events.size, usual))
