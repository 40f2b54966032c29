"""Regression trees, held as plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tailcast._support.jit import jit
from tailcast._support.threads import spans, thread_map
from tailcast._support.types import Array

_ROWS_AT_ONCE = 32  # walk a tree side by side, so that none waits for memory alone


@dataclass(frozen=True)
class Trees:
    """Many trees' nodes. A row goes to the child ``lefts + (input > threshold)``, in float32.

    A leaf is its own left child, under an infinite threshold.
    """

    roots: Array
    features: Array
    thresholds: Array
    lefts: Array  # counted from the tree's root
    values: Array

    @classmethod
    def join(cls, trees: Sequence[Self]) -> Self:
        """Return single trees as one set."""
        roots = np.cumsum([0, *(len(tree.values) for tree in trees)])[:-1]
        kinds = {"features": "i4", "thresholds": "f4", "lefts": "i4", "values": "f4"}
        nodes = (
            np.concatenate([np.empty(0, kind), *(getattr(tree, name) for tree in trees)])
            for name, kind in kinds.items()
        )
        return cls(roots, *nodes)

    def each(self, inputs: Array) -> Array:
        """Return every tree's value for every row."""
        return self._summed(inputs, len(self.roots))

    def total(self, inputs: Array) -> Array:
        """Return the sum of the trees' values for every row."""
        return self._summed(inputs, 1)[:, 0]

    def leaves(self, inputs: Array) -> Array:
        """Return the node at which each row ends, in a single tree."""
        numbered = replace(self, values=np.arange(len(self.values), dtype=np.float32))
        return numbered.total(inputs).astype(np.int64)

    def _summed(self, inputs: Array, columns: int) -> Array:
        sums = np.zeros((len(inputs), columns), np.float32)
        nodes = (self.roots, self.features, self.thresholds, self.lefts, self.values)
        pieces = spans(len(inputs), least=1_000, most=4_096)
        thread_map(lambda rows: _walk(*nodes, inputs[rows], sums[rows]), pieces)
        return sums


@jit
def _walk(
    roots: Array,
    features: Array,
    thresholds: Array,
    lefts: Array,
    values: Array,
    inputs: Array,
    sums: Array,
) -> None:
    at = np.empty(_ROWS_AT_ONCE, np.uint32)
    for tree in range(len(roots)):
        root = np.uint32(roots[tree])
        column = tree % sums.shape[1]
        for first in range(0, len(inputs), _ROWS_AT_ONCE):
            count = min(_ROWS_AT_ONCE, len(inputs) - first)
            moved = True
            for i in range(count):
                at[i] = root
            while moved:
                moved = False
                for i in range(count):
                    node = at[i]
                    value = inputs[np.uint64(first + i), np.uint32(features[node])]
                    at[i] = root + np.uint32(lefts[node]) + np.uint32(value > thresholds[node])
                    moved |= at[i] != node
            for i in range(count):
                sums[first + i, column] += values[at[i]]
