"""What a GEV fit adds to any other: its location, and the levels of a year with seasons."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tailcast._support.types import Array
from tailcast.extremes import whole_year
from tailcast.extremes.bands import Band, Leveller
from tailcast.extremes.sample_fit import (
    SampleFit,
)


@dataclass(frozen=True, eq=False, repr=False)
class GevFit(SampleFit):
    """A GEV or Gumbel fit.

    With terms, ``location``, ``scale`` and ``shape`` are those at the record's last time, with
    covariates at 0 and without the seasons. With seasons, return levels are of the whole year.
    """

    phases: Array  # of the year, at which blocks lie

    @property
    def location(self) -> Any:
        return self.columns.wrap(self._reported[0][:, 0])

    def _leveller(self, at: Any) -> Leveller:
        if not self.terms.seasonal:
            return super()._leveller(at)
        shifts = np.array([self.terms.shift(row)[:3] for row in self.terms.at(at, self.phases)])
        return whole_year.yearly_levels(lambda theta: np.tensordot(theta, shifts, (-1, -1)))

    def _profile(self, at: Any, root: float) -> Band:
        if not self.terms.seasonal:
            return super()._profile(at, root)
        curves = self.estimate.curve * np.outer(self.sample.free, self.sample.free)
        return whole_year.profile_band(
            self._leveller(at), self.sample.evaluate, self.theta, curves, root
        )
