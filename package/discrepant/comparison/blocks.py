"""What the tests of location, scale and shape share: one pass over the features."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..execution import TileResult, map_tiles
from ..inputs import Floats
from .differences import grams, peaks, unit_length
from .part import Part
from .scores import Singles, feature_tiles, without_batch_means

# Added to a divisor, it turns 0/0 into 0 and changes nothing else.
TINY = 1e-100
LEAST_SHORTLIST = 2048
PATTERNS_A_FEATURE = 8


class Pass(NamedTuple):
    """The rows, their cuts, which features take part, and any patterns of signs."""

    part: Part
    cuts: Any
    usable: NDArray[np.bool_]
    flips: Singles = np.empty((0, 0), dtype=np.float32)

    def totals(self, work: Callable[["Pass", slice], TileResult], label: str) -> TileResult:
        """Run over the features. Scores are joined, the highest peaks stay, the rest add up."""
        tiles = feature_tiles(self.part.n_features, 4 * self.part.n_rows)
        totals: TileResult = {}
        scores = []
        for tile in map_tiles(work, self, tiles, label=label):
            scores.append(tile.pop("scores"))
            for name, value in tile.items():
                merge = np.maximum if name == "peaks" else np.add
                totals[name] = merge(totals.get(name, 0), value)
        return totals | {"scores": np.concatenate(scores, axis=1)}

    def values(self, columns: slice) -> Floats:
        """Features of range 1, so that no square overflows, or of zeros if they take no part."""
        values = self.part.block(columns)
        values = values - values.min(axis=1, keepdims=True)
        spans = values.max(axis=1)
        values /= np.where(self.usable[columns] & (spans > 0), spans, np.inf)[:, None]
        return without_batch_means(values, self.part.design)

    def blocks(self, columns: slice) -> Iterator[Floats]:
        """Each cut's values, as (features, group, pairs, rows)."""
        values = self.values(columns)
        return (values.take(cut, axis=1) for cut in self.cuts)

    def peaks(self, units: Floats) -> Singles:
        """The peaks of differences of length 1, among the features that could reach one.

        Where features outnumber the patterns of signs, each pattern matches some of them in
        full. So the high peaks all come from those whose absolute differences add up to most,
        and choosing by that sum is valid because no flip changes it.
        """
        n_features, n_pairs = units.shape[-2:]
        shortlist = max(LEAST_SHORTLIST, 2**n_pairs // PATTERNS_A_FEATURE)
        count = math.ceil(n_features * shortlist / self.part.n_features)
        if count < n_features:
            reach = np.einsum("...i->...", np.abs(units))
            best = np.argpartition(-reach, count, axis=-1)[..., :count, None]
            units = np.take_along_axis(units, best, axis=-2)
        return peaks(units, self.flips)

    def summarised(self, differences: Floats) -> TileResult:
        """What the tests need of differences that are (summaries, cuts, features, pairs)."""
        units = unit_length(differences)
        return {
            "grams": grams(units),
            "peaks": self.peaks(units),
            "scores": units.sum(axis=3).mean(axis=1),
        }
