"""The walk whose rises decide MAC₁, and its largest rise over bands of lengths.

The walk counts one group's rows above their expected number, along a feature's sort order. It ends
where it began, so it is drawn round a circle: an arc and its complement have the same chi-square,
and arcs of up to half the circle cover every interval. Heights are scaled to 16 bits, so that one
vector instruction takes many at once. They only rule intervals out; values come from exact counts.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..execution.jit import compiled, inner
from ..inputs import Floats
from .ties import Counts, Indices
from .vectors import LANES, aligned, as_bits, load, lowest_bit, register

Heights = NDArray[np.int16]

WALK_RANGE = 32000
# The difference of two stored heights is within this of the truth.
WALK_ERROR = 2
BANDS_PER_OCTAVE = 8


class Walk(NamedTuple):
    """Room for one feature's walk at a time.

    ``highs[k, i]`` and ``lows[k, i]`` are its extremes over the 2ᵏ places from ``i`` on, and
    ``block_at[i]`` is the block that starts there, or -1. Band ``b`` holds the 2^``scales[b]``
    lengths from ``lengths[b]`` on. No arc of it that is still untried rises or falls by more than
    ``peaks[b]``, and ``weights[b]`` times a squared rise bounds an arc's chi-square. ``queue``
    ranks the bands by those bounds.
    """

    highs: Heights
    lows: Heights
    block_at: Indices
    starts: Indices
    lengths: Indices
    scales: Indices
    peaks: Floats
    weights: Floats
    queue: Indices

    @classmethod
    def for_rows(cls, rows: int) -> "Walk":
        """Room for features of up to so many rows."""
        lengths, scales = _bands(rows)
        shape = (2, int(scales[-1]) + 1, (2 * rows // LANES + 5) * LANES)
        highs, lows = aligned(shape, np.int16)
        block_at, starts, queue = np.empty((3, rows + 1), dtype=np.intp)
        peaks, weights = np.empty((2, len(scales)))
        return cls(highs, lows, block_at, starts, lengths, scales, peaks, weights, queue)


@lru_cache
def _bands(rows: int) -> tuple[Indices, Indices]:
    scales, lengths = [], [1]
    while lengths[-1] <= rows // 2:
        scales.append(max(lengths[-1] // BANDS_PER_OCTAVE, 1).bit_length() - 1)
        lengths.append(lengths[-1] + 2 ** scales[-1])
    return np.array(lengths), np.array(scales)


@compiled(inline="always")
def _whole_lanes(count: int) -> int:
    """Passes run over so many starts, which leaves vector loops no remainder."""
    return (count + LANES - 1) // LANES * LANES


@inner(forceinline=True)
def survey(cuts: Counts, below: Counts, walk: Walk) -> int:
    """Draw the walk and find each band's peak. Returns the number of bands."""
    size, members = np.intp(cuts[-1]), np.intp(below[-1])
    highs, lows, _, _, lengths, scales, peaks, weights, _ = walk
    unit = WALK_RANGE * size / (members * (size - members))
    _draw(cuts, below, unit, highs[0], walk.block_at)
    starts = _whole_lanes(size)
    extent = _whole_lanes(starts + size // 2 + size // BANDS_PER_OCTAVE // 2 + 1)
    for i in range(extent - size):
        highs[0, size + i] = highs[0, i]
    for i in range(extent):
        lows[0, i] = highs[0, i]
    band = 0
    while lengths[band] <= size // 2:
        scale, length = scales[band], lengths[band]
        if scale > scales[max(band - 1, 0)]:
            half = np.uintp(1 << (scale - 1))
            for i in range(extent):
                highs[scale, i] = max(highs[scale - 1, i], highs[scale - 1, np.uintp(i) + half])
            for i in range(extent):
                lows[scale, i] = min(lows[scale - 1, i], lows[scale - 1, np.uintp(i) + half])
        peak = np.int16(0)
        for i in range(starts):
            peak = max(peak, largest_move(highs, lows, scale, i, length))
        peaks[band] = peak + WALK_ERROR
        weights[band] = size / (unit * WALK_RANGE) * size / (length * (size - length))
        band += 1
    return band


@compiled(inline="always")
def steep_starts(walk: Walk, size: int, band: int, least: int) -> int:
    """List in ``walk.starts`` the cuts from which an arc of the band moves by at least so much."""
    highs, lows, scale, length = walk.highs, walk.lows, walk.scales[band], walk.lengths[band]
    count, is_steep = 0, register(np.uint8, LANES)
    for first in range(0, size, LANES):
        for i in range(LANES):
            is_steep[i] = largest_move(highs, lows, scale, first + i, length) >= np.int16(least)
        mask = as_bits(load(is_steep, 0, LANES) > 0)
        while mask:
            start = first + lowest_bit(mask)
            walk.starts[np.uintp(count)] = start
            count += start < size and walk.block_at[np.uintp(start)] >= 0
            mask &= mask - np.uint64(1)
    return count


@compiled(inline="always")
def largest_move(highs: Heights, lows: Heights, scale: int, start: int, length: int) -> np.int16:
    """The largest rise or fall from one start over the 2^``scale`` lengths from ``length`` on."""
    row, end, height = np.uintp(scale), np.uintp(start + length), highs[0, np.uintp(start)]
    return max(np.int16(highs[row, end] - height), np.int16(height - lows[row, end]))


@compiled(inline="always")
def _draw(cuts: Counts, below: Counts, unit: float, heights: Heights, block_at: Indices) -> None:
    """The walk's height before each row. Across a block of ties it runs straight."""
    size = cuts[-1]
    drift = unit * below[-1] / size
    if len(cuts) > size:
        for i in range(size):
            heights[i] = np.int32(unit * below[i] - drift * cuts[i])
        for i in range(size):
            block_at[i] = i
        return
    for k in range(len(cuts) - 1):
        height, rows = unit * below[k] - drift * cuts[k], cuts[k + 1] - cuts[k]
        heights[cuts[k]], block_at[cuts[k]] = np.int32(height), k
        if rows > 1:
            slope = unit * (below[k + 1] - below[k]) / rows - drift
            for i in range(1, rows):
                place = np.uintp(cuts[k] + i)
                heights[place], block_at[place] = np.int32(height + slope * i), -1
