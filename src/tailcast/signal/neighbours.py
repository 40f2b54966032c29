"""Exact nearest neighbours: a k-d tree whose leaves are scanned with vector instructions."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Self, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from tailcast._support import checks
from tailcast._support.jit import fast_jit
from tailcast._support.threads import spans, thread_map
from tailcast._support.types import Array
from tailcast.errors import TailcastError

Norm: TypeAlias = Literal["max", "euclidean"]
NORMS: tuple[Norm, ...] = get_args(Norm)

NO_TIME = -(1 << 60)  # of a query that lies in nobody's Theiler window
_LEAF = 64  # points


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

    leaves: Array  # (leaves, dimensions, _LEAF); the last is padded with infinity
    times: Array  # (leaves, _LEAF)
    boxes: Array  # (nodes, 2, dimensions): the least and greatest coordinates, nodes in preorder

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
        count, dimensions = -(-len(order) // _LEAF), table.shape[1]
        leaves = np.full((count, dimensions, _LEAF), np.inf)
        boxes = np.empty((2 * count - 1, 2, dimensions))
        _build(table, order, np.empty(len(order)), leaves, boxes)
        known = order if times is None else _as_times(times, len(table))[order].astype(np.int32)
        return cls(leaves, np.resize(known, (count, _LEAF)), boxes)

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
        squared = checks.one_of("norm", norm, NORMS) == "euclidean"
        limit = np.inf if radius is None else checks.positive("radius", radius) ** (1 + squared)
        own = np.full(len(table), NO_TIME) if times is None else _as_times(times, len(table))
        rules = (squared, np.nextafter(limit, np.inf), checks.count("theiler", theiler, least=0))
        found = np.empty((len(table), count), np.int32)
        distances = np.empty((len(table), count))

        def search(rows: slice) -> None:
            tree = (self.leaves, self.times, self.boxes)
            _search(*tree, table[rows], own[rows], *rules, found[rows], distances[rows])
            if squared:
                np.sqrt(distances[rows], out=distances[rows])
            if ordered and count > 1:
                order = np.argsort(distances[rows], axis=1)
                for result in (found, distances):
                    result[rows] = np.take_along_axis(result[rows], order, axis=1)

        thread_map(search, spans(len(table), least=64, most=1024))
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


@fast_jit
def _build(points: Array, order: Array, keys: Array, leaves: Array, boxes: Array) -> None:
    """Halve each run of leaves across its widest side; then box the nodes from the leaves up."""
    dimensions = points.shape[1]
    runs = np.empty((len(boxes), 2), np.int64)
    runs[0, 0], runs[0, 1] = 0, len(leaves)
    for node in range(len(boxes)):
        first, last = runs[node, 0], runs[node, 1]
        start, stop = first * _LEAF, min(last * _LEAF, len(order))
        for j in range(dimensions):
            boxes[node, 0, j], boxes[node, 1, j] = np.inf, -np.inf
        for i in range(start, stop, last - first):  # a leaf whole; of more, a sample
            for j in range(dimensions):
                boxes[node, 0, j] = min(boxes[node, 0, j], points[order[i], j])
                boxes[node, 1, j] = max(boxes[node, 1, j], points[order[i], j])
                if last - first == 1:
                    leaves[first, j, i - start] = points[order[i], j]
        if last - first > 1:
            side, widest = 0, -1.0
            for j in range(dimensions):
                if boxes[node, 1, j] - boxes[node, 0, j] > widest:
                    side, widest = j, boxes[node, 1, j] - boxes[node, 0, j]
            for i in range(start, stop):
                keys[i] = points[order[i], side]
            middle = (first + last) // 2
            _select(keys, order, start, stop, middle * _LEAF)
            right = node + 2 * (middle - first)
            runs[node + 1, 0], runs[node + 1, 1] = first, middle
            runs[right, 0], runs[right, 1] = middle, last
    for node in range(len(boxes) - 1, -1, -1):
        size = runs[node, 1] - runs[node, 0]
        if size > 1:
            right = node + 2 * (size // 2)
            for j in range(dimensions):
                boxes[node, 0, j] = min(boxes[node + 1, 0, j], boxes[right, 0, j])
                boxes[node, 1, j] = max(boxes[node + 1, 1, j], boxes[right, 1, j])


@fast_jit
def _search(
    leaves: Array,
    times: Array,
    boxes: Array,
    queries: Array,
    own: Array,
    squared: bool,
    limit: float,
    theiler: int,
    found: Array,
    distances: Array,
) -> None:
    """Walk the tree, nearer child first. Candidates pile up and are thinned now and then."""
    count, dimensions = found.shape[1], queries.shape[1]
    full = count + count // 2
    keys, held = np.empty(full + _LEAF + 1), np.empty(full + _LEAF + 1, np.int32)
    stack, gaps, apart = np.empty((64, 3), np.int64), np.empty(64), np.empty(_LEAF)
    for q in range(len(queries)):
        stack[0, 0], stack[0, 1], stack[0, 2], gaps[0] = 0, 0, len(leaves), 0.0
        depth, size, bound, due, time = 1, np.int64(0), limit, count, own[q]
        for j in range(dimensions):
            if not abs(queries[q, j]) < np.inf:
                depth = 0
        while depth:
            depth -= 1
            if gaps[depth] >= bound:
                continue
            node, first, last = stack[depth, 0], stack[depth, 1], stack[depth, 2]
            if last - first > 1:
                middle = (first + last) // 2
                left, right = node + 1, node + 2 * (middle - first)
                to_left = to_right = 0.0
                for j in range(dimensions):
                    x = queries[q, j]
                    a = max(max(boxes[left, 0, j] - x, x - boxes[left, 1, j]), 0.0)
                    b = max(max(boxes[right, 0, j] - x, x - boxes[right, 1, j]), 0.0)
                    to_left = to_left + a * a if squared else max(to_left, a)
                    to_right = to_right + b * b if squared else max(to_right, b)
                at = depth + (to_left <= to_right)
                stack[at, 0], stack[at, 1], stack[at, 2], gaps[at] = left, first, middle, to_left
                at = depth + (to_left > to_right)
                stack[at, 0], stack[at, 1], stack[at, 2], gaps[at] = right, middle, last, to_right
                depth += 2
                continue
            for i in range(_LEAF):
                apart[i] = 0.0
            for j in range(dimensions):
                x = queries[q, j]
                if squared:
                    for i in range(_LEAF):
                        apart[i] += (leaves[first, j, i] - x) ** 2
                else:
                    for i in range(_LEAF):
                        step = abs(leaves[first, j, i] - x)
                        apart[i] = step if step > apart[i] else apart[i]
            near = np.uint64(0)  # one bit a point
            for i in range(_LEAF):
                near |= np.uint64(apart[i] < bound) << np.uint64(i)
            while near:
                lowest = near & (~near + np.uint64(1))
                near ^= lowest
                i = _BIT_AT[(lowest * _DE_BRUIJN) >> np.uint64(58)]
                keys[size], held[size] = apart[i], times[first, i]
                size += abs(times[first, i] - time) > theiler
            if size >= due:
                _select(keys, held, np.int64(0), size, count - 1)
                size, bound, due = count, keys[count - 1], max(full, count + 1)
        if size > count:
            _select(keys, held, np.int64(0), size, count - 1)
        for i in range(count):
            found[q, i], distances[q, i] = (held[i], keys[i]) if i < size else (-1, np.inf)


# Multiplying a power of two by this constant leaves a different top six bits for each power.
_DE_BRUIJN = np.uint64(0x03F79D71B4CB0A89)
_BIT_AT = np.argsort((_DE_BRUIJN << np.arange(64, dtype=np.uint64)) >> np.uint64(58))


@fast_jit
def _select(keys: Array, items: Array, start: int, stop: int, rank: int) -> None:
    """Quickselect: put at ``rank`` the key that sorting would, with none greater before it.

    Every item is swapped whether or not it must move, since a branch would be mispredicted.
    """
    ties, pivot = False, 0.0
    while stop - start > 1:
        a, b, c = keys[start], keys[(start + stop) // 2], keys[stop - 1]
        pivot = pivot if ties else max(min(a, b), min(max(a, b), c))
        edge = np.uint64(start)
        for i in range(np.uint64(start), np.uint64(stop)):
            key, item = keys[i], items[i]
            keys[i], items[i] = keys[edge], items[edge]
            keys[edge], items[edge] = key, item
            edge += np.uint64((key < pivot) | (ties & (key == pivot)))
        split = np.int64(edge)
        if rank >= split:
            start, ties = split, split == start  # the pivot is the least: next, take its equals
        elif ties:
            return
        else:
            stop = split
