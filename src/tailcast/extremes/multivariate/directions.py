"""The directions in which a cloud of points reaches farthest."""

import math
import textwrap
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.threads import thread_map
from tailcast._support.types import Array
from tailcast._support.words import MIDNIGHT, counted, printable
from tailcast.errors import TailcastError, notify
from tailcast.extremes.data.intake import label_text
from tailcast.extremes.data.scales import Units
from tailcast.extremes.data.tail import LEAST_MAXIMA
from tailcast.extremes.inference.sample import Sample
from tailcast.extremes.multivariate.components import Cloud
from tailcast.extremes.multivariate.cumulant import (
    batches,
    effective_rows,
    lag_one,
    likely_starts,
    local_maxima,
    modulus_for,
    step,
    supported_maxima,
    tilt,
    unit,
)

LEAST_STABILITY, FIRM_STABILITY = 0.75, 0.9
MOST_CHANCE = 0.02  # of Gaussian data matching a maximum that is to count as more than they are
LEAST_EFFECTIVE_ROWS = 10
_LEAST_CHECKED_ROWS = 30
_MOST_MODULUS = 1000
NEAR = 25  # degrees: a resample's maximum this close is the same pattern
_SURROGATE_STEPS = 12  # G settles long before the direction does
_BOOTSTRAP_STEPS = 300


