"""The one way that the project compiles a function."""

import gc
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from numba import njit
from numba.core import event
from numba.extending import register_jitable

from .settings import show_progress

NOTICE = "Compiling for this machine. The first run takes some seconds longer."

_ours: set[Callable[..., Any]] = set()


class _Compilations(event.Listener):
    """Explains the first wait, and pauses the garbage collector, which would add a sixth to it.

    numba compiles under one lock, and sends no event for what it loads from its cache.
    """

    is_announced = False
    paused_for: Any = None

    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"].py_func not in _ours:
            return
        if not self.is_announced and show_progress.get() is not False:
            self.is_announced = True
            print(NOTICE, file=sys.stderr, flush=True)
        if gc.isenabled():
            self.paused_for = compilation.data
            gc.disable()

    def on_end(self, compilation: Any) -> None:
        if compilation.data is self.paused_for:
            self.paused_for = None
            gc.enable()


event.register("numba:compile", _Compilations())


def compiled(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile with numba on first use, free of the GIL and cached on disk where possible.

    Use it bare, or with numba's options: ``@compiled(inline="always")``.
    """
    if function is None:
        return partial(compiled, **options)
    _ours.add(function)
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:  # No folder for the cache is writable, as in a shared R library.
        return njit(**options)(function)


def inner(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Mark a function that allocates nothing, to be compiled as a part of those that call it.

    That spares it a wrapper and a cache of its own. Called from Python, it runs uncompiled.
    """
    decorate = register_jitable(_nrt=False, error_model="numpy", **options)
    return decorate if function is None else decorate(function)
