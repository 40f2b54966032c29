"""Simulate, train, and write the weights into the package."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from pretraining.tasks import examples
from tailcast._support.files import whole_file
from tailcast.methods.pretrained import features

WEIGHTS = Path(features.__file__).with_name("weights.npz")
_BATCH = 100_000  # examples from one seed, so that the count of cores changes nothing


def simulated(count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return at least so many examples, made on every core."""
    seeds = np.random.SeedSequence(seed).spawn(-(-count // _BATCH))
    inputs = np.empty((len(seeds), _BATCH, features.WIDTH), np.float16)
    intervals = np.empty((len(seeds), _BATCH, 2), np.float32)
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        for k, batch in enumerate(pool.map(examples, [_BATCH] * len(seeds), seeds)):
            inputs[k], intervals[k] = batch
    return inputs.reshape(-1, features.WIDTH), intervals.reshape(-1, 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=int, default=7_200_000)
    parser.add_argument("--epochs", type=float, default=8)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    arguments = parser.parse_args()
    inputs, intervals = simulated(arguments.examples, arguments.seed)

    from pretraining.training import train  # after the workers have forked

    network = train(inputs, intervals, arguments.epochs, arguments.seed)
    with whole_file(arguments.output) as file:
        np.savez(file, **network.weights()._asdict())


if __name__ == "__main__":
    main()
