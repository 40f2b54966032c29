"""A backtest at one level: the chances given, and the events that followed."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from tailcast._support.types import Array, Mask
from tailcast.core.forecast import Forecast
from tailcast.core.labels import onsets, path_outcomes, trailing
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

    def _trained_rates(self, outcomes: Array) -> Array:
        """Return, at each case, the share of events among the outcomes that its model learnt from.

        A part with no event counts as holding half of one (and likewise with no non-event): a
        reference of exactly 0 would be so easily beaten that log skill would mean nothing.
        """
        last_trained = self.starts - self.forecast.question.reach
        if self.hindsight:
            last_trained = np.full_like(last_trained, len(outcomes))
        origins = self.forecast.record.rows
        trained = np.searchsorted(origins, last_trained, "right")
        labels = np.append(np.nan, outcomes[origins])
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
        asked = self.forecast.question
        question = asked.plain
        target = self.forecast.record.grid.target
        first = self.cases.episodes[0]
        rows = self.cases.rows[first]
        if not question.is_extreme:
            return rows + question.reach
        ahead = question.lead + np.arange(1, question.horizon + 1)
        one_step = replace(question, horizon=1, lead=0)
        later = trailing(target, asked)[rows[:, None] + ahead, None]
        reached = path_outcomes(target[rows, None], later, one_step)
        under_way = ~self.onsets[first] & (asked.lead == 0 and not question.is_change)
        return np.where(under_way, rows, rows + ahead[self.level.crossed(reached).argmax(axis=1)])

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

    def episodes(self) -> pd.DataFrame:
        """Return each episode's crossing, its peak outcome, and the best chance given in time."""
        cases, (first, _) = self.cases, self.cases.episodes
        outcomes = np.where(cases.event, self.labels[cases.rows], np.nan)
        in_time = np.where(self.warnings >= self.least_warning, cases.probability, np.nan)
        return pd.DataFrame(
            {
                "crossed": self.forecast.record.times(self.crossings),
                "peak": farthest_from(first, outcomes, self.level.sign),
                "chance": farthest_from(first, in_time),
            }
        ).rename_axis("episode")


def chances(forecast: Forecast, level: Level) -> Array:
    """Return the chances of a level. That it is beyond the training data shows in the counts."""
    with collect_notices(silent=True):
        return forecast.chance(level).to_numpy()


def farthest_from(first: Array, values: Array, sign: int = 1) -> Array:
    """Return the greatest (or least) known value from each of ``first`` up to the next."""
    return sign * np.fmax.reduceat(sign * values, first) if len(first) else np.zeros(0)
