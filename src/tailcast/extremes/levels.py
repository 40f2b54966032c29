"""From a record to its return levels in one call, with each choice and its reason."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.words import counted, decimals, printable, with_unit
from tailcast.errors import TailcastError, notify
from tailcast.extremes.data.intake import table_of
from tailcast.extremes.data.observed import Observed, Timeline
from tailcast.extremes.data.years import years_of
from tailcast.extremes.families.fit import Fit
from tailcast.extremes.families.gev import fit_gev, fit_gumbel
from tailcast.extremes.families.gpd import PeaksFit, fit_gpd
from tailcast.extremes.families.gpd_poisson import fit_gpd_poisson
from tailcast.extremes.families.log_pearson import fit_log_pearson3
from tailcast.extremes.families.sample_fit import METHODS
from tailcast.extremes.picking.blocks import block_maxima, block_minima, checked_coverage
from tailcast.extremes.picking.exceedances import GIVEN, Side
from tailcast.series.columns.names import listed
from tailcast.series.columns.roles import choose_columns
from tailcast.series.table import as_frame, by_time

MODELS = ("gev", "gumbel", "log-pearson3", "gpd", "gpd-poisson")
_YEARS_FOR_MAXIMA = 25  # a shorter record has too few yearly maxima to tell the shape
_MOST_BARE_MAXIMA = 500  # more undated values than this are hardly one a year
_PARAMETERS = ("location", "scale", "shape", "threshold", "rate", "dry_share")
_FACTS = (*_PARAMETERS, "years", "log_likelihood", "aic")
_CLEAR_DRIFT = 2.8  # standard errors: a steady record reaches it one time in 200
_YEARS_FOR_DRIFT = 4  # in fewer, the seasons alone bunch the peaks


def return_levels(
    data: Any,
    periods: Any = None,
    *,
    target: str | None = None,
    model: str | None = None,
    above: float | None = None,
    below: float | None = None,
    tail: str | None = None,
    separation: Any = None,
    block: str | int | None = None,
    start_month: int = 1,
    coverage: float = 0.8,
    per_year: float | None = None,
    method: str = "likelihood",
    trend: bool = False,
    at: Any = None,
    interval: str | None = None,
    confidence: float = 0.95,
    samples: int = 1000,
    seed: int = 0,
    missing: Any = None,
) -> "Analysis":
    """Pick out a record's extremes, fit them, and give return levels with intervals.

    Values that come about once a year are taken as yearly extremes already. Of a whole series, the
    default ``model`` is ``"gev"`` on yearly extremes given 25 observed years, and otherwise, or
    given a threshold, ``"gpd"`` on peaks. The others are ``"gumbel"``, ``"log-pearson3"`` and
    ``"gpd-poisson"``. ``trend`` lets the location, or the rate of peaks, change linearly.

    The other arguments are those of ``block_maxima``, ``fit_gpd`` and ``Fit.return_level``.
    """
    if not isinstance(trend, bool | np.bool_):
        raise TailcastError(f"trend is {trend!r}, but must be True or False.")
    series, unit = _series(data, target, missing)
    request = _Request(
        series=series,
        side=Side.of(above, below, tail),
        separation=separation,
        block=block,
        start_month=checks.count("start_month", start_month),
        coverage=checked_coverage(coverage),
        per_year=None if per_year is None else checks.positive("per_year", per_year),
        method=checks.one_of("method", method, METHODS),
        trend=bool(trend),
    )
    model, reason = request.default_model() if model is None else (model, "")
    if checks.one_of("model", model, MODELS).startswith("gpd"):
        fit: Fit = request.fit_peaks(model)
    else:
        fit = request.fit_blocks(model)
        reason = "" if request.whole else "Each value was taken as one year's extreme."
    if at is not None and not trend and model != "gpd-poisson":
        raise TailcastError(
            f"at is {at!r}, but without a trend the levels are the same at all times. Add "
            "trend=True (--trend), or leave it out."
        )
    options = {"at": at, "interval": interval, "confidence": confidence}
    options |= {"samples": samples, "seed": seed}
    levels = fit.return_level(periods, **options)
    return Analysis(
        series=series,
        unit=unit,
        fit=fit,
        levels=levels,
        reason=reason,
        options=options,
        whole=request.whole,
        separation=separation,
        per_year=per_year,
    )


@dataclass(frozen=True)
class _Request:
    """A series, and what was asked about picking out and fitting its extremes."""

    series: pd.Series
    side: Side
    separation: Any
    block: str | int | None
    start_month: int
    coverage: float
    per_year: float | None
    method: str
    trend: bool

    @cached_property
    def whole(self) -> bool:
        """Whether the series is more than one extreme a year."""
        times = self.series.dropna().index
        if isinstance(times, pd.DatetimeIndex):
            years = np.unique(years_of(times.dropna()))
            return len(years) > 1 and bool(np.median(np.diff(years)) <= 0.6)
        if self.per_year is None and self.block is None and len(times) > _MOST_BARE_MAXIMA:
            raise TailcastError(
                f"{self.series.name} has {len(times):,} values and no dates, so a year's length "
                "is unknown. Give per_year= (--per-year): 365.25 for daily values, or 1 for "
                "yearly extremes."
            )
        return self.block is not None or self.per_year not in (None, 1)

    @property
    def by_blocks(self) -> bool:
        return self.block is not None or self.start_month != 1

    def default_model(self) -> tuple[str, str]:
        """Return the model, and the reason if the record's length decided it."""
        of_peaks = "gpd-poisson" if self.trend else "gpd"
        if self.side.level is not None or self.separation is not None:
            return of_peaks, ""
        if self.by_blocks or not self.whole:
            return "gev", ""
        table = table_of(self.series, missing=[], ordered=True)
        years = Observed.of(table.values[:, 0], Timeline.of(table.times, self.per_year)).years
        if years < self.coverage:
            raise TailcastError(
                f"{self.series.name} was observed for {years:.2g} of a year, which leaves whole "
                "seasons unseen. Give a longer record; or name a threshold, above= (--above), to "
                "take the rest of the year as alike."
            )
        if years < _YEARS_FOR_MAXIMA:
            return of_peaks, f"Peaks were used, since {years:.1f} years give few yearly extremes."
        return "gev", ""

    def fit_peaks(self, model: str) -> PeaksFit:
        _refuse_unused(model, block=self.by_blocks)
        if not self.whole and not isinstance(self.series.index, pd.DatetimeIndex):
            raise TailcastError(
                "Peaks need dates, or the steps in a year: per_year= (--per-year), such as 365.25."
            )
        threshold = "above" if self.side.sign > 0 else "below"
        options = {threshold: self.side.level, "tail": self.side.tail, "missing": []}
        options |= {} if self.separation is None else {"separation": self.separation}
        fit: PeaksFit
        if model == "gpd":
            _refuse_unused(model, trend=self.trend)
            fit = fit_gpd(self.series, **options, per_year=self.per_year, method=self.method)
        else:
            _refuse_unused(model, method=self.method != "likelihood")
            rate = ["season", "season2", "trend"] if self.trend else None
            fit = fit_gpd_poisson(self.series, **options, rate=rate)
        if fit.years < self.coverage:
            notify(f"Only {fit.years:.2g} of a year was observed: the rest is taken to be alike.")
        return fit

    def fit_blocks(self, model: str) -> Fit:
        given = self.side.level is not None
        _refuse_unused(model, threshold=given, separation=self.separation is not None)
        extremes = self._block_extremes() if self.whole else self.series
        options: dict[str, Any] = {"tail": self.side.tail, "missing": []}
        if model == "log-pearson3":
            _refuse_unused(model, trend=self.trend, method=self.method != "likelihood")
            return fit_log_pearson3(extremes, **options)
        fit = fit_gev if model == "gev" else fit_gumbel
        return fit(
            extremes, **options, method=self.method, location="trend" if self.trend else None
        )

    def _block_extremes(self) -> pd.Series:
        block = self.block
        if block is None:
            block = "year" if self.per_year is None else max(round(self.per_year), 1)
        pick = block_maxima if self.side.sign > 0 else block_minima
        options: dict[str, Any] = {"start_month": self.start_month, "coverage": self.coverage}
        extremes = pick(self.series, block=block, **options, missing=[])
        if self.per_year is not None and not isinstance(block, str):
            extremes.attrs["per_year"] = self.per_year / block
        return extremes


