"""The overall test: many statistics over shared permutations, combined into one p-value."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..calibration import Null, permutation_null
from ..calibration.combination import combined_evidence
from ..calibration.contrasts import contrasts
from ..execution import TileResult, map_tiles
from ..inputs import Design, Floats, Labels
from ..twosample.distances import GivenDistances, median_bandwidth
from .part import Part
from .scores import Singles, feature_tiles, moment_scores, shared_values, standardised
from .spikes import without_spikes

# Each statistic's share of the level. The dense location statistics nearly coincide under a
# plain shift, so together they keep most of the power of a single kernel test.
FEATURE_WEIGHTS = np.array(
    [  # location, scale, skewness, tails
        [0.300, 0.020, 0.010, 0.010],  # dense: many features, in any directions
        [0.070, 0.010, 0.005, 0.005],  # sparse: the one feature that differs most
        [0.010, 0.080, 0.025, 0.015],  # common: many features, in one direction
    ]
)
# How many of a row's values are tied, which shows floors and counts that moments blur.
TIE_WEIGHT = 0.01
# Each kernel's share, and that of its twin for the data without their strongest factors.
GAUSSIAN_WEIGHT, LINEAR_TWIN_WEIGHT = 0.27, 0.08
SQUARED_WEIGHT, SQUARED_TWIN_WEIGHT = 0.05, 0.04

# The kernels cost time with the square of the rows, so beyond this many they use a sample.
MOST_KERNEL_ROWS = 2048
CONTRASTS_AT_ONCE = 2**25
MOST_LABELINGS_AT_ONCE = 2**12
ROUNDING = 1e-9


def overall_null(part: Part, n_resamples: int, seed: int) -> Null:
    """The combined statistic under the observed labels and under permuted ones."""
    design = part.design
    rows = np.sort(np.random.default_rng(seed).permutation(part.n_rows)[:MOST_KERNEL_ROWS])
    kernels, weights = [], [*FEATURE_WEIGHTS.flat, TIE_WEIGHT]
    for kernel, weight in _kernels(part, rows):
        kernels.append(_hollow(kernel, design, rows))
        weights.append(weight)
    per_labeling = part.n_rows * (len(design.groups) - 1)
    block = min(max(CONTRASTS_AT_ONCE // per_labeling, 1), MOST_LABELINGS_AT_ONCE)
    statistics = partial(_statistics, part, kernels, rows)
    null = permutation_null(statistics, design, n_resamples, seed, block=block)
    # An enumeration already holds the observed labeling, and it must not count twice.
    values = null.values if null.exact else np.vstack([null.observed, null.values])
    own = np.abs(values - null.observed).max(axis=1).argmin()
    evidence = combined_evidence(values, np.array(weights))
    return Null(evidence[own], evidence if null.exact else evidence[1:], null.exact, ROUNDING)


def _statistics(
    part: Part, kernels: list[Singles], rows: NDArray[np.intp], labels: Labels
) -> Floats:
    """For each labeling, the statistics of the features, of the ties and of the kernels."""
    weights = contrasts(part.design, labels)
    columns = list(_feature_statistics(part, weights))
    sampled = weights if len(rows) == part.n_rows else weights.take(rows, axis=2)
    flat = sampled.reshape(-1, len(rows))
    for kernel in kernels:
        columns.append(np.vecdot(flat @ kernel, flat).reshape(len(labels), -1).sum(axis=1))
    return np.column_stack(columns)


def _feature_statistics(part: Part, weights: Singles) -> Floats:
    tiles = feature_tiles(part.n_features, max(part.n_rows, weights[..., 0].size))
    dense, sparse = np.zeros((2, 4, len(weights)))
    squares, sums = np.zeros((2, 4, part.n_rows))
    ties, n_varying = np.zeros(part.n_rows), 0
    for tile in map_tiles(_score_tile, (part, weights), tiles, label="Comparing"):
        dense += tile["dense"]
        np.maximum(sparse, tile["sparse"], out=sparse)
        squares += tile["squares"]
        sums += tile["sums"]
        ties += tile["ties"]
        n_varying += int(tile["n_varying"])
    # A row's product with itself says nothing of the groups' means, only of their spreads.
    dense -= squares.astype(np.float32) @ np.einsum("lcr,lcr->rl", weights, weights)
    root = np.sqrt(max(n_varying, 1))
    totals = np.vstack([sums / root, (ties - ties.mean()) / (ties.std() or 1.0)])
    common = np.square(weights @ totals.T.astype(np.float32)).sum(axis=1).T
    return np.concatenate([dense / root, sparse, common])


def between_groups(scores: Singles, weights: Singles) -> Singles:
    """The sums of squares between the groups, as (score, features, labelings)."""
    flat = scores.reshape(-1, scores.shape[-1])
    total = flat @ weights[:, 0].T
    np.square(total, out=total)
    for contrast in range(1, weights.shape[1]):
        total += np.square(flat @ weights[:, contrast].T)
    return total.reshape(*scores.shape[:-1], -1)


def _score_tile(shared: tuple[Part, Singles], columns: slice) -> TileResult:
    part, weights = shared
    values = part.block(columns)
    scores = moment_scores(standardised(values, part.design), part.design)
    between = between_groups(scores, weights)
    return {
        "dense": between.sum(axis=1),
        "sparse": between.max(axis=1),
        "squares": np.einsum("sfr,sfr->sr", scores, scores),
        "sums": scores.sum(axis=1),
        "ties": shared_values(values),
        "n_varying": scores[0].any(axis=1).sum(),
    }


def _gram_tile(shared: tuple[Part, NDArray[np.intp]], columns: slice) -> TileResult:
    part, rows = shared
    values = standardised(part.block(columns), part.design)
    if len(rows) < part.n_rows:
        values = values.take(rows, axis=1)
    return {"gram": values.T @ values, "n_varying": np.array(values.any(axis=1).sum())}


def _kernels(part: Part, rows: NDArray[np.intp]) -> Iterator[tuple[Floats, float]]:
    """The kernel matrices of the standardised rows, each with its weight."""
    gram, n_varying = np.zeros((len(rows), len(rows))), 0
    tiles = feature_tiles(part.n_features, part.n_rows, len(rows))
    for tile in map_tiles(_gram_tile, (part, rows), tiles, label="Measuring distances"):
        gram += tile["gram"]
        n_varying += int(tile["n_varying"])
    rest = without_spikes(gram, n_varying)
    if rest is gram:
        yield _gaussian(gram), GAUSSIAN_WEIGHT + LINEAR_TWIN_WEIGHT
        yield _squared_cosines(gram), SQUARED_WEIGHT + SQUARED_TWIN_WEIGHT
    else:
        yield _gaussian(gram), GAUSSIAN_WEIGHT
        yield rest, LINEAR_TWIN_WEIGHT
        yield _squared_cosines(gram), SQUARED_WEIGHT
        yield _squared_cosines(rest), SQUARED_TWIN_WEIGHT


def _gaussian(gram: Floats) -> Floats:
    norms = gram.diagonal()
    squared = norms[:, None] + norms - 2 * gram
    squared[squared < ROUNDING * norms.max()] = 0.0
    squared /= -median_bandwidth(GivenDistances(squared))
    return np.exp(squared, out=squared)


def _squared_cosines(gram: Floats) -> Floats:
    """A kernel whose means differ as the correlation matrices do, and which no row dominates."""
    norms = gram.diagonal()
    inverse = 1 / np.sqrt(np.where(norms > ROUNDING, norms, np.inf))
    # Centring the features leaves the cosines an offset, which squaring would turn into noise.
    cosines = _u_centred(gram * inverse * inverse[:, None])
    return np.square(cosines, out=cosines)


def _u_centred(kernel: Floats) -> Floats:
    """A kernel with a zero diagonal, shifted so that each row sums to 0."""
    size = len(kernel)
    sums = kernel.sum(axis=1) - kernel.diagonal()
    effects = (sums - sums.sum() / (2 * (size - 1))) / (size - 2)
    centred = kernel - effects
    centred -= effects[:, None]
    np.fill_diagonal(centred, 0.0)
    return centred


def _hollow(kernel: Floats, design: Design, rows: NDArray[np.intp]) -> Singles:
    """A kernel U-centred and of unit size, with zeros for the pairs of rows within a unit."""
    centred = _u_centred(kernel)
    if design.clusters is not None:
        centred[design.clusters[rows, None] == design.clusters[rows]] = 0.0
    spread = np.linalg.norm(centred) / len(kernel)
    centred /= spread if spread > ROUNDING else np.inf
    return centred.astype(np.float32)
