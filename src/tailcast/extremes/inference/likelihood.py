"""One likelihood for every extreme value model, maximised by Newton's method.

With ``y = ln(1 + ξ (x − μ) / σ) / ξ``, a value ``x`` adds

    −event · [ln σ + (1 + ξ) y] − exposure · exp(−y)

to the log-likelihood (Coles 2001, chapter 7). A block's maximum has event 1 and exposure 1. Of the
r largest, only the smallest has exposure. Peaks have none; their threshold has it all, and no
event. A peak that is known only to be at least ``x`` has the event −1, and adds just ``−y``.

``theta`` is (μ, ln σ, ξ, slopes). Slope ``j`` multiplies column ``j`` of ``design``, and adds to
the parameter ``owner[j]``. ``data`` is (values, event, exposure, design, owner, prior); NaN is
skipped. Where many records are fitted at once, values and exposure have one row for each.
``prior`` is a mean ``m`` and a deviation ``d``, which add ``−(ξ − m)² / 2d²``; ``d`` may be inf.
"""

import math
from typing import TypeAlias

import numpy as np

from tailcast._support.jit import jit
from tailcast._support.types import Array, Mask

Data: TypeAlias = tuple[Array, Array, Array, Array, Array, Array]

# Below -1 the likelihood has no maximum, and nor has it for very large shapes (Smith 1985).
LEAST_SHAPE, MOST_SHAPE = -0.9999, 5.0
IRREGULAR_SHAPE = -0.5  # at or under it, estimates are not asymptotically normal (Smith 1985)
_SMALL = 1e-3  # under this, series replace the formulas that cancel at shape 0
_GAIN = 1e-9  # the search ends when Newton's step promises less log-likelihood than this
_ENDLESS = 1e12  # in scales: an interval that reaches this far has no end


@jit
def evaluate(data: Data, theta: Array, gradient: Array, hessian: Array) -> float:
    """Return the log-likelihood, and fill in its gradient and Hessian; -inf off the support."""
    values, event, exposure, design, owner, prior = data
    for j in range(len(theta)):
        gradient[j] = 0.0
        for k in range(len(theta)):
            hessian[j, k] = 0.0
    hessian[2, 2] = -1 / prior[1] ** 2
    gradient[2] = hessian[2, 2] * (theta[2] - prior[0])
    total = gradient[2] * (theta[2] - prior[0]) / 2
    inverse = math.exp(-theta[1])
    for i in range(len(values)):
        if math.isnan(values[i]):
            continue
        location, log_scale, shape = theta[0], theta[1], theta[2]
        for j in range(len(owner)):
            shift = theta[3 + j] * design[i, j]
            location += shift * (owner[j] == 0)
            log_scale += shift * (owner[j] == 1)
            shape += shift * (owner[j] == 2)
        per = inverse if log_scale == theta[1] else math.exp(-log_scale)
        z = (values[i] - location) * per
        w = shape * z
        if w <= -1 < shape < 0 and not event[i]:  # a threshold that nothing can pass
            continue
        if not (w > -1 and shape > -1):
            return -math.inf
        q = 1 / (1 + w)
        if abs(w) < _SMALL:
            y = z * (1 - w * (1 / 2 - w * (1 / 3 - w * (1 / 4 - w / 5))))
            y2 = -z * z * (1 / 2 - w * (2 / 3 - w * (3 / 4 - w * 4 / 5)))
            y22 = z * z * z * (2 / 3 - w * (3 / 2 - w * 12 / 5))
        else:
            y = math.log1p(w) / shape
            y2 = (z * q - y) / shape
            y22 = -(z * z * q * q + 2 * y2) / shape
        a = max(event[i], 0.0)
        e = exposure[i] * math.exp(-y) if exposure[i] else 0.0
        total -= a * (log_scale + shape * y) + abs(event[i]) * y + e
        # y0, y1, y2 are the derivatives of y by μ, ln σ and ξ; d is that of the term by y.
        y0, y1, d = -q * per, -q * z, e - a * shape - abs(event[i])
        h01 = -d * q * y0 - e * y0 * y1
        h02 = d * y0 * y1 - (e * y2 + a) * y0
        h12 = d * y1 * y1 - (e * y2 + a) * y1
        first = (d * y0, d * y1 - a, d * y2 - a * y)
        second = (
            (-(d * shape + e) * y0 * y0, h01, h02),
            (h01, -d * q * y1 - e * y1 * y1, h12),
            (h02, h12, d * y22 - (e * y2 + 2 * a) * y2),
        )
        for j in range(3):
            gradient[j] += first[j]
            for k in range(j + 1):
                hessian[j, k] += second[j][k]
        for j in range(len(owner)):
            row = second[owner[j]]
            gradient[3 + j] += first[owner[j]] * design[i, j]
            for k in range(3):
                hessian[3 + j, k] += row[k] * design[i, j]
            for k in range(j + 1):
                hessian[3 + j, 3 + k] += row[owner[k]] * design[i, j] * design[i, k]
    for j in range(len(theta)):
        for k in range(j):
            hessian[k, j] = hessian[j, k]
    return total if math.isfinite(total) else -math.inf


