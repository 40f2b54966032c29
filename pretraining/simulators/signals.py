"""Ingredients: noise, seasons and slow change. Most have mean 0 and deviation 1."""

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit

from pretraining.simulators.world import DAY, HOUR, MINUTE, WEEK, YEAR, World

# The periods of the largest tidal constituents in hours, and their sizes in the equilibrium tide.
_TIDES = {12.4206: 1, 12.0: 0.47, 12.6583: 0.19, 23.9345: 0.58, 25.8193: 0.42}


def standardised(x: np.ndarray) -> np.ndarray:
    return (x - x.mean()) / (x.std() + 1e-12)


def smoothed(x: np.ndarray, memory: float) -> np.ndarray:
    """Return the exponential mean with this time constant, in rows."""
    kept = np.exp(-1 / memory)
    return lfilter([1 - kept], [1, -kept], x, zi=[kept * x[0]])[0]


def shocks(world: World) -> np.ndarray:
    """White noise: normal, heavy-tailed or skewed."""
    if world.chance(0.55):
        return world.normal()
    if world.chance(0.65):
        return standardised(world.rng.standard_t(world.uniform(3, 10), world.rows))
    return world.sign(0.8) * standardised(world.rng.gamma(world.log_uniform(0.3, 5), 1, world.rows))


def red(world: World, memory: float, driver: np.ndarray | None = None) -> np.ndarray:
    """An Ornstein-Uhlenbeck process with this time constant."""
    kept = np.exp(-1 / memory)
    driver = world.normal() if driver is None else driver
    return lfilter([np.sqrt(1 - kept**2)], [1, -kept], driver, zi=[kept * world.rng.normal()])[0]


def swelling(world: World, most: float, memory: float) -> np.ndarray:
    """A positive factor that wanders about 1, whose logarithm has a deviation up to ``most``."""
    return np.exp(world.uniform(0, most) * red(world, memory))


def coloured(world: World) -> np.ndarray:
    """Noise with a power-law spectrum, or a sum of red, smooth and resonant parts."""
    volatility = swelling(world, 0.8, world.log_uniform(3, 300)) if world.chance(0.6) else 1
    if world.chance(0.22):
        return _power_law(world, shocks(world) * volatility, world.uniform(0.3, 1.3))
    total = np.zeros(world.rows)
    for _ in range(world.rng.integers(1, 4)):
        part = world.pick({_rough: 50, _smooth: 36, _resonant: 14})
        total += world.log_uniform(0.15, 1) * part(world, shocks(world) * volatility)
    return standardised(total)


def _power_law(world: World, driver: np.ndarray, slope: float) -> np.ndarray:
    """Filter so that amplitudes fall as ``frequency ** -slope``, past a corner."""
    size = 1 << world.rows.bit_length()
    gains = np.hypot(np.fft.rfftfreq(size), world.log_uniform(1e-4, 2e-2)) ** -slope
    return standardised(np.fft.irfft(np.fft.rfft(driver, size) * gains)[: world.rows])


def _rough(world: World, driver: np.ndarray) -> np.ndarray:
    return red(world, world.log_uniform(0.3, 400), driver)


def _smooth(world: World, driver: np.ndarray) -> np.ndarray:
    memory = world.log_uniform(1, 400)
    return standardised(red(world, world.log_uniform(0.5, memory), red(world, memory, driver)))


def _resonant(world: World, driver: np.ndarray) -> np.ndarray:
    period = world.log_uniform(4, 300)
    radius = np.exp(-1 / (period * world.log_uniform(0.3, 10)))
    poles = [1, -2 * radius * np.cos(2 * np.pi / period), radius**2]
    return standardised(lfilter([1], poles, driver))


def turns(world: World, period: float) -> np.ndarray:
    """The cycles gone by at each row, from a random start."""
    return world.time / period + world.uniform(0, 7)


