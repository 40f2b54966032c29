"""From a model's name or options to its fit, with the errors that it makes."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from tailcast._support.threads import serial_blas
from tailcast._support.types import Array
from tailcast.core.registry import instance
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.extrapolation.engine.component import Component, WeightedSum
from tailcast.extrapolation.engine.uncertainty import ErrorModel, hold_out
from tailcast.extrapolation.models.arma import ArmaModel
from tailcast.extrapolation.models.base import Extrapolator
from tailcast.extrapolation.models.collocation import CollocationModel
from tailcast.extrapolation.models.ensemble import EnsembleModel, combination_weights
from tailcast.extrapolation.models.harmonic_ar import HarmonicARModel
from tailcast.extrapolation.models.local_global import LocalGlobalModel
from tailcast.extrapolation.models.network import NetworkModel
from tailcast.extrapolation.models.residual import TrainingSeries
from tailcast.extrapolation.models.ssa import SsaModel
from tailcast.signal.limits import LEAST_PILE, floor_and_ceiling

ExtrapolationModel: TypeAlias = Extrapolator | EnsembleModel

MODELS: dict[str, type[ExtrapolationModel]] = {
    kind.name: kind
    for kind in (
        EnsembleModel,
        HarmonicARModel,
        ArmaModel,
        CollocationModel,
        SsaModel,
        NetworkModel,
        LocalGlobalModel,
    )
}
LEAST_VALUES = 16
MOST_STEPS = 100_000
_SIZES = (1e-100, 1e100)  # beyond these, squares and their sums leave float64


@dataclass(frozen=True)
class FittedExtrapolator:
    """A fitted model, and the errors to expect of it."""

    combination: WeightedSum
    errors: ErrorModel


def resolve(method: str | ExtrapolationModel) -> ExtrapolationModel:
    """Return the model itself, or the named one with its default options."""
    return instance(method, ExtrapolationModel, MODELS, MODELS.__getitem__)


def fit(
    model: ExtrapolationModel, sample: TrainingSeries, steps: int, seed: int
) -> FittedExtrapolator:
    """Fit a model to run ``steps`` ahead: first without the sample's end, then on all of it."""
    check_sample(sample.values, steps)
    with serial_blas:
        held = hold_out(model.members, sample, steps, seed)
        weights = combination_weights(held.truth - held.forecasts, steps)
        ranked = [k for k in np.argsort(-weights.sum(axis=1), kind="stable") if weights[k].any()]
        components = tuple(Component.fit(held.models[k], sample, steps, seed) for k in ranked)
        if not held.rows:
            notify(
                f"The series is too short to test {model.name} on values that it has not seen, so "
                "its intervals come from an autoregression and may be too narrow."
            )
        # A few years of months can show a floor, with a point mass of only five.
        least_pile = min(max(len(sample.values) // 50, 5), LEAST_PILE)
        bounds = floor_and_ceiling(sample.values, least_pile)
        measured = weights[:, None, : held.truth.shape[1]]
        forecasts = np.clip(np.sum(measured * held.forecasts, axis=0), *bounds)
        residual = held.models[ranked[0]].residual(sample)
        errors = ErrorModel.of(held, forecasts, residual, bounds, steps)
    return FittedExtrapolator(WeightedSum(components, weights[ranked], bounds), errors)


def check_sample(values: Array, steps: int) -> None:
    """Refuse a series or a horizon that no model can take."""
    if not 1 <= steps <= MOST_STEPS:
        raise TailcastError(
            f"The horizon is {steps:,} steps, but must be from 1 to {MOST_STEPS:,}.",
            Remedy("To look further ahead, use a coarser {step}.", step=...),
        )
    count = np.count_nonzero(~np.isnan(values))
    if count < LEAST_VALUES:
        raise TailcastError(
            f"The series is too short to extend: it has {count} observed values, and "
            f"{LEAST_VALUES} are needed. Give more data."
        )
    size = np.nanmax(np.abs(values))
    if size and not _SIZES[0] < size < _SIZES[1]:
        raise TailcastError(
            f"The series reaches {size:g}, outside the range {_SIZES[0]:g} to {_SIZES[1]:g} in "
            "which it can be fitted. Change its units, or name a code for missing values."
        )
