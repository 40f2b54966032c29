"""The board: every series on one page, worst first. Like a report, it holds no script."""

import math
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import numpy as np

from tailcast._support.words import after_number, percent, significant
from tailcast.model.answer import Answer
from tailcast.report.layout import template
from tailcast.series.times.durations import roughly
from tailcast.serving.status import STATES, Snapshot, Status

_HEADINGS = {"at_risk": "At risk", "stale": "Stale", "doubtful": "To check", "calm": "Calm"}
_RELOAD_SECONDS = (15, 60)
_LONG_NAME = 36  # characters; if most are longer, as selectors are, each gets a line of its own
_WIDTH, _HEIGHT, _MARGIN = 120, 36, 3  # of a sparkline, as in board.html


@dataclass(frozen=True)
class Sparkline:
    """An SVG path of the recent values, its end, and the height of each level by its severity."""

    path: str
    end: tuple[int, int]
    levels: list[tuple[int, int]]

    @classmethod
    def of(cls, status: Status) -> "Sparkline":
        """The scale reaches the first level that the values have not."""
        answer, values = status.answer, status.recent
        assert answer and values is not None
        low, high = np.nanmin(values), np.nanmax(values)
        shown = []
        for risk in status.risks if answer.question.is_value else ():
            shown.append(risk)
            if not answer.question.as_meant(risk.level).crossed(values).any():
                break
        ends = [low, high, *(risk.level.value for risk in shown)]
        scale = [min(ends), max(ends)], [_HEIGHT - _MARGIN, _MARGIN]
        heights = np.interp(values, *scale).round(1).tolist()
        across = np.linspace(0, _WIDTH - _MARGIN, len(values)).round().astype(int).tolist()
        points = [(x, y) for x, y in zip(across, heights, strict=True) if not math.isnan(y)]
        levels = [(risk.severity, round(np.interp(risk.level.value, *scale))) for risk in shown]
        end = across[-1], round(np.interp(answer.value, *scale))
        return cls("M" + " ".join(f"{x},{y:g}" for x, y in [*points[:-1], end]), end, levels)


def board(snapshot: Snapshot, every: float, *, title: str | None = None, search: str = "") -> str:
    """Return the page, with only the series whose names hold ``search``."""
    statuses = snapshot.ranked
    found = [status for status in statuses if search.casefold() in status.name.casefold()]
    groups = {state: [status for status in found if status.state == state] for state in STATES}
    return template(Path(__file__).with_name("board.html")).render(
        snapshot=snapshot,
        title=title or "Chances of crossing",
        question=_question([status.answer for status in statuses if status.answer]),
        tiers=max([1, *(len(status.risks) for status in statuses)]),
        horizons=max([1, *(len(status.horizons) for status in statuses)]),
        has_long_names=2 * sum(len(own.name) > _LONG_NAME for own in found) > len(found),
        search=search,
        groups=groups,
        headings=_HEADINGS,
        threshold=percent(snapshot.threshold),
        refreshed=time.strftime("%Y-%m-%d %H:%M:%S %Z", time.localtime(snapshot.made_at)),
        reload=round(min(max(every, _RELOAD_SECONDS[0]), _RELOAD_SECONDS[1])),
        address=address,
        sparkline=Sparkline.of,
        brief=_brief,
        number=lambda value: significant(value, 4, ","),
        unit=after_number,
        age=lambda answer: _age(answer.age()),
    )


def address(name: str) -> str:
    """Return the link from the board to a series. A browser would take ".." for a folder."""
    return f"series/{'?name=' if name in ('.', '..') else ''}{quote(name, safe='')}"


def _question(answers: list[Answer]) -> str:
    if not answers:
        return ""
    questions = {answer.question.describe(answer.schema) for answer in answers}
    subject = questions.pop() if len(questions) == 1 else "a series"
    side = answers[0].levels[0].side
    shorter = ", and the same over shorter horizons" if len(answers[0].horizons) > 1 else ""
    return f"The chance that {subject} is {side} each level{shorter}."


def _brief(chance: float) -> str:
    """Return a chance in at most four characters, which never round to certainty."""
    if chance < 0.01:
        return "<1%"
    return ">99%" if chance > 0.99 else f"{chance:.0%}"


def _age(seconds: float) -> str:
    if math.isnan(seconds):
        return ""
    return f"{roughly(seconds)} ago" if seconds >= 0 else f"{roughly(-seconds)} ahead"
