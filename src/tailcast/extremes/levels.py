"""From a record to its return levels in one call, with each choice and its reason.

By default, runs declustering leaves about 8 peaks a year, and at least 60, over a threshold ``u``
(``declustering/``). With their rate λ and a generalised Pareto law, the T-year level is

    x = u + σ ((λ T)^ξ - 1) / ξ.

The posterior has a normal prior on ξ, and is averaged over three thresholds
(``inference/averaging.py``). The level is its median, and the interval its central 95%.
"""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.words import counted
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.extremes.analysis.groups import Grouping, Groups
from tailcast.extremes.analysis.request import Request
from tailcast.extremes.analysis.result import Analysis
from tailcast.extremes.analysis.sensitivity import drift_of, outliers_of
from tailcast.extremes.data.intake import Columns, DataMatrix, table_of
from tailcast.extremes.data.observed import arranged, kind_of_record
from tailcast.extremes.data.rolling import rolled
from tailcast.extremes.data.tail import TailSide
from tailcast.extremes.declustering.blocks import checked_coverage
from tailcast.extremes.families.fit import Fit
from tailcast.extremes.families.sample_fit import checked_method
from tailcast.extremes.floods.history import screened, with_historic_peaks
from tailcast.extremes.inference.posterior import SHAPE_PRIOR, checked_prior
from tailcast.extremes.inference.terms import as_list
from tailcast.series.columns.names import match_column
from tailcast.series.columns.roles import choose_columns
from tailcast.series.table import as_frame, by_time


