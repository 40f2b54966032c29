"""What a model remembers of the archive that it learnt from.

The column with the target's name forecasts the target; failing that, the one that follows it in its
own units. If that column seems to be in another unit, a notice says so: the fit learns the
difference, but the runs' own score is wrong.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from tailcast._support.types import Array
from tailcast.errors import TailcastError, notify
from tailcast.series.axis.axis import Axis
from tailcast.series.columns.names import meant_columns, without_unit
from tailcast.series.runs.archive import Runs

_SAMPLE_RUNS = 200  # the first that overlap the series: later ones change nothing here
_LAGGED_SHARE = 0.5  # the latest of four runs then counts five eighths
_LEAST_CORRELATION = 0.3
_MOST_UNLIKE = 2.5  # deviations apart, or times as wide: feet are 3.3 times metres


@dataclass(frozen=True)
class Provider:
    """The outside model.

    Attributes
    ----------
    columns
        The names of its values.
    own
        The place of the one that forecasts the target itself, if one does.
    interval
        The usual steps from one run to the next.
    totals
        The columns that come as running totals since the run's start, and are differenced.
    lagged_share
        The weight of the latest few runs' mean, against the latest run, in the other columns.
    """

    columns: tuple[str, ...]
    own: int | None
    interval: int
    is_ensemble: bool
    totals: tuple[str, ...] = ()
    lagged_share: float = 0.0

    @classmethod
    def of(cls, archive: Runs, name: str, times: Array, target: Array, axis: Axis) -> Self:
        """Describe an archive beside the observed values of the target, and their times."""
        first = int(np.searchsorted(archive.issues, times[0]))
        stop = min(first + _SAMPLE_RUNS, int(np.searchsorted(archive.issues, times[-1], "right")))
        if first == stop:
            raise TailcastError(
                f"No run of the forecasts was issued while {name} was observed, so their worth "
                "cannot be learnt. Give an archive of past runs, not only the latest."
            )
        sample = archive.between(first, stop)
        step = float(np.median(np.diff(times[:10_000])))
        gaps = np.diff(sample.issues) if stop - first > 1 else step
        observed = np.interp(sample.time, times, target)
        own = _own_column(sample, name, observed)
        if own is not None and axis.binning != "sum":  # a total is unlike its parts
            _warn_of_other_unit(sample.names[own], sample.values[:, own], observed)
        return cls(
            columns=archive.names,
            own=own,
            interval=max(math.ceil(np.median(gaps) / step - 0.1), 1),
            is_ensemble=bool(np.ptp(sample.member)),
            lagged_share=_LAGGED_SHARE,
        )


def _own_column(sample: Runs, name: str, observed: Array) -> int | None:
    """Return the column of the target's name, or else the one that follows it, in its units."""
    named = meant_columns(name, sample.names) or meant_columns(without_unit(name), sample.names)
    if named:
        return sample.names.index(str(named[0]))
    misses = {}
    for k, column in enumerate(sample.values.T):
        known = ~np.isnan(column)
        said, seen = column[known], observed[known]
        if not (known.any() and said.std() and seen.std()):
            continue
        miss = np.abs(said - seen).mean() / np.abs(seen - seen.mean()).mean()
        if miss < 1 and np.corrcoef(said, seen)[0, 1] > _LEAST_CORRELATION:
            misses[k] = miss
    return min(misses, key=misses.__getitem__, default=None)


def _warn_of_other_unit(column: str, said: Array, observed: Array) -> None:
    known = ~np.isnan(said)
    said, seen = said[known], observed[known]
    if len(said) < _SAMPLE_RUNS:
        return
    narrow, wide = sorted([said.std(), seen.std()])
    if max(abs(said.mean() - seen.mean()), wide) > _MOST_UNLIKE * narrow > 0:
        notify(
            f"The forecasts' {column} is {said.mean():.3g} ± {said.std():.2g} where the observed "
            f"is {seen.mean():.3g} ± {seen.std():.2g}. If its unit differs, convert it: the fit "
            "learns the difference, but a backtest takes the runs at their word."
        )
