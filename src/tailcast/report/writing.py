"""``tc.report``. ``import tailcast`` loads this file, so its heavy imports wait for a call."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tailcast._support import checks
from tailcast.errors import TailcastError
from tailcast.report import pages

if TYPE_CHECKING:
    from tailcast.backtesting.result import Backtest
    from tailcast.core.forecast import Forecast
    from tailcast.extremes.analysis.result import Analysis
    from tailcast.extremes.multivariate.contours import Contours
    from tailcast.extremes.multivariate.directions import Directions
    from tailcast.fleet.verification import Verification
    from tailcast.report.layout import Page


def report(
    check: "Forecast | Backtest | Verification | Analysis | Contours | Directions",
    path: str | os.PathLike[str] | None,
    above: float | Sequence[float] | None = None,
    *,
    below: float | Sequence[float] | None = None,
    title: str | None = None,
    unit: str | None = None,
    **options: Any,
) -> Any:
    """Write a result as one self-contained HTML page, and return its path.

    The page opens with the verdict in plain sentences. For a backtest there follow the figures, the
    worst misses and false alarms, what was done to the data, and the code that makes it again. For
    a forecast it is the outlook: each level's chance by horizon, the fan, and the reasons.

    Parameters
    ----------
    check
        The result of ``model.forecast``, ``tc.backtest``, ``tc.verify``, ``tc.fleet.verify``,
        ``tc.extremes.return_levels``, ``tc.extremes.contours`` or ``tc.extremes.directions``.
    path
        With None, nothing is written, and the page's text is returned. Threads may do so at once.
    title
        The page's heading; by default, the question.
    unit
        The values' unit, such as ``"m"``; by default, the one that their file gave.
    above, below
        The level; for a forecast, one or a list.
    **options
        For a forecast: its ``origin``, by default the last, and a ``max_age`` past which the page
        gives no chance. For a backtest: ``cost``, ``loss``, ``hold`` and the other options of
        ``Backtest.alarm``, and rules to set it ``against``. Without costs, the page says at which
        ones an alarm would pay.
    """
    from tailcast.backtesting.result import Backtest
    from tailcast.core.forecast import Forecast
    from tailcast.core.level import Levels
    from tailcast.model.outlook import Outlook

    if isinstance(check, Forecast):
        for name in options:
            checks.one_of("An option of a forecast's report", name, ("origin", "max_age"))
        levels = Levels.of(above, below, check.question.level)
        now = Outlook.of(check.in_unit(unit), levels, origin=options.get("origin"))
        page = pages.outlook_page(now, options.get("max_age"))
    elif isinstance(check, Backtest):
        checks.keywords(options.keys() - {"against"}, Backtest.alarm)
        name = Path(str(path or "report.html")).name
        asked = {"above": above, "below": below, **options}
        page = pages.repeatable_page(check, name, asked, title=title, unit=unit)
    else:
        page = _finished_page(check, unit)
        if options or (above, below) != (None, None):
            raise TailcastError("Only a backtest's report takes a level or an alarm. Leave it out.")
    page = page.titled(title)
    return page.html() if path is None else page.write(path)


def _finished_page(result: object, unit: str | None) -> "Page":
    from tailcast.extremes.analysis.result import Analysis
    from tailcast.extremes.multivariate.contours import Contours
    from tailcast.extremes.multivariate.directions import Directions
    from tailcast.fleet.verification import Verification

    if isinstance(result, Verification):
        if unit:
            raise TailcastError("A network's series may differ in their unit. Leave it out.")
        return pages.network_page(result)
    if isinstance(result, Analysis):
        return pages.levels_page(replace(result, unit=unit or result.unit))
    if isinstance(result, Contours):  # a unit that is given is the first column's
        units = result.units | ({result.data.columns[0]: unit} if unit else {})
        return pages.contours_page(replace(result, units=units))
    if isinstance(result, Directions):
        return pages.directions_page(result.in_unit(unit))
    raise TailcastError(
        f"Cannot make a report of a {type(result).__name__}. Pass the result of tc.backtest, "
        "tc.fleet.verify, model.forecast, or tc.extremes.return_levels, contours or directions."
    )
