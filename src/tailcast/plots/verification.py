"""Curves of reliability, discrimination and value, and one origin's chances."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator, PercentFormatter

from tailcast._support import checks
from tailcast.backtesting.alarm import Alarm
from tailcast.errors import TailcastError
from tailcast.plots import style
from tailcast.plots.traces import expect, positions

_SHARES = (-0.02, 1.02)
_MARKS = {"caught": ("o", style.GREEN), "missed": ("X", style.RED), "under way": (">", style.INK)}


def reliability(
    curve: pd.DataFrame, *, bands: pd.DataFrame | None = None, ax: Axes | None = None
) -> Axes:
    """Draw ``check.reliability(...)`` or ``tc.scores.reliability_curve(...)``.

    ``bands``, from ``check.bands(...)``, adds a point with its interval for each band of chances.
    """
    _expect_column(curve, "lowest", "check.reliability(above=...)")
    ax = _against_diagonal(ax, "chance given", "how often it happened", "ideal")
    stairs = curve[["lowest", "highest"]].to_numpy().ravel()
    ax.plot(stairs, np.repeat(curve.observed, 2), color=style.BLUE, lw=1.6, label="forecast")
    if bands is not None:
        _expect_column(bands, "observed_lower", "check.bands(above=...)")
        ax.vlines(bands.forecast, bands.observed_lower, bands.observed_upper, style.INK, lw=1)
        ax.plot(bands.forecast, bands.observed, "o", color=style.INK, ms=4.5, label="by band")
    style.legend(ax)
    return ax


def roc(curve: pd.DataFrame, *, alarm: Alarm | None = None, ax: Axes | None = None) -> Axes:
    """Draw ``check.roc(...)`` or ``tc.scores.roc_curve(...)``, and the point of an ``alarm``."""
    _expect_column(curve, "hit_rate", "check.roc(above=...)")
    expect(alarm, Alarm | None, "check.alarm(...)")
    ax = _against_diagonal(ax, "quiet windows with an alarm", "events with an alarm", "guessing")
    ax.plot(curve.false_alarm_rate, curve.hit_rate, color=style.BLUE, lw=1.8, label="forecast")
    if alarm:
        _mark(ax, alarm.false_alarm_rate, alarm.hit_rate, "this alarm")
    style.legend(ax)
    return ax


def value(
    curve: pd.DataFrame | pd.Series, *, alarm: Alarm | None = None, ax: Axes | None = None
) -> Axes:
    """Draw ``check.value_curve(...)`` or ``tc.scores.value_curve(...)``, and an ``alarm``."""
    table = curve.to_frame() if isinstance(curve, pd.Series) else curve
    _expect_column(table, "value", "check.value_curve(above=...)")
    expect(alarm, Alarm | None, "check.alarm(...)")
    ax = style.axes(ax)
    ratios = table.index.to_numpy()
    ax.axhline(0, color=style.GREY, lw=1)
    if "value_lower" in table:
        style.band(ax, ratios, table.value_lower, table.value_upper)
    ax.plot(ratios, table.value, color=style.BLUE, lw=1.8, label="forecast", zorder=3)
    if "persistence" in table:
        ax.plot(ratios, table.persistence, "--", color=style.GREY, lw=1.2, label="present value")
    if alarm and alarm.cost and alarm.loss:
        _mark(ax, alarm.cost / alarm.loss, max(alarm.value, -0.23), "your costs")
    ax.set(xscale="log", ylim=(-0.25, 1.02), ylabel="share of the possible saving")
    ax.set_xlabel("cost of acting, as a share of the loss")
    ax.margins(x=0.01)
    ax.xaxis.set_major_formatter(lambda ratio, _: f"{100 * ratio:g}%")
    ax.xaxis.set_minor_locator(NullLocator())
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    style.legend(ax)
    return ax


def pit(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw ``check.pit()``, as the outcomes in each bin over those that were expected."""
    _expect_column(table, "expected", "check.pit()")
    ax = style.axes(ax, size=style.SQUARE)
    heights = table.observed / table.expected
    ax.bar(table.lowest, heights, table.expected, align="edge", color=style.BLUE, ec="white")
    ax.axhline(1, color=style.GREY, lw=1, ls="--", label="ideal")
    ax.set(xlim=(0, 1), xlabel="quantile at which the outcome fell", ylabel="observed / expected")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    style.legend(ax)
    return ax


def warnings(
    crossings: pd.DataFrame, alarms: pd.DataFrame, outages: pd.DataFrame, ax: Axes | None = None
) -> Axes:
    """Draw one tier of a network's verification along time: a line for each series that crossed."""
    ax = style.axes(ax)
    names = pd.Index(crossings.sort_values("crossed").series.unique())
    for table, colour, label in ((outages, style.FAINT, "outage"), (alarms, style.AMBER, "alarm")):
        own = table[table.series.isin(names)]
        starts, ends = (positions(pd.Index(own[end])) for end in ("start", "end"))
        look: dict[str, Any] = {"lw": 5, "capstyle": "projecting", "label": label}
        ax.hlines(names.get_indexer(own.series), starts, ends, colors=colour, **look)
    x, y = positions(pd.Index(crossings.crossed)), names.get_indexer(crossings.series)
    for kind, (marker, colour) in _MARKS.items():
        among = crossings[kind.replace(" ", "_")].to_numpy()
        ax.plot(x[among], y[among], marker, color=colour, ms=5.5, mew=0, label=kind)
    brief = [name if len(name) < 18 else f"{name[:8]}…{name[-8:]}" for name in names]
    ax.set_yticks(range(len(names)), list(map(style.literal, brief)), size=8)
    ax.set_ylim(len(names) - 0.4, -0.6)
    style.date_ticks(ax, x)
    style.legend(ax, 5 if ax.bbox.width > 6 * ax.figure.dpi else 2)
    return ax


def exceedance(curve: pd.Series, *, level: float | None = None, ax: Axes | None = None) -> Axes:
    """Draw ``forecast.curve(origin)``, the chance of crossing each level; mark one ``level``."""
    expect(curve, pd.Series, "forecast.curve(origin)")
    ax = style.axes(ax, size=style.SQUARE)
    style.band(ax, curve.index, curve)
    ax.plot(curve.index, curve, color=style.BLUE, lw=1.8)
    if level is not None:
        ax.axvline(checks.number("level", level), color=style.RED, lw=1.2)
    side = "below" if curve.name == "below" else "above"
    ax.set(xlabel="level", ylabel=f"chance of going {side} it", ylim=(0, 1.02))
    ax.margins(x=0)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return ax


def _against_diagonal(ax: Axes | None, across: str, up: str, diagonal: str) -> Axes:
    ax = style.axes(ax, size=style.SQUARE)
    ax.plot((0, 1), (0, 1), "--", color=style.GREY, lw=1, label=diagonal)
    ax.set(xlim=_SHARES, ylim=_SHARES, xlabel=across, ylabel=up)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    return ax


def _mark(ax: Axes, x: float, y: float, label: str) -> None:
    ax.plot(x, y, "o", color=style.AMBER, mec=style.INK, mew=0.8, ms=8, label=label, zorder=4)


def _expect_column(table: object, column: str, source: str) -> None:
    if not (isinstance(table, pd.DataFrame) and column in table):
        raise TailcastError(
            f"This plot draws a table with the column {column!r}, but was given a "
            f"{type(table).__name__} without one. Pass {source}."
        )
