"""A close upper bound on MAC₁, for many labelings of a feature at once.

Plot each arc of the sort order as a point: its rows, and one group's members among them. The
chi-square is convex in that point, so it is largest at a corner of any polygon round the points.
One pass along the feature finds the highest line of a given slope that touches them, and a dozen
such lines make a tight polygon. Labelings lie side by side, so that vector instructions take many.
"""

import numpy as np
from numpy.typing import NDArray

from ..execution.jit import compiled, inner
from ..inputs import Floats
from .ties import Counts, Indices, SortedFeatures
from .vectors import aligned

LANES, CUTS_AT_ONCE = 32, 8
# Slopes are evenly spread round the curve of a usual chi-square. At this step the corners stand
# up to 6% above it.
USUAL_CHI_SQUARE, SLOPE_STEP = 10, 0.5
ROUNDING_MARGIN = 1 + 1e-6


def mac_ceilings(
    features: SortedFeatures, which: Indices, is_member: NDArray[np.bool_], least_cell: int = 1
) -> Floats:
    """For features without gaps and (labelings, rows) memberships, values that MAC₁ is at most."""
    count, rows = is_member.shape
    padded = np.resize(is_member, (-(-count // LANES), LANES, rows))
    members = np.ascontiguousarray(padded.transpose(0, 2, 1), dtype=np.uint8)
    slopes = _slopes(rows, float(is_member[0].mean()))
    below = aligned((rows + CUTS_AT_ONCE, LANES), np.int32)
    scratch = below, np.empty(len(below), np.int32), aligned((4 * LANES,), np.int32)
    ceilings = np.zeros((len(which), len(members), LANES))
    heights = np.empty((len(slopes), LANES))
    _each_ceiling(features, which, members, slopes, least_cell, ceilings, heights, *scratch)
    return ceilings.reshape(len(which), -1)[:, :count] * ROUNDING_MARGIN


def _slopes(rows: int, share: float) -> Counts:
    """Slopes falling from 1 to 0, as whole multiples of a unit small enough for exact sums."""
    spread = np.sqrt(USUAL_CHI_SQUARE * share * (1 - share) / rows)
    slopes = np.clip(share + spread * np.sinh(SLOPE_STEP * np.arange(-40, 41)), 0, 1)
    return np.unique(np.int32(np.r_[0, slopes, 1] * (2**30 // rows)))[::-1].copy()


@compiled(_nrt=False)
def _each_ceiling(
    features: SortedFeatures,
    which: Indices,
    members: NDArray[np.uint8],
    slopes: Counts,
    least_cell: int,
    ceilings: Floats,
    heights: Floats,
    below: Counts,
    places: Counts,
    extremes: Counts,
) -> None:
    size = features.order.shape[1]
    for case in range(len(which)):
        order, cuts = features.order[which[case]], features.cuts[which[case]]
        blocks = features.n_blocks[which[case]]
        # The last cut is repeated to fill the last pass.
        extent = (blocks + CUTS_AT_ONCE - 1) // CUTS_AT_ONCE * CUTS_AT_ONCE
        for k in range(extent + 1):
            places[k] = cuts[min(k, blocks)]
        for batch in range(len(members)):
            _count_at_cuts(order, places, extent, members[batch], slopes[0], below)
            for lane in range(LANES):
                heights[0, lane], heights[-1, lane] = 0.0, below[extent, lane]
            for line in range(1, len(slopes) - 1):
                _touch(below, places, extent, slopes[line], extremes, heights[line])
            _highest_corner(slopes, heights, size, least_cell, ceilings[case, batch])


@inner
def _count_at_cuts(
    order: Indices,
    places: Counts,
    extent: int,
    members: NDArray[np.uint8],
    unit: int,
    below: Counts,
) -> None:
    """Each labeling's members before each cut, times ``unit``."""
    for k in range(extent):
        before, after = below[k], below[k + 1]
        for lane in range(len(after)):
            after[lane] = before[lane]
        for place in range(places[k], places[k + 1]):
            row = members[order[place]]
            for lane in range(len(after)):
                after[lane] += row[lane] * unit


@inner
def _touch(
    below: Counts, places: Counts, extent: int, slope: int, extremes: Counts, heights: Floats
) -> None:
    """The most by which an arc's members exceed ``slope`` times its rows, for each labeling."""
    for i in range(4 * LANES):
        extremes[i] = 0
    for first in range(1, extent, CUTS_AT_ONCE):
        for lane in range(below.shape[1]):
            low, high = extremes[lane], extremes[LANES + lane]
            rise, fall = extremes[2 * LANES + lane], extremes[3 * LANES + lane]
            for step in range(CUTS_AT_ONCE):
                k = np.uintp(first + step)
                height = np.int32(below[k, lane] - slope * places[k])
                low, high = min(low, height), max(high, height)
                rise, fall = max(rise, np.int32(height - low)), max(fall, np.int32(high - height))
            extremes[lane], extremes[LANES + lane] = low, high
            extremes[2 * LANES + lane], extremes[3 * LANES + lane] = rise, fall
    for lane in range(LANES):
        # An arc is an interval, or all but an interval.
        whole = below[extent, lane] - slope * places[extent]
        heights[lane] = max(extremes[2 * LANES + lane], whole + extremes[3 * LANES + lane])


@inner
def _highest_corner(
    slopes: Counts, heights: Floats, size: int, least_cell: int, ceilings: Floats
) -> None:
    """The largest chi-square under the lines, among arcs with so many rows inside and outside."""
    totals, unit = heights[-1], float(slopes[0])
    for line in range(len(slopes)):
        before, after = max(line - 1, 0), min(line + 1, len(slopes) - 1)
        slope, steeper, flatter = float(slopes[line]), float(slopes[before]), float(slopes[after])
        for lane in range(len(ceilings)):
            height, total = heights[line, lane], totals[lane]
            start = (height - heights[before, lane]) / max(steeper - slope, 1.0)
            stop = (heights[after, lane] - height) / (slope - flatter) if line < after else size
            start, stop = max(start, least_cell), min(stop, size - least_cell)
            at_start = (height + (slope - total / size) * start) ** 2 / (start * (size - start))
            at_stop = (height + (slope - total / size) * stop) ** 2 / (stop * (size - stop))
            value = max(at_start, at_stop) * float(size) ** 3 / (total * (unit * size - total))
            ceilings[lane] = max(ceilings[lane], value if start <= stop else 0.0)
