"""Numbers, times, tables and users' text, as people read them.

``tailcast --help`` loads this file, so NumPy and pandas wait for a call.
"""

import math
import re
import textwrap
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

BLANK = "–"  # in place of a missing value
MIDNIGHT = " 00:00:00"
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def percent(chance: float) -> str:
    """Return a chance as a percentage that never rounds to certainty.

    >>> [percent(p) for p in (0, 0.00003, 0.0042, 0.371, 0.9992, 1)]
    ['0%', 'under 0.1%', '0.4%', '37%', 'over 99%', '100%']
    """
    if 0 < chance < 0.001:
        return "under 0.1%"
    if 0.99 < chance < 1:
        return "over 99%"
    if 0 < chance < 0.0995:
        return f"{chance:.1%}"
    return f"{chance:.0%}"


def share(value: float) -> str:
    """Return a share of any sign as a percentage, with a decimal where that shows the sign."""
    if 0 < abs(value) < 0.02 or 0.99 < value < 1:
        return f"{value:.1%}"
    return f"{value:,.0%}"


def share_range(lower: float, upper: float) -> str:
    """Return an interval in a non-statistician's words."""
    return f"likely range: {share(lower)} to {share(upper)}"


def with_interval(
    value: float, lower: float = math.nan, upper: float = math.nan, form: str = ".3f"
) -> str:
    """Return a score with its interval, where it has them.

    >>> with_interval(0.5, 0.41, 0.6, ".2f"), with_interval(0.5)
    ('0.50 (0.41 to 0.60)', '0.500')
    """
    if math.isnan(value):
        return BLANK
    if math.isnan(lower):
        return f"{value:{form}}"
    return f"{value:{form}} ({lower:{form}} to {upper:{form}})"


def decimals(size: float, figures: int) -> int:
    """Return the decimals that give a positive number so many significant figures.

    >>> decimals(0.042, 2), decimals(4200, 2)
    (3, -2)
    """
    return figures - 1 - math.floor(math.log10(size))


def significant(value: float, figures: int, thousands: str = "") -> str:
    """Return a number to so many figures, but in full where an exponent would be harder to read.

    >>> significant(3.14159, 4), significant(314159.2, 4, ","), significant(4162.3, 3)
    ('3.142', '314,159', '4162')
    """
    if 10 ** min(figures, 4) - 0.5 <= abs(value) < 1e12:
        return f"{value:{thousands}.0f}"
    return f"{value:.{figures}g}"


def aligned(values: Iterable[float]) -> list[str]:
    """Return numbers to five figures, all with the same decimals."""
    import numpy as np

    rounded = [float(f"{value:.5g}") for value in values]
    places = max(len(np.format_float_positional(value).partition(".")[2]) for value in rounded)
    if places > 7:
        return [f"{value:.4g}" for value in rounded]
    return [f"{value:,.{places}f}" for value in rounded]


def counted(count: int, noun: str) -> str:
    """Return a count with its noun.

    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def after_number(unit: str) -> str:
    """Return a unit as it follows a number.

    >>> [f"4{after_number(unit)}" for unit in ("m", "0.1 mm", "")]
    ['4 m', '4 × 0.1 mm', '4']
    """
    return f" × {unit}" if unit[:1].isdigit() else f" {unit}".rstrip()


def with_unit(name: object, unit: str) -> str:
    """Return a name with its unit in brackets, unless it has it already.

    >>> with_unit("hs", "m"), with_unit("hs [m]", "m"), with_unit("hs", "")
    ('hs (m)', 'hs [m]', 'hs')
    """
    if not unit or f"({unit})" in str(name) or f"[{unit}]" in str(name):
        return str(name)
    return f"{name} ({unit})"


def stamp(time: Any, *, daily: bool = False) -> str:
    """Return a time as a person would type it. In ``daily`` data, midnight is just its date."""
    if not isinstance(time, datetime):
        return f"{time:.12g}" if isinstance(time, float) else str(time)
    text = time.replace(tzinfo=None).isoformat(" ")
    if daily and text.endswith(MIDNIGHT):
        return text.removesuffix(MIDNIGHT)
    text = text.rstrip("0") if "." in text else text.removesuffix(":00")
    return f"{text} {time.tzname()}" if time.tzinfo else text


def stamps(times: Any) -> list[str]:
    """Return times in one form, for a column: on the local clock, and no finer than they need."""
    import pandas as pd

    index = pd.Index(times)
    if not isinstance(index, pd.DatetimeIndex):
        return list(map(stamp, index))
    texts = list(index.tz_localize(None).astype(str))
    if all(len(text) == 19 and text.endswith(":00") for text in texts):  # whole minutes
        return [text[:-3] for text in texts]
    return texts


def tabulated(table: "pd.DataFrame", form: str = ".5g", missing: str = "NaN") -> str:
    """Return a table with its index as the first column, and its floats in this ``form``."""
    as_text = f"{{:{form}}}".format
    return table.reset_index().to_string(index=False, float_format=as_text, na_rep=missing)


def in_columns(rows: Sequence[Sequence[str]], sides: str) -> str:
    """Return rows of cells as lines. ``sides`` has a ``<`` or ``>`` for each column.

    >>> print(in_columns([["name", "n"], ["hs", "12"]], "<>"))
    name   n
    hs    12
    """
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    forms = [f"{side}{width}" for side, width in zip(sides, widths, strict=True)]
    return "\n".join("  ".join(map(format, row, forms)).rstrip() for row in rows)


def shortened(text: str, most: int) -> str:
    """Return text cut to ``most`` characters."""
    return text if len(text) <= most else f"{text[: most - 1]}…"


def wrapped(text: str) -> str:
    """Return a paragraph that fits a terminal."""
    return textwrap.fill(text, 88, break_on_hyphens=False)


def printable(text: object) -> str:
    r"""Return text with the characters that would steer a terminal spelled out.

    >>> print(printable("\x1b[2Jwaves"))
    \x1b[2Jwaves
    """
    return _CONTROL.sub(lambda match: ascii(match.group())[1:-1], str(text))
