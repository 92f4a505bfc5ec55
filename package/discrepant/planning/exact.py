"""The population MMD² of any kernel, through the Laplace transforms of the squared distances.

If f(x) = c + Σ cₖ exp(−tₖx), then MMD² is the same sum of the Gaussian kernel's MMD² at each tₖ.
A kernel that is positive definite in every dimension is such a mixture, and least squares finds it.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..inputs import Floats
from .alternative import PAIRS, Alternative
from .covariance import Diagonal
from .laws import Law

if TYPE_CHECKING:
    from discrepant_symbolic import Kernel

# Both grids are relative to the mean squared distance.
POINTS = np.geomspace(1e-8, 1e3, 500)
RATES = np.geomspace(1e-5, 1e9, 176)
RATES_AT_ONCE = 16
LARGEST_RESIDUAL = 1e-6
VANISHED = -70.0
# Other laws than the normal are integrated by a Gauss rule, once for each unlike feature.
MOST_UNLIKE_FEATURES = 16
LEAST_DEGREES_OF_FREEDOM = 12

LogTransform = Callable[[Floats], Floats]


def exact_mmd_squared(alternative: Alternative, kernel: "Kernel", bandwidth: float) -> float | None:
    """MMD², or None where the kernel is no such mixture or the transforms are out of reach."""
    unit = alternative.cumulants[:, 0].mean()
    weights = _mixture(kernel, unit / bandwidth)
    transforms = None if weights is None else _log_transforms(alternative)
    if weights is None or transforms is None:
        return None
    total = 0.0
    for start in range(0, len(RATES), RATES_AT_ONCE):
        part = slice(start, start + RATES_AT_ONCE)
        logs = np.array([transform(RATES[part] / unit) for transform in transforms])
        total += np.array([1, 1, -2]) @ np.expm1(logs) @ weights[part]
        if logs[:, -1].max() < VANISHED:
            break
    return float(total)


@cache
def _basis() -> tuple[Floats, Floats, Floats]:
    """The damped exponentials at `POINTS`, and their pseudo-inverse in two factors."""
    scales = 1 + 1 / RATES
    columns = np.expm1(-np.outer(POINTS, RATES)) / (1 + POINTS[:, None])
    left, singular, right = np.linalg.svd(columns * scales, full_matrices=False)
    kept = singular > 1e-13 * singular[0]
    return columns, left[:, kept].T, scales[:, None] * right[kept].T / singular[kept]


def _mixture(kernel: "Kernel", typical: float) -> Floats | None:
    """The weights cₖ, if their error is tiny beside the change in f at typical distances."""
    columns, project, solve = _basis()
    with np.errstate(all="ignore"):
        values = kernel(typical * POINTS) - kernel(0.0)
        damped = values / (1 + POINTS)
        weights = solve @ (project @ damped)
        residual = np.abs(columns @ weights - damped).max()
        variation = np.ptp(values[(POINTS > 0.5) & (POINTS < 2)])
    return weights if residual < LARGEST_RESIDUAL * variation else None


def _log_transforms(alternative: Alternative) -> list[LogTransform] | None:
    """log E exp(−t‖·‖²) for each kind of pair."""
    if alternative.is_normal:
        spectra = alternative.difference_spectra
        return None if spectra is None else [_normal_transform(*spectrum) for spectrum in spectra]
    populations = alternative.populations
    means, variances = alternative.cumulants.T[:2]
    is_smooth = (2 * means**2 / variances).min() >= LEAST_DEGREES_OF_FREEDOM
    rule_holds = is_smooth or all(p.law.has_few_values for p in populations)
    if not (rule_holds and all(isinstance(p.covariance, Diagonal) for p in populations)):
        return None
    features = np.column_stack(
        [*(p.covariance.variances**0.5 for p in populations), alternative.gap]
    )
    kinds, counts = np.unique(features, axis=0, return_counts=True)
    if len(kinds) > MOST_UNLIKE_FEATURES:
        return None
    laws = [p.law for p in populations]
    return [
        partial(
            _independent_transform, laws[a], laws[b], kinds[:, [a, b, 2]] * [1, 1, a != b], counts
        )
        for a, b in PAIRS
    ]


def _normal_transform(variances: Floats, means: Floats) -> LogTransform:
    distinct, kinds, counts = np.unique(variances, return_inverse=True, return_counts=True)
    shifts = np.bincount(kinds, means**2)

    def transform(rates: Floats) -> Floats:
        stretch = np.outer(2 * rates, distinct)
        return -np.log1p(stretch) @ counts / 2 - rates * ((1 / (1 + stretch)) @ shifts)

    return transform


def _independent_transform(
    first: Law, second: Law, kinds: Floats, counts: NDArray[np.intp], rates: Floats
) -> Floats:
    """``kinds`` has a row for each kind of feature: both standard deviations, and the mean gap."""
    (u, u_weights), (v, v_weights) = first.gauss_rule, second.gauss_rule
    one, other, gap = kinds.T[:, :, None, None]
    squares = ((one * u[:, None] - other * v + gap) ** 2).reshape(len(kinds), -1)
    drops = np.expm1(-rates[:, None, None] * squares) @ np.outer(u_weights, v_weights).ravel()
    return np.log1p(np.maximum(drops, 1e-15 - 1)) @ counts