def wave(world: World, cycles: np.ndarray, period: float) -> np.ndarray:
    """A periodic shape: a few harmonics, perhaps sharpened into peaks or squared off."""
    phases, falloff = np.linspace(0, 1, 257), world.uniform(0.7, 3)
    orders = np.arange(1, max(min(world.rng.integers(1, 8), period // 2), 1) + 1)
    sizes = np.append(1, world.rng.normal(size=len(orders) - 1)) * orders**-falloff
    angles = np.outer(phases, orders) + world.rng.random(len(orders))
    shape = standardised(np.cos(2 * np.pi * angles) @ sizes)
    if world.chance(0.2):
        shape = np.exp(world.uniform(0.3, 1.5) * shape)
    elif world.chance(0.25):
        shape = np.tanh(world.log_uniform(1, 6) * (shape + world.uniform(-0.7, 0.7)))
    return np.interp(cycles % 1, phases, standardised(shape))


def season(world: World) -> np.ndarray:
    """A cycle of the calendar, the tide, or one with a period of its own."""
    if world.step < DAY / 3:
        kind = world.pick({_daily: 66, _tide: 18, _hourly: 3, _free: 15})
    else:
        kind = world.pick({_yearly: 65, _weekly: 25 * (world.step <= DAY), _free: 12})
    return kind(world)


def _varying(world: World, shape: np.ndarray, period: float) -> np.ndarray:
    """Let a cycle's strength wander, about its mean or above its troughs."""
    if world.chance(0.35):
        return shape
    base = shape.min() if world.chance(0.5) else 0
    return (shape - base) * swelling(world, 0.5, period * world.log_uniform(0.2, 10))


def _daily(world: World) -> np.ndarray:
    period = DAY / world.step
    days = turns(world, period)
    shape = wave(world, days, period)
    if world.chance(0.4):  # the shape changes through the year
        drift = np.cos(2 * np.pi * turns(world, YEAR / world.step))
        shape = shape + world.uniform(0, 0.7) * drift * wave(world, days, period)
    shape = _varying(world, shape, period)
    if world.chance(0.45):  # people rest at the weekend
        weekend = days % 7 >= world.pick({5: 3, 6: 1})
        shape = np.where(weekend, world.uniform(0.2, 1) * shape - world.uniform(0, 1.5), shape)
    return shape


def _of_the_calendar(world: World, days: float) -> np.ndarray:
    period = days / world.step
    return _varying(world, wave(world, turns(world, period), period), period)


def _hourly(world: World) -> np.ndarray:
    return _of_the_calendar(world, HOUR if world.step < HOUR / 3 else DAY)


def _weekly(world: World) -> np.ndarray:
    return _of_the_calendar(world, WEEK) + world.uniform(0, 1.5) * _yearly(world)


def _yearly(world: World) -> np.ndarray:
    period = YEAR / world.step
    if world.chance(0.5):
        return _of_the_calendar(world, YEAR)
    return np.sqrt(2) * np.cos(2 * np.pi * turns(world, period))


def _tide(world: World) -> np.ndarray:
    """Lunar and solar constituents, which beat, distorted as in shallow water."""
    diurnal = world.log_uniform(0.1, 2)
    level = np.zeros(world.rows)
    for hours, size in _TIDES.items():
        size *= world.log_uniform(0.35, 1.2) * (diurnal if hours > 20 else 1)
        level += size * np.cos(2 * np.pi * turns(world, hours * HOUR / world.step))
    level = standardised(level)
    current = standardised(np.gradient(level))
    skew, lean = world.rng.normal(0, 0.15, 2)
    return standardised(level + skew * level**2 + lean * level * current)


def _free(world: World) -> np.ndarray:
    period = world.log_uniform(4, 600)
    cycles = turns(world, period)
    if world.chance(0.4):  # its pace wanders
        pace = swelling(world, 0.15, period * world.log_uniform(0.5, 10))
        cycles = np.cumsum(pace) / period
    return _varying(world, wave(world, cycles, period), period)


def climate(world: World) -> np.ndarray:
    """The slowest background: the year, or something as slow."""
    period = YEAR / world.step if world.step >= HOUR / 2 else world.log_uniform(1_000, 20_000)
    return np.cos(2 * np.pi * turns(world, period))


def turbulence(world: World) -> np.ndarray:
    """Eddies of every size, near Kolmogorov's spectrum, in bursts."""
    bursts = swelling(world, 0.5, world.log_uniform(3, 50)) * swelling(world, 0.5, 400)
    return _power_law(world, world.normal() * bursts, world.uniform(0.68, 0.95))


def weather(world: World) -> np.ndarray:
    """Systems that pass in days, between squalls of hours and spells of weeks; the sun's cycles."""

    def rows(least: float, most: float) -> float:
        return world.log_uniform(least, most) / world.step

    memory = rows(0.3, 5)
    driver = shocks(world) * swelling(world, 0.7, rows(0.1, 3))
    x = standardised(red(world, memory * world.log_uniform(0.01, 0.7), red(world, memory, driver)))
    x += world.log_uniform(0.05, 0.6) * red(world, rows(0.3 * HOUR, 8 * HOUR), shocks(world))
    x += world.uniform(0, 0.6) * red(world, rows(5, 90))
    year = climate(world)
    x *= np.exp(world.uniform(-0.1, 0.35) * year)
    if world.step < DAY / 3 and world.chance(0.6):
        x += world.log_uniform(0.08, 2) * _daily(world)
    return standardised(x + world.log_uniform(0.15, 2) * year)


def latent(world: World) -> np.ndarray:
    """What drives a series: half the time the air, at its own pace, and otherwise anything."""
    if world.step > DAY or world.chance(0.5):
        return _anything(world)
    return turbulence(world) if world.step <= MINUTE else weather(world)


def _anything(world: World) -> np.ndarray:
    """Coloured noise, with or without seasons, a slow background, shifts and a trend."""
    x = coloured(world)
    if world.chance(0.25):  # two regimes take turns
        share = expit(world.log_uniform(1, 6) * red(world, world.log_uniform(20, 1_000)))
        x = standardised(share * x + (1 - share) * world.log_uniform(0.4, 2.5) * coloured(world))
    if world.chance(0.25):  # one season is rougher than the other
        x = x * np.exp(world.uniform(0, 0.5) * climate(world))
    if world.chance(0.55 if world.step > HOUR / 100 else 0.15):
        x = standardised(x + world.log_uniform(0.1, 6) * season(world))
    if world.chance(0.45):
        x = x + world.log_uniform(0.1, 1.5) * climate(world)
    if world.chance(0.1):
        shifts = world.normal() * world.events(world.log_uniform(3e-4, 1e-2))
        x = x + world.log_uniform(0.3, 3) * np.cumsum(shifts)
    if world.chance(0.08):
        x = x + world.sign(0.7) * world.log_uniform(1e-4, 3e-2) * world.time
    return standardised(x)
