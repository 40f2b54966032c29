"""Values freed of their units."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tailcast._support.types import Array
from tailcast.signal.robust import bulk_range

GRAIN = 2.0**-26  # standard deviations: far above float64's noise, far below any sensor's
_FARTHEST = 1e30  # standard deviations


@dataclass(frozen=True)
class Standardiser:
    """Standardises, then rounds to ``GRAIN``.

    A series then gives the very same numbers in any units, so that ties, splits and searches,
    which the last bit can tip, come out alike.
    """

    centre: float
    unit: float  # negative, to turn the lower tail into the upper

    @classmethod
    def of(cls, values: Array, sign: int = 1) -> Self:
        """Return the scale of the observed values, which are first multiplied by ``sign``."""
        observed = values[~np.isnan(values)]
        if not len(observed) or observed.min() == observed.max():
            return cls(float(observed[0]) if len(observed) else 0.0, float(sign))
        return cls(float(observed.mean()), sign * float(observed.std()))

    @classmethod
    def of_bulk(cls, values: Array, sign: int = 1) -> Self:
        """Like ``of``, but a few outliers cannot squeeze all the others into one grain."""
        ranked = np.sort(values[~np.isnan(values)])
        if len(ranked) > 20:
            values = np.clip(values, *bulk_range(ranked, one_in=min(len(ranked), 1_000)))
        return cls.of(values, sign)

    def apply(self, values: Array | float) -> Array:
        bound = _FARTHEST * abs(self.unit)
        return rounded(np.minimum(np.maximum(values - self.centre, -bound), bound) / self.unit)

    def undo(self, scaled: Array) -> Array:
        return self.centre + self.unit * scaled


def rounded(values: Array | float, grain: float = GRAIN) -> Array:
    """Return the nearest multiples of a power of two."""
    return np.rint(values / grain) * grain
