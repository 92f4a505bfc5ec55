"""Dividing a search into tiles, and scoring one by the quickest method."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any, NamedTuple

import numpy as np

from ...execution import TileResult
from ...inputs import Floats, Labels, Study
from ...mac.coarse import coarse_maxima, coarse_work
from ...mac.joint import joint_values
from ...mac.many_pairs import pair_maxima
from .candidates import Candidates, Indices, Patch

VALUES_AT_ONCE = 2**20
# A tile's processor cycles. Longer tiles are more efficient, as each starts its maxima afresh.
LEAST_WORK, MOST_WORK, FEWEST_TILES = 6e8, 2.4e9, 8
# Tables that tie with the best all pass the quick test, which slows the search by rows.
TIES_SLOW_BY = 2


class Tile(NamedTuple):
    """A patch of pairs, to be searched about some centres, by rows or by levels."""

    patch: Patch
    centres: range
    is_coarse: bool


class Tiles(Sequence[Tile]):
    """Every patch with every share of the centres. Tiles are made as they are needed."""

    def __init__(self, candidates: Candidates, n_rows: int, levels: Indices) -> None:
        self.candidates, self.n_rows = candidates, n_rows
        # The first patch is a triangle, where most of the others are squares.
        first = map(candidates.patch, range(min(2, candidates.n_patches)))
        patch = max(first, key=lambda patch: np.count_nonzero(patch.cells()))
        by_rows = min(patch.work_singly(n_rows), patch.work_together(n_rows))
        by_levels = coarse_work(levels, n_rows) * np.count_nonzero(patch.cells())
        self.is_coarse = bool(by_levels < TIES_SLOW_BY * by_rows)
        work = by_levels if self.is_coarse else by_rows
        aim = np.clip(work * candidates.n_patches / FEWEST_TILES, LEAST_WORK, MOST_WORK)
        self.shares = int(np.clip(round(work / aim), 1, n_rows))
        self.indices = range(candidates.n_patches * self.shares)

    def __len__(self) -> int:
        return len(self.indices)

    def __iter__(self) -> Iterator[Tile]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            part = copy(self)
            part.indices = self.indices[index]
            return part
        patch, share = divmod(self.indices[index], self.shares)
        centres = range(share, self.n_rows, self.shares)
        return Tile(self.candidates.patch(patch), centres, self.is_coarse)


def count_levels(study: Study) -> Indices:
    """How many distinct values each feature has, gaps apart."""
    step, counts = max(1, VALUES_AT_ONCE // len(study.rows)), []
    for start in range(0, len(study.features), step):
        values = np.sort(study.block(slice(start, start + step)))
        counts.append((values[:, 1:] > values[:, :-1]).sum(axis=1) + ~np.isnan(values[:, 0]))
    return np.concatenate(counts)


def score_tile(study: Study, tile: Tile, floors: Floats | float = 0.0) -> TileResult:
    """The patch's matrix of maxima. No pair gets less than its floor; other cells are infinite."""
    patch, centres, is_coarse = tile
    labels, floors = study.design.labels, np.where(patch.cells(), floors, np.inf)
    sides = study.block(patch.left), None if patch.right is None else study.block(patch.right)
    is_crowded = patch.work_together(len(labels)) < patch.work_singly(len(labels))
    search = coarse_maxima if is_coarse else pair_maxima if is_crowded else _one_by_one
    return {"scores": search(*sides, labels, centres, floors)}


def _one_by_one(
    left: Floats, right: Floats | None, labels: Labels, centres: range, floors: Floats
) -> Floats:
    share, best = slice(centres.start, None, centres.step), floors.copy()
    for a, b in np.argwhere(floors < np.inf):
        pair = np.array([left[a], (left if right is None else right)[b]])
        rows = ~np.isnan(pair).any(axis=0)
        found = joint_values(pair[:, rows], labels[None, rows], share)[0] if rows.any() else 0.0
        best[a, b] = max(best[a, b], found)
    return best
