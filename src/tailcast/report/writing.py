"""``tc.report``. ``import tailcast`` loads this file, so its heavy imports wait for a call."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tailcast.backtesting.result import Backtest
    from tailcast.extremes.analysis.result import Analysis
    from tailcast.extremes.multivariate.directions import Directions
    from tailcast.report.layout import Page


def report(
    check: "Backtest | Analysis | Directions",
    path: str | os.PathLike[str],
    above: float | None = None,
    *,
    below: float | None = None,
    title: str | None = None,
    unit: str | None = None,
    **alarm: Any,
) -> Path:
    """Write a result as one self-contained HTML page, and return its path.

    The page opens with the verdict in plain sentences. For a backtest there follow the figures, the
    worst misses and false alarms, what was done to the data, and the code that makes it again.

    Parameters
    ----------
    check
        The result of ``tc.backtest``, ``tc.extremes.return_levels`` or ``tc.extremes.directions``.
    title
        The page's heading; by default, the question.
    unit
        The values' unit, such as ``"m"``; by default, the one that their file gave.
    above, below, **alarm
        For a backtest: the level, and ``cost``, ``loss``, ``hold`` and the other options of
        ``Backtest.alarm``. Without costs, the page says at which ones an alarm would pay.
    """
    from dataclasses import replace

    from tailcast._support import checks
    from tailcast.backtesting.result import Backtest
    from tailcast.backtesting.review import Review
    from tailcast.errors import TailcastError
    from tailcast.report import pages
    from tailcast.report.provenance import python_code

    if not isinstance(check, Backtest):
        page = _extremes_page(check, unit)
        if alarm or (above, below) != (None, None):
            raise TailcastError("Only a backtest's report takes a level or an alarm. Leave it out.")
        return page.titled(title).write(path)
    checks.keywords(alarm, Backtest.alarm)
    review = Review.of(check.in_unit(unit), above, below=below, **alarm)
    options = {**review.asked, **alarm, "title": title, "unit": unit}
    code = python_code(check, Path(str(path)).name, options)
    return replace(pages.backtest_page(review), command=code).titled(title).write(path)


def _extremes_page(result: object, unit: str | None) -> "Page":
    from dataclasses import replace

    from tailcast.errors import TailcastError
    from tailcast.extremes.analysis.result import Analysis
    from tailcast.extremes.multivariate.directions import Directions
    from tailcast.report import pages

    if isinstance(result, Analysis):
        return pages.levels_page(replace(result, unit=unit or result.unit))
    if isinstance(result, Directions):
        return pages.directions_page(result.in_unit(unit))
    raise TailcastError(
        f"Cannot make a report of a {type(result).__name__}. Pass the result of tc.backtest, "
        "tc.extremes.return_levels or tc.extremes.directions."
    )
