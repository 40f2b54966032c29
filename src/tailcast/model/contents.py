"""What a fit learnt, apart from what can be done with it."""

from dataclasses import dataclass
from functools import cached_property

from tailcast.core.derived import Derivation, DerivedPredictor
from tailcast.core.habits import Habits
from tailcast.core.protocols import Predictor, Traits
from tailcast.core.question import Question
from tailcast.series.record import Schema


@dataclass(frozen=True, eq=False, repr=False)
class ModelContents:
    """The fields of a ``Model``: all that its streams and its file need."""

    schema: Schema
    question: Question
    traits: Traits
    predictor: Predictor
    seen: tuple[float, float]  # the least and greatest outcome in training
    habits: Habits | None = None  # files of format version 1 have none
    derivation: Derivation | None = None  # of the series that the predictor was fitted on
    limit_predictors: tuple[Predictor | None, ...] = ()
    trained: tuple[str, ...] = ()  # the times of the first and last value; unknown in version 1

    @cached_property
    def runner(self) -> Predictor:
        """The predictor of the record's own rows."""
        if self.derivation is None:
            return self.predictor
        return DerivedPredictor(self.derivation, (self.predictor, *self.limit_predictors))
