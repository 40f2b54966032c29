"""From a record to its return levels in one call, with each choice and its reason."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.words import counted, printable
from tailcast.errors import TailcastError
from tailcast.extremes.block_extremes import block_maxima, block_minima
from tailcast.extremes.exceedances import Side
from tailcast.extremes.fitted import Fit
from tailcast.extremes.gev import fit_gev, fit_gumbel
from tailcast.extremes.gpd import GpdFit, fit_gpd
from tailcast.extremes.gpd_poisson import GpdPoissonFit, fit_gpd_poisson
from tailcast.extremes.intake import table_of
from tailcast.extremes.log_pearson import fit_log_pearson3
from tailcast.extremes.observed import Clock, Observed
from tailcast.extremes.sample_fit import METHODS
from tailcast.extremes.years import years_of
from tailcast.series.columns import choose_columns
from tailcast.series.names import listed
from tailcast.series.table import as_frame, by_time

MODELS = ("gev", "gumbel", "log-pearson3", "gpd", "gpd-poisson")
_FACTS = ("location", "scale", "shape", "threshold", "rate", "years", "log_likelihood", "aic")
_YEARS_FOR_MAXIMA = 25  # a shorter record has too few yearly maxima to tell the shape
_MOST_BARE_MAXIMA = 500  # more undated values than this are hardly one a year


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
    missing: Any = None,
    **interval: Any,
) -> "Analysis":
    """Pick out a record's extremes, fit them, and give return levels with intervals.

    Values that come about once a year are taken as yearly extremes already. Of a whole series, the
    default ``model`` is ``"gev"`` on yearly extremes given 25 observed years, and otherwise, or
    given a threshold, ``"gpd"`` on peaks. The others are ``"gumbel"``, ``"log-pearson3"`` and
    ``"gpd-poisson"``. ``trend`` lets the location, or the rate of peaks, change linearly.

    The other arguments are those of ``block_maxima``, ``fit_gpd`` and ``Fit.return_level``.
    """
    series, unit = _series(data, target, missing)
    side, method = Side.of(above, below, tail), checks.one_of("method", method, METHODS)
    tail, whole = "upper" if side.sign > 0 else "lower", not _are_yearly(series, per_year, block)
    by_peaks = side.level is not None or separation is not None
    by_blocks = block is not None or start_month != 1
    model, reason = _model(model, series, whole, per_year, by_peaks, by_blocks, trend)
    if model.startswith("gpd"):
        _refuse_unused(model, block=by_blocks, trend=trend and model == "gpd")
        if not whole and not isinstance(series.index, pd.DatetimeIndex):
            raise TailcastError(
                "Peaks need dates, or the steps in a year: per_year= (--per-year), such as 365.25."
            )
        options: dict[str, Any] = {"above": above, "below": below, "tail": tail, "missing": []}
        options |= {} if separation is None else {"separation": separation}
        if model == "gpd":
            fit: Fit = fit_gpd(series, **options, per_year=per_year, method=method)
        else:
            _refuse_unused(model, method=method != "likelihood")
            rate = ["season", "season2", "trend"] if trend else None
            fit = fit_gpd_poisson(series, **options, rate=rate)
    else:
        _refuse_unused(model, threshold=side.level is not None, separation=separation is not None)
        extremes = series
        if whole:
            extremes = _blocks(series, tail, block, start_month, coverage, per_year)
        fit = _fit_blocks(extremes, model, tail, method, trend)
    levels = fit.return_level(periods, **interval)
    return Analysis(series, unit, fit, levels, reason, interval, whole, separation, per_year)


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
        kind = self.options.get("interval") or self.fit.intervals[0]
        return f"{100 * self.options.get('confidence', 0.95):g}% {kind}"

    @property
    def basis(self) -> list[str]:
        """What was fitted to what, and why, in sentences."""
        fit, upper = self.fit, self.fit.tail == "upper"
        what = f"{fit.count:,} block {'maxima' if upper else 'minima'}"
        said = [self.reason] if self.reason else []
        if isinstance(fit, GpdFit | GpdPoissonFit):
            what = (
                f"{counted(fit.count, 'peak')} {'above' if upper else 'below'} "
                f"{fit.threshold:.6g}, in {fit.years:,.1f} observed years"
            )
            said.append(f"That threshold was taken because {fit.reason}.")
            apart = f"A wait of over {fit.separation} starts a new event."
            said.append("Each exceedance is an event." if fit.separation == "0 steps" else apart)
        if "trend" in (name for _, name in fit.terms.chosen):
            at = self.options.get("at")
            when = "the record's end" if at is None else at
            said.append(f"There is a trend in the model, and the levels are those of {when}.")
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
        """Return levels as text, to two figures of the narrowest interval."""
        width = (table["upper"] - table["lower"]).min()
        decimals = 1 - int(np.floor(np.log10(width))) if 0 < width < np.inf else 3
        style = f",.{max(decimals, 0)}f" if -9 < decimals < 9 else ".4g"
        return table.map(lambda value: format(value, style if abs(value) < 1e15 else ".3g"))

    def __repr__(self) -> str:
        unit = f" ({self.unit})" if self.unit else ""
        head = f"Return levels of {self.series.name}{unit}, with {self.interval} intervals:"
        levels = self.rounded(self.levels).rename_axis("years").reset_index().to_string(index=False)
        fitted = ", ".join(f"{name} {x:.5g}" for name, x in self.fit.parameters["estimate"].items())
        return printable("\n".join([head, "", levels, "", *self.basis, f"Parameters: {fitted}."]))


def _series(data: Any, target: str | None, missing: Any) -> tuple[pd.Series, str]:
    if len(getattr(data, "dims", ())) > 1:
        raise TailcastError(
            f"The data are a field, along {listed(data.dims)}. Select one cell, or fit them all "
            "with fit_gev(block_maxima(field))."
        )
    frame = by_time(as_frame(data, target))
    name = choose_columns(frame, target, None, None)[0]
    values, times, _ = table_of(frame[[name]], missing=missing)
    unit = frame.attrs.get("units", {}).get(name) or ""
    return pd.Series(values[:, 0], times, name=str(name)), str(unit)


def _are_yearly(series: pd.Series, per_year: float | None, block: str | int | None) -> bool:
    times = series.dropna().index
    if isinstance(times, pd.DatetimeIndex):
        years = np.unique(years_of(times.dropna()))
        return len(years) < 2 or bool(np.median(np.diff(years)) > 0.6)
    if per_year is None and block is None and len(times) > _MOST_BARE_MAXIMA:
        raise TailcastError(
            f"{series.name} has {len(times):,} values and no dates, so a year's length is unknown. "
            "Give per_year= (--per-year): 365.25 for daily values, or 1 for yearly extremes."
        )
    return block is None and per_year in (None, 1)


def _model(
    model: str | None,
    series: pd.Series,
    whole: bool,
    per_year: float | None,
    by_peaks: bool,
    by_blocks: bool,
    trend: bool,
) -> tuple[str, str]:
    """Return the model, and a sentence on whatever was decided for the user."""
    reason = "" if whole else "Each value was taken as one year's extreme."
    of_peaks = "gpd-poisson" if trend else "gpd"
    if model is not None or by_peaks:
        model = checks.one_of("model", model or of_peaks, MODELS)
        return model, "" if model.startswith("gpd") else reason
    if whole and not by_blocks:
        table = table_of(series, missing=[], ordered=True)
        years = Observed.of(table.values[:, 0], Clock.of(table.times, per_year)).years
        if years < _YEARS_FOR_MAXIMA:
            return of_peaks, f"Peaks were used, since {years:.1f} years give few yearly extremes."
    return "gev", reason


def _blocks(
    series: pd.Series,
    tail: str,
    block: str | int | None,
    start_month: int,
    coverage: float,
    per_year: float | None,
) -> pd.Series:
    steps = None if per_year is None else checks.positive("per_year", per_year)
    if block is None:
        block = "year" if steps is None else max(round(steps), 1)
    pick = block_maxima if tail == "upper" else block_minima
    extremes = pick(series, block=block, start_month=start_month, coverage=coverage, missing=[])
    if steps is not None and not isinstance(block, str):
        extremes.attrs["per_year"] = steps / block
    return extremes


def _fit_blocks(extremes: pd.Series, model: str, tail: str, method: str, trend: bool) -> Fit:
    if model == "log-pearson3":
        _refuse_unused(model, trend=trend, method=method != "likelihood")
        return fit_log_pearson3(extremes, tail=tail, missing=[])
    fit = fit_gev if model == "gev" else fit_gumbel
    return fit(extremes, tail=tail, method=method, location=["trend"] * trend, missing=[])


def _refuse_unused(model: str, **given: bool) -> None:
    if unused := [name for name, is_given in given.items() if is_given]:
        raise TailcastError(
            f"The model {model} takes no {' and no '.join(unused)}. Leave that out, or choose "
            f"another model: {', '.join(MODELS)}."
        )
