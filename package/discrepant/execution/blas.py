"""Holding BLAS at one thread while tiles run.

The tiles already fill the cores, and BLAS rounds some sums differently with more threads.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from threadpoolctl import ThreadpoolController

# The limit belongs to the whole process, so of jobs that overlap only the last may lift it.
_lock = threading.Lock()
_holders: set[object] = set()
_usual_threads: dict[Any, int] = {}


@lru_cache(maxsize=1)
def _libraries(n_modules: int) -> list[Any]:
    """The BLAS libraries in memory. The search is slow, so only a new import repeats it."""
    return ThreadpoolController().select(user_api="blas").lib_controllers


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit BLAS to one thread inside a ``with`` block."""
    holder = object()
    try:
        with _lock:
            _holders.add(holder)
            for library in _libraries(len(sys.modules)):
                if (threads := library.num_threads or 1) > 1:
                    _usual_threads.setdefault(library, threads)
                    library.set_num_threads(1)
        yield
    finally:
        with _lock:
            _holders.discard(holder)
            while _usual_threads and not _holders:
                library, threads = _usual_threads.popitem()
                library.set_num_threads(threads)
