"""Writing a file whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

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
            draft.touch(final.stat().st_mode if final.exists() else 0o666, exist_ok=False)
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise TailcastError(f"Cannot write {path}: {error.strerror or error}.") from error
