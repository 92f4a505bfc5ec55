"""MAC₂ and MAC₃ of a few features: their splits, and the search over centres."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..execution import TileResult, map_tiles
from ..execution.jit import compiled
from ..inputs import Floats, Labels
from .cells import distances_from
from .crossing import Indices, Neighbours, Tallies, search_centres
from .vectors import LANES, aligned

ALL = slice(None)
DISTANCES_AT_ONCE = 2**17
# Centres × rows × batches of labelings: about a tenth of a second.
STEPS_PER_TILE = 2**22


class Maximum(NamedTuple):
    """Where a statistic is attained. Each of ``sides`` marks the features of one ball."""

    sides: list[NDArray[np.bool_]]
    centre: int
    edge: int


def split(code: int, n_features: int) -> NDArray[np.bool_]:
    """The features that go with the first, for a code below 2 ** (n_features - 1) - 1.

    >>> [split(code, 3).astype(int).tolist() for code in range(3)]
    [[1, 0, 0], [1, 1, 0], [1, 0, 1]]
    """
    return (2 * code + 1) >> np.arange(n_features) & 1 == 1


def _neighbours(features: Floats, centres: Indices) -> Neighbours:
    distances, norms = distances_from(features, centres)
    if len(features) > 1:
        return Neighbours(distances, distances.argsort(axis=1), norms)
    return Neighbours(distances, _outside_in(distances, features[0].argsort()), norms)


@compiled
def _outside_in(distances: Floats, ascending: Indices) -> Indices:
    """On one feature the farthest row is at an end of the sort order, so one sort serves all."""
    order = np.empty(distances.shape, dtype=np.intp)
    for c, own in enumerate(distances):
        low, high = 0, len(own) - 1
        for place in range(len(own) - 1, -1, -1):
            first, last = ascending[low], ascending[high]
            is_first = own[first] > own[last]
            order[c, place] = first if is_first else last
            low, high = low + is_first, high - (not is_first)
    return order


def _in_lanes(labelings: Labels) -> Tallies:
    """Membership of group 0 as (batches, rows, LANES), the last batch filled with repeats."""
    padded = labelings.take(np.arange(-(-len(labelings) // LANES) * LANES), axis=0, mode="clip")
    batches = (padded == 0).reshape(-1, LANES, labelings.shape[1])
    members = aligned((len(batches), labelings.shape[1], LANES), np.int16)
    members[:] = batches.transpose(0, 2, 1)
    return members


def _search(shared: tuple[Floats, Tallies], tile: tuple[int, range]) -> TileResult:
    features, members = shared
    left, centres = split(tile[0], len(features)), np.array(tile[1], dtype=np.intp)
    best, at = np.zeros((len(members), LANES)), np.zeros(2, dtype=np.intp)
    room = aligned((2, features.shape[1] + 1, LANES), np.int16)
    sides = _neighbours(features[left], centres), _neighbours(features[~left], centres)
    search_centres(*sides, centres, members, room, best, at)
    return {"best": best.ravel(), "at": at}


def _tiles(features: Floats, members: Tallies, share: slice = ALL) -> list[tuple[int, range]]:
    n_features, size = features.shape
    step = max(1, min(DISTANCES_AT_ONCE, STEPS_PER_TILE // len(members)) // size)
    centres = range(size)[share]
    return [
        (code, centres[start : start + step])
        for code in range(2 ** (n_features - 1) - 1)
        for start in range(0, len(centres), step)
    ]


def joint_values(features: Floats, labelings: Labels, centres: slice = ALL) -> Floats:
    """MAC of (features, rows) under each labeling, about some centres, on this thread alone."""
    members = _in_lanes(labelings)
    best = np.zeros(len(members) * LANES)
    for tile in _tiles(features, members, centres):
        np.maximum(best, _search((features, members), tile)["best"], out=best)
    return best[: len(labelings)]


def joint_search(features: Floats, labelings: Labels) -> tuple[Floats, Maximum]:
    """MAC under each labeling, on all workers, and where the first labeling's is attained."""
    members = _in_lanes(labelings)
    tiles = _tiles(features, members)
    values, where = np.zeros(members.shape[0] * LANES), (0, 0, 0)
    parts = map_tiles(_search, (features, members), tiles, label="Counting cells")
    for part, (code, _) in zip(parts, tiles, strict=True):
        if part["best"][0] > values[0]:
            where = code, int(part["at"][0]), int(part["at"][1])
        np.maximum(values, part["best"], out=values)
    left = split(where[0], len(features))
    return values[: len(labelings)], Maximum([left, ~left], *where[1:])
