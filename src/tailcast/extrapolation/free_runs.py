"""Letting a local-global model run on its own output."""

from typing import Any, Unpack

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast.errors import TailcastError, notify
from tailcast.extrapolation.engine.component import DIVERGED, Component
from tailcast.extrapolation.engine.fitting import check_sample
from tailcast.extrapolation.extrapolate import check_paths, observed_rows
from tailcast.extrapolation.models.local_global import LocalGlobalMap, LocalGlobalModel
from tailcast.extrapolation.models.residual import TrainingSeries
from tailcast.series.record import prepare
from tailcast.signal.sampled import ReadOptions


def free_run(
    data: Any,
    *,
    horizon: int | str,
    runs: int = 1,
    noise: bool = True,
    method: LocalGlobalModel | None = None,
    seed: int = 0,
    **reading: Unpack[ReadOptions],
) -> pd.DataFrame:
    """Return series that a local-global model generates after the end of the data, one a column.

    Each forecast is fed back. With ``noise``, an error of one step made at a like level is added;
    analogues alone are instead drawn from the nearest eight. A long run is no forecast: judge it
    by its distribution and its spectrum. A run that strays 10 standard deviations is made again
    by the analogues alone, with a notice.

    ``method`` is a ``tc.methods.LocalGlobal``. The other arguments are those of ``tc.extrapolate``.
    """
    model, seed = method or LocalGlobalModel(), checks.count("seed", seed, least=0)
    if not isinstance(model, LocalGlobalModel):
        raise TailcastError(
            f"method is {method!r}, but free runs take tc.methods.LocalGlobal(...). "
            "For other models, use tc.extrapolate(...).simulate(n)."
        )
    record = prepare(data, **reading)
    rows, steps = observed_rows(record.grid.target), record.schema.axis.steps(horizon)
    sample = TrainingSeries.of(record.grid[rows])
    check_sample(sample.values, steps)
    origins = np.full(check_paths("runs", runs, steps), len(sample.values) - 1)
    rng = np.random.default_rng(seed) if noise else None

    fitted = Component.fit(model, sample, steps, seed)
    dynamics = fitted.dynamics
    assert isinstance(dynamics, LocalGlobalMap)
    track = fitted.follow(fitted.start(), sample.values, 0, steps)
    windows = track.windows(origins, dynamics)
    with np.errstate(over="ignore", invalid="ignore"):
        paths = dynamics.run(windows, steps, rng)
    if (wild := track.diverged(windows, paths)).any():
        notify(
            f"{wild.sum():,} of {runs:,} runs diverged beyond {DIVERGED} standard deviations, and "
            "were made again by the analogues alone."
        )
        paths[wild] = dynamics.analogues_alone().run(windows[wild], steps, rng)
    paths += track.regular[-steps:]
    return pd.DataFrame(paths.T, record.times(rows.stop + np.arange(steps)), copy=False)
