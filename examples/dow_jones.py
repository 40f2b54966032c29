"""Can a time-delay network forecast the Dow Jones index better than a random walk?

    python examples/dow_jones.py [FILE [FIGURE]]

FILE holds daily closes. At each origin the network is trained anew on the closes up to that day.
The random walk simply repeats the last close.
"""

import sys
from pathlib import Path

import numpy as np

import tailcast as tc

RECORD = Path(__file__).parents[2] / "shared/data/evt/dowjones.csv"
HORIZON = 10  # trading days


def main(
    file: str | Path = RECORD, figure: str | Path = "dow_jones.png", origins: int = 50
) -> None:
    log_close = 100 * np.log(tc.read(file).iloc[:, 0])  # so that errors are in percent
    scores = tc.extrapolation.compare(
        log_close, horizon=HORIZON, methods=["network"], origins=origins
    )
    print(f"Root mean squared error, in percent of the index, from {origins} origins:\n")
    print(scores.rmse.rename(columns={"persistence": "random walk"}).round(2))

    # Origins lie further apart than the horizon, so each is roughly a separate trial.
    squares = {name: (table**2).mean(axis=1) for name, table in scores.errors.items()}
    network, walk = squares["network"].to_numpy(), squares["persistence"].to_numpy()
    draws = np.random.default_rng(0).integers(0, len(walk), (2000, len(walk)))
    low, high = np.quantile(np.sqrt(network[draws].sum(1) / walk[draws].sum(1)), [0.05, 0.95])
    verdict = (
        "better than" if high < 1 else "worse than" if low > 1 else "not clearly different from"
    )
    print(
        f"\nThe network's error is {np.sqrt(network.sum() / walk.sum()):.2f} times the random "
        f"walk's (90% interval {low:.2f} to {high:.2f}): on this evidence, {verdict} it."
    )
    tc.plots.save(tc.plots.error_by_lead(scores), figure)
    print(f"Wrote {figure}")


if __name__ == "__main__":
    main(*sys.argv[1:3])
