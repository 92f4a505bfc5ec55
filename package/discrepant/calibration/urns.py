"""Tails of counts and sums when a group is drawn from the rows without replacement."""

import math

import numpy as np

from ..execution.jit import compiled
from ..inputs import Floats

NEWTON_STEPS = 60
# Within so many standard deviations of its mean, a sum needs no saddlepoint.
NORMAL_WITHIN = 2.0


def log_factorials(largest: int) -> Floats:
    """log k! for k from 0 to ``largest``."""
    return np.concatenate([[0.0], np.log(np.arange(1, largest + 1)).cumsum()])


@compiled(inline="always")
def log_choose(log_factorial: Floats, total: int, chosen: int) -> float:
    """The logarithm of a binomial coefficient."""
    whole, part, rest = np.uintp(total), np.uintp(chosen), np.uintp(total - chosen)
    return log_factorial[whole] - log_factorial[part] - log_factorial[rest]


@compiled(inline="always")
def hypergeometric_tail(
    log_factorial: Floats, size: int, members: int, drawn: int, least: int, terms: int
) -> float:
    """The chance of at least ``least`` members among ``drawn`` rows, for a count above its mean.

    After so many exact terms a geometric series bounds the others from above.
    """
    term = math.exp(
        log_choose(log_factorial, members, least)
        + log_choose(log_factorial, size - members, drawn - least)
        - log_choose(log_factorial, size, drawn)
    )
    total, count = 0.0, least
    while True:
        fewer = (members - count) * (drawn - count)
        more = (count + 1) * (size - members - drawn + count + 1)
        if count - least >= terms or term <= 1e-13 * total:
            return total + term * more / (more - fewer)
        total += term
        term *= fewer / more
        count += 1


@compiled(_nrt=False)
def saddlepoint_tail(scores: Floats, counts: Floats, members: int, target: float) -> float:
    """The chance that a group's scores sum to ``target`` or more, by Skovgaard's formula.

    ``counts[i]`` rows have ``scores[i]``. The scores have mean 0 and variance near 1, and the
    target lies well above 0 and below the largest sum.
    """
    size = counts.sum()
    share = members / size
    intercept, slope = math.log(share / (1 - share)), 0.0
    determinant = 1.0
    for _ in range(NEWTON_STEPS):
        count_gap, sum_gap, weight, first, second = float(members), target, 0.0, 0.0, 0.0
        for i in range(len(scores)):
            chance = 1 / (1 + math.exp(-intercept - slope * scores[i]))
            variance = counts[i] * chance * (1 - chance)
            count_gap -= counts[i] * chance
            sum_gap -= counts[i] * chance * scores[i]
            weight += variance
            first += variance * scores[i]
            second += variance * scores[i] ** 2
        determinant = weight * second - first**2
        shift = (second * count_gap - first * sum_gap) / determinant
        turn = (weight * sum_gap - first * count_gap) / determinant
        # Far from the solution the logistic curve is too flat for a whole step.
        damping = min(1.0, (1 + slope / 2) / (abs(turn) + abs(shift) / 2 + 1e-300))
        intercept, slope = intercept + damping * shift, slope + damping * turn
        if shift * count_gap + turn * sum_gap < 1e-4:
            break
    rate = intercept * members + slope * target
    rate -= members * math.log(share) + (size - members) * math.log(1 - share)
    for i in range(len(scores)):
        odds = intercept + slope * scores[i]
        rate -= counts[i] * (max(odds, 0.0) + math.log(1 + math.exp(-abs(odds))))
    return saddlepoint_formula(rate, slope * math.sqrt(determinant / (members * (1 - share))))


@compiled(inline="always")
def saddlepoint_formula(rate: float, wald: float) -> float:
    """Barndorff-Nielsen's upper tail, from the large-deviation rate and the standardised tilt."""
    root = math.sqrt(2 * rate)
    return math.erfc((root + math.log(wald / root) / root) / math.sqrt(2)) / 2
