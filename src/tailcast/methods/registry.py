"""The built-in methods, by the names that ``method=`` takes."""

from tailcast import methods
from tailcast.core.protocols import Method, Traits, traits_of
from tailcast.core.registry import instance
from tailcast.errors import TailcastError

DEFAULT = "blend"

# Each name's class in tailcast.methods, whose module is imported when first used.
CLASSES = {
    "blend": "Blend",
    "pretrained": "Pretrained",
    "mixture": "Mixture",
    "analogues": "Analogues",
    "logistic": "Logistic",
    "boosted": "Boosted",
    "forest-vote": "ForestVote",
    "regression-cdf": "RegressionCDF",
    "carl": "CARL",
    "ensemble": "Ensemble",
    "harmonic-ar": "HarmonicAR",
    "arma": "Arma",
    "collocation": "Collocation",
    "ssa": "Ssa",
    "network": "Network",
    "local-global": "LocalGlobal",
    "seasonal-pot": "SeasonalPot",
    "climatology": "Climatology",
    "persistence": "Persistence",
}


def resolve(method: str | Method) -> Method:
    """Return the method itself, or the named one with its default options."""
    if hasattr(method, "get_params"):  # it has a fit too, but not a method's
        raise TailcastError(
            f"method is {method!r}, a scikit-learn estimator. Wrap a classifier as "
            "tc.methods.Logistic(estimator), a regressor as tc.methods.RegressionCDF(estimator), "
            "or a forest or list of regressors as tc.methods.ForestVote(estimator)."
        )
    return instance(method, Method, CLASSES, lambda name: getattr(methods, CLASSES[name]))


def catalogue() -> list[Traits]:
    """Return the traits of every method that has a name."""
    return [traits_of(resolve(name)) for name in CLASSES]
