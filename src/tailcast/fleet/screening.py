"""``covariates="auto"`` in a fleet: which few of all the other series are worth trying for each.

Every series is sampled once, at times common to them all, so that screening one against the rest is
a matrix product. Only those that pass are joined to it, or sent to its worker.
"""

import threading
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tailcast._support.threads import serial_blas
from tailcast._support.types import Array
from tailcast.errors import TailcastError, collect_notices
from tailcast.fleet.network import NO_TIMES, Peers, kind_of_times
from tailcast.methods.common.character import calendar_periods
from tailcast.model import inputs
from tailcast.model.fitting import FitOptions, Task
from tailcast.model.inputs import LEAST_ORIGINS, SHORTLIST, TERMS, Auto
from tailcast.reading.joining import at_ends_of_periods
from tailcast.series.columns.values import numbers
from tailcast.series.times.durations import DAY
from tailcast.series.times.stamps import since, usual_gap
from tailcast.signal.robust import thinned

_MOST_TIMES = 1_500
_STRETCHES = 10  # of a record: a backtest's block knows of the screens that ended before it
_OF_A_TABLE = ("target", "time", "tz", "limits", "covariates", "known_ahead", "forecasts")


class Target(NamedTuple):
    """One series' outcomes, at those of the common times that have one."""

    origins: Array  # places among the common times
    outcomes: Array
    ends: Array  # the time of each window's last row
    windows: float  # end to end, that an origin stands for
    periods: list[float]  # of its calendar


class Panel(NamedTuple):
    """The series of a fleet that can be inputs, at the common times."""

    kinds: pd.Series  # of each one's times, by name
    times: Array
    terms: Array  # ``TERMS`` columns a series
    squares: Array  # of those
    targets: dict[str, Target]


class Screen:
    """Screens each of a fleet's series against the others. It reads them when first asked."""

    def __init__(self, network: Peers, options: FitOptions) -> None:
        self._network = network
        unused: Any = dict.fromkeys(_OF_A_TABLE)
        self._options = replace(options, **unused, missing=[])
        self._lock = threading.Lock()
        self._found: dict[str, Auto] = {}

    def auto(self, name: str) -> Auto:
        """Return what chooses this series' inputs, with the series that passed."""
        with self._lock, collect_notices(silent=True):  # each series' own row tells them
            panel = self._panel
        if name not in self._found:
            with serial_blas:
                self._found[name] = _screened(panel, name) if panel else Auto()
        return self._found[name]

    @cached_property
    def _panel(self) -> Panel | None:
        series = {}
        for name in self._network.sources:
            with suppress(TailcastError):
                values, _, codes = self._network.input(name)
                if len(values) >= LEAST_ORIGINS and kind_of_times(values.index) != NO_TIMES:
                    series[name] = pd.Series(numbers(values, name, codes), values.index)
        if not series:
            return None
        indexes = [values.index for values in series.values()]
        stamps = [thinned(since(index, 0), _MOST_TIMES) for index in indexes]
        times = thinned(np.unique(np.concatenate(stamps)), _MOST_TIMES)
        finest = min(map(usual_gap, indexes))
        terms, targets = np.zeros((len(times), len(series), TERMS), np.float32), {}
        for place, (name, values) in enumerate(series.items()):
            with suppress(TailcastError):
                task = self._task(at_ends_of_periods(values, finest, name))
                terms[:, place], targets[name] = _sampled(task, times)
        table = terms.reshape(len(times), -1)
        kinds = pd.Series(map(kind_of_times, indexes), list(series), object)
        return Panel(kinds, times, table, table**2, targets)

    def _task(self, values: pd.Series) -> Task:
        try:
            return self._options.task(values)
        except TailcastError:  # its step does not suit the question, but it may still be an input
            return FitOptions(horizon=1, missing=[], record="series").task(values)


def _sampled(task: Task, times: Array) -> tuple[Array, Target]:
    """Return a series' terms as they stood at these times, and its outcomes."""
    grid, question = task.record.grid, task.question
    stamps = since(task.record.times(np.arange(len(grid) + question.reach)), 0)
    rows = stamps.searchsorted(times, "right") - 1
    values = _winsorised_so_far(grid.target)
    scale = 2.0 ** -np.frexp(np.nanmax(np.abs(values)))[1]  # for float32; it rounds nothing
    terms = inputs.terms(scale * values, question.reach)[rows.clip(0, len(grid) - 1)]

    outcomes = scale * inputs.rises(values, question)
    is_known = np.isin(rows, np.flatnonzero(~np.isnan(outcomes)))
    origins = np.flatnonzero(is_known & (np.diff(rows, prepend=-1) > 0))
    rows = rows[origins]
    spacing = np.median(np.diff(rows)) if len(rows) > 1 else 1
    windows = min(1, float(spacing) / question.horizon)
    ends = stamps[rows + question.reach]
    return terms, Target(origins, outcomes[rows], ends, windows, calendar_periods(grid))


def _winsorised_so_far(values: Array) -> Array:
    """Like ``winsorise``, but by the range up to each row: one spike would hide any correlation."""
    past = pd.Series(values).expanding(3)
    low, high = past.quantile(0.001, "higher").to_numpy(), past.quantile(0.999, "lower").to_numpy()
    return np.where(np.isnan(low), values, values.clip(2 * low - high, 2 * high - low))


def _screened(panel: Panel, name: str) -> Auto:
    """Screen the other series on ever longer stretches from the start, and note who passed when."""
    if name not in panel.targets:
        return Auto()
    names, target = panel.kinds.index, panel.targets[name]
    is_other = (panel.kinds.to_numpy() == panel.kinds[name]) & (names != name)
    count, origins = int(is_other.sum()), target.origins
    if count <= SHORTLIST:
        return Auto(dict.fromkeys(names[is_other], -np.inf), count)
    if len(origins) < LEAST_ORIGINS:
        return Auto()
    own = panel.terms.reshape(-1, len(names), TERMS)[origins, names.get_loc(name)]
    calendar = inputs.cycles(panel.times[origins] / DAY, target.periods)
    known = np.zeros((len(panel.times), calendar.shape[1] + TERMS + 1))
    known[origins] = np.column_stack([calendar, own, target.outcomes])
    lasts = np.arange(1, _STRETCHES + 1) * len(origins) // _STRETCHES - 1
    fits = is_other * inputs.screen(known, panel.terms, panel.squares, [0, *origins[lasts] + 1])
    known_from: dict[str, float] = {}
    for last, fit in zip(lasts, fits, strict=True):
        best = np.argsort(-fit)[:SHORTLIST]
        for other in names[best[fit[best] > inputs.luck(count, last * target.windows) / 2]]:
            known_from.setdefault(other, target.ends[last])
    return Auto(known_from, count)
