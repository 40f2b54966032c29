"""The bottleneck network's cost, gradient and training.

Rows are held as (components, count). The weights are, for each hidden unit, its inputs, its bias,
its weight into ``u``, then the decoding unit's weight from ``u``, its bias and its outputs; then
the biases of ``u`` and of the outputs.
"""

import numpy as np

from tailcast._support.jit import fast_jit, jit
from tailcast._support.types import Array


def size(components: int, hidden: int) -> int:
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
