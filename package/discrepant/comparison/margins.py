"""Location, scale and shape, each tested by summaries that are blind to the kinds before it."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..calibration.matching import count_pairs, matched_blocks, sign_flips
from ..execution import TileResult, map_tiles
from ..inputs import Floats
from .cuts import LEAST_PAIRS, N_CUTS, layout, mean_differences
from .differences import (
    Effect,
    Finding,
    common_statistic,
    dense_statistic,
    flip_pvalue,
    grams,
    peaks,
    root_mean_square,
    unit_length,
)
from .part import Part
from .scores import Singles, feature_tiles, without_batch_means
from .spikes import without_spikes

# Dense, dense without spikes, sparse; then dense, sparse and common for each summary.
LOCATION_WEIGHTS = [0.5, 0.2, 0.3]
SUMMARY_WEIGHTS = [0.35, 0.15, 0.5]
TINY = 1e-100


def location(part: Part, n_flips: int, rng: np.random.Generator) -> Finding | None:
    """Whether the means differ. None if the groups are too small to tell."""
    from scipy import sparse

    if count_pairs(part.design) < LEAST_PAIRS:
        return None
    cuts = sparse.vstack([mean_differences(part.design, rng) for _ in range(N_CUTS)], "csr")
    flips = sign_flips(cuts.shape[0] // (2 * N_CUTS), n_flips, rng)
    totals = _totals(_location_tile, part, cuts, flips, "Comparing means")
    n_used = max(int(totals["n_used"]), 1)
    pvalues = []
    for gram, peak in zip(totals["grams"], totals["peaks"], strict=True):
        dense = [dense_statistic(g, flips) for g in (gram, without_spikes(gram, n_used))]
        pvalues.append(flip_pvalue([*dense, peak], LOCATION_WEIGHTS))
    effect = root_mean_square(totals["effects"] / n_used)
    return Finding(float(np.median(pvalues)), effect, totals["scores"])


def scale(
    part: Part, usable: NDArray[np.bool_], n_flips: int, rng: np.random.Generator
) -> tuple[Finding, float] | None:
    """Whether the variances differ, and the p-value of a weaker test that shape cannot move."""
    tested = _test_blocks(_scale_tile, "scale", part, usable, n_flips, rng)
    if tested is None:
        return None
    finding, totals, flips = tested
    pvalues = [
        flip_pvalue([dense_statistic(gram, flips), common_statistic(sums, flips)], [0.5, 0.5])
        for gram, sums in zip(totals["plain_grams"], totals["plain_sums"], strict=True)
    ]
    # The effect so far is the difference of two variances over their mean, which is below 2.
    ratios = [np.sqrt((2 + e) / (2 - e)) if e < 2 else np.inf for e in finding.effect]
    finding = Finding(finding.pvalue, Effect(*map(float, ratios)), finding.scores)
    return finding, float(np.median(pvalues))


def shape(
    part: Part, usable: NDArray[np.bool_], n_flips: int, rng: np.random.Generator
) -> Finding | None:
    """Whether the L-skewness or the L-kurtosis differs."""
    tested = _test_blocks(_shape_tile, "shape", part, usable, n_flips, rng)
    return None if tested is None else tested[0]


def _test_blocks(
    work: Callable[[Any, slice], TileResult],
    kind: str,
    part: Part,
    usable: NDArray[np.bool_],
    n_flips: int,
    rng: np.random.Generator,
) -> tuple[Finding, TileResult, Singles] | None:
    plan = layout(count_pairs(part.design), kind)
    if plan is None or not usable.any():
        return None
    cuts = np.array([matched_blocks(part.design, *plan, rng) for _ in range(N_CUTS)])
    flips = sign_flips(plan.count, n_flips, rng)
    totals = _totals(work, part, (cuts, usable), flips, f"Comparing {kind}s")
    pvalues = []
    for cut in range(N_CUTS):
        statistics = []
        for gram, peak, sums in zip(
            *(totals[k][:, cut] for k in ("grams", "peaks", "sums")), strict=True
        ):
            statistics += [dense_statistic(gram, flips), peak, common_statistic(sums, flips)]
        pvalues.append(flip_pvalue(statistics, SUMMARY_WEIGHTS * len(totals["grams"])))
    effect = root_mean_square(totals["effects"] / usable.sum())
    return Finding(float(np.median(pvalues)), effect, totals["scores"]), totals, flips


def _totals(
    work: Callable[[Any, slice], TileResult], part: Part, cuts: Any, flips: Singles, label: str
) -> TileResult:
    """Run over the features: scores are joined, peaks give way to higher ones, the rest add up."""
    tiles = feature_tiles(part.n_features, max(2 * part.n_rows, len(flips)))
    totals: TileResult = {}
    scores = []
    for tile in map_tiles(work, (part, cuts, flips), tiles, label=label):
        scores.append(tile.pop("scores"))
        for name, value in tile.items():
            merge = np.maximum if name == "peaks" else np.add
            totals[name] = merge(totals.get(name, 0), value)
    return totals | {"scores": np.concatenate(scores, axis=1)}


def _values(part: Part, columns: slice) -> Floats:
    """Features brought between 0 and 1, so that no square overflows, then centred in batches."""
    values = part.block(columns)
    values = values - values.min(axis=1, keepdims=True)
    spans = values.max(axis=1, keepdims=True)
    values /= np.where(spans > 0, spans, 1.0)
    return without_batch_means(values, part.design)


def _location_tile(shared: tuple[Part, Any, Singles], columns: slice) -> TileResult:
    part, cuts, flips = shared
    values = _values(part, columns)
    differences = (cuts @ values.T).reshape(N_CUTS, 2, -1, len(values)).swapaxes(2, 3)
    one_to_one, averaged = unit_length(differences).swapaxes(0, 1)
    groups = [values.compress(part.design.labels == label, axis=1) for label in (0, 1)]
    # Dividing by two degrees of freedom fewer makes the reciprocal unbiased for normal data.
    within = sum(group.var(axis=1) * group.shape[1] for group in groups) / (part.n_rows - 4)
    spreads = np.sqrt(np.maximum(within, 1e-4 * values.var(axis=1) + 1e-18))
    return {
        "grams": grams(averaged),
        "peaks": peaks(one_to_one, flips),
        "effects": grams(differences[:, 1] / spreads[:, None]),
        "scores": averaged.sum(axis=2).mean(axis=0)[None],
        "n_used": averaged[0].any(axis=1).sum(),
    }


def _blocks(part: Part, columns: slice, cuts: NDArray[np.intp], usable: NDArray[np.bool_]) -> Any:
    """Each cut's values as (features, group, pairs, rows), with zeros for unusable features."""
    values = _values(part, columns) * usable[columns, None]
    return (values.take(cut, axis=1) for cut in cuts)


