"""A user's series, real or complex, as one value a step; and results back on its own index."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast.errors import TailcastError
from tailcast.series.columns.missing import UNIVERSAL, suspected_codes
from tailcast.series.grid import DAYS_PER_YEAR
from tailcast.series.record import Record, prepare
from tailcast.series.table import UNNAMED
from tailcast.series.times.durations import DAY, as_count, duration

MOST_CELLS = 250_000_000  # in one result: 2 GB
CACHED_VALUES = 1 << 16  # transformed at once, they stay in the processor's cache
_FEWEST = 4
_SECONDS = {"years": DAY * DAYS_PER_YEAR, "days": DAY, "seconds": 1}
_NAMED_UNITS = {"mjd": "days", "year": "years"}
_WORDS = {"years": DAY * DAYS_PER_YEAR, "days": DAY, "hours": 3600, "minutes": 60}


class ReadOptions(TypedDict, total=False):
    """How to find the series in the data, as for ``tc.fit``. A coarser ``step`` takes means."""

    target: str | None
    step: int | float | str | None
    time: str | None
    tz: str | None
    missing: Any


@dataclass(frozen=True)
class Sampled:
    """A series from its first observed step to its last.

    Attributes
    ----------
    values
        One a step, with NaN in gaps.
    spacing, unit
        The length of a step, and the unit of every period: ``"days"`` for dates and Modified
        Julian Dates, ``"years"`` for numbers so named, ``"seconds"`` for other floats,
        ``"steps"`` for row numbers, and otherwise ``"index units"``.
    index, rows
        The data's own labels, and the step of each; None if there is just one for each step.
    times
        Gives the times of any steps.
    """

    values: Array
    name: str
    spacing: float
    unit: str
    index: pd.Index
    rows: Array | None
    times: Callable[[Array], pd.Index]

    def steps(self, span: object, name: str, *, least: int = 2) -> int:
        """Return a window, given as a count or a duration, as the nearest number of steps."""
        if as_count(span) is None:
            span = round(self.period(span, name) / self.spacing)
        steps = checks.count(f"{name}, in steps,", span, least=least)
        if steps > len(self.values):
            raise TailcastError(
                f"{name} is {steps:,} steps, but the series has only {len(self.values):,}. "
                f"Use at most half of them: {len(self.values) // 2:,}."
            )
        return steps

    def period(self, span: object, name: str) -> float:
        """Return a number in ``unit``, or a duration such as "12h", as a number in ``unit``."""
        if as_count(span) is not None:
            return checks.number(name, as_count(span))
        seconds = duration(span, name).seconds
        if self.unit not in _SECONDS:
            raise TailcastError(
                f"{name} is {span!r}, but the data's index holds no times. Give a plain number."
            )
        return seconds / _SECONDS[self.unit]

    def radians(self, period: object, name: str) -> float:
        """Return a period as radians a step. Only a complex series has negative periods."""
        steps = self.period(period, name) / self.spacing
        if (abs(steps) if np.iscomplexobj(self.values) else steps) < 2 - 1e-9:
            raise TailcastError(
                f"{name} is {period}, but must be at least two steps: "
                f"{2 * self.spacing:g} {self.unit}."
            )
        return 2 * np.pi / steps

    def in_words(self, period: float) -> str:
        """Return a period in a unit that suits its size, such as "12.42 hours"."""
        if self.unit not in _SECONDS:
            return f"{period:.5g} {self.unit}"
        seconds = period * _SECONDS[self.unit]
        word = next((word for word, size in _WORDS.items() if abs(seconds) >= 2 * size), "seconds")
        return f"{seconds / _WORDS.get(word, 1):.4g} {word}"

    def every_time(self) -> pd.Index:
        """Return the time of each step: the data's own, unless they leave rows out."""
        if self.rows is None:
            return self.index
        start, stop = np.searchsorted(self.rows, [0, len(self.values)])
        if stop - start == len(self.values):
            return self.index[start:stop]
        return self.times(np.arange(len(self.values)))

    def frame(self, columns: Array, names: Any) -> pd.DataFrame:
        """Return rows of one value a step as the columns of a table on the data's own index."""
        return pd.DataFrame(self._by_label(columns).T, self.index, names, copy=False)

    def series(self, values: Array) -> pd.Series:
        """Return one value a step on the data's own index."""
        return pd.Series(self._by_label(values), self.index, name=self.name, copy=False)

    def _by_label(self, values: Array) -> Array:
        if self.rows is None:
            return values
        values = values.take(self.rows, axis=-1, mode="clip")
        values[..., (self.rows < 0) | (self.rows >= len(self.values))] = np.nan
        return values


