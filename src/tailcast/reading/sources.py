"""From paths, pipes and archives to the bytes of each file."""

import bz2
import glob
import gzip
import io
import lzma
import os
import sys
import tarfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple, TypeAlias
from zipfile import BadZipFile, ZipFile

from tailcast._support.extras import require
from tailcast.errors import TailcastError
from tailcast.reading import capacity

Source: TypeAlias = str | os.PathLike[str] | IO[Any]

_BLOCK = 1 << 24
# A zip's password or rare method is a RuntimeError.
_DAMAGE = (
    OSError,
    EOFError,
    RuntimeError,
    zlib.error,
    lzma.LZMAError,
    BadZipFile,
    tarfile.TarError,
)
_OPENERS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda file: require(
        "pyarrow", extra="parquet", purpose="Reading Zstandard"
    ).CompressedInputStream(file, "zstd"),
}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


class File(NamedTuple):
    name: str
    data: bytes
    is_archived: bool = False


def contents(sources: Source | Iterable[Source]) -> Iterator[File]:
    """Yield the name and the decompressed bytes of each file, those inside archives included."""
    for source in _listed(sources):
        name = _name(source)
        with about(name):
            files = _unpacked(name, _load(source))
        while files:  # each is let go once it is read
            yield files.pop(0)


@contextmanager
def about(name: str) -> Iterator[None]:
    """Put the file's name before whatever goes wrong."""
    try:
        yield
    except TailcastError as error:
        raise type(error)(error.message.after(f"Cannot read {name}. ")) from error.__cause__


def arrow_file(*parts: bytes | memoryview) -> Any:
    """Return a copy of some bytes as a file that PyArrow owns.

    Its threads may let go of their input late, which aborts Python at exit if Python owns that.
    """
    import pyarrow as pa

    copy = pa.allocate_buffer(sum(map(len, parts)))
    pa.FixedSizeBufferWriter(copy).writelines(parts)
    return pa.BufferReader(copy)


def _listed(sources: Any) -> list[Source]:
    def is_source(item: object) -> bool:
        return isinstance(item, str | os.PathLike) or hasattr(item, "read")

    is_one = is_source(sources) or hasattr(sources, "shape") or not isinstance(sources, Iterable)
    items = [sources] if is_one else list(sources)
    if not items or not all(map(is_source, items)):
        raise TailcastError(
            f"tc.read takes a file's path or a list of paths, but was given {sources!r:.60}. "
            "A table in memory goes straight to tc.fit."
        )
    return [match for item in items for match in matches(item)]


def matches(source: Source) -> list[Source]:
    """Expand a pattern such as ``buoy_*.txt``, which no shell does on Windows or in Python."""
    if isinstance(source, str) and "*" in source and not os.path.exists(source):  # noqa: PTH110
        return [*sorted(glob.glob(os.path.expanduser(source)))] or [source]  # noqa: PTH111, PTH207
    return [source]


def _name(source: Source) -> str:
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == "-" else os.fspath(source)
    return str(getattr(source, "name", "the stream"))


def _load(source: Source) -> bytes:
    if source == "-":
        return _drain(getattr(sys.stdin, "buffer", sys.stdin))
    if not isinstance(source, str | os.PathLike):
        return _drain(source)
    if "://" in os.fspath(source):
        raise TailcastError("tailcast reads local files only. Download it first.")
    try:
        path = Path(source).expanduser()
        if path.is_dir():
            raise TailcastError(f"It is a folder. Name the files in it, such as {path / '*.csv'}.")
        capacity.check("bytes", path.stat().st_size)
        with path.open("rb") as file:
            return file.read() if path.is_file() else _drain(file)
    except (OSError, RuntimeError) as error:
        raise TailcastError(f"{getattr(error, 'strerror', error)}. Check the path.") from error


def _drain(stream: IO[Any]) -> bytes:
    whole = io.BytesIO()
    while block := stream.read(_BLOCK):
        whole.write(block.encode() if isinstance(block, str) else block)
        capacity.check("bytes", whole.tell())
    return whole.getvalue()


def _unpacked(name: str, data: bytes) -> list[File]:
    """Return the file decompressed or, if it is an archive, the data files in it."""
    try:
        for signature, opener in _OPENERS.items():
            if data.startswith(signature):
                data = _drain(opener(io.BytesIO(data)))
                break
        members = _members(data)
    except _DAMAGE as error:
        raise TailcastError(
            f"It is compressed, but cut short, damaged or locked ({error}). Fetch it again."
        ) from error
    if members is None:
        return [File(name, data)]
    if not members:
        raise TailcastError("The archive holds no data file.")
    return [File(f"{name}/{entry}", member, is_archived=True) for entry, member in members.items()]


def _members(data: bytes) -> dict[str, bytes] | None:
    """Return an archive's data files; None if it is no archive."""
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        with ZipFile(io.BytesIO(data)) as archive:
            capacity.check("bytes", sum(entry.file_size for entry in archive.infolist()))
            if not _WORKBOOK_PARTS & set(archive.namelist()):
                return {
                    entry: archive.read(entry) for entry in filter(_is_data, archive.namelist())
                }
    elif data[257:262] == b"ustar":
        with tarfile.open(fileobj=io.BytesIO(data)) as tar:
            entries = [entry for entry in tar if entry.isfile() and _is_data(entry.name)]
            capacity.check("bytes", sum(entry.size for entry in entries))
            return {
                entry.name: file.read() for entry in entries if (file := tar.extractfile(entry))
            }
    return None


def _is_data(entry: str) -> bool:
    name = PurePosixPath(entry).name.lower()
    beside = name.startswith((".", "readme", "licen", "citation")) or "metadat" in name
    if not beside and name.endswith((".gz", ".bz2", ".xz", ".zst", ".zip", ".tar", ".tgz")):
        raise TailcastError(f"It holds another archive, {entry}. Unpack it, and name its files.")
    return not (beside or entry.endswith(("/", ".pdf", ".html", ".xml", ".md", ".png")))
