"""Peaks whose rate and size follow the seasons, a trend and covariates."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast.errors import TailcastError
from tailcast.extremes import process
from tailcast.extremes.covariates import aligned, tell_of_lacking
from tailcast.extremes.exceedances import Exceedances, Side
from tailcast.extremes.gpd_poisson_fit import GpdPoissonFit
from tailcast.extremes.intake import Table, table_of
from tailcast.extremes.observed import Clock
from tailcast.extremes.process import Cells, Half, Process
from tailcast.extremes.sample import Estimate
from tailcast.extremes.sample_fit import tell_of_limits, why_unfitted
from tailcast.extremes.scales import Periods, Units
from tailcast.extremes.terms import SEASONS, TREND, Terms, as_list
from tailcast.extremes.threshold_choice import LEAST_PEAKS
from tailcast.extremes.years import years_from

_YEARS_FOR = {"season": 1.5, "season2": 1.5, TREND: 10}  # of record, before a term is tried


def fit_gpd_poisson(
    series: Any,
    *,
    above: float | None = None,
    below: float | None = None,
    tail: str | None = None,
    separation: Any = "3D",
    rate: Any = None,
    scale: Any = None,
    covariates: Any = None,
    missing: Any = None,
) -> GpdPoissonFit:
    """Fit peaks that arrive at the rate ν(t) a year, with GPD excesses of scale σ(t).

    ln ν and ln σ are linear in their terms, and the shape is constant. Gaps count as no time.

    Parameters
    ----------
    series
        The whole series, indexed by time.
    above, below, tail, separation
        As in ``peaks``.
    rate, scale
        The terms of each, as in ``fit_gev``; ``[]`` for none. By default they are added one at a
        time while the AIC falls, from the seasons, the covariates and, given ten years, a trend.
    covariates
        A table indexed by time or by year. Times at which one is missing count as unobserved.

    References
    ----------
    Méndez, Menéndez, Luceño and Losada (2006), J. Geophys. Res. 111, C07024.
    """
    table, side = table_of(series, missing=missing, ordered=True), Side.of(above, below, tail)
    columns, clock = table.columns, Clock.of(table.times)
    columns.need_one("GPD-Poisson fits")
    if clock.kind != "dates" or clock.events:
        raise TailcastError(
            "This model needs the whole series, by time, but the rows have no dates or are "
            "peaks already. Use fit_gpd."
        )
    table, known = _with_covariates(table, covariates)
    found = Exceedances.of(table, 0, clock, side, separation)
    columns.refuse_or_tell(
        np.array([len(found.places) < LEAST_PEAKS]),
        lambda _: f"{LEAST_PEAKS} peaks are needed, but {found.shortfall()}",
    )
    units = Units.of_peaks(found.values[None], np.array([side.sign * found.threshold]), side.sign)
    observed = found.observed
    cells = process.cells_of(
        observed.positions,
        years_from(observed.positions),
        observed.spans / clock.year,
        {name: values[observed.seen] for name, values in known.items()},
        units.standardise(found.values)[0],
        found.places,
    )
    paths = {
        "rate": _path(process.fit_rate, cells, rate),
        "scale": _path(process.fit_scale, cells, scale),
    }
    model = Process.of(cells, paths["scale"][-1], paths["rate"][-1])
    if np.isnan(model.rate.height):
        raise TailcastError(
            f"The rate of {len(found.places)} peaks does not converge. Give it fewer terms."
        )
    failed = np.array([np.isnan(model.scale.height) or np.ptp(found.values) == 0])
    columns.refuse_or_tell(failed, lambda _: why_unfitted(found.values, LEAST_PEAKS, "peak"))
    tell_of_limits(Estimate(model.theta[None], np.zeros(1), model.curve), columns, "likelihood")
    both = model.scale.terms.chosen + model.rate.terms.chosen
    return GpdPoissonFit(
        "GPD-Poisson",
        "likelihood",
        found.series(table),
        replace(columns, single=True),
        units,
        Periods(np.ones(1), of_peaks=True),
        Terms(both, float(cells.years[-1]), unused=tuple(known)),
        model.theta[None],
        model,
        _selection(paths),
        found.reason,
        clock.words(found.separation),
    )


def _with_covariates(table: Table, covariates: Any) -> tuple[Table, dict[str, Array]]:
    known = aligned(covariates, table.times)
    lacking = np.isnan(sum(known.values(), np.zeros(len(table.times))))
    tell_of_lacking(~np.isnan(table.values[:, 0]), ~lacking, "value")
    return table._replace(values=np.where(lacking[:, None], np.nan, table.values)), known


def _path(fit: Callable[[Cells, Sequence[str]], Half], cells: Cells, names: Any) -> list[Half]:
    """Return the fits from no terms to those named, or to those that the AIC keeps."""
    if names is not None:
        plain, named = fit(cells, []), as_list(names)
        return [plain, fit(cells, named)] if named else [plain]
    tried = [name for name in (*SEASONS, TREND) if np.ptp(cells.years) >= _YEARS_FOR[name]]
    return process.select(fit, cells, [*tried, *cells.covariates])


def _selection(paths: dict[str, list[Half]]) -> pd.DataFrame:
    rows = [
        (
            half,
            " + ".join(name for _, name in after.terms.chosen[len(before.terms.chosen) :]),
            before.aic - after.aic,
        )
        for half, path in paths.items()
        for before, after in pairwise(path)
    ]
    return pd.DataFrame(rows, columns=["parameter", "term", "aic_fall"])
