"""A feed's lines in, and events out: observations, alarms that start and end, and silence."""

import glob
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from tailcast.core.answers.caveats import Caveat
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.live.feed import Feed, Observation, skip
from tailcast.model.alarms import Alarms, Event, event_row
from tailcast.model.answer import STALE_STEPS, Answer, is_overdue, timeout_of
from tailcast.model.stream import Stream
from tailcast.scores.rule import AlarmRule

LEAST_STALE_SECONDS = 5.0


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
        self._axis = axis = stream.runner.schema.axis
        if max_age is not None:
            self._timeout = timeout_of(max_age, axis)
        elif axis.calendar.kind == "count":
            self._timeout = math.inf
        else:
            self._timeout = max(STALE_STEPS * axis.calendar.spacing, LEAST_STALE_SECONDS)
        self._alarms = Alarms(dict.fromkeys(stream.levels, rule) if rule else {})
        for slot, chances in stream.recent:
            self._alarms = self._alarms.advanced(slot, stream.by_level(chances))
        if any(state.on for state in self._alarms.states.values()):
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
            if not self._stale and is_overdue(
                self._axis, self._last_value_at, silence, self._timeout
            ):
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
        answer = stream.answer(chances)
        self._alarms, changes = self._alarms.take(answer, stream.time)
        rows = []
        for level in answer.levels:
            for place in range(len(answer.horizons)):
                rows.append(event_row(answer, level, place))
                if self._alarms.rules:
                    rows[-1]["alarm"] = self._alarms.is_on(level, place)
        seen = {"event": "observation", "time": stream.time, "value": stream.value}
        seen |= {"chances": rows} if answer.is_table else rows[0]
        if not math.isnan(chances[0]):
            seen |= self._changed_caveats(answer)
        yield seen
        yield from changes

    def _changed_caveats(self, answer: Answer) -> Event:
        """Return the keys for the caveats that have started or ended since the last answer."""
        before = self._caveats
        now = self._caveats = {(caveat.code, caveat.column): caveat for caveat in answer.caveats}
        changes = {
            "caveats_started": [now[key].to_dict() for key in now if key not in before],
            "caveats_ended": [before[key].to_dict() for key in before if key not in now],
        }
        return {name: caveats for name, caveats in changes.items() if caveats}

    def _check_future(self) -> None:
        """Tell, once each time, when the columns known ahead no longer cover the window."""
        stream = self._stream
        was_covered = self._covered
        self._covered = stream.slot is None or not math.isnan(stream.chances[-1])
        if was_covered and not self._covered:
            notify(
                f"No forecast at {stream.time}: what is known ahead has run out.",
                Remedy("Add to the file of {ahead}.", ahead=...),
            )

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


def expecting(
    stream: Stream, files: Sequence[str], read: Callable[[], Any], lines: Iterable[str | None]
) -> Iterator[str | None]:
    """Pass the lines on, and hand the stream what ``read`` gives whenever the files change."""
    read_at = None
    for line in lines:
        try:
            changed_at = _changes(files)
            if changed_at and changed_at != read_at:
                read_at = changed_at
                stream.expect(read())
        except FileNotFoundError:  # one is being replaced
            pass
        except TailcastError as error:
            notify(error.message.after(f"Kept the earlier values of {', '.join(files)}. "))
        yield line


def _changes(files: Sequence[str]) -> dict[str, int]:
    """Return when each file was last written. A pattern may find new ones."""
    paths = (str(Path(file).expanduser()) for file in files)
    found = (name for path in paths for name in glob.glob(glob.escape(path)) or glob.glob(path))  # noqa: PTH207
    return {path: Path(path).stat().st_mtime_ns for path in found}
