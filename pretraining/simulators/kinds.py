"""Kinds of series, and how often each is drawn."""

import numpy as np
from numba import njit
from scipy.signal import lfilter
from scipy.special import expit

from pretraining.simulators.signals import (
    climate,
    coloured,
    latent,
    red,
    season,
    shocks,
    smoothed,
    standardised,
    swelling,
    turns,
    wave,
)
from pretraining.simulators.world import DAY, HOUR, WEEK, World


def seasonal(world: World) -> np.ndarray:
    """A cycle that dominates its noise: the tide, the year's temperature, a day's demand."""
    noise = coloured(world) if world.chance(0.5) else latent(world)
    if world.chance(0.5):  # surges go one way
        noise = standardised(np.exp(world.uniform(0.1, 0.5) * np.clip(noise, -8, 8)))
    return world.log_uniform(1, 12) * season(world) + noise + world.uniform(0, 20)


def symmetric(world: World) -> np.ndarray:
    """Temperatures, pressures, water levels, loads."""
    return latent(world) + world.chance(0.6) * world.log_uniform(2, 50)


def lognormal(world: World) -> np.ndarray:
    """Concentrations, heights, latencies: the higher, the rougher."""
    return np.exp(world.uniform(0.15, 1.1) * np.clip(latent(world), -8, 8))


def magnitude(world: World) -> np.ndarray:
    """The length of a vector, such as a speed, or a power of it."""
    along = latent(world) + world.uniform(0, 3)
    across = world.uniform(0.3, 1) * coloured(world)
    return np.hypot(along, across) ** world.uniform(1, 1.6)


def bounded(world: World) -> np.ndarray:
    """Held up by a floor or down by a ceiling, softly or hard."""
    x = latent(world) + world.uniform(-0.5, 1.8)
    if world.chance(0.4):
        return np.logaddexp(0, world.log_uniform(1, 5) * x)
    if world.chance(0.4):
        return expit(world.log_uniform(0.5, 3) * (x - 0.6))
    return np.clip(x, 0, world.uniform(1, 4) if world.chance(0.35) else None)


def stormy(world: World) -> np.ndarray:
    """A stock that follows an unsteady forcing, and gains and loses at different rates."""
    forcing = world.pick({lognormal: 1, magnitude: 1})(world)
    rates = world.log_uniform(0.05, 0.9), world.log_uniform(0.015, 0.3)
    stock = _relax(forcing, *(rates if world.chance(0.75) else rates[::-1]))
    background = forcing.mean() * swelling(world, 0.6, world.log_uniform(10, 100))
    return np.hypot(stock, world.uniform(0, 0.7) * background)


def showers(world: World) -> np.ndarray:
    """Nothing most of the time, then skewed amounts in spells. One season is wetter."""
    spell = world.log_uniform(0.1, 1.5) / world.step if HOUR / 6 <= world.step <= DAY else None
    wetness = red(world, spell or world.log_uniform(0.3, 8))
    year = _yearly_or_slow(world)
    wetness += world.uniform(0, 0.5) * year + world.uniform(0, 0.3) * red(world, 60)
    wet = np.maximum(wetness - world.uniform(-0.3, 1.2 if world.step >= DAY else 1.8), 0)
    intensity = world.uniform(0.3, 1) * world.normal() + world.uniform(-0.2, 0.6) * year
    return wet ** world.uniform(0.7, 1.8) * np.exp(intensity)


def _yearly_or_slow(world: World) -> np.ndarray:
    return season(world) if world.chance(0.25) else climate(world)


