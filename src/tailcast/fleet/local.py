"""This machine's cores: threads, joined by processes when a fleet is large enough to repay them.

Threads wait for Python's lock during part of each fit. loky's processes do not, and unlike those
of ``multiprocessing`` they neither fork nor run the caller's script again, so they are safe in a
script with no main guard, in a notebook, and in a server.
"""

import signal
import statistics
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any

from tailcast._support.threads import cores

JOBS_A_WORKER = 2  # in flight: one running, and one ready
_TIMED_JOBS = 5  # their median leaves out those that waited for imports or for the compiler
_LEAST_WORK = 3.0  # seconds still to do: a process takes about one to start
_LEAST_JOB = 0.003  # seconds: sending one takes about a third of that
_IDLE_SECONDS = 90  # after which a process ends; until then, the next fleet finds it ready


class LocalCores(Executor):
    """Runs so many jobs. One that cannot be sent to a process, or whose process dies, runs here."""

    def __init__(self, count: int) -> None:
        self._left = count
        self._max_workers = cores()
        # Each thread runs a job or waits for a process's. With processes, one is left to run.
        self._places = JOBS_A_WORKER * (self._max_workers - 1)
        self._threads = ThreadPoolExecutor(self._places + 1)
        self._here = threading.Semaphore(self._max_workers)
        self._away = threading.Semaphore(0)
        self._seconds: list[float] = []
        self._is_decided = not self._places or getattr(sys, "frozen", False)

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> Future[Any]:  # type: ignore[override]
        self._left -= 1
        if not self._is_decided and len(self._seconds) >= _TIMED_JOBS:
            each = statistics.median(self._seconds[-_TIMED_JOBS:])
            if each >= _LEAST_JOB and each * self._left >= _LEAST_WORK:
                self._start_processes()
        return self._threads.submit(self._run, function, *arguments)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._threads.shutdown(wait, cancel_futures=True)

    def _start_processes(self) -> None:
        import loky

        self._is_decided = True
        try:
            self._processes = loky.get_reusable_executor(
                self._max_workers - 1, timeout=_IDLE_SECONDS, initializer=ignore_interrupts
            )
        except (OSError, NotImplementedError):  # a sandbox with no semaphores
            return
        self._away.release(self._places)

    def _run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        if self._away.acquire(blocking=False):
            try:
                result = self._processes.submit(function, *arguments).result()
            except Exception:  # its place stays taken, so that threads take over the rest
                pass
            else:
                self._away.release()
                return result
        with self._here:
            start = time.thread_time()
            result = function(*arguments)
            if not self._is_decided:
                self._seconds.append(time.thread_time() - start)
            return result


def ignore_interrupts() -> None:
    """Leave Ctrl-C, which a terminal sends to workers too, to the process that started them."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
