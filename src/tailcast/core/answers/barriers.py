"""The triple barrier: does the series first gain so much, first lose so much, or do neither?

López de Prado (2018), Advances in Financial Machine Learning, chapter 3.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast.core.answers.paths import HasBorrowedPaths, exits, first_exits, windows
from tailcast.core.level import TIE
from tailcast.core.outcomes import LEAST_COVERAGE
from tailcast.core.protocols import HasPaths
from tailcast.core.question import Question
from tailcast.errors import Remedy, TailcastError
from tailcast.series.record import prepare

ENDINGS = ("upper", "lower", "neither")
LEAST_CHANGES = 10  # behind a volatility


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
