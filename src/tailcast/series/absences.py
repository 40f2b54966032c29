"""What an absent row means: a gap in a ``"series"``, but calm weather in a list of ``"peaks"``."""

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast.errors import Remedy, TailcastError
from tailcast.series.axis.axis import Axis
from tailcast.series.axis.placing import place
from tailcast.series.calendars.timetable import Timetable
from tailcast.series.times.durations import DAY, MONTH
from tailcast.series.times.stamps import exact_step, index_kind, like_index, since
from tailcast.series.times.zones import wall_clock

IF_GAPS = Remedy("If the absent rows were not observed, say {record}.", record="series")
IF_CALM = Remedy("If the absent rows were dry or calm, say {record}.", record="peaks")

_GAPS_A_YEAR = 4  # with fewer, absent rows are outages or seasons
_LEAST_GAPS = 20  # before a forecast asks: its records may be far shorter than a year


def lacks_calm(
    values: Array, waits: Array, spans: Array, year: float, *, name: str, has_empty_rows: bool
) -> bool:
    """Return whether a series is cut off below some level, as one of wet days is; or ask.

    It then has many short gaps, and its observed values crowd against their least one, which is
    not 0. ``waits`` lie between the rows, and ``spans`` are the parts of them that are no gap.
    """
    if len(waits) < 100:
        return False
    short = waits < year / 4  # longer gaps are outages or seasons
    share = spans[short].sum() / waits[short].sum() if short.any() else 1
    if share > 0.8 or np.sum(spans < waits) < _GAPS_A_YEAR * waits.sum() / year:
        return False
    least, near, tenth, fifth = np.quantile(values, [0, 0.01, 0.1, 0.2])
    if least == 0 or tenth - least > 1.3 * (fifth - tenth):
        return False
    if abs(least) > near - least or np.sum(values == least) > 2:  # a whole series would reach 0
        return True
    if share > 0.6 or has_empty_rows:  # gaps are the safe reading, and empty rows say so
        return False
    raise TailcastError(f"{name} has rows for only {share:.0%} of its time.", IF_GAPS, IF_CALM)


def ask_if_peaks(index: pd.Index, target: Array, name: str, zone: str) -> None:
    """Refuse dated rows that may list only the steps at which the target was not 0."""
    if index_kind(index) != "dates" or not 0 < np.nanmin(target) < np.nanmean(target) / 2:
        return
    step = exact_step(wall_clock(index, zone), 0.05) or exact_step(index, 0.05)
    waits = np.diff(since(index, 0))
    if step is None or np.count_nonzero(waits > 1.5 * step) < _LEAST_GAPS:
        return
    if Timetable.find(index, zone):
        return
    values = target[~np.isnan(target)]
    spans = np.where(waits > 1.5 * step, step, waits)
    has_empty_rows = len(values) < len(target)
    if lacks_calm(values, waits, spans, 12 * MONTH, name=name, has_empty_rows=has_empty_rows):
        raise TailcastError(
            f"{name} has rows for only {spans.sum() / waits.sum():.0%} of its time, and is never "
            "0, as in a list of wet days.",
            IF_CALM,
            IF_GAPS,
        )


def step_of_peaks(stamps: pd.Index, zone: str) -> str | float | None:
    """Return the step of peaks too sparse to show a calendar: a day, or their shortest wait."""
    if index_kind(stamps) != "dates":
        return exact_step(stamps, 0)
    if wall_clock(stamps, zone).is_normalized:
        return f"{DAY}s"
    step = exact_step(stamps, 0.05)
    return step and f"{step:f}s"


def with_zero_rows(
    index: pd.Index, columns: list[Array], axis: Axis
) -> tuple[pd.Index, list[Array]]:
    """Give each step that has no row, up to the target's last value, one whose target is 0."""
    placement = place(axis, index, columns[0], "the target")
    last = placement.clock_rows[placement.kept].max(initial=0)
    absent = np.setdiff1d(np.arange(last), placement.clock_rows)
    if not len(absent):
        return index, columns
    stamps = index.append(
        like_index(placement.axis.calendar.times(placement.first + absent), index)
    )
    order = stamps.argsort()
    fills = [0.0] + [np.nan] * (len(columns) - 1)
    padded = (np.append(c, np.full(len(absent), f)) for c, f in zip(columns, fills, strict=True))
    return stamps[order], [column[order] for column in padded]
