"""The network's inputs at an origin. None has a unit.

Each is written as a distance from the present, in the origin's own ``unit``, and the whole row
then passes through ``asinh``. A pure number is written as it is. What is unknown becomes 0.

The weights were trained on exactly these columns, in this order, and saved models hold them.
"""

import math

import numpy as np

from tailcast._support.jit import fast_jit, inner_jit
from tailcast._support.types import Array
from tailcast.methods.pretrained import context as c
from tailcast.methods.pretrained.context import asinh
from tailcast.methods.pretrained.cycles import CYCLES
from tailcast.methods.pretrained.paths import Path
from tailcast.methods.pretrained.precedents import analogues, earlier_cycles, nearest, statistic
from tailcast.methods.pretrained.profile import LIBRARY, Profile
from tailcast.methods.pretrained.window import Window

LAGS = (1, 2, 3, 5, 8, 13)
SLOPES = (4, 16, 64)  # steps over which a trend is measured
_ERRORS = 8  # the autoregression's latest

# Where each group of columns starts.
_RECENT = c.MISSING + 11
_PATH = _RECENT + len(LAGS) + len(SLOPES) + 9
_PER_PATH, _PER_CYCLE, _PER_SEARCH = 11, 16, 10
_CYCLES = _PATH + 2 * _PER_PATH
_ANALOGUES = _CYCLES + CYCLES * _PER_CYCLE
_PROFILE = _ANALOGUES + 2 * _PER_SEARCH
WIDTH = 220

# Columns by which pretraining chooses its origins and its levels.
RANK = c.MISSING + 1
EXPECTED_RISES = [_CYCLES + k * _PER_CYCLE + 3 for k in range(CYCLES)]
HIGH_LEVELS = [_PROFILE + k for k in (5, 7, 8, 9)]  # the greatest value, and outcomes' quantiles

FINEST = 0.005  # units: values this near each other count as equal


@fast_jit
def describe(
    profile: Profile, filters: Array, line: Array, places: Array, table: Array, units: Array
) -> None:
    """Fill a row of the table, and the unit, for each origin of a context."""
    row, work = np.empty(WIDTH), np.empty((3, LIBRARY))
    for i in range(len(places)):
        own, t = filters[i], int(places[i])
        known = int(min(own[c.ROWS] / (1 - own[c.MISSING]), LIBRARY))
        first = t - profile.memory
        values, warped = line[0, first : t + 1], line[1, first : t + 1]
        present, unit = own[c.PRESENT], _unit(profile, own)
        for k in range(WIDTH):
            row[k] = np.nan
        _summaries(row, profile, own, unit)
        _recent(row[_RECENT:], profile.window, values, present, unit)
        for k in range(2):
            path = row[_PATH + k * _PER_PATH :]
            _path(path, profile, profile.paths[k], warped, present, unit, work[0])
        for k in range(CYCLES):
            cycle = row[_CYCLES + k * _PER_CYCLE :]
            earlier_cycles(cycle, profile.window, profile.periods[k], values, present, unit)
        for k in range(2):
            search = row[_ANALOGUES + k * _PER_SEARCH :]
            found = nearest(profile.window, warped, known, k > 0, work)
            analogues(search, profile, values, found, work, present, unit)
        _record(row[_PROFILE:], profile, present, unit)
        for k in range(WIDTH):
            table[i, k] = min(max(asinh(row[k]), -12.0), 12.0) if row[k] == row[k] else 0.0
        units[i] = unit


@inner_jit
def _unit(profile: Profile, filters: Array) -> float:
    """Return the usual size of the outcome less the present, scaled by the recent roughness."""
    usual = profile.usual_step * (filters[c.SCALE] or 1.0)
    return profile.gain * (
        0.25 * usual + 0.25 * filters[c.ROUGHNESS + 4] + 0.5 * filters[c.ROUGHNESS + 2]
    )


@inner_jit
def _summaries(row: Array, profile: Profile, filters: Array, unit: float) -> None:
    """The running filters, the bounds that still hold, and the present's rank in the record."""
    present = filters[c.PRESENT]
    for k in range(c.ROUGHNESS):
        row[k] = (filters[k] - present) / unit
    for k in range(c.ROUGHNESS, c.ROWS):
        row[k] = math.log(filters[k] * profile.gain / unit + 0.01)
    for k in range(c.ROWS, c.MISSING):
        row[k] = math.log(1 + min(filters[k], 6_000.0)) / 2 - 1
    rank = 0.0
    for k in range(len(profile.ranks)):
        rank += present > profile.ranks[k]
    rest = row[c.MISSING :]
    rest[0] = 4 * filters[c.MISSING]
    rest[1] = 4 * rank / len(profile.ranks) - 2
    rest[2] = present / (profile.changes[-3] + 1e-3 * unit)
    rest[3] = 5 * (present - profile.ranks[0]) / unit
    rest[4] = profile.floor > -np.inf and not filters[c.BREACH]
    rest[5] = profile.ceiling < np.inf and not filters[c.BREACH]
    rest[6] = math.log(1 + filters[c.SINCE_MEDIAN] / (profile.window.lead + profile.window.horizon))
    rest[7] = math.log(filters[c.ROUGHNESS + 2] / profile.usual_step + 0.01)
    rest[8] = (filters[c.MEANS + 1] - filters[c.MEANS + 2]) / unit * 3
    rest[9] = (filters[c.MEANS + 2] - filters[c.MEANS + 4]) / unit * 2
    rest[10] = (filters[c.PEAKS + 1] - filters[c.MEANS + 2]) / unit


