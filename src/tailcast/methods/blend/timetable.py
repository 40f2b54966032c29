"""A daily or weekly timetable, as two more covariates.

They are periodic means: what the outcome has been at this time of day or week, and how far it has
risen from the origin, which holds whatever trend lies under it. Phases are read from the local
clock, so the cost is the same at any step, and a forecast needs no earlier cycle's rows.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tailcast._support.types import Array
from tailcast.core.question import Question
from tailcast.methods.common.character import calendar_periods
from tailcast.methods.common.values import as_values
from tailcast.methods.mixture.history import MOST_ORDER
from tailcast.series.grid import Grid
from tailcast.signal.robust import winsorise

_MOST_BINS = {1.0: 1_440, 7.0: 2_016}  # by the period in days: of a minute, and of five
_SHORT = 48  # steps: both methods see a cycle so short unaided
_LEAST_CYCLES = 2
_STALE = 25  # a mean outcome with so many times the squared error of the mean rise lags a trend
LEAST_SKILL = 0.3  # the R² that makes a cycle a timetable


@dataclass(frozen=True)
class PeriodicMeans:
    period: float  # in days
    means: Array  # one row a bin of the period: the outcome as a value, and its rise

    def columns(self, rows: Grid) -> Array:
        return self.means[
            _bins_since_1970(rows.days, self.period, len(self.means)) % len(self.means)
        ]


class Rehearsal(NamedTuple):
    """Periodic means, validated on an expanding window: each row knew only the cycles before it."""

    means: PeriodicMeans
    columns: Array  # at each training row, from the earlier cycles alone
    skill: float  # the share of the variance that they explain: of the outcome or of its rise

    @classmethod
    def best(cls, past: Grid, question: Question, labels: Array) -> Self | None:
        """Return that of the day or of the week; None if neither is worth a try."""
        periods = [period for period in _MOST_BINS if _is_unseen(past, period)]
        if not periods:
            return None
        series = question.direction * past.target
        values = winsorise(as_values(question, labels, series))
        pairs = np.column_stack([values, values - winsorise(series)])
        tried = [cls._of(past, period, question.reach, pairs) for period in periods]
        return max(tried, key=lambda rehearsal: rehearsal.skill)

    @classmethod
    def _of(cls, past: Grid, period: float, reach: int, pairs: Array) -> Self:
        bins = min(round(period / past.step_days), _MOST_BINS[period])
        places = _bins_since_1970(past.days, period, bins)
        places -= places.min() // bins * bins
        wait = 1 + int(reach * past.step_days / period)  # cycles, until a window has ended
        cells = (places.max() // bins + 1 + wait) * bins
        known = ~np.isnan(pairs[:, 0])
        later = places[known] + wait * bins
        sums = [np.bincount(later, weights, cells) for weights in (None, *pairs[known].T)]
        counts, *totals = np.reshape(sums, (3, -1, bins)).cumsum(axis=1)
        means = np.stack(totals, axis=-1) / np.where(counts, counts, np.nan)[..., None]
        columns = means.reshape(-1, 2)[places]

        scored = known & ~np.isnan(columns[:, 0])
        skill = 0.0
        if scored.any():
            missed = np.var(pairs[scored] - columns[scored], axis=0)
            variances = np.maximum(np.var(pairs[scored], axis=0), missed)
            skill = float(np.max(1 - (missed + 1e-300) / (variances + 1e-300)))
            if missed[0] > _STALE * missed[1]:
                means[..., 0] *= 0  # an idle column; what is unknown stays so
                columns[:, 0] *= 0
        return cls(PeriodicMeans(period, means[-1].copy()), columns, skill)


def might_keep_a_timetable(past: Grid) -> bool:
    """Return whether a day or a week is worth a try."""
    return any(_is_unseen(past, period) for period in _MOST_BINS)


def _is_unseen(past: Grid, period: float) -> bool:
    """Return whether the record holds this cycle, and ``mixture`` might miss it."""
    steps = period / past.step_days
    if past.slot is None or not _SHORT < steps <= len(past) / _LEAST_CYCLES:
        return False
    return steps > MOST_ORDER or period not in calendar_periods(past)


def _bins_since_1970(days: Array, period: float, bins: int) -> Array:
    """A quarter of a bin is added, so that rounding cannot move a stamp that lies on an edge."""
    return np.floor(days * (bins / period) + 0.25).astype(np.int64)
