"""Singular spectrum analysis of a user's series. The arithmetic is in ``trajectory``."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Unpack

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast._support.words import counted
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.signal.sampled import ReadOptions, Sampled, bridged, check_size, sample
from tailcast.signal.spectral.grouping import Term, described, find_groups, mean_frequency
from tailcast.signal.spectral.trajectory import elementary_series, leading_vectors, reconstruct

MOST_COMPONENTS = 2000
_USUAL_COMPONENTS = 10
_GREATEST_MEAN = 1e4  # standard deviations; the eigenproblem would lose the signal beside more
_SHORT_GAP = 2  # steps that a straight line bridges well
_MOST_PASSES, _SETTLED = 20, 2e-3


@dataclass(frozen=True)
class Decomposition:
    """The leading terms of a series' singular spectrum.

    Attributes
    ----------
    components
        One column per term, numbered from 0, strongest first; in gaps too.
    singular_values, vectors
        Of the trajectory matrix; the left vectors are rows of ``window`` values.
    """

    components: pd.DataFrame = field(repr=False)
    singular_values: Array
    vectors: Array = field(repr=False)
    sampled: Sampled = field(repr=False)
    _filled: Array = field(repr=False)  # the series with no gaps, less the offset
    _offset: complex = field(repr=False)

    @property
    def window(self) -> int:
        """In steps."""
        return self.vectors.shape[1]

    @property
    def unit(self) -> str:
        """Of the periods."""
        return self.sampled.unit

    @cached_property
    def groups(self) -> pd.DataFrame:
        """The series as a sum: ``trend``, ``oscillation 1`` (the strongest) and so on, ``rest``.

        The trend takes the mean and whatever turns less than once a window. An oscillation is a
        narrow band that stands clear of the spectrum around it. The rest is NaN in gaps.
        """
        return self.sampled.frame(self._groups[0].copy(), self._names)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """One row per group: its period, amplitude, share of the variance and number of terms.

        The amplitude is that of a steady wave with the same power.
        """
        observed = ~np.isnan(self.sampled.values)
        parts, terms = self._groups
        variances = parts.var(axis=1, where=observed)
        summary = pd.DataFrame(np.nan, self._names, ["period", "amplitude"])
        waves = parts[1:-1]
        summary.iloc[1:-1, 0] = [self.sampled.spacing / mean_frequency(wave) for wave in waves]
        summary.iloc[1:-1, 1] = np.sqrt(variances[1:-1] * (1 if np.iscomplexobj(waves) else 2))
        return summary.assign(share=variances / (variances.sum() or 1), terms=terms)

    def to_dict(self) -> dict[str, Any]:
        """Return the window, the ``summary`` of the groups, and the singular values."""
        return {
            "target": self.sampled.name,
            "window": self.window,
            "period_unit": self.unit,
            "groups": self.summary,
            "singular_values": self.singular_values,
        }

    def band(self, frequency: float, reach: float) -> Array:
        """Return, step by step, the terms within ``reach`` of a frequency in cycles per unit."""
        span = self.window * self.sampled.spacing
        near = [term for term in self._terms if abs(term.cycles / span - frequency) < reach]
        return self._sum_of(near, with_mean=abs(frequency) < reach)

    def _sum_of(self, terms: list[Term], *, with_mean: bool) -> Array:
        mean = self._filled.mean()
        vectors = np.reshape([term.vector for term in terms], (-1, self.window))
        part = reconstruct(self._filled - mean, vectors)
        return part + (mean + self._offset) if with_mean else part

    @cached_property
    def _terms(self) -> list[Term]:
        return described(self._filled, self.singular_values, self.vectors)

    @cached_property
    def _groups(self) -> tuple[Array, list[int]]:
        """Each group's values as a row, and its number of terms."""
        trend, *waves = (
            (self._sum_of(terms, with_mean=not place), len(terms))
            for place, terms in enumerate(find_groups(self._terms))
        )
        parts, sizes = zip(trend, *sorted(waves, key=lambda wave: -wave[0].var()), strict=True)
        rest = self.sampled.values - sum(parts)
        return np.array([*parts, rest]), [*sizes, len(self.vectors) - sum(sizes)]

    @property
    def _names(self) -> pd.Index:
        waves = [f"oscillation {number}" for number in range(1, len(self._groups[1]) - 1)]
        return pd.Index(["trend", *waves, "rest"], name="group")


