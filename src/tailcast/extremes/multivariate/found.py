"""What ``directions`` finds."""

import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast._support.words import counted, printable
from tailcast.extremes.columns import label_text


@dataclass(frozen=True, eq=False, repr=False)
class Directions:
    """The patterns of multivariate extremes, strongest first.

    Attributes
    ----------
    patterns
        One unit vector a row; NaN in masked columns.
    projections
        Each row's anomaly along each pattern, in the data's units.
    summary
        For each pattern: its ``cumulant`` G; the ``effective_rows`` behind it, 1 / Σw²; the time
        when it was ``strongest``; its bootstrap ``stability``; the ``gaussian_chance`` of so high
        a G; and the GEV ``shape`` of its block maxima, beside the range from ``gaussian_lower`` to
        ``gaussian_upper`` that holds 95% of Gaussian series with the same spectrum.
    maps
        Each pattern as the weighted mean anomaly of its rows, in the data's units and form.
    maxima
        Every local maximum, and whether it was ``reported``.
    modulus, scale, autocorrelation, block
        ``y``; the standard deviation that the data were divided by; the lag-1 autocorrelation
        allowed for; and the rows to a block.
    plane, arrows
        The rows, and the patterns, along the first two principal components.
    """

    patterns: pd.DataFrame
    projections: pd.DataFrame
    summary: pd.DataFrame
    maps: Any
    maxima: pd.DataFrame
    modulus: float
    scale: float
    autocorrelation: float
    block: int
    plane: pd.DataFrame
    arrows: Array

    def strongest(self, pattern: int) -> str:
        """Return the time at which a pattern was strongest, as text."""
        return str(self.summary["strongest"][pattern]).removesuffix(" 00:00:00")

    def describe(self, pattern: int) -> str:
        """Return a pattern and its evidence in sentences."""
        row, weights = self.summary.iloc[pattern], self.patterns.iloc[pattern].dropna()
        largest = weights.iloc[np.argsort(-weights.abs().to_numpy(), kind="stable")[:3]]
        names = ", ".join(f"{label_text(name)} {weight:+.2f}" for name, weight in largest.items())
        said = [
            f"Strongest at {self.strongest(pattern)}; its largest weights are {names}.",
            f"It rests on {row['effective_rows']:,.0f} effective rows.",
        ]
        if not np.isnan(row["stability"]):
            said.append(
                f"{row['stability']:.0%} of resamples find it again; Gaussian data reach as far "
                f"{row['gaussian_chance']:.0%} of the time."
            )
        if not np.isnan(row["shape"] + row["gaussian_lower"]):
            said.append(
                f"Its maxima over {self.block:,} rows have a GEV shape of {row['shape']:.2f}; "
                f"Gaussian data give {row['gaussian_lower']:.2f} to {row['gaussian_upper']:.2f}."
            )
        return " ".join(said)

    def to_dict(self) -> dict[str, Any]:
        rows = self.summary.to_dict("records")
        for row, weights in zip(rows, self.patterns.to_numpy(), strict=True):
            row["weights"] = weights
        facts = {name: getattr(self, name) for name in ("modulus", "scale", "autocorrelation")}
        size = {
            "rows": len(self.plane),
            "columns": list(self.patterns.columns),
            "block": self.block,
        }
        return facts | size | {"patterns": rows, "maxima": self.maxima}

    def __repr__(self) -> str:
        head = (
            f"{counted(len(self.patterns), 'pattern')} in {counted(len(self.plane), 'row')}, among "
            f"{len(self.maxima)} local maxima at the modulus {self.modulus:.3g}."
        )
        told = (f"Pattern {k}. {self.describe(k)}" for k in range(len(self.patterns)))
        return printable("\n\n".join([head, *(textwrap.fill(text, 96) for text in told)]))
