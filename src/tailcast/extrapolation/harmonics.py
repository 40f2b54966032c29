"""Harmonic regression: a polynomial trend plus sinusoids, by nonlinear least squares.

Lines are found by iterative prewhitening: fit those that stand out from red noise, and search the
residual again. The rules for splitting a line in two are our own, and all thresholds are choices.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.typing import ArrayLike

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast.errors import TailcastError
from tailcast.signal.autoregression import burg
from tailcast.signal.least_squares import levenberg_marquardt
from tailcast.signal.robust import winsorise

MOST_DEGREE = 5
MOST_PERIODS = 500  # that may be given
MOST_FOUND = 80

_MOST_ROUNDS, _MOST_STEPS = 12, 40
_MOST_RELEASES = 2
_EXACT = 1e-10  # a residual this small beside the series holds nothing more to find
_MOST_PAIRS = 3  # the strongest lines of a round, which may each be two
_LEAST_SIDEBAND = 0.01  # of a line's power, left beside it, for it to be worth splitting
_PAIR_GAIN = 10  # the factor by which a pair must lower that
_FEW_WAVES = 8  # among more, a pair is first tried alone, which is far quicker
_LONE_PAIR_GAIN = 3  # the factor that is asked of it there
_LEAST_BEATS, _MOST_BEATS = 0.75, 2  # of a close pair, in the record
_HESSIAN_ROWS = 15  # rows for each parameter, from which the Hessian of the cost is estimated

_LEAST_CYCLES = 2.5  # in the record: a slower wave cannot be told from a trend
_SIDE = 24  # the bins on each side of a peak that show its background
_CANDIDATES = 600  # the highest peaks, which alone are tested
_SPIKES = 50  # one value in so many may be a spike, which would lift the whole spectrum
_SIDELOBE = 4e-3  # of a peak's power: five times what the Hann window leaks
_LEAST_SEASONS = 1.5
_OVERTONES = 12
_LOG_P_VALUE = 7.0  # minus the log of the chance that noise passes for a season's overtone
_BLOCKS = 20
_LEAST_T = (4.0, 25.0)  # the t statistics that a slope and a curvature must reach


class FourierBasis:
    """The values ``exp(iω (first + row))`` of each frequency ω, for ``row`` in ``range(rows)``.

    With ``row = width × block + place``, each is a factor for the block times one for the place.
    So only 2√rows values are computed for each frequency, and sums are matrix products.
    """

    def __init__(self, frequencies: Array, first: float, rows: int) -> None:
        self.rows, self.width = rows, math.isqrt(rows) + 1
        self.by_place = _phasors(frequencies, 0, 1, self.width)
        self.by_block = _phasors(frequencies, first, self.width, -(-rows // self.width))

    def at(self, rows: Array) -> Array:
        """Return the table of a few rows."""
        return self.by_block[rows // self.width] * self.by_place[rows % self.width]

    def combined(self, weights: Array) -> Array:
        """Return ``Σ weights[k] exp(iω[k] t)`` at each row."""
        return ((self.by_block * weights) @ self.by_place.T).ravel()[: self.rows]

    def projections(self, values: Array) -> Array:
        """Return ``Σ values[t] exp(-iω t)`` for each frequency."""
        padded = np.zeros(len(self.by_block) * self.width, complex)
        padded[: self.rows] = values
        within = padded.reshape(-1, self.width) @ self.by_place.conj()
        return (within * self.by_block.conj()).sum(axis=0)


def _phasors(frequencies: Array, first: float, step: int, count: int) -> Array:
    """Return ``exp(iω (first + step k))`` by repeated rotation, which is quicker than sines."""
    factors = np.empty((count, len(frequencies)), complex)
    factors[:1], factors[1:] = np.exp(1j * first * frequencies), np.exp(1j * step * frequencies)
    return np.cumprod(factors, axis=0)


@dataclass(frozen=True)
class Harmonics:
    """``f(t) = Σ polynomial[d] (t / centre - 1)^d + Σ Re(phasors[k] exp(iω[k] (t - centre)))``.

    Time ``t`` counts steps from the first row of the fit, and ω is in radians a step. A fit to
    complex values keeps the imaginary part too, and a negative period then turns clockwise.
    """

    centre: float
    polynomial: Array
    frequencies: Array
    phasors: Array

    @property
    def periods(self) -> Array:
        """In steps."""
        return 2 * np.pi / self.frequencies

    @property
    def amplitudes(self) -> Array:
        return np.abs(self.phasors)

    def values(self, start: int, stop: int) -> Array:
        """Return ``f`` at the rows from ``start`` up to ``stop``, which may lie past the data."""
        waves = FourierBasis(self.frequencies, start - self.centre, stop - start).combined(
            self.phasors
        )
        trend = polyval(np.arange(start, stop) / self.centre - 1, self.polynomial)
        return trend + (waves if np.iscomplexobj(self.polynomial) else waves.real)


def fit_harmonics(
    x: ArrayLike,
    *,
    degree: int | None = None,
    periods: Sequence[float] | None = None,
    refine: bool = True,
    seasons: Sequence[float] = (),
) -> Harmonics:
    """Fit a trend and harmonics by least squares to one value a step, with NaN in gaps.

    Parameters
    ----------
    x
        Real or complex.
    degree
        Of the polynomial. By default 0, or up to 2 if the data clearly call for it.
    periods
        In steps. By default they are found: lines are taken from the spectrum of the residual,
        and the whole is fitted again, until none is left or there are 80. A line needs 2.5 cycles
        in the record, or 1.5 if it is one of the ``seasons``.
    refine
        Adjust each frequency too, within half a cycle per record of where it started.
    seasons
        Periods to suspect, such as a day and a year in steps. They and their overtones need less
        evidence than other lines, and a line that could be one of them is held exactly there.

    Examples
    --------
    >>> t = np.arange(400)
    >>> fit = fit_harmonics(0.01 * t + 3 * np.cos(2 * np.pi * t / 17.3))
    >>> fit.periods.round(6), fit.amplitudes.round(6)
    (array([17.3]), array([3.]))
    """
    values = _checked(x)
    given = frequencies_of(() if periods is None else periods)
    if degree is not None and checks.count("degree", degree, least=0) > MOST_DEGREE:
        raise TailcastError(f"degree is {degree}, but a trend's is at most {MOST_DEGREE}.")
    observed = int(np.count_nonzero(~np.isnan(values)))
    needed = (degree or 0) + 2 + (3 if refine else 2) * len(given)
    if observed < needed:
        raise TailcastError(
            f"This trend and these periods need {needed} values, but the series has {observed}. "
            "Give more data or fewer periods."
        )
    fit = HarmonicFit(values, trend_degree(values) if degree is None else degree)
    fit.add(given, refine=False)
    if refine and len(given):
        fit.radius = fit.radius_of(given)
        fit.refine_all()
    if periods is None:
        most = min(MOST_FOUND, observed // 4)
        fit.search(most, refine)
        fit.try_seasons(overtones(seasons, len(values)), most)
    if degree is None and len(fit.starts):
        fit.reconsider_trend()
    if periods is None:
        return fit.without_faint_waves()
    return fit.model


def frequencies_of(periods: Sequence[float]) -> Array:
    """Return periods in steps as radians a step."""
    if np.ndim(periods) != 1 or len(periods) > MOST_PERIODS:
        raise TailcastError(f"periods must be a list of up to {MOST_PERIODS}, such as [24, 168].")
    for period in periods:
        if abs(checks.number("A period", period)) < 2:
            raise TailcastError(f"A period is {period} steps, but a wave needs at least 2.")
    return 2 * np.pi / np.array(list(dict.fromkeys(periods)), float)


def _checked(x: ArrayLike) -> Array:
    values = np.asarray(x)
    if values.ndim != 1 or values.dtype.kind not in "iufc" or np.isinf(values).any():
        raise TailcastError(
            "Harmonics are fitted to one column of finite numbers, with NaN in gaps; got "
            f"{values.dtype} of shape {values.shape}."
        )
    return values.astype(complex if values.dtype.kind == "c" else float)


class HarmonicFit:
    """A fit under way. Its parameters are the real and imaginary parts, then the frequencies.

    Each frequency stays within its ``radius`` of its place in ``starts``; a radius of 0 fixes it.
    The gradient is exact. The Gauss-Newton Hessian only sets the pace: a sample of rows gives it.
    """

    def __init__(self, values: Array, degree: int) -> None:
        self.gaps = np.isnan(values)
        self.values, self.observed = np.where(self.gaps, 0, values), np.flatnonzero(~self.gaps)
        self.floor = _EXACT * np.std(values[self.observed])
        self.is_complex = np.iscomplexobj(values)
        self.starts = self.radius = np.empty(0)
        centre = len(values) / 2
        self.time = np.arange(len(values)) / centre - 1
        self.model = Harmonics(centre, np.zeros(1, values.dtype), self.starts, self.starts + 0j)
        self._set_trend(degree, values)

    def misfit(self, model: Harmonics) -> Array:
        return np.where(self.gaps, 0, self.values - model.values(0, len(self.values)))

    def search(self, most: int, refine: bool) -> None:
        """Add the residual's clear lines and refit, until it has none or there are ``most``."""
        for _ in range(_MOST_ROUNDS):
            residual = self._residual(self.model)
            if len(self.starts) >= most or np.nanstd(residual) <= self.floor:
                return
            lines = spectral_lines(residual, self.model.frequencies)[: most - len(self.starts)]
            if not len(lines):
                return
            first = len(self.starts)
            self.add(lines, refine)
            self.release_neighbours()
            for line in range(first, first + min(len(lines), _MOST_PAIRS)):
                if self.radius[line] and len(self.starts) < most:
                    self.try_pair(line)

    def try_pair(self, line: int) -> None:
        """Put two waves in place of one, if they explain the power that it leaves on its sidebands.

        Periods that beat only once or twice in the record make a single peak of the spectrum.
        """
        before = self.model, self.starts, self.radius
        left = sidebands(self._residual(self.model), self.model.frequencies[line])
        if not left.is_clear or left.power < _LEAST_SIDEBAND * self.model.amplitudes[line] ** 2:
            return
        if len(self.starts) > _FEW_WAVES:
            remaining = self._alone(line)._split(0)
            if _LONE_PAIR_GAIN * remaining > left.power:
                return
        remaining = self._split(line)
        if self._beats()[line] < _LEAST_BEATS or _PAIR_GAIN * remaining > left.power:
            self.model, self.starts, self.radius = before

    def _alone(self, line: int) -> "HarmonicFit":
        """Return the fit of one wave to what the others leave."""
        own = slice(line, line + 1)
        model = self.model
        wave = Harmonics(
            model.centre, 0 * model.polynomial[:1], model.frequencies[own], model.phasors[own]
        )
        alone = HarmonicFit(self._residual(model) + wave.values(0, len(self.values)), degree=0)
        alone.model, alone.starts, alone.radius = wave, self.starts[own], self.radius[own]
        return alone

    def _split(self, line: int) -> float:
        """Put two waves in place of one, and return the power that is left on its sidebands."""
        frequency = self.model.frequencies[line]
        resolution = 2 * np.pi / len(self.values)
        own = np.arange(len(self.starts)) == line
        self.starts = np.where(own, frequency - resolution / 2, self.starts)
        self.model = replace(
            self.model,
            frequencies=np.where(own, self.starts, self.model.frequencies),
            phasors=np.where(own, self.model.phasors / 2, self.model.phasors),
        )
        self.add(np.array([frequency + resolution / 2]), refine=True)
        self.release_neighbours()
        return sidebands(self._residual(self.model), frequency).power

    def release_neighbours(self) -> None:
        """Renew the radius of close lines that have used theirs up: each moved the other's peak."""
        for _ in range(_MOST_RELEASES):
            before = self.model, self.starts
            spent = np.abs(self.model.frequencies - self.starts) > 0.99 * self.radius
            spent &= (self.radius > 0) & (self._beats() < _MOST_BEATS)
            if not spent.any():
                return
            self.starts = np.where(spent, self.model.frequencies, self.starts)
            self.refine_all()
            if self._beats()[spent].min() < _LEAST_BEATS:
                self.model, self.starts = before
                return

    def add(self, frequencies: Array, refine: bool) -> None:
        """Add waves, starting from the residual's Fourier coefficients, and refit."""
        if len(frequencies):
            share = np.where(self.is_complex | (frequencies == np.pi), 1, 2) / len(self.observed)
            guess = share * self._waves(frequencies).projections(self.misfit(self.model))
            self.starts = np.append(self.starts, frequencies)
            self.radius = np.append(self.radius, refine * self.radius_of(frequencies))
            self.model = replace(
                self.model,
                frequencies=np.append(self.model.frequencies, frequencies),
                phasors=np.append(self.model.phasors, guess),
            )
            self.refine_all()

    def try_seasons(self, suspects: Array, most: int) -> None:
        """Fix the lines that could be seasonal at those frequencies, and add other such lines."""
        residual = self._residual(self.model)
        found = self.model.frequencies
        if not len(suspects) or np.nanstd(residual) <= self.floor:
            return
        held, new = seasonal_lines(residual.real, suspects, found, self.model.amplitudes)
        exact = ~np.isnan(held)
        self.starts = np.where(exact, held, self.starts)
        self.radius = np.where(exact, 0, self.radius)
        self.model = replace(self.model, frequencies=np.where(exact, held, found))
        new = new[: max(most - len(found), 0)]
        if len(new):
            self.add(new, refine=False)
        elif exact.any():
            self.refine_all()

    def reconsider_trend(self) -> None:
        """Test the trend again, now that the waves no longer hide or mimic it."""
        residual = self._residual(
            replace(self.model, polynomial=np.zeros_like(self.model.polynomial))
        )
        degree = trend_degree(residual)
        if degree != len(self.model.polynomial) - 1:
            self._set_trend(degree, residual)
            self.refine_all()

    def without_faint_waves(self) -> Harmonics:
        """Drop the lines that turned out to be leakage from the trend, the gaps or other lines."""
        model = self.model
        kept = model.amplitudes > self.floor + np.nanstd(self._residual(model)) / len(self.observed)
        return replace(model, frequencies=model.frequencies[kept], phasors=model.phasors[kept])

    def radius_of(self, frequencies: Array) -> Array:
        """Half a cycle per record; less near the slowest and the fastest possible waves."""
        radius = np.minimum(np.pi / len(self.values), np.abs(frequencies) / 4)
        return np.clip(np.pi - np.abs(frequencies) - radius, 0, radius)

    def refine_all(self) -> None:
        """Minimise the squared misfit over all free parameters, by Levenberg-Marquardt."""
        radius = self.radius
        model = self.model
        terms = len(self.model.polynomial)
        linear = np.append(model.polynomial, model.phasors)
        start = np.concatenate([linear.real, linear.imag, model.frequencies])
        # Of a real series, the trend and a wave of two steps have no imaginary part.
        whole = np.append(np.zeros(terms, bool), self.starts != np.pi) | self.is_complex
        free = np.concatenate([np.ones(len(linear), bool), whole, radius > 0])
        hessian = np.empty(0)
        calls = 0

        def unpack(parameters: Array) -> Harmonics:
            real, imaginary, moved = np.split(parameters, [len(linear), 2 * len(linear)])
            both = real + 1j * imaginary
            trend = both[:terms] if self.is_complex else real[:terms]
            moved = np.clip(moved, self.starts - radius, self.starts + radius)
            return Harmonics(model.centre, trend, moved, both[terms:])

        def normal_equations(parameters: Array, misfit: Array) -> tuple[Array, Array]:
            nonlocal hessian, calls
            now = unpack(parameters)
            waves = self._waves(now.frequencies)
            moving = free.copy()
            moving[2 * len(linear) :] &= now.frequencies == parameters[2 * len(linear) :]
            if len(linear) <= 8 or calls % 4 == 0:  # a large fit renews it at every fourth step
                hessian = self._hessian(now, waves)
            calls += 1
            gradient = self._gradient(now, waves, misfit)
            return hessian * np.outer(moving, moving), gradient * moving

        steps = levenberg_marquardt(
            start, lambda w: self.misfit(unpack(w)), normal_equations, settled=0.1
        )
        self.model = unpack(list(islice(steps, _MOST_STEPS))[-1])

    def _beats(self) -> Array:
        """Return how often, in the record, each wave beats against the nearest other."""
        apart = np.abs(self.model.frequencies - self.model.frequencies[:, None])
        np.fill_diagonal(apart, np.inf)
        return apart.min(axis=1) * len(self.values) / (2 * np.pi)

    def _residual(self, model: Harmonics) -> Array:
        return np.where(self.gaps, np.nan, self.misfit(model))

    def _set_trend(self, degree: int, values: Array) -> None:
        powers = np.vander(self.time[self.observed], degree + 1, increasing=True)
        polynomial = np.linalg.lstsq(powers, values[self.observed])[0]
        self.model = replace(self.model, polynomial=polynomial)

    def _waves(self, frequencies: Array) -> FourierBasis:
        return FourierBasis(frequencies, -self.model.centre, len(self.values))

    def _gradient(self, model: Harmonics, waves: FourierBasis, misfit: Array) -> Array:
        trend = [self.time**power @ misfit for power in range(len(model.polynomial))]
        linear = np.append(trend, waves.projections(misfit))
        turning = model.centre * model.phasors.conj() * waves.projections(self.time * misfit)
        return np.concatenate([linear.real, linear.imag, turning.imag])

    def _hessian(self, model: Harmonics, waves: FourierBasis) -> Array:
        rows = self.observed
        enough = max(_HESSIAN_ROWS * 3 * len(self.starts), 2000)
        if len(rows) > enough:
            rows = np.random.default_rng(0).choice(rows, enough, replace=False)
        time = self.time[rows]
        table = waves.at(rows)
        linear = np.hstack([np.vander(time, len(model.polynomial), increasing=True), table])
        turning = table * (1j * model.centre * model.phasors) * time[:, None]
        jacobian = np.hstack([linear.real, -linear.imag, turning.real])
        if self.is_complex:
            jacobian = np.vstack([jacobian, np.hstack([linear.imag, linear.real, turning.imag])])
        return jacobian.T @ jacobian * (len(self.observed) / len(rows))