def ssa(
    data: Any,
    *,
    window: float | str | None = None,
    components: int | None = None,
    **reading: Unpack[ReadOptions],
) -> Decomposition:
    """Split a series, real or complex, by the SVD of its trajectory matrix ``X[i, j] = x[i + j]``.

    The series is not centred, and all ``min(window, N − window + 1)`` components sum to it. Each
    uses the whole series, later values included. Gaps are filled from the components, repeatedly.

    Parameters
    ----------
    window
        In steps, or a duration; by default a quarter of the series. Two periods separate only if
        it exceeds their beat period, ``1 / |f₁ − f₂|``.
    components
        How many to compute; by default 10. A real oscillation takes two.

    References
    ----------
    Golyandina, Nekrutkin and Zhigljavsky (2001), Analysis of Time Series Structure. Kondrashov and
    Ghil (2006), Nonlin. Processes Geophys. 13, 151-159, for gaps.

    Examples
    --------
    >>> t = np.arange(239)
    >>> parts = ssa(np.sin(2 * np.pi * t / 12) + 0.5 * np.sin(2 * np.pi * t / 30), window=120)
    >>> parts.singular_values[:4].round(6)
    array([60., 60., 30., 30.])
    >>> parts.summary["period"].dropna().round(2).tolist()
    [12.0, 30.0]
    """
    series = sample(data, reading)
    usual = max(len(series.values) // 4, 2)
    return decomposed(
        series, series.steps(usual if window is None else window, "window"), components
    )


def decomposed(series: Sampled, window: int, components: int | None) -> Decomposition:
    """Return the decomposition with a window of this many steps."""
    length = len(series.values)
    count = _count(components, window, length)
    mean, spread = np.nanmean(series.values), np.nanstd(series.values)
    excess = abs(mean) - _GREATEST_MEAN * spread
    offset = np.sign(mean) * excess if excess > 0 and spread > 0 else 0.0
    filled = _fill_gaps(series.values - offset, window, count, series.name)
    singular_values, vectors = leading_vectors(filled, window, count)
    terms = elementary_series(filled, vectors)
    terms[0] += offset
    singular_values[0] += abs(offset) * np.sqrt(window * (length - window + 1))
    table = series.frame(terms, pd.RangeIndex(count, name="component"))
    series = replace(series, values=series.values.copy())  # the groups are computed later
    return Decomposition(table, singular_values, vectors, series, filled, offset)


def _count(components: int | None, window: int, length: int) -> int:
    rank = min(window, length - window + 1)
    if components is None:
        return min(_USUAL_COMPONENTS, rank)
    if (count := checks.count("components", components)) > min(rank, MOST_COMPONENTS):
        raise TailcastError(
            f"components is {count:,}, but must be at most {min(rank, MOST_COMPONENTS):,} with a "
            f"window of {window:,} on {length:,} steps. Ask for fewer."
        )
    check_size(length, count, "Ask for fewer components.")
    return count


def _fill_gaps(values: Array, window: int, count: int, name: str) -> Array:
    gaps = np.isnan(values)
    if not (missed := int(gaps.sum())):
        return values
    if missed > 2 * len(values) / 3:
        raise TailcastError(
            f"{name} is missing at {missed:,} of its {len(values):,} steps: too many to fill. "
            "Give a stretch with fewer gaps.",
            Remedy("Or use a coarser {step}.", step=...),
        )
    notify(f"{counted(missed, 'missing step')} of {name} filled from the leading components.")
    filled, settled = _first_guess(values, window), _SETTLED * np.nanstd(values)
    for _ in range(_MOST_PASSES):
        guess = reconstruct(filled, leading_vectors(filled, window, count)[1])[gaps]
        change, filled[gaps] = guess - filled[gaps], guess
        if np.sqrt(np.mean(np.abs(change) ** 2)) <= settled:
            break
    return filled


def _first_guess(values: Array, window: int) -> Array:
    """Bridge short gaps. In long ones a line would be a false slow wave: use the local mean."""
    known = pd.Series(np.arange(len(values))).mask(np.isnan(values))
    long = (known.bfill() - known.ffill()).to_numpy() > _SHORT_GAP + 1
    parts = pd.DataFrame({"real": values.real, "imaginary": values.imag}).mask(known.isna(), axis=0)
    means = parts.rolling(window, center=True, min_periods=1).mean().to_numpy()
    local = means @ [1, 1j] if np.iscomplexobj(values) else means[:, 0]
    return np.where(long, bridged(local), bridged(values))
