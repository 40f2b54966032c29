"""``tc.report``. ``import tailcast`` loads this file, so its heavy imports wait for a call."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tailcast.backtesting.result import Backtest


def report(
    check: "Backtest",
    path: str | os.PathLike[str],
    above: float | None = None,
    *,
    below: float | None = None,
    title: str | None = None,
    **alarm: Any,
) -> Path:
    """Write a backtest as one self-contained HTML page, and return its path.

    The page opens with the verdict in plain sentences. Then come the figures, the worst misses
    and false alarms, what was done to the data, and the code that makes it again.

    Parameters
    ----------
    check
        The result of ``tc.backtest``.
    title
        The page's heading; by default, the question.
    **alarm
        ``cost``, ``loss``, ``hold`` and the other options of ``Backtest.alarm``. Without costs,
        the page says at which ones an alarm would pay.
    """
    from dataclasses import replace

    from tailcast._support import checks
    from tailcast.backtesting.result import Backtest
    from tailcast.backtesting.review import Review
    from tailcast.errors import TailcastError
    from tailcast.report.pages import backtest_page
    from tailcast.report.provenance import python_code

    if not isinstance(check, Backtest):
        raise TailcastError(
            f"A report is made from a backtest, but was given a {type(check).__name__}. "
            "Pass the result of tc.backtest."
        )
    checks.keywords(alarm, Backtest.alarm)
    review = Review.of(check, above, below=below, **alarm)
    code = python_code(check, Path(str(path)).name, {**review.asked, **alarm, "title": title})
    return replace(backtest_page(review), title=title or review.question, command=code).write(path)
