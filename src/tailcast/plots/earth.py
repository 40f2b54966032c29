"""The Earth's orientation: forecasts, and the parts of the pole's motion."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from tailcast.eop.dates import dates_of
from tailcast.eop.history import daily
from tailcast.eop.wobbles import Wobbles
from tailcast.errors import TailcastError
from tailcast.plots import style
from tailcast.plots.traces import expect, panels, trace

_LABELS = {"x": "x (arcsec)", "y": "y (arcsec)", "ut1_utc": "UT1−UTC (s)"}
_NINETY = 1.645  # standard deviations
_SHOWN_DAYS = 730


def earth_orientation(forecast: pd.DataFrame, history: Any = None) -> Figure:
    """Draw a forecast of ``tc.eop`` with its 90% interval, after the history's last two years."""
    expect(forecast, pd.DataFrame, "tc.eop.forecast")
    names = [name for name in _LABELS if name in forecast and f"{name}_sd" in forecast]
    if not names:
        raise TailcastError("The table is no forecast: pass the result of tc.eop.forecast.")
    past = pd.DataFrame() if history is None else daily(history)
    figure, axes = panels(len(names), height=1.9)
    dates = dates_of(forecast.index)
    for ax, name in zip(axes, names, strict=True):
        if name in past:
            recent = past[name].loc[forecast.index[0] - _SHOWN_DAYS : forecast.index[-1]]
            trace(ax, _dated(recent), color=style.INK, lw=1.2, label="observed")
        mean, reach = forecast[name], _NINETY * forecast[f"{name}_sd"]
        trace(ax, _dated(mean), color=style.BLUE, lw=1.4, label="forecast")
        style.band(ax, dates, mean - reach, mean + reach, label="90% interval")
        ax.set_ylabel(_LABELS[name])
    style.legend(axes[0])
    return figure


def wobbles(result: Wobbles) -> Figure:
    """Draw the Chandler wobble, the annual term and the drift, each beside its excitation."""
    expect(result, Wobbles, "tc.eop.decompose")
    parts = {"chandler": "Chandler", "annual": "annual", "drift": "drift"}
    figure, axes = panels(len(parts), columns=2, height=1.9)
    for (part, title), *pair in zip(parts.items(), axes[::2], axes[1::2], strict=True):
        for ax, table in zip(pair, (result.motion[part], result.excitation[part]), strict=True):
            for name, colour in zip(table, (style.BLUE, style.RED), strict=True):
                label = {"chi1": "excitation χ₁", "chi2": "excitation χ₂"}.get(name, f"pole {name}")
                width = 1.2 if part == "drift" else 0.5
                trace(ax, _dated(1000 * table[name]), color=colour, lw=width, label=label)
        pair[0].set_ylabel(f"{title} (mas)")
    for ax in axes[:2]:
        style.legend(ax)
    return figure


def _dated(series: pd.Series) -> pd.Series:
    return series.set_axis(dates_of(series.index))
