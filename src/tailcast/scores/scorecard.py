"""Scores as a person reads them: a table, and a verdict in words."""

import html
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tailcast._support.words import counted, share, share_range, with_interval, wrapped
from tailcast.scores.cases import why_no_verdict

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
            f"Over {counted(int(self['episodes']), 'episode')}, its error was {_margin(skill)} "
            f"than if one always quoted the usual chance ({share_range(lower, upper)})."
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
        its_own = _margin(self["forecasts_brier_skill"])
        reason = (
            f"Its error was {_margin(gain)} than that of the outside forecast taken at its word "
            f"({share_range(lower, upper)}), whose own was {its_own} than if one always quoted "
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
        gain = f"Leaving out crossings already under way, it was {_margin(skill)}."
        return gain if lower > 0 else ""

    def _no_foresight(self) -> str:
        _, lower, _ = self._estimate("onset_brier_skill")
        doubt = "But leaving out crossings already under way, luck could explain any gain."
        return doubt if lower <= 0 else ""


def _margin(skill: float) -> str:
    return f"{share(abs(skill))} {'lower' if skill >= 0 else 'higher'}"
