"""Conservative p-values that take no permutations."""

import numpy as np

from ...inputs import Floats
from ...mac.single import Contrasts
from ...mac.ties import Indices, SortedFeatures
from .contrasts import Statistic
from .interval_tails import EXACT_BLOCKS, interval_tails
from .rank_tails import rank_tails

SMALLEST_PVALUE = 1e-300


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
