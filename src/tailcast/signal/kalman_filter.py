"""The Kalman filter of a user's series."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast.errors import TailcastError
from tailcast.signal.sampled import ReadOptions, check_size, sample
from tailcast.signal.state_space import FilterOutput, StateSpace

_DIFFUSE = 1e7  # the prior variance over the noise's: a choice, so large that the prior is diffuse
_LOG_RATIOS = (-20.0, 12.0)  # of the level's variance to the noise's: from a constant to no noise


@dataclass(frozen=True)
class Filtered:
    """What a Kalman filter knew at each time, from the data up to and including it.

    Attributes
    ----------
    estimate, sd
        The series without its noise, and that estimate's standard deviation; also in gaps, and
        in empty rows at the end, where they are a forecast.
    innovations
        Each one-step error over its predicted standard deviation. If the model is right they are
        independent, with variance 1.
    states
        One column per state.
    """

    observed: pd.Series
    estimate: pd.Series
    sd: pd.Series
    innovations: pd.Series
    states: pd.DataFrame
    log_likelihood: float
    model: StateSpace


def kalman(data: Any, model: StateSpace | None = None, **reading: Unpack[ReadOptions]) -> Filtered:
    """Separate a series from its noise, step by step.

    With no ``model``, it is the local level model: a random walk seen through white noise. The two
    variances are then fitted to the whole series by maximum likelihood; pass ``.model`` of that
    result to filter later data with no look ahead. There is no backward smoother.

    References
    ----------
    Durbin and Koopman (2012), Time Series Analysis by State Space Methods, chapters 2 and 4.

    Examples
    --------
    A constant of which nothing is known is estimated by the mean so far:

    >>> constant = StateSpace(1, 1, process_noise=0, observation_noise=1, mean=0, covariance=1e9)
    >>> kalman([2.0, 4.0, 9.0, 1.0], constant).estimate.round(6).tolist()
    [2.0, 3.0, 5.0, 4.0]
    """
    series = sample(data, reading, to_last_row=True)
    if np.iscomplexobj(series.values):
        raise TailcastError("The series is complex. Filter its parts with StateSpace.filter.")
    if model is None:
        model = _local_level(series.values)
    if not isinstance(model, StateSpace) or len(model.observation) != 1:
        raise TailcastError(
            "model must be a StateSpace that observes one series. For several at once, call its "
            "own filter with one column each."
        )
    check_size(len(series.values), len(model.mean), "Use fewer states, or a coarser step.")
    run = model.filter(series.values[:, None])
    errors, variances = run.innovations[:, 0], run.innovation_variances[:, 0]
    if not (np.isfinite(run.states[-1]).all() and 0 < variances.min() <= variances.max() < np.inf):
        raise TailcastError(
            "The model diverges, or allows no error at all. Check its transition and its noises."
        )
    standard = errors / np.sqrt(variances)
    columns = [series.values, run.states @ model.observation[0], run.variances[:, 0], standard]
    table = series.frame(np.array(columns), ["observed", "estimate", "variance", "innovations"])
    return Filtered(
        table["observed"].rename(series.name),
        table["estimate"],
        np.sqrt(table["variance"].clip(lower=0)).rename("sd"),
        table["innovations"],
        series.frame(run.states.T, range(len(model.mean))),
        -0.5 * float(np.nansum(np.log(2 * np.pi * variances) + standard**2)),
        model,
    )


def _local_level(values: Array) -> StateSpace:
    """Maximise the likelihood over the signal-to-noise ratio, with the scale concentrated out."""
    from scipy.optimize import minimize_scalar

    if np.nanmin(values) == np.nanmax(values):
        raise TailcastError(f"The series is always {values[0]:g}: it has no noise to filter.")
    later = np.flatnonzero(~np.isnan(values))[1:]

    def model(log_ratio: float, size: float = 1.0) -> StateSpace:
        noise = size / (1 + np.exp(log_ratio))
        return StateSpace(*np.array([1, 1, size - noise, noise, values[0], _DIFFUSE * size]))

    def fitted_size(run: FilterOutput) -> float:
        return float(np.mean(run.innovations[later] ** 2 / run.innovation_variances[later]))

    def deviance(log_ratio: float) -> float:
        run = model(log_ratio).filter(values[:, None])
        return np.log(fitted_size(run)) + np.log(run.innovation_variances[later]).mean()

    best = minimize_scalar(deviance, bounds=_LOG_RATIOS, options={"xatol": 1e-3}).x
    return model(best, fitted_size(model(best).filter(values[:, None])))
