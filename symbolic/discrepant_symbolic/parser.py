"""Turn the text of a formula into a SymPy expression without running any of it."""

import ast
import difflib
import keyword
import operator
import re
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

import sympy

from .errors import KernelError
from .precise import precise_value

MAX_DEPTH = 50
MAX_EXPONENT = 1000
MAX_MAGNITUDE = 1e100
MAX_EXACT_BITS = 1000
MAX_SPECIAL_ORDER = 60
MAX_SIMPLE_DENOMINATOR = 1000

X = sympy.Symbol("x", positive=True)

CONSTANTS = {"pi": sympy.pi, "π": sympy.pi, "e": sympy.E}
NOT_NUMBERS = {"inf", "infinity", "oo", "zoo", "nan"}
SPELLINGS = str.maketrans({"^": "**", "−": "-", "×": "*", "·": "*"})
UNARY: dict[str, Callable[..., Any]] = {
    **{
        name: getattr(sympy, name)
        for name in (
            *("exp", "log", "sqrt", "sin", "cos", "tan", "atan"),
            *("sinh", "cosh", "tanh", "asinh", "erf", "erfc", "gamma"),
        )
    },
    # Abs would split what SymPy cannot prove real into real and imaginary parts.
    "abs": lambda u: sympy.Abs(u) if u.is_real else sympy.Max(u, -u),
    "ln": sympy.log,
    "log1p": lambda u: sympy.log(1 + u),
    "expm1": lambda u: sympy.exp(u) - 1,
    "sech": lambda u: 1 / sympy.cosh(u),
}
BINARY = {"max": sympy.Max, "min": sympy.Min, "besselj": sympy.besselj, "besselk": sympy.besselk}
FUNCTIONS = UNARY | BINARY
ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
GRAMMAR = "A formula holds only numbers, x, parameters, + - * / ^ and functions such as exp(-x)."


def parse(formula: str, values: Mapping[str, float]) -> tuple[sympy.Expr, set[str]]:
    """The expression with `values` put in, and the names of all its parameters.

    >>> parse("(1 + x)^-alpha", {"alpha": 0.5})
    (1/sqrt(x + 1), {'alpha'})
    """
    reader = _Reader(values)
    return reader.read(_syntax_tree(formula), depth=0), reader.parameters


def exact(value: float) -> sympy.Rational:
    """The fraction that a float stands for.

    >>> exact(0.1), exact(1 / 3)
    (1/10, 1/3)
    """
    simple = Fraction(value).limit_denominator(MAX_SIMPLE_DENOMINATOR)
    return sympy.Rational(simple if float(simple) == value else Fraction(repr(value)))


def _syntax_tree(formula: str) -> ast.expr:
    text = " ".join(formula.translate(SPELLINGS).split())
    if stray := re.search(r"[^\w +\-*/().,]", text):
        raise KernelError(f"The formula holds the character {stray[0]!r}. {GRAMMAR}")
    text = re.sub(r"\blambda\b", "lambda_", text)
    for word in re.findall(r"[^\W\d]\w*", text):
        if keyword.iskeyword(word) or word.startswith("__") or word.lower() in NOT_NUMBERS:
            raise KernelError(f"The formula holds the word {word!r}. {GRAMMAR}")
    try:
        return ast.parse(text, mode="eval").body
    except SyntaxError as error:
        reason = error.msg.split(". ")[0]
        raise KernelError(
            f"Cannot read the formula {formula!r}: {reason}. Write products with *, as in 2*x, "
            "and powers with ^ or **."
        ) from None


