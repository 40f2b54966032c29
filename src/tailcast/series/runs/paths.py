"""Each run's values at the steps of a series, from the first origin that may see it."""

from collections.abc import Sequence

import numpy as np

from tailcast._support.jit import jit
from tailcast._support.types import Array
from tailcast.series.axis.axis import Binning
from tailcast.series.runs.archive import Runs

_RULES = (None, "max", "min", "sum", "mean", "last")
_POINT, _MAX, _MIN, _SUM, _MEAN, _LAST = range(len(_RULES))


def paths_of(runs: Runs, times: Array, length: int, binnings: Sequence[Binning | None]) -> Array:
    """Return the values by column, run, member and step; NaN where a run does not reach.

    A run's ``length`` steps start at the first of ``times`` that is not before its issue. A step
    that holds several of its values gathers them by the column's binning, if it has one. Any other
    step is interpolated linearly.
    """
    starts = np.flatnonzero(runs.starts_path)
    run = np.searchsorted(runs.starts, starts, "right") - 1
    member = np.arange(len(starts)) - np.searchsorted(run, run)
    firsts = np.searchsorted(times, runs.issued[starts])
    bounds = np.append(starts, len(runs.time))
    paths = np.full((len(binnings), run[-1] + 1, member.max() + 1, length), np.nan)
    for column, binning, own in zip(runs.values.T, binnings, paths, strict=True):
        values = np.ascontiguousarray(column)
        _fill(own, run, member, firsts, bounds, runs.time, values, times, _RULES.index(binning))
    return paths


@jit
def _fill(
    paths: Array,
    run: Array,
    member: Array,
    firsts: Array,
    bounds: Array,
    valid: Array,
    values: Array,
    times: Array,
    rule: int,
) -> None:
    for k in range(len(run)):
        path = paths[run[k], member[k]]
        row = bounds[k]  # the first that lies after the step
        stop = bounds[k + 1]
        before = -1  # the last with a value that does not
        for step in range(len(path)):
            time = times[firsts[k] + step]
            count = 0
            gathered = 0.0
            while row < stop and (valid[row] <= time or np.isnan(values[row])):
                if not np.isnan(values[row]):
                    before = row
                    if valid[row] > times[firsts[k] + step - 1]:
                        count += 1
                        gathered = _gather(gathered, values[row], count, rule)
                row += 1
            if count > 1 and rule != _POINT:
                path[step] = gathered
            elif before >= 0 and valid[before] == time:
                path[step] = values[before]
            elif row == stop:
                break
            elif before >= 0:
                share = (time - valid[before]) / (valid[row] - valid[before])
                path[step] = values[before] + share * (values[row] - values[before])


@jit
def _gather(so_far: float, value: float, count: int, rule: int) -> float:
    if count == 1 or rule == _LAST:
        return value
    if rule == _MAX:
        return max(so_far, value)
    if rule == _MIN:
        return min(so_far, value)
    return so_far + value if rule == _SUM else so_far + (value - so_far) / count
