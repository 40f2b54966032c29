"""Two autoregressions of the record, whose expected paths over the window are inputs."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tailcast._support.types import Array
from tailcast.methods.pretrained.window import Window
from tailcast.signal.autoregression import Autoregression, burg

_BURG_ORDER = 160
_LINES_ORDER = 720
_LEADS = 24  # at which a path is read, spread over the window
_MOST_LEAD = 256  # later leads are read here
_PREWHITENING = 4  # the order of the filter that flattens the spectrum first
_BANDS = 16  # of frequency, in each of which the background is the median
_LINE = 3, 9  # multiples of the background at which a line starts to count, and counts in full
_NOTHING = Autoregression(np.empty(0), 0.0)


class Path(NamedTuple):
    """Forecasts at lead 1, and then at leads across the window."""

    weights: Array  # one row a lead, oldest value first
    errors: Array  # the standard error at each lead


def paths_of(rows: Array, warped: Array, window: Window) -> tuple[Path, Path]:
    """Return the paths of Burg's autoregression and of ``line_model``, for centred values."""
    if not warped.any():
        return _path(_NOTHING, window), _path(_NOTHING, window)
    series = np.full(rows[-1] + 1, np.nan)
    series[rows] = warped
    plain = burg(series, min(len(warped) // 5, _BURG_ORDER), criterion="aic")
    lines = line_model(np.interp(np.arange(len(series)), rows, warped))
    return _path(plain, window), _path(lines, window)


def line_model(x: Array) -> Autoregression:
    """Return a long autoregression whose spectrum is a smooth background and a few sharp lines.

    Tides and daily rhythms then carry on for many cycles, though few numbers were estimated. The
    lines are the peaks of the prewhitened periodogram. The filter is the spectrum's minimum-phase
    factor, ``exp(-Σ c[k] z^k)`` for ``k > 0`` with ``c`` the cepstrum, and the error variance is
    ``exp(c[0])`` (Kolmogorov 1941).
    """
    whitening = np.append(1, -burg(x, _PREWHITENING).coefficients)
    errors = np.convolve(x, whitening, "valid")
    size = max(1 << (2 * len(x) - 1).bit_length(), 2 * _BANDS)
    taper = np.hanning(len(errors) + 2)[1:-1] ** 0.3
    periodogram = np.abs(np.fft.rfft(errors * taper, size)) ** 2 / (taper @ taper) + 1e-14

    bands = np.sort(periodogram[:-1].reshape(_BANDS, -1))
    width = bands.shape[1]
    means = bands[:, width // 2] / np.log(2)  # of exponential variables with these medians
    middles = (np.arange(_BANDS) + 0.5) * width
    background = np.exp(np.interp(np.arange(len(periodogram)), middles, np.log(means)))
    spectrum = background + periodogram * np.interp(periodogram / background, _LINE, (0, 1))

    cepstrum = np.fft.irfft(np.log(spectrum))[: size // 2]
    variance, cepstrum[0] = np.exp(cepstrum[0]), 0
    order = min(5 * len(x) // 6, _LINES_ORDER)
    factor = np.fft.irfft(np.exp(-np.fft.rfft(cepstrum, size)))[: order + 1]
    factor *= np.minimum(np.linspace(2, 0, order + 1), 1)  # fade, so that the cut adds no ripple
    return Autoregression(-np.convolve(factor, whitening)[1:], variance)


def _path(model: Autoregression, window: Window) -> Path:
    """The forecast ``k`` steps past the first weighs lag ``j`` by ``Σ ψ[k - i] a[i + j]``."""
    last = min(window.reach, _MOST_LEAD)
    across = np.linspace(min(window.lead + 1, last), last, min(window.horizon, _LEADS))
    leads = np.append(0, across.round().astype(int) - 1)
    response = np.clip(model.impulse_response(last), -1e6, 1e6)
    responses = np.append(response, np.zeros(last))[leads[:, None] - np.arange(last)]
    coefficients = sliding_window_view(np.append(model.coefficients, np.zeros(last)), model.order)
    weights = responses @ np.ascontiguousarray(coefficients[:last, ::-1])
    return Path(weights, np.sqrt(model.variance * np.cumsum(response**2)[leads]) + 1e-9)
