"""Scale, tested by the variances within blocks, which no shift can move."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..execution import TileResult
from ..inputs import Floats
from .blocks import TINY, Pass
from .cuts import Cutter
from .differences import (
    Effect,
    Finding,
    common_statistic,
    dense_statistic,
    flip_pvalue,
    grams,
    root_mean_square,
)
from .extremes import fragility, shortfall
from .part import Part
from .spikes import without_spikes

# Dense, dense without spikes, sparse, common.
WEIGHTS = [0.25, 0.1, 0.15, 0.5]
LEAST_DIVISOR = 1e-3
# Over the rows a group, the allowance for the squared effect's relative bias on skewed data.
BIAS = 12
# Tails no heavier than those of t₅ or gamma(2) stay below this with 60 rows a group.
NOTABLE_SHORTFALL = 0.3


@dataclass(frozen=True, eq=False)
class ScaleFinding(Finding):
    """The main test bounds each difference, so it bears outliers but also responds to shape.

    ``plain_pvalue`` is from the plain differences of variances: weaker, but blind to shape.
    ``shortfall`` is how far unseen extremes may have lowered a log variance.
    """

    plain_pvalue: float
    shortfall: float

    @property
    def may_be_tails(self) -> bool:
        """Whether extremes that one group has yet to show could explain the whole difference."""
        # A log variance ratio is twice this log, and one group's shortfall twice that of both.
        return self.shortfall > max(math.log(self.effect.low), NOTABLE_SHORTFALL)


def scale(part: Part, usable: NDArray[np.bool_], cutter: Cutter) -> ScaleFinding:
    """Whether the variances differ."""
    cuts = cutter.blocks("scale")
    flips = cutter.flips(cuts.shape[2])
    totals = Pass(part, cuts, usable, flips).totals(_scale_tile, "Comparing spreads")
    n_used = int(usable.sum())
    bounded, plain = [], []
    for cut, gram in enumerate(totals["grams"][0]):
        dense = [dense_statistic(g, flips) for g in (gram, without_spikes(gram, n_used))]
        common = common_statistic(totals["sums"][cut], flips)
        bounded.append(flip_pvalue([*dense, totals["peaks"][0, cut], common], WEIGHTS))
        plain_dense = dense_statistic(totals["plain_grams"][cut], flips)
        plain_common = common_statistic(totals["plain_sums"][cut], flips)
        plain.append(flip_pvalue([plain_dense, plain_common], [0.5, 0.5]))
    gap = root_mean_square(totals["effects"] / n_used, bias=BIAS / cutter.n_pairs)
    missed = shortfall(float(totals["fragility"]) / n_used)
    # Heavy tails shrink the estimate towards 1, and less than they move a gap in location.
    effect = Effect(_ratio(gap.estimate), _ratio(gap.low), _ratio(gap.high * math.exp(missed / 4)))
    return ScaleFinding(
        float(np.median(bounded)), effect, totals["scores"], float(np.median(plain)), missed
    )


def _ratio(gap: float) -> float:
    """The ratio of two standard deviations, from the gap of their squares over the mean square."""
    return math.sqrt((2 + gap) / (2 - gap)) if gap < 2 else math.inf


def _scale_tile(shared: Pass, columns: slice) -> TileResult:
    cuts = list(shared.blocks(columns))
    variances = np.array([_sum_of_squares(blocks) for blocks in cuts])
    residuals = cuts[0] - cuts[0].mean(axis=(2, 3), keepdims=True)
    squares = np.square(residuals).reshape(len(residuals), -1)
    first, second = variances[:, :, 0], variances[:, :, 1]
    gaps, means = second - first, (first + second) / 2 + TINY
    bounded, level = gaps / means, means.mean(axis=2, keepdims=True)
    # A divisor made of the other pairs is independent of the gap, which so keeps a mean of 0.
    plain = gaps / np.maximum(level - means / means.shape[2], LEAST_DIVISOR * level)
    return shared.summarised(bounded[None]) | {
        "sums": bounded.sum(axis=1),
        "effects": grams(gaps / level),
        "plain_grams": grams(plain),
        "plain_sums": plain.sum(axis=1),
        "fragility": fragility(squares) @ shared.usable[columns],
    }


def _sum_of_squares(blocks: Floats) -> Floats:
    """Within each block, about its mean; exactly 0 for a constant block."""
    steps = blocks - blocks[..., :1]
    size = blocks.shape[-1]
    return np.einsum("...i,...i", steps, steps) - np.square(np.einsum("...i->...", steps)) / size
