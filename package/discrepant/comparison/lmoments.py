"""L-skewness and L-kurtosis: measures of shape that are bounded, and need only a finite mean."""

from functools import lru_cache

import numpy as np

from ..inputs import Floats
from .blocks import TINY

SHORT = 6


def l_ratios(values: Floats) -> Floats:
    """The L-skewness and L-kurtosis along the last axis, stacked. A constant has 0.

    >>> l_ratios(np.array([0.0, 0.0, 0.0, 1.0])).round(6).tolist()
    [1.0, 1.0]
    """
    size = values.shape[-1]
    ordered = _sorted_columns(values.reshape(-1, size).T)
    moments = _gap_weights(size) @ np.diff(ordered, axis=0)
    return (moments[1:] / (moments[0] + TINY)).reshape(2, *values.shape[:-1])


def _sorted_columns(values: Floats) -> Floats:
    """Short columns are sorted all at once, by exchanging neighbours."""
    if len(values) > SHORT:
        return np.sort(values, axis=0)
    ordered = values.copy()
    for turn in range(len(ordered)):
        upper, lower = ordered[turn % 2 : -1 : 2], ordered[turn % 2 + 1 :: 2]
        least = np.minimum(upper, lower)
        np.maximum(upper, lower, out=lower)
        upper[:] = least
    return ordered


def pseudo_values(values: Floats) -> Floats:
    """The jackknife pseudo-values of `l_ratios`, as (ratio, features, rows).

    They average to the ratios themselves: correcting the bias would double an outlier's effect.
    Leaving a value out moves those above it down one place, so running sums give every case.
    """
    size = values.shape[1]
    order = np.argsort(values, axis=1)
    gaps = np.diff(np.take_along_axis(values, order, axis=1), axis=1)
    weights = np.pad(_gap_weights(size - 1), ((0, 0), (1, 1)))[:, None]
    moments = np.zeros((3, *values.shape))
    np.cumsum(gaps * weights[..., 1:], axis=2, out=moments[..., 1:])
    moments[..., :-1] += np.cumsum((gaps * weights[..., :-1])[..., ::-1], axis=2)[..., ::-1]
    whole = _gap_weights(size) @ gaps.T
    ratios = (whole[1:] / (whole[0] + TINY))[..., None]
    left_out = moments[1:] / (moments[0] + TINY)
    ordered = ratios - (size - 1) * (left_out - left_out.mean(axis=2, keepdims=True))
    np.put_along_axis(moments[1:], order[None], ordered, axis=2)
    return moments[1:]


@lru_cache(maxsize=16)
def _gap_weights(size: int) -> Floats:
    """What each gap between order statistics adds to the second to fourth L-moments."""
    steps = np.arange(3)[:, None]
    b1, b2, b3 = np.cumprod((np.arange(size) - steps) / (size - 1 - steps), axis=0)
    weights = np.array([2 * b1 - 1, 6 * b2 - 6 * b1 + 1, 20 * b3 - 30 * b2 + 12 * b1 - 1])
    return -np.cumsum(weights, axis=1)[:, :-1] / size
