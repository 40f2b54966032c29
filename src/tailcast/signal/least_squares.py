"""Nonlinear least squares by the Levenberg-Marquardt method, one step at a time."""

from collections.abc import Callable, Iterator

import numpy as np

from tailcast._support.types import Array

_FIRST_DAMPING, _LEAST_DAMPING, _MOST_DAMPING = 1e-3, 1e-13, 1e8  # choices, not Marquardt's


def levenberg_marquardt(
    start: Array,
    errors: Callable[[Array], Array],
    normal_equations: Callable[[Array, Array], tuple[Array, Array]],
    *,
    scaled: bool = True,
    settled: float = 0.01,
    gradient_of: Callable[[Array, Array], Array] | None = None,
) -> Iterator[Array]:
    """Yield ``start``, then each better set of parameters ``w + (JᵀJ + μ D)⁻¹ Jᵀe``.

    ``errors(w)`` is the data minus the model, or infinite where ``w`` is not allowed.
    ``normal_equations(w, e)`` returns ``JᵀJ`` and ``Jᵀe``, for the model's Jacobian ``J``.
    ``D`` is the diagonal of ``JᵀJ`` if ``scaled``, else the identity. ``μ`` falls tenfold after an
    improvement; otherwise the step is rejected and it rises tenfold.

    ``gradient_of(w, e)`` returns ``Jᵀe`` alone. With it, a step that fails is first bent
    back by a second one, against the errors that ``J`` did not foresee. This follows the curved
    valleys of a network's cost, where straight steps crawl.

    It ends when no step helps, or when one gains less than ``settled`` times the mean squared
    error. The caller limits the number of steps.

    References
    ----------
    Marquardt (1963), J. Soc. Indust. Appl. Math. 11, 431-441.
    """
    parameters, misfit, damping = start, errors(start), _FIRST_DAMPING
    cost = _power(misfit)
    yield parameters
    while cost > 0:
        gram, gradient = normal_equations(parameters, misfit)
        size = np.sqrt(gram.diagonal()) if scaled else np.ones(len(gram))
        size[size == 0] = np.inf  # a parameter that does nothing stays as it is
        gram, gradient = gram / np.outer(size, size), gradient / size
        while True:
            damped = gram + damping * np.eye(len(gram))
            step = np.linalg.solve(damped, gradient)
            trial = errors(parameters + step / size)
            if gradient_of and _power(trial) >= cost:
                unforeseen = gradient_of(parameters, trial) / size - damping * step
                step += np.linalg.solve(damped, unforeseen)
                trial = errors(parameters + step / size)
            gain = cost - _power(trial)
            if gain > 0:
                break
            damping *= 10
            if damping > _MOST_DAMPING:
                return
        parameters, misfit, cost = parameters + step / size, trial, _power(trial)
        yield parameters
        if gain < settled * cost / len(misfit) and damping <= _FIRST_DAMPING:
            return
        damping = max(damping / 10, _LEAST_DAMPING)


def _power(errors: Array) -> float:
    return float(np.vdot(errors, errors).real)
