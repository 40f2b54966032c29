"""The look-alikes behind an analogue forecast."""

import re

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from tailcast._support.words import counted
from tailcast.core.level import Level
from tailcast.core.outcomes import OUTCOMES
from tailcast.methods.analogues.explanation import LookAlikes
from tailcast.plots import style
from tailcast.plots.traces import expect


def look_alikes(
    found: LookAlikes,
    *,
    above: float | None = None,
    below: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw ``tc.methods.look_alikes(...)``: the tube, its futures, and a histogram of outcomes.

    With a level, the look-alikes that crossed it are red.
    """
    expect(found, LookAlikes, "tc.methods.look_alikes(forecast)")
    level = None if above is None and below is None else Level.of(above, below)
    outcomes = found.table["outcome"].to_numpy()
    crossed = level.crossed(outcomes) if level else np.zeros(len(outcomes), bool)
    ax, steps = style.axes(ax), found.observed.index.to_numpy()
    values = np.hstack([found.pasts, found.futures])
    lines = np.stack(np.broadcast_arrays(steps, values), axis=-1)
    opacity = float(np.clip(3 / np.sqrt(len(lines) + 1), 0.08, 0.7))
    for chosen, colour in ((~crossed, style.BLUE), (crossed, style.RED)):
        ax.add_collection(LineCollection(list(lines[chosen]), color=colour, lw=0.7, alpha=opacity))
    ax.plot([], [], color=style.BLUE, lw=1, label=counted(len(lines), "look-alike"))
    if level:
        ax.plot(
            [], [], color=style.RED, lw=1, label=f"{crossed.sum():,} {level.side} {level.value:g}"
        )
    ax.plot(found.observed.loc[:0], "o-", color=style.INK, lw=2, ms=3, label="observed")
    ax.plot(found.observed.loc[0:], ":", color=style.INK, lw=2)
    origin = re.sub(r"(\.\d{3})000\b", r"\1", str(found.origin))
    ax.axvline(0, color=style.GREY, lw=0.8)
    ax.set(xlabel=style.literal(f"steps from {origin}"), ylabel=style.literal(found.target))
    ax.set_xlim(steps[0], steps[-1])
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    _histogram(ax, found, crossed, level)
    style.legend(ax)
    return ax


def _histogram(ax: Axes, found: LookAlikes, crossed: np.ndarray, level: Level | None) -> None:
    is_value = OUTCOMES[found.outcome].is_value
    side = style.axes(ax.inset_axes((1.03, 0, 0.25, 1), sharey=ax if is_value else None))
    outcomes = found.table["outcome"].to_numpy()
    side.hist(
        [outcomes[~crossed], outcomes[crossed]],
        bins=np.histogram_bin_edges(outcomes, 20).tolist(),
        stacked=True,
        orientation="horizontal",
        color=[style.BLUE, style.RED],
    )
    side.tick_params(left=False, labelleft=False, labelright=not is_value)
    side.xaxis.set_major_locator(MaxNLocator(3, integer=True))
    side.set_xlabel("look-alikes")
    side.set_ylabel(f"outcome: {found.outcome}")
    side.yaxis.set_label_position("right")
    if level:
        side.axhline(level.value, color=style.RED, lw=1, ls="--")
        if is_value:
            ax.axhline(level.value, color=style.RED, lw=1, ls="--")
