"""A feed's lines in, and events out: observations, alarms that start and end, and silence."""

import glob
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from tailcast.core.answers.caveats import Caveat
from tailcast.core.question import Question
from tailcast.errors import TailcastError, notify
from tailcast.live.feed import Feed
from tailcast.live.lines import Observation, skip
from tailcast.model.outlook import seconds_in
from tailcast.model.stream import Stream
from tailcast.scores.rule import AlarmRule
from tailcast.series.calendars.timetable import Timetable

Event: TypeAlias = dict[str, Any]

STALE_STEPS = 3
LEAST_STALE_SECONDS = 5.0


@dataclass
class Watched:
    """One level at one horizon, and the state of its alarm."""

    keys: Event  # that tell it from the others, if there are any
    question: Question
    quiet: float = math.inf  # the rule's state
    on: bool = False
    slot: int | None = None  # of the last answer that the rule saw

    def apply(self, rule: AlarmRule | None, slot: int | None, chance: float) -> None:
        if not rule or slot is None or math.isnan(chance):
            return
        steps = 1 if self.slot is None else slot - self.slot
        # After a jump that was taken back, the steps are negative.
        self.quiet, (on,) = rule.advance(max(self.quiet + steps - 1, -1), chance)
        self.on = bool(on)
        self.slot = slot


class Watch:
    """Feeds a stream, and applies the backtest's alarm rule to each level at each horizon.

    A step with no answer leaves the alarm as it was: missing data never end one. ``max_age`` is
    the time without a value of the target after which the feed is stale.
    """

    def __init__(
        self, stream: Stream, feed: Feed, rule: AlarmRule | None, max_age: object = None
    ) -> None:
        self._stream = stream
        self._feed = feed
        self._rule = rule
        calendar = stream.runner.schema.axis.calendar
        usual = max(STALE_STEPS * calendar.spacing, LEAST_STALE_SECONDS)
        self._max_age = math.inf if calendar.kind == "count" else usual
        if max_age is not None:
            self._max_age = seconds_in(max_age, stream.runner.schema.axis)
        self._watched = _watched(stream)
        for slot, chances in stream.recent:
            for watched, chance in zip(self._watched, chances, strict=True):
                watched.apply(rule, slot, chance)
        if any(watched.on for watched in self._watched):
            notify(f"The alarm is on where the history ends, at {stream.time}.")
        self._history_end = stream.time
        self._told_of_history = False
        self._covered = True
        self._caveats: dict[tuple[str, str], Caveat] = {}  # those that have started
        self._hear(stream.origin)

    def _hear(self, value_at: Any) -> None:
        self._heard = time.monotonic()
        self._stale = False
        self._last_value_at = value_at

    def events(self, lines: Iterable[str | None]) -> Iterator[Event | None]:
        """Yield what each line gives rise to, then None. A bad line gives only a notice."""
        for observation in self._feed.observations(lines, lambda: self._stream.time):
            if observation:
                try:
                    yield from self._take(observation)
                except TailcastError as error:
                    skip(observation.line, error)
            silence = time.monotonic() - self._heard
            overdue = silence - self._max_age
            if overdue > 0 and not self._stale and overdue > self._closed_seconds():
                self._stale = True
                yield {
                    "event": "stale",
                    "last_value_at": self._last_value_at,
                    "silent_seconds": round(silence, 3),
                }
            yield None

    def _take(self, observation: Observation) -> Iterator[Event]:
        stream = self._stream
        if self._in_history(observation.time):
            return
        chances = stream.take(observation.values, observation.time)
        if not math.isnan(stream.value):
            self._hear(stream.time)
        if stream.runner.schema.known_ahead:
            self._check_future()
        rows, changes = [], []
        for watched, chance in zip(self._watched, chances, strict=True):
            was_on = watched.on
            watched.apply(self._rule, stream.slot, chance)
            answer = self._answer(watched, chance)
            rows.append(answer | {"alarm": watched.on} if self._rule else answer)
            if self._rule and watched.on != was_on:
                change = {"event": "alarm_start" if watched.on else "alarm_end"}
                changes.append(
                    change | {"time": stream.time, **answer, "threshold": self._rule.threshold}
                )
        seen = {"event": "observation", "time": stream.time, "value": stream.value}
        caveats = {} if math.isnan(chances[0]) else self._changed_caveats()
        yield seen | ({"chances": rows} if self._watched[0].keys else rows[0]) | caveats
        yield from changes

    def _answer(self, watched: Watched, chance: float) -> Event:
        stream = self._stream
        answered = not math.isnan(chance)
        origin = stream.origin if answered else None
        start, end = stream.window_of(watched.question) if answered else (None, None)
        answer = {"origin": origin, "window_start": start, "window_end": end, "probability": chance}
        if stream.runner.schema.limits:
            answer["likeliest_limit"] = stream.likeliest_limit if answered else None
        return watched.keys | answer

    def _changed_caveats(self) -> Event:
        """Return the keys for the caveats that have started or ended since the last answer."""
        before = self._caveats
        now = self._caveats = {(each.code, each.column): each for each in self._stream.caveats}
        changes = {
            "caveats_started": [now[key].to_dict() for key in now if key not in before],
            "caveats_ended": [before[key].to_dict() for key in before if key not in now],
        }
        return {name: caveats for name, caveats in changes.items() if caveats}

    def _closed_seconds(self) -> float:
        """Return how long regular closures put off the values that are due within ``max_age``."""
        axis = self._stream.runner.schema.axis
        rows = axis.timetable or axis.calendar
        if not isinstance(rows, Timetable) or (last := self._last_value_at) is None:
            return 0.0
        steps = math.ceil(self._max_age / rows.spacing)
        return (rows.after(last, steps) - last).total_seconds() - steps * rows.spacing

    def _check_future(self) -> None:
        """Tell, once each time, when the columns known ahead no longer cover the window."""
        stream = self._stream
        was_covered = self._covered
        self._covered = stream.slot is None or not math.isnan(stream.chances[-1])
        if was_covered and not self._covered:
            notify(f"No forecast at {stream.time}: what is known ahead has run out (--ahead).")

    def _in_history(self, stamp: Any) -> bool:
        """Pass over the feed's first lines if the history held them, with one notice for all."""
        if self._history_end is None or stamp is None:
            return False
        if self._stream.has_passed(stamp):
            if not self._told_of_history:
                notify(f"Passing over lines up to {self._history_end}, where the history ends.")
            self._told_of_history = True
            return True
        self._history_end = None
        return False


