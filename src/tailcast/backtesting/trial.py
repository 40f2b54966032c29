"""A backtest at one level: the chances given, and the events that followed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from tailcast._support.types import Array, Mask
from tailcast.core.forecast import Forecast
from tailcast.core.labels import onsets, outcomes, path_outcomes, trailing
from tailcast.core.level import Level
from tailcast.errors import Remedy, TailcastError, collect_notices
from tailcast.scores.cases import Cases


@dataclass(frozen=True, eq=False)
class Trial:
    """``labels`` holds the outcome of every grid row, and ``starts`` each block's first row."""

    forecast: Forecast
    labels: Array
    starts: Array
    level: Level
    probability: Array  # at each of the forecast's origins; NaN where there is no answer
    hindsight: bool = False  # whether base rates are those of the whole record

    @cached_property
    def scored(self) -> Mask:
        """The origins that have both a forecast and a known outcome."""
        scored = ~np.isnan(self.probability + self.labels[self.forecast.rows])
        if not scored.any():
            index = self.forecast.index
            raise TailcastError(
                f"There is nothing to score: from {index[0]} to {index[-1]}, no origin has both a "
                "forecast and an observed window. Use a shorter horizon.",
                Remedy("Or use a coarser {step}.", step=...),
            )
        return scored

    @cached_property
    def cases(self) -> Cases:
        """The scored origins."""
        return self.cases_at(self.scored)

    def cases_at(self, origins: Mask) -> Cases:
        """Return some of the origins as cases."""
        rows, question = self.forecast.rows[origins], self.forecast.question
        return Cases(
            probability=self.probability[origins],
            event=self.level.crossed(self.labels[rows]),
            rows=rows,
            horizon=question.horizon,
            lead=question.lead,
            stride=self.forecast.record.stride,
            longest_stride=self.forecast.record.longest_stride,
        )

    @cached_property
    def onsets(self) -> Mask:
        """The cases at which the event was plainly not under way."""
        return self._calm[self.cases.rows]

    @cached_property
    def _calm(self) -> Mask:
        return onsets(self.forecast.record.grid.target, self.forecast.question, self.level)

    @cached_property
    def base_rates(self) -> Array:
        """At each case, the base rate of its block's training part, at the times of decisions."""
        return self._trained_rates(self.labels)

    @property
    def onset_rates(self) -> Array:
        """The same among onsets. Against the rate of all origins, just being one would be skill."""
        return self._trained_rates(np.where(self._calm, self.labels, np.nan))

    def _trained_rates(self, labels: Array) -> Array:
        """Return, at each case, the share of events among the outcomes that its model learnt from.

        A part with no event counts as holding half of one (and likewise with no non-event): a
        reference of exactly 0 would be so easily beaten that log skill would mean nothing.
        """
        trained = trained_origins(self.forecast, self.starts, self.hindsight)
        labels = np.append(np.nan, labels[self.forecast.record.rows])
        windows = np.maximum(np.cumsum(~np.isnan(labels))[trained], 1)
        events = np.cumsum(self.level.crossed(labels))[trained]
        rates = np.clip(events, 0.5, windows - 0.5) / windows
        return rates[np.searchsorted(self.starts, self.cases.rows, "right") - 1]

    def only(self, origins: Mask) -> "Trial":
        """Return the trial with no forecast at the other origins."""
        return replace(self, probability=np.where(origins, self.probability, np.nan))

    @cached_property
    def crossings(self) -> Array:
        """The grid row at which each episode first crossed the level.

        For ``end``, ``sum`` and ``mean`` that is the end of its first window, and for a rolling
        mean or a lasting run its last step. An episode that was under way when first seen crossed
        at its first origin.
        """
        rows = self.cases.rows[self.cases.episodes[0]]
        return np.where(self.under_way, rows, self._first_in_window(rows, self.level.crossed))

    @cached_property
    def under_way(self) -> Mask:
        """The episodes that had begun when first seen, as the test started or after a gap."""
        question, first = self.forecast.question, self.cases.episodes[0]
        follows_on = question.is_extreme and question.is_value and not question.lead
        return ~self.onsets[first] & (follows_on | (first == 0)) & (not question.is_change)

    def _first_in_window(self, rows: Array, is_met: Callable[[Array], Mask]) -> Array:
        """Return the first row of each origin's window whose own outcome meets a test."""
        asked = self.forecast.question
        question = asked.plain
        target = self.forecast.record.grid.target
        if not question.is_extreme:
            return rows + question.reach
        ahead = question.lead + np.arange(1, question.horizon + 1)
        one_step = replace(question, horizon=1, lead=0)
        later = trailing(target, asked)[rows[:, None] + ahead, None]
        reached = path_outcomes(target[rows, None], later, one_step)
        return rows + ahead[is_met(reached).argmax(axis=1)]

    @property
    def least_warning(self) -> int:
        """The steps of warning that make an alarm timely: the lead that was asked for, or one."""
        return max(self.forecast.question.lead, 1)

    @cached_property
    def warnings(self) -> Array:
        """At each event, the steps left until its episode's crossing; NaN at other cases."""
        cases, (first, _) = self.cases, self.cases.episodes
        places = np.flatnonzero(cases.event)
        episode = np.searchsorted(first, places, "right") - 1
        steps = np.full(len(cases), np.nan)
        steps[places] = self.crossings[episode] - cases.rows[places]
        return steps

    @cached_property
    def arrivals(self) -> Array:
        """At each case, the outcome up to the next decision: what only its own alarm can meet."""
        question, record = self.forecast.question, self.forecast.record
        whole = self.labels[self.cases.rows]
        if not (question.is_extreme and question.is_value):
            return whole
        steps = min(record.longest_stride + question.lasting - 1, question.horizon)
        return outcomes(record.grid.target, replace(question, horizon=steps))[self.cases.rows]

    def episodes(self) -> pd.DataFrame:
        """Return each episode's crossing, its peak and when, and the best chance given in time."""
        cases, (first, _) = self.cases, self.cases.episodes
        happened = np.where(cases.event, self.labels[cases.rows], np.nan)
        peaks = farthest_from(first, happened, self.level.sign)
        places = np.flatnonzero(cases.event)
        at_peak = places[happened[places] == peaks[np.searchsorted(first, places, "right") - 1]]
        rows = cases.rows[at_peak[np.searchsorted(at_peak, first)]]
        peaked = self._first_in_window(rows, lambda reached: reached == peaks[:, None])
        in_time = np.where(self.warnings >= self.least_warning, cases.probability, np.nan)
        return pd.DataFrame(
            {
                "crossed": self.forecast.record.times(self.crossings),
                "peak": peaks,
                "chance": farthest_from(first, in_time),
                "peaked": self.forecast.record.times(peaked),
                "under_way": self.under_way,
            }
        ).rename_axis("episode")


def trained_origins(forecast: Forecast, starts: Array, hindsight: bool) -> Array:
    """Return how many of the record's origins had a closed window at each block's first row."""
    origins = forecast.record.rows
    if hindsight:
        return np.full(len(starts), len(origins))
    return np.searchsorted(origins, starts - forecast.question.reach, "right")


def chances(forecast: Forecast, level: Level) -> Array:
    """Return the chances of a level. That it is beyond the training data shows in the counts."""
    with collect_notices(silent=True):
        return forecast.chance(level).to_numpy()


def farthest_from(first: Array, values: Array, sign: int = 1) -> Array:
    """Return the greatest (or least) known value from each of ``first`` up to the next."""
    return sign * np.fmax.reduceat(sign * values, first) if len(first) else np.zeros(0)
