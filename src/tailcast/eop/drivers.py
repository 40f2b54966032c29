"""Models of what drives the Earth's orientation: the pole's excitation, and UT1's acceleration.

A driver is one row a day and one column a channel, with NaN in gaps. It is modelled as a regular
part, which is known for any day, and a residual that is predicted from a memory of its own past.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from tailcast._support.types import Array, Mask
from tailcast.signal.autoregression import burg
from tailcast.signal.state_space import propagate

LAGS = 4
_TIME_SCALES = np.array([3, 8, 20, 50, 150, 500])  # days, of the exponential means
_WARM_UP = 100  # days before the memory is trusted
_RIDGE = 0.01
_MONTH = 30
_NOISE_DAYS = 3000  # the latest days, whose errors set the uncertainty
_ROUGHNESS_DAYS = 365
_TINY = 1e-18  # a variance, in mas² or ms², far below any real one
_BURG_ORDER = 50


@dataclass(frozen=True)
class Regular:
    """Harmonics of fixed ``periods``, with or without a line, by weighted least squares.

    A day's weight halves with each half-life of its age, so the line can be the more local.
    """

    periods: tuple[float, ...]
    half_life: float = math.inf
    line_half_life: float | None = None

    def extended(self, driver: Array, days: int) -> Array:
        """Return the regular part over the driver's days and ``days`` more."""
        time = np.arange(1 - len(driver), days + 1)
        angles = np.outer(time, 2 * np.pi / np.array(self.periods))
        waves = np.hstack([np.cos(angles), np.sin(angles)])
        if self.line_half_life is None:
            return waves @ _weighted_fit(waves, driver, self.half_life)
        line = np.vander(time / len(driver), 2)
        seasons = waves @ _weighted_fit(np.hstack([waves, line]), driver, self.half_life)[:-2]
        rest = driver - seasons[: len(driver)]
        return seasons + line @ _weighted_fit(line, rest, self.line_half_life)


class Memory(NamedTuple):
    """The residual ``r[t] = weights s[t-1] + e[t]``, with ``s[t] = decay s[t-1] + intake r[t]``."""

    decay: Array
    intake: Array
    weights: Array
    noise: Array  # the covariance of e

    @property
    def transition(self) -> Array:
        """From one day's memory to the next's, with no surprise."""
        return self.decay + self.intake @ self.weights

    def states(self, residual: Array) -> Array:
        """Return the memory after each day. A gap counts as an ordinary day: a residual of 0."""
        return propagate(self.decay, np.nan_to_num(residual) @ self.intake.T)


@dataclass(frozen=True)
class ManyScales:
    """Regress each channel on the last four days, and on six exponential means, of all channels.

    That is a vector autoregression which reaches back years with ten coefficients a channel. Days
    are weighted by age, and inversely by the roughness of the year around them, so that the noisy
    measurements of earlier decades do not teach it that the Earth forgets quickly.
    """

    half_life: float

    def fit(self, residual: Array) -> Memory:
        blank = _blank(LAGS, np.exp(-1 / _TIME_SCALES), residual.shape[1])
        rows = np.flatnonzero(follows_observed_days(residual))
        rows = rows[rows > _WARM_UP]
        past, present = blank.states(residual)[rows - 1], residual[rows]
        weight = 0.5 ** ((rows[-1] - rows) / self.half_life) / _roughness(residual)[rows]
        weighted = past.T * (weight / weight.sum())
        gram, moments, ridge = weighted @ past, weighted @ present, _RIDGE
        while True:
            penalty = np.diag(ridge * (gram.diagonal() + _TINY))
            memory = blank._replace(weights=np.linalg.solve(gram + penalty, moments).T)
            if np.abs(np.linalg.eigvals(memory.transition)).max() < 1:
                break
            ridge *= 4  # shrinking ends at no weights at all, which is stable
        errors = (present - past @ memory.weights.T)[-_NOISE_DAYS:]
        return memory._replace(noise=_lasting_covariance(errors))


@dataclass(frozen=True)
class Burg:
    """A separate autoregression of order 50 for each channel."""

    def fit(self, residual: Array) -> Memory:
        blank = _blank(_BURG_ORDER, np.empty(0), residual.shape[1])
        for channel, values in enumerate(residual.T):
            model, first = burg(values, _BURG_ORDER), channel * _BURG_ORDER
            blank.weights[channel, first : first + model.order] = model.coefficients
            blank.noise[channel, channel] = model.variance
        return blank


def follows_observed_days(driver: Array) -> Mask:
    """Return which days are observed, with the ``LAGS`` days before them."""
    return pd.Series(driver[:, 0]).rolling(LAGS + 1).count().to_numpy() > LAGS


def _blank(lags: int, decays: Array, channels: int) -> Memory:
    """Return a memory of each channel's last values and exponential sums, with no weights yet."""
    decay = np.diag(np.append(np.zeros(lags), decays))
    decay[:lags, :lags] = np.eye(lags, k=-1)
    intake = np.append(np.eye(lags)[0], np.ones(len(decays)))[:, None]
    each = np.eye(channels)
    weights = np.zeros((channels, channels * len(decay)))
    return Memory(np.kron(each, decay), np.kron(each, intake), weights, 0 * each)


def _lasting_covariance(errors: Array) -> Array:
    """The covariance per day of a month's errors: a forecast adds them up, and some cancel."""
    sums = sliding_window_view(errors, _MONTH, axis=0).sum(axis=-1)
    return sums.T @ sums / (len(sums) * _MONTH)


def _roughness(residual: Array) -> Array:
    changes = pd.Series(np.sum(np.diff(residual, axis=0, prepend=np.nan) ** 2, axis=1))
    means = changes.rolling(_ROUGHNESS_DAYS, center=True, min_periods=1).mean().to_numpy()
    return np.maximum(means, 0.01 * np.nanmedian(means) + _TINY)


def _weighted_fit(design: Array, driver: Array, half_life: float) -> Array:
    rows = np.flatnonzero(~np.isnan(driver[:, 0]))
    weighted = design[rows].T * 0.5 ** ((rows[-1] - rows) / half_life)
    return np.linalg.lstsq(weighted @ design[rows], weighted @ driver[rows])[0]
