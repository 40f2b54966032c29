"""Linear Gaussian state-space models, and the Kalman recursion on plain arrays."""

import math
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from tailcast._support.jit import jit
from tailcast._support.types import Array
from tailcast._support.words import counted
from tailcast.errors import TailcastError


class FilterOutput(NamedTuple):
    """What the filter knew after each step. All but ``states`` have a column a series."""

    states: Array
    variances: Array  # of the observed quantity without its noise, after the update
    innovations: Array  # the observation less its prediction; NaN in gaps
    innovation_variances: Array


@dataclass(frozen=True)
class StateSpace:
    """A hidden state ``s[t] = T s[t-1] + w[t]``, seen as ``z[t] = H s[t] + v[t]``.

    Attributes
    ----------
    transition
        T, of shape (states, states).
    observation
        H, of shape (series, states); one row may be given flat.
    process_noise
        The covariance of ``w``.
    observation_noise
        The variance of ``v``, one per series. Correlated errors belong in the state.
    mean, covariance
        What is known of the state one step before the first observation.
    """

    transition: Array
    observation: Array
    process_noise: Array
    observation_noise: Array
    mean: Array
    covariance: Array

    def __post_init__(self) -> None:
        for field in fields(self):
            dimensions = 1 if field.name in ("observation_noise", "mean") else 2
            part = _real_array(field.name, getattr(self, field.name), dimensions)
            object.__setattr__(self, field.name, part)
        series, states = len(self.observation), len(self.transition)
        shapes = {
            "observation": (series, states),
            "observation_noise": (series,),
            "mean": (states,),
        }
        for field in fields(self):
            shape = getattr(self, field.name).shape
            wanted = shapes.get(field.name, (states, states))
            if shape != wanted:
                raise TailcastError(
                    f"{field.name} has shape {shape}, but must have shape {wanted} in a model of "
                    f"{states} states and {series} observed series."
                )
        _check_covariance("process_noise", self.process_noise)
        _check_covariance("covariance", self.covariance)
        _check_covariance("observation_noise", np.diag(self.observation_noise))

    def filter(self, observed: Array, noise_factors: Array | None = None) -> FilterOutput:
        """Run the Kalman filter over rows of observations. At a NaN it only predicts.

        Predict: ``s ← T s`` and ``P ← T P Tᵀ + Q``. Update, for each row h of H: with
        ``F = h P hᵀ + R`` and ``K = P hᵀ / F``, ``s ← s + K (z − h s)`` and ``P ← P − K h P``.

        ``noise_factors`` multiplies the observation noise, row by row. Within a row the series
        are taken in turn, so the innovation of each allows for those before it.
        """
        observed = _real_array("observed", observed, 2, gaps=True)
        factors = np.ones(len(observed)) if noise_factors is None else noise_factors
        if observed.shape != (np.size(factors), len(self.observation)):
            raise TailcastError(
                f"observed has shape {observed.shape}, but needs one row a step (and a noise "
                f"factor, if any are given) and {counted(len(self.observation), 'column')}."
            )
        run = FilterOutput(
            np.empty((len(observed), len(self.mean))), *np.empty((3, *observed.shape))
        )
        noise = np.outer(factors, self.observation_noise)
        work = self.mean.copy(), self.covariance.copy(), np.empty_like(self.covariance)
        _filter(self.transition, self.observation, self.process_noise, noise, observed, *work, *run)
        return run


def propagate(transition: Array, inputs: Array, start: Array | float = 0.0) -> Array:
    """Return the states ``s[t] = transition s[t-1] + inputs[t]``, from ``s[-1] = start``.

    >>> propagate(np.array([[0.5]]), np.ones((3, 1)))[:, 0]
    array([1.  , 1.5 , 1.75])
    """
    states = np.empty((len(inputs) + 1, len(transition)))
    states[0], states[1:] = start, inputs
    _propagate(np.array(transition, float, order="C"), states)
    return states[1:]


def _real_array(name: str, value: object, dimensions: int, *, gaps: bool = False) -> Array:
    try:
        part = np.array(value, ndmin=dimensions).astype(float, order="C", casting="same_kind")
    except (TypeError, ValueError):
        part = np.empty(0)
    if not part.size or np.isinf(part).any() or (not gaps and np.isnan(part).any()):
        raise TailcastError(
            f"{name} is {value!r:.80}, but must be an array of finite real numbers."
        )
    return part


def _check_covariance(name: str, matrix: Array) -> None:
    slack = 1e-9 * np.abs(matrix).max()
    if np.abs(matrix - matrix.T).max() > slack or np.linalg.eigvalsh(matrix)[0] < -slack:
        raise TailcastError(f"{name} must be a covariance: symmetric, with no negative variance.")


@jit
def _propagate(transition: Array, states: Array) -> None:
    for t in range(1, len(states)):
        for i in range(len(transition)):
            total = states[t, i]
            for k in range(len(transition)):
                total += transition[i, k] * states[t - 1, k]
            states[t, i] = total


@jit
def _filter(
    transition: Array,
    observation: Array,
    process_noise: Array,
    noise: Array,
    observed: Array,
    mean: Array,
    covariance: Array,
    half: Array,
    states: Array,
    variances: Array,
    innovations: Array,
    innovation_variances: Array,
) -> None:
    size = len(mean)
    for t in range(len(observed)):
        # Predict: s = T s and P = T (T P)ᵀ + Q, skipping the zeros that fill most transitions.
        for i in range(size):
            states[t, i] = 0.0
            for j in range(size):
                half[j, i] = 0.0
            for k in range(size):
                entry = transition[i, k]
                if entry != 0:
                    states[t, i] += entry * mean[k]
                    for j in range(size):
                        half[j, i] += entry * covariance[k, j]
        for i in range(size):
            for j in range(i + 1):
                covariance[i, j] = process_noise[i, j]
            for k in range(size):
                entry = transition[i, k]
                if entry != 0:
                    for j in range(i + 1):
                        covariance[i, j] += entry * half[k, j]
            for j in range(i):
                covariance[j, i] = covariance[i, j]
        # Update with each series in turn. Until the step ends, ``mean`` serves to hold P hᵀ.
        for c in range(len(observation)):
            error, spread = observed[t, c], noise[t, c]
            for i in range(size):
                mean[i] = 0.0
                for k in range(size):
                    mean[i] += covariance[i, k] * observation[c, k]
                error -= observation[c, i] * states[t, i]
                spread += observation[c, i] * mean[i]
            innovations[t, c], innovation_variances[t, c] = error, spread
            if spread > 0 and not math.isnan(error):
                for i in range(size):
                    gain = mean[i] / spread
                    states[t, i] += gain * error
                    for j in range(size):
                        covariance[i, j] -= gain * mean[j]
        for c in range(len(observation)):
            variances[t, c] = 0.0
            for i in range(size):
                entry = observation[c, i]
                if entry != 0:
                    for j in range(size):
                        variances[t, c] += entry * covariance[i, j] * observation[c, j]
        for i in range(size):
            mean[i] = states[t, i]
