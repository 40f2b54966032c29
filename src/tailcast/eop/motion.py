"""Forecasting the pole or UT1 through its driver: the excitation, or UT1's acceleration.

A driver has one row a day and one column a channel, with NaN in gaps. It is modelled as a
deterministic part, which is known for any day, plus a vector autoregression. A Kalman filter then
integrates it. The constants are our choices, unless a source is named.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from tailcast._support.types import Array, Mask
from tailcast.errors import TailcastError
from tailcast.signal.autoregression import burg
from tailcast.signal.state_space import StateSpace, propagate

LAGS = 4
_TIME_SCALES = np.array([3, 8, 20, 50, 150, 500])  # days, of the exponential means
_WARM_UP = 100  # days before the exponential sums are used
_RIDGE = 0.01  # the penalty, as a share of each predictor's own mean square
_MONTH = 30  # days, over which errors are summed for their long-run covariance
_NOISE_DAYS = 3000  # the latest days, whose errors set the uncertainty
_VOLATILITY_DAYS = 365
_TINY = 1e-18  # a variance, in mas² or ms², far below any real one
_BURG_ORDER = 50

FEWEST_DAYS = 1000
_PROVISIONAL_DAYS = 10  # the latest days, whose rapid values the IERS has yet to revise


@dataclass(frozen=True)
class Deterministic:
    """Harmonics of fixed ``periods``, with or without a line, by weighted least squares.

    A day's weight halves with each half-life of its age, so the line can be the more local.
    """

    periods: tuple[float, ...]
    half_life: float = math.inf
    line_half_life: float | None = None

    def extended(self, driver: Array, days: int) -> Array:
        """Return the deterministic part over the driver's days and ``days`` more."""
        time = np.arange(1 - len(driver), days + 1)
        angles = np.outer(time, 2 * np.pi / np.array(self.periods))
        waves = np.hstack([np.cos(angles), np.sin(angles)])
        if self.line_half_life is None:
            return waves @ _weighted_fit(waves, driver, self.half_life)
        line = np.vander(time / len(driver), 2)
        seasons = waves @ _weighted_fit(np.hstack([waves, line]), driver, self.half_life)[:-2]
        rest = driver - seasons[: len(driver)]
        return seasons + line @ _weighted_fit(line, rest, self.line_half_life)


class VectorAutoregression(NamedTuple):
    """The residual ``r[t] = weights s[t-1] + e[t]``, with ``s[t] = decay s[t-1] + intake r[t]``.

    The state ``s`` holds each channel's last values and exponential sums.
    """

    decay: Array
    intake: Array
    weights: Array
    noise: Array  # the covariance of e

    @property
    def transition(self) -> Array:
        """From one day's state to the next's, with no innovation."""
        return self.decay + self.intake @ self.weights

    def states(self, residual: Array) -> Array:
        """Return the state after each day. A gap counts as an ordinary day: a residual of 0."""
        return propagate(self.decay, np.nan_to_num(residual) @ self.intake.T)


@dataclass(frozen=True)
class MultiscaleRegression:
    """Regress each channel on the last four days, and on six exponential means, of all channels.

    That is a vector autoregression which reaches back years with ten coefficients a channel. It is
    fitted by ridge regression, with the weight ``2^(−age / half_life) / local variance`` for a day:
    otherwise the noisy measurements of earlier decades would teach it a short memory.
    """

    half_life: float

    def fit(self, residual: Array) -> VectorAutoregression:
        unfitted = _unfitted(LAGS, np.exp(-1 / _TIME_SCALES), residual.shape[1])
        rows = np.flatnonzero(follows_observed_days(residual))
        rows = rows[rows > _WARM_UP]
        past, present = unfitted.states(residual)[rows - 1], residual[rows]
        weight = 0.5 ** ((rows[-1] - rows) / self.half_life) / _local_variance(residual)[rows]
        weighted = past.T * (weight / weight.sum())
        gram, moments, ridge = weighted @ past, weighted @ present, _RIDGE
        while True:
            penalty = np.diag(ridge * (gram.diagonal() + _TINY))
            var_model = unfitted._replace(weights=np.linalg.solve(gram + penalty, moments).T)
            if np.abs(np.linalg.eigvals(var_model.transition)).max() < 1:
                break
            ridge *= 4  # shrinking ends at no weights at all, which is stable
        errors = (present - past @ var_model.weights.T)[-_NOISE_DAYS:]
        return var_model._replace(noise=_long_run_covariance(errors))


@dataclass(frozen=True)
class Burg:
    """A separate autoregression of order 50 for each channel: the order in Zotov (2009)."""

    def fit(self, residual: Array) -> VectorAutoregression:
        unfitted = _unfitted(_BURG_ORDER, np.empty(0), residual.shape[1])
        for channel, values in enumerate(residual.T):
            model, first = burg(values, _BURG_ORDER), channel * _BURG_ORDER
            unfitted.weights[channel, first : first + model.order] = model.coefficients
            unfitted.noise[channel, channel] = model.variance
        return unfitted


