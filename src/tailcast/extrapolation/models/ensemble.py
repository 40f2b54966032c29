"""Several models, weighted by their errors on held-out origins."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tailcast._support.types import Array
from tailcast.errors import TailcastError
from tailcast.extrapolation.models.arma import ArmaModel
from tailcast.extrapolation.models.base import Extrapolator
from tailcast.extrapolation.models.collocation import CollocationModel
from tailcast.extrapolation.models.harmonic_ar import HarmonicARModel
from tailcast.extrapolation.models.network import NetworkModel
from tailcast.extrapolation.models.ssa import SsaModel

_MOST_MEMBERS = 8
_BLOCKS, _RESAMPLES = 10, 60
_KNOT_RATIO = 6
_LEAST_WEIGHT = 0.05


@dataclass(frozen=True, kw_only=True)
class EnsembleModel:
    """The weighted mean of several models that has the least error on held-out origins.

    Parameters
    ----------
    members
        Up to eight. By default ``HarmonicAR``, ``Arma``, an ``Arma`` of the differences with no
        trend or harmonics (a random walk, at its simplest), ``Collocation``, ``Ssa`` and one small
        ``Network``. Any that the series is too short for is left out.

    References
    ----------
    Bates and Granger (1969), Oper. Res. Q. 20, 451-468.
    """

    members: Sequence[Extrapolator] = (
        HarmonicARModel(),
        ArmaModel(),
        ArmaModel(degree=0, periods=(), differences=1),
        CollocationModel(),
        SsaModel(),
        NetworkModel(hidden=(5,), starts=1, epochs=30),
    )

    name: ClassVar = "ensemble"

    def __post_init__(self) -> None:
        members = tuple(self.members) if isinstance(self.members, Sequence) else ()
        single = all(isinstance(member, Extrapolator) for member in members)
        if not (single and 0 < len(members) <= _MOST_MEMBERS):
            raise TailcastError(
                f"members is {self.members!r}, but must list 1 to {_MOST_MEMBERS} models, such as "
                "[tc.methods.HarmonicAR(), tc.methods.Ssa()]."
            )
        object.__setattr__(self, "members", members)


def combination_weights(errors: Array, steps: int) -> Array:
    """Return weights (models, steps), summing to 1, for the errors (models, origins, leads).

    They minimise ``wᵀ M w`` for the errors' cross products M, with no weight negative: around a few
    leads, each about six times the last, and interpolated between. Neighbouring origins share their
    errors, so the weights are averaged over a Bayesian bootstrap of ten blocks of origins: a model
    that wins by luck then gets only a share. Under 5% is dropped. These numbers are our choices.
    """
    models, _, leads = errors.shape
    if models == 1 or not np.nan_to_num(errors).any():
        return np.outer(np.eye(models)[0], np.ones(steps))
    known = np.count_nonzero(~np.isnan(errors[0]), axis=0)
    errors = np.nan_to_num(errors / np.nanmax(np.abs(errors)))
    errors /= np.sqrt(np.sum(errors**2, axis=1).min(axis=0) / np.maximum(known, 1) + 1e-30)

    knots = np.linspace(0, math.log(leads), 1 + math.ceil(math.log(leads, _KNOT_RATIO)))
    places = np.log(np.arange(1, steps + 1))
    tents = np.array([np.interp(places, knots, peak) for peak in np.eye(len(knots))])
    blocks = np.array_split(errors.transpose(2, 0, 1), _BLOCKS, axis=2)
    products = np.array([block @ block.transpose(0, 2, 1) for block in blocks])
    emphasis = np.random.default_rng(0).exponential(size=(_RESAMPLES, _BLOCKS))
    resampled = np.tensordot(emphasis, np.tensordot(tents[:, :leads], products, (1, 1)), (1, 1))
    weights = _least_variance(resampled.reshape(-1, models, models))
    weights = weights.reshape(_RESAMPLES, len(knots), models).mean(axis=0)
    weights[weights < _LEAST_WEIGHT] = 0
    return (weights / weights.sum(axis=1, keepdims=True)).T @ tents


def _least_variance(products: Array) -> Array:
    """Minimise ``wᵀ M w`` over the simplex, for each M: w ∝ the x ≥ 0 of least ``xᵀMx − 2 Σx``."""
    from scipy.optimize import nnls

    identity = np.eye(products.shape[1])
    factors = np.linalg.cholesky(products * (1 + 1e-3 * identity) + 1e-12 * identity)
    targets = np.linalg.solve(factors, np.ones(len(identity)))
    weights = np.array([nnls(*pair)[0] for pair in zip(factors.mT, targets, strict=True)])
    return weights / weights.sum(axis=1, keepdims=True)
