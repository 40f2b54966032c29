"""What is known of each series after a refresh. The board, the JSON and the metrics all show it."""

import math
import time
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from tailcast._support.types import Array
from tailcast.core.answers.caveats import Caveat
from tailcast.core.level import Level
from tailcast.fleet.pace import Pace
from tailcast.fleet.plan import Member
from tailcast.model.outlook import Outlook, seconds_in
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
    """One level's chance at each horizon. ``severity`` is 1 for yellow, up to 3 for red."""

    level: Level
    tier: str | None
    severity: int
    chances: list[float]

    @property
    def peak(self) -> float:
        return max(self.chances)


@dataclass(frozen=True)
class Answer:
    """The little that is kept of an outlook. ``risks`` come mildest first."""

    question: str
    origin: Any
    value: float
    unit: str
    pace: Pace | None
    max_age: float | None  # seconds
    horizons: dict[str, Any]  # each one's name, and the end of its window
    risks: list[Risk]
    caveats: tuple[Caveat, ...]
    recent: Array  # the target up to the origin, thinned to its extremes
    is_on_scale: bool  # whether the levels are values of the target

    @classmethod
    def of(cls, now: Outlook, member: Member, max_age: Any) -> Self:
        forecast = now.forecast
        question, record = forecast.question, forecast.record
        if max_age is not None:
            now.is_stale(max_age)  # refuses an index that is no dates
        names = (
            [each.name for each in forecast.horizons]
            if forecast.horizons.is_list
            else [_lone_horizon(now, member)]
        )
        steps = forecast.horizons.steps
        ends = record.times(forecast.rows + question.lead + np.array(steps))
        past = record.grid.target[: forecast.rows[0] + 1]
        return cls(
            question=question.describe(record.schema),
            origin=now.origin,
            value=now.value,
            unit=record.schema.unit,
            pace=Pace.of(now),
            max_age=None if max_age is None else seconds_in(max_age, record.axis),
            horizons=dict(zip(names, ends, strict=True)),
            risks=_risks(now, member),
            caveats=now.caveats,
            recent=_thinned(past, _RECENT_WINDOWS * question.reach, now.levels[0].sign),
            is_on_scale=question.is_value,
        )

    def rows(self) -> list[dict[str, Any]]:
        """Return one for each level and horizon."""
        return [
            {
                "tier": risk.tier,
                "level": risk.level.value,
                "horizon": horizon,
                "window_end": end,
                "probability": chance,
            }
            for risk in self.risks
            for (horizon, end), chance in zip(self.horizons.items(), risk.chances, strict=True)
        ]

    def age(self, at: float) -> float:
        """Return the seconds from the last value to a Unix time; NaN without dates."""
        return at - self.pace.at if self.pace else math.nan


