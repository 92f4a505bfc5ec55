"""Tests and effect sizes from the differences within pairs of blocks."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..calibration import Null
from ..calibration.combination import combined_evidence
from ..inputs import Floats
from .scores import Singles, feature_tiles

CONFIDENCE = 0.95
ROUNDING = 1e-9


class Effect(NamedTuple):
    """An estimate with its confidence interval."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Finding:
    """What the test of one kind found in two groups, before the kinds are weighed together.

    ``scores`` is (summaries, features). A score is near standard normal for a feature that does
    not differ, and positive where the second group has more.
    """

    pvalue: float
    effect: Effect
    scores: Floats = field(repr=False)


def unit_length(differences: Floats) -> Floats:
    """Give each feature's differences length 1. Flipping their signs does not change that."""
    lengths = np.sqrt(np.vecdot(differences, differences))
    return differences / np.where(lengths > ROUNDING, lengths, np.inf)[..., None]


def grams(differences: Floats) -> Floats:
    """The inner products of the pairs, from (..., features, pairs)."""
    return differences.swapaxes(-1, -2) @ differences


def peaks(differences: Floats, flips: Singles) -> Singles:
    """The largest squared total of any feature, under each pattern of signs."""
    found = np.zeros((*differences.shape[:-2], len(flips)), dtype=np.float32)
    singles = differences.astype(np.float32)
    for rows in feature_tiles(differences.shape[-2], 2 * len(flips), usual_width=32):
        for index in np.ndindex(found.shape[:-1]):
            totals = singles[index][rows] @ flips.T
            np.maximum(found[index], np.abs(totals, out=totals).max(axis=0), out=found[index])
    return np.square(found)


def dense_statistic(gram: Floats, flips: Singles) -> Floats:
    """How far the pairs agree with each other, under each pattern of signs."""
    hollow = _hollow(gram)
    size = np.linalg.norm(hollow)
    return np.vecdot(flips @ (hollow / (size if size > ROUNDING else np.inf)), flips)


def common_statistic(totals: Floats, flips: Singles) -> Floats:
    """The squared sum of the pairs' totals over all features, under each pattern of signs."""
    return np.square(flips @ unit_length(totals))


def flip_pvalue(statistics: list[Floats], weights: list[float]) -> float:
    """The p-value of statistics whose first values are the observed ones."""
    evidence = combined_evidence(np.column_stack(statistics), np.array(weights))
    return Null(evidence[0], evidence, exact=True, tolerance=ROUNDING).pvalue


def root_mean_square(grams_by_cut: Floats, more_variance: float = 0.0, bias: float = 0.0) -> Effect:
    """The length of the expected difference, from the pairs' inner products in each cut.

    Products of different pairs estimate its square without bias, and the jackknife gives their
    variance. Averaging the cuts can only lower that variance, so the interval errs wide.
    Where the differences were divided by an estimate, ``more_variance`` is what that adds, and
    ``bias`` is the share of the square by which it may be off.
    """
    from scipy.special import stdtrit

    count = grams_by_cut.shape[-1]
    agreement = _hollow(grams_by_cut).sum(axis=-1) / (count - 1)
    variance = 4 * (count - 1) / (count - 2) ** 2 * agreement.var(axis=-1).mean()
    square, quantile = agreement.mean(), stdtrit(count - 1, (1 + CONFIDENCE) / 2)
    margin = quantile * np.sqrt(variance + more_variance)
    # Along one direction the limits are (d ± e)² = d² ± 2de + e². The jackknife gives only 2de.
    curve = quantile**2 * _leading_variance(grams_by_cut) / count
    low = (square - margin + min(curve, square, margin / 2)) / (1 + bias)
    high = square + margin + curve + bias * abs(square)
    return Effect(*np.sqrt(np.maximum([square, low, high], 0.0)).tolist())


def _leading_variance(grams_by_cut: Floats) -> float:
    """The variance of the differences along the direction in which they vary most."""
    count = grams_by_cut.shape[-1]
    centring = np.eye(count) - 1 / count
    values = np.linalg.eigvalsh(_hollow(centring @ grams_by_cut @ centring))
    # Without the diagonal, noise spreads the eigenvalues evenly about their median.
    lead = values[:, -1] + values[:, 0] - 2 * np.median(values, axis=1)
    return max(float(lead.mean()), 0.0) / (count - 1)


def _hollow(gram: Floats) -> Floats:
    return gram * (1 - np.eye(gram.shape[-1]))
