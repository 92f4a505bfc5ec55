"""Kernels k(a, b) = f(‖a − b‖²/γ), each given by a formula for f."""

from __future__ import annotations

import difflib
import functools
import math
import numbers
import re
import unicodedata
from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import KernelError, check_order

if TYPE_CHECKING:
    import sympy

    from .formula import Formula

MAX_LENGTH = 1000

BUILT_IN: Mapping[str, str] = MappingProxyType(
    {
        "gaussian": "exp(-x)",
        "laplacian": "exp(-sqrt(x))",
        "rational_quadratic": "(1 + x)**-alpha",
        "cauchy": "1/(1 + x)",
        "inverse_multiquadric": "1/sqrt(1 + x)",
        "matern32": "(1 + sqrt(3*x))*exp(-sqrt(3*x))",
        "matern52": "(1 + sqrt(5*x) + 5*x/3)*exp(-sqrt(5*x))",
        "wave": "sin(sqrt(x))/sqrt(x)",
        "energy": "-sqrt(x)",
        "linear": "-x",
    }
)
DEFAULTS = {"rational_quadratic": {"alpha": 0.5}}


class Kernel:
    """A kernel k(a, b) = f(‖a − b‖²/γ), from a formula for f in the variable x.

    Parameters
    ----------
    formula_or_name
        A formula such as ``"(1 + x)^-alpha"``, or a name in `BUILT_IN`. The text is parsed and
        never run.
    **parameters
        Values for the formula's other names. A parameter with no value, or None, stays a
        positive symbol: such a kernel can be derived and verified but not evaluated.

    Raises
    ------
    KernelError
        If the formula cannot be read, is not finite and real for every x > 0, or has no limit at 0.

    Examples
    --------
    >>> kernel = Kernel("(1 + x)**-alpha", alpha=0.5)
    >>> kernel.expression
    1/sqrt(x + 1)
    >>> kernel([0, 3])
    array([1. , 0.5])
    >>> Kernel("wave").derivative_at(1, [0]).round(6)
    array([-0.166667])
    """

    __slots__ = ("_parsed", "_values", "name")

    name: str
    """The built-in name, or else the formula."""
    _parsed: Formula
    _values: tuple[tuple[str, float], ...]

    def __init__(self, formula_or_name: str, /, **parameters: float | None) -> None:
        name = _canonical_name(formula_or_name)
        given = DEFAULTS.get(name, {}) | {_spelling(key): v for key, v in parameters.items()}
        values = tuple((k, _real(k, v)) for k, v in sorted(given.items()) if v is not None)

        from .formula import read_formula

        parsed = read_formula(BUILT_IN.get(name, name), values)
        _check_names(parsed, set(given))
        for slot, value in (("name", name), ("_values", values), ("_parsed", parsed)):
            object.__setattr__(self, slot, value)

    @property
    def formula(self) -> str:
        """The text of f."""
        return self._parsed.text

    @property
    def expression(self) -> sympy.Expr:
        """f as a SymPy expression, with the parameters' values put in."""
        return self._parsed.expression

    @property
    def parameters(self) -> dict[str, float]:
        """The parameters that have a value."""
        return dict(self._values)

    @property
    def free_parameters(self) -> tuple[str, ...]:
        """The names of the parameters that have none."""
        return self._parsed.free

    def __call__(self, x: ArrayLike) -> NDArray[np.float64]:
        """f at each x ≥ 0, as a new array of the same shape. At 0 it is the limit."""
        return self._evaluate(0, x)

    def derivative(self, order: int = 1) -> sympy.Expr:
        """A derivative of f, as it is evaluated. `derive` gives a simplified one."""
        return self._parsed.derivative(check_order(order, "order", 0))

    def derivative_at(self, order: int, x: ArrayLike) -> NDArray[np.float64]:
        """A derivative of f at each x ≥ 0. At 0 it is the limit, which may be infinite."""
        return self._evaluate(check_order(order, "order", 0), x)

    def with_parameters(self, /, **parameters: float | None) -> Kernel:
        """The same formula with some values changed. None frees a parameter."""
        changes = {_spelling(key): value for key, value in parameters.items()}
        return Kernel(self.name, **(self._arguments() | changes))

    def to_dict(self) -> dict[str, Any]:
        """The kernel as values that JSON can hold, with None for a free parameter."""
        return {"kernel": self.name, "formula": self.formula, "parameters": self._arguments()}

    def _evaluate(self, order: int, x: ArrayLike) -> NDArray[np.float64]:
        points = np.asarray(x, dtype=np.float64)
        curve = self._parsed.curve(order)
        return curve(points) if points.ndim else curve(points.reshape(1))[0]

    def _arguments(self) -> dict[str, float | None]:
        return {**dict.fromkeys(self.free_parameters), **self.parameters}

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("A Kernel cannot be changed; use with_parameters() for a new one.")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("A Kernel cannot be changed.")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Kernel):
            return False
        return self.name == other.name and self._values == other._values

    def __hash__(self) -> int:
        return hash((self.name, self._values))

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(Kernel, **self._arguments()), (self.name,)

    def __str__(self) -> str:
        values = ", ".join(f"{name} = {value:g}" for name, value in self._values)
        return f"{self.name} ({values})" if values else self.name

    def __repr__(self) -> str:
        shown = self._arguments() if self.name in DEFAULTS else self.parameters
        values = (f", {'lambda_' if k == 'lambda' else k}={v!r}" for k, v in shown.items())
        return f"Kernel({self.name!r}{''.join(values)})"

    def _repr_latex_(self) -> str:
        import sympy

        return f"$f(x) = {sympy.latex(self.expression)}$"


