"""The options that the regression and classifier methods share."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar

from tailcast._support import checks
from tailcast.core.protocols import Traits
from tailcast.errors import Remedy, TailcastError
from tailcast.methods.tabular.estimators import check_estimator

MOST_LAGS = 1_000


@dataclass(frozen=True)
class TableOptions:
    """A user's own estimator, if any, and the number of lags among the inputs."""

    estimator: Any = None
    _: KW_ONLY
    lags: int = 24

    traits: ClassVar[Traits]

    def __post_init__(self) -> None:
        if checks.count("lags", self.lags) > MOST_LAGS:
            raise TailcastError(
                f"lags is {self.lags:,}; the limit is {MOST_LAGS:,}.",
                Remedy("To see further back, use a coarser {step}.", step=...),
            )
        if self.estimator is None:
            return
        for estimator in self._estimators():
            check_estimator(estimator, classifier=self.traits.one_level)
        # Reports then name what really made the forecast.
        own = " + ".join(dict.fromkeys(type(each).__name__ for each in self._estimators()))
        name = own if self.traits.one_level else f"{self.traits.name} of {own}"
        object.__setattr__(self, "traits", replace(self.traits, name=name))

    def _estimators(self) -> list[Any]:
        return [self.estimator]


def table_traits(name: str, use: str, *, one_level: bool = False) -> Traits:
    """Return the traits of a method that takes every kind of column."""
    return Traits(name, use, covariates=True, known_ahead=True, one_level=one_level)
