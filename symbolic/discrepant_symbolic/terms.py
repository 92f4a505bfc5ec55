"""The expansion's terms as numbers, for a kernel and two populations."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .errors import check_order
from .kernel import KernelLike, as_kernel


class Moments(NamedTuple):
    """What the expansion needs to know of two populations.

    Each population is ΓU + μ, where U has independent standardised components. Below,
    d = μ₁ − μ₂ and sₖ = (ΓᵀΓ)ₖₖ. The last four are 0 for normal data.

    Attributes
    ----------
    trace_x, trace_y
        tr Σ₁ and tr Σ₂.
    trace_xx, trace_yy, trace_xy
        tr Σ₁², tr Σ₂² and tr Σ₁Σ₂.
    shift, shift_x, shift_y
        ‖d‖², dᵀΣ₁d and dᵀΣ₂d.
    kurtosis_x, kurtosis_y
        Σₖ (E Uₖ⁴ − 3) sₖ² for each population.
    skew_x, skew_y
        dᵀw for each population, where w = Γ (sₖ E Uₖ³)ₖ.
    """

    trace_x: float
    trace_y: float
    trace_xx: float
    trace_yy: float
    trace_xy: float
    shift: float = 0.0
    shift_x: float = 0.0
    shift_y: float = 0.0
    kurtosis_x: float = 0.0
    kurtosis_y: float = 0.0
    skew_x: float = 0.0
    skew_y: float = 0.0


class Terms(NamedTuple):
    """The expansion's leading terms. The variances have the shape of `n` and `m`.

    Attributes
    ----------
    taus, slopes
        τ and f′(τ) within x, within y and between them.
    delta0, t1
        Δ₀ and T₁, whose sum approximates the population MMD².
    v11, v12, v13, v_cross
        The parts of Var Δ₁. Only `v11` remains under the null.
    """

    taus: tuple[float, ...]
    slopes: tuple[float, ...]
    delta0: float
    t1: float
    v11: Any
    v12: Any
    v13: Any
    v_cross: Any

    @property
    def variance(self) -> Any:
        """Var Δ₁."""
        return self.v11 + self.v12 + self.v13 + self.v_cross


def terms_at(kernel: KernelLike, moments: Moments, bandwidth: float, n: Any, m: Any) -> Terms:
    """Evaluate Δ₀, T₁ and the parts of Var Δ₁ for groups of `n` and `m`, which may be arrays.

    >>> moments = Moments(100, 100, 100, 100, 100, shift=1, shift_x=1, shift_y=1)
    >>> terms = terms_at("linear", moments, bandwidth=1, n=50, m=50)
    >>> terms.delta0, round(terms.variance, 4)
    (2.0, 1.9331)
    """
    kernel = as_kernel(kernel)
    taus = _taus()(bandwidth, *moments)
    points = np.array(taus, dtype=np.float64)
    f0, f1, f2 = (kernel.derivative_at(order, points).tolist() for order in range(3))
    return Terms(taus, tuple(f1), *_leading_terms()(bandwidth, n, m, *moments, *f0, *f1, *f2))


def higher_term_at(
    kernel: KernelLike,
    s: int,
    taus: Sequence[float],
    distance_moments: Sequence[float],
    bandwidth: float,
) -> float:
    """Evaluate Tₛ from the central moments, of order s + 1, of the three squared distances.

    Both sequences run within x, within y, between.

    >>> higher_term_at("x^3", 2, taus=[1, 1, 1], distance_moments=[5, 3, 1], bandwidth=1)
    6.0
    """
    derivatives = as_kernel(kernel).derivative_at(check_order(s, "s", 1) + 1, taus).tolist()
    return _higher_term(s)(bandwidth, *derivatives, *distance_moments)


def central_moment(cumulants: Sequence[float]) -> float:
    """The central moment of order r, from the cumulants κ₂, …, κᵣ.

    >>> central_moment([1, 0, 0])
    3
    """
    return _central_moment(len(cumulants) + 1)(*cumulants)


def h_at(kernel: KernelLike, bandwidth: Any, mean_squared_distance: Any) -> Any:
    """Evaluate h(γ), to which the signal from a difference in covariance alone is proportional.

    `mean_squared_distance` is C = 2 tr Σ.

    >>> float(h_at("gaussian", 4, 10))
    0.25
    """
    tau = np.divide(mean_squared_distance, bandwidth)
    return _h()(bandwidth, *(as_kernel(kernel).derivative_at(order, tau) for order in (1, 2)))


# The formulas of `expansion` as Python functions, each made, and SymPy loaded, on first use.


def _compile(arguments: Sequence[Any], result: Any) -> Callable[..., Any]:
    """Only the expansion's own expressions come here, never a user's formula."""
    import sympy

    return sympy.lambdify(arguments, result, modules="math", docstring_limit=0)


@functools.cache
def _taus() -> Callable[..., Any]:
    from . import expansion as e

    return _compile([e.gamma, *(getattr(e, name) for name in Moments._fields)], e.TAU_VALUES)


@functools.cache
def _leading_terms() -> Callable[..., Any]:
    from . import expansion as e

    moments = [getattr(e, name) for name in Moments._fields]
    arguments = [e.gamma, e.n, e.m, *moments, *e.f(0), *e.f(1), *e.f(2)]
    return _compile(arguments, (e.DELTA0, e.T1, *e.VARIANCE_PARTS.values()))


@functools.cache
def _higher_term(s: int) -> Callable[..., Any]:
    from . import expansion as e

    return _compile([e.gamma, *e.f(s + 1), *e.distance_moments(s + 1)], e.higher_term(s))


@functools.cache
def _central_moment(order: int) -> Callable[..., Any]:
    from . import expansion as e

    return _compile([f"kappa_{r}" for r in range(2, order + 1)], e.central_moment(order))


@functools.cache
def _h() -> Callable[..., Any]:
    from . import expansion as e

    return _compile([e.gamma, e.f(1)[0], e.f(2)[0]], e.H)
