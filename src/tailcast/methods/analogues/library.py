"""The fitted analogue method, and the distribution that it gives."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

import numpy as np

from tailcast._support.types import Array, Mask
from tailcast.core.answers.paths import blocks
from tailcast.core.distributions.empirical import Members, Spread
from tailcast.core.level import Side
from tailcast.core.protocols import Distribution
from tailcast.core.question import Question
from tailcast.methods.analogues.adjustment import Fading, VolatilityModel
from tailcast.methods.analogues.embedding import DelayEmbedding
from tailcast.series.grid import Grid
from tailcast.signal.neighbours import NO_TIME, NeighbourTree

MEMORY = 64  # values that identify a row
_SHORT_RUNS = (4, 16)  # for the first training rows, which have no run of 64 behind them
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio

MOST_KEPT = 100_000_000  # look-alikes that one forecast holds, at 4 bytes each


@dataclass(frozen=True)
class Fingerprints:
    """A hash of the values up to each training row, sorted, and the row of each.

    A predictor is handed rows, not times. These tell it that an origin lies in the training data,
    where the Theiler window must keep it from matching itself.
    """

    hashes: Array
    rows: Array

    @classmethod
    def of(cls, series: Array) -> Self:
        hashes = np.zeros(len(series), np.uint64)
        for length, runs in _hashes(_bits(series)):
            hashes[length - 1 :] = runs
        order = np.argsort(hashes)
        return cls(hashes[order], order.astype(np.int32))

    def locate(self, series: Array, recent: Array, rows: Array) -> Array:
        """Return the row in the training ``series`` of each of the ``rows`` of ``recent``.

        ``recent`` starts where its stretch does, or ``MEMORY`` values before the first row asked.
        A row that is new gets ``NO_TIME``.
        """
        times = np.full(len(recent), NO_TIME)
        bits = _bits(recent)
        for length, runs in _hashes(bits):
            asked = rows[rows >= length - 1]
            hashes = runs[asked - (length - 1)]
            places = np.minimum(np.searchsorted(self.hashes, hashes), len(self.hashes) - 1)
            known = self.hashes[places] == hashes
            times[asked[known]] = self.rows[places[known]]
        if len(rows) and rows[0] < MEMORY - 1:
            opening = _follow(_bits(series), bits[: MEMORY - 1])
            times[: len(opening)] = opening
        return times[rows]


def _follow(series: Array, opening: Array) -> list[int]:
    """Return a row of the series for each value of a stretch's opening, while they agree."""
    found = []
    rows = np.flatnonzero(series == opening[0]) - 1
    for value in opening:
        rows = rows[rows < len(series) - 1] + 1
        rows = rows[series[rows] == value]
        if not len(rows):
            break
        found.append(int(rows[0]))
    return found


def _bits(values: Array) -> Array:
    return np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64)


def _hashes(bits: Array) -> Iterator[tuple[int, Array]]:
    """Yield a length and the hash of every run of that length, doubling it up to ``MEMORY``."""
    length = 1
    while length < MEMORY:
        mixed = (bits ^ (bits >> np.uint64(32))) * _MIXER
        bits = mixed[:-length] * _MIXER + mixed[length:]
        length *= 2
        if length == MEMORY or length in _SHORT_RUNS:
            yield length, bits


class RecentValues(NamedTuple):
    values: Array
    answered: int  # origins so far


@dataclass(frozen=True)
class AnalogueLibrary:
    """The training series, searchable by state."""

    question: Question
    embedding: DelayEmbedding
    neighbours: int
    radius: float | None
    theiler: int
    tree: NeighbourTree
    fingerprints: Fingerprints
    series: Array
    days: Array
    gain: int  # the share of the present value that is added to a look-alike's departure
    in_proportion: bool  # departures are fractions of the value
    departures: Array  # each row's outcome, less ``gain`` times its value; the last is NaN
    fading: Fading | None = None  # None where a shift lasts, as in a random walk
    volatility: VolatilityModel | None = None  # of the ``warped`` series

    @property
    def fades(self) -> bool:
        """Whether outcomes come from fading shifts. Barriers do, even where levels are matched."""
        return self.fading is not None and self.embedding.match != "level"

    @cached_property
    def warped(self) -> Array:
        return self.warp(self.series)

    def warp(self, values: Array) -> Array:
        """Return values on the scale on which paths are moved."""
        return values if self.fading is None else self.fading.apply(values)

    @cached_property
    def ranked_departures(self) -> Array:
        return np.sort(self.departures[~np.isnan(self.departures)])

    def start(self) -> RecentValues:
        return RecentValues(np.empty(0), 0)

    def advance(
        self, state: RecentValues, rows: Grid, wanted: Mask
    ) -> tuple[RecentValues, Distribution]:
        recent = np.concatenate([state.values, rows.target])
        search = DeferredSearch(self, recent, len(state.values) + np.flatnonzero(wanted))
        kept = recent[-max(MEMORY, self.embedding.span) :].copy()
        state = RecentValues(kept, state.answered + len(search.origins))
        if state.answered * self.neighbours > MOST_KEPT:
            return state, search
        return state, search.run()

    def nearest(self, recent: Array, origins: Array) -> Array:
        """Return the look-alikes of some rows of ``recent``."""
        if not len(origins):
            return np.empty((0, 1), np.int32)
        return self.tree.nearest(
            self.embedding.states(self.embedding.scaled(recent), origins),
            self.neighbours,
            norm=self.embedding.norm,
            radius=None if self.radius is None else self.embedding.reach(self.radius),
            times=self.fingerprints.locate(self.series, recent, origins),
            theiler=self.theiler,
            ordered=False,
        ).times