def sample(data: Any, reading: ReadOptions, *, to_last_row: bool = False) -> Sampled:
    """Put a table, Series or array on a regular axis. A Series or array may be complex.

    The values may be the user's own array, so must not be changed.
    """
    for option in reading:
        checks.one_of("An option", option, ReadOptions.__annotations__)
    if not reading and _is_ready(data):
        return Sampled(data, UNNAMED, 1.0, "steps", pd.RangeIndex(len(data)), None, pd.Index)
    record, values, name = _prepared(data, reading)
    observed = ~np.isnan(values)
    count = np.count_nonzero(observed)
    if count < _FEWEST:
        raise TailcastError(f"{name} has {count} values, but needs at least {_FEWEST}.")
    first = int(observed.argmax())
    trailing = 0 if to_last_row else int(observed[::-1].argmax())
    rows = None
    if first or trailing or len(record.rows) != len(values):
        rows = record.rows - first
    kept = values[first : len(values) - trailing]
    return Sampled(
        kept, name, *_spacing(record), record.index, rows, partial(_times, record, first)
    )


def _is_ready(data: Any) -> bool:
    """Return whether the data are a bare array of numbers with nothing to mend or to refuse."""
    if type(data) is not np.ndarray or data.dtype != float or data.ndim != 1 or len(data) < _FEWEST:
        return False
    least, most = data.min(), data.max()
    return bool(max(UNIVERSAL) < least <= most < np.inf) and not suspected_codes(data)


def _prepared(data: Any, reading: ReadOptions) -> tuple[Record, Array, str]:
    """Return the record, its value at each step, and its name."""
    if getattr(getattr(data, "dtype", None), "kind", "") != "c" or np.ndim(data) != 1:
        record = prepare(data, every_row=True, **reading)
        return record, record.grid.target, record.schema.target
    series = pd.Series(data)
    parts = pd.DataFrame({"real": np.real(series), "imaginary": np.imag(series)}, series.index)
    options: ReadOptions = {**reading, "target": "real"}
    record = prepare(parts, covariates=["imaginary"], every_row=True, **options)
    values = record.grid.target + 1j * record.grid.covariates[:, 0]
    return record, values, UNNAMED if series.name is None else str(series.name)


def _times(record: Record, first: int, steps: Array) -> pd.Index:
    return record.times(first + steps)


def gap_filled(values: Array) -> Array:
    """Return the values with each gap filled by linear interpolation."""
    gaps = np.isnan(values)
    if not gaps.any():
        return values
    return np.interp(np.arange(len(values)), np.flatnonzero(~gaps), values[~gaps])


def check_size(rows: int, columns: int, remedy: str) -> None:
    """Refuse a result that would not fit in memory."""
    if rows * columns > MOST_CELLS:
        raise TailcastError(
            f"The result would hold {rows:,} × {columns:,} values, over the limit of "
            f"{MOST_CELLS:,}. {remedy}"
        )


def _spacing(record: Record) -> tuple[float, str]:
    calendar = record.schema.axis.calendar
    if calendar.kind == "dates":
        return calendar.step / DAY, "days"
    unit = _NAMED_UNITS.get(str(record.index.name).lower())
    if unit:
        return calendar.step, unit
    if calendar.kind == "count":
        return calendar.step, "steps" if calendar.step == 1 else "index units"
    return calendar.step, "seconds"
