"""Rules, for a method that does not take them: it gets a derived series and a plain question."""

from dataclasses import dataclass, replace

import numpy as np

from tailcast._support.types import Array
from tailcast.core.labels import followed
from tailcast.core.protocols import Method, traits_of
from tailcast.core.question import Question
from tailcast.series.grid import Grid

NO_VALUES = np.empty(0)


@dataclass(frozen=True)
class Derivation:
    """From a record's rows to those that a method sees.

    Its target is the series that the question follows. If it ``takes_covariates``, the series
    that this came from is one more of them.
    """

    question: Question
    takes_covariates: bool

    @classmethod
    def of(cls, question: Question, method: Method, limits: int) -> "Derivation | None":
        """Return what stands between the record and the method; None if nothing needs to."""
        traits = traits_of(method)
        if traits.rules:
            question = question.plain
        if not (question.memory or limits):
            return None
        return cls(question, traits.covariates)

    def advance(self, earlier: Array, rows: Grid, series: int) -> tuple[Array, Grid]:
        """Return the values that the next mean or run needs, and the rows for the method.

        ``series`` is 0 for the target, and counts on through the limits, which lead the
        covariates. ``earlier`` holds its values before these rows.
        """
        source = rows.covariates[:, series - 1] if series else rows.target
        values = np.append(earlier, source)
        target = followed(values, self.question)[len(earlier) :]
        covariates = rows.covariates
        if not self.takes_covariates:
            covariates = covariates[:, :0]
        elif self.question.memory:
            covariates = np.column_stack([source, covariates])
        kept = values[max(len(values) - self.question.memory, 0) :].copy()
        return kept, replace(rows, target=target, covariates=covariates)
