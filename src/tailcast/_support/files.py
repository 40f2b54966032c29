"""Writing a file whole or not at all."""

import glob
import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from tailcast.errors import TailcastError


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft with the same suffixes, which replaces ``path`` once the block succeeds."""
    final = Path(path).expanduser().resolve()
    if final.exists() and not final.is_file():
        raise TailcastError(f"Cannot write {path}: it is a folder or a device. Name a file.")
    draft = final.with_name(f".{secrets.token_hex(4)}.{final.name}")
    try:
        try:
            _remove_abandoned_drafts(final)
            draft.touch(final.stat().st_mode if final.exists() else 0o666, exist_ok=False)
            with draft.open("rb+") as held:
                with suppress(OSError):  # not every file system has locks
                    _lock(held)
                yield draft
                os.fsync(held.fileno())
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise TailcastError(f"Cannot write {path}: {error.strerror or error}.") from error


def _remove_abandoned_drafts(final: Path) -> None:
    """Remove what killed saves of this file left. A save that is under way holds its draft."""
    for draft in final.parent.glob(f".{'[0-9a-f]' * 8}.{glob.escape(final.name)}"):
        with suppress(OSError):
            with draft.open("rb+") as file:
                _lock(file)
            draft.unlink()


def _lock(file: IO[bytes]) -> None:
    if sys.platform != "win32":  # which never deletes an open file
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
