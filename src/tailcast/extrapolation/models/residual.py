"""A series split into its trend and harmonics, and the residual that a model continues."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from tailcast._support.types import Array, Mask
from tailcast.errors import Remedy, TailcastError
from tailcast.extrapolation.harmonics.fitting import fit_harmonics
from tailcast.extrapolation.harmonics.waves import Harmonics
from tailcast.extrapolation.models.gaps import Recent, bridge
from tailcast.series.grid import DAYS_PER_YEAR, Grid
from tailcast.signal.autoregression import Autoregression, burg

MOST_ORDER = 400  # of an autoregression whose order is chosen
_MANY_GAPS = 10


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
        """The stable model that fills gaps, and stands in for a run that diverges.

        That of a smooth series magnifies any flaw in the values it reads. If gaps come so thick
        that it then errs far more than it should, lower orders are tried.
        """
        models = [burg(self.values, min(MOST_ORDER, self.count // 3), criterion="aic")]
        gaps = np.count_nonzero(self.observed[1:] > self.observed[:-1])
        if gaps < _MANY_GAPS or self._error_of(models[0]) < 4 * models[0].variance:
            return models[0]
        while models[-1].order > 1:
            models.append(burg(self.values, models[-1].order // 2))
        return min(models, key=self._error_of)

    @cached_property
    def filled(self) -> Array:
        return self._filled_by(self.autoregression)

    def shocks(self, model: Autoregression) -> Array:
        """Return the model's errors of one step, at the observed rows."""
        return model.whiten(self._filled_by(model))[model.order :][self.observed[model.order :]]

    def require(self, least: int, what: str) -> None:
        """Refuse a series with fewer than ``least`` observed values."""
        if self.count < least:
            raise TailcastError(
                f"The series is too short for {what}: it has {self.count:,} values, and {least:,} "
                "are needed. Give more data.",
                Remedy("Or use a smaller model, such as {method}.", method="harmonic-ar"),
            )

    def _error_of(self, model: Autoregression) -> float:
        return float(np.mean(self.shocks(model) ** 2))

    def _filled_by(self, model: Autoregression) -> Array:
        return bridge(Recent.none(model.order), self.values, model)[1][-len(self.values) :]


@dataclass(frozen=True)
class TrainingSeries:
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
