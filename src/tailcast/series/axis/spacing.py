"""Choosing a table's axis: the target's own spacing, or bins of the ``step=`` asked for.

A spacing that changes, as from hourly to quarter-hourly, takes the coarser step. Bursts, as at :10
and :20 each hour, are one step each. Both are gathered as by ``step=``. Ten rows to each second's
stamp are spread over that second. A climate model's year of 360 or 365 days counts model days.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array, Mask
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.series.axis.axis import Axis, Binning
from tailcast.series.calendars.base import EXACT, TOLERANCE
from tailcast.series.calendars.even import Even
from tailcast.series.calendars.model_days import NoLeap
from tailcast.series.calendars.months import Months
from tailcast.series.calendars.registry import AnyCalendar, calendar_of
from tailcast.series.calendars.timetable import Timetable
from tailcast.series.times.durations import DAY, MONTH, Duration, as_count, duration
from tailcast.series.times.stamps import MONDAY, even_spacing, index_kind, since, usual_gap
from tailcast.series.times.zones import wall_clock

_ROUND_STEPS = "1s 2s 5s 10s 15s 30s 1min 2min 5min 10min 15min 30min 1h 2h 3h 6h 12h 1D 2D 7D 14D"
_ROUND_MONTHS = "1M 3M 1Y 2Y 5Y 10Y 100Y"
_LONGEST_STEP = 1200 * MONTH
_HOUR = Duration(3600)
_OTHER_STEP = Remedy("Pass {step} to choose another spacing.", step=...)
_LIKE = 1.25  # gaps within this ratio are one spacing, despite jitter and short months
_SHORTEST_RUN = 6  # of like gaps
_LEAST_GAPS = 20  # of a spacing that can be the step; and it lasts this share of the time:
_LEAST_SHARE = 0.05


class IrregularTimes(TailcastError):
    """The stamps have no step of their own. The remedy holds a ``step`` that would suit them."""


def find_axis(
    index: pd.Index,
    observed: Mask,
    *,
    step: object,
    binning: Binning,
    zone: str,
    target: str,
    finest: bool,
) -> Axis:
    """Return the axis of a target that is ``observed`` at two or more ascending stamps.

    Where the spacing changes, the step is the coarser one, unless the ``finest`` is asked for:
    it must last 20 steps and 5% of the time. Stamps are on a grid if each lies within a tenth of a
    step of it, bar 1% at most and never four in a row; those strays are dropped.
    """
    stamps = index if observed.all() else index[observed]
    if step is None and (plain := _plainly_even(index, observed, zone)):
        if len(stamps) < 0.95 * len(index):  # the empty rows may be closures
            return Axis(Timetable.find(stamps, zone) or plain)
        return Axis(plain)
    own = calendar_of(stamps, zone)
    length = None if step is None else _length_of(step, stamps, own)
    changing = None if finest else _changing_axis(stamps, binning, zone)
    if changing and length is None:
        notify(
            f"The spacing of {target} changes within the record, so the step is the coarser: "
            f"{changing.describe(1)}. Each step keeps its {binning} value.",
            _OTHER_STEP,
        )
        return changing
    if changing and length and length.seconds > 0.999 * changing.calendar.spacing:
        coarse = changing.calendar
        if length.seconds < 1.001 * coarse.spacing:
            return changing
        bins = coarse.coarsened(length) or _bins(length, stamps, None, zone)
        return replace(changing, calendar=bins, pace=changing.grain)
    if length:
        return _with_step(length, stamps, own, binning, zone)
    if own and own.has_closures and usual_gap(stamps) >= 3600:  # a short session is no burst
        return Axis(own)
    if bursts := _bursts(stamps, zone):
        axis = Axis(bursts, binning)
        notify(
            f"{target} comes in bursts, one every {axis.describe(1)}. Each burst counts as one "
            f"step, with its {binning} value.",
            _OTHER_STEP,
        )
        return axis
    if own is None and not observed.all():
        own = calendar_of(index, zone)
    if own:
        return Axis(own)
    raise IrregularTimes(
        f"{target} is observed at irregular times, so it has no step of its own.",
        Remedy(
            "Choose one to gather its values into: {step} leaves few steps empty.",
            step=_step_that_works(stamps, zone),
        ),
    )


def paced_by_rows(axis: Axis, index: pd.Index) -> Axis:
    """Return the axis whose bins wait for the last of these rows, and not just the target's."""
    if not axis.pace:
        return axis
    rows = calendar_of(index, axis.calendar.zone)
    if not rows or rows.has_closures != bool(axis.timetable):
        return replace(axis, pace=0.0)
    return replace(axis, pace=min(rows.spacing, axis.pace))


def _plainly_even(index: pd.Index, observed: Mask, zone: str) -> Even | None:
    """Return the calendar of exactly even rows whose target is mostly there: the usual case."""
    if np.count_nonzero(observed[1:] & observed[:-1]) < 0.7 * np.count_nonzero(observed):
        return None
    return Even.exact(index, zone, even_spacing(index))


