"""How tailcast refuses bad input, and how it tells of what it dropped or repaired."""

import inspect
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Self

# Writes an option and its value as a front end's user would type them; None if it has no such one.
Spelling = Callable[[str, Any], str | None]


class Remedy:
    """A sentence of advice, and the options that it names. ``...`` stands for any value.

    >>> remedy = Remedy("Use {method}, or a coarser {step}.", method="blend", step=...)
    >>> remedy.options["method"], remedy.spelt(as_argument)
    ('blend', 'Use method="blend", or a coarser step=.')
    """

    def __init__(self, words: str, /, **options: Any) -> None:
        self.words = words
        self.options = options

    def spelt(self, spelling: Spelling) -> str:
        """Return the sentence, or nothing if a front end lacks one of its options."""
        sentence = self.words
        for name, value in self.options.items():
            typed = spelling(name, value)
            if typed is None:
                return ""
            sentence = sentence.replace(f"{{{name}}}", typed)
        return sentence


class Refit(Remedy):
    """Advice to fit again: its options are a fit's, whichever command is running."""


def as_argument(name: str, value: Any) -> str | None:
    """Spell an option for Python."""
    if name == "ahead":  # a command's file: in Python, the future is in the data
        return None
    if name == "forecasts_tz":  # only commands read a series and its runs at once
        return "tc.read(tz=)"
    if value is ...:
        return f"{name}="
    if isinstance(value, str):
        return f'{name}="{value}"'
    return f"{name}={value!r}"


class Message(str):
    """A cause in plain words, and its remedies. As text, it is spelt for Python."""

    cause: str
    remedies: tuple[Remedy, ...]

    def __new__(cls, cause: str, *remedies: Remedy) -> Self:
        if isinstance(cause, Message):
            remedies = cause.remedies + remedies
            cause = cause.cause
        message = super().__new__(cls, _joined(cause, remedies, as_argument, as_argument))
        message.cause, message.remedies = cause, remedies
        return message

    def spelt(self, spelling: Spelling, refit: Spelling | None = None) -> str:
        """Return it for another front end, without the advice that cannot be followed there."""
        return _joined(self.cause, self.remedies, spelling, refit or spelling)

    @classmethod
    def joined(cls, messages: Iterable[str | None]) -> Self | None:
        """Return several as one, each with its own advice after it; None if there are none."""
        sentences: list[Remedy] = []
        for message in map(cls, filter(None, messages)):
            sentences += [Remedy(message.cause), *message.remedies]
        return cls(sentences[0].words, *sentences[1:]) if sentences else None

    def after(self, words: str) -> "Message":
        """Return it with words before the cause, such as the name of a file."""
        return Message(words + self.cause, *self.remedies)


def _joined(cause: str, remedies: tuple[Remedy, ...], spelling: Spelling, refit: Spelling) -> str:
    sentences = [cause]
    for remedy in remedies:
        sentences.append(remedy.spelt(refit if isinstance(remedy, Refit) else spelling))
    return " ".join(filter(None, sentences))


class _Told(Exception):
    def __init__(self, cause: str, *remedies: Remedy) -> None:
        self.message = Message(cause, *remedies)
        super().__init__(self.message)

    @property
    def remedies(self) -> dict[str, Any]:
        """The options that the advice names, with their values; ``...`` for any value."""
        named = (remedy.options for remedy in self.message.remedies)
        return {name: value for options in named for name, value in options.items()}


class TailcastError(_Told, ValueError):
    """Something is wrong with the data or the arguments. The message says what to do."""


class TailcastWarning(_Told, UserWarning):
    """Data were dropped or repaired, or an answer needs care."""


class CaveatWarning(TailcastWarning):
    """Something unusual in the present bears on the answer. The result's ``caveats`` hold it."""


_listeners: ContextVar[tuple[list[str], ...]] = ContextVar("listeners", default=())
_silent: ContextVar[bool] = ContextVar("silent", default=False)


def notify(cause: str, *remedies: Remedy, kind: type[TailcastWarning] = TailcastWarning) -> None:
    """Issue a ``TailcastWarning`` that points at the user's own line."""
    message = Message(cause, *remedies)
    for notices in _listeners.get():
        if message not in notices:
            notices.append(message)
    if not _silent.get():
        warnings.warn(kind(message), stacklevel=_depth_of_caller())


@contextmanager
def collect_notices(*, silent: bool = False) -> Iterator[list[str]]:
    """Gather the notices of a block of work; if ``silent``, they go nowhere else.

    Unlike ``warnings.catch_warnings``, this is safe among threads.
    """
    notices: list[str] = []
    listening = _listeners.set((notices,) if silent else (*_listeners.get(), notices))
    silencing = _silent.set(silent or _silent.get())
    try:
        yield notices
    finally:
        _listeners.reset(listening)
        _silent.reset(silencing)


def _depth_of_caller() -> int:
    frame, depth = inspect.currentframe(), 0
    while frame and frame.f_globals.get("__name__", "").startswith("tailcast."):
        frame, depth = frame.f_back, depth + 1
    return depth
