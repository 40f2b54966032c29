"""A duty desk: its rules, its ledger, and the addresses that it warns."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from tailcast.errors import TailcastError
from tailcast.fleet.dispatch import in_words
from tailcast.fleet.ledger import Ledger
from tailcast.serving.changes import Contents
from tailcast.serving.notices import Address, message_of
from tailcast.serving.rules import Rule
from tailcast.serving.scheduler import Said, Scheduler
from tailcast.serving.status import Overview

_LOOK_SECONDS = 1  # between looks at the file of settings, and for troubles
_RETRY_SECONDS = 10  # a refused edit may be mended in another file
_REMINDER_SECONDS = 6 * 3600  # before a trouble that comes and goes is sent again


@dataclass(frozen=True)
class Settings:
    """All that a desk is given. ``state``, ``host``, ``port`` and ``allowed_hosts`` are fixed."""

    rules: Sequence[Rule]
    notify: Sequence[str] = ()
    title: str | None = None
    state: Path | None = None
    host: str = "127.0.0.1"
    port: int = 9108
    allowed_hosts: Sequence[str] = ()


class Desk:
    """Runs the rules that ``load`` returns, and calls that again when the ``file`` is edited."""

    def __init__(
        self,
        load: Callable[[], Settings],
        file: Path | None = None,
        *,
        executor: Executor | None = None,
        tell: Callable[[str], None] = lambda _: None,
        spell: Callable[[str], str] = str,
    ) -> None:
        self.spell = spell
        self._load, self._executor, self._log = load, executor, tell
        self._files, self._contents = [file] if file else [], Contents()
        self._contents.appended(self._files)
        self.settings = load()
        self.ledger = Ledger(self.settings.state)
        self.schedulers: dict[str, Scheduler] = {}
        self._addresses: dict[str, Address] = {}
        self._refusal: str | None = None  # of the last edit
        self._loaded_at = 0.0
        self._overview = Overview(())
        self._logged: set[str] = set()
        self._sent: dict[str, float] = {}  # when each trouble was
        self._is_closed = threading.Event()
        try:
            self._adopt(self.settings, is_first=True)
        except BaseException:
            self.close()
            raise

    @property
    def overview(self) -> Overview:
        """The desk as it is now. It is the same object for as long as nothing changes."""
        schedulers = list(self.schedulers.values())
        addresses = {
            f"{k} ({own.scheme})": own for k, own in enumerate(self._addresses.values(), 1)
        }
        troubles = [("ledger", self.ledger.error), ("edit", self._refusal)]
        for own in schedulers:
            troubles += [("edit", own.refused_edit), ("models", own.fits.error)]
        for name, address in addresses.items():
            if address.is_failing:
                failure = f"Messages to address {name} fail. They wait, and are tried again."
                troubles.append(("notify", failure))
        overview = Overview(
            tuple(own.latest for own in schedulers),
            tuple((kind, text) for kind, text in troubles if text),
            tuple((name, own.is_failing, len(own.waiting)) for name, own in addresses.items()),
        )
        if overview != self._overview:
            self._overview = overview
        return self._overview

    @contextmanager
    def running(self) -> Iterator[None]:
        """Keep every rule up to date in the background."""
        with closing(self):
            for scheduler in self.schedulers.values():
                scheduler.start()
            threading.Thread(target=self._keep_looking, daemon=True).start()
            yield

    def close(self) -> None:
        self._is_closed.set()
        for part in [*self.schedulers.values(), *self._addresses.values()]:
            part.close()  # type: ignore[attr-defined]
        self.ledger.close()

    def look(self) -> None:
        """Take up an edit of the settings, and tell of each trouble that is new."""
        is_due = self._refusal and time.time() - self._loaded_at > _RETRY_SECONDS
        if self._contents.appended(self._files) != b"" or is_due:
            self._loaded_at = time.time()
            try:
                self._adopt(self._load())
                self._refusal = None
            except Exception as error:  # the desk goes on, whatever was typed
                cause = self.spell(in_words(error))
                self._refusal = f"An edit is refused, so all goes on as before. {cause}"
        overview = self.overview
        troubles = [text for _, text in overview.troubles] + overview.errors
        for text in troubles:
            if text not in self._logged:
                self._tell(text)
        self._logged = set(troubles)
        grave = [own.latest.error for own in self.schedulers.values() if own.is_overdue]
        for text in filter(None, [self.ledger.error, *grave]):
            if time.time() - self._sent.get(text, 0) > _REMINDER_SECONDS:
                self._sent[text] = time.time()
                title = f"{self._heading()}: trouble"
                self._commit({"title": title, "body": text, "kind": "failure"})

    def _tell(self, text: str) -> None:
        with suppress(OSError):  # the log may be on the disk that is full
            self._log(text)

    def _keep_looking(self) -> None:
        while not self._is_closed.wait(_LOOK_SECONDS):
            self.look()

    def _adopt(self, settings: Settings, *, is_first: bool = False) -> None:
        """Follow these settings: all of them or, if one is wrong, none."""
        for name in ("state", "host", "port", "allowed_hosts"):
            if getattr(settings, name) != getattr(self.settings, name):
                raise TailcastError(f"A change of the {name.replace('_', ' ')} needs a restart.")
        addresses = {
            url: self._addresses.get(url) or Address(url, number, self.ledger)
            for number, url in enumerate(settings.notify, 1)
        }
        schedulers = {
            rule.name: self.schedulers.get(rule.name)
            or Scheduler(rule, self.ledger, self._record, executor=self._executor, spell=self.spell)
            for rule in settings.rules
        }
        with self.ledger.lock:
            for url in self._addresses.keys() - addresses:
                self._addresses[url].close()
            for url in addresses.keys() - self._addresses:
                addresses[url].open()
            self.settings, self._addresses = settings, addresses
        earlier, self.schedulers = self.schedulers, schedulers
        for name in earlier.keys() - schedulers:
            earlier[name].close(for_good=True)
        for rule in settings.rules:
            if is_first:
                self._first_refresh(schedulers[rule.name])
            elif rule.name in earlier:
                earlier[rule.name].edit(rule)
            else:
                schedulers[rule.name].start()

    def _first_refresh(self, scheduler: Scheduler) -> None:
        rule = scheduler.rule
        try:
            scheduler.refresh(is_first=True)
        except TailcastError as error:
            key = "files" if callable(rule.source) else "query"
            where = f'In the {key} of the rule "{rule.name}": ' if self._files else ""
            raise TailcastError(error.message.after(where)) from error

    def _record(self, rule: str, said: Said) -> None:
        """Store what a refresh said and its message in one commit, and only then send that."""
        message = message_of(self._heading(rule), said.news) if said.news else None
        with self.ledger.lock:
            self.ledger.add(rule, time.time(), said.entries, said.events, said.standings)
            self._commit(message)
        if message:
            self._tell(f"{message['title']}\n{message['body']}")

    def _commit(self, message: dict[str, str] | None) -> None:
        with self.ledger.lock:
            letters = {own: own.post(message) for own in self._addresses.values() if message}
            self.ledger.commit()
            for address, letter in letters.items():
                address.send(letter)

    def _heading(self, rule: str | None = None) -> str:
        title = self.settings.title or "tailcast"
        return f"{title}, {rule}" if rule and len(self.settings.rules) > 1 else title
