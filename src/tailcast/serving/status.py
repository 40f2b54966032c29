"""What is known of each series after a refresh. The board, the JSON and the metrics all show it."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from tailcast._support.types import Array
from tailcast.core.answers.caveats import Caveat
from tailcast.core.level import Level
from tailcast.fleet.plan import Member
from tailcast.model.alarms import Alarms
from tailcast.model.answer import Answer
from tailcast.model.outlook import Outlook
from tailcast.series.times.durations import roughly

# Programs read these, so they never change.
Cause: TypeAlias = Literal["unread", "old", "missing", "no_model", "refit_failed", "overdue"]
State: TypeAlias = Literal["at_risk", "stale", "doubtful", "calm"]
STATES: tuple[State, ...] = ("at_risk", "stale", "doubtful", "calm")  # worst first

_SEVERITIES = {"green": 0, "yellow": 1, "amber": 2, "orange": 2, "red": 3}
_RED = 3
_RECENT_WINDOWS = 6
_RECENT_POINTS = 60


@dataclass(frozen=True)
class Risk:
    """One level's chance and alarm at each horizon. ``severity`` is 1 for yellow, 3 for red."""

    level: Level
    tier: str | None
    severity: int
    chances: Sequence[float]
    alarms: Sequence[bool]

    @property
    def peak(self) -> float:
        return max(self.chances)

    @property
    def is_on(self) -> bool:
        return any(self.alarms)


@dataclass(frozen=True)
class Status:
    """A series' last good answer and, if it is stale, the ``cause`` and the ``reason``."""

    name: str
    answer: Answer | None = None
    tiers: Mapping[str, float] = field(default_factory=dict)
    horizons: Sequence[str] = ()  # their names
    recent: Array | None = None  # the target up to the origin, thinned to its extremes
    alarms: Alarms = field(default_factory=Alarms)
    cause: Cause | None = None
    reason: str | None = None
    notices: str | None = None
    fitted_at: float | None = None

    @classmethod
    def of(cls, name: str, now: Outlook, member: Member) -> Self:
        """Return the little that is kept of an outlook."""
        answer = now.answer
        horizons = [horizon.name for horizon in answer.horizons]
        calendar = answer.schema.axis.calendar
        if not (member.options or answer.horizons.is_list):  # older files kept no name for it
            steps = answer.question.horizon
            is_counted = calendar.kind == "count" or calendar.has_closures
            horizons = [str(steps if is_counted else calendar.length(steps))]
        past = now.forecast.record.grid.target[: now.forecast.rows[0] + 1]
        recent = _thinned(past, _RECENT_WINDOWS * answer.question.reach, answer.levels[0].sign)
        return cls(name, answer, member.tiers, horizons, recent)

    def staled(self, cause: Cause, reason: str) -> Self:
        return replace(self, cause=cause, reason=reason)

    def checked_for_age(self, max_age: object, grace: float) -> Self:
        """Return it stale if its answer is."""
        answer = self.answer
        if answer is None or not answer.is_stale(answer.age(), max_age, grace):
            return self
        age, last = answer.age(), answer.stamp(answer.origin)
        if age > 0:
            return self.staled("old", f"Its last value, at {last}, is {roughly(age)} old.")
        return self.staled("old", f"Its last stamp, {last}, is yet to come. Check its zone.")

    @property
    def is_live(self) -> bool:
        """Whether its answer holds now. After a failed refit, the last good model gives one."""
        return self.answer is not None and self.cause in (None, "refit_failed")

    @cached_property
    def risks(self) -> list[Risk]:
        """Those of its last answer, mildest first. Tiers that are no colour count down from red."""
        if self.answer is None:
            return []
        levels = {level.value: level for level in self.answer.levels}
        tiers: list[tuple[str | None, Level]]
        tiers = [(tier, levels[value]) for tier, value in self.tiers.items()]
        tiers = tiers or [(None, level) for level in levels.values()]
        tiers.sort(key=lambda pair: pair[1].sign * pair[1].value)
        risks = []
        for under_top, (tier, level) in enumerate(reversed(tiers)):
            severity = _SEVERITIES.get(str(tier).strip().lower(), max(_RED - under_top, 1))
            alarms = [self.alarms.is_on(level, place) for place in range(len(self.horizons))]
            risks.append(Risk(level, tier, severity, self.answer.chances[level], alarms))
        return risks[::-1]

    @property
    def caveats(self) -> tuple[Caveat, ...]:
        return self.answer.caveats if self.answer and self.is_live else ()

    @property
    def worst(self) -> Risk | None:
        """The most severe level whose alarm was on at its last answer."""
        return next((risk for risk in self.risks[::-1] if risk.is_on), None)

    @cached_property
    def state(self) -> State:
        if self.is_live and self.worst:
            return "at_risk"
        if self.cause:
            return "stale"
        return "doubtful" if self.caveats else "calm"

    def rank(self) -> tuple[int, int, float, str]:
        """Return a key that sorts the worst first. Stale series go by their last chances."""
        severity, chance = 0, max((risk.peak for risk in self.risks), default=0)
        if self.is_live and self.worst:
            severity, chance = self.worst.severity, self.worst.peak
        return STATES.index(self.state), -severity, -chance, self.name

    def to_dict(self) -> dict[str, Any]:
        told: dict[str, Any] = {"series": self.name, "state": self.state, "stale": bool(self.cause)}
        told |= {"cause": self.cause, "reason": self.reason}
        told |= dict.fromkeys(("origin", "value", "unit", "age_seconds")) | {"chances": []}
        answer = self.answer
        if answer:
            told |= {"origin": answer.origin, "value": answer.value, "unit": answer.schema.unit}
            told["age_seconds"] = answer.age()
            told["chances"] = [
                {
                    "tier": risk.tier,
                    "level": risk.level.value,
                    "horizon": horizon,
                    "window_end": answer.window_ends[place],
                    "probability": risk.chances[place] if self.is_live else None,
                }
                for risk in self.risks
                for place, horizon in enumerate(self.horizons)
            ]
        return told | {"caveats": self.caveats, "notices": self.notices}


