"""The distribution of an outcome over a forecast plus fixed paths of errors."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tailcast._support.jit import fast_jit
from tailcast._support.types import Array
from tailcast.core.answers.paths import blocks
from tailcast.core.distributions.members import Members
from tailcast.core.labels import path_outcomes
from tailcast.core.question import Question
from tailcast.extrapolation.engine.component import Course

_ORIGINS_AT_ONCE = 2048


@dataclass(frozen=True)
class Noise:
    """Error ``paths`` (groups, leads, members), for forecasts with a mean between ``edges``."""

    question: Question
    edges: Array
    paths: Array
    bounds: tuple[float, float]

    def groups(self, forecasts: Array) -> Array:
        return np.searchsorted(self.edges, forecasts.mean(axis=1))

    def futures(self, forecasts: Array) -> Array:
        """Return the paths (origins, members, leads)."""
        errors = self.paths[self.groups(forecasts)].transpose(0, 2, 1)
        return np.clip(np.add(forecasts[:, None], errors, order="C"), *self.bounds)

    def outcomes(self, forecasts: Array, present: Array) -> Array:
        """Return the outcome of each path; for a plain fold, without building the paths."""
        question = self.question
        present = present[:, None]
        if (fold := question.measure.fold) is None:
            return path_outcomes(present, self.futures(forecasts), question)
        steps = question.measure.last_steps(question.horizon)
        first = question.reach - steps
        sign = -1.0 if fold is np.fmin else 1.0
        values = np.empty((len(forecasts), self.paths.shape[2]))
        rules = (first, sign, fold is np.add, *self.bounds)
        _measure(
            np.ascontiguousarray(forecasts), self.groups(forecasts), self.paths, *rules, values
        )
        if fold is np.add:
            values /= steps / question.gain
        return (values - present) / question.change_unit(present) if question.is_change else values


@dataclass(frozen=True)
class ErrorPaths:
    """Keeps each origin's forecast or its outcomes, whichever is smaller, and no paths."""

    noise: Noise
    course: Course
    origins: Array
    present: Array

    def above(self, levels: Array) -> Array:
        return self._gather(lambda members, block: members.above(levels[block]))

    def below(self, levels: Array) -> Array:
        return self._gather(lambda members, block: members.below(levels[block]))

    def quantile(self, chance: float) -> Array:
        return self._gather(lambda members, _: members.quantile(chance))

    def paths(self) -> Iterator[Array]:
        for forecasts in self._forecasts():
            for block in blocks(len(forecasts), self.noise.paths[0].size):
                yield self.noise.futures(forecasts[block])

    @property
    def _is_short(self) -> bool:
        return bool(self.noise.paths.shape[1] < self.noise.paths.shape[2])

    @cached_property
    def _kept(self) -> Array:
        kept = np.empty((len(self.origins), min(self.noise.paths.shape[1:])))
        done = 0
        for forecasts in self._forecasts():
            rows = slice(done, done := done + len(forecasts))
            kept[rows] = (
                forecasts if self._is_short else self.noise.outcomes(forecasts, self.present[rows])
            )
        return kept

    def _forecasts(self) -> Iterator[Array]:
        for start in range(0, len(self.origins), _ORIGINS_AT_ONCE):
            yield self.course.forecast(self.origins[start : start + _ORIGINS_AT_ONCE])

    def _gather(self, answer: Callable[[Members, slice], Array]) -> Array:
        answers = np.empty(len(self.origins))
        for block in blocks(len(answers), self.noise.paths.shape[2]):
            kept = self._kept[block]
            outcomes = self.noise.outcomes(kept, self.present[block]) if self._is_short else kept
            answers[block] = answer(Members(outcomes), block)
        return answers


@fast_jit
def _measure(
    forecasts: Array,
    groups: Array,
    errors: Array,
    first: int,
    sign: float,
    total: bool,
    low: float,
    high: float,
    out: Array,
) -> None:
    """Write each path's total from lead ``first`` on, or its extreme on the side of ``sign``."""
    for origin in range(len(out)):
        row = out[origin]
        for member in range(len(row)):
            row[member] = 0.0 if total else -np.inf
        for lead in range(first, forecasts.shape[1]):
            centre, noise = forecasts[origin, lead], errors[groups[origin], lead]
            if total:
                for member in range(len(row)):
                    row[member] += min(max(centre + noise[member], low), high)
            else:
                for member in range(len(row)):
                    value = sign * (centre + noise[member])
                    row[member] = value if value > row[member] else row[member]
        if not total:
            for member in range(len(row)):
                row[member] = min(max(sign * row[member], low), high)
