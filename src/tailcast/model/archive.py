"""The model file: one zip of JSON and NumPy arrays. Nothing in it names code, or can run any."""

import hashlib
import json
import math
import os
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from tailcast._support.files import whole_file
from tailcast._support.types import Array
from tailcast.errors import Refit, TailcastError
from tailcast.model.migrations import VERSION

FORMAT = "tailcast-model"
MOST_BYTES = 4_000_000_000
MOST_ENTRIES = 100_000
_HEADER = "model.json"
_MOST_HEADER_BYTES = 20_000_000
_MOST_INFLATION = 100  # of a re-compressed file; tailcast's own are not compressed
_SAME_AS = "="  # ends a name whose value is the name of an equal array
_LEAST_SHARED_BYTES = 1024
_ZIP_START = b"PK\x03\x04"
_FIRST_NAME = 30  # the byte at which a zip file names its first entry

Place = TypeVar("Place")


class Archive(NamedTuple):
    """What a model file holds. Its ``arrays`` are named as its format ``version`` named them."""

    method: str
    arrays: dict[str, Array]
    version: int


def write_archive(path: str | os.PathLike[str], method: str, arrays: Mapping[str, Array]) -> None:
    """Write named arrays, whole or not at all. Single values go in the JSON, to be readable."""
    _check_path(path)
    arrays = _each_once(arrays)
    size = sum(array.nbytes for array in arrays.values())
    if size > 0.99 * MOST_BYTES:
        raise TailcastError(
            f"This model takes {size / 1e9:.1f} GB; the limit for a file is {MOST_BYTES / 1e9:g} "
            "GB. Fit on fewer rows.",
            Refit("Or use {method}, whose size does not grow with them.", method="blend"),
        )
    values = {name: array.item() for name, array in arrays.items() if _fits_json(array)}
    about = {"format": FORMAT, "version": VERSION, "method": method}
    header = about | {"sha256": _digest(method, arrays), "values": values}
    # ZipInfo's fixed date makes the same model the same bytes.
    with whole_file(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header, indent=1))
        for name in (name for name in arrays if name not in values):
            large = arrays[name].nbytes > 2**30
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=large) as entry:
                np.lib.format.write_array(entry, arrays[name], allow_pickle=False)


def read_archive(path: str | os.PathLike[str]) -> Archive:
    """Return what a file holds. Its kind, version and size are checked first."""
    _check_path(path)
    try:
        with Path(path).expanduser().open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            if size and not _ZIP_START.startswith(file.read(4)):
                raise _foreign(path)
            _check_size(path, size, MOST_BYTES)
            return _read(path, file, size)
    except OSError as error:
        raise TailcastError(f"Cannot read the model {path}: {error.strerror or error}.") from error


def is_archive(path: str | os.PathLike[str]) -> bool:
    """Tell whether a file starts as a model's does, even if it is damaged further on."""
    file = Path(path).expanduser()
    with suppress(OSError):
        if file.is_file():  # what is read from a pipe would be gone
            with file.open("rb") as opened:
                start = opened.read(_FIRST_NAME + len(_HEADER))
            return start.startswith(_ZIP_START) and start.endswith(_HEADER.encode())
    return False


def damaged(path: object, cause: object) -> TailcastError:
    return TailcastError(
        f"The model file {path} is truncated or damaged ({cause}). Copy it again, or fit it anew."
    )


def _read(path: object, file: Any, size: int) -> Archive:
    try:
        with zipfile.ZipFile(file) as archive:
            entries = archive.infolist()
            if _HEADER not in archive.namelist() or len(entries) > MOST_ENTRIES:
                raise _foreign(path)
            _check_size(path, archive.getinfo(_HEADER).file_size, _MOST_HEADER_BYTES)
            limit = min(MOST_BYTES, _MOST_INFLATION * size + 1_000_000)
            _check_size(path, sum(entry.file_size for entry in entries), limit)
            header = _checked(path, json.loads(archive.read(_HEADER)))
            arrays = {name: np.asarray(value) for name, value in header["values"].items()}
            for entry in (entry for entry in entries if entry.filename.endswith(".npy")):
                with archive.open(entry) as source:
                    array = np.lib.format.read_array(source, allow_pickle=False)
                arrays[entry.filename.removesuffix(".npy")] = array
            method = str(header["method"])
            if header.get("sha256") != _digest(method, arrays):
                raise damaged(path, "its content does not match its checksum")
            return Archive(method, _with_repeats(arrays), header["version"])
    except TailcastError:
        raise
    except Exception as error:  # zipfile, zlib, json and NumPy each have their own for bad bytes
        cause = "it ends early" if "not a zip" in str(error) else f"{error!s:.200}"
        raise damaged(path, cause) from error


