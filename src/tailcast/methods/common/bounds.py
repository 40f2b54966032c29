"""A bound where values stop short without piling up, such as 360 degrees or a tank's brim."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tailcast._support.types import Array

_TOP = 20  # values, whose span is compared with that of ten times as many
_CLIFF = 0.22  # of those spans: 0.1 for a flat density, 0.32 for a triangle, 0.6 for a normal


@dataclass(frozen=True)
class Bound:
    """Stretches the last tenth of the values before a bound into an exponential tail.

    A logistic component can follow that, where it would spill over a cliff.
    """

    side: int
    start: float  # this and the next are of the series times ``side``
    limit: float
    spacing: float  # between the values nearest the limit: how well it is known

    @classmethod
    def of(cls, observed: Array, side: int) -> Self | None:
        """Return the bound on this side, if the density ends in a cliff on many separate visits."""
        if len(observed) < 50 * _TOP:
            return None
        values = side * observed
        ranks = len(values) - 1 - np.array([len(values) // 10, 10 * _TOP, _TOP, 0])
        start, far, near, last = np.partition(values, ranks)[ranks]
        visits = np.count_nonzero(np.diff(np.flatnonzero(values >= near)) > 10)
        if not 0 < last - near < _CLIFF * (last - far) or 2 * visits < _TOP:
            return None
        spacing = (last - near) / _TOP
        return cls(side, start, last + spacing, spacing)

    def stretch(self, values: Array) -> Array:
        own = self.side * values
        room = self.limit - self.start
        closeness = np.arcsinh(room / self.spacing) - np.arcsinh((self.limit - own) / self.spacing)
        return np.where(own > self.start, self.side * (self.start + room * closeness), values)

    def undo(self, stretched: Array) -> Array:
        own = self.side * stretched
        room = self.limit - self.start
        distance = np.arcsinh(room / self.spacing) - np.clip((own - self.start) / room, 0, 50)
        value = self.limit - self.spacing * np.sinh(distance)
        return np.where(own > self.start, self.side * value, stretched)


def bounds_of(series: Array) -> tuple[Bound, ...]:
    """Return the series' bounds: none, one or two."""
    observed = series[~np.isnan(series)]
    return tuple(bound for side in (1, -1) if (bound := Bound.of(observed, side)))
