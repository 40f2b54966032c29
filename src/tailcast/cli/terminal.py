"""Results go to standard output; notices and progress go to standard error."""

import json
import math
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from tailcast._support import progress
from tailcast._support.words import printable
from tailcast.errors import TailcastWarning

spelling: ContextVar[Callable[[str], str]] = ContextVar("spelling", default=str)


def say(text: object = "") -> None:
    """Print a result. Users' text in it stays text."""
    encoding = sys.stdout.encoding or "utf-8"  # which may lack a letter of a column's name
    print(printable(text).encode(encoding, "backslashreplace").decode(encoding), flush=True)


def tell(text: object) -> None:
    """Print a notice or an error, in the ``spelling`` of the command that runs."""
    print(printable(spelling.get()(str(text))), file=sys.stderr, flush=True)


def say_json(value: object) -> None:
    """Print one line of valid JSON: times in ISO 8601, NaN as null, a table as a list of rows."""
    print(json.dumps(_plain(value), allow_nan=False), flush=True)


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(_plain(key)): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if hasattr(value, "columns"):
        return _plain(value.reset_index().to_dict("records"))
    if hasattr(value, "isoformat"):
        return value.isoformat() if value == value else None  # NaT differs from itself
    for conversion in ("to_dict", "tolist"):
        if hasattr(value, conversion):
            return _plain(getattr(value, conversion)())
    return str(value)


@contextmanager
def notices_and_progress() -> Iterator[None]:
    """Show each of the library's notices once, and its progress if a person is watching."""
    told: set[str] = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in told:
            told.add(str(message))
            tell(f"Notice: {message}")

    bars = progress.display.set(_bar if sys.stderr.isatty() else None)
    compiling = progress.on_compile.set(
        lambda: show("Compiling for this machine. That happens once; later runs are quick.")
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
