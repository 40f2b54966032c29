"""A monotone change of scale that takes the skew out of a series."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tailcast._support.types import Array
from tailcast.methods.mixture.robust import ends, observed_sample, thinned

_BENDS = np.geomspace(0.03, 30, 13)  # in standard deviations: from nearly a logarithm to a line


@dataclass(frozen=True)
class Warp:
    """``(asinh((y - anchor) / bend) - centre) / unit``."""

    anchor: float
    bend: float
    centre: float = 0.0
    unit: float = 1.0

    @classmethod
    def least_skewed(cls, values: Array) -> Self:
        """Return the warp that leaves the least skew, anchored at either end of the values."""
        sample = observed_sample(values)
        if not len(sample) or sample[0] == sample[-1]:
            return cls(0.0, 1.0, 0.0, np.inf)
        low, high = ends(sample)
        bulk = np.clip(np.append(thinned(sample, 2_000), sample[-1]), low, high)
        offsets = bulk - bulk.mean()
        anchor = low if np.mean(offsets * offsets * offsets) > -1e-9 * bulk.std() ** 3 else high
        bends = _BENDS[::-1, None] * bulk.std()
        warped = np.arcsinh((bulk - anchor) / bends)
        centres, units = warped.mean(axis=1), warped.std(axis=1)
        scaled = (warped - centres[:, None]) / units[:, None]
        best = np.argmin(np.abs((scaled * scaled * scaled).mean(axis=1)).round(4))
        return cls(anchor, bends[best, 0], centres[best], units[best])

    def apply(self, values: Array) -> Array:
        return (np.arcsinh((values - self.anchor) / self.bend) - self.centre) / self.unit

    def undo(self, warped: Array) -> Array:
        return self.anchor + self.bend * np.sinh(np.clip(self.centre + self.unit * warped, -99, 99))
