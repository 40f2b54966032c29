"""The six recursions. Each is one linear filter of one or two functions of the driver."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np

from tailcast._support.jit import jit
from tailcast._support.types import Array
from tailcast.methods.carl.driver import Driver
from tailcast.methods.tabular.logistic import sigmoid

Recursion: TypeAlias = Literal["ind", "asym-ind", "abs", "asym-abs", "vol", "asym-vol"]
RECURSIONS: tuple[Recursion, ...] = get_args(Recursion)


def shocks(recursion: Recursion, driver: Driver, values: Array) -> Array:
    """Return what each observed value feeds into the filter, one column a coefficient.

    Of two columns, the first is for the side of the event.
    """
    sizes, towards = np.abs(values - driver.zero), values > driver.zero
    columns: list[Array]
    if recursion.endswith("ind"):
        columns = [values > driver.threshold, values < 2 * driver.zero - driver.threshold]
    else:
        news = values**2 if recursion.endswith("vol") else sizes
        columns = [news * towards, news * ~towards] if recursion.startswith("asym") else [news]
    return np.array(columns[: 2 if recursion.startswith("asym") else 1], float).T


@dataclass(frozen=True)
class Logit:
    """The filter ``s = beta s + alphas · (shocks - centres)``, and the chance that it gives.

    The logit is ``base + s``. With ``volatility``, ``1 + s`` is the variance over its mean, and the
    logit is ``base + slope (1 / √(1 + s) - 1)``. These are the published recursions, with their
    intercepts rearranged so that s starts at 0. The chance is ``floor + room / (1 + exp(-logit))``.
    """

    volatility: bool
    centres: Array
    floor: float
    room: float
    base: float
    beta: float
    alphas: Array
    slope: float

    def filter(self, shocks: Array, start: float = 0.0) -> Array:
        """Return s before any of the shocks, and after each."""
        return decay((shocks - self.centres) @ self.alphas, self.beta, start)

    def logits(self, states: Array) -> Array:
        if self.volatility:
            return self.base + self.slope * ((1 + states) ** -0.5 - 1)
        return self.base + states

    def chances(self, states: Array) -> Array:
        return self.floor + self.room * sigmoid(self.logits(states))


@jit
def decay(inputs: Array, beta: float, start: float) -> Array:
    """Return ``start``, and then ``s = beta s + input`` for each input."""
    states = np.empty(len(inputs) + 1)
    states[0] = start
    for t in range(len(inputs)):
        states[t + 1] = beta * states[t] + inputs[t]
    return states
