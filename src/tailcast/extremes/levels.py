"""From a record to its return levels in one call, with each choice and its reason."""

from typing import Any

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.extremes.analysis.request import Request
from tailcast.extremes.analysis.result import Analysis
from tailcast.extremes.analysis.sensitivity import drift_of
from tailcast.extremes.data.intake import Columns, DataMatrix, table_of
from tailcast.extremes.data.observed import arranged, kind_of_record
from tailcast.extremes.data.rolling import rolled
from tailcast.extremes.data.tail import TailSide
from tailcast.extremes.declustering.blocks import checked_coverage
from tailcast.extremes.families.sample_fit import checked_method
from tailcast.extremes.floods.history import with_historic_peaks
from tailcast.extremes.inference.terms import as_list
from tailcast.series.columns.roles import choose_columns
from tailcast.series.table import as_frame, by_time

# It spans bounded and heavy tails, and leans to the heavy, as most shapes rise further out. The
# benchmark level_coverage finds a lower or narrower one unsafe, and a wider one less exact.
SHAPE_PRIOR = (0.12, 0.2)


def return_levels(
    data: Any,
    periods: Any = None,
    *,
    target: str | None = None,
    record: str | None = None,
    rolling: Any = None,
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
    shape_prior: tuple[float, float] | None = SHAPE_PRIOR,
    trend: bool = False,
    at: Any = None,
    historical: Any = None,
    low_threshold: float | None = None,
    regional_skew: float | None = None,
    regional_mse: float | None = None,
    interval: str | None = None,
    confidence: float = 0.95,
    samples: int = 1000,
    seed: int = 0,
    missing: Any = None,
) -> Analysis:
    """Pick out a record's extremes, fit them, and give return levels with intervals.

    The arguments that are not listed are those of ``block_maxima``, ``fit_gpd``,
    ``fit_log_pearson3`` and ``Fit.return_level``.

    Parameters
    ----------
    data
        A series, a table with its ``target``, or an xarray field.
    record
        What the rows are: a ``"series"``, whose absent rows are gaps; a list of ``"peaks"`` or of
        wet days, with calm between them; or yearly ``"maxima"``. By default the rows tell.
    rolling
        Take the means over a window this long first: a duration, or a count of steps.
    model
        By default ``"gpd"`` on peaks, or ``"gev"`` on yearly extremes where there are no others.
        The rest are ``"gumbel"``, ``"log-pearson3"`` and ``"gpd-poisson"``.
    shape_prior
        The mean and deviation of a normal prior on the shape; None for plain likelihood. The
        default one is left out if ``method`` or ``interval`` asks for something else.
    trend
        Let the whole distribution shift linearly in time; for ``"gpd-poisson"``, the rate.
    """
    trend = checks.flag("trend", trend)
    if at is not None and not trend and model != "gpd-poisson":
        raise TailcastError(
            f"at is {at!r}, but without a trend the levels are the same at all times.",
            Remedy("Add {trend}, or leave it out.", trend=True),
        )
    if shape_prior is SHAPE_PRIOR:
        if method != "likelihood" or interval not in (None, "posterior"):
            shape_prior = None
    elif shape_prior is not None and model in ("gumbel", "log-pearson3"):
        raise TailcastError(f"The model {model} has no shape, so it takes no shape_prior.")
    method, shape_prior = checked_method(method, shape_prior)
    side = TailSide.of(tail, above, below)
    per_year = None if per_year is None else checks.positive("per_year", per_year)
    table, unit, historic = _read(data, target, missing)
    if record is None and block is not None and not isinstance(table.times, pd.DatetimeIndex):
        record = "series"
    elif record is None and table.columns.name(0) == "peak_va":  # the USGS's yearly peaks
        record = "maxima"
    kind = kind_of_record(table, side.sign, per_year, record)
    table = arranged(table, kind)
    if rolling is not None:
        table, kind = rolled(table, rolling, kind)[0], "series"
    floods = {
        "historical": historical,
        "low_threshold": low_threshold,
        "regional_skew": regional_skew,
        "regional_mse": regional_mse,
    }
    floods = {name: value for name, value in floods.items() if value is not None}
    if len(historic) and (floods or model == "log-pearson3") and side.sign > 0:
        gauged = table.times[~np.isnan(table.values[:, 0])]
        floods["historical"] = with_historic_peaks(historical, historic, gauged)
    elif len(historic):
        notify("The historic peaks were left out. The model log-pearson3 uses them.")
    request = Request(
        table=table,
        record=kind,
        side=side,
        separation=separation,
        block=block,
        start_month=checks.count("start_month", start_month),
        coverage=checked_coverage(coverage),
        per_year=per_year,
        method=method,
        shape_prior=shape_prior,
        trend=trend,
        rolling=rolling,
        floods=floods,
    )
    fit, reason = request.fit_by_default() if model is None else (request.fit(model), "")
    if drift := drift_of(request, fit):
        notify(drift)
    options = {"at": at, "interval": interval, "confidence": confidence}
    options |= {"samples": samples, "seed": seed}
    return Analysis(
        request=request,
        unit=unit,
        fit=fit,
        levels=fit.return_level(periods, **options),
        reason=reason,
        drift=drift,
        options=options,
    )


