"""Stop SymPy when it takes too long, in any thread and without signals.

SymPy and mpmath are pure Python, so a trace function can watch the clock as they work and raise
from there. The exact power of a number is a single step that can run for hours, so a huge one is
refused on entry.

The clock alone would refuse ordinary formulas on a slow machine, or on a first call that imports
SciPy. So work goes on until it has also taken as many steps as a fast machine would in that time.
"""

import functools
import inspect
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import Any, TypeVar

import sympy

from .errors import TooHardError

MAX_POWER_BITS = 200_000
STEPS_BETWEEN_CLOCK_READS = 32
CLOCK_READS_PER_SECOND = 30_000
# Steps on huge numbers are slow everywhere, so at this multiple of its time any work is stopped.
PATIENCE = 10
# These have loops that call nothing and can run for hours. Watching every line elsewhere is slow.
WATCHED_BY_LINE = (
    "sympy/polys/densebasic",
    "sympy/polys/densearith",
    "sympy/polys/densetools",
    "sympy/polys/galoistools",
    "sympy/polys/rings",
    "sympy/ntheory",
    "mpmath/libmp/libhyper",
    "mpmath/libmp/gammazeta",
)

T = TypeVar("T")


class _Stop(BaseException):
    """Not an `Exception`, so that SymPy's own handlers let it through."""


class _Allowance:
    """The time and steps that a task may take, inside those of the task that started it."""

    def __init__(self, seconds: float, outer: "_Allowance | None") -> None:
        self.seconds, self.outer = seconds, outer
        self.start, self.reads = time.thread_time(), 0

    def is_spent(self, now: float) -> bool:
        """Count a reading of the clock, and say whether to stop."""
        self.reads += 1
        has_worked = self.reads > self.seconds * CLOCK_READS_PER_SECOND
        is_late = now - self.start > self.seconds * (1 if has_worked else PATIENCE)
        return is_late or (self.outer is not None and self.outer.is_spent(now))


def within(seconds: float, task: str, work: Callable[[], T]) -> T:
    """The result of `work()`, or a `TooHardError` after that much work on a fast machine.

    >>> within(1, "Adding", lambda: sympy.Integer(2) + 2)
    4
    """
    outer = sys.gettrace()
    sys.settrace(_watch(_Allowance(seconds, getattr(outer, "allowance", None))))
    try:
        return work()
    except _Stop as stop:
        raise TooHardError(f"{task} {stop}. Try a simpler formula.") from None
    except (RecursionError, MemoryError):
        raise TooHardError(f"{task} grows too large. Try a simpler formula.") from None
    finally:
        sys.settrace(outer)


def attempt(seconds: float, work: Callable[[], T], otherwise: T) -> T:
    """The result of optional work, or `otherwise` if it is too slow or SymPy cannot do it."""
    try:
        return within(seconds, "This", work)
    except Exception:  # SymPy gives up with errors of a dozen unrelated classes.
        return otherwise


def _watch(allowance: _Allowance) -> Callable[..., Any]:
    """The trace function. It runs at every call, so it does as little as it can."""
    steps = 0

    def look_at_clock(frame: FrameType) -> None:
        nonlocal steps
        if _can_raise_in(frame):
            steps = 0
            if allowance.is_spent(time.thread_time()):
                raise _Stop("takes too long")

    def on_line(frame: FrameType, event: str, argument: object) -> Callable[..., Any]:
        nonlocal steps
        steps += 1
        if steps >= STEPS_BETWEEN_CLOCK_READS and event == "line":
            look_at_clock(frame)
        return on_line

    def on_call(frame: FrameType, event: str, argument: object) -> Callable[..., Any] | None:
        nonlocal steps
        steps += 1
        if steps >= STEPS_BETWEEN_CLOCK_READS:
            look_at_clock(frame)
        code = frame.f_code
        if code.co_name == "_eval_power" and _is_huge_power(frame):
            raise _Stop("needs a number that is too large")
        return on_line if _is_watched(code.co_filename) else None

    on_call.allowance = allowance  # type: ignore[attr-defined]
    return on_call


@functools.cache
def _is_watched(file: str) -> bool:
    return any(f"/{part}" in Path(file).as_posix() for part in WATCHED_BY_LINE)


def _can_raise_in(frame: FrameType) -> bool:
    """Python discards errors raised in finalisers, which include generators being closed."""
    is_generator = frame.f_code.co_flags & inspect.CO_GENERATOR
    return (frame.f_globals.get("__name__") or "").startswith(
        ("sympy", "mpmath")
    ) and not is_generator


def _is_huge_power(frame: FrameType) -> bool:
    operands = [frame.f_locals.get(name) for name in frame.f_code.co_varnames[:2]]
    match operands:
        case [sympy.Rational() as base, sympy.Rational() as exponent]:
            return (max(abs(base.p), base.q).bit_length() - 1) * abs(exponent.p) > MAX_POWER_BITS
    return False
