"""One series' answers, kept up to date: by a stream while rows are only added, or else anew."""

import math
from bisect import bisect_right
from collections import deque
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast.core.distributions.monotone import ByHorizon
from tailcast.core.forecast import Forecast
from tailcast.core.level import Levels
from tailcast.core.protocols import Divisible
from tailcast.core.running.runner import Runner
from tailcast.errors import Message, TailcastError, collect_notices
from tailcast.fleet.ledger import asked_of, origin_number
from tailcast.fleet.members import Files
from tailcast.fleet.parcel import Parcel
from tailcast.fleet.plan import Member
from tailcast.model.answer import Answer
from tailcast.model.fitted import Model, last_observed
from tailcast.model.outlook import Outlook
from tailcast.model.stream import Stream
from tailcast.series.record import Record
from tailcast.serving.changes import Added, Contents, PlainLines, Reading
from tailcast.serving.rules import Schedule, Tier

QUANTILES = (0.1, 0.5, 0.9)
_MOST_MISSED = 10_000  # origins that are answered after a pause
_RECENT_WINDOWS = 6
_DISTANCES = np.geomspace(1e-3, 4, 96)  # from the present value, in ranges of the outcomes
_OFFSETS = np.concatenate([-_DISTANCES[::-1], [0], _DISTANCES])
_SMOOTH = 0.08  # the most chance between two neighbours of those, which may be interpolated


@dataclass(frozen=True, eq=False)
class Track:
    """A series' latest answer, and what is shown beside it.

    Attributes
    ----------
    horizons, asked
        The horizons' names, and the question as the ledger keeps it.
    outcomes
        For each horizon, the outcome's ``QUANTILES``; empty if the method has none.
    recent
        The target up to the origin.
    """

    model: Model
    answer: Answer
    tiers: list[Tier]
    horizons: list[str]
    asked: str
    outcomes: list[list[float]]
    recent: Array
    notices: str | None

    @property
    def is_outside_range(self) -> bool:
        return any(caveat.code == "outside_range" for caveat in self.answer.caveats)


class _RangedStream(Stream):
    """A stream that also keeps the ``outcomes`` of its latest answer."""

    def __init__(self, model: Model, runner: Runner, levels: Levels, history: pd.DataFrame) -> None:
        self._model = model
        self.outcomes: list[list[float]] = []
        super().__init__(runner, model.training, levels, history)

    def _chances_in(self, distribution: ByHorizon) -> list[float]:
        chances, self.outcomes = _asked(distribution, self._model, self.levels, self._monitor.value)
        if not self.runner.schema.limits:  # which alone ask it again
            self._latest = None
        return chances or super()._chances_in(distribution)


class Tracker:
    """Follows one series. ``pending`` holds its answers, in order, until the alarms take them."""

    def __init__(self) -> None:
        self.track: Track | None = None
        self.is_current = False  # whether the track is of the latest data
        self.pending: deque[Answer] = deque(maxlen=_MOST_MISSED)
        self._others: list[str] = []  # the series that were its inputs, at the last look
        self._files = Contents()
        self._lines: PlainLines | None = None
        self._stream: _RangedStream | None = None

    def follow(self, reading: Reading, name: str, own: Parcel | None) -> bool:
        """Take in what was added to the series. Return whether that spares reading it whole.

        Until it has a model of its ``own``, it goes on with the one that stands in.
        """
        track, was_current, self.is_current = self.track, self.is_current, False
        holder = own or track
        model = holder.model if holder else None
        added = self._added(reading, name, model)
        if was_current and track and model is track.model and added is not None:
            is_same = not (added or reading.has_grown)  # even a blank row may finish a step
            self.is_current = is_same or self._take(track, added)
        return self.is_current

    def read(self, member: Member, schedule: Schedule, since: float | None) -> None:
        """Answer from all of a series' data, at each origin ``since`` the last that was taken."""
        assert member.model
        model = member.model.model
        with collect_notices(silent=True) as notices:
            table = member.table()
            record = model.record_of(table, **member.arguments)
            forecast = model.forecast_at(record, _positions(record, since))
            latest = forecast.only()
            answer = Outlook.of(latest, member.levels).answer
            tiers = schedule.tiers(member, record.schema.axis)
            self.pending.clear()
            self.pending += [*_earlier_answers(forecast, answer), answer]
        past = record.grid.target[: latest.rows[0] + 1]
        self.track = Track(
            model,
            answer,
            tiers,
            _horizon_names(answer, member),
            asked_of(answer, [(tier.name, tier.level) for tier in tiers]),
            _asked(latest.parts[0].distribution, model, answer.levels, answer.value)[1],
            past[-_RECENT_WINDOWS * answer.question.reach :].copy(),
            Message.joined(notices),
        )
        self._stream = self._lines = None
        if _can_stream(record) and isinstance(table, pd.DataFrame):
            self._start_stream(member, table, record, answer)
        self.is_current = True

    def _start_stream(self, member: Member, table: Any, record: Record, answer: Answer) -> None:
        assert self.track
        model = self.track.model
        if not table.index.equals(record.index):  # the times are a column, or some were dropped
            return
        if isinstance(member.data, Files):
            self._lines = PlainLines(table, self._files.last_line)
        if not record.schema.width:  # the blanks at its end may yet be filled
            table = table.iloc[: last_observed(record)[0] + 1]
        runner = replace(model.runner, schema=record.schema)  # with this server's zone and codes
        with collect_notices(silent=True):
            self._stream = _RangedStream(model, runner, answer.levels, table)

    def _added(self, reading: Reading, name: str, model: Model | None) -> Added:
        member = reading.roster[name]
        network, others = member.network, []
        if network and model:
            inputs = [*model.schema.covariates, *model.schema.known_ahead]
            others = list(filter(None, map(network.find, inputs)))
        earlier, self._others = self._others, others
        if not isinstance(member.data, Files):
            added = reading.added(name, others)
            if others != earlier or (added and others):
                return None
            return added
        paths = list(member.data.paths)
        for other in others:
            assert network
            source = network.sources[other]
            source = source() if callable(source) else source
            if isinstance(source, Files):
                paths += source.paths
            elif source is not None:
                return None
        lines = self._files.appended(paths)
        if lines == b"":
            return []
        is_alone = len(paths) == 1 and not others
        return self._lines.rows(lines) if lines and self._lines and is_alone else None

    def _take(self, track: Track, rows: Any) -> bool:
        """Stream some rows. Whatever is unusual about one is left to a whole read to tell."""
        stream = self._stream
        if not stream:
            return False
        with collect_notices(silent=True) as notices:
            for at, values in rows:
                try:
                    chances = stream.take(values, at) if at > stream.time else None
                except (TailcastError, TypeError):
                    return False
                if chances is None or notices:
                    return False
                if math.isnan(stream.value):
                    continue
                answer = stream.answer(chances)
                if any(map(math.isnan, chances)):
                    return False
                assert answer.slot is not None and track.answer.slot is not None
                gap = [math.nan] * (answer.slot - track.answer.slot - 1)
                recent = np.concatenate([track.recent, gap, [answer.value]])
                track = replace(
                    track,
                    answer=answer,
                    outcomes=stream.outcomes,
                    recent=recent[-_RECENT_WINDOWS * answer.question.reach :],
                )
                if track.is_outside_range:  # it may be a code for a missing value
                    return False
                self.pending.append(answer)
        self.track = track
        return True


