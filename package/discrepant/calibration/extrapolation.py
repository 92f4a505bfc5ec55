"""Tails beyond the permutations drawn, for designs with strata or clusters."""

import math

import numpy as np
from numpy.typing import NDArray

from ..inputs import Design, Floats
from .urns import log_factorials

# A discrete statistic's tail is a staircase, whose steps stand above any smooth curve through it.
LUMP_MARGIN = 2.0


def exponential_tail(observed: Floats, largest: Floats, n_draws: int, inflation: Floats) -> Floats:
    """Extend the top of each null sample, given in rising order, by an exponential tail.

    The values are minus the logarithms of p-values under a simpler null. So the scale is at least
    1, and at least the ``inflation`` of that null's variances. Its estimate is raised by a
    standard error, and the rest of its error is averaged over, which gives a power law.
    """
    count = largest.shape[1] - 1
    mean_excess = (largest[:, 1:] - largest[:, :1]).mean(axis=1)
    scale = np.maximum(mean_excess * (1 + count**-0.5), np.maximum(inflation, 1.0))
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
