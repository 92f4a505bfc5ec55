"""P-values of a largest chi-square, within and beyond its permuted values."""

import math

import numpy as np

from ..inputs import Floats
from .permutation import RELATIVE_TOLERANCE

# With so many draws at or above a value, their count is its p-value.
ENOUGH = 10
MANY_DRAWS, LEAST_TAIL = 4096, 200
CHI_SQUARE_SCALE = 2.0
GUMBEL_SCALE = math.sqrt(6) / math.pi


def least_scale(share: float) -> float:
    """How far a chi-square must rise, far out, to become e times rarer.

    ``share`` is the smaller group's. A cell of that group alone gains (1 - share) / share with
    each row, at the chance ``share``, which is slower than the usual tail if the group is small.

    >>> least_scale(0.5), round(least_scale(0.1), 1)
    (2.0, 3.9)
    """
    return max(CHI_SQUARE_SCALE, (1 - share) / (share * -math.log(share)))


def maximum_pvalues(observed: Floats | float, draws: Floats, share: float) -> Floats:
    """The share of draws that reach each value, continued by an exponential tail.

    Its scale is the mean excess of the largest draws, or if those are few, that of a Gumbel law
    with the draws' variance. It is at least `least_scale`.

    >>> draws = np.random.default_rng(0).gumbel(scale=2.5, size=9999)
    >>> np.log10(maximum_pvalues(np.array([5.8, 11.5, 46.0]), draws, 0.5)).round().tolist()
    [-1.0, -2.0, -8.0]
    """
    draws, total = np.sort(draws), len(draws) + 1
    if len(draws) >= MANY_DRAWS:
        tail = draws[-max(len(draws) // 100, LEAST_TAIL) :]
        scale = np.mean(tail[1:] - tail[0])
    else:
        tail = draws[-max(len(draws) // 8, ENOUGH) :]
        scale = GUMBEL_SCALE * draws.std()
    excess = np.maximum(observed - tail[0], 0.0)
    fitted = (len(tail) + 1) / total * np.exp(-excess / max(scale, least_scale(share)))
    reached = len(draws) - np.searchsorted(draws, observed * (1 - RELATIVE_TOLERANCE))
    beyond = np.clip(fitted, reached / total, (ENOUGH + 1) / total)
    return np.where(reached >= ENOUGH, (reached + 1) / total, beyond)
