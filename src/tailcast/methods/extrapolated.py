"""Any model that extends a series, as a forecasting method: its forecast plus paths of errors.

The trend and the phases are fixed at fit, and later data are placed against them by their dates.
Without evenly spaced dates, a model learns cycles from its lags alone. No covariates are taken, and
a window ends at most 10,000 steps ahead.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple, cast

import numpy as np

from tailcast._support.jit import fast_jit
from tailcast._support.types import Array, Mask
from tailcast.core.answers.paths import blocks
from tailcast.core.distributions.empirical import Members
from tailcast.core.labels import path_outcomes
from tailcast.core.protocols import Traits
from tailcast.core.question import Question
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.extrapolation.engine.component import ConditionedSum, WeightedSum
from tailcast.extrapolation.engine.fitting import ExtrapolationModel, fit
from tailcast.extrapolation.models.arma import ArmaModel
from tailcast.extrapolation.models.collocation import CollocationModel
from tailcast.extrapolation.models.ensemble import EnsembleModel
from tailcast.extrapolation.models.harmonic_ar import HarmonicARModel
from tailcast.extrapolation.models.local_global import LocalGlobalModel
from tailcast.extrapolation.models.network import NetworkModel
from tailcast.extrapolation.models.residual import Recent, TrainingSeries
from tailcast.extrapolation.models.ssa import SsaModel
from tailcast.series.grid import Grid

_ORIGINS_AT_ONCE = 2048

MEMBERS = 400  # paths at each origin: a choice
MOST_REACH = 10_000


@dataclass(frozen=True)
class ErrorEnsemble:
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
        fold = question.measure.fold
        if fold is None:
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
        if question.is_change:
            return (values - present) / question.change_unit(present)
        return values


@dataclass(frozen=True)
class ErrorPaths:
    """Keeps each origin's forecast or its outcomes, whichever is smaller, and no paths."""

    noise: ErrorEnsemble
    course: ConditionedSum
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
            rows = slice(done, done + len(forecasts))
            done = rows.stop
            if self._is_short:
                kept[rows] = forecasts
            else:
                kept[rows] = self.noise.outcomes(forecasts, self.present[rows])
        return kept

    def _forecasts(self) -> Iterator[Array]:
        for start in range(0, len(self.origins), _ORIGINS_AT_ONCE):
            yield self.course.forecast(self.origins[start : start + _ORIGINS_AT_ONCE])

    def _gather(self, answer: Callable[[Members, slice], Array]) -> Array:
        answers = np.empty(len(self.origins))
        for block in blocks(len(answers), self.noise.paths.shape[2]):
            outcomes = self._kept[block]
            if self._is_short:
                outcomes = self.noise.outcomes(outcomes, self.present[block])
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


class Followed(NamedTuple):
    """The next row's number, counted from the first of the fit, and each component's memory."""

    row: int | None
    recent: tuple[Recent, ...]


@dataclass(frozen=True)
class ExtrapolatedPredictor:
    blend: WeightedSum
    noise: ErrorEnsemble
    first_slot: int | None  # of the fit's rows; None if stretches cannot be placed against them
    first_day: float

    def start(self) -> Followed:
        return Followed(None, self.blend.start())

    def advance(self, state: Followed, rows: Grid, wanted: Mask) -> tuple[Followed, ErrorPaths]:
        row = self._place(rows) if state.row is None else state.row
        course = self.blend.follow(state.recent, rows.target, row, self.noise.question.reach)
        paths = ErrorPaths(self.noise, course, np.flatnonzero(wanted), rows.target[wanted])
        if len(rows):
            state = Followed(row + len(rows), course.state)
        return state, paths

    def _place(self, rows: Grid) -> int:
        if self.first_slot is None or not len(rows):
            return 0
        if rows.slot is None:
            return round((rows.days[0] - self.first_day) / rows.step_days)
        return rows.slot - self.first_slot


class Extrapolated:
    """Gives a model of ``tc.extrapolate`` the ``fit`` of a method.

    A trend and a phase need each later stretch to be placed against the training rows. Without
    dates, or on a timetable, it cannot be: the model then learns from the centred series.
    """

    def fit(self, past: Grid, question: Question, seed: int) -> ExtrapolatedPredictor:
        model = cast(ExtrapolationModel, self)
        if question.reach > MOST_REACH:
            raise TailcastError(
                f"The window ends {question.reach:,} steps ahead, but {model.name} runs at most "
                f"{MOST_REACH:,}.",
                Remedy("Use a coarser {step}.", step=...),
                Remedy("For so long a window, use {method}.", method="blend"),
            )
        slot = None if np.isnan(past.step_days) else past.slot
        if slot is None and any(member.degree or member.periods for member in model.members):
            notify(
                "degree and periods are not used, since rows without evenly spaced dates cannot be "
                "placed in time. Give the data an index of dates to use them."
            )
        fitted = fit(model, TrainingSeries.of(past, placed=slot is not None), question.reach, seed)
        errors = fitted.errors
        paths = [
            errors.draw(group, MEMBERS, np.random.default_rng(seed)).T.copy()
            for group in range(len(errors.edges) + 1)
        ]
        noise = ErrorEnsemble(question, errors.edges, np.array(paths), fitted.combination.bounds)
        return ExtrapolatedPredictor(fitted.combination, noise, slot, float(past.days[0]))


class Ensemble(EnsembleModel, Extrapolated):
    traits: ClassVar = Traits(
        "ensemble",
        "A series that is mostly structure: the models that extend it, combined.",
        paths=True,
    )


class HarmonicAR(HarmonicARModel, Extrapolated):
    traits: ClassVar = Traits(
        "harmonic-ar", "Tides and other strict cycles: harmonics and an autoregression.", paths=True
    )


class Arma(ArmaModel, Extrapolated):
    traits: ClassVar = Traits(
        "arma", "A short series with linear memory: harmonics and a small ARMA model.", paths=True
    )


class Collocation(CollocationModel, Extrapolated):
    traits: ClassVar = Traits(
        "collocation", "A signal under white noise: least-squares collocation.", paths=True
    )


class Ssa(SsaModel, Extrapolated):
    traits: ClassVar = Traits(
        "ssa", "Oscillations that swell and fade: singular spectrum analysis.", paths=True
    )


class Network(NetworkModel, Extrapolated):
    traits: ClassVar = Traits(
        "network", "Smooth nonlinear dynamics with little noise: a time-delay network.", paths=True
    )


class LocalGlobal(LocalGlobalModel, Extrapolated):
    traits: ClassVar = Traits(
        "local-global", "Slow and fast nonlinear dynamics: analogues and a network.", paths=True
    )
