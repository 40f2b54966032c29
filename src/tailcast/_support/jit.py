"""The one way that tailcast compiles a loop.

Compiled functions release the GIL and get their cores from ``thread_map``: Numba's own
``parallel=True`` kills forked children, or aborts when two threads call it at once.

Numba checks only a function's own file before it reuses cached machine code, though callees and
constants from other files are built into that. So a digest of all those files goes into the
function's name, by which Numba files it: an edit or an upgrade then compiles what it affects.
"""

import gc
import hashlib
import pickle
import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event, serialize
from numba.extending import register_jitable

from tailcast._support.progress import on_compile

F = TypeVar("F", bound=Callable[..., Any])

_REORDERING = {"reassoc", "contract", "arcp", "nsz"}
_IMPORT = re.compile(r"^from ([\w.]+) import (\([^)]*|.*)", re.MULTILINE)


def jit(function: F) -> F:
    """Compile on first use, and keep the machine code on disk where that is possible."""
    return _compile(function)


def fast_jit(function: F) -> F:
    """Like ``jit``, but sums may be reordered so that they vectorise. NaN keeps its meaning."""
    return _compile(function, fastmath=_REORDERING)


def inner_jit(function: F) -> F:
    """Compile as a part of the caller, and with its arithmetic: quicker than compiling alone.

    It counts no references, so it can neither make an array nor return one. Called from Python,
    it runs as Python.
    """
    return register_jitable(error_model="numpy", _nrt=False)(function)


def maker_jit(function: F) -> F:
    """Like ``inner_jit``, for a function that makes or returns arrays."""
    return register_jitable(error_model="numpy", _nrt=True)(function)


def _compile(function: F, **options: Any) -> F:
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return function
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": True}
    source = Path(function.__code__.co_filename)
    if source.is_file():  # otherwise Numba caches nothing
        root = source.parents[function.__module__.count(".")]
        function.__qualname__ += f"_{_digest(source, root)}"
    compiled = numba.njit(function, **options)
    # If no folder is writable, or Numba's cache is built otherwise, each process compiles anew.
    with suppress(RuntimeError, AttributeError):
        store = caching.FunctionCache(function)
        store._cache_file = _CheckedFiles(store._cache_file)  # type: ignore[assignment]
        compiled._cache = store
    return cast(F, compiled)


class _CheckedFiles:
    """A function's files in Numba's cache. What cannot be read is compiled anew, and written over.

    Damaged machine code would crash the process, so it is kept with a checksum.
    """

    def __init__(self, files: Any) -> None:
        self.files = files
        self.flush = files.flush

    def load(self, key: object) -> Any:
        try:
            entry = self.files.load(key)
            if entry is None:
                return None
            checksum, code = entry
            return pickle.loads(code) if zlib.crc32(code) == checksum else None
        except Exception:  # bad bytes can make pickle raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save(self, key: object, compiled: object) -> None:
        code = serialize.dumps(compiled)
        with suppress(Exception):  # a full disk, or a bad index that could not be flushed
            self.files.save(key, (zlib.crc32(code), code))


@cache
def _digest(source: Path, root: Path) -> str:
    """Return a hash of a file's text, and of the digests of the package's files that it imports."""
    text = source.read_text(encoding="utf-8")
    package = source.relative_to(root).parts[0]
    for module, names in _IMPORT.findall(text):
        if module.partition(".")[0] == package:
            path = root.joinpath(*module.split("."))
            files = [path.with_suffix(".py")]
            if path.is_dir():  # what is imported from a folder is its modules
                files = [path / f"{name}.py" for name in re.findall(r"\w+", names)]
            text += "".join(_digest(file, root) for file in files if file.is_file())
    return hashlib.sha256(text.encode()).hexdigest()[:12]


class _Compiling(event.Listener):
    """Tells whoever watches that a pause is the compiler's, and spares it the garbage collector.

    It makes millions of objects that live to its end, and sweeping them took a tenth of its time.
    """

    def __init__(self) -> None:
        self.was_collecting: list[bool] = []  # compilations nest, under Numba's one lock

    def on_start(self, _: object) -> None:
        on_compile.get()()
        self.was_collecting.append(gc.isenabled())
        gc.disable()

    def on_end(self, _: object) -> None:
        if self.was_collecting and self.was_collecting.pop():
            gc.enable()


event.register("numba:compile", _Compiling())
