"""What the network is told of the training record: the whole of a fit."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tailcast._support.types import Array
from tailcast.methods.common.ties import NO_TIES, Ties
from tailcast.methods.pretrained import cycles
from tailcast.methods.pretrained.paths import Path, paths_of
from tailcast.methods.pretrained.window import Window
from tailcast.signal.robust import bulk_range

MOST_ROWS = 6_000  # the latest observed, that are profiled: the longest record in pretraining
LIBRARY = 2_048  # the latest rows, among which analogues are sought
_MOST_MEMORY = 8_192
FARTHEST = 1e30  # standard units
_LONGEST_GAP = 256  # steps: longer gaps are cut to this
_HETEROSCEDASTIC = 0.15  # correlation of roughness and level, past which the warp is bent

_VALUE_SHARES = np.array([0, 0.1, 0.5, 0.9, 0.99, 1])
_OUTCOME_SHARES = np.array([0.1, 0.5, 0.9, 0.99])
_RISE_SHARES = np.array([0.02, 0.2, 0.5, 0.8, 0.95, 0.995])
_BLOCKS, _PEAK_RANKS = 32, [1, 3, 7, 15]
_RANK_SHARES = np.linspace(0, 1, 17)


class Profile(NamedTuple):
    """A record in a few hundred numbers, all in standard units: ``(value - centre) / span``.

    The span is that of the record's bulk. The autoregression and the search for analogues work
    on ``asinh((standard - anchor) / bend) - warped_mean``.
    """

    window: Window
    memory: int  # the rows that a forecast looks back on: the library, and a few cycles
    centre: float
    span: float
    varies: bool
    floor: float  # this and the ceiling are infinite where values do not pile up
    ceiling: float
    usual_step: float
    gain: float  # the usual size of the outcome less the present, in usual steps
    anchor: float
    bend: float
    warped_mean: float
    warped_deviation: float
    periods: Array
    repetition: float  # the correlation of short changes, one found period apart
    paths: tuple[Path, Path]
    ranks: Array  # evenly spaced quantiles
    levels: Array  # values, which the network sees as distances from the present
    changes: Array  # distances
    facts: Array  # pure numbers
    peaks: Array = np.empty(0)  # some of the highest separate values


def profile_of(series: Array, window: Window, step_days: float) -> tuple[Profile, Ties]:
    """Return a series' profile, and its outcomes' ties. ``step_days`` is NaN if unknown."""
    rows, values = _latest(series, max(MOST_ROWS, 10 * window.reach))
    centre, span, varies = _centre_and_span(values)
    ties = _ties(series, window) if varies else NO_TIES
    resolution = np.ptp(ties.values[:2]) / np.ptp(ties.cells[:2]) if len(ties.cells) else 0
    whole = np.clip((values - centre) / span, -FARTHEST, FARTHEST)
    ordered = np.sort(whole)
    low, high = bulk_range(ordered)
    standard = np.clip(whole, low - 1, high + 1)
    steps = np.diff(standard)
    sizes = np.abs(steps)
    deviation = standard.std()

    anchor, bend, coupling = _warp(standard, sizes, low, deviation)
    warped = np.arcsinh((standard - anchor) / bend)
    warped_mean, warped_deviation = warped.mean(), warped.std() + 1e-9
    warped -= warped_mean
    paths = paths_of(rows, warped, window)

    filled = np.interp(np.arange(rows[-1] + 1), rows, standard)
    rehearsed = window.within(len(filled) // 3)
    outcomes = rehearsed.statistics(filled)
    rises = outcomes - filled[: len(outcomes)]
    usual_rise = np.abs(rises).mean() + 0.01 * deviation if varies else 0.1
    usual_step = sizes.mean() + 0.002 * usual_rise if varies else 0.05

    correlations = cycles.autocorrelations(_signals(filled, rises, usual_step))
    periods = cycles.choose_periods(step_days, correlations[1] + correlations[2])
    step_deviation = steps.std() + 1e-9
    roughness = np.sqrt(sizes)
    facts = [
        math.log(min(len(values), MOST_ROWS)) - 6,
        math.log(min(window.horizon, 2_000)) / 2 - 1,
        math.log1p(min(window.lead, 2_000)) / 2,
        window.lead / window.reach,
        math.log(window.reach / rehearsed.reach),
        math.log(min(len(filled) / window.reach, 2_000)) / 2 - 1,
        window.is_mean and window.horizon > 1,
        varies,
        math.isnan(step_days),
        np.clip(np.log(24 * step_days) / 2, -4, 3.3),
        4 * (1 - len(values) / len(filled)),
        correlations[0, 1],
        correlations[0, rehearsed.reach],
        2 * _correlation(steps[1:], steps[:-1]),
        3 * _correlation(roughness[3:], roughness[:-3]),
        3 * coupling,
        coupling > _HETEROSCEDASTIC,
        _correlation(standard, rows.astype(float)),
        2 * _correlation(rises, filled[: len(rises)]),
        2 * _correlation(np.abs(rises), filled[: len(rises)]),
        math.asinh(np.mean(steps * steps * steps) / step_deviation**3),
        2 * math.log(step_deviation / usual_step + 0.1),
        2 * np.count_nonzero(steps > 0) / len(steps) - 1,
        2 * np.count_nonzero(steps == 0) / len(steps),
        2 * np.count_nonzero(whole == ordered[0]) / len(whole),
        2 * np.count_nonzero(whole == ordered[-1]) / len(whole),
        math.log1p(paths[0].weights.shape[1]) / 2,
        math.log(paths[0].errors[0] / warped_deviation + 0.003) / 2,
        np.clip(2 * math.log(paths[1].errors[-1] / paths[0].errors[-1]), -6, 6),
    ]
    levels = np.r_[
        _quantiles(ordered, _VALUE_SHARES),
        _quantiles(np.sort(outcomes), _OUTCOME_SHARES),
        standard.mean(),
        standard[-len(standard) // 4 :].mean(),
    ]
    sizes_of_change = usual_rise, deviation, 5 * usual_step, 10 * resolution / span
    changes = np.append(_quantiles(np.sort(rises), _RISE_SHARES), sizes_of_change)
    longest = max(np.nanmax(periods), window.reach)
    profile = Profile(
        window=window,
        memory=int(np.clip(8 * longest, LIBRARY, _MOST_MEMORY)),
        centre=centre,
        span=span,
        varies=varies,
        floor=(ties.floor - centre) / span,
        ceiling=(ties.ceiling - centre) / span,
        usual_step=usual_step,
        gain=usual_rise / usual_step,
        anchor=anchor,
        bend=bend,
        warped_mean=warped_mean,
        warped_deviation=warped_deviation,
        periods=periods,
        repetition=correlations[1, round(periods[-1])],
        paths=paths,
        ranks=_quantiles(ordered, _RANK_SHARES),
        levels=levels,
        changes=changes,
        facts=np.concatenate([facts, cycles.evidence(periods, correlations, window.reach)]),
        peaks=separate_peaks(whole)[_PEAK_RANKS],
    )
    return profile, ties


def separate_peaks(observed: Array) -> Array:
    """Return the maxima of 32 blocks of a record, highest first: one storm then counts once."""
    starts = np.arange(_BLOCKS) * len(observed) // _BLOCKS
    return np.sort(np.maximum.reduceat(observed, starts))[::-1]


def _ties(series: Array, window: Window) -> Ties:
    """Return the lattice and bounds of the outcome. A mean's lattice is finer than the values'."""
    ties = Ties.of(series)
    return replace(ties, cells=ties.cells * (window.horizon if window.is_mean else window.rolling))


def _latest(series: Array, most: int) -> tuple[Array, Array]:
    """Return the rows, counted from 0, and the values of the latest observations."""
    observed = np.flatnonzero(~np.isnan(series))[-most:]
    apart = np.minimum(np.diff(observed, prepend=observed[0]), _LONGEST_GAP)
    return np.cumsum(apart), series[observed]


def _centre_and_span(values: Array) -> tuple[float, float, bool]:
    """Return the median, the span of the bulk, and whether there is one."""
    ordered = np.sort(values)
    centre = float(ordered[len(ordered) // 2])
    low, high = bulk_range(ordered)
    if low == high:
        return centre, 1e-9 * max(abs(centre), 1), False
    return centre, high - low, True


def _warp(standard: Array, sizes: Array, low: float, deviation: float) -> tuple[float, ...]:
    """Return the warp's anchor and bend, and how closely the steps' sizes follow the level.

    Where they do, the warp is nearly a logarithm; elsewhere nearly a line.
    """
    bend = (0.1 * deviation - low) / 2 + 1e-9
    bent = np.arcsinh((standard - low) / bend)
    coupling = _correlation(np.sqrt(sizes), bent[1:] + bent[:-1])
    return (low, bend, coupling) if coupling > _HETEROSCEDASTIC else (0.0, 10.0, coupling)


def _signals(filled: Array, rises: Array, usual_step: float) -> Array:
    """Return what may repeat: values, short changes (plain and softened), and rises."""
    signals = np.zeros((4, len(filled)))
    signals[0] = filled
    signals[1, 2:] = filled[2:] - filled[:-2]
    signals[2] = np.tanh(signals[1] / (3 * usual_step))
    signals[3, : len(rises)] = rises - rises.mean()
    return signals


def _quantiles(ordered: Array, shares: Array) -> Array:
    return ordered[(shares * (len(ordered) - 1)).round().astype(int)]


def _correlation(first: Array, second: Array) -> float:
    """Return Pearson's correlation, or 0 where one side does not vary."""
    first, second = first - first.sum() / len(first), second - second.sum() / len(second)
    return float(first @ second / math.sqrt((first @ first) * (second @ second) + 1e-18))
