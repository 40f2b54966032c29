"""The weight ``w`` of ``mixture`` in the pool. It is a product, ``w = trust × familiarity``.

**Trust** is fixed by the fit. With ``n`` training windows of ``h`` steps, its prior value is

    t₀ = min(1.3 e / (e + 1400), 1),    e = max(n - 300, n / 10) / sqrt(min(h, 48)).

It is 1 from 10,000 windows on, if 250 of them fit end to end; but at most 0.15 if the record has a
cycle too long for ``mixture`` to see. If it is under 1, both methods are scored on training rows
that they have not seen; only the network's few slopes ``β`` have. Let ``d`` be the mean lead of
``mixture`` in log score, shrunk towards 0 by its standard error. Then,
as in exponential weighting (Cesa-Bianchi and Lugosi 2006),

    logit(trust) = logit(t₀) + 8 d m / (m + 15),    for m separate windows scored.

**Familiarity** changes from origin to origin. It falls from 1 to 0 as an out-of-distribution
score, the *novelty*, rises: see ``Experience``. The novelty is at least 8 times the distance by
which the guide lies outside its range in training, in such ranges.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from tailcast._support.jit import jit
from tailcast._support.threads import thread_map
from tailcast._support.types import Array
from tailcast.core.protocols import Distribution
from tailcast.methods.blend.inputs import OtherColumns
from tailcast.methods.blend.regression import Regression
from tailcast.methods.common.rules import NO_VALUES
from tailcast.methods.mixture.features import OUTSIDE, STATE, Rows
from tailcast.methods.mixture.method import Learnt, MixturePredictor
from tailcast.methods.pretrained.method import Pretrained, PretrainedPredictor
from tailcast.methods.pretrained.profile import LIBRARY, MOST_ROWS, Profile
from tailcast.series.grid import Grid

_AMPLE_WINDOWS, _AMPLE_SEPARATE = 10_000, 250  # in all, and end to end
_LONG = 48  # steps: a longer window costs the network as much skill as it costs mixture
_SHARP = 0.3  # the correlation of changes one cycle apart, past which a cycle matters
_BLIND_TRUST = 0.15  # at most, if mixture cannot see such a cycle

_MOST_ORIGINS = 2_000  # the latest, that the methods are scored on
_LEAST_SCORED = 30  # windows end to end: the origins of a long one are spread out to span so many
_CLOSE = 0.1  # of the outcomes' usual change: the score is the log chance of coming this near
_LEAST_CHANCE = 1e-3  # so that one outlier cannot decide a score
_INVERSE_TEMPERATURE = 8.0
_FEW_WINDOWS = 15  # a lead over so few counts half, since its standard error is unsure too

_SLOPE_DEVIATIONS = np.array([0.05, 0.1, 0.2, 0.5])  # the candidates for the prior, in log odds
_SLOPE_LOG_PRIOR = np.array([0, 0, -2, -5])
MOST_SHIFT = 8.0  # of the network's log odds, by the slopes

_BLOCKS = 32  # that the training record is cut into
_CUSHION = 0.2  # of a feature's deviation, added to the spread of its blocks' extremes
_NOVELTIES = np.array([0.0, 0.5, 1.5, 3.2])  # an ordinary storm is near 1, an incident past 3
_FAMILIARITIES = np.array([1.0, 0.75, 0.65, 0.0])
NOVELTY_OF_A_RANGE = 8.0  # of a guide that lies one whole range beyond its range in training


def prior_trust(windows: int, horizon: int) -> float:
    """Return ``t₀``: 0.1 for 600 windows of 12 steps, 0.3 for 2,000, and 1 from 10,000.

    From there on the network would add about 0.002 to the log skill, and its time is saved.
    """
    if windows >= max(_AMPLE_WINDOWS, _AMPLE_SEPARATE * horizon):
        return 1.0
    experience = max(windows - 300, windows / 10) / math.sqrt(min(horizon, _LONG))
    return min(1.3 * experience / (experience + 1_400), 1.0)


class Evidence(NamedTuple):
    trust: float
    slopes: Array  # of the network's log odds, on mixture's features; empty if none was learnt


def weigh(
    past: Grid, pretrained: PretrainedPredictor, columns: OtherColumns | None, learnt: Learnt
) -> Evidence:
    """Learn what the network misses of the other columns, and then how far to trust ``mixture``.

    What it misses shows in its *residuals*: the log odds that it gave to outcomes under those that
    came (the logit of the probability integral transform). ``past`` holds the guide's candidates.
    """
    question, examples = pretrained.question, learnt.examples
    regression = columns.regression if columns else None
    trust = prior_trust(examples.windows, question.horizon)
    if _misses_a_cycle(learnt.predictor, pretrained.profile) and not _outlasts(columns, past):
        trust = min(trust, _BLIND_TRUST)
    if trust == 1 and (regression or not past.has_columns):
        return Evidence(trust, np.empty(0, np.float32))
    stride = math.ceil(_LEAST_SCORED * question.horizon / _MOST_ORIGINS)
    spacing = stride * examples.spacing
    overlap = max(question.horizon / spacing, 1)
    count = round(_MOST_ORIGINS / examples.spacing)
    tried = np.flatnonzero(examples.observed == 1)[::stride][-count:]
    labels, table = examples.labels[tried], learnt.table[tried]
    lag = min(math.ceil(question.reach / spacing), len(labels) // 2)
    near = _CLOSE * np.abs(labels[lag:] - labels[:-lag]).mean()
    is_piled = question.is_value & (question.direction * labels == pretrained.ties.ceiling)
    ends = labels + np.outer([-near, near], np.where(is_piled, 1e-6, 1))  # there, near is a miss
    origins = examples.origins[tried]

    def held_out(half: Array) -> Array:
        network = _network_without(past, pretrained, regression, origins[half])
        return _chances_above(network, ends[:, half])

    chances = np.hstack(thread_map(held_out, np.array_split(np.arange(len(tried)), 2)))
    residuals = -question.tail * _logit(chances.mean(axis=0).clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE))
    correlation_time = _correlation_time(residuals, overlap)
    slopes, network = np.empty(0, np.float32), chances
    if not regression:  # a guide has already told the network, and slopes would tell it twice
        slopes = _posterior_slopes(table, residuals, correlation_time)
        shifts = question.tail * (table @ slopes).clip(-MOST_SHIFT, MOST_SHIFT)
        network = _expit(_logit(chances.clip(1e-9, 1 - 1e-9)) + shifts)
    if trust < 1:
        mixture = _chances_above(learnt.held_out.at(tried), ends)
        leads = np.log(_chance_between(mixture) / _chance_between(network))
        standard_error = leads.std() * math.sqrt(correlation_time / len(leads))
        lead = leads.mean() - np.clip(leads.mean(), -standard_error, standard_error)
        windows = len(leads) / overlap
        lead *= windows / (windows + _FEW_WINDOWS)
        trust = float(_expit(_logit(trust) + _INVERSE_TEMPERATURE * lead))
    return Evidence(trust, slopes)


def _misses_a_cycle(mixture: MixturePredictor, profile: Profile) -> bool:
    """Return whether the record repeats sharply, over more steps than ``mixture`` looks back."""
    order = len(mixture.features.history.weights)
    return profile.repetition > _SHARP and profile.periods[-1] > order


def _outlasts(columns: OtherColumns | None, past: Grid) -> bool:
    """Return whether there is a timetable that the network's own profile cannot hold twice."""
    timetable = columns.timetable if columns else None
    return timetable is not None and 2 * timetable.period / past.step_days > MOST_ROWS


