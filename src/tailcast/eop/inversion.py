"""Recovering the excitation from the pole's motion."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast.eop.dynamics import CHANDLER_DAYS, EARTH, YEAR, Wobble
from tailcast.eop.history import pole_of
from tailcast.errors import TailcastError
from tailcast.signal.sampled import Sampled, gap_filled
from tailcast.signal.spectral.filters import panteleev_filter, straight_line, with_gain

_LOG_ALPHAS = (-25.0, 25.0)


@dataclass(frozen=True)
class Panteleev:
    """Keep one band of the excitation, by the filter of ``tc.signal.panteleev``.

    Periods are in days. The default is the Chandler band, with 0.4% of the annual term; about 20
    years at each end are then unreliable. ``centre=None`` keeps all that is slower than ``cutoff``.
    """

    cutoff: float = 25 * YEAR
    centre: float | None = CHANDLER_DAYS

    def apply(self, excitation: Array, pole: Sampled, wobble: Wobble) -> Array:
        width = pole.radians(checks.positive("cutoff", self.cutoff), "cutoff")
        centre = 0.0 if self.centre is None else pole.radians(self.centre, "centre")
        return panteleev_filter(excitation, width, centre)


@dataclass(frozen=True)
class Tikhonov:
    """Damp each frequency by ``|L|² / (|L|² + α)``, where L is the pole's response.

    α follows Morozov's discrepancy principle: it is raised until the pole that the result would
    cause departs from the observed one by ``noise``, the error of x and of y in arcseconds. The
    mean pole and its drift are not damped.
    """

    noise: float

    def apply(self, excitation: Array, pole: Sampled, wobble: Wobble) -> Array:
        from scipy.optimize import brentq

        noise = checks.positive("noise", self.noise)
        phi, gain = wobble.coefficients(pole.spacing)

        def response(omega: Array) -> Array:
            return np.abs(gain / (np.exp(1j * omega) - phi)) ** 2

        line = straight_line(excitation)
        size = 2 * len(excitation)
        passing = response(2 * np.pi * np.fft.fftfreq(size))
        power = passing * np.abs(np.fft.fft(excitation - line, size)) ** 2 / size**2

        def misfit(log_alpha: float) -> float:
            return np.sqrt(power @ (1 + passing * np.exp(-log_alpha)) ** -2)

        motion = misfit(_LOG_ALPHAS[1])
        if noise >= motion:
            raise TailcastError(
                f"noise is {noise:g}, but the pole itself varies by only {motion:.3g} arcseconds. "
                "Give it in arcseconds: 0.02 is 20 milliarcseconds."
            )
        if noise <= misfit(_LOG_ALPHAS[0]):
            return excitation
        alpha = np.exp(brentq(lambda log_alpha: misfit(log_alpha) - noise, *_LOG_ALPHAS))
        rest = with_gain(excitation - line, lambda w: 1 / (1 + alpha / response(w)), reach=size / 4)
        return line + rest


def excitation(
    pole: Any, *, regularise: Panteleev | Tikhonov | None = None, wobble: Wobble = EARTH
) -> pd.DataFrame:
    """Return the excitation ``chi1``, ``chi2`` (arcseconds) that explains the pole's motion.

    The Jeffreys-Wilson filter ``χ(t + Δ/2) = (m(t + Δ) − φ m(t)) / g`` gives one value half way
    between each two steps, and the result is indexed by those MJDs. It is NaN beside a gap, unless
    regularised. The inversion amplifies noise far from the Chandler frequency, so old or noisy
    data need ``regularise``.

    Parameters
    ----------
    pole
        Columns ``x`` and ``y`` in arcseconds, indexed by Modified Julian Date or by date.
    wobble
        The Chandler period and quality factor.
    """
    series = pole_of(pole)
    return invert(series.values, series, regularise, wobble)


def invert(values: Array, pole: Sampled, regularise: object, wobble: object) -> pd.DataFrame:
    """Return the excitation of ``values``, which are ``pole`` or a part of it."""
    if not isinstance(wobble, Wobble) or not isinstance(regularise, Panteleev | Tikhonov | None):
        raise TailcastError(
            f"regularise is {regularise!r} and wobble is {wobble!r}, but they must be such as "
            "tc.eop.Panteleev() or tc.eop.Tikhonov(noise=0.02), and tc.eop.Wobble(quality=175)."
        )
    if pole.spacing > wobble.period / 4:
        raise TailcastError(
            f"The pole is given every {pole.spacing:g} days, too seldom to follow its wobble. "
            f"Give a value at least every {wobble.period / 4:.0f} days."
        )
    if regularise is None:
        chi = wobble.excitation(values, pole.spacing)
    else:
        chi = wobble.excitation(_filled_along_the_wobble(values, pole, wobble), pole.spacing)
        chi = regularise.apply(chi, pole, wobble)
    middles = pole.times(np.arange(len(chi))) + pole.spacing / 2
    return pd.DataFrame({"chi1": chi.real, "chi2": chi.imag}, middles)


def _filled_along_the_wobble(values: Array, pole: Sampled, wobble: Wobble) -> Array:
    """A chord across a gap would cut the circle, and look like a great excitation."""
    turning = np.exp(1j * wobble.sigma.real * pole.spacing * np.arange(len(values)))
    centre = straight_line(gap_filled(values))
    return centre + turning * gap_filled((values - centre) / turning)
