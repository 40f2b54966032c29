"""A comparison of methods, as a person reads it."""

import html

import pandas as pd

from tailcast._support.words import counted, printable, with_interval, wrapped
from tailcast.scores.cases import why_no_verdict

DIFFERENCES = {
    "brier_skill": "difference",
    "log_skill": "log_difference",
    "value": "value_difference",
}
_COUNTS = ["origins", "events", "episodes"]


class Comparison(pd.DataFrame):  # type: ignore[misc]
    """A DataFrame with one row a method. ``x_lower`` and ``x_upper`` bound ``x`` at 95%."""

    @property
    def verdict(self) -> str:
        """Which methods are shown to differ from the first in Brier skill."""
        origins, events, episodes = (int(self[name].iloc[0]) for name in _COUNTS)
        if self.brier_skill_lower.isna().any():
            return f"No verdict. {why_no_verdict(origins, events, episodes)}"
        first, rest = self.index[0], self.iloc[1:]
        better, worse = rest.margin_lower > 0, rest.margin_upper < 0
        groups = {
            "Better than": better,
            "Worse than": worse,
            "Too close to tell from": ~(better | worse),
        }
        found = [
            f"{words} {first}: {', '.join(rest.index[among])}."
            for words, among in groups.items()
            if among.any()
        ]
        evidence = f"Scored on {counted(origins, 'origin')}, with {counted(episodes, 'episode')}."
        return " ".join([evidence, *found])

    def table(self) -> pd.DataFrame:
        """Return the main columns as text; skill and the margin have their intervals."""
        cells = {
            name: list(map(with_interval, self[name], self[f"{name}_lower"], self[f"{name}_upper"]))
            for name in ("brier_skill", "margin")
        }
        cells["margin"][0] = ""
        plain = [name for name in ("log_skill", "auc", "value") if name in self]
        cells |= {name: list(map(with_interval, self[name])) for name in plain}
        return pd.DataFrame(cells, list(self.index))

    def __repr__(self) -> str:
        if not self._whole():
            return str(super().__repr__())
        return printable(f"{self.table().to_string()}\n\n{wrapped(self.verdict)}")

    def _repr_html_(self) -> str | None:
        if not self._whole():
            return super()._repr_html_()
        return f"{self.table().to_html(border=0)}<p>{html.escape(self.verdict)}</p>"

    def _whole(self) -> bool:
        """Whether no change in place has taken away what the short table shows."""
        ranged = [n + end for n in ("brier_skill", "margin") for end in ("", "_lower", "_upper")]
        shown = {*_COUNTS, *ranged} <= set(self.columns)
        return shown and bool(self.margin.head(1).eq(0).any())
