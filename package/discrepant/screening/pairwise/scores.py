"""MAC₂ of all pairs, or of the best of them."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ...execution import TileResult, map_tiles, require_memory, resume
from ...inputs import Flags, Floats, Indices, InputError, Study, pool
from ...mac.testing import check_two_groups
from .candidates import Anchored
from .tiles import Tile, Tiles, count_levels, score_tile

# More than any statistic, so that pairs with this handicap rank last.
LAST = 2.0**20
# A search is done in rounds of these shares of its tiles, each of which sets the next one's floor.
ROUNDS = (0, 2**-10, 2**-5, 1)


def mac_pair_scores(
    data: Any, groups: Any, *, executor: Any = None, checkpoint: Any = None
) -> Floats:
    """MAC₂ of every pair of columns, in the order of SciPy's ``pdist``.

    Parameters
    ----------
    data
        (observations, features): an array, data frame, sparse matrix or memory map. A pair with
        missing values is counted on the rows that both of its features have.
    groups
        One of two labels for each row, or the name of a column.
    executor, checkpoint
        An executor or Dask client to run on, and a path at which to keep finished work.

    Notes
    -----
    A pair scores highly if either feature differs alone. `screen_pairwise` allows for that, and
    needs no memory for the pairs.

    Examples
    --------
    >>> data = np.array([[0, 0, 0], [1, 1, 0], [0, 1, 0], [1, 0, 0]] * 5)
    >>> mac_pair_scores(data, ["a", "a", "b", "b"] * 5).tolist()
    [20.0, 0.0, 0.0]
    """
    study = pool([data], groups, keep_gaps=True)
    check_pairable(study)
    width = len(study.features)
    count = width * (width - 1) // 2
    require_memory(8 * count, f"Scoring {count:,} pairs", "`screen_pairwise` keeps only the best.")
    checkpoint = resume(checkpoint, 0, study, screen="pair scores")[1]
    features = np.arange(width)
    candidates = Anchored(features, features[:0], len(study.rows))
    tiles = Tiles(candidates, len(study.rows), count_levels(study))
    scores = np.zeros(count)
    options = {"executor": executor, "checkpoint": checkpoint}
    parts = map_tiles(score_tile, study, tiles, label="Scoring pairs", **options)
    for part, (patch, *_) in zip(parts, tiles, strict=True):
        for a, row in zip(patch.left.tolist(), part["scores"], strict=True):
            stop = int(patch.partners[-1]) + 1
            later = row[max(a + 1 - int(patch.partners[0]), 0) :]
            end = a * (2 * width - a - 3) // 2 + stop - 1
            own = scores[end - len(later) : end]
            np.maximum(own, later, out=own)
    return scores


def check_pairable(study: Study) -> None:
    """Refuse a study whose pairs cannot be scored."""
    if len(study.features) < 2:
        raise InputError("Pairs need at least two features. For one, use `mac_test`.")
    check_two_groups(study, "or set one against all the others")


class Ranking(NamedTuple):
    """Pairs rank by MAC₂ less the larger handicap of their features. Two ``kept`` ones go last."""

    handicaps: Floats
    kept: Flags
    n_rows: Indices

    def handicap(self, a: Indices, b: Indices) -> Floats:
        """What is taken off the pairs' statistics. It shrinks if the partner has fewer rows."""
        rows = np.minimum(self.n_rows[a], self.n_rows[b])
        larger = np.maximum(*(self.handicaps[own] * (rows / self.n_rows[own]) for own in (a, b)))
        return np.where(self.kept[a] & self.kept[b], LAST, larger)

    def best(self, pairs: Indices, scores: Floats, count: int) -> tuple[Indices, Floats]:
        """So many distinct pairs, best first, each with the highest of its scores."""
        order = np.lexsort([pairs[:, 1], pairs[:, 0], self.handicap(*pairs.T) - scores])
        keys = pairs[order, 0] * len(self.kept) + pairs[order, 1]
        order = order[np.sort(np.unique(keys, return_index=True)[1])[:count]]
        return pairs[order], scores[order]


def best_pairs(
    study: Study, tiles: Tiles, ranking: Ranking, keep: int, **options: Any
) -> tuple[Indices, Floats]:
    """The ``keep`` best pairs as (pairs, 2) positions, and their MAC₂."""
    pairs, scores, floor = np.empty((0, 2), dtype=np.intp), np.empty(0), -np.inf
    for start, stop in pairwise(int(share * len(tiles)) for share in ROUNDS):
        label = "Scoring pairs" if stop == len(tiles) else "Scoring the first pairs"
        shared = study, ranking, keep, floor
        for part in map_tiles(_best_of_tile, shared, tiles[start:stop], label=label, **options):
            passes = part["scores"] - ranking.handicap(*part["pairs"].T) >= floor
            if passes.any():
                pairs = np.concatenate([pairs, part["pairs"][passes]])
                scores = np.concatenate([scores, part["scores"][passes]])
                pairs, scores = ranking.best(pairs, scores, keep)
            if len(scores) == keep:
                floor = float(scores[-1] - ranking.handicap(*pairs[-1]))
    return pairs, scores


def _best_of_tile(shared: tuple[Study, Ranking, int, float], tile: Tile) -> TileResult:
    study, ranking, keep, floor = shared
    patch = tile.patch
    handicaps = ranking.handicap(patch.left[:, None], patch.partners)
    floors = np.maximum(handicaps + floor, -1.0)
    scores = score_tile(study, tile, floors)["scores"]
    cells = np.flatnonzero((scores > floors) & patch.cells())
    merits = (scores - handicaps).flat[cells]
    if len(cells) > keep:
        cutoff = np.partition(merits, -keep)[-keep]
        above = cells[merits > cutoff]
        cells = np.append(above, cells[merits == cutoff][: keep - len(above)])
    i, j = np.unravel_index(cells, scores.shape)
    pairs = np.sort(np.column_stack([patch.left[i], patch.partners[j]]), axis=1)
    return {"pairs": pairs, "scores": scores[i, j]}
