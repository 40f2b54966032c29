"""The distribution of a centre plus one of many past errors."""

from dataclasses import dataclass

import numpy as np

from tailcast._support.types import Array
from tailcast.core.distributions.quantiles import rank
from tailcast.core.level import TIE


@dataclass(frozen=True)
class Spread:
    """Each origin's ``centre`` plus any of the sorted ``errors``, all equally likely."""

    centre: Array
    errors: Array

    def above(self, levels: Array) -> Array:
        at_most = np.searchsorted(self.errors, levels - self.centre + self._tie(levels), "right")
        return self._share(len(self.errors) - at_most)

    def below(self, levels: Array) -> Array:
        return self._share(np.searchsorted(self.errors, levels - self.centre - self._tie(levels)))

    def quantile(self, chance: float) -> Array:
        return self.centre + self.errors[rank(chance, len(self.errors))]

    def _tie(self, levels: Array) -> Array:
        return TIE * (np.abs(levels) + np.abs(self.centre) + self.errors[-1] - self.errors[0])

    def _share(self, counts: Array) -> Array:
        return np.where(np.isnan(self.centre), np.nan, counts / len(self.errors))
