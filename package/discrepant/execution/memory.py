"""Refusing a job that cannot fit, before it starts."""

from ..inputs import InputError

ALWAYS_FITS = 2**28


def require_memory(n_bytes: float, job: str, way_out: str) -> None:
    """Raise if the job needs more memory than is free."""
    if n_bytes < ALWAYS_FITS:
        return
    import psutil

    free = psutil.virtual_memory().available
    if n_bytes > free:
        raise InputError(
            f"{job} needs {n_bytes / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free. "
            f"{way_out}"
        )
