"""When whole future paths first cross a level."""

from collections.abc import Iterable, Iterator
from typing import Protocol, runtime_checkable

import numpy as np

from tailcast._support.jit import jit
from tailcast._support.types import Array
from tailcast.core.level import TIE, Level
from tailcast.core.protocols import HasPaths
from tailcast.core.question import Question
from tailcast.errors import Remedy, TailcastError

_BLOCK_CELLS = 1 << 16  # working arrays of this size stay in the processor's cache


@runtime_checkable
class HasBorrowedPaths(Protocol):
    """A distribution whose ``paths`` start near the origin's value, but not exactly on it."""

    def paths_from_present(self, series: Array, rows: Array) -> Iterator[Array]:
        """Yield the paths with the value and the volatility that ``series`` has at ``rows``."""


def blocks(origins: int, cells_each: int) -> Iterator[slice]:
    """Cut the origins into runs that are small enough to work on at once."""
    size = max(_BLOCK_CELLS // cells_each, 1)
    return (slice(start, min(start + size, origins)) for start in range(0, origins, size))


def windows(chunks: Iterable[Array], question: Question) -> Iterator[tuple[slice, Array]]:
    """Yield each chunk's run of origins, and its paths from where the window opens."""
    done = 0
    for paths in chunks:
        yield slice(done, done + len(paths)), paths[..., question.lead :]
        done += len(paths)


def first_crossings(source: HasPaths, present: Array, question: Question, level: Level) -> Array:
    """Return the share of each origin's paths that first cross at each step of the window.

    What crosses is the value itself; for ``sum`` the running total; for ``rise`` and ``fall`` the
    change since the origin.
    """
    sign = level.sign
    levels = np.full(len(present), level.value)
    if question.is_change:
        if level.side == "below":
            raise TailcastError(
                f"A {question.outcome} only grows as the window goes on, so it first crosses a "
                "level from under it.",
                Remedy("Use {above}.", above=level.value),
            )
        sign = question.direction
        levels = present + levels * question.change_unit(present)
    margin = np.fmax(TIE * np.fmax(np.abs(levels), np.abs(present)), 1e-300)
    beyond = levels - sign * margin if level.reaching else levels + sign * margin
    never = np.full(len(present), -sign * np.inf)
    low, high = (never, beyond) if sign > 0 else (beyond, never)
    shares = np.empty((len(present), question.horizon))
    for block, paths in windows(source.paths(), question):
        steps, members = exits(question.measure.running(paths), low[block], high[block])
        cells = np.abs(steps) + (question.horizon + 1) * np.arange(len(steps))[:, None]
        counts = np.bincount(cells.ravel(), minlength=len(steps) * (question.horizon + 1))
        shares[block] = counts.reshape(len(steps), -1)[:, 1:] / members
    shares[np.isnan(levels)] = np.nan
    return shares


def exits(paths: Array, low: Array, high: Array) -> tuple[Array, Array]:
    """Return each path's ``first_exits``, and a column of how many paths exist (NaN for none)."""
    origins, members, width = paths.shape
    bounds = np.repeat(low, members), np.repeat(high, members)
    steps, seen = first_exits(np.require(paths, float, ["C", "W"]).ravel(), width, width, *bounds)
    existing = np.count_nonzero(seen.reshape(origins, members), axis=1, keepdims=True)
    return steps.reshape(origins, members), np.where(existing, existing, np.nan)


@jit
def first_exits(
    values: Array, stride: int, width: int, low: Array, high: Array
) -> tuple[Array, Array]:
    """Follow runs of ``width`` values, which start ``stride`` apart, until each meets a bound.

    Return the step, from 1, at which each reached ``high``; minus the step at which it reached
    ``low``; or 0. Also return how many values each had observed by then. NaN meets no bound.
    """
    steps = np.zeros(len(low), np.int64)
    seen = np.zeros(len(low), np.int64)
    for run in range(len(low)):
        for step in range(min(width, len(values) - run * stride)):
            value = values[run * stride + step]
            seen[run] += not np.isnan(value)
            if value >= high[run] or value <= low[run]:
                steps[run] = step + 1 if value >= high[run] else -step - 1
                break
    return steps, seen