class _Reader:
    """Builds the expression from the leaves up, checking each part before it is used."""

    def __init__(self, values: Mapping[str, float]) -> None:
        self.values = values
        self.parameters: set[str] = set()

    def read(self, node: ast.expr, depth: int) -> sympy.Expr:
        if depth > MAX_DEPTH:
            raise KernelError(f"The formula is nested more than {MAX_DEPTH} operations deep.")
        try:
            return _checked(self._build(node, depth + 1))
        except _UnusableError as reason:
            raise KernelError(f"In the formula, {ast.unparse(node)[:80]} {reason}.") from None

    def _build(self, node: ast.expr, depth: int) -> sympy.Expr:
        match node:
            case ast.Constant(value=int() | float() as value):
                return _number(value)
            case ast.Name(id=name):
                return self._named("lambda" if name == "lambda_" else name)
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
                return self.read(operand, depth) * (-1 if isinstance(sign, ast.USub) else 1)
            case ast.BinOp(left=left, op=ast.Pow(), right=right):
                return _power(self.read(left, depth), self.read(right, depth))
            case ast.BinOp(left=left, op=op, right=right) if type(op) in ARITHMETIC:
                return ARITHMETIC[type(op)](self.read(left, depth), self.read(right, depth))
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                return _call(name, [self.read(argument, depth) for argument in arguments])
        raise KernelError(f"The formula cannot hold {ast.unparse(node)[:80]!r}. {GRAMMAR}")

    def _named(self, name: str) -> sympy.Expr:
        if name == "x":
            return X
        if name in CONSTANTS and name not in self.values:
            return CONSTANTS[name]
        if name in FUNCTIONS and name != "gamma":
            raise _UnusableError(f"is a function: write {name}(...)")
        self.parameters.add(name)
        if name in self.values:
            return _number(self.values[name])
        return sympy.Symbol(name, positive=True)


class _UnusableError(Exception):
    """What is wrong with a part of the formula, as the end of a sentence that names the part."""


def _number(value: float) -> sympy.Rational:
    if abs(value) > MAX_MAGNITUDE:
        raise _UnusableError(f"is too large: numbers may reach {MAX_MAGNITUDE:g}")
    return exact(value)


def _power(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    _check_exponent(exponent)
    if exponent.is_Rational and exponent.q > MAX_SIMPLE_DENOMINATOR:
        # SymPy would look for the exact root of a numerical factor, at great cost.
        factor, rest = base.as_independent(*base.free_symbols, as_Add=False)
        if base.is_number:
            factor, rest = base, sympy.S.One
        if factor != 1 and factor.is_positive:
            return factor.evalf(17) ** exponent * rest**exponent
    return base**exponent


def _check_exponent(exponent: sympy.Expr) -> None:
    if exponent.is_number and abs(exponent) > MAX_EXPONENT:
        raise _UnusableError(f"is too large: exponents may reach {MAX_EXPONENT}")


def _call(name: str, arguments: list[sympy.Expr]) -> sympy.Expr:
    if name not in FUNCTIONS:
        close = difflib.get_close_matches(name.lower(), FUNCTIONS, n=1)
        hint = f"Did you mean {close[0]}?" if close else f"For a product, write {name}*(...)."
        raise KernelError(
            f"Unknown function {name!r}. {hint} The functions are {', '.join(sorted(FUNCTIONS))}."
        )
    if len(arguments) != (1 if name in UNARY else 2):
        raise _UnusableError(f"needs {'one argument' if name in UNARY else 'two arguments'}")
    if name in ("gamma", "besselj", "besselk"):
        order = arguments[0]
        if order.has(X) or (order.is_number and abs(order) > MAX_SPECIAL_ORDER):
            raise _UnusableError(f"needs a first argument without x, at most {MAX_SPECIAL_ORDER}")
    try:
        return FUNCTIONS[name](*arguments)
    except ValueError:  # max and min of what cannot be ordered
        raise _UnusableError("is not real") from None


def _checked(part: sympy.Expr) -> sympy.Expr:
    """Refuse a part that is not finite and real, or that SymPy has folded into a huge one."""
    if part.has(sympy.zoo, sympy.nan, sympy.oo, -sympy.oo):
        raise _UnusableError("is not finite")
    if part.has(sympy.I):
        raise _UnusableError("is not real")
    if any(max(abs(r.p), r.q).bit_length() > MAX_EXACT_BITS for r in part.atoms(sympy.Rational)):
        raise _UnusableError("needs a number with too many digits")
    for call in part.atoms(sympy.Function):
        if (name := type(call).__name__.lower()) not in FUNCTIONS:
            raise _UnusableError(f"comes to the function {name}, which a formula cannot hold")
    for power in part.atoms(sympy.Pow):
        _check_exponent(power.exp)
    if part.is_number:
        value = precise_value(part, {})
        if value != value:
            raise _UnusableError("is not a finite real number")
        if abs(value) > MAX_MAGNITUDE:
            raise _UnusableError(f"is too large: numbers may reach {MAX_MAGNITUDE:g}")
    return part
