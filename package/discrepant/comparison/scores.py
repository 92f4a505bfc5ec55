"""Each value's scores for location, scale, skewness and tails. No label enters them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..inputs import Design, Floats

Singles = NDArray[np.float32]

CELLS_IN_A_TILE = 2**18
MOST_CELLS = 2**22
USUAL_WIDTH = 128
# Fences this many interdecile ranges beyond the deciles are at ±4.1 for a normal feature.
FENCE = 1.1
# Centring a smaller stratum would hide its spread: in a pair, both values become equally large.
LEAST_CENTRED_STRATUM = 10


def feature_tiles(n_features: int, height: int) -> list[slice]:
    """Runs of features that stay in cache with ``height`` numbers each, and still suit BLAS."""
    width = max(CELLS_IN_A_TILE // height, min(USUAL_WIDTH, MOST_CELLS // height), 1)
    return [slice(start, start + width) for start in range(0, n_features, width)]


def standardised(values: Floats, design: Design) -> Floats:
    """(features, rows) with outliers drawn in, mean 0 and variance 1. A constant becomes 0."""
    ordered = np.sort(values, axis=1)
    decile = max(1, values.shape[1] // 10)
    low, high = ordered[:, [decile]], ordered[:, [-1 - decile]]
    span = np.where(high > low, high - low, ordered[:, -1:] - ordered[:, :1])
    scaled = values - low
    scaled /= np.where(span > 0, span, 1.0)
    np.clip(scaled, -FENCE, 1 + FENCE, out=scaled)
    return _unit_variance(without_batch_means(scaled, design), negligible=1e-9)


def without_batch_means(values: Floats, design: Design) -> Floats:
    """Centre (features, rows) within each large stratum, and within the small ones as one."""
    if design.strata is None:
        return values
    is_large = np.bincount(design.strata[design.units]) >= LEAST_CENTRED_STRATUM
    batches = np.where(is_large, np.cumsum(is_large) - 1, is_large.sum())
    return _centred_within(values, batches[design.strata])


def polynomial_scores(standard: Floats, design: Design) -> Singles:
    """Four uncorrelated scores of each standardised value, as (score, features, rows).

    They are the value, its square, and the cube and the square of a bounded copy, each less
    its fit on those before. One that adds nothing, such as the square of a 0/1 feature, is 0.
    """
    scores = np.empty((4, *standard.shape), dtype=np.float32)
    scores[0] = standard
    np.square(scores[0], out=scores[1])
    bounded = scores[0] / np.sqrt(1 + scores[1] / 4)
    squared = np.square(bounded)
    np.multiply(squared, bounded, out=scores[2])
    np.negative(squared, out=scores[3])
    for degree, score in enumerate(scores):
        if design.strata is not None:
            score[:] = _centred_within(score, design.strata)
        for earlier in scores[:degree]:
            score -= earlier * (np.vecdot(score, earlier) / score.shape[1])[:, None]
        _unit_variance(score, negligible=1e-3)
    return scores


def _unit_variance(values: NDArray[Any], negligible: float) -> NDArray[Any]:
    values -= values.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.vecdot(values, values) / values.shape[1])
    values /= np.where(spread > negligible, spread, np.inf)[:, None]
    return values


def _centred_within(values: NDArray[Any], codes: NDArray[np.intp]) -> NDArray[Any]:
    counts = np.bincount(codes)
    grouped = values.take(np.argsort(codes, kind="stable"), axis=1)
    sums = np.add.reduceat(grouped, np.cumsum(counts) - counts, axis=1)
    return values - (sums / counts.astype(values.dtype)).take(codes, axis=1)
