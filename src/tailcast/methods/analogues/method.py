"""The analogue method and its options."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast.core.labels import outcomes
from tailcast.core.protocols import Traits
from tailcast.core.question import Question
from tailcast.errors import Remedy, TailcastError
from tailcast.methods.analogues.adjustment import Fading, VolatilityModel
from tailcast.methods.analogues.embedding import (
    MATCHES,
    SPACINGS,
    DelayEmbedding,
    EmbeddingTrial,
    Match,
)
from tailcast.methods.analogues.library import AnalogueLibrary, Fingerprints
from tailcast.methods.common.character import compounds, wanders
from tailcast.methods.common.scaling import Standardiser
from tailcast.series.grid import Grid
from tailcast.signal.neighbours import NORMS, NeighbourTree, Norm

USUAL_NEIGHBOURS, TUBE_NEIGHBOURS = 200, 1_000  # choices
MOST = {"delays": 1_000, "neighbours": 10_000}


@dataclass(frozen=True, kw_only=True)
class Analogues:
    """Find the past moments that looked like this one, and see what followed them.

    A moment's state is its last ``delays`` values, ``spacing`` steps apart. If ``hits`` of its k
    look-alikes went on to cross a level, the chance is ``(hits + base rate) / (k + 1)``.
    No past state spans a gap; in the origin's own, a missing value repeats the next newer one.

    A forecast keeps up to 400 MB of look-alikes: 250,000 origins with k = 400. For further origins,
    each level or quantile that is asked for repeats the search.

    Parameters
    ----------
    delays, spacing
        By default, chosen with ``match`` for their Brier score on held-out origins. With
        ``delays`` given nothing is searched, and ``spacing`` is 1 unless given.
    neighbours
        The number of look-alikes. By default it is chosen likewise, from 12 to 400; or, with
        ``delays`` given, it is 200 (fewer in a short record).
    radius
        Take every look-alike within this distance, in the target's units: an ε-tube. It holds
        the nearest ``neighbours`` at most, by default 1,000.
    norm
        ``"max"`` (the largest difference at any delay) or ``"euclidean"``.
    match
        ``"level"`` compares values and takes the futures as they were, as published.
        ``"shifted"`` moves each future to start from the present value, by a shift that fades
        with the series' autocorrelation. ``"shape"`` also compares states less their newest value,
        which suits a random walk, such as a price. Its shifts do not fade, and if its
        steps grow with its value, shifts and shapes are in proportion to the value.
    theiler
        An origin in the training data is never matched with a moment whose state or window
        overlaps its own. This widens that exclusion, to so many steps either way.

    References
    ----------
    Kantz, Holstein, Ragwitz and Vitanov (2004), Physica A 342, 315-321.
    """

    delays: int | None = None
    spacing: int | None = None
    neighbours: int | None = None
    radius: float | None = None
    norm: Norm = "max"
    match: Match | None = None
    theiler: int = 0

    traits: ClassVar = Traits(
        "analogues",
        "For a long record: past look-alikes, which explain it and give whole paths.",
        paths=True,
    )

    def __post_init__(self) -> None:
        if self.spacing is not None:
            checks.count("spacing", self.spacing)
        for name, most in MOST.items():
            value = getattr(self, name)
            if value is not None and checks.count(name, value) > most:
                raise TailcastError(f"{name} is {value:,}; the limit is {most:,}.")
        if self.radius is not None:
            checks.positive("radius", self.radius)
        checks.one_of("norm", self.norm, NORMS)
        if self.match is not None:
            checks.one_of("match", self.match, MATCHES)
        checks.count("theiler", self.theiler, least=0)
        if self.match == "shape" and self.delays == 1:
            raise TailcastError(
                "One value has no shape to match.", Remedy("Use {delays} or more.", delays=2)
            )

    def fit(self, past: Grid, question: Question, seed: int) -> AnalogueLibrary:
        series = past.target.copy()
        labels = outcomes(series, question)
        lasting = question.relative or wanders(series)
        fading = None if lasting else Fading.of(series, question)
        embedding, count = self._choose(series, labels, question, fading)
        rows = embedding.complete(series)
        rows = rows[~np.isnan(labels[rows])]
        if not len(rows):
            raise TailcastError(
                f"None of the {len(series):,} training steps has {embedding.delays} observed "
                f"values {embedding.spacing} apart behind it, and a window ahead. Use fewer "
                "delays, a smaller spacing or more data."
            )
        gain = 0 if embedding.match == "level" else question.gain
        in_proportion = embedding.relative and embedding.match != "level" and not question.relative
        relative = question.relative or in_proportion
        warped = series if fading is None else fading.apply(series)
        return AnalogueLibrary(
            question=question,
            embedding=embedding,
            neighbours=min(count, len(rows)),
            radius=self.radius,
            theiler=max(min(self.theiler, len(series)), embedding.span + question.reach),
            tree=NeighbourTree.of(embedding.states(embedding.scaled(series), rows), rows),
            fingerprints=Fingerprints.of(series),
            series=series,
            days=past.days.copy(),
            gain=gain,
            in_proportion=in_proportion,
            departures=(labels - gain * series) / (np.abs(series) if in_proportion else 1),
            fading=fading,
            volatility=VolatilityModel.of(warped, question.reach, relative=relative),
        )

    def _choose(
        self, series: Array, labels: Array, question: Question, fading: Fading | None
    ) -> tuple[DelayEmbedding, int]:
        """Return the embedding and the number of look-alikes: as given, or by held-out skill."""
        usual = min(USUAL_NEIGHBOURS, math.isqrt(8 * int(np.count_nonzero(~np.isnan(labels)))))
        count = self.neighbours or (TUBE_NEIGHBOURS if self.radius else None)
        given = DelayEmbedding(
            delays=self.delays or (2 if self.match == "shape" else 1),
            spacing=self.spacing or 1,
            match=self.match or "level",
            norm=self.norm,
            scale=Standardiser.of_bulk(series, question.direction),
            relative=question.relative or (self.radius is None and compounds(series)),
        )
        if self.delays:
            return given, count or usual
        spacings = [self.spacing] if self.spacing else SPACINGS
        trial = EmbeddingTrial(series, labels, question, self.neighbours or usual, fading)
        best = trial.best(given, spacings, self._matches(series, question))
        return best, count or trial.best_count(best)

    def _matches(self, series: Array, question: Question) -> Sequence[Match]:
        if self.match:
            return [self.match]
        # A change is always from the present value, so only the fading would set "level" apart.
        by_value: list[Match] = ["shifted"] if question.is_change else ["level", "shifted"]
        if self.radius:  # a distance between values, unless the user says that it is of shapes
            return by_value
        # Past its training range, a random walk would find only the look-alikes of its peak.
        return ["shape"] if wanders(series) else [*by_value, "shape"]
