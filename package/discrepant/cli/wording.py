"""The library's messages, restated in the command line's terms."""

import re
import shlex
from collections.abc import Mapping

import click

KEYWORD = re.compile(r"`(\w+)=([^`]*)`")


def restate(message: str, command: click.Command) -> str:
    """Turn each `keyword=value` into the option of the command that sets that keyword.

    >>> command = click.Command("test", params=[click.Option(["--seed", "rng"])])
    >>> restate("Give `rng=`, such as `rng=1`.", command)
    'Give --seed, such as --seed 1.'
    """
    options = {p.name: p for p in command.params if p.name and isinstance(p, click.Option)}
    return KEYWORD.sub(lambda match: _as_option(match, options), message)


def _as_option(match: re.Match[str], options: Mapping[str, click.Option]) -> str:
    keyword, value = match.groups()
    if keyword not in options:
        return match[0]
    option = options[keyword]
    name = max(option.opts, key=len)
    if value in ("False", "None"):
        if option.is_flag and not option.secondary_opts and option.flag_value is False:
            return name
        return option.secondary_opts[0] if option.secondary_opts else f"no {name}"
    if option.is_flag or not value:
        return name
    return f"{name} {shlex.quote(value.strip(chr(34) + chr(39)))}"
