"""Tests and effect sizes from the differences within pairs of blocks."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..calibration import Null
from ..calibration.combination import combined_evidence
from ..inputs import Floats
from .scores import Singles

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
    found = np.empty((*differences.shape[:-2], len(flips)), dtype=np.float32)
    for index in np.ndindex(found.shape[:-1]):
        totals = differences[index].astype(np.float32) @ flips.T
        found[index] = np.maximum(totals.max(axis=0), -totals.min(axis=0))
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
    margin = stdtrit(count - 1, (1 + CONFIDENCE) / 2) * np.sqrt(variance + more_variance)
    margin += bias * abs(agreement.mean())
    squares = agreement.mean() + np.array([0, -margin, margin])
    return Effect(*np.sqrt(np.maximum(squares, 0.0)).tolist())


def _hollow(gram: Floats) -> Floats:
    return gram * (1 - np.eye(gram.shape[-1]))
