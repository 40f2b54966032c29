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
from tailcast.methods.pretrained.profile import LIBRARY, Profile
from tailcast.methods.pretrained.window import Window

LAGS = (1, 2, 3, 5, 8, 13)
SLOPES = (4, 16, 64)  # steps over which a trend is measured
_RECENT_CYCLES, _MOST_CYCLES = 6, 40
_NEIGHBOURS = 16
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
            _earlier_cycles(cycle, profile.window, profile.periods[k], values, present, unit)
        for k in range(2):
            search = row[_ANALOGUES + k * _PER_SEARCH :]
            found = _nearest(profile.window, warped, known, k > 0, work)
            _analogues(search, profile, values, found, work, present, unit)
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
        outcome = _statistic(window, values, origin)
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
def _earlier_cycles(
    row: Array, window: Window, period: float, values: Array, present: float, unit: float
) -> None:
    """What the same window held in earlier cycles.

    0-1: the last cycle's outcome and rise. 2-6: over the recent cycles, their means, the highest
    outcome, and their log deviations. 7-9: the season's mean about the origin and about the window,
    and the difference. 10-13: over all cycles, the two means, the count, and the outcomes' log
    deviation. 14: the recent rise in its own deviations. 15: the season's log deviation.
    """
    if period != period:
        return
    t, reach = len(values) - 1, window.lead + window.horizon
    first = math.ceil(reach / period - 1e-6)
    stride = int(period / 200) + 1
    around = int(period / 14) // stride
    count = outcomes = rises = outcome_squares = rise_squares = 0.0
    seasons = now = ahead = ahead_squares = 0.0
    highest = -np.inf
    for k in range(first, first + min(_MOST_CYCLES, max(2_000 // reach, _RECENT_CYCLES))):
        origin = t - int(k * period + 0.5)
        outcome = (_statistic(window, values, origin) - present) / unit
        if outcome != outcome:
            continue
        rise = outcome - (values[origin] - present) / unit
        count, highest = count + 1, max(highest, outcome)
        outcomes, outcome_squares = outcomes + outcome, outcome_squares + outcome * outcome
        rises, rise_squares = rises + rise, rise_squares + rise * rise
        if count == 1:
            row[0], row[1] = outcome, rise
        if count <= _RECENT_CYCLES:
            row[2], row[3], row[4] = outcomes / count, rises / count, highest
            row[5] = outcome_squares / count - row[2] * row[2]
            row[6] = rise_squares / count - row[3] * row[3]
            middle = origin + window.lead + (window.horizon + 1) // 2
            for j in range(-around, around + 1):
                offset = j * stride
                if origin + offset >= 0 and middle + offset <= t:
                    pair = values[origin + offset], values[middle + offset]
                    if pair[0] + pair[1] == pair[0] + pair[1]:
                        seasons, now, ahead = seasons + 1, now + pair[0], ahead + pair[1]
                        ahead_squares += (pair[1] - present) * (pair[1] - present)
    if count:
        row[5], row[6] = math.log(row[5] + 0.003) / 2, math.log(row[6] + 0.003) / 2
        row[7], row[8] = (now / seasons - present) / unit, (ahead / seasons - present) / unit
        row[9] = row[8] - row[7]
        row[10], row[11], row[12] = outcomes / count, rises / count, math.log(count + 1)
        row[13] = math.log(outcome_squares / count - row[10] * row[10] + 0.003) / 2
        row[14] = row[3] / math.exp(row[6]) if count > 1 else 0.0
        variance = max(ahead_squares / seasons / unit / unit - row[8] * row[8], 0)
        row[15] = math.log(variance + 0.003) / 2


@inner_jit
def _nearest(window: Window, warped: Array, known: int, by_shape: bool, work: Array) -> int:
    """Find the past origins most like the present, by level or by recent shape; return how many.

    Their distances go to ``work[1]`` and their places to ``work[2]``, nearest first. Only the
    best of each block of rows may enter, so that one episode counts once.
    """
    t, reach = len(warped) - 1, window.lead + window.horizon
    lag = min(max(reach // 3, 1), 100)
    first = t - known + 1 + max(3 * lag, 2)
    count = t - reach + 1 - first
    distances, best, places = work[0], work[1], work[2]
    past, now = warped[first:], warped[t]
    for j in range(count):
        distances[j] = 2 * abs(past[j] - now)
    for k in range(5 if by_shape and count > 0 else 0):
        back = k + 1 if k < 2 else (k - 1) * lag
        past, now = warped[first - back :], warped[t - back]
        for j in range(count):
            distances[j] += abs(past[j] - now)

    found, block = 0, max(min(count // 32, window.horizon), 1)
    worst = np.inf
    for stop in range(count, 0, -block):  # latest first, which wins a tie
        least, at = worst, -1
        for j in range(max(stop - block, 0), stop):
            if distances[j] < least:
                least, at = distances[j], j
        if at >= 0:
            found = min(found + 1, _NEIGHBOURS)
            k = found - 1
            while k and best[k - 1] > least:
                best[k], places[k] = best[k - 1], places[k - 1]
                k -= 1
            best[k], places[k] = least, first + at
            worst = best[found - 1] if found == _NEIGHBOURS else np.inf
    return found


@inner_jit
def _analogues(
    row: Array,
    profile: Profile,
    values: Array,
    found: int,
    work: Array,
    present: float,
    unit: float,
) -> None:
    """What followed the nearest moments.

    0-1: the nearest one's rise and log distance. 2-4: the nearest four's mean rise, its log
    deviation, and their mean outcome. 5-9: for all, the same two, the greatest rise, the farthest
    one's log distance, and their count.
    """
    count = total = squares = levels = 0.0
    highest = -np.inf
    for k in range(found):
        origin = int(work[2, k])
        outcome = _statistic(profile.window, values, origin)
        if outcome != outcome:
            continue
        rise = asinh((outcome - values[origin]) / unit)
        count, total, squares = count + 1, total + rise, squares + rise * rise
        highest, levels = max(highest, rise), levels + outcome
        mean = total / count
        if count == 1:
            row[0] = rise
            row[1] = math.log(work[1, k] / profile.warped_deviation + 0.01) / 2
        if count <= 4:
            row[2], row[3] = mean, squares / count - mean * mean
            row[4] = (levels / count - present) / unit
        row[5], row[6], row[7], row[8] = mean, squares / count - mean * mean, highest, work[1, k]
    row[9] = count / 8
    if count:
        row[3], row[6] = math.log(row[3] + 0.001) / 2, math.log(row[6] + 0.001) / 2
        row[8] = math.log(row[8] / profile.warped_deviation + 0.01) / 2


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
def _statistic(window: Window, values: Array, origin: int) -> float:
    """Return an earlier origin's outcome; NaN if it or its window is not all remembered."""
    if origin < 0 or values[origin] != values[origin]:
        return np.nan
    inside, total, highest = values[origin + window.lead + 1 :], 0.0, -np.inf
    for k in range(window.horizon):
        total, highest = total + inside[k], max(highest, inside[k])
    return total / window.horizon if window.is_mean or total != total else highest


@inner_jit
def _dot(weights: Array, values: Array) -> float:
    total = 0.0
    for k in range(len(weights)):
        total += weights[k] * values[k]
    return total
