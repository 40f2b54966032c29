"""The options that the tabular methods share, and users' own scikit-learn estimators.

Those are held as objects, so a model that has one cannot be saved.
"""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from tailcast._support import checks
from tailcast._support.extras import require
from tailcast._support.types import Array
from tailcast.core.protocols import Traits
from tailcast.errors import Remedy, TailcastError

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
        own = " + ".join(dict.fromkeys(type(e).__name__ for e in self._estimators()))
        name = own if self.traits.one_level else f"{self.traits.name} of {own}"
        object.__setattr__(self, "traits", replace(self.traits, name=name))

    def _estimators(self) -> list[Any]:
        return [self.estimator]


def table_traits(name: str, use: str, *, one_level: bool = False) -> Traits:
    """Return the traits of a method that takes every kind of column."""
    return Traits(name, use, covariates=True, known_ahead=True, one_level=one_level)


def check_estimator(estimator: Any, *, classifier: bool) -> None:
    """Refuse what is not an estimator of the right kind."""
    base = require("sklearn.base", extra="sklearn", purpose="An estimator of your own")
    kind, example, answers = "regressor", "Ridge()", ["predict"]
    if classifier:
        kind, example = "classifier", "RandomForestClassifier()"
        answers = ["predict_proba", "decision_function"]
    if (
        isinstance(estimator, type)
        or not (hasattr(estimator, "fit") and hasattr(estimator, "get_params"))
        or not any(hasattr(estimator, name) for name in answers)
        or (
            not classifier
            and hasattr(estimator, "__sklearn_tags__")
            and base.is_classifier(estimator)
        )
    ):
        raise TailcastError(
            f"The estimator is {estimator!r}, but must be a scikit-learn {kind} object, such as "
            f"{example}."
        )


@dataclass(frozen=True)
class UserEstimator:
    """A fitted copy of a user's estimator."""

    estimator: object

    @classmethod
    def of(cls, estimator: Any, inputs: Array, targets: Array, seed: int) -> Self:
        """Fit a copy. Each ``random_state`` that was left unset takes the seed."""
        from sklearn.base import clone

        copy = clone(estimator)
        unset = [
            k for k, v in copy.get_params().items() if k.endswith("random_state") and v is None
        ]
        copy.set_params(**dict.fromkeys(unset, seed % 2**32))
        try:
            copy.fit(inputs.astype(float), targets)
        except (ValueError, TypeError) as error:
            raise TailcastError(
                f"{type(estimator).__name__} could not be fitted: {error}"
            ) from error
        return cls(copy)

    def predict(self, inputs: Array) -> Array:
        return _answer(self.estimator, "predict", inputs).ravel()

    def chances(self, inputs: Array) -> Array:
        return _answer(self.estimator, "predict_proba", inputs).reshape(-1, 2)[:, 1]

    def votes(self, inputs: Array) -> list[Array]:
        """Return the forecast of each member of a forest, a bag or a committee; or the one."""
        whole: Any = self.estimator
        if not has_voters(whole):
            return [self.predict(inputs)]
        columns = getattr(whole, "estimators_features_", [slice(None)] * len(whole.estimators_))
        pairs = zip(whole.estimators_, columns, strict=True)
        return [UserEstimator(member).predict(inputs[:, own]) for member, own in pairs]

    def weights(self) -> Array:
        """Return what each of the ``votes`` counts for: 1, or a committee's weights, of mean 1."""
        whole: Any = self.estimator
        if not has_voters(whole):
            return np.ones(1)
        if getattr(whole, "weights", None) is None:
            return np.ones(len(whole.estimators_))
        pairs = zip(whole.estimators, whole.weights, strict=True)
        kept = np.array([weight for (_, member), weight in pairs if member != "drop"], float)
        if kept.min() < 0 or not kept.any():
            raise TailcastError(
                f"The committee's weights are {whole.weights}, but a share of votes needs weights "
                "of 0 or more, and some above 0."
            )
        return kept / kept.mean()


def has_voters(estimator: object) -> bool:
    """Whether each of an ensemble's members forecasts the outcome, as a boosted tree does not."""
    from sklearn import ensemble

    kinds = ("RandomForest", "ExtraTrees", "Bagging", "Voting")
    return isinstance(estimator, tuple(getattr(ensemble, f"{kind}Regressor") for kind in kinds))


def _answer(estimator: object, method: str, inputs: Array) -> Array:
    if not len(inputs):  # which scikit-learn refuses
        return np.empty(0)
    return np.asarray(getattr(estimator, method)(inputs.astype(float)), float)
