"""The two reference forecasts: climatology, which knows only the calendar, and persistence."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tailcast._support.types import Array, Mask
from tailcast.core.distributions.empirical import Spread
from tailcast.core.labels import outcomes
from tailcast.core.protocols import Traits
from tailcast.core.question import Question
from tailcast.series.grid import DAYS_PER_YEAR, Grid

LEAST_YEARS = 3
LEAST_DAYS = 60
PRIOR_WINDOWS = 10  # the weight of the whole record's share in each season's: a choice


@dataclass(frozen=True)
class SeasonalCells:
    """Cuts time into cells: so many seasons a year, times so many parts of the day."""

    seasons: int
    day_parts: int

    def cells(self, days: Array) -> Array:
        """Return each time's cell."""
        days = np.nan_to_num(days) + 1e-7  # a stamp on a cell's edge is in that cell
        season = np.floor(days / DAYS_PER_YEAR * self.seasons).astype(np.int64) % self.seasons
        return season * self.day_parts + ((days - np.floor(days)) * self.day_parts).astype(np.int64)

    def __len__(self) -> int:
        return self.seasons * self.day_parts


@dataclass(frozen=True)
class ClimatologyPredictor:
    calendar: SeasonalCells
    outcomes: Array  # sorted
    members: Array  # sorted: cell × len(outcomes) + rank, for each outcome that informs the cell
    prior_rows: float

    def start(self) -> None:
        return None

    def advance(self, state: None, rows: Grid, wanted: Mask) -> tuple[None, "SeasonalShares"]:
        return None, SeasonalShares(self, self.calendar.cells(rows.days[wanted]))


@dataclass(frozen=True)
class SeasonalShares:
    """``(hits + prior × base rate) / (n + prior)`` among the n past outcomes of each cell."""

    past: ClimatologyPredictor
    cells: Array

    def above(self, levels: Array) -> Array:
        ranked = self.past.outcomes
        return self._share(np.searchsorted(ranked, levels, "right"), len(ranked))

    def below(self, levels: Array) -> Array:
        return self._share(0, np.searchsorted(self.past.outcomes, levels))

    def _share(self, first: Array | int, last: Array | int) -> Array:
        members = self.past.members
        total = len(self.past.outcomes)
        prior = self.past.prior_rows
        cells = np.arange(len(self.past.calendar))
        if len(self.cells) > len(cells) and np.ptp(first) == np.ptp(last) == 0:  # one level for all
            return SeasonalShares(self.past, cells)._share(np.max(first), np.max(last))[self.cells]
        edges = np.searchsorted(members, np.arange(len(cells) + 1) * total)
        start = self.cells * total
        hits = np.searchsorted(members, start + last) - np.searchsorted(members, start + first)
        return (hits + prior * ((last - first) / total)) / (np.diff(edges)[self.cells] + prior)


@dataclass(frozen=True)
class Climatology:
    """How often the level was crossed in the past, at this time of year and of day.

    With three years of data, an origin draws on the ten weeks around it. With 60 days, and a
    window shorter than a day, it draws on its own three hours of the day. ``seasonal=False``
    gives the plain base rate.
    """

    seasonal: bool = True

    traits: ClassVar = Traits(
        "climatology", "A baseline: how often it happened at this time of year and of day."
    )

    def fit(self, past: Grid, question: Question, seed: int) -> ClimatologyPredictor:
        labels = outcomes(past.target, question)
        known = np.flatnonzero(~np.isnan(labels))
        known = known[np.argsort(labels[known])]
        span, window = len(past) * past.step_days, question.horizon * past.step_days
        yearly = self.seasonal and span >= LEAST_YEARS * 365 and window < 365
        daily = self.seasonal and span >= LEAST_DAYS and window < 1
        calendar = SeasonalCells(seasons=24 if yearly else 1, day_parts=8 if daily else 1)
        cells = calendar.cells(past.days[known])
        shifts = calendar.day_parts * (np.arange(-2, 3) if yearly else np.zeros(1, int))
        nearby = (np.arange(len(calendar)) + shifts[:, None]) % len(calendar)
        members = (nearby * len(known))[:, cells] + np.arange(len(known))
        prior_rows = PRIOR_WINDOWS * question.horizon / calendar.day_parts
        return ClimatologyPredictor(calendar, labels[known], np.sort(members, None), prior_rows)


@dataclass(frozen=True)
class PersistencePredictor:
    gain: int
    changes: Array

    def start(self) -> None:
        return None

    def advance(self, state: None, rows: Grid, wanted: Mask) -> tuple[None, Spread]:
        return None, Spread(self.gain * rows.target[wanted], self.changes)


@dataclass(frozen=True)
class Persistence:
    """The outcome if the present value held, plus the past distribution of departures from that."""

    traits: ClassVar = Traits(
        "persistence", "A baseline: the present value plus the changes seen in the past."
    )

    def fit(self, past: Grid, question: Question, seed: int) -> PersistencePredictor:
        changes = outcomes(past.target, question) - question.gain * past.target
        return PersistencePredictor(question.gain, np.sort(changes[~np.isnan(changes)]))
