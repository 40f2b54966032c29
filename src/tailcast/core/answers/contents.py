"""What a forecast holds, and how the answers of its parts become one labelled table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from tailcast._support import checks
from tailcast._support.threads import thread_map
from tailcast._support.types import Array
from tailcast.core.answers.asking import aligned_levels, refuse_if_one_level, warn_if_unseen
from tailcast.core.answers.habits import Habits
from tailcast.core.level import Level, Side
from tailcast.core.protocols import HasPaths, Traits
from tailcast.core.question import Question
from tailcast.core.running.horizons import Horizon, labels_of
from tailcast.core.running.parts import Part
from tailcast.errors import TailcastError
from tailcast.series.record import Record

MOST_CELLS = 500_000_000  # origins × levels in one answer: 4 GB


@dataclass(frozen=True, eq=False, repr=False)
class ForecastContents:
    """The fields of a ``Forecast``: its origins, and the parts that answer at them."""

    record: Record
    question: Question
    traits: Traits
    positions: slice | Array  # of the origins, in the record's index
    parts: Sequence[Part]
    seen: tuple[float, float]  # the least and greatest outcome in training
    habits: Habits | None = None
    horizons: tuple[Horizon, ...] = ()  # if there is a list; ``question`` then has the longest

    @cached_property
    def index(self) -> pd.Index:
        """The origins."""
        return self.record.index[self.positions]

    @property
    def rows(self) -> Array:
        """The grid row of each origin."""
        return self.record.rows[self.positions]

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

    def gather(self, answer: Callable[[Part], Array]) -> Array:
        """Return what ``answer`` gives for each part's origins, in the order of ``index``."""
        answers = thread_map(answer, self.parts)
        rows = self.rows
        values = np.full((len(rows), *(answers[0].shape[1:] if answers else ())), np.nan)
        for part, given in zip(self.parts, answers, strict=True):
            values[self._places(part, rows)] = given
        return values

    def __len__(self) -> int:
        return len(self.rows)

    def _chances(self, side: Side, level: Any) -> pd.Series | pd.DataFrame:
        self.question.check_side(side)
        if isinstance(level, pd.Series):
            levels = aligned_levels(side, level, self.index)
            name = str(side)
        elif is_list_like(level, allow_sets=False):
            return self._columns(lambda each: self._chances(side, each), level)
        else:
            value = checks.number(side, level)
            levels = np.broadcast_to(value, len(self))
            name = str(Level(value, side))
        return self._labelled(self._bare_chances(side, levels), name)

    def _bare_chances(self, side: Side, levels: Array) -> Array:
        self._check_levels(side, levels)
        rows = self.rows

        def answer(part: Part) -> Array:
            own = levels[self._places(part, rows)]
            unknown = np.isnan(own)
            chances = getattr(part.distribution, side)(np.where(unknown, self.seen[0], own))
            return np.where(unknown, np.nan, chances.T).T

        return self.gather(answer)

    def _check_levels(self, side: Side, levels: Array) -> None:
        least, greatest = np.fmin.reduce(levels), np.fmax.reduce(levels)
        farthest = Level(greatest if side == "above" else least, side)
        if least != greatest or farthest != self.question.level:
            refuse_if_one_level(self.traits, self.question, f"the chance {farthest}")
        warn_if_unseen(farthest, self.seen)

    def _labelled(self, values: Array, name: object) -> pd.Series | pd.DataFrame:
        if not self.horizons:
            return pd.Series(values, self.index, name=name, copy=False)
        table = values if self.parts else np.nan
        return pd.DataFrame(table, self.index, labels_of(self.horizons), copy=False)

    @staticmethod
    def _places(part: Part, rows: Array) -> Array:
        first, last = np.searchsorted(rows, [part.start, part.start + len(part.wanted)])
        return first + np.flatnonzero(part.wanted[rows[first:last] - part.start])

    def _columns(self, answer: Callable[[Any], pd.Series], given: Any) -> pd.DataFrame:
        keys = list(given)
        if isinstance(given, Mapping) or any(map(is_list_like, keys)):
            raise TailcastError(f"Give a number or a flat list of numbers; got {given!r:.80}.")
        if len(keys) * len(self) * max(len(self.horizons), 1) > MOST_CELLS:
            raise TailcastError(
                f"{len(keys):,} levels at each of {len(self):,} origins is over {MOST_CELLS:,} "
                "answers. To give each origin its own level, pass a Series."
            )
        if self.horizons and keys:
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
                "answers. Forecast at fewer origins, with origins=."
            )
        values = self.gather(lambda part: answer(part, cast(HasPaths, part.own)))
        return pd.DataFrame(values if self.parts else np.nan, self.index, columns, copy=False)
