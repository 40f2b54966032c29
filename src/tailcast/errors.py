"""How tailcast refuses bad input, and how it tells of what it dropped or repaired."""

import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class TailcastError(ValueError):
    """Something is wrong with the data or the arguments. The message says what to do."""


class TailcastWarning(UserWarning):
    """Data were dropped or repaired, or an answer needs care."""


class CaveatWarning(TailcastWarning):
    """Something unusual in the present bears on the answer. The result's ``caveats`` hold it."""


_listeners: ContextVar[tuple[list[str], ...]] = ContextVar("listeners", default=())
_silent: ContextVar[bool] = ContextVar("silent", default=False)


def notify(message: str, kind: type[TailcastWarning] = TailcastWarning) -> None:
    """Issue a ``TailcastWarning`` that points at the user's own line."""
    for notices in _listeners.get():
        if message not in notices:
            notices.append(message)
    if not _silent.get():
        warnings.warn(message, kind, stacklevel=_depth_of_caller())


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