@inner_jit
def _recent(row: Array, window: Window, values: Array, present: float, unit: float) -> None:
    """Lagged values, trends carried to the window's end, and the eight latest finished windows.

    Of those: the first's and the third's origin and outcome; the mean and the greatest rise; the
    highest outcome; and their count. Last comes how far a glitch in the present was held back.
    """
    t, reach = len(values) - 1, window.lead + window.horizon
    for k in range(len(LAGS)):
        row[k] = (values[t - LAGS[k]] - present) / unit
    row = row[len(LAGS) :]
    for k in range(len(SLOPES)):
        row[k] = (present - values[t - SLOPES[k]]) / SLOPES[k] * reach / unit
    row = row[len(SLOPES) :]
    count = total = 0.0
    highest = greatest = -np.inf
    for k in range(8):
        origin = t - reach - k * max(window.horizon // 2, 1)
        outcome = statistic(window, values, origin)
        if outcome != outcome:
            break
        rise = outcome - values[origin]
        count, total = count + 1, total + rise
        highest, greatest = max(highest, outcome), max(greatest, rise)
        if k == 0 or k == 2:
            row[k] = (values[origin] - present) / unit
            row[k + 1] = (outcome - present) / unit
        row[4], row[5] = total / count / unit, greatest / unit
        row[6] = (highest - present) / unit
    row[7] = count / 4
    row[8] = (values[t] - present) / unit


@inner_jit
def _path(
    row: Array,
    profile: Profile,
    model: Path,
    warped: Array,
    present: float,
    unit: float,
    recent: Array,
) -> None:
    """An autoregression's latest errors, and its path over the window.

    The errors: the last, a signed mean, and the log of their mean size. The path: its first, mean,
    last and highest value; the highest at +1, +2.5 and -1 standard errors; and when it peaks.
    """
    weights, errors = model
    order, t = weights.shape[1], len(warped) - 1
    latest = warped[t]
    for k in range(order + _ERRORS):  # oldest first; back into a gap, values fade to the mean
        latest = warped[t - k] if warped[t - k] == warped[t - k] else 0.98 * latest
        recent[order + _ERRORS - 1 - k] = latest
    row[1] = row[2] = 0
    for k in range(_ERRORS):
        error = (recent[order + k] - _dot(weights[0], recent[k:])) / errors[0]
        row[0] = error
        row[1] += 0.3 * (2 * error - row[1])
        row[2] += abs(error) / _ERRORS
    row[2] = math.log(row[2] + 0.02)

    path = row[3:]
    for lead in range(1, len(weights)):
        expected = _dot(weights[lead], recent[_ERRORS:])
        if lead == 1:
            path[0], path[1] = expected, 0
            path[3] = path[4] = path[5] = path[6] = -np.inf
        path[1] += expected / (len(weights) - 1)
        path[2] = expected
        if expected > path[3]:
            path[7] = 2 * lead / len(weights) - 1
        path[3] = max(path[3], expected)
        path[4] = max(path[4], expected + errors[lead])
        path[5] = max(path[5], expected + 2.5 * errors[lead])
        path[6] = max(path[6], expected - errors[lead])
    for k in range(7):
        value = profile.anchor + profile.bend * math.sinh(min(path[k] + profile.warped_mean, 90.0))
        path[k] = (value - present) / unit


@inner_jit
def _record(row: Array, profile: Profile, present: float, unit: float) -> None:
    """The profile, as seen from this origin."""
    for k in range(len(profile.levels)):
        row[k] = (profile.levels[k] - present) / unit
    row = row[len(profile.levels) :]
    for k in range(len(profile.changes)):
        row[k] = profile.changes[k] / unit
    row = row[len(profile.changes) :]
    for k in range(len(profile.facts)):
        row[k] = profile.facts[k]


@inner_jit
def _dot(weights: Array, values: Array) -> float:
    total = 0.0
    for k in range(len(weights)):
        total += weights[k] * values[k]
    return total
