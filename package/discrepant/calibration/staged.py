"""Permutation p-values for many tests, with more labelings only where they matter.

A test goes on to the next stage only if its p-value is below a cutoff, and cutoffs fall from
stage to stage. So a final p-value is at most α only if one particular stage's is, and it is as
valid as those are.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..inputs import Design, Floats, Labels
from .relabelling import LABELS_AT_ONCE, all_labelings, count_labelings, labelings

FIRST_STAGE = 31
GROWTH = 8
ENOUGH_HITS = 10
# The last stage lists every labeling if there are at most this many times the draws asked for.
WORTH_LISTING = 10

Indices = NDArray[np.intp]
Values = NDArray[np.float32]
# Some tests and some labelings -> (tests, components, labelings). Large values speak against.
Statistics = Callable[[Indices, Labels], Floats]
# Some tests and their values, the observed labeling's first -> p-values beyond those draws.
Tail = Callable[[Indices, Values], Floats]


class Effort(NamedTuple):
    """The most random labelings for a test, and whether clear nulls may stop early."""

    n_resamples: int
    stop_early: bool = True

    def can_list(self, design: Design) -> bool:
        """Whether the last stage is exact."""
        return count_labelings(design) <= WORTH_LISTING * self.n_resamples


def staged_pvalues(
    statistics: Statistics, tail: Tail, n_tests: int, design: Design, effort: Effort, seed: int
) -> Floats:
    """Each test's p-value for the smallest p-value among its components."""
    exact = effort.can_list(design)
    last = int(count_labelings(design)) if exact else effort.n_resamples
    block = max(1, LABELS_AT_ONCE // len(design.labels))

    def evaluate(tests: Indices, labels: Labels) -> Values:
        # Single precision makes ties of values that differ only by rounding.
        return statistics(tests, labels).astype(np.float32)

    pvalues, tests = np.ones(n_tests), np.arange(n_tests)
    values = evaluate(tests, design.labels[None, :])
    for stage, count in enumerate(_stages(last, effort.stop_early)):
        if exact and count == last:
            values = np.concatenate([values[..., :1], evaluate(tests, all_labelings(design))], 2)
            pvalues[tests] = _hits(values[..., 1:], values[..., :1]) / last
            return pvalues
        drawn = labelings(design, count + 1 - values.shape[2], [seed, stage], block)
        values = np.concatenate([values, *(evaluate(tests, labels) for labels in drawn)], axis=2)
        hits = _hits(values, values[..., :1])
        pvalues[tests] = hits / (count + 1)
        if count < last:
            tests, values = tests[hits <= ENOUGH_HITS], values[hits <= ENOUGH_HITS]
        if not len(tests):
            return pvalues
    unmatched = (values[..., 0] > values[..., 1:].max(axis=2)).any(axis=1)
    if unmatched.any():
        tests = tests[unmatched]
        pvalues[tests] = np.minimum(pvalues[tests], tail(tests, values[unmatched]))
    return pvalues


def _stages(last: int, stop_early: bool) -> list[int]:
    counts, count = [], FIRST_STAGE
    while stop_early and 3 * count < last:
        counts.append(count)
        count = GROWTH * (count + 1) - 1
    return [*counts, last]


def _hits(values: Values, observed: Values) -> Indices:
    """How many labelings rank, on some component, as high as the observed one does on its best."""
    rank = np.count_nonzero(values >= observed, axis=2).min(axis=1)
    if values.shape[1] == 1:
        return rank
    count = values.shape[2]
    next_best = np.sort(values, axis=2)[np.arange(len(values)), :, count - 1 - rank]
    return np.where(rank == count, count, (values > next_best[..., None]).any(axis=1).sum(axis=1))
