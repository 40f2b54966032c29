"""A trend plus sinusoids, evaluated without a table of rows by sinusoids."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.polynomial import polyval

from tailcast._support.types import Array


class Waves:
    """The values ``exp(iω (first + row))`` of each frequency ω, for ``row`` in ``range(rows)``.

    With ``row = width × block + place``, each is a factor for the block times one for the place.
    So only 2√rows values are computed for each frequency, and sums are matrix products.
    """

    def __init__(self, frequencies: Array, first: float, rows: int) -> None:
        self.rows, self.width = rows, math.isqrt(rows) + 1
        self.by_place = _turns(frequencies, 0, 1, self.width)
        self.by_block = _turns(frequencies, first, self.width, -(-rows // self.width))

    def at(self, rows: Array) -> Array:
        """Return the table of a few rows."""
        return self.by_block[rows // self.width] * self.by_place[rows % self.width]

    def combined(self, weights: Array) -> Array:
        """Return ``Σ weights[k] exp(iω[k] t)`` at each row."""
        return ((self.by_block * weights) @ self.by_place.T).ravel()[: self.rows]

    def projections(self, values: Array) -> Array:
        """Return ``Σ values[t] exp(-iω t)`` for each frequency."""
        padded = np.zeros(len(self.by_block) * self.width, complex)
        padded[: self.rows] = values
        within = padded.reshape(-1, self.width) @ self.by_place.conj()
        return (within * self.by_block.conj()).sum(axis=0)


def _turns(frequencies: Array, first: float, step: int, count: int) -> Array:
    """Return ``exp(iω (first + step k))`` by repeated rotation, which is quicker than sines."""
    factors = np.empty((count, len(frequencies)), complex)
    factors[:1], factors[1:] = np.exp(1j * first * frequencies), np.exp(1j * step * frequencies)
    return np.cumprod(factors, axis=0)


@dataclass(frozen=True)
class Harmonics:
    """``f(t) = Σ polynomial[d] (t / centre - 1)^d + Σ Re(phasors[k] exp(iω[k] (t - centre)))``.

    Time ``t`` counts steps from the first row of the fit, and ω is in radians a step. A fit to
    complex values keeps the imaginary part too, and a negative period then turns clockwise.
    """

    centre: float
    polynomial: Array
    frequencies: Array
    phasors: Array

    @property
    def periods(self) -> Array:
        """In steps."""
        return 2 * np.pi / self.frequencies

    @property
    def amplitudes(self) -> Array:
        return np.abs(self.phasors)

    def values(self, start: int, stop: int) -> Array:
        """Return ``f`` at the rows from ``start`` up to ``stop``, which may lie past the data."""
        waves = Waves(self.frequencies, start - self.centre, stop - start).combined(self.phasors)
        trend = polyval(np.arange(start, stop) / self.centre - 1, self.polynomial)
        return trend + (waves if np.iscomplexobj(self.polynomial) else waves.real)
