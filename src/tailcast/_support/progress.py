"""Long work tells how far it is. The library shows nothing; the command line draws bars."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TypeAlias

Tick: TypeAlias = Callable[[], None]
Display: TypeAlias = Callable[[str, int | None], AbstractContextManager[Tick]]

display: ContextVar[Display | None] = ContextVar("display", default=None)
on_compile: ContextVar[Tick] = ContextVar("on_compile", default=lambda: None)


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Tick]:
    """Yield a function to call after each of ``total`` parts. Work inside gets no bar."""
    show = display.get()
    if show is None:
        yield lambda: None
        return
    token = display.set(None)
    try:
        with show(label, total) as tick:
            yield tick
    finally:
        display.reset(token)
