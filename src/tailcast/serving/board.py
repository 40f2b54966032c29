"""The server's pages: the board of every series, worst first; the events; and one series."""

import base64
import hashlib
import math
import time
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import numpy as np
from markupsafe import Markup

from tailcast._support.types import Array
from tailcast._support.words import after_number, percent, significant
from tailcast.errors import TailcastError
from tailcast.model.alarms import Event
from tailcast.report import pages
from tailcast.report.layout import Alert, Page, template
from tailcast.series.times.durations import roughly
from tailcast.serving.desk import Settings
from tailcast.serving.scheduler import Scheduler
from tailcast.serving.status import STATES, Overview, Status
from tailcast.serving.tracking import Track

_HEADINGS = {"at_risk": "At risk", "stale": "Stale", "doubtful": "To check", "calm": "Calm"}
_NEW_SECONDS = 3 * 3600  # as board.html says
_MOST_ROWS = 1000  # under one heading
_LONG_NAME = 36  # characters; if most are longer, as selectors are, each gets a line of its own
_WIDTH, _HEIGHT, _MARGIN = 120, 36, 3  # of a sparkline, as in board.html
_POINTS = 60


@dataclass(frozen=True)
class Sparkline:
    """An SVG path of the recent values, its end, and the height of each level by its severity."""

    path: str
    end: tuple[int, int]
    levels: list[tuple[int, int]]

    @classmethod
    def of(cls, track: Track) -> "Sparkline":
        """The scale reaches the first level that the values have not."""
        answer = track.answer
        values = _thinned(track.recent, answer.levels[0].sign)
        low, high = np.nanmin(values), np.nanmax(values)
        shown = []
        for tier in track.tiers if answer.question.is_value else ():
            shown.append(tier)
            if not answer.question.as_meant(tier.level).crossed(values).any():
                break
        ends = [low, high, *(tier.level.value for tier in shown)]
        scale = [min(ends), max(ends)], [_HEIGHT - _MARGIN, _MARGIN]
        heights = np.interp(values, *scale).round(1).tolist()
        across = np.linspace(0, _WIDTH - _MARGIN, len(values)).round().astype(int).tolist()
        points = [(x, y) for x, y in zip(across, heights, strict=True) if not math.isnan(y)]
        levels = [(tier.severity, round(np.interp(tier.level.value, *scale))) for tier in shown]
        end = across[-1], round(np.interp(answer.value, *scale))
        return cls("M" + " ".join(f"{x},{y:g}" for x, y in [*points[:-1], end]), end, levels)


