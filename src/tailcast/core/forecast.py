"""A forecast: one distribution of the outcome for each origin."""

import html
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from tailcast._support import checks
from tailcast._support.threads import thread_map
from tailcast._support.types import Array
from tailcast._support.words import counted, printable
from tailcast.core.answers.caveats import CROSSED, Caveat, Monitor, TrainingStatistics
from tailcast.core.answers.explanation import Moment, explain
from tailcast.core.level import Level, Levels, Numbers, Side
from tailcast.core.protocols import HasPaths, Traits
from tailcast.core.question import Question
from tailcast.core.running.horizons import Horizons
from tailcast.core.running.parts import Part
from tailcast.errors import Refit, Remedy, TailcastError, collect_notices, notify
from tailcast.series.record import Record

FAN = (0.05, 0.5, 0.95)
MOST_CELLS = 500_000_000  # origins × levels in one answer: 4 GB


@dataclass(frozen=True, eq=False, repr=False)
class Forecast:
    """One distribution of the outcome for each origin. Ask it about any level.

    Answers are NaN at origins whose target is missing. If the model was fitted with a list of
    horizons, they have one column a horizon, and ``at`` gives the forecast of one.
    """

    record: Record
    question: Question  # of the longest horizon
    horizons: Horizons
    traits: Traits
    positions: slice | Array  # of the origins, in the record's index
    parts: Sequence[Part]
    training: TrainingStatistics | None

    @cached_property
    def index(self) -> pd.Index:
        """The origins."""
        return self.record.index[self.positions]

    @property
    def rows(self) -> Array:
        """The grid row of each origin."""
        return self.record.rows[self.positions]

    @property
    def windows(self) -> pd.DataFrame:
        """Each origin's window: after ``start``, up to and including ``end``."""
        steps = {"start": self.question.lead, "end": self.question.reach}
        times = {name: self.record.times(self.rows + step) for name, step in steps.items()}
        return pd.DataFrame(times, self.index)

    def at(self, horizon: int | str) -> Self:
        """Return the forecast of one horizon, with the chances that it has among the others."""
        place = self.horizons.place_of(horizon, self.record.axis)
        horizons = Horizons([self.horizons[place]])
        (question,) = horizons.questions(self.question)
        parts = [part.at(place) for part in self.parts]
        return replace(self, question=question, horizons=horizons, parts=parts)

    def above(self, level: float | Sequence[float] | pd.Series) -> pd.Series | pd.DataFrame:
        """Return the chance that the outcome is strictly above a level; at a ceiling, on it.

        A number gives a Series, and a list gives a DataFrame with one column a level. A Series,
        indexed like the origins, gives each origin its own level. With several horizons, a list
        gives the columns (level, horizon).
        """
        return self._asked("above", level)

    def below(self, level: float | Sequence[float] | pd.Series) -> pd.Series | pd.DataFrame:
        """Return the chance that the outcome is strictly below a level; at a floor, on it."""
        return self._asked("below", level)

    def chance(self, level: Level) -> pd.Series:
        """Return the chance of a level on its own side, over one horizon."""
        self.horizons.refuse_list("A score or figure")
        return self._chances(level.side, level.value)

    def caveats(self, *, above: Numbers = None, below: Numbers = None) -> tuple[Caveat, ...]:
        """Return what the last answer rests on, such as a stuck sensor; usually nothing.

        Each has a ``code``, a ``column`` and a ``sentence``. Give a level to learn also whether
        it is already crossed.
        """
        levels = Levels.of(above, below)
        monitor = Monitor(self.record.schema, self.question, self._seen, self.training, levels)
        if self.parts:
            monitor.catch_up(self.record.grid[: self.parts[-1].rows[-1] + 1])
        return monitor.caveats

    def quantile(self, chance: float | Sequence[float]) -> pd.Series | pd.DataFrame:
        """Return the level that the outcome stays at or under with this chance.

        ``quantile(0.5)`` is the point forecast. A list gives one column a chance.
        """
        refuse_if_one_level(self.traits, self.question, "a quantile")
        if is_list_like(chance, allow_sets=False):
            return self._columns(self.quantile, chance)
        share = checks.fraction("The quantile", chance)
        values = self.gather(lambda part: part.distribution.quantile(share), len(self.horizons))
        return self._labelled(values, share)

    def curve(self, origin: Any = None, levels: Iterable[float] | None = None) -> pd.Series:
        """Return one origin's chance of crossing each level: its exceedance curve.

        By default, the last origin with an answer, and levels that span its distribution. For the
        outcome ``min`` the chances are of falling below; otherwise of rising above.
        """
        refuse_if_one_level(self.traits, self.question, "a curve over levels")
        self.horizons.refuse_list("curve")
        part, k = self.part_at(origin)
        distribution = part.distribution
        if levels is None:
            low, high = (distribution.quantile(share)[k, 0] for share in (0.002, 0.998))
            levels = np.linspace(low, high, 60)
        index = pd.Index([checks.number("A level", level) for level in levels], name="level")
        side = "above" if self.question.tail > 0 else "below"
        chances = [getattr(distribution, side)(np.full(len(part.rows), u))[k, 0] for u in index]
        return pd.Series(chances, index, name=side)

    def table(
        self, *, above: Numbers = None, below: Numbers = None, quantile: Numbers = None
    ) -> pd.DataFrame:
        """Return one row an origin, and a ``level`` and ``horizon`` where there are lists of them.

        It holds the window, the level's ``probability``, and the ``limit`` of one ``quantile`` or a
        column for each of a list. If nothing is asked, those are the 5%, 50% and 95% quantiles.
        """
        levels = Levels.of(above, below, self.question.level)
        if quantile is None:
            quantile = () if levels else FAN
        if is_list_like(quantile):
            limits = {f"{100 * share:.12g}%": share for share in cast(Any, quantile)}
        else:
            limits = {"limit": quantile}
        shape = len(self), max(len(levels), 1), len(self.horizons)
        origin, level, horizon = np.indices(shape).reshape(3, -1)
        columns: dict[str, Any] = {}
        if levels.is_list:
            columns["level"] = np.array([asked.value for asked in levels])[level]
        if self.horizons.is_list:
            columns["horizon"] = self.horizons.labels[horizon]
        starts = self.rows[origin] + self.question.lead
        columns["window_start"] = self.record.times(starts)
        columns["window_end"] = self.record.times(starts + np.array(self.horizons.steps)[horizon])
        if levels:
            by_level = [self.chances(asked.side, asked.value) for asked in levels]
            columns["probability"] = np.stack(by_level, axis=1).ravel()
        for name, share in limits.items():
            columns[name] = self.quantile(share).to_numpy().reshape(len(self), -1)[origin, horizon]
        return pd.DataFrame(columns, self.index[origin].rename("origin"))

    def explain(
        self, above: float | None = None, *, below: float | None = None, origin: Any = None
    ) -> pd.DataFrame:
        """Return what raises or lowers one origin's chance, by default the last one's.

        There is one row an input, strongest first: each other column, the ``calendar``, and the
        target's own past. ``otherwise`` is the chance with that input made ordinary, ``effect``
        is the chance less that, and ``reason`` says so in words. Effects need not add up.
        Past 99%, ``peak_effect`` is the effect on the outcome's median.
        """
        self.horizons.refuse_list("explain")
        level = self._level(above, below)
        part, place = self.part_at(origin)
        record, own = self.record, part.checkpoints
        if own.runner.schema.covariates != record.schema.covariates:  # each block chose its own
            record = replace(record, schema=own.runner.schema, grid=own.grid)
        row = int(part.rows[place])
        moment = Moment(record, self.question, part.only(row), row, level)
        return explain(moment, has_peak=not self.traits.one_level)

    def in_unit(self, unit: str | None) -> Self:
        """Return the forecast with the target's unit named, for its sentences and figures."""
        schema = replace(self.record.schema, unit=unit or self.record.schema.unit)
        return replace(self, record=replace(self.record, schema=schema))

    def only(self, origin: Any = None) -> Self:
        """Return the forecast of one origin, by default the last whose target is observed."""
        part, place = self.part_at(origin)
        row = int(part.rows[place])
        positions = np.arange(len(self.record.rows))[self.positions][self.rows == row][-1:]
        return replace(self, positions=positions, parts=[part.only(row)])

    def by_limit(self, above: float | None = None, *, below: float | None = None) -> pd.DataFrame:
        """Return the chance that each of the model's ``limits`` is broken: one column a limit.

        ``.idxmax(axis=1)`` names the likeliest. With the outcome ``min``, it is the chance that
        this limit alone rules the event out. The level is by default the model's own.

        The method is fitted to each limit alone, so two limits take three fits. Those chances are
        scaled down if one exceeds the chance of any, and are NaN for a limit that the method could
        not learn.
        """
        self.horizons.refuse_list("by_limit")
        names = [limit.column for limit in self.record.schema.limits]
        if not names:
            raise TailcastError(
                "This model has no limits.",
                Refit("Fit it with {limits}, in place of {target}.", limits=..., target=...),
            )
        level = self._level(above, below)
        values = self.gather(lambda part: part.marginals.breaches(level), len(names))
        return pd.DataFrame(values, self.index, names)

    def first_crossing(
        self, *, above: float | None = None, below: float | None = None
    ) -> pd.DataFrame:
        """Return the chance that the level is first crossed in each part of the window.

        With several horizons, a column holds the chance of first crossing after the horizon before
        and by its own. That serves every method, for ``max``, ``min``, ``rise`` and ``fall``.

        With one horizon, the method must give paths. There is one column a step, counted from the
        origin, and a row's sum is the share of the paths that cross at all. What crosses is the
        value itself; for ``sum`` the running total; for ``rise`` and ``fall`` the change since the
        origin. A mean or a lasting run crosses at its last step.
        """
        from tailcast.core.answers.paths import first_crossings

        level = self.question.as_meant(Level.of(above, below))
        if self.horizons.is_list:
            return self._first_crossing_by_horizon(level)
        if not self._has_paths:
            spans = sorted({-(-self.question.horizon * k // 4) for k in (1, 2, 3, 4)})
            raise TailcastError(
                f"{self.traits.name} gives no future paths, so it tells when from several "
                "horizons.",
                Refit(
                    "Fit with a list, such as {horizon} (steps, or durations), and ask that "
                    "forecast, without .at().",
                    horizon=spans,
                ),
                Refit("For a chance at every step, use {method}.", method="analogues"),
            )
        question = self.question.plain
        target = self.record.grid.target
        steps = pd.RangeIndex(question.lead + 1, question.reach + 1, name="step")
        return self._from_paths(
            lambda part, source: first_crossings(source, target[part.rows], question, level),
            steps,
        )

    def barriers(
        self,
        *,
        upper: float,
        lower: float,
        relative: bool | None = None,
        scaled: bool = False,
        span: int = 100,
    ) -> pd.DataFrame:
        """Return the chances of touching the ``upper`` barrier first, the ``lower`` or neither.

        Barriers are distances from the value at the origin, as in ``tc.barrier_labels``. By
        default they are ``relative`` if the outcome is.

        An analogue's path is rescaled to the present volatility (filtered historical simulation);
        other methods' paths are not.
        """
        from tailcast.core.answers.paths import ENDINGS, Barriers, barrier_chances

        self.horizons.refuse_list("barriers")
        if not self._has_paths:
            raise TailcastError(
                f"{self.traits.name} gives no future paths, which barriers need.",
                Refit("Use {method}.", method="analogues"),
            )
        if self.question.memory:
            raise TailcastError(
                "Barriers need the series' own paths. Fit without rolling or lasting."
            )
        fractions = self.question.relative if relative is None else relative
        series = self.record.grid.target
        bounds = Barriers(upper, lower, fractions, scaled, span).bounds(series)
        return self._from_paths(
            lambda part, source: barrier_chances(source, series, part.rows, bounds, self.question),
            pd.Index(ENDINGS),
        )

    def chances(self, side: Side, levels: Array | float) -> Array:
        """Return bare chances by origin and horizon, of one level or of each origin's own."""
        self.question.check_side(side)
        rows = self.rows
        by_origin = np.broadcast_to(levels, len(rows))
        least, greatest = np.fmin.reduce(by_origin), np.fmax.reduce(by_origin)
        farthest = Level(greatest if side == "above" else least, side)
        if least != greatest:
            refuse_if_one_level(self.traits, self.question, f"the chance {farthest}")
        check_level(farthest, self.traits, self.question, self._seen)

        def answer(part: Part) -> Array:
            own = by_origin[_places(part, rows)]
            unknown = np.isnan(own)
            chances = part.distribution.crossing(side, np.where(unknown, self._seen[0], own))
            return np.where(unknown[:, None], np.nan, chances)

        return self.gather(answer, len(self.horizons))

    def part_at(self, origin: Any = None) -> tuple[Part, int]:
        """Return the part that holds an origin (by default the last), and its place there."""
        if origin is None and self.parts:
            return self.parts[-1], len(self.parts[-1].rows) - 1
        row = -1 if origin is None else self.record.rows[self.record.locate(origin)[0]]
        for part in self.parts:
            if 0 <= row - part.start < len(part.wanted) and part.wanted[row - part.start]:
                return part, int(part.wanted[: row - part.start].sum())
        raise TailcastError(
            f"There is no forecast at {origin}. Choose an origin with an observed target "
            f"from {self.index[0]} to {self.index[-1]}."
        )

    def gather(self, answer: Callable[[Part], Array], columns: int) -> Array:
        """Return the columns that ``answer`` gives for each part, in the order of ``index``."""
        answers = thread_map(answer, self.parts)
        rows = self.rows
        values = np.full((len(rows), columns), np.nan)
        for part, given in zip(self.parts, answers, strict=True):
            values[_places(part, rows)] = given
        return values

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        index = self.index
        asked = self.question.describe(self.record.schema) + self.horizons.aside
        origins = f"{counted(len(index), 'origin')}, {index[0]} to {index[-1]}"
        return printable(f"<Forecast of {asked}, by {self.traits.name}: {origins}>")

    def _repr_html_(self) -> str:
        heading = f"<p>{html.escape(repr(self)[1:-1])}.</p>"
        if not self.parts:
            return heading
        with collect_notices(silent=True):
            table = self.only().table().to_html(border=0, float_format="{:.3g}".format)
        return f"{heading}{table}<p>That is the last origin. <code>.table()</code> has all.</p>"

    def _level(self, above: float | None, below: float | None) -> Level:
        """Return a level that can be answered: the one given, or else the model's own."""
        level = Level.of(above, below, self.question.level)
        check_level(level, self.traits, self.question, self._seen)
        return self.question.as_meant(level)

    def _asked(self, side: Side, level: Any) -> pd.Series | pd.DataFrame:
        """Return the chances, and warn if the one level asked of one origin is already crossed."""
        chances = self._chances(side, level)
        if len(self) == 1 and not is_list_like(level):
            for caveat in self.caveats(**{side: level}):
                if caveat.code == CROSSED:
                    caveat.warn()
        return chances

    def _chances(self, side: Side, level: Any) -> pd.Series | pd.DataFrame:
        if isinstance(level, pd.Series):
            return self._labelled(
                self.chances(side, _aligned_levels(side, level, self.index)), side
            )
        if is_list_like(level, allow_sets=False):
            self.question.check_side(side)
            return self._columns(lambda value: self._chances(side, value), level)
        value = checks.number(side, level)
        return self._labelled(self.chances(side, value), str(Level(value, side)))

    def _labelled(self, values: Array, name: object) -> pd.Series | pd.DataFrame:
        if self.horizons.is_list:
            return pd.DataFrame(values, self.index, self.horizons.labels, copy=False)
        return pd.Series(values[:, 0], self.index, name=name, copy=False)

    def _columns(self, answer: Callable[[Any], pd.Series], given: Any) -> pd.DataFrame:
        keys = list(given)
        if isinstance(given, Mapping) or any(map(is_list_like, keys)):
            raise TailcastError(f"Give a number or a flat list of numbers; got {given!r:.80}.")
        if len(keys) * len(self) * len(self.horizons) > MOST_CELLS:
            raise TailcastError(
                f"{len(keys):,} levels at each of {len(self):,} origins is over {MOST_CELLS:,} "
                "answers. To give each origin its own level, pass a Series."
            )
        if self.horizons.is_list and keys:
            return pd.concat([answer(key) for key in keys], axis=1, keys=keys)
        table = np.empty((len(keys), len(self)))
        for column, key in zip(table, keys, strict=True):
            column[:] = answer(key)
        return pd.DataFrame(table.T, self.index, keys, copy=False)

    def _from_paths(
        self, answer: Callable[[Part, HasPaths], Array], columns: pd.Index
    ) -> pd.DataFrame:
        if len(columns) * len(self) > MOST_CELLS:
            raise TailcastError(
                f"{len(columns):,} steps at each of {len(self):,} origins is over {MOST_CELLS:,} "
                "answers.",
                Remedy("Forecast at fewer origins, with {origins}.", origins=...),
            )
        values = self.gather(lambda part: answer(part, cast(HasPaths, part.own)), len(columns))
        return pd.DataFrame(values, self.index, columns, copy=False)

    def _first_crossing_by_horizon(self, level: Level) -> pd.DataFrame:
        question = self.question
        question.check_side(level.side)
        if not (question.is_extreme and level.sign == question.tail):
            raise TailcastError(
                f'The outcome "{question.outcome}" can be {level} by one horizon and not by a '
                "later one, so it has no first crossing.",
                Remedy(
                    'Use "max", "rise" or "fall" with {above}, or "min" with {below}.',
                    above=...,
                    below=...,
                ),
            )
        chances = self._chances(level.side, level.value)
        return chances - chances.shift(1, axis=1, fill_value=0.0)

    @property
    def _seen(self) -> tuple[float, float]:
        return self.horizons[-1].seen

    @property
    def _has_paths(self) -> bool:
        return all(isinstance(part.own, HasPaths) for part in self.parts)


def check_level(
    level: Level, traits: Traits, question: Question, seen: tuple[float, float]
) -> None:
    """Refuse a level that a model cannot answer, and warn of one beyond what it has ``seen``."""
    question.check_side(level.side)
    if level != question.level:
        refuse_if_one_level(traits, question, f"the chance {level}")
    if question.as_meant(level).reaching:
        bound = "ceiling" if level.side == "above" else "floor"
        notify(
            f"The level {level.value:.12g} is a {bound} on which the values pile up. None goes "
            f"{level.side} it, so the event is taken to be reaching it."
        )
    extreme, word = (seen[1], "highest") if level.side == "above" else (seen[0], "lowest")
    if level.sign * level.value > level.sign * extreme:
        notify(
            f"The level {level.value:.12g} lies beyond anything in the training data, whose "
            f"{word} outcome was {extreme:.6g}. Its chance is an extrapolation."
        )


def refuse_if_one_level(traits: Traits, question: Question, asked: str) -> None:
    """Refuse what is ``asked`` of a method that learnt only the question's own level."""
    if traits.one_level:
        raise TailcastError(
            f"{traits.name} learnt one level, {question.level}, and cannot give {asked}. Fit it "
            "again for another level.",
            Refit("Or use {method}, which answers every level and quantile.", method="blend"),
        )


def _places(part: Part, rows: Array) -> Array:
    """Return where a part's origins are among a forecast's ``rows``."""
    first, last = np.searchsorted(rows, [part.start, part.start + len(part.wanted)])
    return first + np.flatnonzero(part.wanted[rows[first:last] - part.start])


def _aligned_levels(side: Side, levels: pd.Series, index: pd.Index) -> Array:
    """Return each origin's own level; NaN where it has none."""
    if not (levels.index.is_unique and levels.index.isin(index).any()):
        raise TailcastError(
            f"A Series of levels is matched to the origins ({index[0]} to {index[-1]}) by its "
            f"index, which holds {list(levels.index[:3])}. Label each level with its origin, "
            "once; or pass a list, to ask about every level at every origin."
        )
    numbers = pd.to_numeric(levels, errors="coerce").astype(float)
    for wrong in levels[levels.notna() & ~np.isfinite(numbers)]:
        checks.number(side, wrong)
    return numbers.reindex(index).to_numpy()