@jit
def _tied(variate: float) -> int:
    """Return which parameter follows from the others when a level is held: μ, or else ln σ.

    Far out in the tail, solving for μ would leave a narrow, curved ridge to climb.
    """
    return 1 if abs(variate) > 1 else 0


@jit
def _evaluate_held(data: Data, held: Array, theta: Array, gradient: Array, hessian: Array) -> float:
    """Evaluate with the level at the reduced variate ``held[1]`` held at ``held[0]``, if not NaN.

    ``held[2]`` receives the derivative by that level.
    """
    level, y, shape = held[0], held[1], theta[2]
    if math.isnan(level):
        return evaluate(data, theta, gradient, hessian)
    v = shape * y
    if abs(v) < _SMALL:
        g = y * (1 + v * (1 / 2 + v * (1 / 6 + v / 24)))
        g1, g2 = y * y * (1 / 2 + v * (1 / 3 + v / 8)), y * y * y * (1 / 3 + v / 4)
    else:
        g = math.expm1(v) / shape
        g1 = (y * math.exp(v) - g) / shape
        g2 = (y * y * math.exp(v) - 2 * g1) / shape
    tied = _tied(y)
    other = 1 - tied
    # The tied parameter's derivatives by the other one (o) and by the shape (s).
    if tied:
        gap = level - theta[0]
        if not gap / g > 0:
            return -math.inf
        theta[1] = math.log(gap / g)
        by_level, o, s = 1 / gap, -1 / gap, -g1 / g
        oo, os, ss = -o * o, 0.0, s * s - g2 / g
    else:
        scale = math.exp(theta[1])
        theta[0] = level - scale * g
        by_level, o, s = 1.0, -scale * g, -scale * g1
        oo, os, ss = o, s, -scale * g2
    total = evaluate(data, theta, gradient, hessian)
    pull = gradient[tied]
    held[2] = pull * by_level
    gradient[other] += pull * o
    gradient[2] += pull * s
    for j in range(len(theta)):
        hessian[other, j] += o * hessian[tied, j]
        hessian[2, j] += s * hessian[tied, j]
    for j in range(len(theta)):
        hessian[j, other] += o * hessian[j, tied]
        hessian[j, 2] += s * hessian[j, tied]
    hessian[other, other] += pull * oo
    hessian[2, other] += pull * os
    hessian[other, 2] += pull * os
    hessian[2, 2] += pull * ss
    return total


@jit
def _newton_step(gradient: Array, hessian: Array, free: Mask, factor: Array, step: Array) -> float:
    """Solve ``(−H + λ |diag H|) step = gradient`` by Cholesky's method, and return λ.

    It is raised from 0 until the matrix is positive definite, as in Levenberg-Marquardt.
    """
    size = len(gradient)
    damping = 0.0
    while damping < 1e12:
        definite = True
        for j in range(size):
            for k in range(j + 1):
                entry = -hessian[j, k] if free[j] and free[k] else 1.0 * (j == k)
                if j == k:
                    entry += damping * (abs(entry) + 1e-3)
                for m in range(k):
                    entry -= factor[j, m] * factor[k, m]
                if j == k:
                    definite = definite and entry > 0
                factor[j, k] = math.sqrt(abs(entry)) if j == k else entry / factor[k, k]
        if definite:
            break
        damping = max(4 * damping, 1e-6)
    for j in range(size):
        step[j] = gradient[j] if free[j] else 0.0
        for m in range(j):
            step[j] -= factor[j, m] * step[m]
        step[j] /= factor[j, j]
    for j in range(size - 1, -1, -1):
        for m in range(j + 1, size):
            step[j] -= factor[m, j] * step[m]
        step[j] /= factor[j, j]
    return damping


