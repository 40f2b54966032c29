"""All scores of one forecast, with intervals."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from tailcast._support.types import Array, Mask
from tailcast.scores.bootstrap import SAMPLES, Bootstrap
from tailcast.scores.calibration import brier_decomposition
from tailcast.scores.cases import Cases, any_from, cases_of, estimate
from tailcast.scores.proper import brier_losses, log_losses, ratio
from tailcast.scores.scorecard import Scores


def summary(
    probability: ArrayLike,
    event: ArrayLike,
    *,
    horizon: int,
    reference: ArrayLike | None = None,
    samples: int = SAMPLES,
    seed: int = 0,
) -> Scores:
    """Score anyone's probabilities as ``Backtest.scores`` does, with block-bootstrap intervals.

    Parameters
    ----------
    probability, event
        One value for each step, in time order, with NaN where unknown.
    horizon
        The window's length in steps, which says how far neighbouring events overlap.
    reference
        What skill is measured against: a base rate, or another forecast. By default the events'
        own base rate, which is hindsight, and so slightly hard on the forecast.
    samples, seed
        The bootstrap's resamples.
    """
    cases, other = cases_of(probability, event, horizon, 0 if reference is None else reference)
    if reference is None:
        other = np.full(len(cases), cases.event.mean())
    return score(cases, other, samples=samples, seed=seed)


def score(
    cases: Cases,
    reference: Array,
    *,
    rivals: Mapping[str, Array] | None = None,
    outside: Array | None = None,
    onsets: tuple[Mask, Array] | None = None,
    samples: int = SAMPLES,
    seed: int = 0,
) -> Scores:
    """Return the scores of all cases, and again of the ``onsets`` against a reference of theirs.

    A skill is ``1 - loss / the other forecast's loss``. Both are resampled together, so the luck
    that they share cancels. ``rivals`` and an ``outside`` forecast are compared where not NaN.
    """
    probability, event = cases.probability, cases.event
    squared, surprise = brier_losses(probability, event), log_losses(probability, event)
    against_rivals = {
        f"skill_vs_{name}": _paired_losses(probability, rival, event)
        for name, rival in (rivals or {}).items()
    }
    if outside is not None and not np.isnan(outside).all():
        against_rivals["forecasts_brier_skill"] = _paired_losses(outside, reference, event)
        against_rivals["skill_vs_forecasts"] = _paired_losses(probability, outside, event)
    gain = brier_losses(reference, event) - squared
    bootstrap = cases.bootstrap(squared, gain, samples=samples, seed=seed)
    order = np.argsort(probability)

    def scores_among(among: Mask, usual: Array) -> dict[str, float]:
        origins, events = bootstrap.total(among), bootstrap.total(among & event)
        episodes = int(any_from(firsts, among & event).sum())
        happened, chance = event[among], probability * among
        resampled = {
            "brier": ratio(bootstrap.total(squared * among), origins),
            "log_score": ratio(bootstrap.total(surprise * among), origins),
            "bias": ratio(bootstrap.total(chance), events),
            "high_bias": ratio(*(bootstrap.total(chance * each) for each in (chance, event))),
            "auc": bootstrap.auc(probability, event, among, order),
        }
        contests = {
            "brier_skill": (squared, brier_losses(usual, event)),
            "log_skill": (surprise, log_losses(usual, event)),
            **against_rivals,
        }
        for name, (own, other) in contests.items():
            resampled[name] = resampled_skill(own * among, other * among, happened, bootstrap)
        found = {"origins": origins[0], "events": events[0], "episodes": episodes}
        found["base_rate"] = float(ratio(events[0], origins[0]))
        for name, values in resampled.items():
            found |= estimate(name, values, bootstrap, episodes)
        return found

    firsts, _ = cases.episodes
    scores = scores_among(np.ones(len(cases), bool), reference)
    scores |= brier_decomposition(probability, event).drop("brier").to_dict()
    scores["block_length"] = len(cases) // bootstrap.blocks
    if onsets is not None:
        scores |= {f"onset_{name}": value for name, value in scores_among(*onsets).items()}
    return Scores(scores, dtype=float)


def _paired_losses(own: Array, other: Array, event: Mask) -> tuple[Array, Array]:
    """Return two forecasts' Brier losses; both are 0 where either gave no chance."""
    compared = ~np.isnan(own + other)
    mine, theirs = (np.where(compared, brier_losses(each, event), 0.0) for each in (own, other))
    return mine, theirs


def resampled_skill(own: Array, other: Array, event: Mask, bootstrap: Bootstrap) -> Array:
    """Return the skill of one loss against another: NaN without both an event and a non-event."""
    skill = 1 - ratio(bootstrap.total(own), bootstrap.total(other))
    return skill if event.any() and not event.all() else skill * np.nan
