"""Check the expansion's assumption: g(r) = f(r²) has three bounded derivatives on r ≥ 0."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import sympy

from .curve import Curve
from .domain import GRID, find_root
from .formula import differentiate
from .kernel import Kernel
from .limits import attempt
from .parser import X
from .precise import precise_value

SECONDS = 3.0
ORDERS = {1: "g′", 2: "g″", 3: "g‴"}
PIECEWISE = (sympy.Max, sympy.Min, sympy.Abs, sympy.sign, sympy.Heaviside, sympy.DiracDelta)
CONSEQUENCE = "The theory's guarantees do not cover this kernel; permutation tests stay valid."


@dataclass(frozen=True, kw_only=True)
class Smoothness:
    """Whether g(r) = f(r²) has three continuous, bounded derivatives on r ≥ 0."""

    status: Literal["holds", "fails", "undecided"]
    reason: str


def decide_smoothness(kernel: Kernel) -> Smoothness:
    """Look at each derivative at 0, at infinity and at any corner in between."""
    return attempt(SECONDS, lambda: _decide(kernel), _undecided(kernel))


def _undecided(kernel: Kernel) -> Smoothness:
    reason = "Not every derivative of g(r) = f(r²) could be bounded."
    if kernel.free_parameters:
        reason += " It may depend on the parameters: give them values."
    return Smoothness(status="undecided", reason=reason)


def _decide(kernel: Kernel) -> Smoothness:
    derivative = kernel.expression.xreplace({X: X**2})
    corners = _corners(derivative)
    is_settled = corners is not None
    for name in ORDERS.values():
        derivative = differentiate(derivative)
        findings = {
            "is unbounded as r → 0": _is_bounded_at_zero(derivative),
            "is unbounded as r → ∞": _is_bounded_at_infinity(derivative),
            **{f"breaks at r = {r:.4g}": _is_continuous(derivative, r) for r in corners or ()},
        }
        for fault, is_sound in findings.items():
            if is_sound is False:
                reason = f"With g(r) = f(r²), {name} {fault}. {CONSEQUENCE}"
                return Smoothness(status="fails", reason=reason)
        is_settled &= None not in findings.values()
        if kernel.free_parameters and not is_settled:
            break
    if not is_settled:
        return _undecided(kernel)
    return Smoothness(status="holds", reason="g(r) = f(r²) has three bounded derivatives on r ≥ 0.")


def _corners(g: sympy.Expr) -> list[float] | None:
    """Where a part that is not smooth at 0 meets it. None if that cannot be said."""
    parts = [call.args[0] for call in g.atoms(sympy.Abs, sympy.log)]
    parts += [p.base for p in g.atoms(sympy.Pow) if not (p.exp.is_Integer and p.exp > 0)]
    parts += [sympy.cos(call.args[0]) for call in g.atoms(sympy.tan)]
    for call in g.atoms(sympy.Max, sympy.Min):
        parts += [a - b for i, a in enumerate(call.args) for b in call.args[:i]]
    doubtful = [part for part in parts if part.has(X) and not part.is_positive]
    if doubtful and g.free_symbols != {X}:
        return None
    with np.errstate(all="ignore"):
        return sorted({root for root in map(find_root, doubtful) if root is not None})


def _is_continuous(derivative: sympy.Expr, r: float) -> bool:
    """Across a jump or a pole, the gap does not shrink as the two sides draw together."""
    curve = Curve(derivative, "g")
    wide, narrow = (
        abs(curve.precisely(r * (1 + step)) - curve.precisely(r * (1 - step)))
        for step in (1e-3, 1e-9)
    )
    return narrow <= wide / 2


def _is_bounded_at_zero(derivative: sympy.Expr) -> bool | None:
    if derivative.free_symbols - {X}:
        return _has_finite_limit(derivative, 0)
    limit = Curve(derivative, "g").at_zero
    return None if math.isnan(limit) else math.isfinite(limit)


def _is_bounded_at_infinity(derivative: sympy.Expr) -> bool | None:
    if derivative.free_symbols == {X}:
        derivative = derivative.replace(lambda part: isinstance(part, PIECEWISE), _last_piece)
    terms = sympy.Add.make_args(derivative)
    if all(map(_stays_bounded, terms)):
        return True
    return _has_finite_limit(derivative, sympy.oo)


def _stays_bounded(term: sympy.Expr) -> bool | None:
    """Whether a product is bounded for large x. c·xᵏ·exp(−a·xᵇ) is, without SymPy's slow limit."""
    envelope = _envelope(term)
    match [f for f in sympy.Mul.make_args(envelope) if not _is_monomial(f)]:
        case [sympy.exp() as decay]:
            rate, power = decay.exp.as_coeff_exponent(X)
            if rate.is_negative and power.is_positive and _is_monomial(decay.exp):
                return True
    return _has_finite_limit(envelope, sympy.oo)


def _is_monomial(factor: sympy.Expr) -> bool:
    return not any(part.has(X) for part in factor.as_coeff_exponent(X))


def _last_piece(call: sympy.Expr) -> sympy.Expr:
    """What a piecewise function equals beyond its last corner."""
    values = [precise_value(part, {X: GRID[-1]}) for part in call.args]
    if isinstance(call, sympy.Max | sympy.Min):
        pick = max if isinstance(call, sympy.Max) else min
        return call.args[values.index(pick(values))]
    if isinstance(call, sympy.Abs):
        return call.args[0] * sympy.sign(values[0])
    return call.func(sympy.sign(values[0]))


def _envelope(term: sympy.Expr) -> sympy.Expr:
    """A product with each oscillating or special factor replaced by a bound for large x."""
    bounds = []
    for factor in sympy.Mul.make_args(term):
        base, exponent = factor.as_base_exp()
        grows = isinstance(base, sympy.besselk | sympy.besselj) and (
            sympy.limit(base.args[1], X, sympy.oo) == sympy.oo
        )
        if not exponent.is_positive:
            bounds.append(factor)
        elif grows and isinstance(base, sympy.besselk):
            bounds.append(sympy.exp(-exponent * base.args[1]))
        elif not (grows or isinstance(base, sympy.sin | sympy.cos)):
            bounds.append(factor)
    return sympy.Mul(*bounds)


def _has_finite_limit(expression: sympy.Expr, end: sympy.Expr) -> bool | None:
    limit = attempt(SECONDS / 3, lambda: sympy.limit(expression, X, end), sympy.nan)
    if isinstance(limit, sympy.AccumBounds):  # These may be wider than the truth.
        return True if limit.min.is_finite and limit.max.is_finite else None
    if limit.has(sympy.Limit, sympy.nan):
        return None
    return False if limit in (sympy.oo, -sympy.oo) else (limit.is_finite or None)
