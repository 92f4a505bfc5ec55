"""The search for the ball that gives MAC₁.

A ball on one feature is an interval of its sort order, and its chi-square depends on the rise,
over that interval, of the walk that counts a group's rows above their expected number. One
vectorised pass finds the largest rise at a given length. The walk moves by less than one a row,
so a low rise rules out the next lengths too. Only an interval that would beat the best so far is
checked for being a ball.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ..execution.jit import compiled
from ..inputs import Floats
from .rounding import reach
from .ties import Counts, Indices

Walk = NDArray[np.int16]
# The chi-square, the ball's first block, and the block after its last.
Best = tuple[float, int, int]

WALK_RANGE = 32000
# Two heights of the walk, each cut to a whole number, differ by less than this from the truth.
WALK_ERROR = 2
FEW_BLOCKS = 24
STARTS_AT_ONCE = 64


@compiled
def best_ball(levels: Floats, cuts: Counts, below: Counts, walk: Walk, block_at: Indices) -> Best:
    """MAC₁ of one feature and its ball. ``walk`` and ``block_at`` are scratch space."""
    size, members = cuts[-1], below[-1]
    if members == 0 or members == size:
        return 0.0, 0, len(levels)
    if len(levels) <= FEW_BLOCKS:
        return _try_every_interval(levels, cuts, below)
    unit = WALK_RANGE * size / (members * (size - members))
    _draw_walk(cuts, below, unit, walk, block_at)
    walk = walk[: size + 1]
    # A rise r over l rows has the chi-square r² / (variance * l * (size - l)).
    variance = unit**2 * members * (size - members) / size**3
    stride = size / (unit * max(members, size - members))
    length, rise = _promising_length(walk)
    best = (0.0, 0, len(levels))
    best = _try_length(levels, cuts, below, walk, block_at, length, int(0.85 * rise), best)
    length = 1
    while length < size:
        needed = math.sqrt(best[0] * variance * length * (size - length)) - WALK_ERROR
        rise = _largest_rise(walk[: size + 1 - length], walk[length:])
        if rise >= needed:
            best = _try_length(levels, cuts, below, walk, block_at, length, int(needed), best)
            length += 1
            continue
        # What is needed is concave in the length, so a jump is safe if both its ends are.
        last = min(length + int((needed - rise) * stride), size - 1)
        if 2 * last > size:
            there = math.sqrt(best[0] * variance * last * (size - last)) - WALK_ERROR
            last = min(last, length + int(max(there - rise, 0.0) * stride))
        length = last + 1
    return best


@compiled
def _try_every_interval(levels: Floats, cuts: Counts, below: Counts) -> Best:
    best = (0.0, 0, len(levels))
    for start in range(len(levels)):
        for stop in range(start + 1, len(levels) + (start > 0)):
            value = _chi_square(cuts, below, start, stop)
            if value > best[0] and centre_and_edge(levels, cuts, below, start, stop)[0] >= 0:
                best = (value, start, stop)
    return best


@compiled(inline="always")
def _chi_square(cuts: Counts, below: Counts, start: int, stop: int) -> float:
    size, members = float(cuts[-1]), float(below[-1])
    inside = float(cuts[stop] - cuts[start])
    excess = (below[stop] - below[start]) * size - inside * members
    return excess * excess * size / (members * (size - members) * (inside * (size - inside)))


@compiled
def _draw_walk(cuts: Counts, below: Counts, unit: float, walk: Walk, block_at: Indices) -> None:
    """The walk's height after each row, straight across ties, and the block that starts there."""
    size = cuts[-1]
    drift = unit * below[-1] / size
    if len(cuts) > size:
        for i in range(size + 1):
            walk[i] = np.int32(unit * below[i] - drift * np.int32(i))
            block_at[i] = i
        return
    block_at[:size] = -1
    for k in range(len(cuts) - 1):
        height, rows = unit * below[k] - drift * cuts[k], cuts[k + 1] - cuts[k]
        walk[cuts[k]], block_at[cuts[k]] = np.int32(height), k
        if rows > 1:
            slope = unit * (below[k + 1] - below[k]) / rows - drift
            for i in range(1, rows):
                walk[cuts[k] + i] = np.int32(height + slope * i)
    walk[size], block_at[size] = 0, len(cuts) - 1


