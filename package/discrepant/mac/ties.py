"""Features sorted once and cut into blocks of tied values."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..execution.jit import compiled
from ..inputs import Floats, Labels
from .rounding import reach

Counts = NDArray[np.int32]
Indices = NDArray[np.intp]


class SortedFeatures(NamedTuple):
    """One row for each feature. Missing values sort last and belong to no block.

    Block ``k`` of feature ``f``, for ``k < n_blocks[f]``, has the value ``levels[f, k]`` and
    holds the rows ``order[f, cuts[f, k]:cuts[f, k + 1]]``.
    """

    order: Indices
    cuts: Counts
    levels: Floats
    n_blocks: Counts

    @property
    def n_observed(self) -> Counts:
        """How many values each feature has."""
        return self.cuts[np.arange(len(self.cuts)), self.n_blocks]


def sort_features(values: Floats) -> SortedFeatures:
    """Sort each row of a (features, rows) array.

    >>> found = sort_features(np.array([[0.3, np.nan, 0.1, 0.1 + 0.2]]))
    >>> found.n_blocks.tolist(), found.cuts[0, :3].tolist()
    ([2], [0, 1, 3])
    """
    # This copy turns NaN into infinity, since NaN takes NumPy off its vectorised sort.
    levels = np.fmin(values, np.inf, order="C")
    order = levels.argsort(axis=1)
    cuts = np.empty((len(levels), levels.shape[1] + 1), dtype=np.int32)
    n_blocks = np.empty(len(levels), dtype=np.int32)
    _cut_into_blocks(order, cuts, levels, n_blocks, np.empty(levels.shape[1]))
    return SortedFeatures(order, cuts, levels, n_blocks)


@compiled
def _cut_into_blocks(
    order: Indices, cuts: Counts, levels: Floats, n_blocks: Counts, ranked: Floats
) -> None:
    for feature in range(len(order)):
        size = order.shape[1]
        for i in range(size):
            ranked[i] = levels[feature, np.uintp(order[feature, i])]
        while size and ranked[size - 1] == np.inf:
            size -= 1
        blocks, previous = 0, -np.inf
        for i in range(size):
            # Written at every row and kept at a block's first, which spares a branch.
            cuts[feature, np.uintp(blocks)] = i
            levels[feature, np.uintp(blocks)] = ranked[i]
            blocks += ranked[i] - previous > reach(ranked[i], 0.0)
            previous = ranked[i]
        cuts[feature, blocks] = size
        n_blocks[feature] = blocks


@compiled
def count_below(order: Indices, cuts: Counts, labels: Labels, group: int, below: Counts) -> None:
    """Set ``below[k]`` to the number of one group's rows in the blocks before block ``k``."""
    size, total = cuts[-1], 0
    below[0] = 0
    for i in range(size):
        total += labels[np.uintp(order[i])] == group
        below[i + 1] = total
    if len(cuts) <= size:
        for k in range(len(cuts)):
            below[k] = below[np.uintp(cuts[k])]
