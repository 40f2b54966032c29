"""Which tail is meant, as asked or as block extremes show. A lower one is the upper of −value."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.extremes.data.intake import Columns, table_of
from tailcast.extremes.data.scales import Periods
from tailcast.extremes.data.years import years_of
from tailcast.signal.limits import pile_of_maxima

LEAST_MAXIMA = 8


class TailSide(NamedTuple):
    """A ``sign``, 1 or -1, and a ``threshold`` as given: None, a number, or one for each column."""

    sign: int
    threshold: Any = None

    @classmethod
    def of(cls, name: str | None, above: Any = None, below: Any = None) -> "TailSide":
        """Read a user's ``tail``, ``above`` and ``below``."""
        if name is None:
            name = "upper" if below is None else "lower"
        is_upper = checks.one_of("tail", name, ("upper", "lower")) == "upper"
        if is_upper and below is None:
            return cls(1, above)
        if not is_upper and above is None:
            return cls(-1, below)
        raise TailcastError(
            "A fit has one tail, and one threshold.",
            Remedy("Give {above} for the upper, or {below} for the lower.", above=..., below=...),
        )

    @classmethod
    def shown_by(cls, data: Any, values: Array) -> "TailSide":
        """Return the lower tail for ``marked_as_minima``, unless negated; else the upper."""
        lowest = getattr(data, "lowest_minimum", None)
        if lowest is None or np.fmax.reduce(values, axis=None) == -lowest:
            return cls(1)
        if np.fmin.reduce(values, axis=None) == lowest:
            return cls(-1)
        raise TailcastError(
            "These values were block minima, but have been changed or joined since.",
            Remedy("If low values are still the extreme ones, say {tail}.", tail="lower"),
            Remedy("If they were negated, say {tail}.", tail="upper"),
        )

    @property
    def name(self) -> str:
        return "upper" if self.sign > 0 else "lower"

    @property
    def beyond(self) -> str:
        """The word for passing a level, and the argument that gives the threshold."""
        return "above" if self.sign > 0 else "below"

    def for_column(self, columns: Columns, column: int) -> float | None:
        """Return one column's threshold."""
        level = self.threshold
        if hasattr(level, "dims") and columns.grid is not None and level.ndim:
            on_grid = level.broadcast_like(columns.grid).transpose(*columns.grid.dims)
            return float(on_grid.to_numpy().flat[column])
        if hasattr(level, "get") and not columns.single:
            level = level.get(columns.labels[column], f"lacking for {columns.name(column)}")
            if level != level:  # an empty column's NaN
                return level
        return None if level is None else checks.number(self.beyond, level)


def marked_as_minima(minima: Any) -> Any:
    """Return block minima that say what they are, so that no fit takes their upper tail unasked.

    pandas keeps their class through joins and sums. The lowest value shows if they were negated.
    """
    lowest = float(np.nanmin(minima))
    if hasattr(minima, "dims"):
        return minima.assign_attrs(lowest_minimum=lowest)
    marked = (MinimaSeries if minima.ndim == 1 else MinimaFrame)(minima).__finalize__(minima)
    marked.lowest_minimum = lowest
    return marked


class MinimaSeries(pd.Series):  # type: ignore[misc]
    _metadata: ClassVar = ["_name", "lowest_minimum"]
    lowest_minimum = np.nan  # unknown, as after a join
    _constructor = property(lambda _: MinimaSeries)
    _constructor_expanddim = property(lambda _: MinimaFrame)


class MinimaFrame(pd.DataFrame):  # type: ignore[misc]
    _metadata: ClassVar = ["lowest_minimum"]
    lowest_minimum = np.nan
    _constructor = property(lambda _: MinimaFrame)
    _constructor_sliced = property(lambda _: MinimaSeries)


@dataclass(frozen=True)
class Maxima:
    """Values of shape (columns, blocks)."""

    values: Array
    times: pd.Index
    columns: Columns
    sign: int
    per_year: float

    @classmethod
    def of(cls, data: Any, tail: str | None, per_year: float | None, missing: Any) -> Self:
        values, times, columns = table_of(data, missing=missing)
        sign = (TailSide.shown_by(data, values) if tail is None else TailSide.of(tail)).sign
        if per_year is None:
            per_year = getattr(data, "attrs", {}).get("per_year")  # as block_maxima counted them
        if per_year is None:
            per_year = _per_year_of(times[~np.isnan(values).all(axis=1)])
        return cls(values.T, times, columns, sign, checks.positive("per_year", per_year))

    @property
    def periods(self) -> Periods:
        return Periods(np.full(len(self.values), self.per_year), of_peaks=False)

    @property
    def counts(self) -> Array:
        return np.count_nonzero(~np.isnan(self.values), axis=1)

    def usable(self, least: int) -> Array:
        """Return the values, less the columns that are too short or constant."""
        low, high = np.fmin.reduce(self.values, axis=1), np.fmax.reduce(self.values, axis=1)
        varied = high - low > 1e-13 * np.abs(high)
        return np.where((varied & (self.counts >= least))[:, None], self.values, np.nan)

    @cached_property
    def at_limit(self) -> Array:
        """How many of each column's values pile up on its most extreme one; 0 if few do.

        They are a limit, such as a dry bed or the top of a gauge, which no smooth tail describes.
        """
        return pile_of_maxima(self.sign * self.values)

    def labelled(self) -> Any:
        if len(self.values) == 1:
            return pd.Series(self.values[0], self.times, name=self.columns.labels[0]).dropna()
        return self.columns.spread(self.values.T, self.times.set_names(self.times.name or "time"))


def _per_year_of(times: pd.Index) -> float:
    """Return the blocks in a well-observed year, from their dates; 1 if they have none."""
    times = times.dropna()
    if not isinstance(times, pd.DatetimeIndex) or len(times) < LEAST_MAXIMA:
        return 1
    rate = (len(times) - 1) / (np.ptp(years_of(times)) or np.inf)
    if rate < 1.6:  # water years put two maxima in some calendar years
        return 1
    in_full_years = np.quantile(times.year.value_counts(), 0.7, method="higher")
    per_year = max(round(rate), int(in_full_years))
    whole = " If this is a whole series, take block_maxima first." if per_year > 53 else ""
    notify(
        f"These values come {per_year:,} to a year, so each was taken as the extreme of that part "
        f"of a year.{whole}",
        Remedy("{per_year} sets another length.", per_year=...),
    )
    return per_year
