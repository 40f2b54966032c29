"""The whole lines of standard input, or of a file that grows and is rotated."""

import os
import queue
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from tailcast.errors import TailcastError, notify

POLL_SECONDS = 0.05
LONGEST_LINE = 1 << 20  # bytes
_CHUNK = 1 << 16
_TAIL = 256  # bytes that are read again, to see that a file was not rewritten


def follow(source: str) -> Iterator[str | None]:
    """Yield each line once it is whole, and None now and then while there is none.

    ``"-"`` is standard input, and ends with it. A file is read from its start, and never ends.
    """
    pending = b""
    for chunk in _chunks(source):
        if chunk is None:
            if pending:
                notify(f"Skipped a half-written line as {source} began anew: {pending[:80]!r}.")
            pending = b""
            continue
        # A file that is emptied under its writer is padded with NUL up to where that had got.
        lines = (pending + chunk).replace(b"\0", b"").replace(b"\r", b"\n").split(b"\n")
        pending = lines.pop()[: LONGEST_LINE + 1]  # enough for the parser to refuse it
        yield from (line.decode("utf-8-sig", "replace") for line in lines if line)
        yield None
    if pending:
        yield pending.decode("utf-8-sig", "replace")


def _chunks(source: str) -> Iterator[bytes | None]:
    """Yield bytes as they come, empty ones while waiting, and None where a file begins anew."""
    if source == "-":
        if sys.stdin is None:
            raise TailcastError("Standard input is closed. Pipe the feed in, or name its file.")
        yield from _from_pipe(sys.stdin.fileno())
        return
    path = Path(source).expanduser()
    try:
        while True:
            with path.open("rb", buffering=0) as file:
                if not file.seekable():
                    yield from _from_pipe(file.fileno())
                    return
                yield from _until_replaced(path, file)
            yield None
    except OSError as error:
        raise TailcastError(f"Cannot follow {source}: {error.strerror or error}.") from error


def _until_replaced(path: Path, file: BinaryIO) -> Iterator[bytes]:
    tail = b""
    while True:
        replaced = _is_replaced(path, file)  # asked first, so that the old file is read to its end
        file.seek(-len(tail), os.SEEK_CUR)
        chunk = file.read(len(tail) + _CHUNK)
        if not chunk.startswith(tail) or (replaced and chunk == tail):
            return
        yield chunk[len(tail) :]
        if chunk == tail:
            time.sleep(POLL_SECONDS)
        tail = chunk[-_TAIL:]


def _is_replaced(path: Path, file: BinaryIO) -> bool:
    """Return whether the name has passed to another file, and the writer has moved on to it."""
    try:
        named = path.stat()
    except FileNotFoundError:
        return False
    return named.st_size > 0 and not os.path.samestat(named, os.fstat(file.fileno()))


def _from_pipe(descriptor: int) -> Iterator[bytes]:
    """Read in a thread, since not every system can wait on a pipe with a time limit."""
    chunks: queue.Queue[bytes] = queue.Queue(maxsize=4)

    def pump() -> None:
        try:
            while chunk := os.read(descriptor, _CHUNK):
                chunks.put(chunk)
        finally:
            chunks.put(b"")

    threading.Thread(target=pump, daemon=True).start()
    while True:
        try:
            if not (chunk := chunks.get(timeout=POLL_SECONDS)):
                return
        except queue.Empty:
            chunk = b""
        yield chunk
