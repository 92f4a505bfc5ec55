"""``discrepant report``: every analysis, on one page."""

from typing import Any

import click

from .options import examples, fdr_option, given
from .output import INPUT_RECORD, Output, check_destination, silence_repeated_notes
from .source import Source, data_options
from .wording import restate


@click.command(
    "report",
    short_help="Run every analysis and write one page to hand over.",
    epilog=examples(
        "discrepant report study.csv --group diagnosis --output report.html",
        "discrepant report study.xlsx --group arm --strata site --seed 1 --output report.html",
    ),
)
@click.option(
    "--output",
    "-o",
    required=True,
    type=click.Path(dir_okay=False, readable=False),
    help="The page to write, such as report.html.",
)
@click.option("--title", metavar="TEXT", help="The page's heading.")
@click.option("--alpha", type=float, metavar="LEVEL", help="The tests' level.  [default: 0.05]")
@fdr_option
@click.option("--power", type=float, metavar="SHARE", help="A replication's.  [default: 0.8]")
@click.option(
    "--max-pairs",
    type=int,
    metavar="N",
    help="The most pairs of features to search.  [default: a few seconds' worth]",
)
@data_options
def command(source: Source, output: str, **keywords: Any) -> None:
    """Write a self-contained web page on the groups in FILE.

    It says whether and how they differ, in which features and pairs, and how many samples a
    replication needs, and ends with a methods paragraph.

    FILE is a CSV, TSV, Excel or Parquet table, or - for standard input.
    """
    import discrepant as dc

    check_destination(output)
    silence_repeated_notes()
    data, context = source.read(), click.get_current_context()
    notes = [restate(note, context.command) for note in context.meta[INPUT_RECORD]["notes"]]
    Output().show(dc.report(data, output=output, notes=notes, **source.design, **given(keywords)))
