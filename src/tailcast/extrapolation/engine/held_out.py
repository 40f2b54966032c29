"""Forecasts of the end of a series by models that were fitted without it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tailcast._support.types import Array
from tailcast.errors import TailcastError, collect_notices
from tailcast.extrapolation.engine.component import Component
from tailcast.extrapolation.models.base import Extrapolator
from tailcast.extrapolation.models.residual import TrainingSeries

_LONG = 1000  # values: a longer series is fitted once more, a shorter one twice
_MOST_CELLS = 1_000_000  # origins × leads
_LEAST_ORIGINS, _MOST_ORIGINS = 64, 3000
_ORIGINS_PER_HORIZON = 12  # more would only repeat each other


@dataclass(frozen=True)
class HeldOut:
    """``forecasts`` (models, origins, leads) of ``truth`` (origins, leads), NaN where unknown."""

    models: tuple[Extrapolator, ...]
    forecasts: Array
    truth: Array
    rows: int  # observed, and held out


def hold_out(
    models: Sequence[Extrapolator], sample: TrainingSeries, horizon: int, seed: int
) -> HeldOut:
    """Forecast from origins in the last 30% or 40% of the observed values.

    A stretch is left out if no model can be fitted to what precedes it, and a model if it cannot
    be fitted where another can.
    """
    observed = np.flatnonzero(~np.isnan(sample.values))
    shares = (0.7, 1) if len(observed) >= _LONG else (0.6, 0.8, 1)
    cuts = [int(share * len(observed)) - 1 for share in shares]
    held = cuts[-1] - cuts[0]
    steps = min(horizon, observed[-1] - observed[cuts[0]])
    wanted = min(_ORIGINS_PER_HORIZON * held // steps, _MOST_CELLS // steps, _MOST_ORIGINS)
    share = min(max(wanted, _LEAST_ORIGINS, min(400, _MOST_CELLS // steps)) / held, 1)
    futures = sliding_window_view(np.append(sample.values[1:], np.full(steps, np.nan)), steps)

    rng = np.random.default_rng(0)  # even spacing could lock on to a period
    folds: list[dict[int, Array]] = []
    truths, rows = [], 0
    for start, stop in pairwise(cuts):
        count = max(round(share * (stop - start)), 1)
        origins = np.sort(rng.choice(observed[start:stop], count, replace=False))
        past, forecasts = sample.first(observed[start] + 1), {}
        for k, model in enumerate(models):
            with suppress(TailcastError), collect_notices(silent=True):
                fit = Component.fit(model, past, horizon, seed)
                forecasts[k] = fit.follow(fit.start(), sample.values, 0, steps).forecast(origins)
        if forecasts:
            folds.append(forecasts)
            truths.append(futures[origins])
            rows += stop - start
    if not folds:
        return HeldOut(tuple(models[:1]), np.empty((1, 0, steps)), np.empty((0, steps)), 0)
    able = [k for k in folds[0] if all(k in fold for fold in folds)]
    stacked = np.array([np.vstack([fold[k] for fold in folds]) for k in able])
    return HeldOut(tuple(models[k] for k in able), stacked, np.vstack(truths), rows)