def _watched(stream: Stream) -> list[Watched]:
    """Return what a stream's ``chances`` are of, in their order."""
    question, levels = stream.runner.question, stream.levels
    horizons = stream.runner.horizons
    if horizons.is_list:
        return [
            Watched({"level": level.value, "horizon": each.label}, own)
            for level in levels
            for each, own in zip(horizons, horizons.questions(question), strict=True)
        ]
    return [Watched({"level": level.value} if levels.is_list else {}, question) for level in levels]


def expecting(
    stream: Stream, files: Sequence[str], read: Callable[[], Any], lines: Iterable[str | None]
) -> Iterator[str | None]:
    """Pass the lines on, and hand the stream what ``read`` gives whenever the files change."""
    read_at = None
    for line in lines:
        try:
            if (changed_at := _changes(files)) and changed_at != read_at:
                read_at = changed_at
                stream.expect(read())
        except FileNotFoundError:  # one is being replaced
            pass
        except TailcastError as error:
            notify(f"Kept the earlier values of {', '.join(files)}. {error}")
        yield line


def _changes(files: Sequence[str]) -> dict[str, int]:
    """Return when each file was last written. A pattern may find new ones."""
    paths = (str(Path(file).expanduser()) for file in files)
    found = (each for path in paths for each in glob.glob(glob.escape(path)) or glob.glob(path))  # noqa: PTH207
    return {path: Path(path).stat().st_mtime_ns for path in found}
