"""Balls as sets of bits, for blocks of features side by side.

Rows are packed by group into slabs of two words. A stripe is two slabs of each of a block's
features, so that every inner loop has a fixed length and runs across features, which the compiler
vectorises. Counts are packed too: the first group's in the upper half of a word, the second's in
the lower.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..execution.jit import compiled
from ..inputs import Floats, Labels
from .rounding import reach
from .vectors import LANES, append_sign, bit_count, register

Words = NDArray[np.uint32]

WORD = 32
WORD_OF_LANES = WORD * LANES
SLAB = 2 * WORD
STRIPE_WORDS = 4
HALF, LOWER_HALF = 16, 0xFFFF


class Layout(NamedTuple):
    """Where each row's bit lies, and how far each slab's count is shifted: (stripes, 2)."""

    places: NDArray[np.intp]
    shifts: Words


def lay_out(labels: Labels) -> Layout:
    """Give each group its own slabs. The first stripe has one slab of each."""
    first, second = (np.flatnonzero(labels == group) for group in (0, 1))
    n_first, n_second = -(-len(first) // SLAB), -(-len(second) // SLAB)
    slabs = np.r_[0, 2 : n_first + 1], np.r_[1, n_first + 1 : n_first + n_second]
    places = np.empty(len(labels), dtype=np.intp)
    for rows, own in zip((first, second), slabs, strict=True):
        slab, bit = np.divmod(np.arange(len(rows)), SLAB)
        places[rows] = own[slab] * SLAB + bit
    shifts = np.zeros((-(-(n_first + n_second) // 2), 2), dtype=np.uint32)
    shifts.flat[slabs[0]] = HALF
    return Layout(places, shifts)


@compiled(inline="always")
def shared_in_slab(left: Words, a: int, right: Words, b: int, slab: int) -> np.uint32:
    """How many rows of one of a stripe's slabs are in both the left's set a and the right's b."""
    low, high = 2 * slab * LANES, (2 * slab + 1) * LANES
    return np.uint32(
        bit_count(np.uint32(left[low + a] & right[low + b]))
        + bit_count(np.uint32(left[high + a] & right[high + b]))
    )


@compiled(inline="always")
def count_shared(left: Words, a: int, right: Words, shifts: Words, start: int, out: Words) -> None:
    """Packed counts of the rows in the left's set a and each right set, from stripe ``start``."""
    for b in range(LANES):
        out[b] = shared_in_stripe(left[start], a, right[start], b, shifts[start])
    for stripe in range(start + 1, len(shifts)):
        ours, theirs, own = (
            left[np.uintp(stripe)],
            right[np.uintp(stripe)],
            shifts[np.uintp(stripe)],
        )
        for b in range(LANES):
            out[b] += shared_in_stripe(ours, a, theirs, b, own)


@compiled(inline="always")
def shared_in_stripe(left: Words, a: int, right: Words, b: int, shifts: Words) -> np.uint32:
    early = np.uint32(shared_in_slab(left, a, right, b, 0) << (shifts[0] & HALF))
    return np.uint32(early + np.uint32(shared_in_slab(left, a, right, b, 1) << (shifts[1] & HALF)))


@compiled
def draw_balls(
    values: Floats, centre: int, edges: NDArray[np.intp], shifts: Words, balls: Words, sizes: Words
) -> None:
    """One block's ball for each edge, and its packed size. NaN is in no ball and has none.

    ``values`` is (places, LANES), ``balls`` (edges, stripes, 4 * LANES), ``sizes`` (edges, LANES).
    """
    middle = values[centre]
    radii, distances = np.empty((len(edges), LANES)), register(np.float64, WORD_OF_LANES)
    for k, edge in enumerate(edges):
        for b in range(LANES):
            radius = reach(middle[b], abs(values[edge, b] - middle[b]))
            radii[k, b], sizes[k, b] = radius if radius >= 0 else -1.0, 0
    inside = register(np.uint32, LANES)
    for word in range(STRIPE_WORDS * len(shifts)):
        for bit in range(WORD):
            row = values[word * WORD + bit]
            for b in range(LANES):
                distance = abs(row[b] - middle[b])
                distances[bit * LANES + b] = distance if distance >= 0 else np.inf
        stripe, within = word // STRIPE_WORDS, word % STRIPE_WORDS
        shift = shifts[stripe, within // 2] & HALF
        for k in range(len(edges)):
            own, ball, size = radii[k], balls[k, stripe], sizes[k]
            for b in range(LANES):
                inside[b] = _within(own[b], distances, b)
            for b in range(LANES):
                ball[within * LANES + b] = inside[b]
            for b in range(LANES):
                size[b] += np.uint32(bit_count(inside[b]) << shift)


@compiled(inline="always")
def _within(radius: float, distances: Floats, b: int) -> np.uint32:
    """A word of the rows within a radius. Its four bytes do not wait for each other."""
    first = second = third = fourth = np.uint64(0)
    for bit in range(7, -1, -1):
        first = append_sign(first, radius - distances[bit * LANES + b])
        second = append_sign(second, radius - distances[(8 + bit) * LANES + b])
        third = append_sign(third, radius - distances[(16 + bit) * LANES + b])
        fourth = append_sign(fourth, radius - distances[(24 + bit) * LANES + b])
    return np.uint32(~(first | second << 8 | third << 16 | fourth << 24))


def observed_rows(values: Floats) -> Words:
    """The rows without gaps of (blocks, places, LANES) values, as (blocks, stripes, 4 * LANES)."""
    present = ~np.isnan(values).reshape(len(values), -1, WORD, LANES)
    bits = present.astype(np.uint32) << np.arange(WORD, dtype=np.uint32)[:, None]
    return bits.sum(axis=2, dtype=np.uint32).reshape(len(values), -1, STRIPE_WORDS * LANES)
