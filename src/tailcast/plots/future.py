"""Now, and what may come next."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from tailcast._support.types import Array
from tailcast._support.words import with_unit
from tailcast.core.forecast import Forecast
from tailcast.core.labels import trailing
from tailcast.core.level import Level, Levels, Numbers
from tailcast.model.outlook import Outlook
from tailcast.plots import history, style
from tailcast.plots.traces import expect, positions

# From the gravest. Tiers of these names get them, and other levels the rest by their rank.
_COLOURS = {
    "red": "#c62828",
    "orange": "#ee7a12",
    "yellow": "#dcbb00",
    "green": style.GREEN,
    "purple": style.PURPLE,
    "grey": style.GREY,
}
_MOST_FAN = 0.5  # of the range of all else that is drawn, by which the fan may reach beyond it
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


def colours_of(now: Outlook) -> dict[Level, str]:
    """Return each level's colour, the gravest first: the same on its card, its bars and lines."""
    ranked = sorted(now.answer.levels, key=lambda level: -level.sign * level.value)
    named = {
        level: _COLOURS.get(name.strip().lower().replace("amber", "orange"))
        for level, name in now.tiers.items()
    }
    free = cycle([own for own in _COLOURS.values() if own not in named.values()] or [style.INK])
    return {level: named.get(level) or next(free) for level in ranked}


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
    colours = colours_of(now)
    heights = _as_values(now, np.array([level.value for level in colours]))
    fan = np.empty(0) if forecast.traits.one_level else _fan(ax, now, ahead, past, heights)
    for (level, colour), height in zip(colours.items(), heights, strict=True):
        ax.axhline(height, color=colour, lw=1.4, ls="--", label=style.brief(now.name(level), 24))

    schema = record.schema
    name = history.curve_name(question, schema) if question.is_value else schema.target
    name = with_unit(name, schema.unit)
    if colours:
        history.make_room(ax, np.r_[past, fan.ravel(), heights], name)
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
    style.legend(ax, 4 if ax.bbox.width > 6 * ax.figure.dpi else 2)
    return ax


def _fan(ax: Axes, now: Outlook, ahead: Array, past: Array, levels: Array) -> Array:
    """Draw the outcome's quantiles, at the end of each window; one alone is drawn right across.

    A fan so wide that it would flatten the series and the levels is cut off, with a dotted edge.
    """
    question = now.forecast.question
    fan = _as_values(now, now.fan)
    if fan.shape[1] == 1:
        fan = fan.repeat(2, axis=1)
    elif question.lead or not question.is_value:
        ahead = ahead[1:]
    else:
        fan = np.column_stack([np.full(len(fan), past[-1]), fan])
    core = np.r_[past, fan[2], levels]
    least, most = np.nanmin(core), np.nanmax(core)
    room = _MOST_FAN * (most - least) if len(levels) and most > least else np.inf
    whole, fan = fan, fan.clip(least - room, most + room)
    for edge in (least - room, most + room):
        if (whole != fan)[fan == edge].any():
            ax.plot(ahead[[0, -1]], [edge, edge], ":", color=style.BLUE, lw=1, label="cut off")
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
