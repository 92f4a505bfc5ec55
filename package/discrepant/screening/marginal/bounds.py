"""Conservative p-values that take no permutations, and their sharpening by shared ones."""

from typing import NamedTuple

import numpy as np

from ...calibration import labelings
from ...calibration.pooled import sharpened
from ...execution import TileResult, map_tiles
from ...inputs import Floats, Study
from ...mac.single import Cases, Contrasts
from ...mac.ties import Counts, Indices, SortedFeatures
from .contrasts import CELLS_PER_TILE, Statistic, contrasts, sort_columns
from .interval_tails import EXACT_BLOCKS, interval_tails
from .rank_tails import rank_tails

SMALLEST_PVALUE = 1e-300
# Features share permutations if their numbers of distinct values lie between the same two of
# these. Below the first, bounds need no sharpening.
FAMILY_STARTS = (EXACT_BLOCKS + 1, 8, 32)
LEAST_DRAWS, MOST_DRAWS = 1000, 10_000
DRAWS_PER_FEATURE = 10


class Draws(NamedTuple):
    """A tile of permutations: so many of them, dealt out among some columns."""

    family: int
    columns: Indices
    count: int
    seed: tuple[int, int, int]


def pvalue_bounds(
    features: SortedFeatures, which: Indices, found: list[Contrasts], statistic: Statistic
) -> Floats:
    """Two rows: Bonferroni's bound over groups and components, and a floor for its p-value."""
    parts = [
        interval_tails(features, which, contrast.members, contrast.statistic, statistic == "ks")
        for contrast in found
    ]
    n_parts = np.full(len(which), len(found))
    if statistic == "combined":
        # With few distinct values, MAC₁ already tries every cut that a shift could show at.
        ranked = features.n_blocks[which] > EXACT_BLOCKS
        n_parts[ranked] *= 2
        for contrast in found:
            tail = np.where(ranked, rank_tails(features, which, contrast), np.inf)
            parts.append(np.stack([tail, tail]))
    best = parts[0]
    for part in parts[1:]:
        best = np.where(part[0] < best[0], part, best)
    best[0] *= n_parts
    return np.maximum(best, SMALLEST_PVALUE)


def shared_pvalues(
    study: Study, statistic: Statistic, bounds: Floats, n_blocks: Counts, seed: int
) -> Floats:
    """Sharpen the bounds by permutations shared among features with like ties."""
    families = np.searchsorted(FAMILY_STARTS, n_blocks, side="right")
    members = {f: np.flatnonzero(families == f) for f in np.unique(families).tolist() if f}
    tiles = [
        tile
        for family, columns in members.items()
        for tile in _plan_draws(family, columns, len(study.rows), seed)
    ]
    drawn: dict[int, list[Floats]] = {family: [] for family in members}
    if tiles:
        parts = map_tiles(_draw_bounds, (study, statistic), tiles, label="Calibrating")
        for tile, part in zip(tiles, parts, strict=True):
            drawn[tile.family].append(part["bound"])
    pvalues = np.minimum(bounds, 1.0)
    for family, columns in members.items():
        pvalues[columns] = sharpened(bounds[columns], np.concatenate(drawn[family]))
    return pvalues


def _plan_draws(family: int, columns: Indices, rows: int, seed: int) -> list[Draws]:
    total = min(max(len(columns) // 2, LEAST_DRAWS), MOST_DRAWS)
    n_tiles = min(-(-total * rows // CELLS_PER_TILE), total // DRAWS_PER_FEATURE)
    count = -(-total // n_tiles)
    places = np.random.default_rng([seed, family]).integers(
        len(columns), size=(n_tiles, count // DRAWS_PER_FEATURE)
    )
    return [
        Draws(family, np.sort(columns[chosen]), count, (seed, family, tile))
        for tile, chosen in enumerate(places)
    ]


def _draw_bounds(shared: tuple[Study, Statistic], draws: Draws) -> TileResult:
    study, statistic = shared
    features = sort_columns(study, draws.columns)
    picks = np.arange(draws.count)
    labels = next(labelings(study.design, draws.count, draws.seed, draws.count))
    cases = Cases(picks * len(draws.columns) // draws.count, labels, picks)
    found = contrasts(features, cases, statistic, len(study.design.groups))
    return {"bound": pvalue_bounds(features, cases.features, found, statistic)[0]}