def _bursts(stamps: pd.Index, zone: str) -> Even | None:
    """Return the calendar of values that come two or three at a time, ending on each burst."""
    blank = Even.anchored(stamps, zone)
    readings = blank.readings(stamps[:5000])
    for size in (2, 3) if len(readings) > 30 else ():
        periods = readings[size:] - readings[:-size]
        period = float(np.median(periods))
        sparse = period >= 2 * size * usual_gap(stamps[:5000])
        ends = readings[:-1][np.diff(readings) > period / 2]
        if sparse and np.mean(periods == period) > 0.8 and len(ends) > 0.8 * len(readings) / size:
            return replace(blank, step=period, phase=float(np.median(ends % period)))
    return None


def _length_of(step: object, stamps: pd.Index, own: AnyCalendar | None) -> Duration:
    """Read ``step=``. A number is in the index's units, or counts the steps of dated rows."""
    count = as_count(step)
    kind = index_kind(stamps)
    if count is None and kind == "count":
        raise TailcastError(
            f"step is {step!r}, but the data's index holds integers, not times. "
            "Give a number in the index's own units, such as 10."
        )
    if count is None:
        length = duration(step, "step")
        if not 0 < length.seconds <= _LONGEST_STEP:
            raise TailcastError(f"step is {step!r}, but must be above 0 and at most 100 years.")
        if length.months and (kind != "dates" or length.months % 1):
            raise TailcastError(f"step is {step!r}, but months must be whole, and need dated rows.")
        return length
    if kind != "dates":
        return Duration(checks.positive("step", count))
    is_uneven = isinstance(own, Timetable) and (own.spacing == DAY or own.week.is_sparse)
    if own is None or is_uneven or not count.is_integer():
        raise TailcastError(f'step is {step!r}, but here it needs a unit, as in "1h" or "7D".')
    return own.length(int(checks.positive("step", count)))


def _with_step(
    length: Duration, stamps: pd.Index, own: AnyCalendar | None, binning: Binning, zone: str
) -> Axis:
    if own is None:
        bins: AnyCalendar = _bins(length, stamps, None, zone)
        shifted = bins.aligned(stamps)
        if shifted.fits(stamps):
            return Axis(shifted)
        if length.seconds <= DAY and (sessions := _open_bins(length, stamps, zone)):
            return Axis(sessions, binning)
        _refuse_drifting(length, stamps, zone)
        return Axis(bins, binning)
    if isinstance(own, Timetable) and own.week.is_sparse:
        if length.seconds == usual_gap(stamps) and DAY % length.seconds:
            return Axis(own)
        _refuse_drifting(length, stamps, zone)
    if length.seconds < 0.999 * own.spacing:
        raise TailcastError(
            f"step is finer than the target, which has one value every {own.describe_spacing()}, "
            "and no values are made up.",
            Remedy("Leave {step} out, or give a coarser one.", step=...),
        )
    # A step of "1D" asks for every day of the calendar, where some are closed.
    if length.seconds < 1.001 * own.spacing and not (own.has_closures and own.spacing == DAY):
        positions = own.positions(stamps)
        if (np.abs(positions - np.rint(positions)) <= own.tolerance).all():
            return Axis(own)
        bins = own
    else:
        bins = own.coarsened(length) or _bins(length, stamps, own, zone)
    timetable = own if isinstance(own, Timetable) else None
    grain = own.spacing if timetable else own.step
    axis = Axis(bins, binning, grain=grain, pace=grain, timetable=timetable)
    return replace(axis, has_leap_days=not (length.months and isinstance(own, NoLeap)))


def _bins(length: Duration, stamps: pd.Index, own: AnyCalendar | None, zone: str) -> Even | Months:
    """Return bins that end with the local hour, day, week, month or year.

    Where the rows are whole days or months, a bin ends on its last row: 31 January, not 1 February.
    """
    blank = Even.anchored(stamps, zone)
    if blank.kind != "dates":
        return replace(blank, step=length.seconds, phase=float(-blank.anchor % length.seconds))
    wall = float(since(wall_clock(stamps[:1], zone), 0)[0])
    whole_days = own.spacing >= DAY if own else wall_clock(stamps, zone).is_normalized
    if length.months:
        anchor, phase = (-1, 30 * DAY + wall % DAY) if whole_days else (0, 0.0)
        return Months(int(length.months), anchor, phase, zone)
    if length.seconds % DAY == 0:
        last_day = MONDAY - DAY * (7 - own.last_weekday if isinstance(own, Timetable) else 1)
        phase = last_day + (wall % DAY if whole_days and own else DAY)
        return Even(length.seconds, phase=phase % length.seconds, zone=zone, clock="wall")
    east = round(wall - float(since(stamps[:1], 0)[0]))
    return replace(blank, step=length.seconds, phase=float(-east % length.seconds))


