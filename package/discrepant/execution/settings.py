"""How work is run. None of this changes a result."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ..inputs import check_count

_workers: ContextVar[int | None] = ContextVar("workers", default=None)
show_progress: ContextVar[bool | None] = ContextVar("progress", default=None)


@contextmanager
def options(*, workers: int | None = None, progress: bool | None = None) -> Iterator[None]:
    """Set the number of threads, and whether progress is shown, inside a ``with`` block."""
    workers = _workers.get() if workers is None else check_count("workers", workers)
    workers_token = _workers.set(workers)
    progress_token = show_progress.set(show_progress.get() if progress is None else progress)
    try:
        yield
    finally:
        show_progress.reset(progress_token)
        _workers.reset(workers_token)


def worker_count() -> int:
    """The number of threads to use."""
    return _workers.get() or os.cpu_count() or 1