def follows_observed_days(driver: Array) -> Mask:
    """Return which days are observed, with the ``LAGS`` days before them."""
    return pd.Series(driver[:, 0]).rolling(LAGS + 1).count().to_numpy() > LAGS


def _unfitted(lags: int, decays: Array, channels: int) -> VectorAutoregression:
    """Return a model with this state, and no weights yet."""
    decay = np.diag(np.append(np.zeros(lags), decays))
    decay[:lags, :lags] = np.eye(lags, k=-1)
    intake = np.append(np.eye(lags)[0], np.ones(len(decays)))[:, None]
    identity = np.eye(channels)
    weights = np.zeros((channels, channels * len(decay)))
    noise = np.zeros((channels, channels))
    return VectorAutoregression(np.kron(identity, decay), np.kron(identity, intake), weights, noise)


def _long_run_covariance(errors: Array) -> Array:
    """The covariance per day of a month's errors: a forecast adds them up, and some cancel."""
    sums = sliding_window_view(errors, _MONTH, axis=0).sum(axis=-1)
    return sums.T @ sums / (len(sums) * _MONTH)


def _local_variance(residual: Array) -> Array:
    changes = pd.Series(np.sum(np.diff(residual, axis=0, prepend=np.nan) ** 2, axis=1))
    means = changes.rolling(_VOLATILITY_DAYS, center=True, min_periods=1).mean().to_numpy()
    return np.maximum(means, 0.01 * np.nanmedian(means) + _TINY)


def _weighted_fit(design: Array, driver: Array, half_life: float) -> Array:
    rows = np.flatnonzero(~np.isnan(driver[:, 0]))
    weighted = design[rows].T * 0.5 ** ((rows[-1] - rows) / half_life)
    return np.linalg.lstsq(weighted @ design[rows], weighted @ driver[rows])[0]


@dataclass(frozen=True)
class Motion:
    """A state ``s[t] = transition s[t-1] + gain d[t]``, and how to model its driver ``d``.

    The first states are the ones observed, one for each channel of the driver.

    Attributes
    ----------
    days
        How much history is used.
    observation_error
        The standard error of the last day's value. That of earlier days falls to 0 over ten days.
    """

    transition: Array
    gain: Array
    days: int
    deterministic: Deterministic
    residual: MultiscaleRegression | Burg = Burg()
    observation_error: float = 0.0

    def forecast(self, states: Array, days: int) -> tuple[Array, Array]:
        """Return the mean and the standard deviation of what is observed, for ``days`` days.

        The deterministic part of the driver is a control input. What remains of the state, with the
        autoregression's own, is the state of a Kalman filter. That starts from the last final day,
        weighs each provisional one, and then only predicts.
        """
        states, channels = states[-self.days - 1 :], self.gain.shape[1]
        # Invert the dynamics for the driver. For the pole, this is the Jeffreys-Wilson filter.
        driver = (states[1:] - states[:-1] @ self.transition.T) @ np.linalg.pinv(self.gain).T
        final = _last_final_day(driver)
        deterministic = self.deterministic.extended(driver, days)
        residual = driver - deterministic[: len(driver)]
        var_model = self.residual.fit(residual)

        control = deterministic[final + 1 :] @ self.gain.T
        expected = propagate(self.transition, control, states[final + 1])[:, :channels]
        observed = np.vstack([states[final + 2 :, :channels], np.full((days, channels), np.nan)])
        ages = np.arange(len(observed))[::-1] - days
        noise_factors = np.clip(1 - ages / _PROVISIONAL_DAYS, 0, 1) ** 2
        model = self._state_space(var_model, var_model.states(residual[: final + 1])[-1])
        run = model.filter(observed - expected, noise_factors)
        mean = expected + run.states[:, :channels]
        return mean[-days:], np.sqrt(run.variances[-days:].clip(0))

    def _state_space(self, var_model: VectorAutoregression, lagged: Array) -> StateSpace:
        own, channels = self.gain.shape
        driven = np.hstack([self.transition, self.gain @ var_model.weights])
        driving = np.hstack([np.zeros((len(lagged), own)), var_model.transition])
        transition = np.vstack([driven, driving])
        loading = np.vstack([self.gain, var_model.intake])
        return StateSpace(
            transition,
            observation=np.eye(channels, len(transition)),
            process_noise=loading @ var_model.noise @ loading.T,
            observation_noise=np.full(channels, self.observation_error**2),
            mean=np.append(np.zeros(own), lagged),
            covariance=np.zeros_like(transition),
        )


def _last_final_day(driver: Array) -> int:
    usable = np.flatnonzero(follows_observed_days(driver)[:-_PROVISIONAL_DAYS])
    if len(usable) < FEWEST_DAYS:
        raise TailcastError(
            f"The history has {len(usable):,} recent days in unbroken runs, but a forecast needs "
            f"{FEWEST_DAYS:,}. Give three years or more of daily values, such as IERS C04."
        )
    return int(usable[-1])
