"""Nonlinear PCA: a curve through the data, from an autoencoder with one unit at its bottleneck.

Rows are held as (components, count). The weights are, for each hidden unit, its inputs, its bias,
its weight into ``u``, then the decoding unit's weight from ``u``, its bias and its outputs; then
the biases of ``u`` and of the outputs.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.jit import fast_jit, jit
from tailcast._support.threads import thread_map
from tailcast._support.types import Array
from tailcast._support.words import counted
from tailcast.errors import TailcastError
from tailcast.extremes.multivariate.components import Cloud
from tailcast.extremes.multivariate.cumulant import unit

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
    size = weight_count(leading.shape[1], checks.count("hidden", hidden))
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

    def from_start(own: np.random.Generator) -> tuple[Array, Array]:
        held, used = np.split(own.permutation(len(leading)), [round(_HELD_OUT * len(leading))])
        used, found = used[:_MOST_TRAINING_ROWS], own.normal(0, 0.5, size)
        train(np.ascontiguousarray(rows[:, used]), found, hidden, float(penalty), _STEPS)
        position, fitted = apply(rows, found, hidden)
        errors = ((fitted - rows) ** 2).sum(axis=0)
        ends = fitted[:, [position.argmin(), position.argmax()]].T
        ends = ends[np.argsort(ends[:, 0])]
        return found, np.r_[errors.mean(), errors[used].mean(), errors[held].mean(), ends.ravel()]

    networks, facts = map(np.array, zip(*thread_map(from_start, rng.spawn(starts)), strict=True))
    table = pd.DataFrame(facts[:, :3], columns=["error", "training", "held_out"])
    table["accepted"] = table["held_out"] <= table["training"]
    accepted = table["error"][table["accepted"]]
    best = accepted.idxmin() if len(accepted) else table["held_out"].idxmin()
    ends = facts[:, 3:].reshape(starts, 2, -1)
    cosines = (unit(ends) * unit(ends[best])).sum(axis=2).min(axis=1)
    table["angle"] = np.degrees(np.arccos(cosines.clip(-1, 1)))
    position, fitted = apply(rows, networks[best], hidden)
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


def weight_count(components: int, hidden: int) -> int:
    """Return the number of weights."""
    return hidden * (2 * components + 4) + 1 + components


def apply(rows: Array, weights: Array, hidden: int) -> tuple[Array, Array]:
    """Return each row's position on the curve, and its point there."""
    d = len(rows)
    units = weights[: -1 - d].reshape(hidden, -1)
    biases = weights[-1 - d :]
    position = units[:, d + 1] @ np.tanh(units[:, :d] @ rows + units[:, d, None]) + biases[0]
    decoded = np.tanh(units[:, d + 2, None] * position + units[:, d + 3, None])
    return position, units[:, d + 4 :].T @ decoded + biases[1:, None]


@fast_jit
def _tanh(values: Array) -> None:
    """Take tanh in place, by a continued fraction and two doublings, which vectorise."""
    for i in range(len(values)):
        x = min(max(values[i], -16.0), 16.0) / 4
        s = x * x
        top = x * (34459425 + s * (4729725 + s * (135135 + s * (990 + s))))
        bottom = 34459425 + s * (16216200 + s * (945945 + s * (13860 + s * 45)))
        top, bottom = 2 * top * bottom, top * top + bottom * bottom
        values[i] = 2 * top * bottom / (top * top + bottom * bottom)


@fast_jit
def _add(target: Array, factor: float, values: Array) -> None:
    for i in range(len(target)):
        target[i] += factor * values[i]


