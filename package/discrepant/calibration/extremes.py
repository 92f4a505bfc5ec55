"""P-values of a largest chi-square, within and beyond its permuted values."""

import math

import numpy as np

from ..inputs import Floats
from .permutation import RELATIVE_TOLERANCE

# With so many draws at or above a value, their count is its p-value.
ENOUGH = 10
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


def maximum_pvalues(observed: Floats, draws: Floats, share: float) -> Floats:
    """The share of draws that reach each value, continued by an exponential tail.

    The tail starts where `ENOUGH` draws are left. Its scale is a Gumbel law's of the draws'
    variance, but at least `least_scale`.

    >>> draws = np.random.default_rng(0).gumbel(scale=2.5, size=9999)
    >>> np.log10(maximum_pvalues(np.array([0.0, 11.5, 46.0]), draws, 0.5)).round().tolist()
    [-0.0, -2.0, -8.0]
    """
    draws = np.sort(draws)
    reached = len(draws) - np.searchsorted(draws, observed * (1 - RELATIVE_TOLERANCE))
    counted = (reached + 1) / (len(draws) + 1)
    scale = max(GUMBEL_SCALE * draws.std(), least_scale(share))
    excess = np.maximum(observed - draws[-ENOUGH], 0.0)
    fitted = (ENOUGH + 1) / (len(draws) + 1) * np.exp(-excess / scale)
    return np.where(reached >= ENOUGH, counted, np.maximum(fitted, reached / (len(draws) + 1)))