@dataclass(frozen=True)
class View:
    """A desk's pages at one moment. Their one script keeps them up to date."""

    overview: Overview
    settings: Settings
    script = Markup(Path(__file__).with_name("live.js").read_text("utf-8"))
    script_hash = f"sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}"

    @property
    def title(self) -> str:
        return self.settings.title or "Chances of crossing"

    @property
    def has_rules(self) -> bool:
        return len(self.overview.snapshots) > 1

    @property
    def version(self) -> str:
        """An HTTP entity tag, which changes with what the pages show."""
        moments = tuple((own.made_at, own.error) for own in self.overview.snapshots)
        return f'"{hash((moments, self.overview.troubles, self.title))}"'

    def board(self, search: str = "") -> str:
        """Return the board. It lists the names that hold ``search``, and counts them all."""
        statuses, wanted = self.overview.ranked, _plain(search)
        found = [own for own in statuses if wanted in _plain(own.name)] if wanted else statuses
        tracks = [status.track for status in statuses if status.track]
        return self._render(
            "board.html",
            question="" if self.has_rules else _question(tracks),
            tiers=max([1, *(len(track.tiers) for track in tracks)]),
            horizons=max([1, *(len(track.horizons) for track in tracks)]),
            has_long_names=2 * sum(len(own.name) > _LONG_NAME for own in found) > len(found),
            search=search,
            counts=Counter(own.group for own in statuses),
            groups={state: [own for own in found if own.group == state] for state in STATES},
            errors=[snapshot.error for snapshot in self.overview.snapshots],
            headings=_HEADINGS,
            most=_MOST_ROWS,
            new_since=time.time() - _NEW_SECONDS,
            since=_since,
            sparkline=Sparkline.of,
            brief=_brief,
            number=lambda value: significant(value, 4, ","),
            unit=after_number,
            age=lambda status: _age(time.time() - status.timestamp),
        )

    def events(self, events: Sequence[Event], is_cut: bool) -> str:
        return self._render("events.html", events=events, is_cut=is_cut, in_words=_in_words)

    def series(self, status: Status, scheduler: Scheduler, root: str) -> str:
        """Return a series' outlook, as of its status. ``root`` is the way back to the board."""
        alerts = [Alert(f"Stale. {status.reason}")] if status.cause else []
        if alarm := status.standing.worst:
            alerts.insert(0, Alert(f"In alarm: {alarm.label}, since {_since(status)}."))
        page = Page(status.name, f"There is no forecast. {status.standing.last_seen}", alerts)
        try:
            if status.track and status.is_live:
                now = scheduler.outlook(status)
                now = replace(now, tiers={t.level: t.name for t in status.track.tiers if t.name})
                page = pages.outlook_page(now, scheduler.rule.schedule.max_age)
                page = replace(page, verdict=[*alerts, *page.verdict]).titled(status.name)
        except TailcastError as error:
            page = replace(page, verdict=[*alerts, Alert(scheduler.spell(error.message))])
        return self._render("series.html", page=page, version=version("tailcast"), root=root)

    def address(self, name: str, rule: str) -> str:
        """Return the link from the board to a series. A browser would take ".." for a folder."""
        query = {"rule": rule} if self.has_rules else {}
        if name in (".", ".."):
            name, query["name"] = "", name
        return f"series/{quote(name, safe='')}?{urlencode(query)}".removesuffix("?")

    @staticmethod
    def clock(seconds: float) -> str:
        return time.strftime("%Y-%m-%d %H:%M:%S %Z", time.localtime(seconds))

    def _render(self, name: str, **values: Any) -> str:
        return template(Path(__file__).with_name(name)).render(view=self, **values)


def _plain(text: str) -> str:
    """Return only the letters and digits of some text, without their case or accents.

    >>> _plain("L'Ellé (amont)")
    'lelleamont'
    """
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))


def _question(tracks: list[Track]) -> str:
    if not tracks:
        return ""
    answers = [track.answer for track in tracks]
    questions = {answer.question.describe(answer.schema) for answer in answers}
    subject = questions.pop() if len(questions) == 1 else "a series"
    side = answers[0].levels[0].side
    shorter = ", and the same over shorter horizons" if len(answers[0].horizons) > 1 else ""
    return f"The chance that {subject} is {side} each level{shorter}."


def _since(status: Status) -> str:
    """Return since when the worst tier has been on, at any horizon."""
    worst = status.standing.worst
    assert worst
    alike = (own for own in status.standing.alarms if own.label == worst.label)
    return min(alike, key=lambda own: own.since).stamp


def _in_words(event: Event) -> str:
    if event["event"] in ("stale", "fresh"):
        return f"Silent. {event['reason']}" if event["event"] == "stale" else "Back."
    level = " ".join([event["tier"] or "", f"{event['side']} {event['level']:.12g}"]).strip()
    chance = f" The chance is {percent(event['probability'])}." if "probability" in event else ""
    verb = "Raised" if event["event"] == "alarm_start" else "Cleared"
    return f"{verb}: {level} within {event['horizon']}.{chance}"


def _thinned(values: Array, sign: int) -> Array:
    """Return the values as a few points, each the most extreme of its own."""
    size = math.ceil(len(values) / _POINTS)
    groups = values[len(values) % size :].reshape(-1, size)
    return sign * np.fmax.reduce(sign * groups, axis=1)


def _brief(chance: float) -> str:
    """Return a chance in at most four characters, which never round to certainty."""
    if chance < 0.01:
        return "<1%"
    return ">99%" if chance > 0.99 else f"{chance:.0%}"


def _age(seconds: float) -> str:
    if math.isnan(seconds):
        return ""
    return f"{roughly(seconds)} ago" if seconds >= 0 else f"{roughly(-seconds)} ahead"
