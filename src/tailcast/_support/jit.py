"""The one way that tailcast compiles a loop.

Compiled functions release the GIL and get their cores from ``thread_map``: Numba's own
``parallel=True`` kills forked children, or aborts when two threads call it at once.

A cached function does not notice an edited callee in another file, so keep each chain of
compiled calls in one file.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from tailcast._support.progress import on_compile

F = TypeVar("F", bound=Callable[..., Any])


def jit(function: F) -> F:
    """Compile on first use, and keep the machine code on disk where that is possible."""
    return _compile(function)


def fast_jit(function: F) -> F:
    """Like ``jit``, but sums may be reordered so that they vectorise. NaN keeps its meaning."""
    return _compile(function, fastmath={"reassoc", "contract", "arcp", "nsz"})


def _compile(function: F, **options: Any) -> F:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled = numba.njit(function, **options)
    with suppress(RuntimeError):  # no folder is writable: compile anew in each process
        compiled.enable_caching()
    return cast(F, compiled)


class _Announcer(event.Listener):
    """Tells whoever watches that a pause is the compiler's."""

    def on_start(self, _: object) -> None:
        on_compile.get()()

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _Announcer())
