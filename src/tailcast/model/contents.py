"""What a fit learnt, apart from what can be done with it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tailcast.core.answers.habits import Habits
from tailcast.core.guidance.learning import predictors_of
from tailcast.core.guidance.summaries import Guide
from tailcast.core.protocols import Predictor, Traits
from tailcast.core.question import Question
from tailcast.core.running.derived import Derivation, DerivedPredictor
from tailcast.core.running.horizons import Horizon, LadderPredictor, Learnt
from tailcast.errors import TailcastError
from tailcast.series.record import Record, Schema
from tailcast.series.runs.archive import Runs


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

    def guide(self, forecasts: Any) -> Guide:
        """Return a user's runs, as this model reads them. None stands for no runs."""
        provider, axis = self.schema.forecasts, self.schema.axis
        if provider is None:
            raise TailcastError(
                "This model was fitted without forecasts, so it cannot use any. Fit it again with "
                "forecasts=, on an archive of past runs."
            )
        if forecasts is None:
            return Guide(provider, Runs.empty(provider.columns), axis, self._questions)
        archive = Runs.of(forecasts, axis.calendar, provider.columns)
        return Guide(provider, archive, axis, self._questions)

    def informed(self, record: Record, forecasts: Any) -> Record:
        """Return a record of this model's schema, with what any ``forecasts`` say at its rows."""
        return record if forecasts is None else self.guide(forecasts).informed(record)

    def _running(self, learnt: Any) -> Predictor:
        if provider := self.schema.forecasts:
            predictors = predictors_of(learnt, provider)
            learnt = predictors if self.fitted_horizons else predictors[0]
        if not self.fitted_horizons:
            return learnt
        return LadderPredictor(learnt, tuple(each.plain for each in self._questions), self.chosen)

    @property
    def _questions(self) -> list[Question]:
        return [each.of(self.question) for each in self.fitted_horizons] or [self.question]
