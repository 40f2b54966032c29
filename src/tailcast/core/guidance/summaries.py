"""What the runs at hand say of each origin's window. Batches and streams both ask here.

Nothing here reads an observation, so a run is summarised once for all the origins that it serves.

A run is used until it is four usual intervals old, or as old as the window's end is far, whichever
is longer. In training, about 4% of the runs are withheld in stretches, so that old ones are met
even in a faultless archive.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from tailcast._support.threads import thread_map
from tailcast._support.types import Array
from tailcast.core.distributions.empirical import Quantiles
from tailcast.core.labels import trailing
from tailcast.core.level import Level
from tailcast.core.outcomes import OUTCOMES
from tailcast.core.question import MOST_STEPS_AHEAD, Question
from tailcast.series.axis.axis import Axis, Binning
from tailcast.series.record import Record
from tailcast.series.runs.archive import Runs
from tailcast.series.runs.paths import paths_of
from tailcast.series.runs.provider import Provider
from tailcast.series.runs.training import runs_to_train_on
from tailcast.series.times.stamps import since

FORECASTS = "forecasts"  # their name among a model's inputs

# The first columns of a summary; the last two only if a column forecasts the target itself.
AGE, REACH, NOW, LATEST = range(4)

_LAGGED_RUNS = 4  # the latest, that make the lagged ensemble and fill in for one another
_MISSED_RUNS = 4  # after which the latest is too old to use, if a whole window has passed too
_CELLS = 1 << 18  # of paths that are worked on at once
_AHEAD = 256  # origins that a stream summarises together
_OUTAGE_SHARE = 0.04  # of training origins that are made to wait for a late run


def width_of(provider: Provider) -> int:
    """Return the number of a summary's columns."""
    if provider.own is None:
        return NOW + 3 * len(provider.columns)
    return NOW + 3 * len(provider.columns) + provider.is_ensemble


class Batch(NamedTuple):
    """Some runs, the times of the steps, and the origins whose latest run is among them."""

    runs: Runs
    times: Array
    firsts: Array  # each run's first origin
    origins: Array
    run: Array  # of each origin
    age: Array


