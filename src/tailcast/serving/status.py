"""What is known of each series after a refresh. The board, the JSON and the metrics all show it."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self, TypeAlias

from tailcast._support.words import significant
from tailcast.core.answers.caveats import Caveat
from tailcast.model.answer import Answer
from tailcast.serving.rules import Tier
from tailcast.serving.standing import Standing
from tailcast.serving.tracking import QUANTILES, Track

# Programs read these, so they never change.
Cause: TypeAlias = Literal["unread", "old", "missing", "no_model", "refit_failed", "overdue"]
State: TypeAlias = Literal["at_risk", "stale", "doubtful", "calm"]
STATES: tuple[State, ...] = ("at_risk", "stale", "doubtful", "calm")  # worst first

_OUTCOMES = {"max": "peak", "min": "low", "sum": "total", "end": "value"}


class Risk(NamedTuple):
    """One tier's chance and alarm at each horizon."""

    tier: Tier
    chances: Sequence[float]
    alarms: Sequence[bool]


@dataclass(frozen=True)
class Status:
    """A series' last good answer and, if it is stale, the ``cause`` and the ``reason``.

    Attributes
    ----------
    among_others
        The caveats that only the fleet can tell.
    labels, sampled_at
        Its labels in Prometheus, and the time of its last sample there.
    """

    name: str
    rule: str
    track: Track | None = None
    standing: Standing = field(default_factory=Standing)
    cause: Cause | None = None
    reason: str | None = None
    notices: str | None = None
    fitted_at: float | None = None
    among_others: tuple[Caveat, ...] = ()
    labels: Mapping[str, str] = field(default_factory=dict)
    sampled_at: float | None = None

    @property
    def answer(self) -> Answer | None:
        return self.track.answer if self.track else None

    @property
    def timestamp(self) -> float:
        """The time of its last value, in Unix seconds; NaN if that is unknown."""
        return self.sampled_at or (self.track.answer.timestamp if self.track else float("nan"))

    @property
    def is_live(self) -> bool:
        """Whether its answer holds now. After a failed refit, the last good model gives one."""
        return self.track is not None and self.cause in (None, "refit_failed")

    @cached_property
    def risks(self) -> list[Risk]:
        """Those of its last answer, mildest first."""
        if not self.track:
            return []
        on = {(alarm.label, alarm.horizon) for alarm in self.standing.alarms}
        chances, horizons = self.track.answer.chances, self.track.horizons
        return [
            Risk(tier, chances[tier.level], [(tier.label, horizon) in on for horizon in horizons])
            for tier in self.track.tiers
        ]

    @property
    def caveats(self) -> tuple[Caveat, ...]:
        return self.among_others + self.track.answer.caveats if self.track and self.is_live else ()

    @property
    def worst(self) -> Risk | None:
        """The most severe tier whose alarm is on; or if none is, that reached its threshold."""
        risks = self.risks[::-1]
        reached = (risk for risk in risks if max(risk.chances) >= risk.tier.alarm.threshold)
        return next((risk for risk in risks if any(risk.alarms)), next(reached, None))

    @property
    def expected(self) -> str:
        """The outcome's median and its range, at the longest horizon."""
        if not (self.track and self.track.outcomes and self.is_live):
            return ""
        low, median, high = (significant(value, 3, ",") for value in self.track.outcomes[-1])
        outcome = self.track.answer.question.outcome
        within = f" in {self.track.horizons[-1]}" if len(self.track.horizons) > 1 else ""
        return f"Expected {_OUTCOMES.get(outcome, outcome)}{within}: {median} ({low} to {high})."

    @property
    def state(self) -> State:
        if self.is_live and self.standing.alarms:
            return "at_risk"
        if self.cause:
            return "stale"
        return "doubtful" if self.caveats else "calm"

    @property
    def group(self) -> State:
        """Its place on the board, where an alarm that has gone silent stays among the others."""
        return "at_risk" if self.standing.alarms else self.state

    def rank(self) -> tuple[int, int, float, str]:
        """Return a key that sorts the worst first. Stale series go by their last chances."""
        severity, chance = 0, max((max(risk.chances) for risk in self.risks), default=0)
        if alarm := self.standing.worst:
            severity = alarm.severity
            chance = max(self.worst.chances) if self.worst and self.is_live else 2  # silent: first
        return STATES.index(self.group), -severity, -chance, self.name

    def to_dict(self) -> dict[str, Any]:
        told: dict[str, Any] = {"series": self.name, "rule": self.rule, "state": self.state}
        told |= {"stale": bool(self.cause), "cause": self.cause, "reason": self.reason}
        told |= dict.fromkeys(("origin", "value", "unit", "age_seconds"))
        told |= {"chances": [], "outcomes": []}
        if track := self.track:
            answer = track.answer
            told |= {"origin": answer.origin, "value": answer.value, "unit": answer.schema.unit}
            told["age_seconds"] = round(time.time() - self.timestamp, 3)
            told["chances"] = [
                {
                    "tier": risk.tier.name,
                    "level": risk.tier.level.value,
                    "horizon": horizon,
                    "window_end": answer.window_ends[place],
                    "probability": risk.chances[place] if self.is_live else None,
                }
                for risk in self.risks
                for place, horizon in enumerate(track.horizons)
            ]
        if track and self.is_live:
            told["outcomes"] = [
                {"horizon": horizon, "quantile": share, "value": value}
                for horizon, own in zip(track.horizons, track.outcomes, strict=False)
                for share, value in zip(QUANTILES, own, strict=True)
            ]
        shown = ("tier", "level", "horizon", "since")
        told["alarms"] = [{key: getattr(own, key) for key in shown} for own in self.standing.alarms]
        return told | {"caveats": self.caveats, "notices": self.notices}


