"""Stochastic simulation: a local-global model that runs on its own output.

A state of a few recent values does not know the season, so a long run would forget it. A seasonal
series is therefore run as normal scores, which have no season in their mean, spread or tails.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self, Unpack

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import fdtrc, ndtri

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast.errors import TailcastError, notify
from tailcast.extrapolation.engine.component import DIVERGED, Component
from tailcast.extrapolation.engine.fitting import check_sample
from tailcast.extrapolation.extrapolate import check_paths, observed_rows
from tailcast.extrapolation.models.local_global import LocalGlobalMap, LocalGlobalModel
from tailcast.extrapolation.models.residual import TrainingSeries
from tailcast.series.record import prepare
from tailcast.signal.limits import floor_and_ceiling
from tailcast.signal.robust import thinned
from tailcast.signal.sampled import ReadOptions

_TRIAL_RUNS, _TRIAL_STEPS = 200, 1000

_MOST_PARTS = 36
_PARTS_PER_CYCLE = 4  # of the record: more would replay the dates of single storms
_LEAST_CYCLES, _LEAST_STEPS = 2, 4
_LEAST_VALUES = 10  # in each part
_SIGNIFICANCE = 0.01  # of a series with no cycle seeming to have one
_BEYOND = 10.0  # normal deviates, over which each tail is continued


def free_run(
    data: Any,
    *,
    horizon: int | str,
    runs: int = 1,
    noise: bool = True,
    method: LocalGlobalModel | None = None,
    seed: int = 0,
    **reading: Unpack[ReadOptions],
) -> pd.DataFrame:
    """Return series that a local-global model generates after the end of the data, one a column.

    Each forecast is fed back. With ``noise``, an error of one step made at a like level is added;
    analogues alone are instead drawn from the nearest eight. A long run is no forecast: judge it
    by its distribution and its spectrum. A run that strays 10 standard deviations is made again
    by the analogues alone, with a notice.

    Where a dated series has a yearly, weekly or daily cycle, the model runs on each value's rank in
    its own part of the longest one. So each season keeps its distribution, storms included. A
    series that was never negative stays so, and a floor or a ceiling is kept.

    ``method`` is a ``tc.methods.LocalGlobal``. The other arguments are those of ``tc.extrapolate``.
    """
    model, seed = method or LocalGlobalModel(), checks.count("seed", seed, least=0)
    if not isinstance(model, LocalGlobalModel):
        raise TailcastError(
            f"method is {method!r}, but free runs take tc.methods.LocalGlobal(...). "
            "For other models, use tc.extrapolate(...).simulate(n)."
        )
    record = prepare(data, **reading)
    rows, steps = observed_rows(record.grid.target), record.schema.axis.steps(horizon)
    sample = TrainingSeries.of(record.grid[rows])
    check_sample(sample.values, steps)
    runs = check_paths("runs", runs, steps)
    rng = np.random.default_rng(seed) if noise else None

    residual = model.residual(sample)
    first = len(sample.values)
    climate = SeasonalQuantiles.of(residual.values, sample.seasons)
    if climate:
        scores = TrainingSeries(climate.scores(residual.values))
        paths = climate.values(_score_runs(model, scores, runs, steps, seed, rng), first)
    else:
        paths = _plain_runs(model, sample, runs, steps, seed, rng)
    paths += residual.harmonics.values(first, first + steps)
    floor, ceiling = floor_and_ceiling(sample.values)
    if np.nanmin(sample.values) >= 0:
        floor = max(floor, 0.0)
    times = record.times(rows.stop + np.arange(steps))
    return pd.DataFrame(paths.clip(floor, ceiling).T, times, copy=False)


def _plain_runs(
    model: LocalGlobalModel,
    sample: TrainingSeries,
    runs: int,
    steps: int,
    seed: int,
    rng: np.random.Generator | None,
) -> Array:
    """Return runs of what the trend and harmonics leave."""
    fitted = Component.fit(model, sample, steps, seed)
    dynamics = fitted.dynamics
    assert isinstance(dynamics, LocalGlobalMap)
    track = fitted.follow(fitted.start(), sample.values, 0, steps)
    windows = track.windows(np.full(runs, len(sample.values) - 1), dynamics)
    with np.errstate(over="ignore", invalid="ignore"):
        paths = dynamics.run(windows, steps, rng)
    wild = track.diverged(windows, paths)
    if wild.any():
        notify(
            f"{wild.sum():,} of {runs:,} runs diverged beyond {DIVERGED} standard deviations, and "
            "were made again by the analogues alone."
        )
        paths[wild] = dynamics.analogues_alone().run(windows[wild], steps, rng)
    return paths


def _score_runs(
    model: LocalGlobalModel,
    scores: TrainingSeries,
    runs: int,
    steps: int,
    seed: int,
    rng: np.random.Generator | None,
) -> Array:
    """Return runs of normal scores.

    A model of single steps gets the far tails only roughly right. So noisy runs are made normal
    again, by their ranks among themselves and trial runs from all over the record.
    """
    residual = scores.split(0, ())
    dynamics = model.learn(residual, steps, seed)
    windows = sliding_window_view(residual.filled, dynamics.memory)
    paths = dynamics.run(windows[[-1] * runs], steps, rng, confined=True)
    if rng is None:
        return paths + np.nanmean(scores.values)
    trials = dynamics.run(thinned(windows, _TRIAL_RUNS), _TRIAL_STEPS, rng, confined=True)
    return normal_scores(paths, np.sort(np.append(paths, trials)))


@dataclass(frozen=True)
class SeasonalQuantiles:
    """A normal quantile transform by season: the sorted values in each part of a ``period``."""

    period: float
    parts: list[Array]

    @classmethod
    def of(cls, values: Array, seasons: tuple[float, ...]) -> Self | None:
        """Return the quantiles over the longest of the seasons that the values follow, if any."""
        rows = np.flatnonzero(~np.isnan(values))
        for period in sorted(seasons, reverse=True):
            cycles = round(len(values) / period, 1)
            if period < _LEAST_STEPS or cycles < _LEAST_CYCLES:
                continue
            count = min(_MOST_PARTS, round(period), int(_PARTS_PER_CYCLE * cycles))
            part = np.rint(rows * count / period) % count
            parts = [np.sort(values[rows[part == k]]) for k in range(count)]
            if min(map(len, parts)) >= _LEAST_VALUES and _is_seasonal(values[rows], rows / period):
                return cls(period, parts)
        return None

    def scores(self, values: Array) -> Array:
        """Return the normal score of each value's rank in its season."""
        scores = np.zeros(len(values))
        for ranked, weights in zip(self.parts, self._weights(0, len(values)), strict=True):
            rows = np.flatnonzero(weights)
            scores[rows] += weights[rows] * normal_scores(values[rows], ranked)
        return np.where(np.isnan(values), np.nan, scores)

    def values(self, scores: Array, first: int) -> Array:
        """Turn runs of scores, which start at row ``first``, back into values."""
        values = np.zeros(scores.shape)
        for ranked, weights in zip(self.parts, self._weights(first, scores.shape[1]), strict=True):
            rows = np.flatnonzero(weights)
            values[:, rows] += weights[rows] * np.interp(scores[:, rows], *_quantiles(ranked))
        return values

    def _weights(self, first: int, steps: int) -> Iterator[Array]:
        """Share each row between the two nearest parts, so that no season starts with a jump."""
        count = len(self.parts)
        places = np.arange(first, first + steps) * count / self.period
        for part in range(count):
            apart = (places - part + count / 2) % count - count / 2
            yield np.maximum(1 - np.abs(apart), 0)


