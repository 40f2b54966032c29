"""What the target's own past says at each origin."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tailcast._support.jit import fast_jit, inner_jit
from tailcast._support.types import Array, Mask
from tailcast.core.question import Question
from tailcast.signal.autoregression import Autoregression, autocovariance, burg
from tailcast.signal.robust import latest, observed_sample, winsorise

MOST_ORDER = 400
MOST_LEADS = 512  # the autoregression has forgotten the present long before
_MOST_ROWS = 300_000  # the latest, that the autoregression is fitted to

LAGS = (1, 2, 3, 5)
# Half-lives in steps. Slower means would let the networks memorise the date.
MEANS = (2, 6, 18, 54)
ROUGHNESS = (2, 8, 32, 128)
ERRORS = (3, 8)  # of the autoregression: signed, then absolute
EXTREMES = (1, 3, 10, 1)  # in horizons: three fading peaks and a trough

_HALF_LIVES_SEEN = 25  # in the record, at least
_BRIEF = 3  # steps of a gap, after which what was known of the roughness starts to fade
_CALM = 0.02  # of the usual step, added before a logarithm

# Where each kind of filter starts in the state, and the count of steps since the last value.
_ROUGH, _EXTREME = len(MEANS), len(MEANS) + len(ROUGHNESS)
_ERROR = _EXTREME + len(EXTREMES)
_GAP = _ERROR + len(ERRORS)

# A row of features holds the changes, then the filters, then the last error and the path.
STATE_COLUMNS = len(LAGS) + np.arange(_EXTREME + 2)  # means, roughness, and the quicker peaks
ROUGHNESS_COLUMNS = len(LAGS) + np.arange(_ROUGH, _EXTREME)
_SURPRISE, PATH_MAXIMUM, _PATH_FIRST, _PATH_LAST, PATH_MEAN, WIDTH = range(
    len(LAGS) + _GAP, len(LAGS) + _GAP + 6
)


def rates(half_lives: Sequence[int], rows: int) -> Array:
    """Return the share of each new value in exponential means with these half-lives.

    None is slower than a short record can show, or its later values would all look like outliers.
    """
    return 1 - 0.5 ** (1 / np.minimum(half_lives, rows / _HALF_LIVES_SEEN))


@dataclass(frozen=True)
class History:
    """Changes, distances from exponential means and fading extremes, roughness, and the path
    that a long autoregression expects over the window: ``WIDTH`` numbers an origin.

    The state is one array: the filters, then the latest values, then the expected path. Gaps are
    filled with the autoregression's forecasts, bent to meet the next observed value, so lags count
    time and every observed row has features. The time before the first row is one long gap.
    """

    weights: Array  # of the autoregression, oldest value first
    response: Array  # of the path to a unit surprise
    autocorrelation: Array  # the share of a surprise that was already there, at each lag
    rates: Array
    first_lead: int
    mean: float
    farthest: float  # from the mean that a value counts, so that an outlier is soon forgotten
    usual_step: float
    usual_error: float

    @classmethod
    def of(cls, warped: Array, questions: Sequence[Question], wanders: bool) -> list[Self]:
        """Fit to the warped series; if it wanders, to its differences. Return one a question."""
        warped = latest(warped, _MOST_ROWS, longest_gap=MOST_ORDER)
        steps = np.diff(warped[~np.isnan(warped)])
        usual_step = np.abs(winsorise(steps)).mean() or 1.0
        if wanders:
            mean = 0.0
            model = _integrated(np.diff(warped))
            autocorrelation = np.ones(MOST_ORDER)
        else:
            mean = observed_sample(warped).mean()
            model = _autoregression(warped - mean)
            covariances = autocovariance(model.impulse_response(5 * MOST_ORDER), MOST_ORDER - 1)
            autocorrelation = covariances / covariances[0]
        farthest = np.inf if wanders else 2 * np.nanmax(np.abs(warped - mean))
        histories = []
        for question in questions:
            leads = min(question.reach, MOST_LEADS)
            half_lives = [*MEANS, *ROUGHNESS, *(k * question.horizon for k in EXTREMES), *ERRORS]
            own = cls(
                weights=model.coefficients[::-1].copy(),
                response=model.impulse_response(leads),
                autocorrelation=autocorrelation,
                rates=rates(half_lives, len(warped)),
                first_lead=min(question.lead + 1, leads),
                mean=mean,
                farthest=farthest,
                usual_step=usual_step,
                usual_error=max(0.8 * math.sqrt(model.variance), 1e-6 * usual_step),
            )
            histories.append(own)
        return histories

    def start(self) -> Array:
        memory = max(len(self.weights), len(self.autocorrelation), LAGS[-1]) + 1
        state = np.zeros(_GAP + 1 + memory + len(self.response))
        state[_ROUGH:_EXTREME] = self.usual_step
        state[_GAP - 1] = self.usual_error
        state[_GAP] = np.inf
        return state

    def advance(self, state: Array, warped: Array, wanted: Mask, table: Array, first: int) -> Array:
        """Fill the table's columns from ``first`` on, and return the new state."""
        line = np.concatenate([state, warped])
        _advance(
            line,
            warped,
            wanted,
            self.weights,
            self.response,
            self.autocorrelation,
            self.rates,
            self.first_lead,
            self.mean,
            self.farthest,
            self.usual_step,
            self.usual_error,
            table,
            first,
        )
        return line[: len(state)].copy()


