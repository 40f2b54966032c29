"""Spreading work over the cores, with threads only."""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_in_worker: ContextVar[bool] = ContextVar("in_worker", default=False)
# The files that hold a container's quota of processor time and its period: cgroups 2, then 1.
_CGROUP = Path("/sys/fs/cgroup")
_QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])


def cores() -> int:
    """Return the cores that this work may use: one, if it is already one worker of many.

    They are no more than ``OMP_NUM_THREADS``, or than a container's quota.
    """
    if _in_worker.get():
        return 1
    limits = [os.cpu_count(), _quota(_CGROUP)]
    if hasattr(os, "sched_getaffinity"):
        limits[0] = len(os.sched_getaffinity(0))
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if asked.isdecimal():
        limits.append(int(asked))
    return min(filter(None, limits), default=1)


@cache
def _quota(cgroup: Path) -> int | None:
    """Return the cores' worth of time that a container has. Without a quota it is "max" or -1."""
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):
            quota, period = " ".join((cgroup / name).read_text() for name in names).split()
            if int(quota) > 0:
                return math.ceil(int(quota) / int(period))
    return None


def thread_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Return ``function`` of each item, in order, computed on all cores.

    If some fail, the earliest item's error is raised.
    """
    items = list(items)
    workers = min(cores(), len(items))
    if workers <= 1:
        return [function(item) for item in items]

    results: list[Future[Result]] = [Future() for _ in items]
    waiting = deque(zip(items, results, strict=True))

    def work() -> None:
        with as_worker(), suppress(IndexError):  # until nothing is waiting
            while True:
                item, result = waiting.popleft()
                try:
                    result.set_result(function(item))
                except Exception as error:
                    result.set_exception(error)
                    waiting.clear()

    # The caller works too, and the others' threads stay: starting one can take milliseconds.
    others = [_pool(os.getpid()).submit(copy_context().run, work) for _ in range(workers - 1)]
    try:
        work()
    finally:
        waiting.clear()
    for other in others:
        if not other.cancel():
            other.result()
    return [result.result() for result in results]


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Return this process's threads. A forked child has none of its parent's."""
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="tailcast")


def spans(count: int, *, least: int = 1, most: int | None = None) -> list[slice]:
    """Cut ``range(count)`` into even pieces: one a core, if each then holds ``least`` items.

    There are more pieces if one would otherwise hold over ``most``.
    """
    pieces = max(1, min(cores(), count // least))
    if most:
        pieces = max(pieces, math.ceil(count / most))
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