@dataclass(frozen=True, eq=False)
class Snapshot:
    """One rule's series, as a refresh left them. ``error`` is why none could be read."""

    rule: str
    statuses: dict[str, Status]
    made_at: float
    seconds: float = 0.0  # that the refresh took
    error: str | None = None
    notices: tuple[str, ...] = ()
    metrics: Mapping[str, str] = field(default_factory=dict)  # the series' lines, by gauge

    def failed(self, cause: Cause, error: str) -> Self:
        """Return it with every series stale."""
        statuses = {n: replace(own, cause=cause, reason=error) for n, own in self.statuses.items()}
        return replace(self, statuses=statuses, error=error)


@dataclass(frozen=True)
class Overview:
    """Every rule's snapshot, and the ``troubles`` of the desk itself, by their kind."""

    snapshots: tuple[Snapshot, ...]
    troubles: tuple[tuple[str, str], ...] = ()
    addresses: tuple[tuple[str, bool, int], ...] = ()  # each one's name, failure, and messages

    @cached_property
    def ranked(self) -> list[Status]:
        """The series, worst first."""
        statuses = (status for own in self.snapshots for status in own.statuses.values())
        return sorted(statuses, key=Status.rank)

    @property
    def made_at(self) -> float:
        return max(snapshot.made_at for snapshot in self.snapshots)

    @property
    def errors(self) -> list[str]:
        return [self._of_rule(own, own.error) for own in self.snapshots if own.error]

    @property
    def notices(self) -> list[str]:
        return [self._of_rule(own, text) for own in self.snapshots for text in own.notices]

    def health(self) -> dict[str, Any]:
        """Return whether the sources are read and any series has a forecast, with the counts."""
        statuses = [status for own in self.snapshots for status in own.statuses.values()]
        is_live = any(status.is_live for status in statuses)
        error = " ".join(self.errors) or (None if is_live else "No series has a forecast.")
        counts = {"series": len(statuses), "stale": sum(bool(own.cause) for own in statuses)}
        return {"healthy": error is None, "error": error, **counts}

    def to_dict(self) -> dict[str, Any]:
        return {
            "refreshed": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self.made_at)),
            "error": " ".join(self.errors) or None,
            "notices": [text for _, text in self.troubles] + self.notices,
            "series": [status.to_dict() for status in self.ranked],
        }

    def _of_rule(self, snapshot: Snapshot, text: str) -> str:
        return f"{snapshot.rule}: {text}" if len(self.snapshots) > 1 else text
