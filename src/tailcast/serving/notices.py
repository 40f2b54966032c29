"""Telling people what changed: one message a refresh and address, sent by Apprise."""

import hashlib
import json
import os
import re
import threading
import time
from collections import Counter, deque
from collections.abc import Sequence
from urllib.request import getproxies

import apprise

from tailcast._support.hosts import is_loopback
from tailcast._support.words import percent
from tailcast.errors import Remedy, TailcastError
from tailcast.fleet.ledger import Ledger
from tailcast.serving.status import Status

# What may have happened to a series, worst first, and the kind of message that Apprise makes of it.
KINDS = {
    "worse": "failure",
    "raised": "failure",
    "silent": "warning",
    "passed": "warning",
    "eased": "info",
    "back": "info",
    "cleared": "success",
    "ended": "info",
}
_MOST_LINES = 25
_MORE = "The board has the others."
_PAUSES = (1, 60)  # seconds between tries: the first, and the longest
_MENTION = re.compile(r"<(?=[!@#])|@(?=everyone|here|channel|all\b|room)")  # chats act on these


def message_of(heading: str, news: Sequence[tuple[str, Status]]) -> dict[str, str]:
    """Return the title, the body and the kind of a message on what happened to some series."""

    def order(change: tuple[str, Status]) -> tuple[object, ...]:
        kind, status = change
        is_urgent = kind in ("worse", "raised", "silent") and status.standing.worst
        return (0 if is_urgent else list(KINDS).index(kind)), status.rank()

    news = sorted(news, key=order)
    counts = Counter(kind for kind, _ in news)
    title = ", ".join(f"{counts[kind]:,} {kind}" for kind in KINDS if kind in counts)
    lines = [_line(*change) for change in news[:_MOST_LINES]]
    if len(news) > _MOST_LINES:
        lines.append(_MORE)
    return {"title": f"{heading}: {title}", "body": "\n".join(lines), "kind": KINDS[news[0][0]]}


def _line(kind: str, status: Status) -> str:
    worst, risk = status.standing.worst, status.worst
    subject = f"{status.name}, {worst.label}" if worst else status.name
    sentences = [f"{kind.capitalize()}: {subject}."]
    if kind == "silent":
        sentences.append(str(status.reason))
    elif kind == "passed":
        sentences.append("It came and went between two refreshes.")
    elif worst and risk and status.track:
        chance = risk.chances[status.track.horizons.index(worst.horizon)]
        level = status.track.answer.describe(risk.tier.level, capital=True)
        held = ", but held" if chance < risk.tier.alarm.threshold else ""
        sentences += [f"{level} within {worst.horizon}: {percent(chance)}{held}.", status.expected]
    return " ".join(filter(None, [*sentences, status.standing.last_seen]))


class Address:
    """One address, with a thread that sends its messages in order until each is delivered.

    The address is a secret: the ledger knows it by a slow ``digest``, and people by its ``scheme``
    and its number.
    """

    def __init__(self, url: str, number: int, ledger: Ledger) -> None:
        self._service = apprise.Apprise()
        if not self._service.add(url):
            raise TailcastError(
                f"Address {number} is none that Apprise knows. It is not shown, being a secret.",
                Remedy("Give one such as {notify}.", notify="ntfy://my-topic"),
            )
        host = getattr(self._service[0], "host", None) or ""
        if is_loopback(host):  # Apprise takes its proxy from the environment alone
            os.environ["no_proxy"] = f"{getproxies().get('no', '')},{host}"
        self.scheme = url.partition(":")[0].strip()
        self.digest = hashlib.scrypt(url.encode(), salt=b"tailcast", n=4096, r=8, p=1)[:16].hex()
        self.waiting: deque[tuple[str, str]] = deque()
        self.is_failing = False
        self._ledger = ledger
        self._has_mail = threading.Event()
        self._is_closed = threading.Event()

    def open(self) -> None:
        """Start sending, first what an earlier run left."""
        left = self._ledger.outbox()
        self.waiting += [(key, text) for key, digest, text in left if digest == self.digest]
        self._has_mail.set()
        threading.Thread(target=self._keep_sending, daemon=True).start()

    def close(self) -> None:
        self._is_closed.set()
        self._has_mail.set()

    def post(self, message: dict[str, str]) -> tuple[str, str]:
        """Put a message in the ledger's outbox, and return it for ``send`` after the commit."""
        key, text = f"{time.time_ns():020}-{self.digest}", json.dumps(message)
        self._ledger.post(key, (self.digest, text))
        return key, text

    def send(self, letter: tuple[str, str]) -> None:
        self.waiting.append(letter)
        self._has_mail.set()

    def _keep_sending(self) -> None:
        pause = _PAUSES[0]
        while self._has_mail.wait() and not self._is_closed.is_set():
            self._has_mail.clear()
            while self.waiting and not self._is_closed.is_set():
                key, text = self.waiting[0]
                self.is_failing = not self._deliver(**json.loads(text))
                if self.is_failing:
                    self._is_closed.wait(pause)
                    pause = min(2 * pause, _PAUSES[1])
                    continue
                pause = _PAUSES[0]
                self._ledger.post(key, None)
                self._ledger.commit()
                self.waiting.popleft()

    def _deliver(self, title: str, body: str, kind: str) -> bool:
        body = _MENTION.sub(lambda match: f"{match[0]}\u200b", body)
        # A service would refuse for ever what is too long, and Apprise would cut within a number.
        lines = body.splitlines()
        while len(title) + len(body) >= self._service[0].body_maxlen and len(lines) > 1:
            lines.pop()
            body = "\n".join([*lines, _MORE])
        return bool(self._service.notify(body, title, apprise.NotifyType(kind), "text"))
