"""First passage of whole future paths: through a level, or through one of two barriers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.jit import jit
from tailcast._support.types import Array
from tailcast.core.level import TIE, Level
from tailcast.core.outcomes import LEAST_COVERAGE
from tailcast.core.protocols import HasPaths
from tailcast.core.question import Question
from tailcast.errors import Remedy, TailcastError
from tailcast.series.record import prepare

ENDINGS = ("upper", "lower", "neither")
LEAST_CHANGES = 10  # behind a volatility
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


@dataclass(frozen=True)
class Barriers:
    """Two distances from the value at the origin, as ``barrier_labels`` describes them."""

    upper: float
    lower: float
    relative: bool
    scaled: bool
    span: int

    def __post_init__(self) -> None:
        for name in ("upper", "lower"):
            distance = checks.number(name, getattr(self, name))
            if distance <= 0:
                raise TailcastError(
                    f"{name} is {distance:g}, but a barrier is a distance from the value at the "
                    "origin, so it is above 0.",
                    Remedy("For 3 up and 2 down, give {upper}, {lower}.", upper=3, lower=2),
                )
        checks.count("span", self.span, least=2)

    def bounds(self, series: Array) -> tuple[Array, Array]:
        """Return the lower and upper barrier of each row; NaN where they are not known."""
        size = np.where(series, np.abs(series), np.nan) if self.relative else np.ones(len(series))
        if self.scaled:
            changes = pd.Series(np.append(np.nan, np.diff(series) / size[:-1]))
            recent = changes.ewm(span=self.span, min_periods=LEAST_CHANGES)
            volatility = recent.std().to_numpy()
            size = size * np.where(volatility > 0, volatility, np.nan)
        down = self.lower * size
        up = self.upper * size
        touch = TIE * (np.abs(series) + size)
        return series - down + touch, series + up - touch


def barrier_chances(
    source: HasPaths, series: Array, rows: Array, bounds: tuple[Array, Array], question: Question
) -> Array:
    """Return the share of the paths from each of the ``rows`` with each of the ``ENDINGS``."""
    low, high = (bound[rows] for bound in bounds)
    if isinstance(source, HasBorrowedPaths):
        chunks = source.paths_from_present(series, rows)
    else:
        chunks = source.paths()
    shares = np.empty((len(low), len(ENDINGS)))
    for block, paths in windows(chunks, question):
        steps, members = exits(paths, low[block], high[block])
        upper, lower = (np.sum(met, axis=1, keepdims=True) for met in (steps > 0, steps < 0))
        shares[block] = np.hstack([upper, lower, members - upper - lower]) / members
    shares[np.isnan(low)] = np.nan
    return shares


def barrier_labels(
    data: Any,
    *,
    horizon: int | str,
    upper: float,
    lower: float,
    relative: bool = False,
    scaled: bool = False,
    span: int = 100,
    target: str | None = None,
    time: str | None = None,
    tz: str | None = None,
    missing: Any = None,
) -> pd.Series:
    """Return which barrier the series touched first after each origin: 1, -1, or 0 for neither.

    This is the triple barrier of López de Prado (2018), Advances in Financial Machine Learning.
    Reaching a barrier exactly counts as a touch. A window with no touch is NaN, not 0, if it is
    unfinished or under 80% observed.

    Parameters
    ----------
    data, horizon, target, time, tz, missing
        As in ``tc.fit``.
    upper, lower
        The barriers' distances from the value at the origin, both above 0.
    relative
        The distances, and the changes behind ``scaled``, are fractions of the value.
    scaled, span
        The distances are multiples of the volatility at the origin: the exponentially weighted
        standard deviation of past one-step changes, with this span. It needs ten changes.

    Examples
    --------
    >>> barrier_labels(np.array([5.0, 6, 8, 7, 7, 4, 5]), horizon=2, upper=3, lower=2).tolist()
    [1.0, 0.0, 0.0, -1.0, -1.0, nan, nan]
    """
    barriers = Barriers(upper, lower, relative, scaled, span)
    record = prepare(data, target=target, time=time, tz=tz, missing=missing)
    series = record.grid.target
    width = record.schema.axis.steps(horizon)
    low, high = barriers.bounds(series)
    steps, seen = first_exits(series[1:].copy(), 1, min(width, len(series)), low, high)
    finished = (np.arange(len(series))[::-1] >= width) & (seen >= LEAST_COVERAGE * width)
    labels = np.where(((steps != 0) | finished) & ~np.isnan(low), np.sign(steps), np.nan)
    return pd.Series(labels[record.rows], record.index, name="barrier")
