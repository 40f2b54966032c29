"""The look-alikes behind one forecast."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast._support.words import counted, printable
from tailcast.core.forecast import Forecast
from tailcast.core.labels import followed
from tailcast.errors import Refit, TailcastError
from tailcast.methods.analogues.library import AnalogueLibrary, DeferredSearch, NearestOutcomes
from tailcast.scores.cases import episode_starts
from tailcast.series.record import Record


@dataclass(frozen=True, eq=False, repr=False)
class LookAlikes:
    """The moments that an analogue forecast drew on, nearest first and indexed by their times.

    Attributes
    ----------
    origin, target, outcome, question
        The origin that is explained, the column's name, and the outcome by name and in words.
    table
        Each look-alike's ``distance`` and ``outcome``.
    pasts, futures
        Its values, one column a step: up to 0, the matched moment, and from 1 to the window's
        end. They are moved to meet the present value wherever the forecast moved them.
    observed
        The origin's own values at the same steps; NaN where they are not known.
    episodes
        How many separate spells the look-alikes come from: the real amount of evidence.
    """

    origin: Any
    target: str
    outcome: str
    question: str
    table: pd.DataFrame
    pasts: pd.DataFrame
    futures: pd.DataFrame
    observed: pd.Series
    episodes: int

    @property
    def radius(self) -> float:
        """The distance of the farthest look-alike."""
        return float(self.table["distance"].max())

    def __repr__(self) -> str:
        found = f"{counted(len(self.table), 'look-alike')} in {counted(self.episodes, 'episode')}"
        return printable(f"{found}, for {self.question} at {self.origin}\n{self.table}")


def look_alikes(forecast: Forecast, origin: Any = None) -> LookAlikes:
    """Return the past moments behind an analogue forecast at one origin, by default the last.

    ``tc.plots.look_alikes`` draws the result.
    """
    if not isinstance(forecast, Forecast):
        raise TailcastError(
            f"look_alikes takes model.forecast(data), not a {type(forecast).__name__}."
        )
    forecast.horizons.refuse_list("look_alikes")
    part, place = forecast.part_at(origin)
    nearest = part.own
    record = forecast.record
    row = part.rows[place]
    if isinstance(nearest, DeferredSearch):
        nearest = nearest.run()
    if not isinstance(nearest, NearestOutcomes):
        raise TailcastError(
            f"{forecast.traits.name} has no look-alikes.",
            Refit("Fit with {method}.", method="analogues"),
        )
    library = nearest.library
    embedding = library.embedding
    block = slice(place, place + 1)
    exists = np.flatnonzero(nearest.found[place] >= 0)
    rows = nearest.found[place, exists]
    target = followed(record.grid.target, forecast.question)
    state = embedding.states(embedding.scaled(target), np.array([row]))
    gaps = embedding.states(embedding.scaled(library.series), rows) - state
    distances = embedding.unit * np.linalg.norm(gaps, np.inf if embedding.norm == "max" else 2, 1)
    order = np.lexsort([rows, distances])
    times = _times(library, record, target, rows[order]).rename("time")
    steps = pd.RangeIndex(-embedding.span, forecast.question.reach + 1, name="step")
    values = nearest.values(block, steps.to_numpy())[0, exists[order]]
    paths = pd.DataFrame(values, times, steps)
    outcomes = nearest.members(block).outcomes[0, exists[order]]
    return LookAlikes(
        origin=record.times(np.array([row]))[0],
        target=record.schema.target,
        outcome=forecast.question.outcome,
        question=forecast.question.describe(record.schema),
        table=pd.DataFrame({"distance": distances[order], "outcome": outcomes}, times),
        pasts=paths.loc[:, :0],
        futures=paths.loc[:, 1:],
        observed=pd.Series(target, copy=False).reindex(row + steps).set_axis(steps),
        episodes=len(episode_starts(np.sort(rows), forecast.question.horizon)),
    )


def _times(library: AnalogueLibrary, record: Record, target: Array, rows: Array) -> pd.Index:
    """Return the times of training rows; if those cannot be known, the rows' numbers."""
    training = len(library.series)
    if np.array_equal(target[:training], library.series, equal_nan=True):
        return record.times(rows)
    if np.isnan(library.days[0]):
        return pd.Index(rows)
    clock = pd.DatetimeIndex(np.rint(library.days[rows] * 86_400_000).astype("datetime64[ms]"))
    zone = getattr(record.index, "tz", None)
    return clock.tz_localize(zone, np.ones(len(rows), bool), "shift_forward")