@dataclass(frozen=True, eq=False)
class DeferredSearch:
    """Origins whose look-alikes are too many to keep, and are found again for each question."""

    library: AnalogueLibrary
    recent: Array
    origins: Array

    def run(self) -> "NearestOutcomes":
        found = self.library.nearest(self.recent, self.origins)
        return NearestOutcomes(self.library, found, self.recent[self.origins])

    def above(self, levels: Array) -> Array:
        return _latest(self).above(levels)

    def below(self, levels: Array) -> Array:
        return _latest(self).below(levels)

    def quantile(self, chance: float) -> Array:
        return _latest(self).quantile(chance)

    def paths(self) -> Iterator[Array]:
        return _latest(self).paths()

    def paths_from_present(self, series: Array, rows: Array) -> Iterator[Array]:
        return _latest(self).paths_from_present(series, rows)


_latest = lru_cache(maxsize=1)(DeferredSearch.run)  # a curve asks one part many questions in a row


@dataclass(frozen=True)
class NearestOutcomes:
    """The outcomes of each origin's k look-alikes, and the whole library as one member more.

    So a chance is ``(hits + base rate) / (k + 1)``: an event that no look-alike met is unlikely,
    not impossible, and an empty tube gives the base rate.
    """

    library: AnalogueLibrary
    found: Array  # (origins, neighbours): rows of the library, or -1
    present: Array

    def above(self, levels: Array) -> Array:
        return self._chances("above", levels)

    def below(self, levels: Array) -> Array:
        return self._chances("below", levels)

    def quantile(self, chance: float) -> Array:
        levels = np.empty(len(self.found))
        everything = self.library.ranked_departures
        for block in blocks(*self.found.shape):
            members = self.members(block)
            ranked = np.sort(members.outcomes)
            origins = np.arange(len(members.sizes))
            # The level lies between two look-alikes, where the extra member makes up the rest.
            needed = chance * (members.sizes + 1) * (1 - 1e-12)
            under = needed.astype(np.int64)
            least = np.where(under > 0, ranked[origins, under - 1], np.nan)
            most = np.where(under < members.sizes, ranked[origins, under % ranked.shape[1]], np.nan)
            rest = everything[((needed - under) * len(everything)).astype(np.int64)]
            rest = self.library.gain * self.present[block] + self._sizes[block] * rest
            levels[block] = np.fmin(np.fmax(rest, least), most)
        return levels

    def members(self, block: slice) -> Members:
        """Return the look-alikes' outcomes at a run of origins."""
        library, found, present = self.library, self.found[block], self.present[block]
        if library.fading is not None and library.fades:
            outcomes = library.fading.outcomes(library.warped, found, present, library.question)
            return Members(outcomes)
        outcomes = library.departures.take(found)
        if library.in_proportion:
            outcomes *= self._sizes[block, None]
        if library.gain:
            outcomes += library.gain * present[:, None]
        return Members(outcomes)

    def paths(self) -> Iterator[Array]:
        steps = np.arange(1, self.library.question.reach + 1)
        for block in blocks(len(self.found), self.found.shape[1] * len(steps)):
            yield self.values(block, steps)

    def paths_from_present(self, series: Array, rows: Array) -> Iterator[Array]:
        library = self.library
        steps = np.arange(1, library.question.reach + 1)
        now, then = np.ones(len(rows)), np.ones(len(library.series))
        if library.volatility is not None:
            now = library.volatility.forecast(library.warp(series))[rows]
            then = library.volatility.forecast(library.warped)
        for block in blocks(len(self.found), self.found.shape[1] * len(steps)):
            stretch = now[block, None, None] / then[self.found[block, :, None]]
            yield self._moved(block, steps, library.fading, stretch)

    def values(self, block: slice, steps: Array) -> Array:
        """Return the look-alikes' values ``steps`` after the match, as the forecast uses them."""
        library = self.library
        if library.gain or library.question.is_change:
            return self._moved(block, steps, library.fading if library.fades else None, 1.0)
        return self._recorded(library.series, block, steps)

    def _recorded(self, series: Array, block: slice, steps: Array) -> Array:
        values = series.take(self.found[block, :, None] + steps, mode="clip")
        values[self.found[block] < 0] = np.nan
        return values

    def _moved(
        self, block: slice, steps: Array, fading: Fading | None, stretch: Array | float
    ) -> Array:
        """Return the present's expected course, plus each look-alike's departures from its own.

        A course keeps its start's value, or with ``fading`` goes from there towards the mean.
        """
        library = self.library
        series, present = library.series, self.present[block, None, None]
        if fading is not None:
            series, present = library.warped, fading.apply(present)
        own = series[self.found[block, :, None]]
        if library.question.relative or library.in_proportion:
            stretch = stretch * np.abs(present) / np.where(own, np.abs(own), np.nan)
        values = self._recorded(series, block, steps)
        values -= own
        values *= stretch
        values += present
        if fading is None:
            return values
        faded = np.where(steps > 0, 1 - fading.shares.take(steps - 1, mode="clip"), 0)
        values += faded * (fading.mean - present - stretch * (fading.mean - own))
        return fading.undo(values)

    @cached_property
    def _sizes(self) -> Array:
        """What a departure of 1 comes to at each origin."""
        return np.where(self.library.in_proportion & (self.present != 0), np.abs(self.present), 1)

    def _chances(self, side: Side, levels: Array) -> Array:
        centres = self.library.gain * self.present / self._sizes
        chances = getattr(Spread(centres, self.library.ranked_departures), side)(
            levels / self._sizes
        )
        for block in blocks(*self.found.shape):
            members = self.members(block)
            shares = np.fmax(getattr(members, side)(levels[block]), 0)
            chances[block] = (shares * members.sizes + chances[block]) / (members.sizes + 1)
        return chances
