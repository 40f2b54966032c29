"""The look that all figures share, set on each axes. Matplotlib's own settings are left alone."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from tailcast._support.files import whole_file
from tailcast._support.words import printable, shortened
from tailcast.errors import TailcastError

# After Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
INK = "#22303c"  # what was observed
BLUE = "#0b6fb0"  # what tailcast says: forecasts, fitted curves, and (paler) their intervals
RED = "#cf4a1b"  # levels and events
AMBER = "#e69f00"  # alarms
GREEN = "#00876c"
PURPLE = "#a8599a"
GREY = "#74818c"  # references: the diagonal, zero, a baseline
FAINT = "#e3e8ec"  # grid lines
CYCLE = (BLUE, RED, GREEN, AMBER, PURPLE, GREY)
_BAND_OPACITY = 0.18

WIDE = (8.6, 3.8)  # inches
SQUARE = (4.2, 3.8)
_FORMATS = (".png", ".svg", ".pdf")


def axes(ax: Axes | None = None, *, size: tuple[float, float] = WIDE) -> Axes:
    """Return ``ax``, or the axes of a new pyplot figure of this size, in tailcast's look."""
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.figure(figsize=size, layout="constrained").add_subplot()
    if not isinstance(ax, Axes):
        raise TailcastError(f"ax is a {type(ax).__name__}, but must be one Matplotlib Axes.")
    for name, spine in ax.spines.items():
        spine.set(visible=name not in ("top", "right"), color=GREY, linewidth=0.6)
    ax.tick_params(which="both", color=GREY, labelcolor=INK, labelsize=9, width=0.6)
    for label in (ax.xaxis.label, ax.yaxis.label):
        label.set(color=INK, fontsize=9.5)
    ax.grid(color=FAINT, linewidth=0.6)
    ax.set_axisbelow(True)
    if not ax.has_data():
        ax.set_prop_cycle(color=CYCLE)
    return ax


def literal(text: object) -> str:
    r"""Return users' text for a title or a label, where "$x$" would be read as a formula.

    >>> print(literal("US$ to A$"))
    US\$ to A\$
    """
    return printable(text).replace("$", r"\$")


def brief(text: str, most: int = 32) -> str:
    """Return users' text as ``literal`` does, cut to ``most`` characters so that it fits."""
    return literal(shortened(text, most))


def legend(ax: Axes, columns: int = 4) -> None:
    """Name the labelled marks in a row above the axes, where no data can hide them."""
    ax.yaxis.get_offset_text().set_horizontalalignment("right")  # a factor such as 1e6 makes way
    ax.legend(
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=columns,
        frameon=False,
        fontsize=9,
        labelcolor=INK,
        borderpad=0,
        handlelength=1.4,
        handletextpad=0.5,
        columnspacing=1.2,
    )


def set_margins(ax: Axes) -> None:
    """Fit lone axes, with a ``legend`` and no x label, to their figure, in place of its layout.

    Matplotlib's own layouts measure every tick, which takes as long as drawing them.
    """
    figure, key = ax.figure.figure, ax.get_legend()
    assert key
    width, height = figure.get_size_inches()
    numbers = ax.yaxis.get_major_formatter().format_ticks(list(ax.get_yticks()))
    left = 0.35 + 0.16 * ax.get_ylabel().count("\n") + 0.08 * max(4, *map(len, numbers))  # inches
    key_width, key_height = (side / figure.dpi for side in key.get_window_extent().size)
    top = 1 - (key_height + 0.12) / height
    figure.set_layout_engine("none")
    ax.set_position((left / width, 0.45 / height, 1 - (left + 0.22) / width, top - 0.45 / height))
    indent = max(min(left, width - key_width - 0.1), 0)
    key.set_bbox_to_anchor((indent / width, top), figure.transFigure)


def date_ticks(ax: Axes, x: Any) -> None:
    """If ``x`` holds dates, label them briefly, with no more ticks than the axis's width holds."""
    if x.dtype.kind != "M":
        return
    inches = ax.bbox.width / ax.figure.dpi
    most = max(6, round(1.5 * inches))
    # Round days of the month would put the 31st right beside the 1st.
    by_days = 2 <= np.ptp(ax.get_xlim()) < 60
    locator = AutoDateLocator(None, 2, most, interval_multiples=not by_days)  # type: ignore[no-untyped-call]
    ax.xaxis.set_major_locator(locator)
    dates = ConciseDateFormatter(locator)  # type: ignore[no-untyped-call]
    dates.formats[2] = dates.zero_formats[2] = "%d %b"  # a bare day could be taken for an hour
    dates.offset_formats[2] = "%Y"
    ax.xaxis.set_major_formatter(dates)


def band(ax: Axes, x: Any, low: Any, high: Any = 0, label: str | None = None) -> None:
    """Shade an interval, or the area under a curve."""
    ax.fill_between(x, low, high, color=BLUE, alpha=_BAND_OPACITY, lw=0, label=label)


def colour_bar(ax: Axes, mesh: Any, label: str) -> None:
    """Put a map's scale beside it. A map has no grid."""
    bar = ax.figure.colorbar(mesh, ax=ax, pad=0.015)
    bar.set_label(literal(label), color=INK, fontsize=9.5)
    bar.ax.tick_params(which="both", labelsize=9, labelcolor=INK, color=GREY)
    bar.outline.set_visible(False)
    ax.grid(visible=False)


def save(figure: Figure | Axes, path: str | os.PathLike[str]) -> None:
    """Write a figure, or the figure of these axes, as PNG, SVG or PDF: whole or not at all."""
    if Path(path).suffix.lower() not in _FORMATS:
        raise TailcastError(f"Cannot write {path}: its name must end in .png, .svg or .pdf.")
    whole = figure if isinstance(figure, Figure) else figure.figure.figure
    with whole_file(path) as draft:
        whole.savefig(draft, dpi=150, format=Path(path).suffix.lower()[1:])
