"""Sensitivity of a level: to a drift in the record, and to other reasonable choices."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tailcast.errors import Message, Remedy, TailcastError, collect_notices
from tailcast.extremes.analysis.request import Request
from tailcast.extremes.data.tail import TailSide
from tailcast.extremes.data.years import years_of
from tailcast.extremes.families.fit import Fit

NO_PRIOR = "As given, with no prior"
_BLOCK_MODELS = {"GEV": "gev", "Gumbel": "gumbel", "Log-Pearson III": "log-pearson3"}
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
        for count in (fit.count // 4, fit.count // 2, 2 * fit.count):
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
        yield NO_PRIOR, unaided, fit.family.lower()