def _can_stream(record: Record) -> bool:
    """Return whether each row is one step, which nothing that comes later bears on."""
    schema, axis = record.schema, record.axis
    looks_ahead = schema.known_ahead or schema.forecasts
    return axis.calendar.is_fixed and not (axis.binning or axis.absent_is_zero or looks_ahead)


def _positions(record: Record, since: float | None) -> Array:
    """Return those of the observed origins, from the last that is not after a time."""
    last = last_observed(record)
    if since is None or origin_number(record.index[last[0]]) <= since:
        return last
    observed = np.flatnonzero(~np.isnan(record.grid.target[record.rows]))[-_MOST_MISSED:]
    taken = bisect_right(observed, since, key=lambda place: origin_number(record.index[place]))
    return observed[max(taken - 1, 0) :]


def _earlier_answers(forecast: Forecast, last: Answer) -> list[Answer]:
    """Return the answers at all but the last origin, with only what alarms need of them."""
    record, rows = forecast.record, forecast.rows[:-1]
    if not len(rows):
        return []
    chances = {level: forecast.chances(level.side, level.value).tolist() for level in last.levels}
    opens = rows + last.question.lead
    starts, *ends = (record.times(opens + steps).tolist() for steps in (0, *last.horizons.steps))
    return [
        replace(
            last,
            origin=origin,
            slot=record.first + int(rows[k]),
            value=float(record.grid.target[rows[k]]),
            window_start=starts[k],
            window_ends=[times[k] for times in ends],
            chances={level: own[k] for level, own in chances.items()},
            breaches=(),
        )
        for k, origin in enumerate(forecast.index[:-1])
    ]


def _horizon_names(answer: Answer, member: Member) -> list[str]:
    if member.options or answer.horizons.is_list:
        return [horizon.name for horizon in answer.horizons]
    calendar, steps = answer.schema.axis.calendar, answer.question.horizon  # older files kept none
    is_counted = calendar.kind == "count" or calendar.has_closures
    return [str(steps if is_counted else calendar.length(steps))]


def _asked(
    distribution: ByHorizon, model: Model, levels: Levels, value: float
) -> tuple[list[float], list[list[float]]]:
    """Return one origin's chances, if they come for nothing, and each horizon's ``QUANTILES``.

    A call costs the same for many levels as for one, and a search for a quantile takes several. So
    a smooth distribution is asked once, and interpolated to about a hundredth of its spread. Levels
    outside the record's range cost twice that, so they are asked only if a quantile lies there.
    """
    if model.traits.one_level:
        return [], []
    if model.question.is_value and all(hasattr(own, "at") for own in distribution.own):
        low, high = model.horizons[-1].seen
        whole = value + (high - low) * _OFFSETS
        for grid in (whole.clip(low, high), whole):
            chances, shares = _on_grid(distribution, levels, grid)
            if shares[:, 0].max() >= QUANTILES[0] or shares[:, -1].min() <= QUANTILES[-1]:
                continue
            if (shares[:, 1:] - shares[:, :-1]).max() < _SMOOTH:
                return chances, [np.interp(QUANTILES, own, grid).tolist() for own in shares]
            break
    return [], np.column_stack([distribution.quantile(share)[0] for share in QUANTILES]).tolist()


def _on_grid(distribution: ByHorizon, levels: Levels, grid: Array) -> tuple[list[float], Array]:
    """Return the levels' chances, and each horizon's distribution function on the grid."""
    asked = np.concatenate([[level.value for level in levels], grid])
    copies = np.zeros(len(asked), int)
    many = [cast(Divisible, own).at(copies) for own in distribution.own]
    found = replace(distribution, own=many, wanted=copies == 0).crossing(levels[0].side, asked)
    chances, beyond = found[: len(levels)], found[len(levels) :].T
    return chances.ravel().tolist(), beyond if levels[0].side == "below" else 1 - beyond
