"""Forecasting a quantity through what drives it, in the Kalman form."""

from dataclasses import dataclass

import numpy as np

from tailcast._support.types import Array
from tailcast.eop.drivers import Burg, ManyScales, Memory, Regular, follows_observed_days
from tailcast.errors import TailcastError
from tailcast.signal.state_space import StateSpace, propagate

FEWEST_DAYS = 1000
_DOUBTED_DAYS = 10  # the latest days, whose rapid values the IERS has yet to revise


@dataclass(frozen=True)
class Motion:
    """A state ``s[t] = transition s[t-1] + gain d[t]``, and how to model its driver ``d``.

    The first states are the ones observed, one for each channel of the driver.

    Attributes
    ----------
    days
        How much history is used.
    doubt
        The standard error of the last day's value. That of earlier days falls to 0 over ten days.
    """

    transition: Array
    gain: Array
    days: int
    regular: Regular
    residual: ManyScales | Burg
    doubt: float

    def forecast(self, states: Array, days: int) -> tuple[Array, Array]:
        """Return the mean and the standard deviation of what is observed, for ``days`` days.

        The regular part of the driver moves the state in a known way. What remains, together with
        the residual's memory, is the state of a Kalman filter, which starts from the last day that
        is beyond doubt, weighs each later one, and then only predicts.
        """
        states, channels = states[-self.days - 1 :], self.gain.shape[1]
        driver = (states[1:] - states[:-1] @ self.transition.T) @ np.linalg.pinv(self.gain).T
        sure = _last_sure_day(driver)
        regular = self.regular.extended(driver, days)
        residual = driver - regular[: len(driver)]
        memory = self.residual.fit(residual)

        pushes = regular[sure + 1 :] @ self.gain.T
        expected = propagate(self.transition, pushes, states[sure + 1])[:, :channels]
        observed = np.vstack([states[sure + 2 :, :channels], np.full((days, channels), np.nan)])
        ages = np.arange(len(observed))[::-1] - days
        doubted = np.clip(1 - ages / _DOUBTED_DAYS, 0, 1) ** 2
        model = self._with_memory(memory, memory.states(residual[: sure + 1])[-1])
        run = model.filter(observed - expected, doubted)
        mean = expected + run.states[:, :channels]
        return mean[-days:], np.sqrt(run.variances[-days:].clip(0))

    def _with_memory(self, memory: Memory, remembered: Array) -> StateSpace:
        own, channels = self.gain.shape
        transition = np.block(
            [
                [self.transition, self.gain @ memory.weights],
                [np.zeros((len(remembered), own)), memory.transition],
            ]
        )
        surprise = np.vstack([self.gain, memory.intake])
        return StateSpace(
            transition,
            observation=np.eye(channels, len(transition)),
            process_noise=surprise @ memory.noise @ surprise.T,
            observation_noise=np.full(channels, self.doubt**2),
            mean=np.append(np.zeros(own), remembered),
            covariance=np.zeros_like(transition),
        )


def _last_sure_day(driver: Array) -> int:
    usable = np.flatnonzero(follows_observed_days(driver)[:-_DOUBTED_DAYS])
    if len(usable) < FEWEST_DAYS:
        raise TailcastError(
            f"The history has {len(usable):,} recent days in unbroken runs, but a forecast needs "
            f"{FEWEST_DAYS:,}. Give three years or more of daily values, such as IERS C04."
        )
    return int(usable[-1])
