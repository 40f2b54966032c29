"""All scores of one forecast with their intervals, and their table and verdict in words."""

import html
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tailcast._support.types import Array, Mask
from tailcast._support.words import counted, share, share_range, with_interval, wrapped
from tailcast.scores.bootstrap import SAMPLES, Bootstrap
from tailcast.scores.calibration import decomposed
from tailcast.scores.cases import Cases, any_from, cases_of, estimate, why_no_verdict
from tailcast.scores.proper import brier_losses, log_losses, ratio

_COUNTS = ("origins", "events", "episodes")
_BIAS_ALLOWED = 1.1  # a long record shows up any bias; one this small changes no decision
_BASELINES = {"persistence": "the present value", "climatology": "the calendar"}
ADDS = "Does it add to the outside forecast?"


@dataclass(frozen=True)
class Verdict:
    """An answer in a word or two, and the reason."""

    answer: str
    reason: str

    def __str__(self) -> str:
        return f"{self.answer}. {self.reason}"


class Scores(pd.Series):  # type: ignore[misc]
    """A Series of scores. ``x_lower`` and ``x_upper`` bound the 95% interval of ``x``."""

    @property
    def verdict(self) -> Verdict:
        """Whether the forecast is shown to beat the base rate, and how it fares otherwise."""
        skill, lower, upper = self._estimate("brier_skill")
        if np.isnan(lower):
            return Verdict("No verdict", why_no_verdict(*(int(self[n]) for n in _COUNTS)))
        reason = (
            f"Over {counted(int(self['episodes']), 'episode')}, its error was {margin(skill)} "
            f"than if one always quoted the usual chance ({_margins(lower, upper)})."
        )
        if upper < 0:
            return Verdict("No", reason)
        if lower <= 0:
            return Verdict("Not shown", f"{reason} Luck could explain the difference.")
        if self.get("auc_lower", 1) <= 0.5:  # a better guess at the base rate is no forecast
            return Verdict("Not shown", f"{reason} But it hardly told events from quiet times.")
        doubts = [doubt for doubt in (self._no_foresight(), self._bias()) if doubt]
        sentences = [reason, self._at_onsets(), self._against_baselines(), *doubts]
        return Verdict("Partly" if doubts else "Yes", " ".join(filter(None, sentences)))

    @property
    def addition(self) -> Verdict | None:
        """Whether it is shown to beat the ``forecasts`` taken at their word, if that was scored."""
        if "skill_vs_forecasts" not in self:
            return None
        gain, lower, upper = self._estimate("skill_vs_forecasts")
        if np.isnan(lower):
            return Verdict("No verdict", "The evidence is too thin to compare the two.")
        its_own = margin(self["forecasts_brier_skill"])
        reason = (
            f"Its error was {margin(gain)} than that of the outside forecast taken at its word "
            f"({_margins(lower, upper)}), whose own was {its_own} than if one always quoted "
            "the usual chance."
        )
        if lower <= 0 <= upper:
            return Verdict("Not shown", f"{reason} Luck could explain the difference.")
        return Verdict("Yes" if lower > 0 else "No", reason)

    def table(self) -> pd.DataFrame:
        """Return the scores as text, each with its interval, for all origins and for onsets."""
        names = [*_COUNTS, "base_rate"]
        names += [name for name in self.index if f"{name}_lower" in self and "onset" not in name]
        columns = {"all origins": ""} | ({"onsets": "onset_"} if "onset_events" in self else {})
        cells = {
            heading: [self._cell(prefix + name) for name in names]
            for heading, prefix in columns.items()
        }
        return pd.DataFrame(cells, names)

    def __repr__(self) -> str:
        if not self._whole():
            return str(super().__repr__())
        return f"{self.table().to_string()}\n\n{wrapped(self._headline())}"

    def _repr_html_(self) -> str | None:
        if not self._whole():
            return None
        return f"{self.table().to_html(border=0)}<p>{html.escape(self._headline())}</p>"

    def _whole(self) -> bool:
        return {*_COUNTS, "base_rate", "brier_skill_lower"} <= set(self.index)

    def _headline(self) -> str:
        addition = f" {ADDS} {self.addition}" if self.addition else ""
        return f"Can it be trusted? {self.verdict}{addition}"

    def _estimate(self, name: str) -> tuple[float, float, float]:
        value, lower, upper = (self.get(name + end, np.nan) for end in ("", "_lower", "_upper"))
        return value, lower, upper

    def _cell(self, name: str) -> str:
        if name.endswith(_COUNTS):
            return f"{self[name]:,.0f}"
        small = name.endswith(("base_rate", "brier", "log_score"))
        return with_interval(*self._estimate(name), form="#.3g" if small else ".3f")

    def _against_baselines(self) -> str:
        beaten, others = [], []
        for name, words in _BASELINES.items():
            skill, lower, upper = self._estimate(f"skill_vs_{name}")
            if lower > 0:
                beaten.append(f"{words} (by {share(skill)})")
            elif upper < 0:
                others.append(f"A simple forecast from {words} did better.")
            elif not np.isnan(lower):
                others.append(f"Against a simple forecast from {words}, it is too close to call.")
        wins = [f"It beat a simple forecast from {', and one from '.join(beaten)}."]
        return " ".join(wins + others if beaten else others)

    def _bias(self) -> str:
        for name, which in (("bias", "its chances"), ("high_bias", "its higher chances")):
            bias, lower, upper = self._estimate(name)
            if lower > _BIAS_ALLOWED or upper < 1 / _BIAS_ALLOWED:
                return (
                    f"Do not take the numbers as they stand: {which} ran "
                    f"{'high' if bias > 1 else 'low'}, at {bias:,.2f} times what came true."
                )
        return ""

    def _at_onsets(self) -> str:
        skill, lower, _ = self._estimate("onset_brier_skill")
        gain = f"Leaving out crossings already under way, it was {margin(skill)}."
        return gain if lower > 0 else ""

    def _no_foresight(self) -> str:
        _, lower, _ = self._estimate("onset_brier_skill")
        doubt = "But leaving out crossings already under way, luck could explain any gain."
        return doubt if lower <= 0 else ""


