"""Made-up series whose right answers are known, at the places where forecasters break.

Each case fits the default method and returns figures with the range that each must fall in.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import signal, stats

import tailcast as tc
from benchmarks.arena import brier_skill, window_max
from benchmarks.harness import SEED

Rng = np.random.Generator


class Figure(NamedTuple):
    name: str
    value: float
    low: float = -np.inf
    high: float = np.inf

    @property
    def holds(self) -> bool:
        return bool(self.low <= self.value <= self.high)


def _ar(rng: Rng, n: int, a: float) -> np.ndarray:
    return signal.lfilter([1], [1, -a], rng.normal(size=n))


def _forecast(y: np.ndarray, cut: int, horizon: int = 1) -> tc.Forecast:
    data = pd.DataFrame({"y": y})
    return tc.fit(data.iloc[:cut], target="y", horizon=horizon).forecast(data)


def _above(forecast: tc.Forecast, level: float | np.ndarray) -> np.ndarray:
    return forecast.above(level if np.isscalar(level) else pd.Series(level)).to_numpy()


def far_tails(rng: Rng) -> list[Figure]:
    """Ask for the level whose true chance is 1 in 1,000 or 10,000: forecast over truth."""
    n, cut = 24_000, 20_000
    x = _ar(rng, n, 0.9)
    shocks = rng.standard_t(4, n) / np.sqrt(2)
    returns, variance = np.zeros(n), np.ones(n + 1)
    for t in range(n):
        returns[t] = np.sqrt(variance[t]) * shocks[t]
        variance[t + 1] = 0.05 + 0.08 * returns[t] ** 2 + 0.87 * variance[t]
    ones = np.ones(n)
    series = {
        "normal": (x, lambda p: 0.9 * x + stats.norm.isf(p)),
        "lognormal": (np.exp(x / 3), lambda p: np.exp((0.9 * x + stats.norm.isf(p)) / 3)),
        "garch": (returns, lambda p: np.sqrt(variance[1:] / 2) * stats.t.isf(p, 4)),
        "pareto": (rng.pareto(3, n), lambda p: ones * stats.lomax.isf(p, 3)),
    }
    figures = []
    for name, (y, level) in series.items():
        forecast = _forecast(y, cut)
        for chance, slack in ((1e-3, 2.0), (1e-4, 4.0)):
            ratio = np.median(_above(forecast, level(chance))[cut:]) / chance
            figures.append(Figure(f"{name} at {chance:g}", ratio, 1 / slack, slack))
    bounded = np.median(_above(_forecast(rng.random(n), cut), 0.999)[cut:]) / 1e-3
    return [*figures, Figure("uniform at 0.001", bounded, 0.25, 4)]


def short_records(rng: Rng) -> list[Figure]:
    """Mean Brier skill over ten short records: no harm on noise, most of the gain on a signal."""
    figures = []
    for a, cut, floor in ((0, 100, -0.04), (0, 1000, -0.01), (0.9, 100, 0.3), (0.9, 1000, 0.45)):
        skills = []
        for _ in range(10):
            y = _ar(rng, cut + 3000, a)
            level = stats.norm.isf(0.1) / np.sqrt(1 - a * a)
            p = _above(_forecast(y, cut), level)
            skills.append(brier_skill(p[cut:-1], y[cut + 1 :] > level, 0.1))
        figures.append(Figure(f"AR({a}), {cut} rows", np.mean(skills), floor))
    return figures


def ties(rng: Rng) -> list[Figure]:
    """Mean forecast minus the observed frequency, at and beside values that repeat."""
    n, cut = 20_000, 10_000
    x = _ar(rng, n, 0.7)
    series = {
        "rain": (np.maximum(x - 1, 0) ** 2, (-0.01, 0, 0.01)),
        "counts": (rng.poisson(np.exp(x / 3)).astype(float), (0, 1, 1.5, 1.99, 2)),
        "ceiling": (np.minimum(90 + 8 * x, 100), (99.9, 100.1)),
    }
    figures = []
    for name, (y, levels) in series.items():
        forecast = _forecast(y, cut)
        for level in levels:
            gap = _above(forecast, level)[cut:-1].mean() - np.mean(y[cut + 1 :] > level)
            figures.append(Figure(f"{name} above {level:g}", gap, -0.02, 0.02))
    return figures


def new_ground(rng: Rng) -> list[Figure]:
    """Series that leave the training range. The true chance is 0.1 everywhere: mean error."""
    n, cut = 15_000, 5_000
    walk = np.cumsum(rng.normal(0.03, 1, n))
    x = _ar(rng, n, 0.8)
    trend = np.arange(n + 1) / 300
    step = stats.norm.isf(0.1)
    series = {
        "walk": (walk, walk + 0.03 + step),
        "price": (100 * np.exp(walk / 100), 100 * np.exp((walk + 0.03 + step) / 100)),
        "trend": (x + trend[:-1], 0.8 * x + trend[1:] + step),
    }
    return [
        Figure(name, np.abs(_above(_forecast(y, cut), level)[cut:] - 0.1).mean(), high=0.04)
        for name, (y, level) in series.items()
    ]


def faulty_sensors(rng: Rng) -> list[Figure]:
    """Brier skill lost to a dead covariate, and to one wild value in training."""
    n, cut, horizon = 20_000, 12_000, 3
    driver = _ar(rng, n, 0.9)
    y = signal.lfilter([0, 0.3], [1, -0.7], driver) + _ar(rng, n, 0.5) / 2
    data = pd.DataFrame({"y": y, "driver": driver})
    level = np.quantile(y, 0.95)
    event = (window_max(y, horizon) > level)[cut:-horizon]

    def skill(training: pd.DataFrame, later: pd.DataFrame, covariates: list[str]) -> float:
        model = tc.fit(training.iloc[:cut], target="y", horizon=horizon, covariates=covariates)
        return brier_skill(_above(model.forecast(later), level)[cut:-horizon], event, event.mean())

    dead, spiked = data.copy(), data.copy()
    dead.loc[cut:, "driver"] = np.nan
    spiked.loc[cut // 2, "y"] = 9999.0
    alone = skill(data, data, [])
    return [
        Figure("dead covariate", alone - skill(data, dead, ["driver"]), high=0.04),
        Figure("wild value", alone - skill(spiked, data, []), high=0.02),
    ]


def long_windows(rng: Rng) -> list[Figure]:
    """A window far longer than the series' memory leaves nothing to learn: mean Brier skill."""
    cut, horizon = 20_000, 500
    skills = []
    for _ in range(4):
        y = _ar(rng, 120_000, 0.5)
        outcome = window_max(y, horizon)[cut:-horizon]
        level = float(np.quantile(outcome, 0.8))
        p = _above(_forecast(y, cut, horizon), level)[cut:-horizon]
        skills.append(brier_skill(p, outcome > level, 0.2))
    return [Figure("40 windows of training", np.mean(skills), -0.08)]


def rows() -> Iterator[dict[str, str]]:
    for case in (far_tails, short_records, ties, new_ground, faulty_sensors, long_windows):
        for figure in case(np.random.default_rng(SEED)):
            yield {
                "Case": f"{case.__name__.replace('_', ' ')}: {figure.name}",
                "Figure": f"{figure.value:.3g}",
                "Range": f"{figure.low:g} to {figure.high:g}",
                "Holds": "yes" if figure.holds else "**no**",
            }
