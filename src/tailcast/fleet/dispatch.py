"""Handing jobs to an executor, a bounded number at a time."""

import queue
import signal
import statistics
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeAlias

from tailcast._support import checks
from tailcast._support.extras import require
from tailcast._support.progress import progress
from tailcast._support.threads import as_worker, cores, serial_blas
from tailcast.errors import Message, TailcastError, collect_notices

Row: TypeAlias = dict[str, Any]
Job: TypeAlias = Callable[[], Row]

_UNKNOWN_WORKERS = 32
JOBS_A_WORKER = 2  # in flight: one running, and one ready
_TIMED_JOBS = 5  # their median leaves out those that waited for imports or for the compiler
_LEAST_WORK = 3.0  # seconds still to do: a process takes about one to start
_LEAST_JOB = 0.003  # seconds: sending one takes about a third of that
_IDLE_SECONDS = 90  # after which a process ends; until then, the next fleet finds it ready


def run_jobs(
    jobs: Iterable[Job], count: int, executor: Executor | None, in_flight: int | None
) -> list[Row]:
    """Return each job's row, in order. With no executor, they run on the local cores."""
    if executor is not None and not hasattr(executor, "submit"):
        raise TailcastError(
            f"executor is {executor!r:.80}, but must be a concurrent.futures.Executor, such as "
            "ProcessPoolExecutor() or Dask's client.get_executor()."
        )
    if in_flight is not None:
        checks.count("in_flight", in_flight)
    if hasattr(executor, "get_executor"):  # a Dask client, whose own futures are of another kind
        executor = executor.get_executor()  # type: ignore[union-attr]
    if executor is None and count == 1:  # it may have all the cores
        return [_attempt(job) for job in jobs]
    if executor is not None:
        return _drain(jobs, count, executor, in_flight)
    with serial_blas, LocalCores(count) as local:
        return _drain(jobs, count, local, in_flight)


@contextmanager
def dask_executor(address: str | None, on_wait: Callable[[str], None]) -> Iterator[Executor | None]:
    """Yield the executor of the Dask scheduler at an address, once it has a worker."""
    if address is None:
        yield None
        return
    dask = require("distributed", extra="dask", purpose="Running on Dask")
    try:
        dask.comm.resolve_address(address)  # Client hangs on an unknown scheme
        client = dask.Client(address, set_as_default=False)
    except (OSError, ValueError, AssertionError) as error:
        raise TailcastError(f"Cannot reach Dask at {address}: {error}.") from error
    with client:
        if not client.nthreads():
            on_wait(f"Waiting for a worker to join {address}")
            client.wait_for_workers(1)
        yield client.get_executor(pure=False)


def _drain(jobs: Iterable[Job], count: int, executor: Executor, in_flight: int | None) -> list[Row]:
    most = in_flight or JOBS_A_WORKER * _workers_of(executor)
    rows: list[Row] = [{}] * count
    pending: dict[Future[Row], int] = {}
    done: queue.SimpleQueue[Future[Row]] = queue.SimpleQueue()

    def collect() -> None:
        future = done.get()
        try:
            rows[pending[future]] = future.result()
        except Exception as error:  # the worker died, or the job could not be sent to it
            rows[pending[future]] = _failure(error)
        del pending[future]
        tick()

    with progress("Running the fleet", count) as tick:
        try:
            for place, job in enumerate(jobs):
                try:
                    future = executor.submit(_work, job)
                except Exception as error:  # a broken pool: the answers so far are still good
                    rows[place] = _failure(error)
                    continue
                pending[future] = place
                future.add_done_callback(done.put)
                if len(pending) >= most:
                    collect()
            while pending:
                collect()
        finally:
            for future in pending:
                future.cancel()
    return rows


def _workers_of(executor: Executor) -> int:
    """Return how many jobs can run at once. ``Executor`` has no public way to ask."""
    client = getattr(executor, "_client", None)
    if client:
        return max(sum(client.nthreads().values()), 1)
    return getattr(executor, "_max_workers", _UNKNOWN_WORKERS)


def _work(job: Job) -> Row:
    with as_worker():
        return _attempt(job)


def _attempt(job: Job) -> Row:
    with collect_notices(silent=True) as notices:
        try:
            row = job()
        except Exception as error:  # whatever one series does, the others go on
            row = _failure(error)
    return row | {"notices": Message.joined(notices)}


def _failure(error: Exception) -> Row:
    return {"error": in_words(error)}


def in_words(error: Exception) -> str:
    """Return an error's message, and its kind unless it is tailcast's own."""
    if isinstance(error, TailcastError):
        return error.message
    return f"{type(error).__name__}: {error}"


class LocalCores(Executor):
    """Runs so many jobs in threads, which processes join if the fleet is large enough to repay it.

    Threads wait for Python's lock during part of each fit. loky's processes do not, and unlike
    those of ``multiprocessing`` they neither fork nor run the caller's script again, so they are
    safe with no main guard. A job that cannot be sent to one, or whose process dies, runs here.
    """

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
            typical = statistics.median(self._seconds[-_TIMED_JOBS:])
            if typical >= _LEAST_JOB and typical * self._left >= _LEAST_WORK:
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
