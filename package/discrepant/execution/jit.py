"""The one way that the project compiles a function."""

from collections.abc import Callable
from functools import partial
from typing import Any

from numba import njit


def compiled(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile with numba on first use, free of the GIL and cached on disk where possible.

    Use it bare, or with numba's options: ``@compiled(inline="always")``.
    """
    if function is None:
        return partial(compiled, **options)
    options = {"nogil": True, "error_model": "numpy", **options}
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:  # No folder for the cache is writable, as in a shared R library.
        return njit(**options)(function)
