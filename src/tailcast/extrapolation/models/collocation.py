"""Least-squares collocation: the best linear estimate under a fitted covariance function."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from tailcast._support.types import Array
from tailcast._support.words import counted
from tailcast.extrapolation.models.base import Extrapolator
from tailcast.extrapolation.models.covariance import Covariance, factor_of, fit_covariance
from tailcast.extrapolation.models.residual import Residual


@dataclass(frozen=True)
class Collocator:
    """The forecast ``Q_fl Q_ll⁻¹ l`` from the last ``memory`` values ``l``."""

    covariance: Covariance
    memory: int

    @cached_property
    def _factor(self) -> Array:
        rows = np.arange(self.memory)
        return factor_of(self.covariance.at(rows), self.covariance.noise, rows)

    def run(self, windows: Array, steps: int) -> Array:
        from scipy.linalg import cho_solve

        # Each term of C is the real part of exp(rate × lag), so Q_fl has two columns a term.
        model = self.covariance
        rates = 1j * model.frequencies - 1 / model.decays
        past = model.variances * np.exp(np.outer(np.arange(self.memory)[::-1], rates))
        future = np.exp(np.outer(rates, np.arange(1, steps + 1)))
        columns = np.hstack([past.real, -past.imag])
        gains = cho_solve((self._factor, True), columns, check_finite=False)
        return windows @ gains @ np.vstack([future.real, future.imag])

    def describe(self) -> str:
        terms = counted(len(self.covariance.variances), "damped cosine")
        shape = f"a covariance of {terms}" if len(self.covariance.variances) else "no covariance"
        return f"collocation on {self.memory:,} values, with {shape}"


@dataclass(frozen=True, kw_only=True)
class CollocationModel(Extrapolator):
    """A trend, and least-squares collocation of the rest: a signal plus white noise.

    The signal's covariance is a sum of damped cosines, fitted to the autocovariance.

    Parameters
    ----------
    degree, periods
        As for ``HarmonicAR``, but by default no harmonics are taken out.
    window
        How many of the latest values a forecast draws on: by default 400, and at most 3,000.

    References
    ----------
    Moritz (1980), Advanced Physical Geodesy. Zotov (2009).
    """

    window: int | None = None

    name: ClassVar = "collocation"
    limits: ClassVar = {"window": (1, 3000)}

    def learn(self, residual: Residual, horizon: int, seed: int) -> Collocator:
        residual.require(self.window or 8, f"collocation on {self.window or 8:,} values")
        memory = self.window or min(400, len(residual.values))
        return Collocator(fit_covariance(residual.values), memory)
