"""The command line. It holds no statistics: each command calls a public Python function.

A command is a module here with a click command named ``command``. ``--help`` imports them all,
so they import NumPy, pandas and the rest of the package only when they run.
"""

import atexit
import gc
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from .. import __version__
from .failures import INTERRUPTED, plain_failures
from .options import examples

__all__ = ["main"]

COMMANDS = (
    "demo",
    "test",
    "compare",
    "screen",
    "pairs",
    "sets",
    "report",
    "power",
    "kernel",
    "crosscheck",
)


@contextmanager
def _fewer_collections() -> Iterator[None]:
    """Spare the garbage collector its passes over what imports create, and its last at exit."""
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


class Commands(click.Group):
    """The commands, in the order in which a study uses them."""

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        """Run as a program, which after Ctrl-C does not wait for its threads' tiles."""
        try:
            return super().__call__(*args, **keywords)
        except SystemExit as ending:
            if ending.code == INTERRUPTED:
                os._exit(INTERRUPTED)  # files are closed by now, and click flushes what it prints
            raise

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return import_module(f"{__name__}.{cmd_name}").command

    def invoke(self, ctx: click.Context) -> Any:
        with _fewer_collections(), plain_failures(ctx):
            return super().invoke(ctx)


@click.group(
    "discrepant",
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=examples(
        "discrepant demo",
        "discrepant test study.csv --group diagnosis --scale",
        "discrepant screen counts.tsv.gz --samples sheet.xlsx --group arm --output hits.csv",
        "discrepant screen --help",
    ),
)
@click.version_option(__version__, message="%(prog)s %(version)s")
def main() -> None:
    """Find whether groups differ, how, and in which of many features."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal has "MAC₁"