@fast_jit
def _dot(first: Array, second: Array) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@jit
def cost(rows: Array, weights: Array, hidden: int, penalty: float, gradient: Array) -> float:
    """Return the cost that ``nonlinear_pca`` states, and fill in its gradient."""
    d, count = rows.shape
    width, last = 2 * d + 4, len(weights) - 1 - d
    inner, outer = np.empty((hidden, count)), np.empty((hidden, count))
    errors, work = np.empty((d, count)), np.empty((4, count))
    ones, u, by_u, back = work[0], work[1], work[2], work[3]
    ones.fill(1.0)
    u.fill(weights[last])
    for h in range(hidden):
        inner[h].fill(weights[h * width + d])
        for k in range(d):
            _add(inner[h], weights[h * width + k], rows[k])
        _tanh(inner[h])
        _add(u, weights[h * width + d + 1], inner[h])
    for h in range(hidden):
        outer[h].fill(weights[h * width + d + 3])
        _add(outer[h], weights[h * width + d + 2], u)
        _tanh(outer[h])
    mean, excess, per = _dot(u, ones) / count, _dot(u, u) / count - 1, 2 / count
    total = mean * mean + excess * excess
    for k in range(d):
        errors[k].fill(weights[last + 1 + k])
        _add(errors[k], -1.0, rows[k])
        for h in range(hidden):
            _add(errors[k], weights[h * width + d + 4 + k], outer[h])
        total += _dot(errors[k], errors[k]) / count
        gradient[last + 1 + k] = per * _dot(errors[k], ones)
    by_u.fill(mean)
    _add(by_u, 2 * excess, u)
    for h in range(hidden):
        at = h * width + d + 2
        back.fill(0.0)
        for k in range(d):
            gradient[at + 2 + k] = per * _dot(errors[k], outer[h])
            _add(back, weights[at + 2 + k], errors[k])
        for i in range(count):
            back[i] *= 1 - outer[h, i] * outer[h, i]
        gradient[at], gradient[at + 1] = per * _dot(back, u), per * _dot(back, ones)
        _add(by_u, weights[at], back)
    gradient[last] = per * _dot(by_u, ones)
    for h in range(hidden):
        at, onward = h * width, weights[h * width + d + 1]
        for i in range(count):
            back[i] = onward * by_u[i] * (1 - inner[h, i] * inner[h, i])
        gradient[at + d], gradient[at + d + 1] = per * _dot(back, ones), per * _dot(by_u, inner[h])
        for k in range(d):
            gradient[at + k] = per * _dot(back, rows[k]) + 2 * penalty * weights[at + k]
            total += penalty * weights[at + k] * weights[at + k]
    return total


@jit
def train(rows: Array, weights: Array, hidden: int, penalty: float, steps: int) -> None:
    """Minimise the cost in place, by BFGS with Armijo backtracking (Nocedal and Wright 2006, 6.1).

    A step takes microseconds, so the overhead of SciPy's BFGS would be ten times the work.
    """
    count = len(weights)
    inverse_hessian, work = np.empty((count, count)), np.empty((4, count))
    gradient, change, step, turned = work[0], work[1], work[2], work[3]
    for j in range(count):
        inverse_hessian[j].fill(0.0)
        inverse_hessian[j, j] = 1.0
    current = cost(rows, weights, hidden, penalty, gradient)
    for _ in range(steps):
        for j in range(count):
            step[j], change[j] = -_dot(inverse_hessian[j], gradient), -gradient[j]
        descent = _dot(step, gradient)
        length = 1.0
        if descent > -1e-12:
            return
        _add(weights, length, step)
        reached = cost(rows, weights, hidden, penalty, gradient)
        while not reached <= current + 1e-4 * length * descent and length > 1e-10:
            length /= 2
            _add(weights, -length, step)
            reached = cost(rows, weights, hidden, penalty, gradient)
        current = reached
        _add(change, 1.0, gradient)
        curvature = _dot(step, change)
        if curvature > 1e-14:
            for j in range(count):
                turned[j] = _dot(inverse_hessian[j], change)
            stretch = length + _dot(change, turned) / curvature
            for j in range(count):
                _add(inverse_hessian[j], (stretch * step[j] - turned[j]) / curvature, step)
                _add(inverse_hessian[j], -step[j] / curvature, turned)