def normal_scores(values: Array, ranked: Array) -> Array:
    """Return ``Φ⁻¹(rank / (n + 1))`` of each value among n sorted ones. Ties take their midrank."""
    below, reached = (ranked.searchsorted(values, side) for side in ("left", "right"))
    return ndtri((below + reached + 1) / (2 * len(ranked) + 2))


def _quantiles(ranked: Array) -> tuple[Array, Array]:
    """Return scores and their values. Each tail goes on as it did over its last deviate."""
    scores = ndtri((np.arange(len(ranked)) + 0.5) / len(ranked))
    ends = ranked[[0, -1]]
    low, high = ends + _BEYOND * (ends - np.interp(scores[[0, -1]] + [1, -1], scores, ranked))
    return np.r_[scores[0] - _BEYOND, scores, scores[-1] + _BEYOND], np.r_[low, ranked, high]


def _is_seasonal(values: Array, phases: Array) -> bool:
    """Return whether mean ranks, twelve to a cycle, follow its first two harmonics: an F test."""
    cells = pd.DataFrame({"rank": pd.Series(values).rank(), "angle": 2 * np.pi * phases})
    ranks, angles = cells.groupby(np.floor(12 * phases)).mean().to_numpy().T
    turns = np.outer(angles, [1, 2])
    waves = np.column_stack([np.ones(len(ranks)), np.cos(turns), np.sin(turns)])
    fitted = waves @ np.linalg.lstsq(waves, ranks)[0]
    freedom = len(ranks) - waves.shape[1]
    ratio = (np.var(fitted) / 4) / (np.var(ranks - fitted) / freedom + 1e-12)
    return bool(fdtrc(4, freedom, ratio) < _SIGNIFICANCE)
