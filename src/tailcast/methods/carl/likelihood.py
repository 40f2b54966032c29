"""Fitting a recursion, by the Bernoulli or the asymmetric Laplace likelihood."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from tailcast._support.types import Array, Mask
from tailcast.methods.carl.recursions import Logit, decay
from tailcast.methods.tabular.logistic import sigmoid

COVERAGE_PENALTY = 1e5  # Taylor and Yu's, on the mean chance less the share of events
_POLISHED = 3
_BETAS = (0.0, 0.6, 0.9, 0.97)
_MOST_LOGIT = 30.0


@dataclass(frozen=True)
class Problem:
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
    def softened(self) -> Array:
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
        inverse = (1 + own) ** -0.5 if logit.volatility else own
        by_own = by_logit * inverse**3 * (-logit.slope / 2) if logit.volatility else by_logit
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
        """Return the loss, and its derivative by each origin's logit."""
        p = self.shape.floor + self.shape.room * sigmoids
        events = self.events
        if self.distances is None:
            soft = self.softened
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
        rate = np.clip((self.softened.mean() - self.shape.floor) / self.shape.room, 1e-9, 0.99)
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
            return [
                wide,
                (0, 0.999),
                (-steepest, steepest),
                (0, 0.999),
                *[(0.0, 1.0)] * (columns - 1),
            ]
        return [wide, (-0.99, 0.999), *[(-200.0, 200.0)] * columns]


def _shares(theta: Array) -> Array:
    """Return each alpha of a variance over their mean."""
    return np.array([2 * theta[4], 2 - 2 * theta[4]]) if len(theta) == 5 else np.ones(1)
