"""Results go to standard output; notices and progress go to standard error."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tailcast._support import progress
from tailcast._support.jsonable import as_json
from tailcast._support.words import printable
from tailcast.errors import Message, TailcastWarning

spelling: ContextVar[Callable[[str], str]] = ContextVar("spelling", default=str)


def say(text: object = "") -> None:
    """Print a result. Users' text in it stays text."""
    encoding = sys.stdout.encoding or "utf-8"  # which may lack a letter of a column's name
    print(printable(text).encode(encoding, "backslashreplace").decode(encoding), flush=True)


def tell(text: str) -> None:
    """Print a notice or an error, in the ``spelling`` of the command that runs."""
    print(printable(spelt(text)), file=sys.stderr, flush=True)


def spelt(text: str) -> str:
    """Return a message with its remedies as the running command's options."""
    return spelling.get()(text)


def say_json(value: object) -> None:
    """Print a result as one line of JSON."""
    print(as_json(value), flush=True)


@contextmanager
def notices_and_progress() -> Iterator[None]:
    """Show each of the library's notices once, and its progress if a person is watching."""
    told: set[str] = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in told:
            told.add(str(message))
            tell(Message(getattr(message, "message", str(message))).after("Notice: "))

    bars = progress.display.set(_bar if sys.stderr.isatty() else None)
    compiling = progress.on_compile.set(
        lambda: show("Compiling for this machine, once for each kind of job. Later runs are quick.")
    )
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", TailcastWarning)
            warnings.showwarning = show
            yield
    finally:
        progress.display.reset(bars)
        progress.on_compile.reset(compiling)


@contextmanager
def _bar(label: str, total: int | None) -> Iterator[progress.Tick]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        task = bars.add_task(label, total=total)
        yield lambda: bars.advance(task)