def trend_degree(x: Array) -> int:
    """Return 0, 1 or 2: the degree of the polynomial that is safe to continue.

    It is a t test on the means of 20 blocks. The variance is inflated by ``(1 + ρ) / (1 − ρ)`` for
    their lag-1 autocorrelation ρ, so that a random walk seldom passes. A parabola must be
    unmistakable, since it runs away fastest.
    """
    rows = np.flatnonzero(~np.isnan(x))
    starts = np.linspace(0, len(rows), min(_BLOCKS, len(rows)), endpoint=False).astype(int)
    counts = np.diff(starts, append=len(rows))
    means = np.add.reduceat(x[rows] - x[rows[0]], starts) / counts
    basis = np.linalg.qr(np.vander(np.add.reduceat(rows, starts) / counts, 3, increasing=True))[0]
    terms, rounding = basis.T @ means, 1e-20 * np.vdot(means, means).real
    for degree in (2, 1):
        residual = means - basis[:, : degree + 1] @ terms[: degree + 1]
        power = np.vdot(residual, residual).real + rounding
        if power == 0 or len(means) < degree + 4:
            continue
        correlation = np.clip(
            np.vdot(residual[1:], residual[:-1]).real / power + 3 / len(means), 0, 0.95
        )
        variance = power / (len(means) - degree - 1) * (1 + correlation) / (1 - correlation)
        if abs(terms[degree]) > _LEAST_T[degree - 1] * math.sqrt(variance):
            return degree
    return 0