def _autoregression(centred: Array) -> Autoregression:
    observed = int(np.count_nonzero(~np.isnan(centred)))
    if observed < 2:
        return Autoregression(np.empty(0), 1.0)
    return burg(centred, min(MOST_ORDER, observed // 20), criterion="aic")


def _integrated(steps: Array) -> Autoregression:
    """Return the autoregression of the steps, restated as one of the values."""
    if not np.isnan(steps).all():
        steps = winsorise(steps)
        steps = steps - np.nanmean(steps)
    model = _autoregression(steps)
    coefficients = -np.convolve(np.append(1, -model.coefficients), [1, -1])[1:]
    return Autoregression(coefficients, model.variance)


@fast_jit
def _advance(
    line: Array,
    warped: Array,
    wanted: Mask,
    weights: Array,
    response: Array,
    autocorrelation: Array,
    rates: Array,
    first_lead: int,
    mean: float,
    farthest: float,
    usual_step: float,
    usual_error: float,
    table: Array,
    first: int,
) -> None:
    """``line`` is the state, with room for the rows. It ends up starting with the new state.

    A surprise moves the whole path by ``response``, so each row needs just one new forecast.
    """
    filters, x = line[: _GAP + 1], line[_GAP + 1 :]
    leads = len(response)
    origin = 0
    memory = len(x) - len(warped) - leads
    for i in range(len(warped)):
        t = memory + i
        value = warped[i] - mean
        if abs(value) > farthest:
            value = math.copysign(farthest, value)
        path = x[t:]
        error = 0.0
        stale = leads  # the first lead that must be forecast anew
        if math.isnan(value):
            filters[_GAP] += 1
            if filters[_GAP] > _BRIEF:
                _measure(filters, rates, usual_step, 0.0, usual_error)
        elif filters[_GAP] == 0:
            error = value - path[0]
            for k in range(leads):
                path[k] += error * response[k]
            _follow(filters, rates, value, 0.0)
            _measure(filters, rates, abs(value - x[t - 1]), error, abs(error))
        else:
            surprise = value - path[0]
            gap = filters[_GAP]
            for k in range(1, int(min(gap + 1, len(autocorrelation)))):
                x[t - k] += surprise * autocorrelation[k] * (1 - k / (gap + 1))
            path[0] = value
            stale = 1
            filters[_GAP] = 0
            filled = int(min(gap, len(autocorrelation) - 1))
            for k in range(filled, -1, -1):
                _follow(filters, rates, x[t - k], 1.0 if k == filled and filled < gap else 0.0)
        for lead in range(stale, leads + 1):
            past = x[t + lead - len(weights) :]
            expected = 0.0
            for k in range(len(weights)):
                expected += weights[k] * past[k]
            path[lead] = expected
        if wanted[i]:
            row = table[origin, first:]
            for k in range(len(LAGS)):
                row[k] = value - x[t - LAGS[k]]
            _describe(row[len(LAGS) :], filters, value, _CALM * usual_step, _CALM * usual_error)
            window = path[first_lead : leads + 1]
            highest = -np.inf
            total = 0.0
            for k in range(len(window)):
                highest = max(highest, window[k])
                total += window[k]
            row[PATH_MAXIMUM] = highest - value
            row[PATH_MEAN] = total / len(window) - value
            row[_PATH_FIRST], row[_PATH_LAST] = window[0] - value, window[-1] - value
            row[_SURPRISE] = error
            origin += 1
    for k in range(memory + leads):
        x[k] = x[k + len(warped)]


@inner_jit
def _follow(filters: Array, rates: Array, value: float, least_rate: float) -> None:
    """Move the means and extremes towards a value. A ``least_rate`` of 1 starts them anew."""
    for k in range(_ROUGH):
        filters[k] += max(rates[k], least_rate) * (value - filters[k])
    for k in range(_EXTREME, _ERROR):
        faded = filters[k] + max(rates[k], least_rate) * (value - filters[k])
        filters[k] = max(faded, value) if k < _ERROR - 1 else min(faded, value)


@inner_jit
def _measure(filters: Array, rates: Array, step: float, error: float, miss: float) -> None:
    for k in range(_ROUGH, _EXTREME):
        filters[k] += rates[k] * (step - filters[k])
    filters[_ERROR] += rates[_ERROR] * (error - filters[_ERROR])
    filters[_ERROR + 1] += rates[_ERROR + 1] * (miss - filters[_ERROR + 1])


@inner_jit
def _describe(
    row: Array, filters: Array, value: float, least_step: float, least_error: float
) -> None:
    for k in range(_ERROR):
        row[k] = filters[k] - value
    for k in range(_ROUGH, _EXTREME):
        row[k] = math.log(np.float32(filters[k] + least_step))
    row[_ERROR] = filters[_ERROR]
    row[_ERROR + 1] = math.log(np.float32(filters[_ERROR + 1] + least_error))
