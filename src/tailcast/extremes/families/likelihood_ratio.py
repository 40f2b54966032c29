"""Whether a richer model earns its extra parameters."""

from typing import Any

import numpy as np
import pandas as pd

from tailcast.errors import TailcastError
from tailcast.extremes.families.fit import Fit
from tailcast.extremes.families.gev import GevFit
from tailcast.extremes.families.gpd_poisson import GpdPoissonFit


def likelihood_ratio(simpler: Fit, richer: Fit) -> Any:
    """Test a fit against a richer one of the same extremes, such as the same with a trend.

    The ``statistic`` is twice the gain in log-likelihood. If the simpler model holds, it is χ² with
    as many ``degrees`` of freedom as there are extra parameters (Wilks 1938), so a small
    ``p_value`` speaks for the richer. ``aic_fall`` is positive if the AIC prefers the richer too.
    """
    from scipy.special import chdtrc

    kinds = GevFit, GpdPoissonFit
    if not (isinstance(simpler, kinds) and isinstance(richer, kinds)) or (
        {simpler.method, richer.method} != {"likelihood"}
        or simpler.shape_prior
        or richer.shape_prior
    ):
        raise TailcastError(
            "The test needs two GEV, Gumbel or GPD-Poisson fits by likelihood, with no prior."
        )
    same = np.array_equal(simpler.extremes, richer.extremes, equal_nan=True)
    counts = [np.atleast_1d(fit.count).max() for fit in (simpler, richer)]
    if not same or counts[0] != counts[1] or simpler.tail != richer.tail:
        raise TailcastError(
            f"The fits are to different extremes ({counts[0]:,} and {counts[1]:,} values), so "
            "their likelihoods do not compare. Fit both to the same rows, and the same tail."
        )
    few, many = simpler.parameter_names, richer.parameter_names
    if not set(few) < set(many):
        raise TailcastError(
            f"The first fit ({', '.join(few)}) is no special case of the second "
            f"({', '.join(many)}). Put the simpler first, or compare their .aic."
        )
    degrees = len(many) - len(few)
    statistic = np.maximum(2 * np.ravel(richer.log_likelihood - simpler.log_likelihood), 0)
    degrees_by_column = np.where(np.isnan(statistic), np.nan, degrees)
    found = [statistic, degrees_by_column, chdtrc(degrees, statistic), statistic - 2 * degrees]
    names = pd.Index(["statistic", "degrees", "p_value", "aic_fall"], name="test")
    if richer.columns.single:
        return pd.Series(np.ravel(found), names)
    table = richer.columns.spread(np.array(found), names)
    return table.T if richer.columns.grid is None else table.to_dataset("test")