def spectral_lines(x: Array, known: Array) -> Array:
    """Return the frequencies, in radians a step, of the clear lines in ``x``, strongest first.

    A line is a peak of the Hann periodogram that stands far above the median on both sides of it,
    once the slope of red noise is divided out, and that the record can separate from the ``known``
    ones. Lines that a stronger one's leakage could mimic are left for a call on the residual.
    """
    rows = len(x)
    is_complex = np.iscomplexobj(x)
    gaps = np.isnan(x)
    taper = np.hanning(rows + 2)[1:-1]
    clipped = winsorise(x.real, _SPIKES)
    red = burg(clipped, 1)
    filled = red.fill(clipped)
    if is_complex:
        filled = filled + 1j * red.fill(winsorise(np.where(gaps, np.nan, x.imag), _SPIKES))
    size = 2 << (rows - 1).bit_length()
    power = np.abs(_transform(filled * taper, size)) ** 2 + 1e-300
    frequency, resolution = 2 * np.pi * np.fft.fftfreq(size), 2 * np.pi / rows
    correlation = red.coefficients.sum()
    white = power * (1 + correlation**2 - 2 * correlation * np.cos(frequency))

    peaked = (power > np.roll(power, 1)) & (power >= np.roll(power, -1))
    peaked &= np.abs(frequency) >= _LEAST_CYCLES * resolution
    peaks = np.flatnonzero(peaked if is_complex else peaked[: size // 2 + 1])
    peaks = peaks[np.argsort(-white[peaks])[:_CANDIDATES]]
    peaks = peaks[white[peaks] > _threshold(rows) * _background(white, peaks, size / rows)]

    before, at, after = (np.log(power[(peaks + shift) % size]) for shift in (-1, 0, 1))
    # The top of the parabola through three log powers.
    lines = frequency[peaks] + np.pi / size * (before - after) / (before - 2 * at + after)
    lines = np.where(np.pi - np.abs(lines) < resolution, np.pi, lines)
    new = (np.abs(lines[:, None] - known) >= resolution).all(axis=1)
    new &= at >= at[new].max(initial=-np.inf) + math.log(_SIDELOBE)
    if gaps.any():
        new[new] = ~_aliases(peaks[new], power, _transform(taper * ~gaps, size))
    return lines[new][np.argsort(-at[new])]


def _aliases(peaks: Array, power: Array, window: Array) -> Array:
    """Return the peaks that could be a stronger one's alias, by the spectral window of the gaps."""
    leaks = np.abs(window[(peaks[:, None] + np.stack([peaks, -peaks])[:, None]) % len(window)])
    sizes = np.sqrt(power[peaks])
    stronger = np.where(sizes > sizes[:, None], sizes, 0)
    echo = (leaks.max(axis=0) / abs(window[0]) * stronger).max(axis=1, initial=0)
    return sizes < 2 * echo


class Sidebands(NamedTuple):
    power: float  # the sum of the squared amplitudes
    is_clear: bool  # of the noise further out


def sidebands(x: Array, frequency: float) -> Sidebands:
    """Measure the waves in ``x`` that are one and two cycles per record from a frequency."""
    cycles = np.outer(np.arange(1, _SIDE // 2 + 1), [-1, 1]).ravel()
    waves = FourierBasis(frequency + cycles * 2 * np.pi / len(x), 0, len(x))
    share = (1 if np.iscomplexobj(x) else 2) / np.count_nonzero(~np.isnan(x))
    near, far = np.split(np.abs(share * waves.projections(np.nan_to_num(x))) ** 2, [4])
    return Sidebands(near.sum(), near.sum() > _threshold(len(x)) * np.median(far))


def overtones(seasons: Sequence[float], rows: int) -> Array:
    """Return the frequencies of the seasons that the record repeats, and of their overtones."""
    lines: list[float] = []
    for season in sorted(season for season in seasons if 2 <= season <= rows / _LEAST_SEASONS):
        for multiple in range(1, min(_OVERTONES, int(season / 2 + 1e-9)) + 1):
            line = np.pi if math.isclose(2 * multiple, season) else 2 * np.pi * multiple / season
            if all(abs(line - other) >= 2 * np.pi / rows for other in lines):
                lines.append(line)
    return np.array(lines)


def seasonal_lines(
    x: Array, suspects: Array, known: Array, amplitudes: Array
) -> tuple[Array, Array]:
    """Weigh suspected frequencies against the noise in ``x``, the residual of the ``known`` lines.

    Returns the suspect within three standard errors of each known line (NaN if there is none),
    and the other suspects that pass an F test. The noise is taken to be a short autoregression.
    """
    count = int(np.count_nonzero(~np.isnan(x)))
    resolution = 2 * np.pi / len(x)
    apart = np.abs(known[:, None] - suspects)
    new = suspects[(apart >= 0.9 * resolution).all(axis=0)]
    waves = FourierBasis(new, 0, len(x))
    phasors = waves.projections(np.nan_to_num(x)) * np.where(new == np.pi, 1, 2) / count
    freedom = max(count - 2 * len(new) - 3 * len(known) - 2, 1)
    noise = burg(x - waves.combined(phasors).real, min(count // 12, 8), criterion="bic")

    def noise_power(frequencies: Array) -> Array:
        """The mean square of the amplitude that noise alone gives a wave."""
        return 4 * noise.spectrum(frequencies) / freedom

    nearest = apart.argmin(axis=1)  # a frequency's standard error is √(6 noise_power) / (N A)
    error = np.minimum(3 * np.sqrt(6 * noise_power(known)) / len(x), amplitudes * resolution / 2)
    held = np.where(apart.min(axis=1) * amplitudes < error, suspects[nearest], np.nan)
    passing = np.abs(phasors) ** 2 > noise_power(new) * freedom / 2 * math.expm1(
        2 * _LOG_P_VALUE / freedom
    )
    return held, new[passing]


def _transform(x: Array, size: int) -> Array:
    if np.iscomplexobj(x):
        return np.fft.fft(x, size)
    half = np.fft.rfft(x, size)
    return np.concatenate([half, half[-2:0:-1]])


def _background(power: Array, peaks: Array, per_bin: float) -> Array:
    """Return the greater of the median powers on the two sides of each peak."""
    size = len(power)
    signed = np.where(peaks > size // 2, peaks - size, peaks)
    reach = min(_SIDE, max(int(size / per_bin) // 4, 3))
    outwards = np.full(len(peaks), (reach + 1) * per_bin)
    inwards = np.minimum(outwards, np.abs(signed) - per_bin)  # stop short of frequency 0
    sides = np.linspace(2 * per_bin, [inwards, outwards], reach) * [[-1], [1]] * np.sign(signed)
    around = power[np.rint(signed + sides).astype(int) % size]
    return np.sort(around, axis=0)[reach // 2].max(axis=0)


def _threshold(rows: int) -> float:
    """Set by simulation: white or red noise passes in a few records of a hundred."""
    return 2.2 * (math.log(rows) + 2)
