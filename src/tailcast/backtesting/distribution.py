"""How good the whole distribution was, at every origin and for no one level: CRPS and PIT."""

import math

import numpy as np
import pandas as pd

from tailcast._support.types import Array, Mask
from tailcast.backtesting.trial import trained_origins
from tailcast.core.distributions.empirical import Members, Quantiles
from tailcast.core.distributions.quantiles import rank
from tailcast.core.forecast import Forecast, refuse_if_one_level
from tailcast.core.running.parts import Part
from tailcast.errors import TailcastError
from tailcast.scores.bootstrap import Bootstrap
from tailcast.scores.cases import LEAST_EPISODES, estimate
from tailcast.scores.proper import pinball_losses, ratio

_NODES = 16  # of the Gauss-Legendre rule: a normal or an exponential score is then right to 0.1%
_BINS = 10
_HUGE = 1e150
_ON_EDGE = 1e-9  # an outcome that equals a quantile is shared by the bins on either side


def ranks(forecast: Forecast, labels: Array) -> tuple[Array, Array]:
    """Return ``F(y-)`` and ``F(y)`` at each origin that can be scored.

    Among m members, an outcome is ranked as one more, and so takes 1 / (m + 1) for itself.
    """
    refuse_if_one_level(forecast.traits, forecast.question, "a quantile")

    def of_part(part: Part) -> Array:
        known = ~np.isnan(labels[part.rows])
        outcomes = np.where(known, labels[part.rows], forecast.horizons[0].seen[0])
        ends = np.hstack([part.distribution.below(outcomes), 1 - part.distribution.above(outcomes)])
        if members := _members_of(part):
            sizes = members.sizes[:, None]
            ends = (ends * sizes + [0, 1]) / (sizes + 1)
        return np.where(known[:, None], ends, np.nan)

    ends = forecast.gather(of_part, 2)
    under, up_to = ends[_known(ends.sum(axis=1), forecast)].T
    return under, up_to


def pit(forecast: Forecast, labels: Array) -> pd.DataFrame:
    """Return the table of ``Backtest.pit``."""
    under, up_to = ranks(forecast, labels)
    given = forecast.parts[0].own
    inner = np.arange(1, _BINS) / _BINS
    if isinstance(given, Quantiles) and len(given.chances) < _BINS:
        inner = given.chances
    under, width = under - _ON_EDGE, np.maximum(up_to - under, 0) + 2 * _ON_EDGE
    shares = [np.clip((edge - under) / width, 0, 1).mean() for edge in inner]
    edges = np.r_[0, inner, 1]
    bins = {"lowest": edges[:-1], "highest": edges[1:], "expected": np.diff(edges)}
    return pd.DataFrame(bins | {"observed": np.diff([0, *shares, 1])}).rename_axis("bin")


def distribution_scores(
    forecast: Forecast, labels: Array, starts: Array, hindsight: bool, samples: int, seed: int
) -> pd.Series:
    """Return the Series of ``Backtest.distribution_scores``. ``starts`` are grid rows."""
    refuse_if_one_level(forecast.traits, forecast.question, "a quantile")
    nodes, weights = np.polynomial.legendre.leggauss(_NODES)
    chances = (nodes + 1) / 2
    if isinstance(given := forecast.parts[0].own, Quantiles):
        chances = given.chances
        weights = np.full(len(chances), 2 / len(chances))

    def of_part(part: Part) -> Array:
        outcomes = labels[part.rows, None]
        if members := _members_of(part):  # each is the quantile at the middle of its share
            sizes = np.where(members.sizes, members.sizes, np.nan)[:, None]
            middles = (np.arange(members.outcomes.shape[1]) + 0.5) / sizes
            losses = pinball_losses(np.sort(members.outcomes, axis=1), outcomes, middles)
            scores = 2 * np.nansum(losses, axis=1, keepdims=True) / sizes
            return np.where(np.isnan(outcomes), np.nan, scores)
        if isinstance(part.own, Quantiles) and len(part.distribution.own) == 1:
            quantiles = part.own.values
        else:
            quantiles = np.hstack([part.distribution.quantile(chance) for chance in chances])
        return pinball_losses(quantiles, outcomes, chances) @ weights[:, None]

    own = forecast.gather(of_part, 1)[:, 0]
    scored = _known(own, forecast)
    own, rows = own[scored], forecast.rows[scored]
    own[own > _HUGE] = np.nan  # a distribution that never reaches 0 or 1 has no score
    by_block = np.split(labels[rows, None], np.searchsorted(rows, starts[1:]))
    usual = []
    counts = trained_origins(forecast, starts, hindsight)
    for trained, outcomes in zip(counts, by_block, strict=True):
        past = np.sort(labels[forecast.record.rows[: max(trained, 1)]])  # NaN goes last
        quantiles = past[rank(chances, int(np.isfinite(past).sum()))]
        usual.append(pinball_losses(quantiles, outcomes, chances) @ weights)
    other = np.concatenate(usual)
    reach = math.ceil(forecast.question.reach / forecast.record.stride)
    bootstrap = Bootstrap.of(own, other - own, reach=reach, samples=samples, seed=seed)
    total = bootstrap.total(own)
    found = {"origins": float(len(own))}
    found |= estimate("crps", total / bootstrap.origins(), bootstrap, LEAST_EPISODES)
    skill = 1 - ratio(total, bootstrap.total(other))
    return pd.Series(found | estimate("crps_skill", skill, bootstrap, LEAST_EPISODES))


def _members_of(part: Part) -> Members | None:
    """Return a lone horizon's members, if they count alike."""
    own = part.own
    is_plain = len(part.distribution.own) == 1
    return own if isinstance(own, Members) and own.weights is None and is_plain else None


def _known(values: Array, forecast: Forecast) -> Mask:
    known = ~np.isnan(values)
    if not known.any():
        raise TailcastError(
            f"There is nothing to score: since {forecast.index[0]}, no origin has both a forecast "
            "and an observed window. Give more data."
        )
    return known
