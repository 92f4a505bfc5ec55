"""Dependence, tested by rank correlations within blocks, which no marginal law can move."""

import numpy as np
from numpy.typing import NDArray

from ..execution import TileResult, map_tiles
from ..inputs import Floats
from .cuts import Cutter
from .differences import Finding, dense_statistic, flip_pvalue, root_mean_square
from .overall import MOST_KERNEL_ROWS
from .part import Part
from .scores import Singles, feature_tiles, without_batch_means
from .spikes import without_spikes


def dependence(part: Part, usable: NDArray[np.bool_], cutter: Cutter) -> Finding:
    """Whether the rank correlations differ."""
    cuts = cutter.blocks("dependence", MOST_KERNEL_ROWS)
    count, n_varying = cuts.shape[2], int(usable.sum())
    flips = cutter.flips(count)
    tiles = feature_tiles(part.n_features, part.n_rows, cuts[0].size)
    pvalues, products, scores = [], [], np.zeros(part.n_features)
    for cut in cuts:
        gram, own = np.zeros((cut.size, cut.size)), np.zeros((count, count))
        for tile in map_tiles(_gram_tile, (part, cut), tiles, label="Comparing correlations"):
            gram += tile["gram"]
            own += tile["own"]
        rest = without_spikes(gram, n_varying, rank=cut.size - 2 * count)
        whole = _pair_products(gram, cut.shape) - own
        fine = whole if rest is gram else _pair_products(rest, cut.shape) - own
        pvalues.append(flip_pvalue([dense_statistic(g, flips) for g in (whole, fine)], [0.5, 0.5]))
        products.append(whole)
        scores += _feature_scores(part, cut, gram, tiles) / _null_spread(whole, n_varying)
    effect = root_mean_square(np.array(products) / (n_varying * (n_varying - 1)))
    return Finding(float(np.median(pvalues)), effect, scores[None] / len(cuts))


def _ranks(part: Part, cut: NDArray[np.intp], columns: slice) -> Singles:
    """Centred midranks within blocks, as (*cut.shape, features). Without ties, of length 1."""
    blocks = without_batch_means(part.block(columns), part.design).T[cut]
    size = cut.shape[-1]
    ranks = np.zeros(blocks.shape, dtype=np.int8)
    for place in range(1, size):
        later, other = blocks[:, :, place:], blocks[:, :, :-place]
        signs = (later > other).view(np.int8) - (later < other).view(np.int8)
        ranks[:, :, place:] += signs
        ranks[:, :, :-place] -= signs
    return ranks * np.float32((size * (size**2 - 1) / 3) ** -0.5)


def _diagonal_gaps(ranks: Singles) -> Singles:
    """What each feature's correlation with itself adds to a pair's difference. Ties cause it."""
    lengths = np.einsum("gpif,gpif->gpf", ranks, ranks)
    return lengths[1] - lengths[0]


def _gram_tile(shared: tuple[Part, NDArray[np.intp]], columns: slice) -> TileResult:
    ranks = _ranks(*shared, columns)
    flat, gaps = ranks.reshape(-1, ranks.shape[-1]), _diagonal_gaps(ranks)
    return {"gram": flat @ flat.T, "own": gaps @ gaps.T}


def _pair_products(gram: Floats, shape: tuple[int, ...]) -> Floats:
    """The inner products of the pairs' differences in correlation matrices, never formed."""
    blocks = np.square(gram).reshape(*shape, -1).sum(axis=2).reshape(*shape[:2], *shape).sum(axis=4)
    return blocks[0, :, 0] + blocks[1, :, 1] - blocks[0, :, 1] - blocks[1, :, 0]


def _feature_scores(part: Part, cut: NDArray[np.intp], gram: Floats, tiles: list[slice]) -> Floats:
    """Each feature's share of the dense statistic: that of its row of the correlation matrix."""
    groups, pairs, _ = np.indices(cut.shape).reshape(3, -1)
    signs = (2 * groups - 1).astype(np.float32)
    weights = gram.astype(np.float32) * signs * signs[:, None]
    weights[pairs[:, None] == pairs] = 0.0
    shares = map_tiles(_share_tile, (part, cut, weights), tiles, label="Ranking features")
    return np.concatenate([tile["shares"] for tile in shares])


def _share_tile(shared: tuple[Part, NDArray[np.intp], Singles], columns: slice) -> TileResult:
    part, cut, weights = shared
    ranks = _ranks(part, cut, columns)
    flat, gaps = ranks.reshape(-1, ranks.shape[-1]), _diagonal_gaps(ranks)
    own = np.square(gaps.sum(axis=0)) - np.square(gaps).sum(axis=0)
    return {"shares": np.einsum("rf,rf->f", weights @ flat, flat) - own}


def _null_spread(products: Floats, n_varying: int) -> float:
    """The standard deviation of one share if no pair agrees with another and shares are equal."""
    hollow = products[~np.eye(len(products), dtype=bool)]
    return float(np.linalg.norm(hollow) / np.sqrt(n_varying)) or np.inf
