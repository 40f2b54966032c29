"""CARL: its options, its fit and its predictor."""

from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from tailcast._support import checks
from tailcast._support.types import Array, Mask
from tailcast.core.labels import outcomes
from tailcast.core.protocols import Traits
from tailcast.core.question import Question
from tailcast.errors import Remedy, TailcastError
from tailcast.methods.carl.logit import RECURSIONS, CarlLikelihood, Driver, Logit, Recursion, shocks
from tailcast.methods.carl.tail import Tail
from tailcast.methods.common.one_level import Chance, level_of
from tailcast.series.grid import Grid


class CarlState(NamedTuple):
    value: float
    filtered: float
    scale: float


@dataclass(frozen=True)
class ChanceAndTail(Chance):
    """The event's chance, and the distribution of the excess past the level if it happens."""

    scales: Array  # in the outcome's units
    tail: Tail | None


@dataclass(frozen=True)
class CarlPredictor:
    """A missing value leaves the recursions as they were."""

    recursion: Recursion
    driver: Driver
    logit: Logit
    tail: Tail | None

    def start(self) -> CarlState:
        return CarlState(np.nan, 0.0, self.tail.usual if self.tail else np.nan)

    def advance(
        self, state: CarlState, rows: Grid, wanted: Mask
    ) -> tuple[CarlState, ChanceAndTail]:
        values = self.driver.values(state.value, rows.target)
        observed = ~np.isnan(values)
        past = values > self.driver.threshold
        filtered = self.logit.filter(
            shocks(self.recursion, self.driver, values[observed]), state.filtered
        )
        excesses = values[past] - self.driver.threshold
        if self.tail:
            scales = self.tail.scales(excesses, state.scale)
        else:
            scales = np.full(1 + len(excesses), np.nan)
        answer = ChanceAndTail(
            self.logit.chances(filtered[np.cumsum(observed)[wanted]]),
            abs(self.driver.scale.unit) * scales[np.cumsum(past)[wanted]],
            self.tail,
        )
        last = rows.target[-1] if len(rows) else state.value
        return CarlState(last, filtered[-1], scales[-1]), answer


@dataclass(frozen=True, kw_only=True)
class CARL:
    """The conditional autoregressive logit: the event's chance follows a GARCH-like recursion.

    It learns the one level given at fit. The recursion is driven by the series, or for ``rise``
    and ``fall`` by its one-step changes. Changes count as returns, and so does a series with a
    mean within a quarter of a standard deviation of 0, and an autocorrelation under 0.3.

    Parameters
    ----------
    recursion
        ``"ind"``, ``"abs"`` or ``"vol"``: the logit answers to past events, to the size of past
        values, or to a GARCH variance. With ``"asym-"`` before it, to each direction separately.
        By default ``"asym-vol"`` for returns, and otherwise ``"asym-abs"``.
    likelihood
        ``"bernoulli"``, or ``"laplace"``, which also learns from how far each return lay from the
        level. That needs the capped link.
    link
        ``"capped"`` keeps the chance of the level's own tail under a half, and is the default for
        returns one step ahead. ``"logistic"`` is the default for everything else.

    References
    ----------
    Taylor and Yu (2016), J. R. Stat. Soc. A 179, 1069-1092.
    """

    recursion: Recursion | None = None
    likelihood: Literal["bernoulli", "laplace"] = "bernoulli"
    link: Literal["capped", "logistic"] | None = None

    traits: ClassVar = Traits(
        "carl",
        "For returns: one level's chance follows volatility, and gives the value at risk.",
        one_level=True,
    )

    def __post_init__(self) -> None:
        if self.recursion is not None:
            checks.one_of("recursion", self.recursion, RECURSIONS)
        if self.link is not None:
            checks.one_of("link", self.link, ("capped", "logistic"))
        checks.one_of("likelihood", self.likelihood, ("bernoulli", "laplace"))

    def fit(self, past: Grid, question: Question, seed: int) -> CarlPredictor:
        level = level_of(question)
        labels = outcomes(past.target, question)
        known = ~np.isnan(labels)
        events = level.crossed(labels[known])
        driver = Driver.of(past.target, question, events.mean())
        recursion = self.recursion or ("asym-vol" if driver.is_returns else "asym-abs")
        values = driver.values(np.nan, past.target)
        observed = ~np.isnan(values)
        news = shocks(recursion, driver, values[observed])
        if not len(news):
            raise TailcastError(
                "carl learns from one-step changes, but no two steps in a row are observed.",
                Remedy("Use a coarser {step}.", step=...),
            )
        capped = self.link == "capped"
        if not self.link:
            capped = driver.is_returns and question.reach == 1
        # The level's own tail is the event, unless the level lies on the near side of zero.
        floor = 0.5 * (capped and driver.threshold < driver.zero)
        if not self.link and not floor < events.mean() < floor + 0.5:
            capped, floor = False, 0.0
        volatility = recursion.endswith("vol")
        columns = news.shape[1]
        centres = np.full(columns, 1 / columns) if volatility else news.mean(axis=0)
        room = 0.5 if capped else 1.0
        shape = Logit(
            volatility, centres, floor, room, base=0, beta=0, alphas=np.zeros(columns), slope=0.0
        )
        beyond = driver.scale.apply(labels[known]) - driver.scale.apply(level.value)
        distances = _distances(beyond, shape) if self.likelihood == "laplace" else None
        logit = CarlLikelihood(shape, news, np.cumsum(observed)[known], events, distances).solve()
        return CarlPredictor(
            recursion, driver, logit, Tail.of(beyond[events], moving=question.reach == 1)
        )


def _distances(beyond: Array, shape: Logit) -> Array:
    """Return how far each outcome lay from the level, where their mean lies at 1."""
    if shape.room == 1:
        raise TailcastError(
            "The Laplace likelihood needs the capped link, which by default is for returns one "
            "step ahead.",
            Remedy("Use {likelihood}.", likelihood="bernoulli"),
            Remedy("If the chance stays under a half, use {link}.", link="capped"),
        )
    if beyond.mean() * (1 if shape.floor else -1) <= 0:
        raise TailcastError(
            "The Laplace likelihood needs a level on the same side of the mean outcome as of "
            "zero. Choose a level further out.",
            Remedy("Or use {likelihood}.", likelihood="bernoulli"),
        )
    return beyond / beyond.mean()
