"""The patterns of multivariate extremes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tailcast._support import checks
from tailcast._support.words import with_unit
from tailcast.errors import TailcastError
from tailcast.extremes.data.intake import label_text
from tailcast.extremes.multivariate.bottleneck import Curve
from tailcast.extremes.multivariate.components import Components
from tailcast.extremes.multivariate.directions import Directions
from tailcast.plots import style
from tailcast.plots.traces import expect

_MOST_BARS = 30
_MOST_PANELS = 6
_MASKED = "#b4bcc3"
_GEOGRAPHIC = {
    **dict.fromkeys(["lat", "latitude"], "latitude (°N)"),
    **dict.fromkeys(["lon", "longitude"], "longitude (°E)"),
}


def pattern(
    result: Directions | Components | Curve, which: int = 0, *, ax: Axes | None = None
) -> Axes:
    """Draw one pattern's anomalies: a map for a field of two dimensions, and bars for a table.

    All patterns of a result share one scale.
    """
    expect(result, Directions | Components | Curve, "directions, pca or nonlinear_pca")
    if checks.count("which", which, least=0) >= len(result.maps):
        raise TailcastError(f"which is {which}, but there are {len(result.maps)} patterns, from 0.")
    ax = style.axes(ax)
    maps = result.maps
    reach = float(np.nanmax(np.abs(maps)))
    if hasattr(maps, "dims") and (field := maps[which].squeeze()).ndim == 2:
        _draw_map(ax, field, reach)
        return ax
    values, labels = np.ravel(np.asarray(maps)[which]), result.patterns.columns
    if len(values) > _MOST_BARS:
        ax.plot(values, color=style.BLUE)
        ax.set_xlabel("column")
    else:
        ax.bar(range(len(values)), values, color=np.where(values > 0, style.RED, style.BLUE))
        names = [style.brief(label_text(name), 16) for name in labels]
        ax.set_xticks(range(len(values)), names, rotation=90 if len(values) > 6 else 0)
    ax.axhline(0, color=style.GREY, lw=0.6)
    ax.set(
        ylabel=style.literal(with_unit("anomaly", maps.attrs.get("units", ""))),
        ylim=(-1.1 * reach, 1.1 * reach),
    )
    return ax


def directions(result: Directions, *, curve: Curve | None = None, ax: Axes | None = None) -> Axes:
    """Draw the rows along their first two principal components, with each pattern as an arrow.

    ``curve`` adds the result of ``nonlinear_pca`` on the same data.
    """
    expect(result, Directions, "tc.extremes.directions")
    ax = style.axes(ax, size=style.SQUARE)
    points, arrows = _flat(result.plane), _flat(result.arrows)
    opacity = min(0.6, 0.05 + 300 / len(points))
    ax.plot(*points.T, ".", color=style.GREY, ms=4.5, alpha=opacity, mew=0, rasterized=True)
    for k, (arrow, reach) in enumerate(zip(arrows, result.projections.max(), strict=True)):
        colour, tip = style.CYCLE[(k + 1) % 2 if k < 2 else k % 5], reach * arrow
        ax.annotate("", tip, (0, 0), arrowprops={"arrowstyle": "-|>", "color": colour, "lw": 1.8})
        ax.plot(*np.transpose([(0, 0), tip]), color=colour, lw=0.1)
        ax.plot([], [], color=colour, label=f"pattern {k}")
    if curve is not None:
        along = _flat(curve.fitted)[np.argsort(curve.position.to_numpy())]
        ax.plot(*along.T, color=style.INK, lw=1.2, label="nonlinear PCA")
    ax.set(xlabel="first principal component", ylabel="second principal component")
    if len(arrows) or curve is not None:
        style.legend(ax, 3)
    return ax


def patterns(result: Directions, *, curve: Curve | None = None) -> Figure:
    """Return a figure of the cloud of rows, beside each of the first six patterns."""
    import matplotlib.pyplot as plt

    count = min(len(getattr(result, "patterns", ())), _MOST_PANELS)
    figure = plt.figure(figsize=(10.5, max(4.2, 2.4 * count)), layout="constrained")
    grid = figure.add_gridspec(max(count, 1), 2 if count else 1, width_ratios=[2, 3][: count + 1])
    directions(result, curve=curve, ax=figure.add_subplot(grid[:, 0]))
    for k in range(count):
        ax = pattern(result, k, ax=figure.add_subplot(grid[k, 1]))
        title = f"Pattern {k}, strongest at {result.strongest(k)}"
        ax.set_title(style.literal(title), loc="left", fontsize=10, color=style.INK)
    return figure


def _draw_map(ax: Axes, field: Any, reach: float) -> None:
    if str(field.dims[0]).lower().startswith(("lon", "x")):
        field = field.T
    (up, y), (across, x) = ((name, field[name].to_numpy()) for name in field.dims)
    x, y = (each if each.dtype.kind in "iuf" else np.arange(len(each)) for each in (x, y))
    if str(across).lower().startswith("lon"):
        x = np.unwrap(x, period=360)
    if field.isnull().any():  # masked cells; a grey that no anomaly has
        ax.set_facecolor(_MASKED)
        ax.fill([], [], color=_MASKED, label="no data")
        style.legend(ax)
    mesh = ax.pcolormesh(x, y, field, cmap="RdBu_r", vmin=-reach, vmax=reach, rasterized=True)
    style.colour_bar(ax, mesh, with_unit("anomaly", field.attrs.get("units", "")))
    ax.set(xlabel=_axis_label(field[across]), ylabel=_axis_label(field[up]))


def _axis_label(coordinate: Any) -> str:
    unit = coordinate.attrs.get("units", "")
    usual = _GEOGRAPHIC.get(str(coordinate.name).lower())
    if usual and (not unit or unit.lower().startswith("deg")):
        return usual
    return style.literal(with_unit(coordinate.attrs.get("long_name", coordinate.name), unit))


def _flat(points: Any) -> Any:
    """Return the first two coordinates, of which one column has only the first."""
    return np.pad(np.asarray(points), ((0, 0), (0, 1)))[:, :2]
