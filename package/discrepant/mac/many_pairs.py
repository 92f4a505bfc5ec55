"""MAC₂ of many pairs of features at once.

For one centre and edge each feature has one ball, which serves all of its pairs, and the rows in
two balls are an AND and a bit count. So balls are drawn for a few edges and for blocks of features,
and then each block meets each other block.
"""

import numpy as np
from numpy.typing import NDArray

from ..execution.jit import compiled
from ..inputs import Floats, Labels
from .bitsets import (
    SLAB,
    STRIPE_WORDS,
    Words,
    draw_balls,
    lay_out,
    observed_rows,
)
from .meetings import N_TERMS, Blocks, Singles, bar_of, describe, meet, meet_with_gaps
from .vectors import LANES, aligned

Indices = NDArray[np.intp]

EDGES_AT_ONCE = 32


def pair_maxima(
    left: Floats, right: Floats | None, labels: Labels, centres: range, floors: Floats | float = 0.0
) -> Floats:
    """The largest chi-square, over some centres, of each left feature with each right one.

    Both are (features, rows), and a pair is counted on the rows that both have. With no
    ``right``, the left features are paired among themselves, above the diagonal only. A pair
    that does not pass its floor gets the floor; high floors save time.

    >>> xor = np.array([[0.0, 0, 1, 1, 0, 0, 1, 1], [0, 0, 1, 1, 1, 1, 0, 0]])
    >>> float(pair_maxima(xor, None, np.repeat([0, 1], 4), range(8))[0, 1])
    8.0
    """
    sides = [left] if right is None else [left, right]
    places, shifts = lay_out(labels)
    blocks = _blocks(sides, places, shifts)
    n_left, spare = -(-len(left) // LANES), -len(left) % LANES
    first_right = 0 if right is None else n_left
    meetings = np.array(
        [
            (i, j, 0 if i else spare)
            for i in range(n_left)
            for j in range(max(i, first_right), len(blocks.values))
        ]
    )
    padded = np.full((n_left, LANES, len(blocks.values) - first_right, LANES), np.inf)
    found = padded.reshape(n_left * LANES, -1)[spare:, -len(sides[-1]) :]
    found[:] = floors
    squares = np.s_[meetings[:, 0], :, meetings[:, 1] - first_right]
    best = aligned((len(meetings), LANES, LANES), np.float64)
    best[:] = padded[squares]
    bars = aligned(best.shape, np.float32)
    bars[:] = bar_of.py_func(best, np.count_nonzero(labels == 0), np.count_nonzero(labels))
    groups = places[labels == 0], places[labels == 1]
    _scan(blocks, meetings, places[centres], labels[centres] == 0, *groups, best, bars)
    padded[squares] = best
    return found


def _blocks(sides: list[Floats], places: Indices, shifts: Words) -> Blocks:
    """Fill up each side's first block, where a triangle of pairs wastes least, with repeats."""
    features = np.concatenate([np.pad(s, ((-len(s) % LANES, 0), (0, 0)), "edge") for s in sides])
    by_block = features.reshape(-1, LANES, len(places))
    count = len(by_block)
    values = aligned((count, 2 * SLAB * len(shifts), LANES), np.float64)
    values[:] = np.nan
    values[:, places] = by_block.transpose(0, 2, 1)
    return Blocks(
        values,
        shifts,
        observed_rows(values),
        np.isnan(by_block).any(axis=(1, 2)),
        aligned((count, EDGES_AT_ONCE, len(shifts), STRIPE_WORDS * LANES), np.uint32),
        aligned((count, EDGES_AT_ONCE, LANES), np.uint32),
        aligned((count, EDGES_AT_ONCE, N_TERMS), np.float32),
    )


@compiled
def _scan(
    blocks: Blocks,
    meetings: Indices,
    centres: Indices,
    in_first: NDArray[np.bool_],
    first: Indices,
    second: Indices,
    best: Floats,
    bars: Singles,
) -> None:
    """A meeting is a left block, a right block, and the first left feature that is no filler."""
    n, m = len(first), len(second)
    for c, centre in enumerate(centres):
        # The centre as its own edge stands for its copies.
        others = np.append(second if in_first[c] else first, centre)
        step = -(-len(others) // -(-len(others) // EDGES_AT_ONCE))
        for start in range(0, len(others), step):
            edges = others[start : start + step]
            for i in range(len(blocks.values)):
                sizes = blocks.sizes[i]
                draw_balls(blocks.values[i], centre, edges, blocks.shifts, blocks.balls[i], sizes)
                for k in range(len(edges)):
                    describe(sizes[k], n, n + m, blocks.terms[i, k])
            for k in range(len(meetings)):
                i, j, skipped = meetings[k, 0], meetings[k, 1], meetings[k, 2]
                if blocks.has_gaps[i] or blocks.has_gaps[j]:
                    meet_with_gaps(blocks, i, j, skipped, len(edges), best[k])
                else:
                    meet(blocks, i, j, skipped, len(edges), n, m, best[k], bars[k])
