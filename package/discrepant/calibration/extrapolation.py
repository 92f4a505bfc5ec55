"""Tails beyond the permutations drawn, for designs with strata or clusters."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..inputs import Design, Floats
from .tails import pearson3_tail
from .urns import log_factorials

# A discrete statistic's tail is a staircase, whose steps stand above any smooth curve through it.
LUMP_MARGIN = 2.0


def exponential_tail(observed: Floats, largest: Floats, n_draws: int) -> Floats:
    """Extend the top of each null sample, given in rising order, by an exponential tail.

    The values are minus the logarithms of p-values under a simpler null, so the scale is taken
    to be at least 1. It is raised by a standard error, and the rest of its error is averaged
    over, which gives a power law.
    """
    count = largest.shape[1] - 1
    mean_excess = (largest[:, 1:] - largest[:, :1]).mean(axis=1)
    scale = np.maximum(mean_excess * (1 + count**-0.5), 1.0)
    distance = np.maximum(observed - largest[:, 0], 0.0) / scale
    return LUMP_MARGIN * (count + 1) / n_draws * (1 + distance / count) ** -count


def chance_of_same_table(values: Floats, design: Design) -> float:
    """The chance that a labeling only trades labels among equal values: a floor for any p-value.

    >>> design = Design(np.array([0, 0, 1, 1], dtype=np.uint8), ("a", "b"))
    >>> round(chance_of_same_table(np.array([0, 0, 0, 1]), design), 9)
    0.5
    """
    if design.clusters is not None:
        return 0.0
    log_factorial = log_factorials(len(values))

    def log_labelings(cells: NDArray[np.intp]) -> float:
        whole = np.unique(cells, return_counts=True)[1]
        parts = np.unique(cells * len(design.groups) + design.labels, return_counts=True)[1]
        return float(log_factorial[whole].sum() - log_factorial[parts].sum())

    strata = np.zeros(len(values), np.intp) if design.strata is None else design.strata
    ties = np.unique(values, return_inverse=True)[1]
    return math.exp(log_labelings(strata * len(values) + ties) - log_labelings(strata))


class SumMoments(NamedTuple):
    """The exact null mean and variance of a group's sum of scores, with an entry per feature.

    The strata's third moments are added up by sign, so that opposite skews cannot cancel.
    """

    mean: Floats
    variance: Floats
    third_up: Floats
    third_down: Floats

    @classmethod
    def of(cls, scores: Floats, design: Design, group: int) -> "SumMoments":
        """From (features, rows) scores."""
        units = design.units
        if design.clusters is not None:
            scores = _totals(scores, design.clusters)
        strata = np.zeros(len(units), np.intp) if design.strata is None else design.strata[units]
        size = np.bincount(strata).astype(float)
        chosen = np.bincount(strata, design.labels[units] == group)
        means = _totals(scores, strata) / size
        centred = scores - means[:, strata]
        second = chosen * (size - chosen) / (size * np.maximum(size - 1, 1))
        third = second * (size - 2 * chosen) / np.maximum(size - 2, 1)
        thirds = _totals(centred**2 * centred, strata) * third
        return cls(
            (means * chosen).sum(axis=1),
            (centred**2 * second[strata]).sum(axis=1),
            np.maximum(thirds, 0).sum(axis=1),
            np.maximum(-thirds, 0).sum(axis=1),
        )

    def two_sided_tail(self, distance: Floats) -> Floats:
        """The chance of a sum at least this far from its mean, by Pearson III on each side."""
        deviation = np.sqrt(np.maximum(self.variance, 1e-12))
        upper, lower = (
            pearson3_tail(distance / deviation, third / deviation**3)
            for third in (self.third_up, self.third_down)
        )
        return upper + lower


def _totals(scores: Floats, codes: NDArray[np.intp]) -> Floats:
    order = np.argsort(codes, kind="stable")
    return np.add.reduceat(scores[:, order], np.unique(codes[order], return_index=True)[1], axis=1)