def return_levels(
    data: Any,
    periods: Any = None,
    *,
    target: str | None = None,
    by: str | None = None,
    sectors: int | None = None,
    ceiling: float | None = None,
    floor: float | None = None,
    record: str | None = None,
    rolling: Any = None,
    model: str | None = None,
    above: float | None = None,
    below: float | None = None,
    tail: str | None = None,
    separation: Any = None,
    block: str | int | None = None,
    start_month: int = 1,
    coverage: float | None = None,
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
    by, sectors
        Also give the levels of each ``"month"``; of so many ``sectors`` of a column of directions
        in degrees, the first centred on north; or of each kind in a column of labels. With kinds,
        the group ``"all"`` adds up their rates. Groups take only the default fit of peaks.
    ceiling, floor
        A bound that the values cannot pass, and at which levels are held. A peak on it counts as
        at least so extreme. A record that was never negative has the floor 0, unless given another.
    record
        What the rows are: a ``"series"``, whose absent rows are gaps; a list of ``"peaks"`` or of
        wet days, with calm between them; or yearly ``"maxima"``. By default the rows tell.
    rolling
        Take the means over a window this long first: a duration, or a count of steps.
    coverage
        The share that must be observed: by default 0.8 of a block, and 0.9 of a window.
    model
        By default ``"gpd"`` on peaks. It is ``"gev"`` on yearly extremes if the rows are those, or
        a long record's spells last long; and ``"log-pearson3"`` for low flows. The rest are
        ``"gumbel"`` and ``"gpd-poisson"``.
    shape_prior
        The mean and deviation of a normal prior on the shape; None for plain likelihood. The
        default one is left out if ``method`` or ``interval`` asks for something else. With a prior
        and no named threshold, the posterior of peaks is averaged over three thresholds. At the
        two higher ones the prior is drawn a little towards 0.
    trend
        Let the whole distribution shift linearly in time; for ``"gpd-poisson"``, the rate.

    Notes
    -----
    The default GPD takes about 8 peaks a year. Yearly extremes of which many are 0 take the GPD on
    the wetter half. Rates are per observed year, and an absent row among yearly maxima is an
    unobserved year. For months and sectors, the group ``"all"`` is the plain fit.

    A record under 0.8 of a year is refused, unless a threshold is named. One that keeps to a season
    for three years or more counts each season as a year, and its levels are of that season.

    With ``"log-pearson3"``, a USGS file's historic peaks are listed floods. Unless ``historical``
    gives a period, the ungauged years since the first of them are taken to have stayed under the
    least of them. Other models leave those peaks out.
    """
    trend = checks.flag("trend", trend)
    if at is not None and not trend and model != "gpd-poisson":
        raise TailcastError(
            f"at is {at!r}, but without a trend the levels are the same at all times.",
            Remedy("Add {trend}, or leave it out.", trend=True),
        )
    if checked_prior(shape_prior) == SHAPE_PRIOR:
        if method != "likelihood" or interval not in (None, "posterior"):
            shape_prior = None
    elif shape_prior is not None and model in ("gumbel", "log-pearson3"):
        raise TailcastError(f"The model {model} has no shape, so it takes no shape_prior.")
    method, shape_prior = checked_method(method, shape_prior)
    per_year = None if per_year is None else checks.positive("per_year", per_year)
    coverage = None if coverage is None else checked_coverage(coverage)
    table, unit, historic, bounded, labels = _read(data, target, missing, by)
    side = TailSide.of(tail, above, below)
    if tail is None and side.threshold is None:
        side = TailSide.shown_by(data, table.values)
    if record is None and block is not None and not isinstance(table.times, pd.DatetimeIndex):
        record = "series"
    elif record is None and table.columns.name(0) == "peak_va":  # the USGS's yearly peaks
        record = "maxima"
    kind = kind_of_record(table, side.sign, per_year, record)
    if kind != "series":
        table = _with_dropped_peaks(table, getattr(data, "attrs", {}), side.sign)
    table = arranged(table, kind)
    bounds = _bounds(table, side, floor, ceiling)
    if rolling is not None:
        table, kind = rolled(table, rolling, kind, coverage)[0], "series"
    floods = {
        "historical": historical,
        "low_threshold": low_threshold,
        "regional_skew": regional_skew,
        "regional_mse": regional_mse,
    }
    floods = {name: value for name, value in floods.items() if value is not None}
    if (floods or model == "log-pearson3") and side.sign > 0:
        if len(historic):
            gauged = table.times[~np.isnan(table.values[:, 0])]
            floods["historical"] = with_historic_peaks(historical, historic, gauged)
        known = floods.get("historical", {})
        if bounded and isinstance(known, Mapping):  # anything else is refused by the fit
            floods["historical"] = {**bounded, **known}
            notify(f"{counted(len(bounded), 'peak')} coded 4 or 8 counted only as a bound.")
    elif len(historic) or bounded:
        notify(
            "Any historic peaks were left out, and any bounds (codes 4 and 8) taken as exact. The "
            "model log-pearson3 uses them as they are."
        )
    request = Request(
        table=table,
        record=kind,
        side=side,
        separation=separation,
        block=block,
        start_month=checks.count("start_month", start_month),
        coverage=0.8 if coverage is None else coverage,
        per_year=per_year,
        method=method,
        shape_prior=shape_prior,
        trend=trend,
        rolling=rolling,
        floods=floods,
        bounds=bounds,
    )
    options = {"at": at, "interval": interval, "confidence": confidence}
    options |= {"samples": samples, "seed": seed}
    grouping = None
    if by is not None:
        _refuse_ungrouped(request, model)
        grouping, model = Grouping.of(labels, sectors, table.times), "gpd"
    elif sectors is not None:
        raise TailcastError("Sectors need directions.", Remedy("Name their column: {by}.", by=...))
    found = _analysed(request, model, grouping, periods, options)
    if floor is None and side.sign < 0 and not found.fit.units.logarithmic:
        _warn_if_floored(found)
    return replace(found, unit=unit)


def _analysed(
    request: Request,
    model: str | None,
    grouping: Grouping | None,
    periods: Any,
    options: dict[str, Any],
) -> Analysis:
    """Fit the record, and warn of what is amiss in it."""

    def fitted(request: Request) -> tuple[Fit, str]:
        return request.fit_by_default() if model is None else (request.fit(model), "")

    def level_by(other: Request) -> str:
        period = found.overall.index.max()
        text = found.rounded(fitted(other)[0].return_level(period, **options)).iloc[0]
        return f"the {period:,g}-year level is {text.level} ({text.lower} to {text.upper})"

    fit, reason = fitted(request)
    groups = Groups.of(grouping, request, fit) if grouping else None
    fit = groups.overall if groups else fit
    levels = fit.return_level(periods, **options)
    if groups:
        levels = groups.levels(levels, options)
    found = Analysis(request, "", fit, levels, reason, drift_of(request, fit), options, by=groups)
    if not fit.columns.single:
        return found
    outliers = "" if found.of_kinds else outliers_of(request, fit, level_by)
    found = replace(found, outliers=outliers, outages=request.outages())
    for flaw in filter(None, (found.drift, outliers, found.outages)):
        notify(flaw)
    return found


def _refuse_ungrouped(request: Request, model: str | None) -> None:
    unfit = {
        "block extremes": request.record == "maxima" or request.by_blocks,
        f"the model {model}": model not in (None, "gpd"),
        "a named threshold": request.side.threshold is not None,
        "a trend": request.trend,
        "a fit with no prior": request.shape_prior is None,
    }
    request.table.columns.need_one("Groups")
    for what, is_asked in unfit.items():
        if is_asked:
            raise TailcastError(
                f"Groups are fitted by their own peaks, with a prior, and do not go with {what}.",
                Remedy("Leave out that, or {by}.", by=...),
            )


def _bounds(table: DataMatrix, side: TailSide, floor: Any, ceiling: Any) -> tuple[Any, Any]:
    """Return the floor, of each column if there are many, and the ceiling."""
    least, most = np.fmin.reduce(table.values), np.fmax.reduce(table.values)
    low: Any = np.where(least >= 0, 0.0, -np.inf).squeeze()[()]
    if floor is not None:
        low = floor if floor == -np.inf else checks.number("floor", floor)
    high = np.inf if ceiling is None else checks.number("ceiling", ceiling)
    if (least < low).any() or (most > high).any():
        raise TailcastError(
            f"The values run from {np.nanmin(least):g} to {np.nanmax(most):g}, which passes the "
            "floor or the ceiling. Check both."
        )
    own, other = (ceiling, floor)[:: side.sign]
    if own is None and other is not None:
        raise TailcastError(
            f"That bound has no effect on the {side.name} tail.",
            Remedy("Leave it out, or say {tail}.", tail=TailSide(-side.sign).name),
        )
    return low, high


def _warn_if_floored(found: Analysis) -> None:
    if np.any(np.asarray(found.levels["lower"]) == 0):
        notify(
            "The record was never negative, so its levels were held at 0.",
            Remedy("If it can go lower, as a temperature can, give {floor}.", floor=...),
        )


def _with_dropped_peaks(table: DataMatrix, noted: Any, sign: int) -> DataMatrix:
    """Where ``tc.read`` kept the last of two peaks under one stamp, take the more extreme."""
    values = table.values.copy()
    for time, *ends in noted.get("conflicts", {}).get(table.columns.name(0), ()):
        lesser, extreme = ends[::sign]
        rows = (table.times.astype(str) == time) & (values[:, 0] == lesser)
        if rows.any() and extreme != lesser:
            values[rows] = extreme
            notify(f"Of the peaks under {time}, the more extreme was fitted: {extreme:,.12g}.")
    return table._replace(values=values)


def idf(
    rain: Any, durations: Any, periods: Any = None, *, bound: str | None = None, **options: Any
) -> pd.DataFrame:
    """Return the depth that falls within each duration (rows), for each return period (columns).

    The observed sums over each duration are fitted by ``return_levels``, with these ``options``.
    A longer window holds every shorter one, so where fits cross, it takes the shorter's depth.
    ``bound``, ``"lower"`` or ``"upper"``, gives that end of each depth's interval instead.
    """
    checks.keywords(options, return_levels)
    column = "level" if bound is None else checks.one_of("bound", bound, ("lower", "upper"))
    if refused := sorted(options.keys() & {"rolling", "above", "below", "tail", "by", "ceiling"}):
        raise TailcastError(
            f"Depths by duration take no {refused[0]}.",
            Remedy("Ask for return levels with {rolling} instead.", rolling=...),
        )
    durations = as_list(durations)
    if not durations:
        raise TailcastError('Give durations, such as ["1D", "2D", "5D"].')
    table = _read(rain, options.pop("target", None), options.pop("missing", None)).table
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
        sums, steps = rolled(table, duration, kind, None, sums=True)
        found = return_levels(sums, periods, record="series", **options)
        depths.append(found.levels[column])
        lengths.append(steps)
        periods = list(found.levels.index)
    order = np.argsort(lengths, kind="stable")
    result = pd.DataFrame(depths, pd.Index(durations, name="duration"))
    return result.iloc[order].cummax().iloc[np.argsort(order)]


class ReadTarget(NamedTuple):
    """The target or the field, and what its table says beside it."""

    table: DataMatrix
    unit: str
    historic: Any = ()  # peaks that a USGS file keeps apart
    bounded: Any = ()  # the years of those that it gives only as bounds, and their ranges
    labels: pd.Series | None = None  # the column that groups the rows


def _read(data: Any, target: str | None, missing: Any, by: Any = None) -> ReadTarget:
    if not isinstance(by, Hashable) or (by is not None and by == target):
        raise TailcastError('Groups are by "month", or by the name of one other column.')
    if isinstance(data, DataMatrix):
        return ReadTarget(data, "")
    if len(getattr(data, "dims", ())) > 1:
        field = data[target] if target in getattr(data, "data_vars", ()) else data
        return ReadTarget(table_of(field, missing=missing), str(field.attrs.get("units", "")))
    frame = by_time(as_frame(data, target), keep=[target, by])
    labels = None
    if by not in (None, "month"):
        labels = frame[match_column(by, frame, "by column")]
        if labels.dtype.kind in "iuf":
            labels = labels.mask(np.isnan(table_of(labels, missing=missing).values[:, 0]))
        frame = frame.drop(columns=labels.name)
    is_usgs = target is None and "peak_va" in frame
    name = "peak_va" if is_usgs else choose_columns(frame, target, None, None)[0]
    values, times, _ = table_of(frame[[name]], missing=missing)
    bounded: Any = {}
    if name == "peak_va" and "peak_cd" in frame:
        natural, bounded = screened(pd.Series(values[:, 0], times), frame["peak_cd"])
        values = natural.to_numpy()[:, None]
    table = DataMatrix(values, times, Columns(pd.Index([str(name)]), single=True))
    unit = frame.attrs.get("units", {}).get(name) or ""
    historic = frame.get(f"{name}_historic", pd.Series(dtype=float)).dropna()
    return ReadTarget(table, str(unit), historic, bounded, labels)
