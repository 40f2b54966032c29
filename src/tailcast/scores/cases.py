"""Forecasts in time order beside what happened, and how much evidence they are."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from tailcast._support import checks
from tailcast._support.types import Array, Mask
from tailcast._support.words import counted
from tailcast.scores.bootstrap import LEAST_BLOCKS, SAMPLES, Bootstrap
from tailcast.scores.pairs import as_event, as_probability, complete

LEAST_EPISODES = 10  # with fewer, one storm more or less turns a verdict round

_RAISED_BY_STORMS = ("brier", "log_score", "brier_skill", "log_skill")
_SKILL_RANGE = (-np.inf, 1.0)
_RANGES = {
    "margin": (-1.0, 1.0),
    **dict.fromkeys(["brier", "auc", "observed"], (0.0, 1.0)),
    **dict.fromkeys(["log_score", "crps", "bias", "high_bias"], (0.0, np.inf)),
    **dict.fromkeys(["difference", "log_difference", "value_difference"], (-np.inf, np.inf)),
}


@dataclass(frozen=True)
class Cases:
    """Complete pairs of probability and event; ``rows`` gives each one's time, in steps.

    ``stride`` and ``longest_stride`` are the steps from one decision to the next, as in a record.
    """

    probability: Array
    event: Mask
    rows: Array
    horizon: int
    lead: int = 0
    stride: float = 1.0
    longest_stride: int = 1

    @property
    def steps(self) -> float:
        """The length of time that the cases stand for."""
        return len(self) * self.stride

    @property
    def near(self) -> int:
        """The most steps between two events of one episode: a horizon, or the next decision."""
        return max(self.horizon, self.longest_stride)

    @cached_property
    def gaps(self) -> Array:
        """The steps from each case to the next."""
        return np.diff(self.rows)

    @cached_property
    def episodes(self) -> tuple[Array, Array]:
        """The first and last case of each run of events that are ``near`` each other."""
        places = np.flatnonzero(self.event)
        starts = episode_starts(self.rows[places], self.near)
        return places[starts], places[np.roll(starts, -1) - 1]  # each ends before the next

    @cached_property
    def orders(self) -> list[Array]:
        """The cases of each series, here the only one, by rising probability."""
        return [np.argsort(self.probability)]

    def bootstrap(self, *losses: Array, samples: int = SAMPLES, seed: int = 0) -> Bootstrap:
        """Return blocks that hold the dependence of the events, and of these losses."""
        reach = math.ceil((self.lead + self.horizon) / self.stride)
        return Bootstrap.of(self.event, *losses, reach=reach, samples=samples, seed=seed)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, some: slice | Mask) -> "Cases":
        return replace(
            self, probability=self.probability[some], event=self.event[some], rows=self.rows[some]
        )


def cases_of(
    probability: ArrayLike, event: ArrayLike, horizon: int, reference: ArrayLike = 0
) -> tuple[Cases, Array]:
    """Return a user's forecasts, one for each step, as cases; and the reference's chances there."""
    (chances, happened, other), rows = complete(
        probability=probability, event=event, reference=reference
    )
    cases = Cases(
        as_probability("probability", chances),
        as_event(happened),
        np.arange(len(chances)) if isinstance(rows, slice) else rows,
        checks.count("horizon", horizon),
    )
    return cases, as_probability("reference", other)


def any_from(first: Array, marked: Mask) -> Mask:
    """Return whether any case is marked from each of ``first`` up to the next."""
    return np.logical_or.reduceat(marked, first) if len(first) else np.zeros(0, bool)


def estimate(name: str, scores: Array, bootstrap: Bootstrap, episodes: int) -> dict[str, float]:
    """Return a score and its interval, which is NaN if the episodes are too few."""
    ends = np.nan, np.nan
    if episodes >= LEAST_EPISODES:
        ends = bootstrap.interval(scores, storms_raise=name in _RAISED_BY_STORMS)
    lower, upper = np.clip(ends, *_RANGES.get(name, _SKILL_RANGE)).tolist()
    return {name: float(scores[0]), f"{name}_lower": lower, f"{name}_upper": upper}


def why_no_verdict(origins: int, events: int, episodes: int) -> str:
    """Return the reason that a score has no interval."""
    often = "less" if 2 * events > origins else "more"
    remedy = f"Try a longer record, or a level that is crossed {often} often."
    if events in (0, origins):
        return (
            f"The level was {'always' if events else 'never'} crossed in "
            f"{counted(origins, 'scored window')}, so there is nothing to judge by. {remedy}"
        )
    if episodes >= LEAST_EPISODES:
        return (
            f"The scored record is too short for its window: it holds fewer than {LEAST_BLOCKS} "
            "independent stretches. Try a shorter window, or a longer record."
        )
    return (
        f"The level was crossed in {events:,} of {counted(origins, 'scored window')}, but that is "
        f"only {counted(episodes, 'episode')}, and a verdict needs {LEAST_EPISODES}. {remedy}"
    )


def episode_starts(rows: Array, horizon: int) -> Array:
    """Return the places in ascending ``rows`` that are over a horizon after the one before.

    >>> episode_starts(np.array([3, 5, 9, 10]), horizon=2)
    array([0, 2])
    """
    return np.flatnonzero(np.diff(rows, prepend=-np.inf) > horizon)
