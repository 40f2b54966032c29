"""``tc.fit``."""

from collections.abc import Sequence
from typing import Any

from tailcast.core.protocols import Method
from tailcast.methods import registry
from tailcast.model.fitted import Model
from tailcast.model.task import pose


def fit(
    data: Any,
    *,
    horizon: int | str,
    target: str | None = None,
    outcome: str = "max",
    relative: bool = False,
    lead: int | str = 0,
    step: int | float | str | None = None,
    covariates: Sequence[str] | str | None = None,
    known_ahead: Sequence[str] | str | None = None,
    method: str | Method = registry.DEFAULT,
    above: float | None = None,
    below: float | None = None,
    time: str | None = None,
    tz: str | None = None,
    missing: Any = None,
    seed: int = 0,
) -> Model:
    """Learn the distribution of an outcome over the window that follows each origin.

    Parameters
    ----------
    data
        A DataFrame, Series, 1-D array, or a Polars or Arrow table. Its index, or its one time
        column, holds times, integers or float seconds.
    horizon
        The window's length: a count of steps, or a duration such as ``"12h"``.
    target
        The column to forecast; optional if there is only one.
    outcome
        What is measured over the window: ``"max"``, ``"min"``, ``"end"`` (its last value),
        ``"sum"``, ``"rise"`` (its maximum minus the value at the origin) or ``"fall"`` (the value
        at the origin minus its minimum).
    relative
        Measure ``rise`` or ``fall`` as a fraction of the value at the origin.
    lead
        A delay before the window opens, as a count or a duration.
    step
        A coarser spacing to bin the rows to. By default, that of the target's observed values.
    covariates
        Other columns, known up to the origin, or ``"all"``. None are used unless named.
    known_ahead
        Columns whose values inside the window were known at the origin, such as a tide table.
    method
        A name from ``tailcast methods``, or an object from ``tc.methods`` to set its options.
    above, below
        The level, for the methods that learn one. The others ignore it.
    time, tz, missing
        The column of times, their zone, and codes for missing values, as in ``tc.read``.
    seed
        The same seed gives the same model.
    """
    return pose(**locals()).fit()