@compiled(inline="always")
def _largest_rise(starts: Walk, ends: Walk) -> int:
    largest = np.int16(0)
    for i in range(len(starts)):
        rise = np.int16(ends[i] - starts[i])
        largest = max(largest, max(rise, np.int16(-rise)))
    return np.int64(largest).item()


@compiled
def _promising_length(walk: Walk) -> tuple[int, int]:
    """The best of a few lengths, and its rise: a good first ball prunes the rest."""
    size = len(walk) - 1
    best, found, length = -1.0, (1, 0), 4
    while length < size:
        rise = _largest_rise(walk[: size + 1 - length], walk[length:])
        value = rise * rise / (length * (size - length))
        if value > best:
            best, found = value, (length, rise)
        length += 2 + min(length, size - length) // 3
    return found


@compiled
def _try_length(
    levels: Floats,
    cuts: Counts,
    below: Counts,
    walk: Walk,
    block_at: Indices,
    length: int,
    least_rise: int,
    best: Best,
) -> Best:
    """Improve on ``best`` among the intervals of so many rows that rise or fall far enough."""
    for first in range(0, len(walk) - length, STARTS_AT_ONCE):
        ends = walk[first + length : first + length + STARTS_AT_ONCE]
        starts = walk[first : first + len(ends)]
        if _largest_rise(starts, ends) < least_rise:
            continue
        for i in range(len(starts)):
            if abs(ends[i] - starts[i]) < least_rise:
                continue
            start, stop = block_at[first + i], block_at[first + i + length]
            if start < 0 or stop < 0:
                continue
            value = _chi_square(cuts, below, start, stop)
            if value > best[0] and centre_and_edge(levels, cuts, below, start, stop)[0] >= 0:
                best = (value, start, stop)
    return best


@compiled
def centre_and_edge(
    levels: Floats, cuts: Counts, below: Counts, start: int, stop: int
) -> tuple[int, int]:
    """The blocks of a centre and an edge whose ball is just these blocks, or -1 twice."""
    if stop - start == 1:
        return (start, start) if cuts[stop] - cuts[start] > 1 else (-1, -1)
    if not _holds_both(cuts, below, start, stop):
        return -1, -1
    low, high = levels[start], levels[stop - 1]
    under = levels[start - 1] if start else -np.inf
    over = levels[stop] if stop < len(levels) else np.inf
    centre, last = start, stop
    while centre < last:
        middle = (centre + last) // 2
        if levels[middle] - under > high - levels[middle]:
            last = middle
        else:
            centre = middle + 1
    while centre < stop and over - levels[centre] > levels[centre] - low:
        at = levels[centre]
        for edge, inward in ((start, 1), (stop - 1, -1)):
            while edge != centre:
                radius = reach(at, abs(levels[edge] - at))
                if radius < max(at - low, high - at):
                    break
                if radius < min(at - under, over - at) and _differ(cuts, below, centre, edge):
                    return centre, edge
                edge += inward
        centre += 1
    return -1, -1


@compiled(inline="always")
def _holds_both(cuts: Counts, below: Counts, start: int, stop: int) -> bool:
    return 0 < below[stop] - below[start] < cuts[stop] - cuts[start]


@compiled(inline="always")
def _differ(cuts: Counts, below: Counts, a: int, b: int) -> bool:
    """Whether some row of block ``a`` and some row of block ``b`` are in different groups."""
    members = below[a + 1] - below[a] + below[b + 1] - below[b]
    return 0 < members < cuts[a + 1] - cuts[a] + cuts[b + 1] - cuts[b]