@dataclass(frozen=True)
class Snapshot:
    """All the series, as one refresh left them. ``error`` is why none could be read."""

    statuses: dict[str, Status]
    threshold: float
    made_at: float
    seconds: float = 0.0  # that the refresh took
    error: str | None = None
    notices: tuple[str, ...] = ()

    @cached_property
    def ranked(self) -> list[Status]:
        """The series, worst first."""
        return sorted(self.statuses.values(), key=Status.rank)

    def failed(self, cause: Cause, error: str) -> Self:
        """Return it with every series stale."""
        statuses = {name: status.staled(cause, error) for name, status in self.statuses.items()}
        return replace(self, statuses=statuses, error=error)

    def health(self) -> dict[str, Any]:
        """Return whether the source is read and any series has a forecast, with the counts."""
        statuses = self.statuses.values()
        is_live = any(status.is_live for status in statuses)
        error = self.error or (None if is_live else "No series has a forecast.")
        counts = {"series": len(statuses), "stale": sum(bool(own.cause) for own in statuses)}
        return {"healthy": error is None, "error": error, **counts}

    def to_dict(self) -> dict[str, Any]:
        return {
            "refreshed": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self.made_at)),
            "error": self.error,
            "notices": self.notices,
            "series": [status.to_dict() for status in self.ranked],
        }


def _thinned(values: Array, rows: int, sign: int) -> Array:
    """Return about the last ``rows`` values as a few points, each the most extreme of its own."""
    size = math.ceil(min(rows, len(values)) / _RECENT_POINTS)
    points = min(_RECENT_POINTS, len(values) // size)
    groups = values[-points * size :].reshape(points, size)
    return sign * np.fmax.reduce(sign * groups, axis=1)
