"""A progress bar for long jobs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress(label: str, total: float) -> Iterator[Callable[[float], None]]:
    """Give a function to call with each amount of work done."""
    yield lambda done: None
