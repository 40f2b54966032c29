"""Return levels and contours, and the diagnostics of an extreme value fit."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from tailcast._support import checks
from tailcast._support.words import with_unit
from tailcast.extremes.analysis.result import Analysis
from tailcast.extremes.data.years import years_of
from tailcast.extremes.declustering.exceedances import Thresholds
from tailcast.extremes.families.fit import Fit
from tailcast.extremes.multivariate.contours import Contours
from tailcast.plots import style
from tailcast.plots.traces import expect

_STRIPS = 1200  # of time, to draw a series in


def return_levels(
    fit: Fit, *, longest: float = 200, ax: Axes | None = None, **options: Any
) -> Axes:
    """Draw the level of each return period with its interval, and the extremes by their rank.

    ``options`` are those of ``Fit.return_level``.
    """
    ranked = _diagnostics(fit)
    longest = np.fmax(checks.positive("longest", longest), ranked["period"].max())
    shortest = fit.shortest_period(options.get("at"))
    periods = np.geomspace(shortest, max(longest, 10 * shortest), 30)
    curve = fit.return_level(periods, **options)
    ax = style.axes(ax)
    # An interval that runs far off would flatten everything else.
    shown = pd.concat([curve["level"], ranked["observed"]])
    low, high = shown.min(), shown.max()
    reach = 1.5 * (high - low)
    ends = curve[["lower", "upper"]].clip(low - 2 * reach, high + 2 * reach)
    kind = options.get("interval") or fit.intervals[0]
    band = f"{100 * options.get('confidence', 0.95):g}% {kind} interval"
    ax.plot(periods, curve["level"], color=style.BLUE, label=fit.family)
    style.band(ax, periods, ends["lower"], ends["upper"], label=band)
    if len(seen := ranked[ranked["period"] >= shortest]):
        ax.plot(seen["period"], seen["observed"], "o", color=style.INK, ms=3, label="observed")
    ax.set(xscale="log", xlabel="return period (years)", ylabel=_name(fit), xlim=(shortest, None))
    if reach:
        bottom, top = ax.get_ylim()
        ax.set_ylim(max(bottom, low - reach), min(top, high + reach))
    ticks = (1, 2, 5) if periods[-1] / shortest < 2000 else (1,)
    ax.xaxis.set_major_locator(LogLocator(subs=ticks))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda period, _: f"{period:,g}"))
    ax.xaxis.set_minor_formatter(NullFormatter())
    style.legend(ax, 3)
    return ax


def levels_by_group(found: Analysis, *, ax: Axes | None = None) -> Axes:
    """Draw each group's levels for the shortest and the longest period, with their intervals."""
    ax = style.axes(ax)
    periods = found.overall.index
    shown = sorted({periods.min(), periods.max()}, reverse=True)
    for k, period in enumerate(shown):
        table = found.levels.xs(period, level="period")
        places, colour = np.arange(len(table)) - 0.15 * k, (style.BLUE, style.GREEN)[k]
        ax.vlines(places, table["lower"], table["upper"], color=colour, lw=2.5, alpha=0.35)
        ax.plot(places, table["level"], "o", color=colour, ms=5, label=f"{period:,g}-year level")
        ax.axhline(table["level"].iloc[-1], color=colour, lw=0.7, ls="--")
    names = [style.brief(name, 14) for name in found.group_names]
    crowded = sum(map(len, names)) > 8 * ax.figure.bbox.width / ax.figure.dpi  # letters an inch
    ax.set_xticks(range(len(names)), names, rotation=90 * crowded)
    ax.set(xlabel=found.by and found.by.grouping.noun, xlim=(-0.6, len(names) - 0.5))
    ax.set_ylabel(style.literal(with_unit(found.series.name, found.unit)))
    style.legend(ax)
    return ax


