"""Sensitivity of a level: to a drift in the record, and to other reasonable choices."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support.words import significant, stamps
from tailcast.errors import Message, Remedy, TailcastError, collect_notices
from tailcast.extremes.analysis.request import Request
from tailcast.extremes.data.tail import TailSide
from tailcast.extremes.data.years import years_of
from tailcast.extremes.families.fit import Fit
from tailcast.extremes.inference.averaging import by_threshold

_BLOCK_MODELS = {"GEV": "gev", "Gumbel": "gumbel", "Log-Pearson III": "log-pearson3"}
_FAR = 3  # a lead that under 1% of records of 25 Gumbel maxima have
_MOST_OUTLIERS = 3
_CLEAR_DRIFT = 2.8  # standard errors: a steady record reaches it one time in 200
_YEARS_FOR_DRIFT = 4  # in fewer, the seasons alone bunch the peaks


def drift_of(request: Request, fit: Fit) -> str:
    """Return a sentence if the extremes clearly change with time and the fit does not; else "".

    For n maxima that is Spearman's test, ``z = ρ √(n − 1)``. For peaks it is Laplace's,
    ``z = (mean p − ½) √(12 n)``, where p is the share of the observed time before each.
    """
    if fit.terms.trending or not fit.columns.single:
        return ""
    times = years_of(fit.extremes.index)
    if not fit.peaks:
        ranks = pd.DataFrame({"time": times, "size": fit.units.sign * fit.extremes.to_numpy()})
        drift = ranks.rank().corr().iloc[0, 1] * np.sqrt(len(ranks) - 1)
    elif fit.peaks.years >= _YEARS_FOR_DRIFT:
        observed = request.observed
        years = years_of(request.table.times)[observed.seen]
        places = np.interp(times, years, np.cumsum(observed.spans)) / observed.spans.sum()
        drift = (places.mean() - 0.5) * np.sqrt(12 * len(places))
    else:
        return ""
    if not abs(drift) > _CLEAR_DRIFT:
        return ""
    change = "grow" if drift > 0 else "ease"
    return Message(
        f"The extremes clearly {change} with time, which these levels ignore.",
        Remedy("Compare {trend}.", trend=True),
    )


def outliers_of(request: Request, fit: Fit, level_by: Callable[[Request], str]) -> str:
    """Name any extremes that stand far beyond the rest, and give the level without them; or "".

    They lead the next one by three times as much as that leads the lower quartile.
    """
    sign = request.side.sign
    ranked = (sign * fit.extremes).sort_values(ascending=False)
    top = ranked.to_numpy()[: _MOST_OUTLIERS + 1]
    reaches = top[1:] - ranked.quantile(0.25)
    far = np.flatnonzero((top[:-1] - top[1:] > _FAR * reaches) & (reaches > 0))
    if not len(far):
        return ""
    count = far[-1] + 1
    named = zip(sign * top[:count], stamps(ranked.index[:count]), strict=True)
    said = (
        f"Far beyond the rest: {', '.join(f'{significant(x, 6)} ({time})' for x, time in named)}."
    )
    values = request.table.values
    others = request.table._replace(values=np.where(sign * values > top[count], np.nan, values))
    with collect_notices(silent=True), suppress(TailcastError):
        said += f" If that is an error, {level_by(replace(request, table=others))}."
    return said


def threshold_levels(fit: Fit, period: float, **options: Any) -> pd.DataFrame:
    """Return a period's level and interval by each threshold that the fit averages over."""
    rows = {}
    for threshold, part in by_threshold(fit.ensemble).items() if fit.ensemble else ():
        level = fit.units.restore(np.array([[threshold]])).item()
        alone = replace(fit, ensemble=part).return_level(period, **options)
        rows[f"GPD beyond {level:.4g} alone"] = alone.iloc[0]
    return pd.DataFrame(rows, ["level", "lower", "upper"], dtype=float).T


def other_levels(request: Request, fit: Fit, period: float, **options: Any) -> pd.DataFrame:
    """Return a period's level and interval by each other choice that the record allows."""
    rows = {}
    with collect_notices(silent=True):
        for name, other, model in _choices(request, fit):
            with suppress(TailcastError):  # such as too few years
                rows[name] = other.fit(model).return_level(period, **options).iloc[0]
    return pd.DataFrame(rows, ["level", "lower", "upper"], dtype=float).T


def _choices(request: Request, fit: Fit) -> Iterator[tuple[str, Request, str]]:
    side = TailSide(request.side.sign)
    plain = replace(request, side=side, block=None, start_month=1, method="likelihood", floods={})
    threshold = fit.peaks.threshold if fit.peaks else None
    if fit.peaks:
        seen = {threshold}
        fewer = () if fit.ensemble else (fit.count // 4, fit.count // 2)
        for count in (*fewer, 2 * fit.count):
            other = plain.with_peaks(count)
            level = other.side.threshold
            if level not in seen and np.isfinite(level):
                seen.add(level)
                yield f"GPD beyond {level:.4g}", other, "gpd"
    elif request.record != "maxima":
        yield "GPD, on peaks", plain, "gpd"
    yearly = replace(plain, separation=None, start_month=request.start_month)
    for name, model in _BLOCK_MODELS.items():
        if name != fit.family and (model != "log-pearson3" or request.record == "maxima"):
            yield f"{name}, on yearly extremes", yearly, model
    if fit.shape_prior:
        side = TailSide(side.sign, threshold)
        unaided = replace(request, side=request.side if request.trend else side, shape_prior=None)
        yield "With no prior", unaided, fit.family.lower()