def _network_without(
    past: Grid, pretrained: PretrainedPredictor, regression: Regression | None, origins: Array
) -> Distribution:
    """Return the network's forecasts at these origins, from a profile of the rest of the record.

    The guide is not fitted again: it has few coefficients, and comes with its held-out errors.
    """
    start, stop = origins[0], origins[-1] + 1
    rest = past.target.copy()
    rest[start + 1 : stop] = np.nan
    predictor = Pretrained().fit(replace(past, target=rest), pretrained.question, seed=0)
    first = max(start - max(LIBRARY, pretrained.question.rolling), 0)
    rows, wanted = past[first:stop], np.zeros(stop - first, bool)
    wanted[origins - first] = True
    guide = None
    if regression:
        guide = regression.inputs(regression.advance(regression.start(), rows, wanted)[1])
    terms = predictor.known_terms(NO_VALUES, rows, wanted)
    return predictor.ask(predictor.start()[0], rows, wanted, terms, guide)[1]


def _logit(chances: Array | float) -> Array:
    return np.log(chances / np.subtract(1, chances))


def _expit(log_odds: Array) -> Array:
    return (1 + np.tanh(log_odds / 2)) / 2


def _chances_above(distribution: Distribution, ends: Array) -> Array:
    return np.array([distribution.above(levels) for levels in ends])


