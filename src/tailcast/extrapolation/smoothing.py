"""Filtering a series and filling its gaps, by least-squares collocation."""

from functools import lru_cache
from typing import Any, Unpack

import numpy as np
import pandas as pd

from tailcast._support.threads import serial_blas
from tailcast._support.types import Array
from tailcast.errors import TailcastError
from tailcast.extrapolation.engine.fitting import check_sample
from tailcast.extrapolation.models.collocation import (
    CollocationModel,
    Covariance,
    cholesky_factor,
    fit_covariance,
)
from tailcast.extrapolation.models.residual import TrainingSeries
from tailcast.series.record import prepare
from tailcast.signal.sampled import ReadOptions

_WINDOW = 256  # observed values that each estimate draws on
_ROWS_AT_ONCE = 2048


def collocate(
    data: Any,
    *,
    method: CollocationModel | None = None,
    **reading: Unpack[ReadOptions],
) -> pd.DataFrame:
    """Separate a series from its white noise, and fill its gaps, from the values on both sides.

    The estimate is ``Q_fl Q_ll⁻¹ l`` and its error variance ``Q_ff - Q_fl Q_ll⁻¹ Q_lf``, for the
    nearest ``window`` observations ``l``: by default 256. It uses later values, so never feed it
    to a backtest.

    ``method`` is a ``tc.methods.Collocation``. The other arguments are those of ``tc.extrapolate``.

    Returns
    -------
    A row for each step: the ``signal``, its standard ``error``, and ``filled``, which is the series
    with the signal in its gaps.
    """
    model = method or CollocationModel()
    if not isinstance(model, CollocationModel):
        raise TailcastError(f"method is {method!r}, but must be tc.methods.Collocation(...).")
    record = prepare(data, **reading)
    values = record.grid.target
    check_sample(values, 1)
    with serial_blas:
        residual = model.residual(TrainingSeries.of(record.grid))
        covariance = fit_covariance(residual.values)
        signal, variance = smooth(residual.values, covariance, model.window or _WINDOW)
    signal += residual.harmonics.values(0, len(values))
    columns = {
        "signal": signal,
        "error": np.sqrt(variance),
        "filled": np.where(residual.observed, values, signal),
    }
    return pd.DataFrame(columns, record.times(np.arange(len(values))))


def smooth(x: Array, covariance: Covariance, window: int) -> tuple[Array, Array]:
    """Return the signal at each row and its error variance, half a window of values at a time."""
    from scipy.linalg import solve_triangular

    observed = np.flatnonzero(~np.isnan(x))
    table = covariance.at(np.arange(len(x)))
    signal, variance = np.empty(len(x)), np.empty(len(x))

    @lru_cache(1)  # away from gaps, one block is like the last
    def solved(pattern: bytes, start: int, stop: int) -> tuple[Array, Array]:
        rows = np.frombuffer(pattern, observed.dtype)
        factor, links = (
            cholesky_factor(table, covariance.noise, rows),
            np.arange(start, stop)[:, None],
        )
        return factor, solve_triangular(factor, table[np.abs(links - rows)].T, lower=True)

    stride = max(window // 2, 1)
    edges = np.union1d(observed[stride::stride], np.arange(0, len(x), _ROWS_AT_ONCE))
    for start, stop in zip(edges, [*edges[1:], len(x)], strict=True):
        middle = np.searchsorted(observed, [start, stop]).sum() // 2
        first = max(min(middle - stride, len(observed) - window), 0)
        rows = observed[first : first + window]
        factor, links = solved((rows - rows[0]).tobytes(), start - rows[0], stop - rows[0])
        signal[start:stop] = solve_triangular(factor, x[rows], lower=True) @ links
        variance[start:stop] = table[0] - np.einsum("ij,ij->j", links, links)
    return signal, np.maximum(variance, 0)
