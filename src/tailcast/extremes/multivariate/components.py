"""Principal components, to set beside the directions of extremes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.words import counted
from tailcast.extremes.multivariate.field import Cloud


@dataclass(frozen=True, eq=False, repr=False)
class Components:
    """Principal components, strongest first.

    ``patterns`` holds one unit vector a row, with its largest entry positive, and ``projections``
    one column a component. ``explained`` is each one's share of the variance. ``maps`` holds the
    anomaly of one standard deviation along each, in the data's units and form.
    """

    patterns: pd.DataFrame
    projections: pd.DataFrame
    explained: pd.Series
    maps: Any

    def __repr__(self) -> str:
        count = counted(len(self.explained), "principal component")
        return f"<{count}, with {self.explained.sum():.0%} of the variance>"


def pca(
    data: Any, *, components: int = 3, weights: Any = None, remove: Any = None, missing: Any = None
) -> Components:
    """Return the first principal components, or all if there are fewer.

    The other arguments are those of ``directions``.
    """
    cloud = Cloud.of(data, weights, remove, missing, checks.count("components", components))
    count = len(cloud.axes)
    index, shares = pd.RangeIndex(count, name="component"), cloud.shares[:count]
    return Components(
        cloud.patterns(np.eye(count), index),
        pd.DataFrame(cloud.rows, cloud.times, index),
        pd.Series(shares, index, name="explained"),
        cloud.maps(np.diag(cloud.scale * np.sqrt(shares / shares[0])), index),
    )