def _chance_between(chances_above: Array) -> Array:
    return np.maximum(chances_above[0] - chances_above[1], _LEAST_CHANCE)


def _correlation_time(residuals: Array, most: float) -> float:
    """Return how many origins in a row hold the information of one: ``(1 + ρ) / (1 - ρ)``."""
    centred = residuals - residuals.mean()
    correlation = max(centred[1:] @ centred[:-1] / (centred @ centred + 1e-9), 0)
    return float(min((1 + correlation) / (1 - correlation + 1e-3), most))


def _posterior_slopes(table: Array, residuals: Array, correlation_time: float) -> Array:
    """Regress the residuals ``r`` on the features ``X`` that the network does not see itself.

    This is a Bayesian ridge, ``β = (XᵀX / σ² + I / s²)⁻¹ Xᵀr / σ²``, where ``σ²`` is the residuals'
    variance times their correlation time. The prior's deviation ``s`` is averaged over by the
    marginal likelihood (MacKay 1992). The constant's slope keeps the mean shift at 0.
    """
    inputs = table[:, OUTSIDE:].astype(float)
    means = inputs.mean(axis=0)
    inputs -= means
    noise = correlation_time * residuals.var() + 1e-9
    precisions, axes = np.linalg.eigh(inputs.T @ inputs / noise)
    projected = axes.T @ (inputs.T @ residuals) / noise
    priors = _SLOPE_DEVIATIONS[:, None] ** 2
    variances = 1 / (np.maximum(precisions, 0) + 1 / priors)
    log_evidence = (projected**2 * variances + np.log(variances / priors)).sum(axis=1) / 2
    log_posterior = log_evidence + _SLOPE_LOG_PRIOR
    weights = np.exp(log_posterior - log_posterior.max())
    slopes = np.zeros(table.shape[1], np.float32)
    slopes[OUTSIDE:] = axes @ (projected * (weights @ variances) / weights.sum())
    slopes[0] = -means @ slopes[OUTSIDE:]
    return slopes


@dataclass(frozen=True)
class Experience:
    """An out-of-distribution score: Tukey's fences, about the extremes of blocks of the record.

    The features are the present's level, its roughness, and its distances from recent means and
    peaks. For each, let ``Q1`` and ``Q3`` be the quartiles of its maxima in 32 blocks. Then

        novelty = max over features of (x - Q3) / (Q3 - Q1 + 0.2 σ),

    and likewise under the minima. So one long incident in training is not mistaken for experience.
    """

    fences: Array  # rows: the lower and upper fence of each feature, and the unit beyond each
    gain: float  # that turns the present's ``excess`` into its feature's units

    @classmethod
    def of(cls, table: Array, gain: float, spacing: float = 1.0) -> Self:
        """Rows ``spacing`` origins apart miss some extremes, so their blocks are longer.

        About as many states are then novel as with every row.
        """
        blocks = round(_BLOCKS / spacing**0.15)
        starts = np.arange(blocks) * len(table) // blocks
        minima = np.sort(np.minimum.reduceat(table, starts)[:, STATE], axis=0)
        maxima = np.sort(np.maximum.reduceat(table, starts)[:, STATE], axis=0)
        low = blocks // 4
        high = blocks - 1 - low
        units = [extremes[high] - extremes[low] + _CUSHION for extremes in (minima, maxima)]
        return cls(np.array([minima[low], maxima[high], *units], float), gain)

    def novelties(self, rows: Rows) -> Array:
        """Return each origin's novelty: 0 for a familiar state."""
        novelties = np.empty(len(rows.table))
        _measure(rows.table, rows.excess, self.gain, STATE, self.fences, novelties)
        return novelties


def familiarity(novelties: Array) -> Array:
    """Return the share of its trust that ``mixture`` keeps: linear between four points."""
    return np.interp(novelties, _NOVELTIES, _FAMILIARITIES)


@jit
def _measure(
    table: Array, excess: Array, gain: float, columns: Array, fences: Array, novelties: Array
) -> None:
    for i in range(len(table)):
        novelty = 0.0
        for k in range(len(columns)):
            value = table[i, columns[k]] + (gain * excess[i] if k == 0 else 0.0)
            if value < fences[0, k]:
                novelty = max(novelty, (fences[0, k] - value) / fences[2, k])
            elif value > fences[1, k]:
                novelty = max(novelty, (value - fences[1, k]) / fences[3, k])
        novelties[i] = novelty
