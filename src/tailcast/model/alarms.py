"""From a series' answers to the events of its alarms."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self, TypeAlias

import numpy as np

from tailcast.core.level import Level
from tailcast.model.answer import Answer
from tailcast.scores.rule import AlarmRule, AlarmState

Event: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Alarms:
    """An alarm for each level that has a rule, at each horizon. Its states are plain numbers."""

    rules: Mapping[Level, AlarmRule] = field(default_factory=dict)
    states: Mapping[tuple[Level, int], AlarmState] = field(default_factory=dict)

    def is_on(self, level: Level, place: int) -> bool:
        """Return whether a level's alarm is on, at the horizon in this place."""
        return self.states.get((level, place), AlarmState()).on

    def advanced(self, slot: int | None, chances: Mapping[Level, Sequence[float]]) -> Self:
        """Return the alarms after one origin's chances."""
        if slot is None:
            return self
        states, slots = {}, np.array([slot])
        for level, rule in self.rules.items():
            for place, chance in enumerate(chances[level]):
                state = self.states.get((level, place), AlarmState())
                states[level, place], _ = rule.step(state, np.array([chance]), slots)
        return type(self)(self.rules, states)

    def take(self, answer: Answer, time: Any) -> tuple[Self, list[Event]]:
        """Return the alarms after an answer, and an event for each that starts or ends."""
        after = self.advanced(answer.slot, answer.chances)
        events = [
            {
                "event": "alarm_start" if state.on else "alarm_end",
                "time": time,
                **event_row(answer, level, place),
                "threshold": self.rules[level].threshold,
            }
            for (level, place), state in after.states.items()
            if state.on != self.is_on(level, place)
        ]
        return after, events


def event_row(answer: Answer, level: Level, place: int) -> Event:
    """Return what an event says of one level and horizon. Without a chance, it has no times."""
    row: Event = {"level": level.value} if answer.is_table else {}
    row |= {"origin": answer.origin} | answer.row(level, place)
    if answer.schema.limits:
        row["likeliest_limit"] = answer.likeliest_limit
    if math.isnan(row["probability"]):
        row |= dict.fromkeys(("origin", "window_start", "window_end"))
    return row
