"""One self-contained HTML page of sections, for a phone, a desk or a printer.

All text is escaped. The page holds no script and asks the network for nothing.
"""

import base64
import io
import os
import re
import threading
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from typing import Literal, Self, TypeAlias

import jinja2
import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from tailcast._support.files import whole_file
from tailcast._support.words import BLANK, percent, printable, significant
from tailcast.errors import TailcastError
from tailcast.plots import style

_PHONE_INCHES = 4.2
_FONTS = "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif"
# Matplotlib reads these only from its global settings, so they are lent under a lock. Text stays
# text, which the browser can set in any script, and the same figure gives the same bytes.
_SVG = {"svg.fonttype": "none", "svg.hashsalt": "tailcast", "svg.image_inline": True}
_lending = threading.Lock()
_SUFFIXES = (".html", ".htm")

Tone: TypeAlias = Literal["good", "bad", "unsure", "plain"]


@dataclass(frozen=True)
class Finding:
    """A question, its answer in a word or two, and the reason in plain sentences."""

    question: str
    answer: str
    reason: str
    tone: Tone = "unsure"
    colour: str = ""  # of its edge, if it is about a level that has one


@dataclass(frozen=True)
class Alert:
    """What the reader must know before the answer."""

    text: str


@dataclass(frozen=True)
class Bar:
    """A table's cell that shows a chance, in words and as a length."""

    chance: float
    colour: str = style.BLUE

    def __str__(self) -> str:
        return percent(self.chance)


@dataclass(frozen=True)
class Fact:
    """One number set large, and what it is."""

    value: str
    label: str


@dataclass(frozen=True)
class TextTable:
    """A table without its index. Floats get four figures; pass text for anything else."""

    frame: pd.DataFrame
    caption: str = ""
    folded: bool = False  # a long one opens at a click on its caption

    @property
    def rows(self) -> list[list[str | Bar]]:
        return [[_cell(cell) for cell in row] for row in self.frame.itertuples(index=False)]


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


# Plain text is a paragraph. Neighbouring findings, facts and small charts share a row.
Block: TypeAlias = str | Alert | Finding | Fact | Chart | TextTable


@dataclass(frozen=True)
class Section:
    heading: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    """A title, the verdict, the sections, then the notices and the command that repeats it."""

    title: str
    subtitle: str = ""
    verdict: Sequence[Block] = ()
    sections: Sequence[Section] = ()
    notices: Sequence[str] = ()  # what was done to the data
    command: str = ""
    credit: str = ""

    def titled(self, title: str | None) -> Self:
        """Return the page under a user's heading. Its own then opens the subtitle."""
        if not title:
            return self
        own = self.title if self.title.endswith("?") else f"{self.title}."
        return replace(self, title=title, subtitle=f"{own} {self.subtitle}".strip())

    def html(self) -> str:
        """Return the page's text."""
        return template(Path(__file__).with_name("layout.html")).render(
            page=self, version=version("tailcast")
        )

    def write(self, path: str | os.PathLike[str]) -> Path:
        """Write the page, whole or not at all, and return its path."""
        check_path(path)
        with whole_file(path) as draft:
            draft.write_text(self.html(), encoding="utf-8", errors="replace")
        return Path(path).expanduser()


def check_path(path: str | os.PathLike[str]) -> None:
    """Refuse a name that is no page's, which may well be that of the data."""
    if not isinstance(path, str | os.PathLike) or Path(path).suffix.lower() not in _SUFFIXES:
        raise TailcastError(f"Cannot write a report to {path}: its name must end in .html.")


def _cell(value: object) -> str | Bar:
    if isinstance(value, Bar):
        return value
    if pd.isna(value):
        return BLANK
    return significant(value, 4, ",") if isinstance(value, float) else str(value)


def _runs(blocks: Sequence[Block]) -> list[tuple[str, list[Block]]]:
    """Group neighbouring blocks by the name of their kind."""
    kinds = groupby(blocks, lambda block: type(block).__name__)
    return [(kind, list(run)) for kind, run in kinds]


def _as_text(value: object) -> object:
    return value if hasattr(value, "__html__") else printable(value)


@cache
def template(path: Path) -> jinja2.Template:
    """Return a template that escapes all text, and may include the reports' style sheet."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([path.parent, Path(__file__).parent]),
        autoescape=True,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["runs"] = _runs
    return environment.get_template(path.name)
