"""Letting a local-global model run on its own output."""

from typing import Any, Unpack

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast.errors import TailcastError, notify
from tailcast.extrapolation.climate import Climate, normal_scores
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
    if climate := Climate.of(residual.values, sample.seasons):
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
    if (wild := track.diverged(windows, paths)).any():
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
