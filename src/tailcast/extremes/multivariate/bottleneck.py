"""Nonlinear PCA: a curve through the data, from a network with one unit at its waist."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.threads import thread_map
from tailcast._support.types import Array
from tailcast._support.words import counted
from tailcast.errors import TailcastError
from tailcast.extremes.multivariate import network
from tailcast.extremes.multivariate.cumulant import unit
from tailcast.extremes.multivariate.field import Cloud

_HELD_OUT = 0.2
_LEAST_ROWS = 20
_MOST_TRAINING_ROWS = 4000  # a curve of a few dozen weights learns no more from more
_MOST_WEIGHTS = 2000
_STEPS = 400  # of BFGS, at most


def nonlinear_pca(
    data: Any,
    *,
    components: int = 3,
    hidden: int = 3,
    penalty: float = 0.1,
    starts: int = 30,
    weights: Any = None,
    remove: Any = None,
    seed: int = 0,
    missing: Any = None,
) -> "Curve":
    """Fit a curve through the first principal components with Kramer's bottleneck network.

    The network maps ``x`` through ``hidden`` tanh units to one number ``u``, and through as many
    again back to ``x′``. On data of total variance 1, it minimises

        mean ‖x − x′‖² + (mean u)² + (mean u² − 1)² + penalty · Σ W₁²,

    where W₁ are the first layer's weights: a larger penalty straightens the curve. Each of the
    random ``starts`` holds out its own fifth of the rows. Of those that do no worse there than in
    training, the one with the least error wins; if none does, the best on its held-out rows.
    The other arguments are those of ``directions``.

    References
    ----------
    Kramer (1991), AIChE J. 37, 233-243; Hsieh (2001), Tellus A 53, 599-615.
    """
    if checks.number("penalty", penalty) < 0:
        raise TailcastError(f"penalty is {penalty}, but must be 0 or more.")
    rng = np.random.default_rng(checks.count("seed", seed, least=0))
    cloud = Cloud.of(data, weights, remove, missing, checks.count("components", components))
    leading = cloud.rows
    size = network.size(leading.shape[1], checks.count("hidden", hidden))
    if (
        len(leading) < _LEAST_ROWS
        or size > _MOST_WEIGHTS
        or checks.count("starts", starts) > 10_000
    ):
        raise TailcastError(
            f"There are {counted(len(leading), 'row')}, {size:,} weights and {starts:,} starts. "
            f"Give at least {_LEAST_ROWS} rows, at most {_MOST_WEIGHTS:,} weights (fewer "
            "components or hidden units), and at most 10,000 starts."
        )
    scale = cloud.scale * math.sqrt(cloud.shares[: len(cloud.axes)].sum() / cloud.shares[0])
    rows = np.ascontiguousarray(leading.T) / scale

    def train(own: np.random.Generator) -> tuple[Array, Array]:
        held, used = np.split(own.permutation(len(leading)), [round(_HELD_OUT * len(leading))])
        used, found = used[:_MOST_TRAINING_ROWS], own.normal(0, 0.5, size)
        network.train(np.ascontiguousarray(rows[:, used]), found, hidden, float(penalty), _STEPS)
        position, fitted = network.apply(rows, found, hidden)
        errors = ((fitted - rows) ** 2).sum(axis=0)
        ends = fitted[:, [position.argmin(), position.argmax()]].T
        ends = ends[np.argsort(ends[:, 0])]
        return found, np.r_[errors.mean(), errors[used].mean(), errors[held].mean(), ends.ravel()]

    networks, facts = map(np.array, zip(*thread_map(train, rng.spawn(starts)), strict=True))
    table = pd.DataFrame(facts[:, :3], columns=["error", "training", "held_out"])
    table["accepted"] = table["held_out"] <= table["training"]
    accepted = table["error"][table["accepted"]]
    best = accepted.idxmin() if len(accepted) else table["held_out"].idxmin()
    ends = facts[:, 3:].reshape(starts, 2, -1)
    cosines = (unit(ends) * unit(ends[best])).sum(axis=2).min(axis=1)
    table["angle"] = np.degrees(np.arccos(cosines.clip(-1, 1)))
    position, fitted = network.apply(rows, networks[best], hidden)
    position *= 1 if fitted[0, position.argmax()] >= fitted[0, position.argmin()] else -1
    index = pd.Index(["low", "high"], name="end")
    return Curve(
        patterns=cloud.patterns(unit(ends[best]), index),
        position=pd.Series(position, cloud.times, name="position"),
        maps=cloud.maps(scale * ends[best], index),
        error=float(facts[best, 0]),
        linear_error=float(1 - rows[0].var()),
        starts=table.rename_axis("start"),
        fitted=pd.DataFrame(scale * fitted.T, cloud.times),
    )


@dataclass(frozen=True, eq=False, repr=False)
class Curve:
    """A nonlinear principal component.

    Attributes
    ----------
    patterns, maps
        The curve's two ends: as unit vectors, and as anomalies in the data's units and form.
    position
        Where each row lies along the curve, ``u``.
    error, linear_error
        The share of the components' variance that the curve leaves, and that a line leaves.
    starts
        For each start: its ``error`` on all, ``training`` and ``held_out`` rows, whether it was
        ``accepted``, and the larger ``angle``, in degrees, between its ends and the winner's.
    fitted
        Each row's point on the curve, in principal components.
    """

    patterns: pd.DataFrame
    position: pd.Series
    maps: Any
    error: float
    linear_error: float
    starts: pd.DataFrame
    fitted: pd.DataFrame

    def describe(self) -> str:
        return (
            f"Nonlinear PCA leaves {self.error:.1%} of the variance, where a line leaves "
            f"{self.linear_error:.1%}. Over {counted(len(self.starts), 'start')} its ends move by "
            f"a median of {self.starts['angle'].median():.0f}°"
        )

    def to_dict(self) -> dict[str, Any]:
        errors = {"error": self.error, "linear_error": self.linear_error}
        return errors | {"ends": self.patterns.to_numpy(), "starts": self.starts}

    def __repr__(self) -> str:
        return f"<{self.describe()}>"