def _summarised(differences: Floats, flips: Singles) -> TileResult:
    """What the tests need of bounded differences that are (summaries, cuts, features, pairs)."""
    units = unit_length(differences)
    return {
        "grams": grams(units),
        "peaks": peaks(units, flips),
        "sums": differences.sum(axis=2),
        "scores": units.sum(axis=3).mean(axis=1),
    }


def _scale_tile(shared: tuple[Part, Any, Singles], columns: slice) -> TileResult:
    part, cuts, flips = shared
    variances = np.array([_sum_of_squares(b) for b in _blocks(part, columns, *cuts)])
    first, second = variances[:, :, 0], variances[:, :, 1]
    gaps, means = second - first, (first + second) / 2 + TINY
    level = means.mean(axis=2, keepdims=True)
    # A divisor made of the other pairs is independent of the gap, which so keeps a mean of 0.
    plain = gaps / np.maximum(level - means / means.shape[2], level / 20)
    return _summarised((gaps / means)[None], flips) | {
        "effects": grams(gaps / level),
        "plain_grams": grams(plain),
        "plain_sums": plain.sum(axis=1),
    }


def _sum_of_squares(blocks: Floats) -> Floats:
    """Within each block, about its mean; exactly 0 for a constant block."""
    steps = blocks - blocks[..., :1]
    size = blocks.shape[-1]
    return np.einsum("...i,...i", steps, steps) - np.square(np.einsum("...i->...", steps)) / size


def _shape_tile(shared: tuple[Part, Any, Singles], columns: slice) -> TileResult:
    part, cuts, flips = shared
    ratios = np.stack([l_moment_ratios(b) for b in _blocks(part, columns, *cuts)], axis=1)
    differences = ratios[:, :, :, 1] - ratios[:, :, :, 0]
    return _summarised(differences, flips) | {"effects": grams(differences).sum(axis=0)}


def l_moment_ratios(blocks: Floats) -> Floats:
    """The L-skewness and L-kurtosis along the last axis, stacked. A constant block has 0.

    >>> l_moment_ratios(np.array([0.0, 0.0, 0.0, 1.0])).round(6).tolist()
    [1.0, 1.0]
    """
    ordered = np.sort(blocks, axis=-1).reshape(-1, blocks.shape[-1])
    moments = _l_weights(blocks.shape[-1]) @ (ordered - ordered[:, :1]).T
    return (moments[1:] / (moments[0] + TINY)).reshape(2, *blocks.shape[:-1])


@lru_cache(maxsize=16)
def _l_weights(size: int) -> Floats:
    """The weights of the order statistics in the second to fourth L-moments, times the size."""
    steps = np.arange(3)[:, None]
    b1, b2, b3 = np.cumprod((np.arange(size) - steps) / (size - 1 - steps), axis=0)
    return np.array([2 * b1 - 1, 6 * b2 - 6 * b1 + 1, 20 * b3 - 30 * b2 + 12 * b1 - 1])