KernelLike: TypeAlias = Kernel | str


def as_kernel(kernel: KernelLike) -> Kernel:
    """The kernel for a built-in name, a formula or a `Kernel`.

    >>> as_kernel("Gaussian")
    Kernel('gaussian')
    """
    if isinstance(kernel, Kernel):
        return kernel
    return _from_text(kernel) if isinstance(kernel, str) else Kernel(kernel)


_from_text = functools.lru_cache(maxsize=256)(Kernel)


def as_family(kernel: KernelLike) -> Kernel:
    """Like `as_kernel`, but a built-in name leaves its parameters free.

    >>> as_family("rational_quadratic").free_parameters
    ('alpha',)
    """
    if isinstance(kernel, Kernel):
        return kernel
    return Kernel(kernel, **dict.fromkeys(DEFAULTS.get(_canonical_name(kernel), ())))


def _canonical_name(text: object) -> str:
    if not isinstance(text, str):
        raise KernelError(
            "A kernel is a name such as 'gaussian', a formula such as 'exp(-x)' or a Kernel, "
            f"not a {type(text).__name__}."
        )
    if len(text) > MAX_LENGTH:
        raise KernelError(
            f"The formula is too long: {len(text):,} characters, and the limit is {MAX_LENGTH:,}."
        )
    if not text.strip():
        raise KernelError("The kernel is empty. Give a name such as 'gaussian', or a formula in x.")
    name = re.sub(r"[ -]", "_", text.strip().lower())
    return name if name in BUILT_IN else " ".join(text.split())


def _spelling(name: str) -> str:
    """A parameter's name as Python's parser spells it inside a formula."""
    return "lambda" if name == "lambda_" else unicodedata.normalize("NFKC", name)


def _real(name: str, value: Any) -> float:
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not (is_number and -math.inf < value < math.inf and int(value).bit_length() < 1000):
        raise KernelError(f"The kernel's parameter {name} must be one finite real number.")
    return float(value)


def _check_names(parsed: Formula, given: set[str]) -> None:
    if not any(symbol.name == "x" for symbol in parsed.expression.free_symbols):
        close = difflib.get_close_matches(parsed.text.lower(), BUILT_IN, n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        fault = "is not a known name" if parsed.text.isidentifier() else "does not depend on x"
        raise KernelError(
            f"The kernel {parsed.text!r} {fault}.{hint} Give a formula in x, the squared "
            f"distance over the bandwidth, or one of {', '.join(BUILT_IN)}."
        )
    if unused := sorted(given - parsed.names):
        known = ", ".join(sorted(parsed.names)) or "none"
        raise KernelError(
            f"The kernel {parsed.text} has no parameter {unused[0]!r}. Its parameters: {known}."
        )
