"""The null law of a group's sum of scores, when labels move within strata and by clusters."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..execution.jit import compiled
from ..inputs import Design, Floats
from .urns import NEWTON_STEPS, NORMAL_WITHIN, saddlepoint_formula

Indices = NDArray[np.intp]

NEGLIGIBLE = 1e-18


class Urns(NamedTuple):
    """A group as ``chosen[s]`` units drawn from each stratum, units ``starts[s]:starts[s + 1]``.

    Unit ``u`` is made of the rows ``rows[firsts[u]:firsts[u + 1]]``.
    """

    rows: Indices
    firsts: Indices
    starts: Indices
    chosen: Indices

    @classmethod
    def of(cls, design: Design, group: int) -> "Urns":
        """The urns from which a design draws one of its groups."""
        each = np.arange(len(design.labels))
        strata = np.zeros_like(each) if design.strata is None else design.strata
        units = each if design.clusters is None else design.clusters
        rows = np.lexsort([units, strata])
        firsts = np.flatnonzero(np.diff(units[rows], prepend=-1))
        starts = np.flatnonzero(np.diff(strata[rows[firsts]], prepend=-1, append=-1))
        chosen = np.add.reduceat(design.labels[rows[firsts]] == group, starts[:-1], dtype=np.intp)
        return cls(rows, firsts, starts, chosen)

    def centred(self, scores: Floats) -> tuple[Floats, Floats]:
        """For (features, rows) scores: the sum's mean, and unit totals centred in their strata."""
        totals = np.add.reduceat(scores[:, self.rows], self.firsts, axis=1)
        sizes = np.diff(self.starts)
        means = np.add.reduceat(totals, self.starts[:-1], axis=1) / sizes
        return (means * self.chosen).sum(axis=1), totals - np.repeat(means, sizes, axis=1)

    def variance(self, centred: Floats) -> Floats:
        """The sum's variance, from centred unit totals."""
        sizes = np.diff(self.starts)
        weights = self.chosen * (sizes - self.chosen) / (sizes * np.maximum(sizes - 1, 1))
        return (centred**2 * np.repeat(weights, sizes)).sum(axis=-1)

    def two_sided_tail(self, centred: Floats, distance: float, step: float) -> float:
        """The chance that one feature's sum, which moves by ``step``, is so far from its mean."""
        deviation = math.sqrt(self.variance(centred))
        if distance - step / 2 <= NORMAL_WITHIN * deviation:
            return 1.0
        stratum = np.repeat(np.arange(len(self.chosen)), np.diff(self.starts))
        is_top = np.arange(len(stratum)) - self.starts[stratum] < self.chosen[stratum]
        tail, work = 0.0, np.empty((3, self.chosen.max() + 2))
        for scores in (centred / deviation, -centred / deviation):
            target = distance / deviation
            if scores[np.lexsort([-scores, stratum])][is_top].sum() >= target * (1 - 1e-6):
                corrected = target - step / 2 / deviation
                tail += _upper_tail(scores, self.starts, self.chosen, target, corrected, work)
        return tail


@compiled
def _upper_tail(
    scores: Floats, starts: Indices, chosen: Indices, target: float, corrected: float, work: Floats
) -> float:
    """The saddlepoint tail from the exact cumulant function, or Chernoff's bound if smaller."""
    tilt, change, cumulant, variance = corrected, 0.0, 0.0, 0.0
    for _ in range(NEWTON_STEPS):
        tilt += change
        cumulant = mean = variance = 0.0
        for stratum, count in enumerate(chosen):
            units = scores[starts[stratum] : starts[stratum + 1]]
            if 0 < count < len(units):
                parts = _tilted_draw(units, count, tilt, work)
                cumulant, mean, variance = cumulant + parts[0], mean + parts[1], variance + parts[2]
        variance = max(variance, 1e-12)
        change = min(max((corrected - mean) / variance, -tilt / 2), tilt)
        if change * (corrected - mean) < 1e-3:
            break
    saddlepoint = saddlepoint_formula(tilt * corrected - cumulant, tilt * math.sqrt(variance))
    return min(saddlepoint, math.exp(cumulant - tilt * target))


@compiled
def _tilted_draw(
    scores: Floats, count: int, tilt: float, work: Floats
) -> tuple[float, float, float]:
    """The cumulant function and its first two derivatives, for the sum of ``count`` scores.

    Units are taken independently, with odds that grow with their scores. For each number taken,
    the recursion carries its chance and the first two moments of the sum.
    """
    intercept, size = _balancing_intercept(scores, count, tilt), len(scores)
    chance, first, second = work[0], work[1], work[2]
    for k in range(count + 2):
        chance[k] = first[k] = second[k] = 0.0
    # The number taken is kept one place up, so that place 0 is always empty.
    chance[1], low, high = 1.0, 1, 1
    cumulant = math.lgamma(count + 1) + math.lgamma(size - count + 1) - math.lgamma(size + 1)
    for score in scores:
        odds = intercept + tilt * score
        total = max(odds, 0.0) + math.log(1 + math.exp(-abs(odds)))
        take, leave = math.exp(odds - total), math.exp(-total)
        cumulant += total
        high += high <= count and chance[high] > NEGLIGIBLE
        for k in range(high, low - 1, -1):
            moved = first[k - 1] + score * chance[k - 1]
            second[k] = leave * second[k] + take * (second[k - 1] + score * (first[k - 1] + moved))
            first[k] = leave * first[k] + take * moved
            chance[k] = leave * chance[k] + take * chance[k - 1]
        if low < high and chance[low] < NEGLIGIBLE:
            chance[low] = first[low] = second[low] = 0.0
            low += 1
    whole = chance[count + 1]
    mean = first[count + 1] / whole
    return cumulant + math.log(whole) - intercept * count, mean, second[count + 1] / whole - mean**2


@compiled
def _balancing_intercept(scores: Floats, count: int, tilt: float) -> float:
    """Log odds at which about ``count`` units are taken, so that no chance underflows."""
    even = math.log(count / (len(scores) - count))
    low, high = np.inf, -np.inf
    for score in scores:
        low, high = min(low, even - tilt * score), max(high, even - tilt * score)
    while True:
        middle, expected = (low + high) / 2, 0.0
        for score in scores:
            expected += 1 / (1 + math.exp(-middle - tilt * score))
        if abs(expected - count) < 0.5:
            return middle
        low, high = (middle, high) if expected < count else (low, middle)
