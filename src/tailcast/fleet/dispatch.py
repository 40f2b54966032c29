"""Handing jobs to an executor, a bounded number at a time."""

import queue
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from typing import Any, TypeAlias

from tailcast._support import checks
from tailcast._support.extras import require
from tailcast._support.progress import progress
from tailcast._support.threads import as_worker, serial_blas
from tailcast.errors import TailcastError, collect_notices
from tailcast.fleet.local import JOBS_A_WORKER, LocalCores

Row: TypeAlias = dict[str, Any]
Job: TypeAlias = Callable[[], Row]

_UNKNOWN_WORKERS = 32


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
    dask = require("distributed", extra="dask", purpose="--scheduler")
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
    if client := getattr(executor, "_client", None):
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
    return row | {"notices": " ".join(notices) or None}


def _failure(error: Exception) -> Row:
    return {"error": in_words(error)}


def in_words(error: Exception) -> str:
    """Return an error's message, and its kind unless it is tailcast's own."""
    return str(error) if isinstance(error, TailcastError) else f"{type(error).__name__}: {error}"
