"""What a parameter may vary with: a trend, the seasons and covariates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array, Mask
from tailcast._support.words import counted
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.extremes.data.intake import table_of
from tailcast.extremes.data.years import year_of, years_of
from tailcast.series.table import UNNAMED

TREND = "trend"
SEASONS = {"season": 1, "season2": 2}  # cycles a year
_STAGES = 25  # of a life, to integrate over


class Life(NamedTuple):
    """A stretch of years, which ``at=`` takes in place of one time."""

    start: float
    end: float

    @classmethod
    def of(cls, life: Any, now: float) -> Self:
        """Read a user's ``life=``. A length runs from ``now``, which is NaN for a steady fit."""
        ends = as_list(life)
        if len(ends) == 1:
            start = float(np.nan_to_num(now))
            return cls(start, start + checks.positive("life", ends[0]))
        if len(ends) != 2 or not year_of(ends[0]) < year_of(ends[1]):
            raise TailcastError(
                f"life is {life!r}, but must be a start and a later end, such as (2030, 2080), or "
                "a number of years."
            )
        return cls(*map(year_of, ends))


@dataclass(frozen=True)
class Terms:
    """The columns of a design, each centred and scaled, and the parameter that each adds to.

    Reported slopes are per year and per unit of a covariate. Reported intercepts hold at the
    record's last time, with every covariate and harmonic at 0.
    """

    chosen: tuple[tuple[int, str], ...] = ()  # the parameter's number, and the term
    last: float = np.nan  # the record's last time, in years
    centre: Array = field(default_factory=lambda: np.empty(0))
    spread: Array = field(default_factory=lambda: np.empty(0))
    unused: tuple[str, ...] = ()  # covariates that were offered, but not chosen

    @classmethod
    def of(cls, asked: Sequence[Any], years: Array, covariates: Mapping[str, Array]) -> Self:
        """Return the terms that each parameter is given, scaled to the rows that are fitted."""
        known = [TREND, *SEASONS, *covariates]
        chosen = tuple(
            (parameter, checks.one_of("A term", str(name), known))
            for parameter, names in enumerate(asked)
            for name in dict.fromkeys(as_list(names))
        )
        if not chosen:
            return cls()
        raw = cls(chosen, float(years.max()))
        design = raw._columns(years, covariates)
        centre = design.mean(axis=0)
        spread = design.std(axis=0)
        harmonic = np.array([name in SEASONS for _, name in chosen for _ in _parts(name)])
        for parameter in set(raw.owner):
            own = raw.owner == parameter
            scaled = (design - centre)[:, own] / np.fmax(spread, 1e-7 * abs(centre) + 1e-300)[own]
            aliased = (spread[own & harmonic] < 0.02).any()  # the rows keep to one time of year
            if aliased or np.linalg.eigvalsh(scaled.T @ scaled / len(scaled))[0] < 1e-10:
                names = ", ".join(name for k, name in chosen if k == parameter)
                raise TailcastError(
                    f"The terms {names} cannot be told apart over these {len(years):,} rows: one "
                    "is constant, or follows from the others. Leave it out."
                )
        return cls(chosen, raw.last, centre, spread)

    def __bool__(self) -> bool:
        return bool(self.chosen)

    @property
    def owner(self) -> Array:
        """The parameter of each column of the design."""
        return np.array([k for k, name in self.chosen for _ in _parts(name)], np.int64)

    @property
    def seasonal(self) -> bool:
        return any(name in SEASONS for _, name in self.chosen)

    @property
    def trending(self) -> bool:
        return any(name == TREND for _, name in self.chosen)

    @property
    def covariates(self) -> list[str]:
        return list({name: 0 for _, name in self.chosen if name not in (TREND, *SEASONS)})

    def names(self, parameters: Sequence[str]) -> list[str]:
        """Return the slopes' names, such as ``location:trend``."""
        return [f"{parameters[k]}:{part}" for k, name in self.chosen for part in _parts(name)]

    def design(
        self, years: Array, covariates: Mapping[str, Array], phases: Array | None = None
    ) -> Array:
        """Return the design at these times. ``phases`` of the year may be set apart from them."""
        return (self._columns(years, covariates, phases) - self.centre) / self.spread

    def at(self, at: Any, phases: Array) -> Array:
        """Return the design at a user's ``at=``, one row for each phase of the year."""
        return self.design(*self.situation(at, phases))

    def situation(self, at: Any, phases: Array) -> tuple[Array, dict[str, Array], Array]:
        """Return the time, covariates and phase of each part of the time that ``at=`` names."""
        given = as_mapping(at)
        if lacking := [name for name in self.covariates if name not in given]:
            raise TailcastError(
                f"The levels depend on {', '.join(lacking)}.",
                Remedy("Give their values, as in {at}.", at=dict.fromkeys(self.covariates, 0)),
            )
        for name in given:
            checks.one_of("A key of at", name, ["time", *self.covariates, *self.unused])
        life = given.get("time")
        if isinstance(life, Life):
            stages = _STAGES if self.trending else 1
            times = life.start + (life.end - life.start) * (np.arange(stages) + 0.5) / stages
        else:
            times = np.array([year_of(given["time"]) if "time" in given else self.last])
        rows = len(times) * len(phases)
        held = {name: np.full(rows, checks.number(name, given[name])) for name in self.covariates}
        return np.repeat(times, len(phases)), held, np.tile(phases, len(times))

    def shift(self, row: Array) -> Array:
        """Return the matrix that moves the intercepts to where the design is ``row``."""
        matrix = np.eye(3 + len(row))
        matrix[self.owner, 3 + np.arange(len(row))] = row
        return matrix

    def reporting(self) -> Array:
        """Return the matrix that turns fitted parameters into those that are reported."""
        return self.shift(-self.centre / self.spread) / np.r_[1, 1, 1, self.spread][:, None]

    def _columns(
        self, years: Array, covariates: Mapping[str, Array], phases: Array | None = None
    ) -> Array:
        columns = [np.empty((len(years), 0))]
        for _, name in self.chosen:
            if name in SEASONS:
                angle = 2 * np.pi * SEASONS[name] * (years if phases is None else phases)
                columns += [np.cos(angle), np.sin(angle)]
            else:
                columns.append(years - self.last if name == TREND else covariates[name])
        return np.column_stack(columns)