def runoff(world: World) -> np.ndarray:
    """Showers drained through a quick nonlinear reservoir and a slow linear one."""
    rain = showers(world) * swelling(world, 1, world.log_uniform(20, 400))
    rain *= np.exp(world.uniform(0, 1.5) * climate(world))
    rain /= rain.mean() + 1e-9
    flow = _drain(rain, world.log_uniform(0.002, 0.3), world.uniform(1, 2.2))
    flow += world.uniform(0, 1) * smoothed(rain, world.log_uniform(20, 500))
    for _ in range(world.rng.integers(0, 3)):
        flow = smoothed(flow, world.log_uniform(0.4, 10))
    if world.chance(0.2):  # melt or evaporation follows the sun
        flow *= np.exp(world.log_uniform(0.02, 0.4) * np.clip(season(world), -4, 4))
    if world.chance(0.15):  # it runs dry
        return np.maximum(flow - np.quantile(flow, world.uniform(0.05, 0.6)), 0)
    if world.chance(0.2):  # the stage, not the flow
        return flow ** world.uniform(0.3, 0.7)
    return flow


def market(world: World) -> np.ndarray:
    """GARCH returns, their sizes, or the price that they compound to."""
    reaction = world.uniform(0.02, 0.15)
    persistence = world.uniform(0.9, 0.998) - reaction
    returns = _garch(shocks(world), reaction, persistence, world.uniform(-1, 1))
    if world.chance(0.55):
        drift = world.rng.normal(0, 0.05)
        return np.exp(np.cumsum(world.log_uniform(0.001, 0.03) * (returns + drift)))
    return np.abs(returns) if world.chance(0.2) else returns


def spiky(world: World) -> np.ndarray:
    """An ordinary series, with spikes that come in clusters and when it is high."""
    base = latent(world)
    tension = np.exp(world.uniform(0, 1.2) * np.clip(base, -3, 3)) * swelling(world, 1, 100)
    sizes = world.log_uniform(1, 8) * np.exp(0.8 * world.normal())
    if world.chance(0.3):
        sizes *= np.where(world.events(0.7), 1, -0.6)
    spikes = sizes * world.events(world.log_uniform(0.002, 0.05) * tension)
    return base + world.log_uniform(3, 20) + lfilter([1], [1, -world.uniform(0, 0.95)], spikes)


def scarce(world: World) -> np.ndarray:
    """Demand that meets a steepening supply: the price of power, the delay in a queue."""
    demand = season(world) + world.log_uniform(0.3, 1.5) * latent(world)
    demand += world.log_uniform(0.1, 0.7) * red(world, world.log_uniform(0.5, 6), shocks(world))
    demand = np.clip(standardised(demand), -6, 6)
    strain = demand - world.uniform(1, 3.5) + world.uniform(0, 0.6) * red(world, 10)
    premium = world.log_uniform(0.5, 8) * np.logaddexp(0, 3 * strain) / 3
    premium *= np.exp(world.uniform(0.1, 1) * red(world, world.log_uniform(0.5, 4)))
    return (demand + world.log_uniform(2, 8) + premium) * swelling(world, 0.25, 1_000)


def counts(world: World) -> np.ndarray:
    """Poisson counts, from rare to plentiful, at a steady or a changing rate."""
    swing = world.chance(0.8) * world.uniform(0.1, 1.1)
    rate = world.log_uniform(0.05, 100) * np.exp(swing * np.clip(latent(world), -5, 5))
    return world.rng.poisson(rate).astype(float)


def dormant(world: World) -> np.ndarray:
    """Constant, but for rare bursts."""
    starts = world.events(world.log_uniform(2e-4, 1e-2))
    bursts = lfilter([1], [1, -world.uniform(0, 0.97)], starts * np.exp(world.normal()))
    active = np.where(bursts > 0.2, bursts * swelling(world, 0.7, 2), 0)
    return np.ceil(active * world.log_uniform(0.3, 10)) if world.chance(0.5) else active


