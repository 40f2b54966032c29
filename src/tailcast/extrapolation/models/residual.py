"""A series less its trend and harmonics: the residual that a model continues, gaps filled."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from tailcast._support.jit import fast_jit
from tailcast._support.types import Array, Mask
from tailcast.errors import Remedy, TailcastError
from tailcast.extrapolation.harmonics import Harmonics, fit_harmonics
from tailcast.series.grid import DAYS_PER_YEAR, Grid
from tailcast.signal.autoregression import Autoregression, burg

MOST_ORDER = 400  # of an autoregression whose order is chosen
_MANY_GAPS = 10

_LEAST_MEMORY = 64  # rows: a gap is mended this far back at least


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
        return fill_gaps(Recent.none(model.order), self.values, model)[1][-len(self.values) :]


@dataclass(frozen=True)
class TrainingSeries:
    """The values to fit, and each split of them that a model has asked for.

    ``seasons`` are a day, a week and a year, in steps.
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


class Recent(NamedTuple):
    """The latest rows, filled; how many of them end in a gap; and the largest size ever seen."""

    values: Array
    unobserved: int
    peak: float

    @classmethod
    def none(cls, memory: int) -> "Recent":
        """Before its first row, a series is one long gap."""
        rows = max(memory, _LEAST_MEMORY)
        return cls(np.zeros(rows), rows, 0.0)


def fill_gaps(recent: Recent, rows: Array, model: Autoregression) -> tuple[Recent, Array]:
    """Return what to remember, and ``recent.values`` followed by ``rows`` with no NaN left.

    A gap of g rows is filled by the model's forecast, and then conditioned on the value that ends
    it: with ψ the impulse response, the shock j rows before that is ``miss ψ[j] / Σ ψ[0..g]²``.
    An origin is an observed row, so the rows up to it never depend on those after it.
    """
    memory = len(recent.values)
    values = np.concatenate([recent.values, rows])
    weights, response = model.coefficients[::-1].copy(), model.impulse_response(memory + 1)
    unobserved, peak = _fill_gaps(values, weights, response, recent.unobserved, recent.peak)
    return Recent(values[-memory:].copy(), unobserved, peak), values


@fast_jit
def _fill_gaps(
    values: Array, weights: Array, response: Array, gap: int, peak: float
) -> tuple[int, float]:
    memory = len(response) - 1
    for t in range(memory, len(values)):
        if abs(values[t]) > peak:
            peak = abs(values[t])
        if gap == 0 and values[t] == values[t]:
            continue
        past, expected = values[t - len(weights) :], 0.0
        for j in range(len(weights)):
            expected += weights[j] * past[j]
        if abs(expected) > 2 * peak:  # fills that feed on fills must not run away
            expected *= 2 * peak / abs(expected)
        if values[t] != values[t]:
            values[t], gap = expected, min(gap + 1, memory)
            continue
        variance = 0.0
        for j in range(gap + 1):
            variance += response[j] * response[j]
        for first in range(gap):
            shock = (values[t] - expected) * response[gap - first] / variance
            later = values[t - gap + first :]
            for j in range(gap - first):
                later[j] += shock * response[j]
        gap = 0
    return gap, peak
