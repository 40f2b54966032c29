"""An archive made fit to learn from: no column holds the observations, or a running total."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast.errors import TailcastError, notify
from tailcast.series.axis.axis import Binning
from tailcast.series.record import Record
from tailcast.series.runs.archive import Runs
from tailcast.series.runs.provider import Provider
from tailcast.series.times.stamps import since

_SAMPLE_RUNS = 1000  # the first that overlap the series
_LEAST_CHANGES = 10  # of a column, before it is judged
_ROUNDING = 0.01  # of a column's mean change, within which two values are the same


def runs_to_train_on(table: Any, record: Record) -> tuple[Runs, Provider]:
    """Return a user's archive as a model learns from it, and what the model keeps of it."""
    schema, grid = record.schema, record.grid
    runs = Runs.of(table, record.axis.calendar, target=schema.target)
    observed = np.flatnonzero(~np.isnan(grid.target))
    times = since(record.times(np.arange(len(grid))), 0)
    first = int(np.searchsorted(runs.issues, times[observed[0]]))
    sample = runs.between(first, min(first + _SAMPLE_RUNS, len(runs.issues)))
    kept = [name for name in runs.names if not _holds_observations(sample, name, record, times)]
    if not kept:
        raise TailcastError("The forecasts hold nothing but the observations. Give a model's runs.")
    if len(kept) < len(runs.names):
        values = runs.values[:, [runs.names.index(name) for name in kept]]
        runs = replace(runs, names=tuple(kept), values=values)
    times, target = times[observed], grid.target[observed]
    totals = tuple(name for name in kept if _never_falls(sample, sample.column(name)))
    if totals and _never_falls(sample, np.interp(sample.time, times, target)):
        totals = ()  # the target is a running total too
    for name in totals:
        notify(f"The forecasts' {name} is a running total within each run, so it was differenced.")
    runs = runs.differenced(totals)
    provider = Provider.of(runs, schema.target, times, target, record.axis)
    return runs, replace(provider, totals=totals)


def _holds_observations(runs: Runs, name: str, record: Record, times: Array) -> bool:
    """Tell whether a column is what was later observed, as in a table of cross-validation."""
    values = runs.column(name)
    ahead = (runs.time > runs.issued) & (runs.time <= times[-1]) & ~np.isnan(values)
    stamps, earliest = np.unique(runs.time[ahead], return_index=True)
    values = values[ahead][earliest]
    steps = np.searchsorted(times, stamps - record.axis.tolerance * record.axis.calendar.spacing)
    schema, grid = record.schema, record.grid
    binning = record.axis.binning or "last"
    pairs = [(limit.approach(values), binning) for limit in schema.limits]
    pairs += [(values, "mean")] * len(schema.covariates) + [(values, binning)]
    for (said, how), seen in zip(pairs, [*grid.covariates.T, grid.target], strict=True):
        if _are_same(said, steps, how, seen):
            notify(
                f"The forecasts' {name} equals the observations that came later, so it was left "
                "out: no run could have known them."
            )
            return True
    return False


def _are_same(values: Array, steps: Array, binning: Binning, seen: Array) -> bool:
    """Compare where the observations move: any forecast is right on a dry day, or a still one."""
    said = pd.Series(values).groupby(steps).agg(binning)
    steps = said.index.to_numpy()
    changes = np.abs(seen[steps] - seen[np.maximum(steps - 1, 0)])
    moves = changes > 0
    if np.count_nonzero(moves) < _LEAST_CHANGES:
        return False
    errors = np.abs(said.to_numpy() - seen[steps])[moves]
    return bool(np.mean(errors <= _ROUNDING * changes[moves].mean()) > 0.9)


def _never_falls(runs: Runs, values: Array) -> bool:
    """Tell whether values only rise within a run, and start low again in the next one."""
    known = ~np.isnan(values)
    path, values = np.cumsum(runs.starts_path)[known], values[known]
    changes, inside = np.diff(values), np.diff(path) == 0
    rises = changes[inside & (changes > 0)]
    if len(rises) < _LEAST_CHANGES or inside.all():
        return False
    noise = _ROUNDING * rises.mean()  # GRIB packs each field with its own rounding
    restarts = values[1:][~inside].mean() < 0.75 * values[:-1][~inside].mean()
    return bool(restarts and min(values.min(), changes[inside].min()) >= -noise)
