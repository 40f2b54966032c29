"""Keeping a fleet up to date: one thread reads and forecasts, and another refits in processes."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import loky

from tailcast._support.threads import cores
from tailcast._support.words import printable
from tailcast.errors import Remedy, TailcastError, collect_notices
from tailcast.fleet.dispatch import Row, ignore_interrupts, in_words, run_jobs
from tailcast.fleet.parcel import Parcel
from tailcast.fleet.plan import Member, Plan
from tailcast.model.alarms import Alarms, Event
from tailcast.model.answer import with_stopped
from tailcast.model.models import Models, name_text
from tailcast.model.outlook import Outlook
from tailcast.reading.prometheus import Unavailable
from tailcast.scores.rule import AlarmRule
from tailcast.series.times.durations import DAY, roughly
from tailcast.serving.metrics import exposition
from tailcast.serving.status import Snapshot, Status

_MISSING_SECONDS = DAY  # for which a series that has left the data stays on the board
_LEAST_OVERDUE_SECONDS = 120
_CLOSING_SECONDS = 3  # a read that hangs must not keep the program from ending
_FITTING = "Its first fit is under way."


@dataclass(frozen=True)
class Schedule:
    """The seconds between refreshes and between refits; when a series is stale, or at risk."""

    every: float
    refit: float
    max_age: Any = None
    threshold: float = 0.2


@dataclass(frozen=True)
class _Training:
    """A series' last good fit, and how the latest try went."""

    model: Parcel | None = None
    fitted_at: float | None = None
    notices: str | None = None
    tried_at: float = 0.0
    error: str | None = None


@dataclass(frozen=True)
class CachedSnapshot:
    """A snapshot with its metrics, which are written once so that a scrape waits for nothing."""

    snapshot: Snapshot
    metrics: bytes


