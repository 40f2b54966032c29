"""Out-of-sample errors from the end of a series, and error paths that are as large as those.

The constants are our choices.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Self, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tailcast._support.types import Array
from tailcast.errors import TailcastError, collect_notices
from tailcast.extrapolation.engine.component import Component
from tailcast.extrapolation.models.base import Extrapolator
from tailcast.extrapolation.models.residual import Residual, TrainingSeries

_LONG = 1000  # values: a longer series is fitted once more, a shorter one twice
_MOST_CELLS = 1_000_000  # origins × leads
_LEAST_ORIGINS, _MOST_ORIGINS = 64, 3000
_ORIGINS_PER_HORIZON = 12  # more would only repeat each other

Bounds: TypeAlias = tuple[float, float]

_FEW, _MANY = 10, 40  # independent held-out paths: with few none is replayed, with many only they
_PER_GROUP = 40  # independent paths
_MOST_GROUPS = 9
_PRIOR_PATHS = 2.0  # the autoregression's own error variance counts as this many held-out paths
_EXACT = 1e-40  # of the largest variance: it stands in for none at all
_BATCH_CELLS = 1 << 20
_SKEW = 1.5  # one half's range over the other's, from which a series leans away from 0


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


@dataclass(frozen=True)
class ErrorModel:
    """Draws errors (paths, leads) to add to a forecast.

    Where the held-out stretch spans many horizons, its own error paths are replayed, with their
    skew and their bursts. If their size depends on the forecast's level, as a river's does, they
    come from origins with a like level. Where it spans few, paths come from a sieve bootstrap:
    resampled shocks run through an autoregression. Each lead is scaled to the held-out error.
    """

    held_out: Array  # complete paths
    bias: Array  # their mean; zero if the series has a bound, which a shifted path would miss
    levels: Array  # the mean of each path's forecast
    edges: Array  # between groups of levels
    replayed: float  # the share of the paths
    shocks: Array  # with unit variance
    response: Array  # the autoregression's impulse response ψ
    stretch: Array  # the factor for each lead of a simulated path

    @classmethod
    def of(
        cls, held: HeldOut, forecasts: Array, residual: Residual, bounds: Bounds, steps: int
    ) -> Self:
        """Learn from the ``forecasts`` made at the held-out origins."""
        errors, rows = held.truth - forecasts, held.rows
        model = residual.autoregression
        response = model.impulse_response(steps)
        shocks = residual.shocks(model)
        shocks = (shocks - shocks.mean()) / (shocks.std() or 1)
        unit = np.cumsum(response**2)
        variance = _variance(errors, rows, model.variance * unit, residual.count)

        whole = (np.isnan(errors).mean(axis=1) <= 0.2) & (errors.shape[1] == steps)
        independent = min(rows * whole.mean() / steps, whole.sum()) if whole.any() else 0
        paths = _gapless((errors + _overshoot(held.truth, errors, bounds))[whole])
        levels = forecasts[whole].mean(axis=1)
        unbounded = np.isinf(bounds).all()
        return cls(
            held_out=paths,
            bias=paths.mean(axis=0) if unbounded and len(paths) else np.zeros(paths.shape[1]),
            levels=levels,
            edges=_edges(levels, paths, independent),
            replayed=float(np.clip((independent - _FEW) / (_MANY - _FEW), 0, 1)),
            shocks=shocks,
            response=response,
            stretch=np.sqrt(variance / unit),
        )

    def draw(self, group: int, count: int, rng: np.random.Generator) -> Array:
        """Return ``count`` paths, for a forecast whose level lies in this group of ``edges``."""
        steps = len(self.response)
        replayed = rng.binomial(count, self.replayed)
        paths = np.empty((count, steps))
        if replayed:
            pool = self.held_out[np.searchsorted(self.edges, self.levels) == group]
            # The bias of an earlier fit tells how large this one's may be, but not its sign.
            bias = self.bias * rng.choice([0, 2], (replayed, 1))
            paths[:replayed] = pool[np.resize(rng.permutation(len(pool)), replayed)] - bias
        size = 1 << int(2 * steps - 1).bit_length()
        gain = np.fft.rfft(self.response, size)
        batch = max(_BATCH_CELLS // size, 1)
        for start in range(replayed, count, batch):
            shocks = rng.choice(self.shocks, (min(batch, count - start), steps))
            runs = np.fft.irfft(np.fft.rfft(shocks, size) * gain, size)
            paths[start : start + batch] = runs[:, :steps] * self.stretch
        if 0 < replayed < count:
            rng.shuffle(paths)
        return paths


def sign_bounds(values: Array) -> Bounds:
    """Return 0 as a bound if the series keeps to one side of it, and leans away from it.

    Wave heights and flows do: their lower half is squeezed against 0, and their upper one is not.
    """
    low, fifth, median, upper_fifth, high = np.nanquantile(values, [0, 0.05, 0.5, 0.95, 1])
    below, above = median - fifth, upper_fifth - median
    return (
        0.0 if low >= 0 and above > _SKEW * below else -math.inf,
        0.0 if high <= 0 and below > _SKEW * above else math.inf,
    )


def _overshoot(truth: Array, errors: Array, bounds: Bounds) -> Array:
    """Return a push beyond the bound for each value on one, so that a replay lands on it again."""
    outwards = np.select([truth == bounds[1], truth == bounds[0]], [1.0, -1.0])
    if not outwards.any():
        return outwards
    return 0.2 * outwards * math.sqrt(np.nanmean(errors**2))


def _variance(errors: Array, rows: int, modelled: Array, count: int) -> Array:
    """Return each lead's error variance: the held-out one, and more where few errors back it.

    At lead h, ``s²`` is the mean square of the held-out ``errors``. Their windows overlap, so they
    are worth about ``n = rows / h`` independent ones, less those in gaps. ``m`` is the
    autoregression's ``σ² Σ ψ²`` (Box and Jenkins 1976, chapter 5), times ``1 + h / count`` for the
    error of a fitted drift (Hyndman and Athanasopoulos 2021, 5.5). With ``w = 2 / (2 + n)``,

        v = (1 − w) s² + w e         e: the greatest mean of s² over the leads 3k/4 to k, for k ≤ h
        v ← v max(m / v, 1)^w        shrinkage towards the model, upwards only
        v ← v (1 + w / 2)            that is 1 + 1 / (2 + n): an estimated variance covers less

    The three steps are our own rule, not a published one. Beyond the last lead H that could be
    measured, v grows as m does, but no slower than it did from H/2 to H (up to linearly), and no
    faster than h³.
    """
    leads = np.arange(1, len(modelled) + 1)
    modelled = modelled * (1 + leads / count)
    known = np.count_nonzero(~np.isnan(errors), axis=0)
    if not known.any():
        return modelled
    last = np.flatnonzero(known >= known.max() / 3)[-1] + 1
    measured = np.nansum(errors[:, :last] ** 2, axis=0) / np.maximum(known[:last], 1)
    floor = _EXACT * max(measured.max(), modelled[0]) + 1e-300
    measured, modelled = measured + floor, modelled + floor
    independent = known[:last] / len(errors) * rows / leads[:last]
    weight = _PRIOR_PATHS / (_PRIOR_PATHS + independent)
    totals = np.append(0, np.cumsum(measured))
    nearer = 3 * leads[:last] // 4
    envelope = np.maximum.accumulate((totals[1:] - totals[nearer]) / (leads[:last] - nearer))
    variance = measured + weight * (envelope - measured)
    variance *= np.maximum(modelled[:last] / variance, 1) ** weight
    variance *= 1 + weight / _PRIOR_PATHS

    further = leads[last:] / last
    rate = np.clip(math.log2(variance[-1] / variance[(last - 1) // 2]), 0, 1)
    growth = np.clip(modelled[last:] / modelled[last - 1], further**rate, further**3)
    return np.append(variance, variance[-1] * growth)


def _gapless(paths: Array) -> Array:
    """Let each missing error repeat the one before it."""
    latest = np.maximum.accumulate(np.arange(paths.shape[1]) * ~np.isnan(paths), axis=1)
    return np.nan_to_num(np.take_along_axis(paths, latest, axis=1))


def _edges(levels: Array, paths: Array, independent: float) -> Array:
    """Split the levels into even groups, if the errors' size has a Spearman z of 3 with them."""
    most = min(int(independent / _PER_GROUP), _MOST_GROUPS)
    if most < 3 or np.ptp(levels) == 0:
        return np.empty(0)
    ranks = [x.argsort().argsort() for x in (levels, np.abs(paths).mean(axis=1))]
    if abs(np.corrcoef(ranks)[0, 1]) * math.sqrt(independent) < 3:
        return np.empty(0)
    for groups in range(most - 1 + most % 2, 1, -2):  # odd, and off the ranks: no level is an edge
        edges = np.quantile(levels, np.linspace(1e-3, 1 - 1e-3, groups + 1)[1:-1])
        sizes = np.bincount(np.searchsorted(edges, levels), minlength=groups)
        if sizes.min() > len(levels) / groups / 2:
            return edges
    return np.empty(0)
