"""How a command ends when it cannot finish."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import click

from .wording import restate

INTERRUPTED = 130

# Looked up only once something has failed, so that `--help` imports neither module.
USERS_ERRORS = {"discrepant.inputs": "InputError", "discrepant_symbolic": "KernelError"}


class Refusal(click.ClickException):
    """Bad input: one message, and the exit status of a usage error."""

    exit_code = 2


@contextmanager
def plain_failures(context: click.Context) -> Iterator[None]:
    """Turn what a user can put right into a message. Faults of ours keep their traceback."""
    try:
        with warnings.catch_warnings():
            yield
    except KeyboardInterrupt:
        context.exit(INTERRUPTED)
    except BrokenPipeError:
        raise  # click ends quietly
    except (OSError, MemoryError) as error:
        from ..inputs import system_failure

        raise Refusal(system_failure(error)) from None
    except Exception as error:
        if not _is_users(error):
            raise
        assert isinstance(context.command, click.Group)
        command = context.command.get_command(context, context.invoked_subcommand or "")
        raise Refusal(restate(str(error), command or context.command)) from None


def _is_users(error: Exception) -> bool:
    kinds = (getattr(sys.modules.get(module), name, ()) for module, name in USERS_ERRORS.items())
    return isinstance(error, tuple(kinds))