def margin(skill: float) -> str:
    """Return a skill as what it does to the error, such as "12% lower"."""
    return f"{share(abs(skill))} {'lower' if skill >= 0 else 'higher'}"


def _margins(lower: float, upper: float) -> str:
    """Return a skill's interval in the words of ``margin``, where a bare sign would mislead.

    >>> _margins(-0.09, 0.03)
    'likely range: 9% higher to 3% lower'
    """
    if lower >= 0:
        return share_range(lower, upper)
    return f"likely range: {margin(lower)} to {margin(upper)}"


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
    ``bias`` is ``Σ p / Σ o``, and ``high_bias`` the same weighted by p: ``Σ p² / Σ p o``.
    """
    probability, event = cases.probability, cases.event
    squared, logarithmic = brier_losses(probability, event), log_losses(probability, event)
    against_rivals = {
        f"skill_vs_{name}": _paired_losses(probability, rival, event)
        for name, rival in (rivals or {}).items()
    }
    if outside is not None and not np.isnan(outside).all():
        against_rivals["forecasts_brier_skill"] = _paired_losses(outside, reference, event)
        against_rivals["skill_vs_forecasts"] = _paired_losses(probability, outside, event)
    gain = brier_losses(reference, event) - squared
    bootstrap = cases.bootstrap(squared, gain, samples=samples, seed=seed)

    def scores_among(among: Mask, usual: Array) -> dict[str, float]:
        origins, events = bootstrap.total(among), bootstrap.total(among & event)
        episodes = int(any_from(firsts, among & event).sum())
        happened, chance = event[among], probability * among
        resampled = {
            "brier": ratio(bootstrap.total(squared * among), origins),
            "log_score": ratio(bootstrap.total(logarithmic * among), origins),
            "bias": ratio(bootstrap.total(chance), events),
            "high_bias": ratio(bootstrap.total(chance**2), bootstrap.total(chance * event)),
            "auc": bootstrap.auc(probability, event, among, cases.orders),
        }
        contests = {
            "brier_skill": (squared, brier_losses(usual, event)),
            "log_skill": (logarithmic, log_losses(usual, event)),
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
    scores |= decomposed(probability, event) | {"brier": scores["brier"]}
    scores["block_length"] = len(cases) // bootstrap.blocks
    if onsets is not None:
        scores |= {f"onset_{name}": value for name, value in scores_among(*onsets).items()}
    return Scores(scores, dtype=float)


def _paired_losses(own: Array, other: Array, event: Mask) -> tuple[Array, Array]:
    """Return two forecasts' Brier losses; both are 0 where either gave no chance."""
    compared = ~np.isnan(own + other)
    mine, theirs = np.where(compared, [brier_losses(own, event), brier_losses(other, event)], 0.0)
    return mine, theirs


def resampled_skill(own: Array, other: Array, event: Mask, bootstrap: Bootstrap) -> Array:
    """Return the skill of one loss against another: NaN without both an event and a non-event."""
    skill = 1 - ratio(bootstrap.total(own), bootstrap.total(other))
    return skill if event.any() and not event.all() else skill * np.nan
