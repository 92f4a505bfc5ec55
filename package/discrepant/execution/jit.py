"""The one way that the project compiles a function."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from numba import njit
from numba.core import event

from .settings import show_progress

NOTICE = "Compiling for this machine. The first run takes some seconds longer."

_ours: set[Callable[..., Any]] = set()


class _CompileNotice(event.Listener):
    """Explains the first wait. numba sends no event for what it loads from its cache."""

    is_given = False

    def on_start(self, compilation: Any) -> None:
        is_ours = compilation.data["dispatcher"].py_func in _ours
        if is_ours and not self.is_given and show_progress.get() is not False:
            self.is_given = True
            print(NOTICE, file=sys.stderr, flush=True)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())


def compiled(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile with numba on first use, free of the GIL and cached on disk where possible.

    Use it bare, or with numba's options: ``@compiled(inline="always")``.
    """
    if function is None:
        return partial(compiled, **options)
    _ours.add(function)
    options = {"nogil": True, "error_model": "numpy", **options}
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:  # No folder for the cache is writable, as in a shared R library.
        return njit(**options)(function)
