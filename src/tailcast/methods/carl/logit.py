"""CARL's six recursions (Taylor and Yu 2016), and their fit by maximum likelihood.

With y the last value of the driver, Q the level, and x the logit of the event::

    ind   x ← α₀ + α₁ 1(y past Q) + β x
    abs   x ← α₀ + α₁ |y| + β x
    vol   x = φ₀ + φ₁ / √h,   h ← (1 − α₁ − β) var(y) + α₁ (y − mean(y))² + β h

The ``asym-`` forms have one α for each direction. All are one linear filter of one or two functions
of y. The starts and bounds of the search are our choices.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Literal, Self, TypeAlias, get_args

import numpy as np

from tailcast._support.jit import jit
from tailcast._support.types import Array, Mask
from tailcast.core.labels import outcomes
from tailcast.core.question import Question
from tailcast.methods.common.one_level import level_of
from tailcast.methods.common.scaling import Standardiser
from tailcast.methods.tabular.linear import sigmoid

# Returns have a mean near 0, in standard deviations, and are nearly uncorrelated: our rule.
_RETURNS_MEAN, _RETURNS_CORRELATION = 0.25, 0.3

Recursion: TypeAlias = Literal["ind", "asym-ind", "abs", "asym-abs", "vol", "asym-vol"]
RECURSIONS: tuple[Recursion, ...] = get_args(Recursion)

COVERAGE_PENALTY = 1e5  # on the mean chance less the share of events: Taylor and Yu's, as recalled
_POLISHED = 3  # starts
_BETAS = (0.0, 0.6, 0.9, 0.97)  # to start from
_MOST_LOGIT = 30.0


@dataclass(frozen=True)
class Driver:
    """The series itself; or, for ``rise`` and ``fall``, its changes. The event's tail points up.

    It is standardised, so its mean is 0. ``zero`` and ``threshold`` are on that scale.
    """

    step: Question  # whose outcome is the driver's next value
    scale: Standardiser
    is_returns: bool
    zero: float  # where a value has no size: 0 itself for returns, and otherwise the mean
    threshold: float  # past which one step counts as an event

    @classmethod
    def of(cls, series: Array, question: Question, base_rate: float) -> Self:
        level = level_of(question)
        step = Question(1, 0, question.outcome if question.is_change else "end", question.relative)
        raw = _raw(np.append(np.nan, series), step)
        scale = Standardiser.of(raw, level.sign)
        values = scale.apply(raw)
        zero = float(scale.apply(0.0))
        products = values[1:] * values[:-1]
        correlation = np.nansum(products) / max(np.count_nonzero(~np.isnan(products)), 1)
        is_returns = question.is_change or bool(
            abs(zero) < _RETURNS_MEAN
            and abs(correlation) < _RETURNS_CORRELATION
            and np.nanmin(values) < zero < np.nanmax(values)
        )
        if question.horizon == 1 or question.is_value:
            threshold = scale.apply(level.value)
        else:  # no one step is measured as the outcome is: take one that is as rare
            observed = np.append(values[~np.isnan(values)], 0)
            threshold = np.quantile(observed, 1 - base_rate, method="lower")
        return cls(step, scale, is_returns, zero if is_returns else 0.0, float(threshold))

    def values(self, previous: float, series: Array) -> Array:
        """Return the driver at each row, given the value just before the first."""
        return self.scale.apply(_raw(np.append(previous, series), self.step))


def _raw(series: Array, step: Question) -> Array:
    return outcomes(series, step)[:-1] if step.is_change else series[1:]


def shocks(recursion: Recursion, driver: Driver, values: Array) -> Array:
    """Return what each observed value feeds into the filter, one column a coefficient.

    Of two columns, the first is for the side of the event.
    """
    asymmetric = recursion.startswith("asym")
    if recursion.endswith("ind"):
        columns = [values > driver.threshold]
        if asymmetric:
            columns.append(values < 2 * driver.zero - driver.threshold)
        return np.array(columns, float).T
    sizes = values**2 if recursion.endswith("vol") else np.abs(values - driver.zero)
    if not asymmetric:
        return np.array([sizes], float).T
    towards = values > driver.zero
    return np.array([sizes * towards, sizes * ~towards], float).T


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


@dataclass(frozen=True)
class CarlLikelihood:
    """A recursion's training data. Its parameters are ``theta``, each within fixed bounds:

    - the base and beta; then, for a plain recursion, each alpha over ``1 - beta``;
    - or, for a variance, the slope, the alphas' mean over ``1 - beta``, and the first one's share.
      That keeps every alpha and the variance's intercept above 0.
    """

    shape: Logit  # all but the parameters
    shocks: Array
    places: Array  # each training origin's count of shocks so far
    events: Mask
    distances: Array | None  # for Laplace's likelihood: (outcome - level) / (mean - level)

    @cached_property
    def smoothed_events(self) -> Array:
        """The events, plus half an event and half a non-event, so that no logit is infinite."""
        return (self.events * len(self.events) + 0.5) / (len(self.events) + 1)

    def solve(self) -> Logit:
        """Score a grid of starts, and polish the best few with exact gradients."""
        from scipy.optimize import minimize

        if self.distances is None:
            starts = sorted(self._starts(), key=lambda theta: self.loss(theta)[0])[:_POLISHED]
        else:  # its penalty makes a narrow valley, on whose floor the Bernoulli fit already lies
            starts = [self._theta(replace(self, distances=None).solve())]
        options = {"ftol": 1e-10, "gtol": 1e-6, "maxiter": 200}
        fits = [
            minimize(self.loss, start, jac=True, bounds=self._bounds(), options=options)
            for start in starts
        ]
        return self._logit(min(fits, key=lambda fit: fit.fun).x)

    def loss(self, theta: Array) -> tuple[float, Array]:
        """Return minus the mean log likelihood, and its gradient: the filter, run backwards."""
        logit = self._logit(theta)
        states = logit.filter(self.shocks)
        own = states[self.places]
        loss, by_logit = self._loss_of(
            sigmoid(np.clip(logit.logits(own), -_MOST_LOGIT, _MOST_LOGIT))
        )
        by_own = by_logit
        if logit.volatility:
            inverse = (1 + own) ** -0.5
            by_own = by_logit * inverse**3 * (-logit.slope / 2)
        backwards = np.bincount(len(states) - 1 - self.places, by_own, len(states))
        by_state = decay(backwards, logit.beta, 0.0)[-2:0:-1]
        by_alphas = by_state @ self.shocks - by_state.sum() * logit.centres
        rest = 1 - logit.beta
        by_beta = by_state @ states[:-1] - by_alphas @ logit.alphas / rest
        if not logit.volatility:
            return loss, np.array([by_logit.sum(), by_beta, *(rest * by_alphas)])
        by_shares = [rest * by_alphas @ _shares(theta)]
        if len(by_alphas) == 2:
            by_shares.append(2 * rest * theta[3] * (by_alphas[0] - by_alphas[1]))
        return loss, np.array([by_logit.sum(), by_beta, by_logit @ (inverse - 1), *by_shares])

    def _loss_of(self, sigmoids: Array) -> tuple[float, Array]:
        """Return the loss, and its derivative by each origin's logit.

        For the chance p and the event o, Bernoulli's is ``−o ln p − (1 − o) ln(1 − p)``. The
        asymmetric Laplace's is ``distance (1 − 2p) / (1 − o − p) − ln |1 − 2p|``, plus the penalty.
        """
        p = self.shape.floor + self.shape.room * sigmoids
        events = self.events
        if self.distances is None:
            soft = self.smoothed_events
            loss = -np.mean(soft * np.log(p) + (1 - soft) * np.log(1 - p))
            by_chance = (p - soft) / (p * (1 - p))
        else:
            tilt = 1 - 2 * p
            surplus = p.mean() - events.mean()
            missed = np.where(events, -p, 1 - p)
            losses = self.distances * tilt / missed - np.log(np.abs(tilt))
            loss = losses.mean() + COVERAGE_PENALTY * surplus**2
            by_chance = 2 / tilt + np.where(events, 1, -1) * self.distances / missed**2
            by_chance += 2 * COVERAGE_PENALTY * surplus
        return float(loss), by_chance * sigmoids * (1 - sigmoids) * (self.shape.room / len(p))

    def _logit(self, theta: Array) -> Logit:
        base, beta = float(theta[0]), float(theta[1])
        if not self.shape.volatility:
            return replace(self.shape, base=base, beta=beta, alphas=(1 - beta) * theta[2:])
        alphas = (1 - beta) * theta[3] * _shares(theta)
        return replace(self.shape, base=base, beta=beta, alphas=alphas, slope=float(theta[2]))

    def _theta(self, logit: Logit) -> Array:
        weights = logit.alphas / (1 - logit.beta)
        if not logit.volatility:
            return np.array([logit.base, logit.beta, *weights])
        share = [(weights[0] + 1e-12) / (weights.sum() + 2e-12)] * (len(weights) - 1)
        return np.array([logit.base, logit.beta, logit.slope, weights.mean(), *share])

    def _base(self) -> float:
        """Return the logit of the base rate."""
        rate = np.clip(
            (self.smoothed_events.mean() - self.shape.floor) / self.shape.room, 1e-9, 0.99
        )
        return float(np.log(rate / (1 - rate)))

    def _starts(self) -> list[Array]:
        columns = self.shocks.shape[1]
        others: list[tuple[float, ...]]
        if self.shape.volatility:
            others = [(-1.0, -3.0), (0.3, 0.8), *[(0.5, 0.9)] * (columns - 1)]
        else:
            others = [(0.0, 1.0, 4.0), *[(-1.0, 1.0)] * (columns - 1)]
        return [np.array(theta) for theta in product([self._base()], _BETAS, *others)]

    def _bounds(self) -> list[tuple[float, float]]:
        columns = self.shocks.shape[1]
        wide = (-_MOST_LOGIT, _MOST_LOGIT)
        if self.shape.volatility:
            # A normal variable's slope is about twice its logit. Far past that, a steep slope and
            # tiny alphas can follow any slow drift of luck.
            steepest = 4 + 3 * abs(self._base())
            stable = (0, 0.999)
            return [wide, stable, (-steepest, steepest), stable, *[(0.0, 1.0)] * (columns - 1)]
        return [wide, (-0.99, 0.999), *[(-200.0, 200.0)] * columns]


def _shares(theta: Array) -> Array:
    """Return each alpha of a variance over their mean."""
    return np.array([2 * theta[4], 2 - 2 * theta[4]]) if len(theta) == 5 else np.ones(1)
