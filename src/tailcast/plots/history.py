"""A backtest along its time axis."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, DateFormatter
from matplotlib.ticker import MaxNLocator, PercentFormatter

from tailcast._support.types import Array
from tailcast._support.words import after_number, with_unit
from tailcast.backtesting.alarm import Alarm
from tailcast.backtesting.result import Backtest
from tailcast.backtesting.walk import period_in
from tailcast.core.labels import trailing
from tailcast.core.question import Question
from tailcast.plots import style
from tailcast.plots.traces import expect, positions
from tailcast.series.record import Schema

_COLUMNS = 900  # about a figure's width in pixels: a longer stretch is drawn as its envelope
_STRIP = 0.3  # of the height, for the chances
_GAP = 0.06


def timeline(
    check: Backtest,
    above: float | None = None,
    *,
    below: float | None = None,
    alarm: Alarm | None = None,
    start: Any = None,
    end: Any = None,
    mark: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the series and the level over the forecast chance, from ``start`` to ``end``.

    With an ``alarm`` from ``check.alarm``, its level is used, and the times it was on are shaded.
    The curve is what the level is about: for ``sum``, ``mean``, ``rise`` and ``fall`` each window's
    outcome, and with ``rolling`` or ``lasting`` the mean or the level held up to each time.
    ``mark`` is the time of a crossing to point out.
    """
    expect(check, Backtest, "tc.backtest")
    expect(alarm, Alarm | None, "check.alarm(...)")
    trial = check.trial(alarm.level if alarm else check.level(above, below))
    forecast = check.forecast
    origins = period_in(forecast.index, start, end)
    rows = forecast.rows[origins]
    record, question = forecast.record, forecast.question
    own_values = question.is_value
    edges = np.arange(0, rows[-1] - rows[0] + 1, (rows[-1] - rows[0]) // _COLUMNS + 1)
    x = positions(record.times(rows[0] + edges))

    def envelope(values: Array) -> tuple[Array, Array]:
        return np.fmin.reduceat(values, edges), np.fmax.reduceat(values, edges)

    def held(values: Array) -> Array:
        """Return at each step the value of the latest origin, until the next one is due."""
        steps = np.arange(rows[0], rows[-1] + 1)
        latest = np.searchsorted(rows, steps, "right") - 1
        return np.where(steps - rows[latest] < record.longest_stride, values[latest], np.nan)

    ax = style.axes(ax)
    strip = chance_strip(ax)
    curve = trailing(record.grid.target, question) if own_values else trial.labels
    low, high = envelope(curve[rows[0] : rows[-1] + 1])
    _, chance = envelope(held(trial.probability[origins]))
    long = len(edges) <= rows[-1] - rows[0]
    ax.plot(x, high, color=style.INK, lw=0.5 if long else 1.4, label="observed")
    if long:
        ax.fill_between(x, low, high, color=style.INK, alpha=0.6, lw=0)
    level = trial.level.value
    unit = record.schema.unit
    shown = f"{level:g}{after_number(unit)}"
    if question.relative:
        unit, shown = "", f"{100 * level:g}%"
    ax.axhline(level, color=style.RED, lw=1.2, label=style.literal(f"level {shown}"))
    style.band(strip, x, chance)
    strip.plot(x, chance, color=style.BLUE, lw=0.7 if long else 1.4)
    ax.plot([], [], color=style.BLUE, label="chance")
    if alarm:
        on = envelope(held(alarm.on.to_numpy()[origins]))[1] > 0
        if long:  # a column holds many origins, so a full-height shade would overstate
            _shade(ax, x, on, (_STRIP + 0.015, _STRIP + _GAP - 0.01), alpha=1, label="alarm")
        else:
            _shade(ax, x, on, (0, 1), alpha=0.28, label="alarm")
            _shade(strip, x, on, (0, 1), alpha=0.28)

    make_room(ax, np.r_[low, high, level], with_unit(curve_name(question, record.schema), unit))
    if question.relative:
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    if len(x) > 1:
        ax.set_xlim(x[0], x[-1])
    style.date_ticks(ax, x)
    if mark is not None:
        (when,) = positions(pd.Index([mark]))
        ax.axvline(when, color=style.RED, lw=1, ls=":")
        ax.plot(when, level, "o", color=style.RED, ms=6, zorder=4)
        if record.grid.step_days < 1 and x[-1] - x[0] > np.timedelta64(12, "h"):
            ax.xaxis.set_major_locator(AutoDateLocator(minticks=3, maxticks=6))  # type: ignore[no-untyped-call]
            ax.xaxis.set_major_formatter(DateFormatter("%H:%M\n%d %b"))  # type: ignore[no-untyped-call]
    style.legend(ax)
    return ax


def chance_strip(ax: Axes) -> Axes:
    """Return the axes for chances, along the foot of ``ax``. See also ``make_room``."""
    strip = style.axes(ax.inset_axes((0, 0, 1, _STRIP), sharex=ax))
    strip.set(ylim=(0, 1.04), yticks=(0, 0.5, 1), ylabel="chance")
    strip.yaxis.set_major_formatter(PercentFormatter(1))
    strip.tick_params(bottom=False, labelbottom=False)
    strip.xaxis.get_offset_text().set_alpha(0)
    return strip


def curve_name(question: Question, schema: Schema) -> str:
    """Return the name of what a level is about."""
    if not question.is_value:
        return f"{question.outcome} of {schema.target}"
    name = schema.target if schema.limits else question.describe_series(schema)
    if question.lasts(schema):
        return f"{name}\nheld for {schema.axis.describe(question.lasting)}"
    return name


def _shade(ax: Axes, x: Array, on: Array, heights: tuple[float, float], **look: Any) -> None:
    """Shade each origin with the alarm on, up to the next origin."""
    ends = np.repeat(np.append(x, x[-1]), 2)[1:-1]
    ax.fill_between(
        ends,
        *heights,
        where=np.repeat(on, 2).tolist(),
        transform=ax.get_xaxis_transform(),
        color=style.AMBER,
        lw=0,
        zorder=0.8,
        **look,
    )


def make_room(ax: Axes, values: Array, name: str) -> None:
    """Keep the series, its ticks and its name to the part of the axes above the strip."""
    least, greatest = np.nanmin(values), np.nanmax(values)
    margin = 0.06 * ((greatest - least) or abs(greatest) or 1)
    least, greatest, floor = least - margin, greatest + margin, _STRIP + _GAP
    ticks = np.asarray(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(least, greatest))
    ax.set_yticks(ticks[(ticks >= least) & (ticks <= greatest)])
    ax.set_ylim(least - (greatest - least) * floor / (1 - floor), greatest)
    ax.spines["left"].set_bounds(least, greatest)
    ax.set_ylabel("\n".join(map(style.brief, name.split("\n")[:2])), y=(1 + floor) / 2)
