"""The default method beside its peers, on the first rows of each of the arena's series."""

from collections.abc import Iterator

from benchmarks import arena
from benchmarks.suites.default_method import contest, summary

ROWS = 20_000


def rows() -> Iterator[dict[str, str]]:
    tasks = [
        arena.task_of(task.name, task.data.iloc[:ROWS], task.horizon) for task in arena.load_tasks()
    ]
    scored = [task for task in tasks if task.levels]
    yield summary(f"The first {ROWS:,} rows of {len(scored)} series", contest(scored))