def idf(
    rain: Any, durations: Any, periods: Any = None, *, bound: str | None = None, **options: Any
) -> pd.DataFrame:
    """Return the depth that falls within each duration (rows), for each return period (columns).

    The sums over each duration are fitted as in ``return_levels``, whose ``options`` these are. A
    longer window holds every shorter one, so where the fits cross, it takes the shorter's depth.
    ``bound``, ``"lower"`` or ``"upper"``, gives that end of each depth's interval instead.
    """
    checks.keywords(options, return_levels)
    column = "level" if bound is None else checks.one_of("bound", bound, ("lower", "upper"))
    if refused := sorted(options.keys() & {"rolling", "above", "below", "tail"}):
        raise TailcastError(
            f"Depths by duration take no {refused[0]}.",
            Remedy("Ask for return levels with {rolling} instead.", rolling=...),
        )
    durations = as_list(durations)
    if not durations:
        raise TailcastError('Give durations, such as ["1D", "2D", "5D"].')
    table = _read(rain, options.pop("target", None), options.pop("missing", None))[0]
    table.columns.need_one("Depths by duration")
    least = np.nanmin(table.values, initial=0)
    if least < 0:
        raise TailcastError(
            f"Depths cannot be negative, but {table.columns.name(0)} has {least:g}."
        )
    kind = kind_of_record(table, 1, options.get("per_year"), options.pop("record", None))
    table = arranged(table, kind)
    depths, lengths = [], []
    for duration in durations:
        means, steps = rolled(table, duration, kind)
        found = return_levels(means, periods, record="series", **options)
        depths.append(steps * found.levels[column])
        lengths.append(steps)
        periods = list(found.levels.index)
    order = np.argsort(lengths, kind="stable")
    result = pd.DataFrame(depths, pd.Index(durations, name="duration"))
    return result.iloc[order].cummax().iloc[np.argsort(order)]


def _read(data: Any, target: str | None, missing: Any) -> tuple[DataMatrix, str, pd.Series]:
    """Return the target or the field, its unit, and the historic peaks that a file keeps apart."""
    historic = pd.Series(dtype=float)
    if isinstance(data, DataMatrix):
        return data, "", historic
    if len(getattr(data, "dims", ())) > 1:
        field = data[target] if target in getattr(data, "data_vars", ()) else data
        return table_of(field, missing=missing), str(field.attrs.get("units", "")), historic
    frame = by_time(as_frame(data, target), keep=[target])
    is_usgs = target is None and "peak_va" in frame
    name = "peak_va" if is_usgs else choose_columns(frame, target, None, None)[0]
    values, times, _ = table_of(frame[[name]], missing=missing)
    unit = frame.attrs.get("units", {}).get(name) or ""
    historic = frame.get(f"{name}_historic", historic).dropna()
    return (
        DataMatrix(values, times, Columns(pd.Index([str(name)]), single=True)),
        str(unit),
        historic,
    )
