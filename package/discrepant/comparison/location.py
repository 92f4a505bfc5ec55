"""Location, tested by the differences of matched rows, whose means no other kind can move."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..execution import TileResult
from .blocks import TINY, Pass
from .cuts import N_CUTS, Cutter
from .differences import (
    Finding,
    dense_statistic,
    flip_pvalue,
    grams,
    root_mean_square,
    unit_length,
)
from .extremes import fragility, shortfall
from .part import Part
from .spikes import without_spikes

# Dense, dense without spikes, sparse.
WEIGHTS = [0.5, 0.2, 0.3]
# With a gap of this many standard deviations, a feature is constant within each group.
LARGEST_GAP = 1e12
# Over the rows a group, the allowance for the squared effect's relative bias on skewed data.
BIAS = 3


def location(part: Part, usable: NDArray[np.bool_], cutter: Cutter) -> Finding:
    """Whether the means differ."""
    from scipy import sparse

    cuts = sparse.vstack([cutter.mean_differences() for _ in range(N_CUTS)], format="csr")
    flips = cutter.flips(cuts.shape[0] // (2 * N_CUTS))
    totals = Pass(part, cuts, usable, flips).totals(_location_tile, "Comparing means")
    n_used = int(usable.sum())
    pvalues = []
    for gram, peak in zip(totals["grams"], totals["peaks"], strict=True):
        dense = [dense_statistic(g, flips) for g in (gram, without_spikes(gram, n_used))]
        pvalues.append(flip_pvalue([*dense, peak], WEIGHTS))
    # A row with large residuals widens the standard deviations, and so shrinks the effect.
    pulls: NDArray[Any] = totals["pulls"] / (n_used * part.n_rows)
    if part.design.clusters is not None:
        pulls = np.bincount(part.design.clusters, pulls)
    effect = root_mean_square(
        totals["effects"] / n_used, float(pulls @ pulls), BIAS / cutter.n_pairs
    )
    missed = shortfall(float(totals["fragility"] / (totals["squared_gaps"] + TINY)))
    effect = effect._replace(low=effect.low * math.exp(-missed / 2))
    if totals["n_separating"]:
        effect = effect._replace(estimate=math.inf, high=math.inf)
    return Finding(float(np.median(pvalues)), effect, totals["scores"])


def _location_tile(shared: Pass, columns: slice) -> TileResult:
    design = shared.part.design
    values, labels = shared.values(columns), design.labels
    differences = (shared.cuts @ values.T).reshape(N_CUTS, 2, -1, len(values)).swapaxes(2, 3)
    one_to_one, averaged = unit_length(differences).swapaxes(0, 1)
    members = np.eye(2)[labels]
    means = values @ (members / members.sum(axis=0))
    squares = np.square(values - means @ members.T)
    # Two degrees of freedom fewer make the reciprocal unbiased for normal data.
    within = squares.sum(axis=1) / (len(labels) - 4)
    gaps = np.square(means[:, 1] - means[:, 0])
    separates = gaps > within * LARGEST_GAP**2
    variances = np.where(separates, np.inf, within + TINY)
    pulls = (gaps / variances**2) @ squares
    return {
        "grams": grams(averaged),
        "peaks": shared.peaks(one_to_one),
        "effects": grams(differences[:, 1] / np.sqrt(variances)[:, None]),
        "pulls": pulls - pulls.mean(),
        "n_separating": separates.sum(),
        "squared_gaps": np.sum(gaps / variances),
        "fragility": (gaps / variances) @ fragility(squares.take(design.units, axis=1)),
        "scores": averaged.sum(axis=2).mean(axis=0)[None],
    }
