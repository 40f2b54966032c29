"""The network's inputs at an origin. None has a unit.

Each is written as a distance from the present, in the origin's own ``unit``, and the whole row
then passes through ``asinh``. A pure number is written as it is. What is unknown becomes 0.

The weights were trained on exactly these columns, in this order, and saved models hold them. So a
new input is appended, and none is ever moved: older weights simply take fewer columns.
"""

import math
from typing import NamedTuple

import numpy as np

from tailcast._support.jit import fast_jit, inner_jit
from tailcast._support.types import Array
from tailcast.methods.common import activations
from tailcast.methods.common.rules import KnownTerms
from tailcast.methods.pretrained import context as c
from tailcast.methods.pretrained.context import Context
from tailcast.methods.pretrained.cycles import CYCLES
from tailcast.methods.pretrained.paths import Path
from tailcast.methods.pretrained.precedents import (
    UNSEEN,
    Past,
    analogues,
    earlier_cycles,
    nearest,
    statistic,
)
from tailcast.methods.pretrained.profile import LIBRARY, Profile

LAGS = (1, 2, 3, 5, 8, 13)
SLOPES = (4, 16, 64)  # steps over which a trend is measured
_LATEST_WINDOWS, _LATEST_VALUES = 24, 256
_ERRORS = 8  # the autoregression's latest

# Where each group of columns starts.
_RECENT = c.MISSING + 11
_PATH = _RECENT + len(LAGS) + len(SLOPES) + 9
_PER_PATH, _PER_CYCLE, _PER_SEARCH = 11, 16, 10
_CYCLES = _PATH + 2 * _PER_PATH
_ANALOGUES = _CYCLES + CYCLES * _PER_CYCLE
_PROFILE = _ANALOGUES + 2 * _PER_SEARCH
_LATELY = 220
_RULE = _LATELY + 11
_GUIDE = _RULE + 11
WIDTH = _GUIDE + 15

# Columns by which pretraining chooses its origins and its levels.
RANK = c.MISSING + 1
EXPECTED_RISES = [_CYCLES + k * _PER_CYCLE + 3 for k in range(CYCLES)] + [_GUIDE + 2]
HIGH_LEVELS = [_PROFILE + k for k in (5, 7, 8, 9)]  # the greatest value, and outcomes' quantiles
GUIDE_RISE, GUIDE_ERROR = _GUIDE, _GUIDE + 4  # from which some of the network's outputs start

FINEST = 0.005  # units: values this near each other count as equal
_FARTHEST = 12.0  # that an input goes, after ``asinh``
_FARTHEST_BEFORE = math.sinh(_FARTHEST)
_PROBES = np.array([-3, -1, 0, 1, 3, 9])  # usual rises from the present, at which ``f`` is read


class GuideInputs(NamedTuple):
    """What a regression on other columns expects, and its track record: one row an origin.

    A row of zeros says that there is no guide. ``blend/regression.py`` says what each column is.
    """

    distances: Array  # in the units of the oriented series
    errors: Array  # likewise
    facts: Array  # pure numbers

    def at(self, origins: Array | slice) -> "GuideInputs":
        return GuideInputs(*(part[origins] for part in self))


def table_of(
    profile: Profile,
    known: Context,
    terms: KnownTerms | None = None,
    guide: GuideInputs | None = None,
) -> tuple[Array, Array]:
    """Return the inputs at each origin of a context, and each one's unit in standard units."""
    window = profile.window
    table = np.zeros((len(known.places), WIDTH), np.float32)
    units = np.empty(len(table))
    _describe(profile, *known, table, units)
    if window.lasting > 1 or terms:
        rule = _rule(profile, known, terms, units)
        table[:, _RULE:_GUIDE] = np.arcsinh(np.nan_to_num(rule)).clip(-_FARTHEST, _FARTHEST)
    if guide:
        unit = profile.span * units[:, None]
        errors = np.log(guide.errors / unit + 0.01) * (guide.errors > 0)
        said = np.hstack([guide.distances / unit, errors, guide.facts])
        table[:, _GUIDE:] = np.arcsinh(said).clip(-_FARTHEST, _FARTHEST)
    return table, units


def _rule(profile: Profile, known: Context, terms: KnownTerms | None, units: Array) -> Array:
    """The rule's lengths, the run or mean so far, and the shape of ``f`` (``common/rules.py``).

    That is its distance from the present, and its log slopes. They tell how many of the next
    values decide the outcome: a single one, if the known terms are about to fall away.
    """
    window = profile.window
    rule = np.zeros((len(units), _GUIDE - _RULE))
    rule[:, :2] = math.log(min(window.lasting, 2_000)), 3 * (window.lasting - 1) / window.horizon
    present = known.filters[:, c.PRESENT]
    rule[:, 2] = (known.trailing[known.places.astype(int)] - present) / units
    if terms:
        width, direction = terms.question.rolling, terms.question.direction
        rule[:, 3:5] = math.log(min(width, 2_000)), np.clip(math.log(width / window.reach), -5, 5)
        rise = profile.gain * profile.usual_step * profile.span
        now = terms.line[terms.places]
        means = [direction * terms.outcomes(direction * (now + k * rise)) for k in _PROBES]
        slopes = np.diff(means, axis=0).T / (rise * np.diff(_PROBES))
        rule[:, 5] = (means[2] - now) / (units * profile.span)
        rule[:, 6:] = np.log(np.maximum(slopes * max(width / window.reach, 1), 1e-3))
    return rule