def contours(found: Contours, data: Any = None, *, ax: Axes | None = None) -> Axes:
    """Draw the contours and their design points, over the rows of ``data``.

    The first column runs up, as wave height does by custom.
    """
    expect(found, Contours, "tc.extremes.contours")
    ax = style.axes(ax, size=(6.4, 5))
    up, across = found.data
    if data is not None:
        rows, storms = found.rows_of(data), found.outside(data, period=min(found.lines))
        ax.plot(
            rows[across], rows[up], ".", c=style.GREY, ms=2.5, alpha=0.4, mew=0, rasterized=True
        )
        ax.plot(storms[across], storms[up], ".", c=style.INK, ms=4, label="storms outside")
    for colour, (period, corners) in zip(cycle(style.CYCLE[:-1]), found.corners.items()):
        label = f"{period:,g}-year"
        ax.fill(corners[across], corners[up], fill=False, ec=colour, lw=1.4, label=label, zorder=3)
        points = found.design_points.loc[period]
        ax.plot(points[across], points[up], "D", color=colour, ms=5, zorder=3)
    ax.plot([], [], "D", color=style.GREY, ms=5, label="design points")
    ax.set(xlabel=style.literal(found.label(across)), ylabel=style.literal(found.label(up)))
    style.legend(ax, 4)
    return ax


def qq(fit: Fit, *, ax: Axes | None = None) -> Axes:
    """Draw the extremes against the fit's quantiles. A good fit keeps them near the diagonal."""
    table = _diagnostics(fit)
    ax = style.axes(ax, size=style.SQUARE)
    fitted = table["fitted"]
    name = "residual" if fit.varies else _name(fit)
    ax.plot(fitted, table["observed"], "o", color=style.INK, ms=3, label="extremes", zorder=3)
    ax.plot(fitted, fitted, color=style.BLUE, lw=1)
    style.band(ax, fitted, table["lower"], table["upper"], label="95% range")
    ax.set(xlabel=f"fitted {name}", ylabel=f"observed {name}")
    style.legend(ax)
    return ax


def mean_excess(scan: Thresholds, *, ax: Axes | None = None) -> Axes:
    """Draw the peaks' mean excess against the threshold. Where the GPD holds, it is straight."""
    return _by_threshold(scan, "mean_excess", ax)


def parameter_stability(
    scan: Thresholds, *, parameter: str = "shape", ax: Axes | None = None
) -> Axes:
    """Draw ``"shape"`` or ``"modified_scale"`` by threshold. Where the GPD holds, it is level."""
    checks.one_of("parameter", parameter, ("shape", "modified_scale"))
    return _by_threshold(scan, parameter, ax)


def extremes(fit: Fit, series: pd.Series | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw the extremes that were fitted, in time, over the series that they came from."""
    _diagnostics(fit)
    ax = style.axes(ax)
    if series is not None:
        _draw_series(ax, series[series.index.notna()].dropna().sort_index())
    ax.plot(fit.extremes.index, fit.extremes, "o", color=style.RED, ms=3.5, label="extremes")
    if fit.peaks:
        line = fit.peaks.in_time
        ax.plot(fit.extremes.index, line, color=style.RED, lw=0.8, ls="--", label="threshold")
    style.date_ticks(ax, fit.extremes.index)
    ax.set_ylabel(_name(fit))
    style.legend(ax)
    return ax


def _draw_series(ax: Axes, series: pd.Series) -> None:
    """Draw the range of the values in each narrow strip of time, which leaves gaps empty."""
    times = years_of(series.index)
    strips = np.floor((times - times[0]) / (np.ptp(times) or 1) * _STRIPS)
    starts, values = np.flatnonzero(np.diff(strips, prepend=-1)), series.to_numpy()
    low, high = (each.reduceat(values, starts) for each in (np.minimum, np.maximum))
    ax.vlines(
        series.index[starts], low, high, color=style.GREY, lw=0.6, capstyle="round", label="series"
    )


def _by_threshold(scan: Thresholds, column: str, ax: Axes | None) -> Axes:
    expect(scan, Thresholds, "tc.extremes.thresholds")
    table = scan.table
    ax = style.axes(ax, size=style.SQUARE)
    limits = table[f"{column}_lower"], table[f"{column}_upper"]
    ax.plot(table.index, table[column], "o-", color=style.BLUE, ms=3, lw=1)
    style.band(ax, table.index, *limits, label="95% interval")
    ax.axvline(scan.chosen, color=style.RED, lw=1, ls="--", label=f"threshold {scan.chosen:.5g}")
    ax.set(xlabel="threshold", ylabel=column.replace("_", " "))
    style.legend(ax)
    return ax


def _diagnostics(fit: Fit) -> pd.DataFrame:
    expect(fit, Fit, "a fit, such as tc.extremes.fit_gev")
    return fit.diagnostics()


def _name(fit: Fit) -> str:
    label = fit.columns.labels[0]
    return "level" if label is None else style.literal(label)
