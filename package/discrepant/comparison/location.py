"""Location, tested by the differences of matched rows, whose means no other kind can move."""

import numpy as np
from numpy.typing import NDArray

from ..execution import TileResult
from .blocks import Pass
from .cuts import N_CUTS, Cutter
from .differences import (
    Finding,
    dense_statistic,
    flip_pvalue,
    grams,
    peaks,
    root_mean_square,
    unit_length,
)
from .part import Part
from .spikes import without_spikes

# Dense, dense without spikes, sparse.
WEIGHTS = [0.5, 0.2, 0.3]
# A feature that is constant within each group counts as about 200 standard deviations apart.
LEAST_SHARE_WITHIN = 1e-4


def location(part: Part, usable: NDArray[np.bool_], cutter: Cutter) -> Finding:
    """Whether the means differ."""
    from scipy import sparse

    cuts = sparse.vstack([cutter.mean_differences() for _ in range(N_CUTS)], format="csr")
    flips = cutter.flips(cuts.shape[0] // (2 * N_CUTS))
    totals = Pass(part, cuts, flips, usable).totals(_location_tile, "Comparing means")
    n_used = int(usable.sum())
    pvalues = []
    for gram, peak in zip(totals["grams"], totals["peaks"], strict=True):
        dense = [dense_statistic(g, flips) for g in (gram, without_spikes(gram, n_used))]
        pvalues.append(flip_pvalue([*dense, peak], WEIGHTS))
    effect = root_mean_square(totals["effects"] / n_used)
    return Finding(float(np.median(pvalues)), effect, totals["scores"])


def _location_tile(shared: Pass, columns: slice) -> TileResult:
    values, labels = shared.values(columns), shared.part.design.labels
    differences = (shared.cuts @ values.T).reshape(N_CUTS, 2, -1, len(values)).swapaxes(2, 3)
    one_to_one, averaged = unit_length(differences).swapaxes(0, 1)
    groups = [values.compress(labels == label, axis=1) for label in (0, 1)]
    # Two degrees of freedom fewer make the reciprocal unbiased for normal data.
    within = sum(group.var(axis=1) * group.shape[1] for group in groups) / (len(labels) - 4)
    spreads = np.sqrt(np.maximum(within, LEAST_SHARE_WITHIN * values.var(axis=1) + 1e-18))
    return {
        "grams": grams(averaged),
        "peaks": peaks(one_to_one, shared.flips),
        "effects": grams(differences[:, 1] / spreads[:, None]),
        "scores": averaged.sum(axis=2).mean(axis=0)[None],
    }
