"""What the training record says of the two methods, each judged on rows that it had not seen."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tailcast._support.threads import thread_map
from tailcast._support.types import Array
from tailcast.core.protocols import Distribution
from tailcast.core.question import Question
from tailcast.methods.mixture.features import OUTSIDE
from tailcast.methods.mixture.method import Learnt, MixturePredictor
from tailcast.methods.pretrained.method import Pretrained, PretrainedPredictor
from tailcast.methods.pretrained.profile import LIBRARY, Profile
from tailcast.series.grid import Grid

_MOST_ORIGINS = 2_000  # the latest, that the network is tried on
_CLOSE = 0.1  # of the outcomes' usual change: a forecast is scored on coming this near
_SLOPES = np.array([0.05, 0.1, 0.2, 0.5])  # the prior's candidate deviations, in log odds
_SLOPE_ODDS = np.array([0, 0, -2, -5])  # and their log prior odds
_PERSUASION = 8.0  # log odds of trust, for each unit of log score by which mixture leads
_FEW_WINDOWS = 15  # end to end: a lead over so few counts half, since its error is unsure too
_LONG = 48  # steps: a longer window costs the network as much skill as it costs mixture
_SHARP = 0.3  # the correlation of changes one cycle apart
_BLIND_TRUST = 0.15
_FARTHEST = 1e-3  # chances are held this far from 0 and 1


class Evidence(NamedTuple):
    trust: float  # the share of mixture, in a familiar state
    slopes: Array  # of the network's log odds, on mixture's features; empty if none was learnt


def prior_trust(windows: int, horizon: int) -> float:
    """Return the share that ``mixture`` earns by its record's length alone.

    It is 0.1 from 600 windows of 12 steps, 0.3 from 2,000, and 1 from 17,000. From there on the
    network would add under 0.002 to the log skill, and its time is saved.
    """
    experience = max(windows - 300, windows / 10) / math.sqrt(min(horizon, _LONG))
    return min(1.3 * experience / (experience + 1_400), 1.0)


def weigh(past: Grid, pretrained: PretrainedPredictor, learnt: Learnt) -> Evidence:
    """Learn what the other columns add to the network, and then how far to trust ``mixture``."""
    question, examples = pretrained.question, learnt.examples
    trust = prior_trust(examples.windows, question.horizon)
    if _misses_a_cycle(learnt.predictor, pretrained.profile):
        trust = min(trust, _BLIND_TRUST)
    if trust == 1 and not past.has_columns:
        return Evidence(trust, np.empty(0, np.float32))
    tried = np.flatnonzero(examples.observed == 1)[-round(_MOST_ORIGINS / examples.spacing) :]
    labels, table = examples.labels[tried], learnt.table[tried]
    lag = min(math.ceil(question.reach / examples.spacing), len(labels) // 2)
    near = _CLOSE * np.abs(labels[lag:] - labels[:-lag]).mean()
    ends = labels + np.array([[-near], [near]])
    halves = np.array_split(np.arange(len(tried)), 2)
    origins = examples.origins[tried]
    chances = thread_map(lambda k: _network_chances(past, question, origins[k], ends[:, k]), halves)
    log_odds = _logit(np.hstack(chances))

    surprises = -question.tail * _logit(_expit(log_odds).mean(axis=0), _FARTHEST)
    overlap = _overlap(surprises, examples.overlap)
    slopes = _regress(table, surprises, overlap)
    if trust < 1:
        network = _expit(log_odds + question.tail * (table @ slopes))
        mixture = _chances(learnt.held_out.at(tried), ends)
        leads = np.log(_between(mixture) / _between(network))
        error = leads.std() * math.sqrt(overlap / len(leads))
        lead = leads.mean() - np.clip(leads.mean(), -error, error)
        lead *= len(leads) / (len(leads) + _FEW_WINDOWS * examples.overlap)
        trust = float(_expit(_logit(np.array(trust)) + _PERSUASION * lead))
    return Evidence(trust, slopes)


def _misses_a_cycle(mixture: MixturePredictor, profile: Profile) -> bool:
    """Return whether the record repeats sharply, over more steps than ``mixture`` looks back."""
    order = len(mixture.features.history.weights)
    return profile.repetition > _SHARP and profile.periods[-1] > order


def _network_chances(past: Grid, question: Question, origins: Array, levels: Array) -> Array:
    """Return the chances above these levels, from a profile of the rest of the record."""
    start, stop = origins[0], origins[-1] + 1
    rest = past.target.copy()
    rest[start + 1 : stop] = np.nan
    predictor = Pretrained().fit(replace(past, target=rest), question, seed=0)
    first = max(start - LIBRARY, 0)
    wanted = np.zeros(stop - first, bool)
    wanted[origins - first] = True
    return _chances(predictor.advance(predictor.start(), past[first:stop], wanted)[1], levels)


def _chances(distribution: Distribution, levels: Array) -> Array:
    return np.array([distribution.above(each) for each in levels])


def _between(chances: Array) -> Array:
    return np.maximum(chances[0] - chances[1], _FARTHEST)


def _overlap(surprises: Array, most: float) -> float:
    """Return how many origins in a row hold the information of one: ``(1 + ρ) / (1 - ρ)``."""
    apart = surprises - surprises.mean()
    correlation = max(apart[1:] @ apart[:-1] / (apart @ apart + 1e-9), 0)
    return float(min((1 + correlation) / (1 - correlation + 1e-3), most))


def _regress(table: Array, surprises: Array, overlap: float) -> Array:
    """Return the posterior mean slopes on the features that the network does not see.

    The prior is normal, and its deviation is averaged over by the marginal likelihood (MacKay
    1992). The table's first column is the constant, whose slope keeps the mean shift at 0.
    """
    inputs = table[:, OUTSIDE:].astype(float)
    means = inputs.mean(axis=0)
    inputs -= means
    noise = overlap * surprises.var() + 1e-9
    precisions, axes = np.linalg.eigh(inputs.T @ inputs / noise)
    pulls = axes.T @ (inputs.T @ surprises) / noise
    variances = 1 / (np.maximum(precisions, 0) + _SLOPES[:, None] ** -2.0)
    log_odds = (pulls**2 * variances + np.log(variances / _SLOPES[:, None] ** 2)).sum(axis=1) / 2
    weights = np.exp(log_odds + _SLOPE_ODDS - (log_odds + _SLOPE_ODDS).max())
    slopes = np.zeros(table.shape[1], np.float32)
    slopes[OUTSIDE:] = axes @ (pulls * (weights @ variances) / weights.sum())
    slopes[0] = -means @ slopes[OUTSIDE:]
    return slopes


def _logit(chances: Array, margin: float = 1e-9) -> Array:
    held = np.clip(chances, margin, 1 - margin)
    return np.log(held / (1 - held))


def _expit(log_odds: Array) -> Array:
    return (1 + np.tanh(log_odds / 2)) / 2
