"""What a server is to watch: a source, a question, and when that is an alarm."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from tailcast._support import checks
from tailcast.core.level import Level
from tailcast.errors import Remedy, TailcastError
from tailcast.fleet.plan import Member, Plan
from tailcast.reading.prometheus import RangeQuery
from tailcast.scores.rule import AlarmRule
from tailcast.series.axis.axis import Axis

_SEVERITIES = {"green": 0, "yellow": 1, "amber": 2, "orange": 2, "red": 3}
_RED = 3


class Tier(NamedTuple):
    """One of a series' levels, and its alarm's rule. ``severity`` is 1 for yellow, 3 for red."""

    name: str | None
    level: Level
    severity: int
    alarm: AlarmRule

    @property
    def label(self) -> str:
        return self.name or str(self.level)


@dataclass(frozen=True)
class Schedule:
    """The seconds between refreshes and between refits; when a series is stale, or in alarm.

    ``thresholds`` holds those that differ from ``threshold``, by a tier's name or a level's number.
    """

    every: float
    refit: float
    max_age: Any = None
    threshold: float = 0.2
    thresholds: Mapping[str, float] = field(default_factory=dict)
    hold: Any = None

    def check(self, plan: Plan) -> None:
        """Refuse a plan that has no level, or lacks a tier that has a threshold."""
        if not plan.has_level:
            levels: dict[str, Any] = dict.fromkeys(("above", "below", "levels"), ...)
            raise TailcastError(
                "There is no level to watch.",
                Remedy("Give the levels with {above}, {below} or {levels}.", **levels),
            )
        names = plan.tiers.names or [f"{level.value:.12g}" for level in plan.tiers.common]
        for name in self.thresholds:
            checks.one_of("The tier of a threshold", name, names)

    def tiers(self, member: Member, axis: Axis) -> list[Tier]:
        """Return a series' tiers, mildest first. Those that are no colour count down from red."""
        levels = {level.value: level for level in member.levels}
        pairs: list[tuple[str | None, Level]]
        pairs = [(name, levels[value]) for name, value in member.tiers.items()]
        pairs = pairs or [(None, level) for level in member.levels]
        pairs.sort(key=lambda pair: pair[1].sign * pair[1].value)
        hold = axis.steps(self.hold or 0, "hold")
        tiers = []
        for under_top, (name, level) in enumerate(reversed(pairs)):
            severity = _SEVERITIES.get(str(name).strip().lower(), max(_RED - under_top, 1))
            threshold = self.thresholds.get(name or f"{level.value:.12g}", self.threshold)
            tiers.append(Tier(name, level, severity, AlarmRule(threshold, hold)))
        return tiers[::-1]


@dataclass(frozen=True)
class Rule:
    """One question, asked of one fleet.

    Attributes
    ----------
    source
        A query, or a function that returns the data as ``tc.fleet`` takes them.
    make_plan, files
        A function that makes the plan anew, which is called when one of the files is edited.
    runs, cluster
        A function that returns any ``forecasts``; and the address of a Dask scheduler to fit on.
    typed, sources
        Its options as they were given, and those that say what is read: to tell an edit by.
    """

    name: str
    source: RangeQuery | Callable[[], Any]
    plan: Plan
    schedule: Schedule
    make_plan: Callable[[], Plan] | None = None
    files: tuple[Path, ...] = ()
    runs: Callable[[], Any] = lambda: None
    cluster: str | None = None
    typed: object = None
    sources: object = None
