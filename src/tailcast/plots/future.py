"""Now, and what may come next."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter

from tailcast._support.types import Array
from tailcast._support.words import with_unit
from tailcast.core.forecast import Forecast
from tailcast.core.labels import trailing
from tailcast.core.level import Levels, Numbers
from tailcast.model.outlook import Outlook
from tailcast.plots import history, style
from tailcast.plots.traces import expect, positions

_COLOURS = (style.RED, style.AMBER, style.PURPLE, style.GREEN)  # the farthest level first
_LEAST_PAST = 12  # steps; and otherwise as many as the longest window reaches


def outlook(
    forecast: Forecast,
    above: Numbers = None,
    *,
    below: Numbers = None,
    origin: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the recent past, the fan of what may come, the levels, and their chances by horizon.

    The fan is of the outcome, such as the highest value by each horizon, and not of the path. It
    holds the middle 50% and 90%. A rise or fall is drawn from the present value. By default the
    ``origin`` is the last.
    """
    expect(forecast, Forecast, "model.forecast")
    levels = Levels.of(above, below, forecast.question.level)
    return draw(Outlook.of(forecast, levels, origin=origin), ax)


def draw(now: Outlook, ax: Axes | None = None) -> Axes:
    """Draw an outlook."""
    forecast = now.forecast
    record, question = forecast.record, forecast.question
    row = int(forecast.rows[0])
    rows = np.arange(max(row - max(question.reach, _LEAST_PAST), 0), row + 1)
    first = max(rows[0] - question.memory, 0)
    past = trailing(record.grid.target[first : row + 1], question)[-len(rows) :]
    reaches = [question.lead + steps for steps in forecast.horizons.steps]
    ahead = positions(record.times(row + np.array([question.lead, *reaches])))
    x = positions(record.times(rows))

    ax = style.axes(ax)
    ax.plot(x, past, color=style.INK, lw=1.6)
    ax.plot(x[-1], past[-1], "o", color=style.INK, ms=5, zorder=4)
    ax.axvline(x[-1], color=style.GREY, lw=0.8, ls=":")
    fan = np.empty(0) if forecast.traits.one_level else _fan(ax, now, ahead, past[-1])
    ranked = sorted(now.answer.levels, key=lambda level: -level.sign * level.value)
    colours = {level: _COLOURS[k % len(_COLOURS)] for k, level in enumerate(ranked)}
    heights = _as_values(now, np.array([level.value for level in ranked]))
    for level, height in zip(ranked, heights, strict=True):
        ax.axhline(height, color=colours[level], lw=1.2, ls="--")
        words = style.brief(now.answer.describe(level))
        place: dict[str, Any] = {"xytext": (4, 2), "textcoords": "offset points", "va": "bottom"}
        ax.annotate(
            words, (0, height), xycoords=ax.get_yaxis_transform(), color=style.INK, size=9, **place
        )

    schema = record.schema
    name = history.curve_name(question, schema) if question.is_value else schema.target
    name = with_unit(name, schema.unit)
    if ranked:
        drawn = np.r_[past, fan.ravel(), heights]
        label_top = heights.max() + (np.nanmax(drawn) - np.nanmin(drawn)) / 12
        history.make_room(ax, np.append(drawn, label_top), name)
        strip = history.chance_strip(ax)
        for level, colour in colours.items():
            strip.plot(
                ahead[1:],
                now.answer.chances[level],
                "o-",
                color=colour,
                lw=1.4,
                ms=4,
                clip_on=False,
            )
        strip.axvline(x[-1], color=style.GREY, lw=0.8, ls=":")
    else:
        ax.set_ylabel(style.brief(name))
    ax.set_xlim(x[0], ahead[-1] + (ahead[-1] - x[0]) / 60)
    style.date_ticks(ax, x)
    dates = ax.xaxis.get_major_formatter()
    if isinstance(dates, ConciseDateFormatter):
        dates.formats[2] = "%d %b"  # a bare day of the month could be taken for an hour
    if fan.size:
        style.legend(ax)
    return ax


def _fan(ax: Axes, now: Outlook, ahead: Array, present: float) -> Array:
    """Draw the outcome's quantiles, at the end of each window; one alone is drawn right across."""
    question = now.forecast.question
    fan = _as_values(now, now.fan)
    if fan.shape[1] == 1:
        fan = fan.repeat(2, axis=1)
    elif question.lead or not question.is_value:
        ahead = ahead[1:]
    else:
        fan = np.column_stack([np.full(len(fan), present), fan])
    extreme = "highest" if question.direction > 0 else "lowest"
    what = extreme if question.is_extreme else question.outcome
    when = "by then" if len(now.answer.horizons) > 1 else "in the window"
    label = "median" if question.is_value and not question.is_extreme else f"{what} {when}"
    ax.plot(ahead, fan[2], color=style.BLUE, lw=1.8, label=label)
    ax.fill_between(ahead, fan[1], fan[3], color=style.BLUE, alpha=0.3, lw=0)
    ax.fill_between(ahead, fan[0], fan[4], color=style.BLUE, alpha=0.13, lw=0, label="50% and 90%")
    return fan


def _as_values(now: Outlook, outcomes: Array) -> Array:
    """Return where outcomes lie on the series' own axis."""
    question = now.forecast.question
    if not question.is_change:
        return outcomes
    return now.answer.value + outcomes * question.change_unit(np.array(now.answer.value))