def directions(
    data: Any,
    *,
    tolerance: float = 0.1,
    autocorrelation: float | None = None,
    modulus: float | None = None,
    weights: Any = None,
    remove: Any = None,
    block: int | None = None,
    samples: int = 100,
    seed: int = 0,
    missing: Any = None,
) -> "Directions":
    """Find the patterns of the extremes of many variables.

    They are the local maxima, over unit vectors θ, of the cumulant generating function
    ``G = ln mean exp(y θ·x_t)``, in the full space of the centred rows ``x_t``. Unlike principal
    components they need be neither orthogonal nor opposite. They depend on each column's units.

    Noise has maxima too. So a maximum is reported as a pattern if at most 2% of Gaussian surrogates
    reach so high a G, and 75% of bootstrap resamples find it again; or else if the first principal
    component stands out from isotropic noise, and 90% find it again.

    Parameters
    ----------
    data
        A table with one row a time, or an xarray field. Masked cells are left out.
    tolerance, autocorrelation
        They set the modulus, by ``modulus_for``. The autocorrelation is by default that of the
        first principal component at lag 1; 0 treats the rows as independent. If the tails prove
        too heavy for that modulus, it is lowered until the highest maximum rests on enough rows.
    modulus
        ``y`` itself, for data divided by their first component's standard deviation.
    weights
        ``"area"``, for the cosine of latitude, or a weight for each column's variance.
    remove
        ``"trend"``, ``"season"`` or both, to take them out of each column first.
    block
        The rows to a block, for the GEV along each pattern: by default a 60th, and 10 or more.
    samples
        The number of resamples, and of surrogates. 0 checks nothing and reports every maximum.

    Notes
    -----
    Rows and columns with many gaps are left out, and other gaps get the column's mean, with a
    notice. A season is the monthly means, or four harmonics. A resample finds a pattern again if it
    comes within 25°. A pattern on under 10 effective rows brings a notice. If a given ``modulus``
    is too large, the estimate of G has no finite variance, and more rows hardly help.

    References
    ----------
    Bernacchia and Naveau (2008), Nonlin. Processes Geophys. 15, 159-167; Bernacchia, Naveau, Vrac
    and Yiou (2008), the same volume, 169-177.
    """
    if 0 < checks.count("samples", samples, least=0) < 50 or samples > 100_000:
        raise TailcastError(f"samples is {samples}, but must be 0, or from 50 to 100,000.")
    rng = np.random.default_rng(checks.count("seed", seed, least=0))
    cloud = Cloud.of(data, weights, remove, missing)
    rows = cloud.rows / cloud.scale
    block = max(10, len(rows) // 60) if block is None else checks.count("block", block)
    memory = lag_one(rows[:, 0]) if autocorrelation is None else autocorrelation
    by_rule = modulus_for(len(rows), tolerance=tolerance, autocorrelation=memory)
    if modulus is None:
        modulus, found = supported_maxima(rows, by_rule, tolerance)
    elif checks.positive("modulus", modulus) > _MOST_MODULUS:
        raise TailcastError(f"modulus is {modulus:g}, but the limit is 1,000, and 1 to 4 is usual.")
    else:
        found = local_maxima(rows, modulus)
    cumulants, shares = tilt(rows, found, modulus)
    maxima = pd.DataFrame({"cumulant": cumulants})
    maxima["effective_rows"] = effective_rows(rows, found, modulus)
    maxima["strongest"] = cloud.times[shares.argmax(axis=1)]
    maxima = maxima.assign(**_checks(rows, found, cumulants, modulus, cloud, samples, rng))
    kept = maxima["reported"].to_numpy()
    index = pd.RangeIndex(kept.sum(), name="pattern")
    projections = cloud.rows @ found[kept].T
    summary = maxima[kept].drop(columns="reported").set_axis(index)
    _warn_of_weak(summary, maxima)
    return Directions(
        patterns=cloud.patterns(found[kept], index),
        projections=pd.DataFrame(projections, cloud.times, index),
        summary=summary.join(_tails(projections / cloud.scale, block, samples, rng)),
        maps=cloud.maps(shares[kept] @ cloud.rows, index),
        maxima=maxima.rename_axis("maximum"),
        modulus=float(modulus),
        scale=cloud.scale,
        autocorrelation=float(memory),
        block=block,
        plane=pd.DataFrame(cloud.rows[:, :2], cloud.times),
        arrows=found[kept][:, :2],
    )


def _checks(
    rows: Array,
    found: Array,
    cumulants: Array,
    modulus: float,
    cloud: Cloud,
    samples: int,
    rng: np.random.Generator,
) -> dict[str, Any]:
    if not samples or len(rows) < _LEAST_CHECKED_ROWS:
        if samples:
            notify(
                f"{len(rows)} rows are too few to tell patterns from noise: all maxima are given."
            )
        return {"stability": np.nan, "gaussian_chance": np.nan, "reported": True}
    stability = bootstrap_stability(rows, found, modulus, samples, rng)
    chance = gaussian_chance(rows, cumulants, modulus, samples, rng)
    beyond_gaussian = (chance <= MOST_CHANCE) & (stability >= LEAST_STABILITY)
    elongated = not is_round(rows, int(cloud.used.sum()))
    reported = beyond_gaussian | (elongated & (stability >= FIRM_STABILITY))
    return {"stability": stability, "gaussian_chance": chance, "reported": reported}


def _tails(projections: Array, block: int, samples: int, rng: np.random.Generator) -> pd.DataFrame:
    """Fit the GEV along each pattern, and along Gaussian series: short blocks bound those too."""
    blocks = len(projections) // block
    table = np.full((projections.shape[1], 3), np.nan)

    def tops(series: Array) -> Array:
        return series[:, : blocks * block].reshape(len(series), blocks, block).max(axis=2)

    for row, series in zip(table, projections.T, strict=True):
        if blocks < LEAST_MAXIMA:
            break
        series, parts = series / series.std(), batches(2 * samples, len(series))
        null = (gaussian_series(series, part.stop - part.start, rng) for part in parts)
        maxima = np.vstack([tops(series[None]), *map(tops, null)])
        standardised = Units.of_maxima(maxima, 1).standardise(maxima)
        shapes = Sample.of("maxima", standardised).maximise().theta[:, 2]
        row[0] = shapes[0]
        if not np.isnan(shapes[1:]).all():
            row[1:] = np.nanquantile(shapes[1:], [0.025, 0.975])
    return pd.DataFrame(table, columns=["shape", "gaussian_lower", "gaussian_upper"])


def _warn_of_weak(summary: pd.DataFrame, maxima: pd.DataFrame) -> None:
    if not len(summary):
        few = maxima["effective_rows"].iloc[0] < LEAST_EFFECTIVE_ROWS
        hint = " The highest rests on a few rows: try a lower tolerance or modulus." if few else ""
        notify(
            f"No pattern: none of the {len(maxima)} local maxima is both stable and more than "
            f"noise would give.{hint}"
        )
    for pattern, rows in summary["effective_rows"].items():
        if rows < LEAST_EFFECTIVE_ROWS:
            notify(
                f"Pattern {pattern} rests on {rows:.1f} effective rows, so it describes a few "
                "events. A lower tolerance or modulus draws on more."
            )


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

    def in_unit(self, unit: str | None) -> Self:
        """Return the result with the data's unit named, for its figures."""
        maps = self.maps.copy()
        maps.attrs |= {"units": unit} if unit else {}
        return replace(self, maps=maps)

    def strongest(self, pattern: int) -> str:
        """Return the time at which a pattern was strongest, as text."""
        return str(self.summary["strongest"][pattern]).removesuffix(MIDNIGHT)

    def describe(self, pattern: int) -> str:
        """Return a pattern and its evidence in sentences."""
        row = self.summary.iloc[pattern]
        weights = self.patterns.iloc[pattern].dropna()
        largest = weights.iloc[np.argsort(-weights.abs().to_numpy(), kind="stable")[:3]]
        names = ", ".join(
            f"{label_text(name, largest.index.names)} {weight:+.2f}"
            for name, weight in largest.items()
        )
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


def bootstrap_stability(
    rows: Array, maxima: Array, modulus: float, samples: int, rng: np.random.Generator
) -> Array:
    """Return the share of resamples in which a climb from each maximum ends within 25° of it.

    Rows are drawn in circular blocks, twice as long as the first component's memory.
    """
    count, correlation = len(rows), lag_one(rows[:, 0])
    length = max(1, min(round(4 * correlation / (1 - correlation)), count // 10))
    single, near = rows.astype(np.float32), math.cos(math.radians(NEAR))

    def survivors(job: tuple[slice, np.random.Generator]) -> Array:
        counts = _resamples(count, length, job[0].stop - job[0].start, job[1])
        means, stayed = counts @ single / count, np.zeros(len(maxima))
        for k, maximum in enumerate(maxima.astype(np.float32)):
            directions, held, centres = np.tile(maximum, (len(counts), 1)), counts, means
            for _ in range(_BOOTSTRAP_STEPS):
                turned = unit(step(single, directions, modulus, held) - centres)
                close = turned @ maximum > near
                moving = close & (np.linalg.norm(turned - directions, axis=1) > 2e-4)
                stayed[k] += np.count_nonzero(close & ~moving)
                directions = turned[moving]
                if not moving.any():
                    break
                if not moving.all():
                    held, centres = held[moving], centres[moving]
            stayed[k] += len(directions)
        return stayed

    parts = batches(samples, 4 * count)
    stayed = thread_map(survivors, zip(parts, rng.spawn(len(parts)), strict=True))
    return np.sum(stayed, axis=0) / samples


def gaussian_chance(
    rows: Array, cumulants: Array, modulus: float, samples: int, rng: np.random.Generator
) -> Array:
    """Return the chance that Gaussian data of the same spectrum have a maximum as high as each."""
    variances = np.cumsum(rows.var(axis=0))
    kept = np.searchsorted(variances, 0.995 * variances[-1]) + 1
    spectrum = np.fft.rfft(rows[:, :kept].T.astype(np.float32))

    def highest(own: np.random.Generator) -> float:
        surrogate = np.fft.irfft(spectrum * _phases(len(rows), 1, own), len(rows)).T
        directions = likely_starts(surrogate, 1, 4)
        for _ in range(_SURROGATE_STEPS):
            directions = unit(step(surrogate, directions, modulus))
        return float(tilt(surrogate, directions, modulus)[0].max())

    null = np.array(thread_map(highest, rng.spawn(samples)))
    return (1 + np.count_nonzero(null[:, None] >= cumulants, axis=0)) / (1 + samples)


def gaussian_series(series: Array, samples: int, rng: np.random.Generator) -> Array:
    """Return series with this one's spectrum and random phases (Theiler et al. 1992)."""
    spectrum = np.fft.rfft(series.astype(np.float32))
    return np.fft.irfft(spectrum * _phases(len(series), samples, rng), len(series))


def is_round(rows: Array, columns: int) -> bool:
    """Return whether the first component is no stronger than isotropic noise would make it.

    In noise, its variance seldom passes ``(1 + √(D/N))²`` times the mean of all D (Johnstone
    2001). Here N counts independent rows, and the margin leaves about one record in a hundred.
    """
    memory, variances = lag_one(rows) ** 2, rows.var(axis=0)
    independent = len(rows) * (1 - memory) / (1 + memory)
    edge = (1 + (math.sqrt(columns) + 0.5) / math.sqrt(independent)) ** 2
    return columns > 1 and bool(variances[0] < edge * variances.sum() / columns)


def _phases(count: int, samples: int, rng: np.random.Generator) -> Array:
    angles = 2 * np.pi * rng.random((samples, count // 2 + 1), np.float32)
    if count % 2 == 0:
        angles[:, -1] = 0  # the highest frequency has no phase
    return np.cos(angles) + 1j * np.sin(angles)


def _resamples(count: int, length: int, samples: int, rng: np.random.Generator) -> Array:
    """Return how often each resample holds each row."""
    starts = rng.integers(count, size=(samples, -(-count // length), 1))
    drawn = (starts + np.arange(length)).reshape(samples, -1)[:, :count] % count
    return np.array([np.bincount(each, minlength=count) for each in drawn], np.float32)
