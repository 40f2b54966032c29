"""Where a series stands: which alarms are on, and since when. It outlasts a restart or an edit."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from tailcast._support.jsonable import as_json
from tailcast._support.words import after_number, significant
from tailcast.fleet.ledger import origin_number
from tailcast.model.alarms import Alarms, Event
from tailcast.model.answer import Answer
from tailcast.scores.rule import AlarmState
from tailcast.serving.tracking import Track

_ASKED = ("tier", "level", "side", "horizon")


class Raised(NamedTuple):
    """An alarm that is on: since the origin ``since``, and last at its threshold in a slot."""

    tier: str | None
    level: float
    side: str
    horizon: str
    steps: int = 0  # of the horizon
    severity: int = 0
    since: Any = None  # as JSON has it
    stamp: str = ""  # the same, for people
    reached_at: float = 0.0

    @property
    def label(self) -> str:
        return self.tier or f"{self.side} {self.level:.12g}"

    @property
    def rank(self) -> tuple[float, int]:
        """A key that sorts the worst last: the farthest level, and then the soonest."""
        return self.level if self.side == "above" else -self.level, -self.steps

    def event(self, kind: str, time: Any) -> Event:
        return {"event": kind, "time": time} | {name: getattr(self, name) for name in _ASKED}


@dataclass(frozen=True)
class Standing:
    """The ledger keeps it as JSON, so its fields and those of ``Raised`` are a stored format.

    Attributes
    ----------
    origin, slot, time, stamp, value, unit
        Of the last answer that the alarms took. Its ``origin`` is the ledger's number for it.
    is_stale
        Whether the last of the events ``stale`` and ``fresh`` was the first.
    news, news_at
        Whether the worst alarm last became "new" or "worse", and when, in Unix seconds.
    """

    origin: float | None = None
    slot: int = 0
    time: Any = None
    stamp: str = ""
    value: float | None = None
    unit: str = ""
    alarms: tuple[Raised, ...] = ()
    is_stale: bool = False
    news: str | None = None
    news_at: float = 0.0

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        return cls(**fields | {"alarms": tuple(Raised(**own) for own in fields["alarms"])})

    def as_json(self) -> str:
        return json.dumps(vars(self) | {"alarms": [alarm._asdict() for alarm in self.alarms]})

    @property
    def worst(self) -> Raised | None:
        return max(self.alarms, key=lambda alarm: alarm.rank) if self.alarms else None

    @property
    def reading(self) -> str:
        """The last value with its unit."""
        assert self.value is not None
        return significant(self.value, 4, ",") + after_number(self.unit)

    @property
    def last_seen(self) -> str:
        return "" if self.value is None else f"It was {self.reading} at {self.stamp}."

    def after(self, answers: Sequence[Answer], track: Track) -> tuple[Self, list[Event]]:
        """Return the standing after some answers, and the events of its alarms."""
        first, last = answers[0], answers[-1]
        assert first.slot is not None and last.slot is not None
        slot, alarms = self.slot, self.alarms
        is_again = origin_number(first.origin) == self.origin
        if is_again or not first.schema.axis.calendar.is_fixed:  # slots may count from another row
            shift, slot = first.slot - slot, first.slot
            alarms = tuple(own._replace(reached_at=own.reached_at + shift) for own in alarms)
        if is_again and len(answers) > 1:
            answers = answers[1:]
        events: list[Event] = []
        for answer in answers:
            assert answer.slot is not None
            alarms = _stepped(alarms, answer, answer.slot - slot, track, events)
            slot = answer.slot
        time, stamp = _times_of(last)
        standing = replace(
            self,
            origin=origin_number(last.origin),
            slot=slot,
            time=time,
            stamp=stamp,
            value=last.value,
            unit=last.schema.unit,
            alarms=alarms,
        )
        return standing, [event | {"told_at": last.origin} for event in events]

    def news_since(self, before: Self) -> str | None:
        """Return the word for how the worst alarm has changed, if it has."""
        old, new = before.worst, self.worst
        if not new:
            return "cleared" if old else None
        if not old:
            return "raised"
        if (old.label, old.horizon) != (new.label, new.horizon) and new.rank > old.rank:
            return "worse"
        return "eased" if new.label != old.label else None

    def passed_since(self, before: Self, events: Sequence[Event]) -> Self | None:
        """Return it with only the alarms that came and went unseen, in a batch of rows."""
        seen = {alarm.label for alarm in (*before.alarms, *self.alarms)}
        starts = (event for event in events if event["event"] == "alarm_start")
        alarms = (Raised(*(event[name] for name in _ASKED)) for event in starts)
        unseen = tuple(alarm for alarm in alarms if alarm.label not in seen)
        return replace(self, alarms=unseen) if unseen else None

    def ended(self) -> tuple[Self, list[Event]]:
        """Return the standing of a series that is watched no more, and its alarms' ends."""
        events = [alarm.event("alarm_end", self.time) for alarm in self.alarms]
        return replace(self, alarms=()), events


def _times_of(answer: Answer) -> tuple[Any, str]:
    return json.loads(as_json(answer.origin)), answer.stamp(answer.origin)


def _stepped(
    alarms: Sequence[Raised], answer: Answer, gap: int, track: Track, events: list[Event]
) -> tuple[Raised, ...]:
    """Return the alarms that are on after an answer, ``gap`` steps on, and add their events.

    As in a backtest, an alarm on both sides of a gap longer than its horizon and hold is two.
    """
    before = {(alarm.label, alarm.horizon): alarm for alarm in alarms}
    after = []
    for tier in track.tiers:
        level, rule = tier.level, tier.alarm
        is_on = any(label == tier.label for label, _ in before)
        if not is_on and max(answer.chances[level]) < rule.threshold:
            continue
        held = {}
        for place, name in enumerate(track.horizons):
            alarm = before.pop((tier.label, name), None)
            if alarm and gap > max(answer.horizons[place].steps, rule.hold):
                events.append(alarm.event("alarm_end", answer.origin))
            elif alarm:
                held[place] = alarm
        states = {(level, place): AlarmState(True, own.reached_at) for place, own in held.items()}
        stepped, changes = Alarms({level: rule}, states).take(answer, answer.origin)
        told = iter(changes)
        for (_, place), state in stepped.states.items():
            old = held.get(place)
            since, stamp = (old.since, old.stamp) if old else _times_of(answer)
            asked = tier.name, level.value, level.side, track.horizons[place]
            steps = answer.horizons[place].steps
            alarm = Raised(*asked, steps, tier.severity, since, stamp, state.reached_at)
            if state.on != bool(old):
                event = next(told)
                events.append(event | alarm.event(event["event"], answer.origin))
            if state.on:
                after.append(alarm)
    events += [alarm.event("alarm_end", answer.origin) for alarm in before.values()]  # edited away
    return tuple(after)
