"""Adding waves to a trend, and refining all of them together."""

from dataclasses import replace
from itertools import islice

import numpy as np

from tailcast._support.types import Array
from tailcast.extrapolation.harmonics.periods import (
    flanks,
    seasonal_lines,
    spectral_lines,
    trend_degree,
)
from tailcast.extrapolation.harmonics.waves import Harmonics, Waves
from tailcast.signal.least_squares import descend

_MOST_ROUNDS, _MOST_STEPS = 12, 40
_MOST_RELEASES = 2
_EXACT = 1e-10  # a residual this small beside the series holds nothing more to find
_MOST_PAIRS = 3  # the strongest lines of a round, which may each be two
_LEAST_FLANK = 0.01  # of a line's power, left beside it, for it to be worth parting
_PAIR_GAIN = 10  # the factor by which a pair must lower that
_FEW_WAVES = 8  # among more, a pair is first tried alone, which is far quicker
_LONE_PAIR_GAIN = 3  # the factor that is asked of it there
_LEAST_BEATS, _MOST_BEATS = 0.75, 2  # of a close pair, in the record
_SKETCH = 15  # rows for each parameter, from which the Hessian of the cost is estimated


class Refinement:
    """A fit under way. Its parameters are the real and imaginary parts, then the frequencies.

    The gradient is exact. The Gauss-Newton Hessian only sets the pace: a sample of rows gives it.
    """

    def __init__(self, values: Array, degree: int) -> None:
        self.gaps = np.isnan(values)
        self.values, self.observed = np.where(self.gaps, 0, values), np.flatnonzero(~self.gaps)
        self.floor = _EXACT * np.std(values[self.observed])
        self.is_complex = np.iscomplexobj(values)
        self.starts = self.leeway = np.empty(0)
        centre = len(values) / 2
        self.time = np.arange(len(values)) / centre - 1
        self.model = Harmonics(centre, np.zeros(1, values.dtype), self.starts, self.starts + 0j)
        self._set_trend(degree, values)

    def misfit(self, model: Harmonics) -> Array:
        return np.where(self.gaps, 0, self.values - model.values(0, len(self.values)))

    def search(self, most: int, refine: bool) -> None:
        for _ in range(_MOST_ROUNDS):
            rest = self._rest(self.model)
            if len(self.starts) >= most or np.nanstd(rest) <= self.floor:
                return
            lines = spectral_lines(rest, self.model.frequencies)[: most - len(self.starts)]
            if not len(lines):
                return
            first = len(self.starts)
            self.add(lines, refine)
            self.release_neighbours()
            for line in range(first, first + min(len(lines), _MOST_PAIRS)):
                if self.leeway[line] and len(self.starts) < most:
                    self.try_pair(line)

    def try_pair(self, line: int) -> None:
        """Put two waves in place of one, if they explain the power that it leaves on its flanks.

        Periods that beat only once or twice in the record make a single peak of the spectrum.
        """
        before = self.model, self.starts, self.leeway
        left = flanks(self._rest(self.model), self.model.frequencies[line])
        if not left.is_clear or left.power < _LEAST_FLANK * self.model.amplitudes[line] ** 2:
            return
        if len(self.starts) > _FEW_WAVES:
            remaining = self._alone(line)._parted(0)
            if _LONE_PAIR_GAIN * remaining > left.power:
                return
        remaining = self._parted(line)
        if self._beats()[line] < _LEAST_BEATS or _PAIR_GAIN * remaining > left.power:
            self.model, self.starts, self.leeway = before

    def _alone(self, line: int) -> "Refinement":
        """Return the fit of one wave to what the others leave."""
        own = slice(line, line + 1)
        model = self.model
        wave = Harmonics(
            model.centre, 0 * model.polynomial[:1], model.frequencies[own], model.phasors[own]
        )
        alone = Refinement(self._rest(model) + wave.values(0, len(self.values)), degree=0)
        alone.model, alone.starts, alone.leeway = wave, self.starts[own], self.leeway[own]
        return alone

    def _parted(self, line: int) -> float:
        """Put two waves in place of one, and return the power that is left on its flanks."""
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
        return flanks(self._rest(self.model), frequency).power

    def release_neighbours(self) -> None:
        """Renew the leeway of close lines that have used theirs up: each moved the other's peak."""
        for _ in range(_MOST_RELEASES):
            before = self.model, self.starts
            spent = np.abs(self.model.frequencies - self.starts) > 0.99 * self.leeway
            spent &= (self.leeway > 0) & (self._beats() < _MOST_BEATS)
            if not spent.any():
                return
            self.starts = np.where(spent, self.model.frequencies, self.starts)
            self.refine_all()
            if self._beats()[spent].min() < _LEAST_BEATS:
                self.model, self.starts = before
                return

    def add(self, frequencies: Array, refine: bool) -> None:
        if len(frequencies):
            share = np.where(self.is_complex | (frequencies == np.pi), 1, 2) / len(self.observed)
            guess = share * self._waves(frequencies).projections(self.misfit(self.model))
            self.starts = np.append(self.starts, frequencies)
            self.leeway = np.append(self.leeway, refine * self.leeway_of(frequencies))
            self.model = replace(
                self.model,
                frequencies=np.append(self.model.frequencies, frequencies),
                phasors=np.append(self.model.phasors, guess),
            )
            self.refine_all()

    def try_seasons(self, suspects: Array, most: int) -> None:
        rest = self._rest(self.model)
        found = self.model.frequencies
        if not len(suspects) or np.nanstd(rest) <= self.floor:
            return
        held, new = seasonal_lines(rest.real, suspects, found, self.model.amplitudes)
        exact = ~np.isnan(held)
        self.starts = np.where(exact, held, self.starts)
        self.leeway = np.where(exact, 0, self.leeway)
        self.model = replace(self.model, frequencies=np.where(exact, held, found))
        if len(new := new[: max(most - len(found), 0)]):
            self.add(new, refine=False)
        elif exact.any():
            self.refine_all()

    def reconsider_trend(self) -> None:
        """Test the trend again, now that the waves no longer hide or mimic it."""
        rest = self._rest(replace(self.model, polynomial=np.zeros_like(self.model.polynomial)))
        if (degree := trend_degree(rest)) != len(self.model.polynomial) - 1:
            self._set_trend(degree, rest)
            self.refine_all()

    def without_faint_waves(self) -> Harmonics:
        """Drop the lines that turned out to be leakage from the trend, the gaps or other lines."""
        model = self.model
        kept = model.amplitudes > self.floor + np.nanstd(self._rest(model)) / len(self.observed)
        return replace(model, frequencies=model.frequencies[kept], phasors=model.phasors[kept])

    def leeway_of(self, frequencies: Array) -> Array:
        """Half a cycle per record; less near the slowest and the fastest possible waves."""
        leeway = np.minimum(np.pi / len(self.values), np.abs(frequencies) / 4)
        return np.clip(np.pi - np.abs(frequencies) - leeway, 0, leeway)

    def refine_all(self) -> None:
        leeway = self.leeway
        model = self.model
        terms = len(self.model.polynomial)
        linear = np.append(model.polynomial, model.phasors)
        start = np.concatenate([linear.real, linear.imag, model.frequencies])
        # Of a real series, the trend and a wave of two steps have no imaginary part.
        whole = np.append(np.zeros(terms, bool), self.starts != np.pi) | self.is_complex
        free = np.concatenate([np.ones(len(linear), bool), whole, leeway > 0])
        hessian = np.empty(0)
        calls = 0

        def unpack(parameters: Array) -> Harmonics:
            real, imaginary, moved = np.split(parameters, [len(linear), 2 * len(linear)])
            both = real + 1j * imaginary
            trend = both[:terms] if self.is_complex else real[:terms]
            moved = np.clip(moved, self.starts - leeway, self.starts + leeway)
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

        steps = descend(start, lambda w: self.misfit(unpack(w)), normal_equations, settled=0.1)
        self.model = unpack(list(islice(steps, _MOST_STEPS))[-1])

    def _beats(self) -> Array:
        """Return how often, in the record, each wave beats against the nearest other."""
        apart = np.abs(self.model.frequencies - self.model.frequencies[:, None])
        np.fill_diagonal(apart, np.inf)
        return apart.min(axis=1) * len(self.values) / (2 * np.pi)

    def _rest(self, model: Harmonics) -> Array:
        return np.where(self.gaps, np.nan, self.misfit(model))

    def _set_trend(self, degree: int, values: Array) -> None:
        powers = np.vander(self.time[self.observed], degree + 1, increasing=True)
        polynomial = np.linalg.lstsq(powers, values[self.observed])[0]
        self.model = replace(self.model, polynomial=polynomial)

    def _waves(self, frequencies: Array) -> Waves:
        return Waves(frequencies, -self.model.centre, len(self.values))

    def _gradient(self, model: Harmonics, waves: Waves, misfit: Array) -> Array:
        trend = [self.time**power @ misfit for power in range(len(model.polynomial))]
        linear = np.append(trend, waves.projections(misfit))
        turning = model.centre * model.phasors.conj() * waves.projections(self.time * misfit)
        return np.concatenate([linear.real, linear.imag, turning.imag])

    def _hessian(self, model: Harmonics, waves: Waves) -> Array:
        rows = self.observed
        enough = max(_SKETCH * 3 * len(self.starts), 2000)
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
