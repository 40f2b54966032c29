"""The change of UT1 that the zonal tides cause, by changing the Earth's moment of inertia."""

from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import ArrayLike

from tailcast._support.types import Array
from tailcast.eop.dates import as_mjd

_J2000, _CENTURY = 51544.5, 36525.0
# Delaunay's arguments: degrees at J2000, then arcseconds per century and per century squared.
_ARGUMENTS = np.array(
    [
        [134.96340251, 1717915923.2178, 31.8792],  # l, the Moon's mean anomaly
        [357.52910918, 129596581.0481, -0.5532],  # l′, the Sun's
        [93.27209062, 1739527262.8478, -12.7512],  # F, the Moon's angle from its node
        [297.85019547, 1602961601.2090, -6.3706],  # D, its angle from the Sun
        [125.04455501, -6962890.5431, 7.4722],  # Ω, the longitude of its node
    ]
) / [1, 3600, 3600]


def zonal_tide(mjd: ArrayLike) -> Array:
    """Return the tidal part of UT1, in seconds, at these Modified Julian Dates.

    It is the sum of 62 terms ``B sin ξ + C cos ξ``, with periods from 5 days to 18.6 years.
    Subtract it from UT1 before modelling.

    References
    ----------
    Petit and Luzum (2010), IERS Conventions, IERS Technical Note 36, table 8.1.

    Examples
    --------
    >>> print(f"{zonal_tide(54465):.8f}")
    0.07983288
    """
    multipliers, amplitudes, phases = _terms()
    centuries = (as_mjd(mjd)[..., None] - _J2000) / _CENTURY
    arguments = np.radians(centuries ** np.arange(3) @ _ARGUMENTS.T % 360)
    return np.sin(arguments @ multipliers.T + phases) @ amplitudes


@cache
def _terms() -> tuple[Array, Array, Array]:
    table = np.loadtxt(files(__package__).joinpath("zonal_tides.txt").read_text().splitlines())
    sines, cosines = 1e-4 * table[:, 5:].T
    return table[:, :5], np.hypot(sines, cosines), np.arctan2(cosines, sines)