def _open_bins(length: Duration, stamps: pd.Index, zone: str) -> Timetable | None:
    """Return the bins that are open, if stamps on no grid keep regular hours all the same."""
    if index_kind(stamps) != "dates" or length.seconds < 1 or DAY % length.seconds:
        return None
    fine = _HOUR if length.seconds % _HOUR.seconds == 0 else length
    bins = _bins(fine, stamps, None, zone)
    found = Timetable.find(bins.times(_filled_slots(bins, stamps)), zone)
    if not found or found.spacing != fine.seconds:
        return None
    found = replace(found, tolerance=EXACT)
    return found if fine == length else found.coarsened(length)


def _refuse_drifting(length: Duration, stamps: pd.Index, zone: str) -> None:
    """Refuse bins that would drift through opening hours, and take the nights for gaps."""
    if 1 < length.seconds < DAY and DAY % length.seconds and _open_bins(_HOUR, stamps, zone):
        raise TailcastError(
            f"step is {length}, but the data have opening hours, so it must divide a day.",
            Remedy("Give {step}.", step=_step_that_works(stamps, zone)),
        )


def _filled_slots(bins: AnyCalendar, stamps: pd.Index) -> Array:
    return np.unique(np.ceil(bins.positions(stamps) - EXACT))


def _step_that_works(stamps: pd.Index, zone: str) -> str | float:
    """Return the finest round step at which 95% of the filled bins follow a filled one."""
    usual = float(np.median(np.diff(Even.anchored(stamps, zone).readings(stamps))))
    dated = index_kind(stamps) == "dates"
    if dated and usual > 4 * DAY:
        days_of_month = wall_clock(stamps, zone).day.nunique()
        if days_of_month < min(10, len(stamps) / 3):  # such as the 1st, 11th and 21st
            usual = max(usual, MONTH)
    for length in _round_steps(usual, dated):
        bins = _open_bins(length, stamps, zone) or _bins(length, stamps, None, zone)
        slots = _filled_slots(bins, stamps)
        if len(slots) < 2 or np.mean(np.diff(slots) == 1) >= 0.95:
            break
    if dated:
        return str(length)
    return int(length.seconds) if length.seconds >= 1 else length.seconds


def _round_steps(least: float, dated: bool) -> Iterator[Duration]:
    decade = int(np.floor(np.log10(least)))
    decimal = [
        float(f"{lead}e{power}") for power in range(decade, decade + 9) for lead in (1, 2, 5)
    ]
    lengths = [Duration(size) for size in decimal if size < 1 or not dated]
    if dated:
        lengths += map(duration, f"{_ROUND_STEPS} {_ROUND_MONTHS}".split())
    return (length for length in lengths if length.seconds >= min(0.9 * least, _LONGEST_STEP))


def _changing_axis(stamps: pd.Index, binning: Binning, zone: str) -> Axis | None:
    """Return bins of the coarsest spacing that lasts, if some stretch of stamps is finer."""
    times = since(stamps, 0)
    gaps = np.diff(times)
    changes = (gaps[1:] > _LIKE * gaps[:-1]) | (gaps[:-1] > _LIKE * gaps[1:])
    edges = np.flatnonzero(np.concatenate([[True], changes, [True]]))
    long = np.flatnonzero(np.diff(edges) >= _SHORTEST_RUN)
    starts, stops = edges[long], edges[long + 1]
    counts, spans = stops - starts, times[stops] - times[starts]
    spacings = spans / counts
    if counts.sum() < max(len(gaps) / 2, 1) or spacings.max() < _LIKE * spacings.min():
        return None
    runs = pd.DataFrame({"start": starts, "gaps": counts, "span": spans, "spacing": spacings}, long)
    ordered = runs.spacing.sort_values()
    runs["kind"] = (ordered > _LIKE * ordered.shift()).cumsum()
    kinds = runs.groupby("kind")[["gaps", "span"]].sum()
    lasting = kinds.index[
        (kinds.gaps >= _LEAST_GAPS) & (kinds.span >= _LEAST_SHARE * runs.span.sum())
    ]
    if not lasting.any():  # only the finest
        return None
    runs["stretch"] = (runs.kind.diff() != 0).cumsum()
    coarse_runs = runs[runs.kind == lasting[-1]]
    longest = runs.index[runs.stretch == coarse_runs.groupby("stretch").gaps.sum().idxmax()]
    coarse = calendar_of(stamps[edges[longest[0]] : edges[longest[-1] + 1] + 1], zone)
    if coarse is None:
        return None
    grains = (kinds.span / kinds.gaps).tolist()
    grains[lasting[-1]] = coarse.spacing
    if isinstance(coarse, Timetable):
        coarse = replace(coarse, tolerance=TOLERANCE * grains[0] / coarse.spacing)
    firsts = runs.drop_duplicates("stretch")
    stretches = tuple((float(times[run.start]), grains[run.kind]) for run in firsts.itertuples())
    # A spike must not wait for the rest of its step, which one coarse value alone would fill.
    pace = coarse.spacing if binning in ("max", "min") else grains[0]
    return Axis(coarse, binning, grain=grains[0], pace=pace, grains=stretches)
