"""The command behind ``./run docs``."""

import shutil
import tempfile
from pathlib import Path

import click

from . import ROOT, site, vignettes


@click.group(invoke_without_command=True)
@click.pass_context
def docs(context: click.Context) -> None:
    """Build the manual in site/."""
    if context.invoked_subcommand is None:
        shutil.rmtree(ROOT / "site", ignore_errors=True)
        if status := site.build(ROOT / "site"):
            context.exit(status)
        click.echo(f"Open {ROOT / 'site' / 'index.html'}")


@docs.command()
@click.argument("names", nargs=-1, required=True, type=click.Choice(list(vignettes.SOURCES)))
@click.option("--reduced", is_flag=True, help="Run at the tests' size, and only print the page.")
@click.option("--prose", is_flag=True, help="Keep the outputs of the last run.")
def render(names: tuple[str, ...], reduced: bool, prose: bool) -> None:
    """Run the named vignettes, and rewrite their pages."""
    for name in names:
        click.echo(f"Rendering {name}", err=True)
        if reduced:
            with tempfile.TemporaryDirectory() as folder:
                click.echo(vignettes.execute(name, Path(folder), reduced=True))
        elif prose:
            vignettes.reword(name)
        else:
            vignettes.render(name)


if __name__ == "__main__":
    docs(prog_name="./run docs")