@fast_jit
def _describe(
    profile: Profile,
    filters: Array,
    line: Array,
    trailing: Array,
    places: Array,
    table: Array,
    units: Array,
) -> None:
    """Fill the columns that come from the series alone, and the units."""
    row, work = np.empty(_RULE), np.empty((4, LIBRARY))
    outcomes, bridged = np.full(line.shape[1], UNSEEN), line[1].copy()
    if len(places):
        _bridge(bridged[int(places[0]) - profile.memory : int(places[-1]) + 1])
    for i in range(len(places)):
        own, t = filters[i], int(places[i])
        known = int(min(own[c.ROWS] / (1 - own[c.MISSING]), LIBRARY))
        first = t - profile.memory
        values, warped = line[0, first : t + 1], line[1, first : t + 1]
        past = Past(profile.window, values, trailing[first : t + 1], outcomes[first : t + 1])
        present, unit = own[c.PRESENT], _unit(profile, own)
        for k in range(_RULE):
            row[k] = np.nan
        _summaries(row, profile, own, unit)
        _recent(row[_RECENT:], past, present, unit)
        for k in range(2):
            path = row[_PATH + k * _PER_PATH :]
            _path(path, profile, profile.paths[k], bridged[: t + 1], present, unit)
        for k in range(CYCLES):
            cycle = row[_CYCLES + k * _PER_CYCLE :]
            earlier_cycles(cycle, past, profile.periods[k], present, unit)
        for k in range(2):
            search = row[_ANALOGUES + k * _PER_SEARCH :]
            found = nearest(profile.window, warped, known, k > 0, work)
            analogues(search, profile, past, found, work, present, unit)
        _record(row[_PROFILE:], profile, present, unit)
        _lately(row[_LATELY:], profile, past, present, unit)
        inputs = table[i]
        for k in range(_RULE):
            held = min(max(row[k], -_FARTHEST_BEFORE), _FARTHEST_BEFORE)
            inputs[k] = held if row[k] == row[k] else 0.0
        for k in range(_RULE):
            inputs[k] = activations.asinh(inputs[k])
        units[i] = unit


@inner_jit
def _bridge(warped: Array) -> None:
    """Fill gaps for the autoregressions: back from the next value, they fade to the mean."""
    for t in range(len(warped) - 2, -1, -1):
        if warped[t] != warped[t]:
            warped[t] = 0.98 * warped[t + 1] if abs(warped[t + 1]) > 1e-100 else 0.0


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
def _recent(row: Array, past: Past, present: float, unit: float) -> None:
    """Lagged values, trends carried to the window's end, and the eight latest finished windows.

    Of those: the first's and the third's origin and outcome; the mean and the greatest rise; the
    highest outcome; and their count. Last comes how far a glitch in the present was held back.
    """
    window, values = past.window, past.values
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
        outcome = statistic(past, origin)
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
    row: Array, profile: Profile, model: Path, bridged: Array, present: float, unit: float
) -> None:
    """An autoregression's latest errors, and its path over the window.

    The errors: the last, a signed mean, and the log of their mean size. The path: its first, mean,
    last and highest value; the highest at +1, +2.5 and -1 standard errors; and when it peaks.
    """
    weights, errors = model
    order = weights.shape[1]
    recent = bridged[len(bridged) - order - _ERRORS :]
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
def _lately(row: Array, profile: Profile, past: Past, present: float, unit: float) -> None:
    """The climate of late, which may no longer be the record's; and the record's separate peaks.

    0-4: over the latest windows, end to end: the outcomes' mean, log deviation, highest, second
    highest, and count. 5-6: the present's rank among the latest values, and the log of the steps
    since one was higher.
    """
    window, t = past.window, len(past.values) - 1
    count = total = squares = 0.0
    highest = second = -np.inf
    for k in range(_LATEST_WINDOWS):
        origin = t - window.lead - window.horizon - k * max(window.horizon, 3)
        outcome = (statistic(past, origin) - present) / unit
        if outcome == outcome:
            count, total, squares = count + 1, total + outcome, squares + outcome * outcome
            highest, second = max(highest, outcome), max(second, min(highest, outcome))
    if count > 1:
        row[0], row[2], row[3] = total / count, highest, second
        row[1] = math.log(max(squares / count - row[0] * row[0], 0) + 0.003) / 2
    row[4] = count / 8
    lower = higher = 0
    since = _LATEST_VALUES
    latest = past.values[t - _LATEST_VALUES : t]
    for k in range(_LATEST_VALUES):
        lower += latest[k] < present
        higher += latest[k] > present
        since = min(since, _LATEST_VALUES - k * (latest[k] > present))
    row[5] = 2 * (lower - higher) / (lower + higher + 1)
    row[6] = math.log(since) / 2
    for k in range(len(profile.peaks)):
        row[7 + k] = (profile.peaks[k] - present) / unit


@inner_jit
def _dot(weights: Array, values: Array) -> float:
    total = 0.0
    for k in range(len(weights)):
        total += weights[k] * values[k]
    return total
