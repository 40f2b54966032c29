"""The pole's motion, split into the Chandler wobble, the annual term and the drift."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tailcast.eop.dynamics import CHANDLER_DAYS, EARTH, YEAR, Wobble
from tailcast.eop.history import pole_of
from tailcast.eop.inversion import Panteleev, Tikhonov, invert
from tailcast.errors import TailcastError
from tailcast.signal.spectral.singular_spectrum import Decomposition, decomposed

_BEAT = 1 / (1 / YEAR - 1 / CHANDLER_DAYS)  # 6.4 years
_NEAR = 0.5 / _BEAT  # cycles a day: a term belongs to the nearer of the two wobbles


@dataclass(frozen=True)
class Wobbles:
    """The parts ``chandler``, ``annual``, ``drift`` and ``rest``, which sum to the pole.

    ``motion["chandler"]`` has columns ``x`` and ``y``, and ``excitation["chandler"]`` has ``chi1``
    and ``chi2``, all in arcseconds and by MJD. ``ssa`` is the decomposition of ``x − iy``.
    """

    motion: pd.DataFrame
    excitation: pd.DataFrame
    ssa: Decomposition

    @property
    def summary(self) -> pd.DataFrame:
        """One row per part: its prograde period in days, and its size and its excitation's.

        A size is the root mean square distance from the mean, in arcseconds.
        """
        tables = {"motion": self.motion, "excitation": self.excitation}
        sizes = {
            name: table.var().groupby(level=0, sort=False).sum() for name, table in tables.items()
        }
        waves = self.ssa.summary["period"].dropna()
        periods = {
            part: next(iter(waves[abs(1 / waves - 1 / days) < _NEAR]), np.nan)
            for part, days in (("chandler", CHANDLER_DAYS), ("annual", YEAR))
        }
        summary = np.sqrt(pd.DataFrame(sizes)).rename_axis("part")
        summary.insert(0, "period", pd.Series(periods))
        return summary

    def to_dict(self) -> dict[str, Any]:
        return {"parts": self.summary}

    def table(self) -> pd.DataFrame:
        """Return all in flat columns, such as ``chandler_x``, for writing to a file.

        The excitation in a row is that of half a step later, the time in ``chi_mjd``.
        """
        step = self.ssa.sampled.spacing
        motion, chi = (
            t.set_axis(t.columns.map("_".join), axis=1) for t in (self.motion, self.excitation)
        )
        chi.insert(0, "chi_mjd", chi.index)
        later = chi.reindex(motion.index + step / 2, method="nearest", tolerance=step / 4)
        return motion.join(later.set_axis(motion.index))


def decompose(
    pole: Any,
    *,
    window: int | str | None = None,
    components: int = 10,
    regularise: Panteleev | Tikhonov | None = None,
    wobble: Wobble = EARTH,
) -> Wobbles:
    """Split the pole's motion by complex SSA, and recover the excitation of each part.

    Terms are assigned by frequency. The annual part holds both senses of rotation, and the drift
    all that turns less than once in 6.4 years. Since SSA is itself a filter, the parts seldom need
    ``regularise``.

    Parameters
    ----------
    window
        In steps, or a duration. It must exceed the 6.4-year beat of the two wobbles; the default
        is two beats.
    """
    series = pole_of(pole)
    years = len(series.values) * series.spacing / YEAR
    if years < 2 * _BEAT / YEAR:
        raise TailcastError(
            f"The pole series spans {years:.1f} years, but the Chandler wobble and the annual term "
            "can be told apart only in 12.8 years or more."
        )
    usual = min(round(2 * _BEAT / series.spacing), len(series.values) // 2)
    steps = series.steps(usual if window is None else window, "window")
    if (min(steps, len(series.values) - steps) + 1) * series.spacing < _BEAT:
        raise TailcastError(
            f"window is {steps * series.spacing / YEAR:.1f} years, but must be 6.4 or more, and "
            "leave as many, to tell the Chandler wobble from the annual term."
        )
    terms = decomposed(series, steps, components)
    parts = {
        "chandler": terms.band(1 / CHANDLER_DAYS, _NEAR),
        "annual": terms.band(1 / YEAR, _NEAR) + terms.band(-1 / YEAR, _NEAR),
        "drift": terms.band(0, 1 / _BEAT),
    }
    parts["rest"] = series.values - sum(parts.values())
    motion = {
        name: series.frame(np.array([m.real, -m.imag]), ["x", "y"]) for name, m in parts.items()
    }
    driving = {name: invert(m, series, regularise, wobble) for name, m in parts.items()}
    return Wobbles(pd.concat(motion, axis=1), pd.concat(driving, axis=1), terms)
