"""Figures as they are set in a page."""

import base64
import io
import re
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from tailcast.plots import style

_PHONE_INCHES = 4.2
_FONTS = "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif"
# Matplotlib reads these only from its global settings, so they are lent under a lock. Text stays
# text, which the browser can set in any script, and the same figure gives the same bytes.
_SVG = {"svg.fonttype": "none", "svg.hashsalt": "tailcast", "svg.image_inline": True}
_lending = threading.Lock()


@dataclass(frozen=True)
class Chart:
    """A figure: ``draw(ax)`` fills its axes.

    A wide chart fills the page, and is drawn a second time for phones so that its text stays
    legible. The others stand two to a row.
    """

    draw: Callable[[Axes], object]
    title: str
    caption: str = ""
    wide: bool = False
    height: float = style.WIDE[1]  # inches

    def image(self, *, phone: bool = False) -> str:
        """Return the figure as the ``data:`` address of an SVG image."""
        width = _PHONE_INCHES if phone else (style.WIDE if self.wide else style.SQUARE)[0]
        text = io.StringIO()
        with _lending, mpl.rc_context(), warnings.catch_warnings():
            mpl.rcdefaults()  # a user's dark theme or TeX would not suit the page
            mpl.rcParams.update(_SVG)  # type: ignore[arg-type]
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser has its own fonts
            figure = Figure((width, self.height), dpi=150, layout="constrained")
            canvas = FigureCanvasSVG(figure)
            self.draw(figure.add_subplot())
            # savefig would draw it twice.
            canvas.print_svg(text, metadata={"Date": None})  # type: ignore[no-untyped-call]
        svg = re.sub(r"'DejaVu Sans', [^;\"<>]*sans-serif", _FONTS, text.getvalue())
        return (
            f"data:image/svg+xml;base64,{base64.b64encode(svg.encode(errors='replace')).decode()}"
        )
