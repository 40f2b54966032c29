"""What a GPD-Poisson fit answers: levels of whole years, and chances between two times."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast.errors import TailcastError
from tailcast.extremes import whole_year
from tailcast.extremes.bands import Band, Leveller
from tailcast.extremes.fitted import Fit
from tailcast.extremes.gpd import refuse_inside, targets_beyond
from tailcast.extremes.likelihood import IRREGULAR_SHAPE
from tailcast.extremes.process import Process
from tailcast.extremes.variates import variate_at, variate_of
from tailcast.extremes.years import year_of

_PARTS = 48  # of a year, to integrate over


@dataclass(frozen=True, eq=False, repr=False)
class GpdPoissonFit(Fit):
    """A GPD-Poisson fit. Its T-year level is passed once in T whole years, on average.

    Attributes
    ----------
    selection
        The terms of the rate and the scale in the order they were added, with the fall in AIC.
    reason, separation
        Why this threshold was taken, and the wait that ended a cluster.
    """

    process: Process
    selection: pd.DataFrame
    reason: str
    separation: str

    @property
    def threshold(self) -> float:
        return float(self.units.sign * self.units.centre[0])

    @property
    def shape(self) -> float:
        return float(self.theta[0, 2])

    @property
    def years(self) -> float:
        """The observed time."""
        return float(self.process.cells.exposure.sum())

    @property
    def rate(self) -> float:
        """Peaks per observed year, over the whole record."""
        return self.count / self.years

    @property
    def log_likelihood(self) -> float:
        height = self.process.scale.height + self.process.rate.height
        return float(height - self.count * np.log(self.units.spread[0]))

    @property
    def aic(self) -> float:
        return 2 * (self.theta.size - 1) - 2 * self.log_likelihood

    @property
    def parameters(self) -> pd.DataFrame:
        """The ``estimate`` and ``standard_error`` of ln σ, ξ, ln ν and their slopes."""
        scale, rate, split = self.process.scale.terms, self.process.rate.terms, self.process.split
        own = np.r_[0, 3 : 3 + len(rate.owner)]
        matrix = np.zeros((self.theta.size, self.theta.size))
        matrix[:split, :split] = scale.reporting()
        matrix[split:, split:] = rate.reporting()[np.ix_(own, own)]
        estimate = matrix @ self.theta[0]
        estimate[1] += np.log(self.units.spread[0])
        error = np.sqrt(np.diag(matrix @ self._covariance[0] @ matrix.T))
        index = pd.Index(self.parameter_names, name="parameter")
        return pd.DataFrame({"estimate": estimate[1:], "standard_error": error[1:]}, index)

    @property
    def parameter_names(self) -> list[str]:
        scale, rate = self.process.scale.terms, self.process.rate.terms
        slopes = scale.names(["", "log_scale"])
        return ["log_scale", "shape", *slopes, "log_rate", *rate.names(["log_rate"])]

    def chance(self, level: float, start: Any, end: Any, *, at: Any = None) -> float:
        """Return the chance of a peak beyond ``level`` between two times.

        That is ``1 − exp(−∫ ν(t) (1 + ξ (level − u) / σ(t))^(−1/ξ) dt)``. ``at`` maps each
        covariate to its value for the period.
        """
        target = self._targets(np.array([checks.number("level", level)]))
        first, last = year_of(start), year_of(end)
        if not 0 < last - first <= 1000:
            raise TailcastError(f"end ({end}) must come after start ({start}), within 1,000 years.")
        edges = np.linspace(first, last, 9 + round(365 * (last - first)))
        years = (edges[1:] + edges[:-1]) / 2
        parts = self.process.parts(self.theta[0], *self._designs(at, years, years))
        return float(-np.expm1((first - last) * np.exp(-variate_at(parts, target[0])).mean()))

    def shortest_period(self, at: Any = None) -> float:
        parts = self.process.parts(self.theta[0], *self._designs(at, self._phases))
        return float(1.001 / np.exp(-variate_at(parts, np.zeros(1))).mean())

    @property
    def _phases(self) -> Array:
        return np.arange(_PARTS) / _PARTS if self.terms.seasonal else np.zeros(1)

    def _designs(self, at: Any, phases: Array, years: Array | None = None) -> list[Array]:
        time, held = self.terms.situation(at, len(phases))
        halves = self.process.scale, self.process.rate
        return [
            half.terms.design(time if years is None else years, held, phases) for half in halves
        ]

    def _leveller(self, at: Any) -> Leveller:
        designs = self._designs(at, self._phases)
        return whole_year.yearly_levels(lambda theta: self.process.parts(theta, *designs))

    def _profile(self, at: Any, root: float) -> Band:
        model = self.process
        return whole_year.profile_band(
            self._leveller(at), model.evaluate, self.theta, model.curve[None], root
        )

    def _variates(self, periods: Array, at: Any) -> Array:
        variates = super()._variates(periods, at)
        short = self._leveller(at)(self.theta[:, None], variates)[:, 0] < -1e-9
        refuse_inside(
            self.columns, short, lambda _: f"periods start at {self.shortest_period(at):.3g} years"
        )
        return variates

    def _targets(self, levels: Array) -> Array:
        return targets_beyond(self.columns, self.units, super()._targets(levels))

    @property
    def _covariance(self) -> Array:
        return self.process.covariance[None] * (1 if self.shape > IRREGULAR_SHAPE else np.nan)

    @property
    def _counts(self) -> Array:
        return self.process.sample.counts

    def _resampled(self, column: int, samples: int, rng: np.random.Generator) -> Array:
        return self.process.plausible(samples, rng)

    def _residuals(self) -> Array:
        sample = self.process.sample
        _, scale, shape = sample.parameters(self.process.scale.theta[None])
        return variate_of(sample.values / scale, shape)[0]

    @property
    def varies(self) -> bool:
        return True