@dataclass(frozen=True)
class Guide:
    """An archive on an axis, and the questions that are asked of it, shortest first."""

    provider: Provider
    archive: Runs
    axis: Axis
    questions: Sequence[Question]

    @classmethod
    def of(cls, forecasts: Any, record: Record, questions: Sequence[Question]) -> Self:
        """Return the guide of a user's archive, to train on a record."""
        archive, provider = runs_to_train_on(forecasts, record)
        if record.schema.limits:  # no column is in the units of their approach
            provider = replace(provider, own=None)
        return cls(provider, archive, record.axis, questions)

    def informed(self, record: Record) -> Record:
        """Return the record with the summaries of all its rows."""
        guidance = replace(self, axis=record.axis).summaries(record.first, len(record.grid))
        schema = replace(record.schema, forecasts=self.provider)
        return replace(record, schema=schema, grid=replace(record.grid, guidance=guidance))

    @property
    def patience(self) -> int:
        """The age, in steps, of the oldest run that is used."""
        missed = min(_MISSED_RUNS * self.provider.interval, MOST_STEPS_AHEAD)
        return max(missed, self.questions[-1].reach)

    @property
    def length(self) -> int:
        """How many steps of a run are ever read."""
        return self.patience + self.questions[-1].reach + 1

    @cached_property
    def has_quantiles(self) -> bool:
        """Whether the members are two or more quantiles."""
        return len(self.archive.probabilities) > 1

    def summaries(self, first: int, count: int) -> Array:
        """Return them for consecutive slots: shape (origins, questions, columns).

        The columns are the latest run's ``AGE`` and the steps ahead that the runs ``REACH``. For
        the target's own column follow its value ``NOW``, the window's statistic in the ``LATEST``
        run and in the lagged ensemble, and any members' spread. Each other column gives its
        mean up to the window's end, and its highest and lowest value in the window, after it has
        been drawn towards the lagged ensemble by the provider's ``lagged_share``.
        All are NaN where the runs of any column do not reach the window.
        """
        table = np.full((count, len(self.questions), width_of(self.provider)), np.nan)

        def fill(batch: Batch) -> None:
            columns = self._columns(batch)
            reach = np.min([column.reach for column in columns], axis=0)
            for k, question in enumerate(self.questions):
                said = [batch.age, np.minimum(reach, question.reach)]
                others = list(columns)
                if self.provider.own is not None:
                    said += others.pop(self.provider.own).of_target(
                        question, self.provider.is_ensemble
                    )
                for column in others:
                    said += column.of_driver(question, self.provider.lagged_share)
                reaches = reach > question.lead
                table[batch.origins[reaches], k] = np.column_stack(said)[reaches]

        thread_map(fill, self._batches(first, count))
        return table

    def at_its_word(self, record: Record, question: Question, level: Level) -> Array:
        """Return, at each row, the share of the members in which the outcome crosses the level.

        Quantiles give their own chance, as if each were one path.
        It is NaN where the runs stop before the window does, or do not forecast the target.
        """
        shares = np.full(len(record.grid), np.nan)
        if self.provider.own is None:
            return shares
        guide = replace(self, axis=record.axis)
        for batch in guide._batches(record.first, len(shares)):
            column = guide._columns(batch)[self.provider.own]
            foretold = column.statistic(column.members, question)
            if question.is_change:
                present = record.grid.target[batch.origins, None]
                foretold = (foretold - present) / question.change_unit(present)
            share = _mean(np.where(np.isnan(foretold), np.nan, level.crossed(foretold)), axis=1)
            if self.has_quantiles:
                share = _chance_from(foretold, self.archive.probabilities, question, level)
            shares[batch.origins] = np.where(column.reach >= question.reach, share, np.nan)
        return shares

    def with_outages(self, seed: int) -> Self:
        """Return it with some stretches of runs lost, so that training meets runs of every age."""
        longest = max(self.patience // self.provider.interval, 1)
        runs = len(self.archive.issues)
        draws = np.random.default_rng(seed).random((runs, 2))  # row by row: later runs change none
        lost = np.zeros(runs, bool)
        for start in np.flatnonzero(draws[:, 0] < 2 * _OUTAGE_SHARE / (longest + 1)):
            lost[start : start + 1 + int(draws[start, 1] * longest)] = True
        kept = np.repeat(~lost, np.diff(self.archive.starts))
        return replace(self, archive=self.archive.rows(kept))

    def needed_from(self, first: int) -> Self:
        """Return it without the runs that no origin from this slot on can use."""
        start, now = self._times(first - self._lead_in, self._lead_in + 1)[[0, -1]]
        # A stream's latest stamp may be mistyped, so the latest issue bounds the present too.
        oldest = min(now, self.archive.issued.max(initial=-np.inf)) - (now - start)
        return replace(self, archive=self.archive.rows(self.archive.issued > oldest))

    @property
    def _lead_in(self) -> int:
        return self.patience + self.length

    def _times(self, first: int, count: int) -> Array:
        return since(self.axis.calendar.times(first + np.arange(count)), 0)

    def _batches(self, first: int, count: int) -> Iterator[Batch]:
        if not len(self.archive.issued):
            return
        lead_in = self._lead_in
        times = self._times(first - lead_in, lead_in + count + self.length)
        firsts = np.searchsorted(times, self.archive.issues) - lead_in
        least, stop = np.searchsorted(firsts, [1 - lead_in, count])
        members = int(self.archive.member.max()) + 1
        size = max(_CELLS // (self.length * members * len(self.provider.columns)), _LAGGED_RUNS)
        for start in range(least, stop, size):
            end = min(start + size, stop)
            origins = np.arange(max(firsts[start], 0), firsts[end] if end < stop else count)
            start = max(start + 1 - _LAGGED_RUNS, least)
            own = firsts[start:end]
            run = np.searchsorted(own, origins, "right") - 1
            age = origins - own[run]
            fresh = age <= self.patience
            if fresh.any():
                runs = self.archive.between(start, end)
                yield Batch(runs, times, own, origins[fresh], run[fresh], age[fresh])

    def _columns(self, batch: Batch) -> list["_Column"]:
        binnings: list[Binning | None] = ["mean"] * len(self.provider.columns)
        if self.provider.own is not None:
            binnings[self.provider.own] = self.axis.binning
        paths = paths_of(batch.runs, batch.times, self.length, binnings)
        return [_Column(column, batch) for column in paths]


@dataclass(frozen=True)
class _Column:
    """One column's paths, by run, member and step.

    Where a run has no value, the latest earlier one that has fills in. Past the reach of them all,
    the last value is held.
    """

    paths: Array
    batch: Batch

    def of_target(self, question: Question, is_ensemble: bool) -> list[Array]:
        statistics = self.statistic(self.members, question) / max(question.gain, 1)
        latest = _mean(statistics, axis=1)
        lagged = self.statistic(self._lagged, question)[:, 0] / max(question.gain, 1)
        now = _followed(self._latest, question)[self.batch.run, self.batch.age]
        said = [now, latest, lagged]
        if is_ensemble:
            said.append(np.sqrt(_mean((statistics - latest[:, None]) ** 2, axis=1)))
        return said

    def of_driver(self, question: Question, lagged_share: float) -> list[Array]:
        window = Question(question.horizon, question.lead)
        asked = (Question(question.reach, outcome="mean"), window, replace(window, outcome="min"))
        paths = self.members + lagged_share * (self._lagged - self._latest[:, None])
        return [_mean(self.statistic(paths, window), axis=1) for window in asked]

    def statistic(self, paths: Array, question: Question) -> Array:
        """Return the question's statistic of each origin's window, by origin and member."""
        plain = question.plain
        steps = self.batch.age.max() + question.reach + 1
        later = _followed(paths[..., :steps], question)[..., 1 + plain.lead :]
        by_age = OUTCOMES[plain.outcome].statistic(later, plain.horizon)
        return by_age[self.batch.run, :, self.batch.age]

    @cached_property
    def members(self) -> Array:
        """The paths with no gaps; all NaN for a member that its run lacks."""
        if self.paths.shape[1] == 1:
            return self._latest[:, None]
        exists: Any = ~np.isnan(self.paths).all(axis=2, keepdims=True)
        exists[:, 0] |= ~exists.any(axis=1)
        return np.where(np.isnan(self.paths) & exists, self._latest[:, None], self.paths)

    @cached_property
    def reach(self) -> Array:
        """At each origin, how many steps ahead the last value lies; under 0 if there is none."""
        known = ~np.isnan(self._patched)
        last = np.where(known.any(axis=1), known.shape[1] - 1 - known[:, ::-1].argmax(axis=1), -1)
        return last[self.batch.run] - self.batch.age

    @cached_property
    def _recent(self) -> Array:
        """The ensemble mean of each run and of the few before it, all at that run's steps."""
        means = _mean(self.paths, axis=1)
        runs, length = means.shape
        padded = np.hstack([means, np.full(means.shape, np.nan)])
        shifted = np.lib.stride_tricks.sliding_window_view(padded, length, axis=1)
        recent = np.full((_LAGGED_RUNS, runs, length), np.nan)
        firsts = self.batch.firsts
        for lag in range(min(_LAGGED_RUNS, runs)):
            shifts = np.minimum(firsts[lag:] - firsts[: runs - lag], length)
            recent[lag, lag:] = shifted[np.arange(runs - lag), shifts]
        return recent

    @cached_property
    def _lagged(self) -> Array:
        """The lagged ensemble's mean (Hoffman and Kalnay 1983), as a lone member."""
        return _held(_mean(self._recent, axis=0))[:, None]

    @cached_property
    def _patched(self) -> Array:
        latest, *earlier = self._recent
        for run in earlier:
            latest = np.where(np.isnan(latest), run, latest)
        return latest

    @cached_property
    def _latest(self) -> Array:
        return _held(self._patched)


def _chance_from(outcomes: Array, chances: Array, question: Question, level: Level) -> Array:
    """Return a level's chance from each quantile's outcome; NaN where a run lacks a quantile."""
    if outcomes.shape[1] < len(chances):
        return np.full(len(outcomes), np.nan)
    if question.is_change and question.direction < 0:  # the lowest quantile falls farthest
        chances = 1 - chances[::-1]
    quantiles = Quantiles(np.sort(outcomes, axis=1), chances)
    levels = np.full(len(outcomes), level.value)
    ask, opposite = (quantiles.above, quantiles.below)[:: level.sign]
    return 1 - opposite(levels) if level.reaching else ask(levels)


def _mean(values: Array, axis: int) -> Array:
    """Return the mean of the values that are known; NaN if none is."""
    if values.shape[axis] == 1:
        return values.squeeze(axis)
    known = ~np.isnan(values)
    count = known.sum(axis)
    return np.where(known, values, 0.0).sum(axis) / np.where(count, count, np.nan)


def _held(paths: Array) -> Array:
    """Fill each row's gaps with the value before them, or else with its first."""
    known = ~np.isnan(paths)
    places = np.where(known, np.arange(paths.shape[1]), known.argmax(axis=1)[:, None])
    return np.take_along_axis(paths, np.maximum.accumulate(places, axis=1), axis=1)


def _followed(paths: Array, question: Question) -> Array:
    """Return ``trailing`` along the last axis, as if each path had stayed at its first value."""
    if not question.memory:
        return paths
    padded = np.concatenate([paths[..., :1].repeat(question.memory, axis=-1), paths], axis=-1)
    return trailing(padded.ravel(), question).reshape(padded.shape)[..., question.memory :]


class RunStore:
    """A stream's runs: those that may yet be used, and what they say at the next few origins."""

    def __init__(self, guide: Guide) -> None:
        self.guide = guide
        self._first = 0
        self._summaries = np.empty(0)

    def add(self, runs: Runs, axis: Axis, slot: int | None) -> None:
        """Take in runs, and forget those that are too old for a ``slot`` of the axis."""
        guide = replace(self.guide, archive=self.guide.archive.updated(runs), axis=axis)
        self.guide = guide if slot is None else guide.needed_from(slot)
        self._summaries = np.empty(0)

    def at(self, axis: Axis, slot: int) -> Array:
        """Return the ``guidance`` of one row."""
        if axis is not self.guide.axis or not 0 <= slot - self._first < len(self._summaries):
            self.guide = replace(self.guide, axis=axis)
            self._first = slot
            self._summaries = self.guide.summaries(slot, _AHEAD)
        return self._summaries[slot - self._first, None]
