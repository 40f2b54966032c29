"""``tc.extrapolate`` and its result."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast._support.words import printable
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.extrapolation.engine.component import DIVERGED
from tailcast.extrapolation.engine.fitting import (
    ExtrapolationModel,
    FittedExtrapolator,
    fit,
    resolve,
)
from tailcast.extrapolation.engine.uncertainty import Bounds, sign_bounds
from tailcast.extrapolation.models.residual import TrainingSeries
from tailcast.series.record import Record, prepare

MOST_CELLS = 100_000_000  # paths × steps in one answer: 800 MB
_INTERVAL_CELLS, _LEAST_PATHS, _MOST_PATHS = 10_000_000, 200, 4000


@dataclass(frozen=True, eq=False, repr=False)
class Extrapolation:
    """The continuation of a series, from the step after its last observed value."""

    record: Record
    origin_row: int
    method: str
    fit: FittedExtrapolator
    values: Array
    bounds: Bounds
    seed: int

    @cached_property
    def index(self) -> pd.Index:
        """The future times."""
        return self.record.times(self.origin_row + 1 + np.arange(len(self.values)))

    @property
    def origin(self) -> Any:
        """The time of the last observed value."""
        return self.record.times(np.array([self.origin_row]))[0]

    @property
    def mean(self) -> pd.Series:
        """The expected value at each future time."""
        return pd.Series(self.values, self.index, name=self.record.schema.target, copy=True)

    @property
    def models(self) -> pd.DataFrame:
        """Each model that contributes: its mean ``weight`` over the leads, and a description."""
        parts = self.fit.combination.components
        table = {
            "weight": self.fit.combination.weights.mean(axis=1),
            "description": [part.describe() for part in parts],
        }
        rows = pd.DataFrame(table).assign(model=[part.name for part in parts])
        merged = rows.groupby(["model", "description"], sort=False).sum()
        return merged.reset_index("description")[list(table)]

    @property
    def harmonics(self) -> pd.DataFrame:
        """The ``period``, in steps, and the ``amplitude`` of each harmonic, strongest first."""
        fits = [part.harmonics for part in self.fit.combination.components]
        waves = max(fits, key=lambda harmonics: len(harmonics.frequencies))
        table = pd.DataFrame({"period": waves.periods, "amplitude": waves.amplitudes})
        return table.sort_values("amplitude", ascending=False, ignore_index=True)

    def interval(self, coverage: float = 0.9) -> pd.DataFrame:
        """Return the ``lower`` and ``upper`` limits that hold each value with this chance.

        They are quantiles of the paths, widened if need be to include the mean.
        """
        tail = (1 - checks.fraction("The coverage", coverage)) / 2
        ranked = self._ranked_paths
        outside = int(tail * ranked.shape[1])
        lower, upper = ranked[:, outside], ranked[:, -1 - outside]
        limits = {"lower": np.minimum(lower, self.values), "upper": np.maximum(upper, self.values)}
        return pd.DataFrame(limits, self.index)

    def simulate(self, n: int = 100, *, seed: int | None = None) -> pd.DataFrame:
        """Return ``n`` equally likely futures, one a column: the mean plus a path of errors.

        A long series replays its own held-out errors, so beyond their number paths repeat.
        """
        check_paths("n", n, len(self.values))
        paths = self._paths(n, self.seed if seed is None else checks.count("seed", seed, least=0))
        return pd.DataFrame(paths.T, self.index, copy=False)

    def table(self, coverage: float = 0.9) -> pd.DataFrame:
        """Return ``mean``, ``lower`` and ``upper`` side by side."""
        return pd.concat([self.mean.rename("mean"), self.interval(coverage)], axis=1)

    def to_dict(self, coverage: float = 0.9) -> dict[str, Any]:
        """Return the ``table`` as ``forecast``, with the models and harmonics behind it."""
        return {
            "target": self.record.schema.target,
            "method": self.method,
            "origin": self.origin,
            "coverage": coverage,
            "models": self.models,
            "harmonics": self.harmonics.to_dict("records"),
            "forecast": self.table(coverage).rename_axis("time"),
        }

    def __repr__(self) -> str:
        schema = self.record.schema
        span = f"{schema.axis.describe(len(self.values))} after {self.origin}"
        return printable(f"<Extrapolation of {schema.target} by {self.method}: {span}>")

    @cached_property
    def _ranked_paths(self) -> Array:
        count = int(np.clip(_INTERVAL_CELLS // len(self.values), _LEAST_PATHS, _MOST_PATHS))
        ranked = self._paths(count, self.seed).T.copy()
        ranked.sort(axis=1)
        return ranked

    def _paths(self, count: int, seed: int) -> Array:
        group = int(np.searchsorted(self.fit.errors.edges, self.values.mean()))
        paths = self.fit.errors.draw(group, count, np.random.default_rng(seed))
        paths += self.values
        return np.clip(paths, *self.bounds, out=paths)


def extrapolate(
    data: Any,
    *,
    horizon: int | str,
    method: str | ExtrapolationModel = "ensemble",
    target: str | None = None,
    step: int | float | str | None = None,
    time: str | None = None,
    tz: str | None = None,
    missing: Any = None,
    seed: int = 0,
) -> Extrapolation:
    """Continue a series past its last observed value, with intervals and simulated paths.

    Parameters
    ----------
    data
        Whatever ``tc.fit`` takes. Gaps are allowed.
    horizon
        How far: a count of steps, or a duration such as ``"48h"``. At most 100,000 steps.
    method
        ``"ensemble"``, ``"harmonic-ar"``, ``"arma"``, ``"collocation"``, ``"ssa"``, ``"network"``
        or ``"local-global"``; or its class from ``tc.methods``, to set options.
    target, time, tz, missing, seed
        As for ``tc.fit``.
    step
        A coarser spacing, whose bins take the mean.

    Notes
    -----
    A long series' paths replay whole paths of out-of-sample errors, with their skew and bursts. A
    short one's come from a sieve bootstrap, scaled to those errors. A run that diverges is replaced
    by a stable autoregression's, with a notice.

    A series needs 16 values; 40 for ``"network"``, and 80 for ``"local-global"``.

    Examples
    --------
    >>> wave = np.sin(2 * np.pi * np.arange(120) / 12)
    >>> extrapolate(wave, horizon=4, method="harmonic-ar").mean.round(3).abs().to_dict()
    {120: 0.0, 121: 0.5, 122: 0.866, 123: 1.0}
    """
    model, seed = resolve(method), checks.count("seed", seed, least=0)
    record = prepare(data, target=target, step=step, time=time, tz=tz, missing=missing)
    return extend(record, len(record.grid), model, record.schema.axis.steps(horizon), seed)


def extend(
    record: Record, rows: int, model: ExtrapolationModel, steps: int, seed: int
) -> Extrapolation:
    """Fit on the first ``rows`` rows of a record, and continue them."""
    observed = observed_rows(record.grid.target[:rows])
    sample = TrainingSeries.of(record.grid[observed])
    fitted = fit(model, sample, steps, seed)
    course = fitted.combination.follow(fitted.combination.start(), sample.values, 0, steps)
    values = course.forecast(np.array([len(sample.values) - 1]))[0]
    lows, highs = zip(fitted.combination.bounds, sign_bounds(sample.values), strict=True)
    bounds = max(lows), min(highs)
    values = np.clip(values, *bounds)
    _warn_if_far(sample.values, values)
    return Extrapolation(record, observed.stop - 1, model.name, fitted, values, bounds, seed)


def observed_rows(values: Array) -> slice:
    """Return the rows from the first observed value to the last."""
    rows = np.flatnonzero(~np.isnan(values))
    return slice(int(rows[0]), int(rows[-1]) + 1) if len(rows) else slice(0, 0)


def check_paths(name: str, count: object, steps: int) -> int:
    """Return a number of paths that fits in memory."""
    paths = checks.count(name, count)
    if paths * steps > MOST_CELLS:
        raise TailcastError(
            f"{paths:,} paths of {steps:,} steps are over {MOST_CELLS:,} values. "
            "Ask for fewer at a time, each lot with its own seed."
        )
    return paths


def _warn_if_far(past: Array, future: Array) -> None:
    if len(future) > len(past):
        notify(
            f"The horizon of {len(future):,} steps is longer than the series' {len(past):,}, so no "
            "error that far ahead could be measured. Treat its far end as a guess."
        )
    farthest = future[np.abs(future - np.nanmean(past)).argmax()]
    margin = DIVERGED * np.nanstd(past) + 1e-9 * abs(farthest)
    if not np.nanmin(past) - margin <= farthest <= np.nanmax(past) + margin:
        notify(
            f"The trend carries the series to {farthest:.4g}, over {DIVERGED} standard deviations "
            "beyond anything seen.",
            Remedy("Use a shorter {horizon}.", horizon=...),
            Remedy("For no trend, give the model {degree}.", degree=0),
        )