class _FirstPlaces(Generic[Place]):
    """Knows where the first of each set of equal large arrays was stored."""

    def __init__(self) -> None:
        self._digests: dict[int, str] = {}  # by identity, so that a shared array is read only once
        self._firsts: dict[str, Place] = {}

    def first(self, array: Array, own: Place) -> Place:
        """Return the place of an equal earlier array, or else this one's own."""
        if not array.ndim or array.nbytes < _LEAST_SHARED_BYTES:
            return own
        if id(array) not in self._digests:
            self._digests[id(array)] = _digest(str(array.strides), {"": array})
        return self._firsts.setdefault(self._digests[id(array)], own)


def _each_once(arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Return the arrays, with a reference in place of each large one that repeats an earlier."""
    stored: dict[str, Array] = {}
    firsts = _FirstPlaces[str]()
    for name, array in arrays.items():
        first = firsts.first(array, name)
        stored |= {name: array} if first == name else {name + _SAME_AS: np.array(first)}
    return stored


def _with_repeats(stored: Mapping[str, Array]) -> dict[str, Array]:
    """Undo ``_each_once``. Repeats are one array in memory too."""
    return {
        name.removesuffix(_SAME_AS): stored[array.item()] if name.endswith(_SAME_AS) else array
        for name, array in stored.items()
    }


def _digest(method: str, arrays: Mapping[str, Array]) -> str:
    """Return a checksum of names, types, shapes and values, which compiled code takes on trust.

    The zip's own would miss an array whose header was cut short, or one replaced by a zip tool.
    """
    digest = hashlib.sha256(method.encode())
    for name in sorted(arrays):
        array = arrays[name]
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()


def _checked(path: object, header: Any) -> dict[str, Any]:
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise _foreign(path)
    if type(header["version"]) is not int or header["version"] < 1:
        raise damaged(path, "its format version is no count")
    if header["version"] > VERSION:
        raise TailcastError(
            f"The model file {path} has format version {header['version']}, from a later, newer "
            f"tailcast; this one reads version {VERSION}. Upgrade tailcast, or fit the model anew."
        )
    return header


def _check_path(path: object) -> None:
    if not isinstance(path, str | os.PathLike):
        raise TailcastError(
            f'The path is {path!r:.80}; give a file name, such as "waves.tailcast".'
        )


def _check_size(path: object, size: int, limit: int) -> None:
    if size > limit:
        raise TailcastError(
            f"{path} is too large to be a tailcast model: it unpacks to {size / 1e6:,.0f} MB where "
            f"the limit is {limit / 1e6:,.0f} MB. Check that it is the file that was saved."
        )


def _foreign(path: object) -> TailcastError:
    return TailcastError(
        f"{path} is not a tailcast model. Make one with model.save(path) or tailcast fit."
    )


def _fits_json(array: Array) -> bool:
    """Tell whether an array is one value that JSON gives back as it was."""
    if array.ndim or array.dtype != np.asarray(array.item()).dtype:
        return False
    return array.dtype.kind in "biU" or (array.dtype.kind == "f" and math.isfinite(array))


def packed(models: Sequence[Mapping[str, Array]]) -> dict[str, Array]:
    """Return many models' arrays as a few, since a zip entry for each would soon be too many.

    The arrays of each type lie end to end in a ``pool.<type>``. The ``index`` is JSON: for each
    model, each name with its value, or with its array's place. Equal large arrays share a place.
    """
    pools: dict[str, list[Array]] = defaultdict(list)
    filled: Counter[str] = Counter()
    firsts = _FirstPlaces[list[Any]]()

    def entry(array: Array) -> Any:
        if _fits_json(array):
            return array.item()
        pool = f"pool.{array.dtype.str[1:]}"
        order: Any = "F" if np.isfortran(array) else "C"
        own = [pool, filled[pool], array.shape, order]
        place = firsts.first(array, own)
        if place is own:
            pools[pool].append(array.ravel(order))
            filled[pool] += array.size
        return place

    index = [{name: entry(array) for name, array in arrays.items()} for arrays in models]
    text = np.frombuffer(json.dumps(index, separators=(",", ":")).encode(), np.uint8)
    return {"index": text} | {pool: np.concatenate(arrays) for pool, arrays in pools.items()}


def unpacked(stored: Mapping[str, Array]) -> Iterator[dict[str, Array]]:
    """Yield each model's arrays. They are views of the pools, so repeats share their memory."""

    def array(entry: Any) -> Array:
        if not isinstance(entry, list):
            return np.asarray(entry)
        pool, start, shape, order = entry
        return stored[pool][start : start + math.prod(shape)].reshape(shape, order=order)

    for entries in json.loads(stored["index"].tobytes()):
        yield {name: array(entry) for name, entry in entries.items()}