def as_mapping(at: Any) -> dict[str, Any]:
    """Return a user's ``at=`` as a mapping, of ``"time"`` and of covariates."""
    if hasattr(at, "items"):
        return dict(at.items())
    return {} if at is None else {"time": at}


def as_list(names: Any) -> list[Any]:
    """Return none, one name or several as a list."""
    if names is None:
        return []
    return list(names) if np.iterable(names) and not isinstance(names, str) else [names]


def _parts(name: str) -> list[str]:
    return [f"{name}_cos", f"{name}_sin"] if name in SEASONS else [name]


def aligned(covariates: Any, own: pd.Index) -> dict[str, Array]:
    """Return each covariate's value at each of these times; NaN where it has none."""
    if covariates is None:
        return {}
    values, times, columns = table_of(
        covariates, missing=[], find_time=not _same_rows(covariates, own)
    )
    names = [UNNAMED if name is None else str(name) for name in columns.labels]
    rows = _rows(times, own)
    return dict(zip(names, np.where(rows[:, None] < 0, np.nan, values[rows]).T, strict=True))


def warn_of_lacking(observed: Mask, complete: Mask, noun: str) -> None:
    """Count the observed rows that lack a time or a covariate; refuse if most do."""
    lost, seen = int((observed & ~complete).sum()), int(observed.sum())
    if lost > 0.9 * seen:
        raise TailcastError(
            f"{lost:,} of {counted(seen, noun)} have no time or lack a covariate. Index both by "
            "date or by year, and check that they overlap."
        )
    if lost:
        notify(f"Left out {counted(lost, noun)} with no time or with a covariate missing.")


def _same_rows(covariates: Any, own: pd.Index) -> bool:
    return isinstance(covariates, pd.DataFrame) and covariates.index.equals(own)


def _rows(times: pd.Index, own: pd.Index) -> Array:
    """Match by row; by the latest time not after; by the same label; or by calendar year."""
    dated, own_dated = isinstance(times, pd.DatetimeIndex), isinstance(own, pd.DatetimeIndex)
    unlabelled = any(index.equals(pd.RangeIndex(len(index))) for index in (own, times))
    if own.equals(times) or (unlabelled and len(own) == len(times)):
        return np.arange(len(own))
    if times.is_unique and dated and own_dated and len(times) > 1:
        if (times.tz is None) != (own.tz is None):
            times, own = times.tz_localize(None), own.tz_localize(None)
        order, wanted = times.argsort(), years_of(own)
        known = years_of(times)[order]
        rows = np.searchsorted(known, wanted + 1e-11, "right") - 1
        fresh = (rows >= 0) & (wanted - known[rows] <= 1.1 * np.nanmedian(np.diff(known)))
        return np.where(fresh, order[rows], -1)
    if times.is_unique and not dated and not unlabelled:
        return times.get_indexer(own.year if own_dated else own)
    raise TailcastError(
        f"The covariates' {counted(len(times), 'row')}, first {times[0]}, cannot be matched to the "
        f"data's {len(own):,}, first {own[0]}. Give one row for each, with the same index."
    )
