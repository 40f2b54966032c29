"""Finding the calendar that a column's stamps follow, despite jitter, gaps and a few strays."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast.series.axis import EXACT
from tailcast.series.calendars import TOLERANCE, Calendar, Even, Months, Trading
from tailcast.series.durations import DAY, MONTH
from tailcast.series.stamps import exact_step, kind_of, on_the_wall, since

LEAST_NEIGHBOURS = 0.25  # of consecutive stamps, that are one step apart
_LONGEST_RUN = 3  # of consecutive strays
_SAMPLE = 4000  # stamps: enough to compare candidate steps


def most_strays(stamps: int) -> int:
    """Return how many stamps may lie off the grid: 1%, and two in a short record."""
    return max(stamps // 100, min(2, stamps // 10))


def on_grid(positions: Array, tolerance: float) -> bool:
    """Return whether positions are whole, bar a few that stand alone.

    A run of strays is a logger that changed its phase or its pace, and is too much to drop.
    """
    strays = np.flatnonzero(np.abs(positions - np.rint(positions)) > tolerance)
    in_a_run = strays[_LONGEST_RUN:] - strays[:-_LONGEST_RUN] == _LONGEST_RUN
    return len(strays) <= most_strays(len(positions)) and not in_a_run.any()


def blank_calendar(stamps: pd.Index, zone: str) -> Even:
    """Return a calendar with no step yet, anchored on a whole day or unit near the first stamp."""
    first, kind = float(since(stamps[:1], 0)[0]), kind_of(stamps)
    return Even(1.0, int(first // DAY * DAY if kind == "dates" else first), 0.0, kind, zone)


def calendar_of(stamps: pd.Index, zone: str) -> Calendar | None:
    """Return the calendar of two or more ascending stamps, or None if they are irregular."""
    blank = blank_calendar(stamps, zone)
    if plain := plain_calendar(blank, stamps, exact_step(stamps, LEAST_NEIGHBOURS)):
        return plain
    spacing = shortest_common_gap(blank.readings(stamps))
    dated = blank.kind == "dates"
    if dated and 0.8 * DAY < spacing < 1.2 * DAY and (trading := _trading(stamps, zone)):
        return trading
    clocks = [blank]
    if zone and spacing > 3600:  # where both clocks fit, a zoned day is a calendar day
        clocks.insert(0 if spacing > 0.8 * DAY else 1, replace(blank, clock="wall"))
    candidates: list[Even | Months] = [_even(clock, stamps) for clock in clocks]
    misfits = [_misfit(candidate, stamps) for candidate in candidates]
    if dated and spacing > 25 * DAY and (len(stamps) < 6 or min(misfits) > EXACT):
        months = aligned(Months(round(spacing / MONTH), 0, 0.0, zone), stamps)
        if np.isfinite(_misfit(months, stamps)):
            return months
    return candidates[np.argmin(misfits)] if np.isfinite(min(misfits)) else None


def plain_calendar(blank: Even, stamps: pd.Index, step: float | None) -> Even | None:
    """Return the calendar of an exact step, unless days and months may come into it."""
    if step is None or (blank.kind == "dates" and step > 0.8 * DAY):
        return None
    return replace(blank, step=step, phase=float(blank.readings(stamps[:1])[0] % step))


def shortest_common_gap(readings: Array) -> float:
    """Return a gap from the middle of the shortest quarter, which strays do not reach."""
    gaps = np.diff(readings)
    gaps = np.sort(gaps[:: 101 if len(gaps) > 25 * _SAMPLE else 1])  # a prime misses no pattern
    return float(gaps[len(gaps) // 8])


def aligned(calendar: Even | Months, stamps: pd.Index) -> Even | Months:
    """Return the calendar with the same step, shifted to lie on these stamps."""
    if isinstance(calendar, Even):
        return replace(calendar, phase=_phase(calendar.readings(stamps), calendar.step))
    wall = on_the_wall(stamps, calendar.zone)
    days = np.where(wall.is_month_end.mean() > 0.5, 30, wall.day - 1)
    phases = days * DAY + since(wall, 0) % DAY
    months = (wall.year * 12 + wall.month - 1 - 1970 * 12) % calendar.months
    places = pd.Series(months * 32 * DAY + phases).sort_values()
    commonest = places.mode().iloc[0]
    usual = commonest if (places == commonest).mean() > 0.3 else places.iloc[len(places) // 2]
    return replace(calendar, anchor=int(usual // (32 * DAY)), phase=float(usual % (32 * DAY)))


def fits(calendar: Even | Months, stamps: pd.Index) -> bool:
    """Return whether the stamps lie on the grid, one to a slot, bar a few."""
    positions = calendar.positions(stamps)
    repeats = np.count_nonzero(np.diff(np.rint(positions)) == 0)
    return on_grid(positions, calendar.tolerance) and bool(repeats <= most_strays(len(stamps)))


def _misfit(calendar: Even | Months, stamps: pd.Index) -> float:
    """Return the stamps' mean distance from the grid, in steps; infinity if it does not fit."""
    positions = calendar.positions(stamps)
    slots = np.rint(positions)
    if np.mean(np.diff(slots) == 1) < LEAST_NEIGHBOURS or not on_grid(
        positions, calendar.tolerance
    ):
        return np.inf
    return round(float(np.abs(positions - slots).mean()), 8)


