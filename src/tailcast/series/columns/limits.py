"""Limits on several columns, as one series: how near the nearest is to being broken.

Limits go with the outcomes ``max``, ``min`` and ``end``, and with ``lasting`` but not ``rolling``.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast._support.words import after_number, counted
from tailcast.errors import TailcastError, notify
from tailcast.series.columns.names import meant_columns

AT_LIMIT = 1.0
APPROACH = "approach to a limit"  # the name of the series
_DECIMALS = 12  # that are kept: the rest is float64's rounding


@dataclass(frozen=True)
class Limit:
    """The range that a column must keep to. An open side is infinite."""

    column: str
    low: float
    high: float
    unit: str = ""

    @classmethod
    def of(cls, column: object, given: Any) -> Self:
        """Return the limit of a number, which is an upper limit, or of a pair (low, high)."""
        name = f"The limit of {column}"
        pair = tuple(given) if isinstance(given, tuple | list) else (None, given)
        if len(pair) != 2 or pair == (None, None):
            raise TailcastError(
                f"{name} is {given!r:.60}, but must be an upper limit such as 1.5, or a pair "
                "(low, high) such as (1000, None)."
            )
        low = -math.inf if pair[0] is None else checks.number(name, pair[0])
        high = math.inf if pair[1] is None else checks.number(name, pair[1])
        if low >= high:
            raise TailcastError(f"{name} is {given!r}, but a pair is (low, high), in that order.")
        return cls(str(column), low, high)

    def approach(self, values: Array) -> Array:
        """Return 1 at the limit, and more beyond it.

        That is ``1 + excess / size``. The size is the limit's own (1 for a limit of 0), or half
        the width of a range. So an upper limit above 0 gives ``value / limit``.

        >>> Limit.of("hs", 2).approach(np.array([1.0, 3.0]))
        array([0.5, 1.5])
        >>> Limit.of("visibility", (1000, None)).approach(np.array([1500.0, 200.0]))
        array([0.5, 1.8])
        """
        excess = np.maximum(values - self.high, self.low - values)
        return np.round(AT_LIMIT + excess / self._size, _DECIMALS)

    def reading(self, approach: float) -> str:
        """Return an approach in the column's own terms.

        >>> Limit("hs", -math.inf, 1.5, "m").reading(0.6), Limit("air", -5, 35).reading(0.9)
        ('hs at 0.9 m', 'air 2 inside its range')
        """
        excess, unit = (approach - AT_LIMIT) * self._size, after_number(self.unit)
        if math.isfinite(self.high - self.low):
            side = "outside" if excess > 0 else "inside"
            return f"{self.column} {abs(excess):.4g}{unit} {side} its range"
        value = self.high + excess if math.isinf(self.low) else self.low - excess
        return f"{self.column} at {round(value, _DECIMALS - 3) + 0.0:.6g}{unit}"

    @property
    def _size(self) -> float:
        size = (self.high - self.low) / 2
        return size if math.isfinite(size) else min(abs(self.low), abs(self.high)) or 1.0

    @property
    def pair(self) -> list[float | None]:
        """The limit as ``limits=`` takes it."""
        return [None if math.isinf(end) else end for end in (self.low, self.high)]

    def words(self, broken: bool = True) -> str:
        """Return such as "above 1.5 m", or its opposite."""
        unit = after_number(self.unit)
        if math.isinf(self.low):
            return f"{'above' if broken else 'below'} {self.high:.12g}{unit}"
        if math.isinf(self.high):
            return f"{'below' if broken else 'above'} {self.low:.12g}{unit}"
        return f"{'outside' if broken else 'inside'} {self.low:.12g} to {self.high:.12g}{unit}"


def limits_of(given: Any) -> tuple[Limit, ...]:
    """Return the limits that ``limits=`` describes, with the columns named as they were typed."""
    if given is None:
        return ()
    if not isinstance(given, Mapping) or not given:
        raise TailcastError(
            f"limits is {given!r:.60}, but must give each column its limit, as in "
            '{"hs": 1.5, "visibility": (1000, None)}.'
        )
    return tuple(Limit.of(column, limit) for column, limit in given.items())


def are_same(typed: Sequence[Limit], own: Sequence[Limit]) -> bool:
    """Return whether limits as typed, in any order, are a model's own."""

    def means(given: Limit, limit: Limit) -> bool:
        same_range = (given.low, given.high) == (limit.low, limit.high)
        return same_range and bool(meant_columns(given.column, [limit.column]))

    return len(typed) == len(own) and all(any(means(t, limit) for t in typed) for limit in own)


def with_approach(limits: Sequence[Limit], columns: Sequence[Any]) -> list[Any]:
    """Replace the limits' columns, which come first, by the nearest approach and then each one's.

    The nearest is unknown where any of those columns is missing.
    """
    if not limits:
        return list(columns)
    approaches = [limit.approach(values) for limit, values in zip(limits, columns, strict=False)]
    return [np.max(approaches, axis=0), *approaches, *columns[len(limits) :]]


def warn_of_uncounted(nearest: Array, approaches: Sequence[Array]) -> None:
    """Say how many rows break a limit, but are gaps for want of another column."""
    broken = np.fmax.reduce(approaches) > AT_LIMIT
    if count := int(np.count_nonzero(broken & np.isnan(nearest))):
        notify(
            f"In {counted(count, 'row')} a limit is broken while another limit's column is "
            "missing. A row counts only if it has them all, so these are gaps."
        )
