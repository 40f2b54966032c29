"""Spreading work over the cores, with threads only."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from itertools import pairwise
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_in_worker: ContextVar[bool] = ContextVar("in_worker", default=False)


def cores() -> int:
    """Return the cores that this work may use: one, if it is already one worker of many."""
    if _in_worker.get():
        return 1
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Return ``function`` of each item, in order, computed on all cores."""
    items = list(items)
    workers = min(cores(), len(items))
    if workers <= 1:
        return [function(item) for item in items]

    def work(item: Item) -> Result:
        with as_worker():
            return function(item)

    # A pool for each call: one that outlived the call would hang in a forked child.
    pool = ThreadPoolExecutor(workers)
    try:
        futures = [pool.submit(copy_context().run, work, item) for item in items]
        return [future.result() for future in futures]
    finally:
        pool.shutdown(cancel_futures=True)


def spans(count: int, *, least: int = 1, most: int | None = None) -> list[slice]:
    """Cut ``range(count)`` into even pieces: one a core, if each then holds ``least`` items.

    There are more pieces if one would otherwise hold over ``most``.
    """
    pieces = max(1, min(cores(), count // least), -(-count // most) if most else 1)
    return [slice(*ends) for ends in pairwise(count * k // pieces for k in range(pieces + 1))]


@contextmanager
def as_worker() -> Iterator[None]:
    """Keep this thread to one core, since its siblings have the others."""
    token = _in_worker.set(True)
    try:
        with serial_blas:
            yield
    finally:
        _in_worker.reset(token)


class _SerialBlas:
    """Holds BLAS to one thread while anyone is inside. The setting is one for the whole process."""

    def __init__(self) -> None:
        self._lock, self._users, self._limits = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limits.enter_context(_controller().limit(limits=1, user_api="blas"))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limits.close()


serial_blas = _SerialBlas()
_controller = cache(ThreadpoolController)
