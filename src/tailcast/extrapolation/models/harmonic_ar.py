"""A trend, harmonics and an autoregression of the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, TypeAlias, get_args

import numpy as np

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast.extrapolation.models.base import Extrapolator
from tailcast.extrapolation.models.residual import MOST_ORDER, Residual
from tailcast.signal.autoregression import Autoregression, Criterion, burg, yule_walker

Estimator: TypeAlias = Literal["burg", "yule-walker", "yule-walker-unbiased"]

_FEW_ORIGINS = 16  # up to here, running each is quicker than building the matrix that runs all
_MOST_WEIGHTS = 4_000_000


@dataclass(frozen=True)
class Recurrence:
    """An autoregression, iterated with no shocks."""

    model: Autoregression
    description: str = ""

    @property
    def memory(self) -> int:
        return self.model.order

    def run(self, windows: Array, steps: int) -> Array:
        if len(windows) <= _FEW_ORIGINS or self.memory * steps > _MOST_WEIGHTS:
            return np.array([self.model.forecast(window, steps) for window in windows])
        return windows @ self.model.forecast_weights(steps)

    def describe(self) -> str:
        return self.description or f"an autoregression of order {self.memory}"


@dataclass(frozen=True, kw_only=True)
class HarmonicARModel(Extrapolator):
    """A polynomial trend, harmonics with refined periods, and an autoregression of the rest.

    Parameters
    ----------
    degree
        Of the trend. By default 0, or up to 2 if the data clearly call for it.
    periods
        In steps; ``()`` for none. By default they are found in the spectrum.
    order
        Of the autoregression. By default the best up to 400, by Akaike's criterion.
    estimator
        ``"burg"``, ``"yule-walker"`` or ``"yule-walker-unbiased"``.

    References
    ----------
    Zotov (2009), on the prediction of Earth rotation parameters.
    """

    periods: Sequence[float] | None = None
    order: int | None = None
    estimator: Estimator = "burg"

    name: ClassVar = "harmonic-ar"
    ranges: ClassVar = {"order": (0, 5000)}

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.one_of("estimator", self.estimator, get_args(Estimator))

    def learn(self, residual: Residual, horizon: int, seed: int) -> Recurrence:
        if self.order is None and self.estimator == "burg":
            return Recurrence(residual.autoregression)
        order = min(MOST_ORDER, residual.count // 3) if self.order is None else self.order
        residual.require(2 * order, f"an autoregression of order {order:,}")
        if self.estimator == "burg":
            return Recurrence(burg(residual.values, order))
        unbiased = self.estimator == "yule-walker-unbiased"
        criterion: Criterion | None = "aic" if self.order is None else None
        return Recurrence(
            yule_walker(residual.values, order, unbiased=unbiased, criterion=criterion)
        )
