"""Exact nearest neighbours, by a tree that is shaped for vector instructions."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Self, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from tailcast._support import checks
from tailcast._support.threads import spans, thread_map
from tailcast._support.types import Array
from tailcast.errors import TailcastError
from tailcast.signal.neighbour_loops import WIDTH, arrange, search

Norm: TypeAlias = Literal["max", "euclidean"]
NORMS: tuple[Norm, ...] = get_args(Norm)

NO_TIME = -(1 << 60)  # of a query that lies in nobody's Theiler window


class Neighbours(NamedTuple):
    """One row a query. Where there are too few neighbours, -1 and infinity fill the row."""

    times: Array
    distances: Array


@dataclass(frozen=True)
class NeighbourTree:
    """Points arranged for exact neighbour search. Build one with ``NeighbourTree.of``.

    Examples
    --------
    >>> tree = NeighbourTree.of([[0.0, 0.0], [1.0, 0.0], [5.0, 5.0]])
    >>> tree.nearest([[0.75, 0.0]], 2)
    Neighbours(times=array([[1, 0]], dtype=int32), distances=array([[0.25, 0.75]]))
    """

    leaves: Array  # (leaves, dimensions, 64); the last is padded with infinity
    times: Array  # (leaves, 64)
    leaf_boxes: Array  # (branches, 2, dimensions, 64): the least and the greatest coordinates
    branch_boxes: Array  # the same for the branches, also in blocks of 64

    @classmethod
    def of(cls, points: ArrayLike, times: ArrayLike | None = None) -> Self:
        """Arrange ``points``, one a row, leaving out the rows that hold NaN.

        ``times`` are the integers by which the points are known: by default, their row numbers.
        """
        table = _as_points("points", points)
        usable = np.flatnonzero(np.isfinite(table).all(axis=1))
        if not len(usable):
            raise TailcastError(f"None of the {len(table):,} points is free of missing values.")
        # Shuffled, so that the few chosen from many equal points are a fair sample of them.
        order = np.random.default_rng(0).permutation(usable).astype(np.int32)
        leaves = np.full((-(-len(order) // WIDTH), table.shape[1], WIDTH), np.inf)
        boxes = np.empty((len(leaves), 2, table.shape[1]))
        arrange(table, order, np.empty(len(order)), leaves, boxes)
        starts = np.arange(0, len(leaves), WIDTH)
        sides = np.minimum.reduceat(boxes[:, 0], starts), np.maximum.reduceat(boxes[:, 1], starts)
        known = order if times is None else _as_times(times, len(table))[order].astype(np.int32)
        labels = np.resize(known, (len(leaves), WIDTH))
        return cls(leaves, labels, _in_blocks(boxes), _in_blocks(np.stack(sides, axis=1)))

    def nearest(
        self,
        queries: ArrayLike,
        count: int = 1,
        *,
        norm: Norm = "euclidean",
        radius: float | None = None,
        times: ArrayLike | None = None,
        theiler: int = 0,
        ordered: bool = True,
    ) -> Neighbours:
        """Return the ``count`` nearest points to each query, using every core.

        Ties are broken arbitrarily, but alike in every call. A query with NaN has no neighbours.

        Parameters
        ----------
        norm
            ``"euclidean"``, or ``"max"``: the largest difference in any coordinate.
        radius
            Leave out the points that are farther than this.
        times, theiler
            Each query's own time. Points within ``theiler`` of it are left out, so that a state
            does not match itself or its own episode (Theiler 1986, Phys. Rev. A 34, 2427).
        ordered
            Put the nearest first. It is quicker not to.
        """
        table, count = _as_points("queries", queries), checks.count("count", count)
        if table.shape[1] != self.leaves.shape[1]:
            raise TailcastError(
                f"The queries have {table.shape[1]} coordinates and the points have "
                f"{self.leaves.shape[1]}. Give each query as a row like the points' rows."
            )
        if np.isinf(table).any():
            raise TailcastError("A query holds infinity, which is near nothing. Make it NaN.")
        squared = checks.one_of("norm", norm, NORMS) == "euclidean"
        limit = (
            np.inf if radius is None else checks.positive("radius", radius) ** (2 if squared else 1)
        )
        own = np.full(len(table), NO_TIME) if times is None else _as_times(times, len(table))
        rules = (squared, np.nextafter(limit, np.inf), checks.count("theiler", theiler, least=0))
        found = np.empty((len(table), count), np.int32)
        distances = np.empty((len(table), count))

        def answer(rows: slice) -> None:
            tree = (self.leaves, self.times, self.leaf_boxes, self.branch_boxes)
            search(*tree, table[rows], own[rows], *rules, found[rows], distances[rows])
            if squared:
                np.sqrt(distances[rows], out=distances[rows])
            if ordered and count > 1:
                order = np.argsort(distances[rows], axis=1)
                for result in (found, distances):
                    result[rows] = np.take_along_axis(result[rows], order, axis=1)

        thread_map(answer, spans(len(table), least=max(64, 1024 // count), most=1024))
        return Neighbours(found, distances)


def _as_points(name: str, points: ArrayLike) -> Array:
    try:
        table = np.require(points, float, ["C", "W", "E"])
    except (TypeError, ValueError) as error:
        raise TailcastError(f"The {name} must be a table of numbers: {error}.") from error
    if table.ndim != 2 or not table.shape[1]:
        raise TailcastError(
            f"The {name} have the shape {table.shape}. Give a table with one point in each row."
        )
    return table


def _as_times(times: ArrayLike, points: int) -> Array:
    given = np.asarray(times)
    if given.shape != (points,) or given.dtype.kind not in "iu":
        raise TailcastError(
            f"times holds {given.dtype} of shape {given.shape}. Give {points:,} integers."
        )
    return given.astype(np.int64)


def _in_blocks(boxes: Array) -> Array:
    padding = np.full((-len(boxes) % WIDTH, *boxes.shape[1:]), np.inf)
    blocks = np.concatenate([boxes, padding]).reshape(-1, WIDTH, *boxes.shape[1:])
    return np.ascontiguousarray(np.moveaxis(blocks, 1, -1))
