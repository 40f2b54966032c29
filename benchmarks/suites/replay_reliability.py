"""How often each range of chances came true in the replay, at origins still under the level."""

from collections.abc import Iterator
from itertools import chain

import pandas as pd

from benchmarks.suites.replay import replays

EDGES = [0, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5, 0.8, 1]


def rows() -> Iterator[dict[str, str]]:
    table = pd.concat(chain(*replays().values())).query("now <= level")
    for edges, own in table.groupby(pd.cut(table.said, EDGES, include_lowest=True), observed=True):
        yield {
            "Chances up to": f"{100 * edges.right:g}%",
            "Said": f"{100 * own.said.mean():.3g}%",
            "Came": f"{100 * own.came.mean():.3g}%",
            "Origins": f"{len(own):,}",
        }