def _series(data: Any, target: str | None, missing: Any) -> tuple[pd.Series, str]:
    """Return the target by its times, and its unit."""
    if len(getattr(data, "dims", ())) > 1:
        raise TailcastError(
            f"The data are a field, along {listed(data.dims)}. Select one cell, or fit them all "
            "with fit_gev(block_maxima(field))."
        )
    frame = by_time(as_frame(data, target), keep=[target])
    name = choose_columns(frame, target, None, None)[0]
    values, times, _ = table_of(frame[[name]], missing=missing)
    unit = frame.attrs.get("units", {}).get(name) or ""
    return pd.Series(values[:, 0], times, name=str(name)), str(unit)


def _refuse_unused(model: str, **given: bool) -> None:
    if unused := [name for name, is_given in given.items() if is_given]:
        raise TailcastError(
            f"The model {model} takes no {' and no '.join(unused)}. Leave that out, or choose "
            f"another model: {', '.join(MODELS)}."
        )


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """A ``series`` in its ``unit``, its ``fit``, the ``levels``, and the model's ``reason``."""

    series: pd.Series
    unit: str
    fit: Fit
    levels: pd.DataFrame
    reason: str
    options: dict[str, Any]  # of the intervals
    whole: bool  # the series is more than its extremes
    separation: Any
    per_year: float | None

    @property
    def interval(self) -> str:
        """The intervals in words, such as "95% profile"."""
        kind = self.options["interval"] or self.fit.intervals[0]
        return f"{100 * self.options['confidence']:g}% {kind}"

    @property
    def basis(self) -> list[str]:
        """What was fitted to what, and why, in sentences."""
        fit, upper = self.fit, self.fit.tail == "upper"
        what = f"{fit.count:,} block {'maxima' if upper else 'minima'}"
        said = [self.reason] if self.reason else []
        if isinstance(fit, PeaksFit):
            what = (
                f"{counted(fit.count, 'peak')} {'above' if upper else 'below'} "
                f"{fit.threshold:.6g}, in {fit.years:,.1f} observed years"
            )
            if fit.reason != GIVEN:
                said.append(f"That threshold was taken because {fit.reason}.")
            apart = f"A wait of over {fit.separation} starts a new event."
            said.append("Each exceedance is an event." if fit.separation == "0 steps" else apart)
        if dry := getattr(fit, "dry_share", 0):
            said.append(f"{dry:.0%} of them are 0, and the parameters are those of the others.")
        if "trend" in (name for _, name in fit.terms.chosen):
            at = self.options["at"]
            when = "the record's end" if at is None else at
            said.append(f"There is a trend in the model, and the levels are those of {when}.")
        elif abs(drift := self._drift()) > _CLEAR_DRIFT:
            said.append(
                f"The extremes clearly {'grow' if drift > 0 else 'ease'} with time, which these "
                "levels ignore: compare trend=True (--trend)."
            )
        return [f"{fit.family} fit by {fit.method} to {what}.", *said]

    def to_dict(self) -> dict[str, Any]:
        fit = self.fit
        facts = {"target": self.series.name, "unit": self.unit, "model": fit.family}
        facts |= {name: getattr(fit, name) for name in ("method", "tail", "count")}
        facts |= {name: getattr(fit, name) for name in _FACTS if hasattr(fit, name)}
        shown = {"parameters": fit.parameters, "interval": self.interval, "basis": self.basis}
        return facts | shown | {"return_levels": self.levels}

    @staticmethod
    def rounded(table: pd.DataFrame) -> pd.DataFrame:
        """Return levels as text, to two figures of the shortest reach of an interval."""
        reaches = np.abs(table[["lower", "upper"]].to_numpy() - table[["level"]].to_numpy())
        width = 2 * reaches.min(initial=np.inf, where=reaches > 0)
        places = decimals(width, 2) if 0 < width < np.inf else 3
        style = f",.{max(places, 0)}f" if -9 < places < 9 else ".4g"
        return table.map(lambda value: format(value, style if abs(value) < 1e15 else ".3g"))

    def __repr__(self) -> str:
        name = with_unit(self.series.name, self.unit)
        head = f"Return levels of {name}, with {self.interval} intervals:"
        levels = self.rounded(self.levels).rename_axis("years").reset_index().to_string(index=False)
        fitted = ", ".join(f"{name} {x:.5g}" for name, x in self.fit.parameters["estimate"].items())
        return printable("\n".join([head, "", levels, "", *self.basis, f"Parameters: {fitted}."]))

    def _drift(self) -> float:
        """Return, in standard errors, how far the extremes grow with time.

        For maxima that is Spearman's test; for peaks, Laplace's of their place in the record.
        """
        extremes = self.fit.extremes
        times = years_of(extremes.index)
        if not isinstance(self.fit, PeaksFit):
            ranks = pd.DataFrame({"time": times, "size": self.fit.units.sign * extremes.to_numpy()})
            return float(ranks.rank().corr().iloc[0, 1] * np.sqrt(len(ranks) - 1))
        if self.fit.years < _YEARS_FOR_DRIFT:
            return 0.0
        observed = np.sort(years_of(self.series.dropna().index))
        places = np.searchsorted(observed, times) / len(observed)
        return float((places.mean() - 0.5) * np.sqrt(12 * len(places)))
