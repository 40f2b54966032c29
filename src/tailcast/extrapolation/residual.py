"""A series split into its trend and harmonics, and the residual that a model continues."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from tailcast._support.types import Array, Mask
from tailcast.errors import TailcastError
from tailcast.extrapolation.gaps import Recent, bridge
from tailcast.extrapolation.harmonics import Harmonics, fit_harmonics
from tailcast.series.grid import DAYS_PER_YEAR, Grid
from tailcast.signal.autoregression import Autoregression, burg

MOST_ORDER = 400  # of an autoregression whose order is chosen


@dataclass(frozen=True)
class Residual:
    """What is left of a series after ``harmonics``, with NaN in gaps."""

    harmonics: Harmonics
    values: Array

    @cached_property
    def observed(self) -> Mask:
        return ~np.isnan(self.values)

    @cached_property
    def count(self) -> int:
        return int(self.observed.sum())

    @cached_property
    def scale(self) -> float:
        """The root mean square, signed like the skew, so that ``-x`` is fitted just as ``x`` is."""
        size = float(np.sqrt(np.nanmean(self.values**2))) or 1.0
        return -size if np.nansum((self.values / size) ** 2 * self.values) < 0 else size

    @cached_property
    def autoregression(self) -> Autoregression:
        """The stable model that fills gaps, and stands in for a run that diverges."""
        order = min(MOST_ORDER, self.count // 3)
        model = burg(self.values, order, criterion="aic")
        if self.count == len(self.values):
            return model
        # Scattered gaps leave no stretch long enough for a high order, until they are filled.
        longest = np.diff(np.flatnonzero(~self.observed), prepend=-1, append=len(self.values)).max()
        if longest > 4 * order or self.count < 0.6 * len(self.values):
            return model
        for _ in range(3):
            model = burg(self._filled_by(model), order, criterion="bic")
        return model

    @cached_property
    def filled(self) -> Array:
        return self._filled_by(self.autoregression)

    def require(self, least: int, what: str) -> None:
        """Refuse a series with fewer than ``least`` observed values."""
        if self.count < least:
            raise TailcastError(
                f"The series is too short for {what}: it has {self.count:,} values, and {least:,} "
                'are needed. Give more data, or use a smaller model, such as method="harmonic-ar".'
            )

    def _filled_by(self, model: Autoregression) -> Array:
        return bridge(Recent.none(model.order), self.values, model)[1][-len(self.values) :]


@dataclass(frozen=True)
class Sample:
    """The values to fit, and each split of them that a model has asked for.

    Where a later stretch cannot be ``placed`` in time against these rows, a trend or a phase would
    be meaningless there. Only the mean is then taken out.
    """

    values: Array
    seasons: tuple[float, ...] = ()
    placed: bool = True
    splits: dict[object, Residual] = field(default_factory=dict)

    @classmethod
    def of(cls, grid: Grid, *, placed: bool = True) -> Self:
        days = () if np.isnan(grid.step_days) else (1, 7, DAYS_PER_YEAR)
        return cls(grid.target, tuple(season / grid.step_days for season in days), placed)

    def first(self, rows: int) -> Self:
        return type(self)(self.values[:rows], self.seasons, self.placed)

    def split(self, degree: int | None, periods: tuple[float, ...] | None) -> Residual:
        if not self.placed:
            degree, periods = 0, ()
        if (degree, periods) not in self.splits:
            fit = fit_harmonics(self.values, degree=degree, periods=periods, seasons=self.seasons)
            rest = self.values - fit.values(0, len(self.values))
            self.splits[degree, periods] = Residual(fit, rest)
        return self.splits[degree, periods]
