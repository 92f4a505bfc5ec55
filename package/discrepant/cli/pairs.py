"""``discrepant pairs``: which features differ only jointly?"""

from typing import Any

import click

from .options import (
    cluster_options,
    connected,
    examples,
    fdr_option,
    names_option,
    threshold_option,
)
from .output import Output, output_options
from .source import Source, data_options


@click.command(
    "pairs",
    short_help="Find the pairs of features that differ jointly.",
    epilog=examples(
        "discrepant pairs study.csv --group diagnosis --output pairs.csv",
        "discrepant pairs study.csv --group diagnosis --anchors IL6,TNF",
        "discrepant pairs large.parquet --group arm --checkpoint pairs.ckpt --scheduler ADDRESS",
    ),
)
@fdr_option
@threshold_option
@names_option("--anchors", metavar="NAMES", help="Only the pairs with one of these features.")
@click.option("--top", type=int, metavar="K", help="List at least the best K pairs.")
@click.option("--keep", type=int, metavar="K", help="Keep at most K candidates in memory.")
@cluster_options
@output_options
@data_options
def command(source: Source, output: Output, **keywords: Any) -> None:
    """Test the pairs of features in FILE, and select those that differ between two groups.

    Finds what no single feature shows, such as a correlation that changes sign. The time grows
    with the square of the number of features: --features and --anchors narrow the search.

    FILE is a CSV, TSV, Excel or Parquet table, or - for standard input.
    """
    import discrepant as dc

    with connected(keywords) as options:
        output.show(dc.screen_pairwise(source.read(), **source.design, **options))
