"""A feed's lines in, and events out: observations, alarms that start and end, and silence."""

import math
import time
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

from tailcast.errors import TailcastError, notify
from tailcast.model.stream import Stream
from tailcast.scores.rule import AlarmRule
from tailcast.series.feed import Feed, skip

Event: TypeAlias = dict[str, Any]

STALE_STEPS, LEAST_STALE_SECONDS = 3, 5.0


class Watch:
    """Feeds a stream, and applies the backtest's alarm rule to its answers.

    A step with no answer leaves the alarm as it was: missing data never end one. ``max_age`` is
    the seconds without a value of the target after which the feed is stale.
    """

    def __init__(
        self, stream: Stream, feed: Feed, rule: AlarmRule | None, max_age: float | None = None
    ) -> None:
        self._stream, self._feed, self._rule = stream, feed, rule
        calendar = stream.model.schema.axis.calendar
        usual = max(STALE_STEPS * calendar.step, LEAST_STALE_SECONDS)
        self._max_age = max_age or (math.inf if calendar.kind == "count" else usual)
        self._state, self._on, self._slot = rule.start() if rule else math.inf, False, stream.slot
        self._heard, self._stale, self._last_value_at = time.monotonic(), False, stream.origin
        self._history_end, self._known = stream.time, False
        self._covered = True

    def events(self, lines: Iterable[str | None]) -> Iterator[Event | None]:
        """Yield what each line gives rise to, then None. A bad line gives only a notice."""
        for line in lines:
            if line is not None:
                try:
                    yield from self._take(line)
                except TailcastError as error:
                    skip(line, error)
            silence = time.monotonic() - self._heard
            if silence > self._max_age and not self._stale:
                self._stale = True
                yield {
                    "event": "stale",
                    "last_value_at": self._last_value_at,
                    "silent_seconds": round(silence, 3),
                }
            yield None

    def _take(self, line: str) -> Iterator[Event]:
        stream = self._stream
        read = self._feed.read(line, stream.time)
        if read is None or self._in_history(read[1]):
            return
        chance = stream.update(*read)
        if not math.isnan(stream.value):
            self._heard, self._stale, self._last_value_at = time.monotonic(), False, stream.time
        answered, was_on = not math.isnan(chance), self._on
        if stream.model.schema.known_ahead:
            self._check_future()
        if answered and self._rule and stream.slot is not None:
            steps = 1 if self._slot is None else stream.slot - self._slot
            self._state, (on,) = self._rule.advance(self._state, chance, steps)
            self._on, self._slot = bool(on), stream.slot
        origin, start, end = (stream.origin, *stream.window) if answered else (None, None, None)
        answer = {"origin": origin, "window_start": start, "window_end": end, "probability": chance}
        seen = {"event": "observation", "time": stream.time, "value": stream.value}
        yield seen | answer | ({"alarm": self._on} if self._rule else {})
        if self._rule and self._on != was_on:
            change = "alarm_start" if self._on else "alarm_end"
            yield {
                "event": change,
                "time": stream.time,
                **answer,
                "threshold": self._rule.threshold,
            }

    def _check_future(self) -> None:
        """Tell, once each time, when the columns known ahead no longer cover the window."""
        stream, was_covered = self._stream, self._covered
        self._covered = stream.slot is None or not math.isnan(stream.probability)
        if was_covered and not self._covered:
            notify(f"No forecast at {stream.time}: what is known ahead has run out (--ahead).")

    def _in_history(self, stamp: Any) -> bool:
        """Pass over the feed's first lines if the history held them, with one notice for all."""
        if self._history_end is None or stamp is None:
            return False
        if self._stream.has_passed(stamp):
            if not self._known:
                notify(f"Passing over lines up to {self._history_end}, where the history ends.")
            self._known = True
            return True
        self._history_end = None
        return False