def _even(blank: Even, stamps: pd.Index) -> Even:
    """Return the roundest step that fits about as well as any."""
    readings = blank.readings(stamps)
    gaps, shortest = np.diff(readings), shortest_common_gap(readings)
    single = gaps[(gaps >= 0.7 * shortest) & (gaps <= 1.45 * shortest)]
    rough, sample = float(single.mean()), readings[:: len(readings) // _SAMPLE + 1]
    tried = []
    for step in _steps_near(rough, sample):
        if abs(step / rough - 1) < 0.05:
            phase = _phase(sample, step)
            misfit = np.minimum(np.abs(_off_grid(sample, step, phase)), 2 * TOLERANCE).mean()
            tried.append((misfit, replace(blank, step=step, phase=phase)))
            if misfit < EXACT:
                break
    best = min(misfit for misfit, _ in tried)
    return next(calendar for misfit, calendar in tried if misfit <= 1.5 * best + EXACT)


def _steps_near(rough: float, readings: Array) -> list[float]:
    """Return steps that a person might have chosen, roundest first, then a drifting clock's."""
    chosen = [float(round(rough / unit) * unit) for unit in (DAY, 3600, 60, 1)]
    chosen += [1 / max(round(1 / rough), 1), *(float(f"{rough:.{n}g}") for n in (1, 2, 3, 4))]
    slots = np.rint((readings - readings[0]) / rough)
    line = float(np.cov(slots, readings)[0, 1] / np.var(slots, ddof=1))
    # A clock that was reset tilts the best line too, but between resets it keeps a round step.
    lag = len(readings) // 8 + 1
    apart = np.maximum(slots[lag:] - slots[:-lag], 1)
    pace = float(np.median((readings[lag:] - readings[:-lag]) / apart))
    kept = [step for step in chosen if abs(step - pace) < abs(line - pace) / 4]
    if len(readings) > 30 and kept and abs(kept[0] / rough - 1) < 0.05:
        return chosen[: chosen.index(kept[0]) + 1]
    return list(dict.fromkeys([*chosen, rough, line]))


def _phase(readings: Array, step: float) -> float:
    """Return where in the step the stamps gather; the roundest such place, if they jitter."""
    sample = readings[:: len(readings) // _SAMPLE + 1]
    centre = np.angle(np.exp(2j * np.pi * (sample / step % 1)).sum()) / (2 * np.pi) * step
    middle = np.argsort(_off_grid(sample, step, centre))[len(sample) // 2]
    phase = round(float(sample[middle] % step), 9 - int(np.log10(step)))
    distances = np.abs(_off_grid(sample, step, phase))
    is_round = step < 1 or step % 1 == 0  # a twentieth of a year keeps no round time of day
    if is_round and np.median(distances) > EXACT:
        for unit in (unit for unit in (step, 3600, 60, 1) if unit <= step):
            rounded = float(round(phase / unit) * unit)
            strays = np.abs(_off_grid(sample, step, rounded)) > TOLERANCE
            if strays.sum() <= (distances > TOLERANCE).sum():
                return rounded % step
    return 0.0 if min(phase, step - phase) < EXACT * step else phase


def _off_grid(readings: Array, step: float, phase: float) -> Array:
    positions = (readings - phase) / step
    return positions - np.rint(positions)


def _trading(stamps: pd.Index, zone: str) -> Trading | None:
    """Return the trading calendar of daily stamps that skip two weekends or more."""
    calendar = Trading(DAY, zone)
    dates = calendar.dates(stamps)
    days = int((dates[-1] - dates[0]).astype(int))
    skipped = days - np.busday_count(dates[0], dates[-1])
    if skipped < 4 or np.mean(~np.is_busday(dates)) > 0.005:  # markets hold a rare Saturday session
        return None
    steps = calendar.positions(stamps, np.ones(len(stamps), bool))
    if np.count_nonzero(np.diff(steps) == 0) > most_strays(len(stamps)):
        return None
    return replace(calendar, step=float(days * DAY / steps[-1]))
