"""Two balls crossed into four cells, under many labelings at once.

Around each centre, rows enter the left ball in order of distance. A Fenwick tree over their order
on the right then counts those in both balls, so one statistic takes O(N² log N) time. Each node of
the tree holds a count for each of `LANES` labelings, which the compiler adds as vectors.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..execution.jit import compiled
from ..inputs import Floats
from .rounding import reach
from .vectors import LANES, register

Indices = NDArray[np.intp]
Tallies = NDArray[np.int16]
# The rows of the first group, and all rows.
Count = tuple[float, float]

MAX_ROWS = 30_000
RECIPROCALS = (1 / np.arange(MAX_ROWS + 1).clip(min=1)).astype(np.float32)
# A sum of four squares in single precision falls short by less than this factor.
SHORTFALL = 1 - 2e-6


class Neighbours(NamedTuple):
    """For some centres: each row's distance, the rows from near to far, and the centre's norm."""

    distances: Floats
    order: Indices
    norms: Floats


@compiled(inline="always")
def chi_square(both: Count, left: Count, right: Count, everyone: Count) -> float:
    """Pearson's chi-square of the four cells that two balls make, against the groups.

    It is the left ball's own, plus that of the right ball's cut inside it and outside it. All
    terms are whole numbers until the one division.
    """
    n, size = everyone
    rows_in, rows_out = max(left[1], 1.0), max(size - left[1], 1.0)
    beyond = right[1] - both[1]
    own = left[0] * size - n * left[1]
    excess_in = both[0] * left[1] - left[0] * both[1]
    excess_out = (right[0] - both[0]) * (size - left[1]) - (n - left[0]) * beyond
    cut_in = max(both[1] * (left[1] - both[1]), 1.0)
    cut_out = max(beyond * (size - left[1] - beyond), 1.0)
    total = (
        size * own**2 * (cut_in * cut_out)
        + size**2 * rows_out * excess_in**2 * cut_out
        + size**2 * rows_in * excess_out**2 * cut_in
    )
    return total / (max(n * (size - n), 1.0) * rows_in * rows_out * (cut_in * cut_out))


@compiled(inline="always")
def _ball_sizes(side: Neighbours, c: int, sizes: Indices) -> None:
    """The number of rows in the ball that each row is the edge of."""
    distances, order, inside = side.distances[c], side.order[c], 0
    for edge in order:
        limit = reach(side.norms[c], distances[edge])
        while inside < len(order) and distances[order[inside]] <= limit:
            inside += 1
        sizes[edge] = inside


@compiled
def search_centres(
    left: Neighbours,
    right: Neighbours,
    centres: Indices,
    members: Tallies,
    room: Tallies,
    best: Floats,
    at: Indices,
) -> None:
    """Raise ``best`` to the largest chi-square about some centres.

    ``members`` is (batches, rows, LANES), 1 in the first group, and ``best`` is (batches, LANES).
    ``at`` receives the centre and edge of the very first labeling's best, and ``room`` is
    (2, rows + 1, LANES) zeros.
    """
    size = members.shape[1]
    sizes, places = np.empty((2, size), dtype=np.intp), np.empty(size, dtype=np.intp)
    tree, below = room[0], room[1]
    bars = np.zeros(best.shape, dtype=np.float32)
    for c, centre in enumerate(centres):
        _ball_sizes(left, c, sizes[0])
        _ball_sizes(right, c, sizes[1])
        for place in range(size):
            places[right.order[c, place]] = place + 1
        for batch in range(len(members)):
            own, running = members[batch], register(np.int16, LANES)
            running[:] = 0
            for place in range(size):
                row = right.order[c, place]
                for k in range(LANES):
                    running[k] += own[row, k]
                for k in range(LANES):
                    below[place + 1, k] = running[k]
            edge = _sweep(
                centre, left.order[c], sizes, places, own, below, tree, best[batch], bars[batch]
            )
            if batch == 0 and edge >= 0:
                at[0], at[1] = centre, edge


@compiled(fastmath={"contract"})
def _sweep(
    centre: int,
    order: Indices,
    sizes: Indices,
    places: Indices,
    members: Tallies,
    below: Tallies,
    tree: Tallies,
    best: Floats,
    bars: NDArray[np.float32],
) -> int:
    """Try each edge. Return the last that raised the first labeling's best, or -1."""
    size, entered, found = len(order), 0, -1
    tree[:] = 0
    tree_rows = np.zeros(size + 1, dtype=np.intp)
    in_left, in_both, entering = (
        register(np.int16, LANES),
        register(np.int16, LANES),
        register(np.int16, LANES),
    )
    in_left[:] = 0
    total = register(np.float32, LANES)
    for k in range(LANES):
        total[k] = below[size, k]
    for edge in order:
        while entered < sizes[0, edge]:
            row = order[entered]
            entered += 1
            for k in range(LANES):
                entering[k] = members[row, k]
                in_left[k] += entering[k]
            _enter(tree, tree_rows, places[row], entering)
        width = sizes[1, edge]
        shared = _count_up_to(tree, tree_rows, width, in_both)
        in_right = below[width]
        if shared < 2 or not _may_beat(
            in_both, in_left, in_right, total, shared, entered, width, size, bars
        ):
            continue
        before = best[0]
        for k in range(LANES):
            n = np.float64(total[k])
            value = chi_square(
                (np.float64(in_both[k]), float(shared)),
                (np.float64(in_left[k]), float(entered)),
                (np.float64(in_right[k]), float(width)),
                (n, float(size)),
            )
            # The centre as its own edge stands for its copies.
            allowed = (members[edge, k] != members[centre, k]) | (edge == centre)
            best[k] = max(best[k], value if allowed else 0.0)
            bars[k] = SHORTFALL * n * (n + best[k] * (size - n) / size) / size
        found = edge if best[0] > before else found
    return found


@compiled(inline="always")
def _enter(tree: Tallies, tree_rows: Indices, node: int, members: Tallies) -> None:
    while node < len(tree):
        tree_rows[np.uintp(node)] += 1
        for k in range(LANES):
            tree[np.uintp(node), k] += members[k]
        node += node & -node


@compiled(inline="always")
def _count_up_to(tree: Tallies, tree_rows: Indices, node: int, members: Tallies) -> int:
    rows = 0
    for k in range(LANES):
        members[k] = 0
    while node > 0:
        rows += tree_rows[node]
        for k in range(LANES):
            members[k] += tree[node, k]
        node &= node - 1
    return rows


@compiled(inline="always")
def _may_beat(
    both: Tallies,
    left: Tallies,
    right: Tallies,
    total: NDArray[np.float32],
    shared: int,
    in_left: int,
    in_right: int,
    size: int,
    bars: NDArray[np.float32],
) -> bool:
    """Whether the sum of members² / rows over the cells, which chi-square rises with, passes."""
    w1, w2 = RECIPROCALS[np.uintp(shared)], RECIPROCALS[np.uintp(in_left - shared)]
    w3 = RECIPROCALS[np.uintp(in_right - shared)]
    w4 = RECIPROCALS[np.uintp(size - in_left - in_right + shared)]
    hit = False
    for k in range(LANES):
        p1, pl = np.float32(both[k]), np.float32(left[k])
        p2, p3 = pl - p1, np.float32(right[k]) - p1
        p4 = total[k] - pl - p3
        hit |= p1 * p1 * w1 + p2 * p2 * w2 + p3 * p3 * w3 + p4 * p4 * w4 > bars[k]
    return hit
