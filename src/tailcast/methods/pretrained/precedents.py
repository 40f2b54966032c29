"""The network's inputs from what followed earlier moments: whole cycles ago, and alike ones."""

import math
from typing import NamedTuple

import numpy as np

from tailcast._support.jit import inner_jit
from tailcast._support.types import Array
from tailcast.methods.pretrained.context import asinh
from tailcast.methods.pretrained.profile import Profile
from tailcast.methods.pretrained.window import Window

_RECENT_CYCLES, _MOST_CYCLES = 6, 40
_NEIGHBOURS = 16
UNSEEN = np.inf


class Past(NamedTuple):
    """The rows that an origin looks back on, which end with its own."""

    window: Window
    values: Array
    trailing: Array  # as the window's rule sees them
    outcomes: Array  # ``UNSEEN`` until ``statistic`` is asked; the next origins ask again


@inner_jit
def earlier_cycles(row: Array, past: Past, period: float, present: float, unit: float) -> None:
    """What the same window held in earlier cycles.

    0-1: the last cycle's outcome and rise. 2-6: over the recent cycles, their means, the highest
    outcome, and their log deviations. 7-9: the season's mean about the origin and about the window,
    and the difference. 10-13: over all cycles, the two means, the count, and the outcomes' log
    deviation. 14: the recent rise in its own deviations. 15: the season's log deviation.
    """
    if period != period:
        return
    window, values = past.window, past.values
    t, reach = len(values) - 1, window.lead + window.horizon
    first = math.ceil(reach / period - 1e-6)
    stride = int(period / 200) + 1
    around = int(period / 14) // stride
    count = outcomes = rises = outcome_squares = rise_squares = 0.0
    seasons = now = ahead = ahead_squares = 0.0
    highest = -np.inf
    for k in range(first, first + min(_MOST_CYCLES, max(2_000 // reach, _RECENT_CYCLES))):
        origin = t - int(k * period + 0.5)
        outcome = (statistic(past, origin) - present) / unit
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
                    pair = values[np.uintp(origin + offset)], values[np.uintp(middle + offset)]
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
def nearest(window: Window, warped: Array, known: int, by_shape: bool, work: Array) -> int:
    """Find the past origins most like the present, by level or by recent shape; return how many.

    Their distances go to ``work[1]`` and their places to ``work[2]``, nearest first. Only the
    best of each block of rows may enter, so that one episode counts once.
    """
    t, reach = len(warped) - 1, window.lead + window.horizon
    lag = min(max(reach // 3, 1), 100)
    first = t - known + 1 + max(3 * lag, 2)
    count = t - reach + 1 - first
    if count <= 0:
        return 0
    distances, best, places = work[0, :count], work[1], work[2]
    past, now = warped[first:], warped[t]
    for j in range(count):
        distances[j] = 2 * abs(past[j] - now)
    if by_shape:
        for back in (1, 2, lag, 2 * lag, 3 * lag):
            past, now = warped[first - back :], warped[t - back]
            for j in range(count):
                distances[j] += abs(past[j] - now)

    block = max(min(count // 32, window.horizon), 1)
    minima = work[3, : -(-count // block)]
    _block_minima(minima, distances, block)
    found = _least(minima, best, places)
    for k in range(found):
        stop = count - int(places[k]) * block
        earliest = 0
        for j in range(stop - 1, max(stop - block, 0) - 1, -1):
            if distances[np.uintp(j)] == best[k]:
                earliest = j
        places[k] = first + earliest
    return found


@inner_jit
def _block_minima(minima: Array, distances: Array, block: int) -> None:
    """Fill in the least distance of each block, latest first; infinity if all are unknown.

    Here and elsewhere, an unsigned index spares Numba its test for a negative one.
    """
    for b in range(len(minima)):
        minima[b] = np.inf
    for last in range(len(distances) - 1, len(distances) - 1 - block, -1):
        for b in range(last // block + 1):
            distance = distances[np.uintp(last - b * block)]
            minima[b] = distance if distance < minima[b] else minima[b]


@inner_jit
def _least(minima: Array, best: Array, places: Array) -> int:
    """Sort the least few into ``best``, with their places; return how many. The first wins a tie.

    Few need be sorted: of 32 interleaved groups, 16 hold a value under the median of their minima.
    """
    groups = best[: 2 * _NEIGHBOURS]
    for k in range(len(groups)):
        groups[k] = np.inf
    for start in range(0, len(minima), len(groups)):
        piece = minima[start : start + len(groups)]
        for k in range(len(piece)):
            groups[k] = piece[k] if piece[k] < groups[k] else groups[k]
    worst = np.inf
    for k in range(len(groups)):
        rank = 0
        for j in range(len(groups)):
            rank += groups[j] <= groups[k]
        worst = min(worst, groups[k] if rank >= _NEIGHBOURS else np.inf)
    worst = np.nextafter(worst, np.inf)

    found = 0
    for b in range(len(minima)):
        if minima[b] < worst:
            found = min(found + 1, _NEIGHBOURS)
            k = found - 1
            while k > 0 and best[k - 1] > minima[b]:
                best[k], places[k] = best[k - 1], places[k - 1]
                k -= 1
            best[k], places[k] = minima[b], b
            if found == _NEIGHBOURS:
                worst = best[found - 1]
    return found


@inner_jit
def analogues(
    row: Array, profile: Profile, past: Past, found: int, work: Array, present: float, unit: float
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
        outcome = statistic(past, origin)
        if outcome != outcome:
            continue
        rise = asinh((outcome - past.values[origin]) / unit)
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
def statistic(past: Past, origin: int) -> float:
    """Return an earlier origin's outcome; NaN if it or its window is not all remembered."""
    if origin < 0:
        return np.nan
    if past.outcomes[origin] == UNSEEN:
        window = past.window
        first = max(window.lead + 1, window.rolling) + window.lasting - 1
        inside, total, highest = past.trailing[origin + first :], 0 * past.values[origin], -np.inf
        for k in range(window.lead + window.horizon + 1 - first):
            total, highest = total + inside[k], max(highest, inside[k])
        is_total = window.is_mean or total != total
        past.outcomes[origin] = total / window.horizon if is_total else highest
    return past.outcomes[origin]
