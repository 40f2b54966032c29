"""The best constant mixture, from which every network starts."""

from itertools import cycle

import numpy as np

from tailcast._support.types import Array
from tailcast.methods.mixture import network
from tailcast.methods.mixture.network import COMPONENTS, LOCATIONS, LOWER, SCALES, SIDE, WIDTH
from tailcast.methods.mixture.robust import thinned


def best_constant(targets: Array) -> Array:
    """Return the outputs of the one mixture that fits all the targets best, found by Adam."""
    best, mean, square = np.zeros((3, network.OUTPUTS), np.float32)
    pieces = min(-(-len(targets) // 2_000), 20)
    batches = [np.ascontiguousarray(thinned(targets[k::pieces], 2_000).T) for k in range(pieces)]
    lower, width = batches[0][[LOWER, WIDTH]]
    nearest = np.clip(0, lower, lower + width)
    best[LOCATIONS:SCALES] = 0.6 * np.quantile(nearest, np.linspace(1 / 6, 5 / 6, 3))
    best[SCALES:SIDE] = np.linspace(-1.2, -0.5, COMPONENTS)
    for rate, batch in zip(np.geomspace(0.12, 0.006, 80, dtype=np.float32), cycle(batches)):
        outputs, scratch = np.zeros((2, network.OUTPUTS, batch.shape[1]), np.float32)
        positive = np.exp(best)
        outputs[:COMPONENTS] = positive[:COMPONENTS, None] / positive[:COMPONENTS].sum()
        outputs[LOCATIONS:SCALES] = best[LOCATIONS:SCALES, None]
        outputs[SCALES:SIDE] = positive[SCALES:SIDE, None]
        network.differentiate(outputs, batch, scratch)
        slope = outputs.mean(axis=1)
        mean, square = 0.7 * mean + 0.3 * slope, 0.9 * square + 0.1 * slope * slope
        best[:SIDE] -= (rate * mean / (np.sqrt(square) + 1e-3))[:SIDE]
    return best
