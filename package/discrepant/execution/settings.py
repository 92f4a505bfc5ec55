"""How work is run. None of this changes a result."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ..inputs import check_count, check_flag

_workers: ContextVar[int | None] = ContextVar("workers", default=None)
show_progress: ContextVar[bool | None] = ContextVar("progress", default=None)


@contextmanager
def options(*, workers: int | None = None, progress: bool | None = None) -> Iterator[None]:
    """Set the number of threads, and whether progress is shown, inside a ``with`` block.

    Parameters
    ----------
    workers : int, optional
        The number of threads. By default, one for each CPU that this process may use.
    progress : bool, optional
        Whether a long job shows its time left on standard error. By default it does so on a
        terminal and in a notebook.

    Examples
    --------
    >>> import discrepant as dc
    >>> with dc.options(workers=3, progress=False):
    ...     worker_count()
    3
    """
    workers = _workers.get() if workers is None else check_count("workers", workers)
    progress = show_progress.get() if progress is None else check_flag("progress", progress)
    workers_token, progress_token = _workers.set(workers), show_progress.set(progress)
    try:
        yield
    finally:
        show_progress.reset(progress_token)
        _workers.reset(workers_token)


def worker_count() -> int:
    """The number of threads to use: as set by `options`, or the CPUs granted to this process."""
    if workers := _workers.get():
        return workers
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
