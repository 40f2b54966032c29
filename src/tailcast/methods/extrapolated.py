"""Any model that extends a series, as a forecasting method: its forecast plus paths of errors."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple, cast

import numpy as np

from tailcast._support.types import Mask
from tailcast.core.protocols import Traits
from tailcast.core.question import Question
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.extrapolation.engine.component import WeightedSum
from tailcast.extrapolation.engine.fitting import Model, fit
from tailcast.extrapolation.models.arma import ArmaModel
from tailcast.extrapolation.models.collocation import CollocationModel
from tailcast.extrapolation.models.ensemble import EnsembleModel
from tailcast.extrapolation.models.gaps import Recent
from tailcast.extrapolation.models.harmonic_ar import HarmonicARModel
from tailcast.extrapolation.models.local_global import LocalGlobalModel
from tailcast.extrapolation.models.network import NetworkModel
from tailcast.extrapolation.models.residual import TrainingSeries
from tailcast.extrapolation.models.ssa import SsaModel
from tailcast.methods.error_paths import ErrorPaths, Noise
from tailcast.series.grid import Grid

MEMBERS = 400  # paths at each origin
MOST_REACH = 10_000


class Followed(NamedTuple):
    """The next row's number, counted from the first of the fit, and each component's memory."""

    row: int | None
    recent: tuple[Recent, ...]


@dataclass(frozen=True)
class ExtrapolatedPredictor:
    blend: WeightedSum
    noise: Noise
    first_slot: int | None  # of the fit's rows; None if stretches cannot be placed against them
    first_day: float

    def start(self) -> Followed:
        return Followed(None, self.blend.start())

    def advance(self, state: Followed, rows: Grid, wanted: Mask) -> tuple[Followed, ErrorPaths]:
        row = self._place(rows) if state.row is None else state.row
        course = self.blend.follow(state.recent, rows.target, row, self.noise.question.reach)
        paths = ErrorPaths(self.noise, course, np.flatnonzero(wanted), rows.target[wanted])
        return Followed(row + len(rows), course.state) if len(rows) else state, paths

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
        model = cast(Model, self)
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
        noise = Noise(question, errors.edges, np.array(paths), fitted.blend.bounds)
        return ExtrapolatedPredictor(fitted.blend, noise, slot, float(past.days[0]))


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