@dataclass(frozen=True)
class Status:
    """A series' last good answer and, if it is stale, the ``cause`` and the ``reason``."""

    name: str
    answer: Answer | None = None
    cause: Cause | None = None
    reason: str | None = None
    notices: str | None = None
    fitted_at: float | None = None

    def staled(self, cause: Cause, reason: str) -> Self:
        return replace(self, cause=cause, reason=reason)

    def checked_for_age(self, at: float, grace: float) -> Self:
        """Return it stale if its last value is further from a time than is allowed."""
        if not (self.answer and (pace := self.answer.pace)):
            return self
        age = self.answer.age(at)
        if abs(age) <= (self.answer.max_age or pace.patience + grace):
            return self
        if age > 0:
            return self.staled("old", f"Its last value, at {pace.stamp}, is {roughly(age)} old.")
        return self.staled("old", f"Its last stamp, {pace.stamp}, is yet to come. Check its zone.")

    @property
    def risks(self) -> list[Risk]:
        """Those that hold now. After a failed refit, the last good model still gives them."""
        return self.answer.risks if self.answer and self.cause in (None, "refit_failed") else []

    @property
    def caveats(self) -> tuple[Caveat, ...]:
        return self.answer.caveats if self.answer and self.risks else ()

    def worst(self, threshold: float) -> Risk | None:
        """Return the most severe level whose chance reaches a threshold."""
        return next((risk for risk in self.risks[::-1] if risk.peak >= threshold), None)

    def state(self, threshold: float) -> State:
        if self.worst(threshold):
            return "at_risk"
        if self.cause:
            return "stale"
        return "doubtful" if self.caveats else "calm"

    def rank(self, threshold: float) -> tuple[int, int, float, str]:
        """Return a key that sorts the worst first. Stale series go by their last chances."""
        known = self.answer.risks if self.answer else []
        worst = self.worst(threshold)
        chance = max((risk.peak for risk in ([worst] if worst else known)), default=0)
        severity = worst.severity if worst else 0
        return STATES.index(self.state(threshold)), -severity, -chance, self.name

    def to_dict(self, threshold: float, at: float) -> dict[str, Any]:
        answer = self.answer
        about = {"series": self.name, "state": self.state(threshold), "stale": bool(self.cause)}
        why = {"cause": self.cause, "reason": self.reason}
        last = {name: answer and getattr(answer, name) for name in ("origin", "value", "unit")}
        blank = {} if self.risks else {"probability": None}
        chances = [row | blank for row in answer.rows()] if answer else []
        told = {"chances": chances, "caveats": self.caveats, "notices": self.notices}
        return about | why | last | {"age_seconds": answer and answer.age(at)} | told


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
        return sorted(self.statuses.values(), key=lambda status: status.rank(self.threshold))

    def failed(self, cause: Cause, error: str) -> Self:
        """Return it with every series stale."""
        statuses = {name: status.staled(cause, error) for name, status in self.statuses.items()}
        return replace(self, statuses=statuses, error=error)

    def health(self) -> dict[str, Any]:
        """Return whether the source is read and any series has a forecast, with the counts."""
        statuses = self.statuses.values()
        is_live = any(status.risks for status in statuses)
        error = self.error or (None if is_live else "No series has a forecast.")
        counts = {"series": len(statuses), "stale": sum(bool(each.cause) for each in statuses)}
        return {"healthy": error is None, "error": error, **counts}

    def to_dict(self) -> dict[str, Any]:
        now = time.time()
        return {
            "refreshed": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self.made_at)),
            "error": self.error,
            "notices": self.notices,
            "series": [status.to_dict(self.threshold, now) for status in self.ranked],
        }


def _lone_horizon(now: Outlook, member: Member) -> str:
    """Return it as it was typed or, since a saved model does not keep that, as it could be."""
    calendar, steps = now.forecast.record.axis.calendar, now.forecast.question.horizon
    is_counted = calendar.kind == "count" or calendar.has_closures
    return str(member.options.get("horizon") or (steps if is_counted else calendar.length(steps)))


def _risks(now: Outlook, member: Member) -> list[Risk]:
    """Return them mildest first. Levels that are not named as colours count down from red."""
    levels = {level.value: level for level in now.levels}
    named: list[tuple[str | None, Level]]
    named = [(tier, levels[value]) for tier, value in member.tiers.items()]
    tiers = named or [(None, level) for level in levels.values()]
    ordered = sorted(tiers, key=lambda pair: pair[1].sign * pair[1].value)
    risks = []
    for under_top, (tier, level) in enumerate(reversed(ordered)):
        severity = _SEVERITIES.get(str(tier).strip().lower(), max(_RED - under_top, 1))
        risks.append(Risk(level, tier, severity, now.chances[level]))
    return risks[::-1]


def _thinned(values: Array, rows: int, sign: int) -> Array:
    """Return about the last ``rows`` values as a few points, each the most extreme of its own."""
    each = math.ceil(min(rows, len(values)) / _RECENT_POINTS)
    points = min(_RECENT_POINTS, len(values) // each)
    groups = values[-points * each :].reshape(points, each)
    return sign * np.fmax.reduce(sign * groups, axis=1)
