"""The expansion of MMD² about the mean squared distances, for any kernel f.

This is the one place where its formulas are written. `derivation` puts a kernel's derivatives
into them, and `terms` evaluates them. docs/methods/expansion.md explains them.
"""

import functools

import sympy
from sympy import Symbol

PAIRS = ("xx", "yy", "xy")
SIGNS = (1, 1, -2)

gamma, C, n, m = sympy.symbols("gamma C n m", positive=True)
TAUS = sympy.symbols("tau_1:4", positive=True)

# Each is named as the field of `Moments` that holds its value.
trace_x, trace_y = sympy.symbols("trace_x trace_y", positive=True)
trace_xx, trace_yy, trace_xy = sympy.symbols("trace_xx trace_yy trace_xy", nonnegative=True)
shift, shift_x, shift_y = sympy.symbols("shift shift_x shift_y", nonnegative=True)
kurtosis_x, kurtosis_y = sympy.symbols("kurtosis_x kurtosis_y", real=True)
skew_x, skew_y = sympy.symbols("skew_x skew_y", real=True)

TAU_VALUES = (2 * trace_x / gamma, 2 * trace_y / gamma, (trace_x + trace_y + shift) / gamma)


def f(order: int) -> tuple[Symbol, ...]:
    """Symbols that stand for a derivative of the kernel at τ₁, τ₂ and τ₃."""
    return tuple(Symbol(f"f{order}_{pair}", real=True) for pair in PAIRS)


def distance_moments(order: int) -> tuple[Symbol, ...]:
    """Symbols for a central moment of the squared distance within x, within y and between."""
    return tuple(Symbol(f"M{order}_{pair}", real=True) for pair in PAIRS)


def taylor_term(order: int, moments: tuple[sympy.Expr, ...]) -> sympy.Expr:
    """The mean of one term of the Taylor series of MMD², from the distances' central moments."""
    parts = (sign * d * moment for sign, d, moment in zip(SIGNS, f(order), moments, strict=True))
    return sympy.Add(*parts) / (sympy.factorial(order) * gamma**order)


def higher_term(s: int) -> sympy.Expr:
    """Tₛ, in the central moments of order s + 1."""
    return taylor_term(s + 1, distance_moments(s + 1))


@functools.cache
def central_moment(order: int) -> sympy.Expr:
    """A central moment in the cumulants kappa_2, kappa_3 and so on."""
    cumulants = (0, *sympy.symbols(f"kappa_2:{order + 1}"))
    return sympy.Add(*(sympy.bell(order, k, cumulants) for k in range(1, order // 2 + 1)))


# The variance of each group's squared distance from its own mean.
_norm_x, _norm_y = 2 * trace_xx + kurtosis_x, 2 * trace_yy + kurtosis_y
DISTANCE_VARIANCES = (
    2 * _norm_x + 4 * trace_xx,
    2 * _norm_y + 4 * trace_yy,
    _norm_x + _norm_y + 4 * (trace_xy + shift_x + shift_y + skew_x - skew_y),
)

DELTA0 = taylor_term(0, (1, 1, 1))
T1 = taylor_term(2, DISTANCE_VARIANCES)

_xx, _yy, _xy = f(1)
_within = _xx**2 * trace_xx / (n * (n - 1)) + _yy**2 * trace_yy / (m * (m - 1))
VARIANCE_PARTS = {
    "v11": 8 / gamma**2 * (_within + 2 * _xy**2 * trace_xy / (n * m)),
    "v12": 16 / gamma**2 * _xy**2 * (shift_x / n + shift_y / m),
    "v13": 4 / gamma**2 * ((_xx - _xy) ** 2 * _norm_x / n + (_yy - _xy) ** 2 * _norm_y / m),
    "v_cross": -16 / gamma**2 * _xy * ((_xx - _xy) * skew_x / n - (_yy - _xy) * skew_y / m),
}

# With equal means and traces every τ is C/γ.
H = f(2)[0] / (gamma * sympy.Abs(f(1)[0]))
