"""Peaks of a tail that shifts in time, as the sea's does, over a threshold that moves with it.

They are a point process whose location is linear in time (Coles 2001, chapter 7). That holds above
any high threshold, so the threshold's own slope is rough, and the trend is fitted afresh.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast.errors import Remedy, TailcastError
from tailcast.extremes.data.intake import DataMatrix
from tailcast.extremes.data.observed import Observed, Timeline
from tailcast.extremes.data.years import years_of
from tailcast.extremes.inference.sample import Sample
from tailcast.extremes.inference.terms import TREND, Terms
from tailcast.extremes.picking.exceedances import Exceedances, Side

_STAGES = 40  # of the record, to integrate over
_LEAST_YEARS = 3  # in fewer, the seasons pass for a trend


@dataclass(frozen=True)
class MovingPeaks:
    """The peaks of a series less ``rise`` a year, which leaves its last value as it is."""

    detrended: Exceedances
    rise: float  # signed as the observed values are
    years: Array  # the time of each observed value

    @classmethod
    def of(cls, table: DataMatrix, clock: Timeline, side: Side, separation: Any) -> Self:
        observed = Observed.of(table.values[:, 0], clock, side.sign)
        if not observed.years >= _LEAST_YEARS:
            raise TailcastError(
                f"A trend needs {_LEAST_YEARS} observed years.",
                Remedy("If the rows have no dates, give {per_year}.", per_year=...),
            )
        years = years_of(table.times)[observed.seen]
        if clock.kind != "dates" and clock.record == "series":
            years = years / clock.year
        level = side.for_column(table.columns, 0)
        rise = _rough_rise(observed, years) if level is None else 0.0
        level_at_end = replace(observed, values=observed.values - rise * (years - years[-1]))
        return cls(Exceedances.beyond(level_at_end, side.sign, level, separation), rise, years)

    def series(self, table: DataMatrix) -> pd.Series:
        """Return the peaks as they were observed."""
        found = self.detrended
        rows = found.observed.rows(found.places)
        return pd.Series(table.values[rows, 0], table.times[rows], name=table.columns.labels[0])

    def shifting(self, steady: Sample, unit: float) -> tuple[Terms, Sample, Array]:
        """Return the trend, a sample that has it, and where to start the fit.

        ``steady`` is the sample of the detrended peaks, in this ``unit``. Its one threshold becomes
        one for each stage of the record, and they share its exposure by their observed time.
        """
        spans, places = self.detrended.observed.spans, self.detrended.places
        stage = ((self.years - self.years[0]) / np.ptp(self.years) * (_STAGES - 1e-6)).astype(int)
        lengths = np.bincount(stage, spans)
        filled = lengths > 0
        middles = np.bincount(stage, spans * self.years)[filled] / lengths[filled]
        times = np.r_[self.years[places], middles]
        terms = Terms.of([TREND], self.years, {})
        shifts = self.rise / unit * (times - terms.last)
        values = np.r_[steady.values[0, :-1], np.zeros(len(middles))] + shifts
        exposure = np.r_[np.zeros(len(places)), len(places) * lengths[filled] / spans.sum()]
        sample = replace(
            steady,
            values=values[None],
            event=(exposure == 0).astype(float),
            exposure=exposure[None],
            design=terms.design(times, {}),
            owner=terms.owner,
        )
        return terms, sample, self.rise / unit * np.r_[terms.centre, 0, 0, terms.spread]


def _rough_rise(observed: Observed, years: Array) -> float:
    """Return the yearly change of the top 2% of values, from one half of a record to the other.

    It is 0 where that level is the record's own floor: among listed peaks, or in a desert.
    """
    halves = np.array_split(np.array([years, observed.values]), 2, axis=1)
    early, late = (np.quantile(values, 0.98) for _, values in halves)
    if observed.clock.record != "series" or min(early, late) <= np.median(observed.values) == 0:
        return 0.0
    return float((late - early) / (halves[1][0].mean() - halves[0][0].mean()))