def filling(world: World) -> np.ndarray:
    """A stock that fills, and may be emptied at a brim or by the clock. Emptying can fail."""
    period = world.log_uniform(10, 1_000)
    inflow = np.exp(world.chance(0.7) * world.uniform(0, 0.8) * np.clip(latent(world), -4, 4))
    total = np.cumsum(inflow + world.chance(0.5) * world.log_uniform(0.01, 3) * world.normal())
    reading = world.chance(0.6) * world.log_uniform(0.1, 30) * world.normal()
    if world.chance(0.3):
        return total + reading
    pace = world.time if world.chance(0.5) else np.maximum.accumulate(total)
    jitter = world.chance(0.5) * world.log_uniform(0.005, 0.3)
    lives = period * np.exp(jitter * world.rng.normal(size=int(pace[-1] / period) + 2))
    resets = np.searchsorted(pace, np.cumsum(lives))
    failures = world.chance(0.4) * world.log_uniform(0.02, 0.3)
    resets = resets[(resets < world.rows) & (world.rng.random(len(resets)) > failures)]
    emptied = np.zeros(world.rows, int)
    emptied[resets] = resets
    return total - total[np.maximum.accumulate(emptied)] + reading


def scheduled(world: World) -> np.ndarray:
    """A background, and a job that runs at fixed times."""
    period = round(world.log_uniform(5, 800))
    running = world.time % period < world.log_uniform(0.1, period / 2)
    runs = (world.time // period).astype(int)
    sizes = np.exp(world.log_uniform(0.01, 0.5) * world.normal()) * world.events(0.98)
    background = coloured(world) if world.chance(0.6) else shocks(world)
    return background + world.log_uniform(2, 60) * running * sizes[runs]


def rostered(world: World) -> np.ndarray:
    """Work by the clock: a day's shape or jobs, less at the weekend, perhaps on a trend."""
    if not DAY / 1_000 < world.step < DAY / 3:
        return scheduled(world) + world.rng.normal(0, 0.02) * world.time
    period = DAY / world.step
    days = turns(world, period)
    shape = wave(world, days, period)
    if world.chance(0.4):
        shape = world.uniform(0, 0.3) * shape + 3 * (days % 1 < world.log_uniform(0.02, 0.5))
    shape -= shape.min()
    if world.chance(0.65):
        resting = days % WEEK >= world.pick({5: 4, 6: 1})
        shape *= np.where(resting, world.uniform(0, 0.8), 1)
    shape *= swelling(world, 0.25 * world.chance(0.6), period * world.log_uniform(0.1, 3))
    noise = coloured(world) if world.chance(0.5) else shocks(world)
    trend = world.chance(0.5) * world.sign(0.8) * world.log_uniform(0.01, 1) * days
    return shape + world.log_uniform(0.01, 0.7) * noise + trend


def congested(world: World) -> np.ndarray:
    """Free flow that breaks down when demand is high, to a state that can get no worse."""
    demand = season(world) + world.log_uniform(0.4, 2) * red(world, world.log_uniform(4, 60))
    jam = expit(world.log_uniform(3, 15) * (standardised(demand) - world.uniform(0.6, 2.3)))
    depth = world.log_uniform(5, 30) * (1 + 0.2 * np.tanh(red(world, world.log_uniform(1, 30))))
    return jam * depth + red(world, world.log_uniform(0.3, 3), shocks(world))


def bursty(world: World) -> np.ndarray:
    """A server's load or a topic's mentions: a background, and brief bursts of like sizes."""
    background = np.exp(world.uniform(0.02, 0.9) * np.clip(latent(world), -5, 5))
    background *= np.exp(world.log_uniform(0.01, 0.7) * world.normal())
    starts = world.events(world.log_uniform(5e-4, 5e-2) * swelling(world, 1.2, 100))
    sizes = world.log_uniform(2, 500) * np.exp(world.uniform(0.05, 1.5) * world.normal())
    bursts = lfilter([1], [1, -world.chance(0.6) * world.uniform(0, 0.8)], starts * sizes)
    x = background + background.std() * bursts
    if world.chance(0.3):  # it saturates
        return np.tanh(x / (np.quantile(x, world.uniform(0.97, 1))))
    return x


def totalled(world: World) -> np.ndarray:
    """A meter that only rises: in bursts, by the clock, or in whole steps."""
    period = round(world.log_uniform(5, 500))
    if world.chance(0.35):
        return np.floor(world.time / period + world.chance(0.5) * 0.2 * coloured(world))
    if world.chance(0.5):
        return np.cumsum(world.time % period < world.log_uniform(0.5, period / 2), dtype=float)
    return np.cumsum(world.pick({showers: 1, dormant: 1})(world))


def switching(world: World) -> np.ndarray:
    """Holds one level for a while, then another: a setting, or a machine that is on or off."""
    spells = np.cumsum(world.events(world.log_uniform(0.003, 0.3) * swelling(world, 1, 50)))
    levels = spells % 2 if world.chance(0.5) else red(world, world.log_uniform(0.5, 30))[spells - 1]
    return levels + world.chance(0.6) * world.log_uniform(0.01, 0.3) * coloured(world)


def chaotic(world: World) -> np.ndarray:
    """One coordinate of the flow of Lorenz (1963) or of Rössler (1976)."""
    start = 1 + 0.1 * world.rng.normal(size=3)
    flow = _flow(
        world.chance(0.5), start, world.rows, world.log_uniform(0.02, 0.25), world.uniform(0, 1)
    )
    x = np.nan_to_num(np.clip(flow[world.rng.integers(3)], -1e3, 1e3))
    return x * x if world.chance(0.3) else x


# Those that a sensor adds noise to, and those that are counted or booked exactly.
MEASURED = {
    symmetric: 12,
    seasonal: 8,
    lognormal: 19,
    magnitude: 9,
    stormy: 9,
    runoff: 12,
    bounded: 6,
    spiky: 4,
    scarce: 5,
    congested: 2.5,
    chaotic: 1.5,
}
EXACT = {
    showers: 6,
    market: 5,
    counts: 4,
    bursty: 5,
    rostered: 4,
    filling: 3.5,
    scheduled: 2,
    totalled: 1.5,
    switching: 1.5,
    dormant: 1,
}


@njit(cache=True)
def _relax(forcing: np.ndarray, rising: float, falling: float) -> np.ndarray:
    stock = forcing.copy()
    for t in range(1, len(stock)):
        shortfall = forcing[t] - stock[t - 1]
        stock[t] = stock[t - 1] + (rising if shortfall > 0 else falling) * shortfall
    return stock


@njit(cache=True)
def _drain(rain: np.ndarray, rate: float, power: float) -> np.ndarray:
    store, flow = 1.0, np.empty(len(rain))
    for t in range(len(rain)):
        store += rain[t]
        flow[t] = min(rate * store**power, 0.8 * store)
        store -= flow[t]
    return flow


@njit(cache=True)
def _garch(noise: np.ndarray, reaction: float, persistence: float, leverage: float) -> np.ndarray:
    variance, returns = 1.0, np.empty(len(noise))
    for t in range(len(noise)):
        returns[t] = np.sqrt(variance) * noise[t]
        news = reaction * (1 + leverage * np.sign(returns[t])) * returns[t] ** 2
        variance = min(1 - reaction - persistence + news + persistence * variance, 1e3)
    return returns


@njit(cache=True)
def _flow(lorenz: bool, start: np.ndarray, rows: int, step: float, drive: float) -> np.ndarray:
    """Integrate by Euler's method, in substeps of at most 0.005."""
    x, y, z = start
    path, substeps = np.empty((3, rows)), int(step / 0.005) + 1
    dt = step / substeps * (1 if lorenz else 5)
    for t in range(rows):
        for _ in range(substeps):
            if lorenz:
                dx, dy, dz = 10 * (y - x), x * (24 + 20 * drive - z) - y, x * y - 8 / 3 * z
            else:
                dx, dy, dz = -y - z, x + 0.2 * y, 0.2 + z * (x - 4 - 4 * drive)
            x, y, z = x + dt * dx, y + dt * dy, z + dt * dz
        path[0, t], path[1, t], path[2, t] = x, y, z
    return path
