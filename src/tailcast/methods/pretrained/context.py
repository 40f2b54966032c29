"""What is remembered from row to row: the latest values, and running summaries of them all."""

import math
from typing import NamedTuple

import numpy as np

from tailcast._support.jit import inner_jit, jit
from tailcast._support.types import Array, Mask
from tailcast.methods.pretrained.profile import FARTHEST, Profile

MEAN_LIVES = (2, 6, 18, 54, 200, 800)  # half-lives, in steps
ROUGHNESS_LIVES = (2, 8, 32, 128, 512)
PEAK_LIVES = (1, 3, 10)  # in reaches
TROUGH_LIVES = (1, 10)

# Where each summary stands among the filters. Those before ROUGHNESS are values of the series.
MEANS = 0
PEAKS = MEANS + len(MEAN_LIVES)
TROUGHS = PEAKS + len(PEAK_LIVES)
LOWEST = TROUGHS + len(TROUGH_LIVES)
HIGHEST, BEFORE_JUMP, ROUGHNESS = range(LOWEST + 1, LOWEST + 4)
JUMP = ROUGHNESS + len(ROUGHNESS_LIVES)  # the largest recent step, faded
ROWS, SINCE_JUMP, SINCE_MOVE, SINCE_MEDIAN, LAST_GAP = range(JUMP + 1, JUMP + 6)
MISSING, SCALE, PRESENT, BREACH, _HELD, _GAP, FILTERS = range(LAST_GAP + 1, LAST_GAP + 8)
# SCALE is 0 until a constant series moves. BREACH is 0 until a value passes the floor or the
# ceiling, and then counts the steps from 1.

_BRIEF = 16  # steps of a gap that are interpolated
_WILDEST = 20  # spans of the record: a longer step is taken in stages, so a glitch soon fades
_FADE = 0.5 ** (1 / 200)


class Recall(NamedTuple):
    """The state between rows."""

    filters: Array
    line: Array  # the latest standard values, and under them the same warped; NaN if unknown


class Context(NamedTuple):
    """What is known at some origins."""

    filters: Array  # one row an origin
    line: Array
    trailing: Array  # the line's standard values as the window's rule sees them
    places: Array  # of the origins, in the line

    def at(self, origins: slice) -> "Context":
        return self._replace(filters=self.filters[origins], places=self.places[origins])


def rates_of(reach: int) -> Array:
    """Return the share of each new value in each exponential filter, in the filters' order."""
    lives = np.ones(JUMP)
    lives[MEANS:PEAKS] = MEAN_LIVES
    lives[PEAKS:LOWEST] = np.multiply(PEAK_LIVES + TROUGH_LIVES, reach)
    lives[ROUGHNESS:] = ROUGHNESS_LIVES
    return 1 - 0.5 ** (1 / lives)


def start(profile: Profile) -> Recall:
    """Return the memory before any row."""
    filters = np.zeros(FILTERS)
    filters[SCALE] = profile.varies
    filters[ROUGHNESS:JUMP] = profile.usual_step * profile.varies
    return Recall(filters, np.full((2, profile.memory), np.nan))


def follow(
    profile: Profile, rates: Array, memory: Recall, series: Array, wanted: Mask
) -> tuple[Recall, Context]:
    """Take in the next rows of the oriented series."""
    filters, line, known, places = _follow(profile, rates, *memory, series, wanted)
    context = Context(known, line, profile.window.trailing(line[0]), places)
    return Recall(filters, line[:, len(series) :].copy()), context


@jit
def _follow(
    profile: Profile, rates: Array, before: Array, latest: Array, series: Array, wanted: Mask
) -> tuple[Array, Array, Array, Array]:
    kept, origins = latest.shape[1], 0
    for i in range(len(wanted)):
        origins += wanted[i]
    filters, line = np.empty(FILTERS), np.empty((2, kept + len(series)))
    known, places = np.empty((origins, FILTERS)), np.empty(origins)
    for k in range(FILTERS):
        filters[k] = before[k]
    for k in range(kept):
        line[0, k], line[1, k] = latest[0, k], latest[1, k]

    origin = 0
    for i in range(len(series)):
        t = kept + i
        value = (series[i] - profile.centre) / profile.span
        line[0, t] = line[1, t] = np.nan
        filters[MISSING] += 0.02 * ((value != value) - filters[MISSING])
        if value != value:
            filters[_GAP] += 1
            continue
        gap, previous = int(filters[_GAP]), filters[_HELD]
        bridged = gap if gap <= _BRIEF and filters[ROWS] else 0
        _update(filters, rates, min(max(value, -FARTHEST), FARTHEST), profile.usual_step)
        if not profile.floor <= value <= profile.ceiling:
            filters[BREACH] = 1
        elif filters[BREACH]:
            filters[BREACH] += gap + 1
        for k in range(bridged + 1):
            filled = filters[_HELD] + (previous - filters[_HELD]) * k / (bridged + 1)
            line[0, t - k] = filled
            line[1, t - k] = asinh((filled - profile.anchor) / profile.bend) - profile.warped_mean
        if wanted[i]:
            for k in range(FILTERS):
                known[origin, k] = filters[k]
            places[origin] = t
            origin += 1
    return filters, line, known, places


@inner_jit
def _update(filters: Array, rates: Array, value: float, usual_step: float) -> None:
    """Move the filters on by an observed value, and by the gap before it."""
    if not filters[SCALE] and value:  # a constant record moves at last, which gives it a scale
        filters[SCALE] = abs(value)
        for k in range(ROUGHNESS, JUMP):
            filters[k] = usual_step * abs(value)
    if not filters[ROWS]:
        filters[_HELD], filters[_GAP] = value, 0
        for k in range(ROUGHNESS):
            filters[k] = value
    previous, gap = filters[_HELD], filters[_GAP]
    limit = _WILDEST * (filters[SCALE] + filters[ROUGHNESS])
    held = min(max(value, previous - limit), previous + limit)
    size = abs(held - previous)

    filters[ROWS] += 1
    least_rate = 1 / filters[ROWS]  # plain means, until there are rows enough
    for k in range(LOWEST):
        faded = filters[k] + min(max(rates[k] * (gap + 1), least_rate), 1.0) * (held - filters[k])
        filters[k] = faded if k < PEAKS else max(faded, held) if k < TROUGHS else min(faded, held)
    if gap <= _BRIEF and filters[ROWS] > 1:
        for k in range(ROUGHNESS, JUMP):
            filters[k] += rates[k] * (size - filters[k]) + 1e-200  # never a slow denormal
    filters[LOWEST] = min(filters[LOWEST], value)
    filters[HIGHEST] = max(filters[HIGHEST], value)

    filters[JUMP] *= _FADE
    filters[SINCE_JUMP] += gap + 1
    if size > 0.7 * filters[JUMP]:
        filters[BEFORE_JUMP], filters[SINCE_JUMP] = previous, 0
    filters[JUMP] = max(filters[JUMP], size, 1e-200)
    filters[SINCE_MOVE] = 0 if size else filters[SINCE_MOVE] + 1
    filters[SINCE_MEDIAN] = filters[SINCE_MEDIAN] + 1 if held * previous > 0 else 0
    filters[PRESENT], filters[_HELD] = value, held
    filters[LAST_GAP], filters[_GAP] = gap, 0


@jit
def asinh(x: float) -> float:
    """The inverse hyperbolic sine, in a third of the library's time."""
    return math.copysign(math.log(abs(x) + math.sqrt(x * x + 1)), x)
