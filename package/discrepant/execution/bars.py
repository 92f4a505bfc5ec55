"""A progress bar for long jobs."""

import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from datetime import timedelta
from time import monotonic

from .settings import show_progress

QUIET_SECONDS = 1.5
REDRAW_SECONDS = 0.5
WIDTH = 79

Advance = Callable[[float], None]


class Bar:
    """One line on standard error, redrawn after a carriage return.

    That needs no cursor codes or widgets, and only the thread that began the job draws, so the
    same bar works on a terminal, in a notebook and in R's console.
    """

    def __init__(self, label: str, total: float) -> None:
        self.label, self.total, self.done = label, total, 0.0
        self.thread = threading.current_thread()
        self.start = monotonic()
        self.next_draw = self.start + QUIET_SECONDS
        self.width = 0

    def __enter__(self) -> Advance:
        _open_bars.append(self)
        return self.advance

    def __exit__(self, *exception: object) -> None:
        _open_bars.remove(self)
        self.erase()

    def advance(self, amount: float) -> None:
        """Count some work as done, and redraw if it is time to."""
        self.done += amount
        if monotonic() >= self.next_draw and threading.current_thread() is self.thread:
            self._draw()
            self.next_draw = monotonic() + REDRAW_SECONDS

    def erase(self) -> None:
        """Leave the line empty for whatever is printed next."""
        if self.width:
            print("\r" + " " * self.width, end="\r", file=sys.stderr, flush=True)

    def _draw(self) -> None:
        from rich.console import Console
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        share = min(self.done / self.total, 1.0)
        status = f"{int(100 * share):3}%"
        if share > 0:
            seconds = (monotonic() - self.start) * (1 - share) / share
            status += f" {timedelta(seconds=round(seconds))} left"
        line = Table.grid(padding=(0, 1))
        label = Text(self.label, no_wrap=True, overflow="crop")
        line.add_row(label, ProgressBar(1, share, width=24), Text(status, no_wrap=True))
        console = Console(stderr=True, force_jupyter=False)
        self.width = min(console.width - 1, WIDTH)
        with console.capture() as capture:
            console.print(line, width=self.width)
        self.erase()
        print(capture.get().rstrip("\n"), end="", file=sys.stderr, flush=True)


_open_bars: list[Bar] = []


def _is_wanted() -> bool:
    if sys.stderr is None:
        return False
    choice = show_progress.get()
    return (sys.stderr.isatty() or "ipykernel" in sys.modules) if choice is None else choice


def progress(label: str, total: float) -> AbstractContextManager[Advance]:
    """Give a ``with`` block a function to call with each amount of work done.

    A job inside another has no bar of its own, and only keeps the outer one up to date.
    """
    if total <= 1 or not _is_wanted():
        return nullcontext(lambda amount: None)
    if outer := _open_bars[:1]:
        return nullcontext(lambda amount: outer[0].advance(0))
    return Bar(label, total)
