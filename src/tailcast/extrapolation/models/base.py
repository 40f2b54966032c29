"""What all models that extend a series have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast.errors import TailcastError
from tailcast.extrapolation.harmonics import MOST_DEGREE, frequencies_of
from tailcast.extrapolation.models.residual import Residual, TrainingSeries


class Dynamics(Protocol):
    """A rule that continues a residual from its last ``memory`` values."""

    @property
    def memory(self) -> int: ...

    def run(self, windows: Array, steps: int) -> Array:
        """Turn (origins, memory) values, oldest first, into (origins, steps) forecasts."""

    def describe(self) -> str: ...


@dataclass(frozen=True, kw_only=True)
class Extrapolator(ABC):
    """A trend and harmonics, plus a model of the rest. An option that is None is chosen at fit."""

    degree: int | None = None
    periods: Sequence[float] | None = ()

    name: ClassVar[str]
    ranges: ClassVar[dict[str, tuple[int, int]]] = {}  # of the options that are whole numbers

    def __post_init__(self) -> None:
        for option, (least, most) in ({"degree": (0, MOST_DEGREE)} | self.ranges).items():
            value, default = getattr(self, option), getattr(type(self), option)
            if value is not default and checks.count(option, value, least=least) > most:
                raise TailcastError(
                    f"{option} is {value:,}, but {self.name} takes at most {most:,}."
                )
        if self.periods is not None:
            frequencies_of(self.periods)
            object.__setattr__(self, "periods", tuple(map(float, self.periods)))

    @property
    def members(self) -> Sequence["Extrapolator"]:
        """A single model is an ensemble of one."""
        return (self,)

    def residual(self, sample: TrainingSeries) -> Residual:
        return sample.split(self.degree, None if self.periods is None else tuple(self.periods))

    @abstractmethod
    def learn(self, residual: Residual, horizon: int, seed: int) -> Dynamics: ...