class Scheduler:
    """Reads a fleet and forecasts it. Other threads only ever see a whole snapshot.

    ``read`` returns the data, and ``read_runs`` any ``forecasts``, as ``tc.fleet`` takes them.
    ``on_events`` is handed each refresh's alarm events, and ``spell`` words a ``Message``.
    """

    def __init__(
        self,
        read: Callable[[], Any],
        plan: Plan,
        schedule: Schedule,
        *,
        read_runs: Callable[[], Any] = lambda: None,
        executor: Executor | None = None,
        tell: Callable[[str], None] = lambda _: None,
        on_events: Callable[[list[Event]], None] = lambda _: None,
        spell: Callable[[str], str] = str,
    ) -> None:
        if not plan.has_level:
            raise TailcastError(
                "There is no level to watch.",
                Remedy(
                    "Give the levels with {above}, {below} or {levels}.",
                    above=...,
                    below=...,
                    levels=...,
                ),
            )
        self.schedule = schedule
        self._read = read
        self._read_runs = read_runs
        self._plan = plan
        self._executor = executor
        self._tell = tell
        self._on_events = on_events
        self.spell = spell
        self._alarms: dict[str, Alarms] = {}  # as the last answers that were not stale left them
        self._members: dict[str, Member] = {}  # of the latest refresh
        self._trainings: dict[str, _Training] = {}
        self._last_seen: dict[str, float] = {}
        expected = plan.model if isinstance(plan.model, Models) else plan.tiers.own or ()
        self._expected = dict.fromkeys(map(_label, expected))
        self._workers: Any = None
        self._refresh_now = threading.Event()
        self._refit_now = threading.Event()
        self._is_closed = False
        self._overdue: tuple[CachedSnapshot, CachedSnapshot] | None = None
        snapshot = Snapshot({}, schedule.threshold, time.time(), error="Nothing is read yet.")
        self._latest = CachedSnapshot(snapshot, exposition(snapshot))

    @property
    def latest(self) -> CachedSnapshot:
        """The latest one; with every series stale, if a refresh hangs."""
        latest = self._latest
        last = latest.snapshot
        allowed = max(2 * self.schedule.every + 5 * last.seconds, _LEAST_OVERDUE_SECONDS)
        if time.time() - last.made_at <= allowed:
            return latest
        if not (self._overdue and self._overdue[0] is latest):
            stale = last.failed("overdue", f"No refresh has ended for over {roughly(allowed)}.")
            self._overdue = latest, CachedSnapshot(stale, exposition(stale))
        return self._overdue[1]

    def outlook(self, name: str) -> Outlook:
        """Return a series' outlook in full, which is too large to keep for them all."""
        if name not in self._members:
            raise TailcastError("It is not in the data.")
        with collect_notices(silent=True) as notices:
            now = self._with_model(name, self._members[name]).outlook()
        return replace(now, notices=tuple(map(self.spell, notices)))

    @contextmanager
    def running(self) -> Iterator[None]:
        """Refresh and refit in the background. A mistake that the first read shows is refused."""
        self.refresh(is_first=True)
        self._refit_now.set()
        loops = (self._keep_refreshing, self._keep_refitting)
        threads = [threading.Thread(target=loop, daemon=True) for loop in loops]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self._is_closed = True
            self._refresh_now.set()
            self._refit_now.set()
            workers = self._workers
            if workers:
                workers.shutdown(kill_workers=True)
            for thread in threads:
                thread.join(_CLOSING_SECONDS)

    def refresh(self, *, is_first: bool = False) -> None:
        """Read the data, forecast each series that has a model, and publish the result."""
        start = time.time()
        events: list[Event] = []
        try:
            with collect_notices(silent=True) as notices:
                plan = replace(self._plan, forecasts=self._read_runs())
                names, members = plan.members(self._read())
                self._members = dict(zip(map(_label, names), members, strict=True))
            statuses = self._forecast() | self._missing(start)
            events = self._sound_alarms(statuses)
            told = tuple(map(self.spell, notices))
            snapshot = Snapshot(statuses, self.schedule.threshold, start, notices=told)
        except Exception as error:  # whatever the source does, the next refresh tries again
            if is_first and not isinstance(error, Unavailable):
                raise
            self._members = {}
            snapshot = self._latest.snapshot.failed("unread", self.spell(in_words(error)))
        end = time.time()
        snapshot = replace(snapshot, made_at=end, seconds=end - start)
        self._log_changes(self._latest.snapshot, snapshot)
        self._latest = CachedSnapshot(snapshot, exposition(snapshot))
        if events:
            self._on_events(events)

    def refit(self) -> bool:
        """Fit the series that are due. Return whether that changes any one's model or status."""
        due = {name: member for name, member in self._members.items() if self._is_due(name, member)}
        if not due:
            return False
        try:
            with self._apart(len(due)) as executor:
                jobs = (member.fit for member in due.values())
                rows = run_jobs(jobs, len(due), executor, None)
        except Exception as error:  # such as no memory for a process
            rows = [{"error": in_words(error)}] * len(due)
        if self._is_closed:  # which is what ended the workers
            return False
        now = time.time()
        is_changed = False
        for name, row in zip(due, rows, strict=True):
            last = self._trainings.get(name, _Training())
            error_text = row.get("error")
            if error_text:
                self._trainings[name] = replace(last, tried_at=now, error=error_text)
            else:
                self._trainings[name] = _Training(row["model"], now, row["notices"], tried_at=now)
            is_changed |= not (error_text and last.error)
        return is_changed

    def _keep_refreshing(self) -> None:
        while True:
            self._refresh_now.wait(self.schedule.every - self._latest.snapshot.seconds)
            self._refresh_now.clear()
            if self._is_closed:
                return
            self.refresh()
            self._refit_now.set()

    def _keep_refitting(self) -> None:
        while self._refit_now.wait() and not self._is_closed:
            self._refit_now.clear()
            if self.refit():
                self._refresh_now.set()

    def _is_due(self, name: str, member: Member) -> bool:
        if self._plan.model or member.fault:
            return False
        training = self._trainings.get(name)
        if training is None:
            return True
        pause = self.schedule.every if training.error else self.schedule.refit
        return time.time() - training.tried_at >= pause

    @contextmanager
    def _apart(self, count: int) -> Iterator[Executor]:
        """Yield other processes, so that no request waits for Python's lock while they fit."""
        with ExitStack() as stack:
            if self._executor is None:
                workers = loky.ProcessPoolExecutor(
                    min(cores(), count), initializer=ignore_interrupts
                )
                self._workers = stack.enter_context(workers)
            yield self._executor or self._workers

    def _with_model(self, name: str, member: Member) -> Member:
        return replace(member, model=member.model or self._trainings.get(name, _Training()).model)

    def _forecast(self) -> dict[str, Status]:
        members = {name: self._with_model(name, own) for name, own in self._members.items()}
        ready = {name: own for name, own in members.items() if own.model and not own.fault}
        jobs = (partial(_status_of, name, member, self.schedule) for name, member in ready.items())
        rows = dict(zip(ready, run_jobs(jobs, len(ready), None, None), strict=True))
        answers = {name: row["status"].answer for name, row in rows.items() if "status" in row}
        for name, answer in with_stopped(answers).items():
            rows[name]["status"] = replace(rows[name]["status"], answer=answer)
        return {name: self._status(name, own, rows.get(name)) for name, own in members.items()}

    def _status(self, name: str, member: Member, row: Row | None) -> Status:
        training, spell = self._trainings.get(name, _Training()), self.spell
        if row is None:
            return Status(name).staled(
                "no_model", spell(member.fault or training.error or _FITTING)
            )
        if "error" in row:
            return self._last(name).staled("unread", spell(row["error"]))
        notices = spell(row["notices"] or "")
        if training.notices and spell(training.notices) not in notices:
            notices = f"{notices} At its last fit: {spell(training.notices)}".strip()
        status: Status = replace(
            row["status"], notices=notices or None, fitted_at=training.fitted_at
        )
        if training.error and not status.cause:
            reason = f"Its refit failed, so the last good model answers. {spell(training.error)}"
            return status.staled("refit_failed", reason)
        return status

    def _sound_alarms(self, statuses: dict[str, Status]) -> list[Event]:
        """Give each status its alarms, and return the events. Stale data start or end none."""
        rule = AlarmRule(self.schedule.threshold)
        events: list[Event] = []
        for name, status in statuses.items():
            if status.answer is None:
                continue
            rules = dict.fromkeys(status.answer.levels, rule)
            before = replace(self._alarms.get(name, Alarms()), rules=rules)
            alarms, changes = before.take(status.answer, status.answer.origin)
            statuses[name] = replace(status, alarms=alarms)
            if status.is_live:
                self._alarms[name] = alarms
                events += [{"series": name} | event for event in changes]
        return events

    def _missing(self, now: float) -> dict[str, Status]:
        """Return the series that should be in the data, or lately were, and forget the others."""
        self._last_seen |= dict.fromkeys(self._members, now)
        for name in [name for name, at in self._last_seen.items() if now - at > _MISSING_SECONDS]:
            del self._last_seen[name]
            self._trainings.pop(name, None)
            self._alarms.pop(name, None)
        names = (name for name in self._expected | self._last_seen if name not in self._members)
        return {
            name: self._last(name).staled("missing", "It is not in the data.") for name in names
        }

    def _last(self, name: str) -> Status:
        return self._latest.snapshot.statuses.get(name, Status(name))

    def _log_changes(self, old: Snapshot, new: Snapshot) -> None:
        if new.error:
            if new.error != old.error:
                self._tell(f"Stale: {new.error}")
            return
        if _stale_in(new) != _stale_in(old) or (old.error and old.statuses):
            stale = [new.statuses[name] for name in _stale_in(new)]
            first = f" The first, {stale[0].name}: {stale[0].reason}" if stale else ""
            self._tell(f"Stale: {len(stale):,} of {len(new.statuses):,} series.{first}")


def _status_of(name: str, member: Member, schedule: Schedule) -> Row:
    status = Status.of(name, member.outlook(), member)
    return {"status": status.checked_for_age(schedule.max_age, grace=schedule.every)}


def _stale_in(snapshot: Snapshot) -> dict[str, object]:
    statuses = snapshot.statuses.items()
    return {name: own.cause for name, own in statuses if own.cause and own.reason != _FITTING}


def _label(name: object) -> str:
    """Return a series' name as one line of valid Unicode."""
    text = printable(name_text(name)).replace("\n", r"\n")
    return text.encode(errors="backslashreplace").decode()