@jit
def _newton(
    data: Data, held: Array, free: Mask, theta: Array, hessian: Array
) -> tuple[float, bool]:
    """Move ``theta`` to a local maximum. Return the log-likelihood, and whether it got there."""
    size = len(theta)
    gradient, step, start = np.empty(size), np.empty(size), np.empty(size)
    factor = np.empty((size, size))
    moving = free.copy()
    holding = not math.isnan(held[0])
    if holding:
        moving[_tied(held[1])] = False
    loglik = -math.inf
    for attempt in range(40):  # a shape nearer 0, or a wider scale, brings every value in
        loglik = _evaluate_held(data, held, theta, gradient, hessian)
        if loglik > -1e3 * len(data[0]):
            break
        change = min(0.5, 0.01 * 2.0**attempt)
        if holding:
            for j in range(2, size):
                theta[j] *= 1 - change
        else:
            theta[1] += change
    if loglik == -math.inf:
        return loglik, False
    for _ in range(200):
        moving[2] = free[2]
        damping = _newton_step(gradient, hessian, moving, factor, step)
        if (theta[2] <= LEAST_SHAPE and step[2] < 0) or (theta[2] >= MOST_SHAPE and step[2] > 0):
            moving[2] = False
            damping = _newton_step(gradient, hessian, moving, factor, step)
        gain = 0.0
        for j in range(size):
            gain += gradient[j] * step[j]
            start[j] = theta[j]
        if gain < _GAIN:
            return loglik, damping == 0
        # Near -1 the shape closes in by degrees, so that no maximum on the way is jumped.
        room = 0.5 if step[2] > 0 else min(0.5, 0.7 * (1 + theta[2]))
        length = min(1.0, room / abs(step[2]), 2 / abs(step[1]))
        reached = -math.inf
        for _ in range(50):
            for j in range(size):
                theta[j] = start[j] + length * step[j]
            theta[2] = min(max(theta[2], LEAST_SHAPE), MOST_SHAPE)
            reached = _evaluate_held(data, held, theta, gradient, hessian)
            if reached > loglik:
                break
            length /= 2
        if not reached > loglik:  # rounding hides what is left to gain
            for j in range(size):
                theta[j] = start[j]
            return _evaluate_held(data, held, theta, gradient, hessian), gain < 1e-5
        loglik = reached
    return loglik, False


@jit
def maximise(data: Data, free: Mask, thetas: Array, logliks: Array, hessians: Array) -> None:
    """Fit each row of values from its row of ``thetas``, in place. A failure's loglik is NaN."""
    values, event, exposure, design, owner, prior = data
    held = np.empty(3)
    held[0] = math.nan
    for row in range(len(values)):
        one = (values[row], event, exposure[row], design, owner, prior)
        loglik, converged = _newton(one, held, free, thetas[row], hessians[row])
        logliks[row] = loglik if converged else math.nan


@jit
def profile_ends(
    data: Data,
    free: Mask,
    thetas: Array,
    logliks: Array,
    tasks: Array,
    critical: float,
    ends: Array,
) -> None:
    """Follow each level away from its estimate, until the log-likelihood is down ``critical² / 2``.

    ``tasks[row, k]`` is a reduced variate, the level there, and a signed first step. A NaN variate
    asks for the shape's own interval. An end is infinite if the likelihood never falls so far.
    """
    values, event, exposure, design, owner, prior = data
    size = thetas.shape[1]
    held, gradient, hessian = np.empty(3), np.empty(size), np.empty((size, size))
    for row in range(len(values)):
        one = (values[row], event, exposure[row], design, owner, prior)
        for k in range(tasks.shape[1]):
            variate, estimate, first = tasks[row, k, 0], tasks[row, k, 1], tasks[row, k, 2]
            side = math.copysign(1.0, first)
            of_shape = math.isnan(variate)
            moving = free.copy()
            anchor = thetas[row].copy()
            moving[2] = free[2] and not of_shape
            limit = abs((MOST_SHAPE if side > 0 else LEAST_SHAPE) - estimate)
            limit = limit if of_shape else _ENDLESS + 1e3 * abs(estimate)
            inside = 0.0
            outside = math.inf
            distance = min(abs(first), limit)
            ends[row, k] = math.nan
            for _ in range(0 if math.isnan(logliks[row] + estimate) else 150):
                theta = anchor.copy()
                at = estimate + side * distance
                held[0] = math.nan if of_shape else at
                held[1] = variate
                theta[2] = at if of_shape else theta[2]
                loglik, converged = _newton(one, held, moving, theta, hessian)
                if moving[2] and (theta[2] < -0.9 or not converged):
                    # A shape of -1 is always a local maximum: look for a higher one inside.
                    other = anchor.copy()
                    pull = held[2]
                    other[2] = max(-0.4, anchor[2] / 2)
                    higher, arrived = _newton(one, held, moving, other, hessian)
                    if higher > loglik:
                        theta, loglik, converged, pull = other, higher, arrived, held[2]
                    held[2] = pull
                if of_shape:
                    evaluate(one, theta, gradient, hessian)
                    held[2] = gradient[2]
                fall = math.sqrt(max(2 * (logliks[row] - loglik), 0.0))
                if fall < critical:
                    inside, anchor = distance, theta
                elif converged or distance - inside < 1e-3 * distance:
                    outside = distance
                else:
                    distance = (inside + distance) / 2
                    continue
                if abs(fall - critical) < 1e-6 or outside - inside < 1e-8 * distance:
                    ends[row, k] = at
                    break
                if inside >= limit:
                    ends[row, k] = at if of_shape else side * math.inf
                    break
                distance -= side * (critical - fall) * fall / held[2]  # Newton's step on ``fall``
                if not inside < distance < min(outside, 4 * inside if inside else outside):
                    distance = min((inside + outside) / 2, 4 * inside if inside else outside)
                distance = min(distance, limit)
