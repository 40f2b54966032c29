"""What a fit learnt, apart from what can be done with it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tailcast.core.derived import Derivation, DerivedPredictor
from tailcast.core.habits import Habits
from tailcast.core.horizons import Horizon, LadderPredictor, Learnt
from tailcast.core.protocols import Predictor, Traits
from tailcast.core.question import Question
from tailcast.series.record import Schema


@dataclass(frozen=True, eq=False, repr=False)
class ModelContents:
    """The fields of a ``Model``: all that its streams and its file need."""

    schema: Schema
    question: Question
    traits: Traits
    predictor: Learnt
    seen: tuple[float, float]  # the least and greatest outcome in training
    habits: Habits | None = None  # files of format version 1 have none
    derivation: Derivation | None = None  # of the series that the predictor was fitted on
    limit_predictors: tuple[Learnt | None, ...] = ()
    trained: tuple[str, ...] = ()  # the times of the first and last value; unknown in version 1
    fitted_horizons: tuple[Horizon, ...] = ()  # if ``horizon`` was a list
    chosen: int | None = None  # the place among them of the only one that it answers for

    @property
    def horizons(self) -> tuple[Horizon, ...]:
        """The horizons that it answers for, if it answers for a list of them."""
        return self.fitted_horizons if self.chosen is None else ()

    @property
    def reach(self) -> int:
        """The steps after an origin that the ``runner`` reads of the columns known ahead."""
        longest = self.fitted_horizons[-1].steps if self.fitted_horizons else self.question.horizon
        return self.question.lead + longest

    @cached_property
    def runner(self) -> Predictor:
        """The predictor of the record's own rows."""
        whole = self._running(self.predictor)
        if self.derivation is None:
            return whole
        limits = (None if each is None else self._running(each) for each in self.limit_predictors)
        return DerivedPredictor(self.derivation, (whole, *limits))

    def _running(self, learnt: Any) -> Predictor:
        if not self.fitted_horizons:
            return learnt
        questions = tuple(each.of(self.question).plain for each in self.fitted_horizons)
        return LadderPredictor(learnt, questions, self.chosen)
