"""Keeping one rule up to date: one thread reads and forecasts, and another refits in processes."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from typing import Any

import loky
import numpy as np

from tailcast._support.threads import as_worker
from tailcast.errors import TailcastError, collect_notices
from tailcast.fleet.dispatch import in_words
from tailcast.fleet.ledger import Entry, Ledger, origin_number
from tailcast.fleet.members import files_of
from tailcast.fleet.parcel import Parcel
from tailcast.model.alarms import Event
from tailcast.model.answer import Answer, with_stopped
from tailcast.model.models import Models
from tailcast.model.outlook import Outlook
from tailcast.reading.prometheus import RangeQuery, Unavailable
from tailcast.series.times.durations import DAY, roughly
from tailcast.serving import metrics
from tailcast.serving.changes import Contents, Reading, label
from tailcast.serving.fits import BATCH, Fits, Training, stand_in, workers
from tailcast.serving.rules import Rule
from tailcast.serving.standing import Standing
from tailcast.serving.status import Cause, Snapshot, Status
from tailcast.serving.tracking import Track, Tracker

_MISSING_SECONDS = DAY  # for which a series that has left the data stays on the board
_LEAST_OVERDUE_SECONDS = 120
_CLOSING_SECONDS = 3  # a read that hangs must not keep the program from ending
_STANDING_IN = "The pretrained network answers until its own fit is done."
_UNFITTED = Training()


@dataclass
class Said:
    """What one refresh has for the ledger, and for people."""

    entries: list[Entry] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    standings: list[tuple[str, str | None]] = field(default_factory=list)
    news: list[tuple[str, Status]] = field(default_factory=list)


@dataclass
class _Series:
    """What is kept of a series from one refresh to the next."""

    status: Status
    seen_at: float
    tracker: Tracker = field(default_factory=Tracker)
    entry: Entry | None = None  # its latest in the ledger
    lines: dict[str, str] | None = None  # of the metrics


class Scheduler:
    """Reads a rule's fleet and forecasts it. Other threads only ever see a whole snapshot.

    ``record`` is handed what each refresh said, before it is shown. ``spell`` words a ``Message``.
    """

    def __init__(
        self,
        rule: Rule,
        ledger: Ledger,
        record: Callable[[str, Said], None],
        *,
        executor: Executor | None = None,
        spell: Callable[[str], str] = str,
    ) -> None:
        self.rule = self._wanted = rule
        self.refused_edit: str | None = None
        self._ledger = ledger
        self._record = record
        self._executor = executor
        self.spell = spell
        self._rule_files, self._source_files = Contents(), Contents()
        self._rule_files.appended(rule.files)
        self.fits = Fits(rule, ledger.folder)
        self._reading: Reading | None = None
        self._series: dict[str, _Series] = {}
        for name, text in ledger.standings(rule.name).items():
            with suppress(ValueError, TypeError, KeyError):  # damaged: its alarms are raised anew
                status = Status(name, rule.name, None, Standing.from_json(text))
                self._series[name] = _Series(status, time.time())
        self._threads: list[threading.Thread] = []
        self._workers: Any = None
        self._refresh_now, self._refit_now = threading.Event(), threading.Event()
        self._is_closed = False
        self._latest = Snapshot(rule.name, {}, time.time(), error="Nothing is read yet.")
        self._overdue: tuple[Snapshot, Snapshot] | None = None

    @property
    def latest(self) -> Snapshot:
        """The latest snapshot; with every series stale, if a refresh hangs."""
        last = self._latest
        allowed = max(2 * self.rule.schedule.every + 5 * last.seconds, _LEAST_OVERDUE_SECONDS)
        if time.time() - last.made_at <= allowed:
            return last
        if not (self._overdue and self._overdue[0] is last):
            stale = last.failed("overdue", f"No refresh has ended for over {roughly(allowed)}.")
            lines = metrics.joined(map(metrics.lines_of, stale.statuses.values()))
            self._overdue = last, replace(stale, metrics=lines)
        return self._overdue[1]

    @property
    def is_overdue(self) -> bool:
        return self.latest is not self._latest

    def outlook(self, status: Status) -> Outlook:
        """Return the outlook behind a status, which is too large to keep for every series."""
        reading, track = self._reading, status.track
        if not (reading and track and status.name in reading.roster):
            raise TailcastError("It is not in the data.")
        member, shown = reading.member(status.name), track.answer
        runs = member.forecasts if track.model.schema.forecasts else None
        member = replace(member, model=Parcel(track.model), forecasts=runs)
        with collect_notices(silent=True) as notices:
            record = track.model.record_of(member.table(), **member.arguments)
            forecast = track.model.forecast_at(record, record.locate([shown.origin]))
            now = Outlook.of(forecast, shown.levels)
        if not np.allclose([*now.answer.chances.values()], [*shown.chances.values()], 0, 1e-4):
            raise TailcastError("Its data have just been corrected. The next refresh shows them.")
        answer = replace(shown, caveats=status.caveats)
        return replace(now, answer=answer, notices=tuple(map(self.spell, notices)))

    def start(self) -> None:
        """Refresh and refit in the background."""
        (self._refit_now if self._reading else self._refresh_now).set()
        for loop in (self._keep_refreshing, self._keep_refitting):
            self._threads.append(threading.Thread(target=loop, daemon=True))
            self._threads[-1].start()

    def edit(self, rule: Rule) -> None:
        """Have the next refresh follow the rule as it has been edited."""
        if rule.typed != self._wanted.typed:
            self._wanted = rule
            self._refresh_now.set()

    def close(self, *, for_good: bool = False) -> None:
        """Stop the threads. A rule that is removed ``for_good`` also ends its alarms."""
        self._is_closed = True
        self._refresh_now.set()
        self._refit_now.set()
        if isinstance(self._workers, loky.ProcessPoolExecutor):
            self._workers.shutdown(kill_workers=True)
        for thread in self._threads:
            thread.join(_CLOSING_SECONDS)
        if for_good:
            said = Said()
            for name in list(self._series):
                self._forget(name, said)
            self._record(self.rule.name, said)

    def refresh(self, *, is_first: bool = False) -> None:
        """Read and forecast what is new, and publish it. A mistake ``is_first`` is refused."""
        start = time.time()
        said, error = Said(), None
        self._take_edits()
        try:
            with collect_notices(silent=True) as notices:
                reading = self._reading = self._read()
            notices += reading.notices
        except Exception as failure:  # whatever the source does, the next refresh tries again
            if is_first and not isinstance(failure, Unavailable):
                raise
            self._reading, error = None, self.spell(in_words(failure))
        with as_worker():
            statuses = self._unread(error) if error else self._forecast(reading, start, said)
        for name, status in statuses.items():
            self._settle(self._series[name], status, start, said)
        self._record(self.rule.name, said)
        series = self._series.items()
        lines = metrics.joined(own.lines or {} for _, own in series)
        end, told = time.time(), tuple(map(self.spell, notices))
        shown = {name: own.status for name, own in series}
        self._latest = Snapshot(self.rule.name, shown, end, end - start, error, told, lines)

    def refit(self) -> None:
        """Fit the series that are due, and have each batch shown as it is done."""
        fits, reading, schedule = self.fits, self._reading, self.rule.schedule
        if not (reading and reading.plan.options) or fits is not self.fits:
            return
        tracks = {name: own.track for name, own in self._latest.statuses.items()}
        origins = {name: track.answer.origin for name, track in tracks.items() if track}
        roster = reading.roster.items()
        due = [name for name, own in roster if fits.is_due(name, own, tracks.get(name), schedule)]
        if not due:
            return
        try:
            given = self._executor
            with nullcontext(given) if given else workers(self.rule, len(due)) as self._workers:
                while due and not self._is_closed:
                    batch = {name: reading.members[name] for name in due[:BATCH]}
                    if fits.fit(batch, self._workers, origins):
                        self._refresh_now.set()
                    del due[:BATCH]
        except Exception as error:  # such as no memory for a process
            fits.take(dict.fromkeys(due, {"error": in_words(error)}), origins)  # noqa: RUF024

    def _keep_refreshing(self) -> None:
        while True:
            self._refresh_now.wait(self.rule.schedule.every - self._latest.seconds)
            self._refresh_now.clear()
            if self._is_closed:
                return
            self.refresh()
            self._refit_now.set()

    def _keep_refitting(self) -> None:
        while self._refit_now.wait() and not self._is_closed:
            self._refit_now.clear()
            self.refit()

    def _take_edits(self) -> None:
        """Make the plan anew if the rule or its files were edited. A bad edit keeps the old."""
        rule = self._wanted
        is_edited = self._rule_files.appended(rule.files) != b""
        if is_edited and rule is self.rule and rule.make_plan:
            try:
                rule = self._wanted = replace(rule, plan=rule.make_plan())
            except Exception as error:
                refusal = f"An edit is refused, so the rule {rule.name} goes on as before."
                self.refused_edit = f"{refusal} {self.spell(in_words(error))}"
        if rule is not self.rule:
            self.rule, self.refused_edit, self._reading = rule, None, None
            if Fits.key_of(rule) != self.fits.key:
                self.fits = Fits(rule, self._ledger.folder)

    def _read(self) -> Reading:
        earlier, source, runs = self._reading, self.rule.source, self.rule.runs()
        plan = earlier.plan if earlier else self.rule.plan
        if not earlier or not (runs is None or runs.equals(plan.forecasts)):
            plan = replace(self.rule.plan, forecasts=runs)
            for series in self._series.values():
                series.tracker.is_current = False
        data = source.read(is_live=True) if isinstance(source, RangeQuery) else source()
        paths = files_of(data) if plan.by else []
        is_same = bool(paths) and self._source_files.appended(paths) == b""
        if earlier and earlier.plan is plan and is_same:
            return earlier.again()
        return Reading(plan, data, earlier)

    def _unread(self, error: str) -> dict[str, Status]:
        return {n: _staled(own.status, "unread", error) for n, own in self._series.items()}

    def _forecast(self, reading: Reading, now: float, said: Said) -> dict[str, Status]:
        """Return each series' status, with those that should be in the data or lately were."""
        plan, rule = reading.plan, self.rule
        listed = plan.model if isinstance(plan.model, Models) else plan.tiers.own or ()
        for name in [*reading.roster, *map(label, listed)]:
            if name not in self._series:
                self._series[name] = _Series(Status(name, rule.name), now)
            self._series[name].seen_at = now
        patience = 0 if isinstance(rule.source, RangeQuery) else _MISSING_SECONDS
        statuses = {}
        for name, series in list(self._series.items()):
            if name in reading.roster:
                statuses[name] = self._status(series, reading)
            elif now - series.seen_at > patience:
                self._forget(name, said)
            else:
                series.tracker.is_current = False
                statuses[name] = _staled(series.status, "missing", "It is not in the data.")
        answers = {name: own.track.answer for name, own in statuses.items() if own.track}
        for name, answer in with_stopped(answers).items():
            if answer is not answers[name]:
                statuses[name] = replace(statuses[name], among_others=answer.caveats[:1])
        return statuses

    def _status(self, series: _Series, reading: Reading) -> Status:
        last, tracker, source = series.status, series.tracker, self.rule.source
        name, member = last.name, reading.roster[last.name]
        training = self.fits.trainings.get(name, _UNFITTED)
        own = member.model or training.model
        if member.fault:
            tracker.is_current = False
            return _staled(replace(last, track=None), "no_model", self.spell(member.fault))
        try:
            if not tracker.follow(reading, name, own):
                member = reading.member(name)
                with collect_notices(silent=True):
                    member = replace(member, model=own) if own else stand_in(member)
                tracker.read(member, self.rule.schedule, last.standing.origin)
        except Exception as error:  # whatever one series does, the others go on
            reason = in_words(error) if own else training.error or in_words(error)
            return _staled(last, "unread" if own else "no_model", self.spell(reason))
        track = tracker.track
        assert track
        cause, why = self._staleness(track.answer, training)
        labels, sampled_at = last.labels, None
        if isinstance(source, RangeQuery):
            labels, sampled_at = source.labels.get(name, {}), source.sampled_at.get(name)
        return Status(
            name,
            last.rule,
            track,
            last.standing,
            cause,
            why,
            self._notices(track, training, is_standing_in=not own),
            training.fitted_at,
            labels=labels,
            sampled_at=sampled_at,
        )

    def _staleness(self, answer: Answer, training: Training) -> tuple[Cause | None, str | None]:
        schedule, age = self.rule.schedule, answer.age()
        try:
            is_old = answer.is_stale(age, schedule.max_age, schedule.every)
        except TailcastError as error:
            return "unread", self.spell(error.message)
        if is_old:
            last = answer.stamp(answer.origin)
            if age > 0:
                return "old", f"Its last value, at {last}, is {roughly(age)} old."
            return "old", f"Its last stamp, {last}, is yet to come. Check its zone."
        if training.error:
            other = "the last good model" if training.model else "the pretrained network"
            cause = self.spell(training.error)
            return "refit_failed", f"Its fit failed, so {other} answers. {cause}"
        return None, None

    def _notices(self, track: Track, training: Training, *, is_standing_in: bool) -> str | None:
        notices = self.spell(track.notices) if track.notices else ""
        if training.notices and self.spell(training.notices) not in notices:
            notices += f" At its last fit: {self.spell(training.notices)}"
        if is_standing_in and not training.error:
            notices = f"{_STANDING_IN} {notices}"
        return notices.strip() or None

    def _settle(self, series: _Series, status: Status, now: float, said: Said) -> None:
        """Give the alarms a series' new answers, unless it is stale, and note what has changed."""
        before = standing = status.standing
        name, track, pending = status.name, status.track, series.tracker.pending
        events: list[Event] = []
        news = None
        if track and status.is_live and pending:
            answers = [pending[-1]] if standing.origin is None else list(pending)
            pending.clear()
            standing, events = standing.after(answers, track)
            entry = _entry(name, track)  # chances at origins that were missed were never issued
            if entry != series.entry:
                series.entry = entry
                said.entries.append(entry)
            news = standing.news_since(before)
            if events and (passed := standing.passed_since(before, events)):
                said.news.append(("passed", replace(status, standing=passed)))
            if news in ("raised", "worse"):
                standing = replace(standing, news="new" if news == "raised" else news, news_at=now)
        if standing.is_stale and status.is_live:
            standing, news = replace(standing, is_stale=False), news or "back"
            events.insert(0, {"event": "fresh", "time": standing.time})
        # One failed read, as while a file is being replaced, is no silence yet.
        is_silent = not status.is_live and (status.cause == "old" or series.status.cause)
        if is_silent and not standing.is_stale:
            standing, news = replace(standing, is_stale=True), "silent"
            why = {"cause": status.cause, "reason": status.reason}
            events.append({"event": "stale", "time": standing.time, **why})
        if standing is not before:
            status = replace(status, standing=standing)
            said.standings.append((name, standing.as_json()))
            said.events += [{"series": name} | event for event in events]
        if news:
            said.news.append((news, status))
        if series.lines is None or status != series.status:
            series.status, series.lines = status, metrics.lines_of(status)

    def _forget(self, name: str, said: Said) -> None:
        status = self._series.pop(name).status
        self.fits.trainings.pop(name, None)
        standing, events = status.standing.ended()
        said.standings.append((name, None))
        said.events += [{"series": name} | event for event in events]
        if events:
            said.news.append(("ended", replace(status, standing=standing)))


def _staled(status: Status, cause: Cause, reason: str) -> Status:
    return replace(status, cause=cause, reason=reason)


def _entry(name: str, track: Track) -> Entry:
    answer = track.answer
    chances = np.array([answer.chances[tier.level] for tier in track.tiers], "<f8")
    return Entry(name, track.asked, origin_number(answer.origin), chances.tobytes())
