"""How the pole answers to its excitation."""

from dataclasses import dataclass

import numpy as np

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast.signal.state_space import propagate

CHANDLER_DAYS = 433.0
YEAR = 365.2422  # days: the seasons follow the tropical year


@dataclass(frozen=True)
class Wobble:
    """The Earth's free wobble: ``m + (i / σ) dm/dt = χ``, with ``σ = 2π (1 + i / 2Q) / period``.

    ``m = x − iy`` is the pole and ``χ = χ₁ + iχ₂`` its excitation, both in arcseconds. ``period``
    is in days. ``quality``, Q, is poorly known: 100 and 175 are both in use.

    References
    ----------
    Wilson (1985), Geophys. J. R. Astron. Soc. 80, 551-554.

    Examples
    --------
    >>> float(abs(Wobble().response(365.25)).round(3))
    5.389
    """

    period: float = CHANDLER_DAYS
    quality: float = 100.0

    def __post_init__(self) -> None:
        checks.positive("period", self.period)
        checks.positive("quality", self.quality)

    @property
    def sigma(self) -> complex:
        """In radians a day."""
        return 2 * np.pi / self.period * (1 + 0.5j / self.quality)

    def response(self, period: Array | float) -> Array:
        """Return ``m / χ = 1 / (1 − ω / σ)`` at a period in days; positive is prograde."""
        return 1 / (1 - 2 * np.pi / np.asarray(period) / self.sigma)

    def coefficients(self, step: float) -> tuple[complex, complex]:
        """Return φ and g of ``m(t + step) = φ m(t) + g χ(t + step / 2)``."""
        turn = 1j * self.sigma * step
        return np.exp(turn), -turn * np.exp(1j * np.pi * step / self.period)

    def excitation(self, pole: Array, step: float = 1.0) -> Array:
        """Return χ half way between each value of m and the next: the Jeffreys-Wilson filter."""
        phi, gain = self.coefficients(step)
        return (pole[1:] - phi * pole[:-1]) / gain

    def pole(self, excitation: Array, start: complex, step: float = 1.0) -> Array:
        """Return the values of m after ``start`` that χ causes; the inverse of ``excitation``."""
        phi, gain = self.coefficients(step)
        states = propagate(as_matrix(phi), as_pairs(gain * excitation), as_pairs(start))
        return states @ [1, 1j]


EARTH = Wobble()


def as_matrix(factor: complex) -> Array:
    """Return the matrix that multiplies a pair (real, imaginary) by a complex factor."""
    return np.array([[factor.real, -factor.imag], [factor.imag, factor.real]])


def as_pairs(values: Array | complex) -> Array:
    """Return complex values with a last axis of (real, imaginary)."""
    return np.stack([np.asarray(values).real, np.asarray(values).imag], axis=-1)
