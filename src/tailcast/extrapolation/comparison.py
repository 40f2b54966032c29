"""Errors by lead, from rolling origins."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, Unpack

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from tailcast._support import checks
from tailcast._support.progress import progress
from tailcast._support.types import Array
from tailcast.core.registry import labelled
from tailcast.errors import Message, Remedy, TailcastError, collect_notices, notify
from tailcast.extrapolation.engine.fitting import LEAST_VALUES, MODELS, ExtrapolationModel, resolve
from tailcast.extrapolation.extrapolate import extend
from tailcast.series.record import Record, prepare
from tailcast.signal.sampled import ReadOptions

BASELINE = "persistence"


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """How far each method missed. ``persistence`` repeats the last value, as a random walk does.

    Attributes
    ----------
    errors
        For each method, the value minus its forecast: one row an origin, one column a lead.
    coverage
        The share of the values within the interval: a row for each lead, a column for each method.
    """

    errors: dict[str, pd.DataFrame]
    coverage: pd.DataFrame

    @property
    def origins(self) -> pd.Index:
        return self.errors[BASELINE].index

    @property
    def rmse(self) -> pd.DataFrame:
        """The root mean squared error: a row for each lead, a column for each method."""
        return pd.DataFrame({name: (e**2).mean() for name, e in self.errors.items()}) ** 0.5

    @property
    def mae(self) -> pd.DataFrame:
        """The mean absolute error, laid out like ``rmse``."""
        return pd.DataFrame({name: e.abs().mean() for name, e in self.errors.items()})

    @property
    def summary(self) -> pd.DataFrame:
        """The scores over all leads, one row a method, the least ``rmse`` first."""
        columns = {
            "rmse": np.sqrt((self.rmse**2).mean()),
            "mae": self.mae.mean(),
            "coverage": self.coverage.mean(),
        }
        return pd.DataFrame(columns).sort_values("rmse", kind="stable").rename_axis("method")

    def to_dict(self) -> dict[str, Any]:
        return {"origins": list(self.origins), "summary": self.summary, "rmse": self.rmse}

    def __repr__(self) -> str:
        return f"Leads 1 to {len(self.rmse):,}, from {len(self.origins):,} origins\n{self.summary}"


def compare(
    data: Any,
    *,
    horizon: int | str,
    methods: Sequence[str | ExtrapolationModel]
    | Mapping[str, str | ExtrapolationModel]
    | None = None,
    origins: int = 20,
    coverage: float = 0.9,
    seed: int = 0,
    **reading: Unpack[ReadOptions],
) -> Comparison:
    """Extend the series from each of several past origins, and score each method by lead.

    The origins are spread over the last half of the series. At each, every method is fitted anew
    on the values up to it, and no others. ``methods`` is a list, or a dict that names each; by
    default, all that the series is long enough for.
    ``coverage`` is that of the intervals. The other arguments are those of ``tc.extrapolate``.
    """
    models = labelled(list(MODELS) if methods is None else methods, resolve, attrgetter("name"))
    if BASELINE in models:
        raise TailcastError(f'methods has the label "{BASELINE}", which is taken. Choose another.')
    seed = checks.count("seed", seed, least=0)
    coverage = checks.fraction("The coverage", coverage)
    record = prepare(data, **reading)
    values = record.grid.target
    steps = record.schema.axis.steps(horizon)
    rows = _origins(values, steps, checks.count("origins", origins))
    truth = sliding_window_view(values, steps)[rows + 1]
    errors: dict[str, Array] = {}
    inside = {}
    with progress("Extending", len(models) * len(rows)) as tick:
        for name, model in models.items():
            tables = []
            try:
                for row in rows:
                    tables.append(_table(record, row, model, steps, seed, coverage))
                    tick()
            except TailcastError as refusal:
                if methods is not None or not errors:
                    raise
                notify(refusal.message.after(f"Left out {name}. At the first origin: "))
                continue
            mean, lower, upper = np.array(tables).transpose(2, 0, 1)
            errors[name] = truth - mean
            inside[name] = np.where(np.isnan(truth), np.nan, (lower <= truth) & (truth <= upper))
    errors[BASELINE] = truth - values[rows, None]

    labels = record.times(rows).rename("origin"), pd.RangeIndex(1, steps + 1, name="lead")
    return Comparison(
        {name: pd.DataFrame(table, *labels) for name, table in errors.items()},
        pd.DataFrame({name: pd.DataFrame(hits, *labels).mean() for name, hits in inside.items()}),
    )


def _origins(values: Array, steps: int, count: int) -> Array:
    """Draw one origin from each equal share of the rows: even spacing could lock on to a period."""
    observed = np.flatnonzero(~np.isnan(values))
    rows = observed[max(len(observed) // 2, LEAST_VALUES) :]
    rows = rows[rows + steps <= observed[-1]]
    if not len(rows):
        raise TailcastError(
            f"The series is too short to compare methods {steps:,} steps ahead: of its "
            f"{len(observed):,} values, the last half must span more.",
            Remedy("Use a shorter {horizon}.", horizon=...),
        )
    rng = np.random.default_rng(0)
    return np.array([rng.choice(share) for share in np.array_split(rows, min(count, len(rows)))])


def _table(
    record: Record, row: int, model: ExtrapolationModel, steps: int, seed: int, coverage: float
) -> Array:
    with collect_notices(silent=True) as notices:
        table = extend(record, row + 1, model, steps, seed).table(coverage).to_numpy()
    if notices:
        notify(Message(notices[0]).after("At one origin or more: "))
    return table
