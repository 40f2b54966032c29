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
    cloud = Cloud.of(data, weights, remove, missing)
    count = min(checks.count("components", components), len(cloud.axes))
    index, axes = pd.RangeIndex(count, name="component"), np.eye(count, len(cloud.axes))
    variances = cloud.rows.var(axis=0)
    return Components(
        cloud.patterns(axes, index),
        pd.DataFrame(cloud.rows[:, :count], cloud.times, index),
        pd.Series(variances[:count] / variances.sum(), index, name="explained"),
        cloud.maps(axes * np.sqrt(variances), index),
    )
